//! What we and `runner.c` say to each other: 32-bit words, with bytes padded to whole ones.
//!
//! A request has its length, its kind, the fuel of a run, the changes to what has been seen, its goals and its inputs.
//! An answer has its length, the fuel that was burnt, the number of inputs that ran, and then finds or comparisons.

use casesmith_symex::EdgeId;

/// As in `runner.c`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// Tell of each call that does something new.
    Search,
    /// Tell what each input compares.
    Trace,
    /// Tell of the first input whose last call reaches the goals, and run no later one.
    Keep,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded,
    /// It returned what tells of a failure.
    Failed,
    Crashed,
    /// A variadic function wanted other arguments. See [`Observation::wanted`].
    Misfit,
}

/// An edge, or beyond the number of edges a crash after one. The low byte has a bit for each range of counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feature(pub u32);

impl Feature {
    pub fn new(index: usize, bits: u8) -> Self {
        Self((index as u32) << 8 | u32::from(bits))
    }

    pub fn index(self) -> usize {
        (self.0 >> 8) as usize
    }

    pub fn bits(self) -> u8 {
        self.0 as u8
    }

    pub fn edge(self) -> EdgeId {
        EdgeId(self.0 >> 8)
    }
}

/// What one call of an input did.
#[derive(Clone, Debug)]
pub struct Observation {
    pub input: usize,
    pub call: usize,
    pub ending: Ending,
    /// From the input's start: about one for each decision.
    pub fuel: u64,
    pub allocations: u32,
    pub features: Vec<Feature>,
    /// What it wrote for its caller.
    pub outputs: Vec<Vec<u8>>,
}

impl Observation {
    /// Of a misfit: how many of the further arguments were right, and the kind of the next, if it wanted one.
    pub fn wanted(&self) -> (usize, Option<usize>) {
        (self.allocations as usize >> 8, Some(self.allocations as usize & 255).filter(|&kind| kind != 255))
    }
}

pub struct Comparison {
    /// Nothing has taken the edge that it might lead to.
    pub is_frontier: bool,
    /// Otherwise each operand is a number of eight bytes.
    pub is_text: bool,
    pub operands: [Vec<u8>; 2],
}

#[derive(Clone, Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        for word in words {
            self.0.extend_from_slice(&word.to_ne_bytes());
        }
    }

    pub fn text(&mut self, bytes: &[u8]) {
        self.words([bytes.len() as u32]);
        self.0.extend_from_slice(bytes);
        self.0.resize(self.0.len().next_multiple_of(4), 0);
    }

    /// Writes a part after the number of its words.
    pub fn counted(&mut self, part: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        self.words([0]);
        part(self);
        let words = ((self.0.len() - start) / 4 - 1) as u32;
        self.0[start..start + 4].copy_from_slice(&words.to_ne_bytes());
    }
}

/// The code under test shares the runner's memory, so an answer may hold anything.
pub struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    pub fn word(&mut self) -> Option<u32> {
        Some(u32::from_ne_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    fn text(&mut self) -> Option<Vec<u8>> {
        let size = self.word()? as usize;
        Some(self.0.split_off(..size.next_multiple_of(4))?[..size].to_vec())
    }

    pub fn observation(&mut self) -> Option<Observation> {
        Some(Observation {
            input: self.word()? as usize,
            call: self.word()? as usize,
            ending: *[Ending::Succeeded, Ending::Failed, Ending::Crashed, Ending::Misfit]
                .get(self.word()? as usize)?,
            fuel: self.word()?.into(),
            allocations: self.word()?,
            features: (0..self.word()?).map(|_| self.word().map(Feature)).collect::<Option<_>>()?,
            outputs: std::iter::from_fn(|| self.text().filter(|text| !text.is_empty())).collect(),
        })
    }

    pub fn comparisons(&mut self) -> Option<Vec<Comparison>> {
        let count = self.word()?;
        let comparison = |_| {
            let (is_frontier, is_text) = (self.word()? != 0, self.word()? != 0);
            Some(Comparison { is_frontier, is_text, operands: [self.text()?, self.text()?] })
        };
        (0..count).map(comparison).collect()
    }
}
