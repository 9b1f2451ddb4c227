//! Constants, and the expressions that need no operands.

use super::builder::Builder;
use super::types::Type;
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;

/// Around the edges of the small-integer cache, of CPython's 30-bit digits, and of machine words.
const BOUNDARIES: &[i128] = &[
    255,
    256,
    257,
    -5,
    -6,
    (1 << 30) - 1,
    1 << 30,
    (1 << 31) - 1,
    -(1 << 31),
    1 << 32,
    (1 << 53) + 1,
    (1 << 62) - 1,
    (1 << 63) - 1,
    -(1 << 63),
    1 << 64,
];

const FLOATS: &[(&str, u32)] = &[
    ("0.0", 0),
    ("1.0", 1),
    ("0.5", 0),
    ("-1.5", 1),
    ("0.1", 0),
    ("2.5", 2),
    ("-0.0", 0),
    ("3.25", 2),
    (".75", 0),
    ("1e-7", 0),
    ("1E3", 10),
    ("123456.789", 17),
    ("1e16", 54),
    ("9007199254740993.0", 54),
];

/// Only characters whose properties are the same in every version of Unicode that a target has.
const STRINGS: &[&str] = &[
    "''",
    "'a'",
    "'b'",
    "'ab'",
    "'spam'",
    "'Hello World'",
    "' two  words '",
    "'42'",
    "'-7'",
    "'1_0'",
    "'a,b,,c'",
    "'if'",
    "'{}%s'",
    "'x/y.z'",
    "\"it's\"",
    "'<a & \"b\">'",
    r"'one\ntwo'",
    r"'\tx\\'",
    r"r'\d+\n'",
    r"'\x00'",
    r"'caf\xe9'",
    "u'ok'",
    "'straße'",
    "'Ωμέγα'",
    "'中文'",
    r"'\U0001f600'",
    "'''a 'b' c'''",
];

const BYTES: &[&str] = &["b''", "b'a'", "b'Spam eggs'", "b' 42 '", r"b'\x00\xff'", r"b'a\nb'", r"rb'\n'"];

fn number(text: String, size: u32) -> Code {
    // A dot cannot follow a number, so it is no primary.
    let precedence = if text.starts_with('-') { Precedence::Unary } else { Precedence::Await };
    Code::new(text, precedence, size)
}

impl Builder<'_> {
    /// A value that refers to no variable and takes no time.
    pub(super) fn literal(&mut self, kind: Type) -> Code {
        self.nodes += 1;
        match kind {
            Type::Int => self.integer(),
            Type::Bool => Code::primary(*self.source.pick(&["False", "True"]), 0),
            Type::Float => {
                let &(text, size) = self.source.pick(FLOATS);
                number(text.to_owned(), size)
            }
            Type::Str | Type::Bytes => {
                let text = *self.source.pick(if kind == Type::Str { STRINGS } else { BYTES });
                Code::primary(text, text.len() as u32 - 2)
            }
            Type::List(&item) | Type::Set(&item) => {
                let items = self.literals(|builder| builder.literal(item).text);
                let [open, close] = if matches!(kind, Type::List(_)) { ['[', ']'] } else { ['{', '}'] };
                Code::primary(format!("{open}{}{close}", items.join(", ")), items.len() as u32)
            }
            Type::Dict(&key, &value) => {
                let items =
                    self.literals(|this| format!("{}: {}", this.literal(key).text, this.literal(value).text));
                Code::primary(format!("{{{}}}", items.join(", ")), items.len() as u32)
            }
            Type::Pair(&second) => {
                Code::primary(format!("({}, {})", self.integer().text, self.literal(second).text), 0)
            }
            Type::Optional(&inner) if self.source.flip(0.5) => Code { size: 0, ..self.literal(inner) },
            Type::Optional(_) => Code::primary("None", 0),
            Type::Callable => self.identity(),
            Type::Object(class) => self.construct(class, Self::literal),
        }
    }

    /// A literal that is neither zero nor empty.
    pub(super) fn truthy_literal(&mut self, kind: Type) -> Code {
        let texts: &[&str] = match kind {
            Type::Int => &["1", "2", "3", "7", "-3", "10"],
            Type::Float => &["1.0", "0.5", "-2.5"],
            Type::Str => &["'a'", "' '", "','", "'o'", "'am'"],
            Type::Bytes => &["b'a'", "b' '"],
            // Literal containers are never empty, because `[]` has no type of its own.
            _ => return self.literal(kind),
        };
        let text = (*self.source.pick(texts)).to_owned();
        if matches!(kind, Type::Int | Type::Float) { number(text, 4) } else { Code::primary(text, 2) }
    }

    fn literals(&mut self, item: impl Fn(&mut Self) -> String) -> Vec<String> {
        (0..self.source.between(1, 4)).map(|_| item(self)).collect()
    }

    fn identity(&mut self) -> Code {
        self.uses(Feature::Lambda);
        let name = self.fresh("n");
        Code::new(format!("lambda {name}: {name}"), Precedence::Conditional, 0)
    }

    fn integer(&mut self) -> Code {
        let value = match self.source.weighted(&[5, 2, 2, 2]) {
            0 => self.source.below(6) as i128,
            1 => -1 - self.source.below(5) as i128,
            2 => self.source.below(200) as i128 - 100,
            _ => *self.source.pick(BOUNDARIES),
        };
        let text = match value {
            10.. if self.maybe(Feature::NumberBase, 0.2) => format!("{value:#x}"),
            _ => value.to_string(),
        };
        number(text, 128 - value.unsigned_abs().leading_zeros())
    }
}
