//! Attributes, calls and subscripts.

use super::comprehension::Comprehension;
use super::{Precedence, Slot};
use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::Can;
use crate::valid::decide::{List, alt};
use crate::valid::name::NameSet;
use crate::valid::production::Family;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Argument {
    Positional,
    Keyword,
    Star,
    DoubleStar,
}

#[derive(Clone, Copy)]
enum Index {
    Plain,
    Slice,
    Star,
}

impl Generator<'_> {
    pub(super) fn attribute(&mut self) {
        self.operand(Precedence::Primary, 1);
        self.attribute_trailer();
    }

    pub(in crate::valid) fn attribute_trailer(&mut self) {
        self.nodes += 1;
        self.tight(".");
        self.label(NameSet::EMPTY);
    }

    pub(super) fn call(&mut self) {
        self.operand(Precedence::Primary, 3);
        self.call_trailer();
    }

    pub(in crate::valid) fn call_trailer(&mut self) {
        self.open_trailer("(");
        let may_be_generator = self.allows(Feature::OmittedParentheses) && self.cx.can.has(Can::NESTED_SCOPE);
        if may_be_generator
            && self.feature_part("", Feature::Generator, self.odds(Feature::OmittedParentheses, 0.08))
        {
            self.used.insert(Feature::OmittedParentheses);
            self.nodes += 1;
            self.comprehension_inside(Comprehension::Generator);
        } else {
            let mut arguments = self.elements(0, Family::Expression);
            let any = self.next(&mut arguments);
            self.arguments(&mut arguments, any);
        }
        self.close(")");
    }

    /// The arguments of a call or a class. The list has been asked for its first item, and said `any`.
    pub(in crate::valid) fn arguments(&mut self, list: &mut List, any: bool) {
        let (mut keywords, mut named, mut double_starred) = (NameSet::EMPTY, false, false);
        let mut more = any;
        while more {
            let argument = self.choose([
                alt(Argument::Positional, 12).when(!named),
                alt(Argument::Keyword, 5).needs(Feature::KeywordArgument).step("keyword"),
                alt(Argument::Star, 2).needs(Feature::Starred).when(!double_starred),
                alt(Argument::DoubleStar, 2).needs(Feature::Starred),
            ]);
            named |= matches!(argument, Argument::Keyword | Argument::DoubleStar);
            double_starred |= argument == Argument::DoubleStar;
            match argument {
                Argument::Positional => {}
                Argument::Keyword => {
                    keywords |= self.label(keywords).set();
                    self.tight("=");
                }
                Argument::Star => self.prefix("*"),
                Argument::DoubleStar => self.prefix("**"),
            }
            self.nodes += u32::from(argument != Argument::Positional) + u32::from(argument == Argument::Star);
            self.expression(Slot::PLAIN.walrus_if(argument == Argument::Positional));
            more = self.next_after_comma(list);
        }
        self.trailing_comma(list.count);
    }

    pub(super) fn subscript(&mut self) {
        self.operand(Precedence::Primary, 3);
        self.subscript_trailer();
    }

    pub(super) fn subscript_trailer(&mut self) {
        self.nodes += 1;
        self.open_trailer("[");
        let tuples = self.allows(Feature::Tuple);
        let mut indexes = List::new(1, 8, self.odds(Feature::Tuple, 0.25));
        while self.next_after_comma(&mut indexes) {
            match self.choose([
                alt(Index::Plain, 10).step("index"),
                alt(Index::Slice, 8).needs(Feature::Slice).step("slice"),
                alt(Index::Star, 1).needs(Feature::Starred).when(tuples && self.since(11)),
            ]) {
                Index::Plain => self.expression(Slot::PLAIN.walrus_if(self.since(10))),
                Index::Slice => self.slice(),
                Index::Star => {
                    self.used.insert(Feature::Tuple);
                    self.nodes += 2;
                    self.prefix("*");
                    self.expression(Slot::PLAIN);
                }
            }
        }
        if indexes.count > 1 || self.maybe(Feature::Tuple, 0.04) {
            self.used.insert(Feature::Tuple);
            self.nodes += 2;
            self.tuple_comma(indexes.count);
        }
        self.close("]");
    }

    fn slice(&mut self) {
        self.nodes += 1;
        self.slice_bound(2);
        self.prefix(":");
        self.slice_bound(2);
        if self.source.flip(0.4) {
            self.tight(":");
            self.slice_bound(1);
        }
    }

    fn slice_bound(&mut self, parts: u32) {
        if self.part("", 0.65) {
            self.operand(Precedence::Conditional, parts);
            self.space_after(false);
        }
    }
}
