//! The campaign that turns C source into unit tests: explores, selects, judges natively and keeps the folder.

pub mod check;
mod concrete;
pub mod covered;
pub mod diff;
pub mod judge;
pub mod pipeline;
pub mod programs;
pub mod report;
pub mod select;
pub mod write;
