//! `--cluster`: runs a command's shards on Dask, and merges the folders that come back.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use casesmith_process::{Fault, Limits, Session};
use clap::{Arg, ArgMatches};

use crate::Host;
use crate::options::USUAL_HUNT_TIME;
use crate::signals::stop_on_signals;
use crate::streams;

const CLIENT: &str = include_str!("../../../python/casesmith/_cluster.py");
const SHARD: &str = include_str!("../../../python/casesmith/_cluster_shard.py");
/// Flags that concern the whole run, and so go to the merge instead of the shards.
const FOR_THE_MERGE: [&str; 3] = ["out", "format", "baseline"];

/// Gives the flag to the commands that can be sharded.
pub fn add_flag(command: clap::Command) -> clap::Command {
    let can_be_sharded = command.get_arguments().any(|argument| argument.get_id() == "shard");
    let flag = Arg::new("cluster")
        .long("cluster")
        .value_name("ADDRESS")
        .conflicts_with("shard")
        .help("Run a shard on each thread of this Dask cluster, and merge them into --out");
    if can_be_sharded { command.arg(flag) } else { command.mut_subcommands(add_flag) }
}

/// A call with `--cluster`.
pub struct Call<'a> {
    address: &'a str,
    /// `py` or `c`.
    half: &'a str,
    flags: &'a ArgMatches,
}

impl<'a> Call<'a> {
    pub fn of(matches: &'a ArgMatches) -> Option<Self> {
        let (half, command) = matches.subcommand()?;
        let (_, flags) = command.subcommand()?;
        Some(Self { address: flags.try_get_one::<String>("cluster").ok()??, half, flags })
    }

    /// Runs the shards of the command line `words`, then has `dispatch` run the command that merges them.
    pub fn run<T>(
        &self,
        words: &[OsString],
        host: &Host,
        dispatch: impl FnOnce(Vec<OsString>) -> Result<T>,
    ) -> Result<T> {
        let out = self.value("out").context("--cluster needs --out, for the folders of the shards")?;
        // It lies in the user's folder, so that what has arrived outlasts a kill.
        let arrivals = std::fs::create_dir_all(&out)
            .and_then(|()| tempfile::Builder::new().prefix(".shards-").tempdir_in(&out))
            .with_context(|| format!("cannot write in {}", out.display()))?
            .keep();
        let ended = self.run_shards(words, &arrivals, host);
        let folders = folders_in(&arrivals)?;
        // A hunt's findings count even when a shard fails. Half a suite doesn't.
        if folders.is_empty() || (ended.is_err() && self.half != "py") {
            std::fs::remove_dir_all(&arrivals)?;
            ended?;
            bail!("stopped before any shard had sent its folder");
        }
        let mut merge: Vec<OsString> = ["casesmith", self.half, "merge"].map(Into::into).into();
        for (name, value) in FOR_THE_MERGE.into_iter().filter_map(|name| Some((name, self.value(name)?))) {
            merge.push([OsString::from(format!("--{name}=")), value].into_iter().collect());
        }
        let is_given = |switch: &&str| matches!(self.flags.try_get_one(switch), Ok(Some(true)));
        merge.extend(
            ["force", "fresh"].into_iter().filter(is_given).map(|switch| format!("--{switch}").into()),
        );
        merge.push("--".into());
        merge.extend(folders.into_iter().map(PathBuf::into_os_string));
        let merged =
            dispatch(merge).with_context(|| format!("the shards are kept in {}", arrivals.display()))?;
        std::fs::remove_dir_all(&arrivals)?;
        ended.map(|()| merged)
    }

    fn value(&self, name: &str) -> Option<OsString> {
        self.flags.try_get_raw(name).ok()??.next_back().map(Into::into)
    }

    /// How long a hunt lasts that no count ends.
    fn time_of_open_hunt(&self) -> Option<Duration> {
        let time = self.flags.try_get_one::<Duration>("time").ok().flatten().copied();
        (self.half == "py" && self.value("count").is_none()).then(|| time.unwrap_or(USUAL_HUNT_TIME))
    }

    fn run_shards(&self, words: &[OsString], arrivals: &Path, host: &Host) -> Result<()> {
        let mut words = without_flags(&words[1..], &["cluster", "baseline"]);
        if self.value("seed").is_none() {
            let seed = crate::options::draw_seed()?;
            writeln!(streams::stderr(), "seed {seed}")?;
            words.insert(2, format!("--seed={seed}").into());
        }
        let stop = stop_on_signals()?;
        let mut command = Command::new(host.python.as_deref().unwrap_or(Path::new("python3")));
        // With -c alone, a file of the user's could stand in for a module.
        let program = format!("import sys; sys.path = [p for p in sys.path if p]\n{CLIENT}");
        command.args(["-u", "-c", &program, SHARD, self.address]).arg(arrivals);
        command.arg(self.time_of_open_hunt().unwrap_or_default().as_secs_f64().to_string()).args(words);
        let mut client = Session::spawn(&mut command, &Limits::default())?;
        while !stop.load(Ordering::Relaxed) {
            match client.read_line(Some(Instant::now() + Duration::from_millis(200))) {
                Ok(news) => streams::stderr().write_all(&news)?,
                Err(Fault::Late) => {}
                Err(Fault::Ended(end)) if end.is_success() => return Ok(()),
                Err(fault) => match client.stderr().rsplit_once("casesmith: ") {
                    Some((_, reason)) => bail!("{}", reason.trim_end()),
                    None => bail!("the Dask client {fault}\n{}", client.stderr().trim_end()),
                },
            }
        }
        ensure!(self.half == "py", "stopped before every shard was done, so the suite is as it was");
        Ok(())
    }
}

fn folders_in(arrivals: &Path) -> io::Result<Vec<PathBuf>> {
    let entries: Vec<_> = std::fs::read_dir(arrivals)?.collect::<Result<_, _>>()?;
    let whole = entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut folders: Vec<_> = whole.map(std::fs::DirEntry::path).collect();
    folders.sort();
    Ok(folders)
}

/// A command line without some flags that take a value.
fn without_flags(words: &[OsString], names: &[&str]) -> Vec<OsString> {
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        match text.strip_prefix("--") {
            Some("") => kept.extend(std::iter::once(word).chain(words.by_ref()).cloned()),
            Some(name) if names.contains(&name) => drop(words.next()),
            Some(flag) if flag.split_once('=').is_some_and(|(name, _)| names.contains(&name)) => {}
            _ => kept.push(word.clone()),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_dropped_in_both_spellings_but_not_from_the_compilers() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let kept =
            without_flags(&words("c gen --cluster a f.c --cluster=b --seed 1 -- --cluster c"), &["cluster"]);
        assert_eq!(kept, words("c gen f.c --seed 1 -- --cluster c"));
    }
}
