//! Expressions that linters and inference engines look into, filled with arbitrary arguments.

use super::{Precedence, Slot};
use crate::Feature;
use crate::valid::Generator;
use crate::valid::decide::alt;
use crate::valid::literal::StringKind;
use crate::valid::vocabulary::{BUILTINS, STRING_METHODS};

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
