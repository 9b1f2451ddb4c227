//! A model of the C library, as glibc behaves on x86-64 in the "C" locale.
//!
//! A result that is only compared, such as that of `strcmp`, is a term and costs no fork. A result that says where
//! to read or write next, such as that of `strchr`, forks, because concrete positions keep later conditions on
//! single bytes.

mod atomic;
mod ctype;
mod cursor;
mod descriptors;
mod fake;
mod file;
mod float_text;
mod folder;
mod format;
mod heap;
mod input;
mod integer;
mod math;
mod native;
mod number;
mod output;
mod printf;
mod process;
mod row;
mod scan;
mod scanf;
mod search;
mod sort;
mod spec;
mod string;
mod surroundings;
mod system;
#[cfg(test)]
mod tests;
mod written;

pub use folder::{MISSING_FILE, SCRATCH_PREFIX};
pub use scan::portable_comparison;
pub(crate) use spec::Handling;
pub use spec::{LibcSpec, Library, Parameter, Reach};
pub(crate) use surroundings::model as model_for_a_program;
pub(crate) use system::call as system_call;
pub use written::Libc;

use casesmith_llvm::POINTER_BITS;

use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

const FAMILIES: [(&[row::Row], Library); 18] = [
    (atomic::ROWS, Library::Atomic),
    (ctype::ROWS, Library::C),
    (descriptors::ROWS, Library::C),
    (fake::ROWS, Library::C),
    (folder::ROWS, Library::C),
    (heap::ROWS, Library::C),
    (input::ROWS, Library::C),
    (integer::ROWS, Library::C),
    (math::ROWS, Library::Math),
    (native::ROWS, Library::C),
    (number::ROWS, Library::C),
    (output::ROWS, Library::C),
    (process::ROWS, Library::C),
    (scanf::ROWS, Library::C),
    (search::ROWS, Library::C),
    (sort::ROWS, Library::C),
    (string::ROWS, Library::C),
    (system::ROWS, Library::C),
];

const EINVAL: u128 = 22;
const EDOM: u128 = 33;
const ERANGE: u128 = 34;

/// A `size_t`.
fn size(count: u64) -> Term {
    Term::constant(POINTER_BITS, count.into())
}

fn int(value: i32) -> Term {
    Term::signed(32, value.into())
}

fn byte(value: u8) -> Term {
    Term::constant(8, value.into())
}

fn is(character: &Term, value: u8) -> Term {
    character.equals(&character.like(value.into()))
}

fn is_any(character: &Term, values: &[u8]) -> Term {
    values.iter().fold(Term::bool(false), |any, &value| any.or(&is(character, value)))
}

fn returns(term: Term) -> Return {
    Return::Value(Value::new(term))
}

fn returns_pointer(pointer: Option<Value>) -> Return {
    Return::Value(pointer.unwrap_or_else(Value::null))
}

/// Forks if the pointer may or may not be null.
fn non_null<'a>(m: &mut Machine<'_>, pointer: &'a Value) -> Step<Option<&'a Value>> {
    Ok((!m.decide(&pointer.term.is_zero())?).then_some(pointer))
}

pub(crate) fn store_bytes(m: &mut Machine<'_>, target: &Value, bytes: &[Term]) -> Step<()> {
    m.spend(bytes.len() as u64)?;
    m.check_room(target, &size(bytes.len() as u64))?;
    (0..).zip(bytes).try_for_each(|(index, byte)| m.store(&target.plus(index), Value::new(byte.clone())))
}

fn errno(m: &mut Machine<'_>) -> Value {
    m.library_object("errno", true, || vec![0; 4])
}

/// Sets `errno` where the condition holds, without a fork.
fn set_errno_if(m: &mut Machine<'_>, condition: &Term, code: u128) -> Step<()> {
    if condition.as_bool() == Some(false) {
        return Ok(());
    }
    let place = errno(m);
    let old = m.load(&place, 4)?;
    m.store(&place, Value::new(Term::ite(condition, &old.like(code), &old)))
}
