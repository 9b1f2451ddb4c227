//! The pairs of interpreters that are compared: on their trees, or on what runnable programs print.

use casesmith_interp::Interpreter;
use casesmith_pygen::Version;
use serde_json::json;

use crate::ToolSpec;

impl ToolSpec {
    /// Each CPython against the next, and 3.9 against its old parser. Given only one, it looks for others.
    pub fn interpreter_pairs(interpreters: &[Interpreter]) -> Vec<Self> {
        let mut all: Vec<Interpreter> =
            interpreters.iter().filter(|python| python.is_cpython()).cloned().collect();
        if let [host] = interpreters {
            all.extend(other_cpythons(host));
        }
        all.sort_by_key(|python| python.version);
        all.dedup_by_key(|python| python.version);
        let with_old_parser = |python: &Interpreter| python.clone().with_flags(&["-X", "oldparser"]);
        let neighbours = all.windows(2).map(|pair| {
            // The change of parser has a pair of its own, and would otherwise be reported twice.
            let newer =
                if pair[1].version.minor() == 9 { with_old_parser(&pair[1]) } else { pair[1].clone() };
            Self::pair(&pair[0], &newer, &newer.version.to_string(), pair[0].version)
        });
        let mut pairs: Vec<Self> = neighbours.collect();
        if let Some(python) = all.iter().find(|python| python.version.minor() == 9) {
            // The old parser never learned what 3.9 added by the way, such as parenthesised context managers.
            pairs.push(Self::pair(python, &with_old_parser(python), "oldparser", Version::OLDEST));
        }
        pairs
    }

    fn pair(one: &Interpreter, other: &Interpreter, label: &str, newest: Version) -> Self {
        let settings = json!({
            "one": words_of(one), "other": words_of(other), "oldest": one.version.minor(), "newest": newest.minor(),
        });
        Self { name: format!("python{}-vs-{label}", one.version), adapter: "interpreters".into(), settings }
    }

    /// The first interpreter against each of the others, and against itself under `-O`. Given only one, it
    /// looks for the other versions of CPython and for PyPy.
    pub fn execution_pairs(interpreters: &[Interpreter]) -> Vec<Self> {
        let Some((host, named)) = interpreters.split_first() else { return Vec::new() };
        let mut others = named.to_vec();
        if others.is_empty() {
            others.extend(other_cpythons(host));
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

fn other_cpythons(host: &Interpreter) -> impl Iterator<Item = Interpreter> {
    let versions = Version::all().filter(|&version| version != host.version || !host.is_cpython());
    versions.filter_map(|version| Interpreter::find(version).ok())
}

/// The command that starts an interpreter.
fn words_of(python: &Interpreter) -> Vec<String> {
    [vec![python.path.to_string_lossy().into_owned()], python.flags.clone()].concat()
}
