//! Types as source text, in the spelling that the author is used to.

use super::Builder;
use super::classes::{Form, Status};
use super::generics::Arity;
use super::names::capitalized;
use crate::typed::library::{LIBRARY, Openness};
use crate::typed::types::Type;

/// Where a type is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    /// It is evaluated, so a class that is not yet defined has to be quoted.
    Evaluated,
    /// In a string, or in an annotation that is postponed.
    Deferred,
}

impl<'a> Builder<'a> {
    pub(super) fn annotation(&mut self, kind: Type<'a>) -> String {
        if self.slips(1.0)
            && let Some(wrong) = self.expression_from("wrong-annotation", None)
        {
            return wrong.text;
        }
        let is_forward = kind.any(&mut |part| self.is_forward(part));
        let is_quoted = (is_forward && self.state.style.quotes_whole && !self.state.style.postpones)
            || self.is_awkward(0.5);
        let place = if is_quoted || self.state.style.postpones { Place::Deferred } else { Place::Evaluated };
        self.state.imports.in_annotation = true;
        let text = self.spell(kind, place);
        self.state.imports.in_annotation = false;
        if is_quoted { format!("\"{}\"", text.replace('"', "'")) } else { text }
    }

    /// A type where it is an ordinary expression: as a base, a bound or the value of an alias.
    pub(super) fn spell_now(&mut self, kind: Type<'a>) -> String {
        self.spell(kind, Place::Evaluated)
    }

    pub(super) fn spell_all(&mut self, kinds: &[Type<'a>]) -> String {
        self.spell_list(kinds, Place::Evaluated)
    }

    /// The value of a `type` statement.
    pub(super) fn spell_lazily(&mut self, kind: Type<'a>) -> String {
        self.spell(kind, Place::Deferred)
    }

    /// The class of `kind`, as `isinstance` takes it.
    pub(super) fn runtime_class(&mut self, kind: Type<'a>) -> String {
        match kind.meaning().widened() {
            Type::Union(members) => {
                let mut classes: Vec<String> =
                    members.iter().map(|&member| self.runtime_class(member)).collect();
                classes.dedup();
                if classes.len() == 1 { classes.remove(0) } else { format!("({})", classes.join(", ")) }
            }
            Type::None => "type(None)".to_owned(),
            plain if !self.is_usable(plain) => "object".to_owned(),
            Type::Named(name, _) if self.own(name).is_some_and(|own| own.form == Form::TypedDict) => {
                "dict".to_owned()
            }
            Type::Named(name, _)
                if LIBRARY.classes.get(name).is_none_or(|known| known.openness != Openness::Hidden) =>
            {
                self.class_name(name, false).to_owned()
            }
            _ => "object".to_owned(),
        }
    }

    fn is_forward(&self, kind: Type<'a>) -> bool {
        matches!(kind, Type::Named(name, _) if self.own(name).is_some_and(|own| matches!(own.status, Status::Planned | Status::Open)))
    }

    fn spell_list(&mut self, kinds: &[Type<'a>], place: Place) -> String {
        kinds.iter().map(|&kind| self.spell(kind, place)).collect::<Vec<_>>().join(", ")
    }

    fn spell(&mut self, kind: Type<'a>, place: Place) -> String {
        self.nodes += 2;
        match kind {
            Type::Any | Type::Variable(_) => self.typing("Any").to_owned(),
            Type::None => "None".to_owned(),
            Type::Never => {
                self.typing(["NoReturn", "Never"][self.state.style.habit("Never", 2) as usize]).to_owned()
            }
            Type::Ellipsis => "...".to_owned(),
            Type::Rigid(name) => self.spell_rigid(name).to_owned(),
            Type::Alias(&spelling, _) => self.spell(spelling, place),
            Type::Literal(_) => self.spell_union(&[kind], place),
            Type::Union(members) => self.spell_union(members, place),
            Type::Unpack(&Type::Rigid(name)) if self.type_variable(name).arity == Arity::Parameters => {
                self.spell_rigid(name).to_owned()
            }
            Type::Unpack(&inner) if self.target.at_least(11) && self.state.style.habit("Unpack", 3) < 2 => {
                format!("*{}", self.spell(inner, place))
            }
            Type::Unpack(&inner) => format!("{}[{}]", self.typing("Unpack"), self.spell(inner, place)),
            Type::Callable(parameters, &returns) => {
                let (class, parameters) =
                    (self.class_name("Callable", true), self.spell_parameters(parameters, place));
                format!("{class}[{parameters}, {}]", self.spell(returns, place))
            }
            Type::Named(..) if place == Place::Evaluated && self.is_forward(kind) => {
                let was = std::mem::replace(&mut self.state.imports.in_annotation, true);
                let text = self.spell(kind, Place::Deferred).replace('"', "'");
                self.state.imports.in_annotation = was;
                format!("\"{text}\"")
            }
            Type::Named(name, arguments) => self.spell_instance(name, arguments, place),
        }
    }

    fn spell_instance(&mut self, name: &'a str, arguments: &'a [Type<'a>], place: Place) -> String {
        if LIBRARY
            .classes
            .get(name)
            .is_some_and(|known| known.openness == Openness::Hidden || !known.versions.contains(self.target))
        {
            return self.typing("Any").to_owned();
        }
        let last = self.own(name).and_then(|own| {
            Some((own.class.parameters.len().checked_sub(1)?, *own.class.parameters.last()?))
        });
        let inside = match (name, arguments, last) {
            ("Annotated", &[inner, Type::Literal(note)], _) => {
                format!("{}, {}", self.spell(inner, place), note.replace('\'', "\""))
            }
            (_, _, Some((start, Type::Unpack(Type::Variable(pack)))))
                if self.type_variable(pack).arity == Arity::Parameters =>
            {
                let (fixed, rest) = arguments.split_at(start.min(arguments.len()));
                let parts = [self.spell_list(fixed, place), self.spell_parameters(rest, place)];
                parts[usize::from(fixed.is_empty())..].join(", ")
            }
            ("tuple", [], _) | (_, [], Some(_)) => "()".to_owned(),
            // Most of the library's classes cannot be subscripted when the program runs.
            (_, [] | [Type::Any], _) if arguments.is_empty() || name.contains('.') => {
                return self.class_name(name, false).to_owned();
            }
            _ => self.spell_list(arguments, place),
        };
        format!("{}[{inside}]", self.class_name(name, true))
    }

    fn spell_parameters(&mut self, parameters: &[Type<'a>], place: Place) -> String {
        let is_specification = matches!(parameters.last(), Some(Type::Unpack(Type::Rigid(name))) if self.type_variable(name).arity == Arity::Parameters);
        let list = self.spell_list(parameters, place);
        match parameters {
            [Type::Ellipsis] => list,
            [_] if is_specification => list,
            _ if is_specification => format!("{}[{list}]", self.typing("Concatenate")),
            _ => format!("[{list}]"),
        }
    }

    fn spell_union(&mut self, members: &[Type<'a>], place: Place) -> String {
        let (literals, others): (Vec<Type<'a>>, Vec<Type<'a>>) =
            members.iter().partition(|it| matches!(it, Type::Literal(_)));
        let values = literals.iter().filter_map(|it| {
            if let Type::Literal(text) = it { Some(text.replace('\'', "\"")) } else { None }
        });
        let values: Vec<String> = values.collect();
        let per_literal = if self.state.style.habit("Literal", 6) == 5 { 1 } else { values.len().max(1) };
        let mut parts: Vec<String> = values
            .chunks(per_literal)
            .map(|some| format!("{}[{}]", self.typing("Literal"), some.join(", ")))
            .collect();
        parts.extend(others.iter().map(|&member| self.spell(member, place)));
        if members.len() > 1 && self.slips(4.0) {
            parts.insert(0, self.source.pick(&parts).clone());
        }
        let has_no_operator = place == Place::Evaluated
            && (!self.target.at_least(10) || parts.iter().any(|part| part.starts_with('"')));
        match &parts[..] {
            [only] => only.clone(),
            _ if !self.state.style.old_unions && !has_no_operator => parts.join(" | "),
            [first, none] if none == "None" => format!("{}[{first}]", self.typing("Optional")),
            _ => format!("{}[{}]", self.typing("Union"), parts.join(", ")),
        }
    }

    /// `is_subscripted` picks `List` over `list`, for an author who writes so.
    pub(super) fn class_name(&mut self, name: &'a str, is_subscripted: bool) -> &'a str {
        if let Some(own) = self.own(name) {
            return self.own_name(own.module, name);
        }
        let is_old = self.state.style.old_classes || !self.target.at_least(9);
        let module = LIBRARY.classes.get(name).map(|known| known.module);
        match name {
            "frozenset" if is_old && is_subscripted => self.typing("FrozenSet"),
            "list" | "dict" | "set" | "tuple" | "type" if is_old && is_subscripted => {
                self.typing(self.keep(&capitalized(name)))
            }
            _ if module == Some("builtins") => name,
            _ if name.contains('.') => self.reference(name),
            "Callable" | "Iterable" | "Iterator" | "Sequence" | "Mapping" | "MutableMapping"
            | "Collection" | "Awaitable" | "Coroutine" | "Generator" | "AsyncIterator" | "AsyncIterable"
            | "AsyncGenerator" | "Sized"
                if !is_old && self.state.style.habit("collections.abc", 3) < 2 =>
            {
                self.imported("collections.abc", name)
            }
            _ => self.typing(name),
        }
    }
}
