//! What the fuzzer starts from: the user's samples, and the inputs that earlier runs have left in their folder.

use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use casesmith_ctest::pipeline::{LONGEST_TEXT, Stored};

use super::table;

const FOLDER: &str = ".corpus";
const FILE: &str = "inputs.jsonl";

/// The files at any depth, the shortest first.
pub fn samples(paths: &[PathBuf]) -> anyhow::Result<Vec<Vec<u8>>> {
    let (mut waiting, mut samples, mut cut) = (paths.to_vec(), BTreeSet::new(), 0);
    let mut seen = BTreeSet::new();
    while let Some(path) = waiting.pop() {
        let mut read = || -> std::io::Result<()> {
            if !seen.insert(path.canonicalize()?) {
                return Ok(());
            } else if path.is_dir() {
                for entry in path.read_dir()? {
                    waiting.extend(
                        Some(entry?)
                            .filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."))
                            .map(|it| it.path()),
                    );
                }
            } else if path.is_file() {
                let (file, mut bytes) = (fs::File::open(&path)?, Vec::new());
                cut += usize::from(file.metadata()?.len() > LONGEST_TEXT as u64);
                file.take(LONGEST_TEXT as u64).read_to_end(&mut bytes)?;
                samples.insert((bytes.len(), bytes));
            }
            Ok(())
        };
        read().with_context(|| format!("cannot read the sample {}", path.display()))?;
    }
    if let (Some(first), true) = (paths.first(), samples.is_empty()) {
        bail!("there is no file in {} for --samples", first.display());
    }
    if cut > 0 {
        table::warn(&[format!(
            "only the first {LONGEST_TEXT} bytes of {} are used",
            table::count(cut, "sample")
        )])?;
    }
    Ok(samples.into_iter().map(|sample| sample.1).collect())
}

pub fn read(out: &Path) -> anyhow::Result<Vec<Stored>> {
    let path = out.join(FOLDER).join(FILE);
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).collect();
    let corpus: Vec<_> = lines.iter().filter_map(|line| serde_json::from_slice(line).ok()).collect();
    if corpus.len() < lines.len() {
        let count = table::count(lines.len() - corpus.len(), "damaged line");
        table::warn(&[format!("the fuzzer goes on without {count} of {}", path.display())])?;
    }
    Ok(corpus)
}

/// The folder of the corpus keeps itself out of git.
pub fn write(out: &Path, corpus: &[Stored]) -> anyhow::Result<()> {
    let (folder, mut seen, mut text) = (out.join(FOLDER), BTreeSet::new(), String::new());
    for inputs in corpus {
        let line = serde_json::to_string(inputs)? + "\n";
        if seen.insert(line.clone()) {
            text += &line;
        }
    }
    fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
    casesmith_files::write(&folder.join(".gitignore"), b"*\n")?;
    Ok(casesmith_files::write(&folder.join(FILE), text.as_bytes())?)
}

/// Adds those of the other folders to that of `out`.
pub fn merge(folders: &[PathBuf], out: &Path) -> anyhow::Result<()> {
    let all = [out].into_iter().chain(folders.iter().map(PathBuf::as_path)).map(read);
    let corpus = all.collect::<anyhow::Result<Vec<_>>>()?.concat();
    if corpus.is_empty() { Ok(()) } else { write(out, &corpus) }
}
