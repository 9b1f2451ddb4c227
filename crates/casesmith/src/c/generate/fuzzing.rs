//! What `c gen` says and writes of its fuzzing.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use casesmith_ctest::pipeline::{FuzzTargets, Generated};

use super::Arguments;
use crate::c::table;
use crate::options::Format;
use crate::streams;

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
pub fn write_targets(mut targets: FuzzTargets, out: &Path, arguments: &Arguments) -> anyhow::Result<()> {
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
