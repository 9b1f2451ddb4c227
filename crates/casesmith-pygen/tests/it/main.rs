//! The generators, judged by real interpreters.

mod valid;
