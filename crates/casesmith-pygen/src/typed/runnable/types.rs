//! The types of a runnable program's values, and the faults that it may raise.

use std::ops::BitOr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Type {
    Int,
    Bool,
    Float,
    Str,
    Bytes,
    List(&'static Type),
    Set(&'static Type),
    Dict(&'static Type, &'static Type),
    /// A tuple of an `int` and this.
    Pair(&'static Type),
    Optional(&'static Type),
    /// A function from `int` to `int` that costs less than [`CALLABLE_COST`] and raises nothing.
    Callable,
    /// An instance of the program's class of this index, or of a subclass.
    Object(usize),
}

use Type::{Bool, Bytes, Callable, Dict, Float, Int, List, Object, Optional, Pair, Set, Str};

pub(super) const CALLABLE_COST: u64 = 100;

/// The most items that a stored container holds.
pub(super) const MAX_ITEMS: u32 = 12;

/// Every type but the program's classes: its annotation, how often it is chosen, and a stem for names.
pub(super) const TYPES: &[(Type, &str, u32, &str)] = &[
    (Int, "int", 24, "n"),
    (Str, "str", 10, "text"),
    (Bool, "bool", 4, "flag"),
    (Float, "float", 5, "x"),
    (Bytes, "bytes", 2, "data"),
    (List(&Int), "list[int]", 8, "numbers"),
    (List(&Str), "list[str]", 3, "words"),
    (List(&Float), "list[float]", 1, "xs"),
    (List(&List(&Int)), "list[list[int]]", 1, "rows"),
    (List(&Pair(&Str)), "list[tuple[int, str]]", 1, "pairs"),
    (Set(&Int), "set[int]", 2, "seen"),
    (Set(&Str), "set[str]", 1, "seen"),
    (Dict(&Str, &Int), "dict[str, int]", 3, "table"),
    (Dict(&Int, &Str), "dict[int, str]", 2, "table"),
    (Pair(&Str), "tuple[int, str]", 2, "pair"),
    (Pair(&Int), "tuple[int, int]", 1, "pair"),
    (Optional(&Int), "int | None", 2, "maybe"),
    (Optional(&Str), "str | None", 1, "maybe"),
    (Callable, "Callable[[int], int]", 3, "step"),
];

/// The types of the items that lists hold and loops visit. All of them can be ordered and printed.
pub(super) const ITEMS: &[Type] = &[Int, Str, Float, List(&Int), Pair(&Str)];

impl Type {
    pub(super) fn named(name: &str) -> Option<Self> {
        TYPES.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    /// The annotation in today's spelling. Empty for a class.
    pub(super) fn name(self) -> &'static str {
        TYPES.iter().find(|entry| entry.0 == self).map_or("", |entry| entry.1)
    }

    pub(super) fn stem(self) -> &'static str {
        TYPES.iter().find(|entry| entry.0 == self).map_or("item", |entry| entry.3)
    }

    /// The list of this type, which must be one of [`ITEMS`].
    pub(super) fn list(self) -> Self {
        List(ITEMS.iter().find(|&&item| item == self).unwrap_or(&Int))
    }

    /// The size that no stored value exceeds: bits before the point for a number, else its length.
    pub(super) fn limit(self) -> u32 {
        match self {
            // Past 64 bits, so that machine integers overflow.
            Int | Float => 70,
            Str | Bytes => 24,
            List(_) | Set(_) | Dict(..) => MAX_ITEMS,
            Bool | Pair(_) | Optional(_) | Callable | Object(_) => 0,
        }
    }

    pub(super) fn is_scalar(self) -> bool {
        matches!(self, Int | Bool | Float | Str | Bytes)
    }

    pub(super) fn is_container(self) -> bool {
        matches!(self, List(_) | Set(_) | Dict(..))
    }
}

/// A set of the exceptions that programs raise on purpose.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Faults(u8);

pub(super) struct Fault {
    /// Its name in the tables of operations.
    pub(super) key: &'static str,
    pub(super) class: &'static str,
    /// Another class that catches it.
    pub(super) base: &'static str,
    pub(super) bit: Faults,
}

pub(super) const FAULTS: &[Fault] = &[
    Fault { key: "value", class: "ValueError", base: "ValueError", bit: Faults(1) },
    Fault { key: "zero", class: "ZeroDivisionError", base: "ArithmeticError", bit: Faults(2) },
    Fault { key: "index", class: "IndexError", base: "LookupError", bit: Faults(4) },
    Fault { key: "key", class: "KeyError", base: "LookupError", bit: Faults(8) },
    Fault { key: "type", class: "TypeError", base: "TypeError", bit: Faults(16) },
    Fault { key: "own", class: "Mishap", base: "Failure", bit: Faults::OWN },
];

impl Faults {
    pub(super) const NONE: Self = Self(0);
    /// The program's own exception class.
    pub(super) const OWN: Self = Self(32);

    pub(super) fn covers(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(super) fn iter(self) -> impl Iterator<Item = &'static Fault> {
        FAULTS.iter().filter(move |fault| self.covers(fault.bit))
    }
}

impl BitOr for Faults {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
