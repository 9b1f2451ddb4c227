//! Where the best text so far is kept, so that an interrupted reduction loses nothing.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

pub struct Destination(PathBuf);

impl Destination {
    pub fn new(path: &Path, input: &Path) -> anyhow::Result<Self> {
        let identity = |path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
        ensure!(
            identity(path) != identity(input),
            "--out is the input file, which is never changed: name another"
        );
        ensure!(!path.is_dir(), "--out {} is a folder: name a file", path.display());
        Ok(Self(fs::canonicalize(path).ok().filter(|real| real.is_file()).unwrap_or_else(|| path.to_owned())))
    }

    /// A pipe or a device can't be replaced, and so gets only the final text.
    fn is_stream(&self) -> bool {
        self.0.exists() && !self.0.is_file()
    }

    pub fn save_progress(&self, text: &[u8]) -> anyhow::Result<()> {
        if self.is_stream() { Ok(()) } else { self.save(text) }
    }

    pub fn save(&self, text: &[u8]) -> anyhow::Result<()> {
        if self.is_stream() {
            return fs::write(&self.0, text).with_context(|| format!("cannot write {}", self.0.display()));
        }
        Ok(casesmith_files::write(&self.0, text)?)
    }
}
