//! The flags under which this machine builds another target's code, with that target's widths, alignment and macros.
//!
//! The search and every build of the tests use these, so all of them see the same code.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use casesmith_process::Limits;

use super::spelling::{Flag, pair};
use super::target::{foreign_target, holds_a_library};
use crate::compile::own_headers;
use crate::toolchain::Compiler;

/// These say which processor of a family it is.
const PROCESSOR_PREFIXES: [&str; 9] =
    ["-mcpu=", "-march=", "-mabi=", "-mfpu=", "-mfloat-abi=", "-mthumb", "-marm", "-mbig-endian", "-mcmse"];
/// These are for the target's own code generator, assembler, linker or C library.
const DROPPED_PREFIXES: [&str; 15] = [
    "-m",
    "--target=",
    "-Wa,",
    "-Xassembler",
    "-Wl,",
    "-Xlinker",
    "-T",
    "-u",
    "-l",
    "-L",
    "-specs",
    "--specs",
    "-nostd",
    "-nostart",
    "-nodefault",
];
/// The macros by which code tells its processor.
const MACRO_PREFIXES: [&str; 18] = [
    "__arm__",
    "__ARMEL__",
    "__thumb",
    "__ARM_ARCH",
    "__ARM_EABI__",
    "__ARM_PCS_VFP",
    "__VFP_FP__",
    "__SOFTFP__",
    "__ARM_FEATURE_CLZ",
    "__ARM_FEATURE_DSP",
    "__ARM_FEATURE_LDREX",
    "__ARM_FEATURE_SAT",
    "__riscv_xlen",
    "__riscv_flen",
    "__riscv_mul",
    "__riscv_div",
    "__riscv_atomic",
    "__riscv_compressed",
];
/// Each object of a program must have the same of these.
const DATA_MODEL_PREFIXES: [&str; 6] =
    ["-m32", "-malign-double", "-mlong-double-", "-msse2", "-mfpmath=", "-fshort-enums"];

/// Why the target that `flag` asks for can't be tested here.
#[derive(Debug)]
pub struct Unsupported {
    pub flag: String,
    pub why: String,
}

type Macros = BTreeMap<String, String>;

/// Flags that are for this machine already stay as they are.
pub fn for_host(flags: &[String], clang: &Compiler) -> Result<Vec<String>, Unsupported> {
    let Some(flag) = foreign_target(flags) else { return Ok(flags.to_vec()) };
    let refusal = |why: &str| Unsupported { flag: flag.into(), why: why.into() };
    if (ARCH, OS) != ("x86_64", "linux") {
        return Err(refusal("its tests would need Linux on x86-64"));
    }
    let is_arm = flag == "-mthumb" || flag.starts_with("-mcpu=cortex-") || flag.starts_with("-mcpu=arm");
    let mut question = match flag {
        _ if flag.starts_with("--target=") => vec![flag.to_owned()],
        _ if is_arm => vec!["--target=arm-none-eabi".to_owned()],
        _ => return Err(refusal(SUPPORTED)),
    };
    let starts_with_one = |flag: &str, prefixes: &[&str]| prefixes.iter().any(|it| flag.starts_with(it));
    question.extend(flags.iter().filter(|flag| starts_with_one(flag, &PROCESSOR_PREFIXES)).cloned());
    let macros = macros_of(clang, question).map_err(|cause| refusal(&format!("clang says: {cause}")))?;
    let is = |name: &str, value: &str| macros.get(name).is_some_and(|given| given == value);
    if is("__i386__", "1") && is("__linux__", "1") {
        let others = flags.iter().filter(|flag| !flag.starts_with("--target=")).cloned();
        return Ok(others.chain(["-m32".to_owned()]).collect());
    }
    let is_little = is("__BYTE_ORDER__", "__ORDER_LITTLE_ENDIAN__");
    if !(is_little && (is("__ARM_EABI__", "1") || is("__riscv_xlen", "32"))) {
        return Err(refusal(SUPPORTED));
    }
    let long_double = if is("__SIZEOF_LONG_DOUBLE__", "16") { 128 } else { 64 };
    let model = format!("-m32 -malign-double -mlong-double-{long_double} -msse2 -mfpmath=sse");
    let mut adapted: Vec<String> = model.split(' ').map(str::to_owned).collect();
    adapted.extend(is("__CHAR_UNSIGNED__", "1").then(|| "-funsigned-char".into()));
    adapted.extend(is("__linux__", "1").then(|| "-DCASESMITH_TARGET_IS_LINUX".into()));
    let own = macros.iter().filter(|(name, _)| {
        matches!(name.as_str(), "__riscv" | "__ARM_FP") || starts_with_one(name, &MACRO_PREFIXES)
    });
    adapted.extend(own.map(|(name, value)| match value.as_str() {
        "1" => format!("-D{name}"),
        _ => format!("-D{name}={value}"),
    }));
    adapted.extend(["-include", own_headers::TARGET].map(str::to_owned));
    for Flag { name, value } in pair(flags.to_vec()).map_err(|cause| refusal(&cause.to_string()))? {
        match (name.as_str(), value) {
            ("-ffreestanding", _) => adapted.push("-fno-builtin".into()),
            // The tests link with the host's C library, so its headers come first.
            ("-I" | "-isystem", Some(folder)) if holds_a_library(folder.as_ref()) => {
                adapted.extend(["-idirafter".into(), folder]);
            }
            ("--sysroot" | "-isysroot", Some(root)) => {
                adapted.extend(["-idirafter".into(), format!("{root}/include")]);
            }
            _ if starts_with_one(&name, &DROPPED_PREFIXES) => {}
            (_, value) => adapted.extend([name].into_iter().chain(value)),
        }
    }
    Ok(adapted)
}

const SUPPORTED: &str =
    "casesmith has the types only of this machine, of 32-bit x86, and of little-endian 32-bit Arm and RISC-V";

/// Those that clang defines under the flags. Each question is asked once.
fn macros_of(clang: &Compiler, flags: Vec<String>) -> Result<Macros, String> {
    static ANSWERS: Mutex<BTreeMap<Vec<String>, Result<Macros, String>>> = Mutex::new(BTreeMap::new());
    let ask = |flags: &Vec<String>| {
        let mut command = clang.command();
        command.args(flags).args(["-w", "-dM", "-E", "-x", "c", "-"]);
        let run = casesmith_process::run(&mut command, b"", &Limits::time(Duration::from_mins(1)));
        let run = run.map_err(|error| error.to_string())?;
        if !run.end.is_success() {
            let error = run.stderr.lines().find_map(|line| Some(line.split_once("error: ")?.1));
            return Err(error.map_or_else(|| run.end.to_string(), str::to_owned));
        }
        let text = String::from_utf8_lossy(&run.stdout);
        let definitions = text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
        Ok(definitions.map(|(name, value)| (name.to_owned(), value.to_owned())).collect())
    };
    ANSWERS.lock().unwrap_or_else(PoisonError::into_inner).entry(flags).or_insert_with_key(ask).clone()
}

pub fn is_32_bit(flags: &[String]) -> bool {
    flags.iter().rfind(|flag| matches!(flag.as_str(), "-m32" | "-m64")).is_some_and(|flag| flag == "-m32")
}

/// Whether they stand for those of another processor.
pub fn is_adapted(flags: &[String]) -> bool {
    flags.iter().any(|flag| flag.ends_with(own_headers::TARGET))
}

/// Those that all other code in a 32-bit program needs too.
pub fn data_model(flags: &[String]) -> Vec<String> {
    let is_of_model = |flag: &&String| DATA_MODEL_PREFIXES.iter().any(|prefix| flag.starts_with(prefix));
    flags.iter().filter(|_| is_32_bit(flags)).filter(is_of_model).cloned().collect()
}
