//! The flags that say what programs to write.

use std::io::Write;
use std::path::PathBuf;

use casesmith_interp::{Interpreter, load_corpus, load_grammar, load_modules};
use casesmith_pygen::{Feature, Kind, Layout, Node, Options, Start, Version};
use clap::Args;

use crate::streams;

#[derive(Args)]
#[command(next_help_heading = "What to write")]
pub struct ProgramOptions {
    /// The version of Python to write for, 3.8 to 3.15 [default: that of --python]
    #[arg(long, value_name = "3.X")]
    pub target: Option<Version>,
    /// valid (compiles; never run it), realistic (as people write; never run it), runnable (safe to run), hostile (tries to crash CPython; run it only in a sandbox) or invalid (one slip)
    #[arg(long)]
    pub kind: Option<Kind>,
    /// file (a module), eval (an expression) or single (an interactive statement)
    #[arg(long, default_value_t)]
    start: Start,
    /// Write one node of this ast or LibCST class, such as Lambda or libcst.ImportFrom
    #[arg(long, value_name = "NAME")]
    node: Option<Node>,
    /// About how many AST nodes each program has, 1 to 100000 [default: varies, about 100]
    #[arg(long, value_name = "NODES", value_parser = parse_size)]
    size: Option<u32>,
    /// odd (anything legal) or plain
    #[arg(long, default_value_t)]
    layout: Layout,
    /// Never turn this feature off; repeat it, or use commas. See `casesmith py features`
    #[arg(long, value_name = "FEATURE", value_delimiter = ',')]
    with: Vec<Feature>,
    /// Never write this feature; repeat it, or use commas
    #[arg(long, value_name = "FEATURE", value_delimiter = ',')]
    without: Vec<Feature>,
    /// Write programs from this grammar, in Lark's format or CPython's .gram
    #[arg(long, value_name = "FILE", conflicts_with_all = ["corpus", "node"])]
    grammar: Option<PathBuf>,
    /// Write programs by recombining the Python files in this folder
    #[arg(long, value_name = "DIR", conflicts_with = "node")]
    corpus: Option<PathBuf>,
    /// With --kind hostile, aim at this C extension and not at the standard library; repeat it, or use commas
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with_all = ["grammar", "corpus"])]
    pub module: Vec<String>,
}

fn parse_size(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("give 1 to {} nodes", Options::MAX_SIZE))
}

impl ProgramOptions {
    /// Whether the flags leave the kind open. The others name what only the valid kind is sure to write.
    pub fn leave_the_kind_open(&self) -> bool {
        let has_origin = self.grammar.is_some() || self.corpus.is_some();
        self.kind.is_none() && self.node.is_none() && self.with.is_empty() && !has_origin
    }

    /// `judge` is the interpreter of the target that checks a grammar's productions, decodes a corpus, or
    /// imports a module.
    pub fn for_target(
        &self,
        target: Version,
        judge: Option<&Interpreter>,
        jobs: usize,
    ) -> anyhow::Result<Options> {
        let mut options = Options::new(target);
        options.kind = self.kind.unwrap_or_default();
        options.start = self.start;
        options.node = self.node;
        options.size = self.size;
        options.layout = self.layout;
        options.with = self.with.clone().into();
        options.without = self.without.clone().into();
        options.packages =
            self.with.iter().any(|feature| matches!(feature, Feature::Package | Feature::Stub));
        if let Some(path) = &self.grammar {
            options.origin = load_grammar(path, judge)?;
        } else if let Some(path) = &self.corpus {
            let counts;
            (options.origin, counts) = load_corpus(path, judge, jobs)?;
            writeln!(streams::stderr(), "corpus: {counts}")?;
        } else if !self.module.is_empty() {
            anyhow::ensure!(options.kind == Kind::Hostile, "--module needs --kind hostile");
            let python = judge.cloned().map_or_else(|| Interpreter::chosen(None, None), Ok)?;
            options.origin = load_modules(&self.module, &python)?;
        }
        let has_races = options.kind == Kind::Hostile && judge.is_some_and(|python| python.is_free_threaded);
        if has_races && !options.without.contains(Feature::Thread) {
            options.with.insert(Feature::Thread);
        }
        options.validate()?;
        Ok(options)
    }
}
