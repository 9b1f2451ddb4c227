//! Turns C files into one linked module.

pub mod database;
pub mod flags;
mod large_files;
pub mod own_headers;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_llvm::Module;
use casesmith_process::{Limits, Scratch};
use rayon::prelude::*;

use crate::declarations::DeclaredInUnit;
use crate::outcome;
use crate::toolchain::Compiler;

const LONGEST_COMPILE: Duration = Duration::from_mins(2);
const COMPILER_BYTES: u64 = 4 << 30;
const LARGEST_IR: u64 = 512 << 20;
const MOST_DIAGNOSTIC_LINES: usize = 30;

/// These follow the user's flags, and so overrule them.
const FLAGS: [&str; 20] = [
    "-DCASESMITH_READS",
    "-S",
    "-emit-llvm",
    "-O0",
    "-g",
    "-fstandalone-debug",
    "-ffp-contract=off",
    "-fno-stack-protector",
    "-fno-sanitize=all",
    "-fsanitize=shift,array-bounds,vla-bound",
    "-fsanitize-trap=shift,array-bounds,vla-bound",
    "-Xclang",
    "-disable-llvm-passes",
    "-w",
    "-fno-color-diagnostics",
    // Old C that GCC and clang 15 accept.
    "-Wno-implicit-function-declaration",
    "-Wno-implicit-int",
    "-Wno-int-conversion",
    "-Wno-incompatible-pointer-types",
    "-Qunused-arguments",
];

/// Flags that would hide the code's real places from us, or add code that is not the user's.
const DROPPED_PREFIXES: [&str; 7] = [
    "-fdebug-prefix-map",
    "-ffile-prefix-map",
    "-flto",
    "--coverage",
    "-fprofile-",
    "-ftest-coverage",
    "-gline-",
];

/// One translation unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

impl Source {
    /// Replaces the flags for another target with those under which this machine has that target's types.
    pub fn adapt_to_host(&mut self, clang: &Compiler) -> Result<(), Error> {
        self.flags = flags::for_host(&self.flags, clang).map_err(|flags::Unsupported { flag, why }| {
            Error::OtherTarget { path: self.path.clone(), flag, why }
        })?;
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("{} is C++, and casesmith tests only C", .0.display())]
    NotC(PathBuf),
    #[error(
        "{} is built for another target, by `{flag}`, and {why}. To test code that is portable, give flags for \
         this machine after `--`",
        .path.display()
    )]
    OtherTarget { path: PathBuf, flag: String, why: String },
    #[error("{} does not compile; {hint}\n{diagnostics}", .path.display())]
    Refused { path: PathBuf, hint: String, diagnostics: String },
    #[error("the compiler {how} on {}", .path.display())]
    CompilerFailed { path: PathBuf, how: String },
    #[error("{}: {cause}", .path.display())]
    UnreadableIr { path: PathBuf, cause: casesmith_llvm::ReadError },
    #[error("cannot write a temporary file: {0}")]
    Scratch(#[from] io::Error),
    #[error(transparent)]
    Process(#[from] casesmith_process::Error),
}

/// The IR of each source, which can be compiled again with more C after it.
pub struct Build<'a> {
    compiler: &'a Compiler,
    sources: &'a [Source],
    scratch: Scratch,
    texts: Vec<String>,
}

impl<'a> Build<'a> {
    pub fn new(compiler: &'a Compiler, sources: &'a [Source]) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        own_headers::write_all(scratch.path())?;
        let mut build = Self { compiler, sources, scratch, texts: Vec::new() };
        let texts: Vec<_> =
            (0..sources.len()).into_par_iter().map(|unit| build.compile(unit, None)).collect();
        build.texts = texts.into_iter().collect::<Result<_, _>>()?;
        Ok(build)
    }

    /// Compiles a source again, with `code` after its last line. On an error the earlier IR stays.
    pub fn append(&mut self, unit: usize, code: &str) -> Result<(), Error> {
        self.texts[unit] = self.compile(unit, Some(code))?;
        Ok(())
    }

    pub fn link(&self) -> Result<Module, Error> {
        let guards = outcome::guards();
        let texts: Vec<_> = self.texts.iter().chain([&guards]).map(String::as_str).collect();
        casesmith_llvm::link(&texts).map_err(|failure| Error::UnreadableIr {
            path: self.sources[failure.unit].path.clone(),
            cause: failure.error,
        })
    }

    /// The IR of each source.
    pub fn into_texts(self) -> Vec<String> {
        self.texts
    }

    /// What each source and its headers declare.
    pub fn preprocess(&self) -> Result<Vec<DeclaredInUnit>, Error> {
        let parse = |unit| Ok(DeclaredInUnit::parse(&self.run(unit, None, &["-E", "-dD"])?));
        (0..self.sources.len()).into_par_iter().map(parse).collect()
    }

    fn compile(&self, unit: usize, appended: Option<&str>) -> Result<String, Error> {
        let source = &self.sources[unit];
        check_is_c(&source.path)?;
        // Unused `static` functions are wanted, but some headers hold ones that can't be compiled unused.
        let ir = match self.run(unit, appended, &["-femit-all-decls"]) {
            Err(Error::Refused { .. }) => self.run(unit, appended, &[]),
            done => done,
        }?;
        Ok(large_files::with_plain_names(ir, source))
    }

    fn run(&self, unit: usize, appended: Option<&str>, extra_flags: &[&str]) -> Result<String, Error> {
        let Source { path, flags } = &self.sources[unit];
        let ir = self.scratch.path().join(format!("{unit}.ll"));
        let mut command = self.compiler.command();
        let known = flags::sort_for(&self.compiler.words(), flags).known;
        command.args(
            known.iter().filter(|flag| !DROPPED_PREFIXES.iter().any(|prefix| flag.starts_with(prefix))),
        );
        command
            .args(FLAGS)
            .args(extra_flags)
            .arg("-idirafter")
            .arg(self.scratch.path())
            .arg("-o")
            .arg(&ir)
            .args(["-x", "c"]);
        // A name that starts with a dash or `@` must not pass for a flag.
        let is_plain = !path.as_os_str().as_encoded_bytes().starts_with(b"-")
            && !path.as_os_str().as_encoded_bytes().starts_with(b"@");
        let operand = if is_plain { path.clone() } else { Path::new(".").join(path) };
        if let Some(code) = appended {
            let file = self.scratch.path().join(format!("{unit}.c"));
            fs::write(&file, code)?;
            // In this form it follows the headers that the flags include.
            command.args(["-Xpreprocessor", "-include", "-Xpreprocessor"]).arg(operand).arg(file);
        } else {
            command.arg(operand);
        }
        let limits = Limits { memory_bytes: Some(COMPILER_BYTES), ..Limits::time(LONGEST_COMPILE) };
        let run = casesmith_process::run(&mut command, b"", &limits)?;
        let failed = |how| Error::CompilerFailed { path: path.clone(), how };
        if !run.end.is_success() && run.stderr.contains("error:") {
            let diagnostics = run.stderr.lines().take(MOST_DIAGNOSTIC_LINES).collect::<Vec<_>>().join("\n");
            return Err(Error::Refused { path: path.clone(), hint: hint(flags, &diagnostics), diagnostics });
        } else if !run.end.is_success() {
            return Err(failed(run.end.to_string()));
        }
        match fs::metadata(&ir).map(|file| file.len()) {
            Ok(1..=LARGEST_IR) => Ok(String::from_utf8_lossy(&fs::read(&ir)?).into_owned()),
            Ok(0) | Err(_) => Err(failed("wrote no IR".into())),
            Ok(_) => Err(failed(format!("wrote more than the limit of {} MB of IR", LARGEST_IR >> 20))),
        }
    }
}

/// The likeliest way to make a source compile.
fn hint(flags: &[String], diagnostics: &str) -> String {
    let folder = |(index, flag): (usize, &String)| match flag.strip_prefix("-I")? {
        "" => flags.get(index + 1).cloned(),
        attached => Some(attached.to_owned()),
    };
    let is_refused = |flag: &&String| flag.starts_with("--") && diagnostics.contains(&format!("'{flag}'"));
    if let Some(flag) = flags.iter().find(is_refused) {
        format!("the compiler was given `{flag}`, and casesmith's own options go before `--`")
    } else if let Some(folder) =
        flags.iter().enumerate().filter_map(folder).find(|folder| !Path::new(folder).is_dir())
    {
        format!("there is no folder `{folder}` for `-I`")
    } else {
        "give any flags that it needs after `--`".into()
    }
}

fn check_is_c(path: &Path) -> Result<(), Error> {
    let unreadable = |cause| Error::Unreadable { path: path.to_owned(), cause };
    if !fs::metadata(path).map_err(unreadable)?.is_file() {
        return Err(unreadable(io::Error::other("it is not a file")));
    }
    fs::File::open(path).map_err(unreadable)?;
    let is_cpp = path
        .extension()
        .is_some_and(|extension| ["cc", "cpp", "cxx", "hpp"].iter().any(|cpp| extension == *cpp));
    if is_cpp { Err(Error::NotC(path.to_owned())) } else { Ok(()) }
}
