//! Puts odd layout into finished source, without changing what it means.
//!
//! The layout is a short list of edits rather than a choice at every token, so a real file costs few draws,
//! and shrinking deletes the edits that a failure does not need.

use std::ops::Range;

use casesmith_choice::{Label, Source};

use super::{Token, TokenKind, splice, tokenize};
use crate::charset::Encoding;
use crate::{Feature, FeatureSet, Options, Program};

const WHOLE: Label = Label::new("layout of a text");
const EDIT: Label = Label::item("layout edit");
const MAX_EDITS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    /// Between two tokens of a line.
    Gap,
    /// The same, within brackets.
    InBrackets,
    /// After the last token of a line.
    LineEnd,
    /// The same, for a simple statement.
    StatementEnd,
    /// Before the indent of a line.
    AboveLine,
    /// Around a number outside a pattern.
    Number,
    /// The white space beside a bracket or a comma.
    Squeezable,
}

/// What can be put where. `$` stands for the token. No comment starts with `type:`, which mypy would act on.
const EDITS: &[(Feature, Site, &[&str])] = &[
    (Feature::OddSpacing, Site::Gap, &[" ", "   "]),
    (Feature::OddSpacing, Site::Squeezable, &[""]),
    (Feature::Tab, Site::Gap, &["\t"]),
    (Feature::FormFeed, Site::Gap, &["\x0c"]),
    (Feature::FormFeed, Site::AboveLine, &["\x0c\n"]),
    (Feature::Backslash, Site::Gap, &["\\\n", " \\\n    ", "\\\n\t"]),
    (Feature::BracketNewline, Site::InBrackets, &["\n", "\n\n", "\n            "]),
    (Feature::Comment, Site::InBrackets, &["#\n", "  # note\n    ", "\n# (\n"]),
    (Feature::Comment, Site::LineEnd, &["#", "  # note", " #: 'note\\"]),
    (Feature::Comment, Site::AboveLine, &["#\n", "# note\n", "         ## note\n"]),
    (
        Feature::Pragma,
        Site::LineEnd,
        &["  # noqa", "  # fmt: skip", "  # isort: skip", "  # pylint: disable=all"],
    ),
    (Feature::Pragma, Site::AboveLine, &["# fmt: off\n", "# fmt: on\n", "    # yapf: disable\n"]),
    (Feature::Pragma, Site::InBrackets, &["\n# fmt: off\n", "  # fmt: skip\n", "  # noqa: E501\n"]),
    (Feature::TrailingWhitespace, Site::LineEnd, &[" ", "    "]),
    (Feature::TrailingWhitespace, Site::AboveLine, &["  \n"]),
    (Feature::BlankLine, Site::AboveLine, &["\n", "\n\n\n\n"]),
    (Feature::Semicolon, Site::StatementEnd, &[";", " ;"]),
    (Feature::RedundantParentheses, Site::Number, &["($)", "(($))"]),
];

/// `text`, whose lines end in `\n`, as a program with some of the layout that `options` allow.
pub(crate) fn disarrange(source: &mut Source, text: &str, options: &Options) -> Program {
    let (allowed, pinned) = (options.allowed() & FeatureSet::LAYOUT, options.pinned() & FeatureSet::LAYOUT);
    if allowed.is_empty() {
        return Program::from_text(text.to_owned());
    }
    source.open(WHOLE);
    let tokens = tokenize(text);
    let mut layout = Layout { text, tokens: &tokens, edits: Vec::new(), used: FeatureSet::EMPTY };
    let more = *source.pick(&[0.9, 0.0, 0.7, 0.97]);
    let sites = layout.sites();
    let weights: Vec<u32> = EDITS
        .iter()
        .map(|edit| u32::from(allowed.contains(edit.0) && !sites[edit.1 as usize].is_empty()))
        .collect();
    source.open(Label::LIST);
    while layout.edits.len() < MAX_EDITS && weights.contains(&1) && source.open_item(EDIT, more) {
        let (feature, site, texts) = EDITS[source.weighted(&weights)];
        let (range, new) = (source.pick(&sites[site as usize]).clone(), source.pick(texts));
        layout.edits.push((range.clone(), new.replace('$', &text[range])));
        layout.used.insert(feature);
        source.close();
    }
    source.close();
    let mut wants = |feature, probability| {
        let wanted = allowed.contains(feature)
            && source.flip(if pinned.contains(feature) { 0.8 } else { probability });
        if wanted {
            layout.used.insert(feature);
        }
        wanted
    };
    let [odd_indent, crlf, bom, no_final_newline, shebang] =
        [Feature::OddIndent, Feature::Crlf, Feature::Bom, Feature::NoFinalNewline, Feature::Shebang]
            .map(|feature| wants(feature, 0.08));
    if odd_indent {
        layout.change_indents(source, allowed.contains(Feature::Tab));
    }
    source.close();
    let features = layout.used;
    let mut text = layout.finish();
    if shebang {
        text.insert_str(0, "#!/usr/bin/env python3\n");
    }
    if no_final_newline {
        text.truncate(text.trim_end_matches('\n').len());
    }
    if crlf {
        text = text.replace('\n', "\r\n");
    }
    let mut program = Program::encoded(text, if bom { Encoding::Utf8WithBom } else { Encoding::Utf8 });
    program.features = features;
    program
}

struct Layout<'a> {
    text: &'a str,
    tokens: &'a [Token],
    edits: Vec<(Range<usize>, String)>,
    used: FeatureSet,
}

impl Layout<'_> {
    /// The ranges that an edit can replace, for each kind of [`Site`].
    fn sites(&self) -> [Vec<Range<usize>>; 7] {
        let mut sites: [Vec<Range<usize>>; 7] = Default::default();
        let mut add = |site: Site, range| sites[site as usize].push(range);
        let (mut depth, mut first_word) = (0_u32, "");
        for (token, next) in self.tokens.iter().zip(self.tokens.iter().skip(1)) {
            let word = &self.text[token.range.clone()];
            let (end, gap) = (token.range.end..token.range.end, token.range.end..next.range.start);
            depth = (depth + u32::from(token.kind == TokenKind::Open))
                .saturating_sub(u32::from(token.kind == TokenKind::Close));
            match (token.kind, next.kind) {
                (TokenKind::Newline, _) => {}
                (TokenKind::Indent, _) => {
                    first_word = &self.text[next.range.clone()];
                    add(Site::AboveLine, token.range.start..token.range.start);
                }
                (_, TokenKind::Newline) if self.text[gap.clone()].contains('\\') => {}
                (_, TokenKind::Newline) => {
                    add(Site::LineEnd, next.range.start..next.range.start);
                    if !matches!(word, ":" | ";") && first_word != "@" {
                        add(Site::StatementEnd, end);
                    }
                }
                _ if &self.text[gap.clone()] == " " || gap.is_empty() => {
                    if !gap.is_empty()
                        && (word == "," || token.kind == TokenKind::Close || next.kind == TokenKind::Open)
                    {
                        add(Site::Squeezable, gap);
                    }
                    add(if depth > 0 { Site::InBrackets } else { Site::Gap }, end);
                }
                _ => {}
            }
            if token.kind == TokenKind::Number && first_word != "case" {
                add(Site::Number, token.range.clone());
            }
        }
        sites
    }

    /// Draws each block's indent anew.
    fn change_indents(&mut self, source: &mut Source, may_use_tabs: bool) {
        let tabs = may_use_tabs && source.flip(0.3);
        if tabs {
            self.used.insert(Feature::Tab);
        }
        let steps = [(); 4].map(|()| if tabs { "\t".to_owned() } else { " ".repeat(source.between(1, 9)) });
        let (mut open, mut blocks) = (vec![(0, String::new())], 0);
        for token in self.tokens.iter().filter(|token| token.kind == TokenKind::Indent) {
            let width = self.text[token.range.clone()].rsplit('\x0c').next().map_or(0, str::len);
            open.retain(|block| block.0 <= width);
            let Some((outer_width, mut indent)) = open.last().cloned() else { continue };
            if width > outer_width {
                indent += &steps[blocks % steps.len()];
                blocks += 1;
                open.push((width, indent.clone()));
            }
            if width > 0 {
                self.edits.push((token.range.clone(), indent));
            }
        }
    }

    fn finish(mut self) -> String {
        // One edit to a place, since a comment would swallow what came after it.
        self.edits.sort_by_key(|(range, _)| (range.start, range.end));
        self.edits.dedup_by(|later, earlier| later.0 == earlier.0);
        splice(self.text, self.edits)
    }
}
