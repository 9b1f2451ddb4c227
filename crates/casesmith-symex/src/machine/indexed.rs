//! Loads and stores at symbolic offsets.
//!
//! A store is kept as an update over the object's pages, and a load chooses among the updates and the pages with
//! a term. The path forks only where the choice is between pointers, or between initialized and uninitialized.

use casesmith_llvm::POINTER_BITS;
use rustc_hash::FxHashMap;

use super::access::Place;
use super::{Machine, Step};
use crate::memory::{Grid, Update};
use crate::term::{BinOp, Term};
use crate::value::MAX_OBJECT_BYTES;
use crate::{Object, ObjectId, Value};

/// With more places than this to choose from, the path follows offsets one by one.
const MOST_PLACES: u64 = 1 << 16;
const MOST_RUNS: usize = 2048;
const MOST_UPDATES: usize = 64;

/// The loads from read-only objects so far, by object, offset and size. String code asks `isspace` often.
pub(super) type Lookups = FxHashMap<(ObjectId, Term, u32), Value>;

/// The value at each place of a grid, up to and including an offset.
struct Run {
    last: u64,
    value: Value,
}

impl Machine<'_> {
    pub(super) fn read(&mut self, place: &Place, bytes: u32, is_pointer: bool) -> Step<Value> {
        let key = (place.object, place.offset.clone(), bytes);
        if let Some(value) = self.lookups.get(&key).filter(|_| !is_pointer) {
            return Ok(value.clone());
        }
        let grid = self.grid(place, bytes)?;
        let overlaps = |update: &&Update| update.may_touch(grid.first, grid.last + u64::from(bytes));
        let updates: Vec<_> = self.object(place.object)?.updates.iter().filter(overlaps).cloned().collect();
        let coincides = |update: &Update| {
            update.bytes() == bytes.into() && update.grid.is_aligned_with(grid, bytes.into())
        };
        if !updates.iter().all(coincides) {
            self.settle(place.object)?;
            return self.read(place, bytes, is_pointer);
        }
        let Some(runs) = runs(self.object(place.object)?, grid, bytes, is_pointer) else {
            let offset = Term::constant(POINTER_BITS, self.concretize(&place.offset)?);
            return self.read(&Place { object: place.object, offset }, bytes, is_pointer);
        };
        let hits: Vec<_> = updates.iter().map(|update| place.offset.equals(&update.offset)).collect();
        let is_plain = runs.iter().all(|run| is_plain(&run.value));
        let is_hit =
            !is_plain && self.decide(&hits.iter().fold(Term::bool(false), |any, hit| any.or(hit)))?;
        let mut value = match updates.first() {
            Some(oldest) if is_hit => Value::new(oldest.value.clone()),
            _ => self.choose(&place.offset, grid, &runs)?,
        };
        if is_plain || is_hit {
            for (hit, update) in hits.iter().zip(&updates) {
                value.term = Term::ite(hit, &update.value, &value.term);
            }
        }
        if is_plain && self.object(place.object)?.read_only {
            self.lookups.insert(key, value.clone());
        }
        Ok(value)
    }

    /// The value is a whole number of bytes.
    pub(super) fn write(&mut self, place: &Place, value: &Value) -> Step<()> {
        let bytes = value.width() / 8;
        let only = self.state.constraints.eval(&place.offset);
        let is_fixed = !is_plain(value) || self.must(&place.offset.equals(&place.offset.like(only)))?;
        let offset = if is_fixed {
            Term::constant(POINTER_BITS, self.concretize(&place.offset)?)
        } else {
            place.offset.clone()
        };
        let place = Place { object: place.object, offset };
        let grid = self.grid(&place, bytes)?;
        let is_over_updates = |object: &Object| object.is_updated(grid.first, bytes.into());
        let object = self.object(place.object)?;
        if object.updates.len() >= MOST_UPDATES || !is_plain(value) && is_over_updates(object) {
            self.settle(place.object)?;
        }
        self.state.world.memory.change(place.object, |object| {
            if is_fixed && !is_over_updates(object) {
                return object.put(grid.first, value);
            }
            object.updates.retain(|old| old.offset != place.offset || old.bytes() > bytes.into());
            object.updates.push(Update { offset: place.offset, grid, value: value.term.clone() });
        });
        Ok(())
    }

    /// Moves an object's updates into its pages.
    pub(super) fn settle(&mut self, id: ObjectId) -> Step<()> {
        if self.object(id)?.updates.is_empty() {
            return Ok(());
        }
        self.checkpoint();
        let mut object = self.object(id)?.clone();
        for update in std::mem::take(&mut object.updates) {
            let bytes = update.bytes() as u32;
            let can_merge = update.grid.count() <= MOST_RUNS as u64
                && update.grid.offsets().all(|offset| is_plain(&object.get(offset, bytes)));
            if !can_merge {
                object.put(self.concretize(&update.offset)? as u64, &Value::new(update.value));
                continue;
            }
            self.state.steps += update.grid.count();
            for offset in update.grid.offsets() {
                let hit = update.offset.equals(&update.offset.like(offset.into()));
                object.put(
                    offset,
                    &Value::new(Term::ite(&hit, &update.value, &object.get(offset, bytes).term)),
                );
            }
        }
        self.state.world.memory.change(id, |old| *old = object);
        Ok(())
    }

    /// The places that an access in bounds may start at.
    fn grid(&mut self, place: &Place, bytes: u32) -> Step<Grid> {
        let constraints = &self.state.constraints;
        let size = (constraints.bounds(&self.object(place.object)?.size).1 as u64).min(MAX_OBJECT_BYTES);
        let (least, most) = constraints.bounds(&place.offset);
        Ok(Grid::of(&place.offset, least as u64, (most as u64).min(size - u64::from(bytes))))
    }

    /// The value of the run that the offset is in.
    fn choose(&mut self, offset: &Term, grid: Grid, runs: &[Run]) -> Step<Value> {
        let kind = |run: &Run| (run.value.object, run.value.undefined());
        let mut rest: Vec<_> = (0..runs.len()).collect();
        let chosen = loop {
            let (same, others): (Vec<_>, Vec<_>) =
                rest.iter().partition(|&&index| kind(&runs[index]) == kind(&runs[rest[0]]));
            if others.is_empty() {
                break same;
            }
            let within = |&index: &usize| {
                let first = index.checked_sub(1).map_or(grid.first, |before| runs[before].last + grid.stride);
                offset.within(first.into(), runs[index].last.into())
            };
            if self.decide(&same.iter().map(within).fold(Term::bool(false), |any, one| any.or(&one)))? {
                break same;
            }
            rest = others;
        };
        let mut value = runs[chosen[0]].value.clone();
        let table = if chosen.len() == runs.len() { table(offset, grid, runs) } else { None };
        value.term = table
            .unwrap_or_else(|| choice(offset, &chosen.iter().map(|&index| &runs[index]).collect::<Vec<_>>()));
        Ok(value)
    }
}

fn is_plain(value: &Value) -> bool {
    value.is_initialized() && value.object == ObjectId::NONE
}

/// What the pages hold on a grid, or `None` if that is too much to choose from.
fn runs(object: &Object, grid: Grid, bytes: u32, is_pointer: bool) -> Option<Vec<Run>> {
    if grid.last.min(object.extent()).saturating_sub(grid.first) / grid.stride > MOST_PLACES {
        return None;
    }
    let mut runs: Vec<Run> = Vec::new();
    for offset in grid.offsets() {
        let value = object.get(offset, bytes);
        let value = if is_pointer { value.into_pointer() } else { value };
        let last = if offset >= object.extent() { grid.last } else { offset };
        match runs.last_mut() {
            Some(run) if run.value == value => run.last = last,
            _ => runs.push(Run { last, value }),
        }
        if last == grid.last {
            break;
        }
    }
    let is_constant = runs.iter().all(|run| run.value.term.as_const().is_some());
    (runs.len() <= MOST_RUNS || is_constant && grid.count() <= MOST_PLACES).then_some(runs)
}

/// A lookup in a table of constants, which the solver can invert without SMT.
fn table(offset: &Term, grid: Grid, runs: &[Run]) -> Option<Term> {
    let shift = grid.stride.trailing_zeros();
    if runs.len() <= 2 || (grid.last - grid.first) >> shift > MOST_PLACES {
        return None;
    }
    let mut entries = Vec::new();
    for run in runs {
        entries.resize(((run.last - grid.first) >> shift) as usize + 1, run.value.term.as_const()?);
    }
    let index =
        Term::binary(BinOp::LShr, &offset.sub(&offset.like(grid.first.into())), &offset.like(shift.into()));
    Some(Term::lookup(&entries, runs[0].value.width(), &index))
}

/// A balanced tree of choices, which keeps the term shallow.
fn choice(offset: &Term, runs: &[&Run]) -> Term {
    if let [run] = runs {
        return run.value.term.clone();
    }
    let (low, high) = runs.split_at(runs.len() / 2);
    let is_low = offset.ule(&offset.like(low[low.len() - 1].last.into()));
    Term::ite(&is_low, &choice(offset, low), &choice(offset, high))
}
