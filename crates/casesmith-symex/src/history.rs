//! A list that only grows, and that a fork shares with its parent.

use std::fmt;

use triomphe::Arc;

#[derive(Clone)]
pub(crate) struct Log<T> {
    older: Option<Arc<Chunk<T>>>,
    recent: Vec<T>,
    sealed: usize,
}

struct Chunk<T> {
    items: Vec<T>,
    older: Option<Arc<Self>>,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { older: None, recent: Vec::new(), sealed: 0 }
    }
}

impl<T> Log<T> {
    #[inline]
    pub fn push(&mut self, item: T) {
        self.recent.push(item);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.sealed + self.recent.len()
    }

    /// A copy that shares every item so far.
    pub fn share(&mut self) -> Self {
        if !self.recent.is_empty() {
            self.sealed += self.recent.len();
            let items = std::mem::take(&mut self.recent);
            self.older = Some(Arc::new(Chunk { items, older: self.older.take() }));
        }
        Self { older: self.older.clone(), recent: Vec::new(), sealed: self.sealed }
    }

    /// The items in runs, the newest run first.
    pub fn runs(&self) -> impl Iterator<Item = &[T]> {
        let chunks = std::iter::successors(self.older.as_deref(), |chunk| chunk.older.as_deref());
        std::iter::once(&self.recent[..]).chain(chunks.map(|chunk| &chunk.items[..]))
    }

    /// Oldest first.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.runs().collect::<Vec<_>>().into_iter().rev().flatten()
    }
}

impl<T> Drop for Chunk<T> {
    /// Unlinks in a loop, since a long path's chain would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.older.take();
        while let Some(mut chunk) = next.and_then(Arc::into_unique) {
            next = chunk.older.take();
        }
    }
}

impl<T: fmt::Debug> fmt::Debug for Log<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forks_share_their_past_and_keep_their_own_future() {
        let mut parent = Log::default();
        parent.push(1);
        let mut child = parent.share();
        parent.push(2);
        child.push(3);
        assert_eq!(parent.iter().collect::<Vec<_>>(), [&1, &2]);
        assert_eq!(child.iter().collect::<Vec<_>>(), [&1, &3]);
    }

    #[test]
    fn a_chain_of_a_million_forks_is_dropped_without_recursion() {
        let mut log = Log::default();
        for item in 0..1_000_000 {
            log.push(item);
            log.share();
        }
        assert_eq!(log.len(), 1_000_000);
    }
}
