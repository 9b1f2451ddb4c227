//! The data of a class: declared in its body, stored by `__init__`, or given to the call that makes it.

use super::Builder;
use super::classes::Form;
use super::filling::atom;
use crate::typed::code::Code;
use crate::typed::signature::{Parameter, Passing, Role, Signature};
use crate::typed::types::Type;

impl<'a> Builder<'a> {
    fn field_count(&mut self) -> usize {
        1 + self.source.weighted(&[3, 4, 3, 1])
    }

    /// A name for a new member of the class at `index`, which has none like it.
    fn field_name(&mut self, index: usize, kind: Type<'a>) -> &'a str {
        let Some(own) = self.state.classes.get(index).copied() else { return "value" };
        let stem = if own.form == Form::Enum { self.word("member").to_owned() } else { self.stem(kind) };
        let known = self.members(*own.inside);
        loop {
            let name = self.fresh(&stem);
            if known.iter().all(|(member, _)| member.name != name) {
                return name;
            }
        }
    }

    /// The fields in the body of the current class.
    pub(super) fn fields(&mut self) {
        let Some(index) = self.state.frame.owner else { return };
        let form = self.state.classes[index].form;
        if form == Form::Data
            && self.state.classes[index].class.members.iter().any(|member| member.role == Role::Constructor)
        {
            return;
        }
        let inherited = self
            .inherited()
            .into_iter()
            .find(|member| member.role == Role::Constructor && form == Form::Data);
        let mut parameters =
            inherited.map_or_else(Vec::new, |constructor| constructor.signature.parameters.to_vec());
        parameters.retain(|parameter| parameter.passing == Passing::Either);
        for number in 1..=self.field_count() {
            self.element("field", |builder| {
                builder.comment();
                if form == Form::Enum {
                    builder.enum_member(index, number);
                } else {
                    builder.field(index, &mut parameters);
                }
            });
        }
        self.set_constructor(index, &parameters);
    }

    fn set_constructor(&mut self, index: usize, parameters: &[Parameter<'a>]) {
        if matches!(self.state.classes[index].form, Form::Data | Form::NamedTuple | Form::NewType) {
            let parameters = self.state.arena.alloc_slice_copy(parameters);
            self.add_member_to(
                index,
                "__init__",
                Role::Constructor,
                Signature { parameters, returns: Type::None },
            );
        }
    }

    fn enum_member(&mut self, index: usize, number: usize) {
        let name = self.field_name(index, Type::Any);
        let value = self.enum_value(index, name, number);
        self.add_member_to(index, name, Role::Constant, Signature::giving(*self.state.classes[index].inside));
        self.line(&format!("{name} = {value}"));
    }

    fn enum_value(&mut self, index: usize, name: &str, number: usize) -> String {
        let own = self.state.classes[index];
        let number = if self.slips(8.0) { 1 } else { number };
        match self.state.style.habit(own.class.name, 4) {
            _ if self.is_awkward(3.0) => self.inline(|builder| builder.any_expression("").0.text),
            0 => format!("{}()", self.reference("enum.auto")),
            _ if self.descends(own.class.name, "str", 0) => format!("\"{}\"", name.to_lowercase()),
            _ => number.to_string(),
        }
    }

    fn field(&mut self, index: usize, parameters: &mut Vec<Parameter<'a>>) {
        let (form, kind) = (self.state.classes[index].form, self.draw_type());
        let name =
            match self.slips(4.0).then(|| self.one_of(self.state.classes[index].class.members)).flatten() {
                Some(repeated) => repeated.name,
                None => self.field_name(index, kind),
            };
        let qualifiers: &[&str] = match form {
            Form::TypedDict => &["typing.NotRequired", "typing.Required", "typing.ReadOnly"],
            Form::Data => &["typing.ClassVar", "dataclasses.InitVar", "typing.Final"],
            Form::NamedTuple => &[],
            _ => &["typing.ClassVar", "typing.Final"],
        };
        let qualifier = self.source.flip(0.15).then(|| self.one_of(qualifiers)).flatten().unwrap_or_default();
        let is_shared = qualifier == "typing.ClassVar";
        let needs_default = parameters.iter().any(|parameter| parameter.is_optional) && !self.slips(5.0);
        let has_default = match form {
            Form::TypedDict | Form::Protocol => self.slips(2.0),
            Form::Data | Form::NamedTuple => {
                needs_default || is_shared || (self.is_portable(kind) && self.source.flip(0.25))
            }
            _ => !qualifier.is_empty() || (self.is_portable(kind) && self.source.flip(0.7)),
        };
        let mut line = name.to_owned();
        if !has_default
            || !matches!(form, Form::Plain | Form::Abstract | Form::Library)
            || !qualifier.is_empty()
            || self.wants_annotation(kind, 0.6)
        {
            let annotation = self.annotation(kind);
            line = if qualifier.is_empty() {
                format!("{line}: {annotation}")
            } else {
                format!("{line}: {}[{annotation}]", self.reference(qualifier))
            };
        }
        if has_default {
            let section = if form == Form::Data && !is_shared { "field-default" } else { "class-default" };
            let default = self.inline(|builder| {
                builder.hinted(name, |builder| builder.expression_from(section, Some(kind)))
            });
            line = format!("{line} = {}", default.map_or_else(|| "...".to_owned(), |default| default.text));
        }
        self.line(&line);
        if !is_shared && parameters.iter().all(|parameter| parameter.name != name) {
            parameters.push(Parameter { name, kind, passing: Passing::Either, is_optional: has_default });
        }
        let role = match (form, qualifier) {
            (_, "dataclasses.InitVar") => return,
            (Form::TypedDict, _) => Role::Key,
            (Form::NamedTuple, _) | (_, "typing.ClassVar" | "typing.Final") => Role::Property,
            _ => Role::Field,
        };
        self.add_member_to(index, name, role, Signature::giving(kind));
    }

    /// `self.name = name` for each parameter.
    pub(super) fn store_parameters(&mut self) {
        for parameter in self.state.frame.signature.parameters.iter().skip(1) {
            let Some(variable) =
                self.state.variables.iter_mut().rfind(|variable| variable.name == parameter.name)
            else {
                continue;
            };
            variable.is_used = true;
            let (name, kind) = (parameter.name, variable.kind);
            let lead = if self.state.style.habit("private fields", 4) == 3 { "_" } else { "" };
            let field = self.keep(&format!("{lead}{name}"));
            if self.suits_class(kind) && !self.has_member(field) {
                self.add_member(field, Role::Field, Signature::giving(kind));
                self.line(&format!("self.{field} = {name}"));
                self.nodes += 6;
            }
        }
    }

    /// The names of the current class's fields, as `__slots__` and `__match_args__` list them.
    pub(super) fn field_names(&mut self) -> Code {
        let members = self.state.frame.owner.map_or(&[][..], |index| self.state.classes[index].class.members);
        let mut names: Vec<&str> =
            members.iter().filter(|member| member.role == Role::Field).map(|member| member.name).collect();
        if names.is_empty() || self.slips(10.0) {
            names.push(self.word("noun"));
        }
        atom(
            names
                .iter()
                .map(|name| format!("\"{name}\","))
                .collect::<Vec<_>>()
                .join(" ")
                .trim_end_matches(if names.len() > 1 { "," } else { " " }),
        )
    }

    /// Draws and records the fields of the class that a call is making. Gives each name, and its type or value.
    fn draw_made_fields(&mut self, is_typed: bool) -> Vec<(&'a str, String)> {
        let Some(index) = self.open_class() else { return Vec::new() };
        let (own, taken, mut fields, mut parameters) =
            (self.state.classes[index], self.state.names.count(), Vec::new(), Vec::new());
        for number in 1..=self.field_count() {
            let drawn = if own.form == Form::Enum { *own.inside } else { self.draw_type() };
            let (name, kind) = (
                self.field_name(index, drawn),
                if is_typed || own.form == Form::Enum { drawn } else { Type::Any },
            );
            let role = match own.form {
                Form::Enum => Role::Constant,
                Form::TypedDict => Role::Key,
                _ => Role::Property,
            };
            self.add_member_to(index, name, role, Signature::giving(kind));
            parameters.push(Parameter { name, kind, passing: Passing::Either, is_optional: false });
            let text = match own.form {
                _ if !is_typed => String::new(),
                Form::Enum => self.enum_value(index, name, number),
                _ => self.spell_now(kind),
            };
            fields.push((name, text));
        }
        self.state.names.release(taken);
        self.set_constructor(index, &parameters);
        fields
    }

    /// `marks` are what stands before all, before a name, after it, after its type, and after all.
    pub(super) fn made_fields(&mut self, marks: &[&str; 5]) -> Code {
        let fields = self.draw_made_fields(true);
        let items: Vec<String> =
            fields.iter().map(|(name, text)| [marks[1], name, marks[2], text, marks[3]].concat()).collect();
        atom([marks[0], &items.join(", "), marks[4]].concat())
    }

    /// `"x y"`, `["x", "y"]`
    pub(super) fn made_names(&mut self) -> Code {
        let names: Vec<&str> = self.draw_made_fields(false).into_iter().map(|field| field.0).collect();
        let (open, between, close) = *self.source.pick(&[
            ("\"", " ", "\""),
            ("[\"", "\", \"", "\"]"),
            ("\"", ", ", "\""),
            ("(\"", "\", \"", "\",)"),
        ]);
        atom([open, &names.join(between), close].concat())
    }

    /// What the `NewType` that is being made is a kind of.
    pub(super) fn supertype(&mut self) -> Code {
        let Some(index) = self.open_class() else { return atom("int") };
        let own = self
            .source
            .flip(0.2)
            .then(|| self.own_type(|form| matches!(form, Form::Plain | Form::Data | Form::NamedTuple)))
            .flatten();
        let kind = own.unwrap_or_else(|| self.shape("supertype"));
        self.state.classes[index].class.bases = self.state.arena.alloc_slice_copy(&[kind]);
        self.set_constructor(
            index,
            &[Parameter { name: "", kind, passing: Passing::Positional, is_optional: false }],
        );
        atom(self.spell_now(kind))
    }
}
