//! The inputs that have done something new, and which of them deserve to be mutated.

use crate::native::wire::{Ending, Feature, Observation};
use crate::native::{Runners, work_of_a_run};
use crate::{Catalog, Inputs};

const MOST_TEXTS: usize = 2048;

pub struct Entry {
    pub inputs: Inputs,
    /// Those of its last call.
    pub features: Vec<Feature>,
    pub ending: Ending,
    pub allocations: u32,
    /// Of one run.
    pub work: u64,
    /// How often it has been mutated since that last led to something.
    pub barren_picks: u32,
    /// It names a field that no passing test may.
    is_prying: bool,
}

impl Entry {
    /// Lower makes a plainer test.
    pub fn cost(&self) -> (bool, u64) {
        (self.inputs.failing_allocation > 0 || self.is_prying, 8 * self.inputs.bulk() + self.work / 4)
    }

    pub fn leads_on(&self, catalog: &Catalog) -> bool {
        let last = self.inputs.calls.last().map(|last| &catalog.functions[last.function]);
        self.ending == Ending::Succeeded
            && self.inputs.failing_allocation == 0
            && last.is_some_and(|last| last.joints.leads_on)
    }
}

pub struct Corpus {
    pub entries: Vec<Entry>,
    pub crashes: Vec<Entry>,
    /// For each feature, the ranges of counts that it has had.
    seen: Vec<u8>,
    /// For each edge, the cheapest entry that takes it.
    pub owners: Vec<Option<usize>>,
    /// For each type, the entries that leave an object of it, each with the call that gave that.
    pub donors: Vec<Vec<(usize, usize)>>,
    /// For each function, the entries that end in it.
    pub endings: Vec<Vec<usize>>,
    /// What the library has written, and the user's samples.
    pub texts: Vec<Vec<u8>>,
}

impl Corpus {
    pub fn new(catalog: &Catalog, edges: usize) -> Self {
        Self {
            entries: Vec::new(),
            crashes: Vec::new(),
            seen: vec![0; 2 * edges],
            owners: vec![None; edges],
            donors: vec![Vec::new(); catalog.kin.len()],
            endings: vec![Vec::new(); catalog.functions.len()],
            texts: Vec::new(),
        }
    }

    /// For the functions that the catalog has gained.
    pub fn make_room(&mut self, catalog: &Catalog) {
        self.endings.resize(catalog.functions.len(), Vec::new());
    }

    pub fn has_seen(&self, edge: usize) -> bool {
        self.seen[edge] != 0
    }

    /// Lets another input take the edge for the first time.
    pub fn forget(&mut self, edge: usize, runners: &mut Runners) {
        (self.seen[edge], self.owners[edge]) = (0, None);
        runners.changes.push(Feature::new(edge, 0));
    }

    /// Keeps the inputs if they do something new, or are the cheapest to take some edge. Says whether they are new.
    pub fn admit(
        &mut self,
        inputs: Inputs,
        found: Observation,
        catalog: &Catalog,
        runners: &mut Runners,
    ) -> bool {
        let Observation { ending, allocations, features, fuel, outputs, .. } = found;
        let told = runners.changes.len();
        for feature in &features {
            let seen = &mut self.seen[feature.index()];
            if *seen & feature.bits() == 0 {
                *seen |= feature.bits();
                runners.changes.push(Feature::new(feature.index(), *seen));
            }
        }
        let (is_new, index) = (runners.changes.len() > told, self.entries.len());
        let is_prying = inputs.is_prying(catalog);
        let entry = Entry {
            inputs,
            is_prying,
            features,
            ending,
            allocations,
            work: work_of_a_run(fuel),
            barren_picks: 0,
        };
        if ending == Ending::Crashed {
            self.crashes.extend(is_new.then_some(entry));
            return is_new;
        }
        let (cost, mut owns) = (entry.cost(), false);
        for feature in &entry.features {
            let owner = &mut self.owners[feature.index()];
            if owner.is_none_or(|owner| owner < index && cost < self.entries[owner].cost()) {
                (*owner, owns) = (Some(index), true);
            }
        }
        if !(is_new || owns) {
            return false;
        }
        for text in outputs {
            if self.texts.len() < MOST_TEXTS && !self.texts.contains(&text) {
                self.texts.push(text);
            }
        }
        if let Some(last) = entry.inputs.calls.last() {
            self.endings[last.function].push(index);
            let is_touched =
                |giver: usize| giver + 1 == entry.inputs.calls.len() || last.givers.contains(&giver);
            let objects = entry.inputs.live(catalog).into_iter().filter(|_| entry.leads_on(catalog));
            for (giver, key) in objects.filter(|object| is_touched(object.0)) {
                self.donors[key].push((index, giver));
            }
        }
        self.entries.push(entry);
        is_new
    }

    /// The running sum of the entries' weights. One weighs more if it alone stands next to what is unseen, and less
    /// the more it has been tried.
    pub fn weights(&self, runners: &Runners) -> Vec<f64> {
        let mut shares = vec![0_u32; self.entries.len()];
        for (edge, siblings) in &runners.siblings {
            if let Some(owner) = self.owners[edge.index()] {
                shares[owner] += if siblings.iter().all(|it| self.has_seen(it.index())) { 1 } else { 6 };
            }
        }
        let mut total = 0.0;
        let accumulate = |(entry, share): (&Entry, u32)| {
            let handicap =
                if entry.inputs.failing_allocation > 0 { 8.0 } else { 1.0 + entry.work as f64 / 10_000.0 };
            total += (0.5 + f64::from(share).sqrt()) / f64::from(1 + entry.barren_picks) / handicap;
            total
        };
        self.entries.iter().zip(shares).map(accumulate).collect()
    }
}
