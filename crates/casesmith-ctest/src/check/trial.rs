//! Runs a test program whose files are not in the folder yet.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use casesmith_cemit::entry::Entry;
use casesmith_cnative::coverage::{Counts, Gcov};
use casesmith_cnative::{Bench, Instrument, Watch};
use casesmith_files::resolved;

use super::recipe::{self, Given};
use super::{TestResult, danger, errors_in, lacks_google_test, verdicts};

const LONGEST_RUN: Duration = Duration::from_mins(1);

pub enum Trial {
    /// Without counts, it says why there are none.
    Ran {
        tests: Vec<TestResult>,
        counts: Result<Counts, String>,
    },
    DoesNotBuild(String),
    NotRun(String),
}

/// `texts` take the place of the entry's test files.
pub fn trial(
    bench: &Bench,
    folder: &Path,
    entry: &Entry,
    texts: &BTreeMap<String, Vec<u8>>,
) -> Result<Trial, casesmith_cnative::Error> {
    let (shown, folder, unity) = (folder, resolved(folder), std::env::var_os("UNITY_DIR"));
    let given = Given { unity: unity.as_deref().map(Path::new), flags: &[] };
    let Ok(mut recipe) = recipe::of_tests(&folder, entry, given) else {
        return Ok(Trial::NotRun("UNITY_DIR does not name the folder of unity.c".into()));
    };
    // As deep as the folder is, so that no `#include "../a.c"` finds a stranger's file.
    let copy =
        bench.write_as("tests", "")?.with_extension("").join(folder.strip_prefix("/").unwrap_or(&folder));
    std::fs::create_dir_all(&copy)?;
    for (unit, name) in recipe.units.iter_mut().zip(&entry.test_files) {
        let Some(text) = texts.get(name) else { continue };
        unit.path = copy.join(name);
        unit.flags.splice(..0, ["-iquote".to_owned(), folder.display().to_string()]);
        std::fs::write(&unit.path, text)?;
    }
    let way = casesmith_files::relative(&recipe.directory, &copy);
    let in_folder = |text: &str| text.replace(&format!("./{}", way.display()), &shown.display().to_string());

    let gcov = Gcov::find(bench)?;
    let build = bench.own(if gcov.is_some() { Instrument::Coverage } else { Instrument::Plain });
    let program = match bench.build(build, &recipe)? {
        Ok(program) => program,
        Err(output) if lacks_google_test(&output) => {
            return Ok(Trial::NotRun("GoogleTest is missing".into()));
        }
        Err(output) => return Ok(Trial::DoesNotBuild(errors_in(&in_folder(&output)))),
    };
    if let Some(danger) = danger(bench, &program) {
        return Ok(Trial::NotRun(danger));
    }
    let mut run = bench.run(&program, &[], Watch::Tests, LONGEST_RUN)?;
    run.stdout = in_folder(&String::from_utf8_lossy(&run.stdout)).into();
    let files: BTreeSet<_> = entry.included.keys().map(|file| resolved(&folder.join(file))).collect();
    let gcov = gcov.ok_or_else(|| format!("found no gcov for {}", build.compiler));
    let counts = gcov.and_then(|gcov| gcov.take(bench, &program, &files));
    Ok(Trial::Ran { tests: verdicts::read(entry, &run), counts })
}
