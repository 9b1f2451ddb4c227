//! C expressions for numbers and for the parts of a variable.

use casesmith_cemit::case::{Expected, Value};
use casesmith_cmodel::literal;
use casesmith_llvm::{CType, CTypeId};

use super::Scene;
use super::place::{Place, Shape};

/// The expression, fit to take `[`, `.` or `->` after it.
fn primary(expression: &str) -> String {
    let mut depth = 0;
    let has_operator = expression.chars().any(|next| {
        depth += i32::from(matches!(next, '(' | '[')) - i32::from(matches!(next, ')' | ']'));
        depth == 0 && matches!(next, ' ' | '*' | '&')
    });
    let is_cast =
        expression.starts_with('(') && !expression.starts_with("((") && !expression.starts_with("(*");
    if has_operator || is_cast { format!("({expression})") } else { expression.to_owned() }
}

pub fn member(record: &str, name: &str) -> String {
    record
        .strip_prefix('*')
        .map_or_else(|| format!("{record}.{name}"), |pointer| format!("{}->{name}", primary(pointer)))
}

pub fn index(array: &str, index: u64) -> String {
    format!("{}[{index}]", primary(array))
}

pub fn target_of(pointer: &str) -> String {
    format!("*{}", operand(pointer))
}

/// The expression, fit to take a cast or a `*` before it.
pub fn operand(expression: &str) -> String {
    if expression.contains(" + ") || expression.contains(" - ") {
        primary(expression)
    } else {
        expression.to_owned()
    }
}

fn address_of(variable: &str) -> String {
    variable.strip_prefix('*').map_or_else(|| format!("&{variable}"), str::to_owned)
}

pub fn plus(pointer: &str, count: i64) -> String {
    match count {
        0 => pointer.to_owned(),
        1.. => format!("{pointer} + {count}"),
        _ => format!("{pointer} - {}", count.unsigned_abs()),
    }
}

pub fn signed(value: i128) -> String {
    const LIMITS: [(i128, &str); 4] = [
        (i32::MIN as i128, "INT_MIN"),
        (i32::MAX as i128, "INT_MAX"),
        (i64::MIN as i128, "LLONG_MIN"),
        (i64::MAX as i128, "LLONG_MAX"),
    ];
    match LIMITS.iter().find(|limit| limit.0 == value) {
        Some((_, name)) => (*name).to_owned(),
        None if i64::try_from(value).is_ok() => value.to_string(),
        None => format!("(__int128){}", unsigned(value as u128)),
    }
}

pub fn unsigned(value: u128) -> String {
    match value {
        0xffff_ffff => "UINT_MAX".to_owned(),
        0xffff_ffff_ffff_ffff => "ULLONG_MAX".to_owned(),
        0x1_0000_0000_0000_0000.. => {
            format!("((unsigned __int128){:#x} << 64 | {:#x})", value >> 64, value as u64)
        }
        // A large number that is not round is most likely a pattern of bits.
        0x1_0000.. if !value.is_multiple_of(100) || value >> 63 != 0 => format!("{value:#x}"),
        _ => value.to_string(),
    }
}

pub fn float(value: f64, digits: String) -> String {
    match (value.is_nan(), value.is_infinite(), value.is_sign_negative()) {
        (true, _, true) => "-NAN".to_owned(),
        (true, ..) => "NAN".to_owned(),
        (_, true, false) => "INFINITY".to_owned(),
        (_, true, true) => "-INFINITY".to_owned(),
        _ => digits,
    }
}

impl<'a> Scene<'a> {
    /// A scalar as C writes it.
    pub fn number(&self, value: &Value, ty: CTypeId) -> String {
        match *value {
            Value::Signed(number) if matches!(self.types.bare(ty), CType::Enum(_)) => {
                let name = self.types.spell(self.types.unqualified(ty));
                if name == "enum" { signed(number) } else { format!("({name}){}", signed(number)) }
            }
            Value::Signed(number) => signed(number),
            // On a 32-bit target `UINT_MAX` would name another type's limit.
            Value::Unsigned(0xffff_ffff) if self.machine.pointer_bytes == 4 => "0xffffffff".to_owned(),
            Value::Unsigned(number) => unsigned(number),
            Value::Float(number) => float(number.into(), format!("{number:?}f")),
            Value::Double(number) => float(number, format!("{number:?}")),
            Value::LongDouble { ref digits, .. } => format!("{digits}L"),
            ref other => other.to_string(),
        }
    }

    /// `None` for an integer too wide for the frameworks.
    pub fn expectation(&self, value: &Value, ty: CTypeId) -> Option<Expected> {
        let text = self.number(value, ty);
        Some(match *value {
            // No framework tells one NaN from another.
            Value::Float(_) => Expected::Float(text.replace("-NAN", "NAN")),
            Value::Double(_) | Value::LongDouble { .. } => Expected::Double(text.replace("-NAN", "NAN")),
            _ if self.types.size_of(ty) > 8 => return None,
            Value::Bool(truth) => Expected::Bool(truth),
            Value::Char(code) => Expected::Char(code as u8),
            Value::Unsigned(_) => Expected::Unsigned(text),
            _ => Expected::Signed(text),
        })
    }

    /// Characters for an array of `size`. A string that leaves no room for its NUL draws a warning.
    pub fn text_initializer(&self, bytes: &[u8], element: CTypeId) -> String {
        let text = literal::without_trailing_nuls(bytes);
        if text.len() < bytes.len() {
            return literal::string(text);
        }
        let item = |&byte: &u8| {
            if byte.is_ascii() || self.is_plain_char(element) {
                literal::character(byte)
            } else {
                format!("{byte:#x}")
            }
        };
        format!("{{{}}}", literal::wrapped(&text.iter().map(item).collect::<Vec<_>>(), "    "))
    }

    /// A pointer to `offset` bytes into a variable, and whether its type is a pointer to `wanted`.
    pub fn address(&self, variable: &str, place: Place<'a>, offset: i64, wanted: CTypeId) -> (String, bool) {
        let is_void = matches!(self.types.bare(wanted), CType::Void);
        let fits = |ty| is_void || self.is_same_type(ty, wanted);
        let base = match self.shape(place) {
            Shape::Array { first, count } => {
                let stride = self.stride(first.ty) as i64;
                let (position, rest) = (offset.div_euclid(stride), offset.rem_euclid(stride));
                let has_parts = matches!(self.types.bare(first.ty), CType::Array { .. } | CType::Record(_));
                if rest == 0 && (fits(first.ty) || !has_parts) {
                    return (plus(variable, position), fits(first.ty));
                }
                if let Some(position) = u64::try_from(position).ok().filter(|&position| position < count) {
                    return self.address(
                        &index(variable, position),
                        self.element(first, position),
                        rest,
                        wanted,
                    );
                }
                variable.to_owned()
            }
            _ if offset == 0 && fits(place.ty) => return (address_of(variable), true),
            Shape::Record(members) => {
                let at = place.offset as i64 + offset;
                let holds = |part: &Place| {
                    part.field.is_none()
                        && (part.offset as i64..=(part.offset + self.size(*part)) as i64).contains(&at)
                };
                let inner = members.into_iter().rev().find(|(_, part)| holds(part));
                let inner = inner.map(|(name, part)| {
                    self.address(&member(variable, name), part, at - part.offset as i64, wanted)
                });
                match inner {
                    Some((pointer, true)) => return (pointer, true),
                    _ => address_of(variable),
                }
            }
            _ => address_of(variable),
        };
        if offset == 0 {
            (base, false)
        } else {
            (plus(&format!("(char *){}", operand(&base)), offset), is_void || self.is_plain_char(wanted))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_get_just_the_parentheses_that_they_need() {
        assert_eq!(member(&target_of(&member(&target_of("list"), "head")), "next"), "list->head->next");
        assert_eq!(member(&target_of(&target_of("out")), "size"), "(*out)->size");
        assert_eq!(index("(void **)block", 2), "((void **)block)[2]");
        assert_eq!(target_of(&plus("text", -1)), "*(text - 1)");
        assert_eq!(address_of(&index("*rows", 1)), "&(*rows)[1]");
    }
}
