//! The `printf` family and the other functions that write. What goes to `stdout` or `stderr` is checked and dropped.

use super::file::{Field, File};
use super::format::Arguments;
use super::printf::{Printed, print};
use super::scan::{characters, length, memory};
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
            match File::to_write(m, &a[1])? {
                Some(file) => characters(m, &a[0], None).and_then(|text| file.write(m, &text))?,
                None => drop(length(m, &a[0], None)?),
            }
            Ok(returns(int(1)))
        },
        "putchar" => |_, a| Ok(returns(a[0].term.zext(8).zext(32))),
        "fputc" | "putc" => |m, a| {
            if let Some(file) = File::to_write(m, &a[1])? {
                file.write(m, &[a[0].term.zext(8)])?;
            }
            Ok(returns(a[0].term.zext(8).zext(32)))
        },
        "fwrite" => |m, a| {
            let (each, count) = (a[1].term.zext(64), a[2].term.zext(64));
            let total = each.mul(&count);
            m.check_range(&a[0], &total)?;
            if let Some(file) = File::to_write(m, &a[3])? {
                // Padding may be written uninitialized.
                let is_plain = |m: &mut Machine<'_>, index| m.peek(&a[0], index).is_some();
                if (0..m.concretize(&total)? as u64).all(|index| is_plain(m, index)) {
                    memory(m, &a[0], &total).and_then(|bytes| file.write(m, &bytes))?;
                } else {
                    file.set(m, Field::IsLost, 1)?;
                }
            }
            Ok(returns(Term::ite(&each.is_zero(), &each, &count)))
        },
        "fflush" => {
            |m, a| non_null(m, &a[0])?.map(|stream| File::of(m, stream)).transpose().map(|_| returns(int(0)))
        }
        "perror" => {
            |m, a| non_null(m, &a[0])?.map(|text| length(m, text, None)).transpose().map(|_| Return::Void)
        }
        _ => return None,
    })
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
    if let Some(file) = File::to_write(m, &a[0])? {
        file.set(m, Field::IsLost, 1)?;
    }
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
    m.store(&a[0], block)?;
    Ok(returns(count.trunc(32)))
}
