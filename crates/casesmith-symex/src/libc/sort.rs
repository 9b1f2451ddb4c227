//! `qsort` and `bsearch`, which call back into the user's code.

use std::sync::Arc;

use casesmith_llvm::POINTER_BITS;

use super::row::{Row, modelled};
use super::{int, returns_pointer, size};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

/// Elements move through a buffer of this size, piece by piece.
const SCRATCH_BYTES: u64 = 64;

pub(super) const ROWS: &[Row] = &[
    modelled("qsort (array number number callback)", |m, a| Array::new(m, a, None)?.insert(m, 1, 0, 1))
        .refusing_null(),
    modelled("qsort_r (array number number callback pointer)", |m, a| {
        Array::new(m, a, Some(a[4].clone()))?.insert(m, 1, 0, 1)
    })
    .refusing_null(),
    modelled("bsearch (pointer pointer number number callback)", |m, a| {
        let array = Array::new(m, &a[1..], None)?;
        Ok(array.search(a[0].clone(), 0, array.count))
    }),
];

#[derive(Clone)]
struct Array {
    base: Value,
    count: u64,
    each: u64,
    comparison: Value,
    context: Option<Value>,
}

impl Array {
    fn new(m: &mut Machine<'_>, a: &[Value], context: Option<Value>) -> Step<Self> {
        m.check_range(&a[0], &a[1].term.zext(POINTER_BITS).mul(&a[2].term.zext(POINTER_BITS)))?;
        let (count, each) = (m.concretize(&a[1].term)? as u64, m.concretize(&a[2].term)? as u64);
        Ok(Self { base: a[0].clone(), count, each, comparison: a[3].clone(), context })
    }

    fn element(&self, index: u64) -> Value {
        self.base.plus(index.wrapping_mul(self.each))
    }

    fn compare(
        &self,
        pair: [Value; 2],
        then: impl Fn(&Self, &mut Machine<'_>, Term) -> Step<Return> + Send + Sync + 'static,
    ) -> Return {
        let array = self.clone();
        Return::Call {
            callee: self.comparison.clone(),
            arguments: pair.into_iter().chain(self.context.clone()).collect(),
            then: Arc::new(move |m, order| {
                then(&array, m, order.map_or(int(0), |order| order.term.sext(32)))
            }),
        }
    }

    /// Binary insertion of element `next`, whose place is between `low` and `high`. It is stable, like glibc's
    /// merge sort, so equal elements end in the same order.
    fn insert(&self, m: &mut Machine<'_>, next: u64, low: u64, high: u64) -> Step<Return> {
        if next >= self.count || self.each == 0 {
            return Ok(Return::Void);
        }
        if low == high {
            self.move_down(m, next, low)?;
            return self.insert(m, next + 1, 0, next + 1);
        }
        let middle = low.midpoint(high);
        Ok(self.compare([self.element(middle), self.element(next)], move |array, m, order| {
            if m.decide(&order.sle(&int(0)))? {
                array.insert(m, next, middle + 1, high)
            } else {
                array.insert(m, next, low, middle)
            }
        }))
    }

    fn move_down(&self, m: &mut Machine<'_>, from: u64, to: u64) -> Step<()> {
        let scratch = m.library_object("qsort's buffer", true, || vec![0; SCRATCH_BYTES as usize]);
        for offset in (0..self.each).step_by(SCRATCH_BYTES as usize) {
            let (piece, bytes) =
                (|index| self.element(index).plus(offset), size(SCRATCH_BYTES.min(self.each - offset)));
            m.copy(&scratch, &piece(from), &bytes)?;
            for index in (to..from).rev() {
                m.copy(&piece(index + 1), &piece(index), &bytes)?;
            }
            m.copy(&piece(to), &scratch, &bytes)?;
        }
        Ok(())
    }

    fn search(&self, key: Value, low: u64, high: u64) -> Return {
        if low >= high {
            return returns_pointer(None);
        }
        let middle = low.midpoint(high);
        self.compare([key.clone(), self.element(middle)], move |array, m, order| {
            Ok(if m.decide(&order.is_zero())? {
                Return::Value(array.element(middle))
            } else if m.decide(&order.slt(&int(0)))? {
                array.search(key.clone(), low, middle)
            } else {
                array.search(key.clone(), middle + 1, high)
            })
        })
    }
}
