//! Turns the end of a command into a message and an exit status.

use std::io::{self, Write};

/// How a command that ran to its end came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    NothingFound,
    Found,
}

const WRONG_CALL: u8 = 2;

/// Generators and executors recurse as deeply as their input nests.
pub const STACK_BYTES: usize = 256 << 20;

/// Runs a command and reports its error, or its panic, as one message.
pub fn status_of(command: impl FnOnce() -> anyhow::Result<Outcome> + Send + 'static) -> u8 {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let cause = panic.payload_as_str().unwrap_or("no message");
        complain(&format!("internal error{place}: {cause}\nThis is a bug in casesmith. Please report it."));
    }));
    let ended =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(command).map(std::thread::JoinHandle::join);
    match ended {
        Ok(Ok(Ok(Outcome::NothingFound))) => 0,
        Ok(Ok(Ok(Outcome::Found))) => 1,
        Ok(Ok(Err(error))) if is_closed_output(&error) => 0,
        Ok(Ok(Err(error))) => complain(&format!("{error:#}")),
        Ok(Err(_reported_by_the_hook)) => WRONG_CALL,
        Err(error) => complain(&format!("cannot start a thread: {error}")),
    }
}

/// Prints help, the version or a usage error.
pub fn status_of_usage(usage: &clap::Error) -> u8 {
    // With the output closed there is nobody left to tell.
    let _ = usage.print();
    if usage.use_stderr() { WRONG_CALL } else { 0 }
}

/// A reader such as `head` has seen enough of `py gen`'s programs.
/// Libraries wrap their own I/O errors, so a bare one is ours.
fn is_closed_output(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn complain(message: &str) -> u8 {
    let _ = writeln!(io::stderr(), "error: {message}");
    WRONG_CALL
}
