//! The functions of `stdio.h` that open, read, move in and close a [`File`].

use casesmith_llvm::{POINTER_BITS, POINTER_BYTES};

use super::file::{self, Field, File, UNKNOWN};
use super::row::{Row, modelled};
use super::{EINVAL, byte, int, is, returns, returns_pointer, set_errno_if, size, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

/// The size of the first buffer that glibc's `getline` makes.
const FIRST_LINE_BYTES: u64 = 120;

pub(super) const ROWS: &[Row] = &[
    modelled("tmpfile ()", |m, _| Ok(Return::Value(file::create(m)))),
    modelled("fmemopen (bytes size text)", |m, a| {
        if !matches!(&m.text(&a[2])?[..], b"r" | b"rb") || m.decide(&a[0].term.is_zero())? {
            return Err(m.unsupported("opens memory for writing, which the model lacks"));
        }
        let (contents, file) = (super::scan::memory(m, &a[0], &a[1].term)?, File(file::create(m)));
        file.write(m, &contents)?;
        file.move_to(m, 0)?;
        file.set(m, Field::IsReadOnly, 1).map(|()| Return::Value(file.0))
    }),
    modelled("fclose (freed)", |m, a| {
        let file = File::of(m, &a[0])?.ok_or_else(|| m.unsupported("makes a system call"))?;
        file.set(m, Field::IsClosed, 1).map(|()| returns(int(0)))
    }),
    modelled("fgetc getc (pointer)", |m, a| fgetc(m, &a[0])),
    modelled("ungetc (number pointer)", ungetc),
    modelled("fgets (buffer number pointer)", fgets),
    modelled("getline (pointer pointer pointer)", |m, a| getdelim(m, a, &byte(b'\n'), &a[2])),
    modelled("getdelim __getdelim (pointer pointer number pointer)", |m, a| {
        getdelim(m, a, &a[2].term.zext(8), &a[3])
    }),
    modelled("fread (buffer number number pointer)", fread),
    modelled("feof (pointer)", |m, a| match File::to_read(m, &a[0])?.get(m, Field::HasEnded)? {
        UNKNOWN => Err(m.unsupported("depends on how far `fscanf` looked ahead")),
        has_ended => Ok(returns(size(has_ended))),
    }),
    modelled("ferror (handle)", |m, a| File::of(m, &a[0]).map(|_| returns(int(0)))),
    modelled("clearerr (pointer)", |m, a| {
        File::to_read(m, &a[0])?.set(m, Field::HasEnded, 0).map(|()| Return::Void)
    }),
    modelled("ftell ftello (pointer)", |m, a| {
        Ok(returns(size(File::to_read(m, &a[0])?.get(m, Field::Position)?)))
    }),
    modelled("fgetpos (pointer out)", |m, a| {
        let position = File::to_read(m, &a[0])?.get(m, Field::Position)?;
        m.store(&a[1], Value::new(size(position))).map(|()| returns(int(0)))
    }),
    modelled("fsetpos (pointer pointer)", |m, a| {
        m.load(&a[1], POINTER_BYTES).and_then(|to| seek(m, &a[0], &to, &int(0)))
    }),
    modelled("fileno (handle)", |m, a| {
        let descriptor =
            ["stdin", "stdout", "stderr"].iter().position(|&name| m.library_name(&a[0]) == Some(name));
        let Some(descriptor) = descriptor else {
            File::of(m, &a[0])?;
            return Err(m.unsupported("gives a descriptor, which only system calls can use"));
        };
        Ok(returns(int(descriptor as i32)))
    }),
    modelled("setvbuf (handle handle number number)", |_, a| {
        Ok(returns(Term::ite(&a[2].term.within(0, 2), &int(0), &int(-1))))
    }),
    modelled("setbuf (handle handle)", |_, _| Ok(Return::Void)),
    modelled("setlinebuf flockfile funlockfile ftrylockfile (handle)", |_, _| Ok(returns(int(0)))),
    modelled("rewind (pointer)", |m, a| seek(m, &a[0], &size(0), &int(0)).map(|_| Return::Void)),
    modelled("fseek fseeko (pointer number number)", |m, a| {
        seek(m, &a[0], &a[1].term.sext(POINTER_BITS), &a[2].term.zext(32))
    }),
];

pub(super) fn fgetc(m: &mut Machine<'_>, stream: &Value) -> Step<Return> {
    Ok(returns(File::to_read(m, stream)?.read(m)?.map_or(int(-1), |found| found.zext(32))))
}

fn ungetc(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let (file, character) = (File::to_read(m, &a[1])?, a[0].term.zext(8));
    if m.decide(&a[0].term.zext(32).equals(&int(-1)))? {
        return Ok(returns(int(-1)));
    }
    let earlier = file.get(m, Field::Position)?.checked_sub(1);
    let last = file.rest(m)?.plus(u64::MAX);
    let is_last = m.load(&last, 1)?.equals(&character);
    match earlier {
        Some(earlier) if m.decide(&is_last)? => file.move_to(m, earlier)?,
        _ => return Err(m.unsupported("pushes back a character that was not just read")),
    }
    file.set(m, Field::HasEnded, 0).map(|()| returns(character.zext(32)))
}

/// Up to and including the delimiter, while `has_room` holds for the number read so far.
fn line(
    m: &mut Machine<'_>,
    file: &File,
    delimiter: &Term,
    has_room: impl Fn(u64) -> Term,
) -> Step<Vec<Term>> {
    let mut line = Vec::new();
    while m.decide(&has_room(line.len() as u64))?
        && let Some(character) = file.read(m)?
    {
        line.push(character.clone());
        // Asked this way round, a fork goes on with the longer line.
        if !m.decide(&character.equals(delimiter).not())? {
            break;
        }
    }
    Ok(line)
}

fn fgets(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let (file, room) = (File::to_read(m, &a[2])?, a[1].term.zext(32).sext(POINTER_BITS));
    let mut line = line(m, &file, &byte(b'\n'), |used| size(used + 1).slt(&room))?;
    if line.is_empty() && !m.decide(&is(&room, 1))? {
        return Ok(returns_pointer(None));
    }
    line.push(byte(0));
    store_bytes(m, &a[0], &line).map(|()| Return::Value(a[0].clone()))
}

fn getdelim(m: &mut Machine<'_>, a: &[Value], delimiter: &Term, stream: &Value) -> Step<Return> {
    let file = File::to_read(m, stream)?;
    let mut line = line(m, &file, delimiter, |_| Term::bool(true))?;
    let (mut buffer, length) = (m.load_pointer(&a[0])?, line.len() as u64);
    let room = if m.decide(&buffer.term.is_zero())? { size(0) } else { m.load(&a[1], POINTER_BYTES)? };
    let mut room = m.concretize(&room)? as u64;
    if room <= length {
        if room == 0 {
            (buffer, room) = (Value::null(), FIRST_LINE_BYTES);
        }
        room = if room <= length { (2 * room).max(length + 1) } else { room };
        buffer = m.reallocate(&buffer, &size(room))?;
        m.store(&a[0], buffer.clone())?;
        m.store(&a[1], Value::new(size(room)))?;
    }
    if line.is_empty() {
        return Ok(returns(size(u64::MAX)));
    }
    line.push(byte(0));
    store_bytes(m, &buffer, &line).map(|()| returns(size(length)))
}

fn fread(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let (file, each) = (File::to_read(m, &a[3])?, m.concretize(&a[1].term)? as u64);
    let bytes = file.read_up_to(m, &size(each).mul(&a[2].term.zext(POINTER_BITS)))?;
    store_bytes(m, &a[0], &bytes)?;
    Ok(returns(size((bytes.len() as u64).checked_div(each).unwrap_or(0))))
}

pub(super) fn seek(m: &mut Machine<'_>, stream: &Value, offset: &Term, whence: &Term) -> Step<Return> {
    let file = File::to_read(m, stream)?;
    let start = match m.concretize(whence)? {
        0 => 0,
        1 => file.get(m, Field::Position)?,
        2 => file.get(m, Field::Length)?,
        _ => return Err(m.unsupported("seeks from a place that the model lacks")),
    };
    let position = offset.add(&size(start));
    if m.decide(&position.slt(&size(0)))? {
        return set_errno_if(m, &Term::bool(true), EINVAL).map(|()| returns(int(-1)));
    }
    let position = m.concretize(&position)? as u64;
    file.move_to(m, position)?;
    file.set(m, Field::HasEnded, 0).map(|()| returns(int(0)))
}
