//! The values that a pattern compares with.

use super::Matches;
use crate::Feature;
use crate::valid::Generator;
use crate::valid::decide::alt;
use crate::valid::layout::Last;
use crate::valid::literal::StringKind;
use crate::valid::name::NameSet;

#[derive(Clone, Copy)]
enum Value {
    Number,
    Complex,
    String(StringKind),
    Dotted,
    Singleton,
}

impl Generator<'_> {
    fn value_kind(&mut self, singletons: bool) -> Value {
        self.choose([
            alt(Value::Number, 8),
            alt(Value::String(StringKind::Text), 5).needs(Feature::String),
            alt(Value::String(StringKind::Bytes), 1).needs(Feature::Bytes),
            alt(Value::Dotted, 3).needs(Feature::Attribute),
            alt(Value::Complex, 2).needs(Feature::Imaginary).when(self.allows(Feature::BinaryOperator)),
            alt(Value::Singleton, 2).when(singletons),
        ])
    }

    pub(super) fn value_pattern(&mut self) -> Matches {
        self.nodes += 1;
        match self.value_kind(false) {
            Value::String(kind) => self.strings(kind, false),
            Value::Dotted => self.dotted_name(1, NameSet::WILDCARD),
            Value::Complex => self.complex(0),
            Value::Number | Value::Singleton => {
                self.sign();
                let number: fn(&mut Self) = self.choose([
                    alt(Self::integer as fn(&mut Self), 6),
                    alt(Self::float as fn(&mut Self), 2).needs(Feature::Float),
                    alt(Self::imaginary as fn(&mut Self), 1).needs(Feature::Imaginary),
                ]);
                number(self);
            }
        }
        Matches::Some
    }

    /// No two literal keys may be equal, and `1`, `1.0` and `True` are. So each is built from its `position`.
    pub(super) fn mapping_key(&mut self, position: usize) {
        const SINGLETONS: [&str; 3] = ["False", "True", "None"];
        self.nodes += 1;
        match self.value_kind(position < SINGLETONS.len()) {
            Value::Singleton => self.word(SINGLETONS[position]),
            Value::String(kind) => self.string_of(kind, format_args!("{position}")),
            Value::Dotted => self.dotted_name(1, NameSet::EMPTY),
            Value::Complex => self.complex(position),
            Value::Number => {
                self.sign();
                self.whole_number(position);
            }
        }
    }

    fn whole_number(&mut self, value: usize) {
        let point = if self.maybe(Feature::Float, 0.2) { ".0" } else { "" };
        self.token(&format!("{value}{point}"), Last::OpenNumber, true, true);
    }

    fn sign(&mut self) {
        if self.maybe(Feature::UnaryOperator, 0.25) {
            self.nodes += 2;
            let sign = self.choose([alt("-", 2), alt("+", 1).when(self.since(15))]);
            self.prefix(sign);
        }
    }

    /// `-1 + 2j`, with `real` as its real part.
    fn complex(&mut self, real: usize) {
        self.nodes += 3;
        self.used.insert(Feature::BinaryOperator);
        self.sign();
        self.whole_number(real);
        let operator = *self.source.pick(&["+", "-"]);
        self.infix(operator);
        self.imaginary();
    }
}
