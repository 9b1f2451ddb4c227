//! Varies a snippet of Python one part at a time, makes it fit to run, and sketches new ones. It does no I/O.
//!
//! A real crash is an ordinary idiom with one awkward part. Nothing here knows any tool's rules: the changes
//! are those of the language, and the caller keeps the variations that still set its tool off.
//!
//! ```
//! use casesmith_choice::Source;
//! use casesmith_idiom::{Idiom, Setting, Vocabulary, vary};
//!
//! let setting = Setting { vocabulary: &Vocabulary::default(), runs: false, odd_layout: false };
//! let idiom = Idiom { text: "total = total + 1\n", line: 1, needed: &[], donor: "" };
//! let variation = vary(idiom, setting, &mut Source::random(3));
//! assert_ne!(variation.text, idiom.text);
//! assert_eq!(variation, vary(idiom, setting, &mut Source::random(3)));
//! ```

mod changes;
mod draft;
mod edit;
mod mend;
mod names;
mod phrases;
mod sketch;
mod slot;
mod snippets;
mod stage;
mod sweep;
mod tree;

use std::collections::BTreeSet;
use std::sync::Arc;

use casesmith_choice::{Label, Source};

use self::changes::Place;
use self::draft::Draft;
pub use self::sketch::{Subject, sketch};
pub use self::snippets::{is_python, snippets_in_module, snippets_in_page};
pub use self::sweep::sweep;
use self::tree::Tree;

const CHANGE: Label = Label::new("change");
const MOST_CHANGES: usize = 4;
const ONE_MORE_CHANGE: f64 = 0.4;
/// A change may find nothing to work on, or spoil the syntax.
const MOST_ATTEMPTS: usize = 40;
/// How often a change is made all the same when it misses the idiom, or has always silenced the tool.
const IN_VAIN: f64 = 0.1;

/// The names that the interpreter has.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    pub builtins: BTreeSet<String>,
    pub modules: BTreeSet<String>,
    /// What `typing` exports.
    pub typing: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting<'a> {
    pub vocabulary: &'a Vocabulary,
    /// The program will be run, so it needs values, calls and prints. It is not made safe to run.
    pub runs: bool,
    /// Tabs, other line ends and control characters may appear.
    pub odd_layout: bool,
}

/// What to vary.
#[derive(Clone, Copy, Debug)]
pub struct Idiom<'a> {
    pub text: &'a str,
    /// Where it sets the tool off, from 1, or 0 if that is not known. Most changes fall on that statement.
    pub line: usize,
    /// The parts that are mostly to be left as they are.
    pub needed: &'a [Part],
    /// Another snippet, which may lend a part.
    pub donor: &'a str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variation {
    /// It nearly always compiles.
    pub text: String,
    /// In the order in which they were made.
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub name: &'static str,
    pub part: Option<Part>,
}

/// A piece of a snippet, with a way to change it. It goes by its text, which other changes do not move.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub way: &'static str,
    pub text: Arc<str>,
}

/// The variation that `source` decides.
pub fn vary(idiom: Idiom, setting: Setting, source: &mut Source) -> Variation {
    let mut tree = Tree::parse(idiom.text.to_owned());
    let mut focus = tree.statement_at(idiom.line);
    let mut made = Vec::new();
    if tree.has_error() {
        return Variation { text: tree.into_text(), changes: made };
    }
    for _ in 0..MOST_ATTEMPTS {
        let Some((change, edits)) = source.span(CHANGE, |source| {
            let (name, change, place) = changes::draw(setting, source);
            let mut draft = Draft::new(&tree, focus.clone(), idiom.donor, setting, source);
            let edits = change(&mut draft)?;
            let way = if place == Place::Hole { "hole" } else { name };
            let part = draft.subject.map(|node| Part { way, text: node.text().into() });
            // In a program that is run, what feeds the idiom matters as much.
            let is_astray = draft.subject.is_some_and(|node| !focus.contains(&node.start()));
            let is_in_vain = (is_astray && place != Place::Anywhere && !setting.runs)
                || part.as_ref().is_some_and(|part| idiom.needed.contains(part));
            (!is_in_vain || source.flip(IN_VAIN)).then_some((Change { name, part }, edits))
        }) else {
            continue;
        };
        let (text, moved) = edit::apply(tree.text(), edits, &focus);
        let changed = Tree::parse(text);
        if changed.has_error() || changed.text() == tree.text() {
            continue;
        }
        (tree, focus) = (changed, moved);
        made.push(change);
        if made.len() == MOST_CHANGES || !source.flip(ONE_MORE_CHANGE) {
            break;
        }
    }
    Variation { text: stage::complete(mend::mended(tree), setting, source), changes: made }
}

/// The snippet unchanged, with only what it lacks to compile or, if it is to be run, to show what it does.
pub fn prepare(text: &str, setting: Setting, source: &mut Source) -> String {
    let tree = mend::mended(Tree::parse(text.to_owned()));
    if setting.runs { stage::complete(tree, setting, source) } else { tree.into_text() }
}
