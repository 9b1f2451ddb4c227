//! Runs the probes of `posix.c`.

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::bench::{Bench, Inputs};

fn numbers(text: &str, numbers: impl IntoIterator<Item = i64>) -> impl Iterator<Item = Inputs> {
    numbers.into_iter().map(move |n| Inputs::concrete(text, n))
}

/// Of every size.
fn seeded(count: usize) -> Vec<i64> {
    let mut random = Random::seed_from_u64(0);
    (0..count).map(|_| random.random::<i64>() >> random.random_range(28..64)).chain([0, 1]).collect()
}

#[test]
fn the_rest_of_the_strings_agree() {
    let Some(bench) = Bench::get() else { return };
    bench.check("other_strings", [Inputs::symbolic(3, 1, 0..=4)]);
    bench.check("paths", [Inputs::symbolic(5, 0, 0..=0)]);
    bench.check("searches", [Inputs::symbolic(3, 1, 0..=1)]);
    bench.check("tables_alone", [Inputs::symbolic(3, 1, 0..=0)]);
    bench.check("suboptions", [Inputs::symbolic(4, 0, 0..=0)]);
    let patterns = ["a(b+)(x)?", "[", "A", "^b", "a{2", "."];
    bench.check("patterns", patterns.iter().flat_map(|pattern| numbers(pattern, [0, 2, 8])));
}

#[test]
fn the_rest_of_the_numbers_agree() {
    let Some(bench) = Bench::get() else { return };
    let texts = ["12", "-0x1f", "y", "1.5e3", "", "130"];
    bench.check(
        "other_numbers",
        texts.iter().cycle().zip(seeded(20)).map(|(text, n)| Inputs::concrete(text, n)),
    );
    bench.check("wide_numbers", texts.map(|text| Inputs::concrete(text, 0)));
    bench.check(
        "payloads",
        ["nan(0x12)", "-nan(7)", "nan(1x)", "nan()"].map(|text| Inputs::concrete(text, 0)),
    );
    bench.check("mappings", numbers("abcd", [0, 1, 3, 4, 5000]));
    bench.check("blocks", numbers("", [0, 4, 8, 24, 64]));
}

#[test]
fn the_rest_of_stdio_agrees() {
    let Some(bench) = Bench::get() else { return };
    bench.check("output", numbers("abcd", [0, 2, 1234]));
    bench.check("checked", numbers("ab\ncd", [1, 3, 30]));
    let texts = ["nax", "n", "-ix,y", "inx", "x", "1.5,2", "", "+"];
    bench.check("streams", texts.iter().flat_map(|text| numbers(text, [2, 7])));
}

#[test]
fn wide_characters_agree() {
    let Some(bench) = Bench::get() else { return };
    for probe in ["wide_searches", "wide_copies", "wide_output", "multibyte"] {
        bench.check(probe, [Inputs::symbolic(2, 2, 0..=3)]);
    }
    bench.check("wide_classes", numbers("", (-1..=130).chain([0xe9, 0x4e00])));
}

#[test]
fn what_is_run_natively_comes_back_whole() {
    let Some(bench) = Bench::get() else { return };
    bench.check("calendar", numbers("", seeded(20)).chain([Inputs::symbolic(0, 0, 0..=1 << 31)]));
    let addresses = ["1.2.3.4", "::1", "fe80::1:2", "1.2", "0:1:2:a:b:c", "x"];
    bench.check("addresses", addresses.iter().flat_map(|address| numbers(address, [4, 64])));
    bench.check("messages", numbers("", [0, 1, 2, 34, 9999]));
}

#[test]
fn options_are_scanned_alike() {
    const WORDS: [&str; 18] = [
        "-a",
        "-b",
        "-bx",
        "-ab",
        "-c",
        "-cy",
        "-z",
        "-",
        "--",
        "file",
        "x",
        "--alpha",
        "--al",
        "--also=1",
        "--color",
        "--bar",
        "-col=2",
        "--alpha=1",
    ];
    let Some(bench) = Bench::get() else { return };
    let mut random = Random::seed_from_u64(0);
    let line = |n: i64| {
        let words: Vec<_> =
            (0..random.random_range(0..6)).map(|_| *WORDS.choose(&mut random).unwrap()).collect();
        Inputs::concrete(&words.join(" "), n % 16)
    };
    bench.check("options_alone", (0..480).map(line));
}

#[test]
fn the_state_of_the_process_agrees() {
    let Some(bench) = Bench::get() else { return };
    bench
        .check("environment_alone", ["CASESMITH_A", "", "a=b"].iter().flat_map(|name| numbers(name, [0, 1])));
    bench.check("generators_alone", numbers("", seeded(8)));
    bench.check("signals_alone", numbers("", [0, 2, 6, 9, 15, 32, 40, 64, 65]));
    bench.check("locks_alone", numbers("", 0..=4));
    bench.check("threads_alone", numbers("", [0, 1, 2]));
    bench.check("locales_alone", numbers("a", [0]));
}
