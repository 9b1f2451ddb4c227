//! Finds the real interpreters, compilers and solvers that the tests use.
//!
//! `make test` puts its virtual environment first on `PATH`, so `python3`, `z3` and zig's clang are always
//! there. Anything else is optional on a developer's machine and required in CI.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// A program that `make test` installs.
pub fn required(name: &str) -> PathBuf {
    which::which(name).unwrap_or_else(|_| panic!("`{name}` is not on PATH; run the tests with `make test`"))
}

/// A program that only CI installs. `None` means that the test was reported as skipped and should return.
pub fn optional(name: &str) -> Option<PathBuf> {
    let found = which::which(name).ok();
    if found.is_none() {
        skip(&format!("`{name}` is not on PATH"));
    }
    found
}

/// CPython 3.`minor`, from `PATH` or pyenv. `None` is as for [`optional`].
pub fn python(minor: u8) -> Option<PathBuf> {
    let name = format!("python3.{minor}");
    let pyenv = std::env::home_dir().and_then(|home| std::fs::read_dir(home.join(".pyenv/versions")).ok());
    let in_pyenv =
        pyenv.into_iter().flatten().flatten().map(|version| version.path().join("bin").join(&name));
    // A pyenv shim exists for every installed version but starts only the selected ones.
    let starts = |path: &PathBuf| Command::new(path).arg("-V").output().is_ok_and(|run| run.status.success());
    let found = in_pyenv.chain(which::which_all(&name).into_iter().flatten()).find(starts);
    if found.is_none() {
        skip(&format!("there is no {name}"));
    }
    found
}

/// The command of the clang in the `ziglang` wheel.
pub fn zig_cc() -> Command {
    let mut command = Command::new(required("python3"));
    command.args(["-m", "ziglang", "cc", "-fno-sanitize=undefined"]);
    command
}

/// Fails in CI. Elsewhere it says, past the test harness's capture, that the test did not run.
pub fn skip(reason: &str) {
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    assert!(std::env::var_os("CI").is_none(), "{test} cannot run: {reason}");
    let _ = writeln!(std::io::stderr(), "\nSKIPPED {test}: {reason}");
}
