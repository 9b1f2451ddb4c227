//! What clang's preprocessor says of a source. Debug information names no macro, and only some headers.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_cmodel::compile::{Source, flags, own_headers};
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cmodel::{text_file, tokens};
use casesmith_files::resolved;
use casesmith_process::{Limits, Scratch};

use crate::outline::Outline;
use crate::{does_harm, portable};

#[derive(Debug, Default)]
pub struct Preprocessed {
    /// The user's own.
    pub headers: Vec<PathBuf>,
    /// Those of casesmith's own that it includes and that its flags don't lead to, each with its text.
    pub provided: Vec<(&'static str, &'static str)>,
    pub outline: Outline,
    /// The harmful functions that no macro can rename, since it or its headers define or undefine their names.
    pub own_macros: BTreeSet<String>,
}

impl Preprocessed {
    /// `None` if the compiler can't be run. It has just compiled the source, and most suites build without this.
    pub fn of(source: &Source, clang: &Compiler) -> Option<Self> {
        let scratch = Scratch::new().ok()?;
        let (folder, rule) = (scratch.path(), scratch.path().join("rule"));
        own_headers::write_all(folder).ok()?;
        let preprocess = |options: &[OsString]| {
            let mut command = clang.command();
            command.args(flags::sort_for(&clang.words(), &with_own_headers_listed(source)).known);
            command.args(["-w", "-E"]).args(options).arg("-idirafter").arg(folder);
            command.args(["-x", "c"]).arg(Path::new(".").join(&source.path));
            casesmith_process::run(&mut command, b"", &Limits::time(Duration::from_mins(2))).ok()
        };
        let options = ["-dD", "-MMD", "-MT", "rule", "-MF"].map(OsString::from);
        let run = preprocess(&[&options[..], &[rule.clone().into()]].concat())?;
        let (text, rule) = (String::from_utf8_lossy(&run.stdout), fs::read(rule).unwrap_or_default());
        let own_name = folder.file_name()?.to_string_lossy();
        let is_included = |name: &str| match name {
            own_headers::ARM_INTRINSICS => {
                text.contains(&format!("/{name}\"")) && flags::is_adapted(&source.flags)
            }
            _ => text.contains(&format!("{own_name}/{name}\"")),
        };
        let provided = own_headers::ALL.into_iter().filter(|(name, _)| is_included(name)).collect();
        let headers =
            prerequisites(&String::from_utf8_lossy(&rule)).skip(1).map(|name| resolved(name.as_ref()));
        let headers: Vec<_> =
            headers.filter(|path| path.is_file() && !path.starts_with(resolved(folder))).collect();
        let files = headers.iter().chain([&source.path]);
        let mut own_macros: BTreeSet<_> =
            files.flat_map(|file| macros_in(file)).filter(|name| does_harm(name)).collect();
        // Most are in a branch for another system, and a macro of ours may change which branch is taken.
        if !own_macros.is_empty() {
            let ours = own_macros.iter().map(|name| format!("-D{name}=ours").into());
            let at_end = preprocess(&ours.chain(["-dM".into()]).collect::<Vec<_>>())?.stdout;
            let at_end = String::from_utf8_lossy(&at_end);
            own_macros.retain(|name| !at_end.contains(&format!("#define {name} ours\n")));
        }
        Some(Self { headers, provided, outline: Outline::of(&text), own_macros })
    }
}

/// The names that a file defines or undefines, in any branch.
fn macros_in(file: &Path) -> Vec<String> {
    let name = |line: &str| {
        let directive = line.trim_start().strip_prefix('#')?.trim_start();
        let rest = ["define", "undef"].iter().find_map(|word| directive.strip_prefix(word))?;
        tokens::split(rest.trim_start()).next().map(str::to_owned)
    };
    text_file::read(file).unwrap_or_default().lines().filter_map(name).collect()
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
