//! Calls and attributes: of the program's own functions and classes, and of the library.

use super::Builder;
use super::classes::Form;
use super::filling::atom;
use super::generics::Arity;
use super::relations::Inherited;
use super::scope::Variable;
use crate::precedence::Precedence;
use crate::typed::code::Code;
use crate::typed::library::{Entry, LIBRARY};
use crate::typed::signature::{Member, Parameter, Passing, Role, Signature};
use crate::typed::types::{Bindings, Type};

/// How often a draw is repeated until it gives something that fits.
const TRIES: usize = 4;

/// Whether `member` could give an instance of the class `wanted`, by a look that costs little.
fn may_give(member: &Member<'_>, wanted: Type<'_>) -> bool {
    match (member.signature.returns, wanted.head()) {
        (Type::None | Type::Any | Type::Never, _) => false,
        (
            Type::Named(name, _),
            head @ ("int" | "str" | "bool" | "float" | "bytes" | "list" | "dict" | "set" | "tuple"),
        ) => name == head,
        _ => true,
    }
}

/// Whether a value of `kind` can be written without a helper.
fn is_easy(kind: Type<'_>) -> bool {
    kind.members().iter().any(|member| {
        *member != Type::None
            && !member.any(&mut |part| part.head().contains('.') && part.head() != "pathlib.Path")
    })
}

impl<'a> Builder<'a> {
    /// The arguments for `signature`, whose variables they settle in `bindings`.
    pub(super) fn arguments(&mut self, signature: Signature<'a>, bindings: &mut Bindings<'a>) -> String {
        let optional = signature.parameters.iter().filter(|parameter| parameter.is_optional).count();
        let chance = if self.depth > 3 { 0.0 } else { (0.9 / optional.max(1) as f64).clamp(0.07, 0.35) };
        let (mut arguments, mut by_keyword) = (Vec::new(), false);
        for parameter in signature.parameters {
            self.element("argument", |builder| {
                let Parameter { name, kind, passing, is_optional } = *parameter;
                let kind = if kind == Type::Ellipsis { Type::Any } else { kind };
                match passing {
                    Passing::Star if !by_keyword => builder.variadic(parameter, bindings, &mut arguments),
                    Passing::DoubleStar => builder.extra_keywords(kind, &mut arguments),
                    _ if passing == Passing::Star || (passing == Passing::Positional && by_keyword) => {}
                    _ if is_optional
                        && !builder.source.flip(if is_easy(kind) { chance } else { chance / 6.0 }) =>
                    {
                        by_keyword = true;
                    }
                    _ => {
                        let is_named = builder.source.flip(if is_optional { 0.7 } else { 0.06 });
                        by_keyword |= passing == Passing::Keyword || (passing == Passing::Either && is_named);
                        let value = builder.operand(kind, bindings, name).text;
                        arguments.push(if by_keyword { format!("{name}={value}") } else { value });
                    }
                }
            });
        }
        if self.depth < 3 && self.slips(2.0) {
            match self.source.below(3) {
                0 => drop(arguments.pop()),
                1 => arguments.insert(0, self.any_expression("").0.text),
                _ => arguments.push(format!("{}_={}", self.word("noun"), self.any_expression("").0.text)),
            }
        } else if self.depth < 3 && self.is_awkward(0.7) {
            let (item, first) = (self.draw_type(), self.source.below(2).min(arguments.len()));
            match self.source.below(3) {
                0 => arguments.splice(..first, [self.starred(item)]).for_each(drop),
                1 if arguments.iter().all(|argument| !argument.starts_with("**")) => {
                    arguments.push(self.starred(item));
                }
                _ => arguments.push(format!(
                    "**{}",
                    self.expression(Type::Named("dict", &[crate::typed::types::STR, Type::Any]))
                        .at(Precedence::Unary)
                )),
            }
        }
        arguments.join(", ")
    }

    /// The arguments for `*args`.
    fn variadic(
        &mut self,
        parameter: &Parameter<'a>,
        bindings: &mut Bindings<'a>,
        arguments: &mut Vec<String>,
    ) {
        match parameter.kind {
            Type::Unpack(_) => {
                let pack = Type::named(self.state.arena, "tuple", &[parameter.kind]);
                let Type::Named(_, items) = self.closed(pack, bindings) else { return };
                for &item in items {
                    match item {
                        Type::Unpack(_) => arguments.extend(self.forwarded(item)),
                        _ => arguments.push(self.expression(item).text),
                    }
                }
            }
            kind => {
                let kind = if kind == Type::Ellipsis { Type::Any } else { kind };
                for _ in 0..self.source.weighted(&[1, 6, 3, 1]).min(if self.depth > 3 { 1 } else { 3 }) {
                    arguments.push(self.operand(kind, bindings, parameter.name).text);
                }
            }
        }
    }

    /// `*args`, or `*args, **kwargs` for a `ParamSpec`, if those are in scope.
    fn forwarded(&mut self, pack: Type<'a>) -> Option<String> {
        let name = self
            .variable(|_, variable| matches!(variable.kind, Type::Named("tuple", &[only]) if only == pack))?
            .name;
        Some(format!("*{name}"))
    }

    /// The arguments for `**kwargs`.
    fn extra_keywords(&mut self, kind: Type<'a>, arguments: &mut Vec<String>) {
        let is_passed_on = arguments.last().is_some_and(|last| last == "*args")
            && self.state.variables.iter().any(|it| it.name == "kwargs");
        match kind {
            Type::Unpack(_) if is_passed_on => arguments.push("**kwargs".to_owned()),
            Type::Unpack(&inner @ Type::Named(..)) => {
                arguments.push(format!("**{}", self.expression(inner).at(Precedence::Unary)));
            }
            _ if !kind.is_open()
                && !matches!(kind, Type::Unpack(_))
                && self.depth < 3
                && self.source.flip(0.3) =>
            {
                arguments.push(format!("{}={}", self.word("keyword"), self.expression(kind).text));
            }
            _ => {}
        }
    }

    /// `callee` with its arguments, and the type that that has.
    pub(super) fn call(
        &mut self,
        callee: &str,
        signature: Signature<'a>,
        bindings: &mut Bindings<'a>,
    ) -> (Code, Type<'a>) {
        let arguments = self.arguments(signature, bindings);
        self.nodes += 2;
        (atom(format!("{callee}({arguments})")), self.closed(signature.returns, bindings))
    }

    fn signature_of(&self, variable: &Variable<'a>) -> Option<Signature<'a>> {
        let kind = match variable.kind.meaning() {
            Type::Rigid(name) => self.type_variable(name).bound?,
            other => other,
        };
        let (Type::Callable(kinds, &returns), None) = (kind, variable.signature) else {
            return variable.signature;
        };
        let mut parameters = Vec::new();
        for &kind in kinds {
            let passing = if matches!(kind, Type::Unpack(_) | Type::Ellipsis) {
                Passing::Star
            } else {
                Passing::Positional
            };
            parameters.push(Parameter { name: "", kind, passing, is_optional: false });
            if matches!(kind, Type::Unpack(Type::Rigid(name)) if self.type_variable(name).arity == Arity::Parameters)
            {
                parameters.push(Parameter {
                    name: "",
                    kind,
                    passing: Passing::DoubleStar,
                    is_optional: false,
                });
            }
        }
        Some(Signature { parameters: self.state.arena.alloc_slice_copy(&parameters), returns })
    }

    /// A call of a function in scope that gives `wanted`, or anything.
    pub(super) fn own_call(&mut self, wanted: Option<Type<'a>>) -> Option<(Code, Type<'a>)> {
        // What gives its own type variable fits everywhere, and would be called for everything.
        let takes_generic = wanted.is_none() || self.source.flip(0.3);
        let function = self.variable(|builder, variable| match variable.kind.meaning() {
            Type::Callable(_, Type::Variable(_)) if variable.is_used && !takes_generic => false,
            Type::Callable(_, &returns) => wanted.is_none_or(|wanted| builder.conforms(returns, wanted)),
            _ => false,
        })?;
        let (signature, mut bindings) = (self.signature_of(&function)?, Vec::new());
        wanted.map(|wanted| self.fits(signature.returns, wanted, &mut bindings));
        Some(self.call(function.name, signature, &mut bindings))
    }

    pub(super) fn own_call_for(&mut self, wanted: Type<'a>) -> Option<Code> {
        self.own_call(Some(wanted)).map(|call| call.0)
    }

    /// `receiver.name`, `receiver.name(…)` or `receiver["name"]`, and the type that that has.
    pub(super) fn member_use(
        &mut self,
        receiver: &str,
        kind: Type<'a>,
        member: Inherited<'a>,
        bindings: &mut Bindings<'a>,
    ) -> (Code, Type<'a>) {
        let (signature, Member { name, role, .. }) = (self.signature_on(kind, member), *member.0);
        let misspelt = if self.slips(0.7) { "s" } else { "" };
        let access = if role == Role::Key {
            format!("{receiver}[\"{name}{misspelt}\"]")
        } else {
            format!("{receiver}.{name}{misspelt}")
        };
        self.nodes += 2;
        if role.is_called() {
            self.call(&access, signature, bindings)
        } else {
            (atom(access), self.closed(signature.returns, bindings))
        }
    }

    /// A variable that has members, with those, and how likely each is. The variable may be replaced by another
    /// expression of its type.
    fn receiver(&mut self) -> Option<(String, Type<'a>, Vec<Inherited<'a>>)> {
        let has_members = |_: &Self, it: &Variable<'a>| {
            matches!(it.kind.meaning(), Type::Named(name, _) if !matches!(name, "bool" | "int" | "float" | "object"))
                || matches!(it.kind, Type::Rigid(_))
        };
        let (text, kind) = match self.source.flip(0.9).then(|| self.variable(has_members)).flatten() {
            Some(variable) if !self.is_awkward(1.0) => (variable.name.to_owned(), variable.kind),
            Some(variable) => {
                (self.expression_from("awkward", Some(variable.kind))?.receiver(), variable.kind)
            }
            None if self.depth < 3 => {
                let kind = self.shape("receiver");
                (self.expression(kind).receiver(), kind)
            }
            None => return None,
        };
        let mut members = self.members(kind);
        members.retain(|(member, _)| {
            let needs_fields = member.name.starts_with("format") && kind.head() == "str";
            !(member.name.starts_with("__") || needs_fields)
                && (text == "self"
                    || !matches!(member.role, Role::Function | Role::Constant)
                    || self.own(kind.head()).is_some())
        });
        Some((text, kind, members))
    }

    pub(super) fn member_for(&mut self, wanted: Type<'a>) -> Option<Code> {
        let (receiver, kind, members) = self.receiver()?;
        let mut weights: Vec<u32> =
            members.iter().map(|(member, _)| member.weight * u32::from(may_give(member, wanted))).collect();
        for _ in 0..TRIES {
            let (index, mut bindings) = (self.choose(&weights)?, Vec::new());
            if self.fits(self.signature_on(kind, members[index]).returns, wanted, &mut bindings) {
                return Some(self.member_use(&receiver, kind, members[index], &mut bindings).0);
            }
            weights[index] = 0;
        }
        None
    }

    /// A use of a member of a variable. As a statement it is a call, and may give nothing.
    pub(super) fn any_member(&mut self, is_statement: bool) -> Option<(Code, Type<'a>)> {
        let (receiver, kind, members) = self.receiver()?;
        let weight = |(member, _): &Inherited<'a>| match member.signature.returns {
            Type::None | Type::Never => member.weight * 3 * u32::from(is_statement),
            _ => member.weight,
        };
        let index = self.choose(&members.iter().map(weight).collect::<Vec<_>>())?;
        Some(self.member_use(&receiver, kind, members[index], &mut Vec::new()))
    }

    /// Something of `module` that gives an instance of `class` in the target version. An empty name stands for any.
    pub(super) fn library_entry(&mut self, module: &'static str, class: &str) -> Option<&'static Entry> {
        let lottery = LIBRARY.entries(module, class)?;
        (0..TRIES).find_map(|_| {
            lottery.draw(self.source).filter(|entry| entry.member.versions.contains(self.target))
        })
    }

    fn library_use(&mut self, entry: &'static Entry, bindings: &mut Bindings<'a>) -> (Code, Type<'a>) {
        let Entry { module, class, member } = *entry;
        let name = match (class, member.role) {
            ("", _) => self.imported(module, member.name).to_owned(),
            (_, Role::Constructor) => self.imported(module, class).to_owned(),
            _ => format!("{}.{}", self.imported(module, class), member.name),
        };
        self.nodes += 2;
        if !member.role.is_called() {
            return (atom(name), self.closed(member.signature.returns, bindings));
        }
        let outer = std::mem::replace(&mut self.state.callee_module, module);
        let call = self.call(&name, member.signature, bindings);
        self.state.callee_module = outer;
        call
    }

    /// Something of `module` that gives `wanted`. An empty name stands for any module.
    pub(super) fn library_value(&mut self, module: &'static str, wanted: Type<'a>) -> Option<Code> {
        let mut bindings = Vec::new();
        let class = Some(wanted.head()).filter(|class| !class.is_empty())?;
        let entry = (0..TRIES).find_map(|attempt| {
            let entry = self.library_entry(module, class)?;
            let is_handy =
                entry.member.signature.parameters.iter().all(|it| it.is_optional || is_easy(it.kind));
            ((is_handy || attempt > 1) && self.fits(entry.member.signature.returns, wanted, &mut bindings))
                .then_some(entry)
        })?;
        Some(self.library_use(entry, &mut bindings).0)
    }

    pub(super) fn library_call_for(&mut self, wanted: Type<'a>) -> Option<Code> {
        let [first, second, third] = self.state.style.topics;
        let module = ["builtins", first, second, third, ""][self.source.weighted(&[5, 4, 2, 1, 2])];
        self.library_value(module, wanted)
    }

    /// A call of anything, and the type that it has.
    pub(super) fn any_call(&mut self) -> (Code, Type<'a>) {
        self.depth += 1;
        let has_new_function =
            self.state.variables.iter().rev().take(6).any(|it| it.signature.is_some() && !it.is_used);
        let mut weights = [2, if has_new_function { 24 } else { 6 }, 10, 4, 10, 2];
        let call = loop {
            let Some(index) = self.choose(&weights) else {
                break (atom("object()"), Type::Named("object", &[]));
            };
            let module = match index {
                0 => Some("builtins"),
                4 => Some(self.state.style.topics[self.source.weighted(&[4, 2, 1])]),
                5 => Some(self.word("everyday")),
                _ => None,
            };
            let call = match (module, index) {
                (Some(module), _) => {
                    let entry = self.library_entry(module, "");
                    let entry = entry.filter(|entry| {
                        entry.class.is_empty()
                            || !self.descends(entry.member.signature.returns.head(), "BaseException", 0)
                    });
                    entry.map(|entry| self.library_use(entry, &mut Vec::new()))
                }
                (_, 1) => self.own_call(None),
                (_, 2) => self.any_member(true),
                _ => self.own_type(Form::has_instances).and_then(|kind| Some((self.construct(kind)?, kind))),
            };
            match call {
                Some(call) => break call,
                None => weights[index] = 0,
            }
        };
        self.depth -= 1;
        call
    }
}
