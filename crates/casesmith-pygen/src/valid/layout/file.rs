//! The first and last bytes of a file.

use casesmith_choice::Label;

use crate::Feature;
use crate::charset::{CODECS, Encoding};
use crate::valid::Generator;

const HEADER: Label = Label::new("header");
const FOOTER: Label = Label::new("footer");

/// What stands before and after the name of the encoding.
const CODING_LINES: [(&str, &str); 5] = [
    ("#coding:", ""),
    ("# -*- coding: ", " -*-"),
    ("# coding=", ""),
    ("# vim: set fileencoding=", " :"),
    (" # encoding: ", ""),
];

impl Generator<'_> {
    pub(in crate::valid) fn file_header(&mut self) {
        self.source.open(HEADER);
        if self.maybe(Feature::Bom, 0.25) {
            self.out.encoding = Encoding::Utf8WithBom;
        }
        let shebang = self.maybe(Feature::Shebang, 0.08);
        if shebang {
            self.push_one_of(&["#!python", "#!/usr/bin/env python3", "#! /bin/python -u"]);
            self.header_line_ending();
        }
        if self.maybe(Feature::CodingLine, 0.5) {
            self.coding_line();
        }
        if !self.out.text.is_empty() {
            self.used.insert(Feature::Comment);
        }
        self.source.close();
    }

    fn coding_line(&mut self) {
        let name = if self.out.encoding == Encoding::Utf8 && self.source.flip(0.75) {
            let codec = self.source.pick(CODECS);
            self.out.encoding = Encoding::Other(codec);
            self.source.pick(codec.names)
        } else {
            self.source.pick(&["utf-8", "UTF-8", "utf_8", "utf-8-unix"])
        };
        let (before, after) = *self.source.pick(&CODING_LINES);
        self.out.text.extend([before, name, after]);
        self.header_line_ending();
    }

    /// Never a lone CR: `tokenize.detect_encoding` would read on into bytes that are not UTF-8.
    fn header_line_ending(&mut self) {
        self.out.text.push_str(if self.out.line_ending == "\r\n" { "\r\n" } else { "\n" });
    }

    pub(in crate::valid) fn file_footer(&mut self) {
        self.source.open(FOOTER);
        self.empty_lines();
        // A backslash needs a whole line after it.
        let continued = self.out.text.trim_end_matches([' ', '\t', '\x0c', '\r', '\n']).ends_with('\\');
        if !continued && self.maybe(Feature::NoFinalNewline, 0.4) {
            if self.maybe(Feature::TrailingWhitespace, 0.4) {
                self.whitespace();
            } else {
                self.out.text.truncate(self.out.text.trim_end_matches(['\r', '\n']).len());
            }
        }
        self.source.close();
    }
}
