//! Branches and loops. Every loop has a bound that is known when it is written.

use super::builder::{Access, Builder, Cleanup};
use super::functions::Function;
use super::types::Type;
use crate::Feature;

/// Enough rounds to wake, in turn, CPython's specialiser, PyPy's JIT and CPython's JIT.
const HOT_ROUNDS: &[u32] = &[100, 1200, 5000];
const HOT_STEPS_PER_ROUND: u64 = 150;

impl Builder<'_> {
    pub(super) fn branch(&mut self) -> Option<()> {
        let header = self.fill("if `bool`").text;
        self.suite(&header, Self::block);
        for _ in 0..2 {
            if !self.source.flip(0.2) {
                break;
            }
            let header = self.fill("elif `bool`").text;
            self.suite(&header, Self::block);
        }
        self.else_block(0.4);
        Some(())
    }

    pub(super) fn else_block(&mut self, probability: f64) {
        if self.source.flip(probability) {
            self.suite("else", Self::block);
        }
    }

    /// `if maybe is not None:`, with the value under a name of its own, which nothing can reset.
    pub(super) fn narrowing(&mut self) -> Option<()> {
        let variable = self.variable(|_, variable| matches!(variable.kind, Type::Optional(_)))?;
        let Type::Optional(&inner) = variable.kind else { return None };
        self.suite(&format!("if {} is not None", variable.name), |builder| {
            builder.declare_as(inner, &variable.name, Access::Assignable);
            builder.block();
        });
        self.else_block(0.3);
        Some(())
    }

    /// `break`, `continue` or `return`, under a condition.
    pub(super) fn jump(&mut self) -> Option<()> {
        let may_jump = self.state.frame.cleanup != Cleanup::Running;
        let in_loop = may_jump && self.state.frame.in_loop;
        let jump = self.choose(&[
            u32::from(may_jump && self.state.frame.level > 0),
            2 * u32::from(in_loop && self.has(Feature::Break)),
            2 * u32::from(in_loop && self.has(Feature::Continue)),
        ])?;
        let header = self.fill("if `bool`").text;
        self.suite(&header, |builder| match [None, Some(Feature::Break), Some(Feature::Continue)][jump] {
            None => builder.leave(),
            Some(feature) => {
                builder.uses(feature);
                builder.line(feature.name());
            }
        });
        Some(())
    }

    /// Writes the body of a loop that runs at most `rounds` times.
    fn loop_body(&mut self, header: &str, rounds: u32, write: impl FnOnce(&mut Self)) {
        let in_loop = std::mem::replace(&mut self.state.frame.in_loop, true);
        self.repeating(rounds, |builder| builder.suite(header, write));
        self.state.frame.in_loop = in_loop;
    }

    pub(super) fn for_loop(&mut self) -> Option<()> {
        if !self.affords(50) {
            return None;
        }
        let iteration = self.iteration(self.can_await());
        self.scoped(|builder| {
            let target = builder.loop_target(iteration.item);
            let header = format!("{} {target} in {}", iteration.keyword(), iteration.iterable.text);
            builder.loop_body(&header, iteration.iterable.size, Self::block);
        });
        self.else_block(0.15);
        Some(())
    }

    /// A loop on a counter that only the loop itself changes, before anything can `continue`.
    pub(super) fn while_loop(&mut self) -> Option<()> {
        if !self.affords(50) {
            return None;
        }
        let start = self.fill("`int:positive`").text;
        let counter = self.declare_as(Type::Int, &start, Access::ReadOnly);
        if self.maybe(Feature::Walrus, 0.3) {
            self.loop_body(&format!("while ({counter} := {counter} - 1) > 0"), 9, Self::block);
        } else {
            let endless = self.maybe(Feature::Break, 0.3);
            let header = if endless { "while True".to_owned() } else { format!("while {counter} > 0") };
            self.loop_body(&header, 10, |builder| {
                if endless {
                    builder.suite(&format!("if not {counter}"), |builder| builder.line("break"));
                }
                builder.line(&format!("{counter} = {counter} - 1"));
                builder.block();
            });
        }
        self.else_block(0.15);
        Some(())
    }

    /// A function that folds thousands of rounds into one number. Its loop uses locals, as JITs like.
    pub(super) fn hot_loop(&mut self) -> Option<()> {
        let rounds = *self.source.pick(HOT_ROUNDS);
        let budget = u64::from(rounds) * HOT_STEPS_PER_ROUND;
        if !self.affords(10_000) {
            return None;
        }
        let mut function = Function::new(self.fresh("hot"), self.parameters(), Type::Int);
        // The loop has a budget of its own, which the rest of the body cannot borrow.
        self.define(&mut function, None, 0, |builder, _| {
            let total = builder.declare_as(Type::Int, "0", Access::ReadOnly);
            builder.state.frame.budget = builder.state.frame.spent + 100;
            for _ in 0..builder.source.below(3) {
                builder.declaration();
            }
            builder.state.frame.budget = builder.state.frame.spent + budget;
            builder.scoped(|builder| {
                let header = format!("for {} in range({rounds})", builder.bind(Type::Int));
                builder.loop_body(&header, rounds, |builder| {
                    let line = builder.fill(&format!("{total} = ({total} * 31 + `int`) % 1000003")).text;
                    builder.line(&line);
                    builder.statements(0.65);
                });
            });
            builder.state.frame.budget = 0;
            builder.line(&format!("print('{total}', {total})"));
        });
        self.state.frame.budget += function.cost;
        self.introduce(&function)
    }
}
