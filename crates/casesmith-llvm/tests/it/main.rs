//! Reads what real compilers emit, whole and damaged.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod compilers;
mod damage;
mod linking;

use std::process::Command;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/sample.c");

fn sample_ir(mut compiler: Command) -> String {
    let folder = tempfile::tempdir().unwrap();
    let ir = folder.path().join("sample.ll");
    compiler.args(["-w", "-S", "-emit-llvm", "-O0", "-g", "-fsanitize=shift", "-fsanitize-trap=shift"]);
    compiler.args([SAMPLE, "-o"]).arg(&ir);
    let run = compiler.output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    std::fs::read_to_string(ir).unwrap()
}
