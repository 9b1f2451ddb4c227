//! Which headers are for callers, and so which functions and structs are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cmodel::declarations::{Declarations, DeclaredInUnit};
use casesmith_cmodel::{text_file, tokens};
use casesmith_llvm::debug::Record;
use casesmith_llvm::{FunctionId, Module};

use super::{Evidence, Fact};
use crate::names;
use crate::settings::Settings;

pub struct Surface {
    /// The user's own sources and headers.
    files: BTreeMap<PathBuf, Declarations>,
    /// Empty if no header declares a function of the sources. Nothing is private then, but what is `static`.
    pub headers: BTreeSet<PathBuf>,
    pub public: BTreeMap<FunctionId, Fact>,
    pub cautioned: BTreeSet<String>,
    deprecated: BTreeSet<String>,
}

impl Surface {
    pub fn of(module: &Module, own: &[FunctionId], units: &[DeclaredInUnit], settings: &Settings) -> Self {
        let mut files = BTreeMap::<PathBuf, Declarations>::new();
        for (path, found) in units.iter().flat_map(|unit| unit.files.clone()) {
            let known = files.entry(path).or_default();
            known.functions.extend(found.functions);
            known.parameters.extend(found.parameters);
            known.externs.extend(found.externs);
            known.tags.extend(found.tags);
            known.members.extend(found.members);
        }
        let exported: Vec<_> = own.iter().filter(|&&id| !module[id].is_static).collect();
        let declares_any =
            |path: &Path| exported.iter().any(|&&id| files[path].functions.contains_key(&module[id].name));
        let (mut headers, evidence) = public_headers(files.keys(), declares_any, settings);
        if !headers.iter().any(|path| declares_any(path)) {
            headers.clear();
        }
        let texts: Vec<_> = headers.iter().filter_map(|path| text_file::read(path).ok()).collect();
        let deprecated = texts.iter().flat_map(|text| marked_deprecated(text)).collect();
        let cautioned = texts.iter().flat_map(|text| super::cautions::functions_in(text)).collect();
        let mut surface = Self { files, headers, public: BTreeMap::new(), cautioned, deprecated };
        let fact = |id: FunctionId| {
            let function = &module[id];
            if let Some(is_public) = settings.functions.get(&function.name).and_then(|own| own.public) {
                return is_public.then(|| Fact::new("is public", Evidence::Setting));
            }
            if surface.headers.is_empty() {
                // In a library of one header every function is `static`.
                let is_public = !function.is_static || exported.is_empty();
                return is_public.then(|| Fact::new("is public", Evidence::Declaration));
            }
            let home = function.source.as_ref().map(|source| &module.files[source.location.file.index()]);
            let declares = |path: &&PathBuf| {
                surface.files[*path].functions.contains_key(&function.name)
                    && (!function.is_static || home == Some(path))
            };
            let header = surface.headers.iter().find(declares)?.file_name()?.display();
            Some(Fact::new(format!("is public, in {header}"), evidence))
        };
        surface.public = own.iter().filter_map(|&id| Some((id, fact(id)?))).collect();
        surface
    }

    /// The tokens of the attributes that any declaration gives the function.
    pub fn attributes(&self, function: &str) -> Vec<&str> {
        let lists = self.files.values().filter_map(|file| file.functions.get(function));
        lists.flatten().map(String::as_str).collect()
    }

    pub fn is_deprecated(&self, function: &str) -> bool {
        self.deprecated.contains(function) || self.attributes(function).contains(&"deprecated")
    }

    /// Of a function that is only declared, or of a typedef, a field or a parameter that points to one.
    pub fn parameter_names(&self, name: &str) -> Option<&Vec<String>> {
        self.files.values().find_map(|file| file.parameters.get(name))
    }

    pub fn declares_variable(&self, name: &str) -> bool {
        self.headers.iter().any(|path| self.files[path].externs.contains(name))
    }

    /// Whether the user's code defines it, and no public header does.
    pub fn hides(&self, record: &Record) -> bool {
        let defines = |file: &Declarations| match &record.tag {
            Some(tag) => file.tags.contains(tag),
            None => record.members.iter().all(|it| it.name.is_empty() || file.members.contains(&it.name)),
        };
        !self.headers.is_empty()
            && !self.headers.iter().any(|path| defines(&self.files[path]))
            && self.files.values().any(defines)
    }

    /// The public headers that declare functions.
    pub fn main_headers(&self) -> impl Iterator<Item = &PathBuf> {
        self.headers.iter().filter(|path| !self.files[*path].functions.is_empty())
    }

    pub fn private_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.keys().filter(|path| !self.headers.contains(*path))
    }
}

/// The first rule that sets some of the declaring headers apart decides. A header that holds only types and macros
/// is public if a public one includes it.
fn public_headers<'a>(
    files: impl Iterator<Item = &'a PathBuf>,
    declares_any: impl Fn(&Path) -> bool,
    settings: &Settings,
) -> (BTreeSet<PathBuf>, Evidence) {
    let headers = files.filter(|path| path.extension().is_none_or(|ending| ending != "c"));
    let texts: BTreeMap<_, _> =
        headers.map(|path| (path, text_file::read(path).unwrap_or_default())).collect();
    let is_named_private = |path: &Path| {
        let mut parts = path.iter().rev().take(2);
        parts.any(|part| names::is_private(&part.to_string_lossy().replace(['.', '-'], "_")))
    };
    let is_given = |path: &Path| settings.public_headers.0.iter().any(|given| path.ends_with(given));
    let is_installed = |path: &Path| path.iter().rev().take(4).any(|part| part == "include");
    #[expect(clippy::type_complexity, reason = "closures need it spelt out to share an array")]
    let rules: [(&dyn Fn(&PathBuf) -> bool, _); 5] = [
        (&|path| is_given(path), Evidence::Setting),
        (&|path| is_installed(path) && !is_named_private(path), Evidence::Declaration),
        (&|path| texts[path].contains("extern \"C\"") && !is_named_private(path), Evidence::Declaration),
        (&|path| !is_named_private(path), Evidence::Declaration),
        (&|_| true, Evidence::Declaration),
    ];
    let chosen = rules.iter().find(|(rule, _)| texts.keys().any(|path| rule(path) && declares_any(path)));
    let Some(&(rule, evidence)) = chosen else { return (BTreeSet::new(), Evidence::Declaration) };
    let mut public: Vec<_> =
        texts.keys().copied().filter(|path| is_given(path) || rule(path) && declares_any(path)).collect();
    // Inner headers may have `extern "C"` too, but they export nothing.
    let exports = |path: &&PathBuf| marks_exports(&texts[*path]);
    if evidence != Evidence::Setting
        && public.iter().any(exports)
        && !public.iter().any(|it| is_installed(it))
    {
        let inner: Vec<_> = public.extract_if(.., |path| !exports(&&**path)).collect();
        // One that builds on those may export a function for the project's own tests.
        let stands_alone = |path: &&PathBuf| !inner.iter().any(|other| includes(&texts[*path], other));
        if public.iter().any(stands_alone) {
            public.retain(stands_alone);
        }
    }
    let mut next = 0;
    while let Some(&outer) = public.get(next) {
        let is_new = |path: &&PathBuf| !public.contains(path) && includes(&texts[outer], path);
        let inner: Vec<_> = texts.keys().copied().filter(is_new).collect();
        public.extend(inner);
        next += 1;
    }
    (public.into_iter().cloned().collect(), evidence)
}

/// The lines that are no directives, less comments. The sources may define away the macros in them.
fn code_of(header: &str) -> Vec<String> {
    let is_code = |it: &&str| !["/*", "//", "\\\n", "\\\r\n"].iter().any(|start| it.starts_with(start));
    let code: String = tokens::split(header).filter(is_code).collect();
    code.lines().filter(|line| !line.trim_start().starts_with('#')).map(str::to_owned).collect()
}

fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    tokens::split(code).filter(|token| tokens::is_identifier(token))
}

/// Whether the header marks declarations with a macro such as `ZIP_API` or `ZIP_EXPORT`.
fn marks_exports(header: &str) -> bool {
    code_of(header).iter().flat_map(|line| identifiers(line).take(4)).any(names::is_export_macro)
}

/// The identifiers in the declarations that have a macro such as `ZIP_DEPRECATED`.
fn marked_deprecated(header: &str) -> Vec<String> {
    let code = code_of(header).join(" ");
    let all: Vec<_> = tokens::split(&code).collect();
    let is_mark = |token: &&str| tokens::is_identifier(token) && names::has_word(token, &["deprecated"]);
    let marked = all.split(|token| [";", "{", "}"].contains(token)).filter(|it| it.iter().any(is_mark));
    marked.flatten().filter(|token| tokens::is_identifier(token)).map(|&token| token.to_owned()).collect()
}

/// Whether the text has an `#include` that ends in the header's name.
pub fn includes(text: &str, header: &Path) -> bool {
    let directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    let mut named = directives
        .filter_map(|line| line.trim_start().strip_prefix("include")?.split(['"', '<', '>']).nth(1));
    named.any(|name| Path::new(name).file_name() == header.file_name())
}
