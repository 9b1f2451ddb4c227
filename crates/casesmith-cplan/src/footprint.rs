//! What a value leads to in a path's memory, and a digest of that which leaves out the caller's data.

use std::hash::{Hash, Hasher};

use casesmith_llvm::{CType, CTypes, Member};
use casesmith_symex::term::{Model, mask};
use casesmith_symex::{Address, Input, Memory, Object, ObjectId, ObjectKind, Path};
use rustc_hash::FxHasher;

use crate::api::record_of;
use crate::{Scenario, names};

const MOST_OBJECTS: usize = 200;
/// Of a larger object, the rest is taken for a table or a buffer.
const MOST_BYTES: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Footprints<'a> {
    pub path: &'a Path,
    pub model: &'a Model,
}

impl Footprints<'_> {
    /// The live object that an argument or a result points into, at the time of `memory`.
    pub fn target(self, memory: &Memory, value: &Input) -> Option<ObjectId> {
        let id = match *value {
            Input::Pointer { object, .. } | Input::ByValue(object) => self.path.input(object),
            Input::Result(step) => self.pointer(memory, self.path.results.get(step)?.as_ref()?, 0)?.0,
            Input::Stored { object, offset } => {
                self.pointer(memory, memory.object(self.path.input(object))?, offset)?.0
            }
            _ => return None,
        };
        memory.object(id).filter(|object| !object.freed).map(|_| id)
    }

    fn pointer(self, memory: &Memory, object: &Object, offset: u64) -> Option<(ObjectId, i64)> {
        let word = (offset + self.path.pointer_bytes <= object.size.eval(self.model) as u64)
            .then(|| object.read_address(offset, self.path.pointer_bytes as u32, self.model))?;
        match Address::decode(word.bits as u64) {
            Address::In { object, offset } if word.undefined == 0 => {
                memory.object(object).map(|_| (object, offset))
            }
            _ => None,
        }
    }

    fn words(self, object: &Object) -> impl Iterator<Item = u64> + use<> {
        (0..(object.size.eval(self.model) as u64).min(MOST_BYTES)).step_by(self.path.pointer_bytes as usize)
    }

    /// The roots, and the blocks and inputs that they lead to.
    pub fn reach(self, memory: &Memory, roots: impl IntoIterator<Item = ObjectId>) -> Vec<ObjectId> {
        let (mut found, mut next): (Vec<_>, _) = (roots.into_iter().collect(), 0);
        while let Some(object) =
            found.get(next).filter(|_| next < MOST_OBJECTS).and_then(|&id| memory.object(id))
        {
            for (id, _) in self.words(object).filter_map(|offset| self.pointer(memory, object, offset)) {
                let is_data = |object: &Object| {
                    !object.freed && matches!(object.kind, ObjectKind::Heap | ObjectKind::Input(_))
                };
                if !found.contains(&id) && memory.object(id).is_some_and(is_data) {
                    found.push(id);
                }
            }
            next += 1;
        }
        found
    }

    /// Whether the object leads to a pointer into a block that has been freed.
    pub fn dangles(self, memory: &Memory, root: ObjectId) -> bool {
        let is_freed = |id| memory.object(id).is_some_and(|it| it.freed && it.kind == ObjectKind::Heap);
        let mut objects = self.reach(memory, [root]).into_iter().filter_map(|id| memory.object(id));
        objects.any(|object| {
            self.words(object)
                .filter_map(|offset| self.pointer(memory, object, offset))
                .any(|(id, _)| is_freed(id))
        })
    }

    /// How many fields such as `error` are set, in the made objects that the call under test is given.
    pub fn errors(self, types: &CTypes, plan: &Scenario, memory: &Memory) -> usize {
        let Some(test) = plan.harness.test_step() else { return 0 };
        let is_set = |object: &Object, member: &Member| {
            let is_code = matches!(types.bare(member.ty), CType::Basic { size: 1..=8, .. } | CType::Enum(_));
            is_code && names::is_error_code(&member.name) && {
                let width = member.bit_width.unwrap_or(types.size_of(member.ty) as u32 * 8).max(1);
                let skipped = (member.bit_offset % 8) as u32;
                let datum = object.read(member.bit_offset / 8, (skipped + width).div_ceil(8), self.model);
                (datum.bits & !datum.undefined) >> skipped & mask(width) != 0
            }
        };
        let arguments = plan.harness.steps[test].arguments.iter().zip(&plan.steps[test].parameters);
        let made = arguments.filter(|(argument, _)| plan.made.iter().any(|made| made.value == **argument));
        let counts = made.filter_map(|(argument, &(_, ty))| {
            let object = memory.object(self.target(memory, argument)?)?;
            Some(record_of(types, ty)?.members.iter().filter(|member| is_set(object, member)).count())
        });
        counts.sum()
    }

    /// Equal for two values that differ only in what came from the inputs.
    pub fn digest(self, memory: &Memory, roots: impl IntoIterator<Item = ObjectId>) -> u64 {
        let mut hasher = FxHasher::default();
        for object in self.reach(memory, roots).into_iter().filter_map(|id| memory.object(id)) {
            object.size.as_const().hash(&mut hasher);
            let size = object.size.eval(self.model) as u64;
            for offset in self.words(object).filter(|_| object.size.as_const().is_some()) {
                if let Some((_, inner)) = self.pointer(memory, object, offset) {
                    (offset, inner).hash(&mut hasher);
                    continue;
                }
                for half in [offset, offset + 4].into_iter().filter(|&half| half < size) {
                    let bytes = (size - half).min(4) as u32;
                    let is_set = object.read(half, bytes, self.model).undefined == 0;
                    is_set.then(|| object.term(half, bytes).as_const()).hash(&mut hasher);
                }
            }
        }
        hasher.finish()
    }
}
