//! Symbolic values: bit-vectors of 1 to 128 bits, hash-consed and simplified when built.
//!
//! There is one sort. A boolean is a term of width 1, and a float is its IEEE bits, so memory needs no casts.
//! Terms are compared by a structural hash and never by address or age, so that threads agree on them.

mod arithmetic;
mod bits;
mod compare;
mod display;
mod eval;
mod float;
mod float_span;
mod function;
mod funnel;
mod node;
mod op;
mod span;
mod tape;
mod whole;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use eval::{Assignment, Model};
pub use float::{FloatFormat, default_nan};
pub use float::{float_from_f64, float_to_f64};
pub use function::{Custom, Function};
use node::Node;
pub use node::terms_made;
pub(crate) use node::{Fingerprint, Support};
pub use op::Op;
pub use op::{BinOp, Cmp, FloatCmp, FloatOp, Rounding};
pub(crate) use span::Span;
pub(crate) use tape::{Step, Tape};

/// The widest term, in bits.
pub const MAX_WIDTH: u32 = 128;

/// The value with the low `width` bits set.
pub const fn mask(width: u32) -> u128 {
    u128::MAX >> (MAX_WIDTH - width)
}

/// Reads the low `width` bits as two's complement.
pub const fn to_signed(bits: u128, width: u32) -> i128 {
    ((bits << (MAX_WIDTH - width)) as i128) >> (MAX_WIDTH - width)
}

pub const fn sign_bit(width: u32) -> u128 {
    1 << (width - 1)
}

/// An unknown. Within one path, each id has one width, and ids are dense from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var {
    id: u32,
    width: u8,
}

impl Var {
    pub fn new(id: u32, width: u32) -> Self {
        debug_assert!((1..=MAX_WIDTH).contains(&width));
        Self { id, width: width as u8 }
    }

    pub fn id(self) -> u32 {
        self.id
    }

    pub fn width(self) -> u32 {
        self.width.into()
    }
}

/// A value that may depend on variables. Variables and constants that fit 64 bits allocate nothing.
#[derive(Clone)]
pub struct Term(Repr);

#[derive(Clone)]
enum Repr {
    Const { width: u8, bits: u64 },
    Var(Var),
    Node(Arc<Node>),
}

impl Term {
    /// The low `width` bits of `bits`.
    #[inline]
    pub fn constant(width: u32, bits: u128) -> Self {
        debug_assert!((1..=MAX_WIDTH).contains(&width));
        let bits = bits & mask(width);
        match u64::try_from(bits) {
            Ok(bits) => Self(Repr::Const { width: width as u8, bits }),
            Err(_) => node::wide_constant(width, bits),
        }
    }

    #[inline]
    pub fn signed(width: u32, value: i128) -> Self {
        Self::constant(width, value as u128)
    }

    #[inline]
    pub const fn bool(value: bool) -> Self {
        Self(Repr::Const { width: 1, bits: value as u64 })
    }

    #[inline]
    pub fn var(var: Var) -> Self {
        Self(Repr::Var(var))
    }

    #[inline]
    pub fn width(&self) -> u32 {
        match &self.0 {
            Repr::Const { width, .. } => (*width).into(),
            Repr::Var(var) => var.width(),
            Repr::Node(node) => node.width.into(),
        }
    }

    #[inline]
    pub fn as_const(&self) -> Option<u128> {
        match &self.0 {
            Repr::Const { bits, .. } => Some((*bits).into()),
            Repr::Var(_) => None,
            Repr::Node(node) => matches!(node.op, Op::Const).then(|| node.span.start()),
        }
    }

    #[inline]
    pub fn as_signed(&self) -> Option<i128> {
        self.as_const().map(|bits| to_signed(bits, self.width()))
    }

    /// Whether a constant is other than zero.
    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        self.as_const().map(|bits| bits != 0)
    }

    #[inline]
    pub fn as_var(&self) -> Option<Var> {
        match self.0 {
            Repr::Var(var) => Some(var),
            _ => None,
        }
    }

    /// Unsigned bounds that hold for every value of the variables. They cost nothing and may be loose.
    pub fn bounds(&self) -> (u128, u128) {
        self.span().unsigned(self.width())
    }

    /// As [`Term::bounds`], in two's complement.
    pub fn signed_bounds(&self) -> (i128, i128) {
        self.span().signed(self.width())
    }

    /// How many of the low bits are surely zero.
    pub fn trailing_zeros(&self) -> u32 {
        self.low_zeros(8)
    }

    fn low_zeros(&self, depth: u32) -> u32 {
        let of = |term: &Self| term.low_zeros(depth - 1);
        let zeros = match self.parts() {
            _ if let Some(bits) = self.as_const() => bits.trailing_zeros(),
            _ if depth == 0 => 0,
            (Op::Binary(BinOp::Add | BinOp::Sub | BinOp::Or | BinOp::Xor), [a, b]) | (Op::Ite, [_, a, b]) => {
                of(a).min(of(b))
            }
            (Op::Binary(BinOp::Mul), [a, b]) => of(a) + of(b),
            (Op::Binary(BinOp::And), [a, b]) => of(a).max(of(b)),
            (Op::Binary(BinOp::Shl), [a, b]) => of(a) + b.bounds().0.min(MAX_WIDTH.into()) as u32,
            (Op::ZExt | Op::SExt | Op::Extract { low: 0 }, [a]) | (Op::Concat, [_, a]) => of(a),
            _ => 0,
        };
        zeros.min(self.width())
    }

    /// A condition without its negation, and whether it must hold.
    pub(crate) fn literal(&self) -> (&Self, bool) {
        match self.parts() {
            (Op::Not, [inner]) => (inner, false),
            _ => (self, true),
        }
    }

    /// The variables that the term mentions, in order of id.
    pub fn vars(&self) -> Vec<Var> {
        match self.support() {
            Support::None => Vec::new(),
            Support::One(var) => vec![var],
            Support::Two(first, second) => vec![first, second],
            Support::Many => Tape::new([self]).vars(),
        }
    }

    /// A hash of the structure that is the same in every thread and run.
    #[inline]
    pub fn fingerprint(&self) -> u128 {
        match &self.0 {
            Repr::Const { width, bits } => u128::from(*bits) | u128::from(*width) << 64,
            Repr::Var(var) => u128::from(var.id) | u128::from(var.width) << 64 | 1 << 72,
            Repr::Node(node) => node.fingerprint,
        }
    }

    /// The operator and its operands. Constants and variables have no operands.
    #[inline]
    pub fn parts(&self) -> (&Op, &[Term]) {
        match &self.0 {
            Repr::Const { .. } => (&Op::Const, &[]),
            Repr::Var(_) => (&Op::Var, &[]),
            Repr::Node(node) => (&node.op, node.args()),
        }
    }

    #[inline]
    pub(crate) fn span(&self) -> Span {
        match &self.0 {
            Repr::Const { bits, .. } => Span::point((*bits).into()),
            Repr::Var(var) => Span::full(var.width()),
            Repr::Node(node) => node.span,
        }
    }

    #[inline]
    pub(crate) fn support(&self) -> Support {
        match &self.0 {
            Repr::Const { .. } => Support::None,
            Repr::Var(var) => Support::One(*var),
            Repr::Node(node) => node.support,
        }
    }

    /// The number of operators if nothing were shared, saturating. It bounds the cost of a recursive walk.
    #[inline]
    pub fn tree_size(&self) -> u32 {
        match &self.0 {
            Repr::Node(node) => node.tree_size,
            _ => 0,
        }
    }

    /// Builds `op` over new operands, simplifying again.
    pub(crate) fn rebuild(op: &Op, width: u32, args: &[Term]) -> Self {
        match (op, args) {
            (Op::Binary(op), [a, b]) => Self::binary(*op, a, b),
            (Op::Overflows { op, signed }, [a, b]) => Self::overflows(*op, *signed, a, b),
            (Op::Eq, [a, b]) => a.equals(b),
            (Op::Less { signed }, [a, b]) => Self::less(*signed, a, b),
            (Op::Not, [a]) => a.not(),
            (Op::ZExt, [a]) => a.zext(width),
            (Op::SExt, [a]) => a.sext(width),
            (Op::Extract { low }, [a]) => a.extract((*low).into(), width),
            (Op::Concat, [high, low]) => high.concat(low),
            (Op::Ite, [condition, then, otherwise]) => Self::ite(condition, then, otherwise),
            _ => Self::float_operator(op.clone(), width, args),
        }
    }
}

impl From<Var> for Term {
    fn from(var: Var) -> Self {
        Self::var(var)
    }
}

impl PartialEq for Term {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for Term {}

impl Hash for Term {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}
