//! The memory of one path. A clone is a few words, and shares every object until one side writes to it.

mod object;
mod page;
mod trie;
mod update;

pub use object::{Datum, Object, ObjectKind};
use trie::Trie;
use triomphe::Arc;
pub(crate) use update::{Grid, Update};

use crate::ObjectId;

#[derive(Clone, Debug)]
pub struct Memory {
    /// The program's globals and functions. They are apart so that the trie that forks copy stays shallow.
    statics: Trie<Object>,
    dynamics: Trie<Object>,
    first_dynamic: u32,
    next: u32,
    footprint: u64,
}

impl Memory {
    /// The objects get the ids from 1 up.
    pub(crate) fn with_statics(objects: impl IntoIterator<Item = Object>) -> Self {
        let (mut statics, mut next) = (Trie::default(), 1);
        for object in objects {
            *statics.slot(next.into()) = Some(Arc::new(object));
            next += 1;
        }
        Self { statics, dynamics: Trie::default(), first_dynamic: next, next, footprint: 0 }
    }

    /// `None` for a local of a function that has returned, and for an id that a wild pointer decodes to.
    #[inline]
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        self.shared(id).map(|object| &**object)
    }

    /// The objects that were made, written or freed since `earlier`, in order of id.
    pub fn changed_since(&self, earlier: &Self) -> Vec<ObjectId> {
        let statics =
            self.statics.changed_since(&earlier.statics).into_iter().map(|key| ObjectId(key as u32));
        let dynamics = self.dynamics.changed_since(&earlier.dynamics).into_iter();
        statics.chain(dynamics.map(|key| ObjectId(self.first_dynamic + key as u32))).collect()
    }

    /// The heap blocks that are not freed, inputs among them, in order of allocation.
    pub fn live_heap(&self) -> Vec<ObjectId> {
        self.objects().filter(|(_, object)| object.on_heap && !object.freed).map(|(id, _)| id).collect()
    }

    pub(crate) fn objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        [(&self.statics, 0), (&self.dynamics, self.first_dynamic)].into_iter().flat_map(|(trie, first)| {
            trie.entries().into_iter().map(move |(key, object)| (ObjectId(first + key as u32), &**object))
        })
    }

    #[inline]
    pub(crate) fn shared(&self, id: ObjectId) -> Option<&Arc<Object>> {
        match id.0.checked_sub(self.first_dynamic) {
            Some(key) => self.dynamics.get(key.into()),
            None => self.statics.get(id.0.into()),
        }
    }

    /// The id of the next object. Every smaller one has been given out.
    pub(crate) fn next_id(&self) -> ObjectId {
        ObjectId(self.next)
    }

    /// About how many bytes of ours the path's own objects and writes take.
    pub(crate) fn footprint(&self) -> u64 {
        self.footprint
    }

    pub(crate) fn add(&mut self, object: Object) -> ObjectId {
        self.footprint += object.footprint();
        *self.dynamics.slot((self.next - self.first_dynamic).into()) = Some(Arc::new(object));
        self.next += 1;
        ObjectId(self.next - 1)
    }

    pub(crate) fn remove(&mut self, id: ObjectId) {
        if let Some(object) = self.dynamics.remove((id.0 - self.first_dynamic).into()) {
            self.footprint = self.footprint.saturating_sub(object.footprint());
        }
    }

    /// Changes an object, if it exists, without any check.
    #[inline]
    pub(crate) fn change(&mut self, id: ObjectId, change: impl FnOnce(&mut Object)) {
        let slot = match id.0.checked_sub(self.first_dynamic) {
            Some(key) => self.dynamics.slot(key.into()),
            None => self.statics.slot(id.0.into()),
        };
        if let Some(object) = slot {
            let object = Arc::make_mut(object);
            let before = object.footprint();
            change(object);
            self.footprint = (self.footprint + object.footprint()).saturating_sub(before);
        }
    }
}
