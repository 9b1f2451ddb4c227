//! Comments, and the odd characters that they share with strings.

use crate::Feature;
use crate::charset::Encoding;
use crate::valid::Generator;
use crate::valid::decide::{List, alt};
use crate::valid::vocabulary::{CONTROLS, PRAGMAS, UNICODE, WORDS};

#[derive(Clone, Copy)]
enum Piece {
    Word,
    Syntax,
    Unicode,
    Control,
    Long,
}

impl Generator<'_> {
    /// Writes a comment, without its line ending.
    pub(in crate::valid) fn comment(&mut self) {
        self.used.insert(Feature::Comment);
        self.out.text.push('#');
        let pragma = self.maybe(Feature::Pragma, self.swarm.pragma_rate);
        if pragma {
            let kind = self.source.weighted(&self.swarm.pragma_weights);
            self.push_one_of(PRAGMAS[kind]);
        } else if self.source.flip(0.6) {
            self.out.text.push(' ');
        }
        let mut pieces = List::new(0, 5, if pragma { 0.08 } else { 0.65 }).weightless();
        while self.next(&mut pieces) {
            match self.choose([
                alt(Piece::Word, 12),
                alt(Piece::Syntax, 4),
                alt(Piece::Unicode, 3).needs(Feature::UnicodeText),
                alt(Piece::Control, 3).needs(Feature::ControlCharacter),
                alt(Piece::Long, 2).needs(Feature::LongLine),
            ]) {
                Piece::Word => self.push_one_of(WORDS),
                Piece::Syntax => self.push_one_of(&["#", "\\", "'", "\"", "\"\"\"", "a = 1;"]),
                Piece::Unicode => self.unicode_character(),
                Piece::Control => self.control_character(true),
                Piece::Long => self.long_text(),
            }
        }
    }

    /// Writes a character beyond ASCII that the file's encoding has, if it has any.
    pub(in crate::valid) fn unicode_character(&mut self) {
        match self.out.encoding {
            Encoding::Other(codec) if codec.characters.is_empty() => {}
            Encoding::Other(codec) => self.out.text.push(self.source.pick(codec.characters).0),
            Encoding::Utf8 | Encoding::Utf8WithBom => self.out.text.push(*self.source.pick(UNICODE)),
        }
    }

    pub(in crate::valid) fn control_character(&mut self, beyond_ascii: bool) {
        let character = *self.source.pick(CONTROLS);
        let fits = character.is_ascii() || beyond_ascii && !matches!(self.out.encoding, Encoding::Other(_));
        self.out.text.push(if fits { character } else { CONTROLS[0] });
    }

    pub(in crate::valid) fn long_text(&mut self) {
        let unit = *self.source.pick(&["some words ", "aaaaaaaaaa"]);
        let count = [3, 6, 8, 12, 30, 500][self.source.weighted(&[20, 20, 20, 20, 8, 1])];
        self.out.text.extend(std::iter::repeat_n(unit, count));
    }
}
