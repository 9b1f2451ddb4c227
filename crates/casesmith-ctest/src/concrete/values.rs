//! The values that the report shows. A pointer stands for what it points to.

use casesmith_cemit::case::{Named, Value};
use casesmith_llvm::{CType, CTypeId};
use casesmith_symex::{Memory, ObjectId, ObjectKind};

use super::place::{Place, Shape, Target};
use super::{MOST_BYTES, MOST_DEPTH, MOST_ELEMENTS, Scene};

/// The records that one value has shown so far, so that a cycle ends.
#[derive(Default)]
pub struct Shown {
    records: Vec<(ObjectId, i64)>,
    depth: usize,
}

impl<'a> Scene<'a> {
    pub fn value(&self, place: Place<'a>, shown: &mut Shown) -> Value {
        match self.shape(place) {
            Shape::Scalar(value) => value,
            Shape::Pointer(target) => self.value_of_target(place.memory, target, place.ty, shown),
            Shape::Array { first, count } if self.is_text(first, count) => {
                Value::Text(self.bytes(first, count.min(MOST_BYTES)).map(Option::unwrap_or_default).collect())
            }
            Shape::Array { first, count } => {
                let mut items: Vec<_> = (0..count.min(MOST_ELEMENTS))
                    .map(|index| self.value(self.element(first, index), shown))
                    .collect();
                items.truncate(
                    items.iter().rposition(|item| *item != Value::Undefined).map_or(0, |last| last + 1),
                );
                Value::Array(items)
            }
            Shape::Record(members)
                if !members.is_empty() && !members.iter().any(|it| self.shows(place.ty, it.0)) =>
            {
                Value::Reference(format!("<{}>", self.types.spell(self.types.unqualified(place.ty))))
            }
            Shape::Record(members) => Value::Struct(
                members
                    .into_iter()
                    .filter(|(name, _)| self.shows(place.ty, name))
                    .map(|(name, member)| Named::new(name, self.value(member, shown)))
                    .collect(),
            ),
            Shape::Unknown => Value::Undefined,
        }
    }

    /// `pointer` is the type of the pointer itself.
    pub fn value_of_target(
        &self,
        memory: &'a Memory,
        target: Target,
        pointer: CTypeId,
        shown: &mut Shown,
    ) -> Value {
        let described = |text: &str| Value::Reference(format!("<{text}>"));
        let (id, offset) = match target {
            Target::Null => return Value::Null,
            Target::Number(number) => {
                return Value::Reference(
                    self.peripheral(pointer, number as u64).unwrap_or_else(|| format!("(void *){number}")),
                );
            }
            Target::In(id, offset) => (id, offset),
        };
        let pointee = self.types.pointee(pointer).unwrap_or(CTypeId::VOID);
        let place = match memory.object(id).map(|object| (object.kind, object.freed)) {
            None | Some((_, true)) => return described("freed"),
            Some((ObjectKind::Function(function), _)) => {
                return Value::Reference(self.function_name(function).to_owned());
            }
            Some((ObjectKind::Callback(callback), _)) => {
                return Value::Reference(self.callback_name(callback));
            }
            Some(_) => self.pointed_at(memory, id, offset, pointee),
        };
        let Some(place) = place else { return described("pointer") };
        let has_links =
            matches!(self.types.bare(place.ty), CType::Record(_) | CType::Pointer(_) | CType::Array { .. });
        if has_links && (shown.records.contains(&(id, offset)) || shown.depth > MOST_DEPTH) {
            return described(if shown.depth > MOST_DEPTH { "more" } else { "shown above" });
        }
        shown.records.push((id, offset));
        shown.depth += 1;
        let value = self.value(place, shown);
        shown.depth -= 1;
        // Only an input's bytes after a NUL are the test's business.
        if matches!(place.object.kind, ObjectKind::Input(_)) || !self.is_plain_char(place.ty) {
            value
        } else {
            value.as_string()
        }
    }
}
