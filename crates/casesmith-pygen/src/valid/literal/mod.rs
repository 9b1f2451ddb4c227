//! Numbers and strings, in every spelling.

mod field;
mod number;
mod string;
mod text;

pub(super) use string::StringKind;
