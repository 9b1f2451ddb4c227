//! A temporary folder that does not outlive casesmith.

use std::io;
use std::path::Path;

use tempfile::TempDir;

use crate::watchdog;

/// A new folder in `TMPDIR`. It is removed when dropped, and also when casesmith is killed.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = TempDir::with_prefix("casesmith-")?;
        watchdog::remove_at_the_end(folder.path())?;
        Ok(Self(folder))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}
