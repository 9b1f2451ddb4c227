//! The statements of one test: what is given, the command, and the checks.

use casesmith_cmodel::literal;

use crate::invocation::Tree;
use crate::{Input, Invocation, Node, Suite, Test};

const WIDTH: usize = 64;

pub fn indented(statements: &[String]) -> String {
    statements.iter().flat_map(|statement| statement.lines()).flat_map(|line| ["    ", line, "\n"]).collect()
}

/// A long text gets a literal for each of its lines.
fn text(bytes: &[u8]) -> String {
    if bytes.len() <= WIDTH {
        return literal::string(bytes);
    }
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    // Many short lines are a list, which reads as well in a row.
    let pieces: Vec<_> = if lines.clone().count() * 8 > bytes.len() {
        literal::in_pieces(&literal::string(bytes))
    } else {
        lines.flat_map(|line| literal::in_pieces(&literal::string(line))).collect()
    };
    pieces.iter().flat_map(|piece| ["\n    ", piece]).collect()
}

fn call(name: &str, texts: &[&[u8]]) -> String {
    format!(
        "{name}({});",
        texts.iter().map(|bytes| text(bytes)).collect::<Vec<_>>().join(", ").replace(" \n", "\n")
    )
}

pub fn run(suite: &Suite, given: &Invocation) -> Vec<String> {
    let node = |(name, node): (&crate::Text, &Node)| match node {
        Node::File(contents) => call("GIVEN_FILE", &[name, contents]),
        Node::Folder => call("GIVEN_FOLDER", &[name]),
        Node::Link(target) => call("GIVEN_LINK", &[name, target]),
    };
    let mut all: Vec<_> = given.files.iter().map(node).collect();
    all.extend(
        given
            .environment
            .iter()
            .map(|(name, value)| call("GIVEN_VARIABLE", &[&[&name[..], b"=", value].concat()])),
    );
    all.extend(match (given.input_is, given.pieces()) {
        (Input::File, ([], _)) => None,
        (Input::File, (bytes, _)) => Some(call("GIVEN_INPUT", &[bytes])),
        (Input::Unreadable, _) => Some(call("GIVEN_UNREADABLE_INPUT", &[])),
        (Input::Closed, _) => Some(call("GIVEN_CLOSED_INPUT", &[])),
        (_, (bytes, [])) => Some(call("GIVEN_PIPE", &[bytes])),
        (_, (first, second)) => Some(call("GIVEN_SHORT_READ", &[first, second])),
    });
    all.extend(given.full_disk.then(|| call("GIVEN_FULL_DISK", &[])));
    all.extend(given.peer.iter().map(|bytes| call("GIVEN_PEER", &[bytes])));
    let words: Vec<&[u8]> =
        [suite.name.as_bytes()].into_iter().chain(given.arguments.iter().map(|word| &word[..])).collect();
    all.push(call("RUN_PROGRAM", &words));
    all
}

pub fn checks(suite: &Suite, test: &Test) -> Vec<String> {
    let (given, Some(outcome)) = (&test.given, test.outcome()) else { return Vec::new() };
    let check = |name: &str, what: &str, expected: Option<&[u8]>| match expected {
        Some(expected) => call(name, &[expected]),
        None => format!("/* {what} with the user, the machine, the day or the build. */"),
    };
    let mut all = Vec::new();
    all.extend(
        (!given.full_disk).then(|| check("CHECK_OUTPUT", "The output varies", outcome.output.as_deref())),
    );
    all.push(check("CHECK_ERRORS", "The error output varies", outcome.errors.as_deref()));
    all.push(format!("CHECK_STATUS({});", outcome.status));
    all.extend(
        given.peer.iter().map(|_| check("CHECK_SENT", "What it sends varies", outcome.sent.as_deref())),
    );
    if suite.uses_paths || outcome.files.as_ref() != Some(&given.files) {
        all.push(check("CHECK_FILES", "The files vary", outcome.files.as_ref().map(listing).as_deref()));
        for (name, node) in outcome.files.iter().flatten() {
            if let Node::File(contents) = node {
                all.push(call("CHECK_FILE", &[name, contents]));
            }
        }
    }
    all
}

/// As `take_files` has it.
fn listing(tree: &Tree) -> Vec<u8> {
    let mut nodes: Vec<_> = tree.iter().collect();
    nodes.sort_by_key(|&(name, _)| name.split(|&byte| byte == b'/').collect::<Vec<_>>());
    let shown = nodes.into_iter().map(|(name, node)| match node {
        Node::File(_) => name.to_vec(),
        Node::Folder => [&name[..], b"/"].concat(),
        Node::Link(target) => [&name[..], b"->", target].concat(),
    });
    shown.collect::<Vec<_>>().join(&b' ')
}
