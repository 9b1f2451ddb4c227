//! Splits Python source into tokens. It is exact on valid source, and gives some answer on anything else.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenKind {
    Name,
    Keyword,
    Number,
    /// A whole literal, with its prefix and its fields.
    String,
    /// Any other character or operator.
    Operator,
    Open,
    Close,
    /// The white space before the first token of a logical line, even if there is none.
    Indent,
    /// The line ending of a logical line.
    Newline,
}

/// Where a token lies. What lies between two tokens is layout.
#[derive(Debug, Clone)]
pub(crate) struct Token {
    pub(crate) kind: TokenKind,
    pub(crate) range: Range<usize>,
}

const KEYWORDS: &[&str] = &[
    "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def",
    "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is",
    "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
];

/// Longest first.
const OPERATORS: &[&str] = &[
    "**=", "//=", ">>=", "<<=", "...", "**", "//", ">>", "<<", "<=", ">=", "==", "!=", "<>", "->", ":=",
    "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "@=",
];

const PREFIXES: &[&str] = &["r", "b", "u", "f", "t", "rb", "br", "rf", "fr", "rt", "tr"];

/// CPython refuses f-strings that nest deeper.
const MAX_NESTING: u32 = 150;

pub(crate) fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word)
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The tokens of `text`. Soft keywords are names, and the last line gets a `Newline` even if that is empty.
pub(crate) fn tokenize(text: &str) -> Vec<Token> {
    let mut scanner = Scanner { text, at: 0, nesting: 0 };
    let (mut tokens, mut depth, mut line_start) = (Vec::new(), 0_u32, Some(0));
    while let Some(byte) = scanner.peek(0) {
        let start = scanner.at;
        match byte {
            b' ' | b'\t' | b'\x0c' => scanner.at += 1,
            b'#' => scanner.skip_while(|byte| !matches!(byte, b'\n' | b'\r')),
            b'\\' if matches!(scanner.peek(1), Some(b'\n' | b'\r')) => {
                scanner.at += 1;
                scanner.skip_line_ending();
            }
            b'\n' | b'\r' => {
                scanner.skip_line_ending();
                if depth == 0 && line_start.replace(scanner.at).is_none() {
                    tokens.push(Token { kind: TokenKind::Newline, range: start..scanner.at });
                }
            }
            _ => {
                if let Some(line_start) = line_start.take() {
                    tokens.push(Token { kind: TokenKind::Indent, range: line_start..start });
                }
                let kind = scanner.token();
                depth = (depth + u32::from(kind == TokenKind::Open))
                    .saturating_sub(u32::from(kind == TokenKind::Close));
                tokens.push(Token { kind, range: start..scanner.at });
            }
        }
    }
    if line_start.is_none() {
        tokens.push(Token { kind: TokenKind::Newline, range: text.len()..text.len() });
    }
    tokens
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    nesting: u32,
}

impl Scanner<'_> {
    fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    fn sees(&self, text: &[u8]) -> bool {
        self.text.as_bytes()[self.at..].starts_with(text)
    }

    fn advance(&mut self, count: usize) {
        self.at = (self.at + count).min(self.text.len());
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        while self.peek(0).is_some_and(&test) {
            self.at += 1;
        }
    }

    fn skip_line_ending(&mut self) {
        self.advance(if self.sees(b"\r\n") { 2 } else { 1 });
    }

    /// Reads the token that starts here, and always moves on.
    fn token(&mut self) -> TokenKind {
        let start = self.at;
        match (self.peek(0), self.peek(1)) {
            (Some(b'0'..=b'9'), _) | (Some(b'.'), Some(b'0'..=b'9')) => self.number(),
            (Some(b'\'' | b'"'), _) => self.string(""),
            (Some(byte), _) if is_word(byte) => {
                self.skip_while(is_word);
                let word = self.text.get(start..self.at).unwrap_or_default();
                let prefix = PREFIXES.iter().find(|prefix| prefix.eq_ignore_ascii_case(word));
                match prefix.filter(|_| matches!(self.peek(0), Some(b'\'' | b'"'))) {
                    Some(prefix) => self.string(prefix),
                    None if is_keyword(word) => TokenKind::Keyword,
                    None => TokenKind::Name,
                }
            }
            (byte, _) => {
                let operator = OPERATORS.iter().find(|operator| self.sees(operator.as_bytes()));
                self.advance(operator.map_or(1, |operator| operator.len()));
                match byte {
                    Some(b'(' | b'[' | b'{') => TokenKind::Open,
                    Some(b')' | b']' | b'}') => TokenKind::Close,
                    _ => TokenKind::Operator,
                }
            }
        }
    }

    fn number(&mut self) -> TokenKind {
        let digits = |byte: u8| byte.is_ascii_digit() || byte == b'_';
        match (self.peek(0), self.peek(1).map(|byte| byte.to_ascii_lowercase())) {
            (Some(b'0'), Some(base @ (b'x' | b'o' | b'b'))) => {
                self.at += 2;
                self.skip_while(|byte| digits(byte) || (base == b'x' && byte.is_ascii_hexdigit()));
                return TokenKind::Number;
            }
            _ => self.skip_while(digits),
        }
        if self.sees(b".") {
            self.at += 1;
            self.skip_while(digits);
        }
        let sign = usize::from(matches!(self.peek(1), Some(b'+' | b'-')));
        if matches!(self.peek(0), Some(b'e' | b'E'))
            && self.peek(1 + sign).is_some_and(|byte| byte.is_ascii_digit())
        {
            self.at += 1 + sign;
            self.skip_while(digits);
        }
        self.at += usize::from(matches!(self.peek(0), Some(b'j' | b'J')));
        TokenKind::Number
    }

    fn string(&mut self, prefix: &str) -> TokenKind {
        let quotes = [self.peek(0).unwrap_or(b'"'); 3];
        let quote = if self.sees(&quotes) { &quotes[..] } else { &quotes[..1] };
        let has_fields = prefix.contains(['f', 't']) && self.nesting < MAX_NESTING;
        self.at += quote.len();
        while self.peek(0).is_some() && !self.sees(quote) {
            if has_fields && !prefix.contains('r') && self.sees(b"\\N{") {
                self.skip_while(|byte| byte != b'}');
            } else if has_fields && self.sees(b"\\{") {
                self.at += 1;
            } else if self.sees(b"\\") || (has_fields && self.sees(b"{{")) {
                self.advance(2);
            } else if has_fields && self.sees(b"{") {
                self.field(quote);
            } else {
                self.at += 1;
            }
        }
        self.advance(quote.len());
        TokenKind::String
    }

    /// Skips `{value!r:spec}`.
    fn field(&mut self, quote: &[u8]) {
        self.at += 1;
        self.nesting += 1;
        let mut depth = 0_u32;
        while let Some(byte) = self.peek(0) {
            match byte {
                b'}' | b':' if depth == 0 => break,
                b'#' => self.skip_while(|byte| !matches!(byte, b'\n' | b'\r')),
                _ => match self.token() {
                    TokenKind::Open => depth += 1,
                    TokenKind::Close => depth = depth.saturating_sub(1),
                    _ => {}
                },
            }
        }
        while self.peek(0).is_some() && !self.sees(b"}") && !self.sees(quote) {
            if self.sees(b"{") && self.nesting < MAX_NESTING {
                self.field(quote);
            } else {
                self.at += 1;
            }
        }
        self.advance(usize::from(self.sees(b"}")));
        self.nesting -= 1;
    }
}

#[cfg(test)]
mod tests {
    use casesmith_choice::Source;

    use super::*;

    fn words(text: &str) -> Vec<&str> {
        tokenize(text).into_iter().map(|token| &text[token.range]).collect()
    }

    #[test]
    fn lines_end_outside_brackets_only() {
        assert_eq!(
            words("# a\n\n  b = (1if c # d\r\n else \\\n.5e-3j)\re"),
            ["  ", "b", "=", "(", "1", "if", "c", "else", ".5e-3j", ")", "\r", "", "e", ""]
        );
    }

    #[test]
    fn an_f_string_is_one_token() {
        for string in
            [r#"f"{a["b"]:'^{c}}""#, r"F'{{\N{BULLET}{f'{d}'!r}'", "rf'''{ {1: '}'} # '''\n}'''", r"b'\''"]
        {
            assert_eq!(words(&format!("{string} x"))[1..3], [string, "x"]);
        }
    }

    #[test]
    fn any_text_is_cut_at_character_boundaries() {
        let pieces =
            ["f", "'", "\"", "{", "}", "\\", "é", "\n", "\r", "#", ":", "0", "x", ".", "e", "N", "(", " "];
        for seed in 0..5000 {
            let mut source = Source::random(seed);
            let text: String = (0..12).map(|_| *source.pick(&pieces)).collect();
            assert!(tokenize(&text).into_iter().all(|token| text.get(token.range).is_some()), "{text:?}");
        }
    }
}
