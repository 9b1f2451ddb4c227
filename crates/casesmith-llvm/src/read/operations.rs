//! Reads what follows an opcode.

use super::body::Scope;
use super::cursor::{Cursor, Token};
use super::{Reader, Result};
use crate::{
    Argument, AtomicOp, BinaryOp, Call, CastOp, Constant, FloatPredicate, IntPredicate, Op, Operand,
    Terminator, Type, TypeId, Value,
};

/// Promises to the optimiser, and orderings that mean nothing to one thread.
const FLAGS: [&str; 19] = [
    "nuw", "nsw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds", "volatile", "atomic", "weak",
    "fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc",
];

type Typed = (TypeId, Op);

/// Whether the opcode may also make a constant expression.
pub fn is_pure(opcode: &str) -> bool {
    matches!(opcode, "getelementptr" | "icmp" | "fcmp" | "select")
        || binary_op(opcode).is_some()
        || cast_op(opcode).is_some()
}

impl<'a> Reader<'a, '_> {
    pub fn operation(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Typed> {
        cursor.skip_words(&["tail", "musttail", "notail"]);
        let opcode = cursor.word("an instruction", Some)?;
        if is_pure(opcode) {
            return self.pure_operation(opcode, cursor, scope, false);
        }
        cursor.skip_words(&FLAGS);
        Ok(match opcode {
            "call" | "callbr" | "invoke" => self.call(cursor, scope)?,
            "alloca" => (TypeId::POINTER, self.alloca(cursor, scope)?),
            "load" => {
                let ty = self.ty(cursor)?;
                cursor.expect(b',')?;
                (ty, Op::Load { pointer: self.operand(cursor, scope)? })
            }
            "store" => {
                let [value, pointer] = self.operands(cursor, scope)?;
                (TypeId::VOID, Op::Store { value, pointer })
            }
            "fneg" | "freeze" => {
                let value = self.operand(cursor, scope)?;
                (value.ty, if opcode == "fneg" { Op::FloatNegate(value) } else { Op::Freeze(value) })
            }
            "phi" => self.phi(cursor, scope)?,
            "va_arg" => {
                let list = self.operand(cursor, scope)?;
                cursor.expect(b',')?;
                (self.ty(cursor)?, Op::VaArg { list })
            }
            "atomicrmw" => {
                let op = cursor.word("an atomic operation", atomic_op)?;
                let [pointer, value] = self.operands(cursor, scope)?;
                (value.ty, Op::AtomicUpdate { op, pointer, value })
            }
            "cmpxchg" => {
                let [pointer, expected, replacement] = self.operands(cursor, scope)?;
                let pair = Type::Struct { fields: vec![expected.ty, TypeId::I1], packed: false };
                (self.module.types.intern(pair), Op::CompareExchange { pointer, expected, replacement })
            }
            // C throws nothing, so no path comes here.
            "landingpad" => {
                let ty = self.ty(cursor)?;
                cursor.skip_newlines();
                (ty, Op::Freeze(Operand { ty, value: Value::Constant(Constant::Undefined) }))
            }
            "fence" => (TypeId::VOID, Op::Fence),
            "extractvalue" | "insertvalue" => self.aggregate_operation(opcode, cursor, scope)?,
            "extractelement" | "insertelement" | "shufflevector" => {
                self.vector_operation(opcode, cursor, scope)?
            }
            _ => (TypeId::VOID, Op::Terminator(self.terminator(opcode, cursor, scope)?)),
        })
    }

    /// In a constant expression the operands are in parentheses, and each has its type.
    pub fn pure_operation(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
        constant: bool,
    ) -> Result<Typed> {
        let mut no_signed_wrap = false;
        while let Token::Word(flag) = cursor.peek()
            && FLAGS.contains(&flag)
        {
            no_signed_wrap |= cursor.next() == Token::Word("nsw");
        }
        let int_predicate =
            (opcode == "icmp").then(|| cursor.word("a predicate", int_predicate)).transpose()?;
        let float_predicate =
            (opcode == "fcmp").then(|| cursor.word("a predicate", float_predicate)).transpose()?;
        if constant {
            cursor.expect(b'(')?;
        }
        let typed = if opcode == "getelementptr" {
            (TypeId::POINTER, self.offset(cursor, scope)?)
        } else if opcode == "select" {
            let [condition, if_true, if_false] = self.operands(cursor, scope)?;
            (if_true.ty, Op::Select { condition, if_true, if_false })
        } else if let Some(op) = cast_op(opcode) {
            let value = self.operand(cursor, scope)?;
            cursor.expect_word("to")?;
            (self.ty(cursor)?, Op::Cast { op, value })
        } else {
            let left = self.operand(cursor, scope)?;
            cursor.expect(b',')?;
            let right =
                if constant { self.operand(cursor, scope)? } else { self.value(cursor, scope, left.ty)? };
            match (binary_op(opcode), int_predicate, float_predicate) {
                (Some(op), ..) => (left.ty, Op::Binary { op, left, right, no_signed_wrap }),
                (_, Some(predicate), _) => {
                    (self.truth_type(left.ty), Op::IntCompare { predicate, left, right })
                }
                (.., Some(predicate)) => {
                    (self.truth_type(left.ty), Op::FloatCompare { predicate, left, right })
                }
                _ => return Err(cursor.error(format!("unknown instruction `{opcode}`"))),
            }
        };
        if constant {
            cursor.expect(b')')?;
        }
        Ok(typed)
    }

    fn operands<const N: usize>(
        &mut self,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
    ) -> Result<[Operand; N]> {
        let mut operands =
            [const { Operand { ty: TypeId::VOID, value: Value::Constant(Constant::Undefined) } }; N];
        for (index, operand) in operands.iter_mut().enumerate() {
            if index > 0 {
                cursor.expect(b',')?;
            }
            *operand = self.operand(cursor, scope)?;
        }
        Ok(operands)
    }

    fn truth_type(&mut self, compared: TypeId) -> TypeId {
        match self.module.types[compared] {
            Type::Vector { length, .. } => {
                self.module.types.intern(Type::Vector { element: TypeId::I1, length })
            }
            _ => TypeId::I1,
        }
    }

    fn offset(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Op> {
        let source = self.ty(cursor)?;
        cursor.expect(b',')?;
        let base = self.operand(cursor, scope)?;
        let (mut offset, mut scaled) = (0_i64, Vec::new());
        // The first index steps over whole values of the source type.
        let mut current = self.module.types.intern(Type::Array { element: source, length: 0 });
        while more_operands(cursor) {
            let index = self.operand(cursor, scope)?;
            let types = &self.module.types;
            let (&Type::Int(bits), TypeId::POINTER) = (&types[index.ty], base.ty) else {
                return Err(cursor.error("vectors of addresses are not supported"));
            };
            let known = match index.value {
                Value::Constant(Constant::Int(value)) => {
                    Some(((value << (128 - bits)) as i128 >> (128 - bits)) as i64)
                }
                _ => None,
            };
            if let Type::Array { element, .. } | Type::Vector { element, .. } = types[current] {
                let stride = types.size_of(element) as i64;
                match known {
                    Some(known) => offset = offset.wrapping_add(known.wrapping_mul(stride)),
                    None => scaled.push((index, stride)),
                }
                current = element;
            } else {
                let field = known.and_then(|field| types.part_of(current, field as u64));
                let (field, start) = field.ok_or_else(|| cursor.error("the type has no such field"))?;
                (current, offset) = (field, offset.wrapping_add(start as i64));
            }
        }
        Ok(Op::Offset { base, offset, scaled })
    }

    fn alloca(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Op> {
        let element = self.ty(cursor)?;
        let (mut count, mut align) = (None, self.module.types.align_of(element));
        while more_operands(cursor) {
            if cursor.eat_word("align") {
                align = cursor.number()?;
            } else {
                count = Some(self.operand(cursor, scope)?);
            }
        }
        Ok(Op::Alloca { element, count, align })
    }

    fn phi(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Typed> {
        let ty = self.ty(cursor)?;
        let mut sources = Vec::new();
        while cursor.eat(b'[') {
            let value = self.value(cursor, scope, ty)?;
            cursor.expect(b',')?;
            sources.push((scope.labels.block(cursor)?, value));
            cursor.expect(b']')?;
            more_operands(cursor);
        }
        Ok((ty, Op::Phi(sources)))
    }

    fn aggregate_operation(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
    ) -> Result<Typed> {
        let aggregate = self.operand(cursor, scope)?;
        let mut value = None;
        if opcode == "insertvalue" {
            cursor.expect(b',')?;
            value = Some(self.operand(cursor, scope)?);
        }
        let (mut ty, mut offset) = (aggregate.ty, 0_u64);
        while more_operands(cursor) {
            let part = self.module.types.part_of(ty, cursor.number()?);
            let (part, start) = part.ok_or_else(|| cursor.error("the type has no such field"))?;
            (ty, offset) = (part, offset.saturating_add(start));
        }
        Ok(match value {
            Some(value) => (aggregate.ty, Op::InsertValue { aggregate, value, offset }),
            None => (ty, Op::ExtractValue { aggregate, offset }),
        })
    }

    fn vector_operation(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
    ) -> Result<Typed> {
        let [vector, second] = self.operands(cursor, scope)?;
        let Type::Vector { element, .. } = self.module.types[vector.ty] else {
            return Err(cursor.error(format!("`{opcode}` needs a vector")));
        };
        if opcode == "extractelement" {
            return Ok((element, Op::ExtractElement { vector, index: second }));
        }
        cursor.expect(b',')?;
        let third = self.operand(cursor, scope)?;
        match self.module.types[third.ty] {
            Type::Vector { length, .. } => {
                let ty = self.module.types.intern(Type::Vector { element, length });
                Ok((ty, Op::ShuffleVector { left: vector, right: second, mask: third }))
            }
            _ => Ok((vector.ty, Op::InsertElement { vector, value: second, index: third })),
        }
    }

    fn call(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Typed> {
        let ty = self.result_type(cursor)?.ty;
        if cursor.peek() == Token::Mark(b'(') {
            self.parameter_list(cursor)?;
        }
        if cursor.eat_word("asm") {
            cursor.skip_words(&["sideeffect", "alignstack", "inteldialect", "unwind"]);
            let template = super::cursor::unescape_name(cursor.text()?);
            cursor.expect(b',')?;
            let constraints = cursor.text()?.to_owned();
            let arguments = self.arguments(cursor, scope)?;
            return Ok((ty, Op::InlineAssembly { template, constraints, arguments }));
        }
        let callee = self.value(cursor, scope, TypeId::POINTER)?;
        Ok((ty, Op::Call(Call { callee, arguments: self.arguments(cursor, scope)? })))
    }

    fn arguments(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Vec<Argument>> {
        cursor.expect(b'(')?;
        cursor.list(b')', |cursor| {
            let parameter = self.parameter_type(cursor)?;
            let operand = self.value(cursor, scope, parameter.ty)?;
            Ok(Argument { operand, by_value: parameter.by_value })
        })
    }

    fn terminator(
        &mut self,
        opcode: &str,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
    ) -> Result<Terminator> {
        Ok(match opcode {
            "unreachable" | "resume" => Terminator::Unreachable,
            "ret" if cursor.eat_word("void") => Terminator::Return(None),
            "ret" => Terminator::Return(Some(self.operand(cursor, scope)?)),
            "br" if cursor.peek() == Token::Word("label") => Terminator::Jump(scope.labels.target(cursor)?),
            "br" => {
                let condition = self.operand(cursor, scope)?;
                let if_true = scope.labels.next_target(cursor)?;
                Terminator::Branch { condition, if_true, if_false: scope.labels.next_target(cursor)? }
            }
            "switch" => {
                let value = self.operand(cursor, scope)?;
                let (default, mut cases) = (scope.labels.next_target(cursor)?, Vec::new());
                cursor.expect(b'[')?;
                cursor.skip_newlines();
                while !cursor.eat(b']') {
                    let Value::Constant(Constant::Int(case)) = self.operand(cursor, scope)?.value else {
                        return Err(cursor.error("a case must be an integer"));
                    };
                    cases.push((case, scope.labels.next_target(cursor)?));
                    cursor.skip_newlines();
                }
                Terminator::Switch { value, default, cases }
            }
            "indirectbr" => {
                let address = self.operand(cursor, scope)?;
                cursor.expect(b',')?;
                cursor.expect(b'[')?;
                Terminator::IndirectJump {
                    address,
                    targets: cursor.list(b']', |cursor| scope.labels.target(cursor))?,
                }
            }
            _ => return Err(cursor.error(format!("unknown instruction `{opcode}`"))),
        })
    }
}

/// Takes a comma, unless it starts the metadata at the end of the line.
fn more_operands(cursor: &mut Cursor) -> bool {
    cursor.peek() == Token::Mark(b',') && !matches!(cursor.peek_second(), Token::Meta(_)) && cursor.eat(b',')
}

fn binary_op(opcode: &str) -> Option<BinaryOp> {
    Some(match opcode {
        "add" => BinaryOp::Add,
        "sub" => BinaryOp::Sub,
        "mul" => BinaryOp::Mul,
        "udiv" => BinaryOp::UDiv,
        "sdiv" => BinaryOp::SDiv,
        "urem" => BinaryOp::URem,
        "srem" => BinaryOp::SRem,
        "shl" => BinaryOp::Shl,
        "lshr" => BinaryOp::LShr,
        "ashr" => BinaryOp::AShr,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "xor" => BinaryOp::Xor,
        "fadd" => BinaryOp::FAdd,
        "fsub" => BinaryOp::FSub,
        "fmul" => BinaryOp::FMul,
        "fdiv" => BinaryOp::FDiv,
        "frem" => BinaryOp::FRem,
        _ => return None,
    })
}

fn cast_op(opcode: &str) -> Option<CastOp> {
    Some(match opcode {
        "trunc" => CastOp::Trunc,
        "zext" => CastOp::ZExt,
        "sext" => CastOp::SExt,
        "fptrunc" => CastOp::FpTrunc,
        "fpext" => CastOp::FpExt,
        "fptoui" => CastOp::FpToUi,
        "fptosi" => CastOp::FpToSi,
        "uitofp" => CastOp::UiToFp,
        "sitofp" => CastOp::SiToFp,
        "ptrtoint" | "ptrtoaddr" => CastOp::PtrToInt,
        "inttoptr" => CastOp::IntToPtr,
        "bitcast" | "addrspacecast" => CastOp::Bitcast,
        _ => return None,
    })
}

fn atomic_op(word: &str) -> Option<AtomicOp> {
    Some(match word {
        "xchg" => AtomicOp::Exchange,
        "nand" => AtomicOp::Nand,
        "max" => AtomicOp::Keep(IntPredicate::Sgt),
        "min" => AtomicOp::Keep(IntPredicate::Slt),
        "umax" => AtomicOp::Keep(IntPredicate::Ugt),
        "umin" => AtomicOp::Keep(IntPredicate::Ult),
        _ => AtomicOp::Binary(binary_op(word)?),
    })
}

fn int_predicate(word: &str) -> Option<IntPredicate> {
    Some(match word {
        "eq" => IntPredicate::Eq,
        "ne" => IntPredicate::Ne,
        "ugt" => IntPredicate::Ugt,
        "uge" => IntPredicate::Uge,
        "ult" => IntPredicate::Ult,
        "ule" => IntPredicate::Ule,
        "sgt" => IntPredicate::Sgt,
        "sge" => IntPredicate::Sge,
        "slt" => IntPredicate::Slt,
        "sle" => IntPredicate::Sle,
        _ => return None,
    })
}

fn float_predicate(word: &str) -> Option<FloatPredicate> {
    // A predicate's place in this list is its four outcomes as bits.
    const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
        "une", "true",
    ];
    let bits = NAMES.iter().position(|&name| name == word)?;
    Some(FloatPredicate {
        equal: bits & 1 != 0,
        greater: bits & 2 != 0,
        less: bits & 4 != 0,
        unordered: bits & 8 != 0,
    })
}
