//! Runs this machine's own function on concrete arguments.
//!
//! Bytes that the function must not read hold a filler. It runs again with another filler, which shows both what it
//! wrote and whether it read them after all.

mod arguments;
mod helper;

use arguments::{LONG_DOUBLE_BITS, PACKS_FLOATS, Slot, ZONE, ZONE_TEXT, marshal};
pub(super) use helper::Helper;
use helper::{Process, Register, Request, SLOT_BYTES, SLOTS, little_endian};

use super::row::{Row, native};
use super::spec::{Outcome, Parameter};
use super::{Reach, byte, returns, set_errno_if, store_bytes};
use crate::Value;
use crate::machine::{Machine, Return, Step};
use crate::term::{Term, mask};

pub(super) const ROWS: &[Row] = &[
    native("gmtime_r (in8 new-tm) -> pointer"),
    native("localtime_r (in8 new-tm) -> pointer").reaching(Reach::TimeZone),
    native("timegm (tm)"),
    native("mktime timelocal (tm)").reaching(Reach::TimeZone),
    native("asctime (tm) -> pointer"),
    native("asctime_r (tm buffer) -> pointer"),
    native("ctime (in8) -> pointer").reaching(Reach::TimeZone),
    native("ctime_r (in8 buffer) -> pointer").reaching(Reach::TimeZone),
    native("strftime (buffer number text tm)").reaching(Reach::TimeZone),
    native("wcsftime (buffer number wide tm)").reaching(Reach::TimeZone),
    native("strptime (text text tm) -> pointer")
        .reaching(Reach::TimeZone)
        .trying(&["2001-02-03 04:05:06", "12:34"]),
    native("dysize (number)"),
    native("inet_pton (number text buffer)").trying(&["1.2.3.4", "::1"]),
    native("inet_aton (text out)").trying(&["1.2.3.4"]),
    native("inet_addr inet_network (text)").trying(&["1.2.3.4"]),
    native("inet_ntop (number in16 buffer number) -> pointer"),
    native("inet_ntoa (number) -> pointer"),
    native("ether_aton_r (text out) -> pointer").trying(&["0:1:2:a:b:c"]),
    native("ether_ntoa_r (in6 buffer) -> pointer"),
    native("fnmatch (text text number)").trying(&["a", "*"]),
    native("strverscmp (text text)").trying(&["a9", "a10"]),
    native("rpmatch a64l (text)").trying(&["y", "n"]),
    native("l64a strerror strsignal gai_strerror hstrerror nl_langinfo (number) -> pointer"),
    native("strerrorname_np strerrordesc_np sigabbrev_np sigdescr_np (number) -> pointer"),
    native("strerror_r (number buffer number) -> pointer"),
    native("__xpg_strerror_r (number buffer number)"),
    native("regerror (number handle buffer number)"),
    native("__casesmith_match (text number text number buffer number)").trying(&["a", "1"]),
    native("ecvt fcvt (float number out out) -> pointer"),
    native("gcvt (float number buffer) -> pointer"),
    native("strfromd strfromf strfroml (buffer number text float)"),
    native("wcstol wcstoll wcstoul wcstoull wcstoimax wcstoumax (wide out number)").trying(&["12", "-7"]),
    native("wcstod wcstof wcstold (wide out) -> float").trying(&["1.5"]),
    native("gnu_dev_major gnu_dev_minor (number)"),
    native("gnu_dev_makedev (number number)"),
    native("__divsc3 __divdc3 __mulsc3 __muldc3 (float float float float) -> float"),
];

const FILLERS: [u8; 2] = [0x55, 0xaa];

/// What a pointer from the function means, whatever addresses its process has.
#[derive(Clone, PartialEq)]
enum Target {
    Null,
    /// An offset in the slots.
    Argument(usize),
    Text(Vec<u8>),
}

struct Run {
    errno: u32,
    value: u128,
    target: Option<Target>,
    before: Vec<u8>,
    after: Vec<u8>,
    /// The pointers that it stored, by their offset in the slots.
    stored: Vec<(usize, Target)>,
}

pub(super) fn call(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    let call = m.running()?;
    let result = match (call.spec.outcome, call.result_bits) {
        (Outcome::Number | Outcome::Pointer, _) => Register::Integer,
        (Outcome::Float, [32 | 64, _]) => Register::Floats,
        (Outcome::Float, [bits, 0]) if bits == LONG_DOUBLE_BITS => Register::Wide,
        _ => return Err(m.unsupported("has a type that can't be run natively")),
    };
    let (numbers, floats, wide, memory) = Default::default();
    let mut request = Request { name: &call.spec.name, result, numbers, floats, wide, memory };
    let slots = marshal(m, call.spec.parameters.as_deref().unwrap_or_default(), a, &mut request)?;
    let has_filler = slots.iter().any(|slot| slot.is_written() || slot.bytes.contains(&None));
    let runs = m.libc().with_helper(|process| {
        let fillers = FILLERS.iter().take(1 + usize::from(has_filler));
        fillers.map(|&filler| run(process, request.clone(), &slots, filler, call.spec.outcome)).collect()
    });
    let runs: Vec<Run> = runs.map_err(|detail| m.unsupported(detail))?;
    let (first, second) = (&runs[0], &runs[runs.len() - 1]);
    let bits = mask((call.result_bits[0] + call.result_bits[1]).max(1));
    if first.target != second.target || first.target.is_none() && (first.value ^ second.value) & bits != 0 {
        return Err(m.unsupported("reads bytes that are uninitialized or outside its argument"));
    }
    for slot in slots.iter().filter(|slot| slot.is_written()) {
        write_back(m, slot, first, second)?;
    }
    for (offset, target) in &first.stored {
        let (place, pointer) = (argument_at(&slots, *offset), pointer_to(m, &slots, target));
        m.store(&place, pointer)?;
    }
    set_errno_if(m, &Term::bool(first.errno != 0 && call.sets_errno()), first.errno.into())?;
    Ok(match (&first.target, call.result_bits) {
        (Some(target), _) => Return::Value(pointer_to(m, &slots, target)),
        (None, [32, 32]) if !PACKS_FLOATS => {
            returns(Term::constant(64, first.value >> 64 << 32 | first.value & mask(32)))
        }
        (None, _) => returns(Term::constant(128, first.value)),
    })
}

fn run(
    process: &mut Process,
    mut request: Request<'_>,
    slots: &[Slot<'_>],
    filler: u8,
    outcome: Outcome,
) -> Result<Run, String> {
    let base = process.memory;
    request.memory = vec![filler; SLOTS * SLOT_BYTES];
    for slot in slots {
        request.numbers[slot.index] = base + slot.start() as u64;
        let memory = &mut request.memory[slot.start()..];
        memory.iter_mut().zip(&slot.bytes).for_each(|(place, byte)| *place = byte.unwrap_or(filler));
        if slot.has_zone {
            memory[ZONE..][..8].copy_from_slice(&(base + (slot.start() + ZONE_TEXT) as u64).to_le_bytes());
        }
    }
    let mut reply = process.call(&request)?;
    let mut target = |address: u64| {
        Ok::<_, String>(match address.wrapping_sub(base) as usize {
            _ if address == 0 => Target::Null,
            offset if offset < SLOTS * SLOT_BYTES => Target::Argument(offset),
            _ => Target::Text(process.text(address)?),
        })
    };
    let mut stored = Vec::new();
    for slot in slots.iter().filter(|slot| slot.is_written()) {
        let is_calendar = matches!(slot.parameter, Parameter::Calendar | Parameter::NewCalendar);
        let offset = slot.start() + if is_calendar { ZONE } else { 0 };
        let (old, new) = (&request.memory[offset..][..8], &mut reply.memory[offset..][..8]);
        let address = little_endian(new) as u64;
        if old != new && (is_calendar || address.wrapping_sub(base) < (SLOTS * SLOT_BYTES) as u64) {
            stored.push((offset, target(address)?));
            new.copy_from_slice(old);
        }
    }
    let target = (outcome == Outcome::Pointer).then(|| target(reply.value as u64)).transpose()?;
    Ok(Run {
        errno: reply.errno,
        value: reply.value,
        target,
        before: request.memory,
        after: reply.memory,
        stored,
    })
}

/// Stores each run of bytes that the function changed.
fn write_back(m: &mut Machine<'_>, slot: &Slot<'_>, first: &Run, second: &Run) -> Step<()> {
    let is_changed = |&at: &usize| [first, second].iter().any(|run| run.before[at] != run.after[at]);
    let changed: Vec<usize> = (slot.start()..slot.start() + SLOT_BYTES).filter(is_changed).collect();
    if changed.last() == Some(&(slot.start() + SLOT_BYTES - 1)) {
        return Err(
            m.unsupported(format!("is run natively only for results of less than {SLOT_BYTES} bytes"))
        );
    } else if changed.iter().any(|&at| first.after[at] != second.after[at]) {
        return Err(m.unsupported("reads bytes that are uninitialized or outside its argument"));
    }
    for run in changed.chunk_by(|a, b| a + 1 == *b) {
        let bytes: Vec<_> = run.iter().map(|&at| byte(first.after[at])).collect();
        store_bytes(m, &slot.pointer.plus((run[0] - slot.start()) as u64), &bytes)?;
    }
    Ok(())
}

fn argument_at(slots: &[Slot<'_>], offset: usize) -> Value {
    let slot = slots.iter().find(|slot| slot.index == offset / SLOT_BYTES);
    slot.map_or_else(Value::null, |slot| slot.pointer.plus((offset % SLOT_BYTES) as u64))
}

fn pointer_to(m: &mut Machine<'_>, slots: &[Slot<'_>], target: &Target) -> Value {
    match target {
        Target::Null => Value::null(),
        Target::Argument(offset) => argument_at(slots, *offset),
        Target::Text(text) => m.library_text(text),
    }
}
