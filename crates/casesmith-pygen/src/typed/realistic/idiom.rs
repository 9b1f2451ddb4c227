//! The notation of the files in `idioms/`.
//!
//! A file has `[sections]` of idioms. An idiom is a weight, perhaps a type, a colon and a template, which goes on
//! over indented lines. The type is what the idiom gives or, where a section is about a given value `$it`, what
//! that has to be. A capital letter is a type that is chosen once for the idiom, within its [`Domain`]. `R` is what
//! the function returns, `Y` what it yields, and `C` the class around it.
//!
//! [`What`] lists the holes. One that starts with `$name` is remembered, and `$name` alone repeats it. One that
//! starts with `^` is filled before the others of its line. An operator in a choice keeps its spaces inside it.
//!
//! An idiom or an alternative is offered only where its keywords can stand, so `break` needs no `?loop`.
//!
//! [`Domain`]: super::relations::Domain

use std::sync::LazyLock;

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::classes::Form;
use super::functions::{Definition, Duty};
use super::scope::can;
use super::statements::{PRODUCTIONS, Production};
use crate::typed::signature::Signature;
use crate::typed::template;
use crate::typed::types::{Reader, Type};
use crate::{Feature as F, FeatureSet};

const FILES: [&str; 6] = [
    include_str!("idioms/expressions.txt"),
    include_str!("idioms/statements.txt"),
    include_str!("idioms/functions.txt"),
    include_str!("idioms/classes.txt"),
    include_str!("idioms/typing.txt"),
    include_str!("idioms/tests.txt"),
];

pub(super) static SECTIONS: LazyLock<FxHashMap<&str, Vec<Idiom>>> =
    LazyLock::new(|| read_sections().expect("the idioms are checked by the tests"));

pub(super) type Piece = template::Piece<'static, Hole>;
type Pattern = Type<'static>;

#[derive(Debug)]
pub(super) struct Idiom {
    /// Its place among all idioms.
    pub(super) number: u32,
    pub(super) weight: u32,
    pub(super) kind: Option<Pattern>,
    pub(super) needs: Needs,
    pub(super) pieces: Vec<Piece>,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Needs {
    pub(super) can: u32,
    pub(super) features: FeatureSet,
    pub(super) since: u8,
}

#[derive(Debug)]
pub(super) struct Hole {
    pub(super) memo: Option<&'static str>,
    pub(super) is_early: bool,
    pub(super) what: What,
}

/// How a hole binds a new name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    /// `new T`: the target of a statement, which may be an attribute.
    Target,
    /// `name T`: a plain name.
    Name,
    /// `each T`: for a comprehension or a lambda, and only for its line.
    Each,
    /// `late T`: in scope only after the idiom, for what several branches assign.
    Late,
    /// `label T`: never in scope, as for a keyword.
    Label,
    /// `field T`: an attribute of the class.
    Field,
}

#[derive(Debug)]
pub(super) enum What {
    /// `$name`
    Recall,
    /// `list[T]`, or `str~path` for a value that suits that name.
    Value(Pattern, &'static str),
    /// `literal T`
    Literal(Pattern, &'static str),
    /// `items T`: some values, with commas between them.
    Items(Pattern, &'static str),
    /// `var T` is a variable in scope, and `set T` one that can be assigned. A statement declares one if it must.
    Variable {
        kind: Pattern,
        is_assigned: bool,
    },
    Bind(Binding, Pattern),
    /// `$name assume T`: from here on, the variable has this type.
    Assume(Pattern),
    /// `:T`
    Annotation(Pattern),
    /// `type T`: a type as an expression.
    Spelling(Pattern),
    /// `isa T`: the class, as `isinstance` takes it.
    RuntimeClass(Pattern),
    /// `pattern T`: for a `case`.
    Case(Pattern),
    /// `@os.path.join`
    Reference(&'static str),
    /// `%noun`: a word of that list.
    Word(&'static str),
    /// `>section`, or `>section T`: an expression from there.
    Expression(&'static str, Option<Pattern>),
    /// `>>section`: a statement from there.
    Statement(&'static str),
    /// `!name`: one of [`PRODUCTIONS`].
    Production(Production),
    /// `generic T P Ts F`: new type variables. `P` is a `ParamSpec`, and `F` is bound to functions.
    Generic(&'static str),
    /// `def name(a: T) -> U`: a function's header.
    Function(Definition),
    /// `override`: the header of an inherited method.
    Override,
    /// `class A data`, or `class A plain [bases]`: a class's header.
    Class(&'static str, Form, &'static [Pattern]),
    /// `made A enum`: the target of a call that makes a class.
    Made(&'static str, Form),
    /// `own A enum`: `A` is a class of the program, and `T` its first argument.
    Own(&'static str, Form),
    /// `?loop`, `?3.10`, or `?` and a feature.
    Condition(Needs),
}

const PERMISSIONS: &[(&str, u32, &[F])] = &[
    ("module", can::MODULE, &[]),
    ("function", can::FUNCTION, &[]),
    ("member", can::CLASS, &[]),
    ("method", can::METHOD, &[]),
    ("value", can::VALUE, &[]),
    ("void", can::VOID, &[]),
    ("loop", can::LOOP, &[]),
    ("generator", can::GENERATOR, &[]),
    ("sync", can::SYNC, &[]),
    ("coroutine", can::AWAIT, &[]),
    ("handler", can::HANDLER, &[]),
    ("declared", can::DECLARED, &[]),
    ("nest", can::NEST, &[]),
    ("define", can::DEFINE, &[]),
    ("wrong", can::MISTAKE, &[F::Mistake]),
    ("awkward", can::AWKWARD, &[F::AwkwardPart]),
];

const KEYWORDS: &[(&str, u32, &[F])] = &[
    ("return", can::RETURN, &[]),
    ("break", can::LOOP, &[F::Break]),
    ("continue", can::LOOP, &[F::Continue]),
    ("await", can::AWAIT, &[F::Await]),
    ("async", can::AWAIT, &[F::Async]),
    ("yield", can::YIELD, &[F::Yield]),
    (":=", can::WALRUS, &[F::Walrus]),
    ("except*", 0, &[F::ExceptStar]),
    ("while", 0, &[F::While]),
    ("try", 0, &[F::Try]),
    ("with", 0, &[F::With]),
    ("case", 0, &[F::Match]),
    ("class", 0, &[F::Class]),
    ("del", 0, &[F::Del]),
    ("raise", 0, &[F::Raise]),
    ("assert", 0, &[F::Assert]),
    ("lambda", 0, &[F::Lambda]),
    ("global", 0, &[F::Global]),
    ("nonlocal", 0, &[F::Nonlocal]),
];

impl Needs {
    fn of(can: u32, features: &[F]) -> Self {
        Self { can, features: FeatureSet::of(features), since: 0 }
    }

    fn add(&mut self, other: Self) {
        *self = Self {
            can: self.can | other.can,
            features: self.features | other.features,
            since: self.since.max(other.since),
        };
    }

    fn named(name: &str) -> Option<Self> {
        if let Some(minor) = name.strip_prefix("3.") {
            return Some(Self { since: minor.parse().ok()?, ..Self::default() });
        }
        let permission =
            PERMISSIONS.iter().find(|entry| entry.0 == name).map(|entry| Self::of(entry.1, entry.2));
        permission.or_else(|| Some(Self::of(0, &[name.parse().ok()?])))
    }

    fn of_text(text: &str) -> Self {
        let mut needs = Self::default();
        let words = || text.split([' ', '(', ')', '[', ',']).map(|word| word.trim_end_matches(':'));
        for &(_, can, features) in KEYWORDS.iter().filter(|entry| words().any(|word| word == entry.0)) {
            needs.add(Self::of(can, features));
        }
        let marks: [(bool, u32, &[F]); 3] = [
            (text.trim_start().starts_with('@') && !text.ends_with(' '), 0, &[F::Decorator]),
            (words().any(|word| word.starts_with("f\"")), 0, &[F::FString]),
            (text.contains("yield from"), can::SYNC, &[]),
        ];
        marks.iter().filter(|mark| mark.0).for_each(|mark| needs.add(Self::of(mark.1, mark.2)));
        needs
    }

    fn of_hole(what: &What) -> Self {
        match what {
            What::Condition(needs) => *needs,
            What::Function(definition) if definition.is_async => Self::of(0, &[F::Async]),
            What::Class(_, form, _) => {
                Self { features: form.features() | FeatureSet::of(&[F::Class]), ..Self::default() }
            }
            What::Made(_, form) => Self { features: form.features(), ..Self::default() },
            What::Generic(names) => {
                let feature = |name| match name {
                    "P" => F::ParamSpec,
                    "Ts" => F::TypeVarTuple,
                    _ => F::Generic,
                };
                Self { features: names.split(' ').map(feature).collect(), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    /// What `pieces` need, less the permissions that their idiom `grants` itself. Each alternative among them gets
    /// its own needs as its first piece.
    fn gather(pieces: &mut [Piece], grants: u32) -> Self {
        let mut needs = Self::default();
        for piece in pieces {
            match piece {
                Piece::Text(text) => needs.add(Self::of_text(text.text)),
                Piece::Hole(hole) => needs.add(Self::of_hole(&hole.what)),
                Piece::Choice(alternatives) => {
                    for pieces in alternatives {
                        let what = What::Condition(Self::gather(pieces, grants));
                        pieces.insert(0, Piece::Hole(Hole { memo: None, is_early: false, what }));
                    }
                }
            }
        }
        needs.can &= !grants;
        needs
    }
}

impl Hole {
    fn read(arena: &'static Bump, spec: &'static str) -> Option<Self> {
        let (is_early, spec) = spec.strip_prefix('^').map_or((false, spec), |rest| (true, rest));
        let (memo, spec) = match spec.strip_prefix('$').map(|rest| rest.split_once(' ').unwrap_or((rest, "")))
        {
            Some((memo, rest)) => (Some(memo), rest),
            None => (None, spec),
        };
        let read = |text| Reader::whole(arena, text);
        let hinted = |text: &'static str| {
            let (kind, hint) = text.split_once('~').unwrap_or((text, ""));
            Some((read(kind)?, hint))
        };
        let (word, rest) = spec.split_once(' ').unwrap_or((spec, ""));
        let what = match (word.split_at_checked(1).unwrap_or_default(), word) {
            (_, "") => What::Recall,
            ((":", _), _) => What::Annotation(read(&spec[1..])?),
            (("@", path), _) => What::Reference(path),
            (("%", list), _) => What::Word(list),
            (("?", name), _) => What::Condition(Needs::named(name)?),
            (("!", name), _) => What::Production(PRODUCTIONS.iter().find(|entry| entry.0 == name)?.1),
            ((">", section), _) => match section.strip_prefix('>') {
                Some(section) => What::Statement(section),
                None => What::Expression(section, if rest.is_empty() { None } else { Some(read(rest)?) }),
            },
            (_, "...") => What::Production(|builder| builder.block()),
            (_, "..") => What::Production(|builder| builder.perhaps_statement()),
            (_, "literal") => hinted(rest).map(|(kind, hint)| What::Literal(kind, hint))?,
            (_, "items") => hinted(rest).map(|(kind, hint)| What::Items(kind, hint))?,
            (_, "var" | "set") => What::Variable { kind: read(rest)?, is_assigned: word == "set" },
            (_, "new") => What::Bind(Binding::Target, read(rest)?),
            (_, "name") => What::Bind(Binding::Name, read(rest)?),
            (_, "each") => What::Bind(Binding::Each, read(rest)?),
            (_, "late") => What::Bind(Binding::Late, read(rest)?),
            (_, "label") => What::Bind(Binding::Label, read(rest)?),
            (_, "field") => What::Bind(Binding::Field, read(rest)?),
            (_, "assume") => What::Assume(read(rest)?),
            (_, "type") => What::Spelling(read(rest)?),
            (_, "isa") => What::RuntimeClass(read(rest)?),
            (_, "pattern") => What::Case(read(rest)?),
            (_, "generic") => What::Generic(rest),
            (_, "override") => What::Override,
            (_, "class" | "made" | "own") => {
                let mut words = rest.splitn(3, ' ');
                let (letter, form) = (words.next()?, Form::named(words.next()?)?);
                match word {
                    "class" => What::Class(
                        letter,
                        form,
                        words.next().map_or(Some(&[][..]), |rest| Reader { rest, arena }.list())?,
                    ),
                    "made" => What::Made(letter, form),
                    _ => What::Own(letter, form),
                }
            }
            _ if spec.contains('(') => {
                let (is_async, header) =
                    spec.strip_prefix("async ").map_or((false, spec), |rest| (true, rest));
                let (duty, header) = header.split_once(' ')?;
                let (name, signature) = header.split_at(header.find('(')?);
                What::Function(Definition {
                    duty: Duty::named(duty)?,
                    is_async,
                    name,
                    signature: Signature::read(arena, signature)?,
                })
            }
            _ => hinted(spec).map(|(kind, hint)| What::Value(kind, hint))?,
        };
        Some(Self { memo, is_early, what })
    }
}

impl Idiom {
    fn read(arena: &'static Bump, number: u32, lines: &[&'static str]) -> Result<Self, &'static str> {
        let (head, first) = lines[0].split_once(':').ok_or(lines[0])?;
        let (weight, kind) = head.split_once(' ').unwrap_or((head, ""));
        let rest = lines[1..].iter().map(|line| line.strip_prefix("    ").unwrap_or(line));
        let lines: Vec<&str> = first.strip_prefix(' ').into_iter().chain(rest).collect();
        let text = arena.alloc_str(&lines.join("\n"));
        let mut pieces = template::read(text, &mut |spec| Hole::read(arena, spec))?;
        let is_loop = |line: &&str| line.ends_with(':') && (line.contains("for ") || line.contains("while "));
        let (has_loop, has_function) =
            (lines.iter().any(is_loop), text.contains(") -> ") || text.contains("`override`"));
        let in_function =
            can::RETURN | can::AWAIT | can::YIELD | can::SYNC | can::WALRUS | can::VALUE | can::VOID;
        let mut needs = Needs::gather(
            &mut pieces,
            (u32::from(has_loop) * can::LOOP) | (u32::from(has_function) * in_function),
        );
        if lines.len() > 1
            && lines.iter().any(|line| line.ends_with(':'))
            && !has_function
            && !text.contains("class ")
            && !text.starts_with("except")
        {
            needs.can |= can::NEST;
        }
        let kind = if kind.is_empty() { None } else { Some(Reader::whole(arena, kind).ok_or(head)?) };
        Ok(Self { number, weight: weight.parse().map_err(|_| head)?, kind, needs, pieces })
    }
}

fn read_sections() -> Result<FxHashMap<&'static str, Vec<Idiom>>, &'static str> {
    let arena: &'static Bump = Box::leak(Box::default());
    let lines =
        FILES.iter().flat_map(|file| file.lines()).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let (lines, mut sections, mut names) = (lines.collect::<Vec<_>>(), FxHashMap::<_, Vec<_>>::default(), "");
    for (number, lines) in (0..).zip(lines.chunk_by(|_, next| next.starts_with(' '))) {
        if let Some(header) = lines[0].strip_prefix('[') {
            names = header.trim_end_matches(']');
            continue;
        }
        // Several sections can share idioms.
        for name in names.split(' ') {
            sections.entry(name).or_default().push(Idiom::read(arena, number, lines)?);
        }
    }
    Ok(sections)
}

#[cfg(test)]
mod tests {
    use super::super::names::words;
    use super::*;
    use crate::typed::library::LIBRARY;

    fn check(pieces: &[Piece], faults: &mut Vec<String>) {
        for (index, piece) in pieces.iter().enumerate() {
            let is_sound = match piece {
                Piece::Choice(alternatives) => {
                    for pieces in alternatives {
                        check(pieces, faults);
                    }
                    true
                }
                Piece::Hole(hole) => match hole.what {
                    What::Expression(section, _) | What::Statement(section) => SECTIONS.contains_key(section),
                    What::Word(list) => words(list, "").is_some(),
                    What::Function(definition) => {
                        definition.name.strip_prefix('%').is_none_or(|list| words(list, "").is_some())
                    }
                    What::Reference(path) => {
                        LIBRARY.versions.contains_key(path.split('.').next().unwrap())
                            || path.starts_with("pytest.")
                    }
                    _ => true,
                },
                // An operator's spaces belong inside its choice, or its operands would not see it.
                Piece::Text(text) => {
                    let is_operand =
                        |piece| matches!(piece, Some(&Piece::Hole(Hole { what: What::Value(..), .. })));
                    let is_choice = |piece| matches!(piece, Some(&Piece::Choice(_)));
                    let (before, after) = (pieces.get(index.wrapping_sub(1)), pieces.get(index + 1));
                    text.text != " "
                        || !((is_operand(before) && is_choice(after))
                            || (is_choice(before) && is_operand(after)))
                }
            };
            if !is_sound {
                faults.push(format!("{:?}", &pieces[index..pieces.len().min(index + 2)]));
            }
        }
    }

    #[test]
    fn every_idiom_is_read_and_names_only_what_exists() {
        let mut faults = Vec::new();
        read_sections().unwrap().values().flatten().for_each(|idiom| check(&idiom.pieces, &mut faults));
        assert_eq!(faults, [""; 0]);
    }
}
