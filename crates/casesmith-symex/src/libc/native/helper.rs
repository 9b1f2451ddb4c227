//! The process in which this machine's C library is called, so that a crash there costs only one path.

use std::process::Command;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use casesmith_process::{Limits, Scratch, Session};

use crate::libc::Libc;
use crate::libc::written::{OUTPUT, compile};

/// Each argument has a slot of memory, which it may point into.
pub const SLOTS: usize = 6;
pub const SLOT_BYTES: usize = 1024;

const NAME_BYTES: usize = 48;
/// Where `helper.c` has the fields of a reply.
const IS_FOUND: usize = NAME_BYTES + 16 + 8 * SLOTS + 32 + 48;
const MEMORY: usize = IS_FOUND + 32;
const LONGEST_CALL: Duration = Duration::from_secs(10);
const MEMORY_BYTES: u64 = 256 << 20;

/// The registers that a result comes in.
#[derive(Clone, Copy)]
pub enum Register {
    Integer,
    /// One or two of 32 or 64 bits.
    Floats,
    /// A `long double`.
    Wide,
}

#[derive(Clone)]
pub struct Request<'a> {
    pub name: &'a str,
    pub result: Register,
    pub numbers: Vec<u64>,
    pub floats: Vec<u64>,
    pub wide: Vec<u128>,
    pub memory: Vec<u8>,
}

pub struct Reply {
    pub errno: u32,
    pub value: u128,
    pub memory: Vec<u8>,
}

#[derive(Default)]
pub struct Helper {
    program: OnceLock<Result<Scratch, String>>,
    idle: Mutex<Vec<Process>>,
}

pub struct Process {
    session: Session,
    /// The address of the first slot.
    pub memory: u64,
}

impl Libc {
    /// Lends a process. The error completes "calls `f`, which ...".
    pub(super) fn with_helper<T>(
        &self,
        work: impl FnOnce(&mut Process) -> Result<T, String>,
    ) -> Result<T, String> {
        let idle = || self.helper.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let process = idle().pop();
        let mut process = match process {
            Some(process) => process,
            None => self.start_helper().map_err(|cause| format!("could not be run natively: {cause}"))?,
        };
        let result = work(&mut process)?;
        idle().push(process);
        Ok(result)
    }

    fn start_helper(&self) -> Result<Process, String> {
        let build = |mut compiler: Command| compile(compiler.arg("-w"), include_str!("helper.c"), &["-ldl"]);
        let folder =
            self.helper.program.get_or_init(|| build(Command::new("cc")).or_else(|_| build(self.clang())));
        let mut command = Command::new(folder.as_ref()?.path().join(OUTPUT));
        command.env_clear().env("TZ", "UTC0");
        let limits = Limits { memory_bytes: Some(MEMORY_BYTES), ..Limits::default() };
        let mut session = Session::spawn(&mut command, &limits).map_err(|error| error.to_string())?;
        let address = session.read_exact(8, Some(Instant::now() + LONGEST_CALL));
        Ok(Process { session, memory: little_endian(&address.map_err(|fault| fault.to_string())?) as u64 })
    }
}

pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

impl Process {
    pub fn call(&mut self, request: &Request<'_>) -> Result<Reply, String> {
        let mut message = Vec::new();
        let mut field = |bytes: Vec<u8>, room: usize| {
            message.extend(bytes.into_iter().chain(std::iter::repeat(0)).take(room));
        };
        let words = |words: &[u64]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        field(request.name.into(), NAME_BYTES);
        field(words(&[request.result as u64, (!request.floats.is_empty()).into()]), 16);
        field(words(&request.numbers), 8 * SLOTS);
        field(words(&request.floats), 32);
        field(request.wide.iter().flat_map(|wide| wide.to_le_bytes()).collect(), 48);
        field(Vec::new(), MEMORY - IS_FOUND);
        field(request.memory.clone(), SLOTS * SLOT_BYTES);
        self.session.send(&message);
        let reply = self.session.read_exact(message.len(), Some(Instant::now() + LONGEST_CALL));
        let reply = reply.map_err(|fault| format!("did not return when it was run natively: {fault}"))?;
        if reply[IS_FOUND] == 0 {
            return Err("this machine's C library lacks".into());
        }
        Ok(Reply {
            errno: little_endian(&reply[IS_FOUND + 8..][..4]) as u32,
            value: little_endian(&reply[IS_FOUND + 16..MEMORY]),
            memory: reply[MEMORY..].to_vec(),
        })
    }

    /// The string at an address in the library's own memory.
    pub fn text(&mut self, address: u64) -> Result<Vec<u8>, String> {
        let numbers = vec![self.memory, address, SLOT_BYTES as u64];
        let (floats, wide, memory) = Default::default();
        let copy = Request { name: "strncpy", result: Register::Integer, numbers, floats, wide, memory };
        Ok(self.call(&copy)?.memory.into_iter().take_while(|&byte| byte != 0).collect())
    }
}
