//! Symbolic execution of LLVM IR: terms, memory, the solver chain and a C library model.

pub mod solver;
pub mod term;
