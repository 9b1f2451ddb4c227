//! How the target lays out its scalars.

/// The width of a pointer in the executor's registers, and of the sizes and offsets that it computes. A target's own
/// pointers may be narrower in memory: see [`DataLayout`].
pub const POINTER_BITS: u32 = 64;
pub const POINTER_BYTES: u32 = POINTER_BITS / 8;

/// What a module's `target datalayout` says, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// Also of a `size_t` and a `long`.
    pub pointer: u64,
    pub(crate) i64_align: u64,
    /// 8 until LLVM 18, and 16 since.
    pub(crate) i128_align: u64,
    pub(crate) double_align: u64,
    pub(crate) x87_align: u64,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self { pointer: POINTER_BYTES.into(), i64_align: 8, i128_align: 16, double_align: 8, x87_align: 16 }
    }
}

impl DataLayout {
    /// The error says what is not supported.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let (mut layout, mut i128_align) = (Self { i64_align: 4, ..Self::default() }, None);
        for part in text.split('-') {
            let bytes = |bits: &str| {
                let bits = bits.parse::<u64>().ok().filter(|bits| bits.is_power_of_two() && *bits >= 8);
                bits.map(|bits| bits / 8).ok_or_else(|| format!("`{part}` is no alignment"))
            };
            match part.split(':').collect::<Vec<_>>()[..] {
                ["E"] => return Err("big-endian targets are not supported".into()),
                ["p" | "p0", bits @ ("32" | "64"), ..] => layout.pointer = bytes(bits)?,
                ["p" | "p0", bits, ..] => {
                    return Err(format!("targets with {bits}-bit pointers are not supported"));
                }
                ["i64", bits, ..] => layout.i64_align = bytes(bits)?,
                ["i128", bits, ..] => i128_align = Some(bytes(bits)?),
                ["f64", bits, ..] => layout.double_align = bytes(bits)?,
                ["f80", bits, ..] => layout.x87_align = bytes(bits)?,
                _ => {}
            }
        }
        Ok(Self { i128_align: i128_align.unwrap_or(layout.i64_align), ..layout })
    }
}
