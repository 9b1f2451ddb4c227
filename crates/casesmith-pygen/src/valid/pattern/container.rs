//! Sequence, mapping and class patterns.

use super::{Matches, Place};
use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::Can;
use crate::valid::decide::{List, alt};
use crate::valid::name::NameSet;
use crate::valid::production::Family;

impl Generator<'_> {
    fn subpatterns(&self) -> List {
        List::new(0, 100, self.swarm.width).step("element").of(Family::Pattern)
    }

    pub(super) fn sequence_pattern(&mut self, place: Place) -> Matches {
        let (open, close) = self.choose([
            alt(("[", "]"), 3).step("brackets"),
            alt(("(", ")"), 2).step("parentheses"),
            alt(("", ""), 4).needs(Feature::OmittedParentheses).when(place == Place::Top),
        ]);
        let mut elements =
            if open.is_empty() { List::new(1, 100, 0.6).step("element") } else { self.subpatterns() };
        if !open.is_empty() {
            self.open(open);
        }
        let mut may_star = true;
        while self.next_after_comma(&mut elements) {
            if may_star && self.part("star", 0.4) {
                may_star = false;
                self.star_pattern();
            } else {
                self.subpattern();
            }
        }
        if open == "[" {
            self.trailing_comma(elements.count);
        } else {
            self.tuple_comma(elements.count);
        }
        if !close.is_empty() {
            self.close(close);
        }
        Matches::Some
    }

    fn star_pattern(&mut self) {
        self.nodes += 1;
        self.prefix("*");
        if self.cx.can.has(Can::CAPTURE) && self.source.flip(0.6) {
            self.capture();
        } else {
            self.word("_");
        }
    }

    pub(super) fn mapping_pattern(&mut self) -> Matches {
        self.open("{");
        let mut entries = self.subpatterns();
        while self.next_after_comma(&mut entries) {
            self.mapping_key(entries.count - 1);
            self.suffix(":");
            self.subpattern();
        }
        let rest = self.cx.can.has(Can::CAPTURE) && self.source.flip(0.25);
        if rest {
            if entries.count > 0 {
                self.suffix(",");
            }
            self.prefix("**");
            self.capture();
        }
        self.trailing_comma(entries.count + usize::from(rest));
        self.close("}");
        Matches::Some
    }

    pub(super) fn class_pattern(&mut self) -> Matches {
        // The parser takes a leading `_` for the wildcard, as a class and as a keyword.
        self.dotted_name(0, NameSet::WILDCARD);
        self.open_trailer("(");
        let (mut keywords, mut named) = (NameSet::WILDCARD, self.aims_at("keyword"));
        let mut arguments = self.subpatterns().step("keyword");
        while self.next_after_comma(&mut arguments) {
            named = named || self.source.flip(0.4);
            if named {
                keywords |= self.label(keywords).set();
                self.tight("=");
            }
            self.subpattern();
        }
        self.trailing_comma(arguments.count);
        self.close(")");
        Matches::Some
    }
}
