//! The findings folder's format.

use std::fs;
use std::path::{Path, PathBuf};

use casesmith_choice::Source;
use casesmith_hunt::{Baseline, Error, load, merge};
use tempfile::TempDir;

const FINDING: &str = "libcst/round-trip-26805e03";

/// A folder that the first release wrote. It must stay readable, so never change it.
fn sample() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1")
}

fn copy_of_sample() -> TempDir {
    let copy = TempDir::new().expect("a temporary folder");
    merge(&[sample()], copy.path()).expect("the sample merges");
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
    let larger = copy_of_sample();
    let home = larger.path().join(FINDING);
    fs::write(home.join("case.py"), "longer\n\n ").unwrap();
    fs::write(home.join("notes.txt"), "reported").unwrap();
    merge(&[sample()], larger.path()).unwrap();
    assert_eq!(fs::read(home.join("case.py")).unwrap(), b"a\n\n ");
    assert_eq!(fs::read(home.join("notes.txt")).unwrap(), b"reported");
}

#[test]
fn a_later_format_is_refused_by_number() {
    let folder = copy_of_sample();
    fs::write(folder.path().join("hunt.json"), r#"{"format": 2, "tools": 7}"#).unwrap();
    assert!(matches!(load(folder.path()), Err(Error::NewerFormat { found: 2, .. })));
}

/// `CASESMITH_FUZZ_CASES` makes it run longer.
#[test]
fn a_mangled_folder_is_read_or_refused_without_a_panic() {
    const SCRAPS: &[&str] =
        &["18446744073709551615", "-1", "1e308", "null", "[]", "{}", "\"../..\"", "\"\u{100}\"", "\""];
    let cases = std::env::var("CASESMITH_FUZZ_CASES").map_or(200, |cases| cases.parse().unwrap());
    let folder = copy_of_sample();
    let (mut read, mut refused) = (0, 0);
    for seed in 0..cases {
        let mut random = Source::random(seed);
        let path = folder.path().join(random.pick(&[
            "hunt.json",
            "baseline.txt",
            &format!("{FINDING}/finding.json"),
        ]));
        let original = fs::read(&path).unwrap();
        let mut mangled = original.clone();
        let start = random.below(mangled.len());
        // Replacing a whole value gets past the JSON parser, and replacing anything else tests it.
        let value = mangled[start..].windows(2).position(|pair| pair == b": ").map(|colon| start + colon + 2);
        let start = value.filter(|_| random.flip(0.7)).unwrap_or(start);
        let length = mangled[start..].iter().position(|byte| b",\n".contains(byte)).unwrap_or(0);
        mangled.splice(start..start + length, random.pick(SCRAPS).bytes());
        fs::write(&path, mangled).unwrap();
        let _ = Baseline::read(&path);
        if load(folder.path()).is_ok() {
            read += 1;
            let out = TempDir::new().unwrap();
            merge(&[folder.path().to_owned(), sample()], out.path()).unwrap();
            assert!(
                load(out.path())
                    .unwrap()
                    .findings
                    .iter()
                    .all(|finding| finding.folder.starts_with(out.path()))
            );
        } else {
            refused += 1;
        }
        fs::write(&path, original).unwrap();
    }
    assert!(read > cases / 10 && refused > cases / 10, "{read} read, {refused} refused");
}
