//! The user's headers that a source includes. Debug information names only those that declare something.

use std::path::PathBuf;
use std::time::Duration;

use casesmith_cmodel::compile::{Source, flags};
use casesmith_cmodel::toolchain::Compiler;
use casesmith_files::resolved;
use casesmith_process::Limits;

#[derive(Debug, Default)]
pub struct Headers {
    pub found: Vec<PathBuf>,
    /// KLEE's header as the source names it, if the source's flags don't lead to one.
    pub klee: Option<String>,
}

impl Headers {
    /// None, if the compiler fails. It has just compiled the source, and the suite builds without the list.
    pub fn of(source: &Source, clang: &Compiler) -> Self {
        let mut command = clang.command();
        command
            .args(flags::sort_for(&clang.words(), &source.flags).known)
            .args(["-w", "-MM", "-MG", "-MT", "rule", "-MF", "-", "-x", "c"]);
        command.arg(std::path::Path::new(".").join(&source.path));
        let run = casesmith_process::run(&mut command, b"", &Limits::time(Duration::from_mins(2)));
        let rule = run.map(|run| String::from_utf8_lossy(&run.stdout).into_owned()).unwrap_or_default();
        let (found, missing): (Vec<_>, Vec<_>) =
            prerequisites(&rule).skip(1).partition(|name| std::path::Path::new(name).is_file());
        Self {
            found: found.iter().map(|name| resolved(name.as_ref())).collect(),
            klee: missing.into_iter().find(|name| matches!(name.as_str(), "klee.h" | "klee/klee.h")),
        }
    }
}

/// The files of the first rule in a makefile.
fn prerequisites(makefile: &str) -> impl Iterator<Item = String> {
    let joined = makefile.replace("\\\n", " ").replace("\\ ", "\0");
    let names = joined.lines().next().unwrap_or_default().split_ascii_whitespace().skip(1);
    let unescaped = |name: &str| name.replace('\0', " ").replace("\\#", "#").replace("$$", "$");
    names.map(unescaped).collect::<Vec<_>>().into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_come_out_of_makes_escapes() {
        let names: Vec<_> = prerequisites("rule: a.c é\\ b/it's.h \\\n  \\#$$.h\nother.h:\n").collect();
        assert_eq!(names, ["a.c", "é b/it's.h", "#$.h"]);
    }
}
