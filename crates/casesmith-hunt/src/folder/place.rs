//! Puts a finding's files in the folder, and never over or through anything of the user's.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use casesmith_files::{Stage, fnv};
use casesmith_pygen::project;

use super::finding::{CASE, RECORD, REPORT, REPRO};
use super::{Finding, report, versioned_json};
use crate::error::cannot;
use crate::{Error, Releases, Result};

/// `wanted` below `root`, with a number on each part whose name something else has. The last part is new.
pub fn free(root: &Path, wanted: &Path) -> PathBuf {
    let (mut path, mut parts) = (root.to_owned(), wanted.iter().peekable());
    while let Some(part) = parts.next() {
        let may_exist = parts.peek().is_some();
        let is_taken =
            |path: &Path| path.symlink_metadata().is_ok_and(|found| !(may_exist && found.is_dir()));
        let (first, mut number) = (path.join(part), 1);
        path.clone_from(&first);
        while is_taken(&path) {
            number += 1;
            path = first.with_added_extension(number.to_string());
        }
    }
    path
}

/// Saves a file as `wanted` below `root`, or under a number if another has that name.
pub(crate) fn keep_copy(root: &Path, wanted: &Path, bytes: &[u8]) -> Result<()> {
    if fs::read(root.join(wanted)).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    let path = free(root, wanted);
    let create = || fs::create_dir_all(path.parent().unwrap_or(root)).and_then(|()| File::create_new(&path));
    create().and_then(|mut file| file.write_all(bytes)).map_err(cannot("write", &path))
}

/// Fails if `path`, or a folder between it and `root`, is a link.
pub fn refuse_links(root: &Path, path: &Path) -> Result<()> {
    let link = path.ancestors().take_while(|part| *part != root).find(|part| part.is_symlink());
    link.map_or(Ok(()), |link| Err(Error::Link(link.to_owned())))
}

/// Makes the finding's folder, whole, by a rename.
pub fn create(root: &Path, finding: &mut Finding) -> Result<()> {
    let folder = finding.folder.clone();
    let mut builder = tempfile::Builder::new();
    let staged = builder.prefix(".casesmith-").permissions(Permissions::from_mode(0o777)).tempdir_in(root);
    let staged = staged.map_err(cannot("write", &folder))?;
    write(finding, staged.path()).map_err(|error| match error {
        Error::File { cause, .. } => cannot("write", &folder)(cause),
        other => other,
    })?;
    let moved =
        fs::create_dir_all(folder.parent().unwrap_or(root)).and_then(|()| fs::rename(&staged, &folder));
    moved.map_err(cannot("write", &folder))
}

/// Whether `case` can take the place of the finding's own, with nothing of the user's lost.
pub fn may_replace(finding: &Finding, case: &[u8]) -> bool {
    let read = |name| fs::read(finding.folder.join(name)).unwrap_or_default();
    let stored = [CASE].into_iter().chain(finding.files.iter().map(String::as_str));
    let stored: Vec<_> = stored.map(|name| (name, read(name))).collect();
    let stored = project::join(stored.iter().map(|(name, bytes)| (*name, &bytes[..])));
    // Without a hash nothing tells an edit, so only a case that is not yet minimal is worth the change.
    let is_as_written = finding
        .written
        .as_ref()
        .map_or(!finding.reduced, |hash| *hash == hash_of(&stored, &read(REPRO), &read(REPORT)));
    let ours: Vec<&str> =
        [CASE, REPRO, REPORT].into_iter().chain(finding.files.iter().map(String::as_str)).collect();
    let mut touched = ours.iter().copied().chain(project::files(case).into_iter().map(|(path, _)| path));
    is_as_written
        && touched.all(|name| {
            let path = finding.folder.join(name);
            refuse_links(&finding.folder, &path).is_ok() && (ours.contains(&name) || !path.exists())
        })
}

/// Copies a finding's files to `earlier/` in its folder, if nothing tells whether the user has edited them.
pub fn keep_if_unsure(finding: &Finding) -> Result<()> {
    [CASE, REPRO, REPORT].into_iter().filter(|_| finding.written.is_none()).try_for_each(|name| {
        let Ok(bytes) = fs::read(finding.folder.join(name)) else { return Ok(()) };
        keep_copy(&finding.folder, &Path::new("earlier").join(name), &bytes)
    })
}

/// Writes a better case over the old one, which had `old_files` beside `case.py`.
pub fn replace(finding: &mut Finding, old_files: &[String]) -> Result<()> {
    let folder = finding.folder.clone();
    write(finding, &folder)?;
    for old in old_files.iter().filter(|old| !finding.files.contains(old)) {
        let path = folder.join(old);
        fs::remove_file(&path).map_err(cannot("remove", &path))?;
        // A package that is now empty goes too.
        let _ = path.ancestors().skip(1).try_for_each(fs::remove_dir);
    }
    Ok(())
}

/// Changes only that sentence of the report, and so keeps whatever the user has written in it.
pub fn note_releases(finding: &mut Finding, releases: Releases) -> Result<()> {
    let (path, record) = (finding.report_path(), finding.folder.join(RECORD));
    [&path, &record].into_iter().try_for_each(|path| refuse_links(&finding.folder, path))?;
    let before = fs::read_to_string(&path).map_err(cannot("read", &path))?;
    let old = finding.releases.as_ref().map(ToString::to_string);
    let report = report::with_releases(&before, old.as_deref(), &releases.to_string());
    if finding.written == Some(hash_of(&finding.case, finding.repro.as_bytes(), before.as_bytes())) {
        finding.written = Some(hash_of(&finding.case, finding.repro.as_bytes(), report.as_bytes()));
    }
    finding.releases = Some(releases);
    let mut stage = Stage::default();
    stage.add(&path, report.as_bytes())?;
    stage.add(&record, &versioned_json(finding))?;
    Ok(stage.commit()?)
}

fn write(finding: &mut Finding, folder: &Path) -> Result<()> {
    let files = project::files(&finding.case);
    finding.files = files.iter().skip(1).map(|(path, _)| (*path).to_owned()).collect();
    let report = report::markdown(finding);
    let stored = project::join(files.iter().copied());
    finding.written = Some(hash_of(&stored, finding.repro.as_bytes(), report.as_bytes()));
    let record = versioned_json(finding);
    let own = [(REPRO, finding.repro.as_bytes()), (REPORT, report.as_bytes()), (RECORD, &record)];
    let mut stage = Stage::default();
    files.into_iter().chain(own).try_for_each(|(name, bytes)| stage.add(&folder.join(name), bytes))?;
    Ok(stage.commit()?)
}

fn hash_of(case: &[u8], repro: &[u8], report: &[u8]) -> String {
    format!("{:016x}", fnv(&[case, repro, report].concat()))
}
