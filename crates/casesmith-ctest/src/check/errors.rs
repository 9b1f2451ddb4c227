//! Runs a reproducer, to see whether its error is still there.

use std::path::PathBuf;

use casesmith_cemit::entry::{Entry, Reproducer};
use casesmith_cnative::evidence::{self, Claim, Outcome};
use casesmith_cnative::excerpt;
use serde::Serialize;

use super::{Blame, Checker, Error, danger, recipe};

#[derive(Clone, Debug, Serialize)]
pub struct ErrorCheck {
    pub reproducer: String,
    pub function: String,
    pub kind: String,
    pub file: PathBuf,
    pub line: u32,
    pub confirmation: Confirmation,
    /// The tool's own words, or why there are none.
    pub evidence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Confirmation {
    Confirmed,
    /// No tool here can see this kind of error, or the changed code now fails in another way.
    Unconfirmed,
    /// A tool that can see it did not. That is casesmith's fault.
    NotReproduced,
    /// The code has changed, and the error is no longer there.
    Gone,
}

impl Checker<'_> {
    pub(super) fn error(&self, entry: &Entry, reproducer: &Reproducer) -> Result<ErrorCheck, Error> {
        let (confirmation, evidence) = self.look(entry, reproducer)?;
        let Reproducer { path, function, kind, file, line, .. } = reproducer.clone();
        let file = casesmith_cnative::shown(&self.folder.join(file));
        Ok(ErrorCheck { reproducer: path, function, kind, file, line, confirmation, evidence })
    }

    fn look(&self, entry: &Entry, reproducer: &Reproducer) -> Result<(Confirmation, String), Error> {
        let files = std::slice::from_ref(&reproducer.path);
        let blame = self.blame(entry, files);
        let recipe =
            recipe::of_program(&self.folder, entry, files, &reproducer.linkage, self.options.given());
        let claim = Claim {
            kind: &reproducer.kind,
            file: &self.folder.join(&reproducer.file),
            line: (blame != Blame::SourceChanged).then_some(reproducer.line),
            program: &recipe.units[0].path,
        };
        let is_ours = blame == Blame::Casesmith;
        let surprise = if is_ours { Confirmation::NotReproduced } else { Confirmation::Unconfirmed };
        let mut first = None;
        for build in evidence::builds(&self.bench, &reproducer.kind) {
            let verdict = match self.bench.build(build?, &recipe)? {
                Err(output) => (surprise, excerpt(&output)),
                Ok(program) => match danger(&self.bench, &program) {
                    Some(danger) => return Ok((Confirmation::Unconfirmed, danger)),
                    None => match evidence::look(&self.bench, &program, &[], claim, self.options.time)? {
                        Outcome::Confirmed(words) => return Ok((Confirmation::Confirmed, words)),
                        Outcome::SomethingElse(other) => {
                            (surprise, format!("it meets something else: {other}"))
                        }
                        Outcome::Nothing if is_ours => (surprise, "no sanitizer reports anything".to_owned()),
                        Outcome::Nothing => {
                            (Confirmation::Gone, "the reproducer no longer provokes it".to_owned())
                        }
                    },
                },
            };
            first.get_or_insert(verdict);
        }
        Ok(first.unwrap_or_else(|| (Confirmation::Unconfirmed, evidence::lack_of_tools(&reproducer.kind))))
    }
}
