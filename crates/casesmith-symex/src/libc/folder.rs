//! `fopen` and `remove`, for the scratch files that a test makes in its current folder.
//!
//! Any other name is a system call, so that no test reads or overwrites a file of the user's.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::file::{self, Field, File};
use super::row::{Row, modelled};
use super::{Reach, int, returns, returns_pointer, set_errno_if, size, system};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

/// How the name of a scratch file starts.
pub const SCRATCH_PREFIX: &str = "casesmith-";
/// It can be neither read nor created.
pub const MISSING_FILE: &str = "casesmith-missing/file";

const ENOENT: u128 = 2;
const MOST_FILES: u64 = 16;

pub(super) const ROWS: &[Row] = &[
    modelled("fopen (path text)", open).reaching(Reach::Harms),
    modelled("remove (text)", |m, a| match entry(m, &a[0])? {
        Some(entry) if !m.load_pointer(&entry)?.is_null() => {
            m.store(&entry, Value::null()).map(|()| returns(int(0)))
        }
        _ => set_errno_if(m, &Term::bool(true), ENOENT).map(|()| returns(int(-1))),
    })
    .reaching(Reach::Harms),
];

/// Where the folder keeps the stream last opened under a name, which is null if there is no such file.
/// `None` for [`MISSING_FILE`].
fn entry(m: &mut Machine<'_>, name: &Value) -> Step<Option<Value>> {
    let mut text = Vec::new();
    while text.last() != Some(&0) {
        let next = m.load(&name.plus(text.len() as u64), 1)?.as_const();
        text.push(next.ok_or_else(|| m.unsupported("makes a system call"))? as u8);
    }
    text.pop();
    if text == MISSING_FILE.as_bytes() {
        return Ok(None);
    } else if !text.starts_with(SCRATCH_PREFIX.as_bytes()) || text.contains(&b'/') {
        return Err(m.unsupported("makes a system call"));
    }
    let key = size(FxBuildHasher.hash_one(&text) | 1);
    let folder = m.library_object("the current folder", true, || vec![0; 16 * MOST_FILES as usize]);
    for place in (0..MOST_FILES).map(|index| folder.plus(16 * index)) {
        if [&key, &size(0)].contains(&&m.load(&place, 8)?) {
            m.store(&place, Value::new(key))?;
            return Ok(Some(place.plus(8)));
        }
    }
    Err(m.unsupported(format!("uses more than {MOST_FILES} files")))
}

fn open(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    if system::names_the_machine(m, &a[0]) {
        system::note_refusal(m);
        return Ok(returns_pointer(None));
    }
    let (entry, mode) = (entry(m, &a[0])?, m.text(&a[1])?);
    let ([first @ (b'r' | b'w'), options @ ..], false) = (&mode[..], mode.contains(&b'x')) else {
        return Err(m.unsupported("makes a system call"));
    };
    let earlier = entry.as_ref().map_or_else(|| Ok(Value::null()), |entry| m.load_pointer(entry))?;
    let Some(entry) = entry.filter(|_| *first == b'w' || !earlier.is_null()) else {
        return set_errno_if(m, &Term::bool(true), ENOENT).map(|()| returns_pointer(None));
    };
    let stream = file::create(m);
    if *first == b'r' {
        File(stream.clone()).take_contents(m, &File(earlier))?;
    }
    if !options.contains(&b'+') {
        File(stream.clone()).set(
            m,
            if *first == b'r' { Field::IsReadOnly } else { Field::IsWriteOnly },
            1,
        )?;
    }
    m.store(&entry, stream.clone()).map(|()| Return::Value(stream))
}
