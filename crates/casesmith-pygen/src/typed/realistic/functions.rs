//! Functions and methods: their signatures, their headers and their bodies.

use super::Builder;
use super::filling::{Filling, Goal, atom};
use super::generics::{Arity, Wish};
use super::scope::{Frame, Variable, can, is_plain};
use crate::Feature;
use crate::typed::code::Code;
use crate::typed::signature::{Member, Parameter, Passing, Role, Signature};
use crate::typed::types::{Bindings, STR, Type};

/// What a function is to the rest of the program. An idiom writes its name in place of `def`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Duty {
    Plain,
    /// Nothing uses it but its idiom.
    Hidden,
    Overload,
    Property,
    Abstract,
    /// A generator that its decorator makes a context manager.
    Manager,
    /// It gives back a function like the one that it takes.
    Decorator,
}

impl Duty {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "def" => Self::Plain,
            "hidden" => Self::Hidden,
            "overload" => Self::Overload,
            "property" => Self::Property,
            "abstract" => Self::Abstract,
            "manager" => Self::Manager,
            "decorator" => Self::Decorator,
            _ => return None,
        })
    }
}

/// A header in an idiom. Its name is `_` for any verb, `.` for a noun, `%list` for one of those words, `$name` for
/// one that is remembered, or itself. A parameter is `$name`, `self`, `cls`, `args`, `kwargs`, or last `...` for any.
#[derive(Debug, Clone, Copy)]
pub(super) struct Definition {
    pub(super) duty: Duty,
    pub(super) is_async: bool,
    pub(super) name: &'static str,
    pub(super) signature: Signature<'static>,
}

/// A header whose every part is settled.
struct Header<'a> {
    name: &'a str,
    duty: Duty,
    is_async: bool,
    /// With `self` or `cls`, if it has one.
    signature: Signature<'a>,
}

impl<'a> Builder<'a> {
    pub(super) fn function_header(
        &mut self,
        definition: Definition,
        filling: &mut Filling<'a>,
    ) -> (String, &'a str) {
        let (mut parameters, scope) = (Vec::new(), self.state.rigid.len());
        for parameter in definition.signature.parameters {
            if parameter.name == "..." {
                self.draw_parameters(&mut parameters);
            } else {
                let kind = self.closed(parameter.kind, &mut filling.bindings);
                parameters.push(Parameter { kind, ..*parameter });
            }
        }
        let returns = self.draw_result(definition.signature.returns, &parameters, &mut filling.bindings);
        self.state.rigid.truncate(scope);
        let name = match definition.name.split_at(1) {
            ("_", "") => {
                let stem = self.function_stem(returns);
                self.name_to_bind(&stem)
            }
            (".", "") => self.fresh_for(returns),
            ("%", list) => {
                let stem = self.word(list);
                self.fresh(stem)
            }
            ("$", memo) => self.keep(filling.recall(memo).map_or(memo, |code| &code.text)),
            _ => definition.name,
        };
        for index in 0..parameters.len() {
            let Parameter { name: pattern, kind, .. } = parameters[index];
            let Some(memo) = pattern.strip_prefix('$') else { continue };
            let name = match filling.recall(memo).filter(|_| !memo.is_empty()) {
                Some(known) => self.keep(&known.text),
                None if memo.len() > 1 => self.fresh(memo),
                None => self.fresh_for(kind),
            };
            let is_repeated = parameters.iter().any(|other| other.name == name);
            parameters[index].name = if is_repeated { self.fresh(name) } else { name };
            self.state.names.take(parameters[index].name);
            if let Some(memo) = definition.signature.parameters.iter().find(|it| it.name == pattern) {
                filling.remember(&memo.name[1..], atom(parameters[index].name));
            }
        }
        let signature = Signature { parameters: self.state.arena.alloc_slice_copy(&parameters), returns };
        let header = Header { name, duty: definition.duty, is_async: definition.is_async, signature };
        filling.defined = self.register(&header);
        (self.enter(&header), name)
    }

    /// Adds parameters of any kind. A type variable that they bring stays in scope.
    fn draw_parameters(&mut self, parameters: &mut Vec<Parameter<'a>>) {
        let (first, mut is_optional) = (parameters.len(), false);
        let mut passing = if self.source.flip(0.04) && parameters.iter().all(|it| it.name == "self") {
            Passing::Positional
        } else {
            Passing::Either
        };
        let generic =
            self.source.flip(self.state.style.generics / 2.0).then(|| self.new_rigid(Wish::Any, &[]));
        if let Some(rigid @ Type::Rigid(name)) = generic {
            let pattern =
                crate::typed::types::Reader::whole(self.state.arena, self.word_for("type", "holder"));
            let kind = self.closed(pattern.unwrap_or(rigid), &mut vec![("T", rigid)]);
            self.state.rigid.push((name, false));
            parameters.push(Parameter { name: "$", kind, passing, is_optional });
        }
        self.element("parameters", |builder| {
            while parameters.len() < 9 {
                let more = [0.85, 0.55, 0.35].get(parameters.len() - first).copied().unwrap_or(0.5);
                let write = |builder: &mut Self| {
                    is_optional |= builder.source.flip(0.2);
                    if builder.source.flip(if passing == Passing::Positional { 0.5 } else { 0.06 }) {
                        passing =
                            if passing == Passing::Positional { Passing::Either } else { Passing::Keyword };
                    }
                    let mut kind = builder.draw_type();
                    let is_scalar =
                        matches!(kind, Type::Named("int" | "str" | "bool" | "float", _) | Type::Any);
                    if is_optional && !is_scalar && !(builder.is_portable(kind) && builder.source.flip(0.2)) {
                        kind = Type::union(builder.state.arena, &[kind, Type::None]);
                    }
                    parameters.push(Parameter { name: "$", kind, passing, is_optional });
                };
                if !builder.another("parameter", more, write) {
                    break;
                }
            }
        });
        if parameters.get(first).is_some_and(|it| it.passing == Passing::Positional) {
            parameters[..first].iter_mut().for_each(|it| it.passing = Passing::Positional);
        }
        for (name, star) in [("args", Passing::Star), ("kwargs", Passing::DoubleStar)] {
            if (star == Passing::DoubleStar || passing != Passing::Keyword) && self.source.flip(0.06) {
                let record = self
                    .own_type(|form| form == super::classes::Form::TypedDict && star == Passing::DoubleStar);
                let kind = record.map(|record| Type::Unpack(self.state.arena.alloc(record)));
                let kind = kind.unwrap_or_else(|| self.shape("variadic"));
                parameters.push(Parameter { name, kind, passing: star, is_optional: false });
            }
        }
    }

    /// A result that is still open is often of a parameter's type, or of the newest type variable.
    fn draw_result(
        &mut self,
        pattern: Type<'a>,
        parameters: &[Parameter<'a>],
        bindings: &mut Bindings<'a>,
    ) -> Type<'a> {
        if let Type::Variable(letter @ ("T" | "U" | "W")) = pattern.substituted(self.state.arena, bindings)
            && self.source.flip(0.3)
            && let Some(parameter) = self.one_of(parameters).filter(|it| self.admits("T", it.kind))
        {
            bindings.push((letter, parameter.kind));
        }
        self.closed(pattern, bindings)
    }

    /// Makes the function a member of its class, or else returns the variable that it becomes.
    fn register(&mut self, header: &Header<'a>) -> Option<Variable<'a>> {
        let (arena, is_method) = (self.state.arena, self.can(can::CLASS));
        let Signature { parameters, returns } = header.signature;
        let is_generator = matches!(returns.head(), "AsyncIterator" | "AsyncGenerator");
        let returns = match (header.duty, returns) {
            (Duty::Hidden, _) => return None,
            (Duty::Manager, Type::Named(_, items)) => Type::Named(
                if header.is_async { "AsyncContextManager" } else { "ContextManager" },
                &items[..1],
            ),
            _ if header.is_async && !is_generator => {
                Type::named(arena, "Coroutine", &[Type::Any, Type::Any, returns])
            }
            _ => returns,
        };
        let receiver =
            parameters.first().map(|it| it.name).filter(|name| is_method && matches!(*name, "self" | "cls"));
        let signature = Signature { parameters: &parameters[usize::from(receiver.is_some())..], returns };
        if is_method {
            let role = match (header.duty, header.name, receiver) {
                (Duty::Property, ..) => Role::Property,
                (Duty::Abstract, ..) => Role::Required,
                (_, "__init__", _) => Role::Constructor,
                (.., Some("self")) => Role::Method,
                _ => Role::Function,
            };
            self.add_member(header.name, role, signature);
            return None;
        }
        let signature = signature.map(arena, |kind| self.generalised(kind, &self.state.rigid));
        let variable = self.variable_here(header.name, signature.callable(arena));
        Some(Variable {
            signature: Some(signature),
            is_decorator: header.duty == Duty::Decorator,
            ..variable
        })
    }

    /// The header of the inherited method that is due.
    pub(super) fn override_header(&mut self) -> (String, &'a str) {
        let method = self.state.overriding.take();
        let (name, mut signature) =
            method.map_or(("run", Signature::giving(Type::None)), |it| (it.name, it.signature));
        let mut bindings = Vec::new();
        signature = signature.map(self.state.arena, |kind| self.closed(kind, &mut bindings));
        let passing =
            signature.parameters.first().map(|it| it.passing).filter(|&it| it == Passing::Positional);
        let mut parameters = vec![Parameter {
            name: "self",
            kind: Type::Ellipsis,
            passing: passing.unwrap_or(Passing::Either),
            is_optional: false,
        }];
        parameters.extend(signature.parameters.iter().filter(|it| it.name != "self").take(8));
        if self.slips(10.0) {
            match parameters.last_mut().filter(|last| last.name != "self" && self.source.flip(0.6)) {
                Some(last) if self.source.flip(0.5) => last.kind = self.shape("scalar"),
                Some(_) => drop(parameters.pop()),
                None => signature.returns = self.draw_type(),
            }
        }
        let (is_async, returns) = match signature.returns {
            Type::Named("Coroutine", &[_, _, result]) if self.maybe(Feature::Async, 1.0) => (true, result),
            other => (false, other),
        };
        for parameter in &parameters {
            self.state.names.take(parameter.name);
        }
        let signature = Signature { parameters: self.state.arena.alloc_slice_copy(&parameters), returns };
        let header = Header { name, duty: Duty::Plain, is_async, signature };
        self.register(&header);
        (self.enter(&header), name)
    }

    /// Spells a header, and makes its function the current frame.
    fn enter(&mut self, header: &Header<'a>) -> String {
        let Signature { parameters, returns } = header.signature;
        let kinds: Vec<_> = parameters.iter().map(|it| it.kind).chain([returns]).collect();
        let is_generic = kinds.iter().any(|kind| kind.any(&mut |part| matches!(part, Type::Rigid(_))));
        let is_annotated =
            is_generic || header.duty == Duty::Overload || self.source.flip(self.state.style.annotations);
        let defaults: Vec<_> =
            parameters.iter().map(|it| it.is_optional.then(|| self.default(it, header.duty))).collect();
        let list = self.open_type_parameters(&kinds, self.state.style.lists_parameters);
        let (mut texts, mut has_star) = (Vec::new(), false);
        for (index, (parameter, default)) in parameters.iter().zip(defaults).enumerate() {
            if parameter.passing == Passing::Keyword && !has_star {
                texts.push("*".to_owned());
            }
            has_star |= matches!(parameter.passing, Passing::Keyword | Passing::Star);
            texts.push(self.spell_parameter(parameter, is_annotated, default));
            if parameter.passing == Passing::Positional
                && parameters.get(index + 1).is_none_or(|next| next.passing != Passing::Positional)
            {
                texts.push("/".to_owned());
            }
        }
        let arrow = if is_annotated { format!(" -> {}", self.annotation(returns)) } else { String::new() };
        self.open_frame(header);
        format!(
            "{}def {}{list}({}){arrow}",
            if header.is_async { "async " } else { "" },
            header.name,
            texts.join(", ")
        )
    }

    fn default(&mut self, parameter: &Parameter<'a>, duty: Duty) -> String {
        if duty == Duty::Overload
            || parameter.kind.any(&mut |part| matches!(part, Type::Rigid(_)))
                && !parameter.kind.members().contains(&Type::None)
        {
            return "...".to_owned();
        }
        if parameter.kind.members().contains(&Type::None) || self.slips(6.0) {
            return "None".to_owned();
        }
        self.inline(|builder| {
            builder.state.frame.can &= !can::METHOD;
            builder.depth += 1;
            let is_computed = builder.source.flip(0.1);
            let write = |builder: &mut Self| {
                if is_computed { builder.expression(parameter.kind) } else { builder.literal(parameter.kind) }
            };
            let code = builder.hinted(parameter.name, write);
            builder.depth -= 1;
            code.text
        })
    }

    fn spell_parameter(
        &mut self,
        parameter: &Parameter<'a>,
        is_annotated: bool,
        default: Option<String>,
    ) -> String {
        let Parameter { mut name, kind, passing, .. } = *parameter;
        let (stars, part) = match passing {
            Passing::Star => ("*", "args"),
            Passing::DoubleStar => ("**", "kwargs"),
            _ => ("", ""),
        };
        if matches!(name, "self" | "cls") && self.slips(2.0) {
            name = if name == "self" { "this" } else { "klass" };
        }
        self.nodes += 1;
        let annotation = match kind {
            _ if kind == Type::Ellipsis || !is_annotated => None,
            Type::Unpack(&Type::Rigid(pack)) if self.type_variable(pack).arity == Arity::Parameters => {
                Some(format!("{}.{part}", self.spell_rigid(pack)))
            }
            Type::Unpack(&inner)
                if passing == Passing::DoubleStar || !self.target.at_least(11) || self.source.flip(0.3) =>
            {
                Some(format!("{}[{}]", self.typing("Unpack"), self.spell_now(inner)))
            }
            Type::Unpack(&inner) => Some(format!("*{}", self.spell_now(inner))),
            _ => Some(self.annotation(kind)),
        };
        match (annotation, default) {
            (None, None) => format!("{stars}{name}"),
            (None, Some(default)) => format!("{name}={default}"),
            (Some(annotation), None) => format!("{stars}{name}: {annotation}"),
            (Some(annotation), Some(default)) => format!("{name}: {annotation} = {default}"),
        }
    }

    fn open_frame(&mut self, header: &Header<'a>) {
        let (outer, signature, arena) = (self.state.frame, header.signature, self.state.arena);
        let (yields, returns) = match (signature.returns, header.is_async) {
            _ if !self.has(Feature::Yield) => (None, signature.returns),
            (Type::Named("Generator", &[item, _, returns]), false) => (Some(item), returns),
            (Type::Named("Iterator", &[item]), false)
            | (Type::Named("AsyncIterator" | "AsyncGenerator", &[item, ..]), true) => {
                (Some(item), Type::None)
            }
            (returns, _) => (None, returns),
        };
        let is_method =
            self.can(can::CLASS) && signature.parameters.first().is_some_and(|first| first.name == "self");
        let bits = [
            (true, can::FUNCTION | can::WALRUS),
            (returns != Type::Never, can::RETURN),
            (is_method || self.can(can::METHOD), can::METHOD),
            (returns == Type::None, can::VOID),
            (!matches!(returns, Type::None | Type::Never), can::VALUE),
            (header.is_async, can::AWAIT),
            (!header.is_async, can::SYNC | can::YIELD),
            (yields.is_some(), can::GENERATOR | can::YIELD),
        ];
        self.state.frame = Frame {
            can: bits.iter().filter(|bit| bit.0).fold(0, |all, bit| all | bit.1),
            level: outer.level + 1,
            indent: self.indent + 1,
            name: header.name,
            signature,
            returns,
            yields: yields.unwrap_or(Type::Any),
            owner: outer.owner,
            shared: &[],
        };
        if is_method {
            self.declare_self();
        }
        for &Parameter { name, kind, passing, .. } in
            signature.parameters.iter().filter(|it| it.kind != Type::Ellipsis && it.name != "self")
        {
            let kind = match (passing, kind) {
                (Passing::Star, Type::Unpack(_)) => Type::named(arena, "tuple", &[kind]),
                (Passing::Star, _) => Type::named(arena, "tuple", &[kind, Type::Ellipsis]),
                (Passing::DoubleStar, Type::Unpack(&record @ Type::Named(..))) => record,
                (Passing::DoubleStar, Type::Unpack(_)) => Type::Named("dict", &[STR, Type::Any]),
                (Passing::DoubleStar, _) => Type::named(arena, "dict", &[STR, kind]),
                _ => kind,
            };
            self.declare(name, kind);
        }
    }

    pub(super) fn function_body(&mut self) {
        self.docstring();
        self.share_variables();
        let is_long = self.source.flip(0.01);
        let first = if self.can(can::VOID) && !self.can(can::GENERATOR) { 0.97 } else { 0.6 };
        if is_long {
            self.statements(1.0, 0.97, 40);
        } else {
            self.statements(first, 0.45, 8);
        }
        if self.can(can::GENERATOR) {
            self.statement_from("yielding", Goal::Free);
        }
        self.statement_from("ending", Goal::Gives(self.state.frame.returns.meaning()));
    }

    /// `global` and `nonlocal`, which come before any use of their names.
    fn share_variables(&mut self) {
        let (frame, mut shared) = (self.state.frame, Vec::new());
        while shared.len() < 3
            && self.source.flip(if frame.level > 1 { 0.3 } else { 0.05 + 0.25 * shared.len() as f64 })
        {
            let Some(variable) = self.variable(|builder, it| {
                let is_hidden = shared.contains(&it.name)
                    || frame.signature.parameters.iter().any(|parameter| parameter.name == it.name);
                let is_variable =
                    it.signature.is_none() && is_plain(it.name) && !matches!(it.name, "self" | "cls");
                // What an outer function has made global is no longer its own.
                let is_alone = builder
                    .state
                    .variables
                    .iter()
                    .all(|other| other.name != it.name || other.level == it.level);
                is_variable
                    && !is_hidden
                    && is_alone
                    && it.level < frame.level
                    && it.module == builder.state.module
            }) else {
                break;
            };
            let (feature, keyword) = if variable.level == 0 {
                (Feature::Global, "global")
            } else {
                (Feature::Nonlocal, "nonlocal")
            };
            if !self.maybe(feature, 1.0) {
                break;
            }
            self.line(&format!("{keyword} {}", variable.name));
            shared.push(variable.name);
            self.state.variables.push(Variable { is_used: false, ..variable });
        }
        self.state.frame.shared = self.state.arena.alloc_slice_copy(&shared);
    }

    /// Now and then, decorators that leave a function's signature as it is.
    pub(super) fn decorators(&mut self) {
        for _ in 0..2 {
            let has_own = self.state.variables.iter().rev().take(12).any(|variable| variable.is_decorator);
            if !self.maybe(Feature::Decorator, if has_own { 0.4 } else { 0.05 }) {
                return;
            }
            let Some(decorator) = self.variable(|_, variable| variable.is_decorator) else {
                self.statement_from("decorator", Goal::Free);
                continue;
            };
            let is_factory = |signature: &Signature<'a>| {
                matches!(signature.returns, Type::Callable([Type::Callable(..) | Type::Variable(_)], _))
            };
            let arguments = decorator
                .signature
                .filter(is_factory)
                .map(|signature| self.inline(|builder| builder.arguments(signature, &mut Vec::new())));
            self.line(&arguments.map_or_else(
                || format!("@{}", decorator.name),
                |arguments| format!("@{}({arguments})", decorator.name),
            ));
        }
    }

    /// The call of the method that the current one overrides, with the arguments that suit that.
    pub(super) fn super_call(&mut self) -> Code {
        let Frame { name, signature, .. } = self.state.frame;
        let inherited = self.inherited().into_iter().find(|member: &Member<'a>| member.name == name);
        let owner = self.context()[2].1.head();
        let callee = if self.state.style.habit("super", 8) == 7 {
            format!("super({owner}, self).{name}")
        } else {
            format!("super().{name}")
        };
        if name == "__init__" {
            return self
                .call(
                    &callee,
                    inherited.map_or(Signature::giving(Type::None), |it| it.signature),
                    &mut Vec::new(),
                )
                .0;
        }
        let passed =
            signature.parameters.iter().skip(1).map(|Parameter { name, passing, .. }| match passing {
                Passing::Star => format!("*{name}"),
                Passing::DoubleStar => format!("**{name}"),
                Passing::Keyword => format!("{name}={name}"),
                _ => (*name).to_owned(),
            });
        atom(format!("{callee}({})", passed.collect::<Vec<_>>().join(", ")))
    }
}
