//! The typed generator: each expression is written for a type.

mod builder;
mod code;
pub(crate) mod runnable;
