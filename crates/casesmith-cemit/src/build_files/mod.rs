//! The CMake file and the make fragment, which build the programs that take more than one source.

mod cmake;
mod make;

use std::path::Path;

use casesmith_cmodel::{literal, tokens};

use crate::entry::{Entry, Linkage, LinkedSource, for_language};
use crate::frameworks::{Needs, ceedling};
use crate::{build_line, paths};

pub const MAKE_FILE: &str = "tests.mk";
const CMAKE_FILE: &str = "tests.cmake";

/// The files for all the entries of a folder, each with its name. A folder with one source that builds alone needs neither make nor CMake.
pub fn build_files(entries: &[Entry]) -> Vec<(String, String)> {
    let is_alone = |entry: &Entry| entry.linkages().all(Linkage::is_alone);
    if entries.len() <= 1 && entries.iter().all(is_alone) {
        return Vec::from_iter(ceedling::mixin(entries));
    }
    let mut graph = Graph::default();
    // The flags of an entry of format 1 may hold from another folder, so it has only its own build line.
    for entry in entries.iter().filter(|entry| entry.directory == Path::new(".")) {
        if !entry.test_files.is_empty() {
            graph.add(entry, &entry.test_files, &entry.linkage, None);
        }
        for reproducer in &entry.reproducers {
            let files = std::slice::from_ref(&reproducer.path);
            graph.add(entry, files, &reproducer.linkage, Some(&reproducer.kind));
        }
    }
    let files = [(CMAKE_FILE.to_owned(), cmake::text(&graph)), (MAKE_FILE.to_owned(), make::text(&graph))];
    files.into_iter().chain(ceedling::mixin(entries)).collect()
}

/// The name by which both build systems know the program that starts with this file.
pub fn target(path: &str) -> String {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    let name = literal::identifier(stem);
    // Two files' names may differ only in what an identifier can't hold.
    let is_whole = name == stem.replace("errors/", "errors_");
    let mark = if is_whole {
        String::new()
    } else {
        format!("_{:04x}", casesmith_files::fnv(stem.as_bytes()) as u16)
    };
    format!("casesmith_{name}{mark}")
}

#[derive(Default)]
struct Graph {
    objects: Vec<Object>,
    programs: Vec<Program>,
}

/// One source under one list of flags. Programs share it where both are the same.
struct Object {
    name: String,
    /// From the suite's folder.
    source: String,
    flags: Vec<String>,
    needs_unity: bool,
}

struct Program {
    name: String,
    /// Indexes of the graph's objects.
    objects: Vec<usize>,
    link_flags: Vec<String>,
    is_test: bool,
    needs_unity: bool,
}

impl Object {
    fn is_c(&self) -> bool {
        paths::is_c(Path::new(&self.source))
    }
}

impl Graph {
    /// `error` is the kind that a reproducer shows.
    fn add(&mut self, entry: &Entry, files: &[String], linkage: &Linkage, error: Option<&str>) {
        let Needs { unity, libraries } =
            if error.is_none() { entry.framework.needs() } else { Needs::default() };
        let instrumentation = error.map(build_line::instrumentation).unwrap_or_default();
        let instrumentation = || instrumentation.split_whitespace().map(str::to_owned);
        let own = files.iter().map(|file| (file.clone(), entry.flags.as_slice(), unity));
        let linked = linkage.linked.iter();
        let linked =
            linked.map(|LinkedSource { source, flags }| (source.display().to_string(), &flags[..], false));
        let objects = own.chain(linked).map(|(source, flags, needs_unity)| {
            let flags = for_language(flags, Path::new(&source)).cloned().chain(instrumentation());
            // The tests' expectations hold without fused multiplications, and KLEE's header is in the folder.
            let flags = flags.chain(["-ffp-contract=off", "-idirafter."].map(String::from)).collect();
            self.object(source, flags, needs_unity)
        });
        let objects = objects.collect();
        let libraries = libraries.iter().map(|&library| library.to_owned());
        let link_flags = instrumentation().chain(linkage.link_flags(&entry.flags)).chain(libraries).collect();
        let name = target(&files[0]);
        self.programs.push(Program {
            name,
            objects,
            link_flags,
            is_test: error.is_none(),
            needs_unity: unity,
        });
    }

    fn object(&mut self, source: String, flags: Vec<String>, needs_unity: bool) -> usize {
        let known = self.objects.iter().position(|known| known.source == source && known.flags == flags);
        known.unwrap_or_else(|| {
            let stem = Path::new(&source).file_stem().unwrap_or_default().to_string_lossy();
            let wish = format!("casesmith_object_{}", literal::identifier(&stem));
            let name = tokens::unused(&wish, |name| self.objects.iter().any(|known| known.name == name));
            self.objects.push(Object { name, source, flags, needs_unity });
            self.objects.len() - 1
        })
    }

    fn needs_unity(&self) -> bool {
        self.programs.iter().any(|program| program.needs_unity)
    }
}
