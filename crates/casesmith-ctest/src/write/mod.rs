//! The output folder: what is stored in it, and what may be replaced.

mod folder;
pub mod manifest;

use std::io;
use std::path::PathBuf;

pub use self::folder::{Folder, Written};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("another casesmith is writing to {}; wait for it, or choose another --out", .0.display())]
    Busy(PathBuf),
    #[error(
        "{} has changes that casesmith did not make, so nothing was written; \
         move it, choose another --out, or pass --force to overwrite it",
        .0.display()
    )]
    Edited(PathBuf),
    #[error(transparent)]
    Emit(#[from] casesmith_cemit::Error),
    #[error(transparent)]
    Manifest(#[from] manifest::Error),
}
