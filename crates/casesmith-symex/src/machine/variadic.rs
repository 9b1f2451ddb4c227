//! The arguments of a variadic call.
//!
//! Clang expands `va_arg` in place, to code that takes an argument from a register or else from the stack. A
//! `va_list` here says that the registers are used up, so every argument comes from one object.

use casesmith_llvm::{POINTER_BITS, POINTER_BYTES};

use super::calls::Invocation;
use super::{Machine, Step};
use crate::code::ArgumentLayout;
use crate::term::Term;
use crate::{Fill, Object, ObjectId, ObjectKind, Value};

/// The layout of a target's `va_list`.
struct ListLayout {
    bytes: u64,
    /// Where it holds the pointer to the next argument on the stack.
    stack: u64,
    /// The 32-bit fields that say that no register is left.
    used_up: &'static [(u64, u32)],
}

impl Machine<'_> {
    /// As `va_arg`, from a pointer to a `va_list`.
    pub fn next_argument(&mut self, list: &Value, bytes: u32, is_pointer: bool) -> Step<Value> {
        let field = list.plus(self.list_layout().stack);
        let next = self.load_pointer(&field)?;
        let word = self.pointer_bytes();
        let slot = if is_pointer { word } else { u64::from(bytes).next_multiple_of(word) };
        let padding = (self.concretize(&next.offset())? as u64).wrapping_neg() % self.stack_alignment(slot);
        let value = self.load_value(&next.plus(padding), 8 * bytes, is_pointer)?;
        self.store(&field, next.plus(padding + slot))?;
        Ok(value)
    }

    /// Lays out the arguments after the first `declared` scalars as the stack would hold them.
    pub(super) fn pack_arguments(&mut self, invocation: Invocation<'_>, declared: usize) -> Step<ObjectId> {
        let (mut places, mut start, mut end) = (Vec::new(), 0, 0u64);
        for (index, value) in invocation.values.iter().enumerate().skip(declared) {
            let align = u64::from(value.width().div_ceil(8)).next_power_of_two();
            let plain = ArgumentLayout {
                offset: 0,
                align,
                by_value: None,
                is_pointer: value.object != ObjectId::NONE,
            };
            let layout = invocation.arguments.get(index).map_or(plain, |argument| argument.layout);
            let word = self.pointer_bytes();
            let value = if layout.is_pointer && layout.by_value.is_none() {
                value.stored(word)
            } else {
                value.clone()
            };
            let bytes = u64::from(value.width().div_ceil(8));
            if layout.offset == 0 {
                start = end.next_multiple_of(self.stack_alignment(layout.align));
            }
            end = (start + layout.offset + layout.by_value.unwrap_or(bytes)).next_multiple_of(word);
            places.push((start + layout.offset, value, layout.by_value));
        }
        self.checkpoint();
        let area = self.add_object(Object::sized(ObjectKind::Temporary, end, Fill::Uninitialized));
        for (offset, value, by_value) in places {
            match by_value {
                Some(size) => {
                    self.copy(&area.plus(offset), &value, &Term::constant(POINTER_BITS, size.into()))?;
                }
                None => self.store(&area.plus(offset), value)?,
            }
        }
        Ok(area.object)
    }

    pub(super) fn start_list(&mut self, list: &Value) -> Step<()> {
        let layout = self.list_layout();
        self.checkpoint();
        self.fill(list, &Term::constant(8, 0), &Term::constant(POINTER_BITS, layout.bytes.into()))?;
        for &(offset, value) in layout.used_up {
            self.store(&list.plus(offset), Value::int(32, value.into()))?;
        }
        self.store(&list.plus(layout.stack), Value::pointer(self.state.frame.variadic, 0))
    }

    pub(super) fn copy_list(&mut self, to: &Value, from: &Value) -> Step<()> {
        self.copy(to, from, &Term::constant(POINTER_BITS, self.list_layout().bytes.into()))
    }

    /// A 32-bit x86 aligns no argument beyond a word.
    fn stack_alignment(&self, own: u64) -> u64 {
        let word = self.pointer_bytes();
        if word < POINTER_BYTES.into() { word } else { own.max(word) }
    }

    fn list_layout(&self) -> ListLayout {
        let triple = &self.context.program.module().triple;
        if triple.starts_with("x86_64") && !triple.contains("windows") {
            ListLayout { bytes: 24, stack: 8, used_up: &[(0, 48), (4, 176)] }
        } else if triple.starts_with("aarch64") && triple.contains("linux") {
            ListLayout { bytes: 32, stack: 0, used_up: &[] }
        } else {
            ListLayout { bytes: self.pointer_bytes(), stack: 0, used_up: &[] }
        }
    }
}
