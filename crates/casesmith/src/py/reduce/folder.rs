//! `casesmith py reduce` on a folder.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use casesmith_files::{Lock, Stage, resolved};
use casesmith_hunt::reduce::{File, ReducedFolder, reduce_folder};
use casesmith_hunt::text::visible;
use casesmith_hunt::{Failure, ToolCheck};
use casesmith_interp::Interpreter;
use casesmith_process::Scratch;
use casesmith_pygen::project;
use indicatif::ProgressBar;
use serde_json::json;

use super::test_command::{Candidate, TestCommand};
use super::{Arguments, Halt, LARGEST_FILE, describe, failure_json, warn};
use crate::Host;
use crate::options::{Format, print_json};
use crate::outcome::Outcome;
use crate::signals::stop_on_signals;
use crate::streams;

/// Each test gets a copy of them all.
const MOST_FILES: usize = 20_000;

pub fn run(arguments: &Arguments, host: &Host) -> Result<Outcome> {
    let (folder, deadline) = (&arguments.file, arguments.time.map(|time| Instant::now() + time));
    let original = Original::read(folder)?;
    let mut out = arguments.out.as_deref().map(|out| Out::open(out, folder, &original)).transpose()?;
    let search = Search { arguments, deadline, files: &original.files };
    let (reduced, failure) = if let Some(tool) = &arguments.tool {
        let python = Interpreter::chosen(arguments.python.as_deref(), host.python.as_deref())?;
        search.with_tool(tool, &python, &mut out).map(|(reduced, failure)| (reduced, Some(failure)))?
    } else {
        (search.with_test(&original, &mut out)?, None)
    };
    out.iter_mut().try_for_each(|out| out.save(&reduced.files))?;
    report(arguments, &original.files, &reduced, failure.as_ref())?;
    Ok(Outcome::NothingFound)
}

struct Search<'a> {
    arguments: &'a Arguments,
    deadline: Option<Instant>,
    files: &'a [File],
}

impl Search<'_> {
    fn with_test(&self, original: &Original, out: &mut Option<Out>) -> Result<ReducedFolder> {
        let Arguments { file, test, timeout, .. } = self.arguments;
        let scratch = Scratch::new()
            .with_context(|| format!("cannot make a folder in {}", std::env::temp_dir().display()))?;
        let candidate = |files| Candidate::Folder { files, programs: &original.programs };
        let command = test.as_deref().unwrap_or_default();
        let test = TestCommand::start(command, file, candidate(self.files), scratch.path(), *timeout)?;
        let is_interesting =
            |files: &[File]| test.is_interesting(Candidate::Folder { files, programs: &original.programs });
        let reduced = self.reduce(is_interesting, out)?;
        test.warn_of_timeouts()?;
        if reduced.files.is_empty() {
            warn(
                "the test finds even an empty folder interesting: does it read the folder that it is given?",
            )?;
        }
        let name = name_of(file);
        if out.as_ref().is_some_and(|out| name_of(&out.path) != name) && is_named_in(&name, &reduced.files) {
            warn(&format!(
                "the result names its package, so it may need a folder called {}",
                visible(&name)
            ))?;
        }
        Ok(reduced)
    }

    fn with_tool(
        &self,
        tool: &str,
        python: &Interpreter,
        out: &mut Option<Out>,
    ) -> Result<(ReducedFolder, Failure)> {
        let (folder, check) = (self.arguments.file.display(), ToolCheck::open(python, tool)?);
        ensure!(check.takes_projects(), "{tool} reads one file at a time: name a file, or give --test");
        let package = name_of(&self.arguments.file);
        let case = |files: &[File]| as_case(files, &package);
        let first =
            check.first_failure(&case(self.files)).with_context(|| format!("cannot check {folder}"))?;
        let first = first
            .with_context(|| format!("{folder} is not interesting to begin with: {tool} has no bug on it"))?;
        let reduced = self.reduce(|files| Ok(check.still_fails(&first, &case(files))?), out)?;
        let last = check.failure_like(&first, &case(&reduced.files))?;
        if last.is_none() {
            warn("the result failed once, but not when checked again: the tool is flaky")?;
        }
        Ok((reduced, last.unwrap_or(first)))
    }

    fn reduce(
        &self,
        is_interesting: impl Fn(&[File]) -> Result<bool> + Sync,
        out: &mut Option<Out>,
    ) -> Result<ReducedFolder> {
        let (stop, progress) = (stop_on_signals()?, ProgressBar::new_spinner());
        progress.enable_steady_tick(Duration::from_millis(200));
        let test = |files: &[File]| {
            if stop.load(Ordering::Relaxed) {
                return Err(Halt::Stopped);
            }
            is_interesting(files).map_err(Halt::Failed)
        };
        let mut so_far = ReducedFolder { files: self.files.to_vec(), tests: 0, complete: false };
        let on_progress = |files: Vec<File>, tests| {
            progress
                .set_message(format!("{} after {tests} tests. Ctrl-C stops with these.", size_of(&files)));
            (so_far.files, so_far.tests) = (files, tests);
            out.iter_mut().try_for_each(|out| out.save(&so_far.files)).map_err(Halt::Failed)
        };
        let (settings, jobs) = (self.arguments.settings(self.deadline), self.arguments.jobs.count());
        let reduced = reduce_folder(self.files, settings, jobs, test, on_progress);
        progress.finish_and_clear();
        match reduced {
            Ok(reduced) => Ok(reduced),
            Err(Halt::Stopped) => Ok(so_far),
            Err(Halt::Failed(error)) => Err(error),
        }
    }
}

/// The folder as a hunt gives it to a tool: a package, which the main module imports.
fn as_case(files: &[File], name: &str) -> Vec<u8> {
    let is_package = |file: &File| file.path.parent() == Some(Path::new(""));
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let top = if files.iter().any(|file| file.is_python() && is_package(file)) { &name } else { "" };
    let path = |file: &File| Path::new(top).join(&file.path).to_string_lossy().into_owned();
    let paths: Vec<String> = files.iter().map(path).collect();
    let modules = paths.iter().zip(files).filter(|(path, _)| project::is_path(path));
    project::join(modules.map(|(path, file)| (path.as_str(), &file.bytes[..])))
}

fn name_of(folder: &Path) -> String {
    resolved(folder).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_named_in(package: &str, files: &[File]) -> bool {
    let imports_it = |line: &str| {
        let mut words = line.split([' ', '.', ',']).filter(|word| !word.is_empty());
        matches!(words.next(), Some("from" | "import")) && words.next() == Some(package)
    };
    files.iter().any(|file| String::from_utf8_lossy(&file.bytes).lines().any(imports_it))
}

#[derive(Default)]
struct Original {
    files: Vec<File>,
    /// The files that may be run.
    programs: BTreeSet<PathBuf>,
    bytes: u64,
}

impl Original {
    fn read(folder: &Path) -> Result<Self> {
        let mut original = Self::default();
        original.add(folder, Path::new(""))?;
        ensure!(!original.files.is_empty(), "{} holds no file", folder.display());
        Ok(original)
    }

    fn add(&mut self, root: &Path, inside: &Path) -> Result<()> {
        let cannot_read = |path: &Path| format!("cannot read {}", path.display());
        let folder = root.join(inside);
        let entries: io::Result<Vec<_>> = fs::read_dir(&folder).and_then(Iterator::collect);
        let mut entries = entries.with_context(|| cannot_read(&folder))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, real) = (inside.join(entry.file_name()), entry.path());
            match fs::metadata(&real) {
                Ok(found) if found.is_file() => {
                    self.bytes += found.len();
                    ensure!(
                        self.bytes <= LARGEST_FILE && self.files.len() < MOST_FILES,
                        "{} holds more than {} MiB or {MOST_FILES} files: cut it down first",
                        root.display(),
                        LARGEST_FILE >> 20
                    );
                    self.programs.extend((found.permissions().mode() & 0o100 != 0).then(|| path.clone()));
                    self.files
                        .push(File { path, bytes: fs::read(&real).with_context(|| cannot_read(&real))? });
                }
                Ok(found) if found.is_dir() && is_made_by_tools(&real) => {}
                Ok(found) if found.is_dir() && !real.is_symlink() => self.add(root, &path)?,
                _ => {
                    warn(&visible(&format!("{} is left out: it is not a file or a folder", real.display())))?;
                }
            }
        }
        Ok(())
    }
}

/// A repository's history, a cache or a virtual environment.
fn is_made_by_tools(folder: &Path) -> bool {
    [".git", ".hg", ".svn", ".jj", ".tox", ".nox", "__pycache__"].iter().any(|name| folder.ends_with(name))
        || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|name| folder.join(name).exists())
}

/// Where the best folder so far is kept, so that an interrupted reduction loses nothing.
struct Out<'a> {
    path: PathBuf,
    programs: &'a BTreeSet<PathBuf>,
    written: BTreeMap<PathBuf, Vec<u8>>,
    _lock: Lock,
}

impl<'a> Out<'a> {
    fn open(path: &Path, input: &Path, original: &'a Original) -> Result<Self> {
        if resolved(path).starts_with(resolved(input)) {
            bail!("--out is in the input folder, which is never changed: name another");
        }
        let is_empty = fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_empty || !path.exists(),
            "--out {} is not an empty folder: name a new one",
            path.display()
        );
        let (programs, written) = (&original.programs, BTreeMap::new());
        Ok(Self { path: path.to_owned(), programs, written, _lock: Lock::folder(path)? })
    }

    fn save(&mut self, files: &[File]) -> Result<()> {
        let mut stage = Stage::default();
        let changed = files.iter().filter(|file| self.written.get(&file.path) != Some(&file.bytes));
        changed.clone().try_for_each(|file| stage.add(&self.path.join(&file.path), &file.bytes))?;
        stage.commit()?;
        for program in changed.filter(|file| self.programs.contains(&file.path)) {
            fs::set_permissions(self.path.join(&program.path), fs::Permissions::from_mode(0o755))?;
        }
        let now = files.iter().map(|file| (file.path.clone(), file.bytes.clone())).collect();
        for dropped in std::mem::replace(&mut self.written, now).into_keys() {
            if !self.written.contains_key(&dropped) {
                let path = self.path.join(&dropped);
                fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
                // Only a folder that is empty can be removed.
                let folders = dropped.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
                folders.for_each(|folder| drop(fs::remove_dir(self.path.join(folder))));
            }
        }
        Ok(())
    }
}

fn lines_in(files: &[File]) -> usize {
    files.iter().map(|file| file.bytes.split_inclusive(|&byte| byte == b'\n').count()).sum()
}

fn size_of(files: &[File]) -> String {
    let counted = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    format!("{} in {}", counted(lines_in(files), "line"), counted(files.len(), "file"))
}

fn report(
    arguments: &Arguments,
    original: &[File],
    reduced: &ReducedFolder,
    failure: Option<&Failure>,
) -> io::Result<()> {
    let ReducedFolder { files, tests, complete } = reduced;
    if arguments.format == Format::Json {
        let bytes = |files: &[File]| files.iter().map(|file| file.bytes.len()).sum::<usize>();
        let entry = |file: &File| json!({"path": file.path.to_string_lossy(), "source": str::from_utf8(&file.bytes).ok()});
        return print_json(&json!({
            "files": files.iter().map(entry).collect::<Vec<_>>(),
            "folder": arguments.out.as_ref().map(|out| out.to_string_lossy()),
            "lines": lines_in(files), "original_lines": lines_in(original),
            "bytes": bytes(files), "original_bytes": bytes(original),
            "tests": tests, "complete": complete, "failure": failure.map(failure_json),
        }));
    }
    if let Some(failure) = failure {
        writeln!(streams::stderr(), "{}", describe(failure))?;
    }
    let cut = if *complete { "" } else { ", and stopped early" };
    let line = format!("{} to {}, in {tests} tests{cut}", size_of(original), size_of(files));
    let mut out = streams::stdout();
    if let Some(folder) = &arguments.out {
        return writeln!(out, "wrote {}: {line}", folder.display());
    }
    writeln!(streams::stderr(), "{line}")?;
    for file in files {
        let end: &[u8] = if file.bytes.last().is_some_and(|&last| last != b'\n') { b"\n" } else { b"" };
        let text = [project::heading(&file.path.to_string_lossy()).as_bytes(), &file.bytes, end].concat();
        if io::stdout().is_terminal() {
            write!(out, "{}", visible(&String::from_utf8_lossy(&text)))?;
        } else {
            out.write_all(&text)?;
        }
    }
    out.flush()
}
