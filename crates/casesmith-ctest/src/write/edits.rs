//! What a user has done to a test file, and how that is carried into the file's next version.

use std::collections::{BTreeMap, HashMap, HashSet};

use casesmith_cmodel::tokens;
use serde::{Deserialize, Serialize};

use super::parts::{self, Kind, Part};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The digest of each part of a file as casesmith printed it, by the part's key.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Printed(BTreeMap<u64, u64>);

impl From<Printed> for String {
    fn from(Printed(parts): Printed) -> Self {
        parts.iter().map(|(key, digest)| format!("{key:x}:{digest:x}")).collect::<Vec<_>>().join(" ")
    }
}

impl TryFrom<String> for Printed {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let number = |digits| u64::from_str_radix(digits, 16).ok();
        let part =
            |word| str::split_once(word, ':').and_then(|(key, digest)| number(key).zip(number(digest)));
        text.split_whitespace()
            .map(part)
            .collect::<Option<_>>()
            .map(Self)
            .ok_or("a digest is not hexadecimal")
    }
}

impl Printed {
    pub fn of(text: &str) -> Self {
        let text = as_text(text.as_bytes());
        Self(parts::split(&text).iter().flatten().map(|part| (part.key, part.digest)).collect())
    }

    fn has(&self, part: &Part) -> bool {
        self.0.get(&part.key) == Some(&part.digest)
    }
}

/// One character for each byte, so that a comment in any encoding comes out as it went in.
fn as_text(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

fn is_test(name: &str) -> bool {
    name.starts_with("test_") || name.contains('.')
}

/// The same for a case's name, its C function's and its name in GoogleTest.
pub fn likeness(name: &str) -> String {
    let own = match name.split_once("_test.") {
        Some((function, rest)) => format!("{function}{rest}"),
        None => name.strip_prefix("test_").unwrap_or(name).to_owned(),
    };
    own.chars().filter(char::is_ascii_alphanumeric).map(|next| next.to_ascii_lowercase()).collect()
}

/// A test file that is no longer as it was printed.
pub struct Edited {
    text: String,
    has_mark: bool,
    printed: Printed,
}

impl Edited {
    /// The error says why it can't be read.
    pub fn new(bytes: &[u8], printed: Printed) -> Result<Self, String> {
        let text = as_text(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes));
        if text.contains('\0') {
            return Err("it is in UTF-16, or not text; save it as UTF-8".into());
        } else if text.contains('\r') && !text.contains('\n') {
            return Err("its lines end in a lone carriage return".into());
        } else if let Some(line) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
            return Err(format!("it has a merge conflict at line {}", line + 1));
        }
        parts::split(&text).map_err(|line| format!("what starts at line {line} does not end as C does"))?;
        Ok(Self { text, has_mark: bytes.starts_with(BYTE_ORDER_MARK), printed })
    }

    fn parts(&self) -> Vec<Part<'_>> {
        parts::split(&self.text).unwrap_or_default()
    }

    fn bytes<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let mark = if self.has_mark { BYTE_ORDER_MARK } else { &[] };
        mark.iter().copied().chain(texts.flat_map(str::chars).map(|byte| byte as u8)).collect()
    }

    /// The [`likeness`] of each test that is as it was printed.
    pub fn untouched_tests(&self) -> HashSet<String> {
        let parts =
            self.parts().into_iter().filter(|part| part.kind == Kind::Function && self.printed.has(part));
        parts.flat_map(|part| part.names).filter(|name| is_test(name)).map(|name| likeness(&name)).collect()
    }

    /// The file without the tests that have a [`likeness`] among these.
    pub fn without(&self, tests: &HashSet<String>) -> Vec<u8> {
        let is_one = |part: &Part| {
            matches!(part.kind, Kind::Function | Kind::Run)
                && part.names.iter().any(|name| is_test(name) && tests.contains(&likeness(name)))
        };
        self.bytes(self.parts().iter().filter(|part| !is_one(part)).map(|part| part.text))
    }

    /// The file with the names that tests have in `next`, so that each keeps its place, its comments and its `#if`.
    /// `renames` are from one [`likeness`] to another.
    pub fn renamed(&self, renames: &BTreeMap<String, String>, next: &str) -> Self {
        let by_likeness = |parts: &[Part]| -> HashMap<_, _> {
            let names = parts.iter().flat_map(|part| &part.names).filter(|name| is_test(name));
            names.map(|name| ((likeness(name), name.contains('.')), name.clone())).collect()
        };
        let (before, next) = (self.parts(), as_text(next.as_bytes()));
        let (theirs, ours) = (by_likeness(&before), by_likeness(&parts::split(&next).unwrap_or_default()));
        let text = |part: &Part| {
            let word = |name: &str| name.rsplit('.').next().unwrap_or(name).to_owned();
            let new_name = |name: &String| {
                let key = (renames.get(&likeness(name))?.clone(), name.contains('.'));
                Some((word(name), word(ours.get(&key).filter(|_| !theirs.contains_key(&key))?)))
            };
            tokens::rename(
                part.text,
                &part.names.iter().filter(|name| is_test(name)).filter_map(new_name).collect(),
            )
        };
        let mut new = Self {
            text: before.iter().map(text).collect(),
            has_mark: self.has_mark,
            printed: self.printed.clone(),
        };
        let pairs = before.iter().zip(new.parts()).filter(|(old, new)| old.key != new.key);
        let marks = pairs.map(|(old, new)| (new.key, if self.printed.has(old) { new.digest } else { 0 }));
        let marks: Vec<_> = marks.collect();
        new.printed.0.extend(marks);
        new
    }

    /// The file with casesmith's own changes, and what counts as printed in it.
    ///
    /// A part that the user has changed, added or deleted stays so. The others become as they are in `next`, but one
    /// that `next` lacks stays while some other part names it.
    pub fn merged(&self, next: &str) -> (Vec<u8>, Printed) {
        let mut next = as_text(next.as_bytes());
        if self.text.matches("\r\n").count() * 2 > self.text.matches('\n').count() {
            next = next.replace('\n', "\r\n");
        }
        let (theirs, ours) = (self.parts(), parts::split(&next).unwrap_or_default());
        let by_key: HashMap<_, _> = ours.iter().map(|part| (part.key, part)).collect();
        let places: HashMap<_, _> =
            theirs.iter().enumerate().map(|(place, part)| (part.key, place)).collect();

        // Each with whether it is sure to stay. A new part follows the one that it follows in `next`.
        let mut rows = vec![Vec::<(&Part, bool)>::new(); theirs.len() + 1];
        for (row, part) in rows[1..].iter_mut().zip(&theirs) {
            row.push(match by_key.get(&part.key) {
                Some(&new) if self.printed.has(part) && new.digest != part.digest => (new, true),
                new => (part, new.is_some() || !self.printed.has(part) || part.kind == Kind::SystemHeader),
            });
        }
        let mut row = 0;
        for part in &ours {
            match places.get(&part.key) {
                Some(place) => row = place + 1,
                None => rows[row].push((part, !self.printed.0.contains_key(&part.key))),
            }
        }
        let mut all = rows.concat();
        keep_what_is_named(&mut all);
        all.retain(|(_, stays)| *stays);

        let kept = all.iter().filter_map(|(part, _)| Some((part.key, *self.printed.0.get(&part.key)?)));
        let printed = kept.chain(ours.iter().map(|part| (part.key, part.digest))).collect();
        // A directive or a comment may have ended the file without a line feed.
        let texts = all.iter().enumerate().flat_map(|(index, (part, _))| {
            let was_last = theirs.last().is_some_and(|last| std::ptr::eq(last, *part));
            // The space before a part stays as the user has it.
            let spaced = places.get(&part.key).map_or(part.text, |&place| theirs[place].text);
            [
                &spaced[..spaced.len() - spaced.trim_ascii_start().len()],
                part.text.trim_ascii_start(),
                if was_last && index + 1 < all.len() && !part.text.ends_with('\n') { "\n" } else { "" },
            ]
        });
        (self.bytes(texts), Printed(printed))
    }
}

/// Marks the helpers that the staying parts need. A test that has gone takes the line that runs it along.
fn keep_what_is_named(all: &mut [(&Part, bool)]) {
    let helps = |part: &Part| part.kind != Kind::Run && !part.names.iter().any(|name| is_test(name));
    let staying = all.iter().filter(|(_, stays)| *stays);
    let mut named: HashSet<_> = staying.flat_map(|(part, _)| tokens::split(part.text)).collect();
    let mut open: Vec<_> = all.iter_mut().filter(|(part, stays)| !stays && helps(part)).collect();
    while let Some(index) =
        open.iter().position(|(part, _)| part.names.iter().any(|name| named.contains(&**name)))
    {
        let (part, stays) = open.swap_remove(index);
        *stays = true;
        named.extend(tokens::split(part.text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file(helpers: &str, tests: &[(&str, &str)]) -> String {
        let bodies =
            tests.iter().map(|(name, body)| format!("\nstatic void test_{name}(void) {{ {body}; }}\n"));
        let runs = tests.iter().map(|(name, _)| format!("    RUN(test_{name});\n"));
        [helpers.to_owned()]
            .into_iter()
            .chain(bodies)
            .chain(["int main(void)\n{\n".into()])
            .chain(runs)
            .collect::<String>()
            + "}\n"
    }

    #[test]
    fn each_side_keeps_its_changes() {
        let helpers = "#define OLD 1\n#define UNUSED 2\n";
        let before = file(helpers, &[("a", "1"), ("b", "2"), ("c", "3"), ("d", "4"), ("e", "5")]);
        let users = file(helpers, &[("a", "10"), ("mine", "OLD"), ("c", "3"), ("d", "4"), ("e", " 5")]);
        let next = file("", &[("a", "1"), ("b", "2"), ("c", "30"), ("new", "6"), ("e", "5")]);
        let wanted =
            file("#define OLD 1\n", &[("a", "10"), ("mine", "OLD"), ("c", "30"), ("new", "6"), ("e", " 5")]);

        let saved =
            |text: &str| [BYTE_ORDER_MARK, b"// caf\xe9\r\n", text.replace('\n', "\r\n").as_bytes()].concat();
        let (merged, printed) = Edited::new(&saved(&users), Printed::of(&before)).unwrap().merged(&next);
        assert_eq!(as_text(&merged), as_text(&saved(&wanted)));
        let again = Edited::new(&merged, String::from(printed).try_into().unwrap()).unwrap();
        assert_eq!(again.merged(&next).0, merged);
        assert_eq!(again.untouched_tests(), ["c", "new", "e"].map(String::from).into());
    }
}
