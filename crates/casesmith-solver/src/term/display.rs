//! Shows a term, for messages and failing tests.

use std::fmt::{self, Debug, Formatter};

use super::{Op, Term};

/// Shared parts are shown again each time, so deep ones are cut.
const DEEPEST: u32 = 10;

fn show(term: &Term, depth: u32, f: &mut Formatter<'_>) -> fmt::Result {
    if let Some(var) = term.as_var() {
        return write!(f, "v{}:{}", var.id(), var.width());
    }
    if let Some(bits) = term.as_const() {
        return write!(f, "{bits:#x}:{}", term.width());
    }
    if depth == DEEPEST {
        return f.write_str("…");
    }
    let (op, args) = term.parts();
    match op {
        Op::Binary(op) => write!(f, "({op:?}")?,
        Op::Lookup(table) => write!(f, "(Lookup[{}]:{}", table.len(), term.width())?,
        _ => write!(f, "({op:?}:{}", term.width())?,
    }
    for arg in args {
        f.write_str(" ")?;
        show(arg, depth + 1, f)?;
    }
    f.write_str(")")
}

impl Debug for Term {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(self, 0, f)
    }
}
