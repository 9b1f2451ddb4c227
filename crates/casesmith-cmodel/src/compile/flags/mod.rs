//! A build's flags. Each is kept unless it is known to have no bearing on what the C means.

mod host;
mod portable;
mod spelling;
mod target;

use std::path::{Path, PathBuf};

pub use self::host::{Unsupported, data_model, for_host, is_32_bit, is_adapted};
pub use self::portable::{Sorted, sort_for};
use self::spelling::Flag;
pub use self::target::{is_cross_compiler, of_cross_compiler};

/// Flags whose value is a folder.
const FOLDER_FLAGS: [&str; 7] = ["-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot", "-L"];
/// Flags whose value is a header, which is looked for in the current folder and then as `#include` would.
const HEADER_FLAGS: [&str; 2] = ["-include", "-imacros"];

/// These say what to write and where. We write other things, elsewhere.
const OUTPUT_FLAGS: [&str; 7] = ["-c", "-S", "-E", "-o", "-x", "-aux-info", "--serialize-diagnostics"];
const OUTPUT_PREFIXES: [&str; 6] = ["-M", "-save-temps", "-dump", "-fdump-", "-fstack-usage", "-ftime-"];
/// A precompiled header is of one compiler and one set of flags. Its source is included too.
const PRECOMPILED_PREFIXES: [&str; 4] = ["-include-pch", "-emit-pch", "-fpch-", "-fno-pch-"];

/// What a project's own build asks for and a test's build settles for itself: warnings, optimisation,
/// debug information, instrumentation and the kind of file to link.
const BUILD_STYLE_FLAGS: [&str; 10] =
    ["-w", "-v", "-s", "-p", "-pg", "-pipe", "-pie", "-no-pie", "-rdynamic", "-Xlinker"];
const BUILD_STYLE_PREFIXES: [&str; 23] = [
    "-W",
    "-pedantic",
    "-fdiagnostics-",
    "-fno-diagnostics-",
    "-fcolor-diagnostics",
    "-fmessage-length",
    "-fanalyzer",
    "-O",
    "-flto",
    "-ffat-lto-objects",
    "-fno-fat-lto-objects",
    "-g",
    "-fdebug-prefix-map",
    "-ffile-prefix-map",
    "-fmacro-prefix-map",
    "-fsanitize",
    "-fno-sanitize",
    "--coverage",
    "-fprofile-",
    "-ftest-coverage",
    "-fcoverage-",
    "-shared",
    "-static",
];

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read the flags in {}: {cause}", .path.display())]
    ResponseFile { path: PathBuf, cause: String },
    #[error("the flag `{0}` lacks its value")]
    NoValue(String),
}

/// The flags that the user gave, in one spelling.
pub fn of_user(words: &[String]) -> Result<Vec<String>, Error> {
    let flags = spelling::read(words, Path::new(""))?;
    Ok(spell(flags.into_iter().filter(|flag| !is_about_output(flag)), Path::new("")))
}

/// The flags of a project's own command, which ran in `directory`, with paths that hold from here.
pub fn of_build(words: &[String], directory: &Path) -> Result<Vec<String>, Error> {
    let matters = |flag: &Flag| flag.name.starts_with('-') && !is_about_output(flag) && !is_build_style(flag);
    Ok(spell(spelling::read(words, directory)?.into_iter().filter(matters), directory))
}

/// The same flags, with `change` applied to each path in them that exists as seen from `directory`.
pub fn map_paths(flags: &[String], directory: &Path, change: impl Fn(&Path) -> String) -> Vec<String> {
    let changed =
        |path: &str| Some(directory.join(path)).filter(|path| path.exists()).map(|path| change(&path));
    let takes_path = |name: &str| FOLDER_FLAGS.contains(&name) || HEADER_FLAGS.contains(&name);
    let word = |(index, word): (usize, &String)| match word.split_at_checked(2) {
        _ if index > 0 && takes_path(&flags[index - 1]) => changed(word),
        Some((name, path)) if takes_path(name) && !path.is_empty() => {
            Some(format!("{name}{}", changed(path)?))
        }
        _ => None,
    };
    flags.iter().enumerate().map(|flag| word(flag).unwrap_or_else(|| flag.1.clone())).collect()
}

/// Each flag together with its value, for a person to read.
pub fn with_values(words: &[String]) -> Vec<String> {
    let whole = |Flag { name, value }| match value {
        Some(value) if name.len() > 2 => format!("{name} {value}"),
        value => name + &value.unwrap_or_default(),
    };
    spelling::pair(words.to_vec())
        .map_or_else(|_| words.to_vec(), |flags| flags.into_iter().map(whole).collect())
}

fn is_about_output(flag: &Flag) -> bool {
    let name = flag.value.as_deref().filter(|_| flag.name == "-Xclang").unwrap_or(&flag.name);
    OUTPUT_FLAGS.contains(&name)
        || OUTPUT_PREFIXES.iter().chain(&PRECOMPILED_PREFIXES).any(|prefix| name.starts_with(prefix))
}

fn is_build_style(Flag { name, .. }: &Flag) -> bool {
    let is_for_the_assembler = name.starts_with("-Wa,");
    BUILD_STYLE_FLAGS.contains(&name.as_str())
        || (BUILD_STYLE_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) && !is_for_the_assembler)
}

fn spell(flags: impl Iterator<Item = Flag>, directory: &Path) -> Vec<String> {
    let mut words = Vec::new();
    for Flag { name, value } in flags {
        let values = match value {
            None => {
                words.push(name);
                continue;
            }
            Some(header) if HEADER_FLAGS.contains(&name.as_str()) => headers(&header, directory),
            // A folder that starts with `=` lies in the system root, and `-I-` names none.
            Some(folder)
                if FOLDER_FLAGS.contains(&name.as_str()) && !folder.starts_with('=') && folder != "-" =>
            {
                vec![from_here(&directory.join(folder))]
            }
            Some(value) => vec![value],
        };
        for value in values {
            // The link step looks for these in one piece.
            if matches!(name.as_str(), "-l" | "-L") {
                words.push(format!("{name}{value}"));
            } else {
                words.extend([name.clone(), value]);
            }
        }
    }
    words
}

/// CMake's `cmake_pch.h` lies in the build folder and holds absolute paths, so its headers stand in for it.
fn headers(name: &str, directory: &Path) -> Vec<String> {
    let path = directory.join(name);
    let listing = path.ends_with("cmake_pch.h").then(|| crate::text_file::read(&path).ok()).flatten();
    if let Some(listing) = listing {
        let named = listing.lines().filter_map(|line| line.strip_prefix("#include "));
        return named
            .flat_map(|name| headers(name.trim().trim_matches(['"', '<', '>']), directory))
            .collect();
    }
    vec![if path.is_file() { from_here(&path) } else { name.to_owned() }]
}

/// Relative if it lies in the current folder, so that a report reads alike in every checkout.
pub(super) fn from_here(path: &Path) -> String {
    let way = casesmith_files::relative(Path::new("."), path);
    let shown = if way.starts_with("..") { path } else { &way };
    shown.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(line: &str) -> String {
        of_build(&shlex::split(line).unwrap(), Path::new("/project")).unwrap().join(" ")
    }

    #[test]
    fn only_what_is_known_to_be_irrelevant_is_dropped() {
        assert_eq!(kept("-O2 -g3 -Wall -Werror -MD -MT a.o -MF a.d -c a.c -o a.o -flto=auto -pipe"), "");
        let meaningful = "-march=x86-64-v2 -funsigned-char -fno-unsigned-char -fnever-heard-of -std=c99 -lm";
        assert_eq!(kept(meaningful), meaningful);
    }

    #[test]
    fn every_spelling_of_a_flag_reads_alike() {
        for line in [
            "-DN=7",
            "-D N=7",
            "-Wp,-DN=7",
            "-Wp,-MMD,a.d,-D,N=7",
            "--define-macro=N=7",
            "-Xpreprocessor -DN=7",
        ] {
            assert_eq!(kept(line), "-D N=7", "{line}");
        }
        for line in ["-Iinc", "--include-directory=inc", "--include-directory inc", "-Wp,-Iinc"] {
            assert_eq!(kept(line), "-I /project/inc", "{line}");
        }
        for line in [
            "--include=a.h",
            "-includea.h",
            "-Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h",
        ] {
            assert_eq!(kept(line), "-include a.h", "{line}");
        }
        assert_eq!(
            kept("-Xclang -fwchar-type=short -target riscv32"),
            "-Xclang -fwchar-type=short --target=riscv32"
        );
    }

    #[test]
    fn the_users_own_flags_stay() {
        let words = ["-O2", "-Wl,--as-needed", "extra.a", "-o", "theirs"].map(String::from);
        assert_eq!(of_user(&words).unwrap(), words[..3]);
        assert_eq!(of_user(&["-I".into()]).unwrap_err().to_string(), "the flag `-I` lacks its value");
    }

    #[test]
    fn response_files_nest_but_not_for_ever() {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in [("outer", "'-DA=a b'\r\n@inner"), ("inner", "-DB=#"), ("loop", "@loop")] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let read = |word: &str| of_build(&[word.to_owned()], folder.path());
        assert_eq!(read("@outer").unwrap(), ["-D", "A=a b", "-D", "B=#"]);
        assert!(read("@loop").unwrap_err().to_string().contains("nest"));
        assert!(read("@absent").unwrap_err().to_string().contains("absent"));
    }
}
