//! How programs appear on standard output. The workers do this, so that little is left to do in turn.

use std::io::{self, Write};

use casesmith_interp::{Made, Metrics};
use casesmith_pygen::{FeatureSet, Program};
use serde::Serialize;

use super::Job;
use crate::options::Format;

#[derive(Serialize)]
struct Entry<'a> {
    index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    features: FeatureSet,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<Metrics>,
}

/// What to print for some programs, of which the first has the index `first`.
pub fn listing(job: &Job, first: u64, programs: &[Made]) -> io::Result<Vec<u8>> {
    let mut out = Vec::new();
    for (index, made) in (first..).zip(programs) {
        match job.format {
            Format::Json => write_entry(&mut out, job, index, made)?,
            Format::Text if job.folder.is_none() => write_program(&mut out, job, index, &made.program)?,
            Format::Text => {}
        }
    }
    Ok(out)
}

fn write_entry(out: &mut Vec<u8>, job: &Job, index: u64, made: &Made) -> io::Result<()> {
    let file = job.folder.as_ref().map(|folder| folder.program(index).display().to_string());
    let source = file.is_none().then(|| made.program.text());
    out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
    let entry = Entry { index, file, source, features: made.program.features, metrics: made.metrics };
    Ok(serde_json::to_writer(out, &entry)?)
}

fn write_program(out: &mut Vec<u8>, job: &Job, index: u64, program: &Program) -> io::Result<()> {
    let is_alone = job.count == 1;
    if !is_alone {
        writeln!(out, "# ---- program {index} ----")?;
    }
    if job.to_terminal {
        out.write_all(casesmith_hunt::text::visible(program.text()).as_bytes())?;
    } else {
        out.write_all(program.bytes())?;
    }
    if (job.to_terminal || !is_alone) && !program.bytes().ends_with(b"\n") {
        writeln!(out)?;
    }
    Ok(())
}
