//! The control-flow graph of the whole program, for guiding the search and explaining what it missed.

use casesmith_llvm::{BlockId, Constant, FunctionId, Op, Symbol, Terminator, Value};

use super::Program;

/// The nodes are the blocks of all functions, and one more that stands for any call through a pointer.
pub(crate) struct Flow {
    first_block: Vec<u32>,
    /// Jumps, and calls into a function's first block.
    pub successors: Vec<Vec<u32>>,
    pub predecessors: Vec<Vec<u32>>,
    /// For each block, the returning blocks of the functions that it calls by name.
    pub returns_into: Vec<Vec<u32>>,
}

impl Flow {
    pub fn new(program: &Program) -> Self {
        let module = program.module();
        let (mut first_block, mut count) = (Vec::new(), 0);
        for function in &module.functions {
            first_block.push(count as u32);
            count += function.body().map_or(0, |body| body.blocks.len());
        }
        let lists = vec![Vec::new(); count + 1];
        let mut flow =
            Self { first_block, successors: lists.clone(), predecessors: lists.clone(), returns_into: lists };
        let mut pointed_to = Vec::new();
        for initializer in module.globals.iter().filter_map(|global| global.initializer.as_ref()) {
            pointed_to.extend(initializer.symbols());
        }
        for function in module.function_ids() {
            for (block, contents) in
                (0..).map(BlockId).zip(module[function].body().iter().flat_map(|body| &body.blocks))
            {
                let node = flow.node(function, block);
                for next in contents.terminator().successors() {
                    flow.link(node, flow.node(function, next));
                }
                for instruction in &contents.instructions {
                    let is_call = matches!(instruction.op, Op::Call(_));
                    for operand in instruction.op.operands().into_iter().skip(usize::from(is_call)) {
                        pointed_to.extend(operand.symbols());
                    }
                    if let Op::Call(call) = &instruction.op {
                        flow.link_call(program, node, call);
                    }
                }
            }
        }
        for symbol in pointed_to {
            if let Symbol::Function(function) = symbol
                && module[function].body().is_some()
            {
                flow.link(flow.any_pointer(), flow.node(function, BlockId(0)));
            }
        }
        flow
    }

    pub fn node(&self, function: FunctionId, block: BlockId) -> u32 {
        self.first_block[function.index()] + block.0
    }

    fn any_pointer(&self) -> u32 {
        self.successors.len() as u32 - 1
    }

    fn link(&mut self, from: u32, to: u32) {
        self.successors[from as usize].push(to);
        self.predecessors[to as usize].push(from);
    }

    fn link_call(&mut self, program: &Program, node: u32, call: &casesmith_llvm::Call) {
        let Value::Constant(Constant::Address { symbol: Symbol::Function(callee), .. }) = call.callee.value
        else {
            return self.link(node, self.any_pointer());
        };
        let function = &program.module()[callee];
        if let Some(body) = function.body() {
            self.link(node, self.node(callee, BlockId(0)));
            for (block, contents) in (0..).map(BlockId).zip(&body.blocks) {
                if matches!(contents.terminator(), Terminator::Return(_)) {
                    let exit = self.node(callee, block);
                    self.returns_into[node as usize].push(exit);
                }
            }
        } else if program.libc_spec(callee).is_some_and(crate::LibcSpec::calls_back) {
            self.link(node, self.any_pointer());
        }
    }
}
