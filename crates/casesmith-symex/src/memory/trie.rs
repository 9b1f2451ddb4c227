//! A sparse array that is cloned in constant time and copied only along the paths that change.

use triomphe::Arc;

const BITS: u32 = 4;
const FAN: usize = 1 << BITS;

#[derive(Clone, Debug)]
pub(super) struct Trie<T> {
    root: Option<Arc<Node<T>>>,
    /// The levels above the leaves.
    height: u32,
}

#[derive(Clone, Debug)]
enum Node<T> {
    Leaf([Option<Arc<T>>; FAN]),
    Inner([Option<Arc<Self>>; FAN]),
}

fn digit(key: u64, level: u32) -> usize {
    (key >> (level * BITS)) as usize % FAN
}

impl<T> Default for Trie<T> {
    fn default() -> Self {
        Self { root: None, height: 0 }
    }
}

impl<T: Clone> Trie<T> {
    fn holds(&self, key: u64) -> bool {
        key >> (self.height * BITS) < FAN as u64
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<&Arc<T>> {
        let (mut node, mut level) = (self.root.as_deref().filter(|_| self.holds(key))?, self.height);
        loop {
            match node {
                Node::Leaf(items) => return items[digit(key, 0)].as_ref(),
                Node::Inner(children) => node = children[digit(key, level)].as_deref()?,
            }
            level -= 1;
        }
    }

    /// The place of a key, made this trie's own.
    #[inline]
    pub fn slot(&mut self, key: u64) -> &mut Option<Arc<T>> {
        while !self.holds(key) {
            if let Some(root) = self.root.take() {
                let mut children = [const { None }; FAN];
                children[0] = Some(root);
                self.root = Some(Arc::new(Node::Inner(children)));
            }
            self.height += 1;
        }
        let (mut link, mut level) = (&mut self.root, self.height);
        loop {
            let empty = || {
                Arc::new(if level == 0 {
                    Node::Leaf([const { None }; FAN])
                } else {
                    Node::Inner([const { None }; FAN])
                })
            };
            match Arc::make_mut(link.get_or_insert_with(empty)) {
                Node::Leaf(items) => return &mut items[digit(key, 0)],
                Node::Inner(children) => link = &mut children[digit(key, level)],
            }
            level -= 1;
        }
    }

    /// Also drops the nodes that this empties, so that a million calls leave no trace of their locals.
    pub fn remove(&mut self, key: u64) -> Option<Arc<T>> {
        fn remove<T: Clone>(link: &mut Option<Arc<Node<T>>>, key: u64, level: u32) -> Option<Arc<T>> {
            let (item, is_empty) = match Arc::make_mut(link.as_mut()?) {
                Node::Leaf(items) => (items[digit(key, 0)].take(), items.iter().all(Option::is_none)),
                Node::Inner(children) => (
                    remove(&mut children[digit(key, level)], key, level - 1),
                    children.iter().all(Option::is_none),
                ),
            };
            if is_empty {
                *link = None;
            }
            item
        }
        if self.holds(key) { remove(&mut self.root, key, self.height) } else { None }
    }

    /// In order of key.
    pub fn entries(&self) -> Vec<(u64, &Arc<T>)> {
        fn collect<'a, T>(node: &'a Node<T>, prefix: u64, entries: &mut Vec<(u64, &'a Arc<T>)>) {
            let keys = prefix << BITS..;
            match node {
                Node::Leaf(items) => {
                    entries.extend(keys.zip(items).filter_map(|(key, item)| Some((key, item.as_ref()?))));
                }
                Node::Inner(children) => {
                    for (key, child) in
                        keys.zip(children).filter_map(|(key, child)| Some((key, child.as_deref()?)))
                    {
                        collect(child, key, entries);
                    }
                }
            }
        }
        let mut entries = Vec::new();
        if let Some(root) = &self.root {
            collect(root, 0, &mut entries);
        }
        entries
    }

    /// The keys whose items are not the very ones that `earlier` has.
    pub fn changed_since(&self, earlier: &Self) -> Vec<u64> {
        if matches!((&self.root, &earlier.root), (Some(now), Some(then)) if Arc::ptr_eq(now, then)) {
            return Vec::new();
        }
        let is_new =
            |(key, item): &(u64, &Arc<T>)| !earlier.get(*key).is_some_and(|old| Arc::ptr_eq(item, old));
        self.entries().into_iter().filter(is_new).map(|(key, _)| key).collect()
    }
}
