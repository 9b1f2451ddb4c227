//! The typed generator: each expression is written for a type.
//!
//! The files here are what any profile can stand on. A profile is a folder with a state and productions:
//! [`runnable`] keeps to the few types whose sizes it can bound, and [`realistic`] takes any.

mod builder;
mod code;
mod library;
pub(crate) mod realistic;
pub(crate) mod runnable;
mod signature;
mod template;
mod types;
