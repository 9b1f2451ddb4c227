//! Reads the tests back out of the C that format 1 wrote, which is the only place where it kept them.

use std::collections::BTreeMap;

use casesmith_cemit::case::{Case, Reply, Script};
use casesmith_cmodel::tokens;

use super::assertions::{self, call_of};
use super::stubs::Definition;

const INDENT: &str = "    ";

pub struct TestFile {
    /// With the names that the user's code has, where the file renamed them.
    text: String,
    stubs: Vec<Definition>,
}

impl TestFile {
    pub fn new(text: &str) -> Self {
        let text = text.replace('\r', "");
        let renames = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        let mut names: BTreeMap<_, _> = renames
            .filter(|(old, new)| new.ends_with(&format!("_{old}")) && *new != format!("fake_{old}"))
            .map(|(old, new)| (new.to_owned(), old.to_owned()))
            .collect();
        let helpers = tokens::split(&text).filter_map(|word| Some((word, word.strip_prefix("SUITE_")?)));
        let helpers = helpers.filter(|(_, own)| own.starts_with("CHECK_") || *own == "REQUIRE");
        names.extend(helpers.map(|(new, own)| (new.to_owned(), own.to_owned())));
        let text = tokens::rename(&text, &names);
        Self { stubs: Definition::all_in(&text), text }
    }

    /// The sources that it includes, from its own folder.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        let included =
            self.text.lines().filter_map(|line| line.strip_prefix("#include \"")?.strip_suffix('"'));
        included.filter(|name| *name != "unity.h")
    }

    /// For a GoogleTest file whose tests are C functions of another file, the function of each.
    pub fn registered(&self) -> BTreeMap<String, String> {
        let registration = |line| match call_of(line)? {
            ("C_TEST", parts) if parts.len() == 3 => Some((parts[..2].join("."), parts[2].to_owned())),
            _ => None,
        };
        self.text.lines().filter_map(registration).collect()
    }

    /// The body of each test and of `main`, by the name that the program prints.
    pub fn bodies(&self) -> BTreeMap<String, String> {
        let mut bodies = BTreeMap::new();
        for (head, body) in self.text.split("\n}\n").filter_map(|part| part.rsplit_once(")\n{\n")) {
            let head = head.rsplit('\n').next().unwrap_or(head);
            let name = match (head.strip_prefix("TEST("), head.strip_suffix("(void")) {
                (Some(names), _) => names.replace(", ", "."),
                (_, Some(start)) => start.rsplit(' ').next().unwrap_or(start).to_owned(),
                _ => continue,
            };
            let isolated =
                body.split_once("isolated([] {\n").and_then(|(_, rest)| rest.strip_suffix("\n    });"));
            bodies.insert(name, isolated.map_or_else(|| body.to_owned(), dedented));
        }
        bodies
    }

    /// The test of `function` that has this body, without a name.
    pub fn test(&self, function: &str, body: &str) -> Option<Case> {
        let mut paragraphs = paragraphs(body)?;
        if paragraphs.len() == 1 {
            paragraphs = paragraphs.concat().into_iter().map(|statement| vec![statement]).collect();
        }
        let asserts = |paragraph: &Vec<String>| assertions::read(&paragraph[0]).is_some();
        let checks = paragraphs.iter().position(asserts);
        let is_call = |paragraph: &Vec<String>| matches!(&paragraph[..], [only] if calls(only, function));
        let call = paragraphs[..checks.unwrap_or(paragraphs.len())].iter().rposition(is_call)?;
        let mut case = Case::default();
        if let Some(checks) = checks {
            let read = paragraphs[checks].iter().map(|statement| assertions::read(statement));
            case.script.checks = read.collect::<Option<_>>().filter(|_| checks == call + 1)?;
        }
        case.script.clean_up = paragraphs[checks.unwrap_or(call) + 1..].concat();
        self.fill(&mut case, &paragraphs[..call].concat(), Some(&paragraphs[call][0]), function)?;
        Some(case)
    }

    /// The calls of a reproducer, without the error.
    pub fn reproducer(&self, function: &str) -> Option<Case> {
        let mut paragraphs = paragraphs(self.bodies().get("main")?)?;
        let mut ending = paragraphs.pop()?;
        ending.pop().filter(|last| last == "return 0;")?;
        let call = ending.first().is_some_and(|first| calls(first, function)).then(|| ending.remove(0));
        let mut case = Case { script: Script { clean_up: ending, ..Script::default() }, ..Case::default() };
        self.fill(&mut case, &paragraphs.concat(), call.as_ref(), function)?;
        Some(case)
    }

    fn fill(
        &self,
        case: &mut Case,
        arrangement: &[String],
        call: Option<&String>,
        function: &str,
    ) -> Option<()> {
        let script = &mut case.script;
        if let Some(call) = call {
            let call = call.strip_suffix(';')?;
            let start = offset_of(call, function)?;
            script.result = call[..start].strip_suffix(" = ").map(str::to_owned);
            call[start..].clone_into(&mut script.call);
            if call.starts_with("int exit_status = EXIT_STATUS(") {
                script.call.pop();
                let status = std::mem::take(&mut script.checks).pop()?;
                case.exits = Some(assertions::number(&status.expected)? as i32);
            } else if start > 0 && script.result.is_none() {
                return None;
            }
        }
        let is_passed = |name: &str| arrangement.iter().chain(call).any(|text| tokens::mentions(text, name));
        let has_checks = !script.checks.is_empty();
        let mut replies: Vec<(&Definition, Reply)> = Vec::new();
        if has_checks {
            let counted = |check: &casesmith_cemit::case::Check| {
                let stub = self.stubs.iter().find(|stub| check.actual == stub.counter())?;
                Some((stub, stub.reply(assertions::number(&check.expected)? as usize)))
            };
            replies.extend(script.checks.iter().filter_map(counted));
        } else if case.exits.is_some() || self.is_reproducer() {
            // Nothing says which of them the call reaches.
            let used = self.stubs.iter().filter(|stub| stub.is_needed(&is_passed));
            replies.extend(used.map(|stub| (stub, stub.reply(0))));
        }
        script.checks.retain(|check| !replies.iter_mut().any(|(stub, reply)| stub.take_check(reply, check)));

        let mut is_set_up = false;
        for statement in arrangement {
            if let Some(number) = statement.strip_prefix("allocation_to_fail = ") {
                case.failed_allocations.push(number.strip_suffix(';')?.parse().ok()?);
            } else if let Some(list) = statement.strip_prefix("symbolic_values = (const void *[]){") {
                script.symbolic =
                    tokens::split(list).filter(|word| tokens::is_identifier(word)).map(Into::into).collect();
                is_set_up = true;
            } else if replies.iter_mut().any(|(stub, reply)| stub.take_statement(reply, statement)) {
                is_set_up = true;
            } else {
                (if is_set_up { &mut script.set_up } else { &mut script.inputs }).push(statement.clone());
            }
        }
        script.replies = replies.into_iter().map(|(_, reply)| reply).collect();
        script.leaves_state = ["RUN_ISOLATED(", "isolated([] {"].iter().any(|sign| self.text.contains(sign));
        Some(())
    }

    fn is_reproducer(&self) -> bool {
        !self.text.starts_with("/* Tests of ")
    }
}

fn dedented(text: &str) -> String {
    text.lines().map(|line| line.strip_prefix(INDENT).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

fn offset_of(statement: &str, function: &str) -> Option<usize> {
    let start = |word: &str| word.as_ptr().addr() - statement.as_ptr().addr();
    let mut starts = tokens::split(statement).filter(|word| *word == function).map(start);
    starts.find(|&start| statement[start + function.len()..].starts_with('('))
}

fn calls(statement: &str, function: &str) -> bool {
    offset_of(statement, function).is_some()
}

/// The statements of each paragraph, with long strings in one piece again.
fn paragraphs(body: &str) -> Option<Vec<Vec<String>>> {
    let text = dedented(&body.replace("\"\n        \"", "")) + "\n";
    let (mut paragraphs, mut statement) = (vec![Vec::new()], String::new());
    let (mut depth, mut is_whole) = (0, false);
    for token in tokens::split(&text) {
        match token {
            "\n" if statement.is_empty() => paragraphs.push(Vec::new()),
            "\n" if depth == 0 && is_whole => paragraphs.last_mut()?.push(std::mem::take(&mut statement)),
            _ => {
                depth += assertions::depth_change(token);
                is_whole = matches!(token, ";" | "}") || token.starts_with("/*");
                statement.push_str(token);
            }
        }
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    statement.is_empty().then_some(paragraphs)
}
