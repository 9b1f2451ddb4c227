//! A seeded fuzzer for parsers, which damages samples and breeds from inputs that ended in a new way.
//!
//! A test runs a fixed number of cases. `CASESMITH_FUZZ_SECONDS` makes it run for that much CPU time instead,
//! under caps on memory and on the time of one case, and `CASESMITH_FUZZ_SEED` changes the cases.

use std::collections::HashSet;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::long_run::LongRun;

const MOST_PARENTS: usize = 2000;
const LONGEST_PARENT: usize = 1 << 17;
const EXTREMES: &[&str] = &[
    "0",
    "-1",
    "255",
    "65536",
    "4294967296",
    "18446744073709551615",
    "340282366920938463463374607431768211456",
    "1e308",
    "\"",
    "\\",
    "\n",
    "\r",
    "\0",
    "é",
    "\u{feff}",
];

pub struct Fuzzer<'a> {
    /// Inputs that the parser reads.
    pub samples: &'a [&'a [u8]],
    /// Pieces of the format to put in.
    pub scraps: &'a [&'a str],
    /// How many cases a test runs.
    pub cases: u64,
}

/// One damaged sample.
#[derive(Clone)]
pub struct Input {
    /// Which sample it descends from.
    pub sample: usize,
    pub bytes: Vec<u8>,
}

impl Fuzzer<'_> {
    /// `parse` gives a few words on what it read, or the message that refuses the input.
    pub fn run(&self, mut parse: impl FnMut(&Input) -> Result<String, String>) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(setting("CASESMITH_FUZZ_SEED").unwrap_or(1));
        let mut long_run = setting("CASESMITH_FUZZ_SECONDS").map(LongRun::start);
        let mut parents: Vec<_> =
            (0..).zip(self.samples).map(|(sample, bytes)| Input { sample, bytes: bytes.to_vec() }).collect();
        let (mut endings, mut cases, mut read) = (HashSet::new(), 0, 0);
        while long_run.as_ref().map_or(cases < self.cases, LongRun::has_time) {
            let among = if random.random() { self.samples.len() } else { parents.len() };
            let mut input = parents[random.random_range(0..among)].clone();
            for _ in 0..1 << random.random_range(0..6_u32).saturating_sub(2) {
                self.damage(&mut input.bytes, &mut random);
            }
            if let Some(long_run) = &mut long_run {
                long_run.begin(&input.bytes);
            }
            let ending = parse(&input);
            assert!(ending.as_ref().err().is_none_or(|message| !message.is_empty()), "a silent refusal");
            (cases, read) = (cases + 1, read + u64::from(ending.is_ok()));
            let has_room = parents.len() < MOST_PARENTS && input.bytes.len() <= LONGEST_PARENT;
            if has_room && endings.insert(gist(&ending.unwrap_or_else(|message| message))) {
                parents.push(input);
            }
        }
        let summary = format!("{cases} cases, {read} read, {} kinds of ending", endings.len());
        assert!(read > cases / 50 && cases - read > cases / 50, "the cases are one-sided: {summary}");
        if let Some(long_run) = long_run {
            long_run.finish(&summary);
        }
    }

    fn damage(&self, bytes: &mut Vec<u8>, random: &mut impl Rng) {
        let target = stretch(bytes, random);
        let donor = *self.samples.choose(random).expect("there is a sample");
        let scrap = self.scraps.choose(random).expect("there is a scrap").as_bytes();
        let new = match random.random_range(0..20) {
            0..2 => Vec::new(),
            2 => vec![random.random()],
            3 => scrap.repeat(1 << random.random_range(1..14)),
            4 if target.len() < 1000 => bytes[target.clone()].repeat(1 << random.random_range(1..9)),
            5..9 => EXTREMES[random.random_range(0..EXTREMES.len())].into(),
            9..14 => scrap.into(),
            _ => donor[stretch(donor, random)].into(),
        };
        let end = if random.random_ratio(1, 4) { target.start } else { target.end };
        bytes.splice(target.start..end, new);
    }
}

/// A word or number, a line, or a few bytes.
fn stretch(bytes: &[u8], random: &mut impl Rng) -> std::ops::Range<usize> {
    let at = random.random_range(0..=bytes.len());
    let ends: fn(&u8) -> bool = match random.random_range(0..8) {
        0 => |byte| *byte == b'\n',
        1 | 2 => return at..bytes.len().min(at + random.random_range(0..12)),
        _ => |byte| !byte.is_ascii_alphanumeric(),
    };
    let start = bytes[..at].iter().rposition(ends).map_or(0, |before| before + 1);
    let end = bytes[at..].iter().position(ends).map_or(bytes.len(), |after| at + after);
    start..end.max(bytes.len().min(start + 1))
}

/// A message without the numbers and quotations that make each one unique.
fn gist(message: &str) -> String {
    let unquoted = message.split(['`', '"']).step_by(2).flat_map(str::chars);
    unquoted.filter(char::is_ascii_alphabetic).take(120).collect()
}

fn setting(name: &str) -> Option<u64> {
    Some(std::env::var(name).ok()?.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}
