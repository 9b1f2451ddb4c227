//! Tests a whole program through its own `main`: links it, searches its inputs natively, and prints each session as a test.

mod campaign;
mod errors;
mod invocation;
mod judge;
mod link;
mod mutate;
mod naming;
mod print;
mod runner;
mod search;
mod simplify;
mod suite;
mod vocabulary;
mod witness;

pub use self::campaign::{Change, Options, Tested, test};
pub use self::errors::Unconfirmed;
pub use self::invocation::{Input, Invocation, Node, Outcome, Text};
pub use self::link::{Linked, Linker};
pub use self::print::{Printed, print};
pub use self::suite::{Ending, Suite, Test};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is about this one program, and completes "it is not tested as a program, since".
    #[error("{0}")]
    Untestable(String),
    #[error(transparent)]
    Native(#[from] casesmith_cnative::Error),
}

type Result<T> = std::result::Result<T, Error>;
