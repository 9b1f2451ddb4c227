//! Statements that bind and change variables. After each, every value is within its type's limit.

use super::builder::{Access, Builder};
use super::types::{MAX_ITEMS, Type};
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;

/// What has to go with a change to a container.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Care {
    None,
    /// It adds an item.
    NeedsRoom,
    NeedsItem,
}

/// Changes to the container `$`, whose items or keys are `@K` and whose values are `@V`.
const LIST_CHANGES: &[(&str, Care)] = &[
    ("$.append(`@K`)", Care::NeedsRoom),
    ("$.insert(`int:index`, `@K`)", Care::NeedsRoom),
    ("$[-1] = `@K`", Care::NeedsItem),
    ("$.pop()", Care::NeedsItem),
    ("$[1:2] = [`@K`]", Care::NeedsRoom),
    ("$.reverse()", Care::None),
    ("$.sort(reverse=`bool`)", Care::None),
    ("del $[`int:small`:]", Care::None),
    ("del $[0]", Care::NeedsItem),
];
const SET_CHANGES: &[(&str, Care)] = &[
    ("$.add(`@K`)", Care::NeedsRoom),
    ("$.discard(`@K`)", Care::None),
    ("$.intersection_update(`list[@K]`)", Care::None),
];
const DICT_CHANGES: &[(&str, Care)] = &[
    ("$[`@K`] = `@V`", Care::NeedsRoom),
    ("$.setdefault(`@K`, `@V`)", Care::NeedsRoom),
    ("$.pop(`@K`, None)", Care::None),
    ("$.popitem()", Care::NeedsItem),
    ("del $[min($)]", Care::NeedsItem),
];

/// An augmented assignment's type, its operator and operand, and what then cuts the variable down again.
const AUGMENTED: &[(Type, &str, Option<&str>)] = &[
    (Type::Int, "+= `int`", Some("$ %= 1000003")),
    (Type::Int, "-= `int`", Some("$ %= 2 ** 64")),
    (Type::Int, "*= `int`", Some("$ &= 2 ** 63 - 1")),
    (Type::Int, "^= `int`", Some("$ &= 65535")),
    (Type::Int, "|= `int:small`", None),
    (Type::Int, "//= `int:positive`", None),
    (Type::Int, "%= `int:nonzero`", None),
    (Type::Int, ">>= `int:small`", None),
    (Type::Int, "<<= `int:small`", Some("$ %= 2 ** 66")),
    (Type::Int, "**= 2", Some("$ %= 1009")),
    (Type::Float, "+= `float`", Some("$ %= 1e6")),
    (Type::Float, "*= `float`", Some("$ %= 1e6")),
    (Type::Float, "/= `float:divisor`", None),
    (Type::Bool, "^= `bool`", None),
    (Type::Str, "+= `str`", Some("$ = $[-24:]")),
    (Type::Bytes, "+= `bytes`", Some("$ = $[-24:]")),
    (Type::List(&Type::Int), "+= `list[int]`", Some("$[:] = $[-12:]")),
    (Type::List(&Type::Str), "*= `int:small`", Some("$[:] = $[:12]")),
    (Type::Set(&Type::Int), "-= `set[int]`", None),
];

impl Builder<'_> {
    /// Writes `name: kind = value` with a fresh name, and returns the name.
    pub(super) fn declare_as(&mut self, kind: Type, value: &str, access: Access) -> String {
        let name = self.fresh(kind.stem());
        self.line(&format!("{name}: {} = {value}", self.annotation(kind)));
        self.declare(&name, kind, access);
        name
    }

    pub(super) fn declaration(&mut self) -> Option<()> {
        let kind = self.any_type(|_| true);
        let access = match kind {
            // A function that could be rebound could be made to call itself.
            Type::Callable => Access::ReadOnly,
            _ if kind.is_container() => Access::Mutable,
            _ => Access::Assignable,
        };
        let value = match kind {
            Type::List(_) if self.source.flip(0.15) => "[]".to_owned(),
            Type::Dict(..) if self.source.flip(0.15) => "{}".to_owned(),
            _ => self.owned(kind),
        };
        self.declare_as(kind, &value, access);
        Some(())
    }

    /// A value that, if it is a container, nothing else refers to.
    fn owned(&mut self, kind: Type) -> String {
        let value = self.value(kind);
        let is_display = value.precedence == Precedence::Primary && is_one_display(&value.text);
        if kind.is_container() && !is_display {
            self.spend(5);
            return format!("{}.copy()", value.receiver());
        }
        value.text
    }

    pub(super) fn assignment(&mut self) -> Option<()> {
        let variable = self.variable(Self::can_assign)?;
        let value = self.owned(variable.kind);
        let twin = self.variable(|builder, other| {
            other.kind == variable.kind
                && other.kind.is_scalar()
                && other.name != variable.name
                && builder.can_assign(other)
        });
        let name = &variable.name;
        let twin = twin.map(|twin| (twin.name, self.source.below(4)));
        self.line(&match twin {
            Some((twin, 2)) => format!("{name} = {twin} = {value}"),
            Some((twin, 3)) => format!("{name}, {twin} = {twin}, {value}"),
            _ => format!("{name} = {value}"),
        });
        self.mix(name, variable.kind);
        Some(())
    }

    pub(super) fn augmented_assignment(&mut self) -> Option<()> {
        let fits = |kind| AUGMENTED.iter().filter(move |entry| entry.0 == kind);
        let variable = self
            .variable(|builder, variable| builder.can_assign(variable) && fits(variable.kind).count() > 0)?;
        let &(_, change, cut) = self.one_of(&fits(variable.kind).collect::<Vec<_>>())?;
        let change = self.fill(change).text;
        self.line(&format!("{} {change}", variable.name));
        if let Some(cut) = cut {
            self.line(&cut.replace('$', &variable.name));
        }
        self.mix(&variable.name, variable.kind);
        Some(())
    }

    /// `a, b = pair`, `first, *rest = items`
    pub(super) fn unpacking(&mut self) -> Option<()> {
        let (template, first, second) = *self.source.pick(&[
            ("$1, $2 = `tuple[int, str]`", Type::Int, Type::Str),
            ("[$1, $2] = `tuple[int, int]`", Type::Int, Type::Int),
            ("$1, *$2 = `list[int]:nonempty`", Type::Int, Type::List(&Type::Int)),
            ("(*$2, $1) = `list[str]:nonempty`", Type::Str, Type::List(&Type::Str)),
        ]);
        self.spend(3);
        let line = self.fill(template).text;
        let names = [first, second].map(|kind| self.bind(kind));
        if second.is_container() {
            // mypy cannot infer the type of a rest that it can see to be empty.
            self.line(&format!("{}: {}", names[1], self.annotation(second)));
        }
        self.line(&line.replace("$1", &names[0]).replace("$2", &names[1]));
        Some(())
    }

    pub(super) fn mutation(&mut self) -> Option<()> {
        let variable = self.variable(|builder, variable| {
            variable.access == Access::Mutable && builder.can_assign(variable)
        })?;
        let (changes, key, value) = match variable.kind {
            Type::List(item) => (LIST_CHANGES, item, item),
            Type::Set(item) => (SET_CHANGES, item, item),
            Type::Dict(key, value) => (DICT_CHANGES, key, value),
            _ => return None,
        };
        let possible: Vec<_> =
            changes.iter().filter(|change| self.has(Feature::Del) || !change.0.starts_with("del")).collect();
        let &(template, care) = self.one_of(&possible)?;
        if template.starts_with("del") {
            self.uses(Feature::Del);
        }
        self.spend(6);
        let name = &variable.name;
        let line = self
            .fill(&template.replace("@K", key.name()).replace("@V", value.name()).replace('$', name))
            .text;
        match care {
            Care::None => self.line(&line),
            Care::NeedsRoom => {
                self.suite(&format!("if len({name}) < {MAX_ITEMS}"), |builder| builder.line(&line));
            }
            Care::NeedsItem => self.suite(&format!("if {name}"), |builder| builder.line(&line)),
        }
        Some(())
    }

    /// A variable that is deleted after its one use, before any function can capture it.
    pub(super) fn temporary(&mut self) -> Option<()> {
        let kind = self.any_type(Type::is_scalar);
        let (name, value) = (self.fresh("temporary"), self.value(kind));
        self.line(&format!("{name} = {}", value.text));
        self.declare_as(kind, &name, Access::Assignable);
        self.line(&format!("del {name}"));
        Some(())
    }

    /// An assertion that holds and has no effects, so that `-O` changes nothing. It checks the limits.
    pub(super) fn assertion(&mut self) -> Option<()> {
        let variable = self.variable(|_, variable| variable.kind.limit() > 0)?;
        let (name, limit) = (&variable.name, variable.kind.limit());
        self.line(&match variable.kind {
            Type::Int | Type::Float => format!("assert abs({name}) <= 2 ** {limit}"),
            _ => format!("assert len({name}) <= {limit}, 'too long'"),
        });
        Some(())
    }

    /// `type Alias = list[int]`, and a variable of that type.
    pub(super) fn type_alias(&mut self) -> Option<()> {
        let kind = self.any_type(|kind| kind != Type::Callable);
        let (alias, name) = (self.fresh("Alias"), self.fresh(kind.stem()));
        self.line(&format!("type {alias} = {}", self.annotation(kind)));
        let Code { text, .. } = self.value(kind);
        self.line(&format!("{name}: {alias} = {text}"));
        self.declare(&name, kind, Access::ReadOnly);
        Some(())
    }
}

/// Whether `text` is one list, set or dict display, rather than an item of one. It errs towards no.
fn is_one_display(text: &str) -> bool {
    let mut depth = 0;
    let first_close = text.bytes().position(|byte| {
        depth += i32::from(b"[{".contains(&byte)) - i32::from(b"]}".contains(&byte));
        depth == 0
    });
    text.starts_with(['[', '{']) && first_close == Some(text.len() - 1)
}
