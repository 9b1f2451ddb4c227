//! C's types, as the debug information describes them.

use std::ops::Index;

crate::index_type! {
    /// Not interned: two ids may stand for the same type.
    CTypeId
}

impl CTypeId {
    pub const VOID: Self = Self(0);
    pub const CHAR: Self = Self(1);
    pub const UNSIGNED_CHAR: Self = Self(2);
    pub const INT: Self = Self(3);
    pub const LONG: Self = Self(4);
    pub const DOUBLE: Self = Self(5);
    /// `char *`.
    pub const STRING: Self = Self(6);
}

/// Only a record's members lead back to an earlier type, so every other walk ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CType {
    Void,
    /// `name` is C's, such as `unsigned long`, and `size` is in bytes.
    Basic {
        name: String,
        size: u64,
        encoding: Encoding,
    },
    Pointer(CTypeId),
    Qualified {
        qualifier: Qualifier,
        of: CTypeId,
    },
    Typedef {
        name: String,
        of: CTypeId,
    },
    /// `int[2][3]` is an array of arrays. A flexible or variable-length array has no `length`.
    Array {
        element: CTypeId,
        length: Option<u64>,
    },
    Record(Record),
    Enum(Enumeration),
    Function {
        returns: CTypeId,
        parameters: Vec<CTypeId>,
        variadic: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Bool,
    /// `char` and `signed char`.
    SignedChar,
    UnsignedChar,
    Signed,
    Unsigned,
    Float,
    Complex,
    /// Vectors, and whatever else is only so many bytes to us.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Qualifier {
    Const,
    Volatile,
    Restrict,
    Atomic,
}

/// A struct or a union.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub tag: Option<String>,
    pub is_union: bool,
    /// False if it is only declared. It then has no size and no members.
    pub is_complete: bool,
    pub size: u64,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub ty: CTypeId,
    pub bit_offset: u64,
    /// The width, if it is a bit-field.
    pub bit_width: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enumeration {
    pub tag: Option<String>,
    pub size: u64,
    pub signed: bool,
    pub enumerators: Vec<(String, i128)>,
}

/// Every C type of a module.
#[derive(Clone, Debug)]
pub struct CTypes {
    pub(crate) entries: Vec<CType>,
    pointer_bytes: u64,
}

impl Default for CTypes {
    fn default() -> Self {
        Self::new(crate::DataLayout::default())
    }
}

impl CTypes {
    pub fn new(layout: crate::DataLayout) -> Self {
        let basic = |name: &str, size, encoding| CType::Basic { name: name.into(), size, encoding };
        let entries = vec![
            CType::Void,
            basic("char", 1, Encoding::SignedChar),
            basic("unsigned char", 1, Encoding::UnsignedChar),
            basic("int", 4, Encoding::Signed),
            basic("long", layout.pointer, Encoding::Signed),
            basic("double", 8, Encoding::Float),
            CType::Pointer(CTypeId::CHAR),
        ];
        Self { entries, pointer_bytes: layout.pointer }
    }
}

impl Index<CTypeId> for CTypes {
    type Output = CType;

    fn index(&self, id: CTypeId) -> &CType {
        &self.entries[id.index()]
    }
}

impl CTypes {
    pub fn add(&mut self, ty: CType) -> CTypeId {
        self.entries.push(ty);
        CTypeId(self.entries.len() as u32 - 1)
    }

    pub fn ids(&self) -> impl Iterator<Item = CTypeId> + use<> {
        (0..self.entries.len() as u32).map(CTypeId)
    }

    /// The type itself, then what each typedef and qualifier stands for.
    pub fn layers(&self, id: CTypeId) -> impl Iterator<Item = CTypeId> {
        std::iter::successors(Some(id), |&id| match self[id] {
            CType::Qualified { of, .. } | CType::Typedef { of, .. } => Some(of),
            _ => None,
        })
    }

    /// The type under all typedefs and qualifiers.
    pub fn bare_id(&self, id: CTypeId) -> CTypeId {
        self.layers(id).last().unwrap_or(id)
    }

    pub fn bare(&self, id: CTypeId) -> &CType {
        &self[self.bare_id(id)]
    }

    /// The type without its outermost qualifiers, keeping its typedef name.
    pub fn unqualified(&self, id: CTypeId) -> CTypeId {
        self.layers(id).find(|&layer| !matches!(self[layer], CType::Qualified { .. })).unwrap_or(id)
    }

    pub fn is_const(&self, id: CTypeId) -> bool {
        self.layers(id)
            .any(|layer| matches!(self[layer], CType::Qualified { qualifier: Qualifier::Const, .. }))
    }

    pub fn pointee(&self, id: CTypeId) -> Option<CTypeId> {
        match *self.bare(id) {
            CType::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    /// Whether it is `char`, `signed char` or `unsigned char`, under any name.
    pub fn is_character(&self, id: CTypeId) -> bool {
        matches!(self.bare(id), CType::Basic { encoding: Encoding::SignedChar | Encoding::UnsignedChar, .. })
    }

    /// In bytes. It is 0 for `void`, functions and incomplete types.
    pub fn size_of(&self, id: CTypeId) -> u64 {
        match *self.bare(id) {
            CType::Basic { size, .. }
            | CType::Record(Record { size, .. })
            | CType::Enum(Enumeration { size, .. }) => size,
            CType::Pointer(_) => self.pointer_bytes,
            CType::Array { element, length } => self.size_of(element).saturating_mul(length.unwrap_or(0)),
            _ => 0,
        }
    }

    /// The type as a cast would name it: `const char *`.
    pub fn spell(&self, id: CTypeId) -> String {
        self.declare(id, "")
    }

    /// The C declaration of `declarator` with this type: `int (*compare)(int, int)`.
    ///
    /// C has no name for a record or an enum without a tag or a typedef, so that comes out as a bare `struct`.
    pub fn declare(&self, id: CTypeId, declarator: &str) -> String {
        let named = |name: &str| [name, declarator].join(if declarator.is_empty() { "" } else { " " });
        let tagged = |keyword: &str, tag: &Option<String>| match tag {
            Some(tag) => named(&format!("{keyword} {tag}")),
            None => named(keyword),
        };
        // Suffixes bind tighter than `*`.
        let grouped =
            || if declarator.starts_with('*') { format!("({declarator})") } else { declarator.into() };
        match &self[id] {
            CType::Void => named("void"),
            CType::Basic { name, .. } | CType::Typedef { name, .. } => named(name),
            CType::Record(record) => tagged(if record.is_union { "union" } else { "struct" }, &record.tag),
            CType::Enum(enumeration) => tagged("enum", &enumeration.tag),
            CType::Pointer(pointee) => self.declare(*pointee, &format!("*{declarator}")),
            CType::Qualified { qualifier, of } => {
                let word = match qualifier {
                    Qualifier::Const => "const",
                    Qualifier::Volatile => "volatile",
                    Qualifier::Restrict => "__restrict",
                    Qualifier::Atomic => "_Atomic",
                };
                if matches!(self[self.unqualified(*of)], CType::Pointer(_)) {
                    self.declare(*of, &named(word))
                } else {
                    format!("{word} {}", self.declare(*of, declarator))
                }
            }
            CType::Array { element, length } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                self.declare(*element, &format!("{}[{length}]", grouped()))
            }
            CType::Function { returns, parameters, variadic } => {
                let mut list: Vec<_> = parameters.iter().map(|&parameter| self.spell(parameter)).collect();
                match (list.is_empty(), variadic) {
                    (true, false) => list.push("void".into()),
                    (false, true) => list.push("...".into()),
                    _ => {}
                }
                self.declare(*returns, &format!("{}({})", grouped(), list.join(", ")))
            }
        }
    }
}
