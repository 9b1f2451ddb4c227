//! Types of any shape. They live in an arena, so they are cheap to copy and can be matched as slices.

use bumpalo::Bump;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Type<'a> {
    Any,
    None,
    Never,
    /// As in `tuple[int, ...]` and `Callable[..., int]`.
    Ellipsis,
    /// An instance of a class. Those of `builtins` and `typing` have bare names, the library's others dotted ones.
    Named(&'a str, &'a [Type<'a>]),
    /// A type that is still to be chosen, as in the signature of what is called.
    Variable(&'a str),
    /// A type parameter, as the body of its function or class sees it.
    Rigid(&'a str),
    /// One value, as source text.
    Literal(&'a str),
    Union(&'a [Type<'a>]),
    Callable(&'a [Type<'a>], &'a Type<'a>),
    /// Any number of types in a list: a `TypeVarTuple` or a `ParamSpec`. What it is bound to is a tuple.
    Unpack(&'a Type<'a>),
    /// How a type is spelt, and what that means.
    Alias(&'a Type<'a>, &'a Type<'a>),
}

pub(super) const INT: Type<'static> = Type::Named("int", &[]);
pub(super) const STR: Type<'static> = Type::Named("str", &[]);
pub(super) const BOOL: Type<'static> = Type::Named("bool", &[]);
pub(super) const FLOAT: Type<'static> = Type::Named("float", &[]);
pub(super) const BYTES: Type<'static> = Type::Named("bytes", &[]);

/// What each [`Type::Variable`] has turned out to be.
pub(super) type Bindings<'a> = Vec<(&'a str, Type<'a>)>;

pub(super) fn lookup<'a>(bindings: &[(&'a str, Type<'a>)], name: &str) -> Option<Type<'a>> {
    bindings.iter().find(|binding| binding.0 == name).map(|binding| binding.1)
}

impl<'a> Type<'a> {
    pub(super) fn named(arena: &'a Bump, name: &'a str, arguments: &[Self]) -> Self {
        Self::Named(name, arena.alloc_slice_copy(arguments))
    }

    /// The union of `members`, flat and without repeats.
    pub(super) fn union(arena: &'a Bump, members: &[Self]) -> Self {
        let mut flat = Vec::new();
        for member in members.iter().flat_map(Self::members) {
            if !flat.contains(member) {
                flat.push(*member);
            }
        }
        match flat[..] {
            [] => Self::Never,
            [only] => only,
            _ => Self::Union(arena.alloc_slice_copy(&flat)),
        }
    }

    /// The members of a union, or else the type itself.
    pub(super) fn members(&self) -> &[Self] {
        if let Self::Union(members) = self { members } else { std::slice::from_ref(self) }
    }

    /// The type behind any aliases.
    pub(super) fn meaning(self) -> Self {
        if let Self::Alias(_, meaning) = self { meaning.meaning() } else { self }
    }

    /// The class of a literal. Any other type stays as it is.
    pub(super) fn widened(self) -> Self {
        match self {
            Self::Literal("True" | "False") => BOOL,
            Self::Literal(text) if text.starts_with(['\'', '"']) => STR,
            Self::Literal(text) if text.starts_with('b') => BYTES,
            Self::Literal(_) => INT,
            _ => self,
        }
    }

    /// The name of its class, or nothing if it has none.
    pub(super) fn head(self) -> &'a str {
        match self.meaning() {
            Self::Named(name, _) => name,
            Self::Callable(..) => "Callable",
            _ => "",
        }
    }

    /// Whether `test` holds for this type or a part of it.
    pub(super) fn any(self, test: &mut impl FnMut(Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Named(_, parts) | Self::Union(parts) => parts.iter().any(|part| part.any(test)),
                Self::Callable(parts, last) => parts.iter().any(|part| part.any(test)) || last.any(test),
                Self::Unpack(inner) | Self::Alias(inner, _) => inner.any(test),
                _ => false,
            }
    }

    pub(super) fn is_open(self) -> bool {
        self.any(&mut |part| matches!(part, Self::Variable(_)))
    }

    /// This type with each part for which `new` has an answer replaced.
    pub(super) fn replaced(self, arena: &'a Bump, new: &mut impl FnMut(Self) -> Option<Self>) -> Self {
        if let Some(replacement) = new(self) {
            return replacement;
        }
        let mut list = |parts: &[Self]| {
            let mut result = Vec::with_capacity(parts.len());
            for part in parts {
                match part.replaced(arena, new) {
                    Self::Unpack(&Self::Named("tuple", items)) if !items.contains(&Self::Ellipsis) => {
                        result.extend(items);
                    }
                    other => result.push(other),
                }
            }
            &*arena.alloc_slice_copy(&result)
        };
        match self {
            Self::Named(name, parts @ [_, ..]) => Self::Named(name, list(parts)),
            Self::Union(parts) => Self::union(arena, list(parts)),
            Self::Callable(parts, last) => {
                Self::Callable(list(parts), arena.alloc(last.replaced(arena, new)))
            }
            Self::Unpack(inner) => Self::Unpack(arena.alloc(inner.replaced(arena, new))),
            Self::Alias(spelling, meaning) => Self::Alias(
                arena.alloc(spelling.replaced(arena, new)),
                arena.alloc(meaning.replaced(arena, new)),
            ),
            _ => self,
        }
    }

    pub(super) fn substituted(self, arena: &'a Bump, bindings: &[(&'a str, Self)]) -> Self {
        if bindings.is_empty() || !self.is_open() {
            return self;
        }
        self.replaced(arena, &mut |part| {
            if let Self::Variable(name) = part { lookup(bindings, name) } else { None }
        })
    }
}

/// Reads types as annotations spell them, but with `'a'` for `Literal['a']`. `Self`, `Ts`, and a capital letter
/// with any digits after it are variables.
pub(super) struct Reader<'a> {
    pub(super) rest: &'a str,
    pub(super) arena: &'a Bump,
}

impl<'a> Reader<'a> {
    /// The type that is the whole of `text`.
    pub(super) fn whole(arena: &'a Bump, text: &'a str) -> Option<Type<'a>> {
        let mut reader = Self { rest: text, arena };
        reader.union().filter(|_| reader.rest.is_empty())
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    pub(super) fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let (word, rest) = text.split_at(text.find(|c| " ,:=|[]()".contains(c)).unwrap_or(text.len()));
        self.rest = rest;
        word
    }

    pub(super) fn union(&mut self) -> Option<Type<'a>> {
        let first = self.single()?;
        if !self.eat("|") {
            return Some(first);
        }
        Some(Type::union(self.arena, &[first, self.union()?]))
    }

    /// `[A, B]`
    pub(super) fn list(&mut self) -> Option<&'a [Type<'a>]> {
        let mut items = Vec::new();
        self.eat("[").then_some(())?;
        while !self.eat("]") {
            items.push(self.union()?);
            self.eat(",");
        }
        Some(self.arena.alloc_slice_copy(&items))
    }

    fn single(&mut self) -> Option<Type<'a>> {
        if self.eat("*") {
            return Some(Type::Unpack(self.arena.alloc(self.single()?)));
        }
        let text = self.rest.trim_start();
        if let Some(content) = text.strip_prefix('\'').or_else(|| text.strip_prefix("b'")) {
            self.rest = content.split_once('\'')?.1;
            return Some(Type::Literal(&text[..text.len() - self.rest.len()]));
        }
        let word = self.word();
        Some(match word.as_bytes() {
            [] => return None,
            b"Any" => Type::Any,
            b"None" => Type::None,
            b"Never" => Type::Never,
            b"..." => Type::Ellipsis,
            b"True" | b"False" | [b'-' | b'0'..=b'9', ..] => Type::Literal(word),
            b"Self" | b"Ts" | [b'A'..=b'Z'] | [b'A'..=b'Z', b'0'..=b'9', ..] => Type::Variable(word),
            b"Callable" if self.eat("[") => {
                let parameters = if self.eat("...") { &[Type::Ellipsis] } else { self.list()? };
                self.eat(",");
                let returns = self.union()?;
                self.eat("]").then(|| Type::Callable(parameters, self.arena.alloc(returns)))?
            }
            _ => Type::Named(word, if self.rest.starts_with('[') { self.list()? } else { &[] }),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_pack_is_spliced_and_a_union_stays_flat() {
        let arena = Bump::new();
        let read = |text| Reader::whole(&arena, text).unwrap();
        let bindings = [("Ts", read("tuple[int, 'a']")), ("T", read("str | None"))];
        assert_eq!(
            read("Callable[[*Ts, T], T | None]").substituted(&arena, &bindings),
            read("Callable[[int, 'a', str | None], str | None]")
        );
    }

    #[test]
    fn what_is_no_type_is_not_read() {
        for text in ["", "list[int", "int str", "int |", "'a"] {
            assert_eq!(Reader::whole(&Bump::new(), text), None, "{text}");
        }
    }
}
