//! A tool's failures that match no finding yet: one program for each signature, in line to be reduced.

use std::collections::BTreeMap;

use casesmith_pygen::FeatureSet;

use super::explore::Hit;
use crate::folder::Waiting;
use crate::plausibility::Burden;

const MOST_WAITING: usize = 300;
/// After this many programs of a signature came to nothing, its hits only steer.
const MOST_DISMISSALS: u32 = 3;

struct Entry {
    hit: Hit,
    count: u64,
    is_running: bool,
}

#[derive(Default)]
pub struct Triage {
    entries: BTreeMap<String, Entry>,
    dismissals: BTreeMap<String, u32>,
    reductions: BTreeMap<String, u32>,
    pub crowded_out: u64,
}

impl Triage {
    pub fn resume(waiting: Vec<Waiting>) -> Self {
        let mut triage = Self::default();
        for Waiting { failure, program, count } in waiting {
            triage.add(Hit { failure, program, origin: None, features: FeatureSet::EMPTY }, count);
        }
        triage
    }

    pub fn to_waiting(&self) -> Vec<Waiting> {
        let waiting = |entry: &Entry| Waiting {
            failure: entry.hit.failure.clone(),
            program: entry.hit.program.clone(),
            count: entry.count,
        };
        self.entries.values().map(waiting).collect()
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Keeps the program with the fewest oddities that could be the cause, and then the easiest to read.
    pub fn add(&mut self, hit: Hit, count: u64) {
        let is_full = self.entries.len() >= MOST_WAITING && !hit.failure.exact;
        match self.entries.get_mut(&hit.failure.signature) {
            Some(entry) => {
                entry.count = entry.count.saturating_add(count);
                if !entry.is_running && simplicity(&hit) < simplicity(&entry.hit) {
                    entry.hit = hit;
                }
            }
            None if is_full => self.crowded_out += count,
            None => drop(
                self.entries.insert(hit.failure.signature.clone(), Entry { hit, count, is_running: false }),
            ),
        }
    }

    /// The waiting hit with the lowest `priority`, which is given its count.
    pub fn best<P: Ord>(&self, priority: impl Fn(&Hit, u64) -> P) -> Option<&Hit> {
        let idle = self.entries.values().filter(|entry| !entry.is_running);
        idle.min_by_key(|entry| priority(&entry.hit, entry.count)).map(|entry| &entry.hit)
    }

    pub fn has_a_hang(&self) -> bool {
        self.entries.values().any(|entry| entry.hit.failure.is_hang())
    }

    pub fn running(&self) -> impl Iterator<Item = &Hit> {
        self.entries.values().filter(|entry| entry.is_running).map(|entry| &entry.hit)
    }

    pub fn start(&mut self, signature: &str) {
        if let Some(entry) = self.entries.get_mut(signature) {
            entry.is_running = true;
        }
    }

    /// Returns how many programs had the signature.
    pub fn finish(&mut self, signature: &str) -> u64 {
        *self.reductions.entry(signature.to_owned()).or_default() += 1;
        self.entries.remove(signature).map_or(0, |entry| entry.count)
    }

    /// Whether it was reduced so often that reductions, which feed each other, should not offer it again.
    pub fn is_worn(&self, signature: &str) -> bool {
        self.reductions.get(signature).is_some_and(|&times| times >= MOST_DISMISSALS)
    }

    /// Takes out the hits that `is_known` now accepts, with their counts.
    pub fn take_known(&mut self, is_known: impl Fn(&Hit) -> bool) -> Vec<(Hit, u64)> {
        let known = self.entries.extract_if(.., |_, entry| !entry.is_running && is_known(&entry.hit));
        known.map(|(_, entry)| (entry.hit, entry.count)).collect()
    }

    pub fn dismiss(&mut self, signature: &str) {
        *self.dismissals.entry(signature.to_owned()).or_default() += 1;
    }

    pub fn is_dismissed(&self, signature: &str) -> bool {
        self.dismissals.get(signature).is_some_and(|&times| times >= MOST_DISMISSALS)
    }
}

impl Hit {
    pub fn burden(&self) -> Burden {
        Burden::of(&self.program, self.failure.setup.kind)
    }
}

fn simplicity(hit: &Hit) -> (usize, bool, Burden, &[u8]) {
    (hit.failure.causes.len(), !hit.failure.unbound.is_empty(), hit.burden(), &hit.program)
}
