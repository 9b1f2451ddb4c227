//! Unity, from Throw The Switch.

use casesmith_cmodel::{literal, tokens};

use super::{Framework, Line, Needs, ceedling};
use crate::build_line::{BuildLine, quoted};
use crate::case::{Check, Expected};
use crate::file::{Layout, TestFile};
use crate::warnings::Trial;

const HELPERS: &str = include_str!("unity.c");

pub struct Unity;

impl Framework for Unity {
    fn name(&self) -> &'static str {
        "unity"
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
        let how =
            how.of_tests(&name, |flags, libraries| format!("cc{flags} {} unity.c{libraries}", quoted(&name)));
        let (is_isolated, is_ceedlings) =
            (file.is_isolated(), ceedling::way_from_project(trial.folder).is_some());
        let runs = file.runs(if is_isolated && !is_ceedlings { "RUN_ISOLATED" } else { "RUN_TEST" });
        let (mut code, mut tests) =
            (vec!["void setUp(void) {}\nvoid tearDown(void) {}\n".to_owned()], file.c_tests(assertion));
        if is_ceedlings {
            if is_isolated {
                ceedling::ISOLATING_SET_UP.clone_into(&mut code[0]);
            }
            code.extend(ceedling::source_directives(&file.linked_paths));
            for test in &mut tests {
                *test = test.replacen("static ", "", 1);
            }
            tests.push("#pragma weak main /* Ceedling's runner has its own. */\n".to_owned());
        }
        code.append(&mut tests);
        code.push(format!("int main(void)\n{{\n    UNITY_BEGIN();\n\n{runs}\n    return UNITY_END();\n}}\n"));
        let after_sources = vec!["#include \"unity.h\"".to_owned()];
        vec![(
            name,
            file.assemble(Layout { after_sources, ..Layout::c(file.heading(&how), &[HELPERS], code) }),
        )]
    }

    fn needs(&self) -> Needs {
        Needs { unity: true, ..Needs::default() }
    }

    /// A verdict is `FILE:LINE:TEST:PASS`, or the same with `FAIL` and perhaps a reason.
    fn read<'a>(&self, line: &'a str) -> Line<'a> {
        let parts: Vec<&str> = line.split(':').collect();
        let is_verdict = |four: &&[&str]| {
            std::path::Path::new(four[0]).extension().is_some()
                && four[1].parse::<u32>().is_ok()
                && tokens::is_identifier(four[2])
                && matches!(four[3], "PASS" | "FAIL")
        };
        match parts.windows(4).find(is_verdict) {
            Some(four) => Line::Verdict { test: four[2], passed: four[3] == "PASS", reason: line },
            None if line.contains(" Tests ") && line.contains(" Failures ") => Line::Summary,
            None => Line::Other,
        }
    }
}

fn assertion(Check { actual, expected }: &Check) -> Vec<String> {
    let equal = |kind: &str, expected: &str| format!("TEST_ASSERT_EQUAL_{kind}({expected}, {actual});");
    vec![match expected {
        Expected::Signed(value) => equal("INT", value),
        Expected::Unsigned(value) => equal("UINT", value),
        Expected::Bool(value) => format!("TEST_ASSERT_{}({actual});", if *value { "TRUE" } else { "FALSE" }),
        Expected::Char(value) => equal("HEX8", &literal::character(*value)),
        Expected::Float(value) => equal("FLOAT", value),
        Expected::Double(value) => equal("DOUBLE", value),
        Expected::Pointer(target) => equal("PTR", target),
        Expected::Null => format!("TEST_ASSERT_NULL({actual});"),
        Expected::NotNull => format!("TEST_ASSERT_NOT_NULL({actual});"),
        Expected::String(text) => equal("STRING", &literal::string(text)),
        Expected::Bytes(bytes) => {
            format!("TEST_ASSERT_EQUAL_MEMORY({}, {actual}, {});", literal::string(bytes), bytes.len())
        }
        Expected::Integers { values, .. } => {
            let item = |(index, value)| format!("TEST_ASSERT_EQUAL_INT({value}, {actual}[{index}]);");
            return values.iter().enumerate().map(item).collect();
        }
    }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_of_unitys_own_form_is_a_verdict() {
        assert_eq!(Unity.read("state:FAIL"), Line::Other);
        let line = "half a line./test_a.c:7:test_one:FAIL: Expected 'x:PASS'";
        assert_eq!(Unity.read(line), Line::Verdict { test: "test_one", passed: false, reason: line });
    }
}
