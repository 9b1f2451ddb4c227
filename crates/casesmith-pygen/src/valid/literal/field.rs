//! The replacement fields of f-strings and t-strings.

use super::string::Literal;
use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::{Context, FieldLimits};
use crate::valid::decide::{List, alt};
use crate::valid::expression::Slot;
use crate::valid::layout::Last;

const SPECS: &[&str] =
    &[">", "10", ".2f", " ", "=", "x", "^", ",", "_", ":", "!r", "%Y-%m", "+08.3e", "=5", "("];

#[derive(Clone, Copy)]
enum SpecPart {
    Text,
    Field,
    Hash,
    Newline,
    Escape,
    NamedEscape,
    Unicode,
}

impl Generator<'_> {
    /// `nesting` is how many format specs the field is in.
    pub(super) fn field(&mut self, literal: Literal, nesting: u32) {
        self.nodes += 1;
        let outer = self.cx;
        let free = outer.field.is_none() && self.maybe(Feature::FreeField, 0.6);
        let limits = FieldLimits {
            banned_quotes: outer.field.map_or(0, |field| field.banned_quotes) | literal.ending_quotes(),
            multiline: literal.is_triple() && outer.field.is_none_or(|field| field.multiline),
        };
        // `\{` is no escape, so the brace still opens a field.
        let backslash = if literal.raw { Feature::Escape } else { Feature::DeprecatedEscape };
        if nesting == 0 && outer.field.is_none() && self.maybe(backslash, 0.04) {
            self.out.text.push('\\');
        }
        self.out.text.push('{');
        self.out.ended(Last::FieldBrace, false);
        self.out.brackets += 1;
        let cx =
            Context { field: (!free).then_some(limits), field_brackets: Some(self.out.brackets), ..outer };
        self.inside(cx, |g| {
            let start = g.out.text.len();
            g.expression(Slot::VALUE);
            // CPython fails on a debug field in the spec of a spec, and 3.12.1 on one in any spec.
            let shown = nesting <= u32::from(g.version.minor() != 12) && g.maybe(Feature::DebugField, 0.15);
            let equals = shown.then(|| {
                g.tight("=");
                g.out.text.len() - 1
            });
            g.gap("", false);
            if let Some(equals) = equals.filter(|_| g.cannot_be_shown(start)) {
                g.out.text.remove(equals);
            }
            if g.maybe(Feature::FormatSpec, 0.25) {
                g.push_one_of(&["!r", "!s", "!a"]);
                g.out.ended(Last::Word, false);
                if free {
                    g.gap("", false);
                }
            }
        });
        if self.maybe(Feature::FormatSpec, 0.35) {
            self.format_spec(literal, nesting);
        }
        self.out.brackets -= 1;
        self.out.text.push('}');
    }

    /// Early releases of 3.12 and 3.13 decode the escapes in the text that a debug field shows, even in its bytes,
    /// raw strings and comments, where they need not be whole.
    fn cannot_be_shown(&self, start: usize) -> bool {
        let mut escapes = self.out.text[start..].split('\\').skip(1);
        matches!(self.version.minor(), 12 | 13)
            && escapes.any(|escape| escape.starts_with(['u', 'U', 'N', 'x']))
    }

    fn format_spec(&mut self, literal: Literal, nesting: u32) {
        self.nodes += 1;
        self.out.text.push(':');
        let free = self.cx.field.is_none();
        let may_nest = nesting < if self.since(12) { 2 } else { 1 };
        let mut parts = List::new(0, 4, 0.6).weightless();
        while self.next(&mut parts) {
            match self.choose([
                alt(SpecPart::Text, 12),
                alt(SpecPart::Field, if self.room() > 0 { 12 } else { 2 }).when(may_nest),
                alt(SpecPart::Hash, 1).when(free),
                alt(SpecPart::Escape, 1).needs(Feature::Escape).when(free),
                alt(SpecPart::NamedEscape, 1).needs(Feature::NamedEscape).when(free && !literal.raw),
                alt(SpecPart::Newline, 3).when(free && literal.is_triple()),
                alt(SpecPart::Unicode, 1).needs(Feature::UnicodeText),
            ]) {
                SpecPart::Text => self.push_one_of(SPECS),
                SpecPart::Field => self.field(literal, nesting + 1),
                SpecPart::Hash => self.out.text.push('#'),
                SpecPart::Escape => self.push_one_of(&[r"\n", r"\x3e", r"\\"]),
                SpecPart::NamedEscape => self.out.text.push_str(r"\N{BULLET}"),
                SpecPart::Newline => self.break_line(),
                SpecPart::Unicode => self.unicode_character(),
            }
        }
    }
}
