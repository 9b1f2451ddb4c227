//! The phrases of the language that changes are made of, from `phrases.txt`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

static SECTIONS: LazyLock<BTreeMap<&str, Vec<String>>> = LazyLock::new(|| {
    let sections = include_str!("phrases.txt").split("\n== ").skip(1);
    let section = |text: &'static str| {
        let mut lines = text.lines().filter(|line| !line.is_empty());
        let name = lines.next().unwrap_or("");
        (name, lines.flat_map(|line| line.split(" ¦ ")).map(|phrase| phrase.replace('¶', "\n")).collect())
    };
    sections.map(section).collect()
});

/// The simplest comes first.
pub fn section(name: &str) -> &'static [String] {
    &SECTIONS[name]
}

/// The words of the first phrase of a section that has this word.
pub fn group_of(name: &str, word: &str) -> Option<Vec<&'static str>> {
    let group = section(name).iter().find(|group| group.split(' ').any(|member| member == word))?;
    Some(group.split(' ').collect())
}

/// What follows `key: ` in a section.
pub fn entry(name: &str, key: &str) -> Option<&'static str> {
    section(name).iter().find_map(|entry| entry.strip_prefix(key)?.strip_prefix(": "))
}
