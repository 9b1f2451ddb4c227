//! The options that mean the same in every command.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::time::Duration;

use anyhow::Context;
use clap::{Args, ValueEnum};
use rand::TryRngCore;
use rand::rngs::OsRng;
use serde::Serialize;

use crate::streams;

/// How long a hunt lasts with neither `--time` nor `--count`.
pub const USUAL_HUNT_TIME: Duration = Duration::from_mins(10);

const MOST_JOBS: usize = 1024;
const LONGEST_TIME: Duration = Duration::from_hours(24 * 365);

#[derive(Args, Clone, Copy, Debug, Default)]
pub struct Jobs {
    /// How many things to do at once [default: all cores]
    #[arg(long, short, value_name = "N", value_parser = parse_jobs)]
    jobs: Option<NonZeroUsize>,
}

impl Jobs {
    pub fn count(self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// Writes the result of `--format json` to standard output.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = io::BufWriter::with_capacity(256 << 10, streams::stdout());
    serde_json::to_writer_pretty(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// Reads a length of time such as `90s`, `10m` or `1h30m`. A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, String> {
    let time = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    match time {
        Some(time) if time > LONGEST_TIME => Err("the longest time is one year".into()),
        Some(time) if !time.is_zero() => Ok(time),
        _ => Err("give a time above zero, such as 90s, 10m or 2h".into()),
    }
}

/// Reads `I/N`.
pub fn parse_shard(text: &str) -> Result<(u32, u32), &'static str> {
    let shard = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
    shard.filter(|(number, of)| (1..=*of).contains(number)).ok_or("give I/N with I from 1 to N, such as 2/4")
}

/// Short enough to type, and to survive a JSON reader that has only floats.
pub fn draw_seed() -> anyhow::Result<u64> {
    Ok(OsRng.try_next_u32().context("cannot draw a seed; give --seed")?.into())
}

fn parse_jobs(text: &str) -> Result<NonZeroUsize, String> {
    let jobs = text.parse::<NonZeroUsize>().ok().filter(|jobs| jobs.get() <= MOST_JOBS);
    jobs.ok_or_else(|| format!("give a number from 1 to {MOST_JOBS}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_units_or_bare_seconds() {
        for (text, millis) in [("90s", 90_000), ("10m", 600_000), ("1h30m", 5_400_000), ("1.5", 1_500)] {
            assert_eq!(parse_time(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn a_shard_must_be_one_of_its_set() {
        assert_eq!(parse_shard("2/4"), Ok((2, 4)));
        for text in ["0/4", "5/4", "1/0", "2", "a/b", "-1/2"] {
            assert!(parse_shard(text).is_err(), "{text}");
        }
    }

    #[test]
    fn impossible_times_and_job_counts_are_refused() {
        for text in ["0", "0s", "-1", "soon", "", "inf", "nan", "1e30", "500years"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
        for text in ["0", "-1", "two", "1025"] {
            assert!(parse_jobs(text).is_err(), "{text}");
        }
    }
}
