//! What the Python half needs.

use std::path::Path;

use casesmith_hunt::Error;
use casesmith_interp::Interpreter;
use casesmith_pygen::Version;

use super::{Part, Section};
use crate::Host;
use crate::options::Jobs;

pub fn sections(named: Option<&Path>, host: &Host) -> anyhow::Result<Vec<Section>> {
    let python = match Interpreter::chosen(named, host.python.as_deref()) {
        Err(error) if named.is_some() => return Err(error.into()),
        chosen => chosen.map_err(|error| format!("{error}; install Python 3.8 or newer, or give --python")),
    };
    let describe = |python: &Interpreter| format!("{python} ({})", python.path.display());
    let targets = Version::all().map(|version| {
        let found = python
            .clone()
            .ok()
            .filter(|python| python.version == version)
            .or_else(|| Interpreter::find(version).ok());
        let advice = || format!("for --target {version} only: uv python install {version}");
        Part::new(format!("python{version}"), found.as_ref().map(describe).ok_or_else(advice))
    });
    let own = Part::new("interpreter", python.as_ref().map(describe).map_err(String::clone));
    let mut sections =
        vec![Section { title: "Python, for `py gen`", parts: std::iter::once(own).chain(targets).collect() }];
    if let Ok(python) = &python {
        sections.push(Section { title: "Tools, for `py hunt`", parts: tools(python)? });
    }
    Ok(sections)
}

fn tools(python: &Interpreter) -> anyhow::Result<Vec<Part>> {
    let parts =
        casesmith_hunt::survey(python, Jobs::default().count())?.into_iter().map(|(name, versions)| {
            let package = if name.starts_with("ruff-") { "ruff" } else { &name };
            let state = match versions {
                Ok(versions) => {
                    let own = versions.iter().find(|(part, _)| part.eq_ignore_ascii_case(package));
                    Ok(own.map_or_else(|| format!("part of {python}"), |(_, version)| version.clone()))
                }
                Err(Error::NotInstalled { .. }) => Err(match package {
                    "lib2to3" => "part of Python 3.12 and older: give one with --python".to_owned(),
                    "ast.unparse" => "part of Python 3.9 and newer: give one with --python".to_owned(),
                    "cpython" => "give a CPython with --python".to_owned(),
                    _ => format!("{} -m pip install {package}", python.path.display()),
                }),
                Err(error) => Err(error.to_string()),
            };
            Part::new(name, state)
        });
    Ok(parts.collect())
}
