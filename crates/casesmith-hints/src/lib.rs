//! What a solver knows of its variables without solving. It guides whoever chooses among a path's inputs.

mod byte_set;

pub use byte_set::ByteSet;

/// A comparison of two variables, by id, that the path implies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation {
    pub left: u32,
    pub order: Order,
    pub right: u32,
}

/// Bytes compare as ASCII does, where signed and unsigned agree. Integers compare as their type does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Equal,
    Unequal,
    Less,
    AtMost,
}
