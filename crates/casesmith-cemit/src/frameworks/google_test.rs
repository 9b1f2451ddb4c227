//! GoogleTest, which needs C++. The tests of a source that is not the same in C++ stay in C, behind a bridge.

use casesmith_cmodel::{literal, tokens};

use super::{Framework, Line, Needs, after_mark, plain};
use crate::build_line::{BuildLine, quoted};
use crate::case::{Check, Expected};
use crate::file::{Layout, Test, TestFile};
use crate::warnings::Trial;

const HELPERS: &str = include_str!("google_test.cc");
const LIBRARIES: [&str; 3] = ["-lgtest_main", "-lgtest", "-pthread"];

pub struct GoogleTest;

impl Framework for GoogleTest {
    fn name(&self) -> &'static str {
        "gtest"
    }

    fn files(
        &self,
        file: &mut TestFile,
        stem: &str,
        trial: &Trial,
        how: &BuildLine,
    ) -> Vec<(String, String)> {
        let name = format!("test_{stem}.cc");
        let (cpp, framework) = (quoted(&name), LIBRARIES.join(" "));
        file.warnings = trial.as_cpp(&file.trial(true));
        if file.warnings.allow_cpp() {
            let how =
                how.of_tests(&name, |flags, libraries| format!("c++{flags} {cpp} {framework}{libraries}"));
            return vec![(name, in_cpp(file, &how))];
        }
        file.warnings = trial.as_c(&file.trial(false));
        let [bodies, object] = ["c", "o"].map(|extension| format!("test_{stem}_bodies.{extension}"));
        let how = how.of_tests(&name, |flags, libraries| {
            format!("cc{flags} -c {}; c++ {cpp} {} {framework}{libraries}", quoted(&bodies), quoted(&object))
        });
        let entry = format!("passes_{}_test", literal::identifier(stem));
        vec![(name, registrations(file, &how, &entry)), (bodies, bodies_in_c(file, &how, &entry))]
    }

    fn test_name(&self, _: &TestFile, test: &Test) -> String {
        let (suite, name) = names(test);
        format!("{suite}.{name}")
    }

    fn is_cpp(&self) -> bool {
        true
    }

    fn needs(&self) -> Needs {
        Needs { libraries: &LIBRARIES, ..Needs::default() }
    }

    fn read<'a>(&self, line: &'a str) -> Line<'a> {
        let verdict = after_mark(line, ["[       OK ] ", "[  FAILED  ] "]);
        match verdict.and_then(|(rest, passed)| Some((rest.split_once(" (")?.0, passed))) {
            Some((test, passed)) if test.contains('.') => Line::Verdict { test, passed, reason: "" },
            _ if line.starts_with("[==========]") && line.contains(" ran.") => Line::Summary,
            _ if line.starts_with('[') => Line::Progress,
            _ => Line::Other,
        }
    }
}

/// The suite and the name of a GoogleTest test.
fn names(test: &Test) -> (String, String) {
    let camel = |text: &str| -> String {
        let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
        let words: Vec<&str> = text.split('_').filter(|word| !word.is_empty() && word.is_ascii()).collect();
        // Two numbers in a row would run together.
        let gap = |index: usize| {
            index > 0 && [words[index - 1], words[index]].iter().all(|word| word.parse::<u64>().is_ok())
        };
        words
            .iter()
            .enumerate()
            .map(|(index, word)| if gap(index) { format!("_{word}") } else { capital(word) })
            .collect()
    };
    let rest = test.case.name.strip_prefix(test.function).unwrap_or(&test.case.name);
    (format!("{}_test", test.function), camel(rest))
}

fn in_cpp(file: &TestFile, how: &str) -> String {
    let isolated = file.is_isolated().then(|| tokens::rename("isolated", &file.inclusion.helper_names));
    let test = |test: &Test| {
        let (suite, name) = names(test);
        let mut statements = file.body(test, |_, check| assertion(check));
        if let Some(isolated) = &isolated {
            let lines = statements
                .lines()
                .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") });
            statements = format!("    {isolated}([] {{\n{}    }});\n", lines.collect::<String>());
        }
        format!("TEST({suite}, {name})\n{{\n{statements}}}\n")
    };
    let layout = Layout::c(file.heading(how), &[HELPERS], file.tests.iter().map(test).collect());
    file.assemble(Layout {
        before_sources: vec!["#include <gtest/gtest.h>".to_owned()],
        is_cpp: true,
        ..layout
    })
}

/// `entry` is the C function that runs one test, and says whether it passed.
fn registrations(file: &TestFile, how: &str, entry: &str) -> String {
    let register = |test: &Test| {
        let (suite, name) = names(test);
        format!("C_TEST({suite}, {name}, {})\n", file.c_name(test))
    };
    format!(
        "{}#include <gtest/gtest.h>\n\n// The source must be compiled as C, so the tests' bodies are in the C file beside this one.\n\
         extern \"C\" int {entry}(void (*body)());\n\
         #define C_TEST(suite, name, body) \\\n    extern \"C\" void body(); \\\n    \
         TEST(suite, name) {{ EXPECT_TRUE({entry}(body)); }}\n\n{}",
        file.heading(how),
        file.tests.iter().map(register).collect::<String>()
    )
}

fn bodies_in_c(file: &TestFile, how: &str, entry: &str) -> String {
    let run = if file.is_isolated() { "RUN_ISOLATED" } else { "RUN" };
    let [run, failures] = [run, "failures"].map(|name| tokens::rename(name, &file.inclusion.helper_names));
    let public = |test: &String| test.trim_start_matches("static ").to_owned();
    let mut code: Vec<String> = file.c_tests(plain::assertion).iter().map(public).collect();
    code.push(format!(
        "int {entry}(void (*body)(void))\n{{\n    {failures} = 0;\n    {run}(body);\n    return {failures} == 0;\n}}\n"
    ));
    file.assemble(Layout::c(file.heading(how), &[plain::HELPERS], code))
}

fn assertion(Check { actual, expected }: &Check) -> Vec<String> {
    let equal = |expected: &str| format!("EXPECT_EQ({actual}, {expected});");
    vec![match expected {
        Expected::Unsigned(value)
            if value.starts_with(|first: char| first.is_ascii_digit()) && !value.ends_with('u') =>
        {
            equal(&format!("{value}u"))
        }
        // A user's macro is an `int` as a rule.
        Expected::Unsigned(value) if value.starts_with(char::is_uppercase) && !value.ends_with("_MAX") => {
            equal(&format!("(unsigned long long)({value})"))
        }
        Expected::Signed(value) | Expected::Unsigned(value) => equal(value),
        Expected::Bool(value) => format!("EXPECT_{}({actual});", if *value { "TRUE" } else { "FALSE" }),
        Expected::Char(value) if value.is_ascii() => equal(&literal::character(*value)),
        Expected::Char(value) => format!("EXPECT_EQ({actual} & 0xff, {value:#x});"),
        Expected::Float(value) | Expected::Double(value) if value == "NAN" => {
            format!("EXPECT_NE({actual}, {actual});")
        }
        Expected::Float(value) => format!("EXPECT_FLOAT_EQ({actual}, {value});"),
        Expected::Double(value) => format!("EXPECT_DOUBLE_EQ({actual}, {value});"),
        // Without the cast, a failure would print a `char *` as a string.
        Expected::Pointer(target) => format!("EXPECT_EQ((const void *){actual}, {target});"),
        Expected::Null => equal("nullptr"),
        Expected::NotNull => format!("ASSERT_NE({actual}, nullptr);"),
        Expected::String(text) => format!("EXPECT_STREQ({actual}, {});", literal::string(text)),
        Expected::Bytes(bytes) => {
            format!(
                "EXPECT_EQ(bytes_of({actual}, {0}), bytes_of({1}, {0}));",
                bytes.len(),
                literal::string(bytes)
            )
        }
        Expected::Integers { element, values } => format!(
            "EXPECT_EQ(std::vector<{element}>({actual}, {actual} + {}), std::vector<{element}>({{{}}}));",
            values.len(),
            literal::wrapped(values, "    ")
        ),
    }]
}
