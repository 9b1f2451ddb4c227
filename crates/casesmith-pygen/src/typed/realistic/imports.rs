//! The names by which a module knows what other modules hold, and the imports that bind them.

use rustc_hash::FxHashMap;

use super::Builder;
use super::names::words;
use crate::Feature;
use crate::typed::library::LIBRARY;

/// The names of `typing` that came after 3.8, with their first version. Older targets use `typing_extensions`.
const NEWER: &[(u8, &[&str])] = &[
    (9, &["Annotated"]),
    (10, &["Concatenate", "ParamSpec", "TypeAlias", "TypeGuard"]),
    (11, &["LiteralString", "Never", "NotRequired", "Required", "Self", "TypeVarTuple", "Unpack"]),
    (11, &["assert_never", "assert_type", "dataclass_transform", "reveal_type"]),
    (12, &["TypeAliasType", "override"]),
    (13, &["ReadOnly", "TypeIs"]),
    (u8::MAX, &["deprecated"]),
];

/// `import module`, or `from module import name`.
#[derive(Debug, Clone, Copy)]
struct Import<'a> {
    module: &'a str,
    name: Option<&'a str>,
    alias: Option<&'a str>,
    /// Something other than an annotation uses it.
    is_needed: bool,
    /// It is of a module that imports this one.
    is_cyclic: bool,
}

#[derive(Default)]
pub(super) struct Imports<'a> {
    list: Vec<Import<'a>>,
    /// What each name that is bound stands for.
    bound: FxHashMap<&'a str, (&'a str, Option<&'a str>)>,
    /// How each member of a module is spelt, and the index of its import.
    spellings: FxHashMap<(&'a str, &'a str), (&'a str, usize)>,
    pub(super) in_annotation: bool,
}

impl Imports<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.list.is_empty()
    }
}

impl<'a> Builder<'a> {
    /// The spelling of a dotted name, such as `os.path.join` or `datetime.date.today`.
    pub(super) fn reference(&mut self, path: &'a str) -> &'a str {
        let mut ends = path.rmatch_indices('.').map(|(end, _)| end);
        let Some(end) =
            ends.clone().find(|&end| LIBRARY.versions.contains_key(&path[..end])).or(ends.next_back())
        else {
            return path;
        };
        let (module, rest) = (&path[..end], &path[end + 1..]);
        match rest.split_once('.') {
            None if module == "typing" => self.typing(rest),
            None => self.imported(module, rest),
            Some((name, attribute)) => {
                let owner = self.imported(module, name);
                self.keep(&format!("{owner}.{attribute}"))
            }
        }
    }

    pub(super) fn typing(&mut self, name: &'a str) -> &'a str {
        let is_newer =
            NEWER.iter().any(|&(since, names)| !self.target.at_least(since) && names.contains(&name));
        self.imported(if is_newer { "typing_extensions" } else { "typing" }, name)
    }

    /// The spelling of something that the program defines in `module`.
    pub(super) fn own_name(&mut self, module: &'a str, name: &'a str) -> &'a str {
        if module == self.state.module { name } else { self.imported(module, name) }
    }

    pub(super) fn imported(&mut self, module: &'a str, name: &'a str) -> &'a str {
        if module == "builtins" {
            return name;
        }
        let known = self.state.imports.spellings.get(&(module, name)).copied();
        let (spelling, index) = known.unwrap_or_else(|| self.import(module, name));
        let imports = &mut self.state.imports;
        imports.spellings.insert((module, name), (spelling, index));
        imports.list[index].is_needed |= !imports.in_annotation;
        spelling
    }

    fn is_own(&self, module: &str) -> bool {
        !self.state.module.is_empty() && module.split('.').next() == self.state.module.split('.').next()
    }

    /// Imports in the way that the author has for `module`, or in the next way whose name is free.
    fn import(&mut self, module: &'a str, name: &'a str) -> (&'a str, usize) {
        let is_own =
            self.is_own(module) || self.state.later_modules.contains(&module) || Self::is_of_package(module);
        let is_usually_from = is_own || words("from", module).is_some();
        let (top, (parent, last)) =
            (module.split('.').next().unwrap_or(module), module.rsplit_once('.').unwrap_or(("", module)));
        let alias =
            words("alias", module).map_or_else(|| self.keep(&format!("_{last}")), |aliases| aliases[0]);
        let is_cyclic = self.state.later_modules.contains(&module);
        let form = |module, name, alias| Import { module, name, alias, is_needed: false, is_cyclic };
        let (whole, member) = (form(module, None, None), form(module, Some(name), None));
        let habit = self.state.style.habit(module, 20);
        let first = match habit {
            0..=15 if is_usually_from => member,
            13..=15 => member,
            16 | 17 if !parent.is_empty() => form(parent, Some(last), None),
            0..=12 | 16 | 17 => whole,
            18 => form(module, None, Some(alias)),
            _ if self.source.flip(0.3) => form(module, Some(name), Some(self.renamed(name))),
            _ => member,
        };
        let is_free = |builder: &Self, import: &Import<'a>| {
            let (local, meaning) = binding(import, top);
            let is_defined_there = is_own && import.name == Some(name) && import.alias.is_none();
            (builder.state.imports.bound.get(local))
                .map_or(is_defined_there || builder.state.names.is_unseen(local), |known| *known == meaning)
        };
        let found =
            [first, whole, member, form(module, None, Some(alias))].into_iter().find(|it| is_free(self, it));
        let import = found.unwrap_or_else(|| form(module, None, Some(self.fresh_global(alias))));
        let (local, meaning) = binding(&import, top);
        self.state.names.reserve(local);
        let imports = &mut self.state.imports;
        imports.bound.insert(local, meaning);
        let is_same =
            |it: &Import<'a>| (it.module, it.name, it.alias) == (import.module, import.name, import.alias);
        let index = imports.list.iter().position(is_same).unwrap_or_else(|| {
            imports.list.push(import);
            imports.list.len() - 1
        });
        self.nodes += 2;
        let spelling = match import {
            Import { name: Some(_), module: from, .. } if from == module => local,
            Import { name: None, alias: None, .. } => self.keep(&format!("{module}.{name}")),
            _ => self.keep(&format!("{local}.{name}")),
        };
        (spelling, index)
    }

    /// Whether the program has written `module`.
    fn is_of_package(module: &str) -> bool {
        words("package", "")
            .is_some_and(|names| module.split('.').next().is_some_and(|top| names.contains(&top)))
    }

    fn renamed(&mut self, name: &str) -> &'a str {
        let initials: String = name.chars().filter(char::is_ascii_uppercase).collect();
        let alias = match self.source.below(4) {
            0 => name.to_lowercase() + "_",
            1 if initials.len() > 1 => initials + "_",
            2 => name.to_uppercase() + "_",
            _ => format!("_{name}"),
        };
        self.keep(&alias)
    }

    /// How `from` names `module` in the current module: with dots, if both are in the package.
    pub(super) fn relative(&self, module: &str) -> String {
        if !self.is_own(module) || self.state.style.habit("relative imports", 4) == 3 {
            return module.to_owned();
        }
        let folder: Vec<&str> = self.state.module.split('.').collect();
        let (folder, parts) = (&folder[..folder.len() - 1], module.split('.').collect::<Vec<_>>());
        let common = folder.iter().zip(&parts).take_while(|(ours, theirs)| ours == theirs).count();
        ".".repeat(folder.len() - common + 1) + &parts[common..].join(".")
    }

    /// The statements that bind what the module has used.
    pub(super) fn import_lines(&mut self) -> Vec<String> {
        let style = &self.state.style;
        let (postpones, guards, is_sorted) =
            (style.postpones, style.guards_imports, style.habit("order", 4) < 3);
        let is_guarded = |import: &Import<'a>| {
            !import.is_needed
                && ((import.is_cyclic && !guards)
                    || (guards && postpones && !import.module.starts_with("typing")))
        };
        let condition = self.state.imports.list.iter().any(is_guarded).then(|| self.typing("TYPE_CHECKING"));
        let mut list = std::mem::take(&mut self.state.imports).list;
        if is_sorted {
            list.sort_by_key(|it| (Self::is_of_package(it.module), it.name.is_some(), it.module, it.name));
        }
        let (guarded, plain): (Vec<_>, Vec<_>) = list.into_iter().partition(is_guarded);
        let mut lines = self.statements_of(&plain, true);
        if let Some(condition) = condition {
            lines.extend([String::new(), format!("if {condition}:")]);
            lines.extend(self.statements_of(&guarded, false).iter().map(|line| format!("    {line}")));
        }
        lines
    }

    fn statements_of(&mut self, imports: &[Import<'a>], may_be_lazy: bool) -> Vec<String> {
        let joins = self.state.style.habit("one import for all", 30) == 29;
        let shares_line = |a: &Import<'a>, b: &Import<'a>| match (a.name, b.name) {
            (None, None) => joins,
            (first, second) => first.is_some() && second.is_some() && a.module == b.module,
        };
        let mut lines = Vec::new();
        for group in imports.chunk_by(shares_line) {
            let item = |import: &Import<'a>| {
                let name = import.name.unwrap_or(import.module);
                import.alias.map_or_else(|| name.to_owned(), |alias| format!("{name} as {alias}"))
            };
            let items = group.iter().map(item).collect::<Vec<_>>().join(", ");
            let lazy = if may_be_lazy && self.maybe(Feature::LazyImport, 0.1) { "lazy " } else { "" };
            let from = self.relative(group[0].module);
            lines.push(match group[0].name {
                None => format!("{lazy}import {items}"),
                Some(_) if from.len() + items.len() + 13 > self.state.style.width => {
                    format!("{lazy}from {from} import ({items})")
                }
                Some(_) => format!("{lazy}from {from} import {items}"),
            });
        }
        lines
    }

    /// An import that nothing uses, as edits leave them behind.
    pub(super) fn stray_import(&mut self) {
        let module =
            LIBRARY.modules.draw(self.source).filter(|module| LIBRARY.versions[module].contains(self.target));
        let module = module.unwrap_or("os");
        let name = self
            .library_entry(module, "")
            .map(|entry| if entry.class.is_empty() { entry.member.name } else { entry.class });
        let (top, last) =
            (module.split('.').next().unwrap_or(module), module.rsplit('.').next().unwrap_or(module));
        let is_free = |builder: &Self, name| {
            builder.state.names.is_unseen(name) && !builder.state.imports.bound.contains_key(name)
        };
        let (local, line) = match (self.source.below(5), name) {
            (0 | 1, Some(name)) if is_free(self, name) => (name, format!("from {module} import {name}")),
            (2, _) if self.indent == 0 && self.maybe(Feature::StarImport, 0.4) => {
                (top, format!("from {module} import *"))
            }
            (3, _) if is_free(self, last) => (last, format!("import {module} as {last}")),
            _ if self.state.names.is_unseen(top) => (top, format!("import {module}")),
            _ => return self.line("import sys"),
        };
        self.state.names.take(local);
        self.line(&line);
    }
}

/// The name that an import binds, and what that then stands for.
fn binding<'a>(import: &Import<'a>, top: &'a str) -> (&'a str, (&'a str, Option<&'a str>)) {
    match (import.alias, import.name) {
        (None, None) => (top, (top, None)),
        (Some(local), _) | (None, Some(local)) => (local, (import.module, import.name)),
    }
}
