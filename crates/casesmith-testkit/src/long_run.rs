//! The caps on a long run of the fuzzer. They hold for the whole process, so it needs one to itself.

use std::fs::{self, File};
use std::io::{Write, stderr};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

const MOST_MEMORY: u64 = 1 << 30;
const SLOWEST_CASE: Duration = Duration::from_secs(10);

/// Its times are the CPU time of the fuzzer's thread.
pub struct LongRun {
    clock: PathBuf,
    end: Duration,
    case_began: Arc<Mutex<Duration>>,
    slowest: Duration,
    /// Holds the current input, which therefore outlasts an abort.
    witness: (PathBuf, File),
}

impl LongRun {
    pub fn start(seconds: u64) -> Self {
        let limit = Rlimit { current: Some(MOST_MEMORY), ..getrlimit(Resource::Data) };
        setrlimit(Resource::Data, limit).expect("a lower limit");
        let path = std::env::temp_dir().join(format!("casesmith-fuzz-{}", std::process::id()));
        let _ = writeln!(stderr(), "\nif this fails, the input is in {}", path.display());
        let file = File::create(&path).expect("a file for the input");
        let clock = fs::canonicalize("/proc/thread-self/schedstat").expect("a long run needs Linux");
        let now = read(&clock).expect("this thread's clock");
        let case_began = Arc::new(Mutex::new(now));
        watch(clock.clone(), Arc::clone(&case_began));
        let end = now + Duration::from_secs(seconds);
        Self { clock, end, case_began, slowest: Duration::ZERO, witness: (path, file) }
    }

    pub fn has_time(&self) -> bool {
        *self.case_began.lock().expect("no holder panics") < self.end
    }

    pub fn begin(&mut self, input: &[u8]) {
        let now = read(&self.clock).expect("this thread's clock");
        let before = std::mem::replace(&mut *self.case_began.lock().expect("no holder panics"), now);
        self.slowest = self.slowest.max(now.saturating_sub(before));
        let file = &self.witness.1;
        file.write_all_at(input, 0).and_then(|()| file.set_len(input.len() as u64)).expect("a writable file");
    }

    pub fn finish(self, summary: &str) {
        let _ = writeln!(stderr(), "{summary}; the slowest took {:.2?}", self.slowest);
        fs::remove_file(self.witness.0).expect("the file is ours");
    }
}

/// Aborts when a case hangs. `RLIMIT_CPU` won't do: it counts ticks, which drift from this clock under load.
fn watch(clock: PathBuf, case_began: Arc<Mutex<Duration>>) {
    std::thread::spawn(move || {
        while let Some(now) = read(&clock) {
            if now > *case_began.lock().expect("no holder panics") + SLOWEST_CASE {
                let _ = writeln!(stderr(), "a case has run for over {SLOWEST_CASE:?}");
                std::process::abort();
            }
            std::thread::sleep(Duration::from_secs(1));
        }
    });
}

/// `None` once the thread has ended.
fn read(clock: &Path) -> Option<Duration> {
    Some(Duration::from_nanos(fs::read_to_string(clock).ok()?.split(' ').next()?.parse().ok()?))
}
