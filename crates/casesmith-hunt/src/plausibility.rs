//! How likely it is that a person would write a case, and so meet its bug.

use std::fmt;

use casesmith_pygen::Kind;

/// Something in a file's layout or encoding that most people's files do not have. The rarest come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oddity {
    Encoding,
    ControlCharacter,
    LoneCarriageReturn,
    LoneBackslash,
    FormFeed,
    ByteOrderMark,
    BlanksAtTheEnd,
    Continuation,
    CrLf,
    Tab,
    BeyondAscii,
}

impl Oddity {
    /// The rarest that the case has.
    pub fn of(case: &[u8]) -> Option<Self> {
        let Some(text) = str::from_utf8(case).ok().filter(|text| !names_another_encoding(text)) else {
            return Some(Self::Encoding);
        };
        let is_control = |letter: char| {
            (letter.is_control() && !"\t\n\r\x0c".contains(letter)) || "\u{2028}\u{2029}".contains(letter)
        };
        let last_line = text.rsplit('\n').next().unwrap_or_default();
        let found = [
            (Self::ControlCharacter, text.contains(is_control)),
            (Self::LoneCarriageReturn, text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'))),
            (Self::LoneBackslash, text.lines().any(|line| line.trim() == "\\")),
            (Self::FormFeed, text.contains('\x0c')),
            (Self::ByteOrderMark, text.starts_with('\u{feff}')),
            (Self::BlanksAtTheEnd, !last_line.is_empty() && last_line.trim().is_empty()),
            (Self::Continuation, text.lines().any(|line| line.ends_with('\\'))),
            (Self::CrLf, text.contains('\r')),
            (Self::Tab, text.contains('\t')),
            (Self::BeyondAscii, !text.is_ascii()),
        ];
        found.into_iter().find_map(|(oddity, is_there)| is_there.then_some(oddity))
    }

    /// 0 for no oddity, 1 for one that some projects have all over, and 2 for the others.
    pub(crate) fn severity_in(case: &[u8]) -> u8 {
        Self::of(case).map_or(0, |oddity| if oddity < Self::ByteOrderMark { 2 } else { 1 })
    }
}

fn names_another_encoding(text: &str) -> bool {
    let comments = text.split(['\n', '\r']).take(2).filter(|line| line.trim_start().starts_with('#'));
    let mut names = comments.filter_map(|line| line.split_once("coding")?.1.strip_prefix([':', '=']));
    names.next().is_some_and(|name| !name.trim_start().to_ascii_lowercase().starts_with("utf"))
}

/// Completes "It needs ...".
impl fmt::Display for Oddity {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Encoding => "an encoding other than UTF-8",
            Self::ControlCharacter => "a control character",
            Self::LoneCarriageReturn => "a lone carriage return",
            Self::LoneBackslash => "a line of only a backslash",
            Self::FormFeed => "a form feed",
            Self::ByteOrderMark => "a byte order mark",
            Self::BlanksAtTheEnd => "a last line of only blanks",
            Self::Continuation => "a backslash at the end of a line",
            Self::CrLf => "a CRLF line end",
            Self::Tab => "a tab",
            Self::BeyondAscii => "a character beyond ASCII",
        })
    }
}

/// Of two cases of one bug, the one with less is kept: the plainer, and then the shorter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Burden(u8, usize);

impl Burden {
    /// Words and spaces take this many times the bytes of a case that has been stripped of them.
    const WORDINESS: usize = 4;

    pub fn of(case: &[u8], kind: Kind) -> Self {
        let weight = if kind == Kind::Realistic { 1 } else { Self::WORDINESS };
        Self(Oddity::severity_in(case), weight * case.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rarest_oddity_is_named() {
        for (case, oddity) in [
            (&b"# coding: utf-8\nif a:\n    b\n"[..], None),
            (b"#coding=cp437\n", Some(Oddity::Encoding)),
            (b"a\r\n\tb\r", Some(Oddity::LoneCarriageReturn)),
            (b"a\r\n\tb", Some(Oddity::CrLf)),
            (b" \x0ca", Some(Oddity::FormFeed)),
            (b"a\n\n ", Some(Oddity::BlanksAtTheEnd)),
        ] {
            assert_eq!(Oddity::of(case), oddity, "{case:?}");
        }
    }

    #[test]
    fn a_long_plain_case_beats_a_short_odd_one() {
        assert!(Burden::of(b"total = price + tax\n", Kind::Valid) < Burden::of(b"\x0ca", Kind::Valid));
    }
}
