//! Generates programs in batches, and draws again for each that the gate turns back.

use casesmith_choice::{Sequence, Source, derive_seed};
use casesmith_pygen::{Kind, Options, Program, Verdict};

use crate::{Checked, Error, Gate, Metrics};

/// With this many refusals in a row, the options cannot be met.
const MOST_ATTEMPTS: u64 = 200;
/// An interpreter that crashes on this many candidates, and answers for none, is broken.
const MOST_CRASHES: u64 = 8;

/// A program that has passed the gate, if there was one.
#[derive(Clone, Debug)]
pub struct Made {
    pub program: Program,
    /// Empty unless its source was recording.
    pub sequence: Sequence,
    pub metrics: Option<Metrics>,
}

/// A candidate that crashed the compiler.
#[derive(Clone, Debug)]
pub struct Crash {
    /// The index of its seed in the batch.
    pub index: usize,
    pub program: Program,
    pub description: String,
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// One per seed, in order.
    pub made: Vec<Made>,
    pub crashes: Vec<Crash>,
    /// As in [`Gate::take_stray_crashes`].
    pub stray_crashes: Vec<String>,
    /// How many candidates were generated, those that passed included.
    pub candidates: u64,
}

pub struct Producer<'a> {
    pub options: &'a Options,
    /// Without one, every candidate passes.
    pub gate: Option<Gate>,
    /// Whether the gate also takes metrics.
    pub measure: bool,
}

impl Producer<'_> {
    /// One program per seed. Each depends on its own seed alone, and not on the rest of the batch.
    pub fn produce(&mut self, seeds: &[u64], source_of: impl Fn(u64) -> Source) -> Result<Batch, Error> {
        let mut batch = Batch::default();
        let mut made = vec![None; seeds.len()];
        let mut waiting: Vec<usize> = (0..seeds.len()).collect();
        let mut last_verdict = String::new();
        for attempt in 0..MOST_ATTEMPTS {
            let sources = waiting.iter().map(|&index| source_of(seed_of_attempt(seeds[index], attempt)));
            let candidates: Vec<Made> = sources.map(|source| self.generate(source)).collect();
            batch.candidates += candidates.len() as u64;
            let checked = self.check(&candidates)?;
            for ((index, candidate), checked) in
                std::mem::take(&mut waiting).into_iter().zip(candidates).zip(checked)
            {
                match (checked.verdict, self.gate.is_some() && self.options.kind == Kind::Invalid) {
                    (Verdict::Accepted, false) | (Verdict::Refused(_), true) => {
                        made[index] = Some(Made { metrics: checked.metrics, ..candidate });
                        continue;
                    }
                    (Verdict::Accepted, true) => "it compiled".clone_into(&mut last_verdict),
                    (Verdict::Refused(message), false) => last_verdict = message,
                    (Verdict::Crashed(description), _) => {
                        last_verdict.clone_from(&description);
                        batch.crashes.push(Crash { index, program: candidate.program, description });
                    }
                }
                waiting.push(index);
            }
            if waiting.is_empty() {
                batch.made = made.into_iter().flatten().collect();
                batch.stray_crashes = self.gate.as_mut().map(Gate::take_stray_crashes).unwrap_or_default();
                return Ok(batch);
            }
            if batch.candidates >= MOST_CRASHES && batch.crashes.len() as u64 == batch.candidates {
                return Err(Error::NothingPasses { attempts: batch.candidates, last_verdict });
            }
        }
        Err(Error::NothingPasses { attempts: MOST_ATTEMPTS, last_verdict })
    }

    fn generate(&mut self, mut source: Source) -> Made {
        let program = casesmith_pygen::generate(&mut source, self.options);
        Made { program, sequence: source.finish(), metrics: None }
    }

    fn check(&mut self, candidates: &[Made]) -> Result<Vec<Checked>, Error> {
        let programs: Vec<&[u8]> = candidates.iter().map(|candidate| candidate.program.bytes()).collect();
        match &mut self.gate {
            Some(gate) if self.options.packages => gate.check_projects(&programs),
            Some(gate) if self.measure => gate.measure(&programs, self.options.start),
            Some(gate) => gate.check(&programs, self.options.start),
            None => Ok(vec![Verdict::Accepted.into(); programs.len()]),
        }
    }
}

/// The first attempt uses the seed itself, so that the gate changes only the programs that it refuses.
pub fn seed_of_attempt(seed: u64, attempt: u64) -> u64 {
    if attempt == 0 { seed } else { derive_seed(seed, attempt) }
}
