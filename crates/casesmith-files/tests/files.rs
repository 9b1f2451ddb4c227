use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use casesmith_files::{Error, Lock, Stage, fnv, relative, write};

#[test]
fn a_link_is_replaced_and_its_target_stays() {
    let folder = tempfile::tempdir().unwrap();
    let [link, target] = ["link", "target"].map(|name| folder.path().join(name));
    fs::write(&target, "theirs").unwrap();
    symlink(&target, &link).unwrap();
    write(&link, b"ours").unwrap();
    assert_eq!([link, target].map(|path| fs::read_to_string(path).unwrap()), ["ours", "theirs"]);
}

#[test]
fn a_stage_that_fails_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let [file, taken] = ["file", "taken"].map(|name| folder.path().join(name));
    fs::write(&file, "old").unwrap();
    fs::create_dir(&taken).unwrap();
    let mut stage = Stage::default();
    stage.add(&file, b"new").unwrap();
    assert!(
        stage.add(&taken, b"new").unwrap_err().to_string().contains("taken: something that is not a file")
    );
    drop(stage);
    assert_eq!(fs::read_to_string(file).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_folder_has_one_writer_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().join("new/out");
    let first = Lock::folder(&out).unwrap();
    assert!(matches!(Lock::folder(&out), Err(Error::Busy(_))));
    drop(first);
    assert!(Lock::folder(&out).is_ok());
}

#[test]
fn a_way_leads_out_of_a_linked_folder_and_to_a_linked_file() {
    let root = tempfile::tempdir().unwrap();
    let at = |name| root.path().join(name);
    fs::create_dir_all(at("deep/tests")).unwrap();
    fs::write(at("deep/real.c"), "").unwrap();
    symlink(at("deep/tests"), at("tests")).unwrap();
    symlink(at("deep/real.c"), at("link.c")).unwrap();
    assert_eq!(relative(&at("tests"), &at("link.c")), Path::new("../../link.c"));
    assert_eq!(relative(&at("tests/not/yet"), &at("deep/real.c")), Path::new("../../../real.c"));
    assert_eq!(relative(&at("tests"), &at("deep/tests")), Path::new("."));
}

#[test]
fn the_hash_is_the_published_one() {
    assert_eq!(fnv(b"foobar"), 0x8594_4171_f739_67e8);
}
