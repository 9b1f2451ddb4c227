//! Builds the operators that move bits about, and choices.

use super::node::make;
use super::{BinOp, MAX_WIDTH, Op, Term, mask, to_signed};

impl Term {
    /// Widens with zeros. A smaller `width` truncates.
    #[inline]
    pub fn zext(&self, width: u32) -> Self {
        if let Some(bits) = self.as_const() {
            return Self::constant(width, bits);
        }
        match self.parts() {
            _ if width <= self.width() => self.trunc(width),
            (Op::ZExt, [inner]) => inner.zext(width),
            (Op::Extract { low: 0 }, [whole]) if whole.bounds().1 <= mask(self.width()) => whole.zext(width),
            _ => self.converted(Op::ZExt, width),
        }
    }

    /// Widens with copies of the sign. A smaller `width` truncates.
    #[inline]
    pub fn sext(&self, width: u32) -> Self {
        if let Some(value) = self.as_signed() {
            return Self::signed(width, value);
        }
        let survives = |value: i128| to_signed(value as u128, self.width()) == value;
        match self.parts() {
            _ if width <= self.width() => self.trunc(width),
            (Op::SExt, [inner]) => inner.sext(width),
            (Op::Extract { low: 0 }, [whole])
                if <[_; 2]>::from(whole.signed_bounds()).into_iter().all(survives) =>
            {
                whole.sext(width)
            }
            _ if self.signed_bounds().0 >= 0 => self.zext(width),
            _ => self.converted(Op::SExt, width),
        }
    }

    fn converted(&self, op: Op, width: u32) -> Self {
        match self.parts() {
            (Op::Ite, [condition, then, otherwise])
                if then.as_const().and(otherwise.as_const()).is_some() =>
            {
                let convert = |arm| make(op.clone(), width, std::slice::from_ref(arm));
                Self::ite(condition, &convert(then), &convert(otherwise))
            }
            _ => make(op, width, std::slice::from_ref(self)),
        }
    }

    #[inline]
    pub fn trunc(&self, width: u32) -> Self {
        self.extract(0, width)
    }

    /// Byte `index`, counted from the least significant. A last partial byte is filled with zeros.
    #[inline]
    pub fn byte(&self, index: u32) -> Self {
        self.extract(8 * index, (self.width() - 8 * index).min(8)).zext(8)
    }

    /// The `width` bits from bit `low` upwards.
    pub fn extract(&self, low: u32, width: u32) -> Self {
        debug_assert!(low + width <= self.width());
        if width == self.width() {
            return self.clone();
        }
        if let Some(bits) = self.as_const() {
            return Self::constant(width, bits >> low);
        }
        match self.parts() {
            (Op::Extract { low: skipped }, [whole]) => whole.extract(low + u32::from(*skipped), width),
            (Op::ZExt | Op::SExt, [part]) | (Op::Concat, [_, part]) if low + width <= part.width() => {
                part.extract(low, width)
            }
            (Op::Concat, [high, part]) if low >= part.width() => high.extract(low - part.width(), width),
            (Op::ZExt, [inner]) if low >= inner.width() => Self::constant(width, 0),
            (Op::ZExt, [inner]) if low == 0 => inner.zext(width),
            (Op::SExt, [inner]) if low == 0 => inner.sext(width),
            // (char)(0xc0 | c)
            (Op::Binary(op @ (BinOp::And | BinOp::Or)), [a, b])
                if low == 0 && b.as_const().is_some() && self.tree_size() <= 64 =>
            {
                Self::binary(*op, &a.trunc(width), &b.trunc(width))
            }
            _ => make(Op::Extract { low: low as u8 }, width, std::slice::from_ref(self)),
        }
    }

    /// These bits above those of `low`.
    pub fn concat(&self, low: &Self) -> Self {
        let width = self.width() + low.width();
        debug_assert!(width <= MAX_WIDTH);
        match self.parts() {
            _ if self.as_const() == Some(0) => low.zext(width),
            // Neighbouring pieces of one term, as a store leaves them.
            (Op::Extract { low: start }, [whole])
                if let Some(start) = u32::from(*start).checked_sub(low.width())
                    && whole.extract(start, low.width()) == *low =>
            {
                whole.extract(start, width)
            }
            _ => make(Op::Concat, width, &[self.clone(), low.clone()]),
        }
    }

    /// Joins 1 to 16 bytes, the least significant first.
    pub fn from_le_bytes(bytes: &[Self]) -> Self {
        let width = 8 * bytes.len() as u32;
        if let Some(bits) = bytes.iter().rev().try_fold(0, |bits, byte| Some(bits << 8 | byte.as_const()?)) {
            return Self::constant(width, bits);
        }
        let stored_whole = bytes.iter().find_map(|byte| match byte.parts() {
            (Op::Extract { .. }, [whole]) if whole.width() == width => Some(whole),
            _ => None,
        });
        match stored_whole {
            Some(whole) if (0..).zip(bytes).all(|(index, byte)| whole.byte(index) == *byte) => whole.clone(),
            _ => bytes[1..].iter().fold(bytes[0].clone(), |low, byte| byte.concat(&low)),
        }
    }

    /// `condition ? then : otherwise`
    pub fn ite(condition: &Self, then: &Self, otherwise: &Self) -> Self {
        debug_assert_eq!((condition.width(), then.width()), (1, otherwise.width()));
        if let Some(holds) = condition.as_bool() {
            return if holds { then } else { otherwise }.clone();
        }
        if then == otherwise {
            return then.clone();
        }
        if let (Op::Not, [opposite]) = condition.parts() {
            return Self::ite(opposite, otherwise, then);
        }
        match (then.width(), then.as_const(), otherwise.as_const()) {
            (width, Some(1), Some(0)) => condition.zext(width),
            (width, Some(0), Some(1)) => condition.not().zext(width),
            (1, ..) if otherwise == condition => condition.and(then),
            (1, ..) if then == condition => condition.or(otherwise),
            (1, Some(1), _) => condition.or(otherwise),
            (1, Some(_), _) => condition.not().and(otherwise),
            (1, _, Some(1)) => condition.not().or(then),
            (1, _, Some(_)) => condition.and(then),
            (width, ..) => match (then.parts(), otherwise.parts()) {
                ((Op::Ite, [same, inner, _]), _) if same == condition => {
                    Self::ite(condition, inner, otherwise)
                }
                (_, (Op::Ite, [same, _, inner])) if same == condition => Self::ite(condition, then, inner),
                _ => make(Op::Ite, width, &[condition.clone(), then.clone(), otherwise.clone()]),
            },
        }
    }

    /// The entry of a constant table at an unsigned index, cut to `width` bits. Past the end it is zero.
    pub fn lookup(table: &[u128], width: u32, index: &Self) -> Self {
        if let Some(index) = index.as_const() {
            let entry = usize::try_from(index).ok().and_then(|index| table.get(index));
            return Self::constant(width, entry.copied().unwrap_or(0));
        }
        let reachable = index.bounds().1.saturating_add(1).min(table.len() as u128) as usize;
        let entries = table[..reachable].iter().map(|entry| entry & mask(width)).collect();
        make(Op::Lookup(entries), width, std::slice::from_ref(index))
    }
}
