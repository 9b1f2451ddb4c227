//! The statements with which a test ends clean under a leak checker.

use std::collections::BTreeSet;

use casesmith_llvm::CTypeId;
use casesmith_symex::{Object, ObjectId, ObjectKind};

use super::findings::Reached;
use super::{Scene, syntax};

pub struct Release {
    pub statements: Vec<String>,
    /// Nothing leads to some block any more.
    pub loses_memory: bool,
}

impl Scene<'_> {
    /// `given` are the blocks that stubs returned, each with its variable.
    pub fn release(&self, reached: &[Reached], given: &[(ObjectId, String)]) -> Release {
        let (statements, left) = self.frees(reached, given);
        if left.is_empty() {
            return Release { statements, loses_memory: false };
        }
        let memory = &self.path.last;
        // What static data holds is no leak, as long as the test frees no block on the way to it.
        let statics = memory.changed_since(&self.path.initial).into_iter().filter_map(|id| memory.object(id));
        let statics =
            statics.filter(|object| matches!(object.kind, ObjectKind::Global(_) | ObjectKind::Library(_)));
        let mut roots: Vec<ObjectId> = statics.flat_map(Object::targets).collect();
        roots.extend(left.iter().filter(|&&id| self.path.initial.object(id).is_some()));
        let held = self.blocks_from(roots.clone(), &|id| left.contains(&id));
        if left.iter().all(|id| held.contains(id)) {
            return Release { statements, loses_memory: false };
        }

        // Freeing some of a structure would lose the rest, so all of it stays within the leak checker's sight.
        let results = self.path.results.iter().enumerate().take(self.test + 1);
        let results =
            results.filter_map(|(step, result)| Some((self.result_name(step)?, result.as_ref()?.targets())));
        let inputs = self.inputs.iter().map(|input| (input.name.as_str(), vec![self.path.input(input.id)]));
        let blocks = given.iter().map(|(id, name)| (name.as_str(), vec![*id]));
        let own_blocks = self.inputs.iter().filter(|input| self.is_on_heap(input.id));
        let wanted: BTreeSet<_> =
            memory.live_heap().into_iter().chain(own_blocks.map(|input| self.path.input(input.id))).collect();
        let mut kept = self.blocks_from(roots, &|id| wanted.contains(&id));
        let mut statements = Vec::new();
        for (name, targets) in results.chain(inputs).chain(blocks) {
            // A variable of the test's own ends with it, so what that leads to needs a keeper of its own.
            let mut found = self.blocks_from(targets.clone(), &|id| wanted.contains(&id));
            if self.inputs.iter().any(|input| input.name == name && !self.is_on_heap(input.id)) {
                let inner = targets.iter().filter_map(|&id| memory.object(id)).flat_map(Object::targets);
                found = self.blocks_from(inner.collect(), &|id| wanted.contains(&id));
            }
            if !found.is_subset(&kept) {
                statements.push(format!("KEEP_REACHABLE({name});"));
                kept.extend(found);
            }
        }
        Release { statements, loses_memory: left.iter().any(|id| !kept.contains(id)) }
    }

    /// The live objects among `pending`, and those that they lead to, as far as each on the way is wanted.
    fn blocks_from(
        &self,
        mut pending: Vec<ObjectId>,
        is_wanted: &dyn Fn(ObjectId) -> bool,
    ) -> BTreeSet<ObjectId> {
        let mut found = BTreeSet::new();
        while let Some(id) = pending.pop() {
            if let Some(object) = self.path.last.object(id).filter(|object| !object.freed && is_wanted(id))
                && found.insert(id)
            {
                pending.extend(object.targets());
            }
        }
        found
    }

    /// A `free` for each block that is left at the end and that the test can name, and the blocks that it can't.
    fn frees(&self, reached: &[Reached], given: &[(ObjectId, String)]) -> (Vec<String>, Vec<ObjectId>) {
        let mut live = self.path.last.live_heap();
        let is_there = |id: &ObjectId| self.path.last.object(*id).is_some_and(|object| !object.freed);
        let mut statements = Vec::new();
        let mut free = |id: ObjectId, pointer: String| {
            if let Some(position) = live.iter().position(|&block| block == id) {
                live.remove(position);
                statements.push(format!("free({pointer});"));
            }
        };
        // A tear-down that leaves a block may still have changed the pointers that led to it.
        let disturbed = self.path.last.changed_since(&self.path.after);
        for block in reached
            .iter()
            .rev()
            .filter(|block| block.through.iter().all(|id| is_there(id) && !disturbed.contains(id)))
        {
            let pointee = self.types.pointee(block.ty).unwrap_or(CTypeId::VOID);
            let is_const = self.types.is_const(pointee);
            let pointer = match block.offset {
                0 if is_const => format!("(void *){}", block.pointer),
                0 => block.pointer.clone(),
                offset if self.types.is_character(pointee) && !is_const => {
                    syntax::plus(&block.pointer, -offset)
                }
                offset => syntax::plus(&format!("(char *){}", block.pointer), -offset),
            };
            free(block.id, pointer);
        }
        for (id, name) in given {
            free(*id, format!("(void *){name}"));
        }
        for input in self.inputs.iter().rev() {
            free(self.path.input(input.id), input.name.clone());
        }
        // These are on the heap only because C can't declare them.
        let own = self
            .inputs
            .iter()
            .filter(|input| self.is_on_heap(input.id) && !self.plan.harness.objects[input.id.0].on_heap);
        statements.extend(own.map(|input| format!("free({});", input.name)));
        live.retain(|&id| self.path.last.object(id).is_some_and(|object| object.kind == ObjectKind::Heap));
        (statements, live)
    }
}
