//! The system calls of a 32-bit x86 program, which has numbers of its own and several ways to do each thing. So here a
//! call fails with `EPERM` unless it is listed, and none is listed that a 64-bit program is refused.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq};
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
    TargetArch, sock_filter,
};

use super::calls::Landlock;

const AUDIT_ARCH_I386: u32 = 0x4000_0003;

/// From the kernel's `syscall_32.tbl`.
#[rustfmt::skip]
const HARMLESS: &[i64] = &[
    // restart_syscall exit fork waitpid execve ptrace pause alarm wait4 clone vfork exit_group waitid clone3
    0, 1, 2, 7, 11, 26, 29, 27, 114, 120, 190, 252, 284, 435,
    // getpid getppid gettid getuid32 getgid32 geteuid32 getegid32 uname getrusage times ugetrlimit setrlimit prctl
    20, 64, 224, 199, 200, 201, 202, 122, 77, 43, 191, 75, 172,
    // set_thread_area set_tid_address set_robust_list futex futex_time64 rseq sched_yield sched_getaffinity getrandom
    243, 258, 311, 240, 422, 386, 158, 242, 355,
    // brk mmap munmap mprotect mremap mmap2 madvise
    45, 90, 91, 125, 163, 192, 219,
    // sigreturn rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigsuspend sigaltstack
    119, 173, 174, 175, 176, 179, 186,
    // time gettimeofday nanosleep clock_gettime clock_getres clock_nanosleep, and the last three for 64-bit times
    13, 78, 162, 265, 266, 267, 403, 406, 407,
    // read write close lseek dup pipe dup2 _llseek readv writev poll pread64 pwrite64 dup3 pipe2 fsync umask
    3, 4, 6, 19, 41, 42, 63, 140, 145, 146, 168, 180, 181, 330, 331, 118, 60,
    // access readlink getdents getcwd stat64 lstat64 fstat64 getdents64 fstatat64 readlinkat faccessat statx chdir
    33, 85, 141, 183, 195, 196, 197, 220, 300, 305, 307, 383, 12,
    // Landlock guards these: unlink rename mkdir rmdir mkdirat unlinkat renameat
    10, 38, 39, 40, 296, 301, 302,
];
const OPEN: i64 = 5;
const OPENAT: i64 = 295;
const KILL: i64 = 37;
const TGKILL: i64 = 270;
const IOCTL: i64 = 54;
const FCNTL64: i64 = 221;
const PRLIMIT64: i64 = 340;

/// A call's number, and the test of one argument under which it is allowed. With none it always is.
type Permit = (i64, Option<(u8, SeccompCmpOp, u64)>);

/// A filter that judges the calls of 32-bit code, and leaves all others to `native`.
pub fn before(native: &[sock_filter], landlock: Landlock) -> Result<BpfProgram, Error> {
    let mut rules: BTreeMap<i64, Vec<SeccompRule>> = BTreeMap::new();
    for (call, test) in permits(landlock) {
        let rules = rules.entry(call).or_default();
        if let Some((argument, comparison, value)) = test {
            let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value)?;
            rules.push(SeccompRule::new(vec![condition])?);
        }
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let own =
        BpfProgram::try_from(SeccompFilter::new(rules, refusal, SeccompAction::Allow, TargetArch::x86_64)?)?;
    // The library knows no 32-bit processor. It starts a filter by loading the processor, skipping one instruction if
    // that is its own, and killing the process. Here the third goes on to the native filter.
    let [load, test, _kill, body @ ..] = &own[..] else { return Err(Error::EmptyFilter) };
    let test = sock_filter { k: AUDIT_ARCH_I386, ..test.clone() };
    let skip =
        sock_filter { code: (libc::BPF_JMP | libc::BPF_JA) as u16, jt: 0, jf: 0, k: body.len() as u32 };
    Ok([&[load.clone(), test, skip], body, native].concat())
}

fn permits(landlock: Landlock) -> Vec<Permit> {
    let mut permits: Vec<Permit> = HARMLESS.iter().map(|&call| (call, None)).collect();
    permits.extend([(PRLIMIT64, Some((0, Eq, 0))), (IOCTL, Some((1, Eq, u64::from(libc::TCGETS as u32))))]);
    let commands = [libc::F_DUPFD, libc::F_GETFD, libc::F_SETFD, libc::F_GETFL, libc::F_DUPFD_CLOEXEC];
    permits.extend(commands.map(|command| (FCNTL64, Some((1, Eq, command as u64)))));
    // `fcntl` for locks, which gcov takes: F_SETLKW and F_SETLKW64.
    permits.extend([7, 14].map(|command| (FCNTL64, Some((1, Eq, command)))));
    for (call, flags) in [(OPEN, 1), (OPENAT, 2)] {
        let masks = [(libc::O_TRUNC, 0), (libc::O_WRONLY, libc::O_WRONLY), (libc::O_RDWR, libc::O_RDWR)];
        let safe = masks.map(|(mask, value)| (call, Some((flags, MaskedEq(mask as u64), value as u64))));
        permits.extend(if landlock.guards_truncation { vec![(call, None)] } else { safe.to_vec() });
    }
    if landlock.guards_signals {
        permits.extend([(KILL, None), (TGKILL, None)]);
    } else {
        permits.push((TGKILL, Some((2, Eq, libc::SIGABRT as u64))));
    }
    permits
}
