//! The pointers of a 32-bit target.
//!
//! A register holds every pointer at its full width. Only in memory, and as an integer, does one have 32 bits. Those are
//! too few to name every object, so there the provenance alone says which object it is.

use casesmith_llvm::POINTER_BITS;

use super::{ObjectId, Value};
use crate::term::{Op, Term};

pub(crate) const NARROW_BITS: u32 = 32;

impl ObjectId {
    /// Where a microcontroller has its RAM. Objects whose ids are far apart may share an address.
    fn narrow_base(self) -> u64 {
        if self == Self::NULL { 0 } else { 0x2000_0000 + (u64::from(self.0 % 0x1000) << 16) }
    }
}

impl Value {
    /// A pointer as memory of the target holds it.
    #[inline]
    pub(crate) fn stored(&self, pointer_bytes: u64) -> Self {
        if 8 * pointer_bytes == u64::from(NARROW_BITS) { self.narrowed() } else { self.clone() }
    }

    pub(crate) fn narrowed(&self) -> Self {
        if self.width() <= NARROW_BITS {
            return self.clone();
        } else if self.object == ObjectId::NONE {
            return self.resize(NARROW_BITS);
        }
        let shift = self.object.narrow_base().wrapping_sub(self.object.base());
        self.moved(|address| {
            let address = address.trunc(NARROW_BITS);
            address.add(&address.like(shift.into()))
        })
    }

    /// The reverse. A plain number stays that number.
    pub(crate) fn widened(&self) -> Self {
        if [ObjectId::NONE, ObjectId::NULL].contains(&self.object) {
            return self.resize(POINTER_BITS).pointing_into(self.object);
        }
        self.moved(|address| {
            let offset = address.sub(&address.like(self.object.narrow_base().into())).sext(POINTER_BITS);
            offset.add(&offset.like(self.object.base().into()))
        })
    }

    /// An input pointer that may be null keeps its form, and its null.
    fn moved(&self, change: impl Fn(&Term) -> Term) -> Self {
        let term = match self.term.parts() {
            (Op::Ite, [condition, then, otherwise]) if then.as_const() == Some(0) => {
                let otherwise = change(otherwise);
                Term::ite(condition, &otherwise.like(0), &otherwise)
            }
            (Op::Ite, [condition, then, otherwise]) if otherwise.as_const() == Some(0) => {
                let then = change(then);
                Term::ite(condition, &then, &then.like(0))
            }
            _ => change(&self.term),
        };
        Self::derived(term, [self]).pointing_into(self.object)
    }
}
