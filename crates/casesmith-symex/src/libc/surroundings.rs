//! The calls by which a whole program reads its [`Surroundings`]. They take the place of the fakes and the cuts that a
//! function's test gets.

use std::collections::BTreeMap;

use casesmith_llvm::POINTER_BITS;

use super::file::{self, File};
use super::{int, returns, returns_pointer, set_errno_if, size, store_bytes};
use crate::machine::{LibraryFunction, Machine, Return, Step};
use crate::term::Term;
use crate::{InputId, Surroundings, Value};

const ENOENT: u128 = 2;
const EBADF: u128 = 9;
const O_ACCMODE: u128 = 3;
const FIRST_FREE_DESCRIPTOR: u64 = 3;
const MOST_DESCRIPTORS: u64 = 16;

pub(crate) fn model(name: &str) -> Option<LibraryFunction> {
    Some(match name {
        "getchar" => |m, _| with_standard_input(m, &[], |m, a| super::input::fgetc(m, &a[0])),
        "scanf" => |m, a| with_standard_input(m, a, super::scanf::fscanf::<false>),
        "getenv" | "secure_getenv" => |m, a| {
            let variable = named(m, &a[0], |all| &all.variables)?;
            Ok(returns_pointer(variable.map(|value| m.input_pointer(value))))
        },
        "fopen" => |m, a| {
            let writes = m.text(&a[1])?.first() != Some(&b'r');
            open(m, &a[0], writes).map(returns_pointer)
        },
        "open" => |m, a| {
            let writes = m.concretize(&a[1].term)? & O_ACCMODE != 0;
            let Some(stream) = open(m, &a[0], writes)? else { return Ok(returns(int(-1))) };
            new_descriptor(m, stream)
        },
        "close" => |_, _| Ok(returns(int(0))),
        "read" => |m, a| on_descriptor(m, a, read),
        "lseek" => |m, a| on_descriptor(m, a, seek),
        "write" => |_, a| Ok(returns(a[2].term.clone())),
        _ => return None,
    })
}

/// `None` for a function's test, which has none.
pub(super) fn standard_input(m: &mut Machine<'_>) -> Step<Option<Value>> {
    let Some(surroundings) = m.surroundings() else { return Ok(None) };
    let place = descriptor(m, 0);
    if m.load_pointer(&place)?.is_null() {
        let stream = stream_of(m, surroundings.input)?;
        m.store_pointer(&place, &stream)?;
    }
    m.load_pointer(&place).map(Some)
}

fn with_standard_input(m: &mut Machine<'_>, a: &[Value], model: LibraryFunction) -> Step<Return> {
    let arguments: Vec<_> = standard_input(m)?.into_iter().chain(a.iter().cloned()).collect();
    m.count_another_argument();
    model(m, &arguments)
}

fn named(
    m: &mut Machine<'_>,
    name: &Value,
    list: fn(&Surroundings) -> &BTreeMap<Vec<u8>, InputId>,
) -> Step<Option<InputId>> {
    let name = m.text(name)?;
    Ok(m.surroundings().and_then(|all| list(all).get(&name).copied()))
}

fn stream_of(m: &mut Machine<'_>, contents: InputId) -> Step<Value> {
    let (start, stream) = (m.input_pointer(contents), file::create(m));
    let length = m.room_at(&start).unwrap_or(0);
    File(stream.clone()).fill(m, &start, length).map(|()| stream)
}

/// What is written is not kept for a later `open`.
fn open(m: &mut Machine<'_>, name: &Value, writes: bool) -> Step<Option<Value>> {
    match named(m, name, |all| &all.files)? {
        _ if writes => Ok(Some(file::create(m))),
        Some(contents) => stream_of(m, contents).map(Some),
        None => set_errno_if(m, &Term::bool(true), ENOENT).map(|()| None),
    }
}

/// Where its stream is kept.
fn descriptor(m: &mut Machine<'_>, number: u64) -> Value {
    m.library_object("the open files", true, || vec![0; 8 * MOST_DESCRIPTORS as usize]).plus(8 * number)
}

fn new_descriptor(m: &mut Machine<'_>, stream: Value) -> Step<Return> {
    for number in FIRST_FREE_DESCRIPTOR..MOST_DESCRIPTORS {
        let place = descriptor(m, number);
        if m.load_pointer(&place)?.is_null() {
            return m.store(&place, stream).map(|()| returns(size(number)));
        }
    }
    Err(m.unsupported(format!("opens more than {MOST_DESCRIPTORS} files")))
}

fn on_descriptor(
    m: &mut Machine<'_>,
    a: &[Value],
    call: fn(&mut Machine<'_>, Value, &[Value]) -> Step<Return>,
) -> Step<Return> {
    standard_input(m)?;
    let number = m.concretize(&a[0].term)? as u64;
    let place = descriptor(m, number.min(MOST_DESCRIPTORS - 1));
    let stream = m.load_pointer(&place)?;
    if number >= MOST_DESCRIPTORS || stream.is_null() {
        return set_errno_if(m, &Term::bool(true), EBADF).map(|()| returns(size(u64::MAX)));
    }
    call(m, stream, a)
}

fn read(m: &mut Machine<'_>, stream: Value, a: &[Value]) -> Step<Return> {
    let bytes = File(stream).read_up_to(m, &a[2].term.zext(POINTER_BITS))?;
    store_bytes(m, &a[1], &bytes).map(|()| returns(size(bytes.len() as u64)))
}

fn seek(m: &mut Machine<'_>, stream: Value, a: &[Value]) -> Step<Return> {
    super::input::seek(m, &stream, &a[1].term.sext(POINTER_BITS), &a[2].term.zext(32))?;
    File(stream).get(m, file::Field::Position).map(|position| returns(size(position)))
}
