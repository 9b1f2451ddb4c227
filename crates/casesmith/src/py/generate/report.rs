//! Writes the report as the programs come, so that memory does not grow with their number.

use std::io::{self, BufWriter, Stdout, Write};

use anyhow::Context;
use casesmith_interp::{Batch, Interpreter};
use casesmith_pygen::Options;
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

use super::Job;
use super::folder::Folder;
use crate::options::Format;
use crate::outcome::Outcome;
use crate::streams;

const CANNOT_PRINT: &str = "cannot write to standard output";

#[derive(Serialize)]
struct CrashEntry {
    description: String,
    source: Option<String>,
    file: Option<String>,
}

pub struct Report<'a> {
    job: &'a Job,
    out: BufWriter<Stdout>,
    progress: ProgressBar,
    heading: String,
    programs: u64,
    candidates: u64,
    metric_sums: Option<[u64; 3]>,
    crashes: Vec<CrashEntry>,
}

impl<'a> Report<'a> {
    pub fn start(job: &'a Job, options: &Options, judge: Option<&Interpreter>) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
        let judge = judge.map(ToString::to_string);
        if job.format == Format::Json {
            let (seed, target, kind, judge) = (job.seed, options.target, options.kind, json!(judge));
            write!(
                out,
                r#"{{"seed":{seed},"target":"{target}","kind":"{kind}","verified_by":{judge},"programs":["#
            )?;
        }
        let prints_programs = job.folder.is_none() || job.format == Format::Json;
        let progress = match job.count {
            _ if job.to_terminal && prints_programs => ProgressBar::hidden(),
            u64::MAX => ProgressBar::no_length(),
            count => ProgressBar::new(count),
        };
        let checked = judge.map_or_else(|| "not checked".to_owned(), |judge| format!("checked by {judge}"));
        Ok(Self {
            job,
            out,
            progress,
            heading: format!("for Python {}, {checked}", options.target),
            programs: 0,
            candidates: 0,
            metric_sums: None,
            crashes: Vec::new(),
        })
    }

    /// Takes the batch that follows those so far, with its listing.
    pub fn add(&mut self, batch: &Batch, listing: &[u8]) -> anyhow::Result<()> {
        for crash in &batch.crashes {
            let index = self.programs + crash.index as u64;
            let file = self.job.folder.as_ref().map(|folder| folder.crash(index, &crash.program));
            self.add_crash(CrashEntry {
                description: crash.description.clone(),
                source: Some(crash.program.text().to_owned()),
                file: file.map(|file| file.display().to_string()),
            })?;
        }
        for description in &batch.stray_crashes {
            self.add_crash(CrashEntry { description: description.clone(), source: None, file: None })?;
        }
        for made in &batch.made {
            if let Some(metrics) = made.metrics {
                let sums = self.metric_sums.unwrap_or_default();
                self.metric_sums = Some(std::array::from_fn(|at| sums[at] + metrics.scores()[at]));
            }
            self.programs += 1;
        }
        self.candidates += batch.candidates;
        self.progress.set_position(self.programs);
        self.out.write_all(listing).and_then(|()| self.out.flush()).context(CANNOT_PRINT)
    }

    fn add_crash(&mut self, crash: CrashEntry) -> io::Result<()> {
        let culprit = match (&crash.file, &crash.source) {
            (Some(file), _) => format!("the program in {file}"),
            (None, Some(source)) => format!("the program {}", json!(source)),
            (None, None) => "a batch of programs, though on none of them alone".to_owned(),
        };
        let description = &crash.description;
        self.progress
            .suspend(|| writeln!(streams::stderr(), "compile() crashed on {culprit}: {description}"))?;
        self.crashes.push(crash);
        Ok(())
    }

    pub fn finish(mut self) -> anyhow::Result<Outcome> {
        self.progress.finish_and_clear();
        if self.job.format == Format::Json {
            writeln!(
                self.out,
                "\n],\"candidates\":{},\"crashes\":{}}}",
                self.candidates,
                json!(self.crashes)
            )?;
        } else {
            self.summarise()?;
        }
        self.out.flush().context(CANNOT_PRINT)?;
        if let Some(stale) = self.job.folder.as_ref().map(|folder| folder.program(self.programs))
            && stale.exists()
        {
            writeln!(streams::stderr(), "warning: {} and on are left from an earlier run", stale.display())?;
        }
        Ok(if self.crashes.is_empty() { Outcome::NothingFound } else { Outcome::Found })
    }

    fn summarise(&mut self) -> io::Result<()> {
        let means = self.metric_sums.map(|sums| {
            let [instructions, nodes, types] = sums.map(|sum| sum as f64 / self.programs as f64);
            format!("mean: {instructions:.1} instructions, {nodes:.1} nodes, {types:.1} node types\n")
        });
        let means = means.unwrap_or_default();
        let Some(Folder { path, .. }) = &self.job.folder else { return write!(streams::stderr(), "{means}") };
        let plural = if self.programs == 1 { "" } else { "s" };
        writeln!(
            self.out,
            "wrote {} program{plural} to {}, {}",
            self.programs,
            path.display(),
            self.heading
        )?;
        if self.candidates > self.programs {
            writeln!(
                self.out,
                "{} more did not pass, and were drawn again",
                self.candidates - self.programs
            )?;
        }
        write!(self.out, "{means}")
    }
}
