//! What a register holds: bits, which of them are initialized, and the object that they point into.

mod narrow;
mod operations;

use casesmith_llvm::POINTER_BITS;
pub(crate) use narrow::NARROW_BITS;
pub(crate) use operations::{Conversion, comparison_of, operator};

use crate::term::{Term, mask};

/// An address is an object's id above this many bits, plus an offset of either sign.
const OFFSET_BITS: u32 = 36;
/// No object is larger, so that an address just outside one still decodes to it.
pub(crate) const MAX_OBJECT_BYTES: u64 = 1 << (OFFSET_BITS - 2);
/// An access this near to address 0 is through a null pointer.
pub(crate) const NULL_REACH: u64 = 1 << 20;

/// Names an object within one path. Ids are never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub(crate) u32);

impl ObjectId {
    /// The provenance of a plain number.
    pub(crate) const NONE: Self = Self(0);
    /// The provenance of a pointer computed from null.
    pub(crate) const NULL: Self = Self(u32::MAX);
    pub(crate) const LIMIT: u32 = 1 << (POINTER_BITS - 2 - OFFSET_BITS);

    pub(crate) fn base(self) -> u64 {
        if self == Self::NULL { 0 } else { u64::from(self.0) << OFFSET_BITS }
    }

    /// The object nearest to an address.
    pub(crate) fn near(address: u64) -> Self {
        Self((address.wrapping_add(1 << (OFFSET_BITS - 1)) >> OFFSET_BITS) as u32)
    }

    /// [`Self::near`] of a symbolic address.
    pub(crate) fn near_term(address: &Term) -> Term {
        address.add(&address.like(1 << (OFFSET_BITS - 1))).extract(OFFSET_BITS, POINTER_BITS - OFFSET_BITS)
    }
}

/// What the bits of a pointer mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    Null,
    /// The offset may be out of bounds, and the object may be gone.
    In {
        object: ObjectId,
        offset: i64,
    },
    /// A small number, such as `(void *)-1`.
    Wild,
}

impl Address {
    pub fn decode(bits: u64) -> Self {
        match ObjectId::near(bits) {
            _ if bits == 0 => Self::Null,
            ObjectId::NONE => Self::Wild,
            object => Self::In { object, offset: bits.wrapping_sub(object.base()) as i64 },
        }
    }
}

/// Where uninitialized bits came from, for the error's message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(u32);

pub(crate) enum OriginKind {
    Unknown,
    /// A function, and an index into its body's variables.
    Variable(usize, usize),
    /// An index into the path's list of loads of uninitialized memory.
    Load(usize),
}

impl Origin {
    const LOAD: u32 = 1 << 31;
    const VARIABLE_BITS: u32 = 12;

    pub fn variable(function: usize, variable: usize) -> Self {
        let packed = (function + 1) << Self::VARIABLE_BITS | variable;
        let fits = variable >> Self::VARIABLE_BITS == 0 && packed < Self::LOAD as usize;
        Self(if fits { packed as u32 } else { 0 })
    }

    pub fn load(index: usize) -> Self {
        Self(Self::LOAD | index as u32)
    }

    pub fn kind(self) -> OriginKind {
        let packed = (self.0 & !Self::LOAD) as usize;
        match self.0 {
            0 => OriginKind::Unknown,
            Self::LOAD.. => OriginKind::Load(packed),
            _ => {
                OriginKind::Variable((packed >> Self::VARIABLE_BITS) - 1, packed % (1 << Self::VARIABLE_BITS))
            }
        }
    }
}

/// An integer, a float's bits or a pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub term: Term,
    /// A bit for each uninitialized bit. Above a width of 64, each stands for two, which keeps registers small.
    undefined: u64,
    pub(crate) object: ObjectId,
    pub(crate) origin: Origin,
}

impl Value {
    #[inline]
    pub fn new(term: Term) -> Self {
        Self { term, undefined: 0, object: ObjectId::NONE, origin: Origin(0) }
    }

    #[inline]
    pub fn int(width: u32, bits: u128) -> Self {
        Self::new(Term::constant(width, bits))
    }

    pub fn null() -> Self {
        Self::int(POINTER_BITS, 0)
    }

    pub(crate) fn pointer(object: ObjectId, offset: u64) -> Self {
        Self::int(POINTER_BITS, object.base().wrapping_add(offset).into()).pointing_into(object)
    }

    pub(crate) fn uninitialized(width: u32, origin: Origin) -> Self {
        Self::int(width, 0).with_undefined(u128::MAX, origin)
    }

    #[inline]
    pub(crate) fn pointing_into(mut self, object: ObjectId) -> Self {
        self.object = object;
        self
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.term.width()
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.undefined == 0
    }

    /// It is initialized, and was not made from an object's address.
    pub fn is_number(&self) -> bool {
        self.is_initialized() && self.object == ObjectId::NONE
    }

    pub fn is_null(&self) -> bool {
        self.term.as_const() == Some(0)
    }

    /// The mask of the uninitialized bits.
    #[inline]
    pub(crate) fn undefined(&self) -> u128 {
        if self.undefined == 0 || self.width() <= 64 {
            return self.undefined.into();
        }
        let pairs = (0..64).filter(|pair| self.undefined >> pair & 1 == 1);
        pairs.fold(0, |bits, pair| bits | 3 << (2 * pair)) & mask(self.width())
    }

    #[inline]
    pub(crate) fn with_undefined(mut self, bits: u128, origin: Origin) -> Self {
        let bits = bits & mask(self.width());
        self.undefined = if bits == 0 || self.width() <= 64 {
            bits as u64
        } else {
            (0..64).filter(|pair| bits >> (2 * pair) & 3 != 0).fold(0, |pairs, pair| pairs | 1 << pair)
        };
        self.origin = if bits == 0 { Origin(0) } else { origin };
        self
    }

    /// The value taken as a pointer: a constant address gets the provenance that it decodes to.
    #[inline]
    pub(crate) fn into_pointer(mut self) -> Self {
        if self.width() == NARROW_BITS {
            return self.widened();
        }
        if self.object == ObjectId::NONE
            && let Some(address) = self.term.as_const()
        {
            self.object = ObjectId::near(address as u64);
        }
        self
    }

    /// The pointer moved by so many bytes.
    #[inline]
    pub fn plus(&self, bytes: u64) -> Self {
        self.offset_by(&Term::constant(POINTER_BITS, bytes.into()))
    }

    /// The pointer moved by a number of bytes that is as wide as it.
    #[inline]
    pub fn offset_by(&self, bytes: &Term) -> Self {
        let leaves_null = self.object == ObjectId::NONE && self.is_null() && bytes.as_const().is_none();
        let object = if leaves_null { ObjectId::NULL } else { self.object };
        Self { term: self.term.add(bytes), undefined: self.undefined, object, origin: self.origin }
    }

    pub fn distance_from(&self, start: &Self) -> Term {
        self.term.sub(&start.term)
    }

    /// The distance from the start of the object that it points into.
    #[inline]
    pub(crate) fn offset(&self) -> Term {
        self.term.sub(&Term::constant(POINTER_BITS, self.object.base().into()))
    }
}
