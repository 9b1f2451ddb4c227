//! Ways to end the program, `errno`, and the calls that reach the operating system.

use super::{LibraryFunction, byte, errno, store_bytes};
use crate::machine::{Machine, Return, Step};
use crate::{ErrorKind, Value};

/// A stub could not stand for these, because they fill memory or change state that later calls see.
const SYSTEM_CALLS: &str = "
    fdopen freopen fmemopen open_memstream getchar scanf vscanf fgetpos fsetpos fileno setvbuf
    open open64 openat creat close read write pread
    pwrite lseek dprintf stat fstat lstat rename unlink mkdir rmdir opendir readdir closedir mmap
    munmap ioctl fcntl pipe dup dup2 poll select socket connect bind listen accept send recv fork execv
    execvp execve system popen pclose waitpid kill raise syscall pthread_create pthread_join gettimeofday
    clock_gettime";

pub(super) fn function(name: &str) -> Option<LibraryFunction> {
    Some(match name {
        "abort" => |m, _| Err(m.fault(ErrorKind::Abort, "abort() is called")),
        "__assert_fail" | "__assert" => |m, a| failed_assertion(m, &a[0]),
        "__assert_rtn" => |m, a| failed_assertion(m, &a[3]),
        "exit" | "_exit" | "_Exit" | "quick_exit" => |m, a| Err(m.exit(a[0].term.zext(32))),
        "__errno_location" | "__error" => |m, _| Ok(Return::Value(errno(m))),
        "strerror" => strerror,
        _ if SYSTEM_CALLS.split_whitespace().any(|call| call == name) => {
            |m, _| Err(m.unsupported("makes a system call"))
        }
        _ => return None,
    })
}

fn failed_assertion(m: &mut Machine<'_>, expression: &Value) -> Step<Return> {
    let expression = m.text(expression)?;
    Err(m.fault(
        ErrorKind::Assertion,
        format!("the assertion `{}` fails", String::from_utf8_lossy(&expression)),
    ))
}

/// The text is this machine's.
fn strerror(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    const ROOM: usize = 128;
    let code = m.pin(&a[0].term.zext(32), "is given a symbolic error number")? as i32;
    let message = std::io::Error::from_raw_os_error(code).to_string();
    let message = message.split(" (os error").next().unwrap_or_default();
    let buffer = m.library_object("strerror's message", true, || vec![0; ROOM]);
    store_bytes(m, &buffer, &message.bytes().take(ROOM - 1).chain([0]).map(byte).collect::<Vec<_>>())?;
    Ok(Return::Value(buffer))
}
