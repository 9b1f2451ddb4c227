//! Cases in, files out: a test file for each source, and a reproducer for each error.

mod assertions;
mod body;
pub mod case;
pub mod entry;
mod file;
mod headers;
mod inclusion;
mod libc;
mod links;
mod outline;
pub mod paths;
mod stubs;
mod support;
mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cmodel::compile::{KLEE_HEADER, Source};
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cmodel::{literal, tokens};
use casesmith_llvm::{FunctionId, Module, Symbol};
use serde::{Deserialize, Serialize};

use self::entry::{Entry, Reproducer, TestName};
use self::file::{Test, TestFile};
use self::inclusion::{Inclusion, Sources};
use self::stubs::Stubs;
use self::warnings::{Trial, Warnings};
use crate::case::{Case, Fault};

/// Everything that goes into a folder.
pub struct Suite<'a> {
    pub module: &'a Module,
    /// In the order of the module's units.
    pub sources: &'a [Source],
    pub functions: &'a [(FunctionId, &'a [Case])],
    pub framework: Framework,
    /// The one that read the sources, to ask it for their headers and warnings.
    pub clang: &'a Compiler,
    pub names: &'a Names,
}

/// What the folder already calls things, so that a file keeps its name and takes no other source's.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// By unit. A source without one goes by its file's.
    pub stems: BTreeMap<usize, String>,
    /// The paths of other sources' files.
    pub taken: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    #[default]
    Plain,
    Unity,
    #[serde(rename = "gtest")]
    GoogleTest,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("an #include cannot name {}; rename it without quotes, line breaks or `??`", .0.display())]
    CannotInclude(PathBuf),
}

/// The files for one source, by their paths in the folder, and its entry in the manifest.
pub struct Output {
    pub files: BTreeMap<String, String>,
    pub entry: Entry,
    pub warnings: Vec<String>,
}

pub struct Writer<'a> {
    suite: &'a Suite<'a>,
    sources: Sources<'a>,
    folder: &'a Path,
}

impl<'a> Writer<'a> {
    pub fn new(suite: &'a Suite<'a>, folder: &'a Path) -> Self {
        let mut sources = Sources::new(suite.module, suite.sources, suite.clang);
        suite.names.stems.iter().for_each(|(&unit, stem)| sources.stems[unit].clone_from(stem));
        Self { suite, sources, folder }
    }

    pub fn outputs(&self) -> Result<Vec<Output>, Error> {
        let units: BTreeSet<usize> =
            self.suite.functions.iter().map(|(id, _)| self.suite.module[*id].unit).collect();
        units.into_iter().map(|unit| self.output(unit)).collect()
    }

    fn output(&self, unit: usize) -> Result<Output, Error> {
        let module = self.suite.module;
        let functions = self.suite.functions.iter().filter(|(id, _)| module[*id].unit == unit);
        let tests = functions.flat_map(|&(id, cases)| {
            cases.iter().map(move |case| Test { function: links::name(module, Symbol::Function(id)), case })
        });
        let (passing, mut failing): (Vec<_>, Vec<_>) = tests.partition(|test| test.case.error.is_none());
        let mut file = self.test_file(unit, passing, self.folder)?;
        let entry = Entry::new(self.folder, &self.sources, unit, &file.inclusion.units, self.suite.framework);
        let mut output = Output { files: BTreeMap::new(), entry, warnings: Vec::new() };
        output.files.extend(file.inclusion.klee_header.clone().map(|name| (name, KLEE_HEADER.to_owned())));
        if !file.tests.is_empty() {
            self.add_tests(&mut file, &self.sources.stems[unit], &mut output);
        }
        let mut places = BTreeSet::new();
        // The most direct call shows an error best.
        failing.sort_by_key(|test| test.case.error.as_ref().map(|fault| fault.stack.len()));
        for test in failing {
            let Some(fault) = &test.case.error else { continue };
            if places.insert((&fault.kind, &fault.file, fault.line)) {
                self.add_reproducer(unit, test, fault, &mut output)?;
            }
        }
        Ok(output)
    }

    fn test_file(&self, unit: usize, tests: Vec<Test<'a>>, folder: &Path) -> Result<TestFile<'a>, Error> {
        let stubs = Stubs::of(tests.iter().map(|test| test.case));
        let others = tests.iter().flat_map(|test| &test.case.script.units).copied().collect();
        let inclusion = Inclusion::new(&self.sources, unit, &others, &stubs, folder)?;
        let source =
            self.suite.sources[unit].path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(TestFile { source, tests, stubs, inclusion, warnings: Warnings::default() })
    }

    /// What a build command ends with, beside the user's own flags.
    fn build_suffix(file: &TestFile, entry: &Entry, to_folder: &str) -> String {
        let headers = file.inclusion.klee_header.as_ref().map(|_| format!(" -I{to_folder}"));
        let math = file.needs_math_library().then(|| " -lm".to_owned());
        let flags = (!entry.flags.is_empty()).then(|| " (and the source's own flags)".to_owned());
        [headers, math, flags].into_iter().flatten().collect()
    }

    fn add_tests(&self, file: &mut TestFile, stem: &str, Output { files, entry, warnings }: &mut Output) {
        let trial =
            Trial { clang: self.suite.clang, flags: &entry.flags, folder: self.folder, beside: files };
        let is_google_test = self.suite.framework == Framework::GoogleTest;
        let representatives = file.representatives();
        let all = std::mem::replace(&mut file.tests, representatives);
        let as_cpp =
            is_google_test.then(|| trial.as_cpp(&file.trial(true))).filter(|warnings| warnings.compiles);
        let is_cpp = as_cpp.is_some();
        file.warnings = as_cpp.unwrap_or_else(|| trial.as_c(&file.trial(false)));
        file.tests = all;
        warnings.extend(
            file.warnings
                .refusal
                .iter()
                .map(|error| format!("the tests of {} may not build: {error}", file.source)),
        );

        let suffix = Self::build_suffix(file, entry, ".");
        let (c, cpp) = (format!("test_{stem}.c"), format!("test_{stem}.cc"));
        let texts = match self.suite.framework {
            Framework::Plain => vec![(file.plain(&format!("Build with: cc {c}{suffix}")), c)],
            Framework::Unity => vec![(file.unity(&format!("Build with: cc {c} unity.c{suffix}")), c)],
            Framework::GoogleTest if is_cpp => {
                vec![(
                    file.google_test(&format!("Build with: c++ {cpp} -lgtest_main -lgtest -pthread{suffix}")),
                    cpp,
                )]
            }
            Framework::GoogleTest => {
                let bodies = format!("test_{stem}_bodies");
                let how = format!(
                    "Build with: cc -c {bodies}.c; c++ {cpp} {bodies}.o -lgtest_main -lgtest -pthread{suffix}"
                );
                let entry_point = format!("passes_{}_test", literal::identifier(stem));
                file.google_test_bridge(&how, &entry_point).into_iter().zip([cpp, bodies + ".c"]).collect()
            }
        };
        for (text, path) in texts {
            entry.test_files.push(path.clone());
            files.insert(path, text);
        }
        let name = |test: &Test| {
            let (suite, name) = TestFile::google_name(test);
            let name = if is_google_test { format!("{suite}.{name}") } else { file.c_name(test) };
            TestName { function: test.function.to_owned(), name }
        };
        entry.tests = file.tests.iter().map(name).collect();
    }

    fn add_reproducer(
        &self,
        unit: usize,
        test: Test<'a>,
        fault: &Fault,
        output: &mut Output,
    ) -> Result<(), Error> {
        let (function, case) = (test.function, test.case);
        let file = self.test_file(unit, vec![test], &self.folder.join("errors"))?;
        // Only such a function can have a namesake in another source.
        let is_private = function == "main"
            || self.suite.module.functions.iter().filter(|other| other.name == function).count() > 1;
        let source = if is_private { format!("{}_", self.sources.stems[unit]) } else { String::new() };
        let stem = format!("{source}{function}_{}_{}", fault.kind.replace('-', "_"), fault.line);
        let is_anothers = |stem: &str| self.suite.names.taken.contains(&format!("errors/{stem}.c"));
        let stem = if is_anothers(&stem) { format!("{}_{stem}", self.sources.stems[unit]) } else { stem };
        let is_taken =
            |stem: &str| is_anothers(stem) || output.files.contains_key(&format!("errors/{stem}.c"));
        let name = tokens::unused(&stem, is_taken) + ".c";
        let suffix = Self::build_suffix(&file, &output.entry, "..");
        let how = match fault.kind.as_str() {
            "uninitialized-read" => format!("Run under Valgrind, after: cc -g {name}{suffix}"),
            "signed-overflow" => {
                format!("Build with: cc -g -fsanitize=undefined,float-cast-overflow {name}{suffix}")
            }
            _ => format!("Build with: cc -g -fsanitize=address,undefined {name}{suffix}"),
        };
        let path = format!("errors/{name}");
        output.files.insert(path.clone(), file.reproducer(case, fault, &how));
        let at = paths::relative(self.folder, Path::new(&fault.file));
        let reproducer = Reproducer {
            path,
            function: function.to_owned(),
            kind: fault.kind.clone(),
            file: at,
            line: fault.line,
        };
        output.entry.reproducers.push(reproducer);
        Ok(())
    }
}
