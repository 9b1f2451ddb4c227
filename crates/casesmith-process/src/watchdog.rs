//! Ends our children even when we are killed.
//!
//! No code of ours runs after `SIGKILL`, but the system closes our pipes. A small shell reads the live
//! process groups from one, and kills those that remain when it closes.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

const SCRIPT: &str = r#"
trap '' HUP INT TERM
live=' '
while read -r change group; do
    case $change$live in
        +*) live="$live$group " ;;
        -*" $group "*) live="${live%% $group *} ${live#* $group }" ;;
    esac
done
for group in $live; do kill -s KILL -- "-$group"; done
"#;

static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

pub fn watch(group: u32) -> io::Result<()> {
    tell(&format!("+ {group}\n"))
}

pub fn forget(group: u32) {
    // A watchdog that can't be told is gone, and so kills nothing.
    let _ = tell(&format!("- {group}\n"));
}

fn tell(line: &str) -> io::Result<()> {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    if watchdog.as_mut().is_some_and(|running| write(running, line).is_ok()) {
        return Ok(());
    }
    write(watchdog.insert(start()?), line)
}

fn write(watchdog: &mut Child, line: &str) -> io::Result<()> {
    watchdog.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(line.as_bytes())
}

fn start() -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", SCRIPT, "casesmith-watchdog"])
        .current_dir("/")
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|cause| io::Error::other(format!("/bin/sh, which watches over it, did not start: {cause}")))
}
