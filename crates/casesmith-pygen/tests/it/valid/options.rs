//! Options that cannot be met are refused with their cause.

use casesmith_pygen::{Feature, FeatureSet, Node, Options, Start, Version};

use super::options;

#[test]
fn impossible_options_say_why() {
    let one = |feature| FeatureSet::of(&[feature]);
    let node = |name: &str| Some(name.parse().unwrap());
    let old = || options("3.9");
    let messages = [
        Options { size: Some(0), ..old() },
        Options { size: Some(100_001), ..old() },
        Options { with: one(Feature::Tab), without: one(Feature::Tab), ..old() },
        Options { with: one(Feature::Match), ..old() },
        Options { with: one(Feature::Break), without: one(Feature::For) | one(Feature::While), ..old() },
        Options { node: node("TypeAlias"), ..old() },
        Options { node: node("Lambda"), without: one(Feature::Lambda), ..old() },
        Options { node: node("libcst.If"), start: Start::Eval, ..old() },
    ]
    .map(|options| options.validate().unwrap_err().to_string());
    insta::assert_snapshot!(messages.join("\n"), @r"
    a size of 0 is out of range: give 1 to 100000 nodes
    a size of 100001 is out of range: give 1 to 100000 nodes
    the feature `tab` is both asked for and ruled out: drop one of the two
    the feature `match` needs Python 3.10, but the target is 3.9: choose a later target
    the feature `break` needs the feature `while` or `for`, which is ruled out
    `ast.TypeAlias` needs Python 3.12, but the target is 3.9: choose a later target
    `ast.Lambda` needs the feature `lambda`, which is ruled out
    `libcst.If` cannot be the whole of `eval` input: choose another node, or the start `file`
    ");
}

#[test]
fn unknown_names_get_the_nearest_known_one() {
    assert!("fstring".parse::<Feature>().unwrap_err().to_string().contains("did you mean `f-string`?"));
    assert!("libcst.ListCmp".parse::<Node>().unwrap_err().to_string().contains("did you mean `ListComp`?"));
    assert!("3.7".parse::<Version>().unwrap_err().to_string().contains("from 3.8 to 3.15"));
    assert!("exec".parse::<Start>().unwrap_err().to_string().contains("file, eval, single"));
}

#[test]
fn stored_options_read_back() {
    let stored = r#"{"target":"3.12","start":"single","node":"libcst.With","size":40,"with":["tab"],"without":["cr"]}"#;
    let read: Options = serde_json::from_str(stored).unwrap();
    let again: Options = serde_json::from_str(&serde_json::to_string(&read).unwrap()).unwrap();
    assert_eq!((again.target.minor(), again.start, again.size), (12, Start::Single, Some(40)));
    assert_eq!((again.node, again.with), ("libcst.With".parse().ok(), FeatureSet::of(&[Feature::Tab])));
    assert_eq!(again.without, FeatureSet::of(&[Feature::Cr]));
}
