//! Names the files of each source, and has them written out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cemit::case::Case;
use casesmith_cemit::{FrameworkId, Names, Output, Suite, Writer, paths};
use casesmith_cmodel::tokens;
use casesmith_llvm::FunctionId;

use super::Error;
use super::held::Held;
use super::record::Record;
use crate::pipeline::Project;

/// For each of `files`. A source keeps its stem, and a new one takes none that another has.
pub fn stems(record: &Record, files: &[String]) -> Vec<String> {
    let present = record.sources.iter().filter(|source| Path::new(&source.file).exists());
    let mut taken: BTreeSet<_> = present.filter_map(|source| source.stem.clone()).collect();
    let wishes = paths::stems(&files.iter().map(PathBuf::from).collect::<Vec<_>>());
    let stem = |(file, wish): (&String, String)| {
        record.source(file).and_then(|source| source.stem.clone()).unwrap_or_else(|| {
            let folder = Path::new(file).parent().and_then(Path::file_name).unwrap_or_default();
            let wish =
                if taken.contains(&wish) { format!("{}_{wish}", folder.to_string_lossy()) } else { wish };
            let stem = tokens::unused(&wish, |stem| taken.contains(stem));
            taken.insert(stem.clone());
            stem
        })
    };
    files.iter().zip(wishes).map(stem).collect()
}

/// The files of each unit that has any of `functions`. `frameworks` has one for each tested unit.
pub fn render(
    project: &Project,
    functions: &mut [(FunctionId, Held)],
    frameworks: &[FrameworkId],
    mut names: Names,
    folder: &Path,
) -> Result<BTreeMap<usize, Output>, Error> {
    // A hundred thousand cases are too many to copy, so they are lent.
    let lend = |(id, held): &mut (FunctionId, Held)| (*id, held.record.cases().map(std::mem::take).collect());
    let cases: Vec<(FunctionId, Vec<Case>)> = functions.iter_mut().map(lend).collect();
    let unit = |id: FunctionId| project.module()[id].unit;
    let mut outputs = BTreeMap::new();
    for (first, &framework) in frameworks.iter().enumerate() {
        let own = cases.iter().filter(|(id, _)| frameworks[unit(*id)] == framework);
        if frameworks[..first].contains(&framework) {
            continue;
        }
        let functions: Vec<_> = own.map(|(id, cases)| (*id, &cases[..])).collect();
        let units: BTreeSet<_> = functions.iter().map(|(id, _)| unit(*id)).collect();
        let (module, sources, clang) = (project.module(), &project.sources, &project.compiler);
        let (functions, preprocessing) = (&functions, &project.preprocessing);
        let suite = Suite { module, sources, functions, framework, clang, preprocessing, names: &names };
        outputs.extend(units.into_iter().zip(Writer::new(&suite, folder).outputs()?));
        names.taken.extend(outputs.values().flat_map(|output: &Output| output.entry.files().cloned()));
    }
    for ((_, held), (_, cases)) in functions.iter_mut().zip(cases) {
        held.record.cases().zip(cases).for_each(|(slot, case)| *slot = case);
    }
    Ok(outputs)
}
