//! Gives the frames of a sanitizer's report their files and lines.
//!
//! A sanitizer can do that itself, but it then reads the debug information of the C library too, which takes many
//! times as long as the run.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::{Bench, Error};

/// Makes a sanitizer print each frame as `@OFFSET@MODULE`.
pub const OPTIONS: &str = "symbolize=0:stack_trace_format=@%o@%m";

/// The report with `@LINE@FILE` for each frame in the program itself.
pub fn with_places(bench: &Bench, program: &Path, report: String) -> Result<String, Error> {
    let offset = |line: &str| {
        let (offset, module) = line.strip_prefix('@')?.split_once('@')?;
        (Path::new(module).file_name() == program.file_name()).then(|| offset.to_owned())
    };
    let mut offsets: Vec<String> = report.lines().filter_map(offset).collect();
    offsets.sort();
    offsets.dedup();
    let tool = ["addr2line", "llvm-addr2line"].into_iter().find_map(|name| which::which(name).ok());
    let Some(tool) = tool.filter(|_| !offsets.is_empty()) else { return Ok(report) };
    let answer = bench.tool(Command::new(tool).arg("-e").arg(program).args(&offsets))?.stdout;
    let answer = String::from_utf8_lossy(&answer);
    let places: BTreeMap<String, &str> = offsets.into_iter().zip(answer.lines()).collect();
    let placed = |line: &str| {
        let place = places.get(&offset(line)?)?;
        let (file, number) = place.split(" (discriminator ").next()?.rsplit_once(':')?;
        Some(format!("@{number}@{file}"))
    };
    Ok(report.lines().map(|line| placed(line).unwrap_or_else(|| line.to_owned()) + "\n").collect())
}
