//! The output folder: what is stored in it, and what may be replaced.
//!
//! `suite.json` holds every test as data. A run makes an [`Offer`] of what it found, the folder takes from that
//! what it lacks, and the files of the run's sources are written again from the sum.

mod add;
mod changes;
mod code;
mod coverage;
mod disk;
mod edits;
mod flags;
mod folder;
mod held;
pub mod manifest;
mod merge;
mod offer;
mod own;
mod parts;
mod places;
mod programs;
mod record;
mod released;
mod render;
mod renew;
mod replay;
mod search;
mod wording;

use std::io;
use std::path::PathBuf;

pub(crate) use self::code::Code;
pub use self::flags::without_checkout;
pub use self::folder::{Folder, Policy, Written, stored_report};
pub use self::merge::Parts;
pub use self::offer::Offer;
pub use self::programs::{ProgramRecord, ProgramSearch};
use crate::{judge, pipeline, report};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(
        "{} has changes that casesmith did not make, so nothing was written; \
         move it, choose another --out, or pass --force to overwrite it",
        .0.display()
    )]
    Edited(PathBuf),
    #[error("cannot keep your edits to {}, since {cause}; nothing was written", path.display())]
    UnreadableEdit { path: PathBuf, cause: String },
    #[error(
        "{} would not build with your edits, so nothing was written; mend or delete what fails, \
         or pass --force to overwrite the file\n{errors}",
        path.display()
    )]
    EditsDoNotBuild { path: PathBuf, errors: String },
    #[error("{} is in the way, so nothing was written; move it, or choose another --out", .0.display())]
    InTheWay(PathBuf),
    #[error(
        "cannot read {test} back from {}, which an earlier casesmith wrote; pass --force to do without it",
        file.display()
    )]
    NotCarriedOver { test: String, file: PathBuf },
    #[error(
        "`{function}` of {file} has tests, and is not compiled in this run, which {difference}; nothing was \
         written, so give the flags as before, or pass --fresh to remove its tests"
    )]
    HiddenByFlags { function: String, file: String, difference: String },
    #[error("cannot merge {}: {cause}", .folder.display())]
    Merge { folder: PathBuf, cause: String },
    #[error("cannot encode the suite: {0}")]
    Encode(#[from] serde_json::Error),
    #[error(transparent)]
    Files(#[from] casesmith_files::Error),
    #[error(transparent)]
    Emit(#[from] casesmith_cemit::Error),
    #[error(transparent)]
    Manifest(#[from] manifest::Error),
    #[error(transparent)]
    Report(#[from] report::LoadError),
    #[error(transparent)]
    Native(#[from] casesmith_cnative::Error),
    #[error(transparent)]
    Judge(#[from] judge::Error),
    #[error(transparent)]
    Pipeline(#[from] pipeline::Error),
}
