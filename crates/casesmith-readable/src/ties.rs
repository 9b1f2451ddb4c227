//! Which things are tied together, as a union-find forest.

pub struct Ties {
    parents: Vec<usize>,
}

impl Ties {
    pub fn new(count: usize) -> Self {
        Self { parents: (0..count).collect() }
    }

    /// The lowest-numbered thing that `thing` is tied to.
    pub fn leader(&mut self, mut thing: usize) -> usize {
        while self.parents[thing] != thing {
            self.parents[thing] = self.parents[self.parents[thing]];
            thing = self.parents[thing];
        }
        thing
    }

    pub fn tie(&mut self, one: usize, other: usize) {
        let (one, other) = (self.leader(one), self.leader(other));
        self.parents[one.max(other)] = one.min(other);
    }
}
