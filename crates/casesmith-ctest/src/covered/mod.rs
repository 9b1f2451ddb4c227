//! `--covered`: what the project's own tests run, and the few tests that add to it.

pub mod lcov;
mod taken;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cemit::case::Case;
use casesmith_cnative::coverage::{Counts, Gcov};
use casesmith_cnative::{Bench, Instrument};
use casesmith_files::resolved;
use casesmith_llvm::FunctionId;
use casesmith_symex::EdgeId;

use self::lcov::Section;
pub use self::taken::Taken;
use crate::judge;
use crate::pipeline::coverage::lines_of;
use crate::pipeline::{Generated, Project};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the tracefile {}: {cause}", path.display())]
    Tracefile { path: PathBuf, cause: String },
    #[error("--covered measures each new test with the compiler's gcov or llvm-cov, but {0}")]
    Measure(String),
    #[error(transparent)]
    Judge(#[from] judge::Error),
    #[error(transparent)]
    Native(#[from] casesmith_cnative::Error),
}

/// A line, or the branch with this index on it.
type Goal = (PathBuf, u32, Option<usize>);

pub struct Covered {
    counts: Counts,
    taken: Taken,
    /// Those that have code under test.
    files: BTreeSet<PathBuf>,
    gcov: Gcov,
    pub warnings: Vec<String>,
}

impl Covered {
    pub fn read(path: &Path, project: &Project, bench: &Bench) -> Result<Self, Error> {
        let refusal = |cause: String| Error::Tracefile { path: path.to_owned(), cause };
        let text = casesmith_cmodel::text_file::read(path).map_err(|cause| refusal(cause.to_string()))?;
        let sections = lcov::read(&text).map_err(refusal)?;
        let module = project.module();
        let mut functions = BTreeMap::<_, Vec<_>>::new();
        for &id in project.own.iter().filter(|&&id| module[id].unit < project.tested_units) {
            let file = project.place(id).map(|head| resolved(&module.files[head.file.index()]));
            functions.entry(file.unwrap_or_default()).or_default().push(id);
        }
        let files: BTreeSet<_> = functions.keys().cloned().collect();
        let (example, mut counts) = (sections.keys().next().cloned().unwrap_or_default(), Counts::default());
        for (file, section) in by_file(sections, &files, path.parent().unwrap_or(Path::new("."))) {
            if let Some(cause) = functions[&file].iter().find_map(|&id| mismatch(project, id, &section)) {
                return Err(refusal(cause));
            }
            counts.add(Counts([(file, section.lines)].into()));
        }
        if counts.0.is_empty() {
            return Err(refusal(format!(
                "it is about none of the sources, but about such files as {example}"
            )));
        }
        let sources = project.sources[..project.tested_units].iter().map(|source| resolved(&source.path));
        let absent = sources.filter(|file| files.contains(file) && !counts.0.contains_key(file));
        let warn = |file: PathBuf| {
            format!("{} lacks {}, so all of that counts as missed", path.display(), project.shorten(&file))
        };
        let gcov = Gcov::find(bench)?
            .ok_or_else(|| Error::Measure("there is none; name another with --cc".into()))?;
        Ok(Self {
            warnings: absent.map(warn).collect(),
            taken: Taken::of(project, &counts),
            counts,
            files,
            gcov,
        })
    }

    /// Those that no search need aim at.
    pub fn edges(&self) -> Vec<EdgeId> {
        self.taken.surely.iter().copied().collect()
    }

    fn open_edges(&self, project: &Project) -> BTreeSet<EdgeId> {
        let own: BTreeSet<_> = project.own.iter().collect();
        let all = (0..).map(EdgeId).zip(project.program.edges());
        let choices =
            all.filter(|(_, edge)| own.contains(&edge.function) && (edge.is_decision || edge.from.is_none()));
        choices.map(|(id, _)| id).filter(|id| !self.taken.surely.contains(id)).collect()
    }

    /// The functions that reach nothing that is missed.
    pub fn done(&self, project: &Project) -> BTreeSet<FunctionId> {
        let edges = project.program.edges();
        let open: BTreeSet<_> =
            self.open_edges(project).iter().map(|edge| edges[edge.index()].function).collect();
        let is_done =
            |id: &FunctionId| !project.graph.reach([*id]).functions.iter().any(|it| open.contains(it));
        project.own.iter().copied().filter(is_done).collect()
    }

    /// Leaves the errors, and such tests that each runs a line or a branch which no other does: none of the project's,
    /// none that is `stored`, and none of these.
    pub fn narrow(
        &self,
        project: &Project,
        bench: &Bench,
        stored: &[(FunctionId, Case)],
        generated: &mut Generated,
    ) -> Result<(), Error> {
        let open = self.open_edges(project);
        let may_add =
            |case: &Case| case.edges.is_empty() || case.edges.iter().any(|&it| open.contains(&EdgeId(it)));
        let all = generated.cases.iter().flat_map(|(id, cases)| cases.iter().map(|case| (*id, case)));
        let (places, candidates): (Vec<_>, Vec<_>) =
            all.enumerate().filter(|(_, (_, case))| case.error.is_none() && may_add(case)).unzip();

        let mut reached = BTreeSet::new();
        let stored: Vec<_> =
            stored.iter().filter(|_| !candidates.is_empty()).map(|(id, case)| (*id, case)).collect();
        for runnable in judge::programs(project, bench, &stored, Instrument::Coverage)? {
            runnable.run(bench, "apart", 0..runnable.cases.len())?;
            reached.extend(self.gains(bench, &runnable)?);
        }
        let mut gains = vec![BTreeSet::new(); candidates.len()];
        for runnable in judge::programs(project, bench, &candidates, Instrument::Coverage)? {
            for (number, &index) in runnable.cases.iter().enumerate() {
                runnable.run(bench, "together", number..number + 1)?;
                gains[index] = &self.gains(bench, &runnable)? - &reached;
            }
        }
        let lengths: Vec<_> =
            candidates.iter().map(|(_, case)| case.script.statements().map(str::len).sum()).collect();
        let chosen: BTreeSet<_> = fewest(&gains, &lengths).into_iter().map(|index| places[index]).collect();

        let mut place = 0..;
        for ((_, cases), function) in generated.cases.iter_mut().zip(&mut generated.report.functions) {
            let tests = std::mem::take(cases).into_iter().zip(std::mem::take(&mut function.tests));
            let stays = |(case, _): &(Case, _)| {
                place.next().is_some_and(|it| chosen.contains(&it)) || case.error.is_some()
            };
            (*cases, function.tests) = tests.filter(stays).unzip();
        }
        self.count_in(project, generated);
        Ok(())
    }

    /// What the runs since the last call have added to the tracefile.
    fn gains(&self, bench: &Bench, runnable: &judge::Runnable) -> Result<BTreeSet<Goal>, Error> {
        let mut goals = BTreeSet::new();
        for (file, lines) in self.gcov.take(bench, &runnable.program, &self.files).map_err(Error::Measure)?.0
        {
            let theirs = self.counts.0.get(&file);
            for (number, line) in lines.into_iter().filter(|(_, line)| line.count > 0) {
                let known = theirs.and_then(|lines| lines.get(&number));
                if theirs.is_none() || known.is_some_and(|known| known.count == 0) {
                    goals.insert((file.clone(), number, None));
                }
                // Another compiler's branches can't be told from ours, unless it has as many.
                let alike =
                    known.map(|known| &known.branches).filter(|known| known.len() == line.branches.len());
                let is_new =
                    |&index: &usize| line.branches[index] > 0 && alike.is_some_and(|it| it[index] == 0);
                goals.extend(
                    (0..line.branches.len()).filter(is_new).map(|it| (file.clone(), number, Some(it))),
                );
            }
        }
        Ok(goals)
    }

    /// The report's coverage becomes that of the project's tests and ours together.
    fn count_in(&self, project: &Project, generated: &mut Generated) {
        let edges = self.taken.possibly.iter().map(|edge| &project.program.edges()[edge.index()]);
        let entered: BTreeSet<_> = edges.map(|edge| (edge.function, edge.to)).collect();
        let lines = lines_of(project, |_| true)
            .into_iter()
            .filter(|(_, blocks)| blocks.iter().any(|it| entered.contains(it)));
        let run: BTreeSet<_> = lines.map(|((file, line), _)| (project.file_name(file), line)).collect();
        for file in &mut generated.report.coverage {
            let theirs = file.uncovered.extract_if(.., |line| run.contains(&(file.file.clone(), line.line)));
            file.covered.extend(theirs.map(|line| line.line));
            file.covered.sort_unstable();
        }
    }
}

/// A tracefile may come from another checkout, so a name that leads nowhere goes by the longest end of its path.
fn by_file(
    sections: BTreeMap<String, Section>,
    files: &BTreeSet<PathBuf>,
    beside: &Path,
) -> Vec<(PathBuf, Section)> {
    let likeness = |name: &String, file: &PathBuf| {
        let path = PathBuf::from(name.replace('\\', "/"));
        let is_it = [Path::new("."), beside].iter().any(|base| resolved(&base.join(&path)) == *file);
        let shared =
            path.iter().rev().zip(file.iter().rev()).take_while(|(left, right)| left == right).count();
        if is_it { usize::MAX } else { shared }
    };
    let best: BTreeMap<_, _> =
        files.iter().map(|file| (file, sections.keys().map(|name| likeness(name, file)).max())).collect();
    let home = |name: &String| {
        let file = files.iter().max_by_key(|file| likeness(name, file))?;
        Some(file.clone()).filter(|_| likeness(name, file) > 0 && best[file] == Some(likeness(name, file)))
    };
    sections.into_iter().filter_map(|(name, section)| Some((home(&name)?, section))).collect()
}

/// Says so if the tracefile has the function elsewhere than the source does. Compilers give the line of its type, of its
/// name or of its brace.
fn mismatch(project: &Project, id: FunctionId, section: &Section) -> Option<String> {
    let (function, head) = (&project.module()[id], project.place(id)?);
    let start = *section.functions.get(&function.name)?;
    let lines = function.body()?.instructions().filter_map(|step| step.location).map(|place| place.line);
    let first = lines.filter(|&line| line > head.line).min().unwrap_or(head.line);
    (!(head.line.saturating_sub(1)..=first).contains(&start)).then(|| {
        let (name, file) = (&function.name, project.file_name(head.file));
        format!(
            "it has `{name}` at line {start}, and {file} at line {}; run the tests again for a new one",
            head.line
        )
    })
}

/// The indexes of a few sets that hold all the goals, of which none can be spared. The shorter of two equals wins.
fn fewest(sets: &[BTreeSet<Goal>], lengths: &[usize]) -> Vec<usize> {
    let (mut chosen, mut holders) = (Vec::new(), BTreeMap::<&Goal, usize>::new());
    loop {
        let gain = |index: usize| sets[index].iter().filter(|goal| !holders.contains_key(goal)).count();
        let best = (0..sets.len()).min_by_key(|&index| (std::cmp::Reverse(gain(index)), lengths[index]));
        let Some(best) = best.filter(|&best| gain(best) > 0) else { break };
        sets[best].iter().for_each(|goal| *holders.entry(goal).or_default() += 1);
        chosen.push(best);
    }
    chosen.retain(|&index| {
        let is_needed = sets[index].iter().any(|goal| holders[goal] == 1);
        sets[index].iter().filter(|_| !is_needed).for_each(|goal| *holders.entry(goal).or_default() -= 1);
        is_needed
    });
    chosen
}
