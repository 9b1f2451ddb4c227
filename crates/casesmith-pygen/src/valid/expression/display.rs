//! Tuples, lists, sets and dicts.

use super::{BareTuple, Precedence, Slot};
use crate::Feature;
use crate::valid::Generator;
use crate::valid::production::Family;

impl Generator<'_> {
    pub(super) fn tuple(&mut self, slot: Slot) {
        self.nodes += 1;
        let omit = self.maybe(Feature::OmittedParentheses, 0.7);
        let mut elements = self.elements(0, Family::Expression);
        let mut more = self.next(&mut elements);
        let bare = omit && more && slot.tuple != BareTuple::No;
        self.parenthesized(!bare, |g| {
            while more {
                g.element(!bare || slot.tuple == BareTuple::Yes, !bare || slot.walrus);
                more = g.next_after_comma(&mut elements);
            }
            g.tuple_comma(elements.count);
        });
        self.last_tuple_length = elements.count;
    }

    pub(super) fn list(&mut self) {
        self.nodes += 1;
        self.display("[", "]", 0, |g| g.element(true, true));
    }

    pub(super) fn set(&mut self) {
        self.display("{", "}", 1, |g| g.element(true, g.since(9)));
    }

    pub(super) fn dict(&mut self) {
        self.display("{", "}", 0, |g| {
            if g.feature_part("star", Feature::Starred, 0.2) {
                g.prefix("**");
                g.operand(Precedence::BitOr, 1);
            } else {
                g.key_and_value();
            }
        });
    }

    pub(super) fn key_and_value(&mut self) {
        self.operand(Precedence::Conditional, 2);
        self.suffix(":");
        self.expression(Slot::PLAIN);
    }

    fn display(&mut self, open: &str, close: &str, least: usize, element: impl Fn(&mut Self)) {
        self.open(open);
        let mut elements = self.elements(least, Family::Expression);
        while self.next_after_comma(&mut elements) {
            element(self);
        }
        self.trailing_comma(elements.count);
        self.close(close);
    }

    fn element(&mut self, may_star: bool, bare_walrus: bool) {
        if may_star && self.feature_part("star", Feature::Starred, 0.15) {
            self.starred();
        } else {
            self.expression(Slot::PLAIN.walrus_if(bare_walrus));
        }
    }

    pub(in crate::valid) fn starred(&mut self) {
        self.nodes += 2;
        self.prefix("*");
        self.operand(Precedence::BitOr, 1);
    }
}
