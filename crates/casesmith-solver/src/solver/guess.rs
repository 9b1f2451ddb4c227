//! Local search: takes a violated condition, and works backwards to a value of one variable that may mend it.
//!
//! It can only find models. Its random choices start from a fixed seed, so a problem always gets the same one.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::chain::{Answer, Link};
use super::independence::Problem;
use super::invert::{Inversion, random_value};
use crate::term::{BinOp, Op, Support, Tape, mask};

/// After this many moves the search starts again from other values.
const RESTART: usize = 48;

pub(super) struct Guesser {
    /// How many steps it may evaluate.
    pub work: usize,
}

impl Link for Guesser {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer> {
        let tape = Tape::new(problem.terms);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(self.work as u64);
        let variables = || problem.vars.iter().zip(&problem.domains);
        let mut model: Vec<u128> = variables().map(|(var, domain)| domain.simplest(var.width())).collect();
        let (mut values, mut violated) = (Vec::new(), Vec::new());
        for moves in 1..=(self.work / tape.steps().len()).max(4) {
            tape.run(&|var| model[problem.index(var)], &mut values);
            violated.clear();
            violated.extend(tape.roots().iter().filter(|&&root| values[root] == 0));
            if violated.is_empty() {
                return Some(Answer::Sat(model));
            }
            let root = violated[random.random_range(0..violated.len())];
            if let Some((index, wanted)) = propagate(problem, &tape, &values, root, &mut random) {
                let domain = &problem.domains[index];
                model[index] = if domain.contains(wanted) || random.random() {
                    domain.nearest(wanted)
                } else {
                    domain.nearest(random.random_range(domain.first()..=domain.last()))
                };
            }
            if moves % RESTART == 0 {
                for (value, (var, domain)) in model.iter_mut().zip(variables()) {
                    *value = match random.random_range(0..4) {
                        0 => domain.last(),
                        1 => domain.nearest(random.random_range(domain.first()..=domain.last())),
                        _ => domain.nearest(random_value(var.width(), &mut random)),
                    };
                }
            }
        }
        None
    }
}

/// Follows one path down from a violated condition. Returns a variable and the value that it should take.
fn propagate(
    problem: &Problem<'_>,
    tape: &Tape<'_>,
    values: &[u128],
    mut position: usize,
    random: &mut Xoshiro256PlusPlus,
) -> Option<(usize, u128)> {
    let steps = tape.steps();
    let mut target = 1;
    loop {
        let step = &steps[position];
        if let Some(var) = step.term.as_var() {
            return Some((problem.index(var), target));
        }
        let operands = step.args.map(|operand| values[operand]);
        let can_change = |side: &usize| steps[step.args[*side]].term.support() != Support::None;
        let helps = |side: &usize| match step.op {
            Op::Ite => *side == 0 || (*side == 1) == (operands[0] == 1),
            Op::Binary(BinOp::And | BinOp::Or) if step.width == 1 => operands[*side] != target,
            _ => true,
        };
        let sides: smallvec::SmallVec<[usize; 3]> =
            (0..step.arity).filter(can_change).filter(helps).collect();
        let side = *sides.get(random.random_range(0..sides.len().max(1)))?;
        position = step.args[side];
        let width = steps[position].width;
        let inversion = Inversion { step, side, width, operands, target };
        target = inversion.operand(random).unwrap_or_else(|| random_value(width, random)) & mask(width);
    }
}
