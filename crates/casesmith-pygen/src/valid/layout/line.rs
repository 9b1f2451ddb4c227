//! The start and the end of a logical line, and the indents of blocks.

use casesmith_choice::{Label, NEXT_TO_NEVER};

use super::Last;
use crate::valid::Generator;
use crate::valid::decide::{List, alt};
use crate::{Feature, FeatureSet};

const LINE_START: Label = Label::slight("line start");
const LINE_END: Label = Label::slight("line end");
const ASIDE: Label = Label::new("aside");
const INDENT: Label = Label::new("indent");

#[derive(Clone, Copy)]
enum Aside {
    Nothing,
    Blank,
    Whitespace,
    Comment,
    FormFeed,
    Backslash,
}

#[derive(Clone, Copy)]
enum Step {
    Four,
    Spaces,
    Text(&'static str),
    /// Tabs alone, whatever the enclosing block has.
    AllTabs,
}

impl Generator<'_> {
    pub(in crate::valid) fn choose_line_ending(&mut self) {
        self.out.line_ending = self.any_line_ending();
    }

    fn any_line_ending(&mut self) -> &'static str {
        self.choose([alt("\n", 2), alt("\r\n", 2).needs(Feature::Crlf), alt("\r", 1).needs(Feature::Cr)])
    }

    pub(in crate::valid) fn line_ending(&mut self) {
        let mixed = self.maybe(Feature::MixedNewlines, 0.2);
        let ending = if mixed { self.any_line_ending() } else { self.out.line_ending };
        // A line feed would join the carriage return before it, and a line would be lost.
        let joins = ending == "\n" && self.out.text.ends_with('\r');
        self.out.text.push_str(if joins { "\r" } else { ending });
    }

    fn line_rate(&self) -> f64 {
        if (self.swarm.allowed & FeatureSet::LAYOUT).is_empty() {
            0.0
        } else if (self.swarm.on & FeatureSet::LAYOUT).is_empty() {
            NEXT_TO_NEVER
        } else {
            self.swarm.line_rate
        }
    }

    /// Writes some blank lines and comment lines.
    pub(super) fn empty_lines(&mut self) {
        let mut lines = List::of_layout(6, self.line_rate());
        while self.next(&mut lines) {
            self.source.open(ASIDE);
            self.empty_line();
            self.source.close();
        }
    }

    fn empty_line(&mut self) {
        let line = self.choose([
            alt(Aside::Nothing, 1),
            alt(Aside::Blank, 16).needs(Feature::BlankLine),
            alt(Aside::Comment, 24).needs(Feature::Comment),
            alt(Aside::Whitespace, 6).needs(Feature::TrailingWhitespace),
            alt(Aside::FormFeed, 4).needs(Feature::FormFeed),
            alt(Aside::Backslash, 3).needs(Feature::BackslashLine).when(self.since(10)),
        ]);
        match line {
            Aside::Nothing => return,
            Aside::Blank => (0..self.source.below(3)).for_each(|_| self.line_ending()),
            Aside::Whitespace => self.whitespace(),
            Aside::FormFeed => self.out.text.push('\x0c'),
            Aside::Backslash => self.lone_backslash(),
            Aside::Comment => {
                // A comment's indent means nothing to Python, and a lot to a formatter.
                if self.source.flip(0.3) {
                    self.spaces(0, 9);
                } else {
                    self.out.push_indent();
                }
                self.comment();
            }
        }
        self.line_ending();
    }

    pub(super) fn whitespace(&mut self) {
        let text = self.choose([
            alt(" ", 3),
            alt("  ", 2),
            alt("    ", 2),
            alt("\t", 2).needs(Feature::Tab),
            alt(" \x0c ", 1).needs(Feature::FormFeed),
        ]);
        self.out.text.push_str(text);
    }

    fn lone_backslash(&mut self) {
        self.used.insert(Feature::Backslash);
        self.out.text.push('\\');
        self.line_ending();
    }

    pub(in crate::valid) fn begin_line(&mut self) {
        self.source.open(LINE_START);
        self.empty_lines();
        let odd = self.source.flip(self.line_rate() / 2.0);
        let indent = &self.out.indents[self.out.indent_start..];
        // Before 3.10 a backslash in an indent is measured in other ways. A tab before one is miscounted.
        let may_continue = self.since(10) || indent.is_empty() && !self.since(9);
        let may_continue_after = !indent.is_empty() && !indent.contains('\t');
        let alternatives = [
            alt(Aside::Nothing, 2),
            alt(Aside::FormFeed, 2).needs(Feature::FormFeed),
            alt(Aside::Backslash, 3).needs(Feature::BackslashLine).when(may_continue),
        ];
        match if odd { self.choose(alternatives) } else { Aside::Nothing } {
            // A form feed sets the column back to 0.
            Aside::FormFeed => {
                self.spaces(0, 2);
                self.out.text.push('\x0c');
                self.out.push_indent();
            }
            // The first backslash that is not in column 0 fixes the indent.
            Aside::Backslash if may_continue_after && self.source.flip(0.5) => {
                self.out.push_indent();
                self.lone_backslash();
                self.spaces(0, 6);
            }
            Aside::Backslash => {
                self.lone_backslash();
                self.out.push_indent();
            }
            _ => self.out.push_indent(),
        }
        self.source.close();
        self.out.ended(Last::Indent, false);
    }

    pub(in crate::valid) fn end_line(&mut self) {
        self.source.open(LINE_END);
        let mut asides = List::of_layout(2, self.line_rate());
        while self.next(&mut asides) {
            self.source.open(ASIDE);
            let aside = self.choose([
                alt(Aside::Nothing, 1),
                alt(Aside::Comment, 16).needs(Feature::Comment),
                alt(Aside::Whitespace, 6).needs(Feature::TrailingWhitespace),
                alt(Aside::Backslash, 2).needs(Feature::BackslashLine),
            ]);
            match aside {
                Aside::Comment => {
                    self.spaces(0, 2);
                    self.comment();
                    asides.stop();
                }
                Aside::Whitespace => self.whitespace(),
                Aside::Backslash => self.lone_backslash(),
                _ => {}
            }
            self.source.close();
        }
        self.line_ending();
        self.source.close();
    }

    /// Runs `build` in a block that is indented further.
    pub(in crate::valid) fn indented(&mut self, build: impl FnOnce(&mut Self)) {
        let (outer_start, start) = (self.out.indent_start, self.out.indents.len());
        self.source.open(INDENT);
        let step = self.choose([
            alt(Step::Four, 8),
            alt(Step::Spaces, 12).needs(Feature::OddIndent),
            alt(Step::Text("\t"), 8).needs(Feature::Tab),
            alt(Step::Text(" \t "), 1).needs(Feature::Tab),
            alt(Step::AllTabs, 1).needs(Feature::Tab).when(start - outer_start < 10),
        ]);
        let indents = &mut self.out.indents;
        // The tokenizer wants an indent to be deeper whether a tab is one column or eight.
        if !matches!(step, Step::AllTabs) {
            indents.extend_from_within(outer_start..);
        }
        match step {
            Step::Four => indents.push_str("    "),
            Step::Spaces => {
                indents.extend(std::iter::repeat_n(' ', *self.source.pick(&[1, 2, 2, 3, 5, 8, 13])));
            }
            Step::Text(text) => indents.push_str(text),
            Step::AllTabs => indents.extend(std::iter::repeat_n('\t', start - outer_start + 1)),
        }
        self.source.close();
        self.out.indent_start = start;
        build(self);
        self.out.indents.truncate(start);
        self.out.indent_start = outer_start;
    }
}
