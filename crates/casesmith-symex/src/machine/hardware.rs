//! Registers: what a volatile access at a fixed address reads is an input, and what it writes is a result.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use casesmith_llvm::{POINTER_BITS, POINTER_BYTES};
use rustc_hash::FxHasher;
use triomphe::Arc;

use super::{Halt, Machine, Oracle, Step};
use crate::code::Volatility;
use crate::term::Term;
use crate::value::NULL_REACH;
use crate::{CutReason, Fill, Hardware, Memory, Object, ObjectId, ObjectKind, Stub, StubCall, Value};

/// Each is a line of the test.
const MOST_ACCESSES: usize = 500;
/// A native run takes two signals for each.
const MOST_POLLS: u32 = 70_000;
/// Of a loop that also calls a stub, such as a delay.
const MOST_POLLS_WITH_CALLS: u32 = 1024;
/// A loop that has come this far with the same readings is taken to count.
const REPEATS_TO_TELL_IDLING: u32 = 4;

/// The addresses that a test's process leaves free, also under AddressSanitizer. The likeliest come first.
const FREE_IN_32_BITS: &[Range<u64>] =
    &[0x4000_0000..0xf000_0000, 0x0c00_0000..0x2000_0000, NULL_REACH..0x0804_8000];
const FREE_IN_64_BITS: &[Range<u64>] = &[0x4000_0000..0x7fff_0000, 0x1000_0000..0x4000_0000];
/// Nearer to zero than this, an address comes of a null pointer even on a chip that has memory there.
const NULL_PAGE: u64 = 4096;

/// What a path has done to registers.
#[derive(Clone, Default)]
pub(crate) struct Chip {
    accesses: usize,
    /// The latest read of each register since the last write.
    readings: Vec<Reading>,
    polls: Vec<Poll>,
    /// For some indexes among the stub calls, how many more times that read was made.
    repeats: Vec<(usize, u32)>,
}

#[derive(Clone)]
struct Reading {
    address: Term,
    value: Term,
    call: usize,
}

/// One read in the code, under one chain of calls. It runs again only in a loop.
#[derive(Clone)]
struct Poll {
    site: u64,
    address: Term,
    /// The reads since memory last changed.
    count: u32,
    memory: Memory,
    /// As the last read left the path: its frames, the variables made, and the stub calls.
    snapshot: (u64, u32, usize),
}

impl Chip {
    pub fn with_repeats(&self, mut calls: Vec<StubCall>) -> Vec<StubCall> {
        for &(call, more) in &self.repeats {
            calls[call].arguments[1] = Value::int(32, u128::from(more) + 1);
        }
        calls
    }
}

impl Machine<'_> {
    /// On a microcontroller a plain access at a fixed address is one too, as of a calibration value in flash.
    #[inline]
    pub(super) fn is_register(
        &mut self,
        pointer: &Value,
        width: u32,
        is_pointer: bool,
        volatility: Volatility,
    ) -> Step<bool> {
        if pointer.object != ObjectId::NONE
            || volatility == Volatility::Plain && !self.context.program.is_bare_metal()
        {
            return Ok(false);
        }
        self.keep_among_registers(pointer, self.bytes_of(width, is_pointer))
    }

    fn bytes_of(&self, width: u32, is_pointer: bool) -> u64 {
        if is_pointer { self.pointer_bytes() } else { width.div_ceil(8).into() }
    }

    /// An address that the inputs give is taken to be a register's, if it can be.
    #[cold]
    fn keep_among_registers(&mut self, pointer: &Value, bytes: u64) -> Step<bool> {
        let (term, is_narrow) = (&pointer.term, self.pointer_bytes() < POINTER_BYTES.into());
        let example = self.state.constraints.eval(term) as u64;
        let is_fixed = term.as_const().is_some();
        if !pointer.is_initialized()
            || ObjectId::near(example) != ObjectId::NONE
            || is_fixed && !(NULL_REACH..1 << 32).contains(&example)
        {
            return Ok(false);
        }
        if !self.context.program.module().triple.starts_with(['x', 'i']) {
            return Err(self.unsupported("uses a register, and tests stand in for those only on x86"));
        } else if !bytes.is_power_of_two() || bytes > self.pointer_bytes() {
            return Err(self.unsupported(format!("uses a register of {bytes} bytes")));
        }
        let is_aligned = term.and(&term.like((bytes - 1).into())).is_zero();
        for free in if is_narrow { FREE_IN_32_BITS } else { FREE_IN_64_BITS } {
            let fits = term.within(free.start.into(), (free.end - 1).into()).and(&is_aligned);
            if self.state.constraints.eval(&fits) == 1 || !self.must(&fits.not())? {
                self.assume(&fits)?;
                return Ok(true);
            }
        }
        if example < NULL_REACH {
            return Ok(false);
        }
        Err(self.unsupported(match (example % bytes, is_narrow) {
            (1.., _) => format!("uses a register at {example:#x}, which is not aligned"),
            (0, true) => format!("uses a register at {example:#x}, where a test has memory of its own"),
            (0, false) => format!("uses a register at {example:#x}, which takes the chip's `--target`"),
        }))
    }

    /// Whether an address in no object may well be valid on the chip.
    pub(super) fn is_chips_memory(&self, pointer: &Value, address: u64) -> bool {
        self.context.program.is_bare_metal() && pointer.object == ObjectId::NONE && address >= NULL_PAGE
    }

    pub(super) fn read_register(
        &mut self,
        pointer: &Value,
        width: u32,
        is_pointer: bool,
        volatility: Volatility,
    ) -> Step<Value> {
        let (address, bytes) = (&pointer.term, self.bytes_of(width, is_pointer));
        // A loop may gather the bytes of a word, and a status needs only to be seen unready once.
        let free_reads = if volatility == Volatility::Tested { 2 } else { 4 };
        let repeats = self.count_poll(address).saturating_sub(free_reads);
        let readings = &self.state.world.notes.chip.readings;
        let latest =
            readings.iter().find(|it| it.address == *address && u64::from(it.value.width()) == 8 * bytes);
        let value = match latest.filter(|_| repeats > 0).cloned() {
            Some(reading) => self.repeat(reading, repeats)?,
            None => self.read_afresh(address, bytes)?,
        };
        let (site, snapshot) = (self.site(), self.snapshot(repeats));
        let polls = &mut self.state.notes().chip.polls;
        polls.iter_mut().filter(|it| it.site == site).for_each(|poll| poll.snapshot = snapshot);
        Ok(Value::new(value.zext(if is_pointer { POINTER_BITS } else { width })))
    }

    fn read_afresh(&mut self, address: &Term, bytes: u64) -> Step<Term> {
        let (value, call) = (self.fresh(8 * bytes as u32), self.state.world.notes.stub_calls.len());
        let mut result = Object::sized(ObjectKind::Temporary, bytes, Fill::Zero);
        result.put(0, &Value::new(value.clone()));
        self.record_access(
            Hardware::Read,
            vec![Value::new(address.clone()), Value::int(32, 1)],
            Some(result),
        )?;
        let readings = &mut self.state.notes().chip.readings;
        readings.retain(|it| it.address != *address);
        readings.push(Reading { address: address.clone(), value: value.clone(), call });
        Ok(value)
    }

    /// The register keeps its value from now on. So a loop that only waits is dropped, as the paths that have left it
    /// earlier show all that it can do, and one that counts runs to its timeout.
    fn repeat(&mut self, reading: Reading, repeats: u32) -> Step<Term> {
        let (site, now) = (self.site(), self.snapshot(repeats));
        let then = self.state.world.notes.chip.polls.iter().find(|it| it.site == site).map(|it| it.snapshot);
        let is_searching = matches!(self.oracle, Oracle::Solver(_));
        if repeats <= REPEATS_TO_TELL_IDLING && then == Some(now) {
            let endless = || self.cut(CutReason::Steps, "waits for a register for ever".to_owned());
            return Err(if is_searching { Halt::Excluded.into() } else { endless() });
        }
        let most = if then.is_some_and(|then| then.2 != now.2) { MOST_POLLS_WITH_CALLS } else { MOST_POLLS };
        if repeats > most {
            return Err(self.cut(CutReason::Steps, format!("polls a register more than {most} times")));
        } else if repeats == REPEATS_TO_TELL_IDLING && is_searching {
            self.note(
                CutReason::Concretized,
                "polls a register, which is taken to keep its value".to_owned(),
            );
        }
        let all = &mut self.state.notes().chip.repeats;
        match all.iter_mut().rfind(|it| it.0 == reading.call) {
            Some((_, more)) => *more += 1,
            None => all.push((reading.call, 1)),
        }
        Ok(reading.value)
    }

    /// How many times the current instruction has now read this register, with no change to memory or the chip.
    fn count_poll(&mut self, address: &Term) -> u32 {
        let (site, memory) = (self.site(), self.state.world.memory.clone());
        let polls = &mut self.state.notes().chip.polls;
        let is_same = |it: &&mut Poll| {
            it.site == site && it.address == *address && memory.changed_since(&it.memory).is_empty()
        };
        if let Some(poll) = polls.iter_mut().find(is_same) {
            poll.count += 1;
            return poll.count;
        }
        polls.retain(|it| it.site != site);
        polls.push(Poll { site, address: address.clone(), count: 1, memory, snapshot: (0, 0, 0) });
        1
    }

    fn site(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.state.progress.step.hash(&mut hasher);
        self.state.frames().for_each(|frame| (frame.function, frame.pc).hash(&mut hasher));
        hasher.finish()
    }

    fn snapshot(&self, repeats: u32) -> (u64, u32, usize) {
        let mut hasher = FxHasher::default();
        for frame in self.state.frames().filter(|_| (1..=REPEATS_TO_TELL_IDLING).contains(&repeats)) {
            frame.registers.iter().for_each(|value| value.term.fingerprint().hash(&mut hasher));
        }
        (hasher.finish(), self.state.world.next_variable, self.state.world.notes.stub_calls.len())
    }

    pub(super) fn write_register(&mut self, pointer: &Value, value: Value) -> Step<()> {
        self.record_access(Hardware::Write, vec![Value::new(pointer.term.clone()), value], None)
    }

    pub(super) fn run_chip_instruction(&mut self, text: &str) -> Step<()> {
        self.record_access(Hardware::Instruction, Vec::new(), Some(Object::holding(text.as_bytes())))
    }

    fn record_access(&mut self, kind: Hardware, arguments: Vec<Value>, result: Option<Object>) -> Step<()> {
        if self.state.world.notes.chip.accesses == MOST_ACCESSES {
            return Err(self.cut(CutReason::Steps, format!("uses registers more than {MOST_ACCESSES} times")));
        }
        let chip = &mut self.state.notes().chip;
        chip.accesses += 1;
        if kind != Hardware::Read {
            chip.readings.clear();
            chip.polls.clear();
        }
        let (stub, memory, result) =
            (Stub::Hardware(kind), self.state.world.memory.clone(), result.map(Arc::new));
        self.record(StubCall::new(stub, arguments, memory, result));
        Ok(())
    }
}
