//! Finds Python interpreters, runs workers in them, and gates programs through the compiler.

mod decoder;
mod error;
mod find;
mod frame;
mod gate;
mod interpreter;
mod material;
mod produce;
mod survey;
mod worker;

pub use decoder::Decoder;
pub use error::Error;
pub use gate::{Checked, Gate, Metrics};
pub use interpreter::Interpreter;
pub use material::{CorpusCounts, MaterialError, load_corpus, load_grammar};
pub use produce::{Batch, Crash, Made, Producer, seed_of_attempt};
pub use survey::{SurveyError, load_modules};
pub use worker::{Worker, WorkerOptions};
