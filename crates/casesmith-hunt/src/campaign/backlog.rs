//! The tasks that no job has begun.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub struct Backlog<Task> {
    state: Mutex<State<Task>>,
    changed: Condvar,
}

struct State<Task> {
    /// By whether it is short, and then by number.
    tasks: BTreeMap<(bool, usize), Task>,
    is_closed: bool,
}

/// Closes the backlog when it is dropped, which is what ends the jobs.
pub struct Inlet<'a, Task>(&'a Backlog<Task>);

impl<Task> Backlog<Task> {
    pub fn new() -> Self {
        Self {
            state: Mutex::new(State { tasks: BTreeMap::new(), is_closed: false }),
            changed: Condvar::new(),
        }
    }

    pub fn inlet(&self) -> Inlet<'_, Task> {
        Inlet(self)
    }

    /// Waits for a task, or gives `None` once the backlog is closed.
    pub fn take(&self) -> Option<(usize, Task)> {
        let waited =
            self.changed.wait_while(self.state(), |state| state.tasks.is_empty() && !state.is_closed);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.tasks.pop_first().map(|((_, number), task)| (number, task))
    }

    fn state(&self) -> MutexGuard<'_, State<Task>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<Task> Inlet<'_, Task> {
    /// A task that may be long goes first: the later it starts, the likelier the other jobs are to wait for it.
    pub fn add(&self, number: usize, task: Task, may_be_long: bool) {
        self.0.state().tasks.insert((!may_be_long, number), task);
        self.0.changed.notify_one();
    }
}

impl<Task> Drop for Inlet<'_, Task> {
    fn drop(&mut self) {
        *self.0.state() = State { tasks: BTreeMap::new(), is_closed: true };
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_tasks_go_first_and_closing_wakes_every_job() {
        let backlog = Backlog::new();
        let inlet = backlog.inlet();
        for (number, may_be_long) in [false, true, false, true].into_iter().enumerate() {
            inlet.add(number, (), may_be_long);
        }
        let order: Vec<usize> = (0..4).map(|_| backlog.take().unwrap().0).collect();
        assert_eq!(order, [1, 3, 0, 2]);
        std::thread::scope(|scope| {
            let jobs = [(); 2].map(|()| scope.spawn(|| backlog.take()));
            drop(inlet);
            assert_eq!(jobs.map(|job| job.join().unwrap()), [None, None]);
        });
    }
}
