//! `setjmp` and `longjmp`.
//!
//! A `jmp_buf` points to a local that the program can't name. That local says where to go on, and it is gone
//! once its function has returned.

use casesmith_llvm::POINTER_BITS;

use super::intrinsics::{Builtin, one};
use super::state::{Task, Values, Waiter};
use super::{Machine, Step};
use crate::term::Term;
use crate::value::Origin;
use crate::{ErrorKind, Fill, Object, ObjectKind, Value};

/// The size of a `jmp_buf`, and that of its start, which is all that the buffers for cancelling a thread have.
const BUFFER_BYTES: [u128; 2] = [200, 68];
const MARK: ObjectKind = ObjectKind::Library("setjmp");

pub(super) fn function(name: &str) -> Option<Builtin> {
    Some(match name {
        "setjmp" | "_setjmp" | "sigsetjmp" | "__sigsetjmp" => |m, a| m.set_jump(&a[0]),
        "longjmp" | "_longjmp" | "siglongjmp" | "__longjmp_chk" => |m, a| m.long_jump(&a[0], &a[1]),
        _ => return None,
    })
}

impl Machine<'_> {
    fn set_jump(&mut self, buffer: &Value) -> Step<Values> {
        self.checkpoint();
        let mut mark = Object::sized(MARK, 4, Fill::Zero);
        mark.put(0, &Value::int(32, self.state.frame.pc.into()));
        let mark = self.add_object(mark);
        // No test may assert what the real one saves, so it all counts as uninitialized.
        let room = self
            .state
            .world
            .memory
            .object(buffer.object)
            .and_then(|object| object.size.sub(&buffer.offset()).as_const());
        let saved = BUFFER_BYTES[usize::from(room.is_some_and(|room| room < BUFFER_BYTES[0]))];
        self.forget(buffer, &mark.term.like(saved))?;
        self.store(buffer, mark.clone().with_undefined(u128::MAX, Origin::default()))?;
        self.state.frame.locals.push(mark.object);
        one(Value::int(32, 0))
    }

    /// Makes the frame that called `setjmp` the current one, so that the result goes to that call.
    fn long_jump(&mut self, buffer: &Value, status: &Value) -> Step<Values> {
        self.check_initialized(status, "jumps with")?;
        let mark = self.load_value(buffer, POINTER_BITS, true)?.object;
        let pc = self.state.world.memory.object(mark).filter(|object| object.kind == MARK);
        let Some(pc) = pc.and_then(|mark| mark.get(0, 4).term.as_const()) else {
            return Err(self
                .fault(ErrorKind::UseAfterFree, "jumps to no `setjmp` of a function that is still running"));
        };
        while !self.state.frame.locals.contains(&mark) {
            for local in std::mem::take(&mut self.state.frame.locals) {
                self.drop_local(local, &[]);
            }
            match self.state.pop() {
                Some(Waiter::Frame(frame)) => self.state.frame = frame,
                Some(Waiter::Library(_)) => {}
                None => return Err(self.unsupported("jumps out of every call")),
            }
        }
        (self.state.frame.pc, self.state.task) = (pc as u32, Task::Run);
        self.code = self.context.program.code(self.state.frame.function);
        one(Value::new(Term::ite(&status.term.is_zero(), &status.term.like(1), &status.term)))
    }
}
