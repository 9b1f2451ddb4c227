//! Builds the tests as a user would, with no runner around them, and runs them.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use casesmith_cemit::FrameworkId;
use casesmith_cemit::frameworks::Line;
use casesmith_cnative::coverage::{Counts, Gcov};
use casesmith_cnative::{Bench, Instrument, Recipe, Unit, Watch, excerpt};
use casesmith_files::resolved;

use crate::link::{for_search, here};
use crate::{Error, Result, Suite, Test, print, runner};

const LONGEST_RUN: Duration = Duration::from_mins(2);

pub struct Judgement {
    /// What each failing test printed, by its name.
    pub failures: BTreeMap<String, String>,
    /// Of the tested sources, or why there are none.
    pub counts: std::result::Result<Counts, String>,
}

pub fn judge(bench: &Bench, suite: &Suite, tests: &[&Test]) -> Result<Judgement> {
    let (framework, gcov) = (FrameworkId::default(), Gcov::find(bench)?);
    let counting: Vec<String> = gcov.iter().map(|_| "--coverage".into()).collect();
    let mut units = runner::plain_units(suite);
    units.truncate(suite.tested);
    for unit in &mut units {
        unit.flags.extend_from_slice(&counting);
    }
    let headers = suite.headers.iter().map(|header| resolved(header.as_ref()));
    let files: BTreeSet<_> = units.iter().map(|unit| resolved(&unit.path)).chain(headers).collect();
    let file = Unit { path: bench.write(&print::test_file(suite, tests, framework, ""))?, flags: Vec::new() };
    // The sources that are only linked need not be compiled once more.
    let linked = (suite.tested..suite.sources.len()).map(|index| for_search(&suite.source(index)));
    let recipe = Recipe {
        directory: here(),
        units,
        framework: linked.chain([file]).collect(),
        helpers: vec![runner::NO_FEEDBACK],
        link_flags: [runner::link_flags(suite), counting].concat(),
    };
    let program = bench.build(bench.own(Instrument::Plain), &recipe)?;
    let program = program
        .map_err(|output| Error::Untestable(format!("its tests do not build: {}", excerpt(&output))))?;
    let run = bench.run(&program, &[], Watch::Tests, LONGEST_RUN)?;

    let ending = format!("the test program {}: {}", run.end, excerpt(&run.stderr));
    let mut failures: BTreeMap<_, _> = tests.iter().map(|test| (test.name.clone(), ending.clone())).collect();
    let mut printed = String::new();
    for line in String::from_utf8_lossy(&run.stdout).lines() {
        match framework.read(line) {
            Line::Verdict { test, passed, .. } => {
                let (name, why) = (&test["test_".len()..], std::mem::take(&mut printed));
                _ = if passed { failures.remove(name) } else { failures.insert(name.into(), excerpt(&why)) };
            }
            _ => printed.extend([line.split_once(": ").map_or(line, |(_, message)| message), "\n"]),
        }
    }
    let gcov = gcov.ok_or_else(|| "found no gcov for the compiler".to_owned());
    Ok(Judgement { failures, counts: gcov.and_then(|gcov| gcov.take(bench, &program, &files)) })
}
