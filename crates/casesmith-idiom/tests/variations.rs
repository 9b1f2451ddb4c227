//! Variations are Python, reach the awkward parts, and can be run; snippets bring what they need.

mod common;

use std::collections::BTreeSet;

use casesmith_choice::Source;
use casesmith_idiom::{
    Idiom, Part, Setting, Variation, prepare, snippets_in_module, snippets_in_page, sweep, vary,
};
use casesmith_pygen::{Options, generate};
use common::{FOR_EACH, VOCABULARY, python};

const SNIPPETS: &[&str] = &[
    "total = 1\ntotal = total + 2\nprint(total)\n",
    "import os.path\n\ndef names(paths: list[str], strict=False):\n    return [os.path.basename(p) for p in paths if p]\n",
    "for word in sorted(words):\n    if word not in seen:\n        seen.add(f\"{word}é\")\n",
    "from typing import NamedTuple\n\nclass Point(NamedTuple):\n    x: int\n\n    def label(self):\n        return \"%d\" % self.x\n",
    "try:\n    with lock as held:\n        size = {\"a\": 1}[key]\nexcept KeyError:\n    pass\n",
];

fn setting(runs: bool) -> Setting<'static> {
    Setting { vocabulary: &VOCABULARY, runs, odd_layout: false }
}

fn variations(text: &str, line: usize, needed: &[Part], runs: bool, count: u64) -> Vec<Variation> {
    let idiom = Idiom { text, line, needed, donor: SNIPPETS[2] };
    (0..count).map(|seed| vary(idiom, setting(runs), &mut Source::random(seed))).collect()
}

#[test]
fn most_variations_compile_and_few_are_alike() {
    for runs in [false, true] {
        let all = SNIPPETS.iter().flat_map(|text| variations(text, 0, &[], runs, 200));
        let texts: Vec<String> = all.map(|variation| variation.text).collect();
        let code = format!("def outcome(program): compile(program, 'case.py', 'exec'){FOR_EACH}");
        let compiled = python(&code, &texts.join("\0")).lines().filter(|&line| line == "ok").count();
        assert!(compiled > 920, "{compiled} of 1000 compile");
        assert!(texts.iter().collect::<BTreeSet<_>>().len() > 900);
        assert!(texts.iter().all(|text| !text.contains(['\t', '\r', '\x0c'])));
    }
}

#[test]
fn an_awkward_part_has_no_more_parentheses_than_it_needs_and_the_function_that_it_needs() {
    let texts = variations("for a in b:\n    c(a)\n", 1, &[], false, 3000);
    let wanted = [
        "for a in b if b else b:",
        "for a in *b,:",
        "for a in (item := b):",
        "c(item := a)",
        "def main():\n    for a in b:\n        c((yield a))",
        "async def main():\n    for a in await b:",
        "for self.a in b:\n    c(self.a)",
        "c(*[a])",
        "for a in b: c(a)",
        "class Holder:\n    for a in b:",
        "\nelse:\n",
    ];
    for wanted in wanted {
        assert!(texts.iter().any(|variation| variation.text.contains(wanted)), "{wanted}");
    }
}

#[test]
fn a_sweep_gives_each_hole_of_the_statement_each_form_once_and_twins_the_same() {
    let idiom = Idiom { text: "a = b = c = 1\nprint(a, b, a)\n", line: 2, needed: &[], donor: "" };
    let steps = (0..).map_while(|step| sweep(idiom, step, setting(false), &mut Source::random(1)));
    let texts: BTreeSet<String> = steps.map(|variation| variation.text).collect();
    assert_eq!(texts.len(), 22);
    for wanted in ["print(lambda: a, b, lambda: a)", "print(a, (yield b), a)", "print(a, b[0], a)"] {
        assert!(texts.iter().any(|text| text.contains(wanted)), "{wanted}");
    }
}

#[test]
fn changes_fall_on_the_line_that_fired_and_spare_what_it_needs() {
    let text = "first(\"one\")\nsecond(\"two\", \"kept\")\n";
    let needed = [Part { way: "string content", text: "\"kept\"".into() }];
    let variations = variations(text, 2, &needed, false, 1500);
    let changes = || {
        variations.iter().flat_map(|variation| &variation.changes).filter_map(|change| change.part.as_ref())
    };
    let times =
        |text: &str| changes().filter(|part| part.way == "string content" && &*part.text == text).count();
    assert!(times("\"two\"") > 5 * (times("\"one\"") + times("\"kept\"")), "{}", times("\"two\""));
}

#[test]
fn a_snippet_that_is_to_be_run_gets_values_and_calls_and_shows_its_results() {
    let snippets = [
        ("if name.startswith(\"x\") or len(rows) == 0:\n    ...\nelse:\n    pass\n", "print("),
        ("def scaled(rows: list, *, factor: int):\n    yield len(rows) * factor\n", "print(list(scaled("),
        ("class Bag:\n    def __init__(self, item):\n        self.item = item\n", "print(vars(bag_1))"),
        ("async def fetch(key):\n    return str(key)\n", "print(finish(fetch("),
        ("result = math.floor(2.5) == compute(limit)\n", "print(result)"),
        ("return value is None\n", "print(main())"),
    ];
    for (snippet, shown) in snippets {
        let texts: Vec<String> =
            (0..20).map(|seed| prepare(snippet, setting(true), &mut Source::random(seed))).collect();
        assert!(texts.iter().filter(|text| text.contains(shown)).count() > 10, "{}", texts[0]);
        let code = format!("def outcome(program): exec(program, {{'print': lambda *_: None}}){FOR_EACH}");
        let ended_well = python(&code, &texts.join("\0")).lines().filter(|&line| line == "ok").count();
        assert!(ended_well >= 12, "{ended_well} of 20 like {}", texts[0]);
    }
}

#[test]
fn any_text_can_be_varied_and_cut_and_the_same_choices_give_the_same_text() {
    let options = Options { size: Some(25), ..Options::new("3.13".parse().unwrap()) };
    let generated = (0..400).map(|seed| generate(&mut Source::random(seed), &options).into_text());
    for (seed, text) in (0..).zip(generated.chain(["", "(", "é", "# é", "\n\n"].map(String::from))) {
        let idiom = Idiom { text: &text, line: seed as usize % 4, needed: &[], donor: &text };
        let setting = Setting { odd_layout: true, ..setting(seed % 2 == 0) };
        let mut source = Source::random(seed).recording();
        let variation = vary(idiom, setting, &mut source);
        assert_eq!(vary(idiom, setting, &mut Source::replay(&source.finish())), variation);
        vary(idiom, setting, &mut Source::bytes([]));
        assert!(snippets_in_module(&text).iter().all(|snippet| snippet.ends_with('\n')));
    }
}

#[test]
fn a_page_gives_its_python_and_its_doctests() {
    let page =
        "Bad:\n  ```python\n  if a:\n      b\n  ```\n```toml\nc = 1\n```\n>>> for d in e:\n...     f\n1\n";
    assert_eq!(snippets_in_page(page), ["if a:\n    b\n", "for d in e:\n    f\n"]);
}

#[test]
fn a_statement_of_a_module_brings_its_imports_its_definitions_and_its_class() {
    let padding = "    # This class is too long to be one snippet.\n".repeat(30);
    let module = format!(
        "import os, re as regex\nfrom a import B, C\nLIMIT = os.sep\nclass Long(B):\n    def first(self):\n        return LIMIT\n\
         {padding}    def test_it(self):\n        regex.compile('''\n            x = [1, 2, 3, 4]\n        ''')\n"
    );
    let expected = [
        "import os\nLIMIT = os.sep\n",
        "from a import B\nimport os\nLIMIT = os.sep\nclass Long(B):\n    def first(self):\n        return LIMIT\n",
        "from a import B\nimport re as regex\nregex.compile('''\n    x = [1, 2, 3, 4]\n''')\n",
        "x = [1, 2, 3, 4]\n",
    ];
    assert_eq!(snippets_in_module(&module), expected);
}
