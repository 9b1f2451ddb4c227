//! What the tests of several crates share.

pub mod fuzz;
mod long_run;
mod programs;

pub use programs::{optional, python, required, skip, zig_cc};
