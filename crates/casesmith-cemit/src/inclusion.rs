//! The lines that bring the user's sources into a test file.
//!
//! Including them reaches `static` functions, and makes the file build alone. It also puts all their names in
//! one scope with the tests' and the C library's, so macros rename whatever would clash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::literal;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_llvm::{Module, Symbol};
use rayon::prelude::*;

use super::headers::Headers;
use super::links::{self, Links};
use super::outline::Outline;
use super::stubs::Stubs;
use super::{Error, Source, libc, paths, support};

/// What is known of all the sources, whichever file includes them.
pub struct Sources<'a> {
    pub module: &'a Module,
    pub files: &'a [Source],
    /// For each, a name that no other has: the file's stem, as a rule.
    pub stems: Vec<String>,
    pub headers: Vec<Headers>,
    graph: CallGraph,
    outlines: Vec<Outline>,
    header_outlines: BTreeMap<PathBuf, Outline>,
}

impl<'a> Sources<'a> {
    pub fn new(module: &'a Module, files: &'a [Source], clang: &Compiler) -> Self {
        let paths: Vec<_> = files.iter().map(|file| paths::resolved(&file.path)).collect();
        let headers: Vec<_> = files.par_iter().map(|file| Headers::of(file, clang)).collect();
        let distinct: BTreeSet<&PathBuf> = headers.iter().flat_map(|headers| &headers.found).collect();
        let header_outlines =
            distinct.into_iter().map(|path| (path.clone(), Outline::of_file(path))).collect();
        Self {
            module,
            files,
            stems: paths::stems(&paths),
            headers,
            graph: CallGraph::of(module),
            outlines: paths.iter().map(|path| Outline::of_file(path)).collect(),
            header_outlines,
        }
    }

    /// Those of the units and of their headers.
    fn outlines_of(&self, units: &[usize]) -> Vec<&Outline> {
        let headers: BTreeSet<_> = units.iter().flat_map(|&unit| &self.headers[unit].found).collect();
        let headers = headers.into_iter().map(|path| &self.header_outlines[path]);
        units.iter().map(|&unit| &self.outlines[unit]).chain(headers).collect()
    }

    /// The functions and variables that a unit defines, each with the file that holds its definition.
    fn symbols_of(&self, unit: usize) -> impl Iterator<Item = (&'a str, Option<&'a Path>)> {
        let module = self.module;
        links::symbols(module)
            .filter(move |&symbol| links::defining_unit(module, symbol) == Some(unit))
            .filter_map(move |symbol| {
                let location = match symbol {
                    Symbol::Function(id) => module[id].source.as_ref().map(|source| source.location),
                    Symbol::Global(id) if module[id].is_local => return None,
                    Symbol::Global(id) => module[id].variable.as_ref()?.location,
                };
                Some((
                    links::name(module, symbol),
                    location.map(|place| module.files[place.file.index()].as_path()),
                ))
            })
    }
}

#[derive(Default)]
pub struct Inclusion {
    pub units: Vec<usize>,
    /// The `#include` lines, with the macros around them.
    pub includes: Vec<String>,
    /// Declarations that follow the test file's own headers.
    pub declarations: Vec<String>,
    /// Those of the C library's functions whose declarations in its headers a macro has renamed.
    pub prototypes: Vec<String>,
    /// What the tests must call the user's names.
    pub users_names: BTreeMap<String, String>,
    /// What the tests must call their helpers.
    pub helper_names: BTreeMap<String, String>,
    /// The names that the sources use at file scope.
    pub taken: BTreeSet<String>,
    pub undefined: BTreeSet<String>,
    /// The macros that the sources and their headers leave behind, each with whether it takes arguments.
    pub macros: BTreeMap<String, bool>,
    /// The name of KLEE's header, if the folder must provide it.
    pub klee_header: Option<String>,
}

impl Inclusion {
    /// For a file in `folder` that tests `unit`, and also calls functions of the units in `others`.
    pub fn new(
        sources: &Sources,
        unit: usize,
        others: &BTreeSet<usize>,
        stubs: &Stubs,
        folder: &Path,
    ) -> Result<Self, Error> {
        let module = sources.module;
        let links = Links::from(module, &sources.graph, others.iter().copied().chain([unit]));
        let mut inclusion = Self { units: links.units.iter().copied().collect(), ..Self::default() };
        inclusion.units.sort_by_key(|&other| (!sources.outlines[other].sets_features(), other != unit));
        inclusion.undefined =
            links.undefined.iter().map(|&symbol| links::name(module, symbol).to_owned()).collect();

        let shared = inclusion.shared_renames(sources, unit, stubs);
        inclusion.define(&shared);
        let mut private = private_renames(sources, unit, &inclusion.units);
        inclusion.users_names.extend(private.get(&unit).cloned().unwrap_or_default());
        let mut macros = BTreeSet::new();
        for other in inclusion.units.clone() {
            let outline = &sources.outlines[other];
            let stale: Vec<String> =
                macros.extract_if(.., |name| outline.identifiers.contains(name)).collect();
            inclusion.includes.extend(stale.iter().map(|name| format!("#undef {name}")));
            let renames = private.remove(&other).unwrap_or_default();
            inclusion.define(&renames);
            inclusion
                .includes
                .push(format!("#include \"{}\"", paths::for_include(folder, &sources.files[other].path)?));
            inclusion.includes.extend(renames.keys().map(|name| format!("#undef {name}")));
            macros.extend(outline.macros.keys().cloned());
        }
        let outlines = sources.outlines_of(&inclusion.units);
        inclusion.macros = outlines.iter().flat_map(|outline| outline.macros.clone()).collect();
        inclusion.end_renames(&shared, stubs);
        inclusion.klee_header = inclusion.units.iter().find_map(|&unit| sources.headers[unit].klee.clone());
        inclusion.define_missing(sources, &links, stubs);
        inclusion.avoid_users_names(sources);
        Ok(inclusion)
    }

    fn define(&mut self, renames: &BTreeMap<String, String>) {
        self.includes.extend(renames.iter().map(|(from, to)| format!("#define {from} {to}")));
    }

    /// The renames that hold in every source.
    fn shared_renames(&mut self, sources: &Sources, unit: usize, stubs: &Stubs) -> BTreeMap<String, String> {
        let prefix = prefix(sources, unit);
        let mut renames = BTreeMap::new();
        for &other in &self.units {
            let outline = &sources.outlines[other];
            let names = sources.symbols_of(other).map(|symbol| symbol.0).filter(|name| libc::has(name));
            let types = outline.types.iter().map(String::as_str).filter(|name| libc::is_popular_type(name));
            renames.extend(names.chain(types).map(|name| (name.to_owned(), format!("{prefix}_{name}"))));
        }
        if !renames.is_empty() {
            self.includes
                .push("/* Renamed, so that the tests call these and not the C library's. */".to_owned());
        }
        let ours = renames.iter().filter(|(name, _)| libc::is_in_test_headers(name));
        self.users_names.extend(ours.map(|(from, to)| (from.clone(), to.clone())));
        renames.extend(
            stubs
                .replaced()
                .filter(|(from, to)| from != to)
                .map(|(from, to)| (from.to_owned(), to.to_owned())),
        );
        if stubs.fails_allocations {
            let allocators = libc::ALLOCATORS.iter().filter(|allocator| self.undefined.contains(allocator.0));
            renames.extend(allocators.map(|(name, ..)| ((*name).to_owned(), format!("fallible_{name}"))));
        }
        renames
    }

    /// Gives the names in the test file's own headers back to the C library.
    fn end_renames(&mut self, renames: &BTreeMap<String, String>, stubs: &Stubs) {
        let is_allocator = |name: &str| {
            stubs.fails_allocations && self.undefined.contains(name) && libc::prototype(name).is_some()
        };
        let names: BTreeSet<&String> = renames.keys().chain(self.macros.keys()).collect();
        let is_taken_back = |name: &&String| {
            (libc::is_in_test_headers(name) && !support::is_systems_macro(name)) || is_allocator(name)
        };
        for name in names.into_iter().filter(is_taken_back) {
            self.includes.push(format!("#undef {name}"));
            self.prototypes.extend(libc::prototype(name).map(|prototype| prototype + ";"));
        }
        self.macros.retain(|name, _| !renames.contains_key(name) && !libc::is_in_test_headers(name));
    }

    /// Lets the file link, although the sources use names that they don't define.
    fn define_missing(&mut self, sources: &Sources, links: &Links, stubs: &Stubs) {
        let module = sources.module;
        for &symbol in &links.undefined {
            let name = links::name(module, symbol);
            let is_systems = libc::has(name) || name.starts_with("__") || name.starts_with("llvm.");
            let is_stream = matches!(name, "stdin" | "stdout" | "stderr" | "environ");
            if is_systems
                || is_stream
                || name.starts_with("klee_")
                || stubs.replaced().any(|stub| stub.0 == name)
            {
                continue;
            }
            if matches!(symbol, Symbol::Global(id) if module.types.size_of(module[id].ty) > 0) {
                self.declarations
                    .push(format!("__typeof__({name}) {name}; /* The sources only declare it. */"));
            } else {
                // clang heeds it only before the first use.
                self.includes.insert(
                    0,
                    format!("#pragma weak {name} /* No source defines it, and no test reaches it. */"),
                );
            }
        }
        let outlines = sources.outlines_of(&self.units).into_iter();
        let defined: BTreeSet<&str> =
            self.units.iter().flat_map(|&unit| sources.symbols_of(unit)).map(|symbol| symbol.0).collect();
        for name in outlines
            .flat_map(|outline| &outline.inline_functions)
            .filter(|name| defined.contains(name.as_str()))
        {
            self.declarations
                .push(format!("extern __typeof__({name}) {name}; /* Gives the inline function code. */"));
        }
    }

    fn avoid_users_names(&mut self, sources: &Sources) {
        let outlines = sources.outlines_of(&self.units).into_iter();
        self.taken =
            outlines.flat_map(|outline| outline.macros.keys().chain(&outline.types)).cloned().collect();
        self.taken.extend(
            links::symbols(sources.module).map(|symbol| links::name(sources.module, symbol).to_owned()),
        );
        for name in support::NAMES.split_whitespace().filter(|name| self.taken.contains(*name)) {
            let prefix = if name.starts_with(char::is_uppercase) { "SUITE_" } else { "suite_" };
            self.helper_names.insert(name.to_owned(), format!("{prefix}{name}"));
        }
        if !self.has_own_booleans() {
            self.users_names.insert("_Bool".to_owned(), "bool".to_owned());
        }
    }

    /// Whether `<stdbool.h>` would change the meaning of the sources' names.
    pub fn has_own_booleans(&self) -> bool {
        ["bool", "true", "false"].iter().any(|name| self.taken.contains(*name))
    }
}

fn prefix(sources: &Sources, unit: usize) -> String {
    let stem = literal::identifier(&sources.stems[unit]);
    if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { stem } else { format!("source{stem}") }
}

/// For each source, new names for its `main` and for the private names that another source has too. A public
/// name stays, and otherwise that of the source under test.
fn private_renames(
    sources: &Sources,
    unit: usize,
    units: &[usize],
) -> BTreeMap<usize, BTreeMap<String, String>> {
    let module = sources.module;
    let is_public = |name: &str, unit| {
        let functions =
            module.functions.iter().map(|function| (&function.name, function.is_static, function.unit));
        let globals = module.globals.iter().map(|global| (&global.name, global.is_static, global.unit));
        functions.chain(globals).any(|symbol| symbol.0 == name && !symbol.1 && symbol.2 == unit)
    };
    let mut owners = BTreeMap::<&str, Vec<(usize, Option<&Path>)>>::new();
    for &other in units {
        let types = sources.outlines[other].types.iter().map(|name| (name.as_str(), None));
        for (name, file) in sources.symbols_of(other).chain(types) {
            let known = owners.entry(name).or_default();
            // A header that two sources share is included once.
            if !known.iter().any(|owner| owner.0 == other || (file.is_some() && owner.1 == file)) {
                known.push((other, file));
            }
        }
    }
    let mut renames = BTreeMap::<usize, BTreeMap<String, String>>::new();
    for (name, owners) in owners {
        let keeper =
            owners.iter().map(|owner| owner.0).max_by_key(|&owner| (is_public(name, owner), owner == unit));
        for (owner, _) in owners.into_iter().filter(|owner| name == "main" || Some(owner.0) != keeper) {
            renames
                .entry(owner)
                .or_default()
                .insert(name.to_owned(), format!("{}_{name}", prefix(sources, owner)));
        }
    }
    renames
}
