//! Text as users save and type it. Both halves read files and names alike.

mod decode;
mod suggest;

pub use decode::decode;
pub use suggest::{did_you_mean, nearest};
