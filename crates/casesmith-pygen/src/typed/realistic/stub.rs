//! The stub of a module, made from its logical lines.

use super::finish::{REMARK, indent_of};
use crate::text::{TokenKind, tokenize};

/// What a stub keeps of a line that is not in a function, and whether it keeps the block under it.
fn declaration(code: &str, is_careless: bool) -> Option<(String, bool)> {
    let first = code.split([' ', '(', ':']).next().unwrap_or_default();
    let is_guard = code.ends_with("TYPE_CHECKING:") && first == "if";
    match first {
        "class" => return Some((code.to_owned(), code.ends_with(':'))),
        "def" | "async" if code.contains("def ") => {
            let header = code.strip_suffix(" ...").unwrap_or(code);
            return Some((format!("{header} {}", if is_careless { "pass" } else { "..." }), false));
        }
        "import" | "from" | "type" if is_careless || !code.contains("__future__") => {
            return Some((code.to_owned(), false));
        }
        _ if code.starts_with('@') || is_guard => return Some((code.to_owned(), is_guard)),
        _ if code.starts_with("\"\"\"") => return is_careless.then(|| (code.to_owned(), false)),
        _ => {}
    }
    let tokens = tokenize(code);
    let mut words = tokens
        .iter()
        .filter(|token| token.kind != TokenKind::Indent)
        .map(|token| (token, &code[token.range.clone()]));
    let (name, sign) = (words.next().filter(|(token, _)| token.kind == TokenKind::Name)?.1, words.next()?.1);
    let is_type = name.starts_with("__") || name.trim_start_matches('_').starts_with(char::is_uppercase);
    match sign {
        _ if code.ends_with(':') => None,
        "=" | ":" if is_type || is_careless => Some((code.to_owned(), false)),
        ":" => {
            let end = words.find(|(_, word)| *word == "=").map(|(token, _)| token.range.start);
            Some((end.map_or_else(|| code.to_owned(), |end| format!("{}= ...", &code[..end])), false))
        }
        "=" => Some((code.to_owned(), false)),
        _ => None,
    }
}

/// `is_careless` says for each line whether to leave in what a stub should not have.
pub(super) fn stub_of(lines: &str, is_careless: &mut impl FnMut() -> bool) -> String {
    let (mut kept, mut skipped_from) = (Vec::<(usize, String)>::new(), usize::MAX);
    let mut overloaded = String::new();
    for line in lines.lines().filter(|line| !line.is_empty()) {
        let (indent, code) = (indent_of(line), line.trim_start());
        if indent > skipped_from {
            continue;
        }
        let code = code.split(REMARK).next().unwrap_or(code);
        let found = declaration(code, is_careless());
        skipped_from = if found.as_ref().is_some_and(|found| found.1) { usize::MAX } else { indent };
        let name = code.split_once("def ").and_then(|(_, rest)| rest.split(['(', '[']).next());
        match (name, kept.last().is_some_and(|last| last.1.ends_with("overload"))) {
            (Some(name), true) => name.clone_into(&mut overloaded),
            // A stub has the overloads without their implementation.
            (Some(name), false)
                if name == overloaded && !kept.last().is_some_and(|last| last.1.starts_with('@')) =>
            {
                continue;
            }
            _ => {}
        }
        kept.extend(found.map(|found| (indent, found.0)));
    }
    let mut stub = String::new();
    for (index, (indent, code)) in kept.iter().enumerate() {
        let is_empty = code.ends_with(':') && kept.get(index + 1).is_none_or(|next| next.0 <= *indent);
        stub.extend([" ".repeat(*indent).as_str(), code, if is_empty { " ...\n" } else { "\n" }]);
    }
    stub
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_stub_keeps_declarations_and_drops_what_runs() {
        let lines = "import os\nsize: int = 1\nfor a in b:\n    c = 1\nclass A:\n    print(1)\n@d\ndef e(f):\n    return f\n";
        assert_eq!(
            super::stub_of(lines, &mut || false),
            "import os\nsize: int = ...\nclass A: ...\n@d\ndef e(f): ...\n"
        );
    }
}
