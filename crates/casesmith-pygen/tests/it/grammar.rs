//! Reading grammars, and the programs that they give without an interpreter.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use casesmith_choice::Source;
use casesmith_pygen::GrammarFormat::{Lark, Peg};
use casesmith_pygen::{Grammar, GrammarFormat, Layout, Options, Origin, Start, Verdict, Version, generate};
use casesmith_testkit::fuzz::Fuzzer;

pub const PEG: &str = include_str!("../../../../examples/subset.gram");
const LARK: &str = include_str!("../../../../examples/subset.lark");

const JSON: &str = r#"
start: value
?value: "{" [pair ("," pair)*] "}" | "[" [value ("," value)*] "]" | ESCAPED_STRING | NUMBER | "true" | "null"
pair: ESCAPED_STRING ":" value
NUMBER: /overridden/
%override NUMBER: "-"? ("0" | "1".."9" "0".."9"~0..3)
%extend value: "false"
ESCAPED_STRING: /"\w*"/
%ignore /[ \t\n]+/
"#;

pub fn options_for(grammar: Grammar) -> Options {
    Options { origin: Origin::Grammar(Arc::new(grammar)), ..Options::new(Version::NEWEST) }
}

fn programs(grammar: Grammar, count: u64) -> Vec<String> {
    let options = Options { layout: Layout::Plain, ..options_for(grammar) };
    (0..count).map(|seed| generate(&mut Source::random(seed), &options).into_text()).collect()
}

fn read(text: &str, format: GrammarFormat) -> Grammar {
    Grammar::parse(text.as_bytes(), Some(format)).expect("the grammar is sound")
}

#[test]
fn a_grammar_of_json_gives_json() {
    let options = options_for(read(JSON, Lark));
    let texts: Vec<String> =
        (0..300).map(|seed| generate(&mut Source::random(seed), &options).into_text()).collect();
    for text in &texts {
        assert!(serde_json::from_str::<serde_json::Value>(text).is_ok(), "{text}");
    }
    for part in ["false", "null", "{", "[", "\n", "-"] {
        assert!(texts.iter().any(|text| text.contains(part)), "no {part:?}");
    }
}

#[test]
fn tokens_touch_unless_the_grammar_ignores_spaces() {
    assert_eq!(programs(read("start: \"a\" \"b\"~2", Lark), 1), ["abb"]);
    assert_eq!(programs(read("start: \"a\" \"b\"~2\n%ignore \" \"", Lark), 1), ["a b b"]);
}

#[test]
fn error_productions_and_broken_lookaheads_are_never_written() {
    let texts = programs(read(PEG, Peg), 300);
    let headers: Vec<&str> = texts
        .iter()
        .flat_map(|text| text.lines())
        .filter_map(|line| line.trim().strip_prefix("def "))
        .collect();
    assert!(headers.len() > 50);
    for header in headers {
        let parameters = header.split_once('(').unwrap_or_else(|| panic!("no parentheses: {header}")).1;
        assert!(parameters.split(',').all(|parameter| !parameter.trim().contains(' ')), "no comma: {header}");
    }
}

#[test]
fn the_swarm_turns_productions_off_with_all_that_needs_them() {
    let mut options = options_for(read(PEG, Peg));
    options.size = Some(1500);
    let texts: Vec<String> =
        (0..60).map(|seed| generate(&mut Source::random(seed), &options).into_text()).collect();
    let large: Vec<_> = texts.iter().filter(|text| text.len() > 2000).collect();
    let without_loops = large.iter().filter(|text| !text.contains("while")).count();
    assert!(0 < without_loops && without_loops < large.len() / 2, "{without_loops} of {}", large.len());
}

#[test]
fn a_refused_production_is_redrawn_and_the_rest_is_kept() {
    let picky = |code: &[u8], _: Start| {
        let has_break = String::from_utf8_lossy(code).contains("break");
        Ok(if has_break { Verdict::Refused("break".into()) } else { Verdict::Accepted })
    };
    assert!(programs(read(LARK, Lark), 100).iter().filter(|text| text.contains("break")).count() > 30);
    let checked = programs(read(LARK, Lark).checked_by(picky), 100);
    assert_eq!(checked.iter().find(|text| text.contains("break")), None);
    assert!(checked.iter().filter(|text| text.lines().count() > 5).count() > 30);
}

#[test]
fn a_program_that_crashes_the_judge_is_handed_on() {
    let calls = AtomicU32::new(0);
    let crashes = move |code: &[u8], _: Start| {
        assert_eq!(calls.fetch_add(1, Ordering::Relaxed), 0, "it was asked again after {code:?}");
        Ok(Verdict::Crashed("SIGSEGV".into()))
    };
    assert_eq!(
        programs(read("start: line line\nline: 'pass' NEWLINE", Peg).checked_by(crashes), 1),
        ["pass\npass\n"]
    );
}

#[test]
fn a_fault_is_reported_with_its_line() {
    let nested = format!("start: {}", "(".repeat(10_000));
    let doubling: String =
        (0..40).map(|n| format!("r{n}: r{m} r{m}\n", m = n + 1)).chain(["r40: 'a'".into()]).collect();
    for (format, text, expected) in [
        (Lark, "start: item\n\nitems: \"a\"\n", "line 1: `item` is not defined (did you mean `items`?)"),
        (Peg, "start:\n    | 'a'\n    | NAEM\n", "line 3: `NAEM` is not defined"),
        (Lark, "start: a\na: b\nb: \"(\" b \")\"\n", "line 3: `b` is endless"),
        (Peg, "start: NAME\n# unused\nsum: sum '+' NAME\n", "line 3: `sum` is endless"),
        (Lark, "start: A\nA: \"a\" A\n", "line 2: the terminal `A` is endless"),
        (Lark, "start: t{\"a\"}\nt{x}: x t{(x x)}\n", "line 2: the template `t` expands without end"),
        (Lark, "start: t\nt{x}: x\n", "line 1: `t` takes 1 arguments, but is given 0"),
        (Lark, "start: \"a\"\nstart: \"b\"\n", "line 2: `start` is already defined on line 1"),
        (Lark, "start: A\nA: /(/\n", "line 2: `A` is not a regular expression"),
        (Lark, "start: A\n\nA: /a(?=b)c/\n", "line 3: `A` matches no text"),
        (Lark, "start: A\n%import other.A\n", "line 2: cannot import `other.A`"),
        (Lark, "start: A\n%declare A\n", "line 1: `A` is only declared"),
        (Lark, "start: \"a\n", "line 1: this \" is never closed"),
        (Peg, "start: 'a'\nnext: NAME { f(\n", "line 2: this `{` is never closed"),
        (Peg, "start: ('a'\nnext: 'b'\n", "line 1: this `(` is never closed"),
        (Peg, "# nothing\n", "line 1: the grammar has no rules"),
        (Peg, &nested, "line 1: brackets nest more than 50 deep"),
        (Peg, &doubling, "line 24: the shortest `r23` has over 100000 tokens"),
    ] {
        let error = Grammar::parse(text.as_bytes(), Some(format)).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{text:.80}: {error}");
    }
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    for text in [PEG, LARK] {
        let expected = programs(Grammar::parse(text.as_bytes(), None).unwrap(), 5);
        let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        assert_eq!(programs(Grammar::parse(windows.as_bytes(), None).unwrap(), 5), expected);
    }
}

#[test]
fn a_file_that_is_not_utf_8_is_refused_at_its_line() {
    let error = Grammar::parse(b"start: word\nword: \"caf\xe9\"\n", None).unwrap_err();
    assert_eq!((error.line, error.message.contains("not UTF-8")), (2, true));
}

#[test]
fn a_fuzzed_grammar_is_refused_or_gives_programs() {
    let scraps = &[
        "(", ")", "[", "{", "}", "|", "*", "+", "?", "~999", "/", "'", ".", "&", "!", ":", "%", " start ",
        " DEDENT ",
    ];
    Fuzzer { samples: &[PEG, LARK, JSON].map(str::as_bytes), scraps, cases: 600 }.run(|input| {
        let grammar = Grammar::parse(&input.bytes, None).map_err(|error| {
            assert!(error.line <= input.bytes.len() + 1, "{error}");
            error.message
        })?;
        let options = options_for(grammar);
        options.validate().map_err(|error| error.to_string())?;
        let program = generate(&mut Source::random(input.bytes.len() as u64), &options);
        assert!(program.text().len() < 50_000_000);
        Ok(String::new())
    });
}
