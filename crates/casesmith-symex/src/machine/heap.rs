//! Makes and frees objects, and finds leaks.

use casesmith_llvm::POINTER_BITS;
use rustc_hash::FxHashSet;

use super::{Machine, Step};
use crate::term::{BinOp, Term};
use crate::value::{MAX_OBJECT_BYTES, Origin};
use crate::{CutReason, ErrorKind, Fault, Fill, Message, Object, ObjectId, ObjectKind, Role, Value};

/// A larger local would overflow the stack of the native test.
const MOST_STACK_BYTES: u64 = 4 << 20;

/// A test can make only these fail. The others allocate inside the C library.
const REPLACED_ALLOCATORS: [&str; 6] = ["malloc", "calloc", "realloc", "aligned_alloc", "strdup", "strndup"];

impl Machine<'_> {
    /// As `malloc`. It gives null only if the options let allocations fail.
    pub fn allocate(&mut self, size: &Term, fill: Fill) -> Step<Value> {
        if self.allocation_fails()? {
            return Ok(Value::null());
        }
        let size = self.limit_size(&size.zext(POINTER_BITS))?;
        let mut object = Object::new(ObjectKind::Heap, size, fill);
        object.allocated_at = self.stack().next();
        Ok(self.add_object(object))
    }

    /// As glibc's `realloc`, in which a size of zero frees. The block always moves.
    pub fn reallocate(&mut self, pointer: &Value, size: &Term) -> Step<Value> {
        let old = self.freeable(pointer)?;
        if let Some(old) = old
            && !self.decide(&size.is_zero().not())?
        {
            self.release(old);
            return Ok(Value::null());
        }
        let new = self.allocate(size, Fill::Uninitialized)?;
        let Some(old) = old.filter(|_| !new.is_null()) else { return Ok(new) };
        let (object, size) = (self.object(old)?, size.zext(POINTER_BITS));
        // Beyond what was written, an uninitialized block has nothing to copy, whatever its size.
        let written = Term::constant(POINTER_BITS, object.extent().into());
        let is_blank_beyond = object.fill == Fill::Uninitialized
            && object.updates.is_empty()
            && object.kind == ObjectKind::Heap;
        let length = if is_blank_beyond { written } else { object.size.clone() };
        let length = if self.decide(&length.ule(&size))? { length } else { size };
        self.copy(&new, &Value::pointer(old, 0), &length)?;
        self.release(old);
        Ok(new)
    }

    pub fn free(&mut self, pointer: &Value) -> Step<()> {
        if let Some(object) = self.freeable(pointer)? {
            self.release(object);
        }
        Ok(())
    }

    /// The library's own object of this name. Each path makes it when it is first asked for.
    pub fn library_object(
        &mut self,
        name: &'static str,
        writable: bool,
        contents: impl FnOnce() -> Vec<u8>,
    ) -> Value {
        if let Some(&(_, object)) =
            self.state.world.notes.library_objects.iter().find(|known| known.0 == name)
        {
            return Value::pointer(object, 0);
        }
        let mut object = Object::holding(&contents());
        (object.kind, object.read_only) = (ObjectKind::Library(name), !writable);
        let pointer = self.add_object(object);
        self.state.notes().library_objects.push((name, pointer.object));
        pointer
    }

    /// A string that the library gives, such as a message. Equal strings are one object.
    pub fn library_text(&mut self, text: &[u8]) -> Value {
        if let Some((_, object)) = self.state.world.notes.library_texts.iter().find(|known| *known.0 == *text)
        {
            return Value::pointer(*object, 0);
        }
        let mut object = Object::holding(&[text, &[0]].concat());
        object.kind = ObjectKind::Library("string");
        let pointer = self.add_object(object);
        self.state.notes().library_texts.push((text.into(), pointer.object));
        pointer
    }

    /// Room that only the running call knows of.
    pub fn temporary(&mut self, size: &Term, fill: Fill) -> Value {
        self.add_object(Object::new(ObjectKind::Temporary, size.zext(POINTER_BITS), fill))
    }

    /// A new object of the library's that holds zeros.
    pub fn new_library_object(&mut self, name: &'static str, size: Term) -> Value {
        self.add_object(Object::new(ObjectKind::Library(name), size, Fill::Zero))
    }

    /// The name of the library's object that a pointer points into, such as `stderr`.
    pub fn library_name(&self, pointer: &Value) -> Option<&'static str> {
        match self.state.world.memory.object(pointer.clone().into_pointer().object)?.kind {
            ObjectKind::Library(name) => Some(name),
            _ => None,
        }
    }

    pub(super) fn add_object(&mut self, object: Object) -> Value {
        Value::pointer(self.state.world.memory.add(object), 0)
    }

    pub(super) fn add_local(&mut self, size: Term, variable: Origin) -> Value {
        let mut object = Object::new(ObjectKind::Local, size, Fill::Uninitialized);
        object.variable = variable;
        self.add_object(object)
    }

    pub(super) fn alloca(&mut self, count: &Value, element_bytes: u64, variable: Origin) -> Step<Value> {
        self.check_initialized(count, "sizes an array by")?;
        let count = count.term.zext(POINTER_BITS);
        let most = count.like((MOST_STACK_BYTES / element_bytes.max(1)).into());
        self.limit(&count.ule(&most), CutReason::Memory, || {
            format!("puts more than {MOST_STACK_BYTES} bytes on the stack")
        })?;
        let size = self.state.constraints.simplify(&Term::binary(
            BinOp::Mul,
            &count,
            &count.like(element_bytes.into()),
        ));
        let pointer = self.add_local(size, variable);
        self.state.frame.locals.push(pointer.object);
        Ok(pointer)
    }

    pub(super) fn check_footprint(&self) -> Step<()> {
        let (memory, most) = (&self.state.world.memory, self.context.options.budgets.allocation);
        if self.state.bytes_used() > most || memory.next_id().0 >= ObjectId::LIMIT {
            return Err(self.cut(CutReason::Memory, format!("needs more than {most} bytes of memory")));
        }
        Ok(())
    }

    /// Goes on with the sizes that one block may have.
    pub fn limit_size(&mut self, size: &Term) -> Step<Term> {
        let most = self.context.options.budgets.allocation.min(MAX_OBJECT_BYTES);
        self.limit(&size.ule(&size.like(most.into())), CutReason::Memory, || {
            format!("allocates more than {most} bytes")
        })?;
        Ok(self.state.constraints.simplify(size))
    }

    fn allocation_fails(&mut self) -> Step<bool> {
        let is_replaced = self.subject().is_some_and(|name| REPLACED_ALLOCATORS.contains(&name));
        if self.role != Role::Test || !is_replaced {
            return Ok(false);
        }
        self.state.world.allocations += 1;
        let may_fail = self.context.options.malloc_may_fail || self.context.harness.allocations_may_fail;
        if !may_fail || self.state.world.notes.failed_allocation.is_some() {
            return Ok(false);
        }
        self.feed_allocation();
        let fails = self.fresh(1);
        if self.decide(&fails.not())? {
            return Ok(false);
        }
        self.state.notes().failed_allocation = Some(self.state.world.allocations as usize);
        Ok(true)
    }

    /// The live heap block that a pointer is the start of, or `None` for null.
    fn freeable(&mut self, pointer: &Value) -> Step<Option<ObjectId>> {
        let pointer = self.with_target(pointer)?;
        let id = pointer.object;
        let Some(object) = self.state.world.memory.object(id) else {
            self.require(
                &pointer.term.is_zero(),
                ErrorKind::InvalidFree,
                "frees an address that is in no live object",
            )?;
            return Ok(None);
        };
        let name = self.name(object);
        if !object.on_heap {
            return Err(self.fault_in(
                ErrorKind::InvalidFree,
                format!("frees {name}, which is not on the heap").into(),
                Some(id),
            ));
        }
        if object.freed {
            let message = format!("frees {name}{}", self.how_it_ended(object));
            return Err(self.fault_in(ErrorKind::InvalidFree, message.into(), Some(id)));
        }
        let offset = pointer.offset();
        self.require_else(&offset.is_zero(), |machine| {
            let message = Message::from("frees offset ").signed(&offset).text(format!(" of {name}"));
            (
                machine.describe_fault(ErrorKind::InvalidFree, message, Some(id)),
                vec![offset.ule(&offset.like(16))],
            )
        })?;
        Ok(Some(id))
    }

    /// Keeps only enough of an object to name it.
    pub(super) fn release(&mut self, id: ObjectId) {
        let location = self.location();
        self.state.world.memory.change(id, |object| {
            object.clear(Fill::Uninitialized);
            (object.freed, object.freed_at) = (true, location);
        });
    }

    /// The first block from the `malloc` family that no global, input or result leads to.
    pub(super) fn leak(&self) -> Option<Fault> {
        let memory = &self.state.world.memory;
        let is_block = |object: &Object| object.allocated_at.is_some();
        let roots = memory.objects().map(|(_, object)| object).filter(|object| !is_block(object));
        let results = self.state.progress.results.iter().flatten().map(|result| &**result);
        let mut waiting: Vec<_> = roots.chain(results).flat_map(Object::targets).collect();
        let mut reached = FxHashSet::default();
        while let Some(id) = waiting.pop() {
            if let Some(object) = memory.object(id).filter(|object| is_block(object) && reached.insert(id)) {
                waiting.extend(object.targets());
            }
        }
        let (id, lost) = memory
            .objects()
            .find(|(id, object)| is_block(object) && !object.freed && !reached.contains(id))?;
        let message = Message::from("loses every pointer to the ")
            .bytes(&lost.size)
            .text(format!(" of {}", self.name(lost)));
        Some(Fault {
            kind: ErrorKind::Leak,
            message,
            object: Some(id),
            stack: lost.allocated_at.into_iter().collect(),
        })
    }
}
