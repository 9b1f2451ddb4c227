//! The generators, judged by real interpreters.

mod grammar;
mod hostile;
mod kinds;
mod realistic;
mod valid;
