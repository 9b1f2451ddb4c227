//! Writes that happen whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::{Error, cannot_write};

/// Files that all reach the disk before any replaces another, so that a full disk leaves the old ones whole.
/// Dropping it takes them back.
#[derive(Debug, Default)]
pub struct Stage {
    files: Vec<(TempPath, PathBuf)>,
}

impl Stage {
    /// Writes `bytes` beside `path`, under a name of its own, and makes the folders on the way.
    pub fn add(&mut self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        self.files.push((write_beside(path, bytes).map_err(cannot_write(path))?, path.to_owned()));
        Ok(())
    }

    /// Puts the files in place, in the order of their adding. A link is replaced, never written through.
    pub fn commit(self) -> Result<(), Error> {
        self.files.into_iter().try_for_each(|(staged, path)| {
            staged.persist(&path).map_err(io::Error::from).map_err(cannot_write(&path))
        })
    }
}

/// Makes or replaces one file.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let mut stage = Stage::default();
    stage.add(path, bytes)?;
    stage.commit()
}

fn write_beside(path: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let old = fs::symlink_metadata(path).ok().filter(|old| !old.is_symlink());
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("something that is not a file has this name"));
    }
    let mode = old.map_or_else(|| Permissions::from_mode(0o666), |old| old.permissions());
    let mut file = tempfile::Builder::new().prefix(".casesmith-").permissions(mode).tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file.into_temp_path())
}
