//! The `printf` family and the other functions that write. What goes to `stdout` or `stderr` is checked and dropped.

use casesmith_llvm::POINTER_BITS;

use super::file::{Field, File};
use super::format::Arguments;
use super::printf::{Printed, print};
use super::row::{Row, modelled};
use super::scan::{characters, length, memory};
use super::{byte, heap, int, non_null, returns, size, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

pub(super) const ROWS: &[Row] = &[
    modelled("printf (text text...)", printf::<false>),
    modelled("vprintf (text pointer)", printf::<true>),
    modelled("fprintf (sink text text...)", fprintf::<false>),
    modelled("vfprintf (sink text pointer)", fprintf::<true>),
    modelled("sprintf (buffer text text...)", sprintf::<false>),
    modelled("vsprintf (buffer text pointer)", sprintf::<true>),
    modelled("snprintf (buffer number text text...)", snprintf::<false>),
    modelled("vsnprintf (buffer number text pointer)", snprintf::<true>),
    modelled("asprintf (out text text...)", asprintf::<false>),
    modelled("vasprintf (out text pointer)", asprintf::<true>),
    // These do no harm with the descriptors that a process has unless a call that does harm opens one.
    modelled("dprintf (number text text...)", dprintf::<false>),
    modelled("vdprintf (number text pointer)", dprintf::<true>),
    modelled("puts (text)", |m, a| Ok(returns(length(m, &a[0], None)?.trunc(32).add(&int(1))))),
    modelled("fputs (text sink)", |m, a| {
        match File::to_write(m, &a[1])? {
            Some(file) => characters(m, &a[0], None).and_then(|text| file.write(m, &text))?,
            None => drop(length(m, &a[0], None)?),
        }
        Ok(returns(int(1)))
    }),
    modelled("putchar (number)", |_, a| Ok(returns(a[0].term.zext(8).zext(32)))),
    modelled("fputc putc (number sink)", |m, a| {
        if let Some(file) = File::to_write(m, &a[1])? {
            file.write(m, &[a[0].term.zext(8)])?;
        }
        Ok(returns(a[0].term.zext(8).zext(32)))
    }),
    modelled("fwrite (bytes number number sink)", |m, a| {
        let (each, count) = (a[1].term.zext(POINTER_BITS), a[2].term.zext(POINTER_BITS));
        let total = each.mul(&count);
        m.check_range(&a[0], &total)?;
        if let Some(file) = File::to_write(m, &a[3])? {
            // Padding may be written uninitialized.
            let length = m.concretize(&total)? as u64;
            m.spend(length)?;
            if (0..length).all(|index| m.peek(&a[0], index).is_some()) {
                memory(m, &a[0], &total).and_then(|bytes| file.write(m, &bytes))?;
            } else {
                file.set(m, Field::IsLost, 1)?;
            }
        }
        Ok(returns(Term::ite(&each.is_zero(), &each, &count)))
    }),
    modelled("fflush (handle)", |m, a| {
        non_null(m, &a[0])?.map(|stream| File::of(m, stream)).transpose().map(|_| returns(int(0)))
    }),
    modelled("perror (text)", |m, a| {
        non_null(m, &a[0])?.map(|text| length(m, text, None)).transpose().map(|_| Return::Void)
    }),
];

/// Prints the format at index `format`.
fn printed(
    m: &mut Machine<'_>,
    a: &[Value],
    format: usize,
    in_list: bool,
    keeps_text: bool,
) -> Step<Printed> {
    let arguments = Arguments::after(m, a, format, in_list);
    print(m, &a[format], arguments, keeps_text)
}

fn printf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    Ok(returns(printed(m, a, 0, LIST, false)?.count.trunc(32)))
}

/// Ends the path unless a descriptor is always that of `stdout` or `stderr`.
fn check_is_standard(m: &mut Machine<'_>, descriptor: &Value) -> Step<()> {
    if matches!(descriptor.term.as_const(), Some(1 | 2)) {
        Ok(())
    } else {
        Err(m.unsupported("makes a system call"))
    }
}

fn dprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    check_is_standard(m, &a[0])?;
    Ok(returns(printed(m, a, 1, LIST, false)?.count.trunc(32)))
}

fn fprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let file = File::to_write(m, &a[0])?;
    // Digits would cost a search its forks. A test that is being replayed has them for nothing, and reads them back.
    let keeps_text = file.is_some() && m.is_replaying();
    let Printed { text, count } = printed(m, a, 1, LIST, keeps_text)?;
    match file {
        Some(file) if keeps_text => file.write(m, &text)?,
        Some(file) => file.set(m, Field::IsLost, 1)?,
        None => {}
    }
    Ok(returns(count.trunc(32)))
}

fn sprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let Printed { mut text, count } = printed(m, a, 1, LIST, true)?;
    text.push(byte(0));
    store_bytes(m, &a[0], &text)?;
    Ok(returns(count.trunc(32)))
}

fn snprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let room = a[1].term.zext(POINTER_BITS);
    let writes = !m.decide(&room.is_zero())?;
    let Printed { mut text, count } = printed(m, a, 2, LIST, writes)?;
    if writes {
        if m.decide(&room.ule(&size(text.len() as u64)))? {
            text.truncate(m.concretize(&room)? as usize - 1);
        }
        text.push(byte(0));
        store_bytes(m, &a[0], &text)?;
    }
    Ok(returns(count.trunc(32)))
}

fn asprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let Printed { text, count } = printed(m, a, 1, LIST, true)?;
    let block = heap::new_text(m, text)?;
    m.store(&a[0], block)?;
    Ok(returns(count.trunc(32)))
}
