//! Instructions. Calls of `llvm.dbg.*` are not among them: see [`crate::Body::variables`].

use crate::{BlockId, Location, Operand, Register, TypeId};

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub result: Option<Register>,
    /// The type of the result, or `void`.
    pub ty: TypeId,
    pub op: Op,
    pub location: Option<Location>,
    /// A sanitizer added this (`!nosanitize`), so a branch on it is no decision of the user's code.
    pub sanitizer: bool,
    /// Of a load or a store.
    pub volatile: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// `no_signed_wrap` marks C's signed arithmetic, whose overflow is undefined.
    Binary {
        op: BinaryOp,
        left: Operand,
        right: Operand,
        no_signed_wrap: bool,
    },
    FloatNegate(Operand),
    IntCompare {
        predicate: IntPredicate,
        left: Operand,
        right: Operand,
    },
    FloatCompare {
        predicate: FloatPredicate,
        left: Operand,
        right: Operand,
    },
    Cast {
        op: CastOp,
        value: Operand,
    },
    Select {
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    Phi(Vec<(BlockId, Operand)>),
    Freeze(Operand),
    /// Without `count`, one element.
    Alloca {
        element: TypeId,
        count: Option<Operand>,
        align: u64,
    },
    /// Volatile and atomic loads too.
    Load {
        pointer: Operand,
    },
    Store {
        value: Operand,
        pointer: Operand,
    },
    /// `getelementptr`: `base + offset + Σ sign_extend(index) × stride`, all in bytes.
    Offset {
        base: Operand,
        offset: i64,
        scaled: Vec<(Operand, i64)>,
    },
    /// `offset` is where the part would be, in bytes, were the aggregate in memory.
    ExtractValue {
        aggregate: Operand,
        offset: u64,
    },
    InsertValue {
        aggregate: Operand,
        value: Operand,
        offset: u64,
    },
    ExtractElement {
        vector: Operand,
        index: Operand,
    },
    InsertElement {
        vector: Operand,
        value: Operand,
        index: Operand,
    },
    ShuffleVector {
        left: Operand,
        right: Operand,
        mask: Operand,
    },
    /// Intrinsics are calls of declared functions whose names start with `llvm.`.
    Call(Call),
    /// Only targets other than x86-64 and 64-bit Arm Linux use this instruction.
    VaArg {
        list: Operand,
    },
    /// Gives the old value.
    AtomicUpdate {
        op: AtomicOp,
        pointer: Operand,
        value: Operand,
    },
    /// Gives `{ old value, i1 exchanged }`.
    CompareExchange {
        pointer: Operand,
        expected: Operand,
        replacement: Operand,
    },
    Fence,
    /// An operand in memory has its type in [`Argument::by_value`]. The jump of an `asm goto` follows it.
    InlineAssembly {
        template: String,
        /// As LLVM writes them, such as `=r,0,~{flags}`.
        constraints: String,
        arguments: Vec<Argument>,
    },
    /// The last instruction of each block, and only that one.
    Terminator(Terminator),
}

impl Op {
    /// A call's callee comes first, and a store's value before its pointer.
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::FloatNegate(only)
            | Self::Freeze(only)
            | Self::Cast { value: only, .. }
            | Self::Load { pointer: only }
            | Self::ExtractValue { aggregate: only, .. }
            | Self::VaArg { list: only }
            | Self::Terminator(
                Terminator::Branch { condition: only, .. }
                | Terminator::Switch { value: only, .. }
                | Terminator::IndirectJump { address: only, .. },
            ) => vec![only],
            Self::Binary { left, right, .. }
            | Self::IntCompare { left, right, .. }
            | Self::FloatCompare { left, right, .. }
            | Self::Store { value: left, pointer: right }
            | Self::InsertValue { aggregate: left, value: right, .. }
            | Self::ExtractElement { vector: left, index: right }
            | Self::AtomicUpdate { pointer: left, value: right, .. } => vec![left, right],
            Self::Select { condition: first, if_true: second, if_false: third }
            | Self::InsertElement { vector: first, value: second, index: third }
            | Self::ShuffleVector { left: first, right: second, mask: third }
            | Self::CompareExchange { pointer: first, expected: second, replacement: third } => {
                vec![first, second, third]
            }
            Self::Alloca { count: optional, .. } | Self::Terminator(Terminator::Return(optional)) => {
                optional.iter().collect()
            }
            Self::Phi(sources) => sources.iter().map(|source| &source.1).collect(),
            Self::Offset { base, scaled, .. } => {
                [base].into_iter().chain(scaled.iter().map(|index| &index.0)).collect()
            }
            Self::Call(call) => [&call.callee]
                .into_iter()
                .chain(call.arguments.iter().map(|argument| &argument.operand))
                .collect(),
            Self::InlineAssembly { arguments, .. } => {
                arguments.iter().map(|argument| &argument.operand).collect()
            }
            Self::Fence | Self::Terminator(Terminator::Jump(_) | Terminator::Unreachable) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Terminator {
    Return(Option<Operand>),
    Jump(BlockId),
    Branch {
        condition: Operand,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// The case values are zero-extended.
    Switch {
        value: Operand,
        default: BlockId,
        cases: Vec<(u128, BlockId)>,
    },
    IndirectJump {
        address: Operand,
        targets: Vec<BlockId>,
    },
    Unreachable,
}

impl Terminator {
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Return(_) | Self::Unreachable => Vec::new(),
            Self::Jump(target) => vec![*target],
            Self::Branch { if_true, if_false, .. } => vec![*if_true, *if_false],
            Self::Switch { default, cases, .. } => {
                cases.iter().map(|case| case.1).chain([*default]).collect()
            }
            Self::IndirectJump { targets, .. } => targets.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// A direct call's callee is a [`crate::Constant::Address`].
    pub callee: Operand,
    pub arguments: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub operand: Operand,
    /// The callee gets its own copy of what the pointer points to, which has this type.
    pub by_value: Option<TypeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

/// The outcomes of a comparison for which the predicate holds: `une` is all but `equal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::struct_excessive_bools, reason = "all sixteen combinations are predicates")]
pub struct FloatPredicate {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
    pub unordered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    /// `addrspacecast` too.
    Bitcast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    Binary(BinaryOp),
    Nand,
    /// Keeps the old value if `old PREDICATE value`, else stores the new: `max`, `umin` and so on.
    Keep(IntPredicate),
}
