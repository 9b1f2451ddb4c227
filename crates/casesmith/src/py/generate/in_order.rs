//! Works in parallel, and hands the results over in the order of the tasks.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};

use crate::outcome::STACK_BYTES;

/// Bounds the results that wait for a slow task, and so the memory.
const MOST_AHEAD_PER_WORKER: usize = 4;

struct Queue<Tasks, Output, Take> {
    tasks: Tasks,
    take: Take,
    started: usize,
    taken: usize,
    finished: BTreeMap<usize, Output>,
    stopped: bool,
}

/// Calls a closure when dropped, so on an error and on a panic too.
struct OnExit<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Runs one thread per worker. Unless one fails, every task that was started is finished and taken.
pub fn in_order<Task, Worker: Send, Output: Send>(
    tasks: impl Iterator<Item = Task> + Send,
    workers: &mut [Worker],
    work: impl Fn(&mut Worker, Task) -> anyhow::Result<Output> + Sync,
    take: impl FnMut(Output) -> anyhow::Result<()> + Send,
) -> anyhow::Result<()> {
    let most_ahead = workers.len() * MOST_AHEAD_PER_WORKER;
    let queue =
        Mutex::new(Queue { tasks, take, started: 0, taken: 0, finished: BTreeMap::new(), stopped: false });
    let changed = Condvar::new();
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let serve = |worker: &mut Worker| -> anyhow::Result<()> {
        let _stop_the_others = OnExit(|| {
            lock().stopped = true;
            changed.notify_all();
        });
        loop {
            let waited = changed
                .wait_while(lock(), |queue| !queue.stopped && queue.started - queue.taken >= most_ahead);
            let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
            let Some(task) = (if queue.stopped { None } else { queue.tasks.next() }) else { return Ok(()) };
            let number = queue.started;
            queue.started += 1;
            drop(queue);
            let output = work(worker, task)?;
            let queue = &mut *lock();
            queue.finished.insert(number, output);
            while let Some(next) = queue.finished.remove(&queue.taken) {
                (queue.take)(next)?;
                queue.taken += 1;
            }
            changed.notify_all();
        }
    };
    std::thread::scope(|scope| {
        let spawn = |worker| {
            std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || serve(worker))
        };
        let threads = workers.iter_mut().map(spawn).collect::<Result<Vec<_>, _>>()?;
        let mut ends = threads.into_iter().map(std::thread::ScopedJoinHandle::join);
        ends.try_for_each(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
