//! Which types can stand for which, and what members a type has.

use super::Builder;
use super::classes::Form;
use crate::typed::library::LIBRARY;
use crate::typed::signature::{Class, Member, Signature};
use crate::typed::types::{BYTES, Bindings, FLOAT, INT, STR, Type, lookup};

/// The most parts of a type that a variable may stand for, so that types do not grow with the program.
const MAX_PARTS: u32 = 7;
const MAX_ANCESTORS: u32 = 8;

const COVARIANT: &[&str] = &[
    "Iterable",
    "Iterator",
    "Sequence",
    "Collection",
    "Container",
    "Awaitable",
    "ContextManager",
    "tuple",
    "type",
    "frozenset",
];

/// What a variable ranges over, by the first letter of its name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    /// `N`
    Number,
    /// `O`
    Ordered,
    /// `S`
    Text,
    /// `K`
    Hashable,
    /// `E`
    Exception,
    /// `I`: an instance of a class that has no parameters.
    Instance,
    /// `W`: anything, and often `None`.
    Result,
    /// `X`: what the table of the library cannot express.
    Unknown,
    /// `~`: a type variable that the program declares.
    Declared,
    Free,
}

impl Domain {
    pub(super) fn of(variable: &str) -> Self {
        match variable.as_bytes() {
            b"Self" | [] => Self::Free,
            [b'N', ..] => Self::Number,
            [b'O', ..] => Self::Ordered,
            [b'S', ..] => Self::Text,
            [b'K', ..] => Self::Hashable,
            [b'E', ..] => Self::Exception,
            [b'I', ..] => Self::Instance,
            [b'W', ..] => Self::Result,
            [b'X', ..] => Self::Unknown,
            [b'~', ..] => Self::Declared,
            _ => Self::Free,
        }
    }
}

/// A member, and the instance of the class that defines it.
pub(super) type Inherited<'a> = (&'a Member<'a>, Type<'a>);

impl<'a> Builder<'a> {
    pub(super) fn class(&self, name: &str) -> Option<Class<'a>> {
        self.own(name).map(|own| own.class).or_else(|| Some(LIBRARY.classes.get(name)?.class))
    }

    /// Whether `variable` may stand for `kind`.
    pub(super) fn admits(&self, variable: &str, kind: Type<'a>) -> bool {
        let plain = kind.meaning();
        match Domain::of(variable) {
            Domain::Number => matches!(plain, INT | FLOAT),
            Domain::Ordered => matches!(plain, INT | FLOAT | STR),
            Domain::Text => matches!(plain, STR | BYTES),
            Domain::Hashable => {
                matches!(plain, INT | STR | BYTES)
                    || self.own(plain.head()).is_some_and(|own| own.form == Form::Enum)
            }
            Domain::Instance => matches!(plain, Type::Named(_, [])),
            Domain::Exception => self.as_base(plain, "Exception").is_some(),
            Domain::Declared if self.type_variable(variable).is_limited() => {
                let declared = self.type_variable(variable);
                declared.constraints.contains(&plain)
                    || declared.bound.is_some_and(|bound| self.conforms(kind, bound))
            }
            domain => {
                let mut parts = 0;
                let is_unfit = kind.any(&mut |part| {
                    parts += 1;
                    parts > MAX_PARTS || matches!(part, Type::Variable(_) | Type::Never)
                });
                !is_unfit
                    && (kind != Type::None || domain == Domain::Result)
                    && !matches!(kind, Type::Unpack(_) | Type::Ellipsis)
            }
        }
    }

    pub(super) fn conforms(&self, actual: Type<'a>, wanted: Type<'a>) -> bool {
        self.fits(actual, wanted, &mut Vec::new())
    }

    /// Whether a value of `actual` can stand where `wanted` is declared. If so, `bindings` get what the
    /// variables of either have to be. `Any` fits only where nothing else is asked for.
    pub(super) fn fits(&self, actual: Type<'a>, wanted: Type<'a>, bindings: &mut Bindings<'a>) -> bool {
        let count = bindings.len();
        let fits = self.unify(actual, wanted, bindings);
        if !fits {
            bindings.truncate(count);
        }
        fits
    }

    /// Like [`Self::fits`], but a union in `pattern` asks for a union, and `Any` for `Any`.
    pub(super) fn has_shape(&self, actual: Type<'a>, pattern: Type<'a>, bindings: &mut Bindings<'a>) -> bool {
        match (actual.meaning(), pattern) {
            (Type::Union(_), Type::Union(_)) => self.fits(actual, pattern, bindings),
            (_, Type::Union(_)) if pattern.is_open() => false,
            (actual, Type::Any) => actual == Type::Any,
            _ => self.fits(actual, pattern, bindings),
        }
    }

    fn bind(&self, variable: &'a str, kind: Type<'a>, bindings: &mut Bindings<'a>) -> bool {
        self.admits(variable, kind) && {
            bindings.push((variable, kind));
            true
        }
    }

    fn unify(&self, actual: Type<'a>, wanted: Type<'a>, bindings: &mut Bindings<'a>) -> bool {
        match (actual, wanted) {
            (Type::Named(left, []), Type::Named(right, [])) if left == right => true,
            (Type::Variable(name), _) => match lookup(bindings, name) {
                Some(known) => self.unify(known, wanted, bindings),
                None => self.bind(name, wanted, bindings),
            },
            (_, Type::Variable(name)) => match lookup(bindings, name) {
                Some(known) => self.unify(actual, known, bindings),
                None => self.bind(name, actual.widened(), bindings),
            },
            (_, Type::Alias(Type::Named("Self", _), _)) => actual == wanted,
            (Type::Alias(_, &meaning), _) => self.unify(meaning, wanted, bindings),
            (_, Type::Alias(_, &meaning)) => self.unify(actual, meaning, bindings),
            (Type::None | Type::Never, Type::Any | Type::Named("object", _)) => false,
            (_, Type::Any | Type::Named("object", _)) => true,
            (Type::Union(open), Type::Union(closed)) if actual.is_open() => {
                self.share_out(open, closed, bindings)
            }
            (Type::Union(closed), Type::Union(open)) if wanted.is_open() => {
                self.share_out(open, closed, bindings)
            }
            (Type::Union(members), _) => members.iter().all(|&member| self.unify(member, wanted, bindings)),
            (_, Type::Union(members)) => members.iter().any(|&member| self.fits(actual, member, bindings)),
            (Type::Literal(_), Type::Named(..)) => actual.widened() == wanted,
            (Type::Rigid(name), Type::Named(..) | Type::Callable(..)) => {
                self.type_variable(name).bound.is_some_and(|bound| self.unify(bound, wanted, bindings))
            }
            // They would fit, but people seldom mean them to.
            (Type::Named("str" | "bytes" | "bool", _), Type::Named(base, _)) => {
                base == "Sized" && actual.head() != "bool"
            }
            (Type::Named("tuple", left), Type::Named("tuple", right)) => {
                self.unify_lists(left, right, bindings, true)
            }
            (Type::Named(..), Type::Named(base, right)) => self
                .as_base(actual, base)
                .is_some_and(|left| self.unify_lists(left, right, bindings, COVARIANT.contains(&base))),
            (Type::Callable(left, &gives), Type::Callable(right, &needs)) => {
                (right == [Type::Ellipsis] || self.unify_lists(left, right, bindings, false))
                    && (matches!(needs, Type::Any | Type::Named("object", _))
                        || self.unify(gives, needs, bindings))
            }
            _ => actual == wanted,
        }
    }

    /// Binds the variables of one union to the members of another that it does not name.
    fn share_out(&self, open: &[Type<'a>], closed: &[Type<'a>], bindings: &mut Bindings<'a>) -> bool {
        let (variables, named): (Vec<Type<'a>>, Vec<Type<'a>>) =
            open.iter().partition(|member| member.is_open());
        let rest: Vec<Type<'a>> = closed.iter().copied().filter(|member| !named.contains(member)).collect();
        let Some((&last, others)) = variables.split_last().filter(|_| rest.len() >= variables.len()) else {
            return false;
        };
        named.iter().all(|member| closed.contains(member))
            && others.iter().zip(&rest).all(|(&variable, &member)| self.unify(member, variable, bindings))
            && self.unify(Type::union(self.state.arena, &rest[others.len()..]), last, bindings)
    }

    fn unify_lists(
        &self,
        left: &'a [Type<'a>],
        right: &'a [Type<'a>],
        bindings: &mut Bindings<'a>,
        is_covariant: bool,
    ) -> bool {
        for (open, closed) in [(left, right), (right, left)] {
            let pack = open.iter().enumerate().find_map(|(index, part)| match part {
                Type::Unpack(Type::Variable(name)) => Some((index, *name)),
                _ => None,
            });
            let Some((start, name)) = pack else { continue };
            let Some(end) = (closed.len() + 1 + start).checked_sub(open.len()).filter(|&end| end >= start)
            else {
                return false;
            };
            let items = Type::Named("tuple", &closed[start..end]);
            if items.is_open()
                || closed.contains(&Type::Ellipsis)
                || lookup(bindings, name).is_some_and(|known| known != items)
            {
                return false;
            }
            bindings.push((name, items));
            return self.unify_lists(&open[..start], &closed[..start], bindings, false)
                && self.unify_lists(&open[start + 1..], &closed[end..], bindings, false);
        }
        left.len() == right.len()
            && left.iter().zip(right).all(|(&actual, &wanted)| {
                if actual == Type::Any && !wanted.is_open() {
                    return wanted != Type::Ellipsis;
                }
                let closed = |kind: Type<'a>, bindings: &Bindings<'a>| {
                    kind.substituted(self.state.arena, bindings).meaning()
                };
                self.unify(actual, wanted, bindings)
                    && (is_covariant
                        || wanted == Type::Any
                        || closed(actual, bindings) == closed(wanted, bindings))
            })
    }

    /// The class of `kind`, and what that class's parameters stand for in it.
    pub(super) fn view(&self, kind: Type<'a>) -> Option<(Class<'a>, Bindings<'a>)> {
        let Type::Named(name, arguments) = kind else { return None };
        let (class, mut bindings) = (self.class(name)?, vec![("Self", kind)]);
        for (index, parameter) in class.parameters.iter().enumerate() {
            bindings.push(match (parameter, arguments) {
                (&Type::Variable(variable), [.., Type::Ellipsis] | [] | [_]) if name == "tuple" => (
                    variable,
                    arguments
                        .first()
                        .copied()
                        .filter(|it| !matches!(it, Type::Unpack(_)))
                        .unwrap_or(Type::Named("object", &[])),
                ),
                (&Type::Variable(variable), _) if name == "tuple" => (
                    variable,
                    if arguments.iter().all(|&it| it == arguments[0]) {
                        arguments[0]
                    } else {
                        Type::Named("object", &[])
                    },
                ),
                (&Type::Variable(variable), _) => {
                    (variable, arguments.get(index).copied().unwrap_or(Type::Any))
                }
                (&Type::Unpack(&Type::Variable(pack)), _) => {
                    (pack, Type::Named("tuple", arguments.get(index..).unwrap_or_default()))
                }
                _ => continue,
            });
        }
        Some((class, bindings))
    }

    /// The arguments with which `kind` derives from `base`.
    pub(super) fn as_base(&self, kind: Type<'a>, base: &str) -> Option<&'a [Type<'a>]> {
        self.derivation(kind.meaning(), base, 0)
    }

    fn derivation(&self, kind: Type<'a>, base: &str, depth: u32) -> Option<&'a [Type<'a>]> {
        match kind {
            Type::Named(name, arguments) if name == base => return Some(arguments),
            Type::Named(name, _) if self.descends(name, base, depth) => {}
            _ => return None,
        }
        let (class, bindings) = self.view(kind)?;
        let parent = class.bases.iter().rev().find(|parent| self.descends(parent.head(), base, depth + 1))?;
        self.derivation(parent.substituted(self.state.arena, &bindings).meaning(), base, depth + 1)
    }

    pub(super) fn descends(&self, name: &str, base: &str, depth: u32) -> bool {
        let inherits =
            |class: Class<'a>| class.bases.iter().any(|parent| self.descends(parent.head(), base, depth + 1));
        name == base || (depth < MAX_ANCESTORS && self.class(name).is_some_and(inherits))
    }

    /// The members of `kind` in the target version, its own first.
    pub(super) fn members(&self, kind: Type<'a>) -> Vec<Inherited<'a>> {
        let kind = match kind.meaning().widened() {
            Type::Rigid(name) => self.type_variable(name).bound.unwrap_or(Type::Any).meaning(),
            other => other,
        };
        let (mut members, mut owners, mut next) = (Vec::<Inherited<'a>>::new(), vec![kind], 0);
        while let Some(&owner) = owners.get(next).filter(|_| next < 2 * MAX_ANCESTORS as usize) {
            next += 1;
            let Some((class, bindings)) = self.view(owner) else { continue };
            let nearer = members.len();
            for member in class.members.iter().filter(|member| member.versions.contains(self.target)) {
                if !members[..nearer].iter().any(|(other, _)| other.name == member.name) {
                    members.push((member, owner));
                }
            }
            for base in
                class.bases.iter().filter(|base| !matches!(base.head(), "Iterable" | "Sized" | "Collection"))
            {
                if owners.iter().all(|known| known.head() != base.head()) {
                    owners.push(base.substituted(self.state.arena, &bindings).meaning());
                }
            }
        }
        members
    }

    /// The signature that a member has on `receiver`.
    pub(super) fn signature_on(&self, receiver: Type<'a>, (member, owner): Inherited<'a>) -> Signature<'a> {
        let Some((_, mut bindings)) = self.view(owner) else { return member.signature };
        bindings[0].1 = receiver;
        member.signature.map(self.state.arena, |kind| kind.substituted(self.state.arena, &bindings))
    }
}
