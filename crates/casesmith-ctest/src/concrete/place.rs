//! A path's memory, read under a model and by C types.

use casesmith_cemit::case::Value;
use casesmith_cplan::{Form, names};
use casesmith_llvm::{CType, CTypeId, Encoding, Member, Record};
use casesmith_symex::term::Term;
use casesmith_symex::{Address, Datum, Memory, Object, ObjectId, ObjectKind};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Quad, X87DoubleExtended};

use super::Scene;

/// A typed part of an object.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// Where the pointers in it lead.
    pub memory: &'a Memory,
    pub object: &'a Object,
    /// `None` for a step's result.
    pub id: Option<ObjectId>,
    pub offset: u64,
    pub ty: CTypeId,
    /// It is an array of this many `ty`.
    pub count: Option<u64>,
    /// A bit-field's first bit and width.
    pub field: Option<(u32, u32)>,
    /// The enumerator that stands beside it in its struct, and may say which member of a union is in use.
    pub tag: Option<&'a str>,
}

pub enum Shape<'a> {
    Scalar(Value),
    Pointer(Target),
    Array {
        first: Place<'a>,
        count: u64,
    },
    /// The members of anonymous structs count as the record's own. A union shows one member.
    Record(Vec<(&'a str, Place<'a>)>),
    /// It is uninitialized, or of a type that a test can't spell.
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Null,
    In(ObjectId, i64),
    /// A number such as `(void *)-1`.
    Number(i64),
}

impl<'a> Place<'a> {
    pub fn whole(memory: &'a Memory, object: &'a Object, id: Option<ObjectId>, ty: CTypeId) -> Self {
        Self { memory, object, id, offset: 0, ty, count: None, field: None, tag: None }
    }

    /// The same place at another time, if the object is there.
    pub fn in_memory(self, memory: &'a Memory) -> Option<Self> {
        Some(Self { memory, object: memory.object(self.id?)?, ..self })
    }
}

impl<'a> Scene<'a> {
    pub fn object_size(&self, object: &Object) -> u64 {
        object.size.eval(self.model) as u64
    }

    /// In bytes. A character stands in for a type without a size, such as `void`.
    pub fn stride(&self, ty: CTypeId) -> u64 {
        self.types.size_of(ty).max(1)
    }

    pub fn size(&self, place: Place) -> u64 {
        place.count.map_or_else(|| self.types.size_of(place.ty), |count| count * self.stride(place.ty))
    }

    pub fn element(&self, first: Place<'a>, index: u64) -> Place<'a> {
        Place { offset: first.offset + index * self.stride(first.ty), ..first }
    }

    /// `None` if any of the bits is uninitialized.
    pub fn bits(&self, place: Place) -> Option<u128> {
        let (skipped, width) = place.field.unwrap_or((0, self.width(place.ty)));
        if width == 0 || skipped + width > 128 {
            return None;
        }
        let datum = place.object.read(place.offset, (skipped + width).div_ceil(8), self.model);
        let mask = u128::MAX >> (128 - width);
        (datum.undefined >> skipped & mask == 0).then_some(datum.bits >> skipped & mask)
    }

    /// More than 128 for anything larger than a scalar.
    pub fn width(&self, ty: CTypeId) -> u32 {
        self.machine.value_bits(self.types, ty).min(129)
    }

    /// The bytes from a place on, with `None` for each uninitialized one.
    pub fn bytes(&self, place: Place<'a>, count: u64) -> impl Iterator<Item = Option<u8>> + use<'a> {
        let model = self.model;
        (place.offset..place.offset + count).map(move |offset| {
            let datum = place.object.read(offset, 1, model);
            (datum.undefined == 0).then_some(datum.bits as u8)
        })
    }

    /// The text up to a NUL, if there is one within the object and all before it is initialized.
    pub fn string_at(&self, place: Place<'a>) -> Option<Vec<u8>> {
        let room = self.object_size(place.object).saturating_sub(place.offset).min(super::MOST_BYTES);
        let text: Vec<u8> =
            self.bytes(place, room).take_while(|&byte| byte != Some(0)).collect::<Option<_>>()?;
        ((text.len() as u64) < room).then_some(text)
    }

    pub fn shape(&self, place: Place<'a>) -> Shape<'a> {
        if let Some(count) = place.count {
            return Shape::Array { first: Place { count: None, ..place }, count };
        }
        match self.types.bare(place.ty) {
            &CType::Array { element, length } => {
                let room = self.object_size(place.object).saturating_sub(place.offset) / self.stride(element);
                Shape::Array {
                    first: Place { ty: element, ..place },
                    count: length.filter(|&length| length > 0).unwrap_or(room),
                }
            }
            CType::Record(record) if record.is_complete => Shape::Record(self.members(place, record)),
            CType::Pointer(_) => match self.address_at(place) {
                Datum { bits, undefined: 0 } => Shape::Pointer(self.target(place.memory, bits)),
                _ => Shape::Unknown,
            },
            _ => self
                .bits(place)
                .and_then(|bits| self.scalar(place.ty, bits, place.field.map(|field| field.1)))
                .map_or(Shape::Unknown, Shape::Scalar),
        }
    }

    fn members(&self, place: Place<'a>, record: &'a Record) -> Vec<(&'a str, Place<'a>)> {
        let part = |member: &'a Member| {
            let field = member.bit_width.map(|width| ((member.bit_offset % 8) as u32, width));
            (
                member.name.as_str(),
                Place { offset: place.offset + member.bit_offset / 8, ty: member.ty, field, ..place },
            )
        };
        let mut parts: Vec<_> = record.members.iter().map(part).collect();
        if record.is_union {
            parts = self.active_member(place, parts).into_iter().collect();
        } else if let Some(tag) = parts.iter().find_map(|(_, part)| self.enumerator(*part)) {
            for (_, part) in &mut parts {
                part.tag = Some(tag);
            }
        }
        let flatten = |(name, part): (&'a str, Place<'a>)| match (name, self.types.bare(part.ty)) {
            ("", CType::Record(inner)) => self.members(part, inner),
            ("", _) => Vec::new(),
            _ => vec![(name, part)],
        };
        parts.into_iter().flat_map(flatten).collect()
    }

    fn enumerator(&self, place: Place<'a>) -> Option<&'a str> {
        let CType::Enum(enumeration) = self.types.bare(place.ty) else { return None };
        let value = self.bits(place)? as i128;
        enumeration.enumerators.iter().find(|known| known.1 == value).map(|known| known.0.as_str())
    }

    /// A member that holds all of the union's bytes other than zeros, and has pointers just where the bytes are
    /// addresses: the one that the tag names, or else the first.
    fn active_member(
        &self,
        union: Place<'a>,
        members: Vec<(&'a str, Place<'a>)>,
    ) -> Option<(&'a str, Place<'a>)> {
        let bytes: Vec<_> = self.bytes(union, self.size(union).min(super::MOST_BYTES)).collect();
        let used = bytes
            .iter()
            .rposition(|byte| byte.is_some_and(|byte| byte != 0))
            .map_or(0, |last| last as u64 + 1);
        let rank = |(name, member): &(&str, Place<'a>)| {
            let likeness = union.tag.map_or(0, |tag| names::words_within(name, tag));
            (self.misfits(*member), self.size(*member) < used, std::cmp::Reverse(likeness))
        };
        members.into_iter().min_by_key(rank)
    }

    /// Whether a number is where an address is, or the reverse.
    fn misfits(&self, place: Place<'a>) -> bool {
        match self.shape(place) {
            Shape::Pointer(Target::Null) => false,
            Shape::Pointer(_) => !self.holds_address(place),
            Shape::Scalar(_) => self.holds_address(Place {
                offset: place.offset - place.offset % self.machine.pointer_bytes,
                ..place
            }),
            Shape::Array { first, count } => {
                (0..count.min(64)).any(|index| self.misfits(self.element(first, index)))
            }
            Shape::Record(members) => members.into_iter().any(|(_, member)| self.misfits(member)),
            Shape::Unknown => true,
        }
    }

    /// Whether the bytes here are an address of the executor's, which means nothing natively.
    pub fn holds_address(&self, place: Place) -> bool {
        let fits = place.offset + self.machine.pointer_bytes <= self.object_size(place.object);
        fits && self.is_address(place.memory, self.address_at(place).bits)
    }

    fn address_at(&self, place: Place) -> Datum {
        place.object.read_address(place.offset, self.machine.pointer_bytes as u32, self.model)
    }

    pub fn is_address(&self, memory: &Memory, bits: u128) -> bool {
        let Address::In { object, offset } = Address::decode(bits as u64) else { return false };
        memory.object(object).is_some_and(|object| (0..=self.object_size(object) as i64).contains(&offset))
    }

    pub fn target(&self, memory: &Memory, bits: u128) -> Target {
        match Address::decode(bits as u64) {
            Address::Null => Target::Null,
            Address::Wild => Target::Number(bits as i64),
            Address::In { object, offset } => match memory.object(object).map(|object| object.kind) {
                Some(ObjectKind::Input(input)) if self.is_absent[input.0] => Target::Null,
                None if bits >> 63 != 0 => Target::Number(bits as i64),
                _ => Target::In(object, offset),
            },
        }
    }

    /// `width` is given for a bit-field.
    pub fn scalar(&self, ty: CTypeId, bits: u128, width: Option<u32>) -> Option<Value> {
        let width = width.unwrap_or(self.width(ty)).clamp(1, 128);
        let bits = bits & u128::MAX >> (128 - width);
        let signed = (bits as i128) << (128 - width) >> (128 - width);
        Some(match self.types.bare(ty) {
            CType::Enum(enumeration) => {
                let value = if enumeration.signed { signed } else { bits as i128 };
                let known = enumeration.enumerators.iter().find(|enumerator| enumerator.1 == value);
                known.map_or(Value::Signed(value), |(name, _)| Value::Enum { name: name.clone(), value })
            }
            CType::Basic { name, encoding, .. } => match encoding {
                Encoding::Bool => Value::Bool(bits != 0),
                Encoding::SignedChar if name == "char" && width == 8 => Value::Char(signed as i16),
                Encoding::UnsignedChar if name == "char" && width == 8 => Value::Char(bits as i16),
                Encoding::Signed | Encoding::SignedChar => Value::Signed(signed),
                Encoding::Unsigned | Encoding::UnsignedChar => Value::Unsigned(bits),
                Encoding::Float if width == 32 => Value::Float(f32::from_bits(bits as u32)),
                Encoding::Float => wide_float(width, bits)?,
                Encoding::Complex | Encoding::Other => return None,
            },
            _ => return None,
        })
    }

    pub fn is_plain_char(&self, ty: CTypeId) -> bool {
        matches!(self.types.bare(ty), CType::Basic { name, .. } if name == "char")
    }

    /// Whether an array reads better as a string than as numbers.
    pub fn is_text(&self, first: Place<'a>, count: u64) -> bool {
        let is_planned = matches!(first.object.kind, ObjectKind::Input(input) if self.plan.object(input).form == Form::Text && !self.plan.object(input).is_output);
        let looks_so = || {
            let bytes: Vec<u8> =
                self.bytes(first, count.min(super::MOST_BYTES)).map(Option::unwrap_or_default).collect();
            let text = casesmith_cmodel::literal::without_trailing_nuls(&bytes);
            let is_legible = |letter: char| !letter.is_control() || letter.is_ascii_whitespace();
            !text.is_empty() && str::from_utf8(text).is_ok_and(|text| text.chars().all(is_legible))
        };
        self.is_plain_char(first.ty) || (self.types.is_character(first.ty) && (is_planned || looks_so()))
    }

    /// All of an input or a global, by the type that it was declared with.
    pub fn declared(&self, memory: &'a Memory, id: ObjectId) -> Option<Place<'a>> {
        let object = memory.object(id)?;
        match object.kind {
            ObjectKind::Input(input) => {
                let planned = self.plan.object(input);
                let count = (planned.form != Form::Single)
                    .then(|| self.object_size(object) / self.stride(planned.element));
                Some(Place { count, ..Place::whole(memory, object, Some(id), planned.element) })
            }
            ObjectKind::Global(global) => {
                Some(Place::whole(memory, object, Some(id), self.module[global].variable.as_ref()?.ty))
            }
            _ => None,
        }
    }

    /// What a pointer to `pointee` leads to: one value, or an array to the end of the object.
    pub fn pointed_at(
        &self,
        memory: &'a Memory,
        id: ObjectId,
        offset: i64,
        pointee: CTypeId,
    ) -> Option<Place<'a>> {
        let object = memory.object(id).filter(|object| !object.freed)?;
        let offset = u64::try_from(offset).ok()?;
        let room = self.object_size(object).checked_sub(offset)?;
        let declared = self.declared(memory, id);
        let is_untyped = self.types.size_of(pointee) == 0;
        if let Some(whole) =
            declared.filter(|whole| offset == 0 && (is_untyped || self.is_same_type(whole.ty, pointee)))
        {
            return Some(whole);
        }
        let size = self.types.size_of(pointee);
        let is_file = matches!(self.types.bare(pointee), CType::Record(record) if record.tag.as_deref().is_some_and(|tag| tag.contains("FILE")));
        if is_untyped
            || is_file
            || !self.context.can_see_into(pointee)
            || (room < size && !self.types.is_character(pointee))
        {
            return None;
        }
        let is_among_its_kind =
            declared.is_none_or(|whole| whole.count.is_some() && self.stride(whole.ty) == size);
        // What the library makes may be only the head of a larger struct.
        let api = self.context.api;
        let is_head = api.is_behind_headers(self.plan.function)
            && api.key_of_type(self.types, pointee).is_some_and(|key| api.is_made(&key));
        let is_array = self.types.is_character(pointee)
            || (is_among_its_kind
                && !is_head
                && room > size
                && room % size == 0
                && !self.is_flexible(pointee));
        Some(Place {
            offset,
            count: is_array.then_some(room / size),
            ..Place::whole(memory, object, Some(id), pointee)
        })
    }

    pub fn is_flexible(&self, ty: CTypeId) -> bool {
        let CType::Record(record) = self.types.bare(ty) else { return false };
        record.members.last().is_some_and(|last| {
            matches!(self.types.bare(last.ty), CType::Array { length: None | Some(0), .. })
        })
    }

    pub fn is_same_type(&self, left: CTypeId, right: CTypeId) -> bool {
        match (self.types.bare(left), self.types.bare(right)) {
            (CType::Pointer(left), CType::Pointer(right)) => self.is_same_type(*left, *right),
            (CType::Record(left), CType::Record(right)) if left.tag.is_some() => left.tag == right.tag,
            (CType::Record(left), CType::Record(right)) => {
                left.size == right.size
                    && left
                        .members
                        .iter()
                        .map(|member| &member.name)
                        .eq(right.members.iter().map(|member| &member.name))
            }
            (left, right) => left == right,
        }
    }
}

fn wide_float(width: u32, bits: u128) -> Option<Value> {
    // x87's format stores the bit before the point, which the solver takes as given.
    let leading = u128::from(width == 80 && bits >> 64 & 0x7fff != 0) << 63;
    let bits = if width == 80 { bits & !(1 << 63) | leading } else { bits };
    let narrowed = Term::constant(width, bits).float_convert(64);
    let nearest = f64::from_bits(narrowed.as_const()? as u64);
    let digits = match width {
        _ if nearest.is_nan() || narrowed.float_convert(width).as_const() == Some(bits) => None,
        80 => shortest_digits(X87DoubleExtended::from_bits(bits)),
        128 => shortest_digits(Quad::from_bits(bits)),
        _ => None,
    };
    Some(digits.map_or(Value::Double(nearest), |digits| Value::LongDouble { nearest, digits }))
}

/// The fewest that a compiler reads back as the same number.
fn shortest_digits<Number: Float>(number: Number) -> Option<String> {
    let mut texts = (1..=36).map(|precision| format!("{number:.precision$}"));
    let digits = texts.find(|text| text.parse::<Number>().is_ok_and(|read| read.bitwise_eq(number)))?;
    Some(if digits.contains(['.', 'E']) { digits } else { digits + ".0" })
}
