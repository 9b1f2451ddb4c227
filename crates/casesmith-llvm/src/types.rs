//! IR types and their layout on the target.

use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::DataLayout;

crate::index_type! {
    /// An interned type: equal types have equal ids.
    TypeId
}

impl TypeId {
    pub const VOID: Self = Self(0);
    pub const POINTER: Self = Self(1);
    pub const I1: Self = Self(2);
    pub const I8: Self = Self(3);
    pub const I32: Self = Self(4);
    pub const I64: Self = Self(5);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Single,
    Double,
    /// `long double` on x86.
    X87,
    Quad,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad => 128,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// The width is from 1 to 128 bits.
    Int(u32),
    Float(FloatKind),
    Pointer,
    Array {
        element: TypeId,
        length: u64,
    },
    /// Plain C meets these where two `float`s of a struct travel in one register.
    Vector {
        element: TypeId,
        length: u64,
    },
    Struct {
        fields: Vec<TypeId>,
        packed: bool,
    },
    /// A struct that is declared and never defined, or a type that has no values in memory.
    Opaque,
}

#[derive(Clone, Debug, Default)]
struct Layout {
    size: u64,
    align: u64,
    field_offsets: Vec<u64>,
}

/// Every type of a module, with its layout.
#[derive(Clone, Debug)]
pub struct Types {
    entries: Vec<(Type, Layout)>,
    ids: FxHashMap<Type, TypeId>,
    layout: DataLayout,
}

impl Default for Types {
    fn default() -> Self {
        Self::new(DataLayout::default())
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, id: TypeId) -> &Type {
        &self.entries[id.index()].0
    }
}

impl Types {
    pub fn new(layout: DataLayout) -> Self {
        let mut types = Self { entries: Vec::new(), ids: FxHashMap::default(), layout };
        for ty in [Type::Void, Type::Pointer, Type::Int(1), Type::Int(8), Type::Int(32), Type::Int(64)] {
            types.intern(ty);
        }
        types
    }

    pub fn pointer_bytes(&self) -> u64 {
        self.layout.pointer
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        if let Some(&id) = self.ids.get(&ty) {
            return id;
        }
        let id = TypeId(self.entries.len() as u32);
        let layout = self.lay_out(&ty);
        self.ids.insert(ty.clone(), id);
        self.entries.push((ty, layout));
        id
    }

    /// The distance in bytes between two array elements of this type. It saturates.
    pub fn size_of(&self, id: TypeId) -> u64 {
        self.entries[id.index()].1.size
    }

    pub fn align_of(&self, id: TypeId) -> u64 {
        self.entries[id.index()].1.align
    }

    /// The bytes that a load or a store touches: 3 for `i24`, and 10 for `x86_fp80`.
    pub fn store_size_of(&self, id: TypeId) -> u64 {
        match self[id] {
            Type::Vector { element, length } => self.vector_bytes(element, length),
            _ => self.bits_of(id).map_or_else(|| self.size_of(id), |bits| u64::from(bits.div_ceil(8))),
        }
    }

    /// The width of an integer, a float or a pointer.
    pub fn bits_of(&self, id: TypeId) -> Option<u32> {
        match self[id] {
            Type::Int(bits) => Some(bits),
            Type::Float(kind) => Some(kind.bits()),
            Type::Pointer => Some(8 * self.layout.pointer as u32),
            _ => None,
        }
    }

    /// The type and the byte offset of a struct's field, or of an array's or a vector's element.
    pub fn part_of(&self, id: TypeId, index: u64) -> Option<(TypeId, u64)> {
        let (ty, layout) = &self.entries[id.index()];
        match ty {
            Type::Struct { fields, .. } => {
                Some((*fields.get(index as usize)?, layout.field_offsets[index as usize]))
            }
            &(Type::Array { element, length } | Type::Vector { element, length }) if index < length => {
                Some((element, index.saturating_mul(self.size_of(element))))
            }
            _ => None,
        }
    }

    fn vector_bytes(&self, element: TypeId, length: u64) -> u64 {
        length.saturating_mul(self.bits_of(element).unwrap_or(0).into()).div_ceil(8)
    }

    fn lay_out(&self, ty: &Type) -> Layout {
        let scalar = |bytes: u64, most_align: u64| {
            let size = bytes.checked_next_power_of_two().unwrap_or(u64::MAX);
            Layout { size, align: size.min(most_align), field_offsets: Vec::new() }
        };
        match *ty {
            Type::Void | Type::Opaque => Layout { align: 1, ..Layout::default() },
            Type::Int(bits @ ..=64) => scalar(bits.div_ceil(8).into(), self.layout.i64_align),
            Type::Int(bits) => scalar(bits.div_ceil(8).into(), self.layout.i128_align),
            Type::Float(FloatKind::Double) => scalar(8, self.layout.double_align),
            Type::Float(FloatKind::X87) => {
                let align = self.layout.x87_align;
                Layout { size: 10_u64.next_multiple_of(align), align, field_offsets: Vec::new() }
            }
            Type::Float(kind) => scalar((kind.bits() / 8).into(), 16),
            Type::Pointer => scalar(self.layout.pointer, self.layout.pointer),
            Type::Vector { element, length } => scalar(self.vector_bytes(element, length), u64::MAX),
            Type::Array { element, length } => Layout {
                size: self.size_of(element).saturating_mul(length),
                align: self.align_of(element),
                field_offsets: Vec::new(),
            },
            Type::Struct { ref fields, packed } => self.lay_out_struct(fields, packed),
        }
    }

    fn lay_out_struct(&self, fields: &[TypeId], packed: bool) -> Layout {
        let round_up = |size: u64, align: u64| size.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        let mut layout = Layout { align: 1, ..Layout::default() };
        for &field in fields {
            let align = if packed { 1 } else { self.align_of(field) };
            let offset = round_up(layout.size, align);
            layout.field_offsets.push(offset);
            layout.size = offset.saturating_add(self.size_of(field));
            layout.align = layout.align.max(align);
        }
        layout.size = round_up(layout.size, layout.align);
        layout
    }
}
