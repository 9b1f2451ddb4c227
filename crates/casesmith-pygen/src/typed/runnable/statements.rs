//! The table of statements, blocks of them, and the trace that they print.

use casesmith_choice::Label;

use super::builder::{Builder, Variable};
use super::types::Type;
use crate::Feature::{
    self, Assert, Async, AugmentedAssign, Await, Class, Def, Del, ExceptStar, For, Match, Raise, Try,
    TypeAlias, While, With, Yield,
};
use crate::FeatureSet;
use crate::typed::code::Code;

const STATEMENT: Label = Label::new("runnable statement");

/// Far more than a print takes, so that the budget bounds the output too and no hot loop can afford one.
pub(super) const PRINT_COST: u64 = 250;
const MIX_COST: u64 = 5;

/// The steps of one statement of the module, and of all of them before they get no more than [`LEAN_BUDGET`].
const STATEMENT_BUDGET: u64 = 20_000;
const PROGRAM_BUDGET: u64 = 2_000_000;
const LEAN_BUDGET: u64 = 2_000;

/// The deepest block that a statement may stand in. CPython refuses 20 nested loops and handlers.
const ANYWHERE: usize = usize::MAX;
const NESTED: usize = 3;
const SHALLOW: usize = 1;
const MODULE: usize = 0;

struct Production {
    weight: u32,
    depth: usize,
    features: FeatureSet,
    /// Writes the statement, or nothing if it cannot stand here.
    write: fn(&mut Builder<'_>) -> Option<()>,
}

const fn production(
    weight: u32,
    depth: usize,
    features: &[Feature],
    write: fn(&mut Builder<'_>) -> Option<()>,
) -> Production {
    Production { weight, depth, features: FeatureSet::of(features), write }
}

/// What the helpers that drive coroutines are made of.
const COROUTINES: &[Feature] = &[Async, Await, Yield, Class, Try, While, For];

#[expect(clippy::redundant_closure_for_method_calls, reason = "a method path fixes the builder's lifetime")]
const PRODUCTIONS: &[Production] = &[
    production(6, ANYWHERE, &[], |builder| builder.print_statement()),
    production(20, ANYWHERE, &[], |builder| builder.declaration()),
    production(10, ANYWHERE, &[], |builder| builder.assignment()),
    production(10, ANYWHERE, &[AugmentedAssign], |builder| builder.augmented_assignment()),
    production(3, ANYWHERE, &[], |builder| builder.unpacking()),
    production(8, ANYWHERE, &[], |builder| builder.mutation()),
    production(5, ANYWHERE, &[], |builder| builder.set_field()),
    production(1, ANYWHERE, &[Del], |builder| builder.temporary()),
    production(1, ANYWHERE, &[Assert], |builder| builder.assertion()),
    production(1, MODULE, &[TypeAlias], |builder| builder.type_alias()),
    production(8, ANYWHERE, &[], |builder| builder.jump()),
    production(12, ANYWHERE, &[Raise], |builder| builder.raise()),
    production(30, ANYWHERE, &[Yield], |builder| builder.yield_statement()),
    production(6, NESTED, &[], |builder| builder.branch()),
    production(2, NESTED, &[], |builder| builder.narrowing()),
    production(6, NESTED, &[For], |builder| builder.for_loop()),
    production(2, NESTED, &[While], |builder| builder.while_loop()),
    production(4, MODULE, &[For, Def], |builder| builder.hot_loop()),
    production(5, NESTED, &[Try], |builder| builder.try_statement()),
    production(1, NESTED, &[ExceptStar, Raise], |builder| builder.exception_group()),
    production(3, NESTED, &[With], |builder| builder.with_statement()),
    production(8, NESTED, &[With, Async], |builder| builder.async_with()),
    production(5, NESTED, &[Match], |builder| builder.match_statement()),
    production(9, SHALLOW, &[Def], |builder| builder.function()),
    production(3, SHALLOW, &[Def], |builder| builder.small_function()),
    production(4, MODULE, &[Def, Yield], |builder| builder.generator()),
    production(4, MODULE, COROUTINES, |builder| builder.coroutine()),
    production(8, MODULE, &[Class, Def], |builder| builder.class()),
];

impl Builder<'_> {
    pub(super) fn module(&mut self) {
        // Variables come first, or the compiler would fold the first statements into constants.
        self.state.frame.budget = 0;
        self.element("first variables", |builder| {
            while builder.state.variables.len() < 6 {
                let more = builder.below(builder.wanted / 4, 0.85);
                if !builder.another("variable", more, |builder| _ = builder.declaration()) {
                    break;
                }
            }
        });
        let mut spent = 0;
        self.element("block", |builder| {
            while !builder.is_full() {
                builder.state.frame.budget =
                    if spent < PROGRAM_BUDGET { STATEMENT_BUDGET } else { LEAN_BUDGET };
                builder.state.frame.spent = 0;
                let more = builder.below(builder.wanted, 1.0 - 1.0 / f64::from(builder.wanted + 1));
                if !builder.another("line", more, Self::statement) {
                    break;
                }
                spent += builder.state.frame.spent;
            }
        });
        self.state.frame.budget = u64::MAX;
        self.trace_from(0);
        self.line(if self.text.contains("mix(") { "print(digest[0], 'end')" } else { "print('end')" });
    }

    /// Statements, and the trace of the variables that they declare. `more` is the chance of each after the first.
    pub(super) fn statements(&mut self, more: f64) {
        let first = self.state.variables.len();
        self.element("block", |builder| {
            for index in 0..6 {
                // A statement that is under way may run over the size that is wanted, but not far.
                let more = if index == 0 { 0.95 } else { builder.below(builder.wanted + 50, more) };
                if builder.is_full() || !builder.affords(4) || !builder.another("line", more, Self::statement)
                {
                    break;
                }
            }
        });
        self.trace_from(first);
    }

    /// The body of a compound statement.
    pub(super) fn block(&mut self) {
        let start = self.text.len();
        self.statements(0.45);
        if self.text.len() == start {
            // It shows which branch was taken.
            self.mix(&(self.nodes % 100).to_string(), Type::Int);
        }
    }

    fn statement(&mut self) {
        self.source.open(STATEMENT);
        let possible = |entry: &Production| self.indent <= entry.depth && self.has_all(entry.features);
        let mut weights: Vec<u32> =
            PRODUCTIONS.iter().map(|entry| entry.weight * u32::from(possible(entry))).collect();
        while let Some(index) = self.choose(&weights) {
            if (PRODUCTIONS[index].write)(self).is_some() {
                self.used |= PRODUCTIONS[index].features;
                break;
            }
            weights[index] = 0;
        }
        self.source.close();
    }

    fn print_statement(&mut self) -> Option<()> {
        self.affords(PRINT_COST).then(|| {
            let (label, (value, kind)) = (self.fresh("value"), self.any_expression());
            self.print(&label, &value, kind);
        })
    }

    fn trace_from(&mut self, first: usize) {
        for index in first..self.state.variables.len() {
            let Variable { name, kind, .. } = self.state.variables[index].clone();
            self.trace(&name, kind);
        }
    }

    /// Prints a variable if that can be afforded, and else mixes it into the digest.
    pub(super) fn trace(&mut self, name: &str, kind: Type) {
        if self.affords(PRINT_COST) {
            self.print(name, &Code::primary(name, 0), kind);
        } else {
            self.mix(name, kind);
        }
    }

    /// Folds a value into the checksum that the program prints at its end, so that a wrong value shows even
    /// if it is overwritten. It is left out of hot loops, where it would be all that the JIT sees.
    pub(super) fn mix(&mut self, value: &str, kind: Type) {
        if self.state.keeps_digest && self.state.frame.repeats < 100 && kind != Type::Callable {
            self.uses(Def);
            self.spend(MIX_COST);
            let value =
                if matches!(kind, Type::Set(_)) { format!("sorted({value})") } else { value.to_owned() };
            self.line(&format!("mix({value})"));
        }
    }

    /// Prints a value in a form that depends on no hash order, address or output encoding.
    pub(super) fn print(&mut self, label: &str, value: &Code, kind: Type) {
        let shown = match kind {
            Type::Int | Type::Bool | Type::Float | Type::List(&Type::Int) => value.text.clone(),
            Type::Set(_) => format!("ascii(sorted({}))", value.text),
            Type::Callable => format!("{}(3)", value.receiver()),
            _ => format!("ascii({})", value.text),
        };
        self.spend(PRINT_COST);
        self.line(&format!("print('{label}', {shown})"));
    }
}
