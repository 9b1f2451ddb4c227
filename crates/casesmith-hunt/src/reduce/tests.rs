use std::convert::Infallible;

use casesmith_choice::Source;
use casesmith_interp::{Gate, Interpreter};
use casesmith_pygen::{Judge, Start, Verdict};

use super::{Names, Reduced, Settings, reduce, reduce_in_batches, reduce_in_parallel};

const MODULE: &str = r#""""A module."""
import os, sys


@decorate(level=3)
class Reader(Base):
    def read(self, path: str, *, strict=False) -> bytes:
        # Open it first.
        try:
            with open(path, "rb") as stream:
                parts = [convert(line, strict) for line in stream if line]
        except OSError as error:
            raise Failure(f"cannot read {path!r}") from error
        else:
            total = {"size": len(parts), "first": parts[0]}
        return b"".join(parts)
"#;

const LETTERS: Settings =
    Settings { most_tests: None, deadline: None, names: Names::Letters, is_tidy: false };

fn holds(text: &[u8], part: &str) -> bool {
    text.windows(part.len()).any(|window| window == part.as_bytes())
}

fn reduced(source: &[u8], settings: Settings, mut property: impl FnMut(&[u8]) -> bool) -> Reduced {
    let Ok(reduced) = reduce(source, settings, |text| Ok::<_, Infallible>(property(text)));
    reduced
}

/// Buries `odd` among copies of the module, and reduces to what compiles and holds `needed`.
fn unearth(plain: &str, odd: &str, needed: &str, settings: Settings) -> (String, usize) {
    let mut gate = Gate::new(&Interpreter::open(casesmith_testkit::required("python3")).unwrap());
    let mut property =
        |text: &[u8]| holds(text, needed) && gate.judge(text, Start::File).unwrap() == Verdict::Accepted;
    let source = [MODULE.repeat(20), MODULE.replace(plain, odd), MODULE.repeat(40)].concat();
    assert!(property(source.as_bytes()), "{odd}");
    let reduced = reduced(source.as_bytes(), settings, property);
    assert!(reduced.complete);
    (String::from_utf8(reduced.source).unwrap(), reduced.tests)
}

#[test]
fn buried_layout_survives_and_nothing_else_does() {
    let cases = [
        ("line, strict", "line,\x0c strict", ",\x0c", "a,\x0c"),
        ("if line]", "if # why\n line]", "if #", "(a for b in c if #\nb)"),
        ("from error", "from \\\n error", "from \\\n", "raise a from \\\nb"),
        ("            total", "        \t\ttotal", "\n        \t", "\n        \t"),
        ("{path!r}", "{ {path} }", "{ {", "{ {}}"),
        ("\n", "\r", ":\r ", "if a:\r a"),
    ];
    for (plain, odd, needed, smallest) in cases {
        let (text, tests) = unearth(plain, odd, needed, LETTERS);
        assert!(text.len() <= smallest.len() && tests < 600, "{text:?} after {tests} tests");
    }
}

#[test]
fn indents_that_must_match_narrow_together_across_a_form_feed() {
    let mut gate = Gate::new(&Interpreter::open(casesmith_testkit::required("python3")).unwrap());
    let result = reduced(b"if a:\n\x0c        b\n        c", LETTERS, |text| {
        holds(text, "\n\x0c ")
            && holds(text, "\n ")
            && holds(text, " c")
            && gate.judge(text, Start::File).unwrap() == Verdict::Accepted
    });
    assert!(result.source.len() <= "if a:\n\x0c b\n c".len(), "{:?}", String::from_utf8(result.source));
}

#[test]
fn names_become_words_unless_the_bug_needs_them() {
    let (text, _) = unearth("", "", ".join(", Settings::default());
    let word = text.strip_suffix(".join()").unwrap();
    assert!(casesmith_readable::plain_words().any(|plain| plain == word), "{text}");
}

#[test]
fn the_result_is_never_longer_than_the_input() {
    let property = |text: &[u8]| text.len() > 2 && text[1..text.len() - 1].contains(&b'=');
    assert_eq!(reduced("q=é".as_bytes(), Settings::default(), property).source, b"a=b");
}

#[test]
fn the_number_of_jobs_does_not_change_the_result() {
    let property = |text: &[u8]| holds(text, "for") && holds(text, "else") && text.len() % 3 != 1;
    let source = format!("{MODULE}{}", " ".repeat(3 - MODULE.len() % 3));
    let test = |text: &[u8]| Ok::<_, Infallible>(property(text));
    let Ok(parallel) = reduce_in_parallel(source.as_bytes(), LETTERS, 5, test, |_, _| Ok(()));
    assert_eq!(parallel, reduced(source.as_bytes(), LETTERS, property));
}

#[test]
fn in_bulk_the_result_is_as_small_and_takes_few_batches() {
    let mut gate = Gate::new(&Interpreter::open(casesmith_testkit::required("python3")).unwrap());
    for needed in [["for", "raise"], ["@", "else"], ["*,", "!r"]] {
        let mut property = |text: &[u8]| {
            needed.iter().all(|part| holds(text, part))
                && gate.judge(text, Start::File).unwrap() == Verdict::Accepted
        };
        let mut batches = 0;
        let Ok(in_bulk) = reduce_in_batches(MODULE.as_bytes(), LETTERS, 128, |batch| {
            batches += 1;
            Ok::<_, Infallible>(batch.iter().map(|text| property(text)).collect())
        });
        let one_by_one = reduced(MODULE.as_bytes(), LETTERS, &mut property);
        assert!(in_bulk.complete && property(&in_bulk.source));
        assert!(
            in_bulk.source.len() <= one_by_one.source.len() + 4,
            "{:?}",
            String::from_utf8(in_bulk.source)
        );
        assert!(batches < one_by_one.tests / 5, "{batches} batches for {} tests", one_by_one.tests);
    }
}

#[test]
fn a_limit_on_tests_holds_and_no_text_is_tested_twice() {
    let mut tested = Vec::new();
    let result = reduced(MODULE.as_bytes(), Settings { most_tests: Some(20), ..LETTERS }, |text| {
        assert!(!tested.contains(&text.to_vec()));
        tested.push(text.to_vec());
        holds(text, "in stream") && holds(text, "else")
    });
    assert!(!result.complete && result.tests == tested.len() && tested.len() <= 20);
    assert!(holds(&result.source, "in stream") && result.source.len() < MODULE.len());
}

#[test]
fn an_error_from_the_test_ends_the_search() {
    assert_eq!(reduce(b"x = 1", LETTERS, |_| Err("broken")), Err("broken"));
}

#[test]
fn damaged_files_reduce_to_the_byte_that_matters() {
    for seed in 0..60 {
        let mut random = Source::random(seed);
        let mut source = MODULE.as_bytes().to_vec();
        for _ in 0..random.below(80) {
            let at = random.below(source.len());
            source[at] = *random.pick(b"\0\r\n\t\x0c\\'\"#()[]{}: \xff\xc3");
        }
        source.insert(random.below(source.len()), b'$');
        // Refusing most candidates at first makes every pass meet the damage.
        let mut refusals = 0;
        reduced(&source, Settings { most_tests: Some(3000), ..LETTERS }, |_| {
            refusals += 1;
            refusals % 500 == 0
        });
        assert_eq!(reduced(&source, LETTERS, |text| text.contains(&b'$')).source, b"$");
    }
}
