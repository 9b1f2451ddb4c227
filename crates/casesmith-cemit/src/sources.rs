//! What is known of all the sources, whichever program they go into.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::compile::Source;
use casesmith_cmodel::literal;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_llvm::{Module, Symbol};
use rayon::prelude::*;

use crate::headers::Headers;
use crate::outline::Outline;
use crate::{links, paths};

pub struct Sources<'a> {
    pub(crate) module: &'a Module,
    pub(crate) files: &'a [Source],
    /// For each, a name that no other has: the file's stem, as a rule.
    pub(crate) stems: Vec<String>,
    pub(crate) headers: Vec<Headers>,
    pub(crate) outlines: Vec<Outline>,
    /// The functions and variables that each defines.
    pub(crate) defined: Vec<Vec<Symbol>>,
    /// Those that each one's code and data refer to.
    pub(crate) referenced: Vec<BTreeSet<Symbol>>,
    header_outlines: BTreeMap<PathBuf, Outline>,
}

impl<'a> Sources<'a> {
    pub fn new(module: &'a Module, files: &'a [Source], clang: &Compiler) -> Self {
        let stems = paths::stems(
            &files.iter().map(|file| casesmith_files::relative("/".as_ref(), &file.path)).collect::<Vec<_>>(),
        );
        let headers: Vec<_> = files.par_iter().map(|file| Headers::of(file, clang)).collect();
        let distinct: BTreeSet<&PathBuf> = headers.iter().flat_map(|headers| &headers.found).collect();
        let header_outlines =
            distinct.into_par_iter().map(|path| (path.clone(), Outline::of_file(path))).collect();
        let outlines: Vec<_> = files.par_iter().map(|file| Outline::of_file(&file.path)).collect();
        let of_unit = |unit| {
            links::symbols(module)
                .filter(|&symbol| links::defining_unit(module, symbol) == Some(unit))
                .collect()
        };
        let defined = (0..files.len()).map(of_unit).collect();
        let mut sources = Self {
            module,
            files,
            stems,
            headers,
            outlines,
            defined,
            referenced: Vec::new(),
            header_outlines,
        };
        let graph = CallGraph::of(module);
        sources.referenced = (0..files.len()).map(|unit| links::references(&sources, &graph, unit)).collect();
        sources
    }

    /// Those of a unit and of its headers.
    pub(crate) fn outlines_of(&self, unit: usize) -> impl Iterator<Item = &Outline> {
        let headers = self.headers[unit].found.iter().map(|path| &self.header_outlines[path]);
        [&self.outlines[unit]].into_iter().chain(headers)
    }

    /// Whether the name stands in the unit or one of its headers.
    pub(crate) fn mentions(&self, unit: usize, name: &str) -> bool {
        self.outlines_of(unit).any(|outline| outline.identifiers.contains(name))
    }

    /// A new name for one of a unit's own.
    pub(crate) fn prefixed(&self, unit: usize, name: &str) -> String {
        let stem = literal::identifier(&self.stems[unit]);
        let start = if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "source" };
        format!("{start}{stem}_{name}")
    }
}
