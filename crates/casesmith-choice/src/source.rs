//! Where a generator's decisions come from.

use rand::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::replay::Replay;
use crate::sequence::{Choice, Item, Kind, Label, Sequence};

/// A probability that is as good as 0 but still costs a draw, so that the later draws line up when a shrinker
/// makes the thing likely again.
pub const NEXT_TO_NEVER: f64 = 1e-12;

/// One question to a [`Backend`].
#[derive(Clone, Copy, Debug)]
pub enum Draw<'a> {
    /// 1 with this probability, else 0.
    Flag(f64),
    /// Uniform in `0..=max`.
    Integer { max: u64 },
    /// An index, in proportion to its weight.
    Weighted(&'a [u32]),
}

impl Draw<'_> {
    fn simplest(self) -> u64 {
        match self {
            Self::Weighted(weights) => weights.iter().position(|&weight| weight > 0).unwrap_or(0) as u64,
            _ => 0,
        }
    }

    fn allows(self, value: u64) -> bool {
        match self {
            Self::Flag(_) => value <= 1,
            Self::Integer { max } => value <= max,
            Self::Weighted(weights) => weights.get(value as usize).is_some_and(|&weight| weight > 0),
        }
    }

    /// The answer that lies at `position / 2^64` of the way through the distribution. It never
    /// decreases as `position` grows, so position 0 gives the simplest answer.
    #[expect(clippy::inline_always, reason = "as for `Source::draw`")]
    #[inline(always)]
    pub fn at(self, position: u64) -> u64 {
        let scale = |count: u128| ((u128::from(position) * count) >> 64) as u64;
        match self {
            Self::Flag(probability) => {
                u64::from(((!position >> 11) as f64) < probability * (1_u64 << 53) as f64)
            }
            Self::Integer { max } => scale(u128::from(max) + 1),
            Self::Weighted(weights) => {
                let total: u64 = weights.iter().map(|&weight| u64::from(weight)).sum();
                let mut left = scale(u128::from(total));
                for (index, &weight) in weights.iter().enumerate() {
                    match left.checked_sub(u64::from(weight)) {
                        Some(rest) => left = rest,
                        None => return index as u64,
                    }
                }
                0
            }
        }
    }
}

/// Answers draws from outside, as Hypothesis does.
pub trait Backend {
    /// `None`, or an answer that the draw does not allow, stands for the simplest answer.
    fn draw(&mut self, draw: Draw<'_>) -> Option<u64>;

    fn open(&mut self, _label: Label) {}

    fn close(&mut self) {}
}

enum Origin {
    Random(Xoshiro256PlusPlus),
    Replay { replay: Box<Replay>, fill: Option<Xoshiro256PlusPlus> },
    Bytes(std::vec::IntoIter<u8>),
    Backend(Box<dyn Backend>),
}

/// A stream of typed decisions. It records nothing unless asked to.
///
/// ```
/// use casesmith_choice::{Label, Source};
///
/// fn digits(source: &mut Source) -> Vec<usize> {
///     const DIGIT: Label = Label::new("digit");
///     let mut digits = Vec::new();
///     while source.flip(0.8) {
///         digits.push(source.span(DIGIT, |source| source.below(10)));
///     }
///     digits
/// }
///
/// let mut source = Source::random(1).recording();
/// let first = digits(&mut source);
/// assert_eq!(digits(&mut Source::replay(&source.finish())), first);
/// ```
pub struct Source {
    origin: Origin,
    record: Option<Vec<Item>>,
}

/// The seed of item `index` of a run: unrelated to its neighbours' and to other runs'.
pub fn derive_seed(seed: u64, index: u64) -> u64 {
    let scramble = |value| rand_xoshiro::SplitMix64::seed_from_u64(value).next_u64();
    scramble(scramble(seed) ^ index)
}

impl Source {
    pub fn random(seed: u64) -> Self {
        Self { origin: Origin::Random(Xoshiro256PlusPlus::seed_from_u64(seed)), record: None }
    }

    /// Repeats `sequence`, and records. A draw that it has no answer for gets the simplest one.
    pub fn replay(sequence: &Sequence) -> Self {
        Self::replaying(sequence, None)
    }

    /// Like [`Source::replay`], but a draw that `sequence` has no answer for gets a random one.
    pub fn replay_or_random(sequence: &Sequence, seed: u64) -> Self {
        Self::replaying(sequence, Some(Xoshiro256PlusPlus::seed_from_u64(seed)))
    }

    fn replaying(sequence: &Sequence, fill: Option<Xoshiro256PlusPlus>) -> Self {
        Self {
            origin: Origin::Replay { replay: Box::new(Replay::new(sequence)), fill },
            record: Some(Vec::with_capacity(sequence.items().len())),
        }
    }

    /// Reads a fuzzer's bytes. Random bytes give about the distribution of [`Source::random`]; zero bytes,
    /// and the end of the data, give the simplest answers.
    pub fn bytes(data: impl Into<Vec<u8>>) -> Self {
        Self { origin: Origin::Bytes(data.into().into_iter()), record: None }
    }

    /// Asks `backend`, and records.
    pub fn from_backend(backend: impl Backend + 'static) -> Self {
        Self { origin: Origin::Backend(Box::new(backend)), record: Some(Vec::new()) }
    }

    /// Turns recording on.
    pub fn recording(mut self) -> Self {
        self.record.get_or_insert_default();
        self
    }

    /// What was drawn; empty if recording was off.
    pub fn finish(self) -> Sequence {
        self.record.unwrap_or_default().into()
    }

    /// True with this probability. False is the simpler answer. 0 and 1 draw nothing.
    #[inline]
    pub fn flip(&mut self, probability: f64) -> bool {
        if probability <= 0.0 || probability >= 1.0 {
            return probability >= 1.0;
        }
        self.draw(Draw::Flag(probability), Kind::Flag, 1) == 1
    }

    /// Uniform in `0..=max`.
    #[inline]
    pub fn integer(&mut self, max: u64) -> u64 {
        if max == 0 { 0 } else { self.draw(Draw::Integer { max }, Kind::Integer, max) }
    }

    /// Uniform in `0..count`; 0 if `count` is 0.
    #[inline]
    pub fn below(&mut self, count: usize) -> usize {
        self.integer(count.saturating_sub(1) as u64) as usize
    }

    /// Uniform in `low..=high`. `low` is the simplest answer.
    #[inline]
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.integer(high.saturating_sub(low) as u64) as usize
    }

    /// One of `items`, which must not be empty. The first is the simplest.
    #[inline]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        let max = items.len().saturating_sub(1) as u64;
        &items[if max == 0 { 0 } else { self.draw(Draw::Integer { max }, Kind::Alternative, max) as usize }]
    }

    /// An index, in proportion to its weight. The first with a weight is the simplest; 0 if none has one.
    ///
    /// Give an alternative that is not legal here the weight 0 rather than leaving it out: an index then
    /// means the same in every context, and a span still makes sense after it is moved.
    #[inline]
    pub fn weighted(&mut self, weights: &[u32]) -> usize {
        if weights.len() < 2 {
            return 0;
        }
        self.draw(Draw::Weighted(weights), Kind::Alternative, weights.len() as u64 - 1) as usize
    }

    /// Records which of `count` alternatives the context has decided. Nothing is drawn, but if the open span
    /// is moved to where that choice is free, it replays with this answer.
    pub fn note(&mut self, index: usize, count: usize) {
        let Some(record) = &mut self.record else { return };
        if let Origin::Replay { replay, .. } = &mut self.origin {
            replay.next_value();
        }
        let (value, max) = (index as u64, count.saturating_sub(1) as u64);
        record.push(Item::Choice(Choice { kind: Kind::Alternative, value, max }));
    }

    /// Starts a span: the draws up to the matching [`Source::close`] make one part of the result.
    #[inline]
    pub fn open(&mut self, label: Label) {
        if self.record.is_some() {
            self.mark(Some(label));
        }
    }

    #[inline]
    pub fn close(&mut self) {
        if self.record.is_some() {
            self.mark(None);
        }
    }

    /// Opens a span with this label, or closes one.
    #[inline(never)]
    fn mark(&mut self, label: Option<Label>) {
        self.record.get_or_insert_default().push(label.map_or(Item::Close, Item::Open));
        match (&mut self.origin, label) {
            (Origin::Replay { replay, .. }, Some(label)) => replay.open(label),
            (Origin::Replay { replay, .. }, None) => replay.close(),
            (Origin::Backend(backend), Some(label)) => backend.open(label),
            (Origin::Backend(backend), None) => backend.close(),
            (Origin::Random(_) | Origin::Bytes(_), _) => {}
        }
    }

    /// Starts an item of a list, and says whether there is one. If so, the caller closes its span.
    /// A probability of 1 still records a flag, so that any item's span fits any position.
    #[inline]
    pub fn open_item(&mut self, label: Label, probability: f64) -> bool {
        self.open(label);
        let more = if probability >= 1.0 { self.weighted(&[0, 1]) == 1 } else { self.flip(probability) };
        if !more {
            self.close();
        }
        more
    }

    /// Runs `build` inside a span.
    #[inline]
    pub fn span<T>(&mut self, label: Label, build: impl FnOnce(&mut Self) -> T) -> T {
        self.open(label);
        let result = build(self);
        self.close();
        result
    }

    #[expect(clippy::inline_always, reason = "each caller knows its kind of draw, and keeps only that arm")]
    #[inline(always)]
    fn draw(&mut self, draw: Draw<'_>, kind: Kind, max: u64) -> u64 {
        match self {
            Self { origin: Origin::Random(random), record: None } => draw.at(random.next_u64()),
            _ => self.draw_from_any_origin(draw, kind, max),
        }
    }

    #[inline(never)]
    fn draw_from_any_origin(&mut self, draw: Draw<'_>, kind: Kind, max: u64) -> u64 {
        let answer = match &mut self.origin {
            Origin::Random(random) => Some(draw.at(random.next_u64())),
            Origin::Replay { replay, fill } => replay
                .next_value()
                .filter(|&value| draw.allows(value))
                .or_else(|| fill.as_mut().map(|random| draw.at(random.next_u64()))),
            Origin::Bytes(bytes) => Some(draw.at(position_from_bytes(bytes, draw))),
            Origin::Backend(backend) => backend.draw(draw).filter(|&value| draw.allows(value)),
        };
        let value = answer.unwrap_or_else(|| draw.simplest());
        if let Some(record) = &mut self.record {
            record.push(Item::Choice(Choice { kind, value, max }));
        }
        value
    }
}

/// Reads just enough bytes that every answer to `draw` can be reached.
fn position_from_bytes(bytes: &mut impl Iterator<Item = u8>, draw: Draw<'_>) -> u64 {
    let highest = match draw {
        Draw::Flag(_) => 1,
        Draw::Integer { max } => max,
        Draw::Weighted(weights) => {
            weights.iter().map(|&weight| u64::from(weight)).sum::<u64>().saturating_sub(1)
        }
    };
    let count = (u64::BITS - highest.leading_zeros()).div_ceil(8).max(1) as usize;
    let mut position = [0; 8];
    for (slot, byte) in position[..count].iter_mut().zip(bytes) {
        *slot = byte;
    }
    // All ones must reach the very end of the distribution, where the rarest flag lies.
    if position[..count].iter().all(|&byte| byte == u8::MAX) {
        u64::MAX
    } else {
        u64::from_be_bytes(position)
    }
}
