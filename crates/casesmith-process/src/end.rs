//! The ways in which a child ends.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    /// We ended it at its deadline.
    TimedOut,
    /// We ended it for writing more than its limit.
    TooMuchOutput,
    /// We ended it for holding more memory than its limit.
    TooMuchMemory,
}

const SIGNAL_NAMES: [(Signal, &str); 15] = [
    (Signal::ABORT, "SIGABRT"),
    (Signal::ALARM, "SIGALRM"),
    (Signal::BUS, "SIGBUS"),
    (Signal::FPE, "SIGFPE"),
    (Signal::HUP, "SIGHUP"),
    (Signal::ILL, "SIGILL"),
    (Signal::INT, "SIGINT"),
    (Signal::KILL, "SIGKILL"),
    (Signal::PIPE, "SIGPIPE"),
    (Signal::PROF, "SIGPROF"),
    (Signal::SEGV, "SIGSEGV"),
    (Signal::TERM, "SIGTERM"),
    (Signal::TRAP, "SIGTRAP"),
    (Signal::XCPU, "SIGXCPU"),
    (Signal::XFSZ, "SIGXFSZ"),
];

impl End {
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// `SIGSEGV`, or `signal 40` for a rare one. `None` if no signal ended the child.
    pub fn signal_name(self) -> Option<String> {
        let Self::Signalled(number) = self else { return None };
        let known = SIGNAL_NAMES.iter().find(|(signal, _)| signal.as_raw() == number);
        Some(known.map_or_else(|| format!("signal {number}"), |(_, name)| (*name).to_owned()))
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.signal().map_or_else(|| Self::Exited(status.code().unwrap_or(-1)), Self::Signalled)
    }
}

/// Completes a sentence whose subject is the program.
impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => write!(out, "exited with status {status}"),
            Self::Signalled(_) => write!(out, "was killed by {}", self.signal_name().unwrap_or_default()),
            Self::TimedOut => out.write_str("ran out of time"),
            Self::TooMuchOutput => out.write_str("wrote too much output"),
            Self::TooMuchMemory => out.write_str("took too much memory"),
        }
    }
}
