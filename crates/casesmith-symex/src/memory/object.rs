//! One block of memory: a variable, a heap block or an input.

use casesmith_llvm::{FunctionId, GlobalId, Location, POINTER_BITS};
use triomphe::Arc;

use super::page::{PAGE_BYTES, Page};
use super::trie::Trie;
use super::update::Update;
use crate::term::{Model, Term};
use crate::value::{NARROW_BITS, Origin};
use crate::{CallbackId, Fill, InputId, ObjectId, StackFrame, Value};

const PAGE: u64 = PAGE_BYTES as u64;
static ZERO_PAGE: Page = Page::new(Fill::Zero);
static UNINITIALIZED_PAGE: Page = Page::new(Fill::Uninitialized);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Input(InputId),
    Global(GlobalId),
    Function(FunctionId),
    Callback(CallbackId),
    /// From the `malloc` family or from a stub.
    Heap,
    Local,
    /// State or data of the C library, such as `errno`.
    Library(&'static str),
    /// A step's result, or the arguments of a variadic call.
    Temporary,
}

/// Storage is sparse and shared between forks, so an object costs only what has been written to it.
#[derive(Clone, Debug)]
pub struct Object {
    pub kind: ObjectKind,
    /// In bytes, and as wide as a pointer.
    pub size: Term,
    /// It was freed, or its block or its function has ended.
    pub freed: bool,
    /// It may be passed to `free`.
    pub on_heap: bool,
    pub(crate) read_only: bool,
    pub(crate) fill: Fill,
    /// The variable that a local holds.
    pub(crate) variable: Origin,
    /// The call of the `malloc` family that made it.
    pub(crate) allocated_at: Option<StackFrame>,
    pub(crate) freed_at: Option<Location>,
    /// Writes that lie over the pages, oldest first: those at symbolic offsets, and later ones among them.
    pub(crate) updates: Vec<Update>,
    first: Page,
    rest: Trie<Page>,
    pages: u32,
    extent: u64,
}

/// Concrete bytes of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum {
    pub bits: u128,
    /// The mask of the uninitialized bits.
    pub undefined: u128,
}

impl Object {
    /// The bytes of ours that one written byte takes.
    pub(crate) const COST_OF_A_BYTE: u64 = size_of::<Page>().div_ceil(PAGE_BYTES) as u64;

    pub(crate) fn new(kind: ObjectKind, size: Term, fill: Fill) -> Self {
        Self {
            kind,
            size,
            freed: false,
            on_heap: kind == ObjectKind::Heap,
            read_only: false,
            fill,
            variable: Origin::default(),
            allocated_at: None,
            freed_at: None,
            updates: Vec::new(),
            first: Page::new(fill),
            rest: Trie::default(),
            pages: 0,
            extent: 0,
        }
    }

    pub(crate) fn sized(kind: ObjectKind, size: u64, fill: Fill) -> Self {
        Self::new(kind, Term::constant(POINTER_BITS, size.into()), fill)
    }

    /// A temporary with these bytes.
    pub fn holding(bytes: &[u8]) -> Self {
        let mut object = Self::sized(ObjectKind::Temporary, bytes.len() as u64, Fill::Zero);
        object.put_bytes(0, bytes);
        object
    }

    /// What 1 to 16 bytes hold for the inputs in `model`. The offset is not checked against the size.
    pub fn read(&self, offset: u64, bytes: u32, model: &Model) -> Datum {
        let (mut datum, mut done) = (Datum { bits: 0, undefined: 0 }, 0);
        // Piece by piece, since joining them first would make terms.
        while done < bytes {
            let piece = self.piece(offset + u64::from(done), bytes - done);
            datum.bits |= piece.term.eval(model) << (8 * done);
            datum.undefined |= piece.undefined() << (8 * done);
            done += piece.width() / 8;
        }
        for update in &self.updates {
            let (start, bits) = (update.offset.eval(model) as u64, update.value.eval(model));
            for index in 0..bytes {
                let within = (offset + u64::from(index)).wrapping_sub(start);
                if within < update.bytes() {
                    let place = 0xff << (8 * index);
                    datum.bits = datum.bits & !place | (bits >> (8 * within) & 0xff) << (8 * index);
                    datum.undefined &= !place;
                }
            }
        }
        datum
    }

    /// What 1 to 16 bytes hold for any inputs. Uninitialized bits are arbitrary.
    pub fn term(&self, offset: u64, bytes: u32) -> Term {
        if !self.is_updated(offset, bytes.into()) {
            return self.get(offset, bytes).term;
        }
        let byte = |offset: u64| {
            let mut byte = self.get(offset, 1).term;
            for update in &self.updates {
                for index in 0..update.bytes() {
                    let hits = update.offset.equals(&update.offset.like(offset.wrapping_sub(index).into()));
                    byte = Term::ite(&hits, &update.value.byte(index as u32), &byte);
                }
            }
            byte
        };
        Term::from_le_bytes(&(offset..offset + u64::from(bytes)).map(byte).collect::<Vec<_>>())
    }

    /// The same for a pointer of so many bytes, in the form that [`crate::Address::decode`] takes.
    pub fn address(&self, offset: u64, bytes: u32) -> Term {
        if 8 * bytes != NARROW_BITS || self.is_updated(offset, bytes.into()) {
            return self.term(offset, bytes).zext(POINTER_BITS);
        }
        self.get(offset, bytes).widened().term
    }

    /// As [`Self::read`], for a pointer.
    pub fn read_address(&self, offset: u64, bytes: u32, model: &Model) -> Datum {
        let datum = self.read(offset, bytes, model);
        if 8 * bytes != NARROW_BITS || datum.bits == 0 {
            return datum;
        }
        Datum { bits: self.address(offset, bytes).eval(model), ..datum }
    }

    /// Whether an update may lie over any of these bytes.
    #[inline]
    pub(crate) fn is_updated(&self, offset: u64, bytes: u64) -> bool {
        self.updates.iter().any(|update| update.may_touch(offset, offset.saturating_add(bytes)))
    }

    /// From here on, the pages hold only the fill.
    pub(crate) fn extent(&self) -> u64 {
        self.extent
    }

    /// From here on, it holds only the fill. `None` after a write at a symbolic offset.
    pub fn written_end(&self) -> Option<u64> {
        self.updates.is_empty().then_some(self.extent)
    }

    /// About how many bytes of ours it takes.
    pub(crate) fn footprint(&self) -> u64 {
        (size_of::<Self>() + self.pages as usize * size_of::<Page>()) as u64
    }

    #[inline]
    fn page(&self, offset: u64) -> &Page {
        if offset < PAGE {
            return &self.first;
        }
        let blank = if self.fill == Fill::Zero { &ZERO_PAGE } else { &UNINITIALIZED_PAGE };
        self.rest.get(offset / PAGE).map_or(blank, |page| page)
    }

    /// The longest stored value of one kind that starts at `offset`, of 1 to `most` bytes.
    #[inline]
    pub(crate) fn piece(&self, offset: u64, most: u32) -> Value {
        self.page(offset).piece((offset % PAGE) as usize, most as usize)
    }

    /// What the pages hold, under any updates.
    #[inline]
    pub(crate) fn get(&self, offset: u64, bytes: u32) -> Value {
        let mut value = self.piece(offset, bytes);
        while value.width() < 8 * bytes {
            let done = value.width() / 8;
            let next = self.piece(offset + u64::from(done), bytes - done);
            // A pointer that was copied byte by byte is still one.
            let object = if next.object == ObjectId::NONE { value.object } else { next.object };
            value = next.concat(&value).pointing_into(object);
        }
        value
    }

    /// Writes to the pages, under any updates. The width is rounded up to whole bytes.
    #[inline]
    pub(crate) fn put(&mut self, offset: u64, value: &Value) {
        let (width, room) = (value.width(), 8 * (PAGE - offset % PAGE) as u32);
        if !width.is_multiple_of(8) || width > room {
            return self.put_awkward(offset, &value.resize(width.next_multiple_of(8)), room);
        }
        self.extent = self.extent.max(offset + u64::from(width / 8));
        let page = if offset < PAGE {
            &mut self.first
        } else {
            Arc::make_mut(self.rest.slot(offset / PAGE).get_or_insert_with(|| {
                self.pages += 1;
                Arc::new(Page::new(self.fill))
            }))
        };
        page.put((offset % PAGE) as usize, value);
    }

    #[cold]
    fn put_awkward(&mut self, offset: u64, value: &Value, room: u32) {
        if value.width() <= room {
            return self.put(offset, value);
        }
        self.put(offset, &value.extract(0, room).pointing_into(value.object));
        let high = value.extract(room, value.width() - room).pointing_into(value.object);
        self.put(offset + u64::from(room / 8), &high);
    }

    pub(crate) fn put_bytes(&mut self, offset: u64, bytes: &[u8]) {
        for (offset, chunk) in (offset..).step_by(8).zip(bytes.chunks(8)) {
            let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            self.put(offset, &Value::int(8 * chunk.len() as u32, bits));
        }
    }

    /// Writes one byte many times. The pages that it fills are one shared page.
    pub(crate) fn put_repeated(&mut self, mut offset: u64, byte: &Value, count: u64) {
        let (end, mut full) = (offset + count, None);
        let word = if byte.term.as_const().is_some() {
            (1..8).fold(byte.clone(), |word, _| word.concat(byte))
        } else {
            byte.clone()
        };
        while offset < end {
            if offset >= PAGE && offset.is_multiple_of(PAGE) && end - offset >= PAGE {
                let page = full.get_or_insert_with(|| {
                    let mut page = Page::new(self.fill);
                    (0..PAGE_BYTES)
                        .step_by(word.width() as usize / 8)
                        .for_each(|offset| page.put(offset, &word));
                    Arc::new(page)
                });
                self.pages += u32::from(self.rest.slot(offset / PAGE).replace(page.clone()).is_none());
                offset += PAGE;
            } else {
                let piece = if offset.is_multiple_of(8) && end - offset >= 8 { &word } else { byte };
                self.put(offset, piece);
                offset += u64::from(piece.width() / 8);
            }
        }
        self.extent = self.extent.max(end);
    }

    /// Copies from page to page, keeping values whole.
    pub(crate) fn copy_from(&mut self, offset: u64, source: &Self, start: u64, length: u64) {
        let mut done = 0;
        while done < length {
            if source.fill == self.fill && start + done >= source.extent && offset + done >= self.extent {
                return;
            }
            // Eight aligned bytes at a time leave pointers whole and initialization exact.
            let most = (8 - (start + done) % 8).min(length - done);
            let piece = source.piece(start + done, most as u32);
            self.put(offset + done, &piece);
            done += u64::from(piece.width() / 8);
        }
    }

    /// Forgets everything that was written.
    pub(crate) fn clear(&mut self, fill: Fill) {
        (self.fill, self.first, self.rest) = (fill, Page::new(fill), Trie::default());
        (self.pages, self.extent, self.updates) = (0, 0, Vec::new());
    }

    /// The objects that it may point into.
    pub fn targets(&self) -> Vec<ObjectId> {
        let rest = self.rest.entries().into_iter().flat_map(|(_, page)| page.targets());
        self.first.targets().chain(rest).filter(|&target| target != ObjectId::NONE).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::term::Var;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn overlapping_writes_read_back_as_from_a_byte_array(
            writes in prop::collection::vec((0..200u64, 1..=16u32, any::<u128>(), any::<bool>()), 0..40),
            reads in prop::collection::vec((0..200u64, 1..=8u32), 20),
        ) {
            let mut object = Object::sized(ObjectKind::Heap, 216, Fill::Uninitialized);
            let (mut plain, mut model) = ([None; 216], Model::default());
            for (id, &(offset, bytes, bits, symbolic)) in writes.iter().enumerate() {
                let variable = Var::new(id as u32, 8 * bytes);
                model.set(variable, bits);
                let term = if symbolic { Term::var(variable) } else { Term::constant(8 * bytes, bits) };
                object.put(offset, &Value::new(term));
                for index in 0..bytes as usize {
                    plain[offset as usize + index] = Some(bits.to_le_bytes()[index]);
                }
            }
            let mut copy = Object::sized(ObjectKind::Heap, 300, Fill::Zero);
            copy.copy_from(3, &object, 0, 216);
            for (offset, bytes) in reads {
                for datum in [object.read(offset, bytes, &model), copy.read(offset + 3, bytes, &model)] {
                    let byte = |index| (datum.undefined.to_le_bytes()[index] == 0).then(|| datum.bits.to_le_bytes()[index]);
                    let found: Vec<_> = (0..bytes as usize).map(byte).collect();
                    prop_assert_eq!(&found[..], &plain[offset as usize..][..bytes as usize]);
                }
            }
        }
    }
}
