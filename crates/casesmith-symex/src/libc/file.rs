//! An open file, whose contents live in memory.

use casesmith_llvm::POINTER_BYTES;

use super::{non_null, size, store_bytes};
use crate::Value;
use crate::machine::{Machine, Step};
use crate::term::Term;

const NAME: &str = "FILE";
/// The fields start past the bytes that glibc's own `FILE` takes, and the contents follow them.
const FIELDS: u64 = 256;
const CONTENTS: u64 = 320;
const LONGEST: u64 = 1 << 24;

#[derive(Clone, Copy)]
pub(super) enum Field {
    Length,
    Position,
    /// 1 if a read has met the end, and [`UNKNOWN`] if it may have.
    HasEnded,
    /// Text was written that was only counted.
    IsLost,
    IsClosed,
    IsReadOnly,
    IsWriteOnly,
}

pub(super) const UNKNOWN: u64 = 2;

pub(super) struct File(pub Value);

pub(super) fn create(m: &mut Machine<'_>) -> Value {
    m.new_library_object(NAME, size(CONTENTS + LONGEST + 1))
}

impl File {
    /// `None` for `stdout` and `stderr`.
    pub fn of(m: &mut Machine<'_>, stream: &Value) -> Step<Option<Self>> {
        if non_null(m, stream)?.is_none() {
            m.load(stream, POINTER_BYTES)?;
        }
        let file = Self(stream.clone());
        match m.library_name(stream) {
            Some("stdout" | "stderr") => Ok(None),
            Some("stdin") if let Some(input) = super::surroundings::standard_input(m)? => {
                Ok(Some(Self(input)))
            }
            Some(NAME) if file.get(m, Field::IsClosed)? == 0 => Ok(Some(file)),
            Some(NAME) => Err(m.unsupported("uses a stream that is closed")),
            _ => Err(m.unsupported("makes a system call")),
        }
    }

    pub fn to_write(m: &mut Machine<'_>, stream: &Value) -> Step<Option<Self>> {
        match Self::of(m, stream)? {
            Some(file) if file.get(m, Field::IsReadOnly)? == 1 => {
                Err(m.unsupported("writes to a file opened for reading"))
            }
            file => Ok(file),
        }
    }

    /// For any use that depends on the contents or on their length.
    pub fn to_read(m: &mut Machine<'_>, stream: &Value) -> Step<Self> {
        match Self::of(m, stream)? {
            Some(file) if file.get(m, Field::IsLost)? == 0 => Ok(file),
            Some(_) => Err(m.unsupported("reads a file whose contents were only counted")),
            None => Err(m.unsupported("makes a system call")),
        }
    }

    pub fn take_contents(&self, m: &mut Machine<'_>, earlier: &Self) -> Step<()> {
        if earlier.get(m, Field::IsClosed)? == 0 && earlier.get(m, Field::IsReadOnly)? == 0 {
            return Err(m.unsupported("opens a file that is still open for writing"));
        }
        let (length, is_lost) = (earlier.get(m, Field::Length)?, earlier.get(m, Field::IsLost)?);
        self.set(m, Field::IsLost, is_lost)?;
        self.fill(m, &earlier.0.plus(CONTENTS), length)
    }

    pub fn fill(&self, m: &mut Machine<'_>, contents: &Value, length: u64) -> Step<()> {
        self.set(m, Field::Length, length)?;
        m.copy(&self.0.plus(CONTENTS), contents, &size(length))
    }

    pub fn get(&self, m: &mut Machine<'_>, field: Field) -> Step<u64> {
        let value = m.load(&self.0.plus(FIELDS + 8 * field as u64), POINTER_BYTES)?;
        Ok(m.concretize(&value)? as u64)
    }

    pub fn set(&self, m: &mut Machine<'_>, field: Field, value: u64) -> Step<()> {
        m.store(&self.0.plus(FIELDS + 8 * field as u64), Value::new(size(value)))
    }

    /// The bytes from the position on. A NUL follows them.
    pub fn rest(&self, m: &mut Machine<'_>) -> Step<Value> {
        Ok(self.0.plus(CONTENTS + self.get(m, Field::Position)?))
    }

    pub fn move_to(&self, m: &mut Machine<'_>, position: u64) -> Step<()> {
        if position > LONGEST {
            return Err(m.unsupported(format!("makes a file of more than {LONGEST} bytes")));
        }
        self.set(m, Field::Position, position)
    }

    pub fn read(&self, m: &mut Machine<'_>) -> Step<Option<Term>> {
        if self.get(m, Field::IsWriteOnly)? == 1 {
            return Err(m.unsupported("reads a file opened for writing"));
        }
        let position = self.get(m, Field::Position)?;
        if position >= self.get(m, Field::Length)? {
            return self.set(m, Field::HasEnded, 1).map(|()| None);
        }
        self.move_to(m, position + 1)?;
        m.load(&self.0.plus(CONTENTS + position), 1).map(Some)
    }

    pub fn read_up_to(&self, m: &mut Machine<'_>, count: &Term) -> Step<Vec<Term>> {
        let mut bytes = Vec::new();
        while m.decide(&size(bytes.len() as u64).ult(count))?
            && let Some(next) = self.read(m)?
        {
            bytes.push(next);
        }
        Ok(bytes)
    }

    pub fn write(&self, m: &mut Machine<'_>, bytes: &[Term]) -> Step<()> {
        let (target, end) = (self.rest(m)?, self.get(m, Field::Position)? + bytes.len() as u64);
        let length = self.get(m, Field::Length)?;
        self.move_to(m, end)?;
        self.set(m, Field::Length, if bytes.is_empty() { length } else { length.max(end) })?;
        store_bytes(m, &target, bytes)
    }
}
