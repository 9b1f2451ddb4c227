//! Confinement on Linux: Landlock for files and signals, seccomp for the rest, and none of root's powers.

use std::io;
use std::path::Path;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr, RulesetCreatedAttr,
    Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::calls::{self, Landlock};

/// Writing to these changes nothing.
const SINKS: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

pub fn confine_this_thread(folder: &Path, group: u32, runs_32_bits: bool) -> io::Result<()> {
    let landlock = Landlock {
        guards_truncation: required().handle_access(AccessFs::Truncate).is_ok(),
        guards_signals: required().scope(Scope::Signal).is_ok(),
    };
    restrict_files(folder)?;
    give_up_powers()?;
    calls::forbid(landlock, group, runs_32_bits)
        .map_err(|cause| io::Error::other(format!("seccomp was refused: {cause}")))
}

fn required() -> Ruleset {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement)
}

fn restrict_files(folder: &Path) -> io::Result<()> {
    let changes = AccessFs::from_write(ABI::V5);
    let in_folder = changes & !(AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::IoctlDev);
    let folder = PathBeneath::new(PathFd::new(folder).map_err(io::Error::other)?, in_folder);
    let first_version = required()
        .handle_access(AccessFs::from_write(ABI::V1))
        .map_err(|_| io::Error::other("it needs Linux 5.13 or newer, with Landlock turned on"))?;
    let restrict = || {
        first_version
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(changes)?
            .scope(Scope::Signal)?
            .create()?
            .add_rule(folder)?
            .add_rules(path_beneath_rules(SINKS, AccessFs::WriteFile | AccessFs::Truncate))?
            .restrict_self()
    };
    restrict().map(drop).map_err(|cause| io::Error::other(format!("Landlock was refused: {cause}")))
}

/// Root keeps only its way past file modes, so that it still reads a project of another user.
/// Landlock has set `no_new_privs`, so starting a program gives nothing back.
fn give_up_powers() -> io::Result<()> {
    let held = rustix::thread::capabilities(None)?;
    let kept = held.permitted & (CapabilitySet::DAC_OVERRIDE | CapabilitySet::DAC_READ_SEARCH);
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    Ok(rustix::thread::set_capabilities(None, sets)?)
}
