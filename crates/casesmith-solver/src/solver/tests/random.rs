//! Random terms, each both as written and as simplified.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::solver::invert::random_value;
use crate::term::{BinOp, FloatOp, Op, Rounding, Term, Var, float_from_f64};

#[derive(Clone, Debug)]
pub struct Pair {
    pub raw: Term,
    pub simple: Term,
}

impl Pair {
    pub fn leaf(term: Term) -> Self {
        Self { raw: term.clone(), simple: term }
    }

    pub fn of(op: Op, width: u32, args: &[&Self]) -> Self {
        let simple =
            Term::rebuild(&op, width, &args.iter().map(|arg| arg.simple.clone()).collect::<Vec<_>>());
        Self {
            raw: Term::unsimplified(op, width, &args.iter().map(|arg| arg.raw.clone()).collect::<Vec<_>>()),
            simple,
        }
    }
}

pub struct Generator {
    pub random: Xoshiro256PlusPlus,
    widths: Vec<u32>,
    /// Parts are used again, because many rules need two equal ones.
    made: Vec<Pair>,
}

impl Generator {
    pub fn new(seed: u64, widths: &[u32]) -> Self {
        Self { random: Xoshiro256PlusPlus::seed_from_u64(seed), widths: widths.to_vec(), made: Vec::new() }
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.random_range(0..items.len())].clone()
    }

    pub fn width(&mut self) -> u32 {
        self.widths[self.random.random_range(0..self.widths.len())]
    }

    pub fn value(&mut self, width: u32) -> u128 {
        match self.random.random_range(0..4) {
            0 => self.random.random_range(-4_i128..9) as u128 & crate::term::mask(width),
            1 => 1 << self.random.random_range(0..width),
            _ => random_value(width, &mut self.random),
        }
    }

    fn variable(&mut self, width: u32) -> Pair {
        Pair::leaf(Var::new(2 * width + self.random.random_range(0..2), width).into())
    }

    /// Often a constant.
    fn second(&mut self, width: u32, depth: u32) -> Pair {
        if self.random.random() {
            Pair::leaf(Term::constant(width, self.value(width)))
        } else {
            self.integer(width, depth)
        }
    }

    pub fn integer(&mut self, width: u32, depth: u32) -> Pair {
        let earlier: Vec<Pair> = self.made.iter().filter(|pair| pair.raw.width() == width).cloned().collect();
        if !earlier.is_empty() && self.random.random_ratio(1, 5) {
            return self.pick(&earlier);
        }
        let pair = if depth == 0 { self.variable(width) } else { self.compound(width, depth - 1) };
        self.made.push(pair.clone());
        pair
    }

    fn compound(&mut self, width: u32, depth: u32) -> Pair {
        use BinOp::{AShr, Add, And, LShr, Mul, Or, SDiv, SRem, Shl, Sub, UDiv, URem, Xor};
        let (other, signed) = (self.width(), self.random.random());
        let depth = if self.random.random_ratio(1, 4) { depth / 2 } else { depth };
        match self.random.random_range(0..16) {
            0..10 if width == 1 => {
                let op = self.pick(&[Add, Sub, Mul]);
                let op = self.pick(&[
                    Op::Eq,
                    Op::Eq,
                    Op::Less { signed },
                    Op::Less { signed },
                    Op::Overflows { op, signed },
                ]);
                self.binary(op, 1, other, depth)
            }
            0..5 if other < width => {
                Pair::of(if signed { Op::SExt } else { Op::ZExt }, width, &[&self.integer(other, depth)])
            }
            0..3 if other > width => {
                let low = if signed { 0 } else { self.random.random_range(0..=other - width) as u8 };
                Pair::of(Op::Extract { low }, width, &[&self.integer(other, depth)])
            }
            5 if other < width => Pair::of(
                Op::Concat,
                width,
                &[&self.second(width - other, depth), &self.integer(other, depth)],
            ),
            6 => {
                let table = (0..self.random.random_range(0..20)).map(|_| self.value(width)).collect();
                Pair::of(Op::Lookup(table), width, &[&self.integer(other, depth)])
            }
            7 | 10 => Pair::of(
                Op::Ite,
                width,
                &[&self.integer(1, depth), &self.second(width, depth), &self.second(width, depth)],
            ),
            11 if signed => Pair::of(Op::Not, width, &[&self.integer(width, depth)]),
            _ => {
                let op = self.pick(&[
                    Add, Add, Sub, Sub, Mul, Mul, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, LShr, AShr,
                ]);
                self.binary(Op::Binary(op), width, width, depth)
            }
        }
    }

    fn binary(&mut self, op: Op, width: u32, from: u32, depth: u32) -> Pair {
        let (a, b) = (self.integer(from, depth), self.second(from, depth));
        Pair::of(op, width, &if self.random.random_ratio(1, 4) { [&b, &a] } else { [&a, &b] })
    }

    pub fn float_value(&mut self, width: u32) -> u128 {
        let special = [
            0.0,
            0.5,
            1.0,
            1.5,
            2.5,
            0.1,
            127.9,
            128.0,
            256.0,
            1e9,
            2_147_483_648.0,
            1e300,
            1e-310,
            f64::INFINITY,
            f64::NAN,
        ];
        let value = self.pick(&special) * self.pick(&[1.0, -1.0]);
        if self.random.random_ratio(1, 4) { self.value(width) } else { float_from_f64(width, value) }
    }

    pub fn float(&mut self, width: u32, depth: u32) -> Pair {
        use Rounding::{Down, NearestAway, NearestEven, TowardZero, Up};
        let Some(depth) = depth.checked_sub(1) else {
            return if self.random.random() {
                self.variable(width)
            } else {
                Pair::leaf(Term::constant(width, self.float_value(width)))
            };
        };
        let other = self.width();
        match self.random.random_range(0..10) {
            0 if other != width => Pair::of(Op::FloatConvert, width, &[&self.float(other, depth)]),
            1 => Pair::of(Op::IntToFloat { signed: self.random.random() }, width, &[&self.small_integer()]),
            2 => Pair::of(
                Op::Ite,
                width,
                &[&self.variable(1), &self.float(width, depth), &self.float(width, depth)],
            ),
            3..6 => {
                let rounding = self.pick(&[NearestEven, NearestAway, Up, Down, TowardZero]);
                let op = self.pick(&[Op::FloatNeg, Op::FloatAbs, Op::FloatSqrt, Op::FloatRound(rounding)]);
                Pair::of(op, width, &[&self.float(width, depth)])
            }
            _ => {
                let op = self.pick(&[FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div]);
                Pair::of(Op::Float(op), width, &[&self.float(width, depth), &self.float(width, 0)])
            }
        }
    }

    fn small_integer(&mut self) -> Pair {
        let width = self.pick(&[4, 11, 12, 24, 25, 32, 53, 54, 64, 128]);
        self.variable(width)
    }

    /// A float, or a comparison or a conversion of one.
    pub fn use_of_float(&mut self, depth: u32) -> Pair {
        let (width, flag) = (self.width(), self.random.random());
        let (a, b) = (self.float(width, depth), self.float(width, 0));
        match self.random.random_range(0..6) {
            0 => Pair::of(Op::FloatEq, 1, &[&a, &b]),
            1 => Pair::of(Op::FloatLess { or_equal: flag }, 1, &[&a, &b]),
            2 => Pair::of(Op::FloatIsNan, 1, &[&a]),
            3 => Pair::of(Op::FloatToInt { signed: flag }, self.pick(&[8, 32, 64]), &[&a]),
            _ => a,
        }
    }
}
