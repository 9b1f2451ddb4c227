//! No framework: the test file brings its own few helpers, and is ISO C wherever the tests allow.

use casesmith_cmodel::{literal, tokens};

use super::{Framework, Line, after_mark};
use crate::build_line::{BuildLine, quoted};
use crate::case::{Check, Expected};
use crate::file::{Layout, TestFile};
use crate::warnings::Trial;

pub const HELPERS: &str = include_str!("plain.c");

pub struct Plain;

impl Framework for Plain {
    fn name(&self) -> &'static str {
        "plain"
    }

    fn files(
        &self,
        file: &mut TestFile,
        stem: &str,
        trial: &Trial,
        how: &BuildLine,
    ) -> Vec<(String, String)> {
        file.warnings = trial.as_c(&file.trial(false));
        let name = format!("test_{stem}.c");
        let how = how.of_tests(&name, |flags, libraries| format!("cc{flags} {}{libraries}", quoted(&name)));
        let runs = file.runs(if file.is_isolated() { "RUN_ISOLATED" } else { "RUN" });
        let ending =
            "    printf(\"%d passed, %d failed\\n\", passes, failures);\n    return failures != 0;\n";
        let ending = tokens::rename(ending, &file.inclusion.helper_names);
        let mut code = file.c_tests(assertion);
        code.push(format!("int main(void)\n{{\n{runs}\n{ending}}}\n"));
        vec![(name, file.assemble(Layout::c(file.heading(&how), &[HELPERS], code)))]
    }

    fn read<'a>(&self, line: &'a str) -> Line<'a> {
        match after_mark(line, ["ok   ", "FAIL "]) {
            Some((test, passed)) if test.starts_with("test_") && tokens::is_identifier(test) => {
                Line::Verdict { test, passed, reason: "" }
            }
            _ if line.contains(" passed, ") && line.ends_with(" failed") => Line::Summary,
            _ => Line::Other,
        }
    }
}

pub fn assertion(Check { actual, expected }: &Check) -> Vec<String> {
    let check = |kind: &str, expected: &str| format!("CHECK_{kind}({actual}, {expected});");
    vec![match expected {
        Expected::Signed(value) => check("INT", value),
        Expected::Unsigned(value) => check("UINT", value),
        Expected::Bool(value) => check("BOOL", &value.to_string()),
        Expected::Char(value) => check("CHAR", &literal::character(*value)),
        Expected::Float(value) => check("FLOAT", value),
        Expected::Double(value) => check("DOUBLE", value),
        Expected::Pointer(target) => check("PTR", target),
        Expected::Null => check("PTR", "NULL"),
        Expected::NotNull => format!("REQUIRE({actual});"),
        Expected::String(text) => check("STR", &literal::string(text)),
        Expected::Bytes(bytes) => check("BYTES", &literal::string(bytes)),
        Expected::Integers { values, .. } => check("INTS", &literal::wrapped(values, "    ")),
    }]
}
