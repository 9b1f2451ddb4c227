//! Bit-vector [terms](term), and the [chain](solver) of procedures that decides conditions on them.

pub mod solver;
pub mod term;
