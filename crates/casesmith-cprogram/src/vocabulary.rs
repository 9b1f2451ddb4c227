//! The options, variables and words that a program knows.

use std::collections::BTreeSet;

use object::{Object, ObjectSection, SectionKind};

use crate::invocation::is_local_name;
use crate::runner::Note;
use crate::{Linked, Text};

const LONGEST_TOKEN: usize = 24;
const MOST_OF_A_KIND: usize = 4000;
/// These would change the test's own tools, or lead the C library to other files.
const NEVER_SET: [&str; 12] = [
    "LC_", "LANG", "LD_", "GCOV", "ASAN", "UBSAN", "MALLOC", "GLIBC", "LOCPATH", "TZDIR", "GCONV", "NLSPATH",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Takes {
    Nothing,
    Value,
    /// Only in the same word.
    MaybeValue,
}

/// A list in order of arrival, with each item once.
pub struct Pool<T> {
    pub items: Vec<T>,
    known: BTreeSet<T>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), known: BTreeSet::new() }
    }
}

impl<T: Ord + Clone> Pool<T> {
    fn add(&mut self, item: T) {
        if self.items.len() < MOST_OF_A_KIND && self.known.insert(item.clone()) {
            self.items.push(item);
        }
    }
}

#[derive(Default)]
pub struct Vocabulary {
    /// With their dashes.
    pub options: Pool<(Text, Takes)>,
    pub variables: Pool<Text>,
    /// The names that it has looked for by itself.
    pub file_names: Pool<Text>,
    /// The short strings of the tested sources, and those that the program has compared with its input.
    pub tokens: Pool<Text>,
    /// The words of its longer strings that are not prose, as a usage text has them.
    pub notations: Pool<Text>,
    /// Those that the tested sources compare something with.
    pub characters: Pool<u8>,
    pub numbers: Pool<i64>,
    has_tables: bool,
}

impl Vocabulary {
    pub fn of(linked: &Linked) -> Self {
        let mut vocabulary =
            Self { has_tables: linked.imports_any(&["getopt", "__posix_getopt"]), ..Self::default() };
        for path in &linked.objects[..linked.suite.tested] {
            let bytes = std::fs::read(path).unwrap_or_default();
            let Ok(file) = object::File::parse(&*bytes) else { continue };
            let is_data = |kind| {
                matches!(kind, SectionKind::ReadOnlyData | SectionKind::ReadOnlyString | SectionKind::Data)
            };
            let sections = file
                .sections()
                .filter(|section| is_data(section.kind()) && section.name() != Ok(".eh_frame"));
            for string in sections
                .filter_map(|section| section.data().ok())
                .flat_map(|data| data.split(|&byte| byte == 0))
            {
                vocabulary.add_string(string);
            }
        }
        vocabulary
    }

    fn add_string(&mut self, string: &[u8]) {
        if string.is_empty()
            || !string.iter().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        {
            return;
        }
        let words: Vec<_> = string.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
        if string.len() <= LONGEST_TOKEN && words.len() <= 2 {
            self.tokens.add(string.into());
        }
        for word in words.into_iter().filter(|word| word.len() <= LONGEST_TOKEN) {
            let word = if word.len() > 2 {
                word.strip_suffix(b",").or(word.strip_suffix(b".")).unwrap_or(word)
            } else {
                word
            };
            let word = word.strip_prefix(b"'").and_then(|word| word.strip_suffix(b"'")).unwrap_or(word);
            // A program without getopt's tables names its options only in its strings.
            let bare = word.strip_prefix(b"[").unwrap_or(word);
            let name = bare.split(|byte| b"=[]|".contains(byte)).next().unwrap_or_default();
            if !self.has_tables
                && name.len() > 1
                && name[0] == b'-'
                && name[name.len() - 1].is_ascii_alphanumeric()
            {
                self.options.add((name.into(), Takes::Nothing));
                self.options.add((name.into(), Takes::Value));
            } else if !word.iter().all(u8::is_ascii_alphabetic) && !word.starts_with(b"--") {
                self.notations.add(word.into());
            }
        }
    }

    /// `is_given` says whether a text is part of the run's input, and so no word of the program's.
    pub fn learn(&mut self, note: &Note, is_tested: impl Fn(u32) -> bool, is_given: impl Fn(&[u8]) -> bool) {
        match note {
            Note::Letters(letters) => {
                for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| !b":+-".contains(letter))
                {
                    let takes = match &letters[at + 1..] {
                        [b':', b':', ..] => Takes::MaybeValue,
                        [b':', ..] => Takes::Value,
                        _ => Takes::Nothing,
                    };
                    self.options.add((Text(vec![b'-', letter]), takes));
                }
            }
            Note::LongOption(name, has_argument) => {
                let takes = [Takes::Nothing, Takes::Value, Takes::MaybeValue][usize::from(*has_argument) % 3];
                self.options.add((Text([b"--", &name[..]].concat()), takes));
            }
            Note::Variable(name)
                if !is_given(name) && !NEVER_SET.iter().any(|start| name.starts_with(start.as_bytes())) =>
            {
                self.variables.add(name.clone());
            }
            Note::MissingFile(name) if !is_given(name) => {
                let name = name.strip_prefix(b"./").unwrap_or(name);
                if is_local_name(name) {
                    self.file_names.add(name.into());
                }
            }
            Note::Texts(left, right) => {
                for (given, own) in [(left, right), (right, left)] {
                    let is_word =
                        (1..=LONGEST_TOKEN).contains(&own.len()) && own.iter().all(u8::is_ascii_graphic);
                    if is_word && !given.is_empty() && is_given(given) && !is_given(own) {
                        self.tokens.add(own.clone());
                    }
                }
            }
            &Note::Numbers { place, wanted, .. } if is_tested(place) && self.numbers.items.len() < 200 => {
                if (9..127).contains(&wanted) {
                    self.characters.add(wanted as u8);
                }
                self.numbers.add(signed(wanted));
            }
            _ => {}
        }
    }
}

/// A comparison doesn't say how wide its numbers are, and most are `int`.
pub fn signed(value: u64) -> i64 {
    u32::try_from(value).map_or(value as i64, |narrow| i64::from(narrow as i32))
}
