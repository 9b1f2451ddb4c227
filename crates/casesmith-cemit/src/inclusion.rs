//! The lines that bring the source under test into a test file.
//!
//! Including it reaches its `static` functions and its types. It also puts its names in one scope with the tests'
//! and the C library's, so macros rename whatever would clash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cmodel::compile::flags;
use casesmith_llvm::Symbol;

use crate::links::{self, Links};
use crate::renames::Renames;
use crate::{Error, Sources, libc, paths, portable, support};

#[derive(Default)]
pub struct Inclusion {
    /// What must come before any header.
    pub first: Vec<String>,
    /// The `#include` lines, with the macros around them.
    pub includes: Vec<String>,
    /// Declarations that follow the test file's own headers, each with the name that it is about.
    pub declarations: Vec<(String, String)>,
    /// Those of the C library's functions whose declarations in its headers a macro has renamed.
    pub prototypes: Vec<String>,
    /// What the tests must call the user's names.
    pub users_names: BTreeMap<String, String>,
    /// What the tests must call their helpers.
    pub helper_names: BTreeMap<String, String>,
    /// The names that the sources use at file scope.
    pub taken: BTreeSet<String>,
    /// The macros that the source and its headers leave behind, each with whether it takes arguments.
    pub macros: BTreeMap<String, bool>,
    /// The headers of casesmith's own that the folder must provide, by name.
    pub provided: BTreeMap<String, String>,
    /// The flags ask for strict C89, whose headers lack some names that tests use.
    pub is_c89: bool,
}

impl Inclusion {
    /// For a file in `folder`.
    pub fn new(sources: &Sources, links: &Links, renames: &Renames, folder: &Path) -> Result<Self, Error> {
        let (unit, source) = (links.own, &sources.files[links.own]);
        let mut this = Self {
            macros: sources.outline(unit).macros.clone(),
            provided: links
                .units
                .iter()
                .flat_map(|&unit| &sources.preprocessed[unit].provided)
                .map(|&(name, text)| (name.into(), text.into()))
                .collect(),
            is_c89: is_c89(&source.flags),
            ..Self::default()
        };
        if renames.affect_the_library() {
            this.first
                .push("#undef _FORTIFY_SOURCE /* Its wrappers would get round the renames. */".to_owned());
        }
        if !renames.namesakes.is_empty() {
            this.includes
                .push("/* Renamed, so that the tests call these and not the C library's. */".to_owned());
        }
        let private = renames.private.get(&unit).cloned().unwrap_or_default();
        let all = [&renames.namesakes, &renames.fakes, &renames.refused, &private].into_iter().flatten();
        this.includes.extend(all.map(|(from, to)| format!("#define {from} {to}")));
        for header in portable::without_forced_headers(source).1 {
            let path = Path::new(header);
            let moves = path.exists() && portable::is_in_checkout(path, source);
            let name = if moves { paths::for_include(folder, path)? } else { header.to_owned() };
            this.includes.push(format!("#include \"{name}\""));
        }
        this.includes.push(format!("#include \"{}\"", paths::for_include(folder, &source.path)?));
        this.includes.extend(flags::is_adapted(&source.flags).then(|| "#undef __asm__".to_owned()));
        this.includes.extend(private.keys().map(|name| format!("#undef {name}")));
        this.users_names = private;
        this.end_renames(renames);
        this.avoid_users_names(sources, unit);
        Ok(this)
    }

    /// Gives the names in the test file's own headers back to the C library.
    fn end_renames(&mut self, renames: &Renames) {
        let ours = renames.namesakes.iter().filter(|(name, _)| libc::is_in_test_headers(name));
        self.users_names.extend(ours.map(|(from, to)| (from.clone(), to.clone())));
        let renamed: BTreeSet<&String> = renames.namesakes.keys().chain(renames.fakes.keys()).collect();
        let is_taken_back = |name: &&String| {
            let is_allocator = renames.fakes.contains_key(*name) && libc::prototype(name).is_some();
            is_allocator || (libc::is_in_test_headers(name) && !support::is_systems_macro(name))
        };
        let names: BTreeSet<&String> = renamed.iter().copied().chain(self.macros.keys()).collect();
        for name in names.into_iter().filter(is_taken_back) {
            self.includes.push(format!("#undef {name}"));
            self.prototypes.extend(libc::prototype(name).map(|prototype| prototype + ";"));
            // The source has had a member such as `link` renamed too, and the tests must name it alike.
            if let Some(fake) = renames.fakes.get(name).filter(|_| libc::prototype(name).is_none()) {
                self.declarations.push((name.clone(), format!("#define {name} {fake}")));
            }
        }
        self.macros.retain(|name, _| !renamed.contains(name) && !libc::is_in_test_headers(name));
    }

    /// Lets the file link, although its source uses names that nothing defines.
    pub fn declare_missing(&mut self, sources: &Sources, missing: &[Symbol]) {
        let module = sources.module;
        for &symbol in missing {
            let name = links::name(module, symbol);
            if let Symbol::Global(id) = symbol
                && module.types.size_of(module[id].ty) > 0
            {
                let storage = links::storage(&module[id]);
                self.declare(
                    name,
                    format!("{storage}__typeof__({name}) {name}; /* The sources only declare it. */"),
                );
            } else {
                // clang heeds it only before the first use.
                let pragma =
                    format!("#pragma weak {name} /* No source defines it, and no test reaches it. */");
                self.includes.insert(0, pragma);
            }
        }
    }

    /// C emits code for an `inline` function only where some declaration asks for it.
    pub fn define_inline_functions(&mut self, sources: &Sources, links: &Links) {
        let module = sources.module;
        let symbols = links.units.iter().flat_map(|&unit| &sources.defined[unit]);
        let defined: BTreeSet<&str> = symbols.map(|&symbol| links::name(module, symbol)).collect();
        let lacks_code = |name: &&String| {
            defined.contains(name.as_str())
                && links.others().all(|unit| !sources.outline(unit).external_functions.contains(*name))
        };
        let inline = sources.outline(links.own).inline_functions.iter();
        for name in inline.filter(lacks_code) {
            self.declare(
                name,
                format!("extern __typeof__({name}) {name}; /* Gives the inline function code. */"),
            );
        }
    }

    /// Declares what the tests name of the linked sources, where the source under test does not.
    pub fn declare_linked(&mut self, sources: &Sources, links: &Links, mentioned: &BTreeSet<&str>) {
        let (module, types) = (sources.module, &sources.module.c_types);
        for &symbol in links.others().flat_map(|unit| &sources.defined[unit]) {
            let name = links::name(module, symbol);
            if !links::is_public(module, symbol)
                || !mentioned.contains(name)
                || sources.mentions(links.own, name)
            {
                continue;
            }
            let declaration = match symbol {
                Symbol::Global(id) => {
                    module[id].variable.as_ref().map(|variable| types.declare(variable.ty, name))
                }
                Symbol::Function(id) => module[id].source.as_ref().map(|source| {
                    let mut list: Vec<_> =
                        source.parameters.iter().map(|given| types.spell(given.ty)).collect();
                    list.extend(module[id].variadic.then(|| "...".to_owned()));
                    list.extend(list.is_empty().then(|| "void".to_owned()));
                    types.declare(source.returns, &format!("{name}({})", list.join(", ")))
                }),
            };
            if let Some(declaration) = declaration {
                self.declare(name, format!("extern {declaration};"));
            }
        }
    }

    fn declare(&mut self, name: &str, declaration: String) {
        self.declarations.push((name.to_owned(), declaration));
    }

    fn avoid_users_names(&mut self, sources: &Sources, unit: usize) {
        let outline = sources.outline(unit);
        self.taken = outline.macros.keys().chain(&outline.types).cloned().collect();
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

fn is_c89(flags: &[String]) -> bool {
    let standard = flags.iter().rfind(|flag| flag.starts_with("-std=") || *flag == "-ansi");
    standard.is_some_and(|flag| {
        matches!(flag.as_str(), "-ansi" | "-std=c89" | "-std=c90") || flag.starts_with("-std=iso9899:1990")
    })
}
