//! The tools under test, each in workers of its own.

mod answer;
mod catalog;
mod check;
mod confinement;
mod death;
mod failure;
mod pace;
mod pairs;
mod survey;
mod tool;
mod workshop;

pub(crate) use answer::{Answer, Diagnostic, HostMaterial, Material};
pub use catalog::{Role, ToolSpec};
pub use check::ToolCheck;
pub(crate) use confinement::{Runs, ensure_sandbox};
pub(crate) use failure::OUT_OF_MEMORY;
pub(crate) use failure::{Checked, Verdict, qualified};
pub use failure::{Failure, Setup};
pub use survey::survey;
pub(crate) use tool::{Ask, Tool};
pub use workshop::Limits;
pub(crate) use workshop::{Wishes, Workshop};
