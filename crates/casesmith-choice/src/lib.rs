//! Typed choice sequences: record, replay, shrink, mutate and target.
//!
//! A generator is a function of the decisions that it draws from a [`Source`]. It keeps two promises:
//! 0 is the simplest answer to every draw, and it terminates when every answer is 0.

mod mutate;
mod replay;
mod sequence;
mod shrink;
mod source;
mod target;

pub use mutate::mutate;
pub use sequence::{Choice, Item, Kind, Label, Sequence, Span};
pub use shrink::{Shrunk, Subject, Verdict, shrink};
pub use source::{Backend, Draw, NEXT_TO_NEVER, Source, derive_seed};
pub use target::{Climber, ParetoFront};
