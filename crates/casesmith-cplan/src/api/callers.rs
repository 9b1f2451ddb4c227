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
    /// For each file, where each identifier first occurs.
    firsts: Vec<BTreeMap<String, usize>>,
    /// Those that follow `.` or `->`, each after the name that precedes that, and after its type's.
    members: BTreeSet<(String, String)>,
}

impl Callers {
    /// From the C files near the public headers that include one of those, and no private file. One that names an
    /// `inner` function is no caller either.
    pub fn of(surface: &Surface, inner: &BTreeSet<&str>) -> Self {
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
                && !tokens::split(&text).any(|token| inner.contains(token))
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

    /// Whether the function has callers, and each of them first names the other one, or a variant of it.
    pub fn always_precedes(&self, earlier: &str, function: &str) -> bool {
        let calls_it = |words: &&Words| words.mentions.contains_key(function);
        [&self.programs, &self.tests].into_iter().find(calls_it).is_some_and(|words| {
            let mut files = words.firsts.iter().filter(|file| file.contains_key(function));
            self.mentions(earlier) > 0
                && files.all(|file| {
                    file.iter().any(|(name, place)| name.starts_with(earlier) && *place < file[function])
                })
        })
    }

    /// Whether each has callers, and no file calls both.
    pub fn keep_apart(&self, left: &str, right: &str) -> bool {
        let mut files = self.programs.firsts.iter().chain(&self.tests.firsts);
        self.mentions(left).min(self.mentions(right)) > 0
            && !files.any(|file| file.contains_key(left) && file.contains_key(right))
    }

    /// The members that are named by those who use a type of one of these names: on their own variables of it,
    /// and on the `holders`, which are the fields that have it as their type.
    pub fn members(&self, names: &[&str], holders: &[&str]) -> Option<BTreeSet<&str>> {
        let uses_it = |words: &&Words| names.iter().any(|name| words.mentions.contains_key(*name));
        let words = [&self.programs, &self.tests].into_iter().find(uses_it)?;
        let named = words
            .members
            .iter()
            .filter(|(owner, _)| names.contains(&&**owner) || holders.contains(&&**owner));
        Some(named.map(|(_, member)| member.as_str()).collect())
    }
}

impl Words {
    fn read(&mut self, text: &str) {
        let is_code = |it: &&str| !(it.trim().is_empty() || it.starts_with("/*") || it.starts_with("//"));
        let all: Vec<&str> = tokens::split(text).filter(is_code).collect();
        let (mut types, mut firsts) = (BTreeMap::<&str, &str>::new(), BTreeMap::new());
        // The last identifier at each depth of brackets, and the type of the declaration that is being read.
        let (mut owners, mut declared) = (vec![""], None);
        for (index, &token) in all.iter().enumerate() {
            match token {
                "(" | "[" => owners.push(""),
                ")" | "]" if owners.len() > 1 => drop(owners.pop()),
                ";" | "{" => declared = None,
                _ => {}
            }
            let depth = owners.len();
            let Some(owner) = owners.last_mut().filter(|_| tokens::is_identifier(token)) else { continue };
            *self.mentions.entry(token.into()).or_default() += 1;
            firsts.entry(token.into()).or_insert(index);
            if matches!(all[..index], [.., "."] | [.., "-", ">"]) {
                let holders = [*owner].into_iter().chain(types.get(owner).copied());
                self.members.extend(holders.map(|holder| (holder.into(), token.into())));
            } else if let Some(&before) = all[..index].iter().rfind(|&&it| it != "*" && it != "const") {
                if tokens::is_identifier(before) && !["return", "else", "sizeof"].contains(&before) {
                    declared = Some((before, depth));
                    types.insert(token, before);
                } else if let Some((ty, _)) = declared.filter(|it| before == "," && it.1 == depth) {
                    types.insert(token, ty);
                }
            }
            *owner = token;
        }
        self.firsts.push(firsts);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_member_belongs_to_the_type_of_what_precedes_it() {
        let mut callers = Callers::default();
        callers.programs.read(
            "int main(void) { pen a, *b[2]; const ink *c; a.width = c->shade; return b[c->index]->tip + d.spare->cap; }",
        );
        assert_eq!(callers.members(&["pen"], &["spare"]), Some(["cap", "tip", "width"].into()));
        assert_eq!(callers.members(&["ink"], &[]), Some(["index", "shade"].into()));
        assert_eq!(callers.members(&["paper"], &[]), None);
    }
}
