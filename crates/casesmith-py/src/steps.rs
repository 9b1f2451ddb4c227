//! Runs a generator as a coroutine that stops at each decision, for Hypothesis to answer.
//!
//! Hypothesis learns a result's structure only from nested calls of `draw`, so Python has to drive.

use std::cell::RefCell;
use std::io;

use casesmith_choice::{Label, Source};
use casesmith_pygen::{Options, generate};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use pyo3::prelude::*;

use crate::hypothesis::Hypothesis;

const STACK_BYTES: usize = 16 << 20;
/// A chance crosses to Python as a whole number of parts in this many.
pub const CHANCE_PARTS: u64 = 1 << 40;

/// What Python is to do next. `_draws.py` has the same numbers.
#[derive(Clone, Copy)]
pub enum Step {
    /// Draw a flag that is true with this chance in `CHANCE_PARTS`.
    Flag(u64),
    /// Draw an integer up to this.
    Integer(u64),
    /// Run the steps up to the matching `Leave` in a nested draw.
    Enter(Label),
    Leave,
}

impl Step {
    fn numbers(self) -> (u8, u64) {
        match self {
            Self::Flag(parts) => (0, parts),
            Self::Integer(max) => (1, max),
            Self::Enter(label) => (2, label.0.into()),
            Self::Leave => (3, 0),
        }
    }
}

scoped_tls::scoped_thread_local!(static PYTHON: Yielder<u64, Step>);

pub fn ask(step: Step) -> u64 {
    PYTHON.with(|python| python.suspend(step))
}

enum Progress {
    Idle,
    Running(Coroutine<u64, Step, String>),
    Done(String),
}

thread_local! {
    /// A coroutine must stay on its thread, which a Python object cannot promise.
    static PROGRAM: RefCell<Progress> = const { RefCell::new(Progress::Idle) };
}

/// Starts this thread's program, and abandons any that it had.
pub fn start(options: Options) -> io::Result<()> {
    let coroutine = Coroutine::with_stack(DefaultStack::new(STACK_BYTES)?, move |python, _| {
        let mut source = Source::from_backend(Hypothesis::new(options.size.is_some()));
        let generate = |source: &mut Source| generate(source, &options).into_text();
        PYTHON.set(python, || source.span(Label::new("program"), generate))
    });
    PROGRAM.set(Progress::Running(coroutine));
    Ok(())
}

/// Takes the answer to the last step, and gives the next. The last of all is a `Leave`.
#[pyfunction]
pub fn advance(answer: u64) -> (u8, u64) {
    PROGRAM.with_borrow_mut(|progress| {
        if let Progress::Running(coroutine) = progress {
            match coroutine.resume(answer) {
                CoroutineResult::Yield(step) => return step.numbers(),
                CoroutineResult::Return(text) => *progress = Progress::Done(text),
            }
        }
        Step::Leave.numbers()
    })
}

/// Ends this thread's program, and gives its text if it was finished.
#[pyfunction]
pub fn finish() -> Option<String> {
    match PROGRAM.replace(Progress::Idle) {
        Progress::Done(text) => Some(text),
        Progress::Idle | Progress::Running(_) => None,
    }
}
