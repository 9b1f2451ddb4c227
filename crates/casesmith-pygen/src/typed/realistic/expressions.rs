//! Expressions of a given type, and of any type.

use casesmith_choice::Label;

use super::Builder;
use super::filling::{Goal, atom};
use super::names::words;
use super::relations::Domain;
use super::scope::{Variable, can};
use crate::precedence::Precedence;
use crate::typed::code::Code;
use crate::typed::types::{BOOL, Bindings, INT, STR, Type, lookup};

const EXPRESSION: Label = Label::new("realistic expression");

/// The weight of an expression with operands, by its depth.
const COMPOUND: [u32; 3] = [30, 7, 2];

type Production = for<'a> fn(&mut Builder<'a>, Type<'a>) -> Option<Code>;

const PRODUCTIONS: &[(u32, Production)] = &[
    (14, |builder, kind| builder.expression_from("value", Some(kind))),
    (10, |builder, kind| builder.member_for(kind)),
    (10, |builder, kind| builder.own_call_for(kind)),
    (6, |builder, kind| builder.library_call_for(kind)),
];

impl<'a> Builder<'a> {
    /// Writes what is meant for something named `hint`.
    pub(super) fn hinted<T>(&mut self, hint: &'a str, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.state.hint, hint);
        let result = write(self);
        self.state.hint = outer;
        result
    }

    /// Writes an expression's parts, in a span and one level deeper.
    fn nested<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        self.source.open(EXPRESSION);
        self.nodes += 2;
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        self.source.close();
        result
    }

    fn compound_weight(&self) -> u32 {
        if self.is_full() { 0 } else { COMPOUND.get(self.depth as usize - 1).copied().unwrap_or(0) }
    }

    pub(super) fn expression(&mut self, kind: Type<'a>) -> Code {
        if matches!(kind.meaning(), Type::Any | Type::Named("object", _)) {
            return self.any_expression("").0;
        }
        self.nested(|builder| {
            if let Some(code) = builder.unusual(kind) {
                return code;
            }
            let is_exact = matches!(kind, Type::None | Type::Literal(_));
            let (literal, name) = match kind {
                _ if is_exact => return builder.literal(kind),
                Type::Named("bool", _) => (8, 14),
                Type::Named(class @ ("int" | "str"), _)
                    if words(class, builder.state.hint).is_some() && !builder.state.hint.is_empty() =>
                {
                    (60, 24)
                }
                Type::Named("int" | "str" | "float" | "bytes", _) => (14, 30),
                _ => (7, 50),
            };
            let code = match builder.source.weighted(&[literal, name, builder.compound_weight()]) {
                0 => None,
                1 => builder
                    .name(kind)
                    .or_else(|| builder.source.flip(0.3).then(|| builder.compound(kind)).flatten()),
                _ => builder.compound(kind).or_else(|| builder.name(kind)),
            };
            code.unwrap_or_else(|| builder.literal(kind))
        })
    }

    /// Now and then, an awkward or a wrong expression.
    fn unusual(&mut self, kind: Type<'a>) -> Option<Code> {
        if self.depth > 3 || self.is_full() {
            return None;
        }
        if self.is_awkward(1.0) {
            return self.expression_from("awkward", Some(kind));
        }
        if self.slips(1.0) {
            return self.expression_from("wrong", Some(kind));
        }
        let rate = self.state.style.forward_references;
        (self.can(can::FUNCTION) && self.source.flip(rate / 2.0) && self.is_portable(kind))
            .then(|| self.late_variable(kind))
    }

    /// A variable of the module that is assigned only after the function that uses it.
    fn late_variable(&mut self, kind: Type<'a>) -> Code {
        let stem = self.stem(kind);
        let name = self.fresh_global(&if self.state.style.habit("constants", 2) == 1 {
            stem.to_uppercase()
        } else {
            stem
        });
        let variable = Variable { level: 0, is_late: true, is_used: true, ..self.variable_here(name, kind) };
        self.state.late.push(variable);
        self.state.globals.push(variable);
        atom(name)
    }

    pub(super) fn name(&mut self, kind: Type<'a>) -> Option<Code> {
        let is_waiting = |variable: &Variable<'a>| variable.kind == Type::Any && !variable.is_used;
        let takes_any = self.source.flip(if self.state.variables.iter().rev().take(4).any(is_waiting) {
            0.6
        } else {
            0.08
        });
        let fits = |builder: &Self, variable: &Variable<'a>| {
            (takes_any && variable.kind == Type::Any) || builder.conforms(variable.kind, kind)
        };
        self.variable(fits).map(|variable| atom(variable.name))
    }

    fn compound(&mut self, wanted: Type<'a>) -> Option<Code> {
        if self.compound_weight() == 0 {
            return None;
        }
        let keeps =
            matches!(wanted.meaning(), Type::Union(_) | Type::Named("Iterable", _)) && self.source.flip(0.4);
        let kind = if keeps { wanted.meaning() } else { self.concrete(wanted) };
        if kind == BOOL && self.source.flip(0.6) {
            return Some(self.test(false));
        }
        let latest = self.state.latest;
        let mut weights: Vec<u32> = PRODUCTIONS.iter().map(|entry| entry.0).collect();
        while let Some(index) =
            self.choose(&weights).filter(|_| !matches!(kind, Type::None | Type::Literal(_)))
        {
            if let Some(code) = PRODUCTIONS[index].1(self, kind) {
                return Some(code);
            }
            (weights[index], self.state.latest) = (0, latest);
        }
        None
    }

    /// One member of a union, or a class for an abstract type.
    pub(super) fn concrete(&mut self, kind: Type<'a>) -> Type<'a> {
        let arena = self.state.arena;
        match kind {
            Type::Alias(Type::Named("Self", _), _) => kind,
            Type::Alias(_, &meaning) => self.concrete(meaning),
            Type::Union(members) => {
                let weight = |member: &Type<'a>| match *member {
                    Type::None => 2,
                    Type::Named("bytes" | "int", _) if members.contains(&STR) => 1,
                    Type::Named("str", _) | Type::Literal(_) => 8,
                    _ => 5,
                };
                let index = self.source.weighted(&members.iter().map(weight).collect::<Vec<_>>());
                self.concrete(members[index])
            }
            Type::Named(name @ ("Iterable" | "Collection" | "Container" | "Sequence"), items @ &[item]) => {
                let is_hashable = name != "Sequence" && self.admits("K", item);
                match self.source.weighted(&[8, 2, u32::from(is_hashable), u32::from(name == "Iterable")]) {
                    0 => Type::Named("list", items),
                    1 => Type::named(arena, "tuple", &[item, Type::Ellipsis]),
                    2 => Type::Named("set", items),
                    _ => Type::Named("Iterator", items),
                }
            }
            Type::Named("MutableSequence", items) => Type::Named("list", items),
            Type::Named("Mapping" | "MutableMapping", items) => Type::Named("dict", items),
            Type::Named("AbstractSet" | "MutableSet", items) => Type::Named("set", items),
            Type::Named("Awaitable", &[result]) => {
                Type::named(arena, "Coroutine", &[Type::Any, Type::Any, result])
            }
            Type::Named("Sized", _) => {
                *self.source.pick(&[STR, Type::Named("list", &[INT]), Type::Named("list", &[STR])])
            }
            _ => kind,
        }
    }

    /// An expression whose type the variable `admitted` may stand for, and that type. It tends to be about what is
    /// in scope.
    pub(super) fn any_expression(&mut self, admitted: &str) -> (Code, Type<'a>) {
        let found = self.nested(|builder| {
            let compound = builder.compound_weight();
            match builder.source.weighted(&[12, 30, compound / 2]) {
                0 => None,
                1 => {
                    let variable = builder.variable(|builder, it| {
                        it.signature.is_none() && builder.admits(admitted, it.kind)
                    })?;
                    let code = builder.unusual(variable.kind).unwrap_or_else(|| atom(variable.name));
                    Some((code, variable.kind))
                }
                _ => builder.any_member(false).filter(|(_, kind)| builder.admits(admitted, *kind)),
            }
        });
        found.unwrap_or_else(|| {
            let kind = if Domain::of(admitted) == Domain::Free && !self.source.flip(0.35) {
                self.shape("scalar")
            } else {
                self.draw_for(admitted)
            };
            let kind = match kind {
                Type::Any | Type::Named("object", _) => STR,
                kind => kind,
            };
            (self.expression(kind), kind)
        })
    }

    /// An expression that fits `pattern`, whose open variables it settles.
    pub(super) fn operand(&mut self, pattern: Type<'a>, bindings: &mut Bindings<'a>, hint: &'a str) -> Code {
        let kind = pattern.substituted(self.state.arena, bindings);
        self.hinted(hint, |builder| {
            if let Type::Variable(name) = kind
                && lookup(bindings, name).is_none()
            {
                let (code, kind) = builder.any_expression(name);
                bindings.push((name, kind.widened()));
                return code;
            }
            if kind.is_open()
                && builder.source.flip(0.85)
                && let Some(variable) =
                    builder.variable(|builder, variable| builder.conforms(variable.kind, kind))
            {
                let mut found = Vec::new();
                builder.fits(variable.kind, kind, &mut found);
                bindings.extend(
                    found.into_iter().filter(|found| kind.any(&mut |part| part == Type::Variable(found.0))),
                );
                let kind = builder.closed(kind, bindings);
                return builder
                    .nested(|builder| builder.unusual(kind))
                    .unwrap_or_else(|| atom(variable.name));
            }
            let kind = builder.closed(kind, bindings);
            builder.expression(kind)
        })
    }

    /// A condition, mostly about a variable. Unless it `may_be_truthy`, it is a `bool`.
    pub(super) fn test(&mut self, may_be_truthy: bool) -> Code {
        self.nested(|builder| {
            let subject = match builder.source.weighted(&[1, 14, builder.compound_weight().min(3)]) {
                0 => None,
                1 => builder
                    .variable(|_, it| it.kind.head() != "Callable" && it.name != "self")
                    .map(|it| (atom(it.name), it.kind)),
                // A condition may put it in a comprehension.
                _ => builder.inline(|builder| builder.any_member(false)),
            };
            let is_deep = builder.depth > 4 || builder.is_full();
            let section = if may_be_truthy && builder.depth < 3 && builder.source.flip(0.3) {
                "truthy"
            } else {
                "test"
            };
            let about = subject
                .filter(|_| !is_deep)
                .and_then(|(code, kind)| builder.expression_toward(section, Goal::Takes(&code, kind)));
            about
                .or_else(|| if is_deep { None } else { builder.expression_from("circumstance", None) })
                .unwrap_or_else(|| builder.literal(BOOL))
        })
    }

    /// The items of a display.
    pub(super) fn items(&mut self, kind: Type<'a>, hint: &'a str) -> Vec<String> {
        let mut items = Vec::new();
        let most = if self.depth > 4 || self.is_full() { 1 } else { 6 };
        while items.len() < most {
            let more = if items.is_empty() {
                1.0
            } else {
                0.75 / f64::from(self.depth.max(1)).sqrt() / (items.len() as f64).sqrt()
            };
            let write = |builder: &mut Self| {
                let is_starred = builder.depth < 3 && builder.is_awkward(1.0);
                items.push(if is_starred {
                    builder.starred(kind)
                } else {
                    builder.hinted(hint, |builder| builder.expression(kind).text)
                });
            };
            if !self.another("item", more, write) {
                break;
            }
        }
        items
    }

    /// `*items`
    pub(super) fn starred(&mut self, item: Type<'a>) -> String {
        format!("*{}", self.expression(Type::named(self.state.arena, "list", &[item])).at(Precedence::Unary))
    }
}
