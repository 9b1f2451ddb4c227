//! The pairs of interpreters that are compared: on their trees, or on what runnable programs print.

use std::time::Duration;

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
        all.dedup();
        let with_old_parser = |python: &Interpreter| python.clone().with_flags(&["-X", "oldparser"]);
        let neighbours = all.windows(2).map(|pair| {
            // The change of parser has a pair of its own, and would otherwise be reported twice.
            let newer =
                if pair[1].version.minor() == 9 { with_old_parser(&pair[1]) } else { pair[1].clone() };
            let micro = (pair[0].version == newer.version).then(|| format!(".{}", newer.micro));
            let newer = if micro.is_some() { pair[1].clone() } else { newer };
            let label = format!("{}{}", newer.version, micro.unwrap_or_default());
            Self::pair(&pair[0], &newer, &label, pair[0].version)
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

    /// The first interpreter against each of the others, and against itself under `-O`; and each JIT
    /// against its absence. Given only one, it looks for the other versions of CPython and for PyPy.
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
        let with_a_jit = std::iter::once(host).chain(&others).filter(|python| has_jit(python));
        others.iter().map(pair).chain(with_a_jit.map(Self::jit_pair)).collect()
    }

    /// One interpreter with its JIT off, against itself with it on.
    fn jit_pair(python: &Interpreter) -> Self {
        let with = |setting: &str| [vec!["env".to_owned(), setting.to_owned()], words_of(python)].concat();
        Self {
            name: format!("run-python{}-vs-jit", python.version),
            adapter: "execution".into(),
            settings: json!({
                "one": with("PYTHON_JIT=0"), "other": with("PYTHON_JIT=1"), "newest": python.version.minor(),
            }),
        }
    }
}

/// CPython 3.13 tells of its JIT only in its build flags.
fn has_jit(python: &Interpreter) -> bool {
    const ASK: &str = "import sys, sysconfig; jit = getattr(sys, '_jit', None); \
        flags = sysconfig.get_config_var('PY_CORE_CFLAGS') or ''; \
        sys.exit(not (jit.is_available() if jit else '_Py_TIER2' in flags))";
    let limits = casesmith_process::Limits::time(Duration::from_secs(30));
    let ask = || casesmith_process::run(python.command().args(["-I", "-c", ASK]), b"", &limits);
    let may_have = python.is_cpython() && python.version.minor() >= 13 && python.flags.is_empty();
    may_have && ask().is_ok_and(|run| run.end.is_success())
}

fn other_cpythons(host: &Interpreter) -> impl Iterator<Item = Interpreter> {
    let versions = Version::all().filter(|&version| version != host.version || !host.is_cpython());
    versions.filter_map(|version| Interpreter::find(version).ok())
}

/// The command that starts an interpreter.
fn words_of(python: &Interpreter) -> Vec<String> {
    [vec![python.path.to_string_lossy().into_owned()], python.flags.clone()].concat()
}
