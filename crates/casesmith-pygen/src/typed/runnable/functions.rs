//! Functions, closures, generators and coroutines, and calls of them.

use super::builder::{Access, Builder, Cleanup, Frame, REACH};
use super::signatures::{Parameter, Passing};
use super::template::Domain;
use super::types::{CALLABLE_COST, Faults, Type};
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;

/// The most items that a generator yields.
const MAX_YIELDS: u64 = 30;

/// The calls that a recursive function makes, itself included, from the deepest `Domain::Small` start.
const RECURSION: u64 = 6;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Flavour {
    #[default]
    Plain,
    /// It yields this type, takes `int | None` and returns `int`.
    Generator(Type),
    Coroutine,
    AsyncGenerator(Type),
}

#[derive(Debug, Clone)]
pub(super) struct Function {
    pub(super) name: String,
    pub(super) flavour: Flavour,
    pub(super) parameters: Vec<Parameter>,
    pub(super) returns: Type,
    pub(super) raises: Faults,
    /// The steps of one call at most; for a generator, of running it to its end.
    pub(super) cost: u64,
    pub(super) yields: u32,
    pub(super) needs_closing: bool,
}

impl Function {
    pub(super) fn new(name: String, parameters: Vec<Parameter>, returns: Type) -> Self {
        let (flavour, raises) = (Flavour::Plain, Faults::NONE);
        Self { name, flavour, parameters, returns, raises, cost: 0, yields: 0, needs_closing: false }
    }

    /// Whether it is a value of [`Type::Callable`].
    fn is_callable(&self) -> bool {
        let takes_int = |only: &Parameter| {
            only.kind == Type::Int && only.domain == Domain::Any && only.passing <= Passing::Either
        };
        self.flavour == Flavour::Plain
            && self.returns == Type::Int
            && self.raises == Faults::NONE
            && self.cost < CALLABLE_COST
            && matches!(&self.parameters[..], [only] if takes_int(only))
    }
}

impl Builder<'_> {
    /// Defines a function of a random signature, and shows what a call of it gives.
    pub(super) fn function(&mut self) -> Option<()> {
        let returns = self.any_type(|_| true);
        let mut function = Function::new(self.fresh("function"), self.parameters(), returns);
        if self.maybe(Feature::Try, 0.25) {
            function.raises = self.fault().bit;
        }
        let budget = *self.source.pick(&[300, 4000]);
        let is_recursive = function.parameters.iter().all(|parameter| parameter.passing == Passing::Either)
            && function.raises == Faults::NONE
            && self.source.flip(0.2);
        if is_recursive {
            let depth = Parameter { domain: Domain::Small, ..self.parameter(Type::Int, Passing::Either) };
            function.parameters.insert(0, depth);
        }
        // A cached container would be shared between callers, and a container cannot be a key.
        let cacheable =
            returns.is_scalar() && function.parameters.iter().all(|parameter| parameter.kind.is_scalar());
        if cacheable && self.maybe(Feature::Decorator, 0.2) {
            self.line("@functools.lru_cache(maxsize=None)");
        }
        let prologue = |builder: &mut Self, function: &Function| {
            if is_recursive {
                builder.recursion(function);
            }
        };
        self.define(&mut function, None, budget, prologue);
        function.cost *= if is_recursive { RECURSION } else { 1 };
        self.introduce(&function)
    }

    fn recursion(&mut self, function: &Function) {
        let depth = &function.parameters[0].name;
        self.suite(&format!("if {depth} <= 0"), Self::leave);
        let rest = self.arguments(&function.parameters[1..]);
        let call = format!("{}({depth} - 1{}{rest})", function.name, if rest.is_empty() { "" } else { ", " });
        self.declare_as(function.returns, &call, Access::ReadOnly);
    }

    /// Defines a small function from `int` to `int`, which can be passed around and decorated.
    pub(super) fn small_function(&mut self) -> Option<()> {
        let parameters = vec![self.parameter(Type::Int, Passing::Either)];
        let mut function = Function::new(self.fresh("step"), parameters, Type::Int);
        if self.maybe_all(&[Feature::Decorator, Feature::Lambda], 0.4) {
            let mask = self.source.between(1, 9);
            self.line(&format!("@masked({mask})"));
            self.define(&mut function, None, CALLABLE_COST - 30, |_, _| {});
            self.declare(&function.name, Type::Callable, Access::ReadOnly);
            self.trace(&function.name, Type::Callable);
            return Some(());
        }
        self.define(&mut function, None, CALLABLE_COST - 30, |_, _| {});
        self.introduce(&function)
    }

    pub(super) fn generator(&mut self) -> Option<()> {
        let flavour = Flavour::Generator(*self.source.pick(&[Type::Int, Type::Int, Type::Str]));
        let mut function =
            Function { flavour, ..Function::new(self.fresh("stream"), self.parameters(), Type::Int) };
        self.define(&mut function, None, 3000, |_, _| {});
        self.introduce(&function)
    }

    pub(super) fn coroutine(&mut self) -> Option<()> {
        let (stem, flavour) = *self.source.pick(&[
            ("task", Flavour::Coroutine),
            ("task", Flavour::Coroutine),
            ("feed", Flavour::AsyncGenerator(Type::Int)),
        ]);
        let returns = self.any_type(Type::is_scalar);
        let mut function =
            Function { flavour, ..Function::new(self.fresh(stem), self.parameters(), returns) };
        self.define(&mut function, None, 4000, |_, _| {});
        self.introduce(&function)
    }

    /// Writes a `def`, and records in `function` what a call of it takes. `receiver` is a method's class.
    pub(super) fn define(
        &mut self,
        function: &mut Function,
        receiver: Option<usize>,
        budget: u64,
        prologue: impl FnOnce(&mut Self, &Function),
    ) {
        let Function { flavour, returns, .. } = *function;
        let parameters = self.parameter_list(receiver.map(|_| "self"), &function.parameters);
        let (keyword, annotation) = match flavour {
            Flavour::Plain => ("def", self.annotation(returns)),
            Flavour::Coroutine => ("async def", self.annotation(returns)),
            Flavour::Generator(item) => (
                "def",
                format!("Generator[{}, {}, int]", item.name(), self.annotation(Type::Optional(&Type::Int))),
            ),
            Flavour::AsyncGenerator(item) => ("async def", format!("AsyncIterator[{}]", item.name())),
        };
        let inner = Frame {
            level: self.state.frame.level + 1,
            flavour,
            returns: (!matches!(flavour, Flavour::AsyncGenerator(_))).then_some(returns),
            budget,
            repeats: 1,
            caught: function.raises,
            ..Frame::default()
        };
        let outer = std::mem::replace(&mut self.state.frame, inner);
        self.suite(&format!("{keyword} {}({parameters}) -> {annotation}", function.name), |builder| {
            builder.docstring();
            builder.share_variables();
            if let Some(class) = receiver {
                builder.declare("self", Type::Object(class), Access::ReadOnly);
            }
            builder.declare_parameters(&function.parameters);
            prologue(builder, function);
            builder.statements(0.7);
            if let Flavour::Generator(item) | Flavour::AsyncGenerator(item) = flavour {
                builder.yield_value(item);
            }
            if builder.state.frame.returns.is_some() {
                builder.leave();
            }
        });
        let inner = std::mem::replace(&mut self.state.frame, outer);
        (function.cost, function.yields) = (inner.spent + 5, inner.yields as u32);
        function.needs_closing = inner.needs_closing;
    }

    pub(super) fn docstring(&mut self) {
        if self.maybe(Feature::Docstring, 0.1) {
            let text = *self.source.pick(&["\"\"\"Do it.\"\"\"", "'''  Do it,  \"twice\"  '''", "'do it'"]);
            self.line(text);
        }
    }

    /// Declares some outer variables `global` or `nonlocal`.
    fn share_variables(&mut self) {
        while self.state.frame.shared.len() < 2 && self.source.flip(0.4) {
            let feature = |level| if level == 0 { Feature::Global } else { Feature::Nonlocal };
            let Some(variable) = self.variable(|builder, variable| {
                variable.access == Access::Assignable
                    && variable.kind.is_scalar()
                    && builder.has(feature(variable.level))
                    && !builder.state.frame.shared.contains(&variable.name)
            }) else {
                return;
            };
            self.uses(feature(variable.level));
            self.line(&format!("{} {}", feature(variable.level), variable.name));
            self.state.frame.shared.push(variable.name);
        }
    }

    /// Writes `return`.
    pub(super) fn leave(&mut self) {
        let line = match self.state.frame.returns {
            Some(kind) => format!("return {}", self.value(kind).text),
            None => "return".to_owned(),
        };
        self.line(&line);
    }

    /// Puts `function` in scope and, if it can be afforded, prints what a call gives.
    pub(super) fn introduce(&mut self, function: &Function) -> Option<()> {
        self.state.functions.push(function.clone());
        if self.affords(function.cost + super::statements::PRINT_COST) {
            self.guarded(function.raises, |builder| {
                let call = builder.call(function);
                let (text, kind) = match function.flavour {
                    Flavour::Plain => (call.text, function.returns),
                    Flavour::Coroutine => (format!("drive({})", call.text), function.returns),
                    Flavour::AsyncGenerator(_) => (format!("drive(collect({}))", call.text), Type::Int),
                    Flavour::Generator(_) if builder.maybe_all(&[Feature::Try, Feature::For], 0.6) => {
                        (format!("converse({}, {})", call.text, builder.source.below(5)), Type::Str)
                    }
                    Flavour::Generator(_) => (format!("list({})", call.text), Type::Str),
                };
                builder.print(&function.name, &Code::primary(text, 0), kind);
            });
        }
        Some(())
    }

    fn call(&mut self, function: &Function) -> Code {
        self.spend(function.cost);
        let size = if function.yields > 0 { function.yields } else { function.returns.limit() };
        Code::primary(format!("{}({})", function.name, self.arguments(&function.parameters)), size)
    }

    fn function_where(&mut self, fits: impl Fn(&Self, &Function) -> bool) -> Option<Function> {
        let recent = self.state.functions.iter().rev().take(REACH);
        let found: Vec<&Function> = recent.filter(|function| fits(self, function)).collect();
        (!found.is_empty()).then(|| (*self.source.pick(&found)).clone())
    }

    pub(super) fn can_call(&self, function: &Function) -> bool {
        self.affords(function.cost) && self.state.frame.caught.covers(function.raises)
    }

    /// A call of a function that `fits`, and that function.
    pub(super) fn call_where(&mut self, fits: impl Fn(&Function) -> bool) -> Option<(Code, Function)> {
        let function =
            self.function_where(|builder, function| fits(function) && builder.can_call(function))?;
        Some((self.call(&function), function))
    }

    /// A call that gives `kind`.
    pub(super) fn call_for(&mut self, kind: Type) -> Option<Code> {
        let (call, function) = self.call_where(|function| match function.flavour {
            Flavour::Plain | Flavour::Coroutine => function.returns == kind,
            Flavour::Generator(item) => item.list() == kind,
            Flavour::AsyncGenerator(_) => false,
        })?;
        Some(match function.flavour {
            Flavour::Coroutine if self.can_await() => {
                Code::new(format!("await {}", call.text), Precedence::Await, call.size)
            }
            Flavour::Coroutine => Code::primary(format!("drive({})", call.text), call.size),
            Flavour::Generator(_) => Code::primary(format!("list({})", call.text), call.size),
            _ => call,
        })
    }

    pub(super) fn function_as_value(&mut self) -> Option<String> {
        self.function_where(|_, function| function.is_callable()).map(|function| function.name)
    }

    /// A `yield`, a `yield` whose reply is kept, or a `yield from`.
    pub(super) fn yield_statement(&mut self) -> Option<()> {
        let (Flavour::Generator(item) | Flavour::AsyncGenerator(item)) = self.state.frame.flavour else {
            return None;
        };
        let is_async = self.state.frame.flavour == Flavour::AsyncGenerator(item);
        // Nothing closes an asynchronous generator, so it must never have anything to clean up.
        let barred = self.state.frame.cleanup == Cleanup::Running
            || (is_async && self.state.frame.cleanup == Cleanup::Pending);
        let room = MAX_YIELDS.saturating_sub(self.state.frame.yields) / self.state.frame.repeats;
        if barred || room == 0 {
            return None;
        }
        self.state.frame.needs_closing |= self.state.frame.cleanup == Cleanup::Pending;
        match if is_async { 0 } else { self.source.below(3) } {
            1 => {
                let value = self.value(item);
                self.state.frame.yields += self.state.frame.repeats;
                self.declare_as(
                    Type::Optional(&Type::Int),
                    &format!("yield {}", value.text),
                    Access::ReadOnly,
                );
            }
            2 if self.delegate(item, room).is_some() => {}
            _ => self.yield_value(item),
        }
        Some(())
    }

    fn yield_value(&mut self, item: Type) {
        let value = self.value(item);
        self.state.frame.yields += self.state.frame.repeats;
        self.line(&format!("yield {}", value.text));
    }

    /// `yield from`, always of a generator, since the caller may `send` to it.
    fn delegate(&mut self, item: Type, room: u64) -> Option<()> {
        let fits = |function: &Function| {
            function.flavour == Flavour::Generator(item) && u64::from(function.yields) <= room
        };
        if let Some((call, function)) = self.call_where(fits) {
            self.state.frame.needs_closing |= function.needs_closing;
            self.state.frame.yields += self.state.frame.repeats * u64::from(function.yields);
            self.declare_as(Type::Int, &format!("yield from {}", call.text), Access::ReadOnly);
            return Some(());
        }
        (room >= 2 && self.has(Feature::Generator)).then(|| {
            self.uses(Feature::Generator);
            self.state.frame.yields += self.state.frame.repeats * 2;
            let (name, kind) = (self.fresh("item"), item.name());
            let template = format!("yield from ({name} for {name} in (`{kind}`, `{kind}`))");
            let line = self.inline(|builder| builder.fill(&template));
            self.line(&line.text);
        })
    }
}
