//! Where a program's syntax comes from.

use std::sync::Arc;

use casesmith_choice::Source;

use crate::{Corpus, Grammar, Kind, Options, OptionsError, Program, Surface, typed, valid};

#[derive(Debug, Clone, Default)]
pub enum Origin {
    /// casesmith's own generators.
    #[default]
    BuiltIn,
    Grammar(Arc<Grammar>),
    Corpus(Arc<Corpus>),
    /// The user's extension modules, at which hostile programs aim.
    Modules(Arc<Surface>),
}

impl Origin {
    pub(crate) fn validate(&self, options: &Options) -> Result<(), OptionsError> {
        let what = match self {
            Self::BuiltIn if options.kind == Kind::Runnable => return typed::runnable::validate(options),
            Self::BuiltIn if options.kind == Kind::Realistic => return typed::realistic::validate(options),
            Self::BuiltIn => return Ok(()),
            Self::Modules(_) if options.kind == Kind::Hostile => return Ok(()),
            Self::Modules(_) => {
                return Err(OptionsError::Conflict("only the kind `hostile` aims at a module".into()));
            }
            Self::Grammar(grammar) => grammar.validate(options).map(|()| "grammar")?,
            Self::Corpus(_) => Corpus::validate(options).map(|()| "corpus")?,
        };
        if matches!(options.kind, Kind::Runnable | Kind::Hostile) {
            return Err(OptionsError::Conflict(format!(
                "programs from a {what} are not safe to run: use the kind `valid` or `invalid`"
            )));
        }
        if options.kind == Kind::Realistic {
            return Err(OptionsError::Conflict(format!(
                "realistic programs do not come from a {what}: use the kind `valid` or `invalid`"
            )));
        }
        if options.node.is_some() {
            return Err(OptionsError::Conflict(format!(
                "a {what} cannot be asked for one node: drop the node"
            )));
        }
        Ok(())
    }

    /// A program that should compile, whatever the kind in `options` is.
    pub(crate) fn valid_program(&self, source: &mut Source, options: &Options) -> Program {
        match self {
            Self::BuiltIn | Self::Modules(_) => valid::generate(source, options),
            Self::Grammar(grammar) => grammar.generate(source, options),
            Self::Corpus(corpus) => corpus.generate(source, options),
        }
    }
}
