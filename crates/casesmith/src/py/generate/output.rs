//! Writes programs and the report as they come, so that memory does not grow with their number.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use casesmith_interp::{Batch, Interpreter, Made, Metrics};
use casesmith_pygen::{FeatureSet, Options};
use indicatif::ProgressBar;
use serde::Serialize;
use serde_json::json;

use super::{Arguments, Job};
use crate::options::Format;
use crate::outcome::Outcome;
use crate::py::visible::visible;

pub struct Folder(PathBuf);

impl Folder {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        std::fs::create_dir_all(path)
            .with_context(|| format!("cannot make the folder {}", path.display()))?;
        Ok(Self(path.to_owned()))
    }

    fn program(&self, index: u64) -> PathBuf {
        self.0.join(format!("{index:06}.py"))
    }

    /// Not named `.py`, so that whatever reads the folder's programs does not meet it.
    fn crash(&self, batch: &Batch, first: u64, position: usize) -> PathBuf {
        let index = batch.crashes[position].index;
        let earlier = batch.crashes[..position].iter().filter(|crash| crash.index == index).count();
        self.0.join(format!("{:06}.crash{earlier}", first + index as u64))
    }

    pub fn write(&self, first: u64, batch: &Batch) -> anyhow::Result<()> {
        let programs = (first..).zip(&batch.made).map(|(index, made)| (self.program(index), &made.program));
        let crashes = batch
            .crashes
            .iter()
            .enumerate()
            .map(|(at, crash)| (self.crash(batch, first, at), &crash.program));
        programs.chain(crashes).try_for_each(|(path, program)| {
            std::fs::write(&path, program.bytes()).with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

#[derive(Serialize)]
struct ProgramEntry<'a> {
    index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    features: FeatureSet,
    #[serde(skip_serializing_if = "Option::is_none")]
    metrics: Option<Metrics>,
}

#[derive(Serialize)]
struct CrashEntry {
    description: String,
    source: Option<String>,
    file: Option<String>,
}

pub struct Report<'a> {
    job: &'a Job,
    format: Format,
    out: BufWriter<Stdout>,
    to_terminal: bool,
    progress: ProgressBar,
    heading: String,
    programs: u64,
    candidates: u64,
    metric_sums: Option<[u64; 3]>,
    crashes: Vec<CrashEntry>,
}

impl<'a> Report<'a> {
    pub fn start(
        arguments: &Arguments,
        job: &'a Job,
        options: &Options,
        judge: Option<&Interpreter>,
    ) -> io::Result<Self> {
        let to_terminal = io::stdout().is_terminal();
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout());
        if arguments.seed.is_none() {
            writeln!(io::stderr(), "seed {}", job.seed)?;
        }
        let judge = judge.map(ToString::to_string);
        if arguments.format == Format::Json {
            let (seed, target, kind, judge) = (job.seed, options.target, options.kind, json!(judge));
            write!(
                out,
                r#"{{"seed":{seed},"target":"{target}","kind":"{kind}","verified_by":{judge},"programs":["#
            )?;
        }
        let prints_programs = job.folder.is_none() || arguments.format == Format::Json;
        let progress = match job.count {
            _ if to_terminal && prints_programs => ProgressBar::hidden(),
            u64::MAX => ProgressBar::no_length(),
            count => ProgressBar::new(count),
        };
        let checked = judge.map_or_else(|| "not checked".to_owned(), |judge| format!("checked by {judge}"));
        Ok(Self {
            job,
            format: arguments.format,
            out,
            to_terminal,
            progress,
            heading: format!("for Python {}, {checked}", options.target),
            programs: 0,
            candidates: 0,
            metric_sums: None,
            crashes: Vec::new(),
        })
    }

    /// Takes the batch that follows those so far.
    pub fn add(&mut self, batch: &Batch) -> anyhow::Result<()> {
        for (position, crash) in batch.crashes.iter().enumerate() {
            let file = self.job.folder.as_ref().map(|folder| folder.crash(batch, self.programs, position));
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
            match self.format {
                Format::Json => self.print_entry(made)?,
                Format::Text if self.job.folder.is_none() => self.print_program(made)?,
                Format::Text => {}
            }
            if let Some(metrics) = made.metrics {
                let sums = self.metric_sums.unwrap_or_default();
                self.metric_sums = Some(std::array::from_fn(|at| sums[at] + metrics.scores()[at]));
            }
            self.programs += 1;
        }
        self.candidates += batch.candidates;
        self.progress.set_position(self.programs);
        Ok(self.out.flush()?)
    }

    fn add_crash(&mut self, crash: CrashEntry) -> io::Result<()> {
        let culprit = match (&crash.file, &crash.source) {
            (Some(file), _) => format!("the program in {file}"),
            (None, Some(source)) => format!("the program {}", json!(source)),
            (None, None) => "a batch of programs, though on none of them alone".to_owned(),
        };
        let description = &crash.description;
        self.progress.suspend(|| writeln!(io::stderr(), "compile() crashed on {culprit}: {description}"))?;
        self.crashes.push(crash);
        Ok(())
    }

    fn print_entry(&mut self, made: &Made) -> io::Result<()> {
        let file = self.job.folder.as_ref().map(|folder| folder.program(self.programs).display().to_string());
        let entry = ProgramEntry {
            index: self.programs,
            source: file.is_none().then(|| made.program.text()),
            file,
            features: made.program.features,
            metrics: made.metrics,
        };
        self.out.write_all(if self.programs == 0 { b"\n" } else { b",\n" })?;
        Ok(serde_json::to_writer(&mut self.out, &entry)?)
    }

    fn print_program(&mut self, made: &Made) -> io::Result<()> {
        let is_alone = self.job.count == 1;
        if !is_alone {
            writeln!(self.out, "# ---- program {} ----", self.programs)?;
        }
        if self.to_terminal {
            self.out.write_all(visible(made.program.text().as_bytes()).as_bytes())?;
        } else {
            self.out.write_all(made.program.bytes())?;
        }
        if (self.to_terminal || !is_alone) && !made.program.bytes().ends_with(b"\n") {
            writeln!(self.out)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> anyhow::Result<Outcome> {
        self.progress.finish_and_clear();
        if self.format == Format::Json {
            writeln!(
                self.out,
                "\n],\"candidates\":{},\"crashes\":{}}}",
                self.candidates,
                json!(self.crashes)
            )?;
        } else {
            self.summarise()?;
        }
        self.out.flush()?;
        if let Some(stale) = self.job.folder.as_ref().map(|folder| folder.program(self.programs))
            && stale.exists()
        {
            writeln!(io::stderr(), "warning: {} and on are left from an earlier run", stale.display())?;
        }
        Ok(if self.crashes.is_empty() { Outcome::NothingFound } else { Outcome::Found })
    }

    fn summarise(&mut self) -> io::Result<()> {
        let means = self.metric_sums.map(|sums| {
            let [instructions, nodes, types] = sums.map(|sum| sum as f64 / self.programs as f64);
            format!("mean: {instructions:.1} instructions, {nodes:.1} nodes, {types:.1} node types\n")
        });
        let means = means.unwrap_or_default();
        let Some(Folder(path)) = &self.job.folder else { return write!(io::stderr(), "{means}") };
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
