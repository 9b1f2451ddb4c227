//! Writes that happen whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::Result;
use crate::error::cannot;

/// Where things are built, inside the findings folder so that a rename can move them.
const STAGE: &str = ".stage";

pub fn write_file(root: &Path, path: &Path, bytes: &[u8]) -> Result<()> {
    let staged = root.join(STAGE);
    let written =
        clear(&staged).and_then(|()| write_durably(&staged, bytes)).and_then(|()| fs::rename(&staged, path));
    written.map_err(cannot("write", path))
}

/// Makes or replaces a folder of files.
pub fn write_folder(root: &Path, path: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    let staged = root.join(STAGE);
    let write = || {
        clear(&staged)?;
        fs::create_dir(&staged)?;
        files.iter().try_for_each(|(name, bytes)| write_durably(&staged.join(name), bytes))?;
        if !path.exists() {
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            return fs::rename(&staged, path);
        }
        if renameat_with(CWD, &staged, CWD, path, RenameFlags::EXCHANGE).is_ok() {
            // What the user keeps beside our files goes back.
            for entry in fs::read_dir(&staged)? {
                let name = entry?.file_name();
                if !path.join(&name).exists() {
                    fs::rename(staged.join(&name), path.join(&name))?;
                }
            }
        } else {
            // This file system cannot swap folders. Each file is still whole, and of the same bug.
            files.iter().try_for_each(|(name, _)| fs::rename(staged.join(name), path.join(name)))?;
        }
        clear(&staged)
    };
    write().map_err(cannot("write", path))
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}

/// Removes what an interrupted write left.
fn clear(staged: &Path) -> io::Result<()> {
    match fs::symlink_metadata(staged) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(staged),
        Ok(_) => fs::remove_file(staged),
        Err(_) => Ok(()),
    }
}
