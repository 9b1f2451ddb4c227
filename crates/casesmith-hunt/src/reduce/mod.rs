//! Shrinks any Python file by editing its bytes, so that the layout which a bug needs survives.
//!
//! Passes propose edits, from whole statements down to single characters, until none helps. Then the names
//! that are left become readable ones. The result does not depend on how many tests run at once.

mod edit;
mod folder;
mod imports;
mod lexical;
mod names;
mod nesting;
mod search;
mod syntax;
#[cfg(test)]
mod tests;

use std::time::Instant;

pub use self::folder::{File, ReducedFolder, reduce_folder};
use self::search::{Search, in_parallel};

/// All the edits of a text of at most this many bytes make only a few batches.
pub(crate) const SHORT_TEXT: usize = 400;

/// What to call the things whose names the bug does not need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Names {
    /// Short everyday words. Letters stay where words would make the result longer than the input.
    #[default]
    Words,
    Letters,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub most_tests: Option<usize>,
    /// No test starts after this.
    pub deadline: Option<Instant>,
    pub names: Names,
    /// Keep the names and the tokens, so that the result reads as the source did.
    pub is_tidy: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reduced {
    pub source: Vec<u8>,
    /// How many candidates got a verdict. None is tested twice.
    pub tests: usize,
    /// False if a limit ended the search.
    pub complete: bool,
}

/// Shrinks `source`, which is taken to be interesting. The first error from `is_interesting` ends the search.
pub fn reduce<E>(
    source: &[u8],
    settings: Settings,
    mut is_interesting: impl FnMut(&[u8]) -> Result<bool, E>,
) -> Result<Reduced, E> {
    reduce_in_batches(source, settings, 1, |batch| batch.iter().map(|text| is_interesting(text)).collect())
}

/// Like [`reduce`], for a test that takes up to `batch_size` candidates at little more than the cost of one.
pub fn reduce_in_batches<E>(
    source: &[u8],
    settings: Settings,
    batch_size: usize,
    mut test: impl FnMut(&[Vec<u8>]) -> Result<Vec<bool>, E>,
) -> Result<Reduced, E> {
    Search::new(source, settings, batch_size.max(1), &mut test, &mut |_, _| Ok(()))
        .in_bulk(batch_size > 1)
        .run()
}

/// Like [`reduce`], with `jobs` tests at once. `on_progress` gets each better text and the tests so far.
pub fn reduce_in_parallel<E: Send>(
    source: &[u8],
    settings: Settings,
    jobs: usize,
    is_interesting: impl Fn(&[u8]) -> Result<bool, E> + Sync,
    mut on_progress: impl FnMut(&[u8], usize) -> Result<(), E>,
) -> Result<Reduced, E> {
    Search::new(source, settings, jobs.max(1), &mut in_parallel(is_interesting), &mut on_progress).run()
}
