//! What a tool says of a program that it handled, and what it brings to a hunt.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Deserialize;

/// One kind of message about one program: see `Diagnostic` in `model.py`.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Diagnostic {
    pub rule: String,
    /// Without its names and numbers.
    pub message: String,
    /// From 1, or 0 if the tool does not say.
    pub line: usize,
    pub fixable: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Answer {
    pub diagnostics: Vec<Diagnostic>,
    /// The output differs from the input.
    pub changed: bool,
    /// Both were run.
    pub compared: bool,
}

/// See `material_of` in `feedback.py`.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct Material {
    pub rules: Vec<String>,
    /// The tool's own examples: Markdown, and Python files.
    pub pages: Vec<String>,
    pub files: Vec<PathBuf>,
}

/// What suits every tool: see `material_of_host` in `feedback.py`.
#[derive(Debug, Default, Deserialize)]
pub(crate) struct HostMaterial {
    pub pages: Vec<String>,
    pub library: Vec<PathBuf>,
    /// The names that the host has.
    pub builtins: BTreeSet<String>,
    pub modules: BTreeSet<String>,
    pub typing: BTreeSet<String>,
}
