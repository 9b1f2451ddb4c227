//! The C library model.

use crate::machine::LibraryFunction;

pub(crate) fn function(_name: &str) -> Option<LibraryFunction> {
    None
}
