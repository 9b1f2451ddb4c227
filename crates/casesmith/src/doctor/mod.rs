//! `casesmith doctor`: what is installed, and how to get the rest.

#[cfg(feature = "c")]
mod c;
#[cfg(feature = "py")]
mod py;

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::Host;
use crate::options::{Format, print_json};
use crate::outcome::Outcome;
use crate::streams;

#[derive(Args)]
#[command(after_help = "\
Examples:
  casesmith doctor
  casesmith doctor --python .venv/bin/python --format json

The status is 0 even if something is missing, since neither job needs the other's parts.")]
pub struct Arguments {
    /// The interpreter whose tools to list [default: the one casesmith is installed in, else python3]
    #[arg(long, value_name = "EXE")]
    python: Option<PathBuf>,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Section {
    title: &'static str,
    parts: Vec<Part>,
}

#[derive(Serialize)]
struct Part {
    name: String,
    found: bool,
    /// Its version and place, or how to get it.
    detail: String,
}

impl Part {
    fn new(name: impl Into<String>, state: Result<String, String>) -> Self {
        Self { name: name.into(), found: state.is_ok(), detail: state.unwrap_or_else(|advice| advice) }
    }
}

pub fn run(arguments: &Arguments, host: &Host) -> anyhow::Result<Outcome> {
    let mut sections: Vec<Section> = Vec::new();
    #[cfg(feature = "py")]
    sections.extend(py::sections(arguments.python.as_deref(), host)?);
    #[cfg(feature = "c")]
    sections.extend(c::sections(host));
    let version = env!("CARGO_PKG_VERSION");
    if arguments.format == Format::Json {
        print_json(&serde_json::json!({"version": version, "sections": sections}))?;
        return Ok(Outcome::NothingFound);
    }
    let mut out = streams::stdout();
    writeln!(out, "casesmith {version}")?;
    for Section { title, parts } in sections {
        writeln!(out, "\n{title}")?;
        for Part { name, found, detail } in parts {
            writeln!(out, "  {:8} {name:12} {detail}", if found { "ok" } else { "missing" })?;
        }
    }
    Ok(Outcome::NothingFound)
}
