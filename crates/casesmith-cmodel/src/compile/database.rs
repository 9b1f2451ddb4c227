//! Reads `compile_commands.json`.

use std::path::{Path, PathBuf};

use casesmith_files::resolved;
use serde::Deserialize;

use super::{Source, flags};
use crate::text_file;

pub const FILE_NAME: &str = "compile_commands.json";

/// Programs that are given the compiler's command, and run it.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];
/// What CMake compiles to make a precompiled header.
const CMAKE_HEADER_SOURCE: &str = "cmake_pch.h.c";
/// How the names of the targets in a suite's build files start.
const SUITE_TARGETS: [&str; 2] = ["casesmith_object_", "casesmith_test_"];

#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", .path.display())]
pub struct Error {
    path: PathBuf,
    cause: String,
}

/// The commands that compile a project's C files.
pub struct Database {
    pub path: PathBuf,
    entries: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
    /// The file without any link.
    #[serde(skip)]
    real: PathBuf,
}

impl Entry {
    fn words(&self) -> Vec<String> {
        self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?)).unwrap_or_default()
    }

    /// Whether it comes from a `tests.cmake` or a `tests.mk` that the project includes.
    fn builds_a_suite(&self) -> bool {
        let is_ours = |name: &str| SUITE_TARGETS.iter().any(|start| name.starts_with(start));
        self.words().windows(2).filter(|pair| pair[0] == "-o").any(|pair| {
            let in_cmake = pair[1].rsplit_once("CMakeFiles/").map(|(_, rest)| rest);
            in_cmake.or_else(|| pair[1].rsplit('/').next()).is_some_and(is_ours)
        })
    }
}

/// How the project compiles one file.
pub struct Listed {
    pub source: Source,
    /// As the first command names it.
    pub compiler: String,
    /// Flags that only the file's later commands have, as when it goes into two libraries.
    pub other_flags: Vec<String>,
}

impl Database {
    /// Takes the file or its folder.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() { path.join(FILE_NAME) } else { path.to_owned() };
        let failure = |cause: String| Error { path: path.clone(), cause };
        let text = text_file::read(&path).map_err(|cause| failure(cause.to_string()))?;
        let mut entries: Vec<Entry> = serde_json::from_str(&text)
            .map_err(|cause| failure(format!("not a compilation database: {cause}")))?;
        entries.retain(|Entry { file, .. }| {
            file.extension().is_some_and(|extension| extension == "c") && !file.ends_with(CMAKE_HEADER_SOURCE)
        });
        entries.retain(|entry| !entry.builds_a_suite());
        for entry in &mut entries {
            entry.directory = path.with_file_name("").join(&entry.directory);
            entry.real = resolved(&entry.directory.join(&entry.file));
            entry.file = flags::from_here(&entry.directory.join(&entry.file)).into();
        }
        Ok(Self { path, entries })
    }

    /// Its C files. A link keeps its own place, where the compiler looks for its headers.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.entries.iter().map(|entry| entry.file.as_path())
    }

    /// Each command's file, and the object that the command makes.
    pub fn objects(&self) -> impl Iterator<Item = (&Path, Option<PathBuf>)> {
        self.entries.iter().map(|entry| {
            let named =
                entry.words().windows(2).find(|pair| pair[0] == "-o").map(|pair| PathBuf::from(&pair[1]));
            let name = named.or_else(|| entry.file.with_extension("o").file_name().map(PathBuf::from));
            (entry.file.as_path(), name.map(|name| entry.directory.join(name)))
        })
    }

    pub fn lists(&self, file: &Path) -> bool {
        self.entries_of(file).next().is_some()
    }

    /// Only this file's commands are read, so a fault in another's doesn't matter.
    pub fn find(&self, file: &Path) -> Result<Option<Listed>, Error> {
        let mut entries = self.entries_of(file);
        let Some(first) = entries.next() else { return Ok(None) };
        let (compiler, flags) = self.command(first)?;
        let mut other_flags = Vec::new();
        for entry in entries {
            other_flags.extend(self.command(entry)?.1.into_iter().filter(|flag| !flags.contains(flag)));
        }
        Ok(Some(Listed { source: Source { path: first.file.clone(), flags }, compiler, other_flags }))
    }

    fn entries_of(&self, file: &Path) -> impl Iterator<Item = &Entry> {
        let real = resolved(file);
        self.entries.iter().filter(move |entry| entry.real == real)
    }

    fn command(&self, entry: &Entry) -> Result<(String, Vec<String>), Error> {
        let failure = |cause: String| Error {
            path: self.path.clone(),
            cause: format!("the command for {}: {cause}", entry.file.display()),
        };
        let words = entry.words();
        let launchers =
            words.iter().take_while(|word| LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name)));
        let (compiler, words) =
            words[launchers.count()..].split_first().ok_or_else(|| failure("it cannot be read".into()))?;
        let flags = flags::of_build(words, &entry.directory).map_err(|cause| failure(cause.to_string()))?;
        Ok((compiler.clone(), flags::of_cross_compiler(compiler).into_iter().chain(flags).collect()))
    }
}
