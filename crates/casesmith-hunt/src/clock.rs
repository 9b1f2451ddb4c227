//! When a hunt is over, and how long its last tasks may then take.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use casesmith_process::Interrupt;

/// Enough to confirm a new failure with its script. Whatever still runs after it is ended.
const GRACE: Duration = Duration::from_secs(5);

/// The default never runs out.
#[derive(Debug, Default)]
pub struct Clock {
    time: Option<Duration>,
    stop: Arc<AtomicBool>,
    started: OnceLock<Instant>,
    ended: OnceLock<Instant>,
    abandoned: AtomicBool,
}

impl Clock {
    /// Until it is started, only `stop` ends it.
    pub fn new(time: Option<Duration>, stop: Arc<AtomicBool>) -> Self {
        Self { time, stop, ..Self::default() }
    }

    /// The time that it took to get ready counts, but leaves a short hunt half of its own.
    pub fn start(&self, getting_ready: Duration) {
        let used = self.time.map_or(getting_ready, |time| getting_ready.min(time / 2));
        self.started.get_or_init(|| Instant::now().checked_sub(used).unwrap_or_else(Instant::now));
    }

    /// Ends every task at once.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn elapsed(&self) -> Duration {
        self.started.get().map_or(Duration::ZERO, Instant::elapsed)
    }

    pub fn is_past(&self, share: f64) -> bool {
        self.time.is_some_and(|time| self.elapsed() >= time.mul_f64(share))
    }

    pub fn is_over(&self) -> bool {
        self.time_since_the_end().is_some()
    }

    fn time_since_the_end(&self) -> Option<Duration> {
        if self.abandoned.load(Ordering::Relaxed) {
            return Some(Duration::MAX);
        }
        let is_over = self.is_past(1.0) || self.stop.load(Ordering::Relaxed);
        is_over.then(|| self.ended.get_or_init(Instant::now).elapsed())
    }
}

impl Interrupt for Clock {
    fn is_due(&self) -> bool {
        self.time_since_the_end().is_some_and(|time| time >= GRACE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn getting_ready_counts_for_at_most_half_of_the_time() {
        for (seconds, is_past_a_third) in [(2, false), (50, true), (1000, true)] {
            let clock = Clock::new(Some(Duration::from_mins(2)), Arc::default());
            clock.start(Duration::from_secs(seconds));
            assert_eq!((clock.is_past(0.33), clock.is_over()), (is_past_a_third, false), "{seconds}");
        }
    }
}
