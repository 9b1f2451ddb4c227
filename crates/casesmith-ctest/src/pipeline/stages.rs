//! Solving, fuzzing and solving from where the fuzzer is stuck take turns, by what each has lately gained.
//!
//! Turns and gains are counted. Only a level whose time runs out cuts a turn short.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::attempt::EdgeSet;
use super::fuzzing::{self, Fuzzing};
use super::task::{Context, Task};
use super::{Fuzzed, Progress};

/// Work is counted in what one instruction takes in the executor. This much is about a second.
pub const WORK_OF_A_TURN: u64 = 30_000_000;
const LEAST_WORK_OF_A_FUNCTION: u64 = 400_000;
/// Until then, code that the solver can finish with has no fuzzer built for it.
const WORK_BEFORE_FUZZING: u64 = 150_000_000;
/// The solver seldom finishes with this much code.
pub const EDGES_OF_A_LIBRARY: usize = 1_500;
/// A stage that gains nothing still gets this part of what the best one does.
const LEAST_SHARE: f64 = 0.25;

/// Most attempts end within one slice, so few hold memory at once.
const LONGEST_SLICE: Duration = Duration::from_secs(3);
const LEAST_MEMORY: u64 = 16 << 20;
/// At the end, all that were set aside are open at once.
const LEAST_MEMORY_AT_THE_END: u64 = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Solve,
    Fuzz,
    Flip,
}

/// What a turn came to.
#[derive(Clone, Copy, Default)]
pub struct Yield {
    /// In edges.
    pub gain: f64,
    pub work: u64,
}

#[derive(Clone, Copy, Default)]
struct Account {
    /// Each turn counts half as much as the next.
    lately: Yield,
    /// Its work, which counts for more the less it has gained. The stage with the least is next.
    debt: f64,
}

impl Account {
    fn rate(&self) -> f64 {
        (self.lately.gain + 0.1) / (self.lately.work + WORK_OF_A_TURN / 4) as f64
    }
}

enum Fuzzer<'a> {
    NotYet,
    Running(Box<Fuzzing<'a>>),
    /// With the reason, if one was needed.
    None(Option<String>),
}

pub struct Stages<'a, 'p> {
    context: &'a Context<'a>,
    deadline: Instant,
    on_progress: &'p (dyn Fn(Progress) + Sync),
    paths: AtomicU64,
    accounts: [Account; 3],
    /// The indexes of the tasks that may be fuzzed.
    open: Vec<usize>,
    fuzzer: Fuzzer<'a>,
}

pub fn covered_by(context: &Context, tasks: &[Task]) -> EdgeSet {
    let mut covered = EdgeSet::new(&context.project.program);
    covered
        .add(tasks.iter().flat_map(|task| task.taken.iter()).chain(context.options.covered.iter().copied()));
    covered
}

impl<'a, 'p> Stages<'a, 'p> {
    pub fn new(
        context: &'a Context<'a>,
        tasks: &[Task],
        deadline: Instant,
        on_progress: &'p (dyn Fn(Progress) + Sync),
    ) -> Self {
        let open: Vec<_> =
            (0..tasks.len()).filter(|&index| fuzzing::is_open(context, tasks[index].function)).collect();
        let fuzzer = if open.is_empty() { Fuzzer::None(None) } else { Fuzzer::NotYet };
        Self {
            context,
            deadline,
            on_progress,
            paths: AtomicU64::new(0),
            accounts: Default::default(),
            open,
            fuzzer,
        }
    }

    /// The next turn is the solver's, however little it has lately gained.
    pub fn favour_the_solver(&mut self) {
        self.accounts[Stage::Solve as usize].debt = 0.0;
    }

    /// Until the solver has done what the level holds.
    pub fn run_level(&mut self, tasks: &mut [Task<'a>], end: Instant) {
        self.shed(tasks);
        let memory = self.memory_of_an_attempt(tasks).max(LEAST_MEMORY);
        let is_large = self.context.project.program.edges().len() > EDGES_OF_A_LIBRARY;
        let least_work = if is_large { WORK_OF_A_TURN / 2 } else { WORK_BEFORE_FUZZING };
        while self.context.may_go_on(end) && tasks.iter().any(Task::has_work) {
            let work: u64 = tasks.iter().map(|task| task.work).sum();
            if work > least_work || self.context.options.fuzzing.is_asked_for() {
                self.start_fuzzer(tasks);
            }
            self.turn(tasks, end, memory);
        }
        // The fuzzer must not wait for work that the solver has no time for.
        if tasks.iter().any(Task::has_work) {
            self.start_fuzzer(tasks);
        }
    }

    /// Until no stage has anything left to try.
    pub fn finish(mut self, tasks: &mut [Task<'a>]) -> Result<Option<Fuzzed>, String> {
        let memory = self.memory_of_an_attempt(tasks).max(LEAST_MEMORY_AT_THE_END);
        self.start_fuzzer(tasks);
        while self.context.may_go_on(self.deadline) && self.turn(tasks, self.deadline, memory) {}
        match self.fuzzer {
            Fuzzer::Running(fuzzing) => Ok(Some(fuzzing.finish())),
            Fuzzer::None(Some(why)) => Err(why),
            _ if self.context.options.fuzzing.is_asked_for() => {
                Err("no function under test takes inputs that the fuzzer can give, or the time ran out"
                    .into())
            }
            _ => Ok(None),
        }
    }

    fn memory_of_an_attempt(&self, tasks: &[Task]) -> u64 {
        let open: usize = tasks.iter().map(Task::open_attempts).sum();
        self.context.options.budgets.memory / open.max(1) as u64
    }

    /// What has been set aside may hold the budget of memory once more. The largest go first.
    fn shed(&self, tasks: &mut [Task]) {
        let (mut sizes, mut total): (Vec<_>, _) = (tasks.iter().flat_map(Task::idle_bytes).collect(), 0);
        sizes.sort_unstable();
        let too_many = sizes.into_iter().find(|size| {
            total += size;
            total > self.context.options.budgets.memory
        });
        if let Some(bytes) = too_many {
            for task in tasks {
                task.give_up(bytes);
            }
        }
    }

    fn start_fuzzer(&mut self, tasks: &[Task]) {
        if !matches!(self.fuzzer, Fuzzer::NotYet) || !self.context.may_go_on(self.deadline) {
            return;
        }
        let covered = covered_by(self.context, tasks);
        let is_needed =
            |&index: &usize| self.context.options.fuzzing.is_asked_for() || tasks[index].needs_more(&covered);
        let needy: Vec<_> = self.open.iter().copied().filter(is_needed).collect();
        if !needy.is_empty() {
            self.fuzzer = match Fuzzing::start(self.context, tasks, &self.open, &needy) {
                Ok(Some(fuzzing)) => Fuzzer::Running(Box::new(fuzzing)),
                Ok(None) => Fuzzer::None(None),
                Err(why) => Fuzzer::None(Some(why)),
            };
            // The solver has had its turns.
            self.accounts[Stage::Solve as usize].debt = WORK_OF_A_TURN as f64;
        }
    }

    /// Says whether any stage had work.
    fn turn(&mut self, tasks: &mut [Task<'a>], end: Instant, memory: u64) -> bool {
        let (covered, is_solving) = (covered_by(self.context, tasks), tasks.iter().any(Task::has_work));
        let has_work = |stage: &Stage| match (stage, &self.fuzzer) {
            (Stage::Solve, _) => is_solving,
            (Stage::Fuzz, Fuzzer::Running(fuzzing)) => fuzzing.has_patience(is_solving),
            (Stage::Flip, Fuzzer::Running(fuzzing)) => fuzzing.is_stuck(&covered),
            _ => false,
        };
        let ready: Vec<_> = [Stage::Solve, Stage::Fuzz, Stage::Flip].into_iter().filter(has_work).collect();
        let debt = |stage: Stage| self.accounts[stage as usize].debt;
        let Some(&stage) = ready.iter().min_by(|one, other| debt(**one).total_cmp(&debt(**other))) else {
            return false;
        };
        // One that has had nothing to do has saved nothing up.
        let least = debt(stage);
        self.accounts.iter_mut().for_each(|account| account.debt = account.debt.max(least));

        // On a slow machine, one turn must not take the time of all the levels that are left.
        let now = Instant::now();
        let cutoff = end.max(now + self.deadline.saturating_duration_since(now) / 4);
        let mut turn = match (stage, &mut self.fuzzer) {
            (Stage::Fuzz, Fuzzer::Running(fuzzing)) => fuzzing.fuzz(tasks, &covered, cutoff, self.deadline),
            (Stage::Flip, Fuzzer::Running(fuzzing)) => fuzzing.flip(&covered, cutoff),
            _ => self.solve(tasks, end, memory),
        };
        let now_covered = covered_by(self.context, tasks);
        turn.gain += (now_covered.count() - covered.count()) as f64;
        if stage == Stage::Fuzz {
            for task in tasks {
                task.hear_of(&now_covered);
            }
        }
        let lately = &mut self.accounts[stage as usize].lately;
        *lately = Yield { gain: lately.gain / 2.0 + turn.gain, work: lately.work / 2 + turn.work };
        let best = ready.iter().map(|&stage| self.accounts[stage as usize].rate()).fold(0.0, f64::max);
        let account = &mut self.accounts[stage as usize];
        account.debt += turn.work.max(1) as f64 / (account.rate() / best).max(LEAST_SHARE);
        true
    }

    fn solve(&self, tasks: &mut [Task], end: Instant, memory: u64) -> Yield {
        let (context, on_progress, paths) = (self.context, self.on_progress, &self.paths);
        let work = |tasks: &[Task]| tasks.iter().map(|task| task.work).sum::<u64>();
        let (earlier, busy) = (work(tasks), tasks.iter().filter(|task| task.has_work()).count() as u64);
        let share = match self.fuzzer {
            Fuzzer::None(_) => u64::MAX,
            _ => (WORK_OF_A_TURN / busy.max(1)).max(LEAST_WORK_OF_A_FUNCTION),
        };
        for task in &mut *tasks {
            task.allowance = task.work.saturating_add(share);
        }
        while context.may_go_on(end) && tasks.iter().any(Task::may_work) {
            let functions_left = tasks.iter().filter(|task| task.has_work()).count();
            let mut busy: Vec<_> = tasks.iter_mut().filter(|task| task.may_work()).collect();
            let slice =
                (end.saturating_duration_since(Instant::now()) / busy.len() as u32).min(LONGEST_SLICE);
            busy.par_iter_mut().with_max_len(1).for_each(|task| {
                let found = task.turn(slice, end, memory);
                let paths = paths.fetch_add(found, Ordering::Relaxed) + found;
                on_progress(Progress {
                    function: &context.project.module()[task.function].name,
                    paths,
                    functions_left,
                });
            });
        }
        Yield { gain: 0.0, work: work(tasks) - earlier }
    }
}
