//! Writes an idiom line by line, and the statements that no template can express.

use std::ops::Range;

use casesmith_choice::Label;

use super::Builder;
use super::classes::Status;
use super::filling::{Filling, Goal, atom};
use super::idiom::{Binding, What};
use super::scope::{Mark, Variable, can};
use crate::Feature;
use crate::typed::code::Code;
use crate::typed::signature::{Role, Signature};
use crate::typed::types::Type;

const STATEMENT: Label = Label::new("realistic statement");

/// Gives an expression, or writes lines and gives nothing.
pub(super) type Production = fn(&mut Builder<'_>) -> Code;

/// What an idiom can ask for with `!name`.
pub(super) const PRODUCTIONS: &[(&str, Production)] = &[
    ("declaration", |builder| builder.written(Builder::declaration)),
    ("call", |builder| builder.written(Builder::call_statement)),
    ("visit", |builder| builder.written(Builder::variable_statement)),
    ("set-field", |builder| builder.written(Builder::set_field)),
    ("import", |builder| builder.written(Builder::stray_import)),
    ("body", |builder| builder.written(Builder::function_body)),
    ("doc", |builder| builder.written(Builder::docstring)),
    ("decorators", |builder| builder.written(Builder::decorators)),
    ("store", |builder| builder.written(Builder::store_parameters)),
    ("fields", |builder| builder.written(Builder::fields)),
    ("implement", |builder| builder.written(Builder::implement)),
    ("alias", |builder| builder.written(Builder::alias)),
    ("super", |builder| builder.super_call()),
    ("slots", |builder| builder.field_names()),
    ("pairs", |builder| builder.made_fields(&["[", "(\"", "\", ", ")", "]"])),
    ("mapping", |builder| builder.made_fields(&["{", "\"", "\": ", "", "}"])),
    ("keywords", |builder| builder.made_fields(&["", "", "=", "", ""])),
    ("names", |builder| builder.made_names()),
    ("supertype", |builder| builder.supertype()),
    ("test", |builder| builder.test(true)),
    ("formatted", |builder| builder.formatted()),
    ("log", |builder| builder.log_arguments()),
    ("any-name", |builder| builder.any_name()),
    ("own-call", |builder| builder.own_call(None).unwrap_or_else(|| builder.any_call()).0),
    ("any-call", |builder| builder.any_call().0),
];

/// A block that an idiom has opened.
struct Level<'a> {
    indent: usize,
    mark: Mark<'a>,
    /// How many lines there were after its header, unless its body is on that line.
    lines: Option<usize>,
    header: Option<&'a str>,
    defined: Option<Variable<'a>>,
    class: Option<usize>,
}

impl<'a> Builder<'a> {
    fn written(&mut self, write: fn(&mut Self)) -> Code {
        write(self);
        atom("")
    }

    /// Writes a statement from `section`, unless none can stand here.
    pub(super) fn statement_from(&mut self, section: &str, goal: Goal<'a, '_>) -> bool {
        let depth = std::mem::take(&mut self.depth);
        let found = self.element(section, |builder| {
            let filling = builder.choose_idiom(section, goal, true);
            filling.map(|filling| builder.write_idiom(filling)).is_some()
        });
        self.depth = depth;
        found
    }

    /// A statement from `section`, with any comment that goes with it.
    pub(super) fn statement(&mut self, section: &str) {
        self.source.open(STATEMENT);
        self.comment();
        self.statement_from(section, Goal::Free);
        self.source.close();
    }

    /// Up to `most` statements. `more` is the chance of each after the first.
    pub(super) fn statements(&mut self, first: f64, more: f64, most: usize) {
        let section = if self.can(can::CLASS) { "member" } else { "statement" };
        self.element("block", |builder| {
            for index in 0..most {
                let more = builder.below(
                    builder.wanted + if index == 0 { 200 } else { 30 },
                    if index == 0 { first } else { more },
                );
                if builder.is_full() || !builder.another("line", more, |builder| builder.statement(section)) {
                    break;
                }
            }
        });
    }

    pub(super) fn block(&mut self) -> Code {
        if self.can(can::CLASS) {
            self.statements(0.9, 0.6, 24);
        } else {
            self.statements(0.97, 0.25, 4);
        }
        atom("")
    }

    pub(super) fn perhaps_statement(&mut self) -> Code {
        self.statements(0.25, 0.2, 2);
        atom("")
    }

    fn write_idiom(&mut self, mut filling: Filling<'a>) {
        let (base, mut levels, mut start) = (self.indent, Vec::<Level<'a>>::new(), 0);
        let mut starts_statement = false;
        while start < filling.pieces.len() {
            let end = (start..filling.pieces.len())
                .find(|&index| filling.text(index) == "\n")
                .unwrap_or(filling.pieces.len());
            let line = std::mem::replace(&mut start, end + 1)..end;
            let first = if line.is_empty() { "" } else { filling.text(line.start) };
            if line.len() <= usize::from(!first.is_empty()) && first.trim().is_empty() {
                continue;
            }
            let indent = base + (first.len() - first.trim_start().len()) / 4;
            while let Some(level) = levels.pop_if(|level| level.indent >= indent) {
                self.close_level(&level);
            }
            self.indent = indent;
            let word = |index| match filling.hole(index).map(|hole| &hole.what) {
                Some(&What::Statement(section)) => section,
                _ => filling.text(index).trim(),
            };
            let word = line.clone().map(word).find(|word| !word.is_empty()).unwrap_or("");
            let is_clause =
                ["else", "elif", "except", "finally"].iter().any(|clause| word.starts_with(clause));
            if indent == 0 && starts_statement && !is_clause && !self.follows_decorator() {
                self.state.anchor = self.text.len();
            }
            starts_statement = true;
            levels.extend(self.write_idiom_line(&mut filling, line));
        }
        while let Some(level) = levels.pop() {
            self.close_level(&level);
        }
        self.indent = base;
        self.state.variables.append(&mut filling.late);
    }

    /// Nothing may come between a decorator and its definition, or between two overloads.
    fn follows_decorator(&self) -> bool {
        self.text.lines().next_back().is_some_and(|line| line.starts_with('@') || line.ends_with(": ..."))
    }

    /// Returns the block that the line opens, if it does.
    fn write_idiom_line(&mut self, filling: &mut Filling<'a>, line: Range<usize>) -> Option<Level<'a>> {
        let opens_block = filling.text(line.end - 1).ends_with(':');
        let is_definition = |index| {
            filling
                .hole(index)
                .is_some_and(|hole| matches!(hole.what, What::Function(_) | What::Override | What::Class(..)))
        };
        let mark = (opens_block || line.clone().any(is_definition)).then(|| self.mark());
        filling.bindings[..4].copy_from_slice(&self.context());
        let code = self.fill(filling, line);
        let text = code.text.trim();
        if !text.is_empty() {
            self.line(text);
        }
        let (header, defined, class) = (filling.header.take(), filling.defined.take(), filling.class.take());
        let Some(mark) = mark else {
            if let Some(class) = class {
                self.state.classes[class].finish_call();
            }
            return None;
        };
        let frame = &mut self.state.frame;
        frame.can &= !can::MODULE;
        match text.trim_start_matches("async ").split([' ', ':']).next() {
            Some("for" | "while") => frame.can |= can::LOOP,
            Some("except") => frame.can |= can::HANDLER,
            Some("except*") => frame.can &= !(can::LOOP | can::RETURN),
            _ => {}
        }
        Some(Level {
            indent: self.indent,
            mark,
            lines: opens_block.then_some(self.state.lines),
            header,
            defined,
            class,
        })
    }

    fn close_level(&mut self, level: &Level<'a>) {
        if level.lines == Some(self.state.lines) {
            self.indent = level.indent + 1;
            let is_definition = level.header.is_some() && self.state.style.habit("ellipsis", 2) == 1;
            self.line(if is_definition { "..." } else { "pass" });
        }
        self.restore(&level.mark);
        level.header.into_iter().for_each(|name| self.state.names.take(name));
        self.state.variables.extend(level.defined);
        if let Some(class) = level.class {
            self.state.classes[class].status = Status::Defined;
        }
    }

    /// Fills the hole at `index` of `line` with a new name.
    pub(super) fn bind_name(
        &mut self,
        filling: &mut Filling<'a>,
        (index, line): (usize, Range<usize>),
        binding: Binding,
        kind: Type<'a>,
    ) -> String {
        let memo = filling.hole(index).and_then(|hole| hole.memo);
        let is_assigned = filling.text(index + 1).starts_with(" = ")
            && (line.start..index).all(|before| filling.text(before).trim().is_empty());
        let stem = match memo {
            Some(word) if word.len() > 1 && self.source.flip(0.7) => word.to_owned(),
            _ if is_assigned && binding == Binding::Target => self.variable_stem(kind),
            _ => self.stem(kind),
        };
        let name = match binding {
            Binding::Target => self.target_name(&stem, kind, is_assigned),
            Binding::Name | Binding::Each if filling.text(index.wrapping_sub(1)).ends_with("for ") => {
                self.awkward_target(&stem).unwrap_or_else(|| self.fresh(&stem))
            }
            Binding::Field if self.has_member(&stem) => self.fresh(&format!("own_{stem}")),
            _ => self.fresh(&stem),
        };
        if let Some(memo) = memo {
            filling.remember(memo, atom(name));
        }
        let is_empty = ["[]", "{}", "()", "(list)", "None"]
            .iter()
            .any(|empty| filling.text(line.end - 1).ends_with(empty));
        // What an idiom is still filling is of no use to it.
        match if is_empty && memo.is_some() && binding == Binding::Target { Binding::Late } else { binding } {
            Binding::Target | Binding::Name | Binding::Each => self.declare(name, kind),
            Binding::Late => filling.late.push(self.variable_here(name, kind)),
            Binding::Field => self.add_member(name, Role::Field, Signature::giving(kind)),
            Binding::Label => {}
        }

        if is_assigned
            && binding == Binding::Target
            && self.wants_annotation(kind, if is_empty { 0.85 } else { 0.1 })
        {
            return format!("{name}: {}", self.annotation(kind));
        }
        name.to_owned()
    }

    /// Now and then, an attribute or an item of a variable where a name is usual.
    fn awkward_target(&mut self, stem: &str) -> Option<&'a str> {
        self.is_awkward(0.5).then_some(())?;
        let owner =
            self.variable(|_, variable| !matches!(variable.kind.head(), "int" | "str" | "bool" | "float"))?;
        Some(self.keep(&match owner.kind.head() {
            "list" => format!("{}[0]", owner.name),
            "dict" => format!("{}[\"{stem}\"]", owner.name),
            _ => format!("{}.{stem}_", owner.name),
        }))
    }

    /// The name of what is being defined, or of a definition near it, whatever that is.
    fn any_name(&mut self) -> Code {
        let frame = self.state.frame;
        let class = self.state.classes.iter().rev().take(3).map(|own| (own.module, own.class.name));
        let variables =
            self.state.variables.iter().rev().take(4).map(|variable| (variable.module, variable.name));
        let itself = Some((self.state.module, frame.name)).filter(|it| !it.1.is_empty());
        let names: Vec<_> = itself.into_iter().chain(class).chain(variables).collect();
        atom(self.one_of(&names).map_or("object", |(module, name)| self.own_name(module, name)))
    }

    /// A new name or, in a method, perhaps a new attribute.
    pub(super) fn target_name(&mut self, stem: &str, kind: Type<'a>, is_assigned: bool) -> &'a str {
        if let Some(target) = self.awkward_target(stem) {
            return target;
        }
        let usual = if self.state.frame.name == "__init__" { 0.8 } else { 0.15 };
        let is_attribute =
            self.can(can::METHOD) && if is_assigned { self.source.flip(usual) } else { self.is_awkward(2.0) };
        if !is_attribute || !self.suits_class(kind) || self.has_member(stem) {
            return self.name_to_bind(stem);
        }
        self.add_member(self.keep(stem), Role::Field, Signature::giving(kind));
        self.keep(&format!("self.{stem}"))
    }

    /// Whether to annotate a new variable. A checker would infer a narrower type for many values.
    pub(super) fn wants_annotation(&mut self, kind: Type<'a>, otherwise: f64) -> bool {
        let is_evident = !kind.any(&mut |part| match part {
            Type::Named(name, _) => {
                !matches!(
                    name,
                    "int" | "str" | "bool" | "float" | "bytes" | "list" | "set" | "dict" | "tuple"
                ) && !name.contains('.')
            }
            _ => true,
        });
        let annotations = self.state.style.annotations;
        self.source.flip(if is_evident { otherwise * annotations } else { annotations })
    }

    fn declaration(&mut self) {
        let kind = self.draw_type();
        self.declaration_of(kind);
    }

    pub(super) fn declaration_of(&mut self, kind: Type<'a>) -> &'a str {
        let stem = self.variable_stem(kind);
        let value = self.hinted(self.keep(&stem.to_lowercase()), |builder| builder.expression(kind));
        let name = self.target_name(&stem, kind, true);
        self.assign(name, kind, &value);
        self.declare(name, kind);
        name
    }

    pub(super) fn assign(&mut self, name: &str, kind: Type<'a>, value: &Code) {
        let is_empty = ["[]", "{}", "()"].iter().any(|empty| value.text.ends_with(empty));
        let is_constant = self.can(can::MODULE) && !name.contains(char::is_lowercase);
        if !self.wants_annotation(kind, if is_empty { 1.0 } else { 0.2 }) {
            return self.line(&format!("{name} = {}", value.text));
        }
        let mut annotation = self.annotation(kind);
        if is_constant && self.source.flip(0.2) {
            annotation = format!("{}[{annotation}]", self.typing("Final"));
        } else if self.state.style.habit("type comments", 25) == 24 && self.maybe(Feature::Pragma, 0.7) {
            self.state.remark = Some(format!("  # type: {annotation}"));
            return self.line(&format!("{name} = {}", value.text));
        }
        self.line(&format!("{name}: {annotation} = {}", value.text));
    }

    /// Calls something, and does with the result what suits its type.
    fn call_statement(&mut self) {
        let (code, kind) = self.any_call();
        let section = if matches!(kind, Type::None | Type::Never) { "effect" } else { "result" };
        self.statement_from(section, Goal::Takes(&code, kind));
    }

    /// Does with a variable what suits its type.
    fn variable_statement(&mut self) {
        match self.variable(|_, variable| variable.signature.is_none() && variable.name != "self") {
            Some(variable) => {
                _ = self.statement_from("visit", Goal::Takes(&atom(variable.name), variable.kind));
            }
            None => self.declaration(),
        }
    }

    /// `order.total = 0`, `row["name"] = name`
    fn set_field(&mut self) {
        let is_field = |role| matches!(role, Role::Field | Role::Key);
        let owner = self.variable(|builder, variable| builder.own(variable.kind.head()).is_some());
        let fields: Vec<_> = owner
            .iter()
            .flat_map(|owner| self.members(owner.kind))
            .filter(|(member, _)| is_field(member.role))
            .collect();
        let Some((owner, field)) = owner.zip(self.one_of(&fields)) else { return self.call_statement() };
        let (target, kind) = self.member_use(owner.name, owner.kind, field, &mut Vec::new());
        let value = self.hinted(field.0.name, |builder| builder.expression(kind));
        self.line(&format!("{} = {}", target.text, value.text));
    }
}
