//! Programs from a user's grammar, in Lark's format or in CPython's `.gram`.
//!
//! `lark` and `peg` read a file into `syntax`; `lower` resolves it; `analysis` finds its shortest derivations,
//! weights and swarms; and `derive` writes the programs.

mod analysis;
mod derive;
mod lark;
mod lower;
mod pattern;
mod peg;
mod syntax;
mod tokens;

use std::fmt;

use casesmith_choice::{Label, Source};

use crate::{FeatureSet, JudgeError, Layout, Options, OptionsError, Program, Start, Verdict};

/// What is wrong with a grammar file, and where.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct GrammarError {
    pub line: usize,
    pub message: String,
}

impl GrammarError {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GrammarFormat {
    Lark,
    /// CPython's `Grammar/python.gram`.
    Peg,
}

/// Calls `compile()`, from any thread.
type Check = dyn Fn(&[u8], Start) -> Result<Verdict, JudgeError> + Send + Sync;

pub struct Grammar {
    lowered: lower::Lowered,
    analysis: analysis::Analysis,
    check: Option<Box<Check>>,
}

impl fmt::Debug for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Grammar of {} rules", self.lowered.rules.len())
    }
}

impl Grammar {
    /// CPython's grammar has about 70 kB.
    pub const MAX_BYTES: usize = 2 << 20;

    /// Reads a grammar file. With no `format`, it takes the one that reads further.
    pub fn parse(bytes: &[u8], format: Option<GrammarFormat>) -> Result<Self, GrammarError> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(GrammarError::at(
                1,
                format!("a grammar may have at most {} MiB", Self::MAX_BYTES >> 20),
            ));
        }
        let text = str::from_utf8(bytes).map_err(|error| {
            let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
            GrammarError::at(line, "this is not UTF-8: save the grammar in UTF-8")
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let definitions = match format {
            Some(GrammarFormat::Lark) => lark::read(&text),
            Some(GrammarFormat::Peg) => peg::read(&text),
            None => lark::read(&text).or_else(|as_lark| {
                peg::read(&text).map_err(|as_peg| if as_peg.line > as_lark.line { as_peg } else { as_lark })
            }),
        }?;
        let lowered = lower::lower(&definitions)?;
        if lowered.rules.is_empty() {
            return Err(GrammarError::at(1, "the grammar has no rules"));
        }
        let analysis = analysis::Analysis::new(&lowered)?;
        Ok(Self { lowered, analysis, check: None })
    }

    /// Has each production judged as it is written. The same choices then need the same judge to replay.
    pub fn checked_by(
        self,
        check: impl Fn(&[u8], Start) -> Result<Verdict, JudgeError> + Send + Sync + 'static,
    ) -> Self {
        Self { check: Some(Box::new(check)), ..self }
    }

    fn start_rule(&self, start: Start) -> Result<usize, OptionsError> {
        let names: &[&str] = match start {
            Start::File => &["file", "file_input", "start"],
            Start::Eval => &["eval", "eval_input"],
            Start::Single => &["interactive", "single_input"],
        };
        let rules = &self.lowered.rules;
        let found = names.iter().find_map(|name| rules.iter().position(|rule| rule.name == *name));
        let index = found.or((start == Start::File).then_some(0)).ok_or_else(|| {
            OptionsError::Conflict(format!(
                "the start `{start}` needs a rule named `{}` in the grammar",
                names.join("` or `")
            ))
        })?;
        if !self.analysis.costs[rules[index].body].is_possible() {
            let lower::Rule { name, line, .. } = &rules[index];
            return Err(OptionsError::Conflict(format!(
                "the start rule `{name}` on line {line} of the grammar holds only error productions"
            )));
        }
        Ok(index)
    }

    pub(crate) fn validate(&self, options: &Options) -> Result<(), OptionsError> {
        if let Some(feature) = ((options.with | options.without) - FeatureSet::LAYOUT).iter().next() {
            return Err(OptionsError::Conflict(format!(
                "a grammar has only the features of layout: drop the feature `{feature}`, or change the grammar"
            )));
        }
        self.start_rule(options.start).map(drop)
    }

    pub(crate) fn generate(&self, source: &mut Source, options: &Options) -> Program {
        const SWARM: Label = Label::new("grammar swarm");
        let Ok(rule) = self.start_rule(options.start) else { return Program::default() };
        let seed = source.span(SWARM, |source| source.flip(0.8).then(|| source.integer(u16::MAX.into())));
        let swarm =
            seed.and_then(|seed| self.analysis.swarm(&self.lowered, self.lowered.rules[rule].body, seed));
        let tokens = options.size.unwrap_or_else(|| *source.pick(&[200, 100, 50, 25]));
        let scatters = options.layout == Layout::Odd && !self.lowered.indented;
        let costs = swarm.as_deref().unwrap_or(&self.analysis.costs);
        let mut derivation = derive::Derivation::new(self, costs, source, options.start, scatters);
        derivation.run(rule, tokens);
        let (text, nodes) =
            (tokens::render(&self.lowered, derivation.pieces.iter()), derivation.pieces.len() as u32);
        let mut program = match derivation.crash {
            Some(crash) => Program::from_text(crash),
            None if self.lowered.indented && options.start == Start::File => {
                crate::text::disarrange(source, &text, options)
            }
            None => Program::from_text(text),
        };
        (program.start, program.nodes) = (options.start, nodes);
        program
    }
}
