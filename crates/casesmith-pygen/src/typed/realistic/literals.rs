//! The plainest expression of each type, which needs nothing to be in scope.

use super::Builder;
use super::classes::{Form, Status};
use super::filling::atom;
use super::generics::Arity;
use super::names::words;
use super::scope::{Variable, can};
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;
use crate::typed::signature::{Role, Signature};
use crate::typed::types::Type;

/// The depth from which nothing is constructed, since the library's classes may need each other.
const MAX_DEPTH: u32 = 6;

impl<'a> Builder<'a> {
    pub(super) fn literal(&mut self, wanted: Type<'a>) -> Code {
        let kind = self.concrete(wanted);
        let code = match kind {
            Type::None => Some(atom("None")),
            Type::Any | Type::Named("object", _) => Some(self.scalar("str")),
            Type::Literal(text) => Some(number_or_atom(text.replace('\'', "\""))),
            Type::Named("bool", _) => Some(atom(*self.source.pick(&["True", "False"]))),
            Type::Named(class @ ("int" | "float" | "str" | "bytes"), _) => Some(self.scalar(class)),
            Type::Named("type", &[instance]) => self.class_object(instance),
            Type::Alias(..) => self.can(can::METHOD).then(|| atom("self")),
            _ if self.depth > MAX_DEPTH => None,
            Type::Named("tuple", items) if !items.contains(&Type::Ellipsis) => self.tuple(items),
            Type::Callable(parameters, &returns) => {
                self.name(kind).or_else(|| self.lambda(parameters, returns))
            }
            Type::Named(name, _) if self.state.constructing.contains(&name) => None,
            Type::Named(name, _) if self.own(name).is_some() => {
                self.state.constructing.push(name);
                let code = self.construct(kind);
                self.state.constructing.pop();
                code
            }
            Type::Named(..) => {
                self.expression_from("literal", Some(kind)).or_else(|| self.library_value("", kind))
            }
            _ => None,
        };
        code.or_else(|| self.name(wanted)).unwrap_or_else(|| self.opaque(wanted))
    }

    /// A number or a text that suits the name that it is for.
    fn scalar(&mut self, class: &str) -> Code {
        let hint = self.state.hint.trim_start_matches('_');
        let keys = [hint, hint.rsplit('_').next().unwrap_or(hint), hint.trim_end_matches('s')];
        let suited = keys.into_iter().filter(|key| !key.is_empty()).find_map(|key| words(class, key));
        if suited.is_none()
            && class == "int"
            && !self.state.callee_module.is_empty()
            && self.depth < 3
            && self.source.flip(0.15)
        {
            let entry = self
                .library_entry(self.state.callee_module, class)
                .filter(|it| it.member.role == Role::Constant && it.class.is_empty());
            if let Some(entry) = entry {
                return atom(self.imported(entry.module, entry.member.name));
            }
        }
        let text = match suited {
            _ if self.is_awkward(1.5) => self.word_for(class, "unusual"),
            Some(suited) if !self.source.flip(0.04) => *self.source.pick(suited),
            _ => self.word(class),
        };
        match text.strip_prefix('@') {
            Some(path) => atom(self.reference(path)),
            None => number_or_atom(text.to_owned()),
        }
    }

    fn tuple(&mut self, items: &'a [Type<'a>]) -> Option<Code> {
        let mut texts = Vec::new();
        for &item in items {
            texts.push(match item {
                Type::Unpack(_) => {
                    format!("*{}", self.name(Type::named(self.state.arena, "tuple", &[item]))?.text)
                }
                _ => self.hinted("", |builder| builder.expression(item)).text,
            });
        }
        Some(atom(format!("({}{})", texts.join(", "), if texts.len() == 1 { "," } else { "" })))
    }

    fn class_object(&mut self, instance: Type<'a>) -> Option<Code> {
        let instance =
            if matches!(instance, Type::Any) { self.shape("scalar") } else { self.concrete(instance) };
        (matches!(instance, Type::Named(..)) && self.is_usable(instance))
            .then(|| atom(self.runtime_class(instance)))
    }

    fn lambda(&mut self, parameters: &'a [Type<'a>], returns: Type<'a>) -> Option<Code> {
        self.has(Feature::Lambda).then_some(())?;
        self.uses(Feature::Lambda);
        Some(self.inline(|builder| {
            let mut names = Vec::new();
            for &kind in parameters {
                if let Type::Unpack(_) | Type::Ellipsis = kind {
                    let has_keywords = !matches!(kind, Type::Unpack(Type::Rigid(name)) if builder.type_variable(name).arity == Arity::Tuple);
                    names.push(if has_keywords { "*args, **kwargs" } else { "*args" });
                    break;
                }
                let name = if builder.source.flip(0.5) { builder.fresh_for(kind) } else { builder.word("letter") };
                let name = if names.contains(&name) { builder.fresh("other") } else { name };
                builder.state.names.take(name);
                builder.declare(name, kind);
                names.push(name);
            }
            let body = builder.hinted("", |builder| builder.expression(returns));
            Code::new(format!("lambda{}{}: {}", if names.is_empty() { "" } else { " " }, names.join(", "), body.text), Precedence::Conditional, 0)
        }))
    }

    /// Whether the class of `kind` is there by the time that this code runs.
    pub(super) fn is_usable(&self, kind: Type<'a>) -> bool {
        self.own(kind.head()).is_none_or(|own| {
            own.status == Status::Defined || (own.status == Status::Open && self.can(can::FUNCTION))
        })
    }

    /// A new instance of one of the program's classes.
    pub(super) fn construct(&mut self, kind: Type<'a>) -> Option<Code> {
        let own = self
            .own(kind.head())
            .filter(|own| own.status == Status::Defined && !matches!(kind, Type::Alias(..)))?;
        if matches!(own.form, Form::Protocol | Form::Abstract) {
            let concrete = self.own_type(|form| matches!(form, Form::Plain | Form::Data))?;
            let mut bindings = Vec::new();
            let pattern = self.own(concrete.head())?.class.instance();
            self.fits(pattern, kind, &mut bindings).then_some(())?;
            let concrete = self.closed(pattern, &mut bindings);
            return self.construct(concrete);
        }
        let (class, members) = (self.class_name(own.class.name, false), self.members(kind));
        let with_role = |role| members.iter().copied().filter(move |(member, _)| member.role == role);
        if own.form == Form::Enum {
            let member = self.one_of(&with_role(Role::Constant).collect::<Vec<_>>())?.0;
            return Some(atom(if self.source.flip(0.1) {
                format!("{class}[\"{}\"]", member.name)
            } else {
                format!("{class}.{}", member.name)
            }));
        }
        if own.form == Form::TypedDict {
            let (is_called, mut items) = (self.source.flip(0.3), Vec::new());
            for key in with_role(Role::Key) {
                let value =
                    self.operand(self.signature_on(kind, key).returns, &mut Vec::new(), key.0.name).text;
                items.push(if is_called {
                    format!("{}={value}", key.0.name)
                } else {
                    format!("\"{}\": {value}", key.0.name)
                });
            }
            return Some(atom(if is_called {
                format!("{class}({})", items.join(", "))
            } else {
                format!("{{{}}}", items.join(", "))
            }));
        }
        let constructor = with_role(Role::Constructor).next();
        let signature =
            constructor.map_or(Signature::giving(kind), |constructor| self.signature_on(kind, constructor));
        let is_explicit = matches!(kind, Type::Named(_, [_, ..])) && self.source.flip(0.3);
        let callee = if is_explicit { self.spell_now(kind) } else { class.to_owned() };
        Some(self.call(&callee, Signature { returns: kind, ..signature }, &mut Vec::new()).0)
    }

    /// A value for which nothing plain will do: from a function that is yet to be written, or else by a cast.
    pub(super) fn opaque(&mut self, kind: Type<'a>) -> Code {
        if !self.is_portable(kind) {
            let (cast, value) = (self.typing("cast"), self.variable(|_, it| it.signature.is_none()));
            return atom(format!("{cast}({}, {})", self.spell_now(kind), value.map_or("None", |it| it.name)));
        }
        let is_helper =
            |it: &Variable<'a>| it.signature.is_some_and(|it| it.parameters.is_empty() && it.returns == kind);
        if let Some(helper) = self.variable(|_, variable| is_helper(variable)) {
            return atom(format!("{}()", helper.name));
        }
        let stem = format!("{}_{}", self.word_for("verb", "helper"), self.stem(kind));
        let (name, signature) = (self.fresh_global(&stem), Signature::giving(kind));
        let body = if self.maybe(Feature::Raise, 1.0) { "raise NotImplementedError" } else { "..." };
        let annotation = self.annotation(kind);
        self.hoist(&format!("def {name}() -> {annotation}:\n    {body}\n"));
        let variable = self.variable_here(name, signature.callable(self.state.arena));
        self.state.globals.push(Variable { signature: Some(signature), level: 0, is_used: true, ..variable });
        atom(format!("{name}()"))
    }
}

/// A number needs parentheses before a dot. A few are written with an operator, as `60 * 60` is.
fn number_or_atom(text: String) -> Code {
    let precedence = match text.as_bytes() {
        [b'-', ..] => Precedence::Unary,
        [b'0'..=b'9' | b'.', ..] if text.contains(' ') => Precedence::Shift,
        [b'0'..=b'9' | b'.', ..] => Precedence::Await,
        _ => Precedence::Primary,
    };
    Code::new(text, precedence, 0)
}
