//! Registers that the code reaches by a sum, as in `HWREG(UART0_BASE + UART_O_DR)` or `readl(base + STATUS)`.

use super::{MOST_OFFSET, RegisterMap, are_related, plain_type};

impl RegisterMap {
    /// By a macro for the address itself, or else by one for a base and one that the code adds to something.
    pub(super) fn sum(&self, address: u64, bytes: u64) -> Option<String> {
        let sums = self.offsets.iter().filter(|offset| offset.1 < MOST_OFFSET).flat_map(|(name, offset)| {
            let bases = self.bases.iter().filter(move |base| base.1 + offset == address);
            bases.map(move |(base, _)| (!are_related(name, base), format!("{base} + {name}")))
        });
        let whole = || self.masks.iter().chain(&self.bases).find(|it| it.1 == address).map(|it| it.0.clone());
        let text = sums.min_by_key(|sum| sum.0).map(|sum| sum.1).or_else(whole)?;
        let accessor = self.places.iter().find(|place| {
            (place.address, &place.strides[..]) == (0, &[1])
                && !place.takes_a_base()
                && place.bytes == Some(bytes)
                && self.mentioned.contains(&place.name)
        });
        Some(accessor.map_or_else(
            || format!("*({} *)({text})", plain_type(bytes)),
            |it| format!("{}({text})", it.name),
        ))
    }
}
