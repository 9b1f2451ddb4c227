//! Which of the built-in tools an interpreter has.

use std::collections::BTreeMap;
use std::sync::Arc;

use casesmith_interp::Interpreter;

use super::{Tool, ToolSpec, Wishes, Workshop};
use crate::Result;
use crate::parallel::map_in_order;

/// Of a tool, what it is built on, and Python.
type Versions = BTreeMap<String, String>;

/// Starts each built-in tool, and gives its versions or why it doesn't start.
pub fn survey(python: &Interpreter, jobs: usize) -> Result<Vec<(String, Result<Versions>)>> {
    let workshop = Workshop::new(python, &[], Wishes::default(), Arc::default())?;
    let specs: Vec<_> = ToolSpec::built_in().collect();
    let versions =
        |spec: &ToolSpec| Tool::open(&workshop, spec.clone(), 0).map(|tool| tool.description.versions);
    Ok(map_in_order(&specs, jobs, |spec| (spec.name.clone(), versions(spec))))
}
