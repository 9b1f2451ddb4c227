//! What a getter or a printer gave, after the call under test.

use std::collections::BTreeSet;

use casesmith_cemit::case::{Expected, Value};
use casesmith_cmodel::literal;
use casesmith_llvm::{Block, Op, Operand, Symbol};
use casesmith_symex::{InputId, Memory, ObjectId, ObjectKind};

use super::Scene;
use super::inputs::Declarations;
use super::place::{Shape, Target};

/// Linux's numbers for the codes that libraries set.
const ERRNO_NAMES: [(u128, &str); 22] = [
    (1, "EPERM"),
    (2, "ENOENT"),
    (5, "EIO"),
    (7, "E2BIG"),
    (9, "EBADF"),
    (11, "EAGAIN"),
    (12, "ENOMEM"),
    (13, "EACCES"),
    (14, "EFAULT"),
    (16, "EBUSY"),
    (17, "EEXIST"),
    (22, "EINVAL"),
    (28, "ENOSPC"),
    (33, "EDOM"),
    (34, "ERANGE"),
    (36, "ENAMETOOLONG"),
    (38, "ENOSYS"),
    (75, "EOVERFLOW"),
    (84, "EILSEQ"),
    (90, "EMSGSIZE"),
    (95, "ENOTSUP"),
    (105, "ENOBUFS"),
];

#[derive(Clone, Default)]
pub struct Sight {
    /// `None` for a pointer to an object, which only a further call can tell of.
    pub expected: Option<Expected>,
    pub number: Option<f64>,
    /// It is zero or null, as a getter for another kind of value gives.
    pub is_blank: bool,
    /// A string in a block of its own, which the test must free.
    pub is_new_text: bool,
    pub block: Option<ObjectId>,
}

impl<'a> Scene<'a> {
    /// `None` if no test could assert it.
    pub fn sight(&self, step: usize) -> Option<Sight> {
        let (after, last) = (&self.path.after, &self.path.last);
        let place = self.result(step, last)?;
        let (id, offset) = match self.shape(place) {
            Shape::Scalar(_) if self.size(place) == 8 && self.holds_address(place) => return None,
            Shape::Scalar(value) => {
                let number = match value {
                    Value::Float(number) => Some(number.into()),
                    Value::Double(number) => Some(number),
                    ref other => other.as_integer().map(|number| number as f64),
                };
                let is_blank = self.bits(place) == Some(0) && !matches!(value, Value::Enum { .. });
                return Some(Sight {
                    expected: Some(self.expectation(&value, place.ty)?),
                    number,
                    is_blank,
                    ..Sight::default()
                });
            }
            Shape::Pointer(Target::Null) => {
                return Some(Sight { expected: Some(Expected::Null), is_blank: true, ..Sight::default() });
            }
            Shape::Pointer(Target::In(id, offset)) => (id, offset),
            _ => return None,
        };
        let is_new = after.object(id).is_none() && last.object(id)?.kind == ObjectKind::Heap;
        let Some(character) = self.types.pointee(place.ty).filter(|&to| self.types.is_character(to)) else {
            return (!is_new).then(Sight::default);
        };
        let text =
            self.string_at(self.pointed_at(if is_new { last } else { after }, id, offset, character)?)?;
        let expected = Some(Expected::String(text)).filter(|_| !is_new || offset == 0)?;
        Some(Sight {
            expected: Some(expected),
            is_new_text: is_new,
            block: is_new.then_some(id),
            ..Sight::default()
        })
    }

    /// What an input holds before the call, less any NULs at its end.
    pub fn text_of_input(&self, input: InputId) -> Option<Vec<u8>> {
        self.text_in(&self.path.before, input)
    }

    /// The same after the last step.
    pub fn last_text_of_input(&self, input: InputId) -> Option<Vec<u8>> {
        self.text_in(&self.path.last, input)
    }

    fn text_in(&self, memory: &'a Memory, input: InputId) -> Option<Vec<u8>> {
        let place = self.declared(memory, self.path.input(input))?;
        let bytes: Vec<u8> = self.bytes(place, self.size(place)).collect::<Option<_>>()?;
        Some(literal::without_trailing_nuls(&bytes).to_vec())
    }

    /// The code that the user's own code has put in `errno`.
    pub fn errno(&self) -> Option<&'static str> {
        let (before, after) = (&self.path.before, &self.path.after);
        let mut changed = after.changed_since(before).into_iter().filter_map(|id| after.object(id));
        let errno =
            changed.find(|object| object.kind == ObjectKind::Library("errno"))?.read(0, 4, self.model).bits;
        let edges: BTreeSet<_> = self.path.test_trace().collect();
        let name = ERRNO_NAMES.iter().find(|known| known.0 == errno)?.1;
        let blocks = edges
            .into_iter()
            .map(|edge| &self.context.edges[edge.index()])
            .map(|edge| (&self.module[edge.function], edge.to));
        let mut own = blocks
            .filter(|(function, _)| function.source.is_some())
            .filter_map(|(function, block)| function.body()?.blocks.get(block.index()));
        let names_errno = |op: &Op| {
            op.operands()
                .into_iter()
                .flat_map(Operand::symbols)
                .any(|it| matches!(it, Symbol::Function(id) if self.module[id].name == "__errno_location"))
        };
        let sets_it = |block: &Block| {
            block
                .instructions
                .windows(2)
                .any(|pair| names_errno(&pair[0].op) && matches!(pair[1].op, Op::Store { .. }))
        };
        own.any(sets_it).then_some(name)
    }

    /// The expression for its result.
    pub fn observation(&self, step: usize) -> String {
        self.result_name(step).map_or_else(|| self.call(step, &mut Declarations::empty(self)), str::to_owned)
    }
}
