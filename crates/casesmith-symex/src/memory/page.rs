//! 64 bytes of an object. Constants are plain bytes, and a symbolic value is kept whole.

use casesmith_llvm::POINTER_BYTES;

use crate::term::Term;
use crate::value::Origin;
use crate::{Fill, ObjectId, Value};

pub(super) const PAGE_BYTES: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Page {
    bytes: [u8; PAGE_BYTES],
    /// For each byte, the mask of its uninitialized bits.
    undefined: [u8; PAGE_BYTES],
    /// A bit for each byte that a span holds, and one for each byte where a span starts.
    covered: u64,
    starts: u64,
    /// In order of offset.
    spans: Vec<Span>,
}

/// A symbolic value, or a pointer whose bits alone do not decode to its object.
#[derive(Clone, Debug)]
struct Span {
    term: Term,
    object: ObjectId,
}

fn bits(start: usize, length: usize) -> u64 {
    (u64::MAX >> (64 - length)) << start
}

#[inline]
fn little_endian(bytes: &[u8]) -> u128 {
    if let [byte] = *bytes {
        byte.into()
    } else if let Ok(four) = <[u8; 4]>::try_from(bytes) {
        u32::from_le_bytes(four).into()
    } else if let Ok(eight) = <[u8; 8]>::try_from(bytes) {
        u64::from_le_bytes(eight).into()
    } else {
        bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }
}

#[inline]
fn put_little_endian(bytes: &mut [u8], bits: u128) {
    match bytes.len() {
        1 => bytes[0] = bits as u8,
        4 => bytes.copy_from_slice(&(bits as u32).to_le_bytes()),
        8 => bytes.copy_from_slice(&(bits as u64).to_le_bytes()),
        length => bytes.copy_from_slice(&bits.to_le_bytes()[..length]),
    }
}

impl Page {
    pub const fn new(fill: Fill) -> Self {
        let undefined = [if matches!(fill, Fill::Zero) { 0 } else { 0xff }; PAGE_BYTES];
        Self { bytes: [0; PAGE_BYTES], undefined, covered: 0, starts: 0, spans: Vec::new() }
    }

    /// The index and the start of the span that holds a covered byte.
    fn span_at(&self, offset: usize) -> (usize, usize) {
        let starts = self.starts & bits(0, offset + 1);
        (starts.count_ones() as usize - 1, starts.ilog2() as usize)
    }

    /// The longest value of one kind that starts at `offset`, of at most `most` bytes.
    #[inline]
    pub fn piece(&self, offset: usize, most: usize) -> Value {
        let most = most.min(PAGE_BYTES - offset);
        let plain = (self.covered >> offset).trailing_zeros() as usize;
        let (value, length) = if plain > 0 {
            let length = plain.min(most);
            (Value::int(8 * length as u32, little_endian(&self.bytes[offset..offset + length])), length)
        } else {
            let (index, start) = self.span_at(offset);
            let Span { term, object } = &self.spans[index];
            let length = (start + term.width() as usize / 8 - offset).min(most);
            let (low, width) = (8 * (offset - start) as u32, 8 * length as u32);
            let part = if width == term.width() { term.clone() } else { term.extract(low, width) };
            (Value::new(part).pointing_into(*object), length)
        };
        value.with_undefined(little_endian(&self.undefined[offset..offset + length]), Origin::default())
    }

    /// The value is a whole number of bytes, and fits in the page.
    #[inline]
    pub fn put(&mut self, offset: usize, value: &Value) {
        let length = value.width() as usize / 8;
        let range = bits(offset, length);
        if self.covered & range != 0 {
            self.uncover(offset, length);
        }
        put_little_endian(&mut self.undefined[offset..offset + length], value.undefined());
        let decodes = |bits| {
            value.object == ObjectId::NONE
                || length > POINTER_BYTES as usize
                || length == POINTER_BYTES as usize && value.object == ObjectId::near(bits as u64)
        };
        match value.term.as_const() {
            Some(bits) if decodes(bits) => put_little_endian(&mut self.bytes[offset..offset + length], bits),
            _ => {
                let index = (self.starts & !(u64::MAX << offset)).count_ones() as usize;
                self.spans.insert(index, Span { term: value.term.clone(), object: value.object });
                self.starts |= 1 << offset;
                self.covered |= range;
            }
        }
    }

    fn uncover(&mut self, offset: usize, length: usize) {
        self.split_at(offset);
        self.split_at(offset + length);
        let range = bits(offset, length);
        let first = (self.starts & !(u64::MAX << offset)).count_ones() as usize;
        self.spans.drain(first..first + (self.starts & range).count_ones() as usize);
        self.starts &= !range;
        self.covered &= !range;
    }

    /// Makes sure that no span crosses the boundary before this byte.
    fn split_at(&mut self, offset: usize) {
        if offset == PAGE_BYTES || (self.covered & !self.starts) >> offset & 1 == 0 {
            return;
        }
        let (index, start) = self.span_at(offset);
        let Span { term, object } = self.spans[index].clone();
        let low = 8 * (offset - start) as u32;
        self.spans[index].term = term.extract(0, low);
        self.spans.insert(index + 1, Span { term: term.extract(low, term.width() - low), object });
        self.starts |= 1 << offset;
    }

    /// Whatever might be a pointer, as a leak checker sees it.
    pub fn targets(&self) -> impl Iterator<Item = ObjectId> {
        let words = (0..PAGE_BYTES).step_by(8).filter(|&offset| self.covered & bits(offset, 8) == 0);
        let plain = words.map(|offset| ObjectId::near(little_endian(&self.bytes[offset..offset + 8]) as u64));
        plain.chain(self.spans.iter().map(|span| span.object))
    }
}
