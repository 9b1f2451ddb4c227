//! A conversation with a running child that can neither deadlock nor wait for ever.

use std::collections::VecDeque;
use std::fmt::Debug;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;

use crate::group::Group;
use crate::{End, Error, Finished, Limits, Sandbox};

/// How often to look whether the child has exited and left a descendant holding its pipes.
const LONGEST_WAIT: Duration = Duration::from_millis(50);
const TIME_BETWEEN_WEIGHINGS: Duration = Duration::from_millis(25);
const STDERR_KEPT_AT_EACH_END: usize = 256 << 10;
const MOST_READ_AT_ONCE: u64 = 1 << 20;

/// Why an answer didn't come.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The deadline passed. The child still runs and nothing was consumed, so the call can be repeated.
    #[error("did not answer in time")]
    Late,
    /// The child is gone. [`Session::stderr`] may say why.
    #[error("{0}")]
    Ended(End),
    #[error("could not be read from: {0}")]
    Io(#[from] io::Error),
}

/// Ends a wait before its deadline, as Ctrl-C should.
pub trait Interrupt: Debug + Send + Sync {
    fn is_due(&self) -> bool;
}

/// A running child. Dropping it kills the child and everything that it started.
pub struct Session {
    group: Group,
    stdin: Option<ChildStdin>,
    stdout: Option<ChildStdout>,
    stderr: Option<ChildStderr>,
    unsent: VecDeque<u8>,
    unread: Vec<u8>,
    /// How much of the start of `unread` has been handed out.
    consumed: usize,
    errors: Vec<u8>,
    errors_left_out: usize,
    output_limit: usize,
    resident_limit: Option<u64>,
    last_weighed: Instant,
    interrupt: Option<Arc<dyn Interrupt>>,
}

impl Session {
    /// Starts `command` with all three standard streams piped.
    pub fn spawn(command: &mut Command, limits: &Limits) -> Result<Self, Error> {
        Self::spawn_in(None, command, limits)
    }

    pub(crate) fn spawn_in(
        sandbox: Option<&Sandbox>,
        command: &mut Command,
        limits: &Limits,
    ) -> Result<Self, Error> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self::start(sandbox, command, limits).map_err(|cause| Error::new(command, cause))
    }

    fn start(sandbox: Option<&Sandbox>, command: &mut Command, limits: &Limits) -> io::Result<Self> {
        let mut group = Group::spawn(sandbox, command, limits)?;
        let session = Self {
            stdin: group.leader.stdin.take(),
            stdout: group.leader.stdout.take(),
            stderr: group.leader.stderr.take(),
            group,
            unsent: VecDeque::new(),
            unread: Vec::new(),
            consumed: 0,
            errors: Vec::new(),
            errors_left_out: 0,
            output_limit: limits.output_bytes,
            resident_limit: limits.resident_bytes,
            last_weighed: Instant::now(),
            interrupt: None,
        };
        for pipe in session.pipes().into_iter().flatten() {
            rustix::io::ioctl_fionbio(pipe, true)?;
        }
        Ok(session)
    }

    /// Once `interrupt` is due, every deadline counts as passed.
    pub fn heed(&mut self, interrupt: Arc<dyn Interrupt>) {
        self.interrupt = Some(interrupt);
    }

    /// Sends `bytes` without waiting: what the pipe can't take now goes out during the next reads.
    /// A child that has died shows at the next read.
    pub fn send(&mut self, bytes: &[u8]) {
        self.unsent.extend(bytes);
        self.write_unsent();
    }

    /// The next `count` bytes of standard output.
    pub fn read_exact(&mut self, count: usize, deadline: Option<Instant>) -> Result<Vec<u8>, Fault> {
        self.read_message(deadline, |unread| (unread.len() >= count).then_some(count))
    }

    /// The next line of standard output, with its newline.
    pub fn read_line(&mut self, deadline: Option<Instant>) -> Result<Vec<u8>, Fault> {
        self.read_message(deadline, |unread| unread.iter().position(|&byte| byte == b'\n').map(|at| at + 1))
    }

    /// The next message, whose `length` is known once the unread output starts with a whole one.
    pub fn read_message(
        &mut self,
        deadline: Option<Instant>,
        mut length: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<Vec<u8>, Fault> {
        let (mut open, mut overdue) = (true, false);
        loop {
            let unread = &self.unread[self.consumed..];
            if let Some(message) = length(unread).and_then(|length| unread.get(..length)) {
                self.consumed += message.len();
                return Ok(message.to_vec());
            }
            if !open {
                return Err(Fault::Ended(self.wait_for_exit(deadline)?));
            }
            open = match self.exchange(deadline) {
                // An answer that came while we were busy elsewhere is not late.
                Err(Fault::Late) if !std::mem::replace(&mut overdue, true) => {
                    self.read_output().map(|()| true)?
                }
                exchanged => exchanged?,
            } && self.stdout.is_some();
        }
    }

    /// Closes the child's input, and collects its output until it exits or `deadline` passes.
    pub fn finish(mut self, deadline: Option<Instant>) -> io::Result<Finished> {
        let end = match self.run_to_end(deadline) {
            Ok(end) | Err(Fault::Ended(end)) => end,
            Err(Fault::Late) => self.group.end().map(|_| End::TimedOut)?,
            Err(Fault::Io(cause)) => return Err(cause),
        };
        Ok(Finished { end, stderr: self.stderr(), stdout: self.unread.split_off(self.consumed) })
    }

    /// What the child has written to standard error. A long text keeps its start and its end.
    pub fn stderr(&self) -> String {
        if self.errors_left_out == 0 {
            return String::from_utf8_lossy(&self.errors).into_owned();
        }
        let (start, end) = self.errors.split_at(STDERR_KEPT_AT_EACH_END);
        let (start, end) = (String::from_utf8_lossy(start), String::from_utf8_lossy(end));
        format!("{start}\n[{} bytes left out]\n{end}", self.errors_left_out)
    }

    /// Forgets standard error so far, so that a later death shows only its own words.
    pub fn clear_stderr(&mut self) {
        self.errors.clear();
        self.errors_left_out = 0;
    }

    /// The child's CPU time so far, on Linux. It tells a hang from a busy machine.
    pub fn cpu_time(&self) -> Option<Duration> {
        self.group.cpu_time()
    }

    /// The child's own memory, on Linux.
    pub fn resident_bytes(&self) -> Option<u64> {
        self.group.resident_bytes()
    }

    pub fn id(&self) -> u32 {
        self.group.leader.id()
    }

    fn run_to_end(&mut self, deadline: Option<Instant>) -> Result<End, Fault> {
        while !self.unsent.is_empty() && self.exchange(deadline)? {}
        self.stdin = None;
        self.wait_for_exit(deadline)
    }

    fn wait_for_exit(&mut self, deadline: Option<Instant>) -> Result<End, Fault> {
        while self.exchange(deadline)? {}
        // Pipes close a moment before the exit shows.
        let mut pause = Duration::from_micros(20);
        while !self.group.has_exited()? {
            self.weigh()?;
            std::thread::sleep(pause.min(self.time_left(deadline)?));
            pause = (pause * 2).min(LONGEST_WAIT);
        }
        Ok(self.group.end()?)
    }

    /// Waits a little and moves bytes both ways. False once no more output can come.
    fn exchange(&mut self, deadline: Option<Instant>) -> Result<bool, Fault> {
        if self.stdout.is_none() && self.stderr.is_none() && self.unsent.is_empty() {
            return Ok(false);
        }
        let ready = self.poll(self.time_left(deadline)?.min(LONGEST_WAIT))?;
        let exited = !ready && self.group.has_exited()?;
        self.write_unsent();
        self.read_output()?;
        if self.unread.len() - self.consumed > self.output_limit {
            self.group.end()?;
            return Err(Fault::Ended(End::TooMuchOutput));
        }
        self.weigh()?;
        if exited {
            (self.stdin, self.stdout, self.stderr) = (None, None, None);
            self.unsent.clear();
        }
        Ok(!exited)
    }

    fn weigh(&mut self) -> Result<(), Fault> {
        let is_due = |_: &u64| self.last_weighed.elapsed() >= TIME_BETWEEN_WEIGHINGS;
        let Some(limit) = self.resident_limit.filter(is_due) else { return Ok(()) };
        self.last_weighed = Instant::now();
        if self.group.resident_bytes_with_descendants() <= limit {
            return Ok(());
        }
        self.group.end()?;
        Err(Fault::Ended(End::TooMuchMemory))
    }

    fn time_left(&self, deadline: Option<Instant>) -> Result<Duration, Fault> {
        if self.interrupt.as_ref().is_some_and(|interrupt| interrupt.is_due()) {
            return Err(Fault::Late);
        }
        deadline.map_or(Ok(Duration::MAX), |deadline| {
            deadline.checked_duration_since(Instant::now()).ok_or(Fault::Late)
        })
    }

    fn pipes(&self) -> [Option<BorrowedFd<'_>>; 3] {
        [
            self.stdin.as_ref().map(AsFd::as_fd),
            self.stdout.as_ref().map(AsFd::as_fd),
            self.stderr.as_ref().map(AsFd::as_fd),
        ]
    }

    fn poll(&self, wait: Duration) -> io::Result<bool> {
        let [stdin, stdout, stderr] = self.pipes();
        let stdin = stdin.filter(|_| !self.unsent.is_empty());
        let mut watched: Vec<_> = [(stdin, PollFlags::OUT), (stdout, PollFlags::IN), (stderr, PollFlags::IN)]
            .into_iter()
            .filter_map(|(pipe, event)| Some(PollFd::from_borrowed_fd(pipe?, event)))
            .collect();
        match rustix::event::poll(&mut watched, Timespec::try_from(wait).ok().as_ref()) {
            Ok(ready) => Ok(ready > 0),
            Err(Errno::INTR) => Ok(true),
            Err(cause) => Err(cause.into()),
        }
    }

    fn write_unsent(&mut self) {
        while !self.unsent.is_empty() {
            match self.stdin.as_mut().map(|stdin| stdin.write(self.unsent.as_slices().0)) {
                Some(Ok(written)) => drop(self.unsent.drain(..written)),
                Some(Err(cause)) if cause.kind() == ErrorKind::Interrupted => {}
                Some(Err(cause)) if cause.kind() == ErrorKind::WouldBlock => return,
                // The child wants no more input. How it ends tells whether that is a fault.
                Some(Err(_)) | None => {
                    self.stdin = None;
                    self.unsent.clear();
                }
            }
        }
    }

    fn read_output(&mut self) -> io::Result<()> {
        self.unread.drain(..std::mem::take(&mut self.consumed));
        read_available(&mut self.stdout, &mut self.unread)?;
        read_available(&mut self.stderr, &mut self.errors)?;
        let excess = self.errors.len().saturating_sub(2 * STDERR_KEPT_AT_EACH_END);
        if excess > 0 {
            self.errors.drain(STDERR_KEPT_AT_EACH_END..STDERR_KEPT_AT_EACH_END + excess);
            self.errors_left_out += excess;
        }
        Ok(())
    }
}

fn read_available(pipe: &mut Option<impl Read>, bytes: &mut Vec<u8>) -> io::Result<()> {
    match pipe.as_mut().map(|pipe| pipe.take(MOST_READ_AT_ONCE).read_to_end(bytes)) {
        Some(Ok(count)) if (count as u64) < MOST_READ_AT_ONCE => *pipe = None,
        Some(Err(cause)) if cause.kind() != ErrorKind::WouldBlock => return Err(cause),
        _ => {}
    }
    Ok(())
}
