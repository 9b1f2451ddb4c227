//! Generates one batch of programs and checks one tool on it.

use std::fs;
use std::path::Path;

use casesmith_choice::{Sequence, derive_seed};
use casesmith_pygen::{FeatureSet, Options, Program, generate};

use super::Settings;
use super::breeding::{Offspring, Parents};
use super::roster::Roster;
use crate::clock::Clock;
use crate::error::cannot;
use crate::text::python_literal;
use crate::tools::{Ask, Checked, Verdict};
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
    pub parents: Parents,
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
        };
        let mut explored = Explored::default();
        let mut seeds = (0..).map(|index| derive_seed(self.seed, index));
        for _ in 0..MOST_DRAWS {
            if explored.checked.len() >= self.enough || clock.is_over() {
                break;
            }
            let seeds: Vec<u64> = seeds.by_ref().take(self.size - explored.checked.len()).collect();
            let programs: Vec<Program> =
                seeds.iter().map(|&seed| generate(&mut self.parents.source(seed), &self.options)).collect();
            let sources: Vec<&[u8]> = programs.iter().map(Program::bytes).collect();
            let verdicts = match tool.check(&self.setup, &sources, ask) {
                Err(error) if error.is_interruption() => break,
                verdicts => verdicts?,
            };
            for ((checked, program), seed) in verdicts.into_iter().zip(&programs).zip(seeds) {
                if matches!(checked.verdict, Verdict::Invalid | Verdict::Skipped) {
                    explored.skipped += 1;
                    continue;
                }
                if let Some(folder) = &settings.save_programs {
                    self.save(&folder.join(&tool.spec.name), explored.checked.len(), program)?;
                }
                self.take_in(&mut explored, roster, checked, program, seed)?;
            }
        }
        Ok(explored)
    }

    fn take_in(
        &self,
        explored: &mut Explored,
        roster: &Roster,
        checked: Checked,
        program: &Program,
        seed: u64,
    ) -> Result<()> {
        let (features, bytes) = (program.features, program.bytes());
        let origin = || Some(Origin { sequence: self.choices_of(seed), options: self.options.clone() });
        explored.checked.push(features);
        match checked.verdict {
            Verdict::Failed(failure) => {
                explored.hits.push(Hit {
                    failure: *failure,
                    program: bytes.to_vec(),
                    origin: origin(),
                    features,
                });
            }
            Verdict::FailedOnOutput(failure, output) => {
                explored.hits.push(Hit { failure: *failure, program: output, origin: None, features });
            }
            Verdict::CompilerFailed(failure) => {
                let compiler = roster.compiler()?;
                let setup = compiler.default_setup(self.setup.kind, self.setup.target);
                let failure = Failure { tool: compiler.spec.name.clone(), setup, ..*failure };
                explored.hits.push(Hit { failure, program: bytes.to_vec(), origin: origin(), features });
            }
            Verdict::Unjudged(error) => {
                explored.unjudged.push(format!("{error}, on {}", python_literal(bytes)));
            }
            _ if checked.branches.is_empty() && checked.scores.is_none() => {}
            _ => {
                let Checked { branches, scores, .. } = checked;
                explored.offspring.push(Offspring { sequence: self.choices_of(seed), branches, scores });
            }
        }
        Ok(())
    }

    /// Few programs need their choices, and generating one again is cheaper than recording them all.
    fn choices_of(&self, seed: u64) -> Sequence {
        let mut source = self.parents.source(seed).recording();
        generate(&mut source, &self.options);
        source.finish()
    }

    fn save(&self, folder: &Path, index: usize, program: &Program) -> Result<()> {
        let path = folder.join(format!("{:06}-{index:03}.py", self.number));
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, program.bytes()))
            .map_err(cannot("write", &path))
    }
}
