//! Asks whether a tool fails on a given program, as `py reduce --tool` does.

use std::sync::Arc;

use casesmith_interp::Interpreter;
use casesmith_pygen::Kind;

use super::{Ask, Failure, Setup, Tool, ToolSpec, Verdict, Wishes, Workshop};
use crate::{Bug, Error, Result};

/// A tool, ready to be asked from several threads at once.
pub struct ToolCheck {
    tools: Vec<Tool>,
}

impl ToolCheck {
    /// `name` is a word that `py hunt` takes, such as `black`, `ruff` or `module:function`.
    pub fn open(python: &Interpreter, name: &str) -> Result<Self> {
        let workshop = Workshop::new(python, &[], Wishes::default(), Arc::default())?;
        let specs = ToolSpec::named(name, None, &workshop.interpreters)?;
        let tools = specs.into_iter().map(|spec| Tool::open(&workshop, spec, usize::MAX));
        Ok(Self { tools: tools.collect::<Result<_>>()? })
    }

    /// Whether it reads a case of several files as such.
    pub fn takes_projects(&self) -> bool {
        self.tools.iter().all(|tool| tool.description.follows_imports)
    }

    /// One of its failures, to look for in other releases.
    pub fn bug<'a>(&self, failure: &'a Failure, case: &'a [u8]) -> Option<Bug<'a>> {
        let tool = self.tools.iter().find(|tool| tool.spec.name == failure.tool)?;
        Some(Bug::new(tool.spec.clone(), tool.description.versions.clone(), failure, case))
    }

    /// The first failure with the tool's defaults, or else with one option changed.
    pub fn first_failure(&self, program: &[u8]) -> Result<Option<Failure>> {
        let mut refused_by = None;
        for tool in &self.tools {
            for setup in setups_of(tool) {
                match tool.check_one(&setup, program, Ask::default())? {
                    Verdict::Failed(failure)
                    | Verdict::FailedOnOutput(failure, _)
                    | Verdict::CompilerFailed(failure) => {
                        return Ok(Some(*failure));
                    }
                    Verdict::Invalid => refused_by = Some(setup.target),
                    Verdict::Unjudged(reason) => {
                        return Err(Error::Unusable { tool: tool.spec.name.clone(), reason });
                    }
                    Verdict::Passed | Verdict::Skipped => {}
                }
            }
        }
        refused_by.map_or(Ok(None), |version| Err(Error::InvalidProgram(format!("Python {version}"))))
    }

    /// Whether `program` fails with the signature of `failure`.
    pub fn still_fails(&self, failure: &Failure, program: &[u8]) -> Result<bool> {
        Ok(self.failure_like(failure, program)?.is_some_and(|found| found.signature == failure.signature))
    }

    /// Whether `program` fails in a way that may be a variant of `failure`. The shape of a difference depends
    /// on the code around it, so reduce with this once [`Self::still_fails`] has done what it can.
    pub fn fails_alike(&self, failure: &Failure, program: &[u8]) -> Result<bool> {
        Ok(self.failure_like(failure, program)?.is_some_and(|found| failure.is_like(&found)))
    }

    /// How the tool of `failure` fails on `program`, with the same options.
    pub fn failure_like(&self, failure: &Failure, program: &[u8]) -> Result<Option<Failure>> {
        let Some(tool) = self.tools.iter().find(|tool| tool.spec.name == failure.tool) else {
            return Ok(None);
        };
        // A hang is known to be one, so a large candidate gets no longer than a small one.
        let ask = Ask { time: failure.is_hang().then_some(tool.workshop.limits.time), ..Ask::default() };
        Ok(match tool.check_one(&failure.setup, program, ask)? {
            Verdict::Failed(found) | Verdict::FailedOnOutput(found, _) | Verdict::CompilerFailed(found) => {
                Some(*found)
            }
            Verdict::Passed | Verdict::Skipped | Verdict::Invalid | Verdict::Unjudged(_) => None,
        })
    }
}

fn setups_of(tool: &Tool) -> Vec<Setup> {
    let default = tool.default_setup(Kind::Valid, tool.workshop.host().version);
    let mut setups = vec![default.clone()];
    for (name, values) in &tool.description.options {
        for value in values.iter().skip(1) {
            setups.push(Setup {
                options: [(name.clone(), value.clone())].into_iter().collect(),
                ..default.clone()
            });
        }
    }
    setups
}
