//! The built-in tools, and how any tool is named to a worker.

use std::path::{Path, PathBuf};

use casesmith_interp::Interpreter;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::text::file_name;
use crate::{Error, Result};

/// In the order in which they are shown. Each has an adapter of its name, with `_` for `-` and `.`.
const BUILT_IN: &[&str] = &[
    "black",
    "ruff-format",
    "yapf",
    "autopep8",
    "pyformat",
    "isort",
    "autoflake",
    "pyupgrade",
    "ruff-fix",
    "ast.unparse",
    "libcst",
    "parso",
    "lib2to3",
    "tokenize",
    "cpython",
    "ruff-check",
    "pyflakes",
    "flake8",
    "mccabe",
    "vulture",
    "pylint",
    "astroid",
    "mypy",
    "ty",
    "pyrefly",
    "basedpyright",
    "cython",
];

const DIFFERENCE: &str = "difference";
const HOSTILE: &str = "hostile";

macro_rules! modules {
    ($($name:ident)* ; $($hostile:ident)* ; $($adapter:ident)*) => {
        &[
            ("serve", modules!(@source "../", serve)),
            $((concat!("hunt.", stringify!($name)), modules!(@source "", $name)),)*
            $((concat!("hunt.hostile.", stringify!($hostile)), modules!(@source "hostile/", $hostile)),)*
            $((concat!("hunt.tools.", stringify!($adapter)), modules!(@source "tools/", $adapter)),)*
        ]
    };
    (@source $folder:literal, $name:ident) => {
        include_str!(concat!("../../../../python/casesmith/worker/hunt/", $folder, stringify!($name), ".py"))
    };
}

/// The Python side of the hunt, and then the adapters.
pub(super) const MODULES: &[(&str, &str)] = modules!(
    blame diagnostics feedback rewrites spare
    behaviour branches errors garbage judge meanings model outline properties rejection runner service shapes
    source standalone watchdog
    checkout confessions harness project
    command_lines differences layout side versions;
    deaths forks opcodes repro server symbols tidying trials;
    hostile
    astroid batches difference
    basedpyright checkers cython mypy_resident pyrefly shell ty
    ast_unparse autoflake autopep8 black command cpython execution flake8 function interpreters isort lib2to3 libcst
    mccabe mypy parso pyflakes pyformat pylint pyupgrade ruff ruff_check ruff_fix ruff_format tokenize
    vulture yapf
);

/// What a tool is for, which decides what is asked of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Changes the layout and keeps the meaning.
    Formatter,
    /// Changes the code.
    Fixer,
    Linter,
    Parser,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Formatter => "formatter",
            Self::Fixer => "fixer",
            Self::Linter => "linter",
            Self::Parser => "parser",
        }
    }
}

/// Enough to start a tool again, on another day.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub adapter: String,
    #[serde(default)]
    pub settings: Value,
}

impl ToolSpec {
    pub fn built_in() -> impl Iterator<Item = Self> {
        BUILT_IN.iter().map(|name| Self::plain(name))
    }

    pub(crate) fn plain(name: &str) -> Self {
        Self { name: name.to_owned(), adapter: name.replace(['-', '.'], "_"), settings: Value::Null }
    }

    /// The tools that a word on the command line stands for: a built-in tool, `ruff` for its three,
    /// `interpreters`, or `module:function`.
    pub fn named(word: &str, role: Option<Role>, interpreters: &[Interpreter]) -> Result<Vec<Self>> {
        if word.contains(':') {
            let inside = Path::new(word).strip_prefix(current_folder()?).ok().and_then(Path::to_str);
            let settings = json!({"path": inside.unwrap_or(word), "role": role});
            let name =
                file_name(&word.rsplit('/').next().unwrap_or(word).replace(".py:", ".").replace(':', "."));
            return Ok(vec![Self { name, adapter: "function".into(), settings }]);
        }
        match word.to_lowercase().as_str() {
            "ruff" => Ok(Self::built_in().filter(|tool| tool.name.starts_with("ruff-")).collect()),
            "unparse" => Ok(vec![Self::plain("ast.unparse")]),
            "interpreters" if interpreters.len() > 1 && !interpreters.iter().all(Interpreter::is_cpython) => {
                Err(Error::WrongCall(
                    "`interpreters` compares the syntax trees of CPython only: give --kind runnable for others"
                        .into(),
                ))
            }
            "interpreters" => match Self::interpreter_pairs(interpreters) {
                pairs if pairs.is_empty() => Err(Error::WrongCall(
                    "`interpreters` needs two versions of CPython, or 3.9: give --python for each".into(),
                )),
                pairs => Ok(pairs),
            },
            name if BUILT_IN.contains(&name) => Ok(vec![Self::plain(name)]),
            name => Err(Error::UnknownTool { name: word.to_owned(), hint: hint_for(name) }),
        }
    }

    /// A shell command, named after its script or else its program.
    pub fn command(command: &str, role: Option<Role>) -> Result<Self> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        let words =
            words.ok_or_else(|| Error::WrongCall("--cmd needs a command, with its quotes closed".into()))?;
        let stem =
            |word: &String| Path::new(word).file_stem().map(|stem| stem.to_string_lossy().into_owned());
        let is_launcher =
            |stem: &str| stem.starts_with("python") || ["sh", "bash", "env", "uvx"].contains(&stem);
        let stems = words
            .iter()
            .filter(|word| !word.starts_with('-') && !word.contains(['=', '{', ' ']))
            .filter_map(stem);
        let name = stems.into_iter().find(|stem| !is_launcher(stem)).unwrap_or_else(|| "command".into());
        let suffix = if BUILT_IN.contains(&name.as_str()) { "-command" } else { "" };
        let settings = json!({"command": command, "role": role});
        Ok(Self { name: file_name(&name) + suffix, adapter: "command".into(), settings })
    }

    /// The interpreter as it runs hostile programs, which may aim at the user's extension modules.
    pub fn hostile(modules: &[String]) -> Self {
        Self { name: "cpython".into(), adapter: HOSTILE.into(), settings: json!({"modules": modules}) }
    }

    pub fn is_hostile(&self) -> bool {
        self.adapter == HOSTILE
    }

    pub fn is_users(&self) -> bool {
        matches!(self.adapter.as_str(), "command" | "function")
    }

    pub fn is_a_pair(&self) -> bool {
        matches!(self.adapter.as_str(), "interpreters" | "execution" | DIFFERENCE)
    }

    /// The pair that `py diff` compares. Which interpreters have them is left to each run.
    pub fn difference(old: &Self, new: &Self) -> Self {
        let name = if old.name == new.name {
            format!("{}-diff", new.name)
        } else {
            format!("{}-vs-{}", old.name, new.name)
        };
        Self { name, adapter: DIFFERENCE.into(), settings: json!({"old": old, "new": new}) }
    }

    pub fn is_a_difference(&self) -> bool {
        self.adapter == DIFFERENCE
    }

    pub fn is_a_difference_of_users(&self) -> bool {
        self.is_a_difference() && self.in_scripts().is_users()
    }

    /// The tool that a `repro.py` runs: of a difference, only the new side.
    pub(crate) fn in_scripts(&self) -> Self {
        let new = self.settings.get("new").filter(|_| self.is_a_difference());
        new.and_then(|new| Self::deserialize(new).ok()).unwrap_or_else(|| self.clone())
    }

    pub(crate) fn needs_checkout(&self) -> bool {
        self.in_scripts().is_users() || self.settings["modules"].get(0).is_some()
    }

    /// Makes it a crash for the user's own tool to print something that one of these matches.
    pub fn crashes_on(&mut self, patterns: &[String]) {
        if self.is_users() && !patterns.is_empty() {
            self.settings["crash"] = json!(patterns);
        }
    }

    /// Whether a stored spec is this tool, in whichever checkout.
    pub(crate) fn is_same_as(&self, stored: &Self) -> bool {
        let mut stored = stored.clone();
        if let Some(settings) = stored.settings.as_object_mut() {
            settings.shift_remove("folder");
        }
        *self == stored
    }
}

pub(super) fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(crate::error::cannot("read", Path::new(".")))
}

fn hint_for(name: &str) -> String {
    let names = BUILT_IN.iter().chain(&["ruff", "interpreters"]);
    match casesmith_text::nearest(name, names.copied()) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("give module:function, --cmd, or one of {}, ruff, interpreters", BUILT_IN.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_has_an_adapter() {
        for tool in ToolSpec::built_in() {
            let module = format!("hunt.tools.{}", tool.adapter);
            assert!(MODULES.iter().any(|(name, _)| *name == module), "{module}");
        }
    }

    #[test]
    fn commands_are_named_after_their_script() {
        for (command, name) in [
            ("/usr/bin/python3 -I tools/tidy.py {}", "tidy"),
            ("A=1 python -m lint {}", "lint"),
            ("black -q {}", "black-command"),
            ("python -c 'import sys; pass' {}", "command"),
        ] {
            assert_eq!(ToolSpec::command(command, None).unwrap().name, name);
        }
    }
}
