//! Code with holes between backticks, such as ``"`str`.center(`int`)"``, and with choices, such as `«min|max»`.
//!
//! A profile says what a hole means. Reading a template turns its operators into precedences, by the table
//! of [`Infix`], so whoever fills it compares those and never looks at text.

use crate::precedence::{Infix, Precedence};

#[derive(Debug, Clone, Copy)]
#[expect(clippy::struct_field_names, reason = "the other fields describe this one")]
pub(super) struct Text<'t> {
    pub(super) text: &'t str,
    /// How tightly an operand just before it must bind, and one just after it.
    before: Precedence,
    after: Precedence,
    /// How tightly its loosest operator outside any brackets binds.
    own: Precedence,
}

#[derive(Debug)]
pub(super) enum Piece<'t, Hole> {
    Text(Text<'t>),
    Hole(Hole),
    Choice(Vec<Vec<Self>>),
}

/// How tightly the expression that `pieces` make binds, once their choices are made.
pub(super) fn precedence<Hole>(pieces: &[&Piece<'_, Hole>]) -> Precedence {
    let texts =
        pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text.own) } else { None });
    texts.fold(Precedence::Primary, Precedence::min)
}

/// How tightly the operand in the hole at `index` must bind.
pub(super) fn needed<Hole>(pieces: &[&Piece<'_, Hole>], index: usize) -> Precedence {
    let text = |index: usize| if let Some(Piece::Text(text)) = pieces.get(index) { Some(text) } else { None };
    let (left, right) = (text(index.wrapping_sub(1)).map(|it| it.after), text(index + 1).map(|it| it.before));
    left.max(right).unwrap_or(Precedence::Conditional)
}

/// `hole` reads what stands between two backticks. `$name` is short for that between backticks.
/// The error is the text that could not be read.
pub(super) fn read<'t, Hole>(
    template: &'t str,
    hole: &mut impl FnMut(&'t str) -> Option<Hole>,
) -> Result<Vec<Piece<'t, Hole>>, &'t str> {
    let mut reader = Reader { rest: template, at: Position { is_start: true, ..Position::default() } };
    let pieces = reader.sequence(hole, false)?;
    if reader.rest.is_empty() { Ok(pieces) } else { Err(reader.rest) }
}

#[derive(Clone, Copy, Default)]
struct Position {
    brackets: i32,
    quote: Option<char>,
    is_start: bool,
    /// In the header of a `for` statement, where `in` is no operator.
    is_loop: bool,
}

struct Reader<'t> {
    rest: &'t str,
    at: Position,
}

impl<'t> Reader<'t> {
    fn sequence<Hole>(
        &mut self,
        hole: &mut impl FnMut(&'t str) -> Option<Hole>,
        in_choice: bool,
    ) -> Result<Vec<Piece<'t, Hole>>, &'t str> {
        let mut pieces = Vec::new();
        loop {
            let rest = self.rest;
            let (spec, after) = match rest.chars().next() {
                None | Some('»') => return Ok(pieces),
                Some('|') if in_choice => return Ok(pieces),
                Some('«') => {
                    pieces.push(self.choice(hole)?);
                    continue;
                }
                Some('`') => rest[1..].split_once('`').ok_or(rest)?,
                Some('$') if rest[1..].starts_with(|c: char| c.is_ascii_lowercase()) => rest.split_at(
                    rest[1..].find(|c: char| !c.is_ascii_lowercase()).map_or(rest.len(), |end| end + 1),
                ),
                Some(_) => {
                    let is_end = |c| matches!(c, '`' | '$' | '«' | '»' | '\n') || (in_choice && c == '|');
                    let skipped = usize::from(rest.starts_with('$'));
                    let end = rest[skipped..].find(is_end).map_or(rest.len(), |end| end + skipped).max(1);
                    self.rest = &rest[end..];
                    pieces.push(Piece::Text(self.text(&rest[..end])));
                    continue;
                }
            };
            pieces.push(Piece::Hole(hole(spec).ok_or(spec)?));
            // A condition writes nothing.
            (self.rest, self.at.is_start) = (after, self.at.is_start && spec.starts_with('?'));
        }
    }

    fn choice<Hole>(
        &mut self,
        hole: &mut impl FnMut(&'t str) -> Option<Hole>,
    ) -> Result<Piece<'t, Hole>, &'t str> {
        let (start, whole, mut alternatives) = (self.at, self.rest, Vec::new());
        while let Some(rest) = self.rest.strip_prefix(if alternatives.is_empty() { '«' } else { '|' }) {
            (self.rest, self.at) = (rest, start);
            alternatives.push(self.sequence(hole, true)?);
        }
        self.rest = self.rest.strip_prefix('»').ok_or(whole)?;
        Ok(Piece::Choice(alternatives))
    }

    fn text(&mut self, text: &'t str) -> Text<'t> {
        let at = &mut self.at;
        // The text outside brackets and quotes, with `a` for an operand.
        let mut outline = String::from(if at.is_start { "" } else { "a" });
        for character in text.chars() {
            match character {
                '"' | '\'' if at.quote.is_none() => at.quote = Some(character),
                _ if at.quote == Some(character) => {
                    at.quote = None;
                    outline.push('a');
                }
                _ if at.quote.is_some() => {}
                '(' | '[' | '{' => at.brackets += 1,
                ')' | ']' | '}' => at.brackets -= 1,
                _ if at.brackets == 0 => outline.push(character),
                _ => {}
            }
        }
        outline.push('a');
        at.is_loop = text != "\n" && (at.is_loop || outline.contains("for "));
        at.is_start = false;
        let prefix = match outline.split(' ').next() {
            Some("not") => Precedence::Not,
            Some("lambda" | "lambda:") => Precedence::Conditional,
            Some("await") => Precedence::Await,
            _ if outline.starts_with(['-', '+', '~']) => Precedence::Unary,
            _ => Precedence::Primary,
        };
        let after = match text.strip_suffix(' ').and_then(|words| words.rsplit([' ', '(']).next()) {
            Some("in") if at.is_loop && at.brackets == 0 => None,
            Some("await") => Some(Precedence::Primary),
            Some(word) => Infix::of(word).map(|infix| infix.right),
            None => text.ends_with(['-', '+', '~', '*']).then_some(Precedence::Unary),
        };
        let before = match text.strip_prefix(' ') {
            Some(words) => words.split(' ').next().and_then(Infix::of).map(|infix| infix.left),
            None => text.starts_with(['.', '[', '(']).then_some(Precedence::Primary),
        };
        Text {
            text,
            before: before.unwrap_or(Precedence::Conditional),
            after: after.unwrap_or(Precedence::Conditional),
            own: outline
                .split(' ')
                .filter_map(Infix::of)
                .map(|infix| infix.own)
                .fold(prefix, Precedence::min),
        }
    }
}

#[cfg(test)]
mod tests {
    use Precedence as P;

    use super::*;

    /// How tightly the template binds, and what each of its holes needs.
    fn precedences(template: &str) -> (P, Vec<P>) {
        let pieces = read(template, &mut Some).unwrap();
        let pieces: Vec<_> = pieces.iter().collect();
        let holes = (0..pieces.len()).filter(|&index| matches!(pieces[index], Piece::Hole(_)));
        (precedence(&pieces), holes.map(|index| needed(&pieces, index)).collect())
    }

    #[test]
    fn a_template_binds_as_its_loosest_outer_operator_and_an_operand_as_its_neighbours_need() {
        assert_eq!(precedences("`a` % 7 - `b`"), (P::Sum, vec![P::Term, P::Term]));
        assert_eq!(precedences("'%(a)s - %(b)r' % {'a': `a` + 1}"), (P::Term, vec![P::Sum]));
        assert_eq!(precedences("`a | b` or $c"), (P::Or, vec![P::Or, P::And]));
        assert_eq!(precedences("f(`a`, *`b`).real"), (P::Primary, vec![P::Conditional, P::Unary]));
        assert_eq!(precedences("-`a`.b"), (P::Unary, vec![P::Primary]));
        assert_eq!(precedences("`a` not in `b`"), (P::Comparison, vec![P::BitOr, P::BitOr]));
        assert_eq!(precedences("for a in `b`:").1, [P::Conditional]);
        assert_eq!(precedences("[a for a in `b`]").1, [P::BitOr]);
    }

    #[test]
    fn choices_nest_and_must_be_closed() {
        let pieces = read("«a|«b|`c | d`»|» | e", &mut Some).unwrap();
        assert!(matches!(&pieces[..], [Piece::Choice(three), Piece::Text(_)] if three.len() == 3));
        assert_eq!(read("a«b|c", &mut Some).unwrap_err(), "«b|c");
    }
}
