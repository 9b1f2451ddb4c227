//! The space between two tokens of one logical line.

use casesmith_choice::{Label, NEXT_TO_NEVER};

use super::Last;
use crate::valid::Generator;
use crate::valid::decide::{List, alt};
use crate::{Feature, FeatureSet};

const GAP: Label = Label::slight("gap");

const GAP_FEATURES: FeatureSet = FeatureSet::of(&[
    Feature::OddSpacing,
    Feature::Tab,
    Feature::FormFeed,
    Feature::Backslash,
    Feature::BracketNewline,
    Feature::Comment,
]);

#[derive(Clone, Copy)]
enum Filler {
    Usual,
    Nothing,
    Spaces,
    ManySpaces,
    Text(&'static str),
    Newline,
    Comment,
    Backslash,
}

impl Generator<'_> {
    /// Writes what comes before a token that starts with `next`.
    pub(in crate::valid) fn gap(&mut self, next: &str, space_before: bool) {
        if self.out.last == Last::Indent {
            return;
        }
        let start = self.out.text.len();
        let mut spaced = space_before && self.out.wants_space;
        if !(self.swarm.allowed & GAP_FEATURES).is_empty() {
            self.source.open(GAP);
            let touches = self.may_touch_number(next) && self.maybe(Feature::TouchingKeyword, 0.7);
            let rate =
                if (self.swarm.on & GAP_FEATURES).is_empty() { NEXT_TO_NEVER } else { self.swarm.gap_rate };
            if !touches && self.source.flip(rate) {
                spaced &= self.odd_gap();
            }
            self.source.close();
            if touches {
                return;
            }
        }
        if self.out.text.len() == start && (spaced || self.would_merge(next)) {
            self.out.text.push(' ');
        }
    }

    /// Returns whether the usual space still applies.
    fn odd_gap(&mut self) -> bool {
        let free = self.cx.field.is_none();
        let may_break = self.out.brackets > 0 && self.cx.field.is_none_or(|field| field.multiline);
        let mut usual = true;
        let mut fillers = List::new(1, 4, 0.25).weightless();
        while self.next(&mut fillers) {
            let filler = self.choose([
                alt(Filler::Usual, 1),
                alt(Filler::Nothing, 24).needs(Feature::OddSpacing),
                alt(Filler::Spaces, 16).needs(Feature::OddSpacing),
                alt(Filler::Newline, 40).needs(Feature::BracketNewline).when(may_break),
                alt(Filler::Comment, 50).needs(Feature::Comment).when(may_break && free),
                alt(Filler::Backslash, 10).needs(Feature::Backslash).when(free),
                alt(Filler::Text("\t"), 6).needs(Feature::Tab),
                alt(Filler::Text("\x0c"), 4).needs(Feature::FormFeed),
                alt(Filler::ManySpaces, 1).needs(Feature::LongLine),
            ]);
            match filler {
                Filler::Usual => {}
                Filler::Nothing => usual = false,
                Filler::Spaces => self.spaces(1, 4),
                Filler::ManySpaces => self.spaces(80, 300),
                Filler::Text(text) => self.out.text.push_str(text),
                Filler::Newline => self.break_line(),
                Filler::Comment => {
                    self.spaces(0, 2);
                    self.comment();
                    self.break_line();
                }
                Filler::Backslash => {
                    self.spaces(0, 1);
                    self.out.text.push('\\');
                    self.break_line();
                }
            }
        }
        usual
    }

    pub(in crate::valid) fn spaces(&mut self, least: usize, most: usize) {
        let count = self.source.between(least, most);
        self.out.push_spaces(count);
    }

    /// Starts a continuation line, whose indent is free.
    pub(in crate::valid) fn break_line(&mut self) {
        self.line_ending();
        if self.source.flip(0.6) {
            self.out.push_indent();
            let count = *self.source.pick(&[0, 4, 4, 1, 8]);
            self.out.push_spaces(count);
        }
    }

    /// The tokenizer still takes `1if a else b`, with a warning, for the keywords that can follow an operand.
    fn may_touch_number(&self, next: &str) -> bool {
        match self.out.last {
            Last::Digits | Last::Number => {
                matches!(next, "and" | "else" | "for" | "if" | "in" | "is" | "not" | "or")
            }
            Last::OpenNumber => matches!(next, "if" | "in" | "is" | "not"),
            _ => false,
        }
    }

    /// Whether `next` would be read as part of the previous token.
    fn would_merge(&self, next: &str) -> bool {
        let Some(&first) = next.as_bytes().first() else { return false };
        let wordy = first.is_ascii_alphanumeric() || first == b'_';
        match self.out.last {
            Last::Word | Last::Number => wordy,
            Last::Digits | Last::OpenNumber => wordy || first == b'.',
            // `''` and then `'a'` would start a triple quote. In an old field, any three in a row may end one.
            Last::String => {
                let text = self.out.text.as_bytes();
                text.ends_with(&[first, first]) || self.cx.field.is_some() && text.ends_with(&[first])
            }
            Last::FieldBrace => first == b'{',
            Last::Indent | Last::Punctuation => false,
        }
    }
}
