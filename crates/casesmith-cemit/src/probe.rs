//! A program that runs cases and tells what it sees, so that they can be judged before any is written.
//!
//! Its tests have the statements of those in a test file, around the same source with the same macros.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cmodel::toolchain::Compiler;
use casesmith_cmodel::{literal, tokens};

use crate::case::{Case, Check, Expected};
use crate::entry::{Linkage, for_language};
use crate::file::{Layout, MARK, Test, TestFile, mark};
use crate::warnings::Trial;
use crate::{Error, Sources, portable};

/// The `main` of every probe. Its first comment gives its arguments and its output.
pub const DRIVER: &str = include_str!("c/probe_driver.c");
const DECLARATIONS: &str = include_str!("c/probe.c");
const FOR_CPP: &str = include_str!("c/probe.cc");
/// Some compilers only warn of these, and others refuse them.
const STRICT: [&str; 3] = ["implicit-function-declaration", "int-conversion", "incompatible-pointer-types"];

pub struct Probe {
    pub text: String,
    /// Those of its source, as they hold from its folder.
    pub flags: Vec<String>,
    pub linkage: Linkage,
    /// The headers that must be in its folder, each with its name.
    pub headers: BTreeMap<String, String>,
    /// The test file would give each test a process of its own.
    pub is_isolated: bool,
    pub is_cpp: bool,
}

impl Probe {
    /// For cases of one unit's functions. They are numbered from 0, and so are the checks of each.
    pub fn new(sources: &Sources, unit: usize, cases: &[&Case], folder: &Path) -> Result<Self, Error> {
        let tests = cases.iter().map(|&case| Test { function: "", case }).collect();
        Ok(Self::of(&TestFile::new(sources, unit, tests, folder)?, sources, folder, false))
    }

    /// The same in C++. `None` if a C++ test file would not include the source, but leave it to a C compiler.
    pub fn in_cpp(
        sources: &Sources,
        unit: usize,
        cases: &[&Case],
        folder: &Path,
        clang: &Compiler,
    ) -> Result<Option<Self>, Error> {
        let tests = cases.iter().map(|&case| Test { function: "", case }).collect();
        let file = TestFile::new(sources, unit, tests, folder)?;
        let flags = &portable::without_forced_headers(&sources.files[unit]).0.flags;
        let beside = &file.inclusion.provided;
        let warnings = Trial { clang, flags, folder, beside }.as_cpp(&file.trial(true));
        Ok(warnings.allow_cpp().then(|| Self::of(&file, sources, folder, true)))
    }

    fn of(file: &TestFile, sources: &Sources, folder: &Path, is_cpp: bool) -> Self {
        let function = |(number, test): (usize, &Test)| {
            let own = mark(&format!("test {number}"));
            let see = |index, check: &Check| {
                vec![mark(&format!("check {number} {index}")), observation(index, check), own.clone()]
            };
            let (returns, body) = match test.case.error {
                Some(_) => ("int", file.reproducer_body(test.case)),
                None => ("void", file.body(test, see)),
            };
            let name = format!("casesmith_{}_{number}", if returns == "int" { "error" } else { "test" });
            let wrapper = (returns == "int")
                .then(|| format!("static void casesmith_test_{number}(void) {{ {name}(); }}\n"));
            format!("{own}\nstatic {returns} {name}(void)\n{{\n{body}}}\n{}", wrapper.unwrap_or_default())
        };
        let strictness = STRICT.map(|name| format!("#pragma GCC diagnostic error \"-W{name}\"\n")).concat();
        let declarations = if is_cpp {
            format!("extern \"C\" {{\n{DECLARATIONS}{FOR_CPP}}}\n")
        } else {
            format!("{DECLARATIONS}\n{strictness}")
        };
        let mut code = vec![mark("helpers"), declarations];
        code.extend(file.tests.iter().enumerate().map(function));
        let names: Vec<String> =
            (0..file.tests.len()).map(|number| format!("casesmith_test_{number}")).collect();
        code.push(format!(
            "{}\nvoid (*const casesmith_tests[])(void) = {{{}}};\n",
            mark("helpers"),
            names.join(", ")
        ));
        let flags =
            portable::flags(&portable::without_forced_headers(&sources.files[file.links.own]).0, folder);
        Self {
            text: file.assemble(Layout { is_marked: true, ..Layout::without_framework(code, is_cpp) }),
            flags: for_language(&flags, Path::new(if is_cpp { "probe.cc" } else { "probe.c" }))
                .cloned()
                .collect(),
            linkage: file.linkage(sources, folder),
            headers: file.inclusion.provided.clone(),
            is_isolated: file.is_isolated(),
            is_cpp,
        }
    }
}

fn observation(index: usize, Check { actual, expected }: &Check) -> String {
    let see = |kind: &str, expected: &str| format!("casesmith_{kind}({index}, {actual}, {expected});");
    match expected {
        Expected::Signed(value) => see("signed", value),
        Expected::Unsigned(value) => see("unsigned", value),
        Expected::Bool(value) => see("signed", &u8::from(*value).to_string()),
        Expected::Char(value) => see("char", &value.to_string()),
        Expected::Float(value) => see("near", &format!("{value}, 1e-6")),
        Expected::Double(value) => see("near", &format!("{value}, 1e-12")),
        Expected::Pointer(target) => see("pointer", target),
        Expected::Null => see("pointer", "NULL"),
        Expected::NotNull => format!("if (casesmith_is_null({index}, {actual})) return;"),
        Expected::String(text) => see("string", &literal::string(text)),
        Expected::Bytes(bytes) => see("bytes", &format!("{}, {}", literal::string(bytes), bytes.len())),
        Expected::Integers { values, .. } => format!(
            "{{ const long long casesmith_items[] = {{{}}}; int casesmith_at; \
             for (casesmith_at = 0; casesmith_at < {}; casesmith_at++) \
             casesmith_item({index}, ({actual})[casesmith_at], casesmith_items[casesmith_at]); }}",
            values.join(", "),
            values.len()
        ),
    }
}

/// What a check found in place of what it expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Seen {
    Integer(i128),
    /// The bits of a `double`.
    Float(u64),
    String(Vec<u8>),
    /// Something that a test can't be corrected to, such as another address.
    Other,
    /// A null pointer, at which the test ended.
    NoObject,
}

/// One run of one test.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observed {
    /// By the number of the check.
    pub surprises: BTreeMap<usize, Seen>,
    pub has_returned: bool,
    /// How its process ended, if it had one of its own.
    pub ending: Option<Ending>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Clean,
    Exited(i32),
    Signalled(i32),
}

/// The tests that began, by their numbers.
pub fn read_run(output: &[u8]) -> BTreeMap<usize, Observed> {
    let mut tests = BTreeMap::<usize, Observed>::new();
    for line in String::from_utf8_lossy(output).lines() {
        let words: Vec<&str> = line.split(' ').collect();
        let Some(number) = words.get(1).and_then(|word| word.parse().ok()) else { continue };
        let test = tests.entry(number).or_default();
        match words[..] {
            ["returned", _] => test.has_returned = true,
            ["clean", _] => test.ending = Some(Ending::Clean),
            ["exited", _, status] => test.ending = status.parse().ok().map(Ending::Exited),
            ["killed", _, signal] => test.ending = signal.parse().ok().map(Ending::Signalled),
            ["saw", _, check, kind, value] => {
                test.surprises.extend(
                    check.parse().ok().map(|check| (check, seen(kind, value).unwrap_or(Seen::Other))),
                );
            }
            _ => {}
        }
    }
    tests
}

fn seen(kind: &str, value: &str) -> Option<Seen> {
    let byte = |start: usize| u8::from_str_radix(value.get(start..start + 2)?, 16).ok();
    match kind {
        "integer" => value.parse().ok().map(Seen::Integer),
        "float" => u64::from_str_radix(value, 16).ok().map(Seen::Float),
        "string" => (0..value.len()).step_by(2).map(byte).collect::<Option<_>>().map(Seen::String),
        "null" => Some(Seen::NoObject),
        _ => None,
    }
}

/// A part of a probe that a compiler or a linker refuses.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Culprit {
    Test(usize),
    /// Of a test.
    Check(usize, usize),
    /// Whatever mentions this name.
    Name(String),
}

/// Each part that the diagnostics blame, with the first error in it.
pub fn culprits(diagnostics: &str) -> BTreeMap<Culprit, String> {
    let (mut found, mut unplaced) = (BTreeMap::new(), None);
    for line in diagnostics.lines() {
        let undefined =
            ["undefined reference to `", "undefined symbol: "].iter().find_map(|sign| line.split_once(sign));
        if let Some(name) = undefined.and_then(|(_, rest)| tokens::split(rest).next()) {
            found.insert(
                Culprit::Name(name.to_owned()),
                format!("nothing that it is linked with defines `{name}`"),
            );
            continue;
        }
        // An error inside a macro has its place in a note that follows.
        if line.contains(" warning: ") {
            unplaced = None;
        }
        unplaced = line.split_once(" error: ").map(|(_, message)| message).or(unplaced);
        if let Some(message) = unplaced
            && let Some(culprit) = culprit(line)
        {
            found.entry(culprit).or_insert_with(|| message.to_owned());
            unplaced = None;
        }
    }
    found
}

fn culprit(line: &str) -> Option<Culprit> {
    let (label, _) = line.strip_prefix(MARK)?.split_once(':')?;
    match label.split(' ').collect::<Vec<_>>()[..] {
        ["test", test] => Some(Culprit::Test(test.parse().ok()?)),
        ["check", test, check] => Some(Culprit::Check(test.parse().ok()?, check.parse().ok()?)),
        ["name", name] => Some(Culprit::Name(name.to_owned())),
        _ => None,
    }
}

/// The identifiers in a case's statements, apart from those in its checks.
pub fn needed_names(case: &Case) -> BTreeSet<&str> {
    let stubs = case.script.replies.iter().map(|reply| reply.stub.name.as_str());
    case.script.statements().flat_map(tokens::split).chain(stubs).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_laid_at_its_test_and_a_warning_at_none() {
        let diagnostics = "casesmith test 1:2:5: warning: unused\n\
            lib.h:3:1: error: no member\n\
            casesmith check 4 2:1:9: note: in expansion of macro\n\
            casesmith test 7:1:1: note: declared here\n\
            ld: a.o: undefined reference to `hidden'\n";
        let found: Vec<_> = culprits(diagnostics).into_keys().collect();
        assert_eq!(found, [Culprit::Check(4, 2), Culprit::Name("hidden".into())]);
    }
}
