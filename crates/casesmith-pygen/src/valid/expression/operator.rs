//! Operators, conditionals, lambdas, and the expressions that bind or suspend.

use super::{Precedence as P, Slot};
use crate::precedence::Infix;
use crate::valid::Generator;
use crate::valid::context::{Can, Context};
use crate::valid::decide::{List, alt};
use crate::valid::name::NameSet;

impl Generator<'_> {
    /// Runs `build`, in parentheses if an operator of `precedence` binds too loosely for `slot`.
    fn at_precedence(&mut self, precedence: P, slot: Slot, build: impl FnOnce(&mut Self)) {
        self.parenthesized(precedence < slot.precedence, build);
    }

    pub(super) fn unary(&mut self, slot: Slot) {
        self.nodes += 1;
        let operator = self.choose(
            [("-", 3), ("not", 4), ("+", 2), ("~", 2)].map(|(text, weight)| alt(text, weight).step(text)),
        );
        let precedence = if operator == "not" { P::Not } else { P::Unary };
        self.at_precedence(precedence, slot, |g| {
            if operator == "not" {
                g.word(operator);
            } else {
                g.prefix(operator);
            }
            g.operand(precedence, 1);
        });
    }

    pub(super) fn binary(&mut self, slot: Slot) {
        #[rustfmt::skip]
        const OPERATORS: [(&str, u32); 13] = [
            ("+", 4), ("-", 2), ("*", 3), ("/", 2), ("%", 3), ("@", 2), ("//", 2), ("**", 5), ("|", 3), ("&", 2),
            ("^", 2), ("<<", 2), (">>", 2),
        ];
        self.nodes += 1;
        let operator = self.choose(OPERATORS.map(|(text, weight)| alt(text, weight).step(text)));
        let Infix { own, left, right } = Infix::of(operator).expect("each of these is an infix operator");
        self.at_precedence(own, slot, |g| {
            g.operand(left, 2);
            g.infix(operator);
            g.operand(right, 1);
        });
    }

    pub(super) fn boolean(&mut self, slot: Slot) {
        self.nodes += 1;
        let (operator, precedence, operand) = self
            .choose([alt(("or", P::Or, P::And), 1).step("or"), alt(("and", P::And, P::Not), 1).step("and")]);
        self.at_precedence(precedence, slot, |g| {
            let mut operands = List::new(2, 12, g.swarm.width / 2.0);
            while g.next(&mut operands) {
                if operands.count > 1 {
                    g.word(operator);
                }
                g.operand(operand, 1);
            }
        });
    }

    pub(super) fn comparison(&mut self, slot: Slot) {
        const OPERATORS: [&str; 10] = ["<", ">", "==", "!=", "<=", ">=", "in", "is", "not-in", "is-not"];
        self.at_precedence(P::Comparison, slot, |g| {
            g.operand(P::BitOr, 2);
            let mut links = List::new(1, 8, 0.3).weightless();
            while g.next(&mut links) {
                g.nodes += 1;
                // Versions disagree on whether Barry's import rules `!=` out and `<>` in.
                let barry = g.futures.barry_as_flufl;
                let operator =
                    g.choose(OPERATORS.map(|text| alt(text, 1).step(text).when(!barry || text != "!=")));
                if operator.starts_with(char::is_alphabetic) {
                    operator.split('-').for_each(|word| g.word(word));
                } else {
                    g.infix(operator);
                }
                g.operand(P::BitOr, 1);
            }
        });
    }

    pub(super) fn conditional(&mut self, slot: Slot) {
        self.at_precedence(P::Conditional, slot, |g| {
            g.operand(P::Or, 2);
            g.word("if");
            g.operand(P::Or, 2);
            g.word("else");
            g.expression(Slot::PLAIN);
        });
    }

    pub(super) fn lambda(&mut self, slot: Slot) {
        let colon_starts_format_spec = self.cx.field_brackets == Some(self.out.brackets);
        self.parenthesized(colon_starts_format_spec || slot.precedence > P::Conditional, |g| {
            g.word("lambda");
            g.share(2, |g| g.parameters(None));
            g.suffix(":");
            let walrus = Can::ANY_WALRUS.when(g.cx.can.has(Can::LAMBDA_WALRUS));
            let cx = g.cx.without(Can::SUSPEND | Can::OWN_SCOPE).with(Can::YIELD | Can::YIELD_FROM | walrus);
            g.inside(Context { blocks: 0, ..cx }, |g| g.expression(Slot::PLAIN));
        });
    }

    pub(super) fn walrus(&mut self, slot: Slot) {
        self.nodes += 2;
        self.parenthesized(!slot.walrus, |g| {
            let in_comprehension = g.comprehension.depth > 0;
            let name = g.bind_name(if in_comprehension { g.comprehension.iteration } else { NameSet::EMPTY });
            if in_comprehension {
                g.comprehension.walrus |= name.set();
            }
            g.infix(":=");
            g.expression(Slot::PLAIN);
        });
    }

    pub(super) fn await_(&mut self, slot: Slot) {
        self.at_precedence(P::Await, slot, |g| {
            g.word("await");
            g.operand(P::Primary, 1);
        });
    }

    pub(super) fn yield_(&mut self, slot: Slot, from: bool) {
        self.scope.yields |= self.cx.can.has(Can::OWN_SCOPE);
        self.parenthesized(!slot.yields, |g| {
            g.word("yield");
            if from {
                g.word("from");
                g.expression(Slot::PLAIN);
            } else if g.part("", 0.8) {
                g.expression(Slot::LIST);
            }
        });
    }
}
