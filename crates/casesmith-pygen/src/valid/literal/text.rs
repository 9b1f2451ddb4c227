//! What stands between the quotes of a string.

use super::string::{Literal, StringKind};
use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::Can;
use crate::valid::decide::alt;
use crate::valid::vocabulary::{DOCSTRING_LINES, WORDS};

#[rustfmt::skip]
const ESCAPES: &[&str] = &[
    r"\n", r"\\", r"\t", r"\r", r"\'", "\\\"", r"\a", r"\b", r"\f", r"\v", r"\0", r"\7", r"\12", r"\101", r"\377",
    r"\x00", r"\x41", r"\xfF", r"\xAB", r"\\\\", r"\\n",
];
const UNICODE_ESCAPES: &[&str] = &[r"\u00e9", r"\uABcd", r"\u2028", r"\U0001f40D", r"\U0010FFFF", r"\u0000"];
const SURROGATE_ESCAPES: &[&str] = &[r"\ud800", r"\uDFFF", r"\ud83d\udc0d"];
#[rustfmt::skip]
const NAMED_ESCAPES: &[&str] = &[
    r"\N{BULLET}", r"\N{em dash}", r"\N{Latin Small Letter A}", r"\N{LF}", r"\N{HYPHEN-MINUS}",
    r"\N{LEFT CURLY BRACKET}", r"\N{CJK UNIFIED IDEOGRAPH-4E2D}", r"\N{HANGUL SYLLABLE GA}",
];
/// The last three are escapes in text, and so deprecated only in bytes.
const DEPRECATED_ESCAPES: &[&str] = &[r"\d", r"\ ", r"\.", r"\8", r"\777", r"\(", r"\u", r"\N", r"\Uab"];

#[derive(Clone, Copy)]
enum Piece {
    Word,
    DocstringLine,
    Hash,
    OtherQuote,
    OwnQuote,
    Newline,
    EscapedNewline,
    OneOf(&'static [&'static str]),
    Unicode,
    Control,
    Long,
}

impl Generator<'_> {
    /// Writes a few characters. No piece ends in a way that changes the meaning of the next.
    pub(super) fn text_piece(&mut self, literal: Literal) {
        let free = self.cx.field.is_none();
        let text = literal.kind != StringKind::Bytes;
        let docstring = literal.kind == StringKind::Docstring;
        let multiline = literal.is_triple() && self.cx.field.is_none_or(|field| field.multiline);
        let surrogates = text && self.cx.can.has(Can::SURROGATE);
        // In a raw f-string the braces of a named escape would hold a field.
        let named = text && !(literal.raw && literal.has_fields());
        let deprecated = &DEPRECATED_ESCAPES[..DEPRECATED_ESCAPES.len() - if text { 3 } else { 0 }];
        let piece = self.choose([
            alt(Piece::Word, 40),
            alt(Piece::DocstringLine, 40).when(docstring),
            alt(Piece::Hash, 2).when(free),
            alt(Piece::OtherQuote, 6).when(free),
            alt(Piece::OwnQuote, 4).when(free && literal.is_triple()),
            alt(Piece::Newline, if docstring { 70 } else { 30 }).when(multiline),
            alt(Piece::OneOf(ESCAPES), 14).needs(Feature::Escape).when(free),
            alt(Piece::EscapedNewline, 3).needs(Feature::Escape).when(free),
            alt(Piece::OneOf(UNICODE_ESCAPES), 4).needs(Feature::Escape).when(free && text),
            alt(Piece::OneOf(SURROGATE_ESCAPES), 1).needs(Feature::Escape).when(free && surrogates),
            alt(Piece::OneOf(NAMED_ESCAPES), 3).needs(Feature::NamedEscape).when(free && named),
            alt(Piece::OneOf(deprecated), 5).needs(Feature::DeprecatedEscape).when(free),
            alt(Piece::Unicode, 6).needs(Feature::UnicodeText).when(text),
            alt(Piece::Control, 5).needs(Feature::ControlCharacter),
            alt(Piece::Long, 5).needs(Feature::LongLine),
        ]);
        let (own_quote, other_quote) = literal.quote_characters();
        match piece {
            Piece::Word => self.string_word(literal),
            Piece::DocstringLine => self.push_one_of(DOCSTRING_LINES),
            Piece::Hash => self.out.text.push('#'),
            Piece::OtherQuote => {
                self.out.text.extend(std::iter::repeat_n(other_quote, self.source.between(1, 3)));
            }
            Piece::OwnQuote => self.out.text.extend([own_quote, *self.source.pick(&["a", " "])]),
            Piece::Newline => self.break_line(),
            Piece::EscapedNewline => {
                self.out.text.push('\\');
                self.break_line();
            }
            Piece::OneOf(pieces) => self.push_one_of(pieces),
            Piece::Unicode => self.unicode_character(),
            Piece::Control => self.control_character(text),
            Piece::Long => self.long_text(),
        }
    }

    fn string_word(&mut self, literal: Literal) {
        let word = *self.source.pick(WORDS);
        if !literal.has_fields() {
            return self.out.text.push_str(word);
        }
        for character in word.chars() {
            let doubled = matches!(character, '{' | '}');
            self.out.text.extend(std::iter::repeat_n(character, 1 + usize::from(doubled)));
        }
    }
}
