//! One compiler's flags, for another.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

use casesmith_process::Limits;

use super::spelling::{Flag, pair};

/// Flags that one compiler may have and another lack. A wrong `-march=` or `-std=` is an error, not a dialect.
const DIALECT_PREFIXES: [&str; 11] =
    ["-f", "-m", "-W", "-X", "-Q", "-g", "-specs", "--specs", "--param", "--target=", "--gcc-"];
const NEVER_LEFT_OUT: &str = "-march=";

/// By the compiler's words and then the flags.
static ANSWERS: LazyLock<Mutex<BTreeMap<Vec<OsString>, bool>>> = LazyLock::new(Mutex::default);

#[derive(Clone, Debug, Default)]
pub struct Sorted {
    /// What to give the compiler.
    pub known: Vec<String>,
    /// What it refuses, each flag with its value.
    pub unknown: Vec<String>,
}

/// Asks a compiler, given as its program and first arguments, which flags it has. Each question is asked once.
pub fn sort_for(compiler: &[OsString], flags: &[String]) -> Sorted {
    let Ok(paired) = pair(flags.to_vec()) else {
        return Sorted { known: flags.to_vec(), unknown: Vec::new() };
    };
    let is_dialect = |Flag { name, .. }: &Flag| {
        DIALECT_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !name.starts_with(NEVER_LEFT_OUT)
    };
    let dialect: Vec<_> = paired.iter().filter(|flag| is_dialect(flag)).flat_map(words).collect();
    let knows_all = dialect.is_empty() || accepts(compiler, &dialect);
    let mut sorted = Sorted::default();
    for flag in &paired {
        if knows_all || !is_dialect(flag) || accepts(compiler, &words(flag)) {
            sorted.known.extend(without_precompiled_header(flag));
        } else {
            sorted.unknown.push(words(flag).join(" "));
        }
    }
    sorted
}

fn words(flag: &Flag) -> Vec<String> {
    [&flag.name].into_iter().chain(&flag.value).cloned().collect()
}

/// Clang's driver would take GCC's `NAME.gch` for its own, and fail on it.
fn without_precompiled_header(flag: &Flag) -> Vec<String> {
    match &flag.value {
        Some(header) if flag.name == "-include" => {
            ["-Xpreprocessor", "-include", "-Xpreprocessor", header].map(str::to_owned).into()
        }
        _ => words(flag),
    }
}

fn accepts(compiler: &[OsString], flags: &[String]) -> bool {
    let question: Vec<OsString> = compiler.iter().cloned().chain(flags.iter().map(Into::into)).collect();
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    *answers.entry(question).or_insert_with_key(|words| {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).args(["-w", "-E", "-x", "c", "-"]);
        // A compiler that doesn't run at all says so when it is given the source.
        let run = casesmith_process::run(&mut command, b"", &Limits::time(Duration::from_mins(1)));
        run.map_or(true, |run| run.end.is_success())
    })
}
