//! The command in a file's first comment, which builds that file.

use crate::build_files::{MAKE_FILE, target};
use crate::entry::Linkage;
use crate::portable;

/// A sanitizer must end the program at the error, since nobody knows what it would do afterwards.
const HALT: &str = "-fno-sanitize-recover=all";

pub struct BuildLine {
    /// They hold from the suite's folder.
    flags: Vec<String>,
    libraries: Vec<String>,
    is_alone: bool,
}

impl BuildLine {
    pub fn new(flags: &[String], linkage: &Linkage, needs_own_headers: bool) -> Self {
        let flags = flags.iter().cloned().chain(needs_own_headers.then(|| "-I.".to_owned())).collect();
        Self { flags, libraries: linkage.libraries.clone(), is_alone: linkage.is_alone() }
    }

    /// For the program whose first file is `path`. `command` gets the flags and the libraries, each word with a
    /// space before it.
    pub fn of_tests(&self, path: &str, command: impl Fn(&str, &str) -> String) -> String {
        let command = if self.is_alone {
            command(&words(&self.flags), &words(&self.libraries))
        } else {
            make_command(path)
        };
        format!("Build with: {command}")
    }

    /// The command runs in the reproducer's own folder.
    pub fn of_reproducer(&self, path: &str, kind: &str) -> String {
        let moved = |flag: &String| match portable::from_folder(flag) {
            Some((option, ".")) => format!("{option}.."),
            Some((option, path)) => format!("{option}../{}", path.trim_start_matches("./")),
            None => flag.clone(),
        };
        let command = if self.is_alone {
            let flags: Vec<String> = self.flags.iter().map(moved).collect();
            let name = quoted(path.trim_start_matches("errors/"));
            format!("cc {}{} {name}{}", instrumentation(kind), words(&flags), words(&self.libraries))
        } else {
            make_command(path)
        };
        match kind {
            "uninitialized-read" => format!("Run under Valgrind, after: {command}"),
            _ => format!("Build with: {command}"),
        }
    }
}

/// It builds the program whose first file is `path`, from that file's own folder.
pub fn make_command(path: &str) -> String {
    format!("make -f {}{MAKE_FILE} {}", if path.contains('/') { "../" } else { "" }, target(path))
}

/// The flags under which a kind of error shows.
pub fn instrumentation(kind: &str) -> String {
    match kind {
        "uninitialized-read" => "-g".to_owned(),
        "signed-overflow" => format!("-g -fsanitize=undefined,float-cast-overflow {HALT}"),
        _ => format!("-g -fsanitize=address,undefined {HALT}"),
    }
}

/// One word for a shell.
pub fn quoted(word: &str) -> String {
    let is_plain = |next: char| next.is_ascii_alphanumeric() || "-_=+,./:@%".contains(next);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

pub fn words<Word: AsRef<str>>(words: &[Word]) -> String {
    words.iter().flat_map(|word| [" ".to_owned(), quoted(word.as_ref())]).collect()
}
