//! Puts together the files of each source.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cmodel::compile::Source;
use casesmith_cmodel::tokens;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_files::relative;
use casesmith_llvm::{FunctionId, Module, Symbol};
use rayon::prelude::*;

use crate::build_line::BuildLine;
use crate::case::{Case, Fault};
use crate::entry::{Entry, Reproducer, TestName, fingerprint};
use crate::file::{Test, TestFile};
use crate::frameworks::ceedling;
use crate::warnings::Trial;
use crate::{Error, FrameworkId, Preprocessing, Sources, links, portable};

/// Everything that goes into a folder.
pub struct Suite<'a> {
    pub module: &'a Module,
    /// In the order of the module's units.
    pub sources: &'a [Source],
    pub functions: &'a [(FunctionId, &'a [Case])],
    pub framework: FrameworkId,
    /// The one that read the sources, to ask it for their headers and warnings.
    pub clang: &'a Compiler,
    pub preprocessing: &'a Preprocessing,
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
        let mut sources = Sources::new(suite.module, suite.sources, suite.clang, suite.preprocessing);
        suite.names.stems.iter().for_each(|(&unit, stem)| sources.stems[unit].clone_from(stem));
        Self { suite, sources, folder }
    }

    pub fn outputs(&self) -> Result<Vec<Output>, Error> {
        let units: BTreeSet<usize> =
            self.suite.functions.iter().map(|(id, _)| self.suite.module[*id].unit).collect();
        let mut outputs: Vec<_> = units.par_iter().map(|&unit| self.tests(unit)).collect::<Result<_, _>>()?;
        let mut taken = self.suite.names.taken.clone();
        for (&unit, output) in units.iter().zip(&mut outputs) {
            let mut failing: Vec<_> =
                self.tests_of(unit).filter_map(|test| Some((test, test.case.error.as_ref()?))).collect();
            // The most direct call shows an error best.
            failing.sort_by_key(|(_, fault)| fault.stack.len());
            let mut places = BTreeSet::new();
            failing.retain(|(_, fault)| places.insert((&fault.kind, &fault.file, fault.line)));
            for (test, fault) in failing {
                let path = self.reproducer_path(unit, test, fault, &taken);
                taken.insert(path.clone());
                self.add_reproducer(unit, test, fault, path, output)?;
            }
        }
        Ok(outputs)
    }

    fn tests_of(&self, unit: usize) -> impl Iterator<Item = Test<'a>> {
        let module = self.suite.module;
        let functions = self.suite.functions.iter().filter(move |(id, _)| module[*id].unit == unit);
        functions.flat_map(move |&(id, cases)| {
            cases.iter().map(move |case| Test { function: links::name(module, Symbol::Function(id)), case })
        })
    }

    fn tests(&self, unit: usize) -> Result<Output, Error> {
        let (source, framework) = (&self.suite.sources[unit], self.suite.framework);
        let source = &portable::without_forced_headers(source).0;
        let passing = self.tests_of(unit).filter(|test| test.case.error.is_none()).collect();
        let mut file = TestFile::new(&self.sources, unit, passing, self.folder)?;
        file.share_set_ups();
        let mut entry = Entry {
            source: relative(self.folder, &source.path),
            framework,
            directory: ".".into(),
            flags: portable::flags(source, self.folder),
            in_ceedling: framework.needs().unity.then(|| ceedling::way_from_project(self.folder)).flatten(),
            linkage: file.linkage(&self.sources, self.folder),
            ..Entry::default()
        };
        self.record_sources(&file, &mut entry);
        let mut files = file.inclusion.provided.clone();
        if file.tests.is_empty() {
            return Ok(Output { files, entry, warnings: Vec::new() });
        }

        let trial =
            Trial { clang: self.suite.clang, flags: &source.flags, folder: self.folder, beside: &files };
        let how = BuildLine::new(&entry.flags, &entry.linkage, !file.inclusion.provided.is_empty());
        for (path, text) in framework.files(&mut file, &self.sources.stems[unit], &trial, &how) {
            entry.test_files.push(path.clone());
            files.insert(path, text);
        }
        let name =
            |test: &Test| TestName { function: test.function.into(), name: framework.test_name(&file, test) };
        entry.tests = file.tests.iter().map(name).collect();
        let refusal = file.warnings.refusal.iter();
        let warnings = refusal.map(|error| format!("the tests of {} may not build: {error}", file.source));
        Ok(Output { files, entry, warnings: warnings.collect() })
    }

    /// Notes how the sources and headers of the file's program stand now.
    fn record_sources(&self, file: &TestFile, entry: &mut Entry) {
        for &unit in &file.links.units {
            let source = &self.sources.files[unit];
            for path in self.sources.preprocessed[unit].headers.iter().chain([&source.path]) {
                let moves = *path == source.path || portable::is_in_checkout(path, source);
                let stored = if moves { relative(self.folder, path) } else { path.clone() };
                let print = || fingerprint(&std::fs::read(path).unwrap_or_default());
                entry.included.entry(stored).or_insert_with(print);
            }
        }
    }

    fn reproducer_path(&self, unit: usize, test: Test, fault: &Fault, taken: &BTreeSet<String>) -> String {
        let function = test.function;
        let has_namesake = function == "main"
            || self.suite.module.functions.iter().filter(|other| other.name == function).count() > 1;
        let name = format!("{function}_{}_{}", fault.kind.replace('-', "_"), fault.line);
        let is_anothers = self.suite.names.taken.contains(&format!("errors/{name}.c"));
        let source = if has_namesake || is_anothers {
            format!("{}_", self.sources.stems[unit])
        } else {
            String::new()
        };
        let stem = format!("errors/{source}{name}");
        tokens::unused(&stem, |stem| taken.contains(&format!("{stem}.c"))) + ".c"
    }

    fn add_reproducer(
        &self,
        unit: usize,
        test: Test<'a>,
        fault: &Fault,
        path: String,
        Output { files, entry, .. }: &mut Output,
    ) -> Result<(), Error> {
        let folder = self.folder.join("errors");
        let including = |folder| TestFile::new(&self.sources, unit, vec![test], folder);
        let apart = |folder| including(folder).ok()?.apart(&self.sources, &test.case.script.headers, folder);
        // A header may lean on what the source defines before it.
        let stands_alone = apart(self.folder).is_some_and(|file| {
            let flags = &self.suite.sources[unit].flags;
            let trial = Trial { clang: self.suite.clang, flags, folder: self.folder, beside: files };
            let warnings = trial.as_c(&file.reproducer(test.case, fault, ""));
            warnings.compiles && warnings.in_tests.iter().all(|name| !name.contains("implicit"))
        });
        let file = stands_alone.then(|| apart(&folder)).flatten().map_or_else(|| including(&folder), Ok)?;
        self.record_sources(&file, entry);
        let linkage = file.linkage(&self.sources, self.folder);
        let how = BuildLine::new(&entry.flags, &linkage, !file.inclusion.provided.is_empty());
        files.insert(path.clone(), file.reproducer(test.case, fault, &how.of_reproducer(&path, &fault.kind)));
        entry.reproducers.push(Reproducer {
            path,
            function: test.function.to_owned(),
            kind: fault.kind.clone(),
            file: relative(self.folder, Path::new(&fault.file)),
            line: fault.line,
            linkage,
        });
        Ok(())
    }
}
