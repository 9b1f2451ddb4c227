//! Ends our children and removes our scratch folders, even when we are killed.
//!
//! No code of ours runs after `SIGKILL`, but the system closes our pipes. A small shell reads the live
//! process groups and the folders from one, and clears up what remains when it closes.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

const SCRIPT: &str = r#"
trap '' HUP INT TERM
live=' ' folders=
while read -r change item; do
    case $change$live in
        +*) live="$live$item " ;;
        -*" $item "*) live="${live%% $item *} ${live#* $item }" ;;
        /*) folders="$folders $item" ;;
    esac
done
for group in $live; do kill -s KILL -- "-$group"; done
remove() { command -p rm -rf -- "$(printf %b "$1")"; }
# A child that is being killed may still add a file.
for folder in $folders; do remove "$folder" || { command -p sleep 1; remove "$folder"; }; done
"#;

static WATCHDOG: Mutex<Option<Child>> = Mutex::new(None);

/// Starting it takes long enough for a kill to come between a child's start and [`watch`].
pub fn be_ready() -> io::Result<()> {
    tell("\n")
}

pub fn watch(group: u32) -> io::Result<()> {
    tell(&format!("+ {group}\n"))
}

pub fn forget(group: u32) {
    // A watchdog that can't be told is gone, and so kills nothing.
    let _ = tell(&format!("- {group}\n"));
}

pub fn remove_at_the_end(folder: &Path) -> io::Result<()> {
    // In octal, no byte of a path means anything to the shell.
    let mut line = String::from("/ ");
    for byte in std::path::absolute(folder)?.as_os_str().as_encoded_bytes() {
        let _ = write!(line, "\\0{byte:03o}");
    }
    tell(&(line + "\n"))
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
