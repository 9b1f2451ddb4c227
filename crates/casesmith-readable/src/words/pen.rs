//! Writes bytes on the board and, when it must be careful, through the probe as well.

use super::board::{Board, Place};
use crate::probe::values_of;
use crate::{ByteSet, Cell, Constraint, Probe};

/// Refused words after which a careful pen stops offering them, since a probe may cost an SMT query.
const MOST_REFUSALS: usize = 24;

pub struct Pen<'a, P> {
    pub board: Board,
    probe: &'a mut P,
    /// The hints were not enough, so each step is probed as it is taken.
    careful: bool,
    refusals: usize,
}

#[derive(Clone, Copy)]
pub struct Mark {
    board: usize,
    probe: usize,
}

impl<'a, P: Probe> Pen<'a, P> {
    pub fn new(board: Board, probe: &'a mut P) -> Self {
        Self { board, probe, careful: false, refusals: 0 }
    }

    pub fn matters(&mut self, place: Place) -> bool {
        match self.board.cells[place] {
            Cell::Concrete(byte) => byte != 0,
            Cell::Symbolic(variable) => self.probe.matters(variable),
        }
    }

    pub fn mark(&mut self) -> Mark {
        Mark { board: self.board.mark(), probe: if self.careful { self.probe.mark() } else { 0 } }
    }

    pub fn undo(&mut self, mark: Mark) {
        self.board.undo(mark.board);
        if self.careful {
            self.probe.roll_back(mark.probe);
        }
    }

    /// Whether it is worth offering another word.
    pub fn is_patient(&self) -> bool {
        self.refusals < MOST_REFUSALS
    }

    pub fn renew_patience(&mut self) {
        self.refusals = 0;
    }

    /// Writes all of `bytes` from `start` on, or nothing.
    pub fn write(&mut self, start: Place, bytes: &[u8]) -> bool {
        let mark = self.board.mark();
        let mut written =
            (start..).zip(bytes).all(|(place, &byte)| self.board.restrict(place, ByteSet::only(byte)));
        if written && self.careful {
            written = self.probe_board(start..start + bytes.len());
            self.refusals += usize::from(!written);
        }
        if !written {
            self.board.undo(mark);
        }
        written
    }

    /// Writes the first of a few `candidates` that fits, or else the most readable value that the solver finds.
    pub fn write_one_of(&mut self, place: Place, candidates: impl IntoIterator<Item = u8>) {
        if candidates.into_iter().take(4).any(|byte| self.write(place, &[byte])) {
            return;
        }
        if let (true, Cell::Symbolic(variable)) = (self.careful, self.board.cells[place]) {
            let kinds = [
                ByteSet::range(b'a', b'z'),
                ByteSet::LETTERS,
                ByteSet::range(b'0', b'9'),
                ByteSet::PRINTABLE,
            ];
            kinds.into_iter().any(|kind| self.probe.probe(&[Constraint::ByteIn(variable, kind)]));
            let value = self.probe.value(variable);
            self.probe.probe(&[Constraint::Equals(variable, value)]);
            self.board.overrule(place, value as u8);
        }
    }

    /// Takes in what the solver has concluded from the bytes written so far.
    pub fn refresh(&mut self, places: std::ops::Range<Place>) {
        for place in places.filter(|_| self.careful) {
            self.board.restrict(place, values_of(self.probe, self.board.cells[place]));
        }
    }

    /// Offers the whole board to the solver. If it refuses, the board is wiped and the pen turns careful.
    pub fn commit_or_start_over(&mut self) -> bool {
        if self.probe_board(0..self.board.cells.len()) {
            return true;
        }
        self.board.undo(0);
        self.careful = true;
        for place in 0..self.board.cells.len() {
            self.sharpen(place);
        }
        false
    }

    /// Asks the solver what decides where words go: is the byte forced, can it be a small letter or any letter,
    /// and can it end the string?
    fn sharpen(&mut self, place: Place) {
        let Cell::Symbolic(variable) = self.board.cells[place] else { return };
        if self.board.values(place).single().is_some() || !self.probe.matters(variable) {
            return;
        }
        let witness = self.probe.value(variable) as u8;
        for kind in [!ByteSet::only(witness), ByteSet::range(b'a', b'z'), ByteSet::LETTERS, ByteSet::only(0)]
        {
            if !kind.contains(witness) && !(kind & self.board.values(place)).is_empty() {
                let mark = self.probe.mark();
                if !self.probe.probe(&[Constraint::ByteIn(variable, kind)]) {
                    self.board.restrict(place, !kind);
                }
                self.probe.roll_back(mark);
            }
        }
    }

    fn probe_board(&mut self, places: std::ops::Range<Place>) -> bool {
        let mut equalities = Vec::with_capacity(places.len());
        for place in places {
            match (self.board.cells[place], self.board.values(place).single()) {
                (Cell::Symbolic(variable), Some(byte)) => {
                    equalities.push(Constraint::Equals(variable, byte.into()));
                }
                (Cell::Symbolic(_), None) => return false,
                (Cell::Concrete(_), _) => {}
            }
        }
        equalities.is_empty() || self.probe.probe(&equalities)
    }
}
