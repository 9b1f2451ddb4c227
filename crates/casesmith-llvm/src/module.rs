//! A linked program: its functions, its globals and their places in the source.

use std::ops::{Index, RangeInclusive};
use std::path::PathBuf;

use crate::{CTypeId, CTypes, Constant, Instruction, Op, Terminator, TypeId, Types, index_type};

index_type!(FunctionId);
index_type!(GlobalId);
index_type!(FileId);
index_type! {
    /// Block 0 is the entry.
    BlockId
}
index_type! {
    /// A function's registers are numbered densely, its parameters first.
    Register
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

/// A place in the C source. Lines start at 1, and column 0 means unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub file: FileId,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Such as `x86_64-pc-linux-gnu`.
    pub triple: String,
    pub types: Types,
    pub c_types: CTypes,
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    /// The source files and headers that locations name, as absolute paths.
    pub files: Vec<PathBuf>,
    /// The functions marked `__attribute__((constructor))`, in the order in which they run.
    pub constructors: Vec<FunctionId>,
    /// The other names that `__attribute__((alias))` gives functions.
    pub aliases: Vec<(String, FunctionId)>,
}

impl Module {
    /// The function of that name. A definition comes before a declaration, and a public one before a `static`.
    pub fn function_named(&self, name: &str) -> Option<FunctionId> {
        let named = self.function_ids().filter(|&id| self[id].name == name);
        named.min_by_key(|&id| (matches!(self[id].definition, Definition::External), self[id].is_static))
    }

    /// The function that has this name or this alias.
    pub fn function_called(&self, name: &str) -> Option<FunctionId> {
        let aliased = || self.aliases.iter().find(|alias| alias.0 == name).map(|alias| alias.1);
        self.function_named(name).or_else(aliased)
    }

    /// Whether it stands for a microcontroller's code. The header that adapts such code to the host says so.
    pub fn is_bare_metal(&self) -> bool {
        self.globals.iter().any(|global| global.name == "casesmith_bare_metal")
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.functions.len() as u32).map(FunctionId)
    }
}

impl Index<FunctionId> for Module {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions[id.index()]
    }
}

impl Index<GlobalId> for Module {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the attributes are independent")]
pub struct Function {
    /// The linker's name. Two `static` functions of different files may share one.
    pub name: String,
    pub is_static: bool,
    /// It is only declared, and weakly each time, so its address is null.
    pub is_weak: bool,
    /// Which of the IR texts defines it, or first declares it.
    pub unit: usize,
    pub returns: TypeId,
    /// After the ABI's lowering, so one C parameter may be none, one or two of these.
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    pub no_return: bool,
    pub definition: Definition,
    /// Clang describes only the functions that it defines.
    pub source: Option<SourceFunction>,
}

impl Function {
    pub fn body(&self) -> Option<&Body> {
        match &self.definition {
            Definition::Body(body) => Some(body),
            Definition::External | Definition::Unreadable(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Definition {
    /// Declared only.
    External,
    Body(Body),
    /// Defined with IR that the reader doesn't know. The rest of the module is sound.
    Unreadable(ReadError),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub ty: TypeId,
    /// `byval`: a pointer to the callee's own copy of a value of this type.
    pub by_value: Option<TypeId>,
    /// `sret`: a pointer to room for the result, which has this type.
    pub struct_return: Option<TypeId>,
}

/// A function as C sees it.
#[derive(Clone, Debug)]
pub struct SourceFunction {
    pub name: String,
    pub location: Location,
    pub returns: CTypeId,
    /// A parameter without a name has an empty one.
    pub parameters: Vec<Variable>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub ty: CTypeId,
    pub location: Option<Location>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub blocks: Vec<Block>,
    pub register_count: u32,
    /// The C variable, parameters included, that lives where each register points: an `alloca` or a `byval`.
    pub variables: Vec<(Register, Variable)>,
    /// For each variable that is declared in an inner block, the first and the last place in that block.
    pub block_scopes: Vec<(Register, RangeInclusive<Location>)>,
}

impl Body {
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// Never empty: the last is an [`Op::Terminator`].
    pub instructions: Vec<Instruction>,
}

impl Block {
    pub fn terminator(&self) -> &Terminator {
        match self.instructions.last().map(|last| &last.op) {
            Some(Op::Terminator(terminator)) => terminator,
            _ => &Terminator::Unreachable,
        }
    }
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the attributes are independent")]
pub struct Global {
    /// The linker's name, such as `count`, `next_id.last` for a `static` local, or `.str.3`.
    pub name: String,
    pub is_static: bool,
    /// It is only declared, and weakly each time, so its address is null.
    pub is_weak: bool,
    pub is_thread_local: bool,
    pub is_constant: bool,
    /// Which of the IR texts defines it, or first declares it.
    pub unit: usize,
    pub ty: TypeId,
    pub align: u64,
    /// `None` for a global that is only declared, and for an unreadable one.
    pub initializer: Option<Constant>,
    /// Why its definition could not be read. The functions that name it are unreadable too.
    pub unreadable: Option<ReadError>,
    /// `None` for what the compiler made, such as a string literal.
    pub variable: Option<Variable>,
    /// A `static` inside a function, which no other code can name.
    pub is_local: bool,
}

/// IR that the reader can't read, and its place in the IR text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column} of the IR: {message}")]
pub struct ReadError {
    pub line: u32,
    pub column: u32,
    pub message: String,
}
