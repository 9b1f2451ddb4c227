//! Sets of byte values.

use std::ops::{BitAnd, BitOr, Not};

/// Bit `b % 64` of word `b / 64` says whether `b` is in the set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ByteSet(pub [u64; 4]);

impl ByteSet {
    pub const EMPTY: Self = Self([0; 4]);
    pub const ALL: Self = Self([u64::MAX; 4]);
    pub const PRINTABLE: Self = Self::range(b' ', b'~');
    pub const LETTERS: Self = Self::range(b'A', b'Z').union(Self::range(b'a', b'z'));

    #[inline]
    pub const fn only(byte: u8) -> Self {
        let mut words = [0; 4];
        words[byte as usize / 64] = 1 << (byte % 64);
        Self(words)
    }

    /// Both ends are included.
    #[inline]
    pub const fn range(first: u8, last: u8) -> Self {
        let mut words = [0; 4];
        let mut word = first as usize / 64;
        while first <= last && word <= last as usize / 64 {
            let from = if word == first as usize / 64 { first % 64 } else { 0 };
            let to = if word == last as usize / 64 { last % 64 } else { 63 };
            words[word] = (u64::MAX << from) & (u64::MAX >> (63 - to));
            word += 1;
        }
        Self(words)
    }

    #[inline]
    const fn union(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        Self([a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]])
    }

    #[inline]
    pub fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte / 64)] >> (byte % 64) & 1 == 1
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    #[inline]
    pub fn first(self) -> Option<u8> {
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(word as u8 * 64 + self.0[word].trailing_zeros() as u8)
    }

    #[inline]
    pub fn last(self) -> Option<u8> {
        let word = self.0.iter().rposition(|&word| word != 0)?;
        Some(word as u8 * 64 + self.0[word].ilog2() as u8)
    }

    /// The value of a set of one.
    #[inline]
    pub fn single(self) -> Option<u8> {
        self.first().filter(|&first| self == Self::only(first))
    }
}

impl BitAnd for ByteSet {
    type Output = Self;
    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for ByteSet {
    type Output = Self;
    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

impl Not for ByteSet {
    type Output = Self;
    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

impl FromIterator<u8> for ByteSet {
    fn from_iter<Bytes: IntoIterator<Item = u8>>(bytes: Bytes) -> Self {
        bytes.into_iter().fold(Self::EMPTY, |set, byte| set | Self::only(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_holds_exactly_its_bytes() {
        for (first, last) in (0..=255).flat_map(|first| (0..=255).map(move |last| (first, last))) {
            let set = ByteSet::range(first, last);
            assert_eq!(set, (first..=last).collect());
            assert_eq!(set.first().zip(set.last()), (first <= last).then_some((first, last)));
        }
    }
}
