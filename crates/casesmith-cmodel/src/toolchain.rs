//! Finds the C compiler and the SMT solver.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use casesmith_process::Limits;

const OLDEST_CLANG: u32 = 15;
const INSTALL: &str = "pip install \"casesmith[c]\"";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("found no clang {OLDEST_CLANG} or newer; install one, or run: {INSTALL}")]
    NoCompiler,
    #[error("found no z3 or cvc5; install one, or run: {INSTALL}")]
    NoSolver,
    #[error("{variable} names `{}`, which is not a program that can be run", .value.display())]
    BadOverride { variable: &'static str, value: OsString },
}

/// A clang that can write LLVM IR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Compiler {
    pub program: PathBuf,
    /// What must come before clang's own arguments.
    pub arguments: Vec<OsString>,
}

impl Compiler {
    /// `$CASESMITH_CLANG`, `clang`, the newest `clang-N`, or else the one in the `ziglang` wheel of `python`.
    pub fn find(python: Option<&Path>) -> Result<Self, Error> {
        let program = overridden("CASESMITH_CLANG")?.or_else(installed_clang).or_else(|| zig(python));
        program.map(Self::at).ok_or(Error::NoCompiler)
    }

    /// The compiler at this path, which is a clang or a `zig`.
    pub fn at(program: PathBuf) -> Self {
        let arguments = if program.ends_with("zig") { zig_arguments(&program) } else { Vec::new() };
        Self { program, arguments }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// The program and its first arguments.
    pub fn words(&self) -> Vec<OsString> {
        [self.program.clone().into()].into_iter().chain(self.arguments.clone()).collect()
    }

    /// Its version and its path. This runs it.
    pub fn describe(&self) -> String {
        describe(self.command(), &self.program)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SmtSolver {
    pub program: PathBuf,
}

impl SmtSolver {
    /// `$CASESMITH_SOLVER`, the `z3` beside `python`, or else `z3` or `cvc5` on the path.
    pub fn find(python: Option<&Path>) -> Result<Self, Error> {
        let beside_python = || which::which(python?.with_file_name("z3")).ok();
        let on_path = || ["z3", "cvc5"].iter().find_map(|name| which::which(name).ok());
        let in_wheel = || in_package(python, "z3", "../../../../bin/z3");
        let program =
            overridden("CASESMITH_SOLVER")?.or_else(beside_python).or_else(on_path).or_else(in_wheel);
        program.map(|program| Self { program }).ok_or(Error::NoSolver)
    }

    /// Its version and its path. This runs it.
    pub fn describe(&self) -> String {
        describe(Command::new(&self.program), &self.program)
    }
}

fn overridden(variable: &'static str) -> Result<Option<PathBuf>, Error> {
    let value = env::var_os(variable).filter(|value| !value.is_empty());
    value.map(|value| which::which(&value).map_err(|_| Error::BadOverride { variable, value })).transpose()
}

fn first_line(command: &mut Command) -> Option<String> {
    let run = casesmith_process::run(command, b"", &Limits::time(Duration::from_secs(30))).ok()?;
    let line = String::from_utf8_lossy(&run.stdout).lines().next()?.to_owned();
    run.end.is_success().then_some(line)
}

fn describe(mut command: Command, program: &Path) -> String {
    let version = first_line(command.arg("--version")).unwrap_or_else(|| "it does not start".into());
    format!("{version} ({})", program.display())
}

/// `clang` if it is new enough, or else the newest `clang-N`.
pub fn installed_clang() -> Option<PathBuf> {
    let plain = which::which("clang").ok().filter(|clang| clang_version(clang) >= Some(OLDEST_CLANG));
    plain.or_else(|| {
        (OLDEST_CLANG..=40).rev().find_map(|version| which::which(format!("clang-{version}")).ok())
    })
}

/// Starting clang costs as much as compiling a small file, so a version in its real path is taken on trust.
fn clang_version(clang: &Path) -> Option<u32> {
    let in_path = clang.canonicalize().ok().and_then(|real| {
        real.iter().rev().find_map(|part| {
            let part = part.to_str()?;
            part.strip_prefix("clang-").or_else(|| part.strip_prefix("llvm-"))?.parse().ok()
        })
    });
    in_path.or_else(|| {
        first_line(Command::new(clang).arg("--version"))?
            .split_once("version ")?
            .1
            .split('.')
            .next()?
            .parse()
            .ok()
    })
}

fn zig(python: Option<&Path>) -> Option<PathBuf> {
    in_package(python, "ziglang", "zig").or_else(|| which::which("zig").ok())
}

/// A program in one of an interpreter's packages. The interpreter is started only if its layout is unusual.
fn in_package(python: Option<&Path>, package: &str, relative: &str) -> Option<PathBuf> {
    let python = python.map(Path::to_owned).or_else(|| which::which("python3").ok())?;
    let program = |folder: PathBuf| which::which(folder.join(relative)).ok();
    let versions = python.parent().and_then(|bin| bin.with_file_name("lib").read_dir().ok());
    let mut folders = versions
        .into_iter()
        .flatten()
        .flatten()
        .map(|version| version.path().join("site-packages").join(package));
    folders.find_map(program).or_else(|| {
        let script = format!(
            "import importlib.util as u; print(*u.find_spec('{package}').submodule_search_locations)"
        );
        // Isolated from the current folder, which is the user's project.
        program(first_line(Command::new(&python).args(["-c", &script]).current_dir("/"))?.into())
    })
}

/// `zig cc` brings C library headers, but takes four times as long as the bare clang inside it.
fn zig_arguments(zig: &Path) -> Vec<OsString> {
    let resources = zig.canonicalize().unwrap_or_else(|_| zig.to_owned()).with_file_name("lib");
    let has_glibc_headers = Path::new("/usr/include/gnu-versions.h").exists();
    if has_glibc_headers && resources.join("include/stddef.h").exists() {
        let target = format!("--target={}-unknown-linux-gnu", env::consts::ARCH);
        vec!["clang".into(), target.into(), "-resource-dir".into(), resources.into()]
    } else {
        vec!["cc".into(), "-mcpu=baseline".into(), "-fno-sanitize=undefined".into()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wheels_clang_is_found_without_a_clang_on_the_path() {
        let python = casesmith_testkit::required("python3");
        let compiler = Compiler::at(zig(Some(&python)).unwrap());
        assert!(compiler.program.ends_with("ziglang/zig"));
        assert!(compiler.describe().starts_with("clang version"), "{}", compiler.describe());
    }

    #[test]
    fn a_version_is_read_from_a_links_target() {
        let folder = tempfile::tempdir().unwrap();
        let [link, real] = ["clang", "clang-14"].map(|name| folder.path().join(name));
        std::fs::write(&real, "").unwrap();
        std::os::unix::fs::symlink(real, &link).unwrap();
        assert_eq!(clang_version(&link), Some(14));
    }
}
