//! Programs made of a user's own code. They may do anything, so they are never run.

mod fragments;

use std::fmt;
use std::ops::Range;

use casesmith_choice::{Label, NEXT_TO_NEVER, Source};

pub use self::fragments::CorpusFile;
use self::fragments::{Class, Context, Fragment, MODULE};
use crate::text::{disarrange, reindent, splice};
use crate::{Feature, FeatureSet, Layout, Options, OptionsError, Program, Start, valid};

const PART: Label = Label::item("part of a corpus");
const FILE: Label = Label::new("file of a corpus");
const GRAFT: Label = Label::item("graft");

/// The nodes of the largest fragment that is grafted into another.
const MAX_GRAFT: u32 = 60;
/// The nodes of the largest file that is used whole, when no size is given.
const MAX_FILE: u32 = 3000;

/// A fragment, by its size, its file and its index there.
type Entry = (u32, u32, u32);

pub struct Corpus {
    /// Smallest first.
    files: Vec<CorpusFile>,
    /// The fragments that can be moved, smallest first.
    statements: Vec<Entry>,
    expressions: Vec<Entry>,
}

impl fmt::Debug for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Corpus of {} files", self.files.len())
    }
}

impl Corpus {
    /// `None` if the files hold no statement to build on.
    pub fn new(mut files: Vec<CorpusFile>) -> Option<Self> {
        files.retain(|file| !file.fragments.is_empty());
        files.sort_by_key(|file| file.nodes);
        let (mut statements, mut expressions) = (Vec::new(), Vec::new());
        for (file, fragments) in (0..).zip(files.iter().map(|file| &file.fragments)) {
            for (index, fragment) in (0..).zip(fragments).filter(|(_, fragment)| fragment.is_movable()) {
                let list =
                    if fragment.class == Class::Statement { &mut statements } else { &mut expressions };
                list.push((fragment.nodes, file, index));
            }
        }
        statements.sort_unstable();
        expressions.sort_unstable();
        (!files.is_empty()).then_some(Self { files, statements, expressions })
    }

    pub(crate) fn validate(options: &Options) -> Result<(), OptionsError> {
        if options.start == Start::File {
            return Ok(());
        }
        Err(OptionsError::Conflict("a corpus gives whole modules: use the start `file`".into()))
    }

    pub(crate) fn generate(&self, source: &mut Source, options: &Options) -> Program {
        let mut mixer = Mixer { corpus: self, source, options, features: FeatureSet::EMPTY, nodes: 0 };
        let text = mixer.module();
        let Mixer { features, nodes, .. } = mixer;
        let mut program = disarrange(source, &text, options);
        program.features |= features;
        program.nodes = nodes;
        program
    }
}

struct Mixer<'a> {
    corpus: &'a Corpus,
    source: &'a mut Source,
    options: &'a Options,
    /// Those of the generated nodes.
    features: FeatureSet,
    nodes: u32,
}

impl<'a> Mixer<'a> {
    fn module(&mut self) -> String {
        let files = &self.corpus.files;
        let sizes = self.options.size.map_or(0..MAX_FILE, |size| size / 2..size + size / 2);
        let below = |nodes| files.partition_point(|file| file.nodes < nodes);
        let fitting = &files[below(sizes.start)..below(sizes.end)];
        if !fitting.is_empty() && self.source.flip(0.1) {
            self.source.open(FILE);
            let file = self.source.pick(fitting);
            self.nodes = file.nodes;
            let text = self.grafted(file, 0..file.text.len(), &file.fragments, 0.5);
            self.source.close();
            return text;
        }
        let wanted = self.options.size.unwrap_or_else(|| *self.source.pick(&[200, 100, 50, 25]));
        let mut text = String::new();
        self.source.open(Label::LIST);
        loop {
            let more = match self.nodes {
                _ if text.is_empty() => 1.0,
                nodes if nodes < wanted => 1.0 - 1.0 / f64::from(wanted + 8),
                // A draw all the same, so that shrinking one part does not ask for another.
                nodes if nodes < 2 * wanted + MAX_FILE => NEXT_TO_NEVER,
                _ => 0.0,
            };
            if !self.source.open_item(PART, more) {
                break;
            }
            let part = self.part(wanted.saturating_sub(self.nodes).max(8));
            text += &part.unwrap_or_else(|| self.generated(Start::File));
            text.push('\n');
            self.source.close();
        }
        self.source.close();
        text
    }

    /// A statement for the module, with others' fragments in it.
    fn part(&mut self, most: u32) -> Option<String> {
        let (file, index) = self.fragment(&self.corpus.statements, most, MODULE)?;
        let statement = &file.fragments[index];
        self.nodes += statement.nodes;
        let indent = file.indent(statement);
        let inner = &file.fragments[index + 1..=index + statement.inner as usize];
        let text = self.grafted(file, statement.range(), inner, 0.65);
        Some(reindent(&[indent, &text].concat(), indent, ""))
    }

    /// One of `entries` that has at most `most` nodes, and needs no more than `place` allows.
    fn fragment(&mut self, entries: &[Entry], most: u32, place: Context) -> Option<(&'a CorpusFile, usize)> {
        let end = entries.partition_point(|entry| entry.0 <= most);
        // Most fragments are tiny, so the least size is drawn first.
        let least = *self.source.pick(&[0, most / 8, most / 4, most / 2]);
        let start = entries[..end].partition_point(|entry| entry.0 < least);
        let entries = &entries[if start < end { start } else { 0 }..end];
        let first = self.source.below(entries.len());
        entries[first..].iter().take(20).find_map(|&(_, file, index)| {
            let file = &self.corpus.files[file as usize];
            (file.fragments[index as usize].needs & !place == 0).then_some((file, index as usize))
        })
    }

    /// A range of `file` with some of its `places` refilled. `more` is the chance of each further graft.
    fn grafted(&mut self, file: &CorpusFile, range: Range<usize>, places: &[Fragment], more: f64) -> String {
        let mut edits = Vec::new();
        self.source.open(Label::LIST);
        while !places.is_empty() && edits.len() < 8 && self.source.open_item(GRAFT, more) {
            let place = self.source.pick(places);
            let new = match place.class {
                Class::Statement => self.statement_for(file, place),
                Class::Expression | Class::Primary => self.expression_for(file, place),
            };
            edits.push((place.range().start - range.start..place.range().end - range.start, new));
            self.source.close();
        }
        self.source.close();
        splice(&file.text[range], edits)
    }

    fn statement_for(&mut self, file: &CorpusFile, place: &Fragment) -> String {
        let indent = file.indent(place);
        let found = self
            .source
            .flip(0.7)
            .then(|| self.fragment(&self.corpus.statements, MAX_GRAFT, place.place & !MODULE))
            .flatten();
        let new = if let Some((donor, index)) = found {
            let statement = &donor.fragments[index];
            self.nodes += statement.nodes;
            let old_indent = donor.indent(statement);
            reindent(&[old_indent, &donor.text[statement.range()]].concat(), old_indent, indent)
        } else {
            reindent(&self.generated(Start::File), "", indent)
        };
        let new = new.strip_prefix(indent).unwrap_or(&new);
        // What cannot be moved may be needed by the rest of its scope, so it stays.
        if place.is_movable() && self.source.flip(0.5) {
            return new.to_owned();
        }
        [&file.text[place.range()], "\n", indent, new].concat()
    }

    fn expression_for(&mut self, file: &CorpusFile, place: &Fragment) -> String {
        let found = self
            .source
            .flip(0.7)
            .then(|| self.fragment(&self.corpus.expressions, MAX_GRAFT / 2, place.place))
            .flatten();
        let Some((donor, index)) = found else { return format!("({})", self.generated(Start::Eval)) };
        let expression = &donor.fragments[index];
        self.nodes += expression.nodes;
        let text = &donor.text[expression.range()];
        // The old expression may touch a keyword, as in `not(a)`.
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let touches = file.text[..place.range().start].ends_with(is_word)
            || file.text[place.range().end..].starts_with(is_word);
        if expression.class == Class::Primary && !touches { text.to_owned() } else { format!("({text})") }
    }

    /// A small statement or expression from the built-in generator, which fits in any place.
    fn generated(&mut self, start: Start) -> String {
        let homebound = FeatureSet::of(&[
            Feature::FutureImport,
            Feature::StarImport,
            Feature::LazyImport,
            Feature::Global,
            Feature::Walrus,
        ]);
        let options = Options {
            start,
            size: Some(if start == Start::File { 15 } else { 8 }),
            layout: Layout::Plain,
            without: self.options.without | homebound,
            ..Options::new(self.options.target)
        };
        let program = valid::generate(self.source, &options);
        self.features |= program.features;
        self.nodes += program.nodes.max(1);
        match program.text().trim_matches(['\n', ' ']) {
            "" => "pass".to_owned(),
            text => text.to_owned(),
        }
    }
}
