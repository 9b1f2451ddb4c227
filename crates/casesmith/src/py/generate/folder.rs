//! The folder that `--out` names.
//!
//! Whatever reads it expects nothing but programs, so it has no list of the files that are ours. Each bears its
//! own mark: the fraction of a second in its time of modification is a hash of its bytes. An edit removes that.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, ensure};
use casesmith_files::{Lock, fnv};
use casesmith_interp::Batch;
use casesmith_pygen::{Program, project};

pub struct Folder {
    pub path: PathBuf,
    /// Whether a program may be a project, and so gets a folder of its own.
    has_projects: bool,
    _lock: Lock,
}

impl Folder {
    pub fn create(path: &Path, has_projects: bool) -> anyhow::Result<Self> {
        fs::create_dir_all(path).with_context(|| format!("cannot make the folder {}", path.display()))?;
        Ok(Self { path: path.to_owned(), has_projects, _lock: Lock::folder(path)? })
    }

    /// Its file, or its main module.
    pub fn program(&self, index: u64) -> PathBuf {
        let name = self.path.join(format!("{index:06}"));
        if self.has_projects { name.join(project::MAIN) } else { name.with_extension("py") }
    }

    /// Not named `.py`, so that whatever reads the folder's programs does not meet it. The crashes of an
    /// earlier run keep their names.
    pub fn crash(&self, index: u64, program: &Program) -> PathBuf {
        let mut paths = (0..u32::MAX).map(|number| self.path.join(format!("{index:06}.crash{number}")));
        let is_open = |path: &PathBuf| path.symlink_metadata().is_err() || holds(path, program.bytes());
        paths.find(is_open).unwrap_or_default()
    }

    /// Writes a batch whose first program has the index `first`.
    pub fn write(&self, first: u64, batch: &Batch) -> anyhow::Result<()> {
        for (index, made) in (first..).zip(&batch.made) {
            let main = self.program(index);
            match main.parent().filter(|_| self.has_projects) {
                Some(folder) => write_project(folder, made.program.bytes())?,
                None => write(&main, made.program.bytes())?,
            }
        }
        let mut crashes = batch.crashes.iter();
        crashes.try_for_each(|crash| {
            write(&self.crash(first + crash.index as u64, &crash.program), crash.program.bytes())
        })
    }
}

fn write_project(folder: &Path, project: &[u8]) -> anyhow::Result<()> {
    remove_ours_below(folder).with_context(|| format!("cannot write {}", folder.display()))?;
    for (name, bytes) in project::files(project) {
        let path = folder.join(name);
        let above = path.ancestors().skip(1).take_while(|above| above.starts_with(folder));
        above.into_iter().try_for_each(|above| refuse_if(above.is_symlink(), above))?;
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        made.with_context(|| format!("cannot write {}", path.display()))?;
        write(&path, bytes)?;
    }
    Ok(())
}

/// The modules of an earlier project would become part of this one.
fn remove_ours_below(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        fs::read_dir(path)?.try_for_each(|entry| remove_ours_below(&entry?.path()))?;
        // It stays if the user has something in it.
        let _ = fs::remove_dir(path);
    } else if is_ours(path) {
        fs::remove_file(path)?;
    }
    Ok(())
}

fn write(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let written = match write_new(path, bytes) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            if holds(path, bytes) {
                return Ok(());
            }
            refuse_if(!is_ours(path), path)?;
            fs::remove_file(path).and_then(|()| write_new(path, bytes))
        }
        written => written,
    };
    written.with_context(|| format!("cannot write {}", path.display()))
}

fn refuse_if(is_the_users: bool, path: &Path) -> anyhow::Result<()> {
    ensure!(
        !is_the_users,
        "cannot write {}: it is not as `py gen` left it. Move it, or give another --out",
        path.display()
    );
    Ok(())
}

/// Half a program would pass for a generated one, so a full disk leaves none.
fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path))?;
    let last_second =
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |now| now.as_secs().saturating_sub(1));
    // Where the mark does not hold, the file passes for the user's and is never replaced.
    let _ = file.set_modified(UNIX_EPOCH + Duration::new(last_second, mark_of(bytes)));
    Ok(())
}

/// In steps of 100 ns, which NTFS and SMB keep. Never 0, which every file has where times are whole seconds.
fn mark_of(bytes: &[u8]) -> u32 {
    (1 + fnv(bytes) % 9_999_999) as u32 * 100
}

fn is_ours(path: &Path) -> bool {
    let has_mark = |found: fs::Metadata| {
        fs::read(path).is_ok_and(|bytes| found.mtime_nsec() == i64::from(mark_of(&bytes)))
    };
    path.symlink_metadata().ok().filter(fs::Metadata::is_file).is_some_and(has_mark)
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    let is_as_long =
        path.symlink_metadata().is_ok_and(|found| found.is_file() && found.len() == bytes.len() as u64);
    is_as_long && fs::read(path).is_ok_and(|found| found == bytes)
}
