//! Builds and runs a stored suite.

mod errors;
mod recipe;
mod trial;
mod verdicts;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_cemit::case::Script;
use casesmith_cemit::entry::{Entry, fingerprint};
pub use casesmith_cnative::coverage::{Count, FileCoverage, FunctionCoverage};
use casesmith_cnative::coverage::{Counts, Gcov};
use casesmith_cnative::{Bench, Instrument, NativeCompiler, Program, Watch, excerpt};
use casesmith_files::resolved;
use rayon::prelude::*;
use serde::Serialize;

pub use self::errors::{Confirmation, ErrorCheck};
pub(crate) use self::trial::{Trial, trial};
pub use self::verdicts::{Blame, TestResult, Verdict};
use crate::write::manifest::{self, Manifest};

pub struct Options {
    pub compiler: NativeCompiler,
    /// One of the other family, for the errors that only it can show.
    pub counterpart: Option<NativeCompiler>,
    /// The folder that holds `unity.c` and `unity.h`.
    pub unity: Option<PathBuf>,
    /// Given to every build, after the flags that the suite was written with.
    pub flags: Vec<String>,
    /// The longest that one program may run. A build may take ten times as long.
    pub time: Duration,
}

impl Options {
    fn given(&self) -> recipe::Given<'_> {
        recipe::Given { unity: self.unity.as_deref(), flags: &self.flags }
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    pub suites: Vec<SuiteCheck>,
    pub coverage: Vec<FileCoverage>,
    pub errors: Vec<ErrorCheck>,
    /// What could not be checked, and why.
    pub notes: Vec<String>,
    #[serde(skip)]
    counts: Counts,
}

/// The run of one test program.
#[derive(Clone, Debug, Default, Serialize)]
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
    /// Why it was not safe to run, if it was not.
    pub not_run: Option<String>,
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
    #[error("the suite in {} has no tests; `casesmith c gen` says why it wrote none", .0.display())]
    NoTests(PathBuf),
    #[error("no test was run: {0}")]
    NothingRun(String),
    #[error(transparent)]
    Manifest(#[from] manifest::Error),
    #[error(transparent)]
    Native(#[from] casesmith_cnative::Error),
}

impl Report {
    /// The coverage as a tracefile. `None` if none was measured.
    pub fn lcov(&self) -> Option<String> {
        (!self.coverage.is_empty()).then(|| crate::covered::lcov::write(&self.counts))
    }

    /// Whether every test passed, and no error is there to fix.
    pub fn is_clean(&self) -> bool {
        let is_fixed = |error: &ErrorCheck| error.confirmation == Confirmation::Gone;
        self.suites.iter().all(|suite| suite.blame.is_none()) && self.errors.iter().all(is_fixed)
    }
}

struct Checker<'a> {
    folder: PathBuf,
    manifest: &'a Manifest,
    options: &'a Options,
    bench: Bench,
}

/// Checks the suite in a folder, on the current rayon pool. It writes nothing into the folder.
pub fn check(folder: &Path, options: &Options) -> Result<Report, Error> {
    let manifest = read(folder)?;
    let bench =
        Bench::new(options.compiler.clone(), options.counterpart.clone(), options.time.saturating_mul(10))?
            .for_flags(manifest.suites.iter().map(|entry| &entry.flags[..]))?;
    let checker = Checker { folder: resolved(folder), manifest: &manifest, options, bench };
    let gcov = Gcov::find(&checker.bench)?;
    let with_tests: Vec<&Entry> =
        manifest.suites.iter().filter(|entry| !entry.test_files.is_empty()).collect();
    let reproducers =
        manifest.suites.iter().flat_map(|entry| entry.reproducers.iter().map(move |one| (entry, one)));
    let reproducers: Vec<_> = reproducers.collect();
    let (runs, errors): (Result<Vec<_>, Error>, Result<Vec<_>, Error>) = rayon::join(
        || with_tests.par_iter().map(|entry| checker.tests(entry, gcov.is_some())).collect(),
        || reproducers.par_iter().map(|(entry, reproducer)| checker.error(entry, reproducer)).collect(),
    );
    let (suites, programs): (Vec<_>, Vec<_>) = runs?.into_iter().unzip();
    let mut report = Report { suites, errors: errors?, ..Report::default() };
    let has_news = |suite: &SuiteCheck| {
        suite.blame.is_some() || suite.tests.iter().any(|test| test.verdict != Verdict::NotRun)
    };
    if report.errors.is_empty() && !report.suites.iter().any(has_news) {
        let danger = report.suites.iter().find_map(|suite| suite.not_run.clone());
        return Err(danger.map_or_else(|| Error::NoTests(folder.to_owned()), Error::NothingRun));
    }

    let included = with_tests.iter().flat_map(|entry| entry.measured());
    let files: BTreeSet<PathBuf> = included.map(|file| resolved(&checker.folder.join(file))).collect();
    if programs.iter().any(Option::is_some) {
        let gcov = gcov.ok_or_else(|| format!("found no gcov for {}", options.compiler));
        match gcov.and_then(|gcov| gcov.measure(&checker.bench, programs.iter().flatten(), &files)) {
            Ok(counts) => (report.coverage, report.counts) = (counts.by_file(), counts),
            Err(why) => report.notes.push(format!("no coverage: {why}")),
        }
    }
    report.notes.extend(checker.notes(&report.suites, &with_tests)?);
    Ok(report)
}

fn read(folder: &Path) -> Result<Manifest, Error> {
    if folder.is_file() {
        return Err(Error::NotAFolder(folder.to_owned()));
    }
    let manifest = Manifest::read(folder)?.ok_or_else(|| Error::NoSuite(folder.to_owned()))?;
    for entry in &manifest.suites {
        let linked =
            entry.linkages().flat_map(|linkage| &linkage.linked).map(|linked| linked.source.as_path());
        let files = entry.files().map(Path::new).chain([entry.source.as_path()]).chain(linked);
        if let Some(missing) = files.map(|file| folder.join(file)).find(|file| !file.is_file()) {
            return Err(Error::Missing(missing));
        }
    }
    Ok(manifest)
}

impl Checker<'_> {
    /// Also gives the program whose coverage counts, if it ran.
    fn tests(&self, entry: &Entry, with_coverage: bool) -> Result<(SuiteCheck, Option<Program>), Error> {
        let mut suite = SuiteCheck { file: entry.test_files[0].clone(), ..SuiteCheck::default() };
        let recipe = recipe::of_tests(&self.folder, entry, self.options.given())?;
        let blame = Some(self.blame(entry, &entry.test_files));
        let first = self.bench.own(if with_coverage { Instrument::Coverage } else { Instrument::Plain });
        let program = match self.bench.build(first, &recipe)? {
            Ok(program) => program,
            Err(output) if lacks_google_test(&output) => {
                return Err(Error::NoGoogleTest { compiler: self.options.compiler.to_string() });
            }
            Err(output) => {
                return Ok((SuiteCheck { build_error: Some(errors_in(&output)), blame, ..suite }, None));
            }
        };
        if let Some(danger) = danger(&self.bench, &program) {
            return Ok((
                SuiteCheck { tests: verdicts::none_run(entry), not_run: Some(danger), ..suite },
                None,
            ));
        }
        suite.tests = verdicts::read(entry, &self.bench.run(&program, &[], Watch::Tests, self.options.time)?);
        let all_pass = suite.tests.iter().all(|test| test.verdict == Verdict::Passed);
        let sanitized = self.bench.own(Instrument::Sanitizers);
        if all_pass && self.bench.offers(sanitized)? {
            suite.sanitizer_report = match self.bench.build(sanitized, &recipe)? {
                Ok(program) => {
                    let run = self.bench.run(&program, &[], Watch::Tests, self.options.time)?;
                    (!run.end.is_success())
                        .then(|| excerpt(&format!("the program {}\n{}", run.end, run.stderr)))
                }
                Err(output) => Some(errors_in(&output)),
            };
            suite.clean_under_sanitizers = Some(suite.sanitizer_report.is_none());
        }
        suite.blame = blame.filter(|_| !all_pass || suite.sanitizer_report.is_some());
        Ok((suite, Some(program)))
    }

    fn notes(&self, suites: &[SuiteCheck], entries: &[&Entry]) -> Result<Vec<String>, Error> {
        let not_run = suites
            .iter()
            .filter_map(|suite| Some(format!("{} was not run: {}", suite.file, suite.not_run.as_ref()?)));
        let mut notes: Vec<String> = not_run.collect();
        for file in entries.iter().flat_map(|entry| &entry.test_files) {
            let text = std::fs::read(self.folder.join(file)).unwrap_or_default();
            let count = String::from_utf8_lossy(&text).matches(Script::LEAK_CHECK_OFF).count();
            notes.extend(
                (count > 0).then(|| format!("the leak check is off in {count} of the tests of {file}")),
            );
        }
        if !self.bench.offers(self.bench.own(Instrument::Sanitizers))? {
            notes.push(format!(
                "{} has no sanitizers; name a compiler that has with --cc",
                self.options.compiler
            ));
        } else if !self.bench.checks_leaks() {
            notes.push("the leak check can't run here, since it needs `ptrace`".to_owned());
        }
        Ok(notes)
    }

    /// A surprise is casesmith's fault, unless something has changed since it made its prediction.
    fn blame(&self, entry: &Entry, files: &[String]) -> Blame {
        let has_changed = |path: &Path, then: Option<&String>| {
            std::fs::read(self.folder.join(path)).ok().map(|now| fingerprint(&now)).as_ref() != then
        };
        if entry.included.iter().any(|(source, then)| has_changed(source, Some(then))) {
            Blame::SourceChanged
        } else if files.iter().any(|file| has_changed(Path::new(file), self.manifest.files.get(file))) {
            Blame::TestEdited
        } else {
            Blame::Casesmith
        }
    }
}

/// Why the program must not run, if there is no sandbox and it could do harm.
fn danger(bench: &Bench, program: &Program) -> Option<String> {
    let lack = bench.lack_of_sandbox()?;
    let danger = match program.imports() {
        Some(names) => {
            format!("it can reach `{}`", names.iter().find(|name| casesmith_cemit::does_harm(name))?)
        }
        None => "what it calls is unknown".to_owned(),
    };
    Some(format!("{danger}, and {lack}"))
}

fn lacks_google_test(output: &str) -> bool {
    let signs = ["gtest/gtest.h: No such file", "'gtest/gtest.h' file not found", "cannot find -lgtest"];
    signs.iter().any(|sign| output.contains(sign))
}

fn errors_in(output: &str) -> String {
    let lines = output.lines().filter(|line| !line.contains(": warning: ") && !line.contains(": note: "));
    excerpt(&lines.collect::<Vec<_>>().join("\n"))
}
