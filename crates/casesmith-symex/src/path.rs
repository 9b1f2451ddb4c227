//! What a finished path holds.

use std::ops::Range;

use casesmith_llvm::{FloatPredicate, FunctionId, GlobalId, IntPredicate};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use triomphe::Arc;

use crate::history::Log;
use crate::solver::Constraints;
use crate::term::{Term, Var};
use crate::{CallbackId, EdgeId, End, InputId, Memory, Object, ObjectId, Site, StackFrame, Value};

/// One way through the harness. It is self-contained, and shares most of its memory with its neighbours.
#[derive(Clone, Debug)]
pub struct Path {
    pub end: End,
    /// The index of the step in which the path ended. A path that returned ended in the last.
    pub step: usize,
    /// A hash of the decisions in the user's code and of the kind of end. Forks in the library model, in the
    /// executor and in preconditions don't change it.
    pub route: u64,
    /// An earlier path had the same route, so this one is no new path to the user. Its result may differ.
    pub is_repeat: bool,
    /// The inputs that take this path, with one of them as the model.
    pub constraints: Constraints,
    /// Memory before the first step.
    pub initial: Memory,
    /// Memory as the call under test starts. If the path ended earlier, it is `last`.
    pub before: Memory,
    /// Memory as the call under test returns. If it did not, it is `last`.
    pub after: Memory,
    /// Memory at the path's end, after any tear-down.
    pub last: Memory,
    /// The bytes that each finished step returned, laid out as in memory. `None` stands for `void`.
    pub results: Vec<Option<Arc<Object>>>,
    /// The calls of stubs and callbacks and the accesses to registers, in order.
    pub stub_calls: Vec<StubCall>,
    /// What a driver made symbolic with the `klee_` functions, in order.
    pub symbolics: Vec<Symbolic>,
    /// The call of the `malloc` family that failed, counted from 1 in the call under test.
    pub failed_allocation: Option<usize>,
    /// Of the pointers in its memories.
    pub pointer_bytes: u64,
    /// The instructions that were run.
    pub steps: u64,
    pub(crate) first_input: u32,
    pub(crate) reach: SmallVec<[u32; 4]>,
    pub(crate) advances: Log<Advance>,
    pub(crate) test_edges: Range<usize>,
    pub(crate) edges: Log<EdgeId>,
    pub(crate) comparisons: Log<Comparison>,
}

impl Path {
    /// Where an input object lives in this path's memories.
    pub fn input(&self, input: InputId) -> ObjectId {
        ObjectId(self.first_input + input.0 as u32)
    }

    pub fn global(&self, global: GlobalId) -> ObjectId {
        crate::program::global_object(global)
    }

    /// The edges that the path took, in the order in which it took them.
    pub fn trace(&self) -> impl Iterator<Item = EdgeId> {
        self.edges.iter().copied()
    }

    /// The part of the trace that the call under test made.
    pub fn test_trace(&self) -> impl Iterator<Item = EdgeId> {
        self.trace().take(self.test_edges.end).skip(self.test_edges.start)
    }

    /// The end of the highest byte of an input object that the path may have read or written.
    pub fn reach(&self, input: InputId) -> u64 {
        self.reach[input.0].into()
    }

    /// In order. Only a path that [`crate::replay`] gives has any.
    pub fn advances(&self) -> impl Iterator<Item = &Advance> {
        self.advances.iter()
    }

    /// Each edge that the call under test took, once, in order of id.
    pub fn test_edges(&self) -> Vec<EdgeId> {
        distinct(self.test_trace())
    }

    /// The comparisons of the call under test, in order: of each site the first `per_site`, and the last.
    /// A path records only its first few thousand.
    pub fn comparisons(&self, per_site: usize) -> Vec<&Comparison> {
        let mut counts = FxHashMap::<Site, (usize, usize)>::default();
        for comparison in self.comparisons.iter() {
            counts.entry(comparison.site).or_default().1 += 1;
        }
        let keep = |comparison: &&Comparison| {
            let (seen, total) = counts.entry(comparison.site).or_default();
            *seen += 1;
            *seen <= per_site || seen == total
        };
        self.comparisons.iter().filter(keep).collect()
    }
}

/// A long trace has few distinct edges, so only those are sorted.
fn distinct(trace: impl Iterator<Item = EdgeId>) -> Vec<EdgeId> {
    let (mut recent, mut edges) = ([EdgeId(u32::MAX); 256], Vec::new());
    trace.for_each(|edge| {
        if std::mem::replace(&mut recent[edge.index() % 256], edge) != edge {
            edges.push(edge);
        }
    });
    edges.sort_unstable();
    edges.dedup();
    edges
}

/// An access that goes further into an input object than any before.
#[derive(Clone, Copy, Debug)]
pub struct Advance {
    pub input: InputId,
    pub end: u32,
    /// Of the access, and of its function's caller.
    pub frames: [Option<StackFrame>; 2],
}

/// One comparison in the user's code. Two pointers into one object are given as their offsets, and other
/// comparisons of pointers are left out.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub site: Site,
    pub predicate: Predicate,
    pub left: Term,
    pub right: Term,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Int(IntPredicate),
    Float(FloatPredicate),
}

#[derive(Clone, Debug)]
pub struct StubCall {
    pub stub: Stub,
    /// The index of the step that made the call.
    pub step: usize,
    /// The innermost function on the stack that is not `static`.
    pub caller: Option<FunctionId>,
    /// As the ABI passes them.
    pub arguments: Vec<Value>,
    /// Memory as the call starts.
    pub memory: Memory,
    /// The bytes returned, as in [`Path::results`]. A pointer from a stub is null, or the start of a new heap
    /// block of [`STUB_BLOCK_BYTES`] zeros.
    pub result: Option<Arc<Object>>,
    /// The index of each argument that the stub wrote through, with the variables that it stored end to end.
    pub outputs: Vec<(usize, Vec<Var>)>,
    /// The name of what a faked call of the C library set `errno` to, if it failed.
    pub errno: Option<&'static str>,
}

impl StubCall {
    /// One that writes nothing. The machine sets its step and its caller as it records it.
    pub(crate) fn new(
        stub: Stub,
        arguments: Vec<Value>,
        memory: Memory,
        result: Option<Arc<Object>>,
    ) -> Self {
        Self { stub, step: 0, caller: None, arguments, memory, result, outputs: Vec::new(), errno: None }
    }
}

pub const STUB_BLOCK_BYTES: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stub {
    /// A function that the sources declare and don't define: one of their own, or a faked one of the C library.
    Undefined(FunctionId),
    Callback(CallbackId),
    Hardware(Hardware),
}

/// What the code does to the chip that it runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Hardware {
    /// The arguments are a register's address, and how many reads of it in a row give the result.
    Read,
    /// The arguments are a register's address, and the value.
    Write,
    /// The result holds the start of an instruction's text.
    Instruction,
}

/// One call of `klee_make_symbolic`, `klee_range` or `klee_int`.
#[derive(Clone, Debug)]
pub struct Symbolic {
    pub name: String,
    /// Its bytes, end to end and little-endian: one variable for a scalar, else one for each element or byte.
    pub variables: Vec<Var>,
    /// The C type, if the bytes are exactly one variable of the program.
    pub ty: Option<casesmith_llvm::CTypeId>,
}
