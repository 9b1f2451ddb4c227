//! `report.md`: a finding, ready to paste into a tracker.

use super::Finding;
use crate::text::{code_block, code_span, python_literal};

pub fn markdown(finding: &Finding) -> String {
    let mut parts =
        vec![format!("# {} {}", code_span(&finding.tool), finding.summary), "## Input".to_owned()];
    // A tracker would show anything else wrongly, or strip it.
    let is_plain =
        |line: &str| line.bytes().all(|byte| (b' '..=b'~').contains(&byte)) && !line.ends_with(' ');
    let plain = str::from_utf8(&finding.case)
        .ok()
        .filter(|text| !text.trim().is_empty() && text.split('\n').all(is_plain));
    parts.extend(plain.map(|text| code_block("python", text)));
    if !finding.files.is_empty() {
        parts.push("It starts with `case.py`, and each `# ---- file:` line starts another file.".to_owned());
    }
    parts.push(format!("Byte for byte: {}", code_span(&python_literal(&finding.case))));
    parts.extend(finding.oddity().map(|oddity| format!("It needs {oddity}.")));
    let options = finding.setup.options.iter().map(|(name, value)| code_span(&format!("{name}={value}")));
    let then = finding.setup.then.iter().map(|then| format!("then {}", code_span(&then.name)));
    let options: Vec<String> = options.chain(then).collect();
    if !options.is_empty() {
        parts.push(format!("Options: {}", options.join(", ")));
    }
    let language = if finding.detail.contains("\n+++ ") { "diff" } else { "text" };
    parts.extend(["## What happens".to_owned(), code_block(language, &finding.detail)]);
    let versions = finding
        .versions
        .iter()
        .map(|(name, version)| format!("- {}", code_span(&format!("{name} {version}"))));
    parts.extend(["## Versions".to_owned(), versions.collect::<Vec<_>>().join("\n")]);
    let script = code_block("python", &finding.repro);
    parts.push(format!("<details><summary>A script that reproduces it</summary>\n\n{script}\n\n</details>"));
    parts.push(format!(
        "Found by casesmith {}, as {}.\n",
        env!("CARGO_PKG_VERSION"),
        code_span(&finding.signature)
    ));
    parts.join("\n\n")
}
