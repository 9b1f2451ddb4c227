//! The folder in which a test of a folder runs: the current one, without the original.
//!
//! Python and its tools look for imports in the current folder. If the original were there, it would supply
//! each module that a candidate has lost, and the result would not show the bug by itself.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use casesmith_files::resolved;

pub struct StandIn {
    pub path: PathBuf,
    real: PathBuf,
}

impl StandIn {
    /// Links to all that `command` may name by a relative path. `None` if the original is not below the current folder.
    pub fn new(original: &Path, command: &str, scratch: &Path) -> io::Result<Option<Self>> {
        let (real, original) = (resolved(&env::current_dir()?), resolved(original));
        if real.starts_with(&original) {
            super::warn(
                "the test runs in the input folder, where a tool may find the modules that a candidate has lost: run casesmith from above it",
            )?;
            return Ok(None);
        }
        if !original.starts_with(&real) {
            return Ok(None);
        }
        let top = real.ancestors().take(1 + command.matches("..").count()).last().unwrap_or(&real);
        let place =
            |folder: &Path| scratch.join("here").join(folder.strip_prefix(top).unwrap_or(Path::new("")));
        let way: Vec<&Path> = original.ancestors().take_while(|part| part.starts_with(top)).collect();
        for folder in &way[1..] {
            fs::create_dir_all(place(folder))?;
            for entry in fs::read_dir(folder)? {
                let path = entry?.path();
                if !way.contains(&path.as_path()) {
                    symlink(&path, place(&path))?;
                }
            }
        }
        Ok(Some(Self { path: place(&real), real }))
    }
}

impl Drop for StandIn {
    /// A file that the test made, such as its log, ends up where the user expects it.
    fn drop(&mut self) {
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let wanted = self.real.join(entry.file_name());
            if entry.file_type().is_ok_and(|kind| kind.is_file()) && wanted.symlink_metadata().is_err() {
                let _ = fs::copy(entry.path(), wanted);
            }
        }
    }
}
