//! Turns C source into unit tests, and checks them natively.

mod call_graph;
pub mod case;
pub mod check;
pub mod compile;
mod concrete;
pub mod literal;
pub mod pipeline;
pub mod plan;
pub mod report;
pub mod select;
pub mod settings;
pub mod shape;
pub mod text_file;
mod tokens;
pub mod toolchain;
pub mod write;
