//! `casesmith c check`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use casesmith_cmodel::literal::visible;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cnative::NativeCompiler;
use casesmith_ctest::check::{self, Blame, Confirmation, Count, ErrorCheck, Report, SuiteCheck, Verdict};
use clap::Args;

use crate::Host;
use crate::options::{Format, Jobs, parse_time, print_json};
use crate::outcome::Outcome;
use crate::report::save;
use crate::streams;

#[derive(Args)]
#[command(after_help = "\
Examples:
  casesmith c check tests
  casesmith c check tests --cc clang -- -DNDEBUG
  casesmith c check tests --unity vendor/unity --format json
  casesmith c check tests --junit junit.xml --lcov lcov.info

The status is 0 if every test passes and no error is left to fix, 1 if not, and 2 if the call is wrong or
no test ran.")]
pub struct Arguments {
    /// The folder that `c gen --out` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The C compiler [default: $CC, else cc, gcc, clang or the clang that `c gen` uses]
    #[arg(long, value_name = "COMMAND")]
    cc: Option<String>,
    /// The folder that holds Unity's unity.c and unity.h [default: `$UNITY_DIR`]
    #[arg(long, value_name = "DIR")]
    unity: Option<PathBuf>,
    /// The longest that one test program or reproducer may run; a build may take ten times as long
    #[arg(long, value_name = "T", default_value = "1m", value_parser = parse_time)]
    time: Duration,
    #[command(flatten)]
    jobs: Jobs,
    /// Write each test's verdict as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the coverage as an lcov tracefile
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// More compiler and linker flags, beside those that the suite was written with
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub fn run(arguments: Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let python = host.python.as_deref();
    let compiler = NativeCompiler::find(arguments.cc.as_deref(), None, python)?;
    let options = check::Options {
        counterpart: compiler.counterpart(Compiler::find(python).ok().as_ref()),
        compiler,
        unity: arguments.unity.or_else(|| std::env::var_os("UNITY_DIR").map(PathBuf::from)),
        flags: arguments.flags,
        time: arguments.time,
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(arguments.jobs.count()).build()?;
    let report = pool.install(|| check::check(&arguments.folder, &options))?;
    for note in &report.notes {
        writeln!(streams::stderr(), "warning: {}", visible(note))?;
    }
    // Neither a reader that has gone nor a file that can't be written may cost the user the other.
    let junit = arguments.junit.iter().try_for_each(|path| {
        save(path, &casesmith_report::junit(&casesmith_report::suites_of_check(&report, &arguments.folder))?)
    });
    let lcov = arguments.lcov.iter().try_for_each(|path| {
        save(
            path,
            &report.lcov().with_context(|| format!("no coverage was measured for {}", path.display()))?,
        )
    });
    match arguments.format {
        Format::Json => print_json(&report)?,
        Format::Text => {
            lines(&report).iter().try_for_each(|line| writeln!(streams::stdout(), "{}", visible(line)))?;
        }
    }
    junit.and(lcov)?;
    Ok(if report.is_clean() { Outcome::NothingFound } else { Outcome::Found })
}

fn lines(report: &Report) -> Vec<String> {
    let mut paragraphs: Vec<Vec<String>> = report.suites.iter().map(suite).collect();
    let share = |count: Count| match (count.covered * 1000).checked_div(count.total) {
        Some(permille) => format!("{}.{}% of {}", permille / 10, permille % 10, count.total),
        None => "none".to_owned(),
    };
    let coverage = report.coverage.iter().map(|file| {
        format!("{}: lines {}, branches {}", file.file.display(), share(file.lines), share(file.branches))
    });
    paragraphs.push(coverage.collect());
    paragraphs.push(report.errors.iter().flat_map(error).collect());
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join(&String::new())
}

fn indented(text: &str) -> impl Iterator<Item = String> {
    text.lines().map(|line| format!("    {line}"))
}

fn suite(suite: &SuiteCheck) -> Vec<String> {
    let count = |verdict| suite.tests.iter().filter(|test| test.verdict == verdict).count();
    let mut summary = format!("{} passed, {} failed", count(Verdict::Passed), count(Verdict::Failed));
    if count(Verdict::NotRun) > 0 {
        summary = format!("{summary}, {} not run", count(Verdict::NotRun));
    }
    let summary = match suite.clean_under_sanitizers {
        _ if suite.build_error.is_some() => "does not build".to_owned(),
        Some(true) => summary + ", clean under the sanitizers",
        Some(false) => summary + ", but the sanitizers object",
        None => summary,
    };
    let mut lines = vec![format!("{}: {summary}", suite.file)];
    lines.extend(suite.build_error.iter().chain(&suite.sanitizer_report).flat_map(|text| indented(text)));
    for test in suite.tests.iter().filter(|test| test.verdict == Verdict::Failed) {
        lines.push(format!("  FAIL {}", test.name));
        lines.extend(test.output.iter().flat_map(|text| indented(text)));
    }
    lines.extend(suite.blame.map(|blame| {
        String::from(match blame {
            Blame::Casesmith if suite.sanitizer_report.is_some() => {
                "  casesmith did not predict this. It is a bug in the code of a kind that casesmith does not\n  \
                 look for, or casesmith's fault if the report is about the test's own statements."
            }
            Blame::Casesmith => {
                "  This is casesmith's fault: it predicted otherwise for these same sources. Please report it,\n  \
                 unless the compiler's flags have changed since."
            }
            Blame::SourceChanged => "  The sources have changed since the tests were written.",
            Blame::TestEdited => "  The test file has been edited since it was written.",
        })
    }));
    lines.iter().flat_map(|text| text.lines()).map(str::to_owned).collect()
}

fn error(error: &ErrorCheck) -> Vec<String> {
    let ErrorCheck { kind, line, function, reproducer, evidence, .. } = error;
    let verdict = match error.confirmation {
        Confirmation::Confirmed => "confirmed",
        Confirmation::Unconfirmed => "unconfirmed",
        Confirmation::NotReproduced => "NOT reproduced, which is casesmith's fault",
        Confirmation::Gone => "gone, since the code changed",
    };
    let heading = format!("{kind} at {}:{line}, from {function}: {verdict}", error.file.display());
    [heading].into_iter().chain(indented(evidence)).chain(indented(reproducer)).collect()
}
