//! Reads `compile_commands.json`.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Source;
use crate::text_file;

pub const FILE_NAME: &str = "compile_commands.json";

const PATH_FLAGS: [&str; 6] = ["-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"];
const MACRO_FLAGS: [&str; 2] = ["-D", "-U"];

/// The other flags that change what C means. The rest may be another compiler's, and are dropped.
const KEPT_PREFIXES: [&str; 18] = [
    "-std=",
    "-ansi",
    "-nostdinc",
    "-pthread",
    "-ffreestanding",
    "-fno-builtin",
    "-fwrapv",
    "-fno-strict-overflow",
    "-fsigned-char",
    "-funsigned-char",
    "-fshort-enums",
    "-fshort-wchar",
    "-fpack-struct",
    "-fgnu89-inline",
    "-fcommon",
    "-fms-extensions",
    "-msse",
    "-mavx",
];

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", .path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The C files of a database, each once, given the file or its folder.
pub fn read(path: &Path) -> Result<Vec<Source>, Error> {
    let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
    let failure = |cause: String| Error { path: path.clone(), cause };
    let text = text_file::read(&path).map_err(|cause| failure(cause.to_string()))?;
    let entries: Vec<Entry> = serde_json::from_str(&text)
        .map_err(|cause| failure(format!("not a compilation database: {cause}")))?;
    let mut sources: Vec<Source> = Vec::new();
    for entry in
        entries.into_iter().filter(|entry| entry.file.extension().is_some_and(|extension| extension == "c"))
    {
        let arguments = entry.arguments.or_else(|| shlex::split(entry.command.as_ref()?));
        let arguments = arguments
            .ok_or_else(|| failure(format!("{} has no command that can be read", entry.file.display())))?;
        let directory = path.with_file_name("").join(entry.directory);
        let file = directory.join(entry.file);
        let file = file.canonicalize().unwrap_or(file);
        if sources.iter().all(|source| source.path != file) {
            sources.push(Source { path: file, flags: flags(&arguments, &directory) });
        }
    }
    Ok(sources)
}

/// The flags that matter, with paths that hold from any folder.
fn flags(arguments: &[String], directory: &Path) -> Vec<String> {
    let mut kept = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let with_value = PATH_FLAGS
            .iter()
            .chain(&MACRO_FLAGS)
            .find_map(|flag| Some((*flag, argument.strip_prefix(flag)?)));
        if let Some((flag, attached)) = with_value {
            let value =
                if attached.is_empty() { arguments.next().map_or("", String::as_str) } else { attached };
            let path = directory.join(value);
            // `-include` also searches the include folders.
            let is_path = PATH_FLAGS.contains(&flag) && path.exists();
            kept.extend([
                flag.to_owned(),
                if is_path { path.to_string_lossy().into_owned() } else { value.to_owned() },
            ]);
        } else if KEPT_PREFIXES.iter().any(|prefix| argument.starts_with(prefix)) {
            kept.push(argument.clone());
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_c_files_and_flags_that_change_meaning_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir(root.join("my headers")).unwrap();
        let entries = serde_json::json!([
            {"directory": root, "file": "a.c", "command": "gcc -O2 -I'my headers' -D N=1 -fconserve-stack -std=c99 -c a.c -o a.o"},
            {"directory": root, "file": "a.c", "arguments": ["gcc", "-DSECOND", "a.c"]},
            {"directory": root, "file": "b.cpp", "arguments": ["g++", "b.cpp"]},
        ]);
        std::fs::write(root.join(FILE_NAME), format!("\u{feff}{entries}")).unwrap();
        let flags = ["-I", root.join("my headers").to_str().unwrap(), "-D", "N=1", "-std=c99"]
            .map(String::from)
            .to_vec();
        assert_eq!(read(&root).unwrap(), [Source { path: root.join("a.c"), flags }]);
    }
}
