//! Spreads work that mostly waits for other processes.

use rayon::prelude::*;

/// Applies `work` to each item on at most `jobs` threads.
pub fn map_in_order<T: Sync, R: Send>(items: &[T], jobs: usize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    match rayon::ThreadPoolBuilder::new().num_threads(jobs.clamp(1, items.len().max(1))).build() {
        Ok(pool) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        Err(_no_threads) => items.iter().map(work).collect(),
    }
}
