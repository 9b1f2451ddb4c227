//! The imports and the helpers that a program turns out to need.

use rustc_hash::FxHashSet;

/// Definitions, with a blank line between them. Each refers only to those before it.
const HELPERS: &str = include_str!("prelude.txt");

/// The only modules that a runnable program imports, besides `typing`.
const MODULES: &[&str] = &[
    "base64",
    "binascii",
    "bisect",
    "contextlib",
    "dataclasses",
    "functools",
    "heapq",
    "html",
    "itertools",
    "keyword",
    "math",
    "operator",
    "posixpath",
    "string",
    "textwrap",
    "unicodedata",
];

const TYPING: &[&str] = &[
    "Any",
    "AsyncIterator",
    "Callable",
    "Coroutine",
    "Dict",
    "Generator",
    "Iterator",
    "List",
    "Optional",
    "Set",
    "Tuple",
    "TypeVar",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
}

fn defined_name(helper: &str) -> Option<&str> {
    let header = helper.lines().find(|line| !line.starts_with('@'))?;
    words(header).find(|word| !matches!(*word, "async" | "def" | "class"))
}

/// What has to stand before `body`.
pub(super) fn prelude(body: &str) -> String {
    let mut mentioned: FxHashSet<&str> = words(body).collect();
    let mut helpers = Vec::new();
    for helper in HELPERS.trim_end().rsplit("\n\n") {
        if defined_name(helper).is_some_and(|name| mentioned.contains(name)) {
            mentioned.extend(words(helper));
            helpers.push(helper);
        }
    }
    let needed = |names: &'static [&str]| names.iter().copied().filter(|name| mentioned.contains(name));
    let mut lines: Vec<String> = needed(MODULES).map(|module| format!("import {module}")).collect();
    let typing: Vec<&str> = needed(TYPING).collect();
    if !typing.is_empty() {
        lines.push(format!("from typing import {}", typing.join(", ")));
    }
    lines.iter().map(String::as_str).chain(helpers.into_iter().rev()).flat_map(|text| [text, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::prelude;

    #[test]
    fn a_helper_brings_what_it_needs_and_no_more() {
        assert_eq!(prelude("print(1)"), "");
        assert_eq!(
            prelude("raise Mishap(math.e)"),
            "import math\nclass Failure(Exception):\n    pass\nclass Mishap(Failure):\n    pass\n"
        );
    }
}
