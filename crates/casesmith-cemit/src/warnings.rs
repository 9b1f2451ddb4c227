//! Asks the compilers what they would warn of, so that a test file builds under `-Werror` even if its source
//! does not, and silences nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use casesmith_cmodel::compile::flags;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_process::{Limits, Scratch};
use rayon::prelude::*;

use super::entry::for_language;
use super::paths;

#[derive(Clone, Debug, Default)]
pub struct Warnings {
    pub in_sources: BTreeSet<String>,
    /// Such as the call of a deprecated function.
    pub in_tests: BTreeSet<String>,
    /// At least one compiler ran, and none refused the file.
    pub compiles: bool,
    /// C++ gives some call another meaning than C does.
    pub calls_an_overload: bool,
    /// The first error, if every compiler refused the file.
    pub refusal: Option<String>,
}

impl Warnings {
    /// After a trial as C++: whether a C++ file may include the source.
    pub fn allow_cpp(&self) -> bool {
        self.compiles && !self.calls_an_overload
    }
}

pub struct Trial<'a> {
    /// The one that read the sources. The machine's gcc is asked too.
    pub clang: &'a Compiler,
    pub flags: &'a [String],
    /// Where the file will be.
    pub folder: &'a Path,
    /// The headers that will be there with it, by name.
    pub beside: &'a BTreeMap<String, String>,
}

/// What one compiler made of a file.
struct Run {
    compiles: bool,
    diagnostics: String,
    object: Vec<u8>,
}

impl Trial<'_> {
    pub fn as_c(&self, text: &str) -> Warnings {
        self.compile(text, "gcc", "trial.c")
    }

    pub fn as_cpp(&self, text: &str) -> Warnings {
        self.compile(text, "g++", "trial.cc")
    }

    fn compile(&self, text: &str, gcc: &str, name: &str) -> Warnings {
        let gcc = Compiler::at(gcc.into());
        let runs: Vec<Run> =
            [&gcc, self.clang].par_iter().filter_map(|compiler| self.run(compiler, text, name)).collect();
        let mut warnings = Warnings {
            compiles: !runs.is_empty() && runs.iter().all(|run| run.compiles),
            calls_an_overload: runs.iter().any(|run| names_an_overload(&run.object)),
            ..Warnings::default()
        };
        if runs.iter().all(|run| !run.compiles) {
            let mut lines = runs.iter().flat_map(|run| run.diagnostics.lines());
            warnings.refusal = lines.find_map(|line| Some(line.split_once("error: ")?.1.to_owned()));
        }
        for line in runs.iter().flat_map(|run| run.diagnostics.lines()) {
            let Some((place, option)) = parse(line) else { continue };
            let set = if place.contains(name) { &mut warnings.in_tests } else { &mut warnings.in_sources };
            set.insert(option.to_owned());
        }
        warnings
    }

    /// `None` if the compiler is not there. The suite is then as good, and only less quiet.
    fn run(&self, compiler: &Compiler, text: &str, name: &str) -> Option<Run> {
        let scratch = Scratch::new().ok()?;
        // Its `#include "../lib.c"` must find nothing from here.
        let (file, headers) = (scratch.path().join("deep/down").join(name), scratch.path().join("headers"));
        let beside = self.beside.iter().map(|(name, text)| (headers.join(name), text.as_str()));
        for (path, text) in beside.chain([(file.clone(), text)]) {
            std::fs::create_dir_all(path.parent()?).and_then(|()| std::fs::write(&path, text)).ok()?;
        }
        let mut command = compiler.command();
        let known = flags::sort_for(&compiler.words(), self.flags).known;
        command.args(for_language(&known, &file)).env("TMPDIR", scratch.path()).env("LC_ALL", "C");
        command.args(["-Wall", "-Wextra", "-Wno-error", "-fno-diagnostics-color", "-c"]);
        command.arg("-I").arg(headers).arg("-iquote").arg(self.folder);
        let object = scratch.path().join("trial.o");
        // An overload that is inlined leaves no symbol.
        command.args((!paths::is_c(&file)).then_some("-fno-inline"));
        command.arg(&file).arg("-o").arg(&object);
        let finished =
            casesmith_process::run(&mut command, b"", &Limits::time(Duration::from_mins(2))).ok()?;
        let object = std::fs::read(object).unwrap_or_default();
        Some(Run { compiles: finished.end.is_success(), diagnostics: finished.stderr, object })
    }
}

/// Whether an object has a symbol such as that of `std::sqrt(float)` or `std::abs(double)`, where C would convert the
/// argument. The templates convert as C does, and the classifications are generic in C too.
fn names_an_overload(object: &[u8]) -> bool {
    String::from_utf8_lossy(object).split("_ZSt").skip(1).any(|symbol| {
        let rest = symbol.trim_start_matches(|next: char| next.is_ascii_digit());
        let length = symbol[..symbol.len() - rest.len()].parse().ok();
        length.and_then(|length| rest.split_at_checked(length)).is_some_and(|(name, parameters)| {
            !(parameters.starts_with('I')
                || name.starts_with("is")
                || matches!(name, "signbit" | "fpclassify"))
        })
    })
}

/// The place and the option of a line such as `a.c:3:5: warning: unused variable [-Wunused-variable]`.
fn parse(line: &str) -> Option<(&str, &str)> {
    let (place, message) = line.split_once(": warning: ")?;
    let option = message[message.rfind("[-W")? + 1..].split([']', '=', ',']).next()?;
    // A warning about the command line has no line number, and no pragma helps.
    place
        .ends_with(|last: char| last.is_ascii_digit())
        .then_some((place, option))
        .filter(|_| place.contains(':'))
}

pub fn pragmas(options: &BTreeSet<String>) -> Vec<String> {
    const KNOWN_TO_BOTH: [&str; 9] = [
        "-Wdeprecated-declarations",
        "-Wimplicit-fallthrough",
        "-Wmissing-field-initializers",
        "-Wnonnull",
        "-Wsign-compare",
        "-Wunused-function",
        "-Wunused-parameter",
        "-Wunused-result",
        "-Wunused-variable",
    ];
    let all_known = options.iter().all(|option| KNOWN_TO_BOTH.contains(&option.as_str()));
    let tolerance = if all_known { &[][..] } else { &["-Wpragmas", "-Wunknown-warning-option"] };
    let options = tolerance.iter().copied().chain(options.iter().map(String::as_str));
    options.map(|option| format!("#pragma GCC diagnostic ignored \"{option}\"")).collect()
}
