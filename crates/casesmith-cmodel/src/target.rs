//! The widths of the machine that the sources were compiled for. Those of C's other types are in the debug information.

use casesmith_llvm::{CType, CTypeId, CTypes, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// Also of a `size_t`, and the most that one register passes.
    pub pointer_bytes: u64,
    /// Its `long double` is x87's, of 80 bits and padding.
    has_x87: bool,
}

impl Target {
    pub fn of(module: &Module) -> Self {
        let is_x86 = ["x86", "i386", "i686"].iter().any(|name| module.triple.starts_with(name));
        Self { pointer_bytes: module.types.pointer_bytes(), has_x87: is_x86 }
    }

    /// The bits of a scalar that hold its value.
    pub fn value_bits(self, types: &CTypes, ty: CTypeId) -> u32 {
        match types.bare(ty) {
            CType::Basic { name, size, .. }
                if name == "long double" && self.has_x87 && *size == 8 + self.pointer_bytes =>
            {
                80
            }
            _ => u32::try_from(types.size_of(ty).saturating_mul(8)).unwrap_or(u32::MAX),
        }
    }
}
