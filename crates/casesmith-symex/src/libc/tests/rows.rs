//! Checks the table of rows itself.

use std::collections::BTreeSet;

use super::bench::Bench;
use crate::libc::row::rows;
use crate::libc::{Handling, LibcSpec, Library, Parameter, Reach};

fn specs() -> Vec<LibcSpec> {
    rows().flat_map(|(row, library)| row.specs(library).expect("a signature has an unknown word")).collect()
}

#[test]
fn no_name_has_two_rows() {
    let mut seen = BTreeSet::new();
    let twice: Vec<_> =
        specs().into_iter().map(|spec| spec.name).filter(|name| !seen.insert(name.clone())).collect();
    assert_eq!(twice, [""; 0]);
}

#[test]
fn each_row_in_c_has_its_definition() {
    let libc = crate::Libc::new(&casesmith_testkit::zig_cc());
    let module = libc.written().as_ref().unwrap();
    let is_defined = |name: &str| {
        module.function_called(name).is_some_and(|function| module[function].body().is_some())
            || module.globals.iter().any(|global| global.name == name)
    };
    let needs_one = |spec: &LibcSpec| match spec.handling {
        Handling::Faked { is_real, .. } => is_real(&|name| ["setenv", "srand", "srand48"].contains(&name)),
        handling => matches!(handling, Handling::InC),
    };
    let missing: Vec<_> = specs()
        .into_iter()
        .filter(needs_one)
        .map(|spec| spec.name)
        .filter(|name| !is_defined(name))
        .collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn each_function_is_compared_with_glibc() {
    // These end the process or name files, and `tests/it/library.rs` or the suites of the command run them.
    const ELSEWHERE: &str = "abort exit _exit _Exit quick_exit atexit err errx verr verrx fopen remove";
    const AFTER_GLIBC_2_36: &str = "strlcpy strlcat";
    let Some(bench) = Bench::get() else { return };
    let probed: BTreeSet<_> = bench.probed().into_iter().map(|spec| spec.name.as_str()).collect();
    let is_excused = |name: &str| {
        let is_rare_width = ["f32", "f64", "f32x", "f64x", "f128"].iter().any(|width| name.ends_with(width));
        let is_long_complex =
            name.starts_with('c') && name.strip_suffix('l').is_some_and(|stem| probed.contains(stem));
        name.starts_with("__")
            || is_rare_width
            || is_long_complex
            || [ELSEWHERE, AFTER_GLIBC_2_36].join(" ").split(' ').any(|one| one == name)
    };
    let runs = |spec: &LibcSpec| matches!(spec.handling, Handling::Modelled(_) | Handling::InC);
    let names = specs().into_iter().filter(runs).map(|spec| spec.name);
    assert_eq!(
        names.filter(|name| !probed.contains(name.as_str()) && !is_excused(name)).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn the_names_that_headers_substitute_have_the_row_of_the_function() {
    let name = |name| LibcSpec::of(name).map(|spec| spec.name.as_str());
    let names = [
        "fseeko64",
        "__isoc99_sscanf",
        "__isoc23_strtol",
        "__memcpy_chk",
        "__fgets_unlocked_chk",
        "_IO_getc",
        "__open64_2",
        "strtod_l",
    ];
    assert_eq!(
        names.map(name),
        ["fseeko", "sscanf", "strtol", "memcpy", "fgets", "getc", "open", "strtod"].map(Some)
    );
    assert_eq!(["rand64", "log_l", "sensor_read", "__disable_irq"].map(name), [None; 4]);
    let snprintf = LibcSpec::of("snprintf").unwrap();
    assert_eq!(
        [0, 4, 5].map(|index| snprintf.parameter("__snprintf_chk", index)),
        [Parameter::Buffer, Parameter::Text, Parameter::Text].map(Some)
    );
}

#[test]
fn rows_say_what_can_do_harm_and_what_to_link() {
    let spec = |name| LibcSpec::of(name).unwrap();
    for name in [
        "fopen64",
        "remove",
        "unlinkat",
        "system",
        "kill",
        "chmod",
        "connect",
        "open64",
        "syscall",
        "mkstemp64",
        "execvp",
        "freopen",
    ] {
        assert_eq!(spec(name).reach, Reach::Harms, "{name}");
    }
    let reaches = ["strlen", "tsearch", "localtime", "getenv", "stat64"].map(|name| spec(name).reach);
    assert_eq!(reaches, [Reach::Process, Reach::Process, Reach::TimeZone, Reach::Observes, Reach::Observes]);
    let libraries = ["erff", "fesetround", "abs", "__atomic_load"].map(|name| spec(name).library);
    assert_eq!(libraries, [Library::Math, Library::Math, Library::C, Library::Atomic]);
}
