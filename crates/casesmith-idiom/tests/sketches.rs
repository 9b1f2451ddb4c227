//! Sketches are short, compile, bind their names, and bring constructs together.

mod common;

use casesmith_choice::Source;
use casesmith_idiom::{Subject, sketch};
use common::{FOR_EACH, VOCABULARY, python};

fn sketches(minor: u8, count: u64) -> Vec<String> {
    let subject = |seed| if seed % 2 == 0 { Subject::Types } else { Subject::Values };
    (0..count).map(|seed| sketch(subject(seed), minor, &VOCABULARY, &mut Source::random(seed))).collect()
}

fn passing(outcome: &str, texts: &[String]) -> usize {
    let said = python(&format!("{outcome}{FOR_EACH}"), &texts.join("\0"));
    said.lines().filter(|&line| line == "ok").count()
}

#[test]
fn nearly_all_compile_for_their_version_and_most_are_short() {
    let host: u8 = python("import sys; print(sys.version_info[1])", "").trim().parse().unwrap();
    for minor in [8, host] {
        let texts = sketches(minor, 500);
        let outcome = format!(
            "import ast\ndef outcome(text): compile(ast.parse(text, feature_version={minor}), 'a', 'exec')"
        );
        let compiled = passing(&outcome, &texts);
        assert!(compiled > 485, "{compiled} of 500 compile for 3.{minor}");
        assert!(texts.iter().filter(|text| text.lines().count() <= 25).count() > 425);
    }
}

#[test]
fn most_bind_every_name_that_they_read() {
    let outcome = "
import ast, builtins
def outcome(text):
    nodes = list(ast.walk(ast.parse(text)))
    names = [(node.id, isinstance(node.ctx, ast.Store)) for node in nodes if isinstance(node, ast.Name)]
    bound = {getattr(node, field, None) for node in nodes for field in ('name', 'arg')}
    bound.update(dir(builtins), (name for name, is_stored in names if is_stored))
    assert all(name in bound for name, _ in names)
";
    let bound = passing(outcome, &sketches(8, 500));
    assert!((350..500).contains(&bound), "{bound} of 500");
}

#[test]
fn a_definition_may_be_recursive_late_repeated_nested_or_of_a_new_syntax() {
    let texts = sketches(13, 2000);
    let any = |holds: fn(&str) -> bool| texts.iter().any(|text| holds(text));
    assert!(any(|text| text.lines().any(|line| line.starts_with("Tree = ") && line[7..].contains("Tree"))));
    assert!(any(|text| text.split_once("(Node):").is_some_and(|(_, rest)| rest.contains("\nclass Node"))));
    assert!(any(|text| text.contains("\nclass Node") && text.contains("\ndef Node")));
    assert!(any(|text| text.contains("    class Node")));
    assert!(any(|text| text.contains("\ntype Box[")));
}

#[test]
fn the_simplest_choices_end_and_the_same_choices_give_the_same_text() {
    for subject in [Subject::Types, Subject::Values] {
        assert!(sketch(subject, 11, &VOCABULARY, &mut Source::bytes([])).len() < 200);
        let mut source = Source::random(5).recording();
        let text = sketch(subject, 11, &VOCABULARY, &mut source);
        assert_eq!(sketch(subject, 11, &VOCABULARY, &mut Source::replay(&source.finish())), text);
    }
}
