//! Finds the sources that a `main` needs, among those of the run and of the compilation database.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use casesmith_cmodel::compile::Source;
use casesmith_cmodel::compile::database::Database;
use casesmith_cmodel::{literal, text_file, tokens};
use casesmith_cnative::{Bench, Instrument, Unit, excerpt};
use casesmith_files::{fnv, resolved};
use object::{Object, ObjectSection, ObjectSymbol};
use rayon::prelude::*;

use crate::{Error, Result, Suite, print};

/// The date differs from that of any other build, so that no test asserts it. Only clang has the second flag.
const SEARCH_FLAGS: [&str; 7] = [
    "-fsanitize-coverage=trace-pc,trace-cmp",
    "-fsanitize-coverage=no-prune",
    "-fno-builtin",
    "-MMD",
    "-D__DATE__=\"Jan  1 1999\"",
    "-D__TIME__=\"00:00:00\"",
    "-D__TIMESTAMP__=\"Fri Jan  1 00:00:00 1999\"",
];
/// How the names of the functions start through which a program opens or changes a file by its name.
const WITH_PATHS: [&str; 26] = [
    "open", "__open", "fopen", "freopen", "creat", "unlink", "remove", "rename", "rmdir", "mkdir", "mkfifo",
    "mknod", "mkstemp", "mkostemp", "mkdtemp", "link", "symlink", "truncate", "chmod", "fchmodat", "chown",
    "lchown", "fchownat", "utime", "chdir", "chroot",
];
const RUNS_COMMANDS: [&str; 6] = ["exec", "system", "popen", "posix_spawn", "syscall", "dlopen"];
const HOOK_SECTIONS: [&str; 5] = [".init_array", ".fini_array", ".preinit_array", ".ctors", ".dtors"];
/// A source in such a place may define anything, for a purpose of its own.
const ASIDE: [&str; 7] = ["test", "mock", "fake", "stub", "fuzz", "example", "bench"];

/// A program, and the objects that the search runs.
pub struct Linked {
    /// With no tests yet.
    pub suite: Suite,
    /// That of its compiled code.
    pub fingerprint: String,
    pub(crate) objects: Vec<PathBuf>,
    pub(crate) imports: BTreeSet<String>,
}

impl Linked {
    pub(crate) fn imports_any(&self, starts: &[&str]) -> bool {
        self.imports.iter().any(|name| starts.iter().any(|start| name.starts_with(start)))
    }

    /// Whether it calls anything that reads the environment, standard input, a file or a socket.
    pub fn reads(&self) -> bool {
        let readers = [
            "stdin", "getchar", "gets", "scanf", "__isoc", "read", "getenv", "environ", "socket", "getwchar",
        ];
        self.suite.uses_paths || self.imports_any(&readers)
    }
}

#[derive(Default)]
struct Symbols {
    defined: BTreeSet<String>,
    used: BTreeSet<String>,
    /// It has a constructor or a destructor.
    runs_by_itself: bool,
}

impl Symbols {
    fn read(path: &Path) -> Option<Self> {
        let (bytes, mut symbols) = (fs::read(path).ok()?, Self::default());
        let file = object::File::parse(&*bytes).ok()?;
        let is_hook = |name: &str| HOOK_SECTIONS.iter().any(|start| name.starts_with(start));
        symbols.runs_by_itself = file.sections().any(|section| section.name().is_ok_and(is_hook));
        for symbol in file.symbols().filter(ObjectSymbol::is_global) {
            if symbol.is_undefined() { &mut symbols.used } else { &mut symbols.defined }
                .insert(symbol.name().ok()?.into());
        }
        // An object for link-time optimisation names nothing of its own.
        (!symbols.defined.iter().any(|name| name.starts_with("__gnu_lto"))).then_some(symbols)
    }
}

/// A source that a program may need.
struct Candidate {
    path: PathBuf,
    /// `None` if only the database lists it.
    named: Option<Source>,
    /// What it seems to define, from the project's own object or else from its text.
    offers: BTreeSet<String>,
}

pub struct Linker<'a> {
    bench: &'a Bench,
    database: Option<&'a Database>,
    /// The user's own, which every source gets.
    flags: &'a [String],
    candidates: Vec<Candidate>,
}

pub fn for_search(source: &Source) -> Unit {
    let flags = source.flags.iter().cloned().chain(SEARCH_FLAGS.map(String::from));
    Unit { path: source.path.clone(), flags: flags.collect() }
}

pub fn here() -> PathBuf {
    resolved(Path::new("."))
}

impl<'a> Linker<'a> {
    pub fn new(
        bench: &'a Bench,
        named: &[Source],
        database: Option<&'a Database>,
        flags: &'a [String],
    ) -> Self {
        let mut objects = BTreeMap::new();
        for (file, object) in database.iter().flat_map(|database| database.objects()) {
            objects.entry(resolved(file)).or_insert((file.to_owned(), object));
        }
        let mut all: Vec<_> = named
            .iter()
            .map(|source| {
                let object = objects.remove(&resolved(&source.path)).and_then(|(_, object)| object);
                (source.path.clone(), Some(source.clone()), object)
            })
            .collect();
        all.extend(objects.into_values().map(|(path, object)| (path, None, object)));
        let candidate = |(path, named, object): (PathBuf, Option<Source>, Option<PathBuf>)| {
            let changed = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
            let built =
                object.filter(|object| changed(object) >= changed(&path)).and_then(|it| Symbols::read(&it));
            let offers = built.map_or_else(|| defined_in_text(&path), |symbols| symbols.defined);
            Candidate { path, named, offers }
        };
        Self { bench, database, flags, candidates: all.into_par_iter().map(candidate).collect() }
    }

    /// `main` is the index of one of the named sources.
    pub fn link(&self, main: usize) -> Result<Linked> {
        let (mut members, mut all, mut tried) = (Vec::new(), Symbols::default(), BTreeSet::new());
        let (mut wave, mut complaints) = (vec![main], Vec::new());
        while !wave.is_empty() {
            tried.extend(wave.iter().copied());
            let built: Vec<_> = wave.par_iter().with_max_len(1).map(|&index| self.compile(index)).collect();
            for (index, built) in wave.into_iter().zip(built) {
                let (source, object, symbols) = match built? {
                    Ok(built) => built,
                    Err(why) if index == main => return Err(Error::Untestable(why)),
                    Err(why) => {
                        complaints.push(why);
                        continue;
                    }
                };
                let is_needed =
                    symbols.defined.iter().any(|name| all.used.contains(name) && !all.defined.contains(name));
                if index == main || is_needed && !symbols.defined.contains("main") {
                    all.defined.extend(symbols.defined);
                    all.used.extend(symbols.used);
                    all.runs_by_itself |= symbols.runs_by_itself;
                    members.push((index, source, object));
                }
            }
            wave = self.next_wave(&(&all.used - &all.defined), &tried, main);
        }
        members[1..].sort_by_key(|(index, ..)| *index);
        let imports = &all.used - &all.defined;
        // Those run in the test program itself, outside any scratch folder and before any audit.
        if let Some(name) = imports.iter().find(|name| all.runs_by_itself && casesmith_cemit::does_harm(name))
        {
            return Err(Error::Untestable(format!(
                "it has a constructor or a destructor, which could call `{name}`"
            )));
        }
        let stem = self.candidates[main].path.file_stem().unwrap_or_default().to_string_lossy();
        let name = Some(literal::identifier(&stem))
            .filter(|name| name != "main" && name.starts_with(|first: char| first.is_ascii_alphabetic()));
        let code: Vec<u8> =
            members.iter().flat_map(|(.., object)| fs::read(object).unwrap_or_default()).collect();
        let mut linked = Linked {
            suite: Suite {
                name: name.unwrap_or_else(|| "program".into()),
                tested: members.iter().filter(|(index, ..)| self.candidates[*index].named.is_some()).count(),
                headers: members.iter().flat_map(|(.., object)| headers(object)).collect(),
                replaced: imports.iter().filter(|name| print::can_replace(name)).cloned().collect(),
                libraries: vec!["-lm".into()],
                ..Suite::default()
            },
            fingerprint: format!("{:016x}", fnv(&code)),
            objects: members.iter().map(|(.., object)| object.clone()).collect(),
            imports,
        };
        let sources =
            members.into_iter().map(|(_, source, _)| (source.path.display().to_string(), source.flags));
        linked.suite.sources = sources.collect();
        linked.suite.uses_paths = linked.imports_any(&WITH_PATHS) || linked.imports_any(&RUNS_COMMANDS);
        linked.suite.libraries.extend(linked.imports_any(&["pthread_", "thrd_"]).then(|| "-pthread".into()));
        match crate::runner::build(self.bench, &linked) {
            Err(Error::Untestable(why)) => {
                Err(Error::Untestable([vec![why], complaints].concat().join("; ")))
            }
            built => built.map(|_| linked),
        }
    }

    /// The likeliest source for each missing name. If none offers any, the named ones that are left, since a macro
    /// may hide a definition.
    fn next_wave(&self, missing: &BTreeSet<String>, tried: &BTreeSet<usize>, main: usize) -> Vec<usize> {
        let home = &self.candidates[main].path;
        let open = || {
            let all = self.candidates.iter().enumerate();
            all.filter(|(index, candidate)| !tried.contains(index) && !candidate.offers.contains("main"))
        };
        let mut wave = BTreeSet::new();
        for name in missing {
            let is_in_libc = casesmith_cemit::is_in_libc(name);
            // gnulib's headers rename what it replaces.
            let offers = |it: &Candidate| {
                it.offers.contains(name)
                    || name.strip_prefix("rpl_").is_some_and(|plain| it.offers.contains(plain))
            };
            let rank = |(index, it): &(usize, &Candidate)| {
                let shared = it.path.components().zip(home.components()).take_while(|(a, b)| a == b).count();
                let is_exact = it.offers.contains(name);
                (
                    it.named.is_none(),
                    it.is_aside(home),
                    !is_exact,
                    !wave.contains(index),
                    std::cmp::Reverse(shared),
                    *index,
                )
            };
            let offering = open()
                .filter(|(_, it)| offers(it) && !(is_in_libc && it.named.is_none() && it.is_aside(home)));
            let best = offering.min_by_key(rank).map(|(index, _)| index);
            wave.extend(best);
        }
        let is_lost = |name: &&String| !casesmith_cemit::is_in_libc(name) && !name.starts_with('_');
        let lost: Vec<_> = missing.iter().filter(is_lost).collect();
        if wave.is_empty() && !lost.is_empty() {
            let mentions = |it: &Candidate| {
                text_file::read(&it.path)
                    .is_ok_and(|text| lost.iter().any(|name| tokens::mentions(&text, name)))
            };
            wave.extend(
                open().filter(|(_, it)| it.named.is_some() || mentions(it)).map(|(index, _)| index).take(16),
            );
        }
        wave.into_iter().collect()
    }

    fn compile(&self, index: usize) -> Result<std::result::Result<(Source, PathBuf, Symbols), String>> {
        let Candidate { path, named, .. } = &self.candidates[index];
        let source = match (named, self.database.map(|database| database.find(path))) {
            (Some(source), _) => source.clone(),
            (None, Some(Ok(Some(listed)))) => {
                Source { flags: [&listed.source.flags, self.flags].concat(), ..listed.source }
            }
            (None, Some(Err(error))) => return Ok(Err(error.to_string())),
            (None, _) => Source { path: path.clone(), flags: self.flags.to_vec() },
        };
        let built = self.bench.object(self.bench.own(Instrument::Plain), &here(), &for_search(&source))?;
        Ok(built
            .map_err(|output| format!("{} does not build natively: {}", path.display(), excerpt(&output)))
            .map(|object| {
                let symbols = Symbols::read(&object).unwrap_or_default();
                (source, object, symbols)
            }))
    }
}

impl Candidate {
    fn is_aside(&self, home: &Path) -> bool {
        let own = self.path.iter().filter(|part| !home.iter().any(|shared| shared == *part));
        own.map(|part| part.to_string_lossy().to_lowercase())
            .any(|part| ASIDE.iter().any(|word| part.contains(word)))
    }
}

/// The names that a source seems to define outside any function, and not as `static`. Compiling it decides.
fn defined_in_text(path: &Path) -> BTreeSet<String> {
    let text = text_file::read(path).unwrap_or_default();
    let (mut names, mut statement, mut depth, mut is_directive) =
        (BTreeSet::new(), Vec::new(), 0usize, false);
    let mut column = 0;
    for token in tokens::split(&text) {
        let is_first = std::mem::replace(&mut column, usize::from(token != "\n")) == 0;
        is_directive = token == "#" || is_directive && token != "\n";
        if is_directive || token.trim().is_empty() || token.starts_with("/*") || token.starts_with("//") {
            continue;
        }
        match token {
            // Both sides of an `#if` may open a block that is closed once.
            "}" => depth = if is_first { 0 } else { depth.saturating_sub(1) },
            _ if depth > 0 => depth += usize::from(token == "{"),
            "{" | ";" => {
                let is_own = !statement.iter().any(|word| matches!(*word, "static" | "typedef"));
                let is_variable = token == ";" && !statement.contains(&"extern") || statement.contains(&"=");
                for (at, word) in
                    statement.iter().enumerate().filter(|(_, word)| is_own && tokens::is_identifier(word))
                {
                    let is_defined = match statement.get(at + 1) {
                        Some(&"(") => token == "{",
                        None | Some(&("=" | "[" | ",")) => is_variable && !statement[..at].contains(&"("),
                        Some(_) => false,
                    };
                    names.extend(is_defined.then(|| (*word).to_owned()));
                }
                statement.clear();
                depth = usize::from(token == "{");
            }
            _ => statement.push(token),
        }
    }
    names
}

/// From the rule that `-MMD` has left beside an object.
fn headers(object: &Path) -> Vec<String> {
    let rule = fs::read_to_string(object.with_extension("d")).unwrap_or_default();
    let words = shlex::split(&rule.replace("\\\n", " ")).unwrap_or_default();
    words.into_iter().skip(2).filter(|path| Path::new(path).is_file()).collect()
}
