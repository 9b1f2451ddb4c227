//! Concrete C values as the report shows them.

use std::fmt;

use casesmith_cmodel::{literal, repeats};
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Signed(i128),
    Unsigned(u128),
    Bool(bool),
    /// A lone `char`, by its numeric value.
    Char(i16),
    Enum {
        name: String,
        value: i128,
    },
    Float(f32),
    Double(f64),
    /// A `long double` that no `double` equals.
    LongDouble {
        nearest: f64,
        digits: String,
    },
    /// A buffer of characters. Its trailing NULs are not shown.
    Text(Vec<u8>),
    Array(Vec<Value>),
    Struct(Vec<Named>),
    Null,
    /// A pointer shown by a C expression: a function, or a link back to something already shown.
    Reference(String),
    /// Memory that holds no defined value.
    Undefined,
    /// What native runs don't agree on, so that no test asserts it.
    Unspecified,
}

/// A parameter, a field or a variable, with its value.
#[derive(Clone, Debug, PartialEq)]
pub struct Named {
    pub name: String,
    pub value: Value,
}

impl Named {
    pub fn new(name: impl Into<String>, value: Value) -> Self {
        Self { name: name.into(), value }
    }
}

impl Value {
    /// Text up to its first NUL. Any other value is unchanged.
    pub fn as_string(&self) -> Self {
        match self {
            Self::Text(bytes) => Self::Text(literal::until_nul(bytes).to_vec()),
            other => other.clone(),
        }
    }

    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Signed(value) | Self::Enum { value, .. } => Some(value),
            Self::Unsigned(value) => i128::try_from(value).ok(),
            Self::Bool(value) => Some(value.into()),
            Self::Char(value) => Some(value.into()),
            _ => None,
        }
    }

    pub fn strings(&self) -> Vec<&[u8]> {
        match self {
            Self::Text(bytes) => vec![literal::without_trailing_nuls(bytes)],
            Self::Array(items) => items.iter().flat_map(Self::strings).collect(),
            Self::Struct(fields) => fields.iter().flat_map(|field| field.value.strings()).collect(),
            _ => Vec::new(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |items: Vec<String>| format!("{{{}}}", items.join(", "));
        match self {
            Self::Signed(value) => write!(out, "{value}"),
            Self::Unsigned(value) => write!(out, "{value}"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Char(value) => out.write_str(&literal::character(*value as u8)),
            Self::Enum { name, .. } | Self::Reference(name) => out.write_str(name),
            Self::Float(value) => write!(out, "{value:?}"),
            Self::Double(value) => write!(out, "{value:?}"),
            Self::LongDouble { digits, .. } => out.write_str(digits),
            Self::Text(bytes) => {
                let text = literal::without_trailing_nuls(bytes);
                let part = |(piece, times)| match times {
                    1 => literal::string(piece),
                    _ => format!("{} * {times}", literal::string(piece)),
                };
                let parts = repeats::of(text).unwrap_or_else(|| vec![(text, 1)]);
                out.write_str(&parts.into_iter().map(part).collect::<Vec<_>>().join(" + "))
            }
            Self::Array(items) => {
                // As in C, zeros at the end go without saying. A short list reads better whole.
                let used =
                    items.iter().rposition(|item| item.as_integer() != Some(0)).map_or(1, |last| last + 1);
                let shown = if items.len() > used + 8 { &items[..used] } else { items };
                out.write_str(&list(shown.iter().map(Self::to_string).collect()))
            }
            Self::Struct(fields) => {
                let fields = fields.iter().map(|field| format!(".{} = {}", field.name, field.value));
                out.write_str(&list(fields.collect()))
            }
            Self::Null => out.write_str("NULL"),
            Self::Undefined | Self::Unspecified => out.write_str("?"),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Signed(value) | Self::Enum { value, .. } => serializer.serialize_i128(*value),
            Self::Unsigned(value) => serializer.serialize_u128(*value),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Char(value) => serializer.serialize_i16(*value),
            // Widened, so that a reader of doubles gets exactly this value.
            Self::Float(value) => Self::Double(f64::from(*value)).serialize(serializer),
            Self::LongDouble { nearest, .. } => Self::Double(*nearest).serialize(serializer),
            Self::Double(value) if value.is_nan() => serializer.serialize_str("nan"),
            Self::Double(value) if value.is_infinite() => serializer.collect_str(value),
            Self::Double(value) => serializer.serialize_f64(*value),
            Self::Text(bytes) => {
                let text: String =
                    literal::without_trailing_nuls(bytes).iter().copied().map(char::from).collect();
                serializer.serialize_str(&text)
            }
            Self::Array(items) => serializer.collect_seq(items),
            Self::Struct(fields) => Object(fields).serialize(serializer),
            Self::Null => serializer.serialize_none(),
            Self::Reference(expression) => serializer.serialize_str(expression),
            Self::Undefined => serializer.serialize_str("uninitialized"),
            Self::Unspecified => serializer.serialize_str("unspecified"),
        }
    }
}

/// Named values as one JSON object, in their order.
pub(super) struct Object<'a>(pub &'a [Named]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|item| (&item.name, &item.value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_keeps_every_byte_and_names_the_odd_floats() {
        let values = Value::Array(vec![
            Value::Text(vec![b'a', 0, 0xff, 0, 0]),
            Value::Double(f64::NEG_INFINITY),
            Value::Float(f32::NAN),
            Value::Float(0.5),
            Value::Unsigned(u64::MAX.into()),
            Value::Struct(vec![Named::new("z", Value::Null), Named::new("a", Value::Bool(true))]),
        ]);
        let expected = r#"["a\u0000ÿ","-inf","nan",0.5,18446744073709551615,{"z":null,"a":true}]"#;
        assert_eq!(serde_json::to_string(&values).unwrap(), expected);
    }
}
