//! Exact sets of the values that one variable may take.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use casesmith_hints::ByteSet;

use crate::term::{Span, Term, Var, mask, sign_bit};

/// The first and last of a run of unsigned values.
pub(super) type Range = (u128, u128);

/// A variable of at most 8 bits always has `Bytes`, and a wider one `Ranges`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Bytes(ByteSet),
    /// Ascending, with a gap between neighbours.
    Ranges(Arc<[Range]>),
}

impl Domain {
    pub fn full(width: u32) -> Self {
        Self::between(width, 0, mask(width))
    }

    /// From `first` upwards to `last`, wrapping.
    pub fn between(width: u32, first: u128, last: u128) -> Self {
        if first <= last {
            if width <= 8 {
                Self::Bytes(ByteSet::range(first as u8, last as u8))
            } else {
                Self::Ranges([(first, last)].into())
            }
        } else {
            Self::from_ranges(width, [(0, last), (first, mask(width))])
        }
    }

    pub fn from_bytes(width: u32, set: ByteSet) -> Self {
        if width <= 8 { Self::Bytes(set) } else { Self::from_ranges(width, Self::Bytes(set).ranges()) }
    }

    /// From ranges in ascending order.
    pub fn from_ranges(width: u32, ranges: impl IntoIterator<Item = Range>) -> Self {
        let ranges = ranges.into_iter();
        if width <= 8 {
            return Self::Bytes(
                ranges
                    .fold(ByteSet::EMPTY, |set, (first, last)| set | ByteSet::range(first as u8, last as u8)),
            );
        }
        let mut joined: smallvec::SmallVec<[Range; 4]> = smallvec::SmallVec::new();
        for (first, last) in ranges {
            match joined.last_mut() {
                Some(previous) if previous.1.saturating_add(1) >= first => previous.1 = last,
                _ => joined.push((first, last)),
            }
        }
        Self::Ranges(joined[..].into())
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Bytes(set) => set.is_empty(),
            Self::Ranges(ranges) => ranges.is_empty(),
        }
    }

    pub fn contains(&self, value: u128) -> bool {
        match self {
            Self::Bytes(set) => u8::try_from(value).is_ok_and(|byte| set.contains(byte)),
            Self::Ranges(_) => self.at_least(value) == Some(value),
        }
    }

    /// The least member that is not below `value`.
    pub fn at_least(&self, value: u128) -> Option<u128> {
        match self {
            Self::Bytes(set) => {
                (*set & ByteSet::range(u8::try_from(value).ok()?, u8::MAX)).first().map(u128::from)
            }
            Self::Ranges(ranges) => {
                ranges.get(ranges.partition_point(|range| range.1 < value)).map(|range| range.0.max(value))
            }
        }
    }

    /// The greatest member that is not above `value`.
    pub fn at_most(&self, value: u128) -> Option<u128> {
        match self {
            Self::Bytes(set) => (*set & ByteSet::range(0, value.min(255) as u8)).last().map(u128::from),
            Self::Ranges(ranges) => ranges[..ranges.partition_point(|range| range.0 <= value)]
                .last()
                .map(|range| range.1.min(value)),
        }
    }

    /// The least member, or 0 if there is none.
    pub fn first(&self) -> u128 {
        match self {
            Self::Bytes(set) => set.first().map_or(0, u128::from),
            Self::Ranges(ranges) => ranges.first().map_or(0, |range| range.0),
        }
    }

    /// The greatest member, or 0 if there is none.
    pub fn last(&self) -> u128 {
        match self {
            Self::Bytes(set) => set.last().map_or(0, u128::from),
            Self::Ranges(ranges) => ranges.last().map_or(0, |range| range.1),
        }
    }

    pub fn single(&self) -> Option<u128> {
        let first = self.first();
        (first == self.last() && !self.is_empty()).then_some(first)
    }

    /// The member to use when any will do: the least byte, or the integer nearest to zero.
    pub fn simplest(&self, width: u32) -> u128 {
        let (first, last) = (self.first(), self.last());
        if width > 8 && last >= sign_bit(width) && mask(width) - last < first.saturating_sub(1) {
            last
        } else {
            first
        }
    }

    /// A member at or near `value`.
    pub fn nearest(&self, value: u128) -> u128 {
        match (self.at_most(value), self.at_least(value)) {
            (Some(below), Some(above)) if value - below < above - value => below,
            (below, above) => above.or(below).unwrap_or(0),
        }
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range> + '_ {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let first = self.at_least(next?)?;
            let last = match self {
                Self::Bytes(set) => Self::Bytes(!*set).at_least(first).map_or(255, |gap| gap - 1),
                Self::Ranges(ranges) => ranges[ranges.partition_point(|range| range.1 < first)].1,
            };
            next = last.checked_add(1);
            Some((first, last))
        })
    }

    pub fn values(&self) -> impl Iterator<Item = u128> + '_ {
        self.ranges().flat_map(|(first, last)| first..=last)
    }

    /// The number of members, saturating.
    pub fn count(&self) -> u128 {
        match self {
            Self::Bytes(set) => set.0.iter().map(|word| u128::from(word.count_ones())).sum(),
            Self::Ranges(ranges) => ranges
                .iter()
                .fold(0_u128, |count, (first, last)| count.saturating_add(last - first).saturating_add(1)),
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Bytes(a), Self::Bytes(b)) => Self::Bytes(*a & *b),
            (Self::Ranges(a), Self::Ranges(b)) => {
                let (mut left, mut right) = (0, 0);
                let overlaps = std::iter::from_fn(|| {
                    let (x, y) = (a.get(left)?, b.get(right)?);
                    *(if x.1 < y.1 { &mut left } else { &mut right }) += 1;
                    Some((x.0.max(y.0), x.1.min(y.1)))
                });
                Self::from_ranges(128, overlaps.filter(|(first, last)| first <= last))
            }
            _ => unreachable!("the domains of one variable have one form"),
        }
    }

    pub fn complement(&self, width: u32) -> Self {
        match self {
            Self::Bytes(set) => Self::Bytes(!*set & ByteSet::range(0, mask(width) as u8)),
            Self::Ranges(ranges) => {
                let starts =
                    std::iter::once(Some(0)).chain(ranges.iter().map(|range| range.1.checked_add(1)));
                let ends = ranges.iter().map(|range| range.0.checked_sub(1)).chain([Some(mask(width))]);
                let gaps = starts.zip(ends).filter_map(|(first, last)| first.zip(last));
                Self::from_ranges(width, gaps.filter(|(first, last)| first <= last))
            }
        }
    }

    /// The smaller of the unsigned and the signed hull.
    pub fn span(&self, width: u32) -> Span {
        let unsigned = Span::between(width, self.first(), self.last());
        match (self.at_least(sign_bit(width)), self.at_most(sign_bit(width) - 1)) {
            (Some(least), Some(most)) => unsigned.smaller(Span::between(width, least, most)),
            _ => unsigned,
        }
    }

    /// The condition that `var` is a member.
    pub fn condition(&self, var: Var) -> Term {
        let term = Term::var(var);
        let member = |(first, last)| {
            if first == last { term.equals(&term.like(first)) } else { term.within(first, last) }
        };
        self.ranges().map(member).fold(Term::bool(false), |any, one| any.or(&one))
    }
}

impl Hash for Domain {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Bytes(set) => set.0.hash(state),
            Self::Ranges(ranges) => ranges.hash(state),
        }
    }
}
