//! Makes the arguments of a native call concrete.
//!
//! A symbolic one takes a few telling values and then one more, and the rest are reported as a cut.

use casesmith_llvm::POINTER_BYTES;

use super::helper::{Request, SLOT_BYTES};
use crate::Value;
use crate::libc::{Parameter, byte, size};
use crate::machine::{Machine, Step};
use crate::term::Term;

const FLOATS: [f64; 5] = [0.5, 2.0, -1.5, 0.0, 100.0];
/// The last is a time in a leap day.
const NUMBERS: [u128; 4] = [0, 1, 10, 951_827_696];
/// An argument that is computed takes only one value, since each other would be a question for the solver.
const MOST_NODES_OF_AN_INPUT: u32 = 4;
const WHY: &str = "is run natively, on a few values of its arguments";

/// Where `struct tm` has its last field, `tm_zone`, and where a slot has that name's text.
pub const ZONE: usize = 48;
pub const ZONE_TEXT: usize = 64;
const CALENDAR_BYTES: u64 = ZONE as u64 + POINTER_BYTES as u64;

/// An argument that points somewhere.
pub struct Slot<'a> {
    pub index: usize,
    pub pointer: &'a Value,
    /// `None` for a byte that the function must not read.
    pub bytes: Vec<Option<u8>>,
    pub parameter: Parameter,
    pub has_zone: bool,
}

impl Slot<'_> {
    pub fn start(&self) -> usize {
        self.index * SLOT_BYTES
    }

    pub fn is_written(&self) -> bool {
        matches!(
            self.parameter,
            Parameter::Out | Parameter::Buffer | Parameter::Calendar | Parameter::NewCalendar
        )
    }
}

pub const LONG_DOUBLE_BITS: u32 = if cfg!(target_arch = "x86_64") { 80 } else { 128 };
/// Whether the two parts of a `float _Complex` share a register.
pub const PACKS_FLOATS: bool = cfg!(target_arch = "x86_64");

pub fn marshal<'a>(
    m: &mut Machine<'_>,
    parameters: &[Parameter],
    mut values: &'a [Value],
    request: &mut Request<'_>,
) -> Step<Vec<Slot<'a>>> {
    let mut slots = Vec::new();
    for &parameter in parameters {
        let Some(value) = values.split_off_first() else { break };
        match parameter {
            Parameter::Float if value.width() == LONG_DOUBLE_BITS => {
                request.wide.push(float(m, &value.term)?);
            }
            Parameter::Float if matches!(value.width(), 32 | 64) => {
                request.floats.push(float(m, &value.term)? as u64);
            }
            // A `long double _Complex` is passed in memory.
            Parameter::Complex if value.width() > 64 || value.object != crate::ObjectId::NONE => {
                return Err(m.unsupported("has a type that can't be run natively"));
            }
            Parameter::Complex => {
                let other = values.split_off_first().unwrap_or(value);
                let parts = [float(m, &value.term)? as u64, float(m, &other.term)? as u64];
                if value.width() == 32 && PACKS_FLOATS {
                    request.floats.push(parts[1] << 32 | parts[0]);
                } else {
                    request.floats.extend(parts);
                }
            }
            Parameter::Float => return Err(m.unsupported("has a type that can't be run natively")),
            Parameter::Number | Parameter::Size => request.numbers.push(number(m, &value.term)? as u64),
            _ => {
                let index = request.numbers.len();
                request.numbers.push(0);
                slots.extend(slot(m, parameter, index, value)?);
            }
        }
    }
    Ok(slots)
}

/// `None` for a null pointer that the function allows.
fn slot<'a>(
    m: &mut Machine<'_>,
    parameter: Parameter,
    index: usize,
    pointer: &'a Value,
) -> Step<Option<Slot<'a>>> {
    let may_be_null =
        matches!(parameter, Parameter::Out | Parameter::Buffer) || index > 1 && parameter == Parameter::Text;
    if parameter == Parameter::Handle || may_be_null && m.decide(&pointer.term.is_zero())? {
        return Ok(None);
    }
    let mut slot = Slot { index, pointer, bytes: Vec::new(), parameter, has_zone: false };
    match parameter {
        Parameter::Text => slot.bytes = text(m, pointer, 1)?,
        Parameter::Wide => slot.bytes = text(m, pointer, 4)?,
        Parameter::In(8) => {
            let time = m.load(pointer, 8)?;
            slot.bytes = number(m, &time)?.to_le_bytes()[..8].iter().copied().map(Some).collect();
        }
        Parameter::In(most) => {
            m.check_range(pointer, &size(1))?;
            slot.bytes = known_bytes(m, pointer, most as usize)?;
        }
        Parameter::NewCalendar => m.check_room(pointer, &size(CALENDAR_BYTES))?,
        Parameter::Calendar => {
            m.check_range(pointer, &size(CALENDAR_BYTES))?;
            slot.bytes = known_bytes(m, pointer, ZONE)?;
            slot.bytes.resize(ZONE_TEXT, Some(0));
            let field = pointer.plus(ZONE as u64);
            // The library follows the name only for `%Z`, so it may be anything in a struct made by hand.
            if m.peek(&field, 0).is_some()
                && let zone = m.load_pointer(&field)?
                && m.library_name(&zone).is_some()
            {
                slot.bytes.extend(text(m, &zone, 1)?);
                slot.has_zone = true;
            }
        }
        _ => {}
    }
    if slot.bytes.len() > SLOT_BYTES {
        return Err(m.unsupported(format!("is run natively only on strings of up to {SLOT_BYTES} bytes")));
    }
    Ok(Some(slot))
}

fn known_bytes(m: &mut Machine<'_>, pointer: &Value, count: usize) -> Step<Vec<Option<u8>>> {
    let byte = |index| m.peek(pointer, index).map(|byte| Ok(m.pin(&byte, WHY)? as u8)).transpose();
    (0..count as u64).map(byte).collect()
}

/// A string with its terminator, whose characters have so many bytes each.
fn text(m: &mut Machine<'_>, pointer: &Value, each: u32) -> Step<Vec<Option<u8>>> {
    for example in m.running()?.spec.examples {
        let bytes =
            example.bytes().chain([0]).flat_map(|first| [first, 0, 0, 0].into_iter().take(each as usize));
        let equal =
            (0..).zip(bytes).map(|(index, wanted)| Some(m.peek(pointer, index)?.equals(&byte(wanted))));
        let equal = equal.fold(Term::bool(true), |all, one| all.and(&one.unwrap_or(Term::bool(false))));
        if m.decide(&equal)? {
            break;
        }
    }
    let mut bytes = Vec::new();
    loop {
        let character = m.load(&pointer.plus(bytes.len() as u64), each)?;
        let character = m.pin(&character, WHY)?;
        bytes.extend(character.to_le_bytes().into_iter().take(each as usize).map(Some));
        if character == 0 {
            return Ok(bytes);
        }
    }
}

fn float(m: &mut Machine<'_>, term: &Term) -> Step<u128> {
    sample(m, term, FLOATS.map(|sample| Term::float(term.width(), sample)))
}

/// Sign-extended, which no callee minds.
fn number(m: &mut Machine<'_>, term: &Term) -> Step<u128> {
    let bits = sample(m, term, NUMBERS.map(|sample| term.like(sample)))?;
    Ok(crate::term::to_signed(bits, term.width()) as u128)
}

fn sample(m: &mut Machine<'_>, term: &Term, samples: impl IntoIterator<Item = Term>) -> Step<u128> {
    for sample in samples.into_iter().filter(|_| term.tree_size() <= MOST_NODES_OF_AN_INPUT) {
        if m.decide(&term.equals(&sample))? {
            break;
        }
    }
    m.pin(term, WHY)
}
