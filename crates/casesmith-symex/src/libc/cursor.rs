//! Reads a string from the left, forking on the kind of each character and never on its value.

use super::ctype::{is_space, lower};
use super::{is, is_any};
use crate::Value;
use crate::machine::{Machine, Step};
use crate::term::Term;

const PREFERRED_RUN: usize = 2;

pub(super) struct Cursor<'a, 'm> {
    pub m: &'a mut Machine<'m>,
    text: &'a Value,
    pub position: u64,
    /// The position at which a field of `sscanf` ends.
    pub limit: u64,
}

impl<'a, 'm> Cursor<'a, 'm> {
    pub fn new(m: &'a mut Machine<'m>, text: &'a Value) -> Self {
        Self { m, text, position: 0, limit: u64::MAX }
    }

    /// Takes the next character if it passes the test. A fork goes on with it taken.
    pub fn take(&mut self, test: impl Fn(&Term) -> Term) -> Step<Option<Term>> {
        self.fork(test, true)
    }

    /// As [`Self::take`], but a fork goes on without the character. The first path to finish is the one that
    /// becomes a test, which should read `"12"` and not `" +0x12"`.
    fn take_if_forced(&mut self, test: impl Fn(&Term) -> Term) -> Step<Option<Term>> {
        self.fork(test, false)
    }

    fn fork(&mut self, test: impl Fn(&Term) -> Term, preferred: bool) -> Step<Option<Term>> {
        if self.position >= self.limit {
            return Ok(None);
        }
        let character = self.m.load(&self.text.plus(self.position), 1)?;
        let passes = self.m.decide(&test(&character).equals(&Term::bool(preferred)))? == preferred;
        self.position += u64::from(passes);
        Ok(passes.then_some(character))
    }

    /// A fork goes on with a short run.
    pub fn take_while(&mut self, test: impl Fn(&Term) -> Term) -> Step<Vec<Term>> {
        let mut run = Vec::new();
        while let Some(character) = self.fork(&test, run.len() < PREFERRED_RUN)? {
            run.push(character);
        }
        Ok(run)
    }

    /// Takes all of a lower-case word, in any case, or nothing.
    pub fn take_word(&mut self, word: &[u8]) -> Step<bool> {
        let start = self.position;
        for &letter in word {
            if self.take_if_forced(|character| is(&lower(character), letter))?.is_none() {
                self.position = start;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the next character passes the test.
    pub fn sees(&mut self, test: impl Fn(&Term) -> Term) -> Step<bool> {
        let passes = self.take_if_forced(test)?.is_some();
        self.position -= u64::from(passes);
        Ok(passes)
    }

    pub fn skip_spaces(&mut self) -> Step<()> {
        while self.take_if_forced(is_space)?.is_some() {}
        Ok(())
    }

    /// Takes a sign if there is one, and returns whether the number is negative.
    pub fn take_sign(&mut self) -> Step<Term> {
        Ok(self
            .take_if_forced(|character| is_any(character, b"+-"))?
            .map_or(Term::bool(false), |sign| is(&sign, b'-')))
    }

    /// The values of the digits that follow, as bytes.
    pub fn take_digits(&mut self, base: u32) -> Step<Vec<Term>> {
        let digits = self.take_while(|character| is_digit(character, base))?;
        let value = |character: &Term| {
            // The mask shows the range of the value without the path's constraints.
            let decimal = character.and(&character.like(15));
            let letter = character.and(&character.like(31)).add(&character.like(9));
            if base <= 10 { decimal } else { Term::ite(&is_digit(character, 10), &decimal, &letter) }
        };
        Ok(digits.iter().map(value).collect())
    }
}

pub(super) fn is_digit(character: &Term, base: u32) -> Term {
    let from =
        |first: u8, count: u32| character.within(first.into(), u128::from(first) + u128::from(count) - 1);
    if base <= 10 {
        from(b'0', base)
    } else {
        from(b'0', 10).or(&from(b'a', base - 10)).or(&from(b'A', base - 10))
    }
}
