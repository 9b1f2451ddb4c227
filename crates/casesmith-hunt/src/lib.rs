//! Bug-hunting campaigns: properties, triage, reduction and the findings folder.
//!
//! [`hunt`] fills a findings folder, [`load`] reads one, [`merge`] joins several, and [`replay`] tries their
//! findings again. The adapters and the properties are Python, in `python/casesmith/worker/hunt`.

mod bisect;
mod campaign;
mod clock;
mod error;
mod examples;
mod folder;
mod parallel;
mod plausibility;
pub mod reduce;
mod replay;
pub mod text;
mod tools;

pub use bisect::{Bisection, Bug, Releases, usual_cache};
pub use campaign::{Event, Hunted, Progress, Reach, Settings, Shard, Strategy, hunt};
pub use error::{Error, Result};
pub use examples::Examples;
pub use folder::{
    Account, Baseline, Cause, FORMAT, Finding, Findings, State, ToolState, Transcript, load, merge,
};
pub use plausibility::Oddity;
pub use replay::{Status, replay};
pub use tools::{Failure, Limits, Role, Setup, ToolCheck, ToolSpec, survey};
