//! A hunt's findings, as a page and as checks.

use std::collections::BTreeSet;
use std::iter::once;

use anyhow::Result;
use casesmith_hunt::text::python_literal;
use casesmith_hunt::{Cause, Finding, Findings};
use minijinja::{Value, context};

use crate::checks::{Check, Place, Problem, Rule, Suite};
use crate::plot::{self, Plot};
use crate::template::render;
use crate::{Results, Section};

const DESCRIPTION: &str = "casesmith found a Python program on which the tool breaks one of its promises.";
const HELP: &str = "The location is the reduced program. Beside it, `repro.py` fails for as long as the bug is \
    there, and `report.md` is a bug report. `casesmith py replay` checks every finding of the folder again.";

impl Results for Findings {
    fn section(&self) -> Result<Section> {
        let causes = self.causes();
        let tools = tool_names(self).map(|name| {
            let state = self.state.tools.get(name);
            let has =
                |cause: &&Cause| once(&cause.finding).chain(&cause.also).any(|finding| finding.tool == name);
            context! {
                name,
                programs => state.map_or(0, |state| state.programs),
                versions => state.map(|state| &state.versions),
                reach => state.map(|state| &state.reach),
                findings => causes.iter().filter(has).count(),
                first => causes.iter().position(|cause| has(&cause)),
            }
        });
        let times: Vec<_> = causes.iter().map(|cause| cause.finding.found_after).collect();
        let values = context! {
            tools => tools.collect::<Value>(),
            titles => causes.iter().map(|cause| title(cause.finding)).collect::<Value>(),
            findings => causes.iter().enumerate().map(card).collect::<Value>(),
            programs => self.state.programs(),
            waiting => self.state.waiting(),
            time => plot::duration(self.state.seconds),
            plot => Value::from_serialize(Plot::new(&times, self.state.seconds)),
        };
        Ok(Section { title: "Findings of a hunt".into(), body: render("hunt", values)? })
    }

    fn suites(&self) -> Vec<Suite> {
        let suite = |name: &str| {
            let mut checks: Vec<_> =
                self.findings.iter().filter(|finding| finding.tool == name).map(check).collect();
            let state = self.state.tools.get(name);
            let undone = match state.map_or((0, 0), |state| (state.programs, state.waiting())) {
                (_, waiting @ 1..) => Some(format!("failures that wait to be reduced: {waiting}")),
                (0, _) => Some("no program was checked".to_owned()),
                _ => None,
            };
            checks.extend(undone.map(|reason| Check::skipped("unfinished", reason)));
            if checks.is_empty() {
                checks.push(Check { name: "no findings".into(), ..Check::default() });
            }
            Suite { name: name.to_owned(), checks }
        };
        tool_names(self).map(suite).collect()
    }
}

/// Those with the most plausible findings first.
fn tool_names(hunt: &Findings) -> impl Iterator<Item = &str> {
    let mut seen = BTreeSet::new();
    let names = hunt.findings.iter().map(|finding| &finding.tool).chain(hunt.state.tools.keys());
    names.map(String::as_str).filter(move |name| seen.insert(*name))
}

fn title(finding: &Finding) -> String {
    format!("{} {}", finding.tool, finding.summary)
}

fn check(finding: &Finding) -> Check {
    let needs = finding.oddity().map(|oddity| format!(" (needs {oddity})")).unwrap_or_default();
    let problem = Problem {
        rule: Rule {
            id: format!("{}/{}", finding.tool, finding.property),
            summary: title(finding),
            description: DESCRIPTION,
            help: HELP,
        },
        is_in_a_source: false,
        identity: format!("{}: {}", finding.tool, finding.signature),
        message: format!("{}: {}{needs}", title(finding), python_literal(&finding.case)),
        detail: finding.detail.clone(),
        places: vec![Place {
            file: finding.case_path().to_string_lossy().into_owned(),
            line: 1,
            function: None,
        }],
    };
    Check { name: finding.signature.clone(), problem: Some(problem), skipped: None }
}

fn card((number, Cause { finding, also }): (usize, &Cause)) -> Value {
    let is_diff = finding.detail.contains("\n+++ ");
    let detail = finding.detail.lines().map(|text| {
        let change = match text.as_bytes() {
            [b'+', ..] if is_diff && !text.starts_with("+++ ") => "added",
            [b'-', ..] if is_diff && !text.starts_with("--- ") => "removed",
            _ => "",
        };
        context! { text, change }
    });
    context! {
        number,
        oddity => finding.oddity().map(|oddity| oddity.to_string()),
        is_plain => finding.remoteness().0 == 0,
        also => also.iter().map(|other| other.tool.as_str()).collect::<Value>(),
        record => Value::from_serialize(finding),
        size => finding.case.len(),
        literal => python_literal(&finding.case),
        pieces => pieces(&finding.case).into_iter().map(|(text, is_mark)| context! { text, is_mark }).collect::<Value>(),
        detail => detail.collect::<Value>(),
        repro => finding.repro,
    }
}

/// A case in pieces: its own text, and (`true`) marks that stand for what can't be seen.
fn pieces(case: &[u8]) -> Vec<(String, bool)> {
    let mut pieces: Vec<(String, bool)> = Vec::new();
    let mut add = |text: &str, is_mark| match pieces.last_mut() {
        Some(last) if last.1 == is_mark => last.0.push_str(text),
        _ => pieces.push((text.to_owned(), is_mark)),
    };
    for chunk in case.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                ' ' => add("·", true),
                '\n' => add("↵\n", true),
                '\t' | '\r' => add(&character.escape_default().to_string(), true),
                '\x0c' => add("\\f", true),
                _ if character.is_ascii_graphic()
                    || (character.is_alphanumeric() && !is_filler(character)) =>
                {
                    add(character.encode_utf8(&mut [0; 4]), false);
                }
                _ => add(&format!("‹U+{:04X}›", u32::from(character)), true),
            }
        }
        chunk.invalid().iter().for_each(|byte| add(&format!("\\x{byte:02x}"), true));
    }
    pieces
}

/// Hangul's fillers are letters, and so legal in a name, but are drawn as nothing.
fn is_filler(character: char) -> bool {
    matches!(character, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}')
}

#[cfg(test)]
mod tests {
    #[test]
    fn whatever_cannot_be_seen_gets_a_mark() {
        let pieces = super::pieces(b"\xef\xbb\xbfif \xc3\xa9:\t\x0c\r\n\xff#");
        let expected = [
            ("‹U+FEFF›", true),
            ("if", false),
            ("·", true),
            ("é:", false),
            ("\\t\\f\\r↵\n\\xff", true),
            ("#", false),
        ];
        assert_eq!(pieces, expected.map(|(text, is_mark)| (text.to_owned(), is_mark)));
    }
}
