//! Tests against real interpreters.

mod gate;
mod interpreter;
mod worker;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use casesmith_interp::Interpreter;

fn python() -> Interpreter {
    Interpreter::open(casesmith_testkit::required("python3")).expect("python3 starts")
}

/// An executable shell script.
fn script(folder: &Path, body: &str) -> PathBuf {
    let path = folder.join("python");
    // Written by a child: a file that we held open could be inherited by another test's fork, and be busy.
    let text = format!("#!/bin/sh\n{body}\n");
    let written =
        std::process::Command::new("sh").args(["-c", "printf %s \"$0\" >\"$1\"", &text]).arg(&path).status();
    assert!(written.expect("sh runs").success());
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).expect("the file is ours");
    path
}
