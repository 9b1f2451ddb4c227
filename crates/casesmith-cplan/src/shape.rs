//! The notation of `--args`: the paper's `[6]`, `5`, `"aeouy"` and `?`, and a few forms more.

use std::fmt;
use std::str::FromStr;

/// The most elements in one buffer.
pub const LONGEST: u64 = 1 << 20;
const DEEPEST: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// `?`: symbolic by its type.
    Any,
    /// `[6]`: five symbolic characters and a NUL, or six symbolic elements.
    Buffer(u64),
    /// `5`, `-0x10` or `'a'`.
    Integer(i128),
    Float(f64),
    /// `1..9`, with both ends.
    Range(i128, i128),
    /// `"abc"`, or `"abc"[16]` for one in a larger buffer.
    Text {
        bytes: Vec<u8>,
        room: Option<u64>,
    },
    /// `{1, ?, 3}`: the elements of an array or the members of a struct.
    List(Vec<Shape>),
    /// `null`, `true`, an enumerator, a function, a global, or in the settings another parameter.
    Name(String),
    /// `&name`.
    AddressOf(String),
    /// `list_new(?)`: what a set-up call returns.
    Call(Call),
    /// `list_new(); list_add(self, ?)`: what the first call gives, after the others.
    Chain(Call, Vec<Call>),
}

impl Shape {
    pub fn of_calls(first: Call, others: Vec<Call>) -> Self {
        if others.is_empty() { Self::Call(first) } else { Self::Chain(first, others) }
    }

    /// The call that gives the value, and those that change it.
    pub fn calls(&self) -> Option<(&Call, &[Call])> {
        match self {
            Self::Call(first) => Some((first, &[])),
            Self::Chain(first, others) => Some((first, others)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub function: String,
    pub arguments: Vec<Shape>,
}

impl Call {
    pub fn new(function: &str, arguments: impl IntoIterator<Item = Shape>) -> Self {
        Self { function: function.into(), arguments: arguments.into_iter().collect() }
    }
}

/// A list of shapes with commas between them, one for each parameter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Shapes(pub Vec<Shape>);

/// `function(…)` or `name = function(…)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub target: Option<String>,
    pub call: Call,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at character {position}: expected {expected}")]
pub struct Error {
    position: usize,
    expected: String,
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::whole(text, |parser| parser.shape(0))
    }
}

impl FromStr for Shapes {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::whole(text, |parser| parser.list(None, 0).map(Self))
    }
}

impl FromStr for Statement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Parser::whole(text, |parser| {
            let mut function = parser.name()?;
            let target =
                if parser.eat("=") { Some(std::mem::replace(&mut function, parser.name()?)) } else { None };
            parser.expect("(")?;
            let arguments = parser.list(Some(")"), 0)?;
            parser.eat(";");
            Ok(Self { target, call: Call { function, arguments } })
        })
    }
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    fn whole<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let mut parser = Self { text, rest: text.trim() };
        let value = read(&mut parser)?;
        if parser.rest.is_empty() { Ok(value) } else { Err(parser.expected("the end")) }
    }

    fn expected(&self, what: &str) -> Error {
        let before = &self.text[..self.text.trim_end().len() - self.rest.len()];
        Error { position: before.chars().count() + 1, expected: what.into() }
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, mark: &str) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    /// Takes the first `length` bytes if `convert` accepts them.
    fn take<T>(
        &mut self,
        length: usize,
        what: &str,
        convert: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, Error> {
        let (word, rest) = self.rest.split_at(length);
        let value = convert(word).ok_or_else(|| self.expected(what))?;
        self.rest = rest.trim_start();
        Ok(value)
    }

    fn span(&self, accept: impl Fn(char) -> bool) -> usize {
        self.rest.find(|next| !accept(next)).unwrap_or(self.rest.len())
    }

    fn name(&mut self) -> Result<String, Error> {
        let length = self.span(|next| next.is_alphanumeric() || next == '_');
        self.take(length, "a name", |word| {
            word.starts_with(|first: char| !first.is_numeric()).then(|| word.into())
        })
    }

    fn list(&mut self, close: Option<&str>, depth: usize) -> Result<Vec<Shape>, Error> {
        let mut items = Vec::new();
        while !close.map_or(self.rest.is_empty(), |close| self.eat(close)) {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected(&close.map_or("`,`".into(), |close| format!("`,` or `{close}`"))));
            }
            items.push(self.shape(depth)?);
        }
        Ok(items)
    }

    fn shape(&mut self, depth: usize) -> Result<Shape, Error> {
        if depth > DEEPEST {
            return Err(self.expected(&format!("at most {DEEPEST} levels of nesting")));
        }
        match self.rest.chars().next() {
            _ if self.eat("?") => Ok(Shape::Any),
            _ if self.eat("{") => Ok(Shape::List(self.list(Some("}"), depth + 1)?)),
            _ if self.eat("&") => Ok(Shape::AddressOf(self.name()?)),
            Some('[') => Ok(Shape::Buffer(self.size(1)?)),
            Some('"') => {
                let bytes = self.quoted('"')?;
                let room =
                    self.rest.starts_with('[').then(|| self.size(bytes.len().max(1) as u64)).transpose()?;
                Ok(Shape::Text { bytes, room })
            }
            Some('\'' | '-' | '+' | '.' | '0'..='9') => self.number_or_range(),
            Some(first) if first.is_alphabetic() || first == '_' => {
                let name = self.name()?;
                if !self.eat("(") {
                    return Ok(Shape::Name(name));
                }
                let (first, mut others) =
                    (Call { function: name, arguments: self.list(Some(")"), depth + 1)? }, Vec::new());
                while self.eat(";") {
                    let function = self.name()?;
                    self.expect("(")?;
                    others.push(Call { function, arguments: self.list(Some(")"), depth + 1)? });
                }
                Ok(Shape::of_calls(first, others))
            }
            _ => Err(self.expected("a shape, such as `?`, `[6]`, `5` or `\"text\"`")),
        }
    }

    fn size(&mut self, least: u64) -> Result<u64, Error> {
        self.expect("[")?;
        let what = format!("a size from {least} to {LONGEST}");
        let length = self.span(|next| next.is_ascii_digit());
        let size = self
            .take(length, &what, |word| word.parse().ok().filter(|size| (least..=LONGEST).contains(size)))?;
        self.expect("]")?;
        Ok(size)
    }

    fn number_or_range(&mut self) -> Result<Shape, Error> {
        let first = self.number()?;
        if !self.eat("..") {
            return Ok(first);
        }
        let failure = self.expected("a range of integers, the lower first");
        match (first, self.number()?) {
            (Shape::Integer(low), Shape::Integer(high)) if low <= high => Ok(Shape::Range(low, high)),
            _ => Err(failure),
        }
    }

    fn number(&mut self) -> Result<Shape, Error> {
        if self.rest.starts_with('\'') {
            let failure = self.expected("one character between the quotes");
            return if let [byte] = self.quoted('\'')?[..] {
                Ok(Shape::Integer(byte.into()))
            } else {
                Err(failure)
            };
        }
        let length = self.span(|next| next.is_ascii_alphanumeric() || "+-.".contains(next));
        let length = self.rest[..length].find("..").unwrap_or(length);
        self.take(length, "a number", |word| {
            let integer = if word.contains("0x") {
                i128::from_str_radix(&word.replacen("0x", "", 1), 16)
            } else {
                word.parse()
            };
            let is_float = word.contains(|next: char| next == '.' || next.is_alphabetic());
            integer
                .ok()
                .map(Shape::Integer)
                .or_else(|| word.parse().ok().filter(|_| is_float).map(Shape::Float))
        })
    }

    /// A string or a character with C's escapes, except that `\x` takes at most two digits.
    fn quoted(&mut self, quote: char) -> Result<Vec<u8>, Error> {
        self.rest = &self.rest[1..];
        let mut bytes = Vec::new();
        loop {
            let next =
                self.rest.chars().next().ok_or_else(|| self.expected(&format!("a closing `{quote}`")))?;
            self.rest = &self.rest[next.len_utf8()..];
            match next {
                '\\' => bytes.push(self.escape()?),
                _ if next == quote => break,
                _ => bytes.extend(next.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
        self.rest = self.rest.trim_start();
        Ok(bytes)
    }

    fn escape(&mut self) -> Result<u8, Error> {
        let digits = |text: &str, radix: u32, most: usize| {
            let length = text.chars().take(most).take_while(|next| next.is_digit(radix)).count();
            u8::from_str_radix(&text[..length], radix).ok().map(|byte| (byte, length))
        };
        let escape = match self.rest.bytes().next() {
            Some(b'x') => digits(&self.rest[1..], 16, 2).map(|(byte, length)| (byte, length + 1)),
            Some(b'0'..=b'7') => digits(self.rest, 8, 3),
            Some(byte @ (b'\\' | b'\'' | b'"' | b'?')) => Some((byte, 1)),
            other => {
                (7..).zip(*b"abtnvfr").find(|&(_, letter)| Some(letter) == other).map(|(byte, _)| (byte, 1))
            }
        };
        let (byte, length) = escape.ok_or_else(|| self.expected("an escape, such as `\\n` or `\\x7f`"))?;
        self.rest = &self.rest[length..];
        Ok(byte)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => write!(out, "?"),
            Self::Buffer(size) => write!(out, "[{size}]"),
            Self::Integer(value) => write!(out, "{value}"),
            Self::Float(value) if value.is_finite() => write!(out, "{value:?}"),
            Self::Float(value) => {
                write!(out, "{}{}", if value.is_sign_negative() { '-' } else { '+' }, value.abs())
            }
            Self::Range(low, high) => write!(out, "{low}..{high}"),
            Self::Text { bytes, room: None } => write!(out, "\"{}\"", bytes.escape_ascii()),
            Self::Text { bytes, room: Some(room) } => write!(out, "\"{}\"[{room}]", bytes.escape_ascii()),
            Self::List(items) => write!(out, "{{{}}}", join(items)),
            Self::Name(name) => write!(out, "{name}"),
            Self::AddressOf(name) => write!(out, "&{name}"),
            Self::Call(call) => write!(out, "{call}"),
            Self::Chain(first, others) => {
                write!(out, "{first}")?;
                others.iter().try_for_each(|call| write!(out, "; {call}"))
            }
        }
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}({})", self.function, join(&self.arguments))
    }
}

pub fn join(shapes: &[Shape]) -> String {
    shapes.iter().map(Shape::to_string).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use casesmith_testkit::fuzz::Fuzzer;

    use super::*;

    #[test]
    fn the_papers_notation_is_read() {
        let text = Shape::Text { bytes: b"a,\"\n\x7f\0".to_vec(), room: None };
        let expected = vec![Shape::Buffer(6), Shape::Integer(5), text, Shape::Any];
        assert_eq!(r#" [6], 5,"a,\"\n\x7f\0" , ?"#.parse(), Ok(Shapes(expected)));
        assert_eq!("".parse(), Ok(Shapes::default()));
    }

    #[test]
    fn the_other_forms_are_read() {
        let shapes: Shapes =
            "-0x10,'a'..'z',1e3,-inf,{1,{?}},\"é\"[8],&x,null,make([4],RED);add(self,?)".parse().unwrap();
        assert_eq!(
            join(&shapes.0),
            r#"-16, 97..122, 1000.0, -inf, {1, {?}}, "\xc3\xa9"[8], &x, null, make([4], RED); add(self, ?)"#
        );
        let statement: Statement = "list = list_new();".parse().unwrap();
        assert_eq!((statement.target.as_deref(), &*statement.call.function), (Some("list"), "list_new"));
    }

    #[test]
    fn mistakes_are_placed_and_named() {
        for (text, message) in [
            ("[6", "at character 3: expected `]`"),
            ("[0]", "at character 2: expected a size from 1 to 1048576"),
            ("\"abc\"[2]", "at character 7: expected a size from 3 to 1048576"),
            ("5 6", "at character 3: expected `,`"),
            ("9..1", "at character 4: expected a range of integers, the lower first"),
            ("\"é", "at character 3: expected a closing `\"`"),
            (&"{".repeat(1000), "at character 34: expected at most 32 levels of nesting"),
        ] {
            assert_eq!(text.parse::<Shapes>().unwrap_err().to_string(), message);
        }
    }

    #[test]
    fn fuzzed_shapes_are_refused_or_print_as_they_read() {
        let samples: &[&[u8]] = &[
            br#"[6], 5, "a,\"\n\x7f\0", ?"#,
            br#"-0x10,'a'..'z',1e3,-inf,{1,{?}},"ab"[8],&x,null,make([4],RED)"#,
            b"list = list_new(1..4, &self);",
        ];
        let scraps =
            &["{", "}", "f(", ")", "[", "]", ",", "?", "..", "'", "\\x", "0x", "-", ".", "e9", "&", "="];
        Fuzzer { samples, scraps, cases: 3000 }.run(|input| {
            let text = String::from_utf8_lossy(&input.bytes);
            let _ = text.parse::<Statement>();
            let printed = join(&text.parse::<Shapes>().map_err(|error| error.to_string())?.0);
            assert_eq!(join(&printed.parse::<Shapes>().unwrap().0), printed);
            Ok(String::new())
        });
    }
}
