//! Fuzzes sequences of calls natively, with no driver.
//!
//! A [`Catalog`] says which calls can be made, and with what. [`Inputs`] are some calls with their values. The
//! [`Fuzzer`] mutates them here, and has [`Runners`] try them in batches. What it finds is shrunk, and then
//! [`Staged`] as a scenario for the executor, which has the last word on it.

mod catalog;
mod corpus;
mod dictionary;
mod driver;
mod fuzzer;
mod inputs;
mod mutate;
mod native;
mod piece;
mod shrink;
mod staged;
mod store;

pub use catalog::Catalog;
pub use driver::Driver;
pub use fuzzer::{Find, Fuzzer};
pub use inputs::Inputs;
pub use mutate::LONGEST_TEXT;
pub use native::{Cost, Runners};
pub use staged::Staged;
pub use store::Stored;
