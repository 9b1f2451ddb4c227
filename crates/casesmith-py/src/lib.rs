//! The native module of the casesmith Python package.

mod generator;
mod hypothesis;
mod steps;

use std::ffi::OsString;
use std::path::PathBuf;

use casesmith_hunt::reduce::{Names, Settings};
use casesmith_pygen::{Feature, FeatureSet, Node, Version};
use pyo3::prelude::*;

/// Runs one command line, the program's name first, and returns the exit status.
#[pyfunction]
fn run(py: Python<'_>, arguments: Vec<OsString>, python: Option<PathBuf>) -> u8 {
    py.detach(|| casesmith::run(arguments, casesmith::Host { python }))
}

#[pyfunction]
fn reduce(source: &[u8], is_interesting: &Bound<'_, PyAny>, letters: bool) -> PyResult<Vec<u8>> {
    let settings =
        Settings { names: if letters { Names::Letters } else { Names::Words }, ..Settings::default() };
    let test = |candidate: &[u8]| is_interesting.call1((candidate,))?.is_truthy();
    Ok(casesmith_hunt::reduce::reduce(source, settings, test)?.source)
}

#[pyfunction]
fn feature_names() -> Vec<&'static str> {
    FeatureSet::available(Version::NEWEST).iter().map(Feature::name).collect()
}

#[pyfunction]
fn node_names() -> Vec<String> {
    Node::all().map(|node| node.to_string()).collect()
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<generator::Generator>()?;
    module.add_function(wrap_pyfunction!(steps::advance, module)?)?;
    module.add_function(wrap_pyfunction!(steps::finish, module)?)?;
    module.add_function(wrap_pyfunction!(feature_names, module)?)?;
    module.add_function(wrap_pyfunction!(node_names, module)?)?;
    module.add_function(wrap_pyfunction!(reduce, module)?)?;
    module.add_function(wrap_pyfunction!(run, module)?)
}
