//! Runs the user's `--test` command on candidates.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io};

use anyhow::{Context, bail, ensure};
use casesmith_hunt::reduce::File;
use casesmith_hunt::text::visible;
use casesmith_process::{End, Finished, Limits};

use super::stand_in::StandIn;

const PLACEHOLDER: &str = "{}";
const LEAST_TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT_PER_FIRST_RUN: u32 = 10;
const MOST_LINES_SHOWN: usize = 10;

#[derive(Clone, Copy)]
pub enum Candidate<'a> {
    File(&'a [u8]),
    /// `programs` are the files that may be run.
    Folder {
        files: &'a [File],
        programs: &'a BTreeSet<PathBuf>,
    },
}

impl Candidate<'_> {
    fn write_to(self, path: &Path) -> io::Result<()> {
        let (files, programs) = match self {
            Self::File(bytes) => return fs::write(path, bytes),
            Self::Folder { files, programs } => (files, programs),
        };
        fs::create_dir(path)?;
        for file in files {
            let copy = path.join(&file.path);
            fs::create_dir_all(copy.parent().unwrap_or(path))?;
            fs::write(&copy, &file.bytes)?;
            if programs.contains(&file.path) {
                fs::set_permissions(&copy, fs::Permissions::from_mode(0o755))?;
            }
        }
        Ok(())
    }
}

pub struct TestCommand {
    command: String,
    file_name: OsString,
    scratch: PathBuf,
    stand_in: Option<StandIn>,
    timeout: Option<Duration>,
    timeouts: AtomicUsize,
}

impl TestCommand {
    /// Checks that `source`, the content of `file`, is interesting.
    pub fn start(
        command: &str,
        file: &Path,
        source: Candidate,
        scratch: &Path,
        timeout: Option<Duration>,
    ) -> anyhow::Result<Self> {
        ensure!(!command.trim().is_empty(), "--test is empty: give a command such as 'python check.py {{}}'");
        // A package is imported by its name, which `.` does not tell.
        let named = if file.is_dir() { casesmith_files::resolved(file) } else { file.to_owned() };
        let name = named.file_name().unwrap_or("case.py".as_ref());
        let (command, file_name) = if command.contains(PLACEHOLDER) {
            (command.to_owned(), plain_name(&name.to_string_lossy()).into())
        } else {
            (with_absolute_program(command)?, name.to_owned())
        };
        let hides_it = file.is_dir() && command.contains(PLACEHOLDER);
        let stand_in = hides_it.then(|| StandIn::new(file, &command, scratch)).transpose();
        let stand_in = stand_in.context("cannot make a folder for the test to run in")?.flatten();
        let mut test =
            Self { command, file_name, scratch: scratch.to_owned(), stand_in, timeout, timeouts: 0.into() };
        let started = Instant::now();
        let first = test.run(source)?;
        if !first.end.is_success() {
            bail!("{} is not interesting to begin with: {}", file.display(), test.explain(&first));
        }
        test.timeout.get_or_insert(LEAST_TIMEOUT.max(started.elapsed() * TIMEOUT_PER_FIRST_RUN));
        Ok(test)
    }

    pub fn is_interesting(&self, candidate: Candidate) -> anyhow::Result<bool> {
        let end = self.run(candidate)?.end;
        if end == End::TimedOut {
            self.timeouts.fetch_add(1, Ordering::Relaxed);
        }
        Ok(end.is_success())
    }

    pub fn warn_of_timeouts(&self) -> io::Result<()> {
        match self.timeouts.load(Ordering::Relaxed) {
            0 => Ok(()),
            runs => super::warn(&format!(
                "{runs} runs of the test ran out of time, and counted as not interesting"
            )),
        }
    }

    /// Each run has a folder of its own, so that no cache of the tool's can answer for another candidate.
    fn run(&self, candidate: Candidate) -> anyhow::Result<Finished> {
        let folder = tempfile::tempdir_in(&self.scratch).context("cannot make a folder for a test")?;
        let path = folder.path().join(&self.file_name);
        candidate.write_to(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let mut shell = Command::new("/bin/sh");
        shell.arg("-c").arg(with_path(&self.command, &path.to_string_lossy())?);
        let (home, input) = match candidate {
            Candidate::File(bytes) => (folder.path(), bytes),
            Candidate::Folder { .. } => (path.as_path(), &[][..]),
        };
        if !self.command.contains(PLACEHOLDER) {
            shell.current_dir(home);
        } else if let Some(stand_in) = &self.stand_in {
            shell.current_dir(&stand_in.path);
        }
        Ok(casesmith_process::run(&mut shell, input, &Limits { time: self.timeout, ..Limits::default() })?)
    }

    fn explain(&self, run: &Finished) -> String {
        let mut lines =
            vec![format!("the test {}, and must exit with status 0 while the bug is there", run.end)];
        let output = format!("{}{}", String::from_utf8_lossy(&run.stdout), run.stderr);
        let said: Vec<&str> = output.lines().collect();
        lines.extend(
            said[said.len().saturating_sub(MOST_LINES_SHOWN)..]
                .iter()
                .map(|line| format!("  | {}", visible(line))),
        );
        if !self.command.contains(PLACEHOLDER) {
            lines.push(
                "With no {} in it, the command ran in a folder that holds only a copy of the input.".into(),
            );
        }
        lines.join("\n")
    }
}

/// The user's quotes around `{}` stay, unless the path needs quotes of its own.
fn with_path(command: &str, path: &str) -> anyhow::Result<String> {
    let quoted = shlex::try_quote(path)?;
    if quoted == path {
        return Ok(command.replace(PLACEHOLDER, path));
    }
    Ok(command.replace("'{}'", PLACEHOLDER).replace("\"{}\"", PLACEHOLDER).replace(PLACEHOLDER, &quoted))
}

/// A name that needs no quoting, so that `{}` works inside the user's own quotes too.
fn plain_name(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric() && !"._-".contains(character), "_")
}

/// Lets `./test.sh` be found from the folder in which the test runs.
fn with_absolute_program(command: &str) -> anyhow::Result<String> {
    let command = command.trim_start();
    let (program, rest) = command.split_at(command.find(char::is_whitespace).unwrap_or(command.len()));
    let is_in = |folder: PathBuf| folder.join(program).is_file();
    let is_on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(is_in);
    if !Path::new(program).is_file() || (is_on_path && !program.contains('/')) {
        return Ok(command.to_owned());
    }
    Ok(format!("{}{rest}", shlex::try_quote(&std::path::absolute(program)?.to_string_lossy())?))
}
