//! Line and branch coverage, from the text that `gcov` and `llvm-cov gcov` both print.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use casesmith_files::resolved;
use serde::Serialize;

use crate::compiler::command;
use crate::{Bench, Error, Instrument, Program, shown};

#[derive(Clone, Debug, Serialize)]
pub struct FileCoverage {
    /// From the current directory, if it lies inside that.
    pub file: PathBuf,
    pub lines: Count,
    /// The branches taken at least once.
    pub branches: Count,
    pub uncovered_lines: Vec<u32>,
    pub functions: Vec<FunctionCoverage>,
}

#[derive(Clone, Debug, Serialize)]
pub struct FunctionCoverage {
    /// As compiled, so with the prefix of any rename.
    pub name: String,
    pub line: u32,
    pub lines: Count,
    pub branches: Count,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Count {
    pub covered: usize,
    pub total: usize,
}

impl FromIterator<bool> for Count {
    fn from_iter<Items: IntoIterator<Item = bool>>(items: Items) -> Self {
        let add = |count: Self, covered| Self {
            covered: count.covered + usize::from(covered),
            total: count.total + 1,
        };
        items.into_iter().fold(Self::default(), add)
    }
}

/// The lines with code, by file and number.
#[derive(Clone, Debug, Default)]
pub struct Counts(pub BTreeMap<PathBuf, BTreeMap<u32, Line>>);

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub function: String,
    pub count: u64,
    /// How often each was taken.
    pub branches: Vec<u64>,
}

/// Reads the coverage data of one compiler.
pub struct Gcov(Vec<OsString>);

impl Gcov {
    /// `None` if the project's compiler can't measure coverage here.
    pub fn find(bench: &Bench) -> Result<Option<Self>, Error> {
        let build = bench.own(Instrument::Coverage);
        Ok(bench.offers(build)?.then(|| build.compiler.gcov().map(Self)).flatten())
    }

    /// What all runs so far have covered of the `files`, or why that is unknown. Programs share objects, and so counts.
    pub fn measure<'a>(
        &self,
        bench: &Bench,
        programs: impl Iterator<Item = &'a Program>,
        files: &BTreeSet<PathBuf>,
    ) -> Result<Counts, String> {
        let objects: BTreeSet<_> = programs
            .flat_map(|program| program.objects.iter().map(|object| (object, &program.directory)))
            .collect();
        let mut counts = Counts::default();
        for (object, directory) in objects {
            let mut command = command(&self.0);
            command.args(["-b", "-c", "-t"]).arg(object).current_dir(directory);
            let finished = bench.tool(&mut command).map_err(|error| error.to_string())?;
            if !finished.end.is_success() {
                return Err(format!("gcov {}: {}", finished.end, finished.stderr.trim()));
            }
            counts.add(Counts::parse(&String::from_utf8_lossy(&finished.stdout), directory));
        }
        counts.0.retain(|file, lines| !lines.is_empty() && files.contains(file));
        if counts.0.is_empty() { Err("gcov gave none".to_owned()) } else { Ok(counts) }
    }

    /// The same for one program, whose counts then start again from zero.
    pub fn take(
        &self,
        bench: &Bench,
        program: &Program,
        files: &BTreeSet<PathBuf>,
    ) -> Result<Counts, String> {
        let counts = self.measure(bench, [program].into_iter(), files);
        for data in
            program.objects.iter().map(|object| object.with_extension("gcda")).filter(|it| it.exists())
        {
            std::fs::remove_file(data).map_err(|cause| cause.to_string())?;
        }
        counts
    }
}

/// A line that never ran has marks in place of its count.
fn number_at(text: &str) -> u64 {
    text.split(|next: char| !next.is_ascii_digit()).next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

impl Counts {
    fn parse(text: &str, directory: &Path) -> Self {
        let mut counts = Self::default();
        let (mut file, mut function, mut last) = (PathBuf::new(), "", None);
        for row in text.lines() {
            if let Some(rest) = row.strip_prefix("function ") {
                function = rest.split(' ').next().unwrap_or_default();
            } else if let Some(rest) = row.strip_prefix("branch ") {
                let taken = rest.split_once("taken ").map_or(0, |(_, count)| number_at(count));
                let line = last.and_then(|number| counts.0.get_mut(&file)?.get_mut(&number));
                line.filter(|_| !rest.contains("(throw)"))
                    .into_iter()
                    .for_each(|line| line.branches.push(taken));
            } else if let [count, number, text] = row.splitn(3, ':').collect::<Vec<_>>()[..] {
                match (count.trim(), number.trim().parse::<u32>()) {
                    (_, Ok(0)) => {
                        file =
                            text.strip_prefix("Source:").map_or(file, |name| resolved(&directory.join(name)));
                    }
                    ("-", _) | (_, Err(_)) => {}
                    (count, Ok(number)) => {
                        let line = counts.0.entry(file.clone()).or_default().entry(number).or_default();
                        line.count = line.count.saturating_add(number_at(count));
                        function.clone_into(&mut line.function);
                        last = Some(number);
                    }
                }
            }
        }
        counts
    }

    pub fn add(&mut self, other: Self) {
        for (file, lines) in other.0 {
            let ours = self.0.entry(file).or_default();
            for (number, line) in lines {
                let sum = ours.entry(number).or_default();
                sum.count = sum.count.saturating_add(line.count);
                sum.function = line.function;
                sum.branches.resize(sum.branches.len().max(line.branches.len()), 0);
                sum.branches
                    .iter_mut()
                    .zip(line.branches)
                    .for_each(|(sum, taken)| *sum = sum.saturating_add(taken));
            }
        }
    }

    pub fn by_file(&self) -> Vec<FileCoverage> {
        let totals = |lines: &[(&u32, &Line)]| -> (Count, Count) {
            let branches = lines.iter().flat_map(|(_, line)| line.branches.iter().map(|&taken| taken > 0));
            (lines.iter().map(|(_, line)| line.count > 0).collect(), branches.collect())
        };
        let function = |group: &[(&u32, &Line)]| {
            let (lines, branches) = totals(group);
            FunctionCoverage { name: group[0].1.function.clone(), line: *group[0].0, lines, branches }
        };
        let file = |(path, all): (&PathBuf, &BTreeMap<u32, Line>)| {
            let all: Vec<_> = all.iter().collect();
            let (lines, branches) = totals(&all);
            FileCoverage {
                file: shown(path),
                lines,
                branches,
                uncovered_lines: all
                    .iter()
                    .filter(|(_, line)| line.count == 0)
                    .map(|(number, _)| **number)
                    .collect(),
                functions: all
                    .chunk_by(|left, right| left.1.function == right.1.function)
                    .map(function)
                    .collect(),
            }
        };
        self.0.iter().map(file).collect()
    }
}
