//! Runs `probes.c` in the model and against this machine's C library, and compares what each probe saw.
//!
//! Symbolic inputs check every fork of the model, with several inputs for each. Concrete ones check the edges
//! that short symbolic inputs can't reach.

mod bench;
mod posix;
mod rows;

use bench::{Bench, Inputs};
use rand::{Rng, SeedableRng};

fn floats() -> Vec<f64> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let edges = [
        0.0,
        0.5,
        1.5,
        2.5,
        0.1,
        1e-4,
        9.9995e-5,
        999_999.5,
        1e15,
        1e21,
        5e-324,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ];
    let any = (0..60).map(|index| {
        if index % 2 == 0 { f64::from_bits(random.random()) } else { random.random_range(0.0..300.0) }
    });
    edges.into_iter().chain(any).flat_map(|value| [value, -value]).collect()
}

#[test]
fn strings_agree() {
    let Some(bench) = Bench::get() else { return };
    for probe in [
        "lengths",
        "comparisons",
        "copies",
        "duplicates",
        "characters",
        "sets",
        "substrings",
        "tokens",
        "fields",
        "sorting",
    ] {
        bench.check(probe, [Inputs::symbolic(4, 2, 0..=5)]);
    }
}

#[test]
fn every_character_is_classified_alike() {
    let Some(bench) = Bench::get() else { return };
    bench.check(
        "classes",
        (-128..=255).map(|c| Inputs::concrete("", c)).chain([Inputs::symbolic(0, 0, -128..=255)]),
    );
}

#[test]
fn integers_are_read_alike() {
    let Some(bench) = Bench::get() else { return };
    let edges = [
        "9223372036854775807",
        "9223372036854775808",
        "-9223372036854775808",
        "-9223372036854775809",
        "18446744073709551615",
        "18446744073709551616",
        "-18446744073709551615",
        "-18446744073709551616",
        "0xffffffffffffffff",
        "0x10000000000000000",
        "000000000000000000000000000000012",
        "99999999999999999999999999999999999999999",
        "zZ9",
        "4294967297",
    ];
    for probe in ["strtol", "strtoul"] {
        let bases = [0, 1, 2, 8, 10, 16, 36, 37];
        bench.check(probe, bases.map(|base| Inputs::symbolic(4, 0, base..=base)));
        bench.check(probe, edges.iter().flat_map(|text| bases.map(|base| Inputs::concrete(text, base))));
    }
    bench.check("strtol", [Inputs::symbolic(20, 0, 10..=10)]);
}

#[test]
fn floats_are_read_alike() {
    let Some(bench) = Bench::get() else { return };
    let edges = [
        "1e308",
        "1.8e308",
        "1e-307",
        "1e-320",
        "1e-999",
        "0e999999999999",
        "1e99999999999",
        "-InFinity",
        "infinit",
        "nan(a_1)x",
        "nan(",
        "0x1.8p1",
        "0x.p1",
        "0x1p-1080",
        "0x1p-1070",
        "0x1.00001p-1070",
        "0X1.fffffffffffff8P0",
        "9007199254740993",
        "3.4028236e38",
        "1e23",
        "0.1234567890123456789012345678901234567890123456789",
        "0x123456789abcdef0123456789abcdef012345p-3",
    ];
    let printed = floats().into_iter().map(|value| format!("{value:e}"));
    let texts: Vec<String> = edges.map(str::to_owned).into_iter().chain(printed).collect();
    bench.check("strtod", [Inputs::symbolic(6, 0, 0..=0)]);
    bench.check("other_floats", [Inputs::symbolic(3, 0, 0..=0)]);
    for probe in ["strtod", "other_floats"] {
        bench.check(probe, texts.iter().map(|text| Inputs::concrete(text, 0)));
    }
}

#[test]
fn sscanf_agrees() {
    let Some(bench) = Bench::get() else { return };
    for (probe, length) in [("scan_numbers", 6), ("scan_text", 7), ("scan_float", 4)] {
        bench.check(probe, [Inputs::symbolic(length, 0, 0..=0)]);
    }
}

#[test]
fn printf_agrees() {
    let Some(bench) = Bench::get() else { return };
    for probe in ["print_signed", "print_unsigned", "count_only"] {
        let edges = [0, 1, -1, 9, 10, 255, i32::MIN.into(), i32::MAX.into(), i64::MIN, i64::MAX]
            .map(|n| Inputs::concrete("abc", n));
        bench.check(probe, edges.into_iter().chain([Inputs::symbolic(3, 2, -1200..=70_000)]));
    }
    for probe in ["print_text", "print_list"] {
        bench.check(probe, [Inputs::symbolic(3, 2, 0..=11)]);
    }
    bench.check(
        "print_floats",
        floats().into_iter().map(|value| Inputs::concrete("", value.to_bits() as i64)),
    );
}

#[test]
fn arithmetic_agrees() {
    let Some(bench) = Bench::get() else { return };
    bench.check("integers", [Inputs::symbolic(0, 0, -70_000..=70_000)]);
    let pairs = |step| {
        let floats = floats().into_iter().step_by(step);
        floats.flat_map(|x| ["3", "-0.75"].map(|y| Inputs::concrete(y, x.to_bits() as i64)))
    };
    for probe in ["math_float", "math_double"] {
        bench.check(probe, pairs(1));
    }
    for probe in
        ["math_long", "native_float", "native_double", "native_long", "complex_float", "complex_double"]
    {
        bench.check(probe, pairs(13));
    }
}

#[test]
fn temporary_files_agree() {
    let Some(bench) = Bench::get() else { return };
    bench.check("file_lines", [Inputs::symbolic(3, 0, 0..=4)]);
    bench.check("file_bytes", [Inputs::symbolic(3, 2, 0..=4)]);
    bench.check("file_fields", [Inputs::symbolic(4, 0, 0..=0)]);
}

#[test]
fn a_copy_that_overlaps_is_an_error() {
    let Some(bench) = Bench::get() else { return };
    let is_error = |distance| {
        let (paths, _) = bench.outcomes("overlap", &Inputs::concrete("abcd", distance));
        matches!(paths[0].end, crate::End::Error(_))
    };
    assert_eq!([1, 2, 3].map(is_error), [true, true, false]);
}

#[test]
fn a_comparison_can_be_held_to_its_sign() {
    let Some(bench) = Bench::get() else { return };
    let (paths, _) = bench.outcomes("order", &Inputs::symbolic(1, 1, 0..=2));
    let result = paths[0].after.object(paths[0].input(bench::OUT)).unwrap().term(0, 4);
    let portable = super::portable_comparison(&result).unwrap();
    let holds = |a: u8| portable.eval(&|var: crate::term::Var| [a, b'm', 1][var.id() as usize].into()) == 1;
    assert_eq!(b"klmno".map(holds), [false, true, true, true, false]);
    assert_eq!(super::portable_comparison(&result.mul(&result)), None);
}
