//! The output folder. It changes only what differs, and nothing that the user has edited.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use casesmith_cemit::{Suite, Writer};

use super::Error;
use super::manifest::{self, Manifest, fingerprint};

/// A folder that this run alone may write to, until the value is dropped.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    manifest: Manifest,
    overwrites_edits: bool,
    _lock: File,
}

/// What is in the folder now. The paths start as the folder's does.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub test_files: Vec<PathBuf>,
    pub reproducers: Vec<PathBuf>,
    pub warnings: Vec<String>,
}

impl Folder {
    /// Call it before exploring, so that a refusal costs the user no time.
    pub fn open(path: &Path, sources: &[PathBuf], overwrites_edits: bool) -> Result<Self, Error> {
        let failed = |cause| Error::Write { path: path.to_owned(), cause };
        fs::create_dir_all(path).map_err(failed)?;
        let lock = File::open(path).map_err(failed)?;
        // Some file systems have no locks, which is no reason to refuse.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::Busy(path.to_owned()));
        }
        tempfile::tempfile_in(path).map_err(failed)?;
        let manifest = match Manifest::read(path) {
            Err(manifest::Error::Damaged { .. }) if overwrites_edits => None,
            other => other?,
        };
        let folder = Self {
            path: path.to_owned(),
            manifest: manifest.unwrap_or_default(),
            overwrites_edits,
            _lock: lock,
        };
        let sources: Vec<_> = sources.iter().map(|source| casesmith_files::relative(path, source)).collect();
        let earlier = folder.manifest.suites.iter().filter(|entry| sources.contains(&entry.source));
        earlier.flat_map(|entry| &entry.test_files).try_for_each(|name| folder.may_replace(name, None))?;
        Ok(folder)
    }

    /// Writes the suite and the `extra` files, such as the report. The tests of other sources stay.
    pub fn write(self, suite: &Suite, extra: &[(&str, &str)]) -> Result<Written, Error> {
        let outputs = Writer::new(suite, &self.path).outputs()?;
        let mut files: BTreeMap<&str, &str> = extra.iter().copied().collect();
        files.extend(
            outputs
                .iter()
                .flat_map(|output| &output.files)
                .map(|(name, text)| (name.as_str(), text.as_str())),
        );
        files.iter().try_for_each(|(name, text)| self.may_replace(name, Some(text)))?;

        let mut manifest = self.manifest.clone();
        let is_replaced = |entry: &mut manifest::Entry| {
            outputs.iter().any(|output| output.entry.source == entry.source)
                || entry.files().any(|name| files.contains_key(name.as_str()))
        };
        let replaced: Vec<_> = manifest.suites.extract_if(.., is_replaced).collect();
        let stale: Vec<_> = replaced
            .iter()
            .flat_map(manifest::Entry::files)
            .filter(|name| !files.contains_key(name.as_str()))
            .collect();
        manifest.files.retain(|name, _| !stale.contains(&name));
        manifest
            .files
            .extend(files.iter().map(|(name, text)| ((*name).to_owned(), fingerprint(text.as_bytes()))));
        manifest.suites.extend(outputs.iter().map(|output| output.entry.clone()));
        manifest.suites.sort_by(|left, right| left.source.cmp(&right.source));
        let json = manifest
            .to_json()
            .map_err(|cause| Error::Write { path: self.path.join(manifest::FILE_NAME), cause })?;
        self.replace_all(files.into_iter().chain([(manifest::FILE_NAME, json.as_str())]))?;

        let warnings = outputs.iter().flat_map(|output| output.warnings.clone()).collect();
        let mut written = Written { warnings, ..Written::default() };
        for name in stale {
            let path = self.path.join(name);
            let why = match self.may_replace(name, None).map(|()| fs::remove_file(&path)) {
                Err(Error::Edited(_)) => "it has been edited".to_owned(),
                Err(error) => error.to_string(),
                Ok(Err(cause)) if cause.kind() != io::ErrorKind::NotFound => cause.to_string(),
                Ok(_) => continue,
            };
            written.warnings.push(format!("{} no longer applies, but stays: {why}", path.display()));
        }
        // It goes only if it is empty.
        let _ = fs::remove_dir(self.path.join("errors"));
        for entry in outputs.iter().map(|output| &output.entry) {
            written.test_files.extend(entry.test_files.iter().map(|name| self.path.join(name)));
            written
                .reproducers
                .extend(entry.reproducers.iter().map(|reproducer| self.path.join(&reproducer.path)));
        }
        Ok(written)
    }

    fn may_replace(&self, name: &str, new: Option<&str>) -> Result<(), Error> {
        let path = self.path.join(name);
        let present = match fs::read(&path) {
            Ok(bytes) => fingerprint(&bytes),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
            Err(cause) => return Err(Error::Write { path, cause }),
        };
        let is_ours = self.manifest.files.get(name) == Some(&present)
            || new.is_some_and(|text| fingerprint(text.as_bytes()) == present);
        if is_ours || self.overwrites_edits { Ok(()) } else { Err(Error::Edited(path)) }
    }

    /// All the new texts reach the disk before any file is replaced, so a full disk leaves the old suite whole.
    fn replace_all<'a>(&self, files: impl Iterator<Item = (&'a str, &'a str)>) -> Result<(), Error> {
        let staging = tempfile::Builder::new().prefix(".casesmith").tempdir_in(&self.path);
        let staging = staging.map_err(|cause| Error::Write { path: self.path.clone(), cause })?;
        let mut moves = Vec::new();
        for (name, text) in files {
            let path = self.path.join(name);
            if fs::read(&path).is_ok_and(|old| fingerprint(&old) == fingerprint(text.as_bytes())) {
                continue;
            }
            let staged = staging.path().join(moves.len().to_string());
            let made = fs::write(&staged, text)
                .and_then(|()| fs::create_dir_all(path.parent().unwrap_or(&self.path)));
            made.map_err(|cause| Error::Write { path: path.clone(), cause })?;
            moves.push((staged, path));
        }
        moves.into_iter().try_for_each(|(staged, path)| {
            fs::rename(staged, &path).map_err(|cause| Error::Write { path, cause })
        })
    }
}
