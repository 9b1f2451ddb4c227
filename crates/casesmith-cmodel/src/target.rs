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
    /// Only sources for a 64-bit machine get as far as a module.
    pub fn of(module: &Module) -> Self {
        Self { pointer_bytes: 8, has_x87: module.triple.starts_with("x86") }
    }

    pub fn pointer_bits(self) -> u32 {
        self.pointer_bytes as u32 * 8
    }

    /// The bits of a scalar that hold its value.
    pub fn value_bits(self, types: &CTypes, ty: CTypeId) -> u32 {
        match types.bare(ty) {
            CType::Basic { name, size: 9.., .. } if name == "long double" && self.has_x87 => 80,
            _ => u32::try_from(types.size_of(ty).saturating_mul(8)).unwrap_or(u32::MAX),
        }
    }
}
