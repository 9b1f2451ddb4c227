//! Turns C source into unit tests, and checks them natively.

pub mod case;
pub mod literal;
pub mod report;
