//! Text that a regular expression matches.
//!
//! A walk of the expression proposes a text and ignores its assertions. The compiled expression then has to
//! match all of that text, as a lexer would, which settles lookarounds and lazy repeats.

use casesmith_choice::Source;
use fancy_regex::{Expr, Regex, RegexBuilder};
use regex_syntax::hir::{Class, HirKind};

/// The most parts of an expression that one proposal visits.
const MAX_STEPS: u32 = 20_000;

#[derive(Debug)]
enum Part {
    /// Some of the characters that fit, plainest first, and the ranges of all of them.
    Characters {
        plain: Vec<char>,
        ranges: Vec<(char, char)>,
    },
    Literal {
        text: String,
        any_case: bool,
    },
    Sequence(Vec<Part>),
    Choice(Vec<Part>),
    Repeat {
        part: Box<Part>,
        least: usize,
        most: usize,
    },
    Group(usize, Box<Part>),
    Backreference(usize),
}

#[derive(Debug)]
pub(super) struct Pattern {
    regex: Regex,
    root: Part,
    groups: usize,
    /// A text that is known to match.
    pub(super) example: String,
}

impl Pattern {
    /// `python` is in the syntax of Python's `re`. The example will not be one that is `reserved`.
    pub(super) fn new(python: &str, reserved: impl Fn(&str) -> bool) -> Result<Self, String> {
        let source = format!(r"\A(?:{})", translate(python));
        let refusal = |error| format!("is not a regular expression that can be used: {error}");
        let regex = RegexBuilder::new(&source).backtrack_limit(20_000).build().map_err(refusal)?;
        let mut groups = 0;
        let root = part(&Expr::parse_tree(&source).map_err(refusal)?.expr, &mut groups);
        let mut pattern = Self { regex, root, groups, example: String::new() };
        let sources = [Source::bytes([])].into_iter().chain((0..200).map(Source::random));
        let example =
            sources.filter_map(|mut source| pattern.propose(&mut source)).find(|text| !reserved(text));
        pattern.example = example.ok_or("matches no text that could be found, other than the empty one")?;
        Ok(pattern)
    }

    /// The length of the match at the start of `text`.
    pub(super) fn match_length(&self, text: &str) -> Option<usize> {
        self.regex.find(text).ok().flatten().map(|found| found.end())
    }

    /// A text that matches, unless this try fails.
    pub(super) fn propose(&self, source: &mut Source) -> Option<String> {
        let mut walk =
            Walk { source, text: String::new(), groups: vec![String::new(); self.groups + 1], steps: 0 };
        walk.visit(&self.root)?;
        (!walk.text.is_empty() && self.match_length(&walk.text) == Some(walk.text.len())).then_some(walk.text)
    }
}

/// Rewrites what Python's `re` reads one way and Rust's another: set operations in a class, and `\Z`.
fn translate(python: &str) -> String {
    let (mut rust, mut class_start) = (String::new(), None);
    let mut characters = python.chars();
    while let Some(character) = characters.next() {
        match (character, class_start) {
            ('\\', _) => match characters.next() {
                Some('Z') => rust += r"\z",
                Some(plain @ ('<' | '>')) => rust.push(plain),
                escaped => rust.extend(['\\'].into_iter().chain(escaped)),
            },
            ('[', None) => {
                rust.push('[');
                class_start = Some(rust.len());
            }
            (']', Some(start)) if !matches!(&rust[start..], "" | "^") => {
                rust.push(']');
                class_start = None;
            }
            ('[' | ']' | '&' | '~', Some(_)) => rust.extend(['\\', character]),
            _ => rust.push(character),
        }
    }
    rust
}

fn part(expression: &Expr, groups: &mut usize) -> Part {
    let mut parts = |items: &[Expr]| items.iter().map(|item| part(item, groups)).collect();
    match expression {
        Expr::Concat(items) => Part::Sequence(parts(items)),
        Expr::Alt(items) => Part::Choice(parts(items)),
        Expr::Any { newline, .. } => class(if *newline { "(?s:.)" } else { r"[^\n\r]" }),
        Expr::Delegate { inner, casei } => class(&format!("(?{}:{inner})", if *casei { "i" } else { "" })),
        Expr::Literal { val, casei } => Part::Literal { text: val.clone(), any_case: *casei },
        Expr::Repeat { child, lo, hi, .. } => {
            Part::Repeat { part: Box::new(part(child, groups)), least: *lo, most: *hi }
        }
        Expr::AtomicGroup(child) => part(child, groups),
        Expr::Backref { group, .. } => Part::Backreference(*group),
        Expr::Group(child) => {
            *groups += 1;
            Part::Group(*groups, Box::new(part(child, groups)))
        }
        Expr::LookAround(child, _) => {
            // It adds no text, but its groups have numbers.
            part(child, groups);
            Part::Sequence(Vec::new())
        }
        _ => Part::Sequence(Vec::new()),
    }
}

fn class(source: &str) -> Part {
    let ranges: Vec<(char, char)> = match regex_syntax::parse(source).map(regex_syntax::hir::Hir::into_kind) {
        Ok(HirKind::Class(Class::Unicode(class))) => {
            class.iter().map(|range| (range.start(), range.end())).collect()
        }
        Ok(HirKind::Literal(literal)) => {
            String::from_utf8_lossy(&literal.0).chars().map(|only| (only, only)).collect()
        }
        _ => Vec::new(),
    };
    let fits = |character: &char| ranges.iter().any(|&(first, last)| (first..=last).contains(character));
    let others = (' '..='~').filter(|character| !character.is_ascii_alphanumeric());
    let mut plain: Vec<char> =
        ('a'..='z').chain('0'..='9').chain('A'..='Z').chain(others).filter(fits).collect();
    if plain.len() < 3 {
        plain.extend(['\n', '\t'].into_iter().filter(fits));
    }
    Part::Characters { plain, ranges }
}

struct Walk<'a> {
    source: &'a mut Source,
    text: String,
    groups: Vec<String>,
    steps: u32,
}

impl Walk<'_> {
    fn visit(&mut self, part: &Part) -> Option<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.text.len() > MAX_STEPS as usize {
            return None;
        }
        match part {
            Part::Characters { ranges, .. } if ranges.is_empty() => return None,
            Part::Characters { plain, ranges } => {
                self.text.push(if plain.is_empty() || self.source.flip(0.02) {
                    let &(first, last) = self.source.pick(ranges);
                    char::from_u32(self.source.between(first as usize, last as usize) as u32).unwrap_or(first)
                } else {
                    *self.source.pick(plain)
                });
            }
            Part::Literal { text, any_case: true } if self.source.flip(0.2) => {
                self.text += &text.to_ascii_uppercase();
            }
            Part::Literal { text, .. } => self.text += text,
            Part::Sequence(parts) => parts.iter().try_for_each(|part| self.visit(part))?,
            Part::Choice(parts) => {
                let part = self.source.pick(parts);
                self.visit(part)?;
            }
            Part::Repeat { part, least, most } => {
                let mut count = 0;
                while count < *least || (count < (*most).min(least + 8) && self.source.flip(0.55)) {
                    self.visit(part)?;
                    count += 1;
                }
            }
            Part::Group(number, part) => {
                let start = self.text.len();
                self.visit(part)?;
                self.groups[*number] = self.text[start..].to_owned();
            }
            Part::Backreference(number) => self.text += self.groups.get(*number)?,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn samples(python: &str) -> Vec<String> {
        let pattern = Pattern::new(python, |_| false).unwrap();
        let samples: Vec<String> =
            (0..300).filter_map(|seed| pattern.propose(&mut Source::random(seed))).collect();
        assert!(samples.len() > 100, "{python} gave only {samples:?}");
        samples
    }

    #[test]
    fn a_lazy_repeat_stops_at_its_first_chance() {
        for text in samples(r#""[a"\\]*?(?<!\\)""#) {
            let inside = &text[1..text.len() - 1];
            assert!(!inside.replace("\\\"", "").contains('"') && !inside.ends_with('\\'), "{text}");
        }
    }

    #[test]
    fn backreferences_and_pythons_classes_are_honoured() {
        for text in samples(r"([[&])[]~]\1") {
            assert!(["[][", "[~[", "&]&", "&~&"].contains(&text.as_str()), "{text}");
        }
    }

    #[test]
    fn a_pattern_that_matches_nothing_is_refused() {
        assert!(Pattern::new("a(?=b)c", |_| false).unwrap_err().contains("matches no text"));
    }
}
