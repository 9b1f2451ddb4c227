//! Expressions of a given type, and the bounds on their sizes.

use casesmith_choice::Label;

use super::builder::Builder;
use super::functions::Flavour;
use super::operations::{CALLS, OPERATORS};
use super::types::{CALLABLE_COST, Faults, MAX_ITEMS, Type};
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;

const EXPRESSION: Label = Label::new("runnable expression");
const MAX_DEPTH: u32 = 4;

/// An intermediate value may be this many times its type's limit. The product of two is still a finite float.
const SLACK: u32 = 4;

/// Writes an expression of the type, or nothing if it cannot here.
type Production = fn(&mut Builder<'_>, Type) -> Option<Code>;

/// The productions that have operands, with their weights.
const COMPOUND: &[(u32, Production)] = &[
    (36, |builder, kind| builder.operation(&OPERATORS, kind)),
    (8, |builder, kind| builder.operation(&CALLS, kind)),
    (12, |builder, kind| builder.call_for(kind)),
    (12, |builder, kind| builder.member(kind)),
    (8, |builder, kind| builder.own_form(kind)),
    (1, |builder, kind| builder.assignment_expression(kind)),
];

impl Builder<'_> {
    /// An expression whose value is within its type's limit, and so can be stored, passed or returned.
    pub(super) fn value(&mut self, kind: Type) -> Code {
        let code = self.expression(kind);
        self.fit(code, kind)
    }

    /// A value for a new container. After `if n == 1:` mypy would take `[n]` for a `list[Literal[1]]`, which
    /// is no `list[int]`, so what might be such a variable is converted to its own type.
    pub(super) fn item(&mut self, kind: Type) -> Code {
        let code = self.value(kind);
        let operand = code.text.trim_start_matches(['-', '+', '(']);
        let is_reference = operand.starts_with(char::is_alphabetic) && !operand.ends_with(['\'', '"', ')']);
        let may_be_narrowed = match code.precedence {
            Precedence::Primary | Precedence::Unary => is_reference || code.text.contains(":="),
            precedence => precedence < Precedence::Comparison,
        };
        if may_be_narrowed && matches!(kind, Type::Int | Type::Str) {
            return Code::primary(format!("{}({})", kind.name(), code.text), code.size);
        }
        code
    }

    /// An expression whose value is at most [`SLACK`] times its type's limit.
    pub(super) fn expression(&mut self, kind: Type) -> Code {
        self.source.open(EXPRESSION);
        self.note_type(kind);
        let code = self.expression_in_its_span(kind);
        self.source.close();
        code
    }

    /// An expression of any type. Every expression's span starts with its type, so any can be moved here.
    pub(super) fn any_expression(&mut self) -> (Code, Type) {
        self.source.open(EXPRESSION);
        let kind = self.any_type(|_| true);
        let code = self.expression_in_its_span(kind);
        self.source.close();
        (code, kind)
    }

    fn expression_in_its_span(&mut self, kind: Type) -> Code {
        self.nodes += 2;
        self.spend(1);
        let may_nest = self.depth < MAX_DEPTH && self.affords(5) && !self.is_full();
        let compound = if may_nest { 90 >> self.depth } else { 0 };
        self.depth += 1;
        // A constant condition leaves a branch dead.
        let (literal, name) = if kind == Type::Bool { (1, 8) } else { (8, 20) };
        let code = match self.source.weighted(&[literal, name, compound]) {
            0 => None,
            1 => self.name(kind),
            _ => self.compound(kind).or_else(|| self.name(kind)),
        };
        let code = code.unwrap_or_else(|| self.literal(kind));
        self.depth -= 1;
        if code.size > kind.limit() * SLACK { self.fit(code, kind) } else { code }
    }

    fn compound(&mut self, kind: Type) -> Option<Code> {
        let mut weights: Vec<u32> = COMPOUND.iter().map(|entry| entry.0).collect();
        while let Some(index) = self.choose(&weights) {
            if let Some(code) = COMPOUND[index].1(self, kind) {
                return Some(code);
            }
            weights[index] = 0;
        }
        None
    }

    /// Cuts a value down to its type's limit.
    pub(super) fn fit(&mut self, code: Code, kind: Type) -> Code {
        let limit = kind.limit();
        if code.size <= limit {
            return code;
        }
        self.nodes += 3;
        self.spend(2);
        match kind {
            Type::Int => {
                let &(modulus, bits) = self.source.pick(&[("1009", 10), ("1000003", 20), ("2 ** 64", 64)]);
                Code::new(format!("{} % {modulus}", code.at(Precedence::Term)), Precedence::Term, bits)
            }
            Type::Float => Code::new(format!("{} % 1e6", code.at(Precedence::Term)), Precedence::Term, 20),
            Type::Str | Type::Bytes | Type::List(_) => {
                Code::primary(format!("{}[:{limit}]", code.receiver()), limit)
            }
            Type::Set(_) => Code::primary(format!("set(sorted({})[:{MAX_ITEMS}])", code.text), limit),
            Type::Dict(..) => {
                Code::primary(format!("dict(list({}.items())[:{MAX_ITEMS}])", code.receiver()), limit)
            }
            // The parts of these were fitted when they were made.
            Type::Bool | Type::Pair(_) | Type::Optional(_) | Type::Callable | Type::Object(_) => code,
        }
    }

    fn name(&mut self, kind: Type) -> Option<Code> {
        let variable = self.variable(|builder, variable| builder.conforms(variable.kind, kind))?;
        Some(Code::primary(variable.name, kind.limit()))
    }

    /// The forms that only one type has, and that bind names or need a variable.
    fn own_form(&mut self, kind: Type) -> Option<Code> {
        match kind {
            Type::Int => self.pause(),
            Type::Bool => self.test_of_variable(),
            Type::Str => self.formatted_string(),
            Type::List(_) | Type::Set(_) | Type::Dict(..) => self.comprehension(kind),
            Type::Callable => self.callable(),
            Type::Object(class) => Some(self.construct(class, Self::value)),
            _ => None,
        }
    }

    /// `(n := 1)`
    fn assignment_expression(&mut self, kind: Type) -> Option<Code> {
        if self.state.frame.inline || !kind.is_scalar() || !self.has(Feature::Walrus) {
            return None;
        }
        let variable =
            self.variable(|builder, variable| variable.kind == kind && builder.can_assign(variable))?;
        self.uses(Feature::Walrus);
        let value = self.value(kind);
        Some(Code::primary(format!("({} := {})", variable.name, value.text), value.size))
    }

    /// `await Pause(1)`, which hands a value to the driver and takes one back.
    fn pause(&mut self) -> Option<Code> {
        (self.can_await() && self.affords(30)).then(|| {
            self.spend(30);
            self.uses(Feature::Await);
            Code::new(self.fill("await Pause(`int`)").text, Precedence::Await, Type::Int.limit() + 1)
        })
    }

    pub(super) fn can_await(&self) -> bool {
        matches!(self.state.frame.flavour, Flavour::Coroutine | Flavour::AsyncGenerator(_))
            && !self.state.frame.inline
    }

    /// `maybe is None`, `isinstance(item, Shape)`
    fn test_of_variable(&mut self) -> Option<Code> {
        let variable =
            self.variable(|_, variable| matches!(variable.kind, Type::Optional(_) | Type::Object(_)))?;
        Some(if let Type::Object(class) = variable.kind {
            let subclass = self.subclass(class);
            Code::primary(format!("isinstance({}, {})", variable.name, self.state.classes[subclass].name), 0)
        } else {
            let test = self.source.pick(&["is", "is not"]);
            Code::new(format!("{} {test} None", variable.name), Precedence::Comparison, 0)
        })
    }

    fn callable(&mut self) -> Option<Code> {
        if self.source.flip(0.5)
            && let Some(name) = self.function_as_value()
        {
            return Some(Code::primary(name, 0));
        }
        self.has(Feature::Lambda).then(|| {
            // It may be called from anywhere, so it runs on its own budget and raises nothing.
            let outer = self.state.frame.clone();
            (self.state.frame.budget, self.state.frame.spent, self.state.frame.repeats) =
                (CALLABLE_COST - 10, 0, 1);
            self.state.frame.caught = Faults::NONE;
            let code = self.lambda(Type::Int);
            self.state.frame = outer;
            code
        })
    }

    /// A lambda from `parameter` to `int`.
    pub(super) fn lambda(&mut self, parameter: Type) -> Code {
        self.uses(Feature::Lambda);
        self.inline(|builder| {
            let name = builder.bind(parameter);
            Code::new(format!("lambda {name}: {}", builder.value(Type::Int).text), Precedence::Conditional, 0)
        })
    }

    /// Writes the inside of a lambda or a comprehension.
    pub(super) fn inline<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let inline = std::mem::replace(&mut self.state.frame.inline, true);
        let result = self.scoped(write);
        self.state.frame.inline = inline;
        result
    }

    /// An f-string, or `str.format` where the target's f-strings cannot hold the fields.
    fn formatted_string(&mut self) -> Option<Code> {
        if !self.has(Feature::FString) || !self.affords(20) {
            return None;
        }
        self.spend(20);
        let fields: Vec<_> = (0..self.source.between(1, 3)).map(|_| self.field()).collect();
        let free =
            fields.iter().any(|(code, _)| code.text.contains(['"', '\\', '#']) || code.text.contains("'''"));
        if free && !self.has(Feature::FreeField) {
            let (codes, specs): (Vec<_>, Vec<_>) =
                fields.iter().map(|(code, spec)| (code.text.as_str(), format!("{{{spec}}}"))).unzip();
            return Some(Code::primary(
                format!("'{}'.format({})", specs.join(" "), codes.join(", ")),
                u32::MAX,
            ));
        }
        self.uses(Feature::FString);
        if free {
            self.uses(Feature::FreeField);
        }
        let mut body = String::new();
        for (code, spec) in &fields {
            let text = code.at(Precedence::Or);
            let is_name = text.chars().all(|character| character.is_ascii_alphanumeric());
            let debug = if is_name && self.maybe(Feature::DebugField, 0.2) { "=" } else { "" };
            let gap = if text.starts_with('{') { " " } else { "" };
            let lead = self.source.pick(&["", " ", "<", "{{"]);
            body += &["", lead, "{", gap, &text, debug, spec, "}"].concat();
        }
        if self.maybe(Feature::TString, 0.3) {
            return Some(Code::primary(format!("str(t\"{body}\".values)"), u32::MAX));
        }
        Some(Code::primary(format!("f\"{body}\""), u32::MAX))
    }

    /// A value, and a conversion and format that suit it.
    fn field(&mut self) -> (Code, &'static str) {
        let (kind, specs): (Type, &[&str]) = *self.source.pick(&[
            (Type::Int, &[":d", ":#x", ":>6", ":+,", ":08b", "!r"] as &[&str]),
            (Type::Str, &["!r", "!a", ":.3", ":*^7", "!s:<5"]),
            (Type::Float, &[":.2f", ":g", ":10.3e", ":.1%"]),
            (Type::List(&Type::Int), &["!r", "!s:.9"]),
        ]);
        let spec = if self.maybe(Feature::FormatSpec, 0.5) { self.source.pick(specs) } else { "" };
        (self.value(kind), spec)
    }
}
