//! Turns the generator's decisions and spans into the draws that Hypothesis generates and shrinks best.

use casesmith_choice::{Backend, Draw, Label, Source};

use crate::steps::{CHANCE_PARTS, Step, ask};

/// Past this many draws a program is wound up. The draws go on, so that the example still says where it ends:
/// Hypothesis gives up a shrink that needs more draws than it has.
const AMPLE_DRAWS: usize = 1500;
/// Hypothesis drops an example of about 4,000 draws, and a test may draw other things too.
const MOST_DRAWS: usize = 2500;
/// Hypothesis drops an example whose draws nest 100 deep, and the test's own strategies need some of that.
const MOST_DEPTH: usize = 40;
/// Hypothesis draws integers uniformly only from a range this small.
const UNIFORM_RANGE: u64 = 127;

/// What Hypothesis knows of a span. A nested draw is dear, so it hears of one only at the first draw in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Empty,
    Entered,
    LeftOut,
}

/// A span of the generator's.
struct OpenSpan {
    label: Label,
    state: State,
    /// Its finished children that are still open for Hypothesis.
    open_items: usize,
}

pub struct Hypothesis {
    spans: Vec<OpenSpan>,
    depth: usize,
    draws: usize,
    /// Whether a size was asked for. The decisions past `AMPLE_DRAWS` then come from one drawn seed.
    sized: bool,
    overflow: Option<Source>,
}

impl Hypothesis {
    pub fn new(sized: bool) -> Self {
        Self { spans: Vec::new(), depth: 0, draws: 0, sized, overflow: None }
    }

    fn ask(&mut self, step: Step) -> u64 {
        self.draws += 1;
        ask(step)
    }

    /// The chance is rounded to a few digits, so that Python can keep one strategy for each. It is never
    /// quite 0 or 1, since Hypothesis would then refuse to replay the other answer.
    fn flag(&mut self, chance: f64) -> bool {
        const DIGITS: u32 = 4;
        let chance = if self.draws > AMPLE_DRAWS && chance < 1.0 { 0.0 } else { chance };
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

    /// An index into a large table, such as a corpus's fragments, is drawn digit by digit to reach all of it.
    /// A seed needs no such care.
    fn integer(&mut self, max: u64) -> u64 {
        if max < UNIFORM_RANGE || max >= u64::from(u32::MAX) {
            return self.ask(Step::Integer(max));
        }
        let high = self.integer(max / UNIFORM_RANGE);
        (high * UNIFORM_RANGE + self.ask(Step::Integer(UNIFORM_RANGE - 1))) % (max + 1)
    }

    fn enter_spans(&mut self) {
        let first = self.spans.iter().rposition(|span| span.state != State::Empty).map_or(0, |last| last + 1);
        for span in &mut self.spans[first..] {
            span.state = if self.depth < MOST_DEPTH && !span.label.is_slight() {
                State::Entered
            } else {
                State::LeftOut
            };
            if span.state == State::Entered {
                self.depth += 1;
                ask(Step::Enter(span.label));
            }
        }
    }

    fn draw_past_the_limit(&mut self, draw: Draw<'_>) -> Option<u64> {
        if std::mem::take(&mut self.sized) {
            self.draws = MOST_DRAWS;
            self.overflow =
                Some(ask(Step::Integer(u32::MAX.into()))).filter(|&seed| seed > 0).map(Source::random);
        }
        Some(draw.at(self.overflow.as_mut()?.integer(u64::MAX)))
    }
}

impl Backend for Hypothesis {
    fn draw(&mut self, draw: Draw<'_>) -> Option<u64> {
        if self.draws >= if self.sized { AMPLE_DRAWS } else { MOST_DRAWS } {
            return self.draw_past_the_limit(draw);
        }
        self.enter_spans();
        Some(match draw {
            Draw::Flag(chance) => self.flag(chance).into(),
            Draw::Integer { max } => self.integer(max),
            Draw::Weighted(weights) => self.alternative(weights) as u64,
        })
    }

    fn open(&mut self, label: Label) {
        self.spans.push(OpenSpan { label, state: State::Empty, open_items: 0 });
    }

    fn close(&mut self) {
        let Some(span) = self.spans.pop() else { return };
        let mut to_leave = span.open_items + usize::from(span.state == State::Entered);
        // Hypothesis can replace a span by a descendant, but cannot delete a long one. So each item of a list
        // stays open around the later ones, and replacing it by the next deletes it.
        if let Some(list) = self.spans.last_mut()
            && span.label.is_item()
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
