//! What is known of all the sources, whichever program they go into.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::OnceLock;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::compile::Source;
use casesmith_cmodel::literal;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_llvm::{Module, Symbol};
use rayon::prelude::*;

use crate::outline::Outline;
use crate::preprocessed::Preprocessed;
use crate::{links, paths};

/// Keeps what the preprocessor has said of each source, so that a run asks it once.
pub struct Preprocessing(Vec<OnceLock<Preprocessed>>);

impl Preprocessing {
    pub fn of(files: &[Source]) -> Self {
        Self(files.iter().map(|_| OnceLock::new()).collect())
    }
}

pub struct Sources<'a> {
    pub(crate) module: &'a Module,
    pub(crate) files: &'a [Source],
    /// For each, a name that no other has: the file's stem, as a rule.
    pub(crate) stems: Vec<String>,
    pub(crate) preprocessed: Vec<&'a Preprocessed>,
    /// The functions and variables that each defines.
    pub(crate) defined: Vec<Vec<Symbol>>,
    /// Those that each one's code and data refer to.
    pub(crate) referenced: Vec<BTreeSet<Symbol>>,
}

impl<'a> Sources<'a> {
    pub fn new(module: &'a Module, files: &'a [Source], clang: &Compiler, known: &'a Preprocessing) -> Self {
        let stems = paths::stems(
            &files.iter().map(|file| casesmith_files::relative("/".as_ref(), &file.path)).collect::<Vec<_>>(),
        );
        let preprocessed = (files.par_iter().zip(&known.0))
            .map(|(file, slot)| slot.get_or_init(|| Preprocessed::of(file, clang).unwrap_or_default()))
            .collect();
        let of_unit = |unit| {
            links::symbols(module)
                .filter(|&symbol| links::defining_unit(module, symbol) == Some(unit))
                .collect()
        };
        let defined = (0..files.len()).map(of_unit).collect();
        let mut sources = Self { module, files, stems, preprocessed, defined, referenced: Vec::new() };
        let graph = CallGraph::of(module);
        sources.referenced = (0..files.len()).map(|unit| links::references(&sources, &graph, unit)).collect();
        sources
    }

    pub(crate) fn outline(&self, unit: usize) -> &Outline {
        &self.preprocessed[unit].outline
    }

    /// Whether the name stands in the unit or one of its headers.
    pub(crate) fn mentions(&self, unit: usize, name: &str) -> bool {
        self.outline(unit).identifiers.contains(name)
    }

    /// Whether the unit or one of its headers has an `#undef` of the name.
    pub(crate) fn undefines(&self, unit: usize, name: &str) -> bool {
        let has_directive = |path: &PathBuf| {
            let text = casesmith_cmodel::text_file::read(path).unwrap_or_default();
            let mut directives = text.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
            directives.any(|line| line.split_whitespace().take(2).eq(["undef", name]))
        };
        self.preprocessed[unit].headers.iter().chain([&self.files[unit].path]).any(has_directive)
    }

    /// A new name for one of a unit's own.
    pub(crate) fn prefixed(&self, unit: usize, name: &str) -> String {
        let stem = literal::identifier(&self.stems[unit]);
        let start = if stem.starts_with(|first: char| first.is_ascii_alphabetic()) { "" } else { "source" };
        format!("{start}{stem}_{name}")
    }
}
