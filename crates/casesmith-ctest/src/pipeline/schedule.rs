//! Shares the time and the memory among the functions.
//!
//! Functions take turns, so the time that one doesn't need goes to the others. What a function does next
//! depends on the others only between levels, when all have stopped, so the output is the same for any number
//! of threads.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use casesmith_cplan::{LEVELS, Level};
use rayon::prelude::*;

use super::Progress;
use super::attempt::EdgeSet;
use super::states::States;
use super::task::Task;

/// Most attempts end within one turn, so few hold memory at once.
const LONGEST_TURN: Duration = Duration::from_secs(3);
const LEAST_MEMORY: u64 = 16 << 20;

pub fn explore(tasks: &mut [Task], deadline: Instant, on_progress: &(dyn Fn(Progress) + Sync)) {
    let Some(context) = tasks.first().map(|task| task.context) else { return };
    let paths = AtomicU64::new(0);
    let run_until = |tasks: &mut [Task], end: Instant| {
        let open: usize = tasks.iter().map(Task::open_attempts).sum();
        let memory = (context.options.budgets.memory / open.max(1) as u64).max(LEAST_MEMORY);
        while context.may_go_on(end) && tasks.iter().any(Task::has_work) {
            let mut busy: Vec<_> = tasks.iter_mut().filter(|task| task.has_work()).collect();
            let functions_left = busy.len();
            let turn =
                (end.saturating_duration_since(Instant::now()) / functions_left as u32).min(LONGEST_TURN);
            busy.par_iter_mut().with_max_len(1).for_each(|task| {
                let found = task.turn(turn, end, memory);
                let paths = paths.fetch_add(found, Ordering::Relaxed) + found;
                on_progress(Progress {
                    function: &context.project.module()[task.function].name,
                    paths,
                    functions_left,
                });
            });
        }
    };

    let levels = if tasks.iter().any(Task::may_widen) { &LEVELS[..] } else { &[] };
    let mut states = States::default();
    for (number, &level) in levels.iter().enumerate() {
        match level {
            Level::First => {}
            Level::Overflows => tasks.iter_mut().for_each(Task::try_overflows),
            _ => {
                let mut covered = EdgeSet::new(&context.project.program);
                covered.add(tasks.iter().flat_map(|task| task.taken.iter()));
                if level == Level::States && !states.grow(tasks, &covered, deadline) {
                    continue;
                }
                let frontiers: Vec<_> =
                    tasks.iter_mut().map(|task| (task.function, task.frontier(level, &covered))).collect();
                for (task, is_chosen) in tasks.iter_mut().zip(context.targets.share_out(&frontiers, number)) {
                    match level {
                        Level::States => task.enter(&states.all, is_chosen),
                        _ if is_chosen => task.widen(level),
                        _ => {}
                    }
                }
            }
        }
        // No level may take more than half of what is left, and where calls build on each other, much less.
        let share = if tasks.iter().any(Task::has_made_arguments) {
            (levels.len() - number).div_ceil(3).max(2)
        } else {
            2
        };
        let now = Instant::now();
        run_until(tasks, now + deadline.saturating_duration_since(now) / share as u32);
    }
    if context.options.time.is_some() {
        tasks.iter_mut().for_each(Task::take_up_again);
    }
    run_until(tasks, deadline);
}
