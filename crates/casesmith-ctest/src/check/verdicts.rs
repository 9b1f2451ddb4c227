//! Reads from a test program's output which tests passed.

use casesmith_cemit::Framework;
use casesmith_process::Finished;
use serde::Serialize;

use crate::write::manifest::Entry;

#[derive(Clone, Debug, Serialize)]
pub struct TestResult {
    pub name: String,
    pub function: String,
    pub verdict: Verdict,
    /// What a failing test printed: the expected and the actual value.
    pub output: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Passed,
    Failed,
    /// An earlier test ended the program.
    NotRun,
}

/// Why a native run differs from the prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blame {
    Casesmith,
    SourceChanged,
    TestEdited,
}

/// The tests in the order in which they ran, the user's own included, and then those that gave no verdict.
pub fn read(entry: &Entry, run: &Finished) -> Vec<TestResult> {
    let result = |name: &str, verdict, output| {
        let known = entry.tests.iter().find(|test| test.name == name);
        TestResult {
            name: name.to_owned(),
            function: known.map(|test| test.function.clone()).unwrap_or_default(),
            verdict,
            output,
        }
    };
    let mut results: Vec<TestResult> = Vec::new();
    let mut printed = String::new();
    for line in String::from_utf8_lossy(&run.stdout).lines() {
        match verdict(entry.framework, line) {
            Some((name, passed, detail)) if results.iter().all(|earlier| earlier.name != name) => {
                let output = excerpt(&(std::mem::take(&mut printed) + detail));
                results.push(if passed {
                    result(name, Verdict::Passed, None)
                } else {
                    result(name, Verdict::Failed, Some(output))
                });
            }
            _ if line.starts_with('[') && entry.framework == Framework::GoogleTest => {}
            _ => printed.extend([line, "\n"]),
        }
    }
    let ending = excerpt(&format!("{printed}the program {}\n{}", run.end, run.stderr));
    let silent: Vec<_> =
        entry.tests.iter().filter(|test| results.iter().all(|known| known.name != test.name)).collect();
    let all_passed = results.iter().all(|test| test.verdict == Verdict::Passed);
    // A program that reached its end has no silent tests, but those that the user has taken out.
    let reached_end = ["passed, ", " Tests ", " ran. "]
        .iter()
        .any(|summary| String::from_utf8_lossy(&run.stdout).contains(summary));
    match silent.split_first() {
        Some((first, rest)) if !reached_end => {
            results.push(result(&first.name, Verdict::Failed, Some(ending)));
            results.extend(rest.iter().map(|test| result(&test.name, Verdict::NotRun, None)));
        }
        _ if all_passed && !run.end.is_success() => {
            results.push(result("(the program's end)", Verdict::Failed, Some(ending)));
        }
        _ => {}
    }
    results
}

/// The test's name, whether it passed, and any reason on the same line. The code under test may have left text
/// of its own at the start of the line.
fn verdict(framework: Framework, line: &str) -> Option<(&str, bool, &str)> {
    let after = |marks: [&str; 2]| {
        let (passed, rest) = [true, false]
            .into_iter()
            .zip(marks)
            .find_map(|(passed, mark)| Some((passed, line.rsplit_once(mark)?.1)))?;
        Some((rest.split([' ', ',']).next()?, passed, ""))
    };
    match framework {
        Framework::Plain => {
            after(["ok   ", "FAIL "]).filter(|found| found.0.starts_with("test_") && line.ends_with(found.0))
        }
        Framework::GoogleTest => {
            after(["[       OK ] ", "[  FAILED  ] "]).filter(|found| found.0.contains('.'))
        }
        Framework::Unity => {
            let passed = line.strip_suffix(":PASS").map(|start| (start, true, ""));
            let (start, passed, detail) =
                passed.or_else(|| line.split_once(":FAIL").map(|(start, _)| (start, false, line)))?;
            Some((start.rsplit(':').next()?, passed, detail))
        }
    }
}

/// The start of a long text.
pub fn excerpt(text: &str) -> String {
    const LINES: usize = 16;
    let mut lines: Vec<String> = text.trim().lines().map(|line| line.chars().take(300).collect()).collect();
    if lines.len() > LINES {
        let rest = lines.drain(LINES..).len();
        lines.push(format!("({rest} more lines)"));
    }
    lines.join("\n")
}
