//! Tells a build for another machine, by its flags or by its compiler's name.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use casesmith_process::Limits;

/// The flag that asks for another target than this machine, if one does. `-m32` is this machine's own.
pub fn foreign_target(flags: &[String]) -> Option<&str> {
    let last = |is_of_kind: fn(&str) -> bool| flags.iter().map(String::as_str).rfind(|flag| is_of_kind(flag));
    let triple =
        last(|flag| flag.starts_with("--target=")).filter(|flag| !is_host(&flag["--target=".len()..]));
    let width = last(|flag| matches!(flag, "-m16" | "-m31" | "-m32" | "-mx32" | "-m64"))
        .filter(|&flag| !matches!(flag, "-m64" | "-m32"));
    let processor =
        last(|flag| flag.starts_with("-mcpu=") || flag.starts_with("-mmcu=") || flag == "-mthumb");
    triple.or(width).or(processor.filter(|&flag| flag != "-mcpu=native"))
}

/// The flags that a name such as `arm-none-eabi-gcc` stands for.
pub fn of_cross_compiler(program: &str) -> Vec<String> {
    let Some(triple) = triple_of(program) else { return Vec::new() };
    let mut flags = vec![format!("--target={triple}")];
    // Where GCC for bare metal differs from clang.
    if program.contains(&format!("{triple}-gcc")) && !triple.contains("linux") {
        flags.push("-DCASESMITH_INT32_IS_LONG".into());
        flags.extend(triple.ends_with("eabi").then(|| "-fshort-enums".into()));
    }
    flags.extend(library_headers(program).into_iter().flat_map(|folder| ["-idirafter".into(), folder]));
    flags
}

pub fn is_cross_compiler(program: &str) -> bool {
    triple_of(program).is_some()
}

/// Whether a folder holds the headers of a C library for bare metal.
pub fn holds_a_library(folder: &Path) -> bool {
    ["newlib.h", "picolibc.h"].iter().any(|name| folder.join(name).is_file())
}

/// Where an installed cross compiler has them.
fn library_headers(program: &str) -> Option<String> {
    static FOLDERS: Mutex<BTreeMap<String, Option<String>>> = Mutex::new(BTreeMap::new());
    let ask = || {
        let mut command = Command::new(program);
        let limits = Limits::time(Duration::from_secs(30));
        let run = casesmith_process::run(command.args(["-E", "-v", "-x", "c", "-"]), b"", &limits).ok()?;
        let mut folders = run.stderr.lines().filter_map(|line| line.strip_prefix(' ')).map(Path::new);
        Some(folders.find(|folder| holds_a_library(folder))?.canonicalize().ok()?.display().to_string())
    };
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner).entry(program.into()).or_insert_with(ask).clone()
}

fn triple_of(program: &str) -> Option<&str> {
    let name = Path::new(program).file_name()?.to_str()?;
    let (triple, _) = ["-gcc", "-clang", "-cc"].iter().find_map(|tool| name.rsplit_once(tool))?;
    // `musl-gcc` and `afl-clang` are wrappers, but a few targets do go by one word.
    let names_a_target = triple.contains('-') || matches!(triple, "avr" | "msp430" | "xc8" | "xc16" | "xc32");
    (names_a_target && !is_host(triple)).then_some(triple)
}

fn is_host(triple: &str) -> bool {
    let processor = match triple.split('-').next() {
        Some("amd64") => "x86_64",
        Some("arm64") => "aarch64",
        other => other.unwrap_or_default(),
    };
    let system = if OS == "macos" { "apple" } else { OS };
    processor == ARCH && triple.contains(system) && !triple.ends_with("32") && !triple.contains("android")
}

#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn the_last_flag_of_a_kind_decides() {
        let foreign = |line: &str| foreign_target(&shlex::split(line).unwrap()).map(str::to_owned);
        assert_eq!(foreign("-m64 -mx32").as_deref(), Some("-mx32"));
        assert_eq!(foreign("-m32 -m64 --target=x86_64-pc-linux-gnu -march=native"), None);
        for flag in ["-mcpu=cortex-m4", "--target=x86_64-w64-mingw32", "--target=x86_64-linux-gnux32"] {
            assert_eq!(foreign(flag).as_deref(), Some(flag));
        }
    }

    #[test]
    fn a_compilers_name_can_be_its_target() {
        assert_eq!(
            of_cross_compiler("/opt/bin/arm-none-eabi-gcc-12"),
            ["--target=arm-none-eabi", "-DCASESMITH_INT32_IS_LONG", "-fshort-enums"]
        );
        for native in ["cc", "clang-19", "musl-gcc", "x86_64-linux-gnu-gcc-12", "x86_64-conda-linux-gnu-cc"] {
            assert!(!is_cross_compiler(native), "{native}");
        }
    }
}
