//! Tells a build for another machine, whose types the host's would silently replace.

use std::env::consts::{ARCH, OS};
use std::path::Path;

/// The flag that asks for another target than this machine, if one does.
pub fn foreign_target(flags: &[String]) -> Option<&str> {
    let last = |is_of_kind: fn(&str) -> bool| flags.iter().map(String::as_str).rfind(|flag| is_of_kind(flag));
    let triple =
        last(|flag| flag.starts_with("--target=")).filter(|flag| !is_host(&flag["--target=".len()..]));
    let width = last(|flag| matches!(flag, "-m16" | "-m31" | "-m32" | "-mx32" | "-m64"))
        .filter(|&flag| flag != "-m64");
    let processor =
        last(|flag| flag.starts_with("-mcpu=") || flag.starts_with("-mmcu=") || flag == "-mthumb");
    triple.or(width).or(processor.filter(|&flag| flag != "-mcpu=native"))
}

/// The flag that a name such as `arm-none-eabi-gcc` stands for.
pub fn of_cross_compiler(program: &str) -> Option<String> {
    let name = Path::new(program).file_name()?.to_str()?;
    let (triple, _) = ["-gcc", "-clang", "-cc"].iter().find_map(|tool| name.rsplit_once(tool))?;
    // `musl-gcc` and `afl-clang` are wrappers, but a few targets do go by one word.
    let names_a_target = triple.contains('-') || matches!(triple, "avr" | "msp430" | "xc8" | "xc16" | "xc32");
    (names_a_target && !is_host(triple)).then(|| format!("--target={triple}"))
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
        assert_eq!(foreign("-m64 -m32").as_deref(), Some("-m32"));
        assert_eq!(foreign("-m32 -m64 --target=x86_64-pc-linux-gnu -march=native"), None);
        for flag in ["-mcpu=cortex-m4", "--target=x86_64-w64-mingw32", "--target=x86_64-linux-gnux32"] {
            assert_eq!(foreign(flag).as_deref(), Some(flag));
        }
    }

    #[test]
    fn a_compilers_name_can_be_its_target() {
        assert_eq!(of_cross_compiler("/opt/bin/arm-none-eabi-gcc-12").unwrap(), "--target=arm-none-eabi");
        for native in ["cc", "clang-19", "musl-gcc", "x86_64-linux-gnu-gcc-12", "x86_64-conda-linux-gnu-cc"] {
            assert_eq!(of_cross_compiler(native), None, "{native}");
        }
    }
}
