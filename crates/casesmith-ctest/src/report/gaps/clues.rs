//! What a condition depends on, as far as its own function shows.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::symbol_of;
use casesmith_cplan::names;
use casesmith_llvm::{BlockId, Body, FunctionId, Instruction, Op, Operand, Register, Symbol, TypeId};

use crate::pipeline::Project;

/// A number beyond every character, and so more likely a size or a count.
const LARGE: u128 = 256;
const MOST_STEPS: usize = 40;

/// From the most telling to the least.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    Allocation(String),
    /// The result of a function that the tests define.
    Fake(String),
    Callback,
    Limit(u128),
    Library(String),
    /// The result of one of the user's functions, and whether that allocates.
    Callee(String, bool),
    Global(String),
    NullParameter(String),
    /// A character, which as a rule comes from the input.
    Byte,
    /// A field of what this variable points to.
    State(String),
    Parameter(String),
}

pub struct Slicer<'a> {
    project: &'a Project,
    function: FunctionId,
    body: &'a Body,
    /// In the order of the blocks.
    steps: Vec<(BlockId, &'a Instruction)>,
    makers: BTreeMap<Register, usize>,
}

impl<'a> Slicer<'a> {
    pub fn new(project: &'a Project, function: FunctionId, body: &'a Body) -> Self {
        let blocks = (0..).map(BlockId).zip(&body.blocks);
        let steps: Vec<_> =
            blocks.flat_map(|(id, block)| block.instructions.iter().map(move |step| (id, step))).collect();
        let makers =
            steps.iter().enumerate().filter_map(|(index, (_, step))| Some((step.result?, index))).collect();
        Self { project, function, body, steps, makers }
    }

    fn maker(&self, operand: &Operand) -> Option<usize> {
        self.makers.get(&operand.register()?).copied()
    }

    fn variable(&self, pointer: &Operand) -> Option<&'a str> {
        let variable =
            self.body.variables.iter().find(|(register, _)| Some(*register) == pointer.register())?;
        Some(&variable.1.name)
    }

    /// The variable from which an address starts, and whether the way leads to a field.
    fn root(&self, mut pointer: &'a Operand) -> Option<(&'a str, bool)> {
        let mut is_field = false;
        while self.variable(pointer).is_none() {
            pointer = match &self.steps[self.maker(pointer)?].1.op {
                Op::Offset { base, scaled, .. } => {
                    is_field |= scaled.is_empty();
                    base
                }
                Op::Load { pointer } | Op::Cast { value: pointer, .. } => pointer,
                _ => return None,
            };
        }
        Some((self.variable(pointer)?, is_field))
    }

    fn is_parameter(&self, name: &str) -> bool {
        let source = self.project.module()[self.function].source.iter();
        source.flat_map(|source| &source.parameters).any(|parameter| parameter.name == name)
    }

    fn of_call(&self, callee: &Operand, gives: TypeId) -> Option<Clue> {
        let Some(Symbol::Function(id)) = symbol_of(callee) else { return Some(Clue::Callback) };
        let (module, name) = (self.project.module(), self.project.module()[id].name.clone());
        let allocates = || {
            self.project.graph.reach([id]).functions.iter().any(|&it| names::is_allocator(&module[it].name))
        };
        Some(match module[id].body() {
            _ if name.starts_with("llvm.") || name.starts_with("__ctype") => return None,
            _ if gives == TypeId::POINTER && names::is_allocator(&name) => Clue::Allocation(name),
            _ if self.project.program.is_stub(id) => Clue::Fake(name),
            None => Clue::Library(name.replace("__errno_location", "errno")),
            Some(_) => Clue::Callee(name, allocates()),
        })
    }

    /// For the decision that ends a block.
    pub fn clues(&self, block: BlockId) -> BTreeSet<Clue> {
        let (mut clues, mut seen, mut is_null_test) = (BTreeSet::new(), BTreeSet::new(), false);
        let mut open: Vec<_> = self.steps.iter().rposition(|step| step.0 == block).into_iter().collect();
        while let Some(index) = open.pop().filter(|_| seen.len() < MOST_STEPS) {
            if !seen.insert(index) {
                continue;
            }
            let step = self.steps[index].1;
            let stores = self.steps[..index].iter().rev().filter_map(|(block, step)| match &step.op {
                Op::Store { value, pointer } => Some((*block, value, pointer)),
                _ => None,
            });
            let is_of_field = matches!(&step.op, Op::Load { pointer } if self.maker(pointer).is_some_and(|it| {
                matches!(&self.steps[it].1.op, Op::Offset { scaled, .. } if scaled.is_empty())
            }));
            clues.extend(
                (step.ty == TypeId::I8 && matches!(step.op, Op::Load { .. }) && !is_of_field)
                    .then_some(Clue::Byte),
            );
            match &step.op {
                Op::Call(call) => clues.extend(self.of_call(&call.callee, step.ty)),
                Op::Load { pointer } if self.variable(pointer).is_some() => {
                    let stored = stores
                        .filter(|store| store.2 == pointer)
                        .map(|store| self.maker(store.1))
                        .next()
                        .flatten();
                    let name =
                        self.variable(pointer).filter(|name| stored.is_none() && self.is_parameter(name));
                    let is_null = is_null_test && step.ty == TypeId::POINTER;
                    clues.extend(name.map(
                        |name| if is_null { Clue::NullParameter } else { Clue::Parameter }(name.into()),
                    ));
                    open.extend(stored);
                }
                Op::Load { pointer } => {
                    // As in `list->items = malloc(size); if (!list->items)`.
                    let stored =
                        stores.take_while(|store| store.0 == block).filter_map(|store| self.maker(store.1));
                    open.extend(
                        stored
                            .filter(|&it| is_null_test && matches!(self.steps[it].1.op, Op::Call(_)))
                            .take(1),
                    );
                    match (symbol_of(pointer), self.root(pointer)) {
                        (Some(Symbol::Global(id)), _) if !self.project.module()[id].is_constant => {
                            clues.insert(Clue::Global(self.project.module()[id].name.clone()));
                        }
                        (_, Some((name, true))) => _ = clues.insert(Clue::State(name.into())),
                        (_, Some((name, false))) if self.is_parameter(name) => {
                            _ = clues.insert(Clue::Parameter(name.into()));
                        }
                        _ => open.extend(self.maker(pointer)),
                    }
                }
                op => {
                    if let Op::IntCompare { left, right, .. } = op {
                        is_null_test |= left.ty == TypeId::POINTER && right.integer() == Some(0);
                        let is_size = |number: &u128| {
                            left.ty == TypeId::I64 && (LARGE..u128::from(u64::MAX - 1)).contains(number)
                        };
                        clues.extend(right.integer().or(left.integer()).filter(is_size).map(Clue::Limit));
                    }
                    open.extend(op.operands().into_iter().filter_map(|operand| self.maker(operand)));
                }
            }
        }
        clues
    }
}
