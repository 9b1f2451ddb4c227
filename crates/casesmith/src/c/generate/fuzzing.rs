//! What `c gen` says and writes of its fuzzing.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use casesmith_cnative::Bench;
use casesmith_ctest::pipeline::{FuzzOptions, FuzzTargets, Generated, Project};

use super::Arguments;
use crate::c::{corpus, table};
use crate::options::Format;
use crate::streams;

pub fn options(arguments: &Arguments, samples: Vec<Vec<u8>>) -> anyhow::Result<FuzzOptions> {
    let out = arguments.out.as_ref().filter(|_| !arguments.fresh && !arguments.no_fuzz);
    let corpus = out.map(|out| corpus::read(out)).transpose()?.unwrap_or_default();
    Ok(FuzzOptions {
        is_off: arguments.no_fuzz,
        samples,
        corpus,
        wants_drivers: arguments.fuzz_targets,
        ..FuzzOptions::default()
    })
}

/// Writes the corpus, and the fuzz targets if they are asked for.
pub fn keep(
    generated: &Generated,
    project: &Project,
    bench: &Bench,
    out: &Path,
    arguments: &Arguments,
) -> anyhow::Result<()> {
    let Some(fuzzed) = &generated.fuzzed else { return Ok(()) };
    corpus::write(out, &fuzzed.corpus)?;
    if arguments.fuzz_targets {
        write_targets(FuzzTargets::of(project, bench, fuzzed)?, out, arguments)?;
    }
    Ok(())
}

/// A fuzzer that added nothing to the solver's work is not worth a line.
pub fn tell(generated: &Generated, arguments: &Arguments) -> anyhow::Result<()> {
    if let Some(fuzzed) =
        generated.fuzzed.as_ref().filter(|it| it.edges > 0 && arguments.format == Format::Text)
    {
        let (runs, edges) = (table::count(fuzzed.runs as usize, "input"), fuzzed.edges);
        writeln!(
            streams::stdout(),
            "The fuzzer ran {runs}, and was the first to reach {edges} of the branches"
        )?;
    }
    Ok(())
}

/// Users go on from a driver by editing it, so none is overwritten unasked.
fn write_targets(mut targets: FuzzTargets, out: &Path, arguments: &Arguments) -> anyhow::Result<()> {
    let folder = out.join("fuzz");
    for (name, bytes) in &targets.files {
        let path = folder.join(name);
        match fs::read(&path) {
            Ok(old) if old == *bytes => {}
            Ok(_) if !arguments.force => {
                targets
                    .warnings
                    .push(format!("{} is left as it is; --force would replace it", path.display()));
            }
            _ => {
                let parent = path.parent().unwrap_or(&folder);
                fs::create_dir_all(parent).with_context(|| format!("cannot make {}", parent.display()))?;
                casesmith_files::write(&path, bytes)?;
            }
        }
    }
    if targets.count == 0 && targets.warnings.is_empty() {
        targets
            .warnings
            .push("there is no fuzz target, since no text or buffer of a public call led to much".into());
    } else if targets.count > 0 && arguments.format == Format::Text {
        let count = table::count(targets.count, "fuzz target");
        writeln!(streams::stdout(), "{count} in {0}; build with: sh {0}/build.sh", folder.display())?;
    }
    Ok(table::warn(&targets.warnings)?)
}
