//! Order and difference constraints, `x + k <= y`, over exact domains: what sorting and bounds checks ask.
//!
//! Such constraints have a least solution, found by raising values until all hold. An inequality such as
//! `x != y` is a choice between two of them. Any other operand counts as a further variable, which is enough to
//! refute `t < 10 && t > 20` whatever `t` is.

use smallvec::SmallVec;

use super::chain::{Answer, Link};
use super::independence::Problem;
use crate::term::{BinOp, Op, Term, float_from_f64, mask, sign_bit, to_signed};

const MOST_CHOICES: u32 = 2000;
const DEEPEST_CHOICE: u32 = 400;
const DEEPEST_OPERAND: u32 = 5;

/// `value[to] >= value[from] + gap`. After the variables come the constant zero, and then the atoms.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
    gap: i128,
}

impl Edge {
    fn holds(self, values: &[i128]) -> bool {
        values[self.to] >= values[self.from] + self.gap
    }

    fn negated(self) -> Self {
        Self { from: self.to, to: self.from, gap: 1 - self.gap }
    }
}

/// The integer `value[plus] - value[minus] + constant`.
#[derive(Clone, Copy)]
struct Linear {
    plus: usize,
    minus: usize,
    constant: i128,
}

impl Linear {
    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, constant: -self.constant }
    }

    fn at_least(self, limit: i128) -> Edge {
        Edge { from: self.minus, to: self.plus, gap: limit - self.constant }
    }
}

/// The buffers are kept between problems.
#[derive(Default)]
pub(super) struct Differences {
    /// Whether variables are read as two's complement.
    signed: bool,
    zero: usize,
    bounds: Vec<(i128, i128)>,
    /// The fingerprints of the terms that stand as further variables.
    atoms: Vec<u128>,
    edges: Vec<Edge>,
    choices: Vec<[Edge; 2]>,
    choices_left: u32,
}

impl Link for Differences {
    fn decide(&mut self, problem: &Problem<'_>) -> Option<Answer> {
        if problem.vars.iter().any(|var| var.width() > 64) {
            return None;
        }
        let is_unsigned = |term: &Term| matches!(term.literal().0.parts().0, Op::Less { signed: false });
        let signed = !problem.terms.iter().any(is_unsigned);
        self.attempt(problem, signed).or_else(|| self.attempt(problem, !signed))
    }
}

/// Whether a float is known not to be NaN: it is a constant, or some comparison of it holds.
fn is_number(problem: &Problem<'_>, float: &Term) -> bool {
    if float.as_const().is_some() {
        return float.float_is_nan().as_bool() == Some(false);
    }
    problem.terms.iter().any(|term| matches!(term.parts(), (Op::FloatEq | Op::FloatLess { .. }, operands) if operands.contains(float)))
}

fn least_and_most(width: u32, signed: bool) -> (i128, i128) {
    let least = if signed { -(sign_bit(width) as i128) } else { 0 };
    (least, least + mask(width) as i128)
}

impl Differences {
    fn attempt(&mut self, problem: &Problem<'_>, signed: bool) -> Option<Answer> {
        self.signed = signed;
        self.choices_left = MOST_CHOICES;
        self.edges.clear();
        self.choices.clear();
        self.bounds.clear();
        self.bounds.extend(problem.vars.iter().zip(&problem.domains).map(|(var, domain)| {
            let (first, last, width) = (domain.first(), domain.last(), var.width());
            if !signed {
                return (first as i128, last as i128);
            }
            let (low, high) = (domain.at_least(sign_bit(width)), domain.at_most(sign_bit(width) - 1));
            (to_signed(low.unwrap_or(first), width), to_signed(high.unwrap_or(last), width))
        }));
        self.zero = self.bounds.len();
        self.bounds.push((0, 0));
        self.atoms.clear();
        // Other conditions are left out. That is sound for "unsatisfiable", and a model is checked.
        let understood = problem.terms.iter().filter(|term| self.translate(problem, term).is_some()).count();
        if understood == 0 {
            return None;
        }
        let mut values: Vec<i128> = self.bounds.iter().map(|bounds| bounds.0).collect();
        if !self.search(problem, &mut values, 0)? {
            return Some(Answer::Unsat);
        }
        let bits: Vec<u128> =
            problem.vars.iter().zip(values).map(|(var, value)| value as u128 & mask(var.width())).collect();
        ((understood == problem.terms.len() && self.atoms.is_empty()) || problem.is_solved_by(&bits))
            .then_some(Answer::Sat(bits))
    }

    fn translate(&mut self, problem: &Problem<'_>, term: &Term) -> Option<()> {
        let (term, holds) = term.literal();
        let (op, [a, b]) = term.parts() else {
            return None;
        };
        if a.width() > 64 {
            return None;
        }
        if matches!(op, Op::FloatEq | Op::FloatLess { .. }) {
            return self.translate_floats(problem, op, [a, b], holds);
        }
        let natural = self.signed;
        let mut difference = |signed| {
            let (x, y) = (
                self.read(problem, a, signed, DEEPEST_OPERAND)?,
                self.read(problem, b, signed, DEEPEST_OPERAND)?,
            );
            self.sum(x, y.negated())
        };
        let ((least, most), value, inside) = match *op {
            Op::Less { signed } => {
                let edge = difference(signed)?.at_least(0);
                self.edges.push(if holds { edge.negated() } else { edge });
                return Some(());
            }
            Op::Eq => ((0, 0), difference(natural).or_else(|| difference(!natural))?, holds),
            Op::Overflows { op: BinOp::Sub, signed } => {
                (least_and_most(a.width(), signed), difference(signed)?, !holds)
            }
            _ => return None,
        };
        let within = [value.at_least(least), value.negated().at_least(-most)];
        if inside {
            self.edges.extend(within);
        } else {
            self.choices.push(within.map(Edge::negated));
        }
        Some(())
    }

    /// Floats other than NaN are ordered as their magnitudes with a sign are.
    fn translate_floats(
        &mut self,
        problem: &Problem<'_>,
        op: &Op,
        operands: [&Term; 2],
        holds: bool,
    ) -> Option<()> {
        if !holds && !operands.iter().all(|operand| is_number(problem, operand)) {
            return None;
        }
        let (width, zero) = (operands[0].width(), self.zero);
        let infinity = float_from_f64(width, f64::INFINITY) as i128;
        let [a, b] = operands.map(|operand| match operand.as_signed() {
            Some(bits) => Linear {
                plus: zero,
                minus: zero,
                constant: if bits < 0 { -(bits + sign_bit(width) as i128) } else { bits },
            },
            // The same bits may also stand as an integer, which is another atom.
            None => self.atom(!operand.fingerprint(), (-infinity, infinity)),
        });
        let difference = self.sum(b, a.negated())?;
        let edge = difference.at_least((*op == Op::FloatLess { or_equal: false }).into());
        match (op, holds) {
            (Op::FloatEq, true) => self.edges.extend([edge, difference.negated().at_least(0)]),
            (Op::FloatEq, false) => self.choices.push([edge.negated(), difference.at_least(1)]),
            _ => self.edges.push(if holds { edge } else { edge.negated() }),
        }
        Some(())
    }

    fn sum(&self, a: Linear, b: Linear) -> Option<Linear> {
        let zero = self.zero;
        let (mut plus, mut minus) = ([a.plus, b.plus], [a.minus, b.minus]);
        for added in &mut plus {
            if let Some(taken) = minus.iter_mut().find(|taken| **taken == *added) {
                (*added, *taken) = (zero, zero);
            }
        }
        let only = |[x, y]: [usize; 2]| (x == zero || y == zero).then(|| x + y - zero);
        Some(Linear { plus: only(plus)?, minus: only(minus)?, constant: a.constant + b.constant })
    }

    /// The term as a signed or unsigned integer, if it wraps equally for all values of the variables.
    fn read(&mut self, problem: &Problem<'_>, term: &Term, signed: bool, depth: u32) -> Option<Linear> {
        depth.checked_sub(1).and_then(|depth| self.read_parts(problem, term, signed, depth)).or_else(|| {
            let (low, high) = term.bounds();
            let bounds = if self.signed { term.signed_bounds() } else { (low as i128, high as i128) };
            let atom = (term.tree_size() > 0).then(|| self.atom(term.fingerprint(), bounds))?;
            self.unwrapped(atom, term.width(), signed)
        })
    }

    fn atom(&mut self, key: u128, bounds: (i128, i128)) -> Linear {
        let index = self.atoms.iter().position(|&atom| atom == key).unwrap_or_else(|| {
            self.bounds.push(bounds);
            self.atoms.push(key);
            self.atoms.len() - 1
        });
        Linear { plus: self.zero + 1 + index, minus: self.zero, constant: 0 }
    }

    fn read_parts(&mut self, problem: &Problem<'_>, term: &Term, signed: bool, depth: u32) -> Option<Linear> {
        let zero = self.zero;
        let congruent = match term.parts() {
            (Op::Const, _) => Linear { plus: zero, minus: zero, constant: term.as_signed()? },
            (Op::Var, _) => Linear { plus: problem.index(term.as_var()?), minus: zero, constant: 0 },
            (Op::ZExt, [inner]) => self.read(problem, inner, false, depth)?,
            (Op::SExt, [inner]) => self.read(problem, inner, true, depth)?,
            (Op::Binary(op @ (BinOp::Add | BinOp::Sub)), [a, b]) => {
                let (x, y) = (self.read(problem, a, signed, depth)?, self.read(problem, b, signed, depth)?);
                let result = self.sum(x, if *op == BinOp::Sub { y.negated() } else { y })?;
                // `a - b < 0`, on a path that has ruled out the overflow.
                let rules_out_overflow = |known: &Term| {
                    let (known, holds) = known.literal();
                    !holds && known.parts() == (&Op::Overflows { op: *op, signed }, term.parts().1)
                };
                if problem.terms.iter().any(rules_out_overflow) {
                    return Some(result);
                }
                result
            }
            _ => return None,
        };
        self.unwrapped(congruent, term.width(), signed)
    }

    /// Moves a value that is right modulo the width into the range of its type.
    fn unwrapped(&self, congruent: Linear, width: u32, signed: bool) -> Option<Linear> {
        let (plus, minus) = (self.bounds[congruent.plus], self.bounds[congruent.minus]);
        let (low, high) = (plus.0 - minus.1 + congruent.constant, plus.1 - minus.0 + congruent.constant);
        let (least, most) = least_and_most(width, signed);
        let wraps = (low - least) >> width << width;
        (high - wraps <= most).then_some(Linear { constant: congruent.constant - wraps, ..congruent })
    }

    /// Whether there is a solution above `values`, which becomes it. `None` if there are too many choices.
    fn search(&mut self, problem: &Problem<'_>, values: &mut [i128], depth: u32) -> Option<bool> {
        if !self.raise(problem, values) {
            return Some(false);
        }
        let Some(&choice) = self.choices.iter().find(|choice| !choice.iter().any(|edge| edge.holds(values)))
        else {
            return Some(true);
        };
        self.choices_left = self.choices_left.checked_sub(1).filter(|_| depth < DEEPEST_CHOICE)?;
        let before: SmallVec<[i128; 12]> = SmallVec::from_slice(values);
        for edge in choice {
            self.edges.push(edge);
            if self.search(problem, values, depth + 1)? {
                return Some(true);
            }
            self.edges.pop();
            values.copy_from_slice(&before);
        }
        Some(false)
    }

    /// Bellman and Ford's algorithm, which also steps over the holes in domains.
    fn raise(&self, problem: &Problem<'_>, values: &mut [i128]) -> bool {
        let mut rounds_without_hole = 0;
        while rounds_without_hole <= values.len() {
            let mut settled = true;
            for edge in &self.edges {
                let needed = values[edge.from] + edge.gap;
                if values[edge.to] >= needed {
                    continue;
                }
                if needed > self.bounds[edge.to].1 {
                    return false;
                }
                values[edge.to] = problem.domains.get(edge.to).map_or(needed, |domain| {
                    let width = problem.vars[edge.to].width();
                    // After the last negative member comes the first positive one.
                    let member = domain.at_least(needed as u128 & mask(width)).unwrap_or(domain.first());
                    if self.signed { to_signed(member, width) } else { member as i128 }
                });
                if values[edge.to] != needed {
                    rounds_without_hole = 0;
                }
                settled = false;
            }
            if settled {
                return true;
            }
            rounds_without_hole += 1;
        }
        false
    }
}
