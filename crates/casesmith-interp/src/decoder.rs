//! Reads Python source as Python does.

use std::time::Duration;

use crate::{Error, Interpreter, Worker, WorkerOptions};

const SOURCE: (&str, &str) = ("source", include_str!("../../../python/casesmith/worker/source.py"));
const TIME: Duration = Duration::from_mins(1);

/// Only an interpreter knows all the encodings that a coding line can name.
pub struct Decoder(Worker);

impl Decoder {
    pub fn new(interpreter: &Interpreter) -> Self {
        let options = WorkerOptions { modules: vec![SOURCE], ..WorkerOptions::default() };
        Self(Worker::new(interpreter.clone(), options))
    }

    /// For each file, its text with `\n` for every line ending, or why Python cannot decode it.
    pub fn decode(&mut self, files: &[&[u8]]) -> Result<Vec<Result<String, String>>, Error> {
        let (faults, texts): (Vec<Option<String>>, _) = self.0.call("source.decode", &(), files, TIME)?;
        let text = |bytes| String::from_utf8(bytes).map_err(|error| error.to_string());
        Ok(faults
            .into_iter()
            .zip(texts)
            .map(|(fault, bytes)| fault.map_or_else(|| text(bytes), Err))
            .collect())
    }
}
