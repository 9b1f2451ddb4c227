//! Runs a reproducer under a tool that can see its kind of error.

use std::path::PathBuf;

use casesmith_cemit::paths;
use casesmith_cmodel::toolchain::installed_clang;
use casesmith_process::Finished;
use serde::Serialize;

use super::build::{Builder, SANITIZERS};
use super::{Blame, Error, verdicts};
use crate::write::manifest::{Entry, Reproducer};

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
    /// No tool here can see this kind of error.
    Unconfirmed,
    /// A tool that can see it did not. That is casesmith's fault.
    NotReproduced,
    /// The code has changed, and the error is no longer there.
    Gone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tool {
    Sanitizers,
    MemorySanitizer,
    Valgrind,
    /// Only an error that ends the program shows.
    Nothing,
}

/// What the tools print for each kind, or the signal with which it ends a program.
fn signs(kind: &str) -> &'static [&'static str] {
    match kind {
        "out-of-bounds" => &[
            "buffer-overflow",
            "buffer-underflow",
            "out of bounds",
            "insufficient space",
            "negative-size-param",
            "unknown-crash",
            "use-after-scope",
            "use-after-poison",
            "param-overlap",
            "variable length array bound",
            "Invalid read",
            "Invalid write",
            "SEGV",
            "SIGBUS",
        ],
        "null-dereference" => &["null pointer", "SEGV"],
        "use-after-free" => &["use-after-", "free'd", "null pointer"],
        "invalid-free" => {
            &["double-free", "attempting free", "bad-free", "Invalid free", "double free", "free(): ", "SEGV"]
        }
        "division-by-zero" => &["division by zero", "FPE"],
        "signed-overflow" => &["cannot be represented", "outside the range of representable", "FPE"],
        "invalid-shift" => &["shift exponent", "left shift of"],
        "uninitialized-read" => &["use-of-uninitialized-value", "uninitialised", "not a valid value"],
        "assertion" => &["Assertion", "SIGABRT"],
        "abort" => &["SIGABRT", "SIGILL", "SIGTRAP", "unreachable program point"],
        "leak" => &["detected memory leaks", "definitely lost"],
        _ => &[],
    }
}

/// The tools that can see a kind of error, best first.
fn tools(kind: &str) -> &'static [Tool] {
    match kind {
        "uninitialized-read" => &[Tool::Valgrind, Tool::MemorySanitizer],
        "assertion" | "abort" => &[Tool::Nothing, Tool::Sanitizers],
        "signed-overflow" | "invalid-shift" => &[Tool::Sanitizers],
        _ => &[Tool::Sanitizers, Tool::Valgrind],
    }
}

pub fn confirm(
    builder: &Builder,
    entry: &Entry,
    reproducer: &Reproducer,
    blame: Blame,
) -> Result<ErrorCheck, Error> {
    let Reproducer { path, function, kind, file, line } = reproducer.clone();
    let (confirmation, evidence) = look(builder, entry, reproducer, blame)?;
    let file = paths::shown(&builder.folder.join(file));
    Ok(ErrorCheck { reproducer: path, function, kind, file, line, confirmation, evidence })
}

fn look(
    builder: &Builder,
    entry: &Entry,
    reproducer: &Reproducer,
    blame: Blame,
) -> Result<(Confirmation, String), Error> {
    let wanted = if reproducer.kind == "uninitialized-read" {
        "Valgrind, or a clang with MemorySanitizer"
    } else {
        "a compiler with sanitizers"
    };
    let mut outcome = (Confirmation::Unconfirmed, format!("confirming it takes {wanted}"));
    let mut plan =
        tools(&reproducer.kind).iter().map(|&tool| (tool, builder.compiler().to_vec())).collect::<Vec<_>>();
    // gcc folds some arithmetic away before its sanitizer sees it, and has no MemorySanitizer.
    let second_opinion =
        plan.iter().map(|step| step.0).find(|tool| matches!(tool, Tool::Sanitizers | Tool::MemorySanitizer));
    plan.extend(second_opinion.zip(installed_clang()).map(|(tool, clang)| (tool, vec![clang.into()])));
    plan.push((Tool::Nothing, builder.compiler().to_vec()));
    for (tool, compiler) in plan {
        let (flags, runner): (&[&str], &[&str]) = match tool {
            Tool::Sanitizers => (&[SANITIZERS, "-fno-builtin"], &[]),
            Tool::MemorySanitizer => (&["-fsanitize=memory", "-fno-builtin"], &[]),
            // Older versions of Valgrind can't read DWARF 5.
            Tool::Valgrind => (&["-gdwarf-4", "-fno-builtin"], &["valgrind", "-q", "--leak-check=full"]),
            Tool::Nothing => (&[], &[]),
        };
        let is_there = match tool {
            Tool::Sanitizers if compiler == builder.compiler() => builder.has_sanitizers,
            Tool::Sanitizers | Tool::MemorySanitizer => builder.try_out(&compiler, flags)?.is_ok(),
            Tool::Valgrind => which::which("valgrind").is_ok(),
            Tool::Nothing => true,
        };
        if !is_there {
            continue;
        }
        let program =
            match builder.build(&compiler, entry, &[builder.folder.join(&reproducer.path)], flags, &[])? {
                Ok(program) => program,
                Err(output) if blame == Blame::Casesmith => return Ok((Confirmation::NotReproduced, output)),
                Err(output) => return Ok((Confirmation::Unconfirmed, output)),
            };
        let run = builder.run(&program, runner)?;
        if let Some(evidence) = evidence(&run, &reproducer.kind) {
            return Ok((Confirmation::Confirmed, evidence));
        }
        if outcome.0 == Confirmation::Unconfirmed && tools(&reproducer.kind).contains(&tool) {
            outcome = if blame == Blame::Casesmith {
                (
                    Confirmation::NotReproduced,
                    verdicts::excerpt(&format!("the program {}\n{}", run.end, run.stderr)),
                )
            } else {
                (Confirmation::Gone, "the reproducer no longer provokes it".to_owned())
            };
        }
    }
    Ok(outcome)
}

fn evidence(run: &Finished, kind: &str) -> Option<String> {
    let ending = format!("the program {}", run.end);
    let line = run
        .stderr
        .lines()
        .chain([ending.as_str()])
        .find(|line| signs(kind).iter().any(|sign| line.contains(sign)))?;
    // Process ids, addresses and full paths would make each run's report differ.
    let line = ["runtime error: ", "ERROR: ", "WARNING: ", "== "]
        .iter()
        .find_map(|mark| line.split_once(mark))
        .map_or(line, |split| split.1);
    let line = line.find("Assertion").map_or(line, |start| &line[start..]);
    let end = [" on address", " on unknown address", " on 0x", " at pc", ": 0x", " 0x"]
        .iter()
        .filter_map(|mark| line.find(mark))
        .min();
    Some(line[..end.unwrap_or(line.len())].trim().to_owned())
}
