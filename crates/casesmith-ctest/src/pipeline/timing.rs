//! Shares a run's time among searching, choosing tests and running them.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use casesmith_cnative::Unit;

use super::stages::EDGES_OF_A_LIBRARY;
use super::task::{Context, Task};

/// About what it takes to choose the tests of one function.
const SELECTION_TIME: Duration = Duration::from_millis(500);
/// About what it takes one thread to build and run them.
const NATIVE_TIME: Duration = Duration::from_millis(150);
/// The more code a function runs, the more tests it gets.
const NATIVE_TIME_OF_AN_EDGE: Duration = Duration::from_millis(4);
/// The sources are built with two compilers and under the sanitizers, each alone and in its tests.
const PLAIN_BUILDS_IN_ALL: u32 = 13;
/// Most functions need less than their share of the time for choosing.
const OVERBOOKING: f64 = 1.5;

/// Of the `whole` time, what is left before the native runs, and how much of that is for choosing tests.
pub fn divide(
    context: &Context,
    tasks: &[Task],
    whole: Duration,
    reading_time: Duration,
) -> (Duration, Duration) {
    let Context { project, options, .. } = context;
    let reach = project.graph.reach(tasks.iter().map(|task| task.function));
    let reach: BTreeSet<_> = reach.functions.into_iter().collect();
    let edges = project.program.edges().iter().filter(|edge| reach.contains(&edge.function)).count();
    let is_library = edges > EDGES_OF_A_LIBRARY && !options.all_paths;
    let (build, most) =
        if is_library { (time_of_a_build(context), whole * 3 / 5) } else { (reading_time / 2, whole / 3) };
    let of_tests = NATIVE_TIME * tasks.len() as u32 + NATIVE_TIME_OF_AN_EDGE * edges as u32;
    let threads = rayon::current_num_threads().clamp(1, project.sources.len().max(1));
    let native = (build * PLAIN_BUILDS_IN_ALL + of_tests) / threads as u32;
    let time = whole.saturating_sub(if options.all_paths { most } else { native.min(most) });
    (time, (SELECTION_TIME * tasks.len() as u32).clamp(time / 10, time / 3))
}

/// Nothing else foretells it: code that forces inlining takes ten times as long as other code of its size.
fn time_of_a_build(Context { project, options, .. }: &Context) -> Duration {
    let start = Instant::now();
    for source in &project.sources {
        options.bench.rehearse(&Unit { path: source.path.clone(), flags: source.flags.clone() });
    }
    start.elapsed()
}

/// Keeps one function from taking the time that the others need for choosing their tests.
pub struct Shares {
    deadline: Instant,
    /// The functions that have not started, and their weight.
    left: Mutex<(u32, u64)>,
}

impl Shares {
    pub fn new(tasks: &[Task], deadline: Instant) -> Self {
        Self { deadline, left: Mutex::new((tasks.len() as u32, tasks.iter().map(weight).sum())) }
    }

    /// For one that starts now. It may also have what the later ones are sure not to need.
    pub fn deadline_of(&self, task: &Task) -> Instant {
        let (now, mut left) = (Instant::now(), self.left.lock().unwrap_or_else(PoisonError::into_inner));
        let (time, threads) = (self.deadline.saturating_duration_since(now), rayon::current_num_threads());
        let part = OVERBOOKING * threads as f64 * weight(task) as f64 / left.1 as f64;
        *left = (left.0 - 1, left.1 - weight(task));
        now + time.mul_f64(part.min(1.0)).max(time.saturating_sub(2 * SELECTION_TIME * left.0))
    }
}

/// How much there is to choose among.
pub fn weight(task: &Task) -> u64 {
    50 + task.taken.count()
}
