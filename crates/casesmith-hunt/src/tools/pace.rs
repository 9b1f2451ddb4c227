//! How long to wait for one call on many programs.
//!
//! A batch that hangs is halved until one program is left. Under a fixed limit, that would be ten long waits.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// In a smaller batch, starting the tool is most of the time.
const TELLING_BATCH: usize = 20;
/// What a file costs whatever it holds.
const BYTES_OF_A_FILE: usize = 200;

/// The nanoseconds for a byte of the slowest batch so far, or 0.
#[derive(Default)]
pub(super) struct Pace(AtomicU64);

impl Pace {
    pub fn note(&self, programs: &[&[u8]], took: Duration) {
        if programs.len() >= TELLING_BATCH {
            self.0.fetch_max(took.as_nanos() as u64 / weight(programs), Ordering::Relaxed);
        }
    }

    /// Without the time to start the tool. A batch that needs longer is only halved in vain.
    pub fn expected(&self, programs: &[&[u8]]) -> Option<Duration> {
        let pace = self.0.load(Ordering::Relaxed);
        (pace > 0).then(|| Duration::from_nanos(pace.saturating_mul(weight(programs))))
    }
}

fn weight(programs: &[&[u8]]) -> u64 {
    programs.iter().map(|program| (BYTES_OF_A_FILE + program.len()) as u64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_batch_gets_half_the_time_of_the_slowest() {
        let (pace, programs) = (Pace::default(), [&[b'a'; 50][..]; 40]);
        pace.note(&programs[..2], Duration::from_secs(9));
        assert_eq!(pace.expected(&programs), None);
        pace.note(&programs, Duration::from_secs(2));
        pace.note(&programs, Duration::from_secs(1));
        assert_eq!(pace.expected(&programs[..20]), Some(Duration::from_secs(1)));
    }
}
