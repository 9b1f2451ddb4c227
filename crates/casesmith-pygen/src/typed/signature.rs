//! What functions take and give, and what classes and modules hold.

use bumpalo::Bump;

use super::types::{Reader, Type};
use crate::Version;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    Positional,
    Either,
    /// `*args`
    Star,
    Keyword,
    /// `**kwargs`
    DoubleStar,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Parameter<'a> {
    pub(super) name: &'a str,
    /// [`Type::Ellipsis`] if it has no annotation.
    pub(super) kind: Type<'a>,
    pub(super) passing: Passing,
    pub(super) is_optional: bool,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Signature<'a> {
    pub(super) parameters: &'a [Parameter<'a>],
    pub(super) returns: Type<'a>,
}

impl<'a> Signature<'a> {
    /// That of an attribute, or of a function with no parameters.
    pub(super) const fn giving(returns: Type<'a>) -> Self {
        Self { parameters: &[], returns }
    }

    /// Reads `(a: int, /, b: str=, *, c: T) -> T`, where `=` marks a default. A bare type gives [`Self::giving`].
    pub(super) fn read(arena: &'a Bump, text: &'a str) -> Option<Self> {
        let mut reader = Reader { rest: text, arena };
        let (mut parameters, mut usual) = (Vec::<Parameter<'a>>::new(), Passing::Either);
        if reader.eat("(") {
            while !reader.eat(") ->") {
                let word = reader.word();
                let name = word.trim_start_matches('*');
                let passing = [usual, Passing::Star, Passing::DoubleStar][(word.len() - name.len()).min(2)];
                if passing == Passing::Star {
                    usual = Passing::Keyword;
                }
                match word {
                    "" => return None,
                    "*" => {}
                    "/" => {
                        for parameter in &mut parameters {
                            parameter.passing = Passing::Positional;
                        }
                    }
                    _ => {
                        let kind = if reader.eat(":") { reader.union()? } else { Type::Ellipsis };
                        parameters.push(Parameter { name, kind, passing, is_optional: reader.eat("=") });
                    }
                }
                reader.eat(",");
            }
        }
        let returns = Reader::whole(arena, reader.rest)?;
        Some(Self { parameters: arena.alloc_slice_copy(&parameters), returns })
    }

    pub(super) fn map(self, arena: &'a Bump, mut new: impl FnMut(Type<'a>) -> Type<'a>) -> Self {
        let parameters = self.parameters.iter().map(|old| Parameter { kind: new(old.kind), ..*old });
        Self { parameters: arena.alloc_slice_fill_iter(parameters), returns: new(self.returns) }
    }

    /// The type of the function as a value.
    pub(super) fn callable(self, arena: &'a Bump) -> Type<'a> {
        let needed = self.parameters.iter().filter(|parameter| !parameter.is_optional);
        let kinds: Vec<_> = needed
            .filter_map(|parameter| match (parameter.passing, parameter.kind) {
                (Passing::Keyword, _) => Some(Type::Never),
                (Passing::Positional | Passing::Either, kind) | (Passing::Star, kind @ Type::Unpack(_)) => {
                    Some(kind)
                }
                _ => None,
            })
            .collect();
        Type::Callable(arena.alloc_slice_copy(&kinds), arena.alloc(self.returns))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A module's function, or a static or class method.
    Function,
    /// A module's or a class's value.
    Constant,
    Constructor,
    Method,
    /// A method that a subclass has to define.
    Required,
    Field,
    Property,
    /// A key of a `TypedDict`.
    Key,
}

impl Role {
    pub(super) fn is_called(self) -> bool {
        matches!(self, Self::Function | Self::Constructor | Self::Method | Self::Required)
    }
}

/// The first and the last minor version that have something.
#[derive(Debug, Clone, Copy)]
pub(super) struct Versions(pub(super) u8, pub(super) u8);

impl Versions {
    pub(super) const ALL: Self = Self(0, u8::MAX);

    pub(super) fn contains(self, version: Version) -> bool {
        (self.0..=self.1).contains(&version.minor())
    }

    pub(super) fn within(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.min(other.1))
    }
}

/// One overload of something that a class or a module holds. A method's signature leaves `self` out.
#[derive(Debug, Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) name: &'a str,
    pub(super) role: Role,
    pub(super) signature: Signature<'a>,
    /// How likely a person is to write it.
    pub(super) weight: u32,
    pub(super) versions: Versions,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Class<'a> {
    /// Its name in a [`Type::Named`].
    pub(super) name: &'a str,
    /// Variables, of which the last may be unpacked. The bases and the members are in terms of them.
    pub(super) parameters: &'a [Type<'a>],
    pub(super) bases: &'a [Type<'a>],
    pub(super) members: &'a [Member<'a>],
}

impl<'a> Class<'a> {
    pub(super) fn instance(&self) -> Type<'a> {
        Type::Named(self.name, self.parameters)
    }
}
