//! A child and everything that it starts.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::{End, Limits, Sandbox, watchdog};

/// A sandboxed program can write only to its scratch folder, but that shares a disk with the user.
const LARGEST_SANDBOXED_FILE: u64 = 256 << 20;

pub struct Group {
    pub leader: Child,
    /// A sandboxed child may not found a group, or its descendants could too and so outlive it. It joins the
    /// group of this process, which has exited and is left unreaped.
    founder: Option<Child>,
    end: Option<End>,
}

impl Group {
    pub fn spawn(sandbox: Option<&Sandbox>, command: &mut Command, limits: &Limits) -> io::Result<Self> {
        watchdog::be_ready()?;
        let group = match sandbox {
            None => Self { leader: command.process_group(0).spawn()?, founder: None, end: None },
            Some(sandbox) => {
                let mut founder =
                    Command::new("/bin/sh").args(["-c", ":"]).env_clear().process_group(0).spawn()?;
                let leader = sandbox.start(command, founder.id()).inspect_err(|_| drop(founder.wait()))?;
                Self { leader, founder: Some(founder), end: None }
            }
        };
        watchdog::watch(group.first_member().id())?;
        restrict(Pid::from_child(&group.leader), limits, sandbox.map(|_| LARGEST_SANDBOXED_FILE));
        Ok(group)
    }

    /// The group has its number.
    fn first_member(&self) -> &Child {
        self.founder.as_ref().unwrap_or(&self.leader)
    }

    /// Leaves the leader unreaped, so that its number can't go to a stranger before the group is killed.
    pub fn has_exited(&self) -> io::Result<bool> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let leader = WaitId::Pid(Pid::from_child(&self.leader));
        Ok(self.end.is_some() || rustix::process::waitid(leader, peek)?.is_some())
    }

    /// Kills what is left of the group, and says how its leader ended.
    pub fn end(&mut self) -> io::Result<End> {
        if let Some(end) = self.end {
            return Ok(end);
        }
        // Both fail only when there is nothing left to kill. The leader may have left its group.
        let _ = rustix::process::kill_process_group(Pid::from_child(self.first_member()), Signal::KILL);
        let _ = self.leader.kill();
        watchdog::forget(self.first_member().id());
        self.founder.as_mut().map(Child::wait).transpose()?;
        Ok(*self.end.insert(self.leader.wait()?.into()))
    }

    pub fn cpu_time(&self) -> Option<Duration> {
        const TICK: Duration = Duration::from_millis(10);
        let status = read_proc(self.leader.id(), "stat")?;
        // After the name: user and system time, and then both again for its finished children.
        let times = status.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
        Some(TICK * times.map(|ticks| ticks.parse::<u32>().ok()).sum::<Option<u32>>()?)
    }

    pub fn resident_bytes(&self) -> Option<u64> {
        resident_bytes(self.leader.id())
    }

    pub fn resident_bytes_with_descendants(&self) -> u64 {
        let (mut total, mut waiting) = (0, vec![self.leader.id()]);
        while let Some(process) = waiting.pop() {
            total += resident_bytes(process).unwrap_or(0);
            let children = read_proc(process, &format!("task/{process}/children")).unwrap_or_default();
            waiting.extend(children.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
        }
        total
    }
}

fn resident_bytes(process: u32) -> Option<u64> {
    let pages: u64 = read_proc(process, "statm")?.split_whitespace().nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

fn read_proc(process: u32, file: &str) -> Option<String> {
    std::fs::read_to_string(format!("/proc/{process}/{file}")).ok()
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// Limits are set from outside, just after the start: setting them between fork and exec needs `unsafe`.
#[cfg(target_os = "linux")]
fn restrict(child: Pid, limits: &Limits, largest_file: Option<u64>) {
    use rustix::process::{Resource, Rlimit, prlimit};

    // This fails only if the child has ended, or is under a lower limit already.
    let set = |resource, soft: u64, hard: u64| {
        let _ = prlimit(Some(child), resource, Rlimit { current: Some(soft), maximum: Some(hard) });
    };
    // The hard limit stays: a sanitizer reads it as it starts, sets it again, and dies if it has sunk in between.
    set(Resource::Core, 0, rustix::process::getrlimit(Resource::Core).maximum.unwrap_or(u64::MAX));
    if let Some(bytes) = limits.memory_bytes {
        set(Resource::Data, bytes, bytes);
    }
    if let Some(bytes) = largest_file {
        set(Resource::Fsize, bytes, bytes);
    }
    if let Some(time) = limits.cpu_time {
        let seconds = time.as_secs_f64().ceil() as u64;
        set(Resource::Cpu, seconds, seconds.saturating_add(1));
    }
}

#[cfg(not(target_os = "linux"))]
fn restrict(_child: Pid, _limits: &Limits, _largest_file: Option<u64>) {}
