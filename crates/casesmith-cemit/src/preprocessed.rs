//! What clang's preprocessor says of a source. Debug information names no macro, and only some headers.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_cmodel::compile::{KLEE_HEADER, Source, flags};
use casesmith_cmodel::toolchain::Compiler;
use casesmith_files::resolved;
use casesmith_process::{Limits, Scratch};

use crate::outline::Outline;
use crate::portable;

const KLEE_NAMES: [&str; 2] = ["klee.h", "klee/klee.h"];

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// The user's own.
    pub headers: Vec<PathBuf>,
    /// KLEE's header as the source names it, if the source's flags don't lead to one.
    pub klee: Option<String>,
    pub outline: Outline,
}

impl Preprocessed {
    /// `None` if the compiler can't be run. It has just compiled the source, and most suites build without this.
    pub fn of(source: &Source, clang: &Compiler) -> Option<Self> {
        let scratch = Scratch::new().ok()?;
        let (folder, rule) = (scratch.path(), scratch.path().join("rule"));
        fs::create_dir(folder.join("klee")).ok()?;
        KLEE_NAMES.iter().try_for_each(|name| fs::write(folder.join(name), KLEE_HEADER)).ok()?;
        let mut command = clang.command();
        command.args(flags::sort_for(&clang.words(), &with_own_headers_listed(source)).known);
        command
            .args(["-w", "-E", "-dD", "-MMD", "-MT", "rule", "-MF"])
            .arg(&rule)
            .arg("-idirafter")
            .arg(folder);
        command.args(["-x", "c"]).arg(Path::new(".").join(&source.path));
        let run = casesmith_process::run(&mut command, b"", &Limits::time(Duration::from_mins(2))).ok()?;
        let (text, rule) = (String::from_utf8_lossy(&run.stdout), fs::read(rule).unwrap_or_default());
        let own_name = folder.file_name()?.to_string_lossy();
        let klee = KLEE_NAMES.into_iter().find(|name| text.contains(&format!("{own_name}/{name}\"")));
        let headers =
            prerequisites(&String::from_utf8_lossy(&rule)).skip(1).map(|name| resolved(name.as_ref()));
        let headers = headers.filter(|path| path.is_file() && !path.starts_with(resolved(folder))).collect();
        Some(Self { headers, klee: klee.map(str::to_owned), outline: Outline::of(&text) })
    }
}

/// The compiler lists no header that it finds through `-isystem`, even one in the checkout.
fn with_own_headers_listed(source: &Source) -> Vec<String> {
    let mut flags = source.flags.clone();
    for (index, pair) in source.flags.windows(2).enumerate() {
        if pair[0] == "-isystem" && portable::is_in_checkout(pair[1].as_ref(), source) {
            "-I".clone_into(&mut flags[index]);
        }
    }
    flags
}

/// The files of the first rule in a makefile.
fn prerequisites(makefile: &str) -> impl Iterator<Item = String> + use<> {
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
