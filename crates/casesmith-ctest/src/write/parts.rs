//! A test file as a row of parts that each have an identity: directives, comments, declarations, functions, and the
//! statements of `main`. It must read files whose macros it doesn't know, so it goes by brackets alone.

use std::collections::HashMap;

use casesmith_cmodel::tokens;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Function,
    /// The line that has a test run.
    Run,
    SystemHeader,
    Other,
}

#[derive(Clone, Debug)]
pub struct Part<'a> {
    /// With the blank lines before it and the rest of its last line, so that the parts add up to the file.
    pub text: &'a str,
    pub kind: Kind,
    /// What it defines, or the test that it runs. A GoogleTest test is `Suite.Name`.
    pub names: Vec<String>,
    /// It stays the same through an edit, as far as the part has a name.
    pub key: u64,
    /// Of its tokens, so that a formatter changes nothing.
    pub digest: u64,
}

/// Enough bits that no two parts of a file share them.
fn hash(text: &str) -> u64 {
    casesmith_files::fnv(text.as_bytes()) >> 16
}

fn is_space(token: &str) -> bool {
    token.trim_ascii().is_empty() || token.starts_with("\\\n") || token.starts_with("\\\r")
}

fn is_comment(token: &str) -> bool {
    token.starts_with("/*") || token.starts_with("//")
}

fn is_code(token: &str) -> bool {
    !is_space(token) && !is_comment(token)
}

fn is_macro_call(words: &[&str]) -> bool {
    matches!(words, [name, "(", ..] if tokens::is_identifier(name) && !name.contains(char::is_lowercase))
}

/// The error is the line on which the part starts whose brackets don't match.
pub fn split(text: &str) -> Result<Vec<Part<'_>>, usize> {
    let all: Vec<&str> = tokens::split(text).collect();
    let offset =
        |index: usize| all.get(index).map_or(text.len(), |it| it.as_ptr().addr() - text.as_ptr().addr());
    let line = |index: usize| text[..offset(index)].matches('\n').count() + 1;
    let (mut parts, mut start, mut seen) = (Vec::new(), 0, HashMap::<String, usize>::new());
    // Where `main` or an `extern "C"` block began, and which of the two it is.
    let mut open = Vec::<(usize, bool)>::new();
    while let Some(first) = (start..all.len()).find(|&index| !is_space(all[index])) {
        let is_in_main = open.last().is_some_and(|block| block.1);
        let last = first + length(&all[first..], is_in_main).ok_or_else(|| line(first))?;
        let words: Vec<&str> = all[first..last].iter().copied().filter(|token| is_code(token)).collect();
        let (kind, names, label) = match words[..] {
            [] if all[first].starts_with("/* Tests of ") => (Kind::Other, Vec::new(), Some("heading")),
            ["}"] => {
                (Kind::Other, Vec::new(), open.pop().ok_or_else(|| line(first))?.1.then_some("end of main"))
            }
            ["#", "define", name, ..] => (Kind::Other, vec![name.to_owned()], Some("macro")),
            ["#", "include", "<", ..] => (Kind::SystemHeader, Vec::new(), None),
            [] | ["#", ..] => (Kind::Other, Vec::new(), None),
            [.., "{"] => {
                open.push((first, words.contains(&"main")));
                (Kind::Other, Vec::new(), words.contains(&"main").then_some("main"))
            }
            [_, "(", test, ")", ";"] if is_in_main => (Kind::Run, vec![test.to_owned()], Some("run")),
            _ if is_in_main => (Kind::Other, Vec::new(), None),
            [_, "(", _, ",", _, ",", test, ")"] => (Kind::Run, vec![test.to_owned()], Some("run")),
            [_, "(", suite, ",", name, ")", "{", ..] => {
                (Kind::Function, vec![format!("{suite}.{name}")], Some(""))
            }
            [.., "}"] => (Kind::Function, declared(&words), Some("")),
            _ => Some(declared(&words))
                .filter(|names| !names.is_empty() && !is_macro_call(&words))
                .map_or((Kind::Other, Vec::new(), None), |names| (Kind::Other, names, Some("declaration"))),
        };
        let rest = all[last..].iter().position(|token| *token == "\n" || is_code(token));
        let end = rest.map_or(all.len(), |rest| last + if all[last + rest] == "\n" { rest + 1 } else { 0 });
        let plain = all[first..end].iter().filter(|token| !is_space(token)).map(|token| {
            if is_comment(token) { token.split_ascii_whitespace().collect() } else { format!("{token} ") }
        });
        let plain: String = plain.collect();
        let key = match label {
            Some(label) => format!("{label} {names:?}"),
            None if words.is_empty() => plain.clone(),
            None => words.join(" "),
        };
        let namesakes = seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        let (key, digest) = (hash(&format!("{key} {namesakes}")), hash(&plain));
        parts.push(Part { text: &text[offset(start)..offset(end)], kind, names, key, digest });
        start = end;
    }
    if let Some(&(first, _)) = open.last() {
        return Err(line(first));
    } else if start < all.len() {
        parts.push(Part {
            text: &text[offset(start)..],
            kind: Kind::Other,
            names: Vec::new(),
            key: 0,
            digest: 0,
        });
    }
    Ok(parts)
}

/// How many tokens the part has that starts with the first of these.
fn length(all: &[&str], is_in_main: bool) -> Option<usize> {
    match all[0] {
        "#" => return Some(all.iter().position(|token| *token == "\n").unwrap_or(all.len())),
        first if first == "}" || is_comment(first) => return Some(1),
        _ => {}
    }
    let (mut depth, mut words, mut is_body) = (0usize, Vec::new(), is_in_main);
    for (index, &token) in all.iter().enumerate().filter(|(_, token)| is_code(token)) {
        if token == "{" && depth == 0 {
            let follows_parameters = words.last() == Some(&")") && !words.contains(&"=");
            if words == ["extern", "\"C\""]
                || follows_parameters && !is_in_main && declared(&words) == ["main"]
            {
                return Some(index + 1);
            }
            is_body = follows_parameters || is_body && !words.contains(&"=");
        }
        words.push(token);
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.checked_sub(1)?,
            _ => {}
        }
        let next = || all[index + 1..].iter().find(|token| is_code(token));
        let is_last = match token {
            ";" => true,
            "}" => is_body,
            ")" => {
                !is_in_main && depth == 0 && is_macro_call(&words) && !matches!(next(), Some(&("{" | ";")))
            }
            _ => false,
        };
        if depth == 0 && is_last {
            return Some(index + 1);
        }
    }
    None
}

/// The names that a declaration or a function's head brings in.
fn declared(words: &[&str]) -> Vec<String> {
    let (mut depth, mut names, mut is_value) = (0, Vec::new(), false);
    for (index, &word) in words.iter().enumerate() {
        let is_name = tokens::is_identifier(word) && !word.starts_with("__") && !is_value;
        match (word, &words[index + 1..]) {
            ("(" | "[" | "{", _) => depth += 1,
            (")" | "]" | "}", _) => depth -= 1,
            _ if depth > 0 => {}
            ("=" | ",", _) => is_value = word == "=",
            (_, ["(", "*", name, ")", ..]) if is_name => names.push((*name).to_owned()),
            (_, ["(" | "[" | "=" | "," | ";", ..]) if is_name => names.push(word.to_owned()),
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_part_has_its_names_and_a_formatter_changes_no_digest() {
        let text = "/* Tests of a.c */\n#define A(x) \\\n  x\nstatic int n, list[2] = {1, 2};\n\
            static struct { int a; } fake;\nstatic void test_a(void)\n{\n  f(\"}\");\n} // why\n\
            TEST(s, Two)\n{\n}\nC_TEST(s, Three, test_b)\nint main(void)\n{\n  RUN(test_a);\n  return n;\n}\n";
        let parts = split(text).unwrap();
        let names: Vec<_> = parts.iter().map(|part| part.names.join(" ")).collect();
        assert_eq!(names, ["", "A", "n list", "fake", "test_a", "s.Two", "test_b", "", "test_a", "", ""]);
        let formatted = text.replace(")\n{", ") {").replace("  ", "\t").replace('\n', "\r\n");
        let marks = |parts: Vec<Part>| parts.iter().map(|part| (part.key, part.digest)).collect::<Vec<_>>();
        assert_eq!(marks(split(&formatted).unwrap()), marks(parts));
        assert_eq!(split("int a;\nvoid f(void) {\n").unwrap_err(), 2);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn the_parts_add_up_to_the_text(text in r#"(int main\(\)\{|A\(b\)|/\*c\*/|//|[#;{}()=a" \n\\]){0,12}"#) {
            if let Ok(parts) = split(&text) {
                prop_assert_eq!(parts.iter().map(|part| part.text).collect::<String>(), text.as_str());
            }
        }
    }
}
