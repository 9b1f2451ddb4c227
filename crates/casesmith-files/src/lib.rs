//! Writes into users' folders without losing anything: one lock, one atomic writer, and the paths and
//! hashes that such a folder stores.

mod lock;
mod paths;
mod stage;

use std::hash::Hasher;
use std::io;
use std::path::{Path, PathBuf};

pub use crate::lock::Lock;
pub use crate::paths::{relative, resolved};
pub use crate::stage::{Stage, write};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}: {cause}", .path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("another run is writing to {}: wait for it, or give another --out", .0.display())]
    Busy(PathBuf),
}

fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Write { path: path.to_owned(), cause }
}

/// FNV-1a, which unlike the standard hasher is the same in every release. Stored folders hold its values.
pub fn fnv(bytes: &[u8]) -> u64 {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    hasher.finish()
}
