//! Prints a program's suite: a test file in any framework, and a reproducer for each error.

mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use casesmith_cemit::entry::{Entry, Linkage, LinkedSource, Reproducer, TestName, fingerprint};
use casesmith_cemit::{FrameworkId, make_command, portable};
use casesmith_cmodel::{literal, tokens};
use casesmith_files::relative;

use crate::{Invocation, Suite, Test};

const HEADERS: &str = include_str!("headers.c");
/// In sections, each after a line `//@ NAME`. A file gets those that it names, and those that they name.
const HELPERS: &str = concat!(include_str!("fakes.c"), include_str!("session.c"));

const PLAIN_FAILURE: &str = r#"static int failed;
static void fail_test(const char *message, int line)
{
    failed = 1;
    printf("%s:%d: %s\n", __FILE__, line, message);
}
"#;
const PLAIN_RUN: &str = r#"#define RUN(test) run(test, #test)
static int passes, failures;
static void run(void (*test)(void), const char *name)
{
    failed = 0;
    test();
    printf("%s %s\n", failed ? "FAIL" : "ok  ", name);
    *(failed ? &failures : &passes) += 1;
}
"#;
const UNITY_FAILURE: &str =
    "#include \"unity.h\"\n\n#define fail_test(message, line) UNITY_TEST_FAIL(line, message)\n";
const GOOGLE_FAILURE: &str = "#include <gtest/gtest.h>\n\n#define fail_test(message, line) ADD_FAILURE_AT(__FILE__, line) << (message)\n";

pub struct Printed {
    /// By their paths in the folder.
    pub files: BTreeMap<String, String>,
    pub entry: Entry,
}

/// Whether the tests have a stand-in for a function of the C library.
pub fn can_replace(name: &str) -> bool {
    HELPERS.contains(&format!("//@ __wrap_{name}\n"))
}

pub fn libraries(suite: &Suite) -> Vec<String> {
    let replaced = ["main"].into_iter().chain(suite.replaced.iter().map(String::as_str));
    replaced.map(|name| format!("-Wl,--wrap={name}")).chain(suite.libraries.iter().cloned()).collect()
}

/// The helpers that `code` needs, in their own order.
fn helpers(suite: &Suite, code: &str) -> String {
    let sections: Vec<_> = HELPERS.split("//@ ").filter_map(|section| section.split_once('\n')).collect();
    let wraps: Vec<_> = suite.replaced.iter().map(|name| format!("__wrap_{name}")).collect();
    let mut named: BTreeSet<_> =
        tokens::split(code).chain(wraps.iter().map(String::as_str)).chain(["C_LINKAGE"]).collect();
    let mut wanted = Vec::new();
    // A section needs only earlier ones.
    for (name, text) in sections.into_iter().rev() {
        if named.contains(name) {
            named.extend(tokens::split(text));
            wanted.push(text);
        }
    }
    wanted.reverse();
    wanted.join("\n")
}

fn google_name(suite: &Suite, test: &Test) -> (String, String) {
    let words =
        test.name.strip_prefix(&suite.name).unwrap_or(&test.name).split('_').filter(|word| !word.is_empty());
    let capital = |word: &str| {
        word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>()
    };
    (format!("{}_test", suite.name), words.map(capital).collect())
}

pub fn test_file(suite: &Suite, tests: &[&Test], framework: FrameworkId, heading: &str) -> String {
    let print = |test: &&Test| {
        let head = if framework.is_cpp() {
            let (group, name) = google_name(suite, test);
            format!("TEST({group}, {name})")
        } else {
            format!("static void test_{}(void)", test.name)
        };
        let statements = [session::run(suite, &test.given), session::checks(suite, test)].concat();
        format!("\n{head}\n{{\n{}}}\n", session::indented(&statements))
    };
    let code: String = tests.iter().map(print).collect();
    let runs = |word: &str| {
        tests.iter().flat_map(|test| ["    ", word, "(test_", &test.name, ");\n"]).collect::<String>()
    };
    let (failure, around, main) = if framework.is_cpp() {
        let main = "extern \"C\" int main(int argc, char **argv)\n{\n    testing::InitGoogleTest(&argc, argv);\n    return RUN_ALL_TESTS();\n}\n";
        (GOOGLE_FAILURE, "", main.to_owned())
    } else if framework.needs().unity {
        let main = format!(
            "int main(void)\n{{\n    UNITY_BEGIN();\n\n{}\n    return UNITY_END();\n}}\n",
            runs("RUN_TEST")
        );
        (UNITY_FAILURE, "\nvoid setUp(void) {}\nvoid tearDown(void) {}\n", main)
    } else {
        let ending =
            "    printf(\"%d passed, %d failed\\n\", passes, failures);\n    return failures != 0;\n";
        (PLAIN_FAILURE, PLAIN_RUN, format!("int main(void)\n{{\n{}\n{ending}}}\n", runs("RUN")))
    };
    let (helpers, gap) = (helpers(suite, &code), if around == PLAIN_RUN { "\n" } else { "" });
    format!("{heading}{HEADERS}\n{failure}\n{helpers}{gap}{around}{code}\n#define main __wrap_main\n{main}")
}

pub fn reproducer(suite: &Suite, given: &Invocation, heading: &str) -> String {
    let statements = [session::run(suite, given), vec!["return show_result();".into()]].concat();
    let code =
        format!("#define main __wrap_main\nint main(void)\n{{\n{}}}\n", session::indented(&statements));
    format!("{heading}{HEADERS}\n{}\n{code}", helpers(suite, &code))
}

/// The files are named after `stem`.
pub fn print(suite: &Suite, framework: FrameworkId, stem: &str, folder: &Path) -> Printed {
    let from_folder = |path: &str| relative(folder, Path::new(path));
    let linked = (0..suite.sources.len()).map(|index| suite.source(index));
    let linked = linked.map(|source| LinkedSource {
        flags: portable::flags(&source, folder),
        source: relative(folder, &source.path),
    });
    let linkage = Linkage { linked: linked.collect(), libraries: libraries(suite) };
    let texts = suite.sources.iter().map(|(path, _)| path).chain(&suite.headers);
    let mut entry = Entry {
        source: from_folder(&suite.sources[0].0),
        framework,
        directory: PathBuf::from("."),
        included: texts
            .filter_map(|path| Some((from_folder(path), fingerprint(&std::fs::read(path).ok()?))))
            .collect(),
        program: suite.sources[..suite.tested].iter().map(|(path, _)| from_folder(path)).collect(),
        linkage,
        ..Entry::default()
    };
    let mut files = BTreeMap::new();
    let tests: Vec<_> = suite.tests.iter().filter(|test| test.outcome().is_some()).collect();
    if !tests.is_empty() {
        let path = format!("test_{stem}.{}", if framework.is_cpp() { "cc" } else { "c" });
        let source = literal::comment(&entry.source.file_name().unwrap_or_default().to_string_lossy());
        let heading = format!(
            "/* Tests of {source} as a program, written by casesmith. They record what it does today.\n \
             * Each runs it in a scratch folder, with a fixed environment, locale, time zone and clock.\n *\n \
             * Build with: {}\n */\n",
            make_command(&path)
        );
        files.insert(path.clone(), test_file(suite, &tests, framework, &heading));
        entry.test_files.push(path);
    }
    let printed_name = |test: &Test| match google_name(suite, test) {
        (group, name) if framework.is_cpp() => format!("{group}.{name}"),
        _ => format!("test_{}", test.name),
    };
    entry.tests =
        tests.iter().map(|test| TestName { function: "main".into(), name: printed_name(test) }).collect();
    for (test, fault) in suite.tests.iter().filter_map(|test| Some((test, test.error()?))) {
        let wish = format!("errors/{stem}_{}_{}", literal::identifier(&fault.kind), fault.line);
        let path = tokens::unused(&wish, |name| files.contains_key(&format!("{name}.c"))) + ".c";
        let file = from_folder(&fault.file);
        let about = format!("{} at {}:{}: {}", fault.kind, file.display(), fault.line, fault.message);
        let [about, line] = [about, test.given.command_line(&suite.name)].map(|text| literal::comment(&text));
        let heading =
            format!("/* {about}\n *\n *     {line}\n *\n * Build with: {}\n */\n", make_command(&path));
        files.insert(path.clone(), reproducer(suite, &test.given, &heading));
        let (kind, linkage) = (fault.kind.clone(), entry.linkage.clone());
        entry.reproducers.push(Reproducer {
            path,
            function: "main".into(),
            kind,
            file,
            line: fault.line,
            linkage,
        });
    }
    Printed { files, entry }
}
