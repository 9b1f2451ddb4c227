//! The generators, judged by real interpreters.

mod grammar;
mod kinds;
mod realistic;
mod valid;
