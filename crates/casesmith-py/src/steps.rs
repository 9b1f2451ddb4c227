//! Runs a generator as a coroutine that stops at each decision, for Hypothesis to answer.
//!
//! Hypothesis learns a result's structure only from nested calls of `draw`, so Python has to drive.

use std::cell::RefCell;
use std::io;

use casesmith_choice::{Backend, Draw, Label, Source};
use casesmith_pygen::{Options, generate};
use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};
use pyo3::prelude::*;

const STACK_BYTES: usize = 16 << 20;
/// Hypothesis drops an example of about 4,000 draws, and a test may draw other things too.
const MOST_DRAWS: usize = 1500;
/// Hypothesis drops an example whose draws nest 100 deep, and the test's own strategies need some of that.
const MOST_DEPTH: usize = 40;
/// A chance crosses to Python as a whole number of parts in this many.
const CHANCE_PARTS: u64 = 1 << 40;

/// What Python is to do next. `_draws.py` has the same numbers.
#[derive(Clone, Copy)]
enum Step {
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

fn ask(step: Step) -> u64 {
    PYTHON.with(|python| python.suspend(step))
}

/// A nested draw is dear, and most spans hold only one false flag. So Hypothesis hears of a span late.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Empty,
    /// It holds one flag, which was drawn outside it.
    Announced,
    Entered,
    TooDeep,
}

/// A span of the generator's.
struct OpenSpan {
    label: Label,
    state: State,
    /// Whether it began with a flag, as the items of a list do.
    is_item: bool,
    /// Its finished children that are still open for Hypothesis.
    open_items: usize,
}

struct Hypothesis {
    spans: Vec<OpenSpan>,
    depth: usize,
    draws: usize,
    /// Whether a size was asked for. The decisions past `MOST_DRAWS` then come from one drawn seed.
    sized: bool,
    overflow: Option<Source>,
}

impl Hypothesis {
    fn ask(&mut self, step: Step) -> u64 {
        self.draws += 1;
        ask(step)
    }

    /// The chance is rounded to a few digits, so that Python can keep one strategy for each. It is never
    /// quite 0 or 1, since Hypothesis would then refuse to replay the other answer.
    fn flag(&mut self, chance: f64) -> bool {
        const DIGITS: u32 = 4;
        let rarer = ((chance.min(1.0 - chance) * CHANCE_PARTS as f64) as u64).max(1);
        let dropped = (rarer.ilog2() + 1).saturating_sub(DIGITS);
        let rarer = rarer >> dropped << dropped;
        self.ask(Step::Flag(if chance <= 0.5 { rarer } else { CHANCE_PARTS - rarer })) == 1
    }

    /// Hypothesis has no public weighted choice, and a point in the weights would mean another alternative
    /// whenever shrinking changed them. So flags spell out the index: whether it is 0, and then its bits.
    fn alternative(&mut self, weights: &[u32]) -> usize {
        let sum = |part: &[u32]| part.iter().map(|&weight| f64::from(weight)).sum::<f64>();
        let (mut low, mut middle, mut high) = (0, 1, weights.len());
        while high - low > 1 {
            let chance = sum(&weights[middle..high]) / sum(&weights[low..high]).max(1.0);
            (low, high) = if self.flag(chance) { (middle, high) } else { (low, middle) };
            middle = low.midpoint(high);
        }
        low
    }

    fn enter_spans(&mut self) {
        let is_settled = |span: &OpenSpan| matches!(span.state, State::Entered | State::TooDeep);
        let first = self.spans.iter().rposition(is_settled).map_or(0, |last| last + 1);
        for span in &mut self.spans[first..] {
            span.state = if self.depth < MOST_DEPTH { State::Entered } else { State::TooDeep };
            if span.state == State::Entered {
                self.depth += 1;
                ask(Step::Enter(span.label));
            }
        }
    }

    fn draw_past_the_limit(&mut self, draw: Draw<'_>) -> Option<u64> {
        if std::mem::take(&mut self.sized) {
            self.overflow =
                Some(ask(Step::Integer(u32::MAX.into()))).filter(|&seed| seed > 0).map(Source::random);
        }
        Some(draw.at(self.overflow.as_mut()?.integer(u64::MAX)))
    }
}

impl Backend for Hypothesis {
    fn draw(&mut self, draw: Draw<'_>) -> Option<u64> {
        if self.draws >= MOST_DRAWS {
            return self.draw_past_the_limit(draw);
        }
        let is_first = self.spans.last().is_some_and(|span| span.state == State::Empty);
        // An item that a list cannot do without is announced by a draw whose only answer is 1.
        let announces = is_first && matches!(draw, Draw::Flag(_) | Draw::Weighted([0, _]));
        if !announces {
            self.enter_spans();
        }
        let value = match draw {
            Draw::Flag(chance) => self.flag(chance).into(),
            Draw::Integer { max } => self.ask(Step::Integer(max)),
            Draw::Weighted(weights) => self.alternative(weights) as u64,
        };
        if let Some(span) = self.spans.last_mut().filter(|_| announces) {
            span.state = State::Announced;
            span.is_item = true;
        }
        Some(value)
    }

    fn open(&mut self, label: Label) {
        self.spans.push(OpenSpan { label, state: State::Empty, is_item: false, open_items: 0 });
    }

    fn close(&mut self) {
        let Some(span) = self.spans.pop() else { return };
        let mut to_leave = span.open_items + usize::from(span.state == State::Entered);
        // Hypothesis can replace a span by a descendant, but cannot delete a long one. So each item of a list
        // stays open around the later ones, and replacing it by the next deletes it.
        if let Some(list) = self.spans.last_mut()
            && span.is_item
            && span.state == State::Entered
            && self.depth < MOST_DEPTH / 2
        {
            list.open_items += 1;
            to_leave -= 1;
        }
        for _ in 0..to_leave {
            self.depth -= 1;
            ask(Step::Leave);
        }
    }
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
        let sized = options.size.is_some();
        let backend = Hypothesis { spans: Vec::new(), depth: 0, draws: 0, sized, overflow: None };
        let mut source = Source::from_backend(backend);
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
