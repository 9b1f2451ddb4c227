//! Turns C source into unit tests, and checks them natively.

pub mod case;
pub mod check;
pub mod literal;
pub mod report;
mod tokens;
pub mod write;
