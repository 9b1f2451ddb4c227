//! Reads operands and constants.

use super::body::{Labels, Scope};
use super::cursor::{Cursor, Token, unescape};
use super::operations::is_pure;
use super::outline::Kind;
use super::{Reader, Result};
use crate::{Constant, FloatKind, Op, Operand, Symbol, Type, TypeId, Value};

/// `splat` makes one operand for each lane.
const MOST_LANES: u64 = 1024;

impl<'a> Reader<'a, '_> {
    /// Reads a type and then a value of it.
    pub fn operand(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>) -> Result<Operand> {
        let ty = self.ty(cursor)?;
        self.value(cursor, scope, ty)
    }

    pub fn value(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>, ty: TypeId) -> Result<Operand> {
        let value = match cursor.peek() {
            Token::Local(_) => Value::Register(scope.register(cursor.local()?)),
            _ => Value::Constant(self.constant(cursor, ty)?),
        };
        Ok(Operand { ty, value })
    }

    pub fn constant(&mut self, cursor: &mut Cursor<'a>, ty: TypeId) -> Result<Constant> {
        let mut scope = Scope::default();
        let constant = cursor.nested(|cursor| self.constant_in(cursor, &mut scope, ty))?;
        if scope.has_registers() { Err(cursor.error("a constant names a register")) } else { Ok(constant) }
    }

    fn constant_in(
        &mut self,
        cursor: &mut Cursor<'a>,
        scope: &mut Scope<'a>,
        ty: TypeId,
    ) -> Result<Constant> {
        let word = match cursor.peek() {
            Token::Global(_) => return Ok(Constant::Address { symbol: self.symbol(cursor)?, offset: 0 }),
            Token::Mark(b'[' | b'{' | b'<') => return self.aggregate(cursor, scope, ty),
            _ => cursor.word("a value", Some)?,
        };
        Ok(match (word, &self.module.types[ty]) {
            ("null" | "zeroinitializer" | "none", _) => Constant::Zero,
            ("undef" | "poison", _) => Constant::Undefined,
            ("true" | "false", _) => Constant::Int((word == "true").into()),
            ("c", _) => Constant::Bytes(unescape(cursor.text()?)),
            ("blockaddress", _) => self.block_address(cursor)?,
            ("splat", &Type::Vector { length: length @ ..=MOST_LANES, element })
                if self.module.types.bits_of(element).is_some() =>
            {
                cursor.expect(b'(')?;
                let lane = self.operand(cursor, scope)?;
                cursor.expect(b')')?;
                if !matches!(lane.value, Value::Constant(Constant::Int(_) | Constant::Float(_))) {
                    return Err(cursor.error("`splat` is supported for numbers only"));
                }
                Constant::Aggregate(vec![lane; length as usize])
            }
            _ if is_pure(word) => fold(self.pure_operation(word, cursor, scope, true)?.1),
            (_, &Type::Int(bits)) => {
                let value = word.parse::<i128>().map(|value| value as u128).or_else(|_| word.parse());
                let value = value.map_err(|_| cursor.error(format!("`{word}` is not an integer")))?;
                Constant::Int(value & (u128::MAX >> (128 - bits)))
            }
            (_, &Type::Float(kind)) => Constant::Float(float(word, kind, cursor)?),
            _ => return Err(cursor.error(format!("unknown constant `{word}`"))),
        })
    }

    fn symbol(&self, cursor: &mut Cursor<'a>) -> Result<Symbol> {
        let name = cursor.global()?;
        let symbol = *self
            .unit
            .symbols
            .get(name)
            .ok_or_else(|| cursor.error(format!("nothing is named `@{name}`")))?;
        match symbol {
            Symbol::Global(id) => self.module[id].unreadable.clone().map_or(Ok(symbol), Err),
            Symbol::Function(_) => Ok(symbol),
        }
    }

    fn aggregate(&mut self, cursor: &mut Cursor<'a>, scope: &mut Scope<'a>, ty: TypeId) -> Result<Constant> {
        let opener = cursor.next();
        let packed = opener == Token::Mark(b'<') && cursor.eat(b'{');
        let close = match opener {
            Token::Mark(b'[') => b']',
            Token::Mark(b'<') if !packed => b'>',
            _ => b'}',
        };
        let parts = cursor.list(close, |cursor| {
            let ty = self.ty(cursor)?;
            Ok(Operand {
                ty,
                value: Value::Constant(cursor.nested(|cursor| self.constant_in(cursor, scope, ty))?),
            })
        })?;
        if packed {
            cursor.expect(b'>')?;
        }
        let part_type = |index: usize| self.module.types.part_of(ty, index as u64).map(|part| part.0);
        let fits = parts.iter().enumerate().all(|(index, part)| part_type(index) == Some(part.ty));
        if !fits || part_type(parts.len()).is_some() {
            return Err(cursor.error("the constant's parts don't match its type"));
        }
        Ok(Constant::Aggregate(parts))
    }

    fn block_address(&self, cursor: &mut Cursor<'a>) -> Result<Constant> {
        cursor.expect(b'(')?;
        let name = cursor.peek();
        let item = self
            .unit
            .outline
            .items
            .iter()
            .find(|item| item.kind == Kind::Function && Token::Global(item.name) == name);
        let (Symbol::Function(function), Some(item)) = (self.symbol(cursor)?, item) else {
            return Err(cursor.error("`blockaddress` needs a function"));
        };
        cursor.expect(b',')?;
        let block = Labels::of(item.span).block(cursor)?;
        cursor.expect(b')')?;
        Ok(Constant::BlockAddress { function, block })
    }
}

fn fold(op: Op) -> Constant {
    match op {
        Op::Offset {
            base: Operand { value: Value::Constant(Constant::Address { symbol, offset: start }), .. },
            offset,
            ref scaled,
        } if scaled.is_empty() => Constant::Address { symbol, offset: start.wrapping_add(offset) },
        op => Constant::Expression(Box::new(op)),
    }
}

fn float(word: &str, kind: FloatKind, cursor: &mut Cursor) -> Result<u128> {
    let hex = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let bits = if let Some(digits) = word.strip_prefix("0xL") {
        // The low half is written first.
        hex(digits).map(|bits| bits.rotate_left(64))
    } else if let Some(digits) =
        ["0xK", "0xH", "0xR", "f0x"].iter().find_map(|prefix| word.strip_prefix(prefix))
    {
        hex(digits)
    } else if let Some(digits) = word.strip_prefix("0x") {
        hex(digits).and_then(|bits| from_double(f64::from_bits(bits as u64), kind))
    } else if let Some(name @ ("qnan" | "nan" | "snan")) = word.strip_prefix(['+', '-']) {
        let mut payload = 0;
        if cursor.eat(b'(') {
            payload = cursor.word("a payload", |word| hex(word.strip_prefix("0x")?))?;
            cursor.expect(b')')?;
        }
        let sign = if word.starts_with('-') { -1.0 } else { 1.0 };
        let base = if name == "snan" { f64::INFINITY } else { f64::NAN };
        from_double(base.copysign(sign), kind).map(|bits| bits | payload)
    } else {
        word.parse().ok().and_then(|value| from_double(value, kind))
    };
    let bits =
        bits.ok_or_else(|| cursor.error(format!("can't read `{word}` as a float of {} bits", kind.bits())))?;
    Ok(bits & (u128::MAX >> (128 - kind.bits())))
}

/// LLVM writes a `float` as the `double` of the same value.
fn from_double(value: f64, kind: FloatKind) -> Option<u128> {
    let bits = value.to_bits();
    match kind {
        FloatKind::Double => Some(bits.into()),
        // A cast could change the payload.
        FloatKind::Single if value.is_nan() => {
            Some((bits >> 63 << 31 | 0x7f80_0000 | bits >> 29 & 0x7f_ffff).into())
        }
        FloatKind::Single => Some((value as f32).to_bits().into()),
        _ => None,
    }
}
