//! Turns the runs that a sanitizer objects to into errors, each confirmed by its own reproducer.

use std::time::Duration;

use casesmith_cemit::case::Fault;
use casesmith_cnative::evidence::{self, Claim, Seen};
use casesmith_cnative::{Bench, Instrument, Recipe, Unit, Watch, excerpt, shown};

use crate::link::here;
use crate::runner::{self, Run, Stop};
use crate::simplify::Simplifier;
use crate::witness::Lab;
use crate::{Invocation, Result, Suite, print};

const RUNS_TO_SIMPLIFY: usize = 100;
const LONGEST_RUN: Duration = Duration::from_secs(20);

/// A crash that gets no reproducer.
#[derive(Clone, Debug)]
pub struct Unconfirmed {
    /// Its kind is `crash` if it is none of those that casesmith knows.
    pub fault: Fault,
    pub given: Invocation,
    pub reason: String,
}

/// What tells the error that a run under the sanitizers has met from others: its place, and mostly its kind.
pub fn signature(run: &Run) -> Option<String> {
    let report = String::from_utf8_lossy(run.outcome.errors.as_deref()?);
    if run.outcome.status == 0 && run.stop == Stop::Exited {
        return None;
    } else if let Some((before, _)) = report.split_once(": runtime error: ") {
        return before.rsplit(['\n', '/']).next().map(str::to_owned);
    }
    let (_, rest) = report.split_once("ERROR: AddressSanitizer: ")?;
    let frame = rest.lines().filter(|line| line.starts_with('@') && !line.contains(".so")).take(2);
    let places: Vec<_> = frame.filter_map(|line| line.split('@').nth(1)).collect();
    let kind = rest.split_whitespace().next()?;
    Some(format!("{kind} {}", if kind == "stack-overflow" { String::new() } else { places.join(" ") }))
}

/// The shortest and plainest invocation that meets the same error, and on its way does nothing that a test may not.
pub fn simplified(lab: &Lab, signature: &str, given: &Invocation) -> Result<Invocation> {
    let mut check = |new: &Invocation| {
        Ok(!matches!(lab.runner.run(new, 0)?.stop, Stop::Refused(_))
            && lab.fault(new)?.as_deref() == Some(signature))
    };
    let budget = if lab.sanitized.is_some() { RUNS_TO_SIMPLIFY } else { 0 };
    let mut simplifier = Simplifier::new(given.clone(), budget, lab.uses_paths, &mut check);
    simplifier.shrink()?;
    simplifier.reword()?;
    Ok(simplifier.best)
}

/// Builds and runs the reproducer. `None` if it meets nothing.
pub fn confirm(
    bench: &Bench,
    suite: &Suite,
    given: &Invocation,
) -> Result<Option<std::result::Result<Fault, Unconfirmed>>> {
    let crash = |message: &str| Fault {
        kind: "crash".into(),
        file: suite.sources[0].0.clone(),
        message: message.into(),
        ..Fault::default()
    };
    let unconfirmed =
        |fault, reason: String| Ok(Some(Err(Unconfirmed { fault, given: given.clone(), reason })));
    let build = bench.own(Instrument::Sanitizers);
    if !bench.offers(build)? {
        return unconfirmed(
            crash("the program is killed by a signal"),
            evidence::lack_of_tools("out-of-bounds"),
        );
    }
    let path = bench.write(&print::reproducer(suite, given, ""))?;
    let units = [vec![Unit { path: path.clone(), flags: Vec::new() }], runner::plain_units(suite)].concat();
    let recipe =
        Recipe { directory: here(), units, link_flags: runner::link_flags(suite), ..Recipe::default() };
    let program = match bench.build(build, &recipe)? {
        Ok(program) => program,
        Err(output) => {
            return unconfirmed(
                crash("a sanitizer objects"),
                format!("its reproducer does not build: {}", excerpt(&output)),
            );
        }
    };
    let run = bench.run(&program, &[], Watch::FirstError, LONGEST_RUN)?;
    let Some(Seen { kind, message, place }) = evidence::first_error(&run.stderr, &program, &path) else {
        return Ok(None);
    };
    let Some((file, line)) = place else {
        return unconfirmed(crash(&message), "the report names no line of the sources".into());
    };
    let fault = Fault { file: shown(&file).display().to_string(), line, ..crash(&message) };
    let Some(kind) = kind else {
        return unconfirmed(fault, "it is of a kind that casesmith writes no reproducer for".into());
    };
    let (fault, claim) =
        (Fault { kind: kind.into(), ..fault }, Claim { kind, file: &file, line: Some(line), program: &path });
    match evidence::look(bench, &program, &[], claim, LONGEST_RUN)? {
        evidence::Outcome::Confirmed(_) => Ok(Some(Ok(fault))),
        _ => unconfirmed(fault, "a second run does not show it".into()),
    }
}
