//! The folder that `--out` names.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use casesmith_interp::Batch;

pub struct Folder {
    pub path: PathBuf,
    /// Locked for as long as the run lasts.
    _handle: Option<File>,
}

impl Folder {
    pub fn create(path: &Path) -> anyhow::Result<Self> {
        fs::create_dir_all(path).with_context(|| format!("cannot make the folder {}", path.display()))?;
        // A file system that cannot lock a folder can still hold the programs.
        let handle = File::open(path).ok();
        if let Some(Err(TryLockError::WouldBlock)) = handle.as_ref().map(File::try_lock) {
            bail!("another run is writing to {}: wait for it, or give another --out", path.display());
        }
        Ok(Self { path: path.to_owned(), _handle: handle })
    }

    pub fn program(&self, index: u64) -> PathBuf {
        self.path.join(format!("{index:06}.py"))
    }

    /// Not named `.py`, so that whatever reads the folder's programs does not meet it.
    pub fn crash(&self, batch: &Batch, first: u64, position: usize) -> PathBuf {
        let index = batch.crashes[position].index;
        let earlier = batch.crashes[..position].iter().filter(|crash| crash.index == index).count();
        self.path.join(format!("{:06}.crash{earlier}", first + index as u64))
    }

    /// Writes a batch whose first program has the index `first`.
    pub fn write(&self, first: u64, batch: &Batch) -> anyhow::Result<()> {
        let programs = (first..).zip(&batch.made).map(|(index, made)| (self.program(index), &made.program));
        let crashes = batch
            .crashes
            .iter()
            .enumerate()
            .map(|(at, crash)| (self.crash(batch, first, at), &crash.program));
        programs.chain(crashes).try_for_each(|(path, program)| {
            write_whole(&path, program.bytes()).with_context(|| format!("cannot write {}", path.display()))
        })
    }
}

/// Half a program would pass for a generated one, so a full disk leaves none.
fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path))
}
