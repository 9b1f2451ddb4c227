//! Words that a person would choose, and names made of them that clash with nothing.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Builder;
use super::scope::{can, is_plain};
use crate::Feature;
use crate::text::is_keyword;
use crate::typed::library::LIBRARY;
use crate::typed::types::Type;

/// The lists of `words.txt`, by their group and key.
static WORDS: LazyLock<FxHashMap<(&str, &str), Vec<&str>>> = LazyLock::new(|| {
    let mut lists: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let lines = include_str!("words.txt").lines().filter(|line| !line.starts_with('#'));
    for (keys, items) in lines.filter_map(|line| line.split_once(": ")) {
        let (group, keys) = keys.split_once(' ').unwrap_or((keys, ""));
        let separator = if items.contains(" ; ") { " ; " } else { " " };
        for key in keys.split(' ') {
            lists.entry((group, key)).or_default().extend(items.split(separator));
        }
    }
    lists
});

pub(super) fn words<'k>(group: &'k str, key: &'k str) -> Option<&'k [&'static str]> {
    let lists: &FxHashMap<(&'k str, &'k str), Vec<&'static str>> = &WORDS;
    lists.get(&(group, key)).map(Vec::as_slice)
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// Those of the open scopes, as a set and in order.
    taken: FxHashSet<&'a str>,
    order: Vec<&'a str>,
    /// Those that any scope has had.
    seen: FxHashSet<&'a str>,
    /// Those that no scope may have: imports, and what is defined out of turn.
    reserved: FxHashSet<&'a str>,
}

impl<'a> Names<'a> {
    pub(super) fn count(&self) -> usize {
        self.order.len()
    }

    pub(super) fn release(&mut self, count: usize) {
        for name in self.order.drain(count..) {
            self.taken.remove(name);
        }
    }

    pub(super) fn take(&mut self, name: &'a str) {
        if self.taken.insert(name) {
            self.order.push(name);
            self.seen.insert(name);
        }
    }

    pub(super) fn reserve(&mut self, name: &'a str) {
        self.reserved.insert(name);
    }

    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.taken.contains(name)
    }

    /// Whether a module could bind `name` and hide nothing by that.
    pub(super) fn is_unseen(&self, name: &str) -> bool {
        !self.seen.contains(name) && !LIBRARY.builtins.contains(name)
    }

    fn is_free(&self, name: &str, everywhere: bool) -> bool {
        let is_used = if everywhere { self.seen.contains(name) } else { self.taken.contains(name) };
        !is_used && !self.reserved.contains(name) && !LIBRARY.builtins.contains(name) && !is_keyword(name)
    }
}

pub(super) fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn snake_case(name: &str) -> String {
    let (mut result, mut was_lower) = (String::new(), false);
    for letter in name.trim_start_matches(['_', '~']).chars() {
        if letter.is_uppercase() && was_lower {
            result.push('_');
        }
        was_lower = letter.is_lowercase();
        result.push(letter.to_ascii_lowercase());
    }
    result
}

fn plural(noun: &str) -> String {
    match noun.as_bytes() {
        [] | [_] => "values".to_owned(),
        [.., b's' | b'x' | b'h' | b'a'] => format!("{noun}_list"),
        [.., before, b'y'] if !b"aeo".contains(before) => format!("{}ies", &noun[..noun.len() - 1]),
        _ => format!("{noun}s"),
    }
}

impl<'a> Builder<'a> {
    /// One of the words of `group`.
    pub(super) fn word(&mut self, group: &str) -> &'static str {
        self.word_for(group, "")
    }

    /// One of the words that `group` has for `key`, or else for any key.
    pub(super) fn word_for(&mut self, group: &str, key: &str) -> &'static str {
        let list = words(group, key).or_else(|| words(group, ""));
        let list = list.expect("every group of words is checked by the tests");
        self.source.pick::<&str>(list)
    }

    /// Whether to make a mistake here. `scale` is for one that has few chances to be made.
    pub(super) fn slips(&mut self, scale: f64) -> bool {
        self.maybe(Feature::Mistake, (self.state.style.mistakes * scale).min(0.5))
    }

    pub(super) fn is_awkward(&mut self, scale: f64) -> bool {
        self.maybe(Feature::AwkwardPart, (self.state.style.awkward * scale).min(0.5))
    }

    /// `stem`, or if that is in use, `stem` with another word or a number.
    fn unused(&mut self, stem: &str, everywhere: bool) -> &'a str {
        let names = &self.state.names;
        if names.is_free(stem, everywhere) {
            return self.keep(stem);
        }
        let bare = stem.trim_start_matches('_');
        let (lead, qualifiers) =
            (&stem[..stem.len() - bare.len()], words("qualifier", "").unwrap_or_default());
        let qualified = qualifiers.iter().cycle().skip(names.seen.len()).take(4).map(|word| {
            match (bare.starts_with(char::is_uppercase), bare.contains(char::is_lowercase)) {
                (true, true) => format!("{lead}{}{bare}", capitalized(word)),
                (true, false) => format!("{lead}{}_{bare}", word.to_uppercase()),
                _ => format!("{lead}{word}_{bare}"),
            }
        });
        let numbered = (2..4).chain(names.seen.len()..).map(|number| format!("{stem}{number}"));
        let mut candidates = qualified.filter(|_| bare.len() > 2).chain(numbered);
        self.keep(&candidates.find(|name| names.is_free(name, everywhere)).unwrap_or_default())
    }

    /// A name like `stem` for the current scope.
    pub(super) fn fresh(&mut self, stem: &str) -> &'a str {
        let name = self.unused(stem, false);
        self.state.names.take(name);
        name
    }

    /// A name like `stem` that every scope leaves alone.
    pub(super) fn fresh_global(&mut self, stem: &str) -> &'a str {
        let name = self.unused(stem, true);
        self.state.names.reserve(name);
        self.state.names.seen.insert(name);
        name
    }

    /// What a value of `kind` might be called.
    pub(super) fn stem(&mut self, kind: Type<'a>) -> String {
        let (key, item) = match kind {
            Type::Alias(&Type::Named(name, _), _) if self.own(name).is_some() => return snake_case(name),
            Type::Alias(_, &meaning) => return self.stem(meaning),
            Type::Union(&[first, Type::None]) => return self.stem(first),
            Type::Literal(_) | Type::Union([Type::Literal(_), ..]) => ("Literal", None),
            Type::Named("tuple", &[item, Type::Ellipsis])
            | Type::Named("list" | "set" | "frozenset" | "Sequence" | "Iterable" | "Iterator", &[item]) => {
                ("list", Some(item).filter(|item| matches!(item, Type::Named(_, []))))
            }
            Type::Named(name, _) if words("name", name).is_none() => {
                return snake_case(name.rsplit('.').next().unwrap_or(name));
            }
            _ => (kind.head(), None),
        };
        match item {
            Some(item) if self.source.flip(0.75) => plural(&self.stem(item)),
            _ => self.word_for("name", key).to_owned(),
        }
    }

    pub(super) fn fresh_for(&mut self, kind: Type<'a>) -> &'a str {
        let mut stem = self.stem(kind);
        if !self.state.names.is_free(&stem, false) {
            stem = self.stem(kind);
        }
        self.fresh(&stem)
    }

    /// The name for a statement to bind. By mistake it may break a convention, or be in use.
    pub(super) fn name_to_bind(&mut self, stem: &str) -> &'a str {
        if !self.slips(1.5) {
            return self.fresh(stem);
        }
        let shared = self.state.frame.shared;
        let name = match self.source.below(4) {
            0 => self.variable(|_, old| is_plain(old.name) && old.name != "self").map(|old| old.name),
            1 => Some(self.word("shadowing")),
            2 => Some(self.fresh(&stem.split('_').map(capitalized).collect::<String>())),
            _ => Some(self.fresh(&format!("my{}", capitalized(stem)))),
        };
        name.filter(|name| !shared.contains(name) && is_plain(name)).unwrap_or_else(|| self.fresh(stem))
    }

    /// What a variable of the current scope might be called: in a module, often a constant's name.
    pub(super) fn variable_stem(&mut self, kind: Type<'a>) -> String {
        let stem = self.stem(kind);
        match self.source.weighted(&[20, if self.can(can::MODULE) { 7 } else { 0 }, 1]) {
            0 => stem,
            1 => stem.to_uppercase(),
            _ => format!("_{stem}"),
        }
    }

    /// `load`, `parse_order`, `is_ready`
    pub(super) fn function_stem(&mut self, returns: Type<'a>) -> String {
        let key = if returns == Type::None { "None" } else { returns.head() };
        let (verb, lead) = (self.word_for("verb", key), if self.source.flip(0.1) { "_" } else { "" });
        match returns {
            _ if self.can(can::CLASS) && self.source.flip(0.5) => format!("{lead}{verb}"),
            Type::Named(name, _) if name != "bool" && self.source.flip(0.6) => {
                format!("{lead}{verb}_{}", self.stem(returns))
            }
            _ => format!("{lead}{verb}_{}", self.word("noun")),
        }
    }
}
