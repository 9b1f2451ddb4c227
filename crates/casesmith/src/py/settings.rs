//! `[tool.casesmith]` in `pyproject.toml`. Each key stands for the flag of its name, so the two never part.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use casesmith_hunt::text::visible;
use casesmith_text::did_you_mean;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Command};
use toml::{Table, Value};

use crate::streams;

const FILE: &str = "pyproject.toml";
const ISOLATED: &str = "isolated";
/// It has a table of its own, since it takes other tools and writes another folder.
const DIFF: &str = "diff";
/// What the commands that try a hunt's findings again take from its settings.
const HOSTING: [&str; 4] = ["python", "timeout", "memory", "jobs"];
/// Giving one of the first keys on the command line sets all of the second aside.
const TOGETHER: [(&[&str], &[&str]); 2] =
    [(&["tools", "cmd"], &["tools", "cmd", "role", "crash"]), (&["time", "count"], &["time", "count"])];

pub fn add_flag(parser: Command) -> Command {
    let flag = Arg::new(ISOLATED)
        .long(ISOLATED)
        .action(ArgAction::SetTrue)
        .help("Take no settings from [tool.casesmith] in pyproject.toml");
    let add_to = |py: Command, name| py.mut_subcommand(name, |command| command.arg(flag.clone()));
    parser.mut_subcommand("py", |py| ["hunt", DIFF, "replay", "bisect"].into_iter().fold(py, add_to))
}

/// The command line with the flags that the settings stand for, as words and parsed.
pub fn applied(
    parser: Command,
    words: Vec<OsString>,
    matches: ArgMatches,
) -> Result<(Vec<OsString>, ArgMatches)> {
    let all = with_settings(parser.clone(), &words, &matches)?;
    if all == words {
        return Ok((words, matches));
    }
    let matches =
        parser.try_get_matches_from(&all).map_err(|error| anyhow!("in {FILE}: {}", reason_of(&error)))?;
    Ok((all, matches))
}

/// Without the usage, which would speak of a command line that the user never wrote.
fn reason_of(error: &clap::Error) -> String {
    let said = error.render().to_string();
    let reason = said.split("\n\nUsage:").next().and_then(|said| said.split("\n\nFor more").next());
    visible(reason.unwrap_or_default().trim_start_matches("error: "))
}

fn with_settings(mut parser: Command, words: &[OsString], matches: &ArgMatches) -> Result<Vec<OsString>> {
    let call = matches.subcommand_matches("py").and_then(ArgMatches::subcommand);
    let Some((name, given)) =
        call.filter(|(_, given)| matches!(given.try_get_one(ISOLATED), Ok(Some(false))))
    else {
        return Ok(words.to_vec());
    };
    let Some(mut table) = read(Path::new(FILE))? else {
        return tell_of_settings_above().map(|()| words.to_vec());
    };
    parser.build();
    let command = |name| parser.find_subcommand("py").and_then(|py| py.find_subcommand(name));
    let command = |name| command(name).context("the command is missing");
    let for_diff = match table.remove(DIFF) {
        Some(Value::Table(for_diff)) => for_diff,
        Some(_) => bail!("in {FILE}, tool.casesmith.{DIFF} must be a table"),
        None => Table::new(),
    };
    let for_hunt = settings_in(&table, "tool.casesmith", command("hunt")?)?;
    let for_diff = settings_in(&for_diff, "tool.casesmith.diff", command(DIFF)?)?;
    let mut settings = if name == DIFF { for_diff } else { for_hunt };
    let command = command(name)?;
    settings.retain(|setting| {
        let takes_it = command.get_arguments().any(|flag| flag.get_id() == setting.flag.get_id());
        let is_for_it =
            name == "hunt" || name == DIFF || (HOSTING.contains(&key_of(setting.flag)) && takes_it);
        is_for_it && !is_overruled(setting.flag, command, given)
    });
    if name != "hunt" && name != DIFF {
        // Of a hunt's interpreters, the first hosts the tools.
        for setting in &mut settings {
            setting.words.truncate(1);
        }
    }
    if !settings.is_empty() {
        let keys: Vec<&str> = settings.iter().map(|setting| key_of(setting.flag)).collect();
        writeln!(streams::stderr(), "note: from {FILE}: {}", keys.join(", "))?;
    }
    // The flag keeps the shards of a cluster from reading the file again.
    let added = settings.into_iter().flat_map(|setting| setting.words).chain([format!("--{ISOLATED}")]);
    let end = words.iter().position(|word| word == "--").unwrap_or(words.len());
    Ok([&words[..end], &added.map(OsString::from).collect::<Vec<_>>(), &words[end..]].concat())
}

struct Setting<'a> {
    flag: &'a Arg,
    words: Vec<String>,
}

fn read(path: &Path) -> Result<Option<Table>> {
    let bytes = match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        bytes => bytes.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let text = String::from_utf8_lossy(&bytes);
    // What is wrong in the rest of a project's file is not our business.
    if !text.contains("casesmith") {
        return Ok(None);
    }
    let mut all: Table = text.parse().with_context(|| format!("cannot read {}", path.display()))?;
    match all.get_mut("tool").and_then(|tools| tools.as_table_mut()?.remove("casesmith")) {
        Some(Value::Table(table)) => Ok(Some(table)),
        Some(_) => bail!("in {}, tool.casesmith must be a table", path.display()),
        None => Ok(None),
    }
}

/// Paths and commands in the settings start from their own folder, so they don't hold in one below it.
fn tell_of_settings_above() -> Result<()> {
    let Ok(here) = std::env::current_dir() else { return Ok(()) };
    let nearest = here.ancestors().map(|folder| folder.join(FILE)).find(|path| path.exists());
    if let Some(path) = nearest.filter(|path| matches!(read(path), Ok(Some(_)))) {
        let path = visible(&path.to_string_lossy());
        writeln!(streams::stderr(), "note: the settings in {path} hold only for a run in that folder")?;
    }
    Ok(())
}

fn key_of(flag: &Arg) -> &str {
    flag.get_long().unwrap_or(flag.get_id().as_str())
}

fn settings_in<'a>(table: &Table, heading: &str, command: &'a Command) -> Result<Vec<Setting<'a>>> {
    let flags = || {
        command
            .get_arguments()
            .filter(|flag| !flag.is_hide_set() && !["help", ISOLATED].contains(&key_of(flag)))
    };
    let setting = |(key, value): (&String, &Value)| {
        let Some(flag) = flags().find(|flag| key_of(flag) == key) else {
            let keys = flags().map(key_of).chain((command.get_name() != DIFF).then_some(DIFF));
            let mut hint = did_you_mean(key, keys);
            if hint.is_empty() {
                hint = format!("; the keys are the flags of `casesmith py {} --help`", command.get_name());
            }
            bail!("in {FILE}, [{heading}] has no key `{}`{hint}", visible(key));
        };
        let words = words_of(flag, value, command);
        Ok(Setting { flag, words: words.with_context(|| format!("in {FILE}, `{key}` of [{heading}]"))? })
    };
    table.iter().map(setting).collect()
}

fn words_of(flag: &Arg, value: &Value, command: &Command) -> Result<Vec<String>> {
    let key = key_of(flag);
    let values = match (flag.get_action(), value) {
        (ArgAction::SetTrue, Value::Boolean(is_on)) => return Ok(vec![format!("--{key}"); (*is_on).into()]),
        (ArgAction::SetTrue, _) => bail!("it takes true or false"),
        (ArgAction::Append, Value::Array(values)) => &values[..],
        (_, Value::Array(_)) => bail!("it takes one value, not a list"),
        (_, value) => std::slice::from_ref(value),
    };
    let word = |value: &Value| {
        let text = match value {
            Value::String(text) => text.clone(),
            Value::Float(_) if key == "target" => bail!("write the version in quotes, or 3.10 would be 3.1"),
            Value::Integer(_) | Value::Float(_) => value.to_string(),
            _ => bail!("it takes a string or a number, not a {}", value.type_str()),
        };
        let word = if flag.is_positional() { text } else { format!("--{key}={text}") };
        if let Err(error) = command.clone().try_get_matches_from([command.get_name(), &word]) {
            bail!("{}", reason_of(&error));
        }
        Ok(word)
    };
    values.iter().map(word).collect()
}

/// The command line wins over a setting, and over those that only make sense with that one.
fn is_overruled(flag: &Arg, command: &Command, given: &ArgMatches) -> bool {
    let is_given = |other: &&Arg| {
        let id = other.get_id().as_str();
        given.try_contains_id(id).is_ok() && given.value_source(id) == Some(ValueSource::CommandLine)
    };
    let excludes = |one: &Arg, other: &Arg| command.get_arg_conflicts_with(one).contains(&other);
    command.get_arguments().filter(is_given).any(|other| {
        let goes_with = |(first, second): &(&[&str], &[&str])| {
            first.contains(&key_of(other)) && second.contains(&key_of(flag))
        };
        other == flag || TOGETHER.iter().any(goes_with) || excludes(other, flag) || excludes(flag, other)
    })
}
