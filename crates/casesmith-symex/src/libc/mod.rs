//! A model of the C library, as glibc behaves on x86-64 in the "C" locale.
//!
//! A result that is only compared, such as that of `strcmp`, is a term and costs no fork. A result that says where
//! to read or write next, such as that of `strchr`, forks, because concrete positions keep later conditions on
//! single bytes.

mod ctype;
mod cursor;
mod file;
mod float_text;
mod folder;
mod format;
mod heap;
mod input;
mod math;
mod number;
mod output;
mod printf;
mod process;
mod scan;
mod scanf;
mod search;
mod sort;
mod string;
#[cfg(test)]
mod tests;

pub use folder::{MISSING_FILE, SCRATCH_PREFIX};
pub use scan::portable_comparison;

use crate::Value;
use crate::machine::{LibraryFunction, Machine, Return, Step};
use crate::term::Term;

/// Whether the model knows the function, so that a call of it gets no stub.
pub fn is_library_function(name: &str) -> bool {
    function(name).is_some()
}

/// The name in C. glibc's headers redirect some names to the variant of a standard.
pub(crate) fn source_name(name: &str) -> &str {
    name.strip_prefix("__isoc99_").or_else(|| name.strip_prefix("__isoc23_")).unwrap_or(name)
}

/// The model of the function with this linker name.
pub(crate) fn function(name: &str) -> Option<LibraryFunction> {
    let name = source_name(name);
    let families = [
        string::function,
        search::function,
        ctype::function,
        heap::function,
        number::function,
        folder::function,
        input::function,
        output::function,
        scanf::function,
        sort::function,
        math::function,
        process::function,
    ];
    families.into_iter().find_map(|family| family(name))
}

const EINVAL: u128 = 22;
const ERANGE: u128 = 34;

/// A `size_t`.
fn size(count: u64) -> Term {
    Term::constant(64, count.into())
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

fn store_bytes(m: &mut Machine<'_>, target: &Value, bytes: &[Term]) -> Step<()> {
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
