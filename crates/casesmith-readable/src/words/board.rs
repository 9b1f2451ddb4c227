//! What is known of each byte, kept on our side of the probe so that a search step costs nanoseconds.

use rustc_hash::FxHashMap;

use crate::probe::{Text, values_of};
use crate::ties::Ties;
use crate::{ByteSet, Cell, Order, Probe, Relation};

/// A cell, numbered through all the texts in turn.
pub type Place = usize;

/// What a byte must be, compared with another.
#[derive(Clone, Copy)]
enum Demand {
    Differ,
    Above { by: u8 },
    Below { by: u8 },
}

pub struct Board {
    pub cells: Vec<Cell>,
    /// Equal cells share one place: their leader's.
    leaders: Vec<Place>,
    values: Vec<ByteSet>,
    /// `(place, demand, other)`: what `other` must be, compared with `place`. Sorted by `place`.
    links: Vec<(Place, Demand, Place)>,
    trail: Vec<(Place, ByteSet)>,
    /// Whether each place must equal another.
    is_shared: Vec<bool>,
    /// The bytes just settled, whose links are still to follow.
    fixed: Vec<(Place, u8)>,
}

impl Board {
    pub fn new(probe: &mut impl Probe, texts: &[Text], relations: &[Relation]) -> Self {
        let cells: Vec<Cell> = texts.iter().flat_map(|text| &text.cells).copied().collect();
        let mut ties = Ties::new(cells.len());
        let mut places = FxHashMap::with_capacity_and_hasher(cells.len(), rustc_hash::FxBuildHasher);
        for (place, cell) in cells.iter().enumerate() {
            if let Cell::Symbolic(variable) = cell {
                ties.tie(place, *places.entry(*variable).or_insert(place));
            }
        }
        let known = relations
            .iter()
            .filter_map(|it| Some((*places.get(&it.left)?, it.order, *places.get(&it.right)?)));
        known
            .clone()
            .filter(|&(_, order, _)| order == Order::Equal)
            .for_each(|(left, _, right)| ties.tie(left, right));
        let leaders: Vec<_> = (0..cells.len()).map(|place| ties.leader(place)).collect();
        let mut links = Vec::new();
        for (left, order, right) in known {
            let (up, down) = match order {
                Order::Equal => continue,
                Order::Unequal => (Demand::Differ, Demand::Differ),
                Order::Less => (Demand::Above { by: 1 }, Demand::Below { by: 1 }),
                Order::AtMost => (Demand::Above { by: 0 }, Demand::Below { by: 0 }),
            };
            links.extend([(leaders[left], up, leaders[right]), (leaders[right], down, leaders[left])]);
        }
        links.sort_by_key(|&(place, ..)| place);
        let mut is_shared = vec![false; cells.len()];
        for (place, &leader) in leaders.iter().enumerate().filter(|&(place, &leader)| place != leader) {
            (is_shared[place], is_shared[leader]) = (true, true);
        }
        let (values, trail, fixed) = (vec![ByteSet::ALL; cells.len()], Vec::new(), Vec::new());
        let mut board = Self { cells, leaders, values, links, trail, is_shared, fixed };
        for place in 0..board.cells.len() {
            let values = values_of(probe, board.cells[place]);
            board.restrict(place, values);
        }
        board.trail.clear();
        board
    }

    pub fn values(&self, place: Place) -> ByteSet {
        self.values[self.leaders[place]]
    }

    pub fn is_shared(&self, place: Place) -> bool {
        self.is_shared[place]
    }

    /// How far after `start` the first place lies that comes before `place` and must equal it.
    pub fn twin(&self, start: Place, place: Place) -> Option<usize> {
        let earlier = if self.is_shared[place] { &self.leaders[start..place] } else { &[] };
        earlier.iter().position(|&leader| leader == self.leaders[place])
    }

    /// The places that must equal another or compare with it in some way, as pairs.
    pub fn ties(&self) -> impl Iterator<Item = (Place, Place)> {
        let equal = self.leaders.iter().copied().enumerate();
        let open = |place| self.values(place).single().is_none();
        let all = equal.chain(self.links.iter().map(|&(place, _, other)| (place, other)));
        all.filter(move |&(place, other)| place != other && open(place) && open(other))
    }

    /// Keeps only `allowed`, and passes on what follows. After `false`, the caller undoes.
    pub fn restrict(&mut self, place: Place, allowed: ByteSet) -> bool {
        let place = self.leaders[place];
        self.fixed.clear();
        let mut possible = self.narrow(place, allowed);
        while let (true, Some((place, byte))) = (possible, self.fixed.pop()) {
            let first = self.links.partition_point(|&(from, ..)| from < place);
            let count = self.links[first..].partition_point(|&(from, ..)| from == place);
            possible = (first..first + count).all(|link| {
                let (_, demand, other) = self.links[link];
                self.narrow(other, demand.allows(byte))
            });
        }
        possible
    }

    /// Records a value that the solver has accepted, whatever the hints said.
    pub fn overrule(&mut self, place: Place, byte: u8) {
        let leader = self.leaders[place];
        self.trail.push((leader, std::mem::replace(&mut self.values[leader], ByteSet::ALL)));
        self.restrict(place, ByteSet::only(byte));
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn undo(&mut self, mark: usize) {
        for (place, values) in self.trail.drain(mark..).rev() {
            self.values[place] = values;
        }
    }

    fn narrow(&mut self, place: Place, allowed: ByteSet) -> bool {
        let (before, after) = (self.values[place], self.values[place] & allowed);
        if after != before && !after.is_empty() {
            self.trail.push((place, before));
            self.values[place] = after;
            if !self.links.is_empty() {
                self.fixed.extend(after.single().map(|byte| (place, byte)));
            }
        }
        !after.is_empty()
    }
}

impl Demand {
    fn allows(self, byte: u8) -> ByteSet {
        // Outside ASCII the order depends on the sign, which the hints don't give.
        let not_ascii = ByteSet::range(0x80, 0xff);
        match self {
            Self::Differ => !ByteSet::only(byte),
            _ if !byte.is_ascii() => ByteSet::ALL,
            Self::Above { by } => ByteSet::range(byte + by, 0xff),
            Self::Below { by } => !ByteSet::range(byte + 1 - by, 0xff) | not_ascii,
        }
    }
}
