//! Shares the time and the memory among the functions.
//!
//! Functions take turns, so the time that one doesn't need goes to the others. What a function does next
//! depends on the others only between levels and the [stages](super::stages)' turns, when all have stopped, so the output is the same for any number
//! of threads.

use std::time::Instant;

use casesmith_cplan::{LEVELS, Level};

use super::stages::{Stages, covered_by};
use super::states::States;
use super::task::Task;
use super::{Fuzzed, Progress};

/// Gives what the fuzzer did, or why it was needed and could not run.
pub fn explore(
    tasks: &mut [Task],
    deadline: Instant,
    on_progress: &(dyn Fn(Progress) + Sync),
) -> Result<Option<Fuzzed>, String> {
    let Some(context) = tasks.first().map(|task| task.context) else { return Ok(None) };
    let mut stages = Stages::new(context, tasks, deadline, on_progress);
    let levels = if tasks.iter().any(Task::may_widen) { &LEVELS[..] } else { &[] };
    let mut states = States::default();
    for (number, &level) in levels.iter().enumerate() {
        match level {
            Level::First => {}
            Level::Overflows => tasks.iter_mut().for_each(Task::try_overflows),
            _ => {
                let covered = covered_by(context, tasks);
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
        // The fuzzer makes no object null, so this level is sure to gain, and a short run must get to it.
        if level == Level::Failures {
            stages.favour_the_solver();
        }
        let now = Instant::now();
        stages.run_level(tasks, now + deadline.saturating_duration_since(now) / share as u32);
    }
    if context.options.time.is_some() {
        tasks.iter_mut().for_each(Task::take_up_again);
    }
    stages.finish(tasks)
}
