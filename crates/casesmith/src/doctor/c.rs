//! What the C half needs.

use std::process::Command;
use std::time::Duration;

use casesmith_cmodel::toolchain::{Compiler, SmtSolver};
use casesmith_cnative::{Bench, NativeCompiler};
use casesmith_process::Limits;

use super::{Part, Section};
use crate::Host;

pub fn sections(host: &Host) -> [Section; 3] {
    let python = host.python.as_deref();
    let generation = vec![
        Part::new(
            "compiler",
            Compiler::find(python).map(|it| it.describe()).map_err(|error| error.to_string()),
        ),
        Part::new(
            "solver",
            SmtSolver::find(python).map(|it| it.describe()).map_err(|error| error.to_string()),
        ),
    ];
    let checking = vec![
        program("cc", "builds the tests: apt install gcc, or give --cc"),
        program("gcov", "measures coverage: it comes with gcc"),
        program(
            "valgrind",
            "confirms uninitialised reads, as does a clang with its sanitizers: apt install valgrind",
        ),
    ];
    let firmware = vec![
        Part::new("32-bit builds", builds_for_32_bits(host)),
        program(
            "arm-none-eabi-gcc",
            "only for code that includes headers which newlib alone has: apt install gcc-arm-none-eabi",
        ),
    ];
    [
        Section { title: "C, for `c gen`", parts: generation },
        Section { title: "C, for `c check`", parts: checking },
        Section { title: "C, for firmware", parts: firmware },
    ]
}

/// The tests for a microcontroller run in one.
fn builds_for_32_bits(host: &Host) -> Result<String, String> {
    let flags = ["-m32".to_owned()];
    let bench = NativeCompiler::find(None, None, host.python.as_deref())
        .and_then(|compiler| Bench::new(compiler, None, Duration::from_mins(1)))
        .and_then(|bench| bench.for_flags([&flags[..]].into_iter()));
    bench.map(|_| "cc -m32 builds programs that run here".to_owned()).map_err(|_| {
        "run the tests for Arm, RISC-V and -m32, on x86-64 Linux: apt install gcc-multilib".to_owned()
    })
}

fn program(name: &str, advice: &str) -> Part {
    let run = casesmith_process::run(
        Command::new(name).arg("--version"),
        b"",
        &Limits::time(Duration::from_secs(30)),
    );
    let printed = run.ok().filter(|run| run.end.is_success()).map(|run| run.stdout);
    let version = printed.and_then(|text| Some(String::from_utf8_lossy(&text).lines().next()?.to_owned()));
    Part::new(name, version.ok_or_else(|| advice.to_owned()))
}
