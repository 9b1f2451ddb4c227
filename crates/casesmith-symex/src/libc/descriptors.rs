//! The calls on descriptors and folders, which a test replaces. Whether it stands for a file, a pipe or a socket, a descriptor
//! gives bytes that are inputs and takes bytes that are asserted. On each path one call may fail, or do only a part.

use casesmith_llvm::POINTER_BITS;

use super::row::{Row, faked};
use super::{Reach, byte, int, set_errno_if, size, system};
use crate::machine::{Faked, Machine, Step};
use crate::term::Term;
use crate::{STUB_BLOCK_BYTES, Value};

type Code = (&'static str, u128);

const ENOENT: Code = ("ENOENT", 2);
const EIO: Code = ("EIO", 5);
const EBADF: Code = ("EBADF", 9);
const EMFILE: Code = ("EMFILE", 24);
const ENOSPC: Code = ("ENOSPC", 28);
const ESPIPE: Code = ("ESPIPE", 29);
const EPIPE: Code = ("EPIPE", 32);
const EADDRINUSE: Code = ("EADDRINUSE", 98);
const ECONNABORTED: Code = ("ECONNABORTED", 103);
const ECONNRESET: Code = ("ECONNRESET", 104);
const ECONNREFUSED: Code = ("ECONNREFUSED", 111);

/// A read of up to so many bytes may get any. Of a longer one, only the first are inputs.
const MOST_FREE_BYTES: u64 = 64;
/// What a read gets that has room for many more.
const USUAL_BYTES: u64 = 8;
const LONGEST_READ: u64 = 1024;
/// After so many reads that give something, the input ends, and with it any loop.
const MOST_READS: u64 = 16;
const MOST_CONNECTIONS: u64 = 2;
const O_CREAT: u128 = 0o100;
const MSG_PEEK: u128 = 2;
/// The size of `struct stat` on x86-64, and where it has `st_mode` and `st_size`.
const STATUS_BYTES: u64 = 144;
const MODE_AT: u64 = 24;
const SIZE_AT: u64 = 48;
const FILE_MODE: u128 = 0o100_644;
const FOLDER_MODE: u128 = 0o040_755;
/// In all folders together, so that a walk of a tree ends.
const MOST_ENTRIES: u64 = 3;
const LONGEST_ENTRY: usize = 6;
/// Where `struct dirent` has `d_type`, which `d_name` follows, and that of a file and of a folder.
const TYPE_AT: usize = 18;
const TYPES: [u8; 2] = [8, 4];

pub(super) const NAMES: &str = "read recv write send open close lseek stat lstat fstat socket connect bind listen accept \
     pipe opendir readdir closedir";

pub(super) const ROWS: &[Row] = &[
    faked("read (number buffer size)", |m, a| on_descriptor(m, a, |m| read(m, a, EIO))),
    faked("recv (number buffer size number)", |m, a| {
        if m.concretize(&a[3].term)? & MSG_PEEK != 0 {
            return Err(m.unsupported("peeks, which the model lacks"));
        }
        on_descriptor(m, a, |m| read(m, a, ECONNRESET))
    }),
    // It does no harm with the descriptors that a process has unless a call that does harm opens one.
    faked("write (number bytes size)", |m, a| on_descriptor(m, a, |m| write(m, a, ENOSPC))),
    faked("send (number bytes size number)", |m, a| on_descriptor(m, a, |m| write(m, a, EPIPE)))
        .reaching(Reach::Harms),
    faked("open (text number number...)", open).reaching(Reach::Harms),
    faked("close (number)", |m, a| on_descriptor(m, a, |m| succeeds_or(m, EIO))),
    faked("lseek (number number number)", |m, a| on_descriptor(m, a, |m| seek(m, a))),
    faked("stat lstat (text out)", |m, a| {
        super::scan::length(m, &a[0], None).and_then(|_| status(m, a, ENOENT))
    }),
    faked("fstat (number out)", |m, a| on_descriptor(m, a, |m| status(m, a, EIO))),
    faked("socket (number number number)", |m, _| new_descriptor(m, EMFILE)).reaching(Reach::Harms),
    faked("connect (number pointer number)", |m, a| on_descriptor(m, a, |m| succeeds_or(m, ECONNREFUSED)))
        .reaching(Reach::Harms),
    faked("bind (number pointer number)", |m, a| on_descriptor(m, a, |m| succeeds_or(m, EADDRINUSE)))
        .reaching(Reach::Harms),
    faked("listen (number number)", |m, a| on_descriptor(m, a, |m| succeeds_or(m, EADDRINUSE)))
        .reaching(Reach::Harms),
    faked("accept (number pointer pointer)", |m, a| on_descriptor(m, a, |m| accept(m, a)))
        .reaching(Reach::Harms),
    faked("pipe (out)", pipe),
    faked("opendir (text)", open_folder),
    faked("readdir (handle)", next_entry),
    faked("closedir (handle)", |_, _| Ok(Faked::giving(int(0)))),
];

#[derive(Clone, Copy)]
enum Tally {
    Mishaps,
    Reads,
    Opened,
    Accepted,
    Entries,
}

fn place(m: &mut Machine<'_>, tally: Tally) -> Value {
    m.library_object("the descriptors", true, || vec![0; 40]).plus(8 * tally as u64)
}

fn count(m: &mut Machine<'_>, tally: Tally) -> Step<u64> {
    let place = place(m, tally);
    Ok(m.load(&place, 8)?.as_const().unwrap_or(0) as u64)
}

fn set(m: &mut Machine<'_>, tally: Tally, value: u64) -> Step<()> {
    let place = place(m, tally);
    m.store(&place, Value::new(size(value)))
}

/// Gives the count before.
fn add(m: &mut Machine<'_>, tally: Tally) -> Step<u64> {
    let before = count(m, tally)?;
    set(m, tally, before + 1).map(|()| before)
}

/// Forks, and goes on first where it gives `false`.
fn happens(m: &mut Machine<'_>) -> Step<bool> {
    let bit = m.fresh(1);
    Ok(!m.decide(&bit.not())?)
}

fn has_mishap(m: &mut Machine<'_>) -> Step<bool> {
    Ok(count(m, Tally::Mishaps)? == 0 && happens(m)? && add(m, Tally::Mishaps)? == 0)
}

fn failure(m: &mut Machine<'_>, (name, code): Code) -> Step<Faked> {
    set_errno_if(m, &Term::bool(true), code)?;
    Ok(Faked { errno: Some(name), ..Faked::giving(size(u64::MAX)) })
}

fn on_descriptor(
    m: &mut Machine<'_>,
    a: &[Value],
    call: impl FnOnce(&mut Machine<'_>) -> Step<Faked>,
) -> Step<Faked> {
    if m.decide(&int(0).sle(&a[0].term.zext(32)))? { call(m) } else { failure(m, EBADF) }
}

fn succeeds_or(m: &mut Machine<'_>, code: Code) -> Step<Faked> {
    if has_mishap(m)? { failure(m, code) } else { Ok(Faked::giving(int(0))) }
}

fn new_descriptor(m: &mut Machine<'_>, code: Code) -> Step<Faked> {
    if has_mishap(m)? { failure(m, code) } else { Ok(Faked::giving(size(3 + add(m, Tally::Opened)?))) }
}

fn open(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    // Code that probes the machine has a fallback, and no test should have to say so.
    if system::names_the_machine(m, &a[0]) {
        system::note_refusal(m);
        return Ok(Faked { is_unseen: true, ..Faked::giving(size(u64::MAX)) });
    }
    super::scan::length(m, &a[0], None)?;
    let creates = a[1].term.as_const().is_some_and(|flags| flags & O_CREAT != 0);
    new_descriptor(m, if creates { ENOSPC } else { ENOENT })
}

fn accept(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    if add(m, Tally::Accepted)? >= MOST_CONNECTIONS {
        return Err(m.unsupported(format!("waits for more than {MOST_CONNECTIONS} connections")));
    }
    let mut faked = new_descriptor(m, ECONNABORTED)?;
    if faked.errno.is_none() && !a[1].is_null() {
        // The family is AF_INET, and the rest is zero.
        let (family, zero) = (fixed(m, 2)?, fixed(m, 0)?);
        let room = m.load(&a[2], 4)?;
        let bytes = (0..m.concretize(&room)?.min(16))
            .map(|index| if index == 0 { family.clone() } else { zero.clone() });
        let (variables, terms) = bytes.unzip();
        (faked.outputs, faked.fills) = (vec![(1, variables)], Some((1, terms)));
    }
    Ok(faked)
}

fn pipe(m: &mut Machine<'_>, _: &[Value]) -> Step<Faked> {
    if has_mishap(m)? {
        return failure(m, EMFILE);
    }
    let mut bytes = Vec::new();
    for _ in 0..2 {
        for value in (3 + add(m, Tally::Opened)? as u32).to_le_bytes() {
            bytes.push(fixed(m, value)?);
        }
    }
    let (variables, terms) = bytes.into_iter().unzip();
    Ok(Faked { outputs: vec![(0, variables)], fills: Some((0, terms)), ..Faked::giving(int(0)) })
}

fn open_folder(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    super::scan::length(m, &a[0], None)?;
    let (faked, result) = if has_mishap(m)? {
        (failure(m, ENOENT)?, Value::null())
    } else {
        (Faked::giving(int(0)), m.stub_block(false)?)
    };
    Ok(Faked { result, ..faked })
}

/// As in glibc, the entry lies in the `DIR`. The output that it reports is the name, a NUL and the type.
fn next_entry(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    if !a[0].is_null() && m.room_at(&a[0]) != Some(STUB_BLOCK_BYTES) {
        return Err(m.unsupported("reads a folder that the test has not opened"));
    } else if !a[0].is_null() && (count(m, Tally::Entries)? >= MOST_ENTRIES || happens(m)?) {
        return Ok(Faked { result: Value::null(), ..Faked::giving(int(0)) });
    }
    add(m, Tally::Entries)?;
    let mut name: Vec<_> = (0..LONGEST_ENTRY).map(|_| m.fresh_variable(8)).collect();
    m.assume(&name[0].1.is_zero().not())?;
    name.iter().try_for_each(|(_, letter)| m.assume(&letter.equals(&byte(b'/')).not()))?;
    name.push(fixed(m, 0)?);
    let (variable, kind) = m.fresh_variable(8);
    m.assume(&kind.equals(&byte(TYPES[0])).or(&kind.equals(&byte(TYPES[1]))))?;
    // An inode of 0 would mark the entry as deleted.
    let head = (0..TYPE_AT).map(|index| byte((index == 0).into())).chain([kind]);
    let entry = head.chain(name.iter().map(|letter| letter.1.clone())).collect();
    let variables = name.iter().map(|letter| letter.0).chain([variable]).collect();
    let (outputs, fills) = (vec![(0, variables)], Some((0, entry)));
    Ok(Faked { result: a[0].clone(), outputs, fills, ..Faked::giving(int(0)) })
}

/// A byte that a test's fake can be told to write.
fn fixed(m: &mut Machine<'_>, value: u8) -> Step<(crate::term::Var, Term)> {
    let (variable, term) = m.fresh_variable(8);
    m.assume(&term.equals(&byte(value))).map(|()| (variable, byte(value)))
}

fn read(m: &mut Machine<'_>, a: &[Value], code: Code) -> Step<Faked> {
    let asked = a[2].term.zext(POINTER_BITS);
    if m.decide(&asked.is_zero())? || count(m, Tally::Reads)? >= MOST_READS {
        return Ok(Faked::giving(size(0)));
    } else if happens(m)? {
        return set(m, Tally::Reads, MOST_READS).map(|()| Faked::giving(size(0)));
    }
    add(m, Tally::Reads)?;
    let room = m.room_at(&a[1]).filter(|&room| room < 4 * LONGEST_READ);
    let length = if has_mishap(m)? {
        if happens(m)? || !m.decide(&size(1).ult(&asked))? {
            return failure(m, code);
        }
        1
    } else if let Some(room) = room
        && !m.decide(&asked.ule(&size(room)))?
        && (room < USUAL_BYTES || happens(m)?)
    {
        room + 1
    } else if m.decide(&asked.ule(&size(MOST_FREE_BYTES.min(room.unwrap_or(u64::MAX)))))? {
        m.concretize(&asked)? as u64
    } else {
        // A buffer that is filled to its end leaves no room for a NUL.
        let whole = asked
            .as_const()
            .map(|whole| whole as u64)
            .filter(|&whole| whole <= LONGEST_READ && Some(whole) <= room);
        match whole {
            Some(whole) if count(m, Tally::Reads)? == 1 && happens(m)? => whole,
            _ => USUAL_BYTES,
        }
    };
    let free = if length > MOST_FREE_BYTES { USUAL_BYTES } else { length };
    let mut bytes: Vec<_> = (0..free).map(|_| m.fresh_variable(8)).collect();
    if length > free {
        bytes.resize(length as usize, fixed(m, b'a')?);
    }
    let (variables, terms) = bytes.into_iter().unzip();
    Ok(Faked { outputs: vec![(1, variables)], fills: Some((1, terms)), ..Faked::giving(size(length)) })
}

fn write(m: &mut Machine<'_>, a: &[Value], code: Code) -> Step<Faked> {
    let length = a[2].term.zext(POINTER_BITS);
    m.check_range(&a[1], &length)?;
    // Nobody handles the failure of a message.
    if a[0].term.as_const() == Some(2) || m.decide(&length.is_zero())? || !has_mishap(m)? {
        Ok(Faked::giving(length))
    } else if happens(m)? && m.decide(&size(1).ult(&length))? {
        Ok(Faked::giving(size(1)))
    } else {
        failure(m, code)
    }
}

fn seek(m: &mut Machine<'_>, a: &[Value]) -> Step<Faked> {
    let offset = a[1].term.sext(POINTER_BITS);
    if has_mishap(m)? {
        return failure(m, ESPIPE);
    } else if m.decide(&a[2].term.is_zero())? {
        return if m.decide(&size(0).sle(&offset))? {
            Ok(Faked::giving(offset))
        } else {
            failure(m, ("EINVAL", super::EINVAL))
        };
    }
    let position = m.fresh(8).zext(POINTER_BITS);
    m.assume(&offset.sle(&position)).map(|()| Faked::giving(position))
}

/// A file of a few bytes, or a folder. The output that it reports is the mode and the size, and the rest is zero.
fn status(m: &mut Machine<'_>, a: &[Value], code: Code) -> Step<Faked> {
    if m.room_at(&a[1]).is_none_or(|room| room < STATUS_BYTES) {
        return Err(m.unsupported("fills a `struct stat` that the model lacks"));
    } else if has_mishap(m)? {
        return failure(m, code);
    }
    let (wanted, (mode, mode_term), (bytes, size_term)) =
        (if happens(m)? { FOLDER_MODE } else { FILE_MODE }, m.fresh_variable(32), m.fresh_variable(8));
    m.assume(&mode_term.equals(&mode_term.like(wanted)))?;
    super::store_bytes(m, &a[1], &vec![byte(0); STATUS_BYTES as usize])?;
    m.store(&a[1].plus(MODE_AT), Value::new(mode_term.like(wanted)))?;
    m.store(&a[1].plus(SIZE_AT), Value::new(size_term))?;
    Ok(Faked { outputs: vec![(1, vec![mode, bytes])], ..Faked::giving(int(0)) })
}
