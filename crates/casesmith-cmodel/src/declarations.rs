//! What each of the user's own files declares, from the output of `clang -E -dD`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crate::tokens;

/// One translation unit, less the system's headers.
#[derive(Clone, Debug, Default)]
pub struct DeclaredInUnit {
    pub files: BTreeMap<PathBuf, Declarations>,
    /// The rest of each macro's definition after its name, at the end of the unit.
    pub macros: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declarations {
    /// What is declared as a function, each with the tokens of its attributes.
    pub functions: BTreeMap<String, Vec<String>>,
    /// The names of the parameters of functions, and of what points to one. One that has none is empty.
    pub parameters: BTreeMap<String, Vec<String>>,
    /// The identifiers in `extern` declarations.
    pub externs: BTreeSet<String>,
    /// The tags of the structs and unions that are defined.
    pub tags: BTreeSet<String>,
    /// The identifiers inside those, and inside the ones with no tag.
    pub members: BTreeSet<String>,
    /// The macros that stand for an integer at the end of the unit.
    pub constants: BTreeMap<String, i128>,
}

impl DeclaredInUnit {
    pub fn parse(text: &str) -> Self {
        let mut code = BTreeMap::<&str, String>::new();
        let mut macros = BTreeMap::new();
        let (mut file, mut definitions) = (None, BTreeMap::new());
        for line in text.lines() {
            if let Some(marker) = line.strip_prefix("# ") {
                let place = marker.split_once('"').and_then(|(_, rest)| rest.rsplit_once('"'));
                let is_own = |(name, flags): &(&str, &str)| !name.starts_with('<') && !flags.contains('3');
                file = place.filter(is_own).map(|(name, _)| name);
            } else if let Some(name) = line.strip_prefix("#undef ") {
                macros.remove(name.trim());
                definitions.remove(name.trim());
            } else if let Some(file) = file {
                let text = code.entry(file).or_default();
                if let Some(definition) = line.strip_prefix("#define ") {
                    let (name, rest) =
                        definition.split_at(definition.find([' ', '(']).unwrap_or(definition.len()));
                    definitions.insert(name.to_owned(), rest.to_owned());
                    let constant = definition.split_once(' ').filter(|(name, _)| !name.contains('('));
                    macros.extend(constant.map(|(name, body)| (name, (file, body))));
                } else if !line.starts_with('#') {
                    text.extend([line, " "]);
                }
            }
        }
        let mut files = BTreeMap::<PathBuf, Declarations>::new();
        for (name, text) in code {
            let path = PathBuf::from(name);
            let found = files.entry(path.canonicalize().unwrap_or(path)).or_default();
            found.read(&text);
            let own = macros.iter().filter(|(_, (file, _))| *file == name);
            found
                .constants
                .extend(own.filter_map(|(&name, _)| Some((name.into(), value(name, &macros, 0)?))));
        }
        Self { files, macros: definitions }
    }
}

impl Declarations {
    fn read(&mut self, text: &str) {
        let all: Vec<&str> = tokens::split(text).filter(|token| !token.trim().is_empty()).collect();
        let (mut start, mut depth, mut is_record) = (0, 0_usize, false);
        for (index, &token) in all.iter().enumerate() {
            match token {
                "{" => {
                    let head = without_attributes(&all[start..index]).0;
                    let tag = match head[..] {
                        [.., "struct" | "union"] => Some(None),
                        [.., "struct" | "union", tag] => Some(Some(tag.to_owned())),
                        _ => None,
                    };
                    if depth == 0 {
                        is_record = tag.is_some();
                        self.declare(&all[start..index]);
                    }
                    self.tags.extend(tag.flatten().filter(|_| is_record));
                    depth += 1;
                }
                "}" => depth = depth.saturating_sub(1),
                ";" if depth == 0 => self.declare(&all[start..index]),
                ";" if is_record => self.name_parameters(&all[start..index]),
                ";" => {}
                _ => {
                    if depth > 0 && is_record && tokens::is_identifier(token) {
                        self.members.insert(token.into());
                    }
                    continue;
                }
            }
            start = index + 1;
        }
    }

    fn declare(&mut self, statement: &[&str]) {
        let (rest, attributes) = without_attributes(statement);
        self.name_parameters(&rest);
        let externs = rest.iter().filter(|token| rest.contains(&"extern") && tokens::is_identifier(token));
        self.externs.extend(externs.map(|&name| name.to_owned()));
        for (index, name) in rest.iter().enumerate().filter(|(_, name)| tokens::is_identifier(name)) {
            if matches!(rest[index + 1..], ["(", ..] | [")", "(", ..]) {
                let known = self.functions.entry((*name).into()).or_default();
                known.extend(attributes.iter().map(|token| token.trim_matches('_').to_owned()));
            }
        }
    }

    fn name_parameters(&mut self, statement: &[&str]) {
        for (index, name) in statement.iter().enumerate().filter(|(_, name)| tokens::is_identifier(name)) {
            let (["(", rest @ ..] | [")", "(", rest @ ..]) = &statement[index + 1..] else { continue };
            let (mut list, mut depth) = (vec![Vec::new()], 0);
            for &token in rest {
                match token {
                    ")" if depth == 0 => break,
                    "," if depth == 0 => list.push(Vec::new()),
                    "(" | "[" => depth += 1,
                    ")" | "]" => depth -= 1,
                    _ => list.last_mut().filter(|_| depth == 0).into_iter().for_each(|last| last.push(token)),
                }
            }
            let names: Vec<_> =
                list.iter().map(|declaration| declared_name(declaration).to_owned()).collect();
            if names.iter().any(|name| !name.is_empty()) {
                self.parameters.entry((*name).into()).or_insert(names);
            }
        }
    }
}

fn declared_name<'a>(declaration: &[&'a str]) -> &'a str {
    const PREFIXES: [&str; 7] = ["const", "volatile", "restrict", "__restrict", "struct", "union", "enum"];
    const TYPES: [&str; 8] = ["char", "short", "int", "long", "float", "double", "signed", "unsigned"];
    match declaration.iter().copied().filter(|token| !PREFIXES.contains(token)).collect::<Vec<_>>()[..] {
        [_, .., last] if tokens::is_identifier(last) && !TYPES.contains(&last) => last,
        _ => "",
    }
}

/// The tokens outside each `__attribute__((…))`, and those inside.
fn without_attributes<'a>(statement: &[&'a str]) -> (Vec<&'a str>, Vec<&'a str>) {
    let (mut outside, mut inside, mut depth) = (Vec::new(), Vec::new(), None);
    for &token in statement {
        depth = match (depth, token) {
            (None, "__attribute__") => Some(0),
            (None, _) => {
                outside.push(token);
                None
            }
            (Some(0 | 1), ")") => None,
            (Some(depth), _) => {
                inside.push(token);
                Some(depth + usize::from(token == "(") - usize::from(token == ")"))
            }
        };
    }
    (outside, inside)
}

/// The value of a literal, a macro, or one operator between two of those, perhaps negated or in parentheses.
fn value(text: &str, macros: &BTreeMap<&str, (&str, &str)>, depth: usize) -> Option<i128> {
    let text = Some(text.trim()).filter(|_| depth < 8)?;
    let inner = |text| value(text, macros, depth + 1);
    let grouped = || inner(text.strip_prefix('(')?.strip_suffix(')')?);
    let binary = || {
        let ((left, right), operator) =
            ["|", "<<", "+"].iter().find_map(|operator| Some((text.split_once(operator)?, *operator)))?;
        let (left, right) = (inner(left)?, inner(right)?);
        match operator {
            "|" => Some(left | right),
            "<<" => left.checked_shl(u32::try_from(right).ok().filter(|&bits| bits < 64)?),
            _ => left.checked_add(right),
        }
    };
    let literal = || {
        let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
        let number = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        number.ok().map(i128::from)
    };
    let negated = || inner(text.strip_prefix('-')?)?.checked_neg();
    literal().or_else(|| inner(macros.get(text)?.1)).or_else(grouped).or_else(binary).or_else(negated)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_users_own_declarations_are_read() {
        let text = "# 1 \"/usr/include/stdio.h\" 1 3 4\nint puts(const char *);\n#define EOF (-1)\n\
            # 2 \"/none/a.h\" 2\n#define SHORT -0x0060\n#define BOTH ((1u << 3) | 010)\n#define GONE 1\n\
            #define NAME \"a\"\n#define TWICE(x) 2\n#undef GONE\n\
            struct __attribute__((packed)) box { int side; };\n\
            int area(const struct box *, unsigned long, short sides[2]) __attribute__((__pure__));\nstatic int one(void) { return hidden(); }\n";
        let files = DeclaredInUnit::parse(text).files;
        let (path, found) = files.first_key_value().unwrap();
        assert_eq!((files.len(), path.to_str()), (1, Some("/none/a.h")));
        assert_eq!(found.functions.keys().collect::<Vec<_>>(), ["area", "one"]);
        assert!(found.functions["area"].contains(&"pure".into()));
        assert_eq!(found.parameters["area"], ["", "", "sides"]);
        assert!(found.tags.contains("box") && found.members.contains("side"));
        assert_eq!(found.constants, BTreeMap::from([("BOTH".into(), 8), ("SHORT".into(), -96)]));
    }
}
