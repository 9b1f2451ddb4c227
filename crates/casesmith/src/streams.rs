//! Standard output and error for a command that has a result: a reader that has gone changes nothing about it.

use std::io::{self, ErrorKind, Write};

pub fn stdout() -> impl Write {
    UntilClosed(io::stdout().lock())
}

/// It never fails: there would be nowhere to say so, and a lost warning must not cost the result.
pub fn stderr() -> impl Write {
    BestEffort
}

struct BestEffort;

impl Write for BestEffort {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = io::stderr().write_all(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, instead: T) -> io::Result<T> {
    result.or_else(|error| if error.kind() == ErrorKind::BrokenPipe { Ok(instead) } else { Err(error) })
}
