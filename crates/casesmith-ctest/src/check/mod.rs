//! Builds and runs a written suite natively, which is the judge of everything that the executor predicted.

mod build;
mod confirm;
mod coverage;
mod verdicts;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_cemit::case::Script;
use rayon::prelude::*;
use serde::Serialize;

use self::build::{Builder, SANITIZERS};
pub use self::confirm::{Confirmation, ErrorCheck};
use self::coverage::Counts;
pub use self::coverage::{Count, FileCoverage, FunctionCoverage};
pub use self::verdicts::{Blame, TestResult, Verdict};
use crate::write::manifest::{self, Entry, Manifest, fingerprint};

pub struct Options {
    /// The command of the C compiler.
    pub compiler: Vec<OsString>,
    /// The folder that holds `unity.c` and `unity.h`.
    pub unity: Option<PathBuf>,
    /// Given to every build, after the flags that the suite was written with.
    pub flags: Vec<String>,
    /// The longest that one program may run. A build may take ten times as long.
    pub time: Duration,
}

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub suites: Vec<SuiteCheck>,
    pub coverage: Vec<FileCoverage>,
    pub errors: Vec<ErrorCheck>,
    /// What could not be checked, and why.
    pub notes: Vec<String>,
}

/// The run of one test program.
#[derive(Clone, Debug, Serialize)]
pub struct SuiteCheck {
    pub file: String,
    pub tests: Vec<TestResult>,
    /// What the compiler said, if the file does not build.
    pub build_error: Option<String>,
    /// `None` if the compiler has no sanitizers.
    pub clean_under_sanitizers: Option<bool>,
    pub sanitizer_report: Option<String>,
    /// Who answers for a failure, if there is one.
    pub blame: Option<Blame>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{folder} holds no suite; write one with `casesmith c gen FILE --out {folder}`", folder = .0.display())]
    NoSuite(PathBuf),
    #[error("{} is a file; give the folder that `casesmith c gen --out` wrote", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} is missing; write the suite again with `casesmith c gen`", .0.display())]
    Missing(PathBuf),
    #[error("the suite uses Unity; name the folder that holds unity.c and unity.h with --unity or UNITY_DIR")]
    NoUnity,
    #[error(
        "the suite uses GoogleTest, which {compiler} cannot find; install it, such as with `apt install libgtest-dev`"
    )]
    NoGoogleTest { compiler: String },
    #[error(
        "{compiler} cannot build a program; install gcc or clang, or name a compiler with --cc\n{output}"
    )]
    BrokenCompiler { compiler: String, output: String },
    #[error(
        "{compiler} failed, so nothing is known of the suite; try again, or name another with --cc\n{output}"
    )]
    CompilerFailed { compiler: String, output: String },
    #[error("cannot write a temporary file: {0}; make room, or name another folder in TMPDIR")]
    Scratch(std::io::Error),
    #[error(transparent)]
    Manifest(#[from] manifest::Error),
    #[error(transparent)]
    Process(#[from] casesmith_process::Error),
}

impl Report {
    /// Whether every test passed, and no error is there to fix.
    pub fn is_clean(&self) -> bool {
        let is_fixed = |error: &ErrorCheck| error.confirmation == Confirmation::Gone;
        self.suites.iter().all(|suite| suite.blame.is_none()) && self.errors.iter().all(is_fixed)
    }
}

/// The words of a command such as `clang-19` or `zig cc`, if its program is there.
pub fn compiler_named(command: &str) -> Option<Vec<OsString>> {
    let words = if Path::new(command).is_file() { vec![command.to_owned()] } else { shlex::split(command)? };
    let (program, arguments) = words.split_first()?;
    let program = std::path::absolute(which::which(program).ok()?).ok()?;
    Some([program.into_os_string()].into_iter().chain(arguments.iter().map(OsString::from)).collect())
}

/// Checks the suite in a folder, on the current rayon pool. It writes nothing into the folder.
pub fn check(folder: &Path, options: &Options) -> Result<Report, Error> {
    if folder.is_file() {
        return Err(Error::NotAFolder(folder.to_owned()));
    }
    let manifest = Manifest::read(folder)?.ok_or_else(|| Error::NoSuite(folder.to_owned()))?;
    for entry in &manifest.suites {
        let files = entry.files().map(Path::new).chain([entry.source.as_path()]);
        if let Some(missing) = files.map(|file| folder.join(file)).find(|file| !file.is_file()) {
            return Err(Error::Missing(missing));
        }
    }
    let builder = Builder::new(folder, options)?;
    let with_tests: Vec<&Entry> =
        manifest.suites.iter().filter(|entry| !entry.test_files.is_empty()).collect();
    let reproducers: Vec<_> = manifest
        .suites
        .iter()
        .flat_map(|entry| entry.reproducers.iter().map(move |reproducer| (entry, reproducer)))
        .collect();
    let (runs, errors): (Result<Vec<_>, Error>, Result<Vec<_>, Error>) = rayon::join(
        || with_tests.par_iter().map(|entry| run_suite(&builder, &manifest, entry)).collect(),
        || {
            let confirm = |&(entry, reproducer): &(&Entry, &manifest::Reproducer)| {
                let blame = blame(folder, &manifest, entry, std::slice::from_ref(&reproducer.path));
                confirm::confirm(&builder, entry, reproducer, blame)
            };
            reproducers.par_iter().map(confirm).collect()
        },
    );
    let mut report = Report { suites: Vec::new(), coverage: Vec::new(), errors: errors?, notes: Vec::new() };
    let mut counts = Counts::default();
    for (suite, coverage) in runs? {
        match coverage {
            Ok(coverage) => counts.add(coverage),
            Err(why) => report.notes.push(format!("no coverage for {}: {why}", suite.file)),
        }
        report.suites.push(suite);
    }
    for file in with_tests.iter().flat_map(|entry| &entry.test_files) {
        let text = std::fs::read(folder.join(file)).unwrap_or_default();
        let count = String::from_utf8_lossy(&text).matches(Script::IGNORE_LEAKS).count();
        report.notes.extend((count > 0).then(|| {
            format!("the leak check is off in {count} of the tests of {file}; `c gen --leaks` reports what the code loses")
        }));
    }
    report.coverage = counts.by_file();
    if !builder.has_sanitizers {
        report
            .notes
            .push(format!("{} has no sanitizers; name a compiler that has with --cc", builder.name()));
    }
    Ok(report)
}

fn run_suite(
    builder: &Builder,
    manifest: &Manifest,
    entry: &Entry,
) -> Result<(SuiteCheck, Result<Counts, String>), Error> {
    let mut suite = SuiteCheck {
        file: entry.test_files[0].clone(),
        tests: Vec::new(),
        build_error: None,
        clean_under_sanitizers: None,
        sanitizer_report: None,
        blame: None,
    };
    let instrumented = if builder.gcov.is_some() { &["--coverage"][..] } else { &[] };
    let coverage = match builder.build_tests(entry, instrumented)? {
        Ok(program) => {
            suite.tests = verdicts::read(entry, &builder.run(&program, &[])?);
            coverage::measure(builder, entry, &program)
        }
        Err(diagnostics) => {
            suite.build_error = Some(diagnostics);
            Err("it does not build".to_owned())
        }
    };
    let all_pass =
        suite.build_error.is_none() && suite.tests.iter().all(|test| test.verdict == Verdict::Passed);
    if all_pass && builder.has_sanitizers {
        suite.sanitizer_report =
            match builder.build_tests(entry, &[SANITIZERS, "-fno-sanitize-recover=all"])? {
                Ok(program) => {
                    let run = builder.run(&program, &[])?;
                    (!run.end.is_success())
                        .then(|| verdicts::excerpt(&format!("the program {}\n{}", run.end, run.stderr)))
                }
                Err(diagnostics) => Some(diagnostics),
            };
        suite.clean_under_sanitizers = Some(suite.sanitizer_report.is_none());
    }
    if !all_pass || suite.sanitizer_report.is_some() {
        suite.blame = Some(blame(&builder.folder, manifest, entry, &entry.test_files));
    }
    Ok((suite, coverage))
}

/// A surprise is casesmith's fault, unless something has changed since it made its prediction.
fn blame(folder: &Path, manifest: &Manifest, entry: &Entry, files: &[String]) -> Blame {
    let has_changed = |path: &Path, then: Option<&String>| {
        std::fs::read(folder.join(path)).ok().map(|now| fingerprint(&now)).as_ref() != then
    };
    if entry.included.iter().any(|(source, then)| has_changed(source, Some(then))) {
        Blame::SourceChanged
    } else if files.iter().any(|file| has_changed(Path::new(file), manifest.files.get(file))) {
        Blame::TestEdited
    } else {
        Blame::Casesmith
    }
}
