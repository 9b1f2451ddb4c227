//! The functions that are written in C, and the compiler's part in the model.
//!
//! A comment such as `// libc: wcslen (wide)` in one of the files is a row, and one without parameters names
//! variables. It may end in `[time zone]`.

use std::ffi::OsString;
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use casesmith_llvm::Module;
use casesmith_process::{Limits, Scratch};

use super::Reach;
use super::native::Helper;

const SOURCES: [&str; 12] = [
    include_str!("c/prelude.c"),
    include_str!("c/text.c"),
    include_str!("c/tables.c"),
    include_str!("c/wide.c"),
    include_str!("c/multibyte.c"),
    include_str!("c/errors.c"),
    include_str!("c/options.c"),
    include_str!("c/environment.c"),
    include_str!("c/random.c"),
    include_str!("c/signals.c"),
    include_str!("c/threads.c"),
    include_str!("c/state.c"),
];

const FLAGS: [&str; 10] = [
    "-S",
    "-emit-llvm",
    "-O0",
    "-g0",
    "-w",
    "-fwrapv",
    "-fno-builtin",
    "-fno-stack-protector",
    "-fno-sanitize=all",
    "-Qunused-arguments",
];

pub(super) fn signatures() -> impl Iterator<Item = (&'static str, Reach)> {
    let rows =
        SOURCES.iter().flat_map(|source| source.lines()).filter_map(|line| line.strip_prefix("// libc: "));
    rows.map(|row| {
        row.strip_suffix(" [time zone]").map_or((row, Reach::Process), |row| (row, Reach::TimeZone))
    })
}

/// The parts of the C library model that need a compiler. Each is built when a program first needs it, so share
/// one among programs.
pub struct Libc {
    clang: Vec<OsString>,
    /// Those that give the part in C the widths of the user's code.
    target_flags: Vec<String>,
    written: OnceLock<Result<Arc<Module>, String>>,
    pub(super) helper: Helper,
}

impl Libc {
    /// `clang` is a command to which clang's arguments can be added.
    pub fn new(clang: &Command) -> Arc<Self> {
        Self::for_target(clang, Vec::new())
    }

    pub fn for_target(clang: &Command, target_flags: Vec<String>) -> Arc<Self> {
        let clang = [clang.get_program()].into_iter().chain(clang.get_args()).map(Into::into).collect();
        Arc::new(Self { clang, target_flags, written: OnceLock::new(), helper: Helper::default() })
    }

    pub(super) fn clang(&self) -> Command {
        let mut command = Command::new(&self.clang[0]);
        command.args(&self.clang[1..]);
        command
    }

    /// The error says why they could not be compiled.
    pub(crate) fn written(&self) -> &Result<Arc<Module>, String> {
        self.written.get_or_init(|| {
            let folder = compile(self.clang().args(FLAGS).args(&self.target_flags), &SOURCES.concat(), &[])?;
            let ir =
                std::fs::read_to_string(folder.path().join(OUTPUT)).map_err(|error| error.to_string())?;
            casesmith_llvm::read(&ir).map(Arc::new).map_err(|error| error.to_string())
        })
    }
}

pub(super) const OUTPUT: &str = "output";

/// A folder that holds what the compiler made of the source, as [`OUTPUT`].
pub(super) fn compile(compiler: &mut Command, source: &str, libraries: &[&str]) -> Result<Scratch, String> {
    let folder = Scratch::new().map_err(|error| error.to_string())?;
    let file = folder.path().join("libc.c");
    std::fs::write(&file, source).map_err(|error| error.to_string())?;
    compiler.arg(file).arg("-o").arg(folder.path().join(OUTPUT)).args(libraries);
    let run = casesmith_process::run(compiler, b"", &Limits::time(Duration::from_mins(2)));
    let run = run.map_err(|error| error.to_string())?;
    if run.end.is_success() {
        return Ok(folder);
    }
    Err(run
        .stderr
        .lines()
        .find(|line| line.contains("error"))
        .map_or_else(|| run.end.to_string(), str::to_owned))
}
