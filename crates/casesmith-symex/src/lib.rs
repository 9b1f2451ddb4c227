//! Symbolic execution of LLVM IR: memory, the executor and a C library model.
//!
//! Make a [`Program`] of a module and describe a call with a [`Harness`]. An [`Exploration`] then gives out each
//! [`Path`] through it, and [`replay`] runs it on one set of inputs. [`follow`] does that and keeps the
//! path's constraints.

mod code;
mod end;
mod explore;
mod harness;
mod history;
mod libc;
mod machine;
mod memory;
mod options;
mod path;
mod program;
mod value;

pub use casesmith_solver::{solver, term};
pub use end::{Cut, CutReason, End, ErrorKind, Fault, Message, StackFrame};
pub use explore::{Exploration, Followed, Solvers, Summary, follow, replay, replay_fed};
pub use harness::{
    Behaviour, Callback, CallbackId, Callee, Contract, FakeBuffer, Field, Fill, Harness, HarnessError, Input,
    InputId, InputObject, MOST_PARTS, Role, Step, Surroundings,
};
pub use libc::{
    Libc, LibcSpec, Library, MISSING_FILE, Parameter, Reach, SCRATCH_PREFIX, portable_comparison,
};
pub use machine::{Feed, MOST_OUTPUT_BYTES, Replies, SHORT_READ};
pub use memory::{Datum, Memory, Object, ObjectKind};
pub use options::{Budgets, Options};
pub use path::{Advance, Comparison, Hardware, Path, Predicate, STUB_BLOCK_BYTES, Stub, StubCall, Symbolic};
pub use program::{Edge, EdgeId, Program, Site};
pub use value::{Address, ObjectId, Value};
