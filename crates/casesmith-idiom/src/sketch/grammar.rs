//! The notation of the sketches' grammar.
//!
//! A file has rules, each under `== name`. A line holds alternatives with ` ¦ ` between them, `«a¦b»` is a
//! choice in place, and `¶` a line break. An alternative may start with a weight, as `3× `, and then with the
//! first Python that has it, as `3.12+ `. The first of a choice is its simplest, and must lead to an end.
//!
//! A rule with a capital is a role, such as `Class`. It defines `$it`, and `Class names` lists what that may be
//! called. [`Piece`] lists the holes.

use std::collections::BTreeMap;
use std::sync::LazyLock;

const FILES: [&str; 5] = [
    include_str!("definitions.txt"),
    include_str!("types.txt"),
    include_str!("statements.txt"),
    include_str!("expressions.txt"),
    include_str!("habits.txt"),
];

pub static RULES: LazyLock<BTreeMap<&str, Vec<Alternative>>> = LazyLock::new(|| {
    let rule = |text: &'static str| {
        let mut lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with("# "));
        let name = lines.next().unwrap_or("");
        (name, lines.flat_map(|mut line| choice(&mut line, " ¦ ")).collect())
    };
    FILES.iter().flat_map(|file| file.split("\n== ").skip(1)).map(rule).collect()
});

pub struct Alternative {
    pub weight: u32,
    /// The minor version.
    pub since: u8,
    pub pieces: Vec<Piece>,
}

pub enum Piece {
    Text(&'static str),
    Choice(Vec<Alternative>),
    /// `$rule`
    Rule(&'static str),
    /// `$=rule`: what it gave last.
    Last(&'static str),
    /// `$~rule`: anything that it has given.
    Earlier(&'static str),
    /// `$it`: the name that is being defined.
    It,
    /// `$Role`: a name, which is defined elsewhere in the module if it is new.
    Reference(&'static str),
    /// `$^Role`: the same, but one that does not lean on `$it`, as a base must not.
    Foundation(&'static str),
    /// `$:Role`: a definition, here.
    Definition(&'static str),
    /// `$*Role`: the same, under a name that is taken.
    Redefinition(&'static str),
    /// `$+Role`: a new parameter or variable, from the next line on.
    Binding(&'static str),
    /// `$Local`: one of those, or else a `Variable`.
    Local,
}

/// Reads up to the `»` that closes it, or to the end.
fn choice(text: &mut &'static str, separator: &str) -> Vec<Alternative> {
    let mut alternatives = Vec::new();
    loop {
        let weight = number_between(text, "", "× ").unwrap_or(1);
        let since = number_between(text, "3.", "+ ").unwrap_or(0);
        let mut pieces = Vec::new();
        while !text.is_empty() && !text.starts_with(separator) && !text.starts_with('»') {
            pieces.push(piece(text, separator));
        }
        alternatives.push(Alternative { weight, since, pieces });
        let Some(rest) = text.strip_prefix(separator) else {
            *text = text.strip_prefix('»').unwrap_or(text);
            return alternatives;
        };
        *text = rest;
    }
}

fn number_between<T: std::str::FromStr>(text: &mut &str, before: &str, after: &str) -> Option<T> {
    let (number, rest) = text.strip_prefix(before)?.split_once(after)?;
    number.parse().ok().inspect(|_| *text = rest)
}

fn piece(text: &mut &'static str, separator: &str) -> Piece {
    if let Some(rest) = text.strip_prefix('«') {
        *text = rest;
        return Piece::Choice(choice(text, "¦"));
    }
    let Some(hole) = text.strip_prefix('$') else {
        let end = [text.find(['$', '«', '»']), text.find(separator)].into_iter().flatten().min();
        let plain;
        (plain, *text) = text.split_at(end.unwrap_or(text.len()));
        return Piece::Text(plain);
    };
    let (sign, rest) = hole.split_at(usize::from(hole.starts_with(['=', '~', ':', '*', '+', '^'])));
    let end = rest.find(|letter: char| !letter.is_ascii_alphabetic() && letter != '_');
    let name;
    (name, *text) = rest.split_at(end.unwrap_or(rest.len()));
    match (sign, name) {
        ("=", _) => Piece::Last(name),
        ("~", _) => Piece::Earlier(name),
        ("^", _) => Piece::Foundation(name),
        (":", _) => Piece::Definition(name),
        ("*", _) => Piece::Redefinition(name),
        ("+", _) => Piece::Binding(name),
        (_, "it") => Piece::It,
        (_, "Local") => Piece::Local,
        _ if name.starts_with(char::is_uppercase) => Piece::Reference(name),
        _ => Piece::Rule(name),
    }
}

/// What follows `key.` in a rule that lists such pairs.
pub fn entry(rule: &str, key: &str) -> Option<&'static str> {
    words_of(rule).find_map(|pair| pair.strip_prefix(key)?.strip_prefix('.'))
}

pub fn names_of(role: &str) -> impl Iterator<Item = &'static str> {
    words_of(&format!("{role} names"))
}

/// The words of a rule that is only a list.
pub fn words_of(rule: &str) -> impl Iterator<Item = &'static str> + use<> {
    let pieces = RULES[rule].iter().flat_map(|alternative| &alternative.pieces);
    pieces.flat_map(|piece| if let Piece::Text(text) = piece { *text } else { "" }.split_whitespace())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn visit(alternatives: &[Alternative], reached: &mut BTreeSet<String>) {
        assert_eq!(alternatives[0].since, 0, "the simplest is for every version");
        for piece in alternatives.iter().flat_map(|alternative| &alternative.pieces) {
            match piece {
                Piece::Text(text) => assert!(!text.contains(['¦', '×']), "{text}"),
                Piece::Choice(inner) => visit(inner, reached),
                Piece::Rule(rule) | Piece::Last(rule) | Piece::Earlier(rule) => reach(rule, reached),
                Piece::Reference(role)
                | Piece::Foundation(role)
                | Piece::Definition(role)
                | Piece::Redefinition(role) => {
                    reach(role, reached);
                    reach(&format!("{role} names"), reached);
                }
                Piece::Binding(role) => reach(&format!("{role} names"), reached),
                Piece::It | Piece::Local => {}
            }
        }
    }

    fn reach(rule: &str, reached: &mut BTreeSet<String>) {
        if reached.insert(rule.to_owned()) {
            visit(RULES.get(rule).unwrap_or_else(|| panic!("no rule `{rule}`")), reached);
        }
    }

    #[test]
    fn every_rule_is_defined_and_used() {
        let mut reached = BTreeSet::new();
        for start in ["types", "values", "imports", "stand-ins", "Undefined names"] {
            reach(start, &mut reached);
        }
        assert_eq!(RULES.keys().find(|rule| !reached.contains(**rule)), None);
    }
}
