//! Explores C that real compilers compile, and checks it against native runs.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod budgets;
mod constructs;
mod differential;
mod errors;
mod harnesses;
mod library;
mod processor;
mod random_c;
mod search;
mod support;
