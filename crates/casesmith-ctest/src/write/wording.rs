//! Fingerprints of a program's text that a comment or a new layout leaves alone.

use casesmith_cemit::entry::fingerprint;
use casesmith_cmodel::{text_file, tokens};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    whole: String,
    /// Without the bodies of functions. While it stays, whatever built before still does.
    pub outline: String,
}

impl Wording {
    /// `None` if a file can't be read.
    pub fn of<'a>(files: impl Iterator<Item = &'a String>, flags: &[String]) -> Option<Self> {
        let flags = vec![fingerprint(flags.join("\n").as_bytes())];
        let mut both = [flags.clone(), flags];
        for file in files {
            let texts = without_layout(&text_file::read(file.as_ref()).ok()?);
            both.iter_mut().zip(texts).for_each(|(all, text)| all.push(fingerprint(text.as_bytes())));
        }
        // The order of the paths may differ between checkouts.
        let [whole, outline] = both.map(|mut all| {
            all.sort();
            fingerprint(all.concat().as_bytes())
        });
        Some(Self { whole, outline })
    }
}

/// All the tokens, and those outside the bodies of functions.
fn without_layout(text: &str) -> [String; 2] {
    let (mut whole, mut outline) = (String::new(), String::new());
    let (mut depth, mut is_body, mut is_directive, mut last) = (0, false, false, "");
    for token in tokens::split(text).filter(|token| !token.starts_with("/*") && !token.starts_with("//")) {
        let ends_directive = token == "\n" && std::mem::take(&mut is_directive);
        if token.trim().is_empty() && !ends_directive {
            continue;
        }
        is_directive |= token == "#";
        if !is_directive {
            is_body = if depth == 0 { token == "{" && last == ")" } else { is_body };
            depth += i32::from(token == "{") - i32::from(token == "}");
        }
        whole.extend([token, " "]);
        outline.extend([token, " "].into_iter().filter(|_| is_directive || !is_body));
        last = token;
    }
    // The branches of an `#if` may each open a brace.
    [whole.clone(), if depth == 0 { outline } else { whole }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_changes_nothing_and_a_statement_only_the_whole() {
        let text = "struct a { int b; };\nint f(void) {\n#define N 1\n    if (1) { return 2; }\n}\nint c;\n";
        let same = |old: &str, new: &str| {
            let (before, after) = (without_layout(text), without_layout(&text.replace(old, new)));
            [0, 1].map(|index| before[index] == after[index])
        };
        assert_eq!(same("int f", "/* Why. */\n\nint  f"), [true, true]);
        assert_eq!(same("return 2", "return 3"), [false, true]);
        for (old, new) in [("int b", "int d"), ("N 1", "N 2"), ("int c", "long c")] {
            assert_eq!(same(old, new), [false, false]);
        }
    }
}
