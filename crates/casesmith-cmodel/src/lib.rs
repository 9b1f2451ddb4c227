//! Compiles C sources, and models what they define.

pub mod call_graph;
pub mod compile;
pub mod declarations;
pub mod fields;
pub mod literal;
pub mod outcome;
pub mod registers;
pub mod repeats;
pub mod target;
pub mod text_file;
pub mod tokens;
pub mod toolchain;
