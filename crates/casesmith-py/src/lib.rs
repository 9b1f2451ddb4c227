//! The native module of the casesmith Python package.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs one command line, the program's name first, and returns the exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<OsString>, python: Option<PathBuf>) -> u8 {
    py.detach(|| casesmith::run(arguments, casesmith::Host { python }))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
