//! The names that a C file defines and that its IR no longer shows: macros, types and enumerators.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cmodel::tokens;

#[derive(Debug, Default)]
pub struct Outline {
    /// Each with whether it takes arguments.
    pub macros: BTreeMap<String, bool>,
    /// Typedef names, tags and enumerators at file scope.
    pub types: BTreeSet<String>,
    /// Functions declared `inline` and not `static`, for which C emits no code unless asked.
    pub inline_functions: BTreeSet<String>,
    /// The functions that it declares without a body.
    pub prototypes: BTreeSet<String>,
    /// Every identifier in the file.
    pub identifiers: BTreeSet<String>,
}

impl Outline {
    /// A file that can't be read defines nothing: the compiler has the last word on it.
    pub fn of_file(path: &Path) -> Self {
        Self::of(&String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()))
    }

    fn of(text: &str) -> Self {
        let mut outline = Self::default();
        let is_blank = |token: &str| {
            token != "\n"
                && (token.trim().is_empty()
                    || ["/*", "//", "\\"].iter().any(|start| token.starts_with(start)))
        };
        let all: Vec<&str> =
            tokens::split(text.trim_start_matches('\u{feff}')).filter(|token| !is_blank(token)).collect();
        outline.identifiers =
            all.iter().filter(|token| tokens::is_identifier(token)).map(|&token| token.into()).collect();
        let mut code = Vec::new();
        for line in all.split(|&token| token == "\n") {
            match line {
                ["#", "define", name, rest @ ..] => {
                    let is_adjacent = |next: &str| next.as_ptr() == name.as_bytes().as_ptr_range().end;
                    outline
                        .macros
                        .insert((*name).into(), matches!(rest, [open @ "(", ..] if is_adjacent(open)));
                }
                ["#", ..] => {}
                _ => code.extend(line),
            }
        }
        outline.read_declarations(&code);
        outline
    }

    fn read_declarations(&mut self, code: &[&str]) {
        // For each open brace, whether it starts an enum.
        let mut braces = Vec::new();
        let (mut start, mut in_function) = (0, false);
        for (index, &token) in code.iter().enumerate() {
            let before = &code[start..index];
            match token {
                "{" => {
                    if braces.is_empty() && before.last() == Some(&")") {
                        in_function = true;
                        self.read_function(before);
                    }
                    if let ([.., "struct" | "union" | "enum", tag], false) = (before, in_function) {
                        self.types.insert((*tag).into());
                    }
                    braces.push(matches!(before, [.., "enum"] | [.., "enum", _]));
                }
                "}" => {
                    braces.pop();
                    if braces.is_empty() && in_function {
                        (start, in_function) = (index + 1, false);
                    }
                }
                ";" if braces.is_empty() => {
                    self.read_typedef(before);
                    let name =
                        before.iter().position(|&token| token == "(").and_then(|open| before[..open].last());
                    self.prototypes.extend(name.map(|&name| name.to_owned()));
                    start = index + 1;
                }
                _ if !in_function && braces.last() == Some(&true) && matches!(before, [.., "{" | ","]) => {
                    self.types.insert(token.into());
                }
                _ => {}
            }
        }
    }

    fn read_function(&mut self, head: &[&str]) {
        let before_parameters = head.split(|&token| token == "(").next().unwrap_or_default();
        if let Some(name) = before_parameters.last()
            && head.contains(&"inline")
            && !head.iter().any(|token| matches!(*token, "static" | "extern"))
        {
            self.inline_functions.insert((*name).into());
        }
    }

    fn read_typedef(&mut self, declaration: &[&str]) {
        if declaration.first() != Some(&"typedef") {
            return;
        }
        let tail = declaration.rsplit(|&token| token == "}").next().unwrap_or_default();
        let function_pointer = tail.windows(3).find(|three| three[..2] == ["(", "*"]).map(|three| &three[2]);
        let plain = || tail.split(|token| matches!(*token, "[" | "(" | ",")).next()?.last();
        self.types.extend(function_pointer.or_else(plain).map(|&name| name.to_owned()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_is_defined_at_file_scope() {
        let outline = Outline::of(
            "\u{feff}# define LIMIT \\\r\n 3 {\r\n/* #define NO */ typedef struct node { int x; } node_t;
             enum { RED = 1, GREEN }; typedef int (*compare)(int a); typedef char line[8];
             inline int twice(int n) { struct local { int y; }; return 2 * n; }
             #define SUM(a, b) a + b
             #define ONE (1)
             static inline int thrice(int n) { return 3 * n; }",
        );
        let macros = [("LIMIT", false), ("ONE", false), ("SUM", true)];
        assert_eq!(outline.macros, macros.map(|(name, is_function)| (name.to_owned(), is_function)).into());
        assert_eq!(Vec::from_iter(outline.types), ["GREEN", "RED", "compare", "line", "node", "node_t"]);
        assert_eq!(Vec::from_iter(outline.inline_functions), ["twice"]);
    }
}
