//! What the project's own tests, examples and programs do with the library.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use casesmith_cmodel::{text_file, tokens};

use super::surface::{Surface, includes};

const MOST_ENTRIES: usize = 5_000;
const MOST_BYTES: u64 = 2 << 20;
/// A header in one of these belongs to the project above.
const INNER_FOLDERS: [&str; 5] = ["include", "inc", "src", "source", "lib"];

/// Programs come before tests, which may look where no caller should.
#[derive(Default)]
pub struct Callers {
    programs: Words,
    tests: Words,
}

#[derive(Default)]
struct Words {
    /// How often each identifier occurs.
    mentions: BTreeMap<String, usize>,
    /// Those that follow `.` or `->`.
    members: BTreeSet<String>,
}

impl Callers {
    /// From the C files near the public headers that include one of those, and no private file.
    pub fn of(surface: &Surface) -> Self {
        let (mut callers, mut bytes_left) = (Self::default(), MOST_BYTES);
        let Some(root) = surface.main_headers().next().and_then(|header| root_of(header)) else {
            return callers;
        };
        for path in c_files(root) {
            let size = path.metadata().map_or(u64::MAX, |file| file.len());
            let is_source = surface.private_files().any(|own| *own == path);
            let Some(text) =
                (size <= bytes_left && !is_source).then(|| text_file::read(&path).ok()).flatten()
            else {
                continue;
            };
            let is_insider =
                |own: &PathBuf| includes(&text, own) && !own.to_string_lossy().contains("config");
            let place = path.strip_prefix(root).unwrap_or(&path);
            let is_caller = surface.headers.iter().any(|header| includes(&text, header))
                && !surface.private_files().any(is_insider)
                && (tokens::mentions(&text, "main")
                    || is_among(place, &["test", "example", "sample", "demo"]));
            // An earlier suite of ours must not shape the next.
            if is_caller && !text.contains("casesmith") {
                bytes_left -= size;
                let is_test = is_among(place, &["test"]);
                if is_test { &mut callers.tests } else { &mut callers.programs }.read(&text);
            }
        }
        callers
    }

    pub fn mentions(&self, name: &str) -> usize {
        [&self.programs, &self.tests].iter().filter_map(|words| words.mentions.get(name)).sum()
    }

    /// The members that are named by those who use a type of one of these names.
    pub fn members(&self, names: &[&str]) -> Option<&BTreeSet<String>> {
        let uses_it = |words: &&Words| names.iter().any(|name| words.mentions.contains_key(*name));
        [&self.programs, &self.tests].into_iter().find(uses_it).map(|words| &words.members)
    }
}

impl Words {
    fn read(&mut self, text: &str) {
        let mut before = ["", ""];
        for token in tokens::split(text) {
            if tokens::is_identifier(token) {
                *self.mentions.entry(token.into()).or_default() += 1;
                self.members.extend(matches!(before, [_, "."] | ["-", ">"]).then(|| token.into()));
            }
            before = [before[1], token];
        }
    }
}

fn root_of(header: &Path) -> Option<&Path> {
    let is_inner = |folder: &&Path| INNER_FOLDERS.iter().any(|name| folder.ends_with(name));
    header.ancestors().skip(1).take(2).find(is_inner).unwrap_or(header).parent()
}

fn is_among(path: &Path, starts: &[&str]) -> bool {
    path.iter().any(|part| starts.iter().any(|start| part.to_string_lossy().starts_with(start)))
}

/// The nearest first. Hidden folders and links are left out.
fn c_files(root: &Path) -> Vec<PathBuf> {
    let (mut folders, mut files, mut seen) = (VecDeque::from([root.to_owned()]), Vec::new(), 0);
    while let Some(folder) = folders.pop_front().filter(|_| seen < MOST_ENTRIES) {
        let mut entries: Vec<_> = folder.read_dir().into_iter().flatten().flatten().collect();
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(std::fs::DirEntry::file_name);
        seen += entries.len();
        for (kind, path) in entries.iter().filter_map(|entry| Some((entry.file_type().ok()?, entry.path()))) {
            if kind.is_dir() {
                folders.push_back(path);
            } else if kind.is_file() && path.extension().is_some_and(|ending| ending == "c") {
                files.push(path);
            }
        }
    }
    files
}
