//! Statements that fit on one line, other than imports.

use crate::Feature;
use crate::valid::Generator;
use crate::valid::decide::{List, alt};
use crate::valid::expression::{Slot, Target};
use crate::valid::literal::StringKind;
use crate::valid::name::NameSet;
use crate::valid::scope::ScopeKind;
use crate::valid::vocabulary::{NAME_LISTS, NAMES, PLAIN};

impl Generator<'_> {
    pub(super) fn expression_statement(&mut self) {
        self.inside(self.statement_expression_context(), |g| g.expression(Slot::VALUE));
    }

    /// `...`, which formatters keep on the line of a `def` or `class` that holds nothing else.
    pub(super) fn stub(&mut self) {
        self.nodes += 1;
        self.infix("...");
    }

    pub(super) fn assign(&mut self) {
        self.share(2, |g| {
            let mut targets = List::new(1, 6, 0.2);
            while g.next(&mut targets) {
                g.target(Target::LIST);
                g.infix("=");
            }
        });
        self.expression(Slot::VALUE);
    }

    pub(super) fn augmented_assign(&mut self) {
        const OPERATORS: [&str; 13] =
            ["+=", "-=", "*=", "/=", "%=", "@=", "&=", "|=", "^=", "//=", "**=", "<<=", ">>="];
        self.nodes += 1;
        let operator =
            self.choose(OPERATORS.map(|text| alt(text, if text == "+=" { 4 } else { 1 }).step(text)));
        self.share(2, |g| g.target(Target::SINGLE));
        self.infix(operator);
        self.expression(Slot::VALUE.starred_if(self.since(9)));
    }

    pub(super) fn annotated_assign(&mut self) {
        let start = self.out.text.len();
        self.share(3, Self::annotated_target);
        // Without a value the compiler evaluates each index alone, and refuses `a[*b]: c`.
        let may_hold_star = self.out.text[start..].contains('*');
        self.suffix(":");
        let has_value = self.source.flip(0.6) || may_hold_star;
        self.inside(self.annotation_scope(), |g| {
            g.share(1 + u32::from(has_value), |g| g.expression(Slot::PLAIN));
        });
        if has_value {
            self.infix("=");
            self.expression(Slot::VALUE);
        }
    }

    /// `__all__ += ["a", "b"]`, `__slots__ = ("a",)`
    pub(super) fn name_list(&mut self) {
        let name = *self.source.pick(NAME_LISTS);
        self.known_name(name);
        let operator = self.choose([alt("=", 4), alt("+=", 1).needs(Feature::AugmentedAssign)]);
        self.infix(operator);
        let (open, close) = self.choose([alt(("[", "]"), 3), alt(("(", ")"), 2).needs(Feature::Tuple)]);
        self.open(open);
        self.nodes += 2;
        let mut names = List::new(0, 8, 0.7).weightless();
        while self.next_after_comma(&mut names) {
            self.nodes += 1;
            let listed = self.source.pick(&NAMES[PLAIN]);
            self.string_of(StringKind::Text, format_args!("{listed}"));
        }
        if open == "(" {
            self.tuple_comma(names.count);
        } else {
            self.trailing_comma(names.count);
        }
        self.close(close);
    }

    pub(super) fn del(&mut self) {
        self.word("del");
        let mut targets = List::new(1, 8, 0.35);
        while self.next_after_comma(&mut targets) {
            self.target(Target::DELETED);
        }
        self.trailing_comma(targets.count);
    }

    pub(super) fn return_(&mut self) {
        self.word("return");
        let coroutine = self.scope.kind == ScopeKind::Coroutine;
        if !(coroutine && self.scope.yields) && self.part("", 0.85) {
            self.scope.returns_from_coroutine |= coroutine;
            self.expression(Slot::LIST);
        }
    }

    pub(super) fn raise(&mut self) {
        self.word("raise");
        if self.part("exception", 0.85) {
            self.expression_and_another("cause", |g| g.word("from"));
        }
    }

    pub(super) fn assert(&mut self) {
        self.word("assert");
        self.expression_and_another("", |g| g.suffix(","));
    }

    fn expression_and_another(&mut self, step: &str, separator: fn(&mut Self)) {
        let another = self.part(step, 0.5);
        self.share(1 + u32::from(another), |g| g.expression(Slot::PLAIN));
        if another {
            separator(self);
            self.expression(Slot::PLAIN);
        }
    }

    pub(super) fn global(&mut self) {
        self.word("global");
        let mut names = List::new(1, 5, 0.3);
        while self.next_after_comma(&mut names) {
            let name = self.label(self.scope.seen | self.scope.nonlocals);
            self.scope.globals |= name.set();
        }
    }

    pub(super) fn nonlocal(&mut self) {
        self.word("nonlocal");
        let candidates = self.scope.nonlocal_candidates();
        let mut names = List::new(1, 5, 0.3);
        while self.next_after_comma(&mut names) {
            let name = candidates.iter().nth(self.source.below(candidates.len())).unwrap_or_default();
            self.write_name(name);
            self.declare_nonlocal(name);
        }
    }

    pub(super) fn type_alias(&mut self) {
        self.nodes += 2;
        self.word("type");
        self.bind_name(NameSet::EMPTY);
        self.type_parameters(0.5);
        self.infix("=");
        self.inside(self.type_scope(), |g| g.expression(Slot::PLAIN));
    }
}
