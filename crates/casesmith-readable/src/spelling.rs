//! The letters that a set of bytes can spell.

use crate::ByteSet;

pub(crate) trait Spelling {
    /// One bit for each small letter of the set, `a` lowest. Capitals count only in a set that has none.
    fn letters(self) -> u32;

    /// A lower-case letter, or its capital if the set holds only that.
    fn spell(self, letter: u8) -> Option<u8>;
}

impl Spelling for ByteSet {
    fn letters(self) -> u32 {
        let [small, capitals] =
            [b'a', b'A'].map(|first| (self.0[1] >> (first - 64)) as u32 & ((1 << 26) - 1));
        if small == 0 { capitals } else { small }
    }

    fn spell(self, letter: u8) -> Option<u8> {
        [letter, letter.to_ascii_uppercase()].into_iter().find(|&byte| self.contains(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capitals_stand_in_only_for_want_of_small_letters() {
        let letters = |bytes: &[u8]| bytes.iter().copied().collect::<ByteSet>().letters();
        assert_eq!((letters(b"@A[`Z{"), letters(b"@Ab[`Z{z")), (1 | 1 << 25, 0b10 | 1 << 25));
    }
}
