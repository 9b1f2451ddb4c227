//! The pairs of interpreters whose output is compared on runnable programs.

use casesmith_interp::Interpreter;
use casesmith_pygen::Version;
use serde_json::json;

use crate::ToolSpec;

impl ToolSpec {
    /// The first interpreter against each of the others, and against itself under `-O`. Given only one, it
    /// looks for the other versions of CPython and for PyPy.
    pub fn execution_pairs(interpreters: &[Interpreter]) -> Vec<Self> {
        let Some((host, named)) = interpreters.split_first() else { return Vec::new() };
        let mut others = named.to_vec();
        if others.is_empty() {
            let versions = Version::all().filter(|&version| version != host.version || !host.is_cpython());
            others.extend(versions.filter_map(|version| Interpreter::find(version).ok()));
            others.extend(Interpreter::open("pypy3").ok().filter(|_| host.is_cpython()));
        }
        others.push(host.clone().with_flags(&["-O"]));
        let label = |python: &Interpreter| {
            let name = if python.is_cpython() { "python" } else { &python.implementation };
            format!("{name}{}{}", python.version, python.flags.concat())
        };
        let pair = |other: &Interpreter| {
            let newest = host.version.min(other.version).minor();
            Self {
                name: format!("run-{}-vs-{}", label(host), label(other)),
                adapter: "execution".into(),
                settings: json!({"one": words_of(host), "other": words_of(other), "newest": newest}),
            }
        };
        others.iter().map(pair).collect()
    }
}

/// The command that starts an interpreter.
pub(super) fn words_of(python: &Interpreter) -> Vec<String> {
    [vec![python.path.to_string_lossy().into_owned()], python.flags.clone()].concat()
}
