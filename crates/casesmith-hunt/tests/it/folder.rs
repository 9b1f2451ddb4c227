//! The findings folder's format.

use std::fs;
use std::path::{Path, PathBuf};

use casesmith_hunt::{Baseline, Error, load, merge};
use casesmith_testkit::fuzz::Fuzzer;
use tempfile::TempDir;

const FINDING: &str = "libcst/round-trip-26805e03";

/// A folder that the first release wrote. It must stay readable, so never change it.
fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")
}

fn copy_of_sample() -> TempDir {
    let copy = TempDir::new().expect("a temporary folder");
    merge(&[sample()], copy.path(), &Baseline::default()).expect("the sample merges");
    copy
}

#[test]
fn format_1_is_read_whole() {
    let folder = load(&sample()).unwrap();
    let [finding] = &folder.findings[..] else { panic!("one finding") };
    assert_eq!((finding.tool.as_str(), &finding.case[..], finding.count), ("libcst", &b"a\n\n "[..], 26));
    assert_eq!(finding.versions["libcst"], "1.10.0");
    assert_eq!((folder.state.programs(), folder.state.waiting()), (1869, 1));
    assert!(Baseline::read(&sample().join("baseline.txt")).unwrap().has(finding));
}

#[test]
fn a_finding_keeps_its_place_from_release_to_release() {
    assert_eq!(fs::read(copy_of_sample().path().join(FINDING).join("case.py")).unwrap(), b"a\n\n ");
}

#[test]
fn a_merge_keeps_the_smaller_case_and_the_users_notes() {
    let (edited, larger) = (copy_of_sample(), TempDir::new().unwrap());
    fs::write(edited.path().join(FINDING).join("case.py"), "longer\n\n ").unwrap();
    merge(&[edited.path().to_owned()], larger.path(), &Baseline::default()).unwrap();
    let home = larger.path().join(FINDING);
    fs::write(home.join("notes.txt"), "reported").unwrap();
    merge(&[sample()], larger.path(), &Baseline::default()).unwrap();
    assert_eq!(fs::read(home.join("case.py")).unwrap(), b"a\n\n ");
    assert_eq!(fs::read(home.join("notes.txt")).unwrap(), b"reported");
}

#[test]
fn a_later_format_is_refused_by_number() {
    let folder = copy_of_sample();
    fs::write(folder.path().join("hunt.json"), r#"{"format": 2, "tools": 7}"#).unwrap();
    assert!(matches!(load(folder.path()), Err(Error::NewerFormat { found: 2, .. })));
}

#[test]
fn a_fuzzed_folder_is_refused_or_merges_into_its_own_place() {
    let scraps = &["null", "[]", "{}", "[", "{\"a\":", "../..", "/", "\u{100}", "\\ud800", "true", ","];
    let folder = copy_of_sample();
    let files =
        ["hunt.json", "baseline.txt", &format!("{FINDING}/finding.json")].map(|it| folder.path().join(it));
    let originals = files.each_ref().map(|file| fs::read(file).unwrap());
    Fuzzer { samples: &originals.each_ref().map(Vec::as_slice), scraps, cases: 200 }.run(|input| {
        let (file, out) = (&files[input.sample], TempDir::new().unwrap());
        fs::write(file, &input.bytes).unwrap();
        let baseline = Baseline::read(&files[1]);
        let merged = merge(&[folder.path().to_owned(), sample()], out.path(), &Baseline::default());
        fs::write(file, &originals[input.sample]).unwrap();
        let merged = baseline
            .and(merged)
            .map_err(|error| format!("{error}").replace(&*folder.path().to_string_lossy(), ""))?;
        let found = load(out.path()).unwrap().findings;
        assert_eq!(found.len(), merged.findings.len(), "a finding was lost");
        assert!(found.iter().all(|finding| finding.folder.starts_with(out.path())));
        Ok("a".repeat(found.len()))
    });
}
