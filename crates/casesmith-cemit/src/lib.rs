//! Cases in, text out: a test file for each source, a reproducer for each error, and the files that build them.

mod body;
mod build_files;
mod build_line;
pub mod case;
pub mod entry;
mod file;
pub mod frameworks;
mod helpers;
mod inclusion;
mod libc;
mod links;
mod outline;
pub mod paths;
pub mod portable;
mod preprocessed;
pub mod probe;
mod renames;
mod sources;
mod stand_ins;
mod streams;
mod stubs;
mod support;
mod warnings;
mod writer;

use std::path::PathBuf;

pub use self::build_files::build_files;
pub use self::build_line::make_command;
pub use self::file::is_test_file;
pub use self::frameworks::FrameworkId;
pub use self::libc::has as is_in_libc;
pub use self::sources::{Preprocessing, Sources};
pub use self::stand_ins::does_harm;
pub use self::writer::{Names, Output, Suite, Writer};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("an #include cannot name {}; rename it without quotes, line breaks or `??`", .0.display())]
    CannotInclude(PathBuf),
}
