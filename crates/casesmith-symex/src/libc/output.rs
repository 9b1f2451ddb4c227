//! The `printf` family and the other functions that write. What goes to `stdout` or `stderr` is checked and dropped.

use super::format::Arguments;
use super::printf::{Printed, print};
use super::scan::length;
use super::{LibraryFunction, byte, heap, int, non_null, returns, size, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::Term;

pub(super) fn function(name: &str) -> Option<LibraryFunction> {
    Some(match name {
        "printf" => printf::<false>,
        "vprintf" => printf::<true>,
        "fprintf" => fprintf::<false>,
        "vfprintf" => fprintf::<true>,
        "sprintf" => sprintf::<false>,
        "vsprintf" => sprintf::<true>,
        "snprintf" => snprintf::<false>,
        "vsnprintf" => snprintf::<true>,
        "asprintf" => asprintf::<false>,
        "vasprintf" => asprintf::<true>,
        "puts" => |m, a| Ok(returns(length(m, &a[0], None)?.trunc(32).add(&int(1)))),
        "fputs" => |m, a| {
            check_stream(m, &a[1])?;
            length(m, &a[0], None).map(|_| returns(int(1)))
        },
        "putchar" => |_, a| Ok(returns(a[0].term.zext(8).zext(32))),
        "fputc" | "putc" => |m, a| check_stream(m, &a[1]).map(|()| returns(a[0].term.zext(8).zext(32))),
        "fwrite" => |m, a| {
            check_stream(m, &a[3])?;
            let (each, count) = (a[1].term.zext(64), a[2].term.zext(64));
            m.check_range(&a[0], &each.mul(&count))?;
            Ok(returns(Term::ite(&each.is_zero(), &each, &count)))
        },
        "fflush" => |m, a| {
            non_null(m, &a[0])?.map_or(Ok(()), |stream| check_stream(m, stream)).map(|()| returns(int(0)))
        },
        "perror" => {
            |m, a| non_null(m, &a[0])?.map(|text| length(m, text, None)).transpose().map(|_| Return::Void)
        }
        _ => return None,
    })
}

fn check_stream(m: &mut Machine<'_>, stream: &Value) -> Step<()> {
    if matches!(m.library_name(stream), Some("stdout" | "stderr")) {
        Ok(())
    } else {
        Err(m.unsupported("makes a system call, to write to a file"))
    }
}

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

fn fprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    check_stream(m, &a[0])?;
    Ok(returns(printed(m, a, 1, LIST, false)?.count.trunc(32)))
}

fn sprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let Printed { mut text, count } = printed(m, a, 1, LIST, true)?;
    text.push(byte(0));
    store_bytes(m, &a[0], &text)?;
    Ok(returns(count.trunc(32)))
}

fn snprintf<const LIST: bool>(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let room = a[1].term.zext(64);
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
    if block.is_null() {
        return Ok(returns(int(-1)));
    }
    m.store(&a[0], block)?;
    Ok(returns(count.trunc(32)))
}
