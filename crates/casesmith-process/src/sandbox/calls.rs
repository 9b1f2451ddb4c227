//! The system calls that reach outside the sandbox and that Landlock lets through. Each fails with `EPERM`.

use std::collections::BTreeMap;

use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, Error, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule,
};

/// What this kernel's Landlock does, of the things that came after its first version.
#[derive(Clone, Copy)]
pub struct Landlock {
    pub guards_truncation: bool,
    pub guards_signals: bool,
}

/// A call's number, and the test of one argument under which it is forbidden. With none it always is.
type Ban = (i64, Option<(u8, SeccompCmpOp, u64)>);

const NETWORK: [i64; 4] = [libc::SYS_socket, libc::SYS_connect, libc::SYS_bind, libc::SYS_io_uring_setup];

/// Landlock guards no file's mode, owner, times or attributes. The numbers are `fchmodat2`, `setxattrat`,
/// `removexattrat` and `file_setattr`, which are alike on every processor.
const METADATA: [i64; 15] = [
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    452,
    463,
    466,
    469,
];

#[cfg(target_arch = "x86_64")]
const OLDER_METADATA: &[i64] = &[
    libc::SYS_chmod,
    libc::SYS_chown,
    libc::SYS_lchown,
    libc::SYS_utime,
    libc::SYS_utimes,
    libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_METADATA: &[i64] = &[];

/// Objects that the kernel shares between programs, and keeps after they end.
const SHARED_OBJECTS: [i64; 16] = [
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
];

const LEAVING: [i64; 3] = [libc::SYS_setsid, libc::SYS_setns, libc::SYS_unshare];

/// These change the process that their first argument names, where 0 is the caller.
const OF_A_PROCESS: [i64; 5] = [
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

const SIGNALS: [i64; 4] =
    [libc::SYS_kill, libc::SYS_rt_sigqueueinfo, libc::SYS_rt_tgsigqueueinfo, libc::SYS_pidfd_send_signal];

/// Holds for this thread and what it starts, which may join no process group but `group`.
pub fn forbid(landlock: Landlock, group: u32, runs_32_bits: bool) -> Result<(), Error> {
    let mut rules: BTreeMap<i64, Vec<SeccompRule>> = BTreeMap::new();
    for (call, test) in bans(landlock, group) {
        let rules = rules.entry(call).or_default();
        if let Some((argument, comparison, value)) = test {
            let condition = SeccompCondition::new(argument, SeccompCmpArgLen::Dword, comparison, value)?;
            rules.push(SeccompRule::new(vec![condition])?);
        }
    }
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let filter =
        SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    // Alone, it kills a process at its first 32-bit call.
    let native = BpfProgram::try_from(filter)?;
    let is_x86 = cfg!(target_arch = "x86_64");
    seccompiler::apply_filter(&if runs_32_bits && is_x86 {
        super::calls_32::before(&native, landlock)?
    } else {
        native
    })
}

fn bans(landlock: Landlock, group: u32) -> Vec<Ban> {
    let always = |&call: &i64| (call, None);
    let groups: [&[i64]; 5] = [&NETWORK, &METADATA, OLDER_METADATA, &SHARED_OBJECTS, &LEAVING];
    let mut bans: Vec<Ban> = groups.into_iter().flatten().map(always).collect();
    bans.extend(OF_A_PROCESS.map(|call| (call, Some((0, Ne, 0)))));
    bans.extend([
        (libc::SYS_setpgid, Some((1, Ne, group.into()))),
        (libc::SYS_setpriority, None),
        (libc::SYS_ioprio_set, None),
        // A datagram socket, which a raw one is here too, can write to any address without connecting.
        (libc::SYS_socketpair, Some((1, MaskedEq(0xe), libc::SOCK_DGRAM as u64))),
    ]);
    // These work through a descriptor that was opened only for reading.
    let requests = [libc::TIOCSTI, libc::FS_IOC_SETFLAGS];
    bans.extend(requests.map(|request| (libc::SYS_ioctl, Some((1, Eq, u64::from(request as u32))))));
    if !landlock.guards_truncation {
        let truncates_unwritable =
            |flags| Some((flags, MaskedEq((libc::O_ACCMODE | libc::O_TRUNC) as u64), libc::O_TRUNC as u64));
        bans.extend([(libc::SYS_truncate, None), (libc::SYS_openat2, None)]);
        bans.push((libc::SYS_openat, truncates_unwritable(2)));
        #[cfg(target_arch = "x86_64")]
        bans.push((libc::SYS_open, truncates_unwritable(1)));
    }
    if !landlock.guards_signals {
        bans.extend(SIGNALS.iter().map(always));
        // A filter can't tell a program's own number from another's, and `abort` must still work.
        let abort = libc::SIGABRT as u64;
        bans.extend([(libc::SYS_tkill, Some((1, Ne, abort))), (libc::SYS_tgkill, Some((2, Ne, abort)))]);
        bans.push((libc::SYS_fcntl, Some((1, Eq, libc::F_SETOWN as u64))));
    }
    bans
}

#[cfg(test)]
mod tests {
    use rustix::fs::{Mode, OFlags};
    use rustix::io::Errno;

    use super::*;

    #[test]
    fn the_filter_stands_in_for_an_older_landlock() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "kept").unwrap();
        let path = file.path().to_owned();
        let attempts = std::thread::spawn(move || {
            forbid(Landlock { guards_truncation: false, guards_signals: false }, 0, false).unwrap();
            [
                rustix::fs::open(&path, OFlags::RDONLY | OFlags::TRUNC, Mode::empty()).map(drop),
                rustix::process::test_kill_process(rustix::process::getpid()),
                rustix::fs::open(&path, OFlags::RDONLY, Mode::empty()).map(drop),
            ]
        });
        assert_eq!(attempts.join().unwrap(), [Err(Errno::PERM), Err(Errno::PERM), Ok(())]);
        assert_eq!(std::fs::read_to_string(&file).unwrap(), "kept");
    }
}
