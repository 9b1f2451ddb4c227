//! What the reader and the executor take the target to be. IR for another is refused.

/// The width of a pointer, and so of `size_t`, `ptrdiff_t` and `long`.
pub const POINTER_BITS: u32 = 64;
pub const POINTER_BYTES: u32 = POINTER_BITS / 8;
