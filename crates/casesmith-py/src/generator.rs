//! A checked set of options, and the programs that it gives.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use casesmith_choice::{Source, derive_seed};
use casesmith_interp::{Interpreter, load_corpus, load_grammar, seed_of_attempt};
use casesmith_pygen::{Options, generate};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// The attributes of `casesmith._options.Request`.
#[derive(FromPyObject)]
struct Request {
    target: String,
    kind: String,
    start: String,
    node: Option<String>,
    size: Option<u32>,
    layout: String,
    with_features: Vec<String>,
    without_features: Vec<String>,
    grammar: Option<PathBuf>,
    corpus: Option<PathBuf>,
    judge: Option<PathBuf>,
}

impl Request {
    fn generator(&self, python: &Path) -> Result<Generator, Box<dyn Error + Send + Sync>> {
        let features = |names: &[String]| names.iter().map(|name| name.parse()).collect::<Result<_, _>>();
        let mut options = Options::new(self.target.parse()?);
        options.kind = self.kind.parse()?;
        options.start = self.start.parse()?;
        options.node = self.node.as_deref().map(FromStr::from_str).transpose()?;
        options.size = self.size;
        options.layout = self.layout.parse()?;
        options.with = features(&self.with_features)?;
        options.without = features(&self.without_features)?;
        let mut skipped = None;
        if let Some(path) = &self.grammar {
            let judge = self.judge.as_ref().map(Interpreter::open).transpose()?;
            options.origin = load_grammar(path, judge.as_ref())?;
        } else if let Some(path) = &self.corpus {
            let counts;
            (options.origin, counts) = load_corpus(
                path,
                Some(&Interpreter::open(python)?),
                std::thread::available_parallelism().map_or(1, usize::from),
            )?;
            skipped = (!counts.skipped.is_empty()).then(|| counts.to_string());
        }
        options.validate()?;
        Ok(Generator { options, skipped })
    }
}

#[pyclass(frozen, module = "casesmith._native")]
pub struct Generator {
    options: Options,
    /// The count of a corpus's files, if some were skipped.
    #[pyo3(get)]
    skipped: Option<String>,
}

#[pymethods]
impl Generator {
    #[new]
    fn new(request: &Bound<'_, PyAny>) -> PyResult<Self> {
        let python: Option<PathBuf> = request.py().import("sys")?.getattr("executable")?.extract()?;
        request
            .extract::<Request>()?
            .generator(&python.unwrap_or_default())
            .map_err(|error| PyValueError::new_err(error.to_string()))
    }

    /// The `mode` argument of `compile()`.
    #[getter]
    fn mode(&self) -> &'static str {
        self.options.start.mode()
    }

    /// The first program of `py gen --seed`, at its `attempt`th draw.
    fn seeded(&self, py: Python<'_>, seed: u64, attempt: u64) -> String {
        self.text(py, || Source::random(seed_of_attempt(derive_seed(seed, 0), attempt)))
    }

    fn decode(&self, py: Python<'_>, data: &[u8]) -> String {
        self.text(py, || Source::bytes(data))
    }

    /// Starts a program for `advance` and `finish`.
    fn start(&self) -> PyResult<()> {
        Ok(crate::steps::start(self.options.clone())?)
    }
}

impl Generator {
    fn text(&self, py: Python<'_>, source: impl FnOnce() -> Source + Send) -> String {
        py.detach(|| generate(&mut source(), &self.options).into_text())
    }
}
