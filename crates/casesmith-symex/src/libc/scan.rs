//! Loops over strings that give a term instead of forking at each character.

use casesmith_llvm::POINTER_BITS;

use super::size;
use crate::Value;
use crate::machine::{Machine, Step};
use crate::term::{BinOp, Op, Term};

/// A loop's exits so far, in order: where each is taken, and the result there.
#[derive(Default)]
pub(super) struct Exits(Vec<(Term, Term)>);

impl Exits {
    /// Adds an exit, and says whether the loop can go on past it.
    pub fn add(&mut self, condition: Term, result: Term) -> bool {
        let known = condition.as_bool();
        if known != Some(false) {
            self.0.push((condition, result));
        }
        known != Some(true)
    }

    /// Reads a byte that the loop reaches unless it has left. `None` means that it has.
    ///
    /// Only a read that may fail forks, so that the error is reported for just the inputs that get that far.
    pub fn read(&mut self, m: &mut Machine<'_>, text: &Value, index: u64) -> Step<Option<Term>> {
        m.spend(1)?;
        if let Some(character) = m.peek(text, index) {
            return Ok(Some(character));
        }
        let has_left = self.0.iter().fold(Term::bool(false), |any, exit| any.or(&exit.0));
        if m.decide(&has_left)? {
            return Ok(None);
        }
        self.0.clear();
        m.load(&text.plus(index), 1).map(Some)
    }

    /// The result of the first exit that is taken. One of them is.
    pub fn result(self) -> Term {
        let choose = |(_, later): (Term, Term), (condition, result): (Term, Term)| {
            let chosen = Term::ite(&condition, &result, &later);
            (condition, chosen)
        };
        self.0.into_iter().rev().reduce(choose).map_or_else(|| size(0), |exit| exit.1)
    }
}

/// Whether a loop that is limited to `limit` rounds ends before round `index`.
pub(super) fn at_limit(limit: Option<&Term>, index: u64) -> Term {
    limit.map_or(Term::bool(false), |limit| limit.zext(POINTER_BITS).equals(&size(index)))
}

/// `strlen` or `strnlen`, as a term.
pub(super) fn length(m: &mut Machine<'_>, text: &Value, limit: Option<&Term>) -> Step<Term> {
    let (mut exits, mut index) = (Exits::default(), 0);
    while exits.add(at_limit(limit, index), size(index))
        && let Some(character) = exits.read(m, text, index)?
        && exits.add(character.is_zero(), size(index))
    {
        index += 1;
    }
    Ok(exits.result())
}

/// The characters before the terminator or the limit. It forks on their number.
pub(super) fn characters(m: &mut Machine<'_>, text: &Value, limit: Option<&Term>) -> Step<Vec<Term>> {
    let mut characters = Vec::new();
    while !m.decide(&at_limit(limit, characters.len() as u64))? {
        let character = m.load(&text.plus(characters.len() as u64), 1)?;
        // Asked this way round, a fork goes on with the longer string, which has room for a word.
        if !m.decide(&character.is_zero().not())? {
            break;
        }
        characters.push(character);
    }
    Ok(characters)
}

/// So many bytes. It forks on their number.
pub(super) fn memory(m: &mut Machine<'_>, start: &Value, count: &Term) -> Step<Vec<Term>> {
    m.check_range(start, &count.zext(POINTER_BITS))?;
    (0..m.concretize(count)? as u64).map(|index| m.load(&start.plus(index), 1)).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Compared {
    Memory,
    Text,
    TextInAnyCase,
}

/// The difference of the first two bytes that differ, as an `int` term.
pub(super) fn compare(
    m: &mut Machine<'_>,
    a: &Value,
    b: &Value,
    limit: Option<&Term>,
    what: Compared,
) -> Step<Term> {
    let (mut exits, mut index) = (Exits::default(), 0);
    let fold = |character: &Term| {
        if what == Compared::TextInAnyCase { super::ctype::lower(character) } else { character.clone() }
    };
    while exits.add(at_limit(limit, index), super::int(0))
        && let Some(x) = exits.read(m, a, index)?
        && let Some(y) = exits.read(m, b, index)?
    {
        let (folded_x, folded_y) = (fold(&x), fold(&y));
        // Once the two are equal, either shows the end. A constant one shows it at once.
        let end =
            if y.as_const().is_some() { y } else { x }.is_zero().and(&Term::bool(what != Compared::Memory));
        if !exits.add(folded_x.equals(&folded_y).not(), folded_x.zext(32).sub(&folded_y.zext(32)))
            || !exits.add(end, super::int(0))
        {
            break;
        }
        index += 1;
    }
    Ok(exits.result())
}

/// If `result` came from `strcmp` or its like: the condition under which it is the same in every C library.
///
/// glibc returns the difference of two bytes, and a sanitizer's version only its sign.
pub fn portable_comparison(result: &Term) -> Option<Term> {
    let is_difference = |term: &Term| {
        matches!(term.parts().0, Op::Binary(BinOp::Add | BinOp::Sub) | Op::ZExt)
            && term.vars().iter().all(|var| var.width() == 8)
    };
    let mut choice = result;
    // Exits at a limit or a terminator come before the first difference.
    while let (Op::Ite, [condition, then, otherwise]) = choice.parts()
        && *condition.parts().0 == Op::Eq
    {
        if result.width() == 32 && is_difference(otherwise) {
            return Some(result.within(u128::MAX, 1));
        }
        choice = then.as_const().map(|_| otherwise)?;
    }
    None
}
