//! String literals: prefixes, quotes, concatenation and docstrings.

use casesmith_choice::Label;

use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::{Can, Context};
use crate::valid::decide::{List, alt};
use crate::valid::layout::Last;
use crate::valid::production::Family;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::valid) enum StringKind {
    Text,
    Bytes,
    Formatted,
    Template,
    Docstring,
}

const DOCSTRING: Label = Label::new("docstring");
/// In the order of the bits of `FieldLimits::banned_quotes`.
const QUOTES: [&str; 4] = ["'", "\"", "'''", "\"\"\""];

/// The literal that is being written.
#[derive(Clone, Copy)]
pub(super) struct Literal {
    pub kind: StringKind,
    pub raw: bool,
    quote: usize,
}

impl Literal {
    pub fn is_triple(self) -> bool {
        self.quote >= 2
    }

    pub fn has_fields(self) -> bool {
        matches!(self.kind, StringKind::Formatted | StringKind::Template)
    }

    /// Its own quote character, and the other one.
    pub fn quote_characters(self) -> (&'static str, &'static str) {
        (QUOTES[self.quote % 2], QUOTES[1 - self.quote % 2])
    }

    /// The kinds of quote that would end it.
    pub fn ending_quotes(self) -> u8 {
        1 << self.quote | 1 << (self.quote | 2)
    }
}

impl Generator<'_> {
    /// A literal of `kind`, and perhaps more that are concatenated with it. `fields` lets an f-string join in.
    pub(in crate::valid) fn strings(&mut self, kind: StringKind, fields: bool) {
        let (alone, joined) = (self.forced("alone"), self.forced("concatenation"));
        let most = if alone || !self.allows(Feature::Concatenation) { 1 } else { 6 };
        let rate = self.odds(Feature::Concatenation, if kind == StringKind::Docstring { 0.04 } else { 0.15 });
        let mut literals = List::new(1 + usize::from(joined), most, rate).weightless();

        while self.next(&mut literals) {
            let mut kind = kind;
            if literals.count > 1 {
                self.used.insert(Feature::Concatenation);
                if fields && matches!(kind, StringKind::Text | StringKind::Formatted) {
                    kind = self.choose([
                        alt(kind, 2),
                        alt(StringKind::Text, 2).needs(Feature::String),
                        alt(StringKind::Formatted, 1).needs(Feature::FString),
                    ]);
                }
            }
            self.string(kind);
        }
    }

    fn string(&mut self, kind: StringKind) {
        let literal = self.open_string(kind);
        let rate = if kind == StringKind::Docstring { 0.8 } else { 0.6 };
        if literal.has_fields() {
            let mut parts = List::new(0, 8, 0.65).of(Family::Expression);
            parts = parts.step(if self.aims_at("field") { "field" } else { "text" });
            let (text_first, field_first) = (self.aims_at("text"), self.aims_at("field"));
            while self.next(&mut parts) {
                let first = parts.count == 1;
                if field_first && first || !(text_first && first) && self.source.flip(0.6) {
                    self.field(literal, 0);
                } else {
                    self.text_piece(literal);
                }
            }
        } else {
            let mut pieces = List::new(0, 12, rate).weightless();
            while self.next(&mut pieces) {
                self.text_piece(literal);
            }
        }
        self.close_string(literal);
    }

    /// A string of the given kind that holds exactly `text`, which needs no escapes.
    pub(in crate::valid) fn string_of(&mut self, kind: StringKind, text: std::fmt::Arguments<'_>) {
        let literal = self.open_string(kind);
        _ = std::fmt::write(&mut self.out.text, text);
        self.close_string(literal);
    }

    fn open_string(&mut self, kind: StringKind) -> Literal {
        let quote = self.quote(kind);
        let (usual, others): (_, &[&str]) = match kind {
            StringKind::Text | StringKind::Docstring => ("", &["r", "u", "R", "U", "r"]),
            StringKind::Bytes => ("b", &["rb", "B", "br", "Rb", "bR", "rB", "Br", "RB", "BR"]),
            StringKind::Formatted => ("f", &["rf", "F", "fr", "Rf", "fR", "rF", "Fr", "RF", "FR"]),
            StringKind::Template => ("t", &["rt", "T", "tr", "Rt", "tR", "rT", "Tr", "RT", "TR"]),
        };
        let prefix = if self.maybe(Feature::StringPrefix, 0.25) { self.source.pick(others) } else { usual };
        self.gap(if prefix.is_empty() { QUOTES[quote] } else { prefix }, true);
        self.out.text.extend([prefix, QUOTES[quote]]);
        Literal { kind, raw: prefix.contains(['r', 'R']), quote }
    }

    fn quote(&mut self, kind: StringKind) -> usize {
        let banned = self.cx.field.map_or(0, |field| field.banned_quotes);
        let free = |quote: usize| banned >> quote & 1 == 0;
        // Where a triple quote is free its single one is too, so there is an answer without the feature.
        let triple = if kind == StringKind::Docstring { 20 } else { 1 };
        self.choose([
            alt(0, 4).when(free(0)),
            alt(1, 4).when(free(1)),
            alt(2, triple).when(free(2)).needs(Feature::TripleQuote),
            alt(3, triple * 2).when(free(3)).needs(Feature::TripleQuote),
        ])
    }

    fn close_string(&mut self, literal: Literal) {
        self.out.text.push_str(QUOTES[literal.quote]);
        self.out.ended(Last::String, true);
    }

    pub(in crate::valid) fn docstring(&mut self) {
        self.nodes += 1;
        let cx = self.statement_expression_context();
        let wrapped = self.maybe(Feature::RedundantParentheses, 0.05);
        self.inside(cx, |g| g.parenthesized(wrapped, |g| g.strings(StringKind::Docstring, false)));
    }

    /// Perhaps writes a line with a docstring, and says whether it did.
    pub(in crate::valid) fn leading_docstring(&mut self, probability: f64) -> bool {
        self.source.open(DOCSTRING);
        let written = self.feature_part("", Feature::Docstring, probability);
        if written {
            self.used.insert(Feature::String);
            self.nodes += 1;
            self.begin_line();
            self.docstring();
            // In a module, `__future__` imports may follow, and no other statement may come before them.
            self.end_line();
        }
        self.source.close();
        written
    }

    /// The context of an expression that may turn out to be a docstring. From 3.13, the compiler encodes those.
    pub(in crate::valid) fn statement_expression_context(&self) -> Context {
        self.cx.without(Can::SURROGATE.when(self.since(13)))
    }
}
