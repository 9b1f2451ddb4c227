//! Comprehensions and generator expressions.

use super::{Precedence, Slot, Target};
use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::{Can, Context, MAX_BLOCKS};
use crate::valid::decide::List;
use crate::valid::scope::ComprehensionState;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Comprehension {
    List,
    Set,
    Dict,
    Generator,
}

impl Generator<'_> {
    pub(super) fn comprehension(&mut self, kind: Comprehension) {
        let (open, close) = match kind {
            Comprehension::List => ("[", "]"),
            Comprehension::Set | Comprehension::Dict => ("{", "}"),
            Comprehension::Generator => ("(", ")"),
        };
        self.open(open);
        self.comprehension_inside(kind);
        self.close(close);
    }

    /// Everything between the brackets.
    pub(super) fn comprehension_inside(&mut self, kind: Comprehension) {
        let outer = self.cx;
        let inner = self.comprehension_context(kind);
        self.comprehension.depth += 1;
        self.comprehension.most_blocks = self.comprehension.most_blocks.max(inner.blocks);
        self.inside(inner, |g| {
            g.share(2, |g| g.comprehension_element(kind));
            let mut clauses = List::new(1, 3, 0.2);
            while g.next(&mut clauses) {
                // The first iterable is evaluated outside the comprehension.
                g.for_clause(if clauses.count == 1 { outer } else { inner });
            }
        });
        self.comprehension.depth -= 1;
        if self.comprehension.depth == 0 {
            self.comprehension = ComprehensionState::default();
        }
    }

    fn comprehension_context(&self, kind: Comprehension) -> Context {
        let can = self.cx.can;
        let generator = kind == Comprehension::Generator;
        // A generator expression may be asynchronous anywhere. From 3.11, so may what is nested in one that may.
        let asynchronous = generator || can.has(Can::ASYNC_COMPREHENSION);
        let granted = Can::AWAIT.when(asynchronous)
            | Can::ASYNC_COMPREHENSION.when(asynchronous && self.since(11))
            | Can::WALRUS.when(can.has(Can::COMPREHENSION_WALRUS));
        let cx = self.cx.without(Can::SUSPEND | Can::WALRUS | Can::OWN_SCOPE).with(granted);
        if generator { Context { blocks: 0, ..cx } } else { cx.in_blocks(1) }
    }

    fn comprehension_element(&mut self, kind: Comprehension) {
        let unpacks = !self.forced("pair") && self.feature_part("star", Feature::ComprehensionUnpacking, 0.2);
        match kind {
            Comprehension::Dict if unpacks => {
                self.prefix("**");
                self.expression(Slot::PLAIN);
            }
            Comprehension::Dict => self.key_and_value(),
            _ if unpacks => self.starred(),
            _ => self.expression(Slot::PLAIN.walrus_if(self.since(9) || kind == Comprehension::List)),
        }
    }

    fn for_clause(&mut self, iterable: Context) {
        self.nodes += 1;
        let has_room = self.comprehension.most_blocks + self.comprehension.async_clauses + 1 < MAX_BLOCKS;
        if self.cx.can.has(Can::AWAIT) && has_room && self.maybe(Feature::Async, 0.2) {
            self.comprehension.async_clauses += 1;
            self.word("async");
        }
        self.word("for");
        let target = self.cx.without(Can::ANY_WALRUS).with(Can::ITERATION_TARGET);
        self.inside(target, |g| g.share(3, |g| g.target(Target::LIST)));
        self.word("in");
        self.inside(iterable.without(Can::ANY_WALRUS), |g| g.operand(Precedence::Or, 1));
        let mut conditions = List::new(0, 3, 0.35).step("condition").weightless();
        while self.next(&mut conditions) {
            self.word("if");
            self.operand(Precedence::Or, 1);
        }
    }
}
