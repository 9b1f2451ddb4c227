//! Programs as people write them: names resolve, calls fit their signatures, and now and then something is wrong.
//! They call anything in the standard library, so they must never be run.
//!
//! Most productions are data: the idioms in `idioms/`, whose notation `idiom.rs` describes. Rust writes what has
//! to be remembered, such as signatures, classes and imports.

mod aliases;
mod calls;
mod classes;
mod comments;
mod expressions;
mod fields;
mod filling;
mod finish;
mod functions;
mod generics;
mod idiom;
mod imports;
mod literals;
mod modules;
mod names;
mod patterns;
mod relations;
mod scope;
mod spelling;
mod statements;
mod strings;
mod stub;
mod style;

use bumpalo::Bump;
use casesmith_choice::Source;

use self::scope::State;
use self::style::Style;
use super::types::{Reader, Type};
use crate::precedence::Precedence;
use crate::text::disarrange;
use crate::{Feature as F, FeatureSet, Group, Kind, Options, OptionsError, Program, Start, Version, project};

type Builder<'a> = super::builder::Builder<'a, State<'a>>;

/// The syntax that a program can do without.
const OPTIONAL: FeatureSet = FeatureSet::of(&[
    F::Del,
    F::Raise,
    F::Assert,
    F::StarImport,
    F::FutureImport,
    F::LazyImport,
    F::While,
    F::Break,
    F::Continue,
    F::Try,
    F::ExceptStar,
    F::BareExceptTuple,
    F::With,
    F::ParenthesizedWith,
    F::Match,
    F::Class,
    F::Async,
    F::Global,
    F::Nonlocal,
    F::Decorator,
    F::TypeAlias,
    F::Lambda,
    F::Walrus,
    F::Await,
    F::Yield,
    F::ComprehensionUnpacking,
    F::FString,
    F::TString,
    F::FormatSpec,
    F::DebugField,
    F::FreeField,
    F::TypeParameter,
    F::TypeParameterDefault,
    F::Docstring,
]);

/// The syntax that no program has.
const UNUSED: FeatureSet =
    FeatureSet::of(&[F::HugeInteger, F::ControlCharacter, F::UnicodeName, F::NfkcName, F::DeepNesting]);

/// The layout that is not odd, since most people write it.
const USUAL: FeatureSet =
    FeatureSet::of(&[F::Comment, F::Pragma, F::BlankLine, F::BracketNewline, F::TrailingComma]);

/// What a program cannot do without.
fn essential() -> FeatureSet {
    let free = FeatureSet::LAYOUT | FeatureSet::REALISTIC | FeatureSet::in_group(Group::Pattern);
    FeatureSet::ALL - free - OPTIONAL - UNUSED
}

pub(crate) fn validate(options: &Options) -> Result<(), OptionsError> {
    let conflict = |message: String| Err(OptionsError::Conflict(message));
    if options.start != Start::File {
        return conflict("a realistic program is a whole module: use the start `file`".into());
    }
    if let Some(feature) = (options.without & essential()).iter().next() {
        return conflict(format!("a realistic program cannot do without the feature `{feature}`"));
    }
    if let Some(feature) = (options.with & UNUSED).iter().next() {
        return conflict(format!("no realistic program has the feature `{feature}`: use the kind `valid`"));
    }
    if options.pinned().contains(F::Package) && !options.packages {
        return conflict("packages and stubs are several files: ask for packages too".into());
    }
    Ok(())
}

pub(crate) fn generate(source: &mut Source, options: &Options) -> Program {
    let arena = Bump::new();
    let (style, enabled) = Style::draw(source, options);
    let wanted = options.size.unwrap_or_else(|| *source.pick(&[600, 400, 300, 200, 100]));
    let is_odd = style.is_odd;
    let mut builder = Builder::new(source, options.target, enabled, wanted, State::new(&arena, style));
    let files = builder.files();
    let (used, nodes) = (builder.used, builder.nodes);
    let mut program = match &files[..] {
        [(_, text)] if is_odd => disarrange(source, text, options),
        _ => {
            // These would spoil the lines between the files.
            let whole_file = FeatureSet::of(&[F::Bom, F::Crlf, F::NoFinalNewline]);
            let options = Options { without: options.without | whole_file, ..options.clone() };
            let (mut project, mut features) = (String::new(), FeatureSet::EMPTY);
            for (path, text) in &files {
                if path != project::MAIN {
                    project += &project::heading(path);
                }
                let odd = is_odd.then(|| disarrange(source, text, &options));
                project += odd.as_ref().map_or(text, |odd| odd.text());
                features |= odd.map_or(FeatureSet::EMPTY, |odd| odd.features);
            }
            let mut program = Program::from_text(project);
            program.features = features;
            program
        }
    };
    program.features |= used - essential();
    program.nodes = nodes;
    program
}

/// An expression of the type that `annotation` spells, which needs no import and no parentheses, and may use
/// `variables`, given with their annotations. `None` if it finds none. It must never be run.
pub fn draw_expression(
    source: &mut Source,
    target: Version,
    annotation: &str,
    variables: &[(&str, &str)],
) -> Option<String> {
    let options = Options { kind: Kind::Realistic, ..Options::new(target) };
    let enabled = options.allowed() - FeatureSet::REALISTIC - FeatureSet::of(&[F::Walrus]);
    (0..8).find_map(|_| {
        let arena = Bump::new();
        let read = |text| Reader::whole(&arena, text).filter(|kind| !kind.is_open());
        let mut builder = Builder::new(source, target, enabled, 100, State::new(&arena, Style::plain()));
        for &(name, annotation) in variables {
            builder.state.names.take(name);
            builder.declare(name, read(annotation).unwrap_or(Type::Any));
        }
        let code = builder.expression(read(annotation)?);
        (builder.text.is_empty() && builder.state.imports.is_empty()).then(|| code.at(Precedence::Primary))
    })
}
