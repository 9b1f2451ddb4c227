//! Hands tasks to the jobs, and their results to the planner.
//!
//! A hunt with a count is repeatable: task *n* is planned when exactly the results up to *n* − [`ROUND`] have
//! been taken in, in order, however many jobs there are. A hunt that only the clock ends cannot be repeated
//! anyway, so it takes results as they come and no job ever waits for a slow reduction.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::backlog::{Backlog, Inlet};
use super::explore::{Batch, Explored};
use super::minimise::{Minimised, Reduction};
use super::planner::Planner;
use super::roster::Roster;
use super::{Event, Settings};
use crate::clock::Clock;
use crate::{Error, Result};

const ROUND: usize = 32;
const TICK: Duration = Duration::from_millis(250);
/// The generator recurses as deeply as its programs nest.
const STACK_BYTES: usize = 64 << 20;

pub enum Task {
    Explore(Box<Batch>),
    Reduce(Box<Reduction>),
}

pub enum Done {
    Explored(Box<Batch>, Explored),
    Reduced(Box<Reduction>, Box<Minimised>),
}

type Finished = (usize, Result<(Done, Duration)>);

pub fn run(
    planner: &mut Planner,
    roster: &Roster,
    settings: &Settings,
    clock: &Clock,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    let backlog = Backlog::new();
    let (report, results) = channel::<Finished>();
    thread::scope(|scope| {
        let tasks = backlog.inlet();
        for _ in 0..settings.jobs {
            let (backlog, report) = (&backlog, report.clone());
            let job = move || work(backlog, &report, roster, settings, clock);
            let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, job);
            started.map_err(|error| Error::Thread(error.to_string()))?;
        }
        let ended = direct(planner, &tasks, &results, settings, on_event);
        clock.abandon();
        ended
    })
}

fn direct(
    planner: &mut Planner,
    tasks: &Inlet<Task>,
    results: &Receiver<Finished>,
    settings: &Settings,
    on_event: &mut dyn FnMut(Event),
) -> Result<()> {
    let is_repeatable = settings.count.is_some();
    let (mut handed_out, mut merged, mut arrived) = (0, 0, BTreeMap::new());
    let mut last_tick = Instant::now();
    loop {
        // The first rounds are short, so that steering starts early. Without rounds, one task is kept ready,
        // so that no job waits while the folder is written.
        let window = if is_repeatable { ROUND.min(4 + merged) } else { settings.jobs + 1 };
        while handed_out - merged < window
            && let Some(task) = planner.next_task()
        {
            let is_reduction = matches!(task, Task::Reduce(_));
            tasks.add(handed_out, task, is_reduction);
            handed_out += 1;
        }
        if handed_out == merged {
            return Ok(());
        }
        if !arrived.contains_key(&merged)
            && let Ok((number, result)) = results.recv_timeout(TICK)
        {
            arrived.insert(if is_repeatable { number } else { merged }, result);
        }
        if let Some(result) = arrived.remove(&merged) {
            let (done, time) = result?;
            planner.take_in(done, time, on_event)?;
            merged += 1;
        }
        if last_tick.elapsed() >= TICK {
            planner.checkpoint_if_due()?;
            on_event(Event::Progress(&planner.progress()));
            last_tick = Instant::now();
        }
    }
}

fn work(
    backlog: &Backlog<Task>,
    report: &Sender<Finished>,
    roster: &Roster,
    settings: &Settings,
    clock: &Clock,
) {
    while let Some((number, task)) = backlog.take() {
        let started = Instant::now();
        let done = catch_unwind(AssertUnwindSafe(|| match task {
            Task::Explore(batch) => {
                batch.explore(roster, settings, clock).map(|explored| Done::Explored(batch, explored))
            }
            Task::Reduce(reduction) => {
                reduction.run(roster, clock).map(|result| Done::Reduced(reduction, Box::new(result)))
            }
        }));
        let done = done.unwrap_or_else(|_| Err(Error::Thread("it panicked".into())));
        if report.send((number, done.map(|done| (done, started.elapsed())))).is_err() {
            return;
        }
    }
}
