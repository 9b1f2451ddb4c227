//! Runs a generator as a coroutine that stops at each decision, for Hypothesis to answer.
//!
//! Hypothesis learns a result's structure only from nested calls of `draw`, so Python has to drive.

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
/// Probabilities are rounded to this many levels, so that Python can keep one strategy for each.
const FLAG_LEVELS: f64 = 1024.0;
/// Hypothesis draws integers uniformly only up to here.
const LAST_POSITION: u64 = 126;

/// What Python is to do next. `_draws.py` has the same numbers.
#[derive(Clone, Copy)]
enum Step {
    /// Draw a flag that is true with this chance in `FLAG_LEVELS`.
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
            Self::Flag(level) => (0, level),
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

/// A span of the generator's.
struct OpenSpan {
    label: Label,
    /// Whether anything was drawn in it yet. Hypothesis never hears of an empty span.
    started: bool,
    /// Whether Hypothesis has a span for it.
    entered: bool,
    /// Whether it began with a true flag, as the items of a list do.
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
    fn start_spans(&mut self) {
        let first = self.spans.iter().rposition(|span| span.started).map_or(0, |last| last + 1);
        for span in &mut self.spans[first..] {
            span.started = true;
            span.entered = self.depth < MOST_DEPTH;
            if span.entered {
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
        if self.draws == MOST_DRAWS {
            return self.draw_past_the_limit(draw);
        }
        self.draws += 1;
        let is_first = self.spans.last().is_some_and(|span| !span.started);
        self.start_spans();
        let value = match draw {
            Draw::Flag(chance) => {
                ask(Step::Flag((chance * FLAG_LEVELS).round().clamp(1.0, FLAG_LEVELS - 1.0) as u64))
            }
            Draw::Integer { max } => ask(Step::Integer(max)),
            Draw::Weighted(weights) => alternative(weights, ask(Step::Integer(LAST_POSITION))),
        };
        if let Some(span) = self.spans.last_mut().filter(|_| is_first) {
            span.is_item = matches!(draw, Draw::Flag(_)) && value == 1;
        }
        Some(value)
    }

    fn open(&mut self, label: Label) {
        self.spans.push(OpenSpan { label, started: false, entered: false, is_item: false, open_items: 0 });
    }

    fn close(&mut self) {
        let Some(span) = self.spans.pop() else { return };
        let mut to_leave = span.open_items + usize::from(span.entered);
        // Hypothesis can replace a span by a descendant, but cannot delete a long one. So each item of a list
        // stays open around the later ones, and replacing it by the next deletes it.
        if let Some(list) = self.spans.last_mut()
            && span.is_item
            && span.entered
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

fn alternative(weights: &[u32], position: u64) -> u64 {
    Draw::Weighted(weights).at(position * (u64::MAX / LAST_POSITION))
}

/// One program in the making. A thread may have only one unfinished at a time.
#[pyclass(unsendable, module = "casesmith._native")]
pub struct Steps {
    coroutine: Option<Coroutine<u64, Step, String>>,
    #[pyo3(get)]
    text: Option<String>,
}

impl Steps {
    pub fn start(options: Options) -> PyResult<Self> {
        let coroutine = Coroutine::with_stack(DefaultStack::new(STACK_BYTES)?, move |python, _| {
            let sized = options.size.is_some();
            let backend = Hypothesis { spans: Vec::new(), depth: 0, draws: 0, sized, overflow: None };
            let mut source = Source::from_backend(backend);
            let generate = |source: &mut Source| generate(source, &options).into_text();
            PYTHON.set(python, || source.span(Label::new("program"), generate))
        });
        Ok(Self { coroutine: Some(coroutine), text: None })
    }
}

#[pymethods]
impl Steps {
    /// Takes the answer to the last step, and gives the next. The last one is a `Leave`, and sets `text`.
    fn advance(&mut self, answer: u64) -> (u8, u64) {
        match self.coroutine.as_mut().map(|coroutine| coroutine.resume(answer)) {
            Some(CoroutineResult::Yield(step)) => return step.numbers(),
            Some(CoroutineResult::Return(text)) => self.text = Some(text),
            None => {}
        }
        self.close();
        Step::Leave.numbers()
    }

    /// Abandons the program if it is unfinished.
    fn close(&mut self) {
        self.coroutine = None;
    }
}
