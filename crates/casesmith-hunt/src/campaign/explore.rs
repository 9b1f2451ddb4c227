//! Generates one batch of programs and checks one tool on it.

use std::path::Path;
use std::sync::Arc;

use casesmith_choice::{Sequence, derive_seed};
use casesmith_idiom::Change;
use casesmith_pygen::{FeatureSet, Options, Program, generate};

use super::Settings;
use super::breeding::Stream;
use super::lineage::Ancestors;
use super::pool::Descent;
use super::roster::Roster;
use super::supply::{Made, Supply, is_plain_module};
use crate::clock::Clock;
use crate::folder::keep_copy;
use crate::text::python_literal;
use crate::tools::{Answer, Ask, Checked, Verdict};
use crate::{Failure, Result, Setup};

/// A program that the gate refuses, or that the tool does not claim to handle, is drawn again.
const MOST_DRAWS: usize = 20;

pub struct Batch {
    /// The tool's place in the roster.
    pub tool: usize,
    pub number: u64,
    pub seed: u64,
    pub size: usize,
    /// With this many programs checked, it leaves the rest to another batch.
    pub enough: usize,
    pub setup: Setup,
    pub options: Options,
    pub stream: Stream,
    pub supply: Supply,
    pub ancestors: Ancestors,
    pub traced: bool,
    pub tool_hangs: bool,
    /// What the planner expects it to take, in seconds.
    pub estimate: f64,
}

/// How to generate a program again.
#[derive(Clone)]
pub struct Origin {
    pub sequence: Sequence,
    pub options: Options,
}

/// A program on which a tool failed.
#[derive(Clone)]
pub struct Hit {
    pub failure: Failure,
    pub program: Vec<u8>,
    pub origin: Option<Origin>,
    pub features: FeatureSet,
}

/// A program that was checked, as the breeder sees it.
pub struct Offspring {
    /// Its place in the batch.
    pub index: usize,
    /// `None` if it is not fit to be varied.
    pub text: Option<Arc<str>>,
    pub descent: Descent,
    /// The rule that its parent was picked for.
    pub aim: Option<Arc<str>>,
    pub changes: Vec<Change>,
    /// Its signature, if it failed.
    pub failure: Option<String>,
    pub answer: Answer,
    pub branches: Vec<u32>,
    pub scores: Option<[u64; 3]>,
}

#[derive(Default)]
pub struct Explored {
    /// The features of each program that was checked.
    pub checked: Vec<FeatureSet>,
    pub skipped: u64,
    pub hits: Vec<Hit>,
    pub offspring: Vec<Offspring>,
    /// Why each program that could not be judged could not, with the program.
    pub unjudged: Vec<String>,
}

impl Batch {
    pub fn explore(&self, roster: &Roster, settings: &Settings, clock: &Clock) -> Result<Explored> {
        let tool = &roster.tools[self.tool];
        let time = self.tool_hangs.then(|| tool.short_limit());
        let ask = Ask {
            traced: self.traced,
            measure: settings.strategy.targeting,
            diagnose: true,
            time,
            last: None,
            is_repeatable: settings.count.is_some(),
            may_die: true,
        };
        let mut explored = Explored::default();
        let (supply, mut drawn) = (self.supply.opened(self.seed, self.size), 0);
        for _ in 0..MOST_DRAWS {
            if explored.checked.len() >= self.enough || clock.is_over() {
                break;
            }
            let indices = drawn..drawn + self.size - explored.checked.len();
            drawn = indices.end;
            let write = |index| {
                let seed = self.seed_of(index);
                supply.make(index, seed, self.ancestors.source(seed), &self.options, self.setup.runs())
            };
            let made: Vec<Made> = indices.clone().map(write).collect();
            let sources: Vec<&[u8]> = made.iter().map(|made| made.program.bytes()).collect();
            let verdicts = match tool.check(&self.setup, &sources, ask) {
                Err(error) if error.is_interruption() => break,
                verdicts => verdicts?,
            };
            for ((checked, made), index) in verdicts.into_iter().zip(made).zip(indices) {
                if matches!(checked.verdict, Verdict::Invalid | Verdict::Skipped) {
                    explored.skipped += 1;
                    continue;
                }
                if let Some(folder) = &settings.save_programs {
                    self.save(folder, &tool.spec.name, explored.checked.len(), &made.program)?;
                }
                self.take_in(&mut explored, roster, checked, made, index)?;
            }
        }
        Ok(explored)
    }

    fn seed_of(&self, index: usize) -> u64 {
        derive_seed(self.seed, index as u64)
    }

    fn take_in(
        &self,
        explored: &mut Explored,
        roster: &Roster,
        checked: Checked,
        made: Made,
        index: usize,
    ) -> Result<()> {
        let Checked { verdict, branches, scores, answer } = checked;
        let (features, bytes) = (made.program.features, made.program.bytes());
        let hit = |failure| {
            let origin = made
                .is_generated
                .then(|| Origin { sequence: self.choices_of(index), options: self.options.clone() });
            Hit { failure, program: bytes.to_vec(), origin, features }
        };
        explored.checked.push(features);
        let hit = match verdict {
            Verdict::Failed(failure) => Some(hit(*failure)),
            Verdict::FailedOnOutput(failure, program) => {
                Some(Hit { failure: *failure, program, origin: None, features })
            }
            Verdict::CompilerFailed(failure) => {
                let compiler = roster.compiler()?;
                let setup = compiler.default_setup(self.setup.kind, self.setup.target);
                Some(hit(Failure { tool: compiler.spec.name.clone(), setup, ..*failure }))
            }
            Verdict::Unjudged(error) => {
                explored.unjudged.push(format!("{error}, on {}", python_literal(bytes)));
                None
            }
            _ => None,
        };
        let descent = match (made.is_generated, made.changes.is_empty()) {
            (true, _) => Descent::Generated,
            (false, true) if self.supply.is_sketched() => Descent::Generated,
            (false, true) => Descent::Example,
            (false, false) => Descent::Variation,
        };
        explored.offspring.push(Offspring {
            index,
            text: is_plain_module(&made.program).then(|| made.program.text().into()),
            descent,
            aim: made.parent.and_then(|parent| parent.rule),
            changes: made.changes,
            failure: hit.as_ref().map(|hit| hit.failure.signature.clone()),
            answer,
            branches,
            scores,
        });
        explored.hits.extend(hit);
        Ok(())
    }

    /// Few programs need their choices, and generating one again is cheaper than recording them all.
    pub fn choices_of(&self, index: usize) -> Sequence {
        let mut source = self.ancestors.source(self.seed_of(index)).recording();
        generate(&mut source, &self.options);
        source.finish()
    }

    fn save(&self, folder: &Path, tool: &str, index: usize, program: &Program) -> Result<()> {
        keep_copy(folder, &Path::new(tool).join(format!("{:06}-{index:03}.py", self.number)), program.bytes())
    }
}
