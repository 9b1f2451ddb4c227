//! Expressions that linters and inference engines look into, filled with arbitrary arguments.

use super::{Precedence, Slot};
use crate::valid::Generator;
use crate::valid::decide::{List, alt};
use crate::valid::layout::Last;
use crate::valid::literal::StringKind;
use crate::valid::vocabulary::{BUILTINS, METHODS, STRING_METHODS};
use crate::{Feature, FeatureSet};

/// What the conditions that tools know are made of.
const KNOWN_CONDITION: FeatureSet =
    FeatureSet::of(&[Feature::Comparison, Feature::Attribute, Feature::String, Feature::Tuple]);

#[derive(Clone, Copy)]
enum Use {
    Alone,
    Call,
    Subscript,
}

impl Generator<'_> {
    /// `isinstance(a, b)`
    pub(super) fn builtin_call(&mut self) {
        let name = *self.source.pick(BUILTINS);
        self.known_name(name);
        self.call_trailer();
    }

    /// `typing.cast(a)` after `import typing`, or `Optional[a]` after `from typing import Optional`.
    pub(super) fn imported_member(&mut self) {
        let (name, members) = *self.source.pick(&self.imported);
        self.nodes -= 1;
        self.known_name(name);
        if !members.is_empty() && self.maybe(Feature::Attribute, 0.95) {
            self.nodes += 2;
            self.tight(".");
            let member = *self.source.pick(members);
            self.word(member);
        }
        let usage = self.choose([
            alt(Use::Alone, 4),
            alt(Use::Call, 4).needs(Feature::Call),
            alt(Use::Subscript, 2).needs(Feature::Subscript),
        ]);
        match usage {
            Use::Alone => return,
            Use::Call => self.call_trailer(),
            Use::Subscript => self.subscript_trailer(),
        }
        self.nodes += 1;
    }

    /// `"{}".format(a)`
    pub(super) fn string_method(&mut self) {
        self.nodes += 3;
        self.strings(StringKind::Text, false);
        self.tight(".");
        let method = *self.source.pick(STRING_METHODS);
        self.word(method);
        self.call_trailer();
    }

    /// `a.b().items().c(d)`, which formatters split in a way of its own.
    pub(super) fn method_chain(&mut self) {
        self.nodes -= 1;
        self.operand(Precedence::Primary, 4);
        let mut calls = List::new(1, 12, 0.75);
        while self.next(&mut calls) {
            self.nodes += 2;
            if self.maybe(Feature::MagicName, 0.4) {
                self.nodes += 1;
                self.tight(".");
                let method = *self.source.pick(METHODS);
                self.word(method);
            } else {
                self.attribute_trailer();
            }
            self.share(3, Self::call_trailer);
        }
    }

    /// `self.a`, `cls.a` or `super().a`
    pub(super) fn own_attribute(&mut self) {
        let owner = self.choose([alt("self", 4), alt("cls", 1), alt("super", 2).needs(Feature::Call)]);
        self.known_name(owner);
        if owner == "super" {
            self.nodes += 1;
            self.within(0, Self::call_trailer);
        }
        self.attribute_trailer();
    }

    /// The test of an `if`: any expression, or one that tools evaluate for themselves.
    pub(in crate::valid) fn condition(&mut self) {
        let known = self.swarm.allowed & KNOWN_CONDITION == KNOWN_CONDITION;
        if !(known && self.maybe(Feature::MagicName, 0.12)) {
            return self.expression(Slot::NAMED);
        }
        let name = *self.source.pick(&["TYPE_CHECKING", "__name__", "sys.version_info", "sys.platform"]);
        self.known_name(name);
        if name == "TYPE_CHECKING" {
            return;
        }
        self.nodes += 3;
        self.used.insert(Feature::Comparison);
        if name != "__name__" {
            self.used.insert(Feature::Attribute);
        }
        let operator = *self.source.pick(&["==", ">=", "<", "==", ">"]);
        self.infix(operator);
        if name == "sys.version_info" {
            return self.version_tuple();
        }
        self.used.insert(Feature::String);
        let text = if name == "__name__" { "__main__" } else { "win32" };
        self.string_of(StringKind::Text, format_args!("{text}"));
    }

    fn version_tuple(&mut self) {
        self.used.insert(Feature::Tuple);
        let numbers: &[&str] =
            self.source.pick::<&[&str]>(&[&["3"], &["3", "8"], &["3", "12", "1"], &["2", "7"]]);
        self.nodes += 1 + numbers.len() as u32;
        self.parenthesized(true, |g| {
            for (index, number) in numbers.iter().enumerate() {
                if index > 0 {
                    g.suffix(",");
                }
                g.token(number, Last::Digits, true, true);
            }
            g.tuple_comma(numbers.len());
        });
    }

    /// `"%s" % a`
    pub(super) fn percent_format(&mut self, slot: Slot) {
        self.nodes += 2;
        self.parenthesized(Precedence::Term < slot.precedence, |g| {
            g.strings(StringKind::Text, false);
            g.infix("%");
            g.operand(Precedence::Unary, 1);
        });
    }
}
