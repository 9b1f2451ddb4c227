//! Reads the grammar or the code that a user wants programs to be made from.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, fs, thread};

use casesmith_pygen::{Corpus, CorpusFile, Grammar, GrammarError, GrammarFormat, Judge, Origin};

use crate::{Decoder, Gate, Interpreter};

/// The most source that a corpus may hold. CPython's `Lib`, with its tests, has about 35 MB.
const MAX_CORPUS_BYTES: u64 = 512 << 20;
/// How many files go to the interpreter in one call.
const BATCH: usize = 16;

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
    #[error("a corpus is decoded by a Python interpreter: {0}")]
    Decoder(#[from] crate::Error),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CorpusCounts {
    pub parsed: usize,
    /// The files that are left out, each with the reason.
    pub skipped: Vec<(PathBuf, String)>,
}

impl fmt::Display for CorpusCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED: usize = 10;
        let skipped = self.skipped.len();
        write!(f, "{} of {} files parsed, {skipped} skipped", self.parsed, self.parsed + skipped)?;
        for (path, reason) in self.skipped.iter().take(NAMED) {
            write!(f, "\n  {}: {reason}", path.display())?;
        }
        if skipped > NAMED {
            write!(f, "\n  and {} more", skipped - NAMED)?;
        }
        Ok(())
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
/// `python` decodes them, or else `python3`.
pub fn load_corpus(
    path: &Path,
    python: Option<&Interpreter>,
    jobs: usize,
) -> Result<(Origin, CorpusCounts), MaterialError> {
    let paths = if path.metadata().map_err(unreadable(path))?.is_dir() {
        python_files(path)?
    } else {
        vec![path.to_owned()]
    };
    let python = python.cloned().map_or_else(|| Interpreter::chosen(None, None), Ok)?;
    let shares: Vec<_> = thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(jobs.max(1)).max(BATCH));
        let threads: Vec<_> = shares.map(|share| scope.spawn(|| parse_files(share, &python))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect::<Result<_, _>>()
    })?;
    let (mut files, mut skipped) = (Vec::new(), Vec::new());
    for (path, file) in paths.into_iter().zip(shares.into_iter().flatten()) {
        match file {
            Ok(file) => files.push(file),
            Err(reason) => skipped.push((path, reason)),
        }
    }
    let counts = CorpusCounts { parsed: files.len(), skipped };
    match Corpus::new(files) {
        Some(corpus) => Ok((Origin::Corpus(Arc::new(corpus)), counts)),
        None => Err(MaterialError::EmptyCorpus { path: path.to_owned(), counts }),
    }
}

/// Each file, or why it is of no use.
fn parse_files(
    paths: &[PathBuf],
    python: &Interpreter,
) -> Result<Vec<Result<CorpusFile, String>>, crate::Error> {
    let (mut decoder, mut files) = (Decoder::new(python), Vec::new());
    for batch in paths.chunks(BATCH) {
        let contents: Vec<_> = batch.iter().map(|path| read_source(path)).collect();
        let blobs: Vec<&[u8]> = contents.iter().map(|bytes| bytes.as_deref().unwrap_or_default()).collect();
        let texts = decoder.decode(&blobs)?;
        files.extend(contents.into_iter().zip(texts).map(|(bytes, text)| {
            CorpusFile::parse(&bytes.and(text)?).ok_or_else(|| "it does not parse as Python 3".to_owned())
        }));
    }
    Ok(files)
}

fn read_source(path: &Path) -> Result<Vec<u8>, String> {
    let bytes = read(path, CorpusFile::MAX_BYTES).map_err(|error| error.to_string())?;
    if bytes.len() > CorpusFile::MAX_BYTES {
        return Err(format!("it is over {} MiB", CorpusFile::MAX_BYTES >> 20));
    }
    Ok(bytes)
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
