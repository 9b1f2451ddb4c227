//! What the optimiser sees of a path: its inputs, and a solver that holds its constraints.

use crate::{ByteSet, Relation};

/// A symbolic scalar, numbered as the [`Probe`] likes.
pub type Variable = u32;

/// One character of a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Concrete(u8),
    Symbolic(Variable),
}

/// A leaf of the memory graph. Pointers are concrete, so the caller follows them and lists what they reach.
#[derive(Clone, Debug)]
pub enum Input {
    /// A character buffer, with its terminator if it has one.
    Text {
        cells: Vec<Cell>,
        /// The integer input that says how many of the cells count, if there is one.
        length: Option<Variable>,
    },
    /// A lone `char`.
    Character(Variable),
    /// An integer of up to 128 bits.
    Integer { variable: Variable, bits: u32, signed: bool },
    /// An IEEE number of 32 or 64 bits.
    Float { variable: Variable, bits: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// The variable has exactly this bit pattern, which fits its width.
    Equals(Variable, u128),
    /// The byte is one of these.
    ByteIn(Variable, ByteSet),
    /// `low <= variable <= high`. Both bounds fit the variable's type.
    Between { variable: Variable, signed: bool, low: i128, high: i128 },
}

/// The constraints of one path, which start and stay satisfiable.
///
/// The last three methods are hints. They guide the search, so they should be cheap and never reach an SMT
/// solver. A vague hint costs time or readability, never correctness: only `probe` commits.
pub trait Probe {
    /// The paper's `Probe`: adds all the constraints if the path stays satisfiable, and otherwise none.
    /// A solver that gives up answers no.
    fn probe(&mut self, constraints: &[Constraint]) -> bool;

    /// The paper's `Value`: the variable's bits in the current model, zero-extended.
    fn value(&mut self, variable: Variable) -> u128;

    /// Names the present constraints for [`Probe::roll_back`].
    fn mark(&mut self) -> usize;

    /// Drops what was added since `mark`. That mark stays usable, and later ones don't.
    fn roll_back(&mut self, mark: usize);

    /// At least the values that a byte can still take.
    fn byte_values(&mut self, variable: Variable) -> ByteSet;

    /// Any of the comparisons between variables that the path implies.
    fn relations(&mut self) -> Vec<Relation>;

    /// Whether the path's own constraints, or the results that the test asserts, mention the variable.
    fn matters(&mut self, variable: Variable) -> bool;
}

/// A buffer or a lone character, once its length is settled.
pub(crate) struct Text {
    pub cells: Vec<Cell>,
    /// How many cells count, if that doesn't depend on a terminator.
    pub length: Option<usize>,
}

pub(crate) fn texts(probe: &mut impl Probe, inputs: &[Input]) -> Vec<Text> {
    let text = |input: &Input| match input {
        Input::Text { cells, length } => {
            let length = length.map(|length| probe.value(length).min(cells.len() as u128) as usize);
            Some(Text { cells: cells.clone(), length })
        }
        Input::Character(variable) => Some(Text { cells: vec![Cell::Symbolic(*variable)], length: Some(1) }),
        Input::Integer { .. } | Input::Float { .. } => None,
    };
    inputs.iter().filter_map(text).collect()
}

/// The same as probing each constraint in turn, but in one call when they all fit.
pub(crate) fn probe_each(probe: &mut impl Probe, constraints: &[Constraint]) {
    if !constraints.is_empty() && !probe.probe(constraints) && constraints.len() > 1 {
        let (first, second) = constraints.split_at(constraints.len() / 2);
        probe_each(probe, first);
        probe_each(probe, second);
    }
}

pub(crate) fn values_of(probe: &mut impl Probe, cell: Cell) -> ByteSet {
    match cell {
        Cell::Concrete(byte) => ByteSet::only(byte),
        Cell::Symbolic(variable) => probe.byte_values(variable),
    }
}
