//! The compilers that build programs for this machine.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use casesmith_cmodel::toolchain::Compiler;
use casesmith_process::Limits;

use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NativeCompiler {
    pub(crate) words: Vec<OsString>,
    /// Its own words, unless it can only compile.
    pub(crate) linker: Vec<OsString>,
    pub(crate) is_clang: bool,
}

impl NativeCompiler {
    /// The one `named`, or else `$CC`, the project's, `cc`, `gcc`, `clang` or the one in `python`'s wheel.
    pub fn find(named: Option<&str>, of_project: Option<&str>, python: Option<&Path>) -> Result<Self, Error> {
        let named = named.map(str::to_owned).or_else(|| std::env::var("CC").ok());
        if let Some(command) = named.filter(|command| !command.trim().is_empty()) {
            return Self::named(&command).ok_or(Error::UnknownCompiler(command));
        }
        if let Some(native) = of_project.into_iter().chain(["cc", "gcc", "clang"]).find_map(Self::named) {
            return Ok(native);
        }
        let Compiler { program, .. } = Compiler::find(python).map_err(|_| Error::NoCompiler)?;
        // The bare clang inside zig needs the system's linker, which `zig cc` does not.
        let arguments = if program.ends_with("zig") { &["cc", "-fno-sanitize=undefined"][..] } else { &[] };
        let words = [program.into_os_string()].into_iter().chain(arguments.iter().map(OsString::from));
        Ok(Self::of_clang(words.collect()))
    }

    /// From a command such as `clang-19` or `zig cc`, if its program is there.
    fn named(text: &str) -> Option<Self> {
        let words = if Path::new(text).is_file() { vec![text.to_owned()] } else { shlex::split(text)? };
        let (program, arguments) = words.split_first()?;
        let program = std::path::absolute(which::which(program).ok()?).ok()?;
        let words: Vec<_> =
            [program.into_os_string()].into_iter().chain(arguments.iter().map(OsString::from)).collect();
        Some(Self { is_clang: ask(&words, "--version").contains("clang"), linker: words.clone(), words })
    }

    fn of_clang(words: Vec<OsString>) -> Self {
        Self { linker: words.clone(), words, is_clang: true }
    }

    /// One of the other family: gcc beside a clang, and beside gcc the clang that reads the sources.
    pub fn counterpart(&self, clang: Option<&Compiler>) -> Option<Self> {
        if self.is_clang {
            return Self::named("gcc").filter(|gcc| !gcc.is_clang);
        }
        let clang = clang?;
        let mut other = Self::of_clang(clang.words());
        if clang.program.ends_with("zig") {
            other.words.push("-fPIC".into());
            other.linker.clone_from(&self.linker);
        }
        Some(other)
    }

    /// The command that reads its coverage data, whose format changes with its version.
    pub(crate) fn gcov(&self) -> Option<Vec<OsString>> {
        let version = ask(&self.words, "-dumpversion");
        let major = version.split('.').next().unwrap_or_default();
        let tool = if self.is_clang { "llvm-cov" } else { "gcov" };
        let path = [format!("{tool}-{major}"), tool.to_owned()]
            .into_iter()
            .find_map(|name| which::which(name).ok())?;
        Some([path.into_os_string()].into_iter().chain(self.is_clang.then(|| "gcov".into())).collect())
    }
}

impl fmt::Display for NativeCompiler {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = Path::new(&self.words[0]);
        write!(out, "`{}`", program.file_name().unwrap_or(program.as_os_str()).display())
    }
}

/// A compiler that doesn't answer shows what is wrong with it when it is given a source.
fn ask(compiler: &[OsString], flag: &str) -> String {
    let run = casesmith_process::run(command(compiler).arg(flag), b"", &Limits::time(Duration::from_secs(5)));
    run.map(|run| String::from_utf8_lossy(&run.stdout).trim().to_owned()).unwrap_or_default()
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(words.first().map_or(OsStr::new("cc"), OsString::as_os_str));
    command.args(words.iter().skip(1)).env("LC_ALL", "C");
    command
}

/// `g++` for `gcc`, `clang++-19` for `clang-19`, and so on.
pub fn for_cpp(compiler: &[OsString]) -> Vec<OsString> {
    let mut words = compiler.to_vec();
    for word in &mut words {
        let path = PathBuf::from(&word);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let known = [("clang", "clang++"), ("gcc", "g++"), ("cc", "c++")]
            .into_iter()
            .find(|pair| name.contains(pair.0));
        if let Some((c, cpp)) = known.filter(|_| !name.starts_with('-') && name != "ccache") {
            *word = path.with_file_name(name.replacen(c, cpp, 1)).into();
            break;
        }
    }
    words
}
