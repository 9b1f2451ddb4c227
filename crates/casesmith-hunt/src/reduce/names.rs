//! Renames identifiers, at all their uses at once.

use std::ops::Range;

use super::Names;
use super::edit::Edit;
use super::syntax::walk;

const WORD_LENGTH: usize = 3;
/// The words of that length which Python, or a tool, would not take for an ordinary name.
const RESERVED: [&str; 19] = [
    "and", "def", "del", "for", "not", "try", "abs", "all", "any", "bin", "dir", "hex", "len", "map", "max",
    "min", "pow", "set", "sum",
];

fn identifiers(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    walk(text, |node| {
        if node.kind() == "identifier" && !node.byte_range().is_empty() {
            found.push(node.byte_range());
        }
    });
    found
}

/// The names in `text`, in order of first use.
pub(super) fn distinct(text: &[u8]) -> Vec<Vec<u8>> {
    let mut seen = rustc_hash::FxHashSet::default();
    let uses = identifiers(text).into_iter().map(|range| &text[range]);
    uses.filter(|name| seen.insert(*name)).map(<[u8]>::to_vec).collect()
}

fn supply(style: Names) -> Vec<Vec<u8>> {
    match style {
        Names::Letters => (b'a'..=b'z').map(|letter| vec![letter]).collect(),
        Names::Words => {
            let fits = |word: &&str| word.len() == WORD_LENGTH && !RESERVED.contains(word);
            let mut words: Vec<&str> = casesmith_readable::plain_words().filter(fits).collect();
            // One word for each initial, so that no two names look alike.
            words.sort_by_key(|word| word.bytes().next());
            words.dedup_by_key(|word| word.bytes().next());
            words.into_iter().map(|word| word.as_bytes().to_vec()).collect()
        }
    }
}

fn renaming(text: &[u8], uses: &[Range<usize>], renames: &[(&[u8], &[u8])]) -> Edit<'static> {
    uses.iter().fold(Edit::default(), |edit, range| {
        match renames.iter().find(|(old, _)| **old == text[range.clone()]) {
            Some((_, new)) => edit.and(range.clone(), new.to_vec()),
            None => edit,
        }
    })
}

/// Gives each name an unused letter, or, when the letters have run out, the first letter.
pub(super) fn shorten(text: &[u8]) -> Vec<Edit<'_>> {
    let names = distinct(text);
    let letter =
        supply(Names::Letters).into_iter().find(|letter| !names.contains(letter)).unwrap_or(vec![b'a']);
    let mut edits = rustc_hash::FxHashMap::<&[u8], Edit>::default();
    for range in identifiers(text) {
        let edit = edits.entry(&text[range.clone()]).or_default();
        *edit = std::mem::take(edit).and(range, letter.clone());
    }
    names.iter().filter_map(|name| edits.remove(&name[..])).collect()
}

pub(super) fn rename_all(text: &[u8], style: Names) -> Vec<u8> {
    let (names, supply) = (distinct(text), supply(style));
    if names.len() > supply.len() {
        return text.to_vec();
    }
    let renames: Vec<(&[u8], &[u8])> =
        names.iter().zip(&supply).map(|(old, new)| (&old[..], &new[..])).collect();
    renaming(text, &identifiers(text), &renames).apply(text)
}

/// `None` if the name is in the style already, or no new one is left.
pub(super) fn rename_one(text: &[u8], name: &[u8], style: Names) -> Option<Vec<u8>> {
    let (names, supply) = (distinct(text), supply(style));
    let new = supply.iter().find(|new| *new == name || !names.contains(new)).filter(|new| *new != name)?;
    Some(renaming(text, &identifiers(text), &[(name, new)]).apply(text))
}
