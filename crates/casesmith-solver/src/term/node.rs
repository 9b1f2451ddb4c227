//! Compound terms, and the table of each thread that shares equal ones.

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock, Weak};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Op, Repr, Span, Tape, Term, Var, eval};

/// The variables of a term, as far as two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Support {
    None,
    One(Var),
    /// In order of id.
    Two(Var, Var),
    Many,
}

impl Support {
    fn with(self, var: Var) -> Self {
        match self {
            Self::None => Self::One(var),
            Self::One(only) if only == var => self,
            Self::One(only) => Self::Two(only.min(var), only.max(var)),
            Self::Two(first, second) if first == var || second == var => self,
            Self::Two(..) | Self::Many => Self::Many,
        }
    }

    fn union(self, other: Self) -> Self {
        match other {
            Self::None => self,
            Self::One(var) => self.with(var),
            Self::Two(first, second) => self.with(first).with(second),
            Self::Many => Self::Many,
        }
    }
}

pub(super) struct Node {
    pub fingerprint: u128,
    pub span: Span,
    pub op: Op,
    pub support: Support,
    pub tree_size: u32,
    pub width: u8,
    arity: u8,
    args: [Term; 3],
    truth_table: OnceLock<[u64; 4]>,
}

impl Node {
    #[inline]
    pub fn args(&self) -> &[Term] {
        &self.args[..self.arity.into()]
    }

    fn detach_into(&mut self, orphans: &mut SmallVec<[Arc<Node>; 8]>) {
        for arg in &mut self.args {
            if let Repr::Node(node) = std::mem::replace(arg, Term::bool(false)).0 {
                orphans.push(node);
            }
        }
    }
}

impl Drop for Node {
    /// A long loop builds a chain that would overflow the stack if it were dropped recursively.
    fn drop(&mut self) {
        let mut orphans = SmallVec::new();
        self.detach_into(&mut orphans);
        while let Some(orphan) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(orphan) {
                node.detach_into(&mut orphans);
            }
        }
    }
}

/// A hash of 128 bits: wide enough that equal hashes stand for equal structures.
#[derive(Clone, Copy)]
pub(crate) struct Fingerprint(u128);

impl Fingerprint {
    pub fn new() -> Self {
        Self(0x243f_6a88_85a3_08d3_1319_8a2e_0370_7344)
    }

    pub fn value(self) -> u128 {
        self.0
    }
}

impl Hasher for Fingerprint {
    fn finish(&self) -> u64 {
        self.0 as u64
    }

    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(16) {
            let mut word = [0; 16];
            word[..chunk.len()].copy_from_slice(chunk);
            self.write_u128(u128::from_le_bytes(word));
        }
    }

    #[inline]
    fn write_u128(&mut self, word: u128) {
        const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
        let mut state = self.0 ^ word;
        for _ in 0..2 {
            state = (state ^ (state >> 64)).wrapping_mul(ODD);
        }
        self.0 = state ^ (state >> 64);
    }
}

/// Unused nodes are kept up to this many, because sibling paths soon build them again.
const FIRST_SWEEP: usize = 1 << 15;

struct Table {
    nodes: FxHashMap<u128, Arc<Node>>,
    sweep_at: usize,
}

impl Table {
    fn insert(&mut self, node: &Arc<Node>) {
        if self.nodes.len() >= self.sweep_at {
            let all: Vec<Weak<Node>> = self.nodes.values().map(Arc::downgrade).collect();
            self.nodes.clear();
            self.nodes.extend(all.iter().filter_map(Weak::upgrade).map(|live| (live.fingerprint, live)));
            self.sweep_at = FIRST_SWEEP.max(2 * self.nodes.len());
        }
        self.nodes.insert(node.fingerprint, Arc::clone(node));
    }
}

thread_local! {
    static TABLE: RefCell<Table> = RefCell::new(Table { nodes: FxHashMap::default(), sweep_at: FIRST_SWEEP });
    static MADE: Cell<u64> = const { Cell::new(0) };
}

/// How many terms this thread has asked for, whether or not its table had them.
pub fn terms_made() -> u64 {
    MADE.get()
}

fn allocate(fingerprint: u128, op: Op, width: u32, span: Span, args: &[Term]) -> Arc<Node> {
    Arc::new(Node {
        fingerprint,
        span,
        op,
        support: args.iter().fold(Support::None, |support, arg| support.union(arg.support())),
        tree_size: args.iter().fold(1, |size, arg| size.saturating_add(arg.tree_size())),
        width: width as u8,
        arity: args.len() as u8,
        args: std::array::from_fn(|index| args.get(index).cloned().unwrap_or(Term::bool(false))),
        truth_table: OnceLock::new(),
    })
}

#[cold]
pub(super) fn wide_constant(width: u32, bits: u128) -> Term {
    let mut hash = Fingerprint::new();
    (width, bits).hash(&mut hash);
    Term(Repr::Node(allocate(hash.value(), Op::Const, width, Span::point(bits), &[])))
}

/// The term for `op` as it stands, or a constant if it can have only one value.
pub(super) fn make(op: Op, width: u32, args: &[Term]) -> Term {
    let operand_width = args[0].width();
    if args.iter().all(|arg| arg.as_const().is_some()) {
        let values = std::array::from_fn(|index| args.get(index).and_then(Term::as_const).unwrap_or(0));
        return Term::constant(width, eval::apply(&op, width, operand_width, values));
    }
    MADE.set(MADE.get() + 1);
    let mut hash = Fingerprint::new();
    op.hash(&mut hash);
    hash.write_u128(width.into());
    for arg in args {
        hash.write_u128(arg.fingerprint());
    }
    TABLE.with_borrow_mut(|table| {
        if let Some(node) = table.nodes.get(&hash.value()) {
            return Term(Repr::Node(Arc::clone(node)));
        }
        let spans = std::array::from_fn(|index| args.get(index).map_or(Span::point(0), Term::span));
        let span = Span::of(&op, width, operand_width, spans);
        if let Some(value) = span.as_point() {
            return Term::constant(width, value);
        }
        let node = allocate(hash.value(), op, width, span, args);
        table.insert(&node);
        Term(Repr::Node(node))
    })
}

impl Term {
    /// For a condition on one variable of at most 8 bits: bit `n` says whether it holds at the value `n`.
    pub(crate) fn truth_table(&self) -> [u64; 4] {
        match &self.0 {
            Repr::Node(node) => *node.truth_table.get_or_init(|| self.tabulate()),
            _ => self.tabulate(),
        }
    }

    fn tabulate(&self) -> [u64; 4] {
        let Support::One(var) = self.support() else {
            return [0; 4];
        };
        if let (Op::Not, [opposite]) = self.parts()
            && var.width() == 8
        {
            return opposite.truth_table().map(|word| !word);
        }
        let mut table = [0; 4];
        let mut set = |value: u128| table[(value / 64) as usize] |= 1 << (value % 64);
        if let (Op::Eq, [a, b]) = self.parts()
            && let (Some(_), Some(value)) = (a.as_var(), b.as_const())
        {
            set(value);
        } else {
            let tape = Tape::new([self]);
            let mut values = Vec::new();
            for value in 0..1 << var.width() {
                tape.run(&|_| value, &mut values);
                if values[tape.roots()[0]] != 0 {
                    set(value);
                }
            }
        }
        table
    }
}

#[cfg(test)]
impl Term {
    /// `op` exactly as written, to compare the simplified term with.
    pub(crate) fn unsimplified(op: Op, width: u32, args: &[Self]) -> Self {
        let mut hash = Fingerprint::new();
        ("unsimplified", &op, width, args).hash(&mut hash);
        Self(Repr::Node(allocate(hash.value(), op, width, Span::full(width), args)))
    }
}
