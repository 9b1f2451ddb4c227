//! Changes a folder's files all together, and none that is the user's.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use casesmith_cemit::entry::fingerprint;
use casesmith_files::Stage;
use serde::{Deserialize, Serialize};

use super::Error;
use super::manifest::is_inside;

/// Copies of the new files wait here. Once the plan is beside them, any later run can finish putting them in place.
const WAITING_ROOM: &str = ".casesmith-next";
/// How the names of the files of a [`Stage`] start.
const STAGED: &[u8] = b".casesmith-";
const PLAN: &str = "plan.json";

/// What has a name in the folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Found {
    Nothing,
    /// With its fingerprint.
    File(String),
    Link,
}

#[derive(Serialize, Deserialize)]
struct Step {
    name: String,
    before: Found,
    is_removal: bool,
}

pub fn look(folder: &Path, name: &str) -> Result<Found, Error> {
    let path = folder.join(name);
    for parent in Path::new(name).ancestors().skip(1).filter(|parent| *parent != Path::new("")) {
        if folder.join(parent).symlink_metadata().is_ok_and(|found| !found.is_dir()) {
            return Err(Error::InTheWay(folder.join(parent)));
        }
    }
    let unreadable = |cause| Error::Write { path: path.clone(), cause };
    match path.symlink_metadata() {
        Ok(found) if found.is_symlink() => Ok(Found::Link),
        Ok(found) if found.is_file() => Ok(Found::File(fingerprint(&fs::read(&path).map_err(unreadable)?))),
        Ok(_) => Err(Error::InTheWay(path.clone())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(Found::Nothing),
        Err(cause) => Err(unreadable(cause)),
    }
}

/// Writes each text and removes each file that has none. A full disk or a kill leaves the old files or the new.
pub fn change(folder: &Path, changes: &BTreeMap<&str, (Found, Option<&[u8]>)>) -> Result<(), Error> {
    let room = folder.join(WAITING_ROOM);
    let stage = || {
        let (mut copies, mut files, mut plan) = (Stage::default(), Stage::default(), Vec::new());
        for (&name, (before, text)) in changes {
            if let Some(text) = text {
                files.add(&folder.join(name), text)?;
                copies.add(&room.join(plan.len().to_string()), text)?;
            }
            plan.push(Step { name: name.into(), before: before.clone(), is_removal: text.is_none() });
        }
        copies.add(&room.join(PLAN), &serde_json::to_vec(&plan)?)?;
        Ok(copies.commit().and_then(|()| files.commit())?)
    };
    let staged: Result<(), Error> = if changes.is_empty() { Ok(()) } else { stage() };
    staged.and(finish(folder))
}

/// Finishes the work of a run that was killed.
pub fn recover(folder: &Path) -> Result<(), Error> {
    let was_killed = folder.join(WAITING_ROOM).is_dir();
    let files =
        [folder.to_owned(), folder.join("errors")].into_iter().filter(|_| was_killed).flat_map(fs::read_dir);
    for file in
        files.flatten().flatten().filter(|file| file.file_name().as_encoded_bytes().starts_with(STAGED))
    {
        _ = fs::remove_file(file.path());
    }
    finish(folder)
}

/// Carries out what is left of the plan that waits in the folder, if there is one.
fn finish(folder: &Path) -> Result<(), Error> {
    let room = folder.join(WAITING_ROOM);
    if !room.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        return Ok(());
    }
    let plan: Vec<Step> = match fs::read(room.join(PLAN)) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
        Err(_) => Vec::new(),
    };
    for (number, Step { name, before, is_removal }) in plan.iter().enumerate() {
        // A step may have been taken, or the user may have changed the file since a run was killed.
        if !is_inside(name) || look(folder, name)? != *before {
            continue;
        }
        let path = folder.join(name);
        if *is_removal {
            fs::remove_file(&path).map_err(|cause| Error::Write { path: path.clone(), cause })?;
            // The folder goes only if this was its last file.
            _ = path.parent().filter(|&parent| parent != folder).map(fs::remove_dir);
        } else if let Ok(text) = fs::read(room.join(number.to_string())) {
            casesmith_files::write(&path, &text)?;
        }
    }
    fs::remove_dir_all(&room).map_err(|cause| Error::Write { path: room, cause })
}

/// Whether some files may be new and others old.
pub fn is_unfinished(folder: &Path) -> bool {
    folder.join(WAITING_ROOM).join(PLAN).exists()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_is_finished_after_any_of_its_steps_and_spares_a_later_edit() {
        for (steps_taken, edit) in (0..3).flat_map(|steps| [(steps, None), (steps, Some("mine"))]) {
            let scratch = tempfile::tempdir().unwrap();
            let (folder, room) = (scratch.path(), scratch.path().join(WAITING_ROOM));
            fs::create_dir(&room).unwrap();
            let mut plan = Vec::new();
            for (number, name) in ["a", "b", "c"].into_iter().enumerate() {
                fs::write(folder.join(name), "old").unwrap();
                plan.push(Step { name: name.into(), before: look(folder, name).unwrap(), is_removal: false });
                let place =
                    if number < steps_taken { folder.join(name) } else { room.join(number.to_string()) };
                fs::write(place, "new").unwrap();
            }
            fs::write(room.join(PLAN), serde_json::to_vec(&plan).unwrap()).unwrap();
            edit.inspect(|text| fs::write(folder.join("c"), text).unwrap());

            assert!(is_unfinished(folder));
            finish(folder).unwrap();
            let texts = ["a", "b", "c"].map(|name| fs::read_to_string(folder.join(name)).unwrap());
            assert_eq!(texts, ["new", "new", edit.unwrap_or("new")]);
            assert!(!room.exists());
        }
    }
}
