//! Terms flattened into a list with operands first, for walks that need neither recursion nor a memo.

use rustc_hash::FxHashMap;

use super::{Assignment, Op, Span, Term, Var, eval};

pub(crate) struct Step<'a> {
    pub term: &'a Term,
    pub op: &'a Op,
    /// The positions of the operands. Those past the arity are 0.
    pub args: [usize; 3],
    pub arity: usize,
    pub width: u32,
    /// The width of the first operand.
    pub operand_width: u32,
}

impl Step<'_> {
    pub fn operands(&self) -> &[usize] {
        &self.args[..self.arity]
    }

    /// The span of a step other than a variable, from those of the steps before it.
    #[inline]
    pub fn span(&self, spans: &[Span]) -> Span {
        if self.arity == 0 {
            return self.term.span();
        }
        let operand = |side: usize| if side < self.arity { spans[self.args[side]] } else { Span::point(0) };
        Span::of(self.op, self.width, self.operand_width, [operand(0), operand(1), operand(2)])
    }

    /// The value of a step that has operands, from the values of the steps before it.
    #[inline]
    pub fn apply(&self, values: &[u128]) -> u128 {
        let [a, b, c] = self.args;
        eval::apply(self.op, self.width, self.operand_width, [values[a], values[b], values[c]])
    }
}

pub(crate) struct Tape<'a> {
    steps: Vec<Step<'a>>,
    roots: Vec<usize>,
}

impl<'a> Tape<'a> {
    pub fn new(terms: impl IntoIterator<Item = &'a Term>) -> Self {
        let mut tape = Self { steps: Vec::with_capacity(32), roots: Vec::new() };
        let mut positions: FxHashMap<u128, usize> = FxHashMap::default();
        positions.reserve(32);
        let mut stack = Vec::new();
        for root in terms {
            stack.push((root, false));
            while let Some((term, operands_done)) = stack.pop() {
                let (op, operands) = term.parts();
                if !operands_done {
                    if positions.contains_key(&term.fingerprint()) {
                        continue;
                    }
                    if !operands.is_empty() {
                        stack.push((term, true));
                        stack.extend(operands.iter().rev().map(|operand| (operand, false)));
                        continue;
                    }
                }
                let mut args = [0; 3];
                for (arg, operand) in args.iter_mut().zip(operands) {
                    *arg = positions[&operand.fingerprint()];
                }
                positions.insert(term.fingerprint(), tape.steps.len());
                let operand_width = operands.first().map_or(0, Term::width);
                tape.steps.push(Step {
                    term,
                    op,
                    args,
                    arity: operands.len(),
                    width: term.width(),
                    operand_width,
                });
            }
            tape.roots.push(positions[&root.fingerprint()]);
        }
        tape
    }

    pub fn steps(&self) -> &[Step<'a>] {
        &self.steps
    }

    /// The position of each term that the tape was made from.
    pub fn roots(&self) -> &[usize] {
        &self.roots
    }

    /// In order of id.
    pub fn vars(&self) -> Vec<Var> {
        let mut vars: Vec<Var> = self.steps.iter().filter_map(|step| step.term.as_var()).collect();
        vars.sort_unstable();
        vars
    }

    /// Fills `values` with the value of every step.
    pub fn run(&self, assignment: &impl Assignment, values: &mut Vec<u128>) {
        values.clear();
        values.reserve(self.steps.len());
        for step in &self.steps {
            let value = if step.arity == 0 { step.term.leaf_value(assignment) } else { step.apply(values) };
            values.push(value);
        }
    }
}
