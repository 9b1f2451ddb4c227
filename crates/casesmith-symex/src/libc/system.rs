//! System calls, and the other functions that end a path.
//!
//! Those with a row have names that programs also give to functions of their own, and the parameters tell the two
//! apart. The rest are in `names.txt`.

use super::Reach::{Harms, Observes, Process};
use super::row::{Row, cut};
use super::{Reach, returns, size};
use crate::Value;
use crate::machine::{Machine, Return, Step};

pub(super) const ROWS: &[Row] = &[
    cut("dup (number)", Observes),
    cut("kill (number number)", Harms),
    cut("select (number pointer pointer pointer pointer)", Observes),
    cut("poll (pointer number number)", Observes),
    cut("wait times sysinfo (out)", Observes),
    cut("pause getchar ()", Observes),
    cut("sync fork ()", Harms),
    cut("reboot nice (number)", Harms),
    cut("daemon (number number)", Harms),
    cut("system unlink rmdir revoke acct logout (text)", Harms),
    cut("login (pointer)", Harms),
    cut("rename (text text)", Harms),
    cut("mount (text text text number pointer)", Harms),
    cut("clone (callback pointer number pointer pointer...)", Harms),
    cut("splice (number pointer number pointer number number)", Harms),
    cut("tee (number number number number)", Harms),
    cut("glob (text number callback out)", Observes),
    cut("ioctl (number number pointer...)", Harms),
    cut("timer_create (number pointer out)", Observes),
    cut("timer_settime (handle number pointer out)", Observes),
    cut("timer_gettime (handle out)", Observes),
    cut("timer_delete (handle)", Observes),
    cut("mq_send (number bytes size number)", Harms),
    cut("mq_receive (number buffer size out)", Harms),
    cut("backtrace (buffer number)", Process),
];

/// Ends the path, unless the call only probes the machine. Code has a fallback for that, and a test refuses the call.
pub(crate) fn call(m: &mut Machine<'_>, a: &[Value]) -> Step<Return> {
    const GETRANDOM: u128 = if cfg!(target_arch = "x86_64") { 318 } else { 278 };
    let spec = m.running()?.spec;
    let probes = match spec.name.as_str() {
        "open" => names_the_machine(m, &a[0]),
        "syscall" => a[0].term.as_const() == Some(GETRANDOM),
        _ => false,
    };
    if probes {
        note_refusal(m);
        return Ok(returns(size(u64::MAX)));
    }
    Err(m.unsupported(if spec.reach <= Reach::TimeZone { "the model lacks" } else { "makes a system call" }))
}

/// Whether a path is that of a device, or of what the kernel tells of the machine.
pub(super) fn names_the_machine(m: &mut Machine<'_>, path: &Value) -> bool {
    ["/dev/", "/proc/", "/sys/"].iter().any(|folder| {
        (0..).zip(folder.bytes()).all(|(index, byte)| m.peek(path, index) == Some(super::byte(byte)))
    })
}

pub(super) fn note_refusal(m: &mut Machine<'_>) {
    m.note(
        crate::CutReason::Unsupported,
        "makes a system call, and is followed only where that fails".into(),
    );
}
