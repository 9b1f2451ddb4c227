//! The typed generator: each expression is written for a type.
//!
//! The files here are what any profile can stand on. A profile is a folder with a state and productions:
//! [`runnable`] keeps to the few types whose sizes it can bound, [`realistic`] takes any, and [`hostile`]
//! knows the types in order to abuse them.

mod builder;
mod code;
pub(crate) mod hostile;
mod library;
pub(crate) mod realistic;
pub(crate) mod runnable;
mod signature;
mod template;
mod types;
