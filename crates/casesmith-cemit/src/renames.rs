//! The names that mean something else in a test program than in the project.
//!
//! A macro makes each change: a `#define` for the source that the test file includes, and a `-D` for each source
//! that is linked with it. Unlike a definition that the linker prefers, that leaves the calls of the C library
//! itself, of gcov and of the sanitizers alone.

use std::collections::{BTreeMap, BTreeSet};

use crate::links::{self, Links};
use crate::stand_ins::StandIns;
use crate::stubs::Stubs;
use crate::{Sources, libc};

type Names = BTreeMap<String, String>;

pub struct Renames {
    /// What the sources define under a name of the C library.
    pub namesakes: Names,
    /// The functions of the C library that a test fakes, or makes fail.
    pub fakes: Names,
    /// Those that could do harm.
    pub refused: Names,
    /// For each unit, its `main` and the public names that an earlier unit defines too.
    pub private: BTreeMap<usize, Names>,
}

impl Renames {
    pub fn new(sources: &Sources, links: &Links, stubs: &Stubs, stand_ins: &StandIns) -> Self {
        let module = sources.module;
        let (mut namesakes, mut private) = (Names::new(), BTreeMap::<usize, Names>::new());
        let mut public = BTreeSet::from(["main"]);
        for unit in [links.own].into_iter().chain(links.others()) {
            for &symbol in &sources.defined[unit] {
                let (name, is_public) = (links::name(module, symbol), links::is_public(module, symbol));
                let renamed = || sources.prefixed(unit, name);
                if is_public && !public.insert(name) {
                    private.entry(unit).or_default().insert(name.to_owned(), renamed());
                } else if libc::has(name) && (is_public || unit == links.own) {
                    namesakes.entry(name.to_owned()).or_insert_with(renamed);
                }
            }
        }
        let types = sources.outline(links.own).types.iter().filter(|name| libc::is_popular_type(name));
        namesakes.extend(types.map(|name| (name.clone(), sources.prefixed(links.own, name))));

        let replaced = stubs.replaced().filter(|(from, to)| from != to);
        let mut fakes: Names = replaced.map(|(from, to)| (from.to_owned(), to.to_owned())).collect();
        let allocators = libc::ALLOCATORS.iter().map(|allocator| allocator.0);
        let failing = allocators.filter(|name| stubs.renames_allocators() && links.lacks(name));
        fakes.extend(failing.map(|name| (name.to_owned(), format!("fallible_{name}"))));
        Self { namesakes, fakes, refused: stand_ins.renames(), private }
    }

    /// Whether any name of the C library changes its meaning.
    pub fn affect_the_library(&self) -> bool {
        [&self.namesakes, &self.fakes, &self.refused].iter().any(|names| !names.is_empty())
    }

    /// The flags for a linked source. It gets only those that matter to it, so that programs can share its object.
    pub fn defines(&self, sources: &Sources, unit: usize) -> Vec<String> {
        let module = sources.module;
        let symbols = sources.defined[unit].iter().chain(&sources.referenced[unit]);
        let used: BTreeSet<&str> = symbols
            .filter(|&&symbol| links::is_public(module, symbol))
            .map(|&symbol| links::name(module, symbol))
            .collect();
        let all = [&self.namesakes, &self.fakes, &self.refused].into_iter().chain(self.private.get(&unit));
        let names: BTreeMap<_, _> = all.flatten().filter(|(from, _)| used.contains(from.as_str())).collect();
        // The fortified `open` is a wrapper that reaches the real one by its assembler name.
        let unfortified = names.keys().any(|name| libc::has(name)).then(|| "-U_FORTIFY_SOURCE".to_owned());
        names.into_iter().map(|(from, to)| format!("-D{from}={to}")).chain(unfortified).collect()
    }
}
