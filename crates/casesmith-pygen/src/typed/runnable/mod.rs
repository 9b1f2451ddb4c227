//! Programs that are safe to run: well typed, bounded in time and memory, and the same on every interpreter.
//!
//! Three invariants hold for every choice sequence, so they also hold while a program is shrunk or mutated.
//!
//! - **Size.** Every expression carries a bound on its value's size. What is stored, passed or returned is
//!   first cut down to its type's limit.
//! - **Time.** Every loop has a known bound and every function a known cost. A call is offered only where
//!   the caller's budget covers it.
//! - **Faults.** What may raise is offered only where a handler is known to catch it.

#![expect(
    clippy::unnecessary_wraps,
    reason = "all productions have one signature, though some never decline"
)]

mod assignments;
mod builder;
mod classes;
mod control;
mod exceptions;
mod expressions;
mod functions;
mod iteration;
mod literals;
mod operations;
mod patterns;
mod prelude;
mod signatures;
mod statements;
mod template;
mod types;

use casesmith_choice::{Label, Source};

use crate::{Feature, FeatureSet, Options, OptionsError, Program, Start};

/// What a runnable program cannot do without. Every other feature is either optional or never used.
const ESSENTIAL: FeatureSet = {
    use Feature as F;
    FeatureSet::of(&[
        F::Assign,
        F::AnnotatedAssign,
        F::Import,
        F::FromImport,
        F::If,
        F::BinaryOperator,
        F::UnaryOperator,
        F::Comparison,
        F::Call,
        F::KeywordArgument,
        F::Attribute,
        F::Subscript,
        F::Slice,
        F::Tuple,
        F::List,
        F::Set,
        F::Dict,
        F::Starred,
        F::Float,
        F::BoundaryNumber,
        F::String,
        F::Bytes,
        F::StringPrefix,
        F::TripleQuote,
        F::Escape,
        F::UnicodeText,
        F::MagicName,
        F::Return,
        F::Annotation,
    ])
};

/// The features that the swarm leaves on, because much else needs them.
const STEADY: FeatureSet = FeatureSet::of(&[Feature::Def, Feature::For, Feature::Try, Feature::While]);

pub(crate) fn validate(options: &Options) -> Result<(), OptionsError> {
    let conflict = |message: String| Err(OptionsError::Conflict(message));
    if options.start != Start::File {
        return conflict("a runnable program is a whole module: use the start `file`".into());
    }
    match (options.without & ESSENTIAL).iter().next() {
        Some(feature) => conflict(format!("a runnable program cannot do without the feature `{feature}`")),
        None => Ok(()),
    }
}

pub(crate) fn generate(source: &mut Source, options: &Options) -> Program {
    const SWARM: Label = Label::new("runnable swarm");
    let allowed = options.allowed();
    let optional = (FeatureSet::SYNTAX - ESSENTIAL - STEADY - FeatureSet::LAYOUT).iter();
    let off: FeatureSet = source.span(SWARM, |source| optional.filter(|_| source.flip(0.1)).collect());
    let enabled = ((allowed - off) | options.pinned()).pruned();
    let wanted = options.size.unwrap_or_else(|| *source.pick(&[800, 400, 400, 200]));
    let state = builder::State::draw(source, options.target, enabled);
    let mut builder = builder::Builder::new(source, options.target, enabled, wanted, state);
    builder.module();
    let (text, used, nodes) = (prelude::prelude(&builder.text) + &builder.text, builder.used, builder.nodes);
    let mut program = crate::text::disarrange(source, &text, options);
    program.features |= used - ESSENTIAL;
    program.nodes = nodes;
    program
}
