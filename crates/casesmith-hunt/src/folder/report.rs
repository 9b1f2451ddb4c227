//! `report.md`: a finding, ready to paste into a tracker.

use serde::{Deserialize, Serialize};

use super::Finding;
use crate::text::{code_block, code_span, python_literal, visible};

const VERSIONS: &str = "## Versions";
const LONGEST_CASE_IN_A_TITLE: usize = 40;

/// How a person would meet a finding, at the tool's own command line. See `command_lines.py`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// One for each tool, and none for a tool that has no command line.
    pub commands: Vec<String>,
    /// What the command printed, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub printed: Option<String>,
    /// A run in which the tool checked its output, and so left the file alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safety_check: Option<Transcript>,
}

impl Account {
    pub(super) fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transcript {
    pub command: String,
    pub printed: String,
}

pub fn markdown(finding: &Finding) -> String {
    let mut parts = vec![format!("# {}", title(finding))];
    parts.extend(input(finding));
    parts.extend(what_happens(finding));
    let versions = finding
        .versions
        .iter()
        .map(|(name, version)| format!("- {}", code_span(&format!("{name} {version}"))));
    parts.push(VERSIONS.to_owned());
    parts.extend(finding.releases.iter().map(|releases| visible(&releases.to_string())));
    parts.push(versions.collect::<Vec<_>>().join("\n"));
    let script = code_block("python", &finding.repro);
    parts.push(format!("<details><summary>A script that reproduces it</summary>\n\n{script}\n\n</details>"));
    parts.push(format!(
        "Found by casesmith {}, as {}.\n",
        env!("CARGO_PKG_VERSION"),
        code_span(&finding.signature)
    ));
    parts.join("\n\n")
}

/// A report, which the user may have edited, with a new sentence on releases in place of the old.
pub fn with_releases(report: &str, old: Option<&str>, new: &str) -> String {
    let (heading, new) = (format!("\n{VERSIONS}\n\n"), visible(new));
    match old.map(visible) {
        Some(old) if report.contains(&old) => report.replacen(&old, &new, 1),
        _ if report.contains(&heading) => report.replacen(&heading, &format!("{heading}{new}\n\n"), 1),
        _ => format!("{report}\n{new}\n"),
    }
}

fn title(finding: &Finding) -> String {
    let shape = finding.signature.split_once(": ").map_or("", |(_, shape)| shape);
    if finding.spec.is_a_difference() {
        return code_span(finding.summary.trim_start_matches("shows that "));
    }
    let bug = match shape.strip_prefix("needs ") {
        Some(oddity) => format!(" that has {oddity}"),
        None if finding.property == "hang" => String::new(),
        None => format!(": {}", code_span(shape)),
    };
    let case = plain_text(finding)
        .map(str::trim)
        .filter(|text| text.len() <= LONGEST_CASE_IN_A_TITLE && !text.contains('\n'));
    let case = case.map(|case| format!(", on {}", code_span(case))).unwrap_or_default();
    // The ending only keeps a command apart from the built-in tool of its name.
    let tool = finding.tool.strip_suffix("-command").unwrap_or(&finding.tool);
    format!("{} {}{}{case}", code_span(tool), finding.summary, visible(&bug))
}

/// A tracker would show any other case wrongly, or strip it.
fn plain_text(finding: &Finding) -> Option<&str> {
    let is_plain =
        |line: &str| line.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !line.ends_with(' ');
    str::from_utf8(&finding.case)
        .ok()
        .filter(|text| !text.trim().is_empty() && text.split('\n').all(is_plain))
}

fn input(finding: &Finding) -> Vec<String> {
    let mut parts = vec!["## Input".to_owned()];
    let plain = plain_text(finding);
    parts.extend(plain.map(|text| code_block("python", text)));
    if !finding.files.is_empty() {
        parts.push("It starts with `case.py`, and each `# ---- file:` line starts another file.".to_owned());
    }
    if plain.is_none_or(|text| !text.ends_with('\n') || text.ends_with("\n\n") || text.starts_with('\n')) {
        parts.push(format!("Byte for byte: {}", code_span(&python_literal(&finding.case))));
    }
    parts.extend(finding.oddity().map(|oddity| format!("It needs {oddity}.")));
    if !finding.reduced {
        parts.push(
            "This case is not fully reduced: time ran out first, so a smaller one may show the bug too."
                .to_owned(),
        );
    }
    parts
}

fn what_happens(finding: &Finding) -> Vec<String> {
    let Account { commands, printed, safety_check } = &finding.account;
    let mut parts = vec!["## What happens".to_owned()];
    let console = |command: &str, printed: &str| code_block("console", &format!("$ {command}\n{printed}"));
    let language = if finding.detail.contains("\n+++ ") { "diff" } else { "text" };
    match (&commands[..], printed) {
        ([command], Some(printed)) => {
            parts.push(console(command, printed));
            // Some tools catch their own crash, and print little of it.
            if finding.detail.contains("Traceback") && !printed.contains("Traceback") {
                parts.push(format!(
                    "<details><summary>The traceback</summary>\n\n{}\n\n</details>",
                    code_block("text", &finding.detail)
                ));
            }
        }
        ([], _) => {
            let options = finding.setup.options.iter().filter(|(name, _)| *name != "change");
            let options: Vec<_> =
                options.map(|(name, value)| code_span(&format!("{name}={value}"))).collect();
            parts.extend((!options.is_empty()).then(|| format!("Options: {}", options.join(", "))));
            parts.push(code_block(language, &finding.detail));
        }
        _ => parts.extend([code_block("sh", &commands.join("\n")), code_block(language, &finding.detail)]),
    }
    parts.extend(
        finding.setup.then.iter().map(|then| format!("It alternates with {}.", code_span(&then.name))),
    );
    if let Some(Transcript { command, printed }) = safety_check {
        parts
            .push("The tool's own safety check catches this, and then leaves the file as it was:".to_owned());
        parts.push(console(command, printed));
    }
    parts
}
