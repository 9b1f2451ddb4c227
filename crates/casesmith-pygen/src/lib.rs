//! Turns choices into Python source. It does no I/O: the `compile()` gate is the [`Judge`] trait.
//!
//! ```
//! use casesmith_choice::Source;
//! use casesmith_pygen::{Options, generate};
//!
//! let options = Options::new("3.12".parse()?);
//! options.validate()?;
//! let program = generate(&mut Source::random(7), &options);
//! assert_eq!(program, generate(&mut Source::random(7), &options));
//! # Ok::<(), casesmith_pygen::OptionsError>(())
//! ```

mod charset;
mod corpus;
mod error;
mod feature;
mod grammar;
mod invalid;
mod judge;
mod node;
mod options;
mod origin;
mod precedence;
mod program;
pub mod project;
mod text;
mod typed;
pub mod valid;
mod version;

use casesmith_choice::Source;
pub use charset::is_identifier_character;
pub use corpus::{Corpus, CorpusFile};
pub use error::OptionsError;
pub use feature::{Feature, FeatureSet, Group};
pub use grammar::{Grammar, GrammarError, GrammarFormat};
pub use judge::{Judge, JudgeError, Verdict};
pub use node::{Library, Node, Shape};
pub use options::{Kind, Layout, Options, Start};
pub use origin::Origin;
pub use program::Program;
pub use typed::hostile::Surface;
pub use typed::realistic::draw_expression;
pub use version::Version;

/// The program that `source` decides. `options` must have passed [`Options::validate`].
pub fn generate(source: &mut Source, options: &Options) -> Program {
    match options.kind {
        Kind::Valid => options.origin.valid_program(source, options),
        Kind::Runnable => typed::runnable::generate(source, options),
        Kind::Realistic => typed::realistic::generate(source, options),
        Kind::Hostile => typed::hostile::generate(source, options),
        Kind::Invalid => invalid::generate(source, options),
    }
}
