//! One writer for a folder at a time.

use std::fs::{self, File, TryLockError};
use std::path::Path;

use crate::{Error, cannot_write};

/// Held until it is dropped or the process ends. It is on the folder itself, and so leaves no file.
#[derive(Debug)]
pub struct Lock {
    _folder: File,
}

impl Lock {
    /// Makes the folder if need be, and refuses at once one that is in use or can't be written to.
    pub fn folder(path: &Path) -> Result<Self, Error> {
        let folder = fs::create_dir_all(path).and_then(|()| File::open(path)).map_err(cannot_write(path))?;
        // Some file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = folder.try_lock() {
            return Err(Error::Busy(path.to_owned()));
        }
        tempfile::tempfile_in(path).map_err(cannot_write(path))?;
        Ok(Self { _folder: folder })
    }
}
