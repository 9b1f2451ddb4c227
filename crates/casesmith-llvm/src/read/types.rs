//! Reads types, and the attributes that stand beside them.

use super::cursor::{Cursor, Token};
use super::{Reader, Result};
use crate::{FloatKind, Parameter, Type, TypeId};

/// The words that start a constant, and so end a list of attributes.
const CONSTANT_WORDS: [&str; 9] =
    ["true", "false", "null", "undef", "poison", "zeroinitializer", "c", "splat", "blockaddress"];

fn simple_type(word: &str) -> Option<Type> {
    Some(match word {
        "void" => Type::Void,
        "ptr" => Type::Pointer,
        "x86_mmx" => Type::Int(64),
        "half" => Type::Float(FloatKind::Half),
        "bfloat" => Type::Float(FloatKind::BFloat),
        "float" => Type::Float(FloatKind::Single),
        "double" => Type::Float(FloatKind::Double),
        "x86_fp80" => Type::Float(FloatKind::X87),
        "fp128" => Type::Float(FloatKind::Quad),
        "opaque" | "metadata" | "label" | "token" => Type::Opaque,
        _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}

impl<'a> Reader<'a, '_> {
    pub fn ty(&mut self, cursor: &mut Cursor<'a>) -> Result<TypeId> {
        let ty = cursor.nested(|cursor| self.plain_type(cursor))?;
        if cursor.eat(b'*') {
            return Err(
                cursor.error("typed pointers come from clang 14 or older, and 15 is the oldest supported")
            );
        }
        Ok(ty)
    }

    fn plain_type(&mut self, cursor: &mut Cursor<'a>) -> Result<TypeId> {
        let ty = if let Token::Local(name) = cursor.peek() {
            cursor.next();
            return self.named_type(name, cursor);
        } else if cursor.eat(b'[') {
            let (length, element) = self.sequence(cursor, b']')?;
            Type::Array { element, length }
        } else if cursor.eat(b'{') {
            Type::Struct { fields: cursor.list(b'}', |cursor| self.ty(cursor))?, packed: false }
        } else if cursor.eat(b'<') {
            self.packed_struct_or_vector(cursor)?
        } else {
            cursor.word("a type", simple_type)?
        };
        if matches!(ty, Type::Int(bits) if !(1..=128).contains(&bits)) {
            return Err(cursor.error("integers are supported up to 128 bits"));
        }
        if ty == Type::Pointer && cursor.eat_word("addrspace") {
            cursor.skip_group()?;
        }
        Ok(self.module.types.intern(ty))
    }

    fn packed_struct_or_vector(&mut self, cursor: &mut Cursor<'a>) -> Result<Type> {
        if cursor.eat(b'{') {
            let fields = cursor.list(b'}', |cursor| self.ty(cursor))?;
            cursor.expect(b'>')?;
            return Ok(Type::Struct { fields, packed: true });
        }
        let (length, element) = self.sequence(cursor, b'>')?;
        Ok(Type::Vector { element, length })
    }

    fn sequence(&mut self, cursor: &mut Cursor<'a>, close: u8) -> Result<(u64, TypeId)> {
        let length = cursor.number()?;
        cursor.expect_word("x")?;
        let element = self.ty(cursor)?;
        cursor.expect(close)?;
        Ok((length, element))
    }

    fn named_type(&mut self, name: &'a str, cursor: &Cursor<'a>) -> Result<TypeId> {
        if let Some(&known) = self.unit.named_types.get(name) {
            return Ok(known);
        }
        let span = self
            .unit
            .outline
            .types
            .get(name)
            .ok_or_else(|| cursor.error(format!("no type is named `%{name}`")))?;
        let mut definition = cursor.follow(*span);
        definition.local()?;
        definition.expect(b'=')?;
        definition.expect_word("type")?;
        let ty = self.ty(&mut definition)?;
        self.unit.named_types.insert(name, ty);
        Ok(ty)
    }

    /// Reads `zeroext i8`, and skips the linkage, flags and calling convention before it.
    pub fn result_type(&mut self, cursor: &mut Cursor<'a>) -> Result<Parameter> {
        let result = self.attributes(cursor, TypeId::VOID, |word| simple_type(word).is_some())?;
        Ok(Parameter { ty: self.ty(cursor)?, ..result })
    }

    /// Reads `ptr noundef byval(%struct.big) align 8`.
    pub fn parameter_type(&mut self, cursor: &mut Cursor<'a>) -> Result<Parameter> {
        let ty = self.ty(cursor)?;
        self.attributes(cursor, ty, |word| {
            !word.starts_with(|first: char| first.is_ascii_alphabetic())
                || word.starts_with("f0x")
                || CONSTANT_WORDS.contains(&word)
                || super::operations::is_pure(word)
        })
    }

    /// Each LLVM release adds attributes, so all but those that change a value's meaning are skipped unread.
    fn attributes(
        &mut self,
        cursor: &mut Cursor<'a>,
        ty: TypeId,
        ends: impl Fn(&str) -> bool,
    ) -> Result<Parameter> {
        let mut parameter = Parameter { ty, by_value: None, struct_return: None };
        while let Token::Word(word) = cursor.peek()
            && !ends(word)
        {
            cursor.next();
            match word {
                "byval" | "elementtype" | "sret" => {
                    cursor.expect(b'(')?;
                    let slot =
                        if word == "sret" { &mut parameter.struct_return } else { &mut parameter.by_value };
                    *slot = Some(self.ty(cursor)?);
                    cursor.expect(b')')?;
                }
                _ if word == "align" || cursor.peek() == Token::Mark(b'(') => cursor.skip_group()?,
                _ => {}
            }
        }
        Ok(parameter)
    }

    /// Reads a list of parameters from its `(` on, and says whether it ends in `...`.
    pub fn parameter_list(&mut self, cursor: &mut Cursor<'a>) -> Result<(Vec<NamedParameter<'a>>, bool)> {
        cursor.expect(b'(')?;
        let items = cursor.list(b')', |cursor| {
            if cursor.eat_word("...") {
                return Ok(None);
            }
            let parameter = self.parameter_type(cursor)?;
            let name = if matches!(cursor.peek(), Token::Local(_)) { cursor.local()? } else { "" };
            Ok(Some((name, parameter)))
        })?;
        let variadic = items.last().is_some_and(Option::is_none);
        Ok((items.into_iter().flatten().collect(), variadic))
    }
}

pub type NamedParameter<'a> = (&'a str, Parameter);
