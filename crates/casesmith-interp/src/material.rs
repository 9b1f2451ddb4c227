//! Reads the grammar or the code that a user wants programs to be made from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs, thread};

use casesmith_pygen::{Corpus, CorpusFile, Grammar, GrammarError, GrammarFormat, Judge, Origin};

use crate::{Gate, Interpreter};

/// The most source that a corpus may hold. CPython's `Lib`, with its tests, has about 35 MB.
const MAX_CORPUS_BYTES: u64 = 512 << 20;

#[derive(Debug, thiserror::Error)]
pub enum MaterialError {
    #[error("cannot read `{}`: {reason}", path.display())]
    Unreadable { path: PathBuf, reason: io::Error },
    #[error("{}:{}: {}", path.display(), fault.line, fault.message)]
    Grammar { path: PathBuf, fault: GrammarError },
    #[error("the corpus `{}` holds no Python statement: {counts}", path.display())]
    EmptyCorpus { path: PathBuf, counts: CorpusCounts },
    #[error("the corpus `{}` holds over {} MiB of Python: give a part of it", .0.display(), MAX_CORPUS_BYTES >> 20)]
    HugeCorpus(PathBuf),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CorpusCounts {
    pub parsed: usize,
    /// Files that do not parse, cannot be read, or exceed [`CorpusFile::MAX_BYTES`].
    pub skipped: usize,
}

impl fmt::Display for CorpusCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} files parsed, {} skipped", self.parsed, self.parsed + self.skipped, self.skipped)
    }
}

/// At most one byte more than `limit`, which is enough to tell that a file is too large.
fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> MaterialError {
    move |reason| MaterialError::Unreadable { path: path.to_owned(), reason }
}

/// Reads a grammar. With a `judge`, each production is checked as it is written.
pub fn load_grammar(path: &Path, judge: Option<&Interpreter>) -> Result<Origin, MaterialError> {
    let format = match path.extension().and_then(|extension| extension.to_str()) {
        Some("lark") => Some(GrammarFormat::Lark),
        Some("gram") => Some(GrammarFormat::Peg),
        _ => None,
    };
    let bytes = read(path, Grammar::MAX_BYTES).map_err(unreadable(path))?;
    let grammar = Grammar::parse(&bytes, format)
        .map_err(|fault| MaterialError::Grammar { path: path.to_owned(), fault })?;
    let Some(judge) = judge.cloned() else { return Ok(Origin::Grammar(Arc::new(grammar))) };
    // One gate for each thread that generates at the same time.
    let idle: Mutex<Vec<Gate>> = Mutex::default();
    Ok(Origin::Grammar(Arc::new(grammar.checked_by(move |code, start| {
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let mut gate = idle().pop().unwrap_or_else(|| Gate::new(&judge));
        let verdict = gate.judge(code, start);
        idle().push(gate);
        verdict
    }))))
}

/// Reads the `.py` and `.pyi` files below `path`, or the one file that it names, on up to `jobs` threads.
pub fn load_corpus(path: &Path, jobs: usize) -> Result<(Origin, CorpusCounts), MaterialError> {
    let paths = if path.metadata().map_err(unreadable(path))?.is_dir() {
        python_files(path)?
    } else {
        vec![path.to_owned()]
    };
    let parse = |path: &PathBuf| CorpusFile::parse(&read(path, CorpusFile::MAX_BYTES).ok()?);
    let files: Vec<CorpusFile> = thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(jobs.max(1)).max(1));
        let threads: Vec<_> =
            shares.map(|share| scope.spawn(|| share.iter().filter_map(parse).collect::<Vec<_>>())).collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let counts = CorpusCounts { parsed: files.len(), skipped: paths.len() - files.len() };
    let corpus =
        Corpus::new(files).ok_or_else(|| MaterialError::EmptyCorpus { path: path.to_owned(), counts })?;
    Ok((Origin::Corpus(Arc::new(corpus)), counts))
}

/// In sorted order. Hidden folders, installed packages and links to folders are not the user's own code.
fn python_files(root: &Path) -> Result<Vec<PathBuf>, MaterialError> {
    let (mut folders, mut files, mut bytes) = (vec![root.to_owned()], Vec::new(), 0);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).map_err(unreadable(&folder))? {
            let entry = entry.map_err(unreadable(&folder))?;
            let (path, name) = (entry.path(), entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if !name.as_encoded_bytes().starts_with(b".") && name != "site-packages" {
                    folders.push(path);
                }
            } else if path.extension().is_some_and(|extension| extension == "py" || extension == "pyi")
                && let Some(metadata) = path.metadata().ok().filter(fs::Metadata::is_file)
            {
                bytes += metadata.len().min(CorpusFile::MAX_BYTES as u64);
                files.push(path);
            }
        }
        if bytes > MAX_CORPUS_BYTES {
            return Err(MaterialError::HugeCorpus(root.to_owned()));
        }
    }
    files.sort();
    Ok(files)
}
