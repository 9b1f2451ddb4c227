//! Reads the blocks of a function.

use rustc_hash::FxHashMap;

use super::cursor::{Cursor, Span, Token};
use super::types::NamedParameter;
use super::{Reader, Result};
use crate::{
    Block, BlockId, Body, Constant, Instruction, Op, Operand, Register, Terminator, TypeId, Value, Variable,
};

/// The block that each label of a function names.
#[derive(Default)]
pub struct Labels<'a> {
    blocks: FxHashMap<&'a str, BlockId>,
    /// An entry block without a label takes the number after those of the parameters.
    entry_number: Option<usize>,
}

impl<'a> Labels<'a> {
    pub fn of(function: Span<'a>) -> Self {
        let mut labels = Self::default();
        let mut count = 0;
        for line in function.text.lines().skip(1).filter(|line| !line.is_empty() && !line.starts_with(';')) {
            if !line.starts_with(' ') {
                labels
                    .blocks
                    .insert(line.split(':').next().unwrap_or(line).trim_matches('"'), BlockId(count));
                count += 1;
            }
            count = count.max(1);
        }
        labels
    }

    /// Reads `%name`.
    pub fn block(&self, cursor: &mut Cursor) -> Result<BlockId> {
        let name = cursor.local()?;
        let entry = || (self.entry_number == Some(name.parse().ok()?)).then_some(BlockId(0));
        self.blocks
            .get(name)
            .copied()
            .or_else(entry)
            .ok_or_else(|| cursor.error(format!("no block is named `%{name}`")))
    }

    /// Reads `label %name`.
    pub fn target(&self, cursor: &mut Cursor) -> Result<BlockId> {
        cursor.expect_word("label")?;
        self.block(cursor)
    }

    /// Reads `, label %name`.
    pub fn next_target(&self, cursor: &mut Cursor) -> Result<BlockId> {
        cursor.expect(b',')?;
        self.target(cursor)
    }
}

/// The local names of a function. A register is numbered when first named, which may be before it is set.
#[derive(Default)]
pub struct Scope<'a> {
    pub labels: Labels<'a>,
    registers: FxHashMap<&'a str, Register>,
    states: Vec<(&'a str, bool)>,
}

impl<'a> Scope<'a> {
    pub fn register(&mut self, name: &'a str) -> Register {
        *self.registers.entry(name).or_insert_with(|| {
            self.states.push((name, false));
            Register(self.states.len() as u32 - 1)
        })
    }

    pub fn has_registers(&self) -> bool {
        !self.states.is_empty()
    }

    fn define(&mut self, name: &'a str, cursor: &Cursor) -> Result<Register> {
        let register = self.register(name);
        let was_set = std::mem::replace(&mut self.states[register.index()].1, true);
        if was_set { Err(cursor.error(format!("`%{name}` is set twice"))) } else { Ok(register) }
    }
}

impl<'a> Reader<'a, '_> {
    /// Reads from the line after the header. The names of the C parameters go to `c_parameters`.
    pub fn body(
        &mut self,
        cursor: &mut Cursor<'a>,
        span: Span<'a>,
        parameters: &[NamedParameter<'a>],
        subprogram: Option<u32>,
        c_parameters: &mut [Variable],
    ) -> Result<Body> {
        let mut scope = Scope { labels: Labels::of(span), ..Scope::default() };
        scope.labels.entry_number =
            Some(parameters.iter().filter(|(name, _)| name.parse::<u32>().is_ok()).count());
        for (name, _) in parameters {
            scope.define(name, cursor)?;
        }
        let (mut body, mut block) = (Body::default(), Block::default());
        let (mut inner_variables, mut places) = (Vec::new(), Vec::new());
        loop {
            cursor.skip_newlines();
            if cursor.peek() == Token::End {
                break;
            } else if is_debug_record(cursor) {
                if let Some((register, node)) = declared_variable(cursor)
                    && let Some(local) = self.local_variable(node)
                {
                    let own = local.argument.filter(|_| local.scope == subprogram);
                    if let Some(parameter) = own.and_then(|index| c_parameters.get_mut(index)) {
                        parameter.name.clone_from(&local.variable.name);
                    }
                    let inner = local.scope.filter(|_| local.scope != subprogram);
                    inner_variables.extend(inner.map(|inner| (scope.register(register), inner)));
                    body.variables.push((scope.register(register), local.variable));
                }
                trailer(cursor)?;
            } else if block.instructions.is_empty() && cursor.peek_second() == Token::Mark(b':') {
                cursor.next();
                cursor.next();
            } else {
                places.extend(self.instruction(cursor, &mut scope, &mut block)?);
                let ends_block =
                    block.instructions.last().is_some_and(|last| matches!(last.op, Op::Terminator(_)));
                if ends_block {
                    body.blocks.push(std::mem::take(&mut block));
                }
            }
        }
        let last_label = scope.labels.blocks.values().max().map_or(0, |last| last.index());
        if !block.instructions.is_empty() || last_label + 1 != body.blocks.len() {
            return Err(span.error_at(0, "a block lacks its label or its terminator"));
        }
        if let Some((name, _)) = scope.states.iter().find(|(_, is_set)| !is_set) {
            return Err(span.error_at(0, format!("`%{name}` is used and never set")));
        }
        body.register_count = scope.states.len() as u32;
        body.block_scopes = self.block_scopes(&inner_variables, places);
        Ok(body)
    }

    /// Adds an instruction to the block, and gives the node of its place. A call that jumps becomes two.
    fn instruction(
        &mut self,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
        block: &mut Block,
    ) -> Result<Option<u32>> {
        let mut result = None;
        if let Token::Local(name) = cursor.peek() {
            cursor.next();
            result = Some(scope.define(name, cursor)?);
            cursor.expect(b'=')?;
        }
        let jumps = matches!(cursor.peek(), Token::Word("callbr" | "invoke"));
        let volatile = cursor.peek_second() == Token::Word("volatile");
        let (ty, mut op) = self.operation(cursor, scope)?;
        let jump = jumps.then(|| jump_after(&mut op, cursor, &scope.labels)).transpose()?;
        let trailer = trailer(cursor)?;
        let (location, sanitizer) = (trailer.debug.and_then(|node| self.location(node)), trailer.sanitizer);
        block.instructions.push(Instruction { result, ty, op, location, sanitizer, volatile });
        block.instructions.extend(jump.map(|jump| Instruction {
            result: None,
            ty: TypeId::VOID,
            op: Op::Terminator(jump),
            location,
            sanitizer,
            volatile,
        }));
        Ok(trailer.debug)
    }
}

/// Reads where control goes after an `invoke` or an `asm goto`, from the next line.
fn jump_after(call: &mut Op, cursor: &mut Cursor, labels: &Labels) -> Result<Terminator> {
    trailer(cursor)?;
    cursor.skip_newlines();
    cursor.expect_word("to")?;
    let next = labels.target(cursor)?;
    let (Op::InlineAssembly { template, .. }, true) = (call, cursor.eat(b'[')) else {
        return Ok(Terminator::Jump(next));
    };
    let mut targets = cursor.list(b']', |cursor| labels.target(cursor))?;
    Ok(match (&template.split_whitespace().collect::<Vec<_>>()[..], &targets[..]) {
        _ if !template.contains(":l}") => Terminator::Jump(next),
        (["jmp" | "b", _], &[only]) => {
            template.clear();
            Terminator::Jump(only)
        }
        _ => {
            targets.push(next);
            let address = Operand { ty: TypeId::POINTER, value: Value::Constant(Constant::Undefined) };
            Terminator::IndirectJump { address, targets }
        }
    })
}

/// Debug records were calls of intrinsics until LLVM 19.
fn is_debug_record(cursor: &Cursor) -> bool {
    matches!(cursor.peek(), Token::Hash(_)) || cursor.rest().starts_with("call void @llvm.dbg.")
}

/// The first register and the first node of a debug record: where a variable lives, and which it is.
fn declared_variable<'a>(cursor: &mut Cursor<'a>) -> Option<(&'a str, u32)> {
    let (mut declares, mut register) = (false, None);
    while !cursor.at_line_end() {
        match cursor.next() {
            Token::Hash("dbg_declare") | Token::Global("llvm.dbg.declare") => declares = true,
            Token::Local(name) if declares => register = Some(name),
            Token::Meta(node) => return register.zip(node.parse().ok()),
            _ => {}
        }
    }
    None
}

/// What we use of the rest of a line.
#[derive(Default)]
pub struct Trailer<'a> {
    pub debug: Option<u32>,
    pub align: Option<u64>,
    pub attributes: Option<&'a str>,
    pub sanitizer: bool,
}

pub fn trailer<'a>(cursor: &mut Cursor<'a>) -> Result<Trailer<'a>> {
    let mut trailer = Trailer::default();
    while !cursor.at_line_end() {
        match cursor.next() {
            Token::Meta("dbg") => trailer.debug = Some(cursor.node()?),
            Token::Meta("nosanitize") => trailer.sanitizer = true,
            Token::Word("align") => trailer.align = Some(cursor.number()?),
            Token::Hash(group) => trailer.attributes = Some(group),
            _ => {}
        }
    }
    Ok(trailer)
}
