//! The text of a test file, for each framework, and of a reproducer.

use std::collections::BTreeSet;

use casesmith_cmodel::{literal, tokens};
use rayon::prelude::*;

use super::inclusion::Inclusion;
use super::stubs::Stubs;
use super::warnings::{self, Warnings};
use super::{assertions, body, libc, support};
use crate::case::{Case, Check, Fault};

/// One source's tests, with all that they need around them.
pub struct TestFile<'a> {
    /// The name of the source under test.
    pub source: String,
    pub tests: Vec<Test<'a>>,
    pub stubs: Stubs,
    pub inclusion: Inclusion,
    pub warnings: Warnings,
}

#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub function: &'a str,
    pub case: &'a Case,
}

/// What follows the sources in a file.
struct Layout<'a> {
    comment: String,
    before_sources: Vec<String>,
    after_sources: Vec<String>,
    libraries: &'a [&'a str],
    code: Vec<String>,
    is_cpp: bool,
}

impl Layout<'_> {
    fn c(comment: String, libraries: &'static [&'static str], code: Vec<String>) -> Self {
        Self {
            comment,
            before_sources: Vec::new(),
            after_sources: Vec::new(),
            libraries,
            code,
            is_cpp: false,
        }
    }
}

impl<'a> TestFile<'a> {
    /// The name of the C function that holds a test.
    pub fn c_name(&self, test: &Test) -> String {
        tokens::unused(&format!("test_{}", test.case.name), |name| self.inclusion.taken.contains(name))
    }

    /// The suite and the name of a GoogleTest test.
    pub fn google_name(test: &Test) -> (String, String) {
        let camel = |text: &str| -> String {
            let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
            let words: Vec<&str> =
                text.split('_').filter(|word| !word.is_empty() && word.is_ascii()).collect();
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

    pub fn needs_math_library(&self) -> bool {
        self.inclusion.undefined.iter().any(|name| libc::is_math(name))
    }

    fn is_isolated(&self) -> bool {
        // A stray `exit(0)` must not end the whole run as if all were well.
        self.inclusion.undefined.contains("exit")
            || self.tests.iter().any(|test| body::needs_isolation(test.case))
    }

    fn body(&self, test: &Test, assert: fn(&Check) -> Vec<String>) -> String {
        let with_helpers = |check: &Check| {
            let rename = |line: String| match line.split_once('(') {
                Some((helper, rest)) => {
                    format!("{}({rest}", tokens::rename(helper, &self.inclusion.helper_names))
                }
                None => line,
            };
            assert(check).into_iter().map(rename).collect()
        };
        tokens::rename(&body::test(test.case, &self.stubs, with_helpers), &self.inclusion.users_names)
    }

    /// Of very many tests, one of each form and a sample of the rest. Compiling them all to learn of warnings
    /// would take several times as long as finding them did.
    pub fn representatives(&self) -> Vec<Test<'a>> {
        const MOST_TAKEN_WHOLE: usize = 1000;
        const SAMPLE: usize = 200;
        if self.tests.len() <= MOST_TAKEN_WHOLE {
            return self.tests.clone();
        }
        let forms: Vec<String> = self
            .tests
            .par_iter()
            .map(|test| tokens::without_literals(&self.body(test, assertions::none)))
            .collect();
        let (mut seen, step) = (BTreeSet::new(), self.tests.len() / SAMPLE);
        let tests = self.tests.iter().zip(&forms).enumerate();
        tests
            .filter(|(index, (_, form))| seen.insert(*form) || index % step == 0)
            .map(|(_, (test, _))| *test)
            .collect()
    }

    fn c_tests(&self, assert: fn(&Check) -> Vec<String>) -> Vec<String> {
        let function = |test: &Test| {
            format!("static void {}(void)\n{{\n{}}}\n", self.c_name(test), self.body(test, assert))
        };
        self.tests.iter().map(function).collect()
    }

    /// One line for each test, and a gap between two functions' tests.
    fn runs(&self, run: &str) -> String {
        let run = tokens::rename(run, &self.inclusion.helper_names);
        let line = |test: &Test| format!("    {run}({});\n", self.c_name(test));
        let groups = self.tests.chunk_by(|left, right| left.function == right.function);
        groups.map(|group| group.iter().map(line).collect::<String>()).collect::<Vec<_>>().join("\n")
    }

    fn heading(&self, how_to_build: &str) -> String {
        let (source, how_to_build) = (literal::comment(&self.source), literal::comment(how_to_build));
        format!(
            "/* Tests of {source}, written by casesmith. They record what the code does today.\n *\n * {how_to_build}\n */\n"
        )
    }

    pub fn plain(&self, how_to_build: &str) -> String {
        let runs = self.runs(if self.is_isolated() { "RUN_ISOLATED" } else { "RUN" });
        let ending =
            "    printf(\"%d passed, %d failed\\n\", passes, failures);\n    return failures != 0;\n";
        let ending = tokens::rename(ending, &self.inclusion.helper_names);
        let mut code = self.c_tests(assertions::plain);
        code.push(format!("int main(void)\n{{\n{runs}\n{ending}}}\n"));
        self.assemble(Layout::c(self.heading(how_to_build), &[support::PLAIN], code))
    }

    pub fn unity(&self, how_to_build: &str) -> String {
        let runs = self.runs(if self.is_isolated() { "RUN_ISOLATED" } else { "RUN_TEST" });
        let mut code = vec!["void setUp(void) {}\nvoid tearDown(void) {}\n".to_owned()];
        code.extend(self.c_tests(assertions::unity));
        code.push(format!("int main(void)\n{{\n    UNITY_BEGIN();\n\n{runs}\n    return UNITY_END();\n}}\n"));
        let after_sources = vec!["#include \"unity.h\"".to_owned()];
        self.assemble(Layout {
            after_sources,
            ..Layout::c(self.heading(how_to_build), &[support::UNITY], code)
        })
    }

    /// For sources that are also valid C++.
    pub fn google_test(&self, how_to_build: &str) -> String {
        let isolated = tokens::rename("isolated", &self.inclusion.helper_names);
        let test = |test: &Test| {
            let (suite, name) = Self::google_name(test);
            let mut statements = self.body(test, assertions::google_test);
            if self.is_isolated() {
                let lines = statements
                    .lines()
                    .map(|line| if line.is_empty() { "\n".to_owned() } else { format!("    {line}\n") });
                statements = format!("    {isolated}([] {{\n{}    }});\n", lines.collect::<String>());
            }
            format!("TEST({suite}, {name})\n{{\n{statements}}}\n")
        };
        let layout = Layout::c(
            self.heading(how_to_build),
            &[support::GOOGLE_TEST],
            self.tests.iter().map(test).collect(),
        );
        self.assemble(Layout {
            before_sources: vec!["#include <gtest/gtest.h>".to_owned()],
            is_cpp: true,
            ..layout
        })
    }

    /// For sources that are not valid C++: the tests in C, and a C++ file that hands them to GoogleTest.
    pub fn google_test_bridge(&self, how_to_build: &str, entry: &str) -> [String; 2] {
        let run = if self.is_isolated() { "RUN_ISOLATED" } else { "RUN" };
        let [run, failures] =
            [run, "failures"].map(|name| tokens::rename(name, &self.inclusion.helper_names));
        let public = |test: &String| test.trim_start_matches("static ").to_owned();
        let mut code: Vec<String> = self.c_tests(assertions::plain).iter().map(public).collect();
        code.push(format!("int {entry}(void (*body)(void))\n{{\n    {failures} = 0;\n    {run}(body);\n    return {failures} == 0;\n}}\n"));
        let register = |test: &Test| {
            let (suite, name) = Self::google_name(test);
            format!("C_TEST({suite}, {name}, {})\n", self.c_name(test))
        };
        let registrations = format!(
            "{}#include <gtest/gtest.h>\n\n// The source is not valid C++, so the tests' bodies are in the C file beside this one.\n\
             extern \"C\" int {entry}(void (*body)());\n\
             #define C_TEST(suite, name, body) \\\n    extern \"C\" void body(); \\\n    \
             TEST(suite, name) {{ EXPECT_TRUE({entry}(body)); }}\n\n{}",
            self.heading(how_to_build),
            self.tests.iter().map(register).collect::<String>()
        );
        [registrations, self.assemble(Layout::c(self.heading(how_to_build), &[support::PLAIN], code))]
    }

    /// The tests without a framework, for a compiler to judge.
    pub fn trial(&self, is_cpp: bool) -> String {
        const GOOGLE_TESTS_HEADERS: &str = "ctype errno float limits math pthread regex stdint stdio stdlib string \
            strings sys/stat sys/wait time unistd wchar";
        let mut code = self.c_tests(assertions::none);
        code.push(format!("int main(void)\n{{\n{}}}\n", self.runs("(void)")));
        let headers = GOOGLE_TESTS_HEADERS.split(' ').filter(|_| is_cpp);
        let before_sources = headers.map(|header| format!("#include <{header}.h>")).collect();
        self.assemble(Layout { before_sources, is_cpp, ..Layout::c(String::new(), &[], code) })
    }

    pub fn reproducer(&self, case: &Case, fault: &Fault, how_to_build: &str) -> String {
        let file_name = |file: &str| file.rsplit('/').next().unwrap_or(file).to_owned();
        let mut lines = vec![
            format!("{} at {}:{}", fault.kind, file_name(&fault.file), fault.line),
            fault.message.clone(),
        ];
        let frames = fault.stack.iter().take(12);
        lines.extend(
            frames.map(|frame| {
                format!("    in {} at {}:{}", frame.function, file_name(&frame.file), frame.line)
            }),
        );
        lines.extend([String::new(), how_to_build.to_owned()]);
        let lines: Vec<String> =
            lines.iter().map(|line| format!(" {}", literal::comment(line)).trim_end().to_owned()).collect();
        let statements = tokens::rename(&body::reproducer(case, &self.stubs), &self.inclusion.users_names);
        let code = vec![format!("int main(void)\n{{\n{statements}}}\n")];
        self.assemble(Layout::c(format!("/*{}\n */\n", lines.join("\n *")), &[], code))
    }

    fn assemble(&self, layout: Layout) -> String {
        let Layout { comment, before_sources, after_sources, libraries, code, is_cpp } = layout;
        let inclusion = &self.inclusion;
        let rename = |text: &String| tokens::rename(text, &inclusion.helper_names);
        let stubs: Vec<String> =
            self.stubs.definitions(&|name| inclusion.undefined.contains(name)).iter().map(rename).collect();
        let libraries = [&[support::COMMON, support::KLEE], libraries].concat();
        let used = [stubs.concat(), code.concat()].concat();
        let klee = inclusion.undefined.iter().filter(|name| name.starts_with("klee_"));
        let wanted = klee.chain([&used]).map(String::as_str).collect::<Vec<_>>().join(" ");
        let helpers = support::needed_by(&wanted, &libraries, &inclusion.helper_names);

        // In C++ the headers come first, so no macro touches them.
        let mut declarations =
            [if is_cpp { &[][..] } else { &inclusion.prototypes }, &inclusion.declarations].concat();
        let ours = [declarations.concat(), helpers.concat(), used].concat();
        let undefs = self.macros_in_the_way(&ours, is_cpp || !after_sources.is_empty());
        let mut headers = support::headers(&ours);
        let lacks_true = headers.contains(&"stdbool.h")
            && inclusion.has_own_booleans()
            && !inclusion.taken.contains("true");
        headers.retain(|&header| header != "stdbool.h" || !(is_cpp || inclusion.has_own_booleans()));
        let headers =
            headers.iter().map(|header| format!("#include <{header}>")).chain(after_sources).collect();

        declarations.extend(
            (lacks_true && !is_cpp).then(|| "#ifndef true\nenum { false, true };\n#endif".to_owned()),
        );

        let lines = |lines: Vec<String>| lines.iter().map(|line| [line, "\n"].concat()).collect::<String>();
        let quiet = warnings::pragmas(&self.warnings.in_tests);
        let top = [before_sources, [self.sources(is_cpp), undefs].concat(), headers, quiet, declarations]
            .map(lines);
        let sections =
            top.into_iter().chain(helpers).chain(stubs).chain(code).filter(|section| !section.is_empty());
        comment + &sections.collect::<Vec<_>>().join("\n")
    }

    /// An `#undef` for each of the user's macros that would change our code, or perhaps a framework's.
    fn macros_in_the_way(&self, code: &str, has_framework: bool) -> Vec<String> {
        let is_in_the_way = |(name, takes_arguments): &(&String, &bool)| {
            let looks_like_a_variable = !**takes_arguments && name.chars().all(|next| !next.is_uppercase());
            !support::is_systems_macro(name)
                && (tokens::mentions(code, name) || (has_framework && looks_like_a_variable))
        };
        self.inclusion.macros.iter().filter(is_in_the_way).map(|(name, _)| format!("#undef {name}")).collect()
    }

    fn sources(&self, is_cpp: bool) -> Vec<String> {
        let mut lines = self.inclusion.includes.clone();
        if is_cpp {
            let prototypes = self.stubs.prototypes(&|name| self.inclusion.undefined.contains(name));
            lines = [vec!["extern \"C\" {".to_owned()], prototypes, lines, vec!["}".to_owned()]].concat();
        }
        let own: &BTreeSet<String> = &self.warnings.in_sources;
        if own.is_empty() {
            return lines;
        }
        let push = vec!["#pragma GCC diagnostic push /* The source's own warnings. */".to_owned()];
        [push, warnings::pragmas(own), lines, vec!["#pragma GCC diagnostic pop".to_owned()]].concat()
    }
}
