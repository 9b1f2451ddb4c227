//! Builds and runs test programs and reproducers, in temporary folders.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use casesmith_cemit::paths::is_c;
use casesmith_cemit::{Framework, paths};
use casesmith_process::{End, Finished, Limits};
use tempfile::TempDir;

use super::{Error, Options, verdicts};
use crate::write::manifest::{Entry, for_language};

pub const SANITIZERS: &str = "-fsanitize=address,undefined,float-cast-overflow";

/// What a compiler says when the trouble is its own or the machine's.
const BREAKDOWNS: [&str; 6] = [
    "No space left on device",
    "Disk quota exceeded",
    "internal compiler error",
    "signal terminated program",
    "failed due to signal",
    "out of memory",
];

pub struct Builder<'a> {
    pub folder: PathBuf,
    options: &'a Options,
    pub has_sanitizers: bool,
    /// The command that reads this compiler's coverage data.
    pub gcov: Option<Vec<OsString>>,
}

/// An executable, which lives as long as this value.
pub struct Program {
    scratch: TempDir,
    /// Those of the suite's own files.
    pub objects: Vec<PathBuf>,
}

impl Program {
    fn new() -> Result<Self, Error> {
        Ok(Self { scratch: tempfile::tempdir().map_err(Error::Scratch)?, objects: Vec::new() })
    }

    pub fn path(&self) -> PathBuf {
        self.scratch.path().join("program")
    }
}

/// A program, or what the compiler said against it.
pub type Built = Result<Program, String>;

impl<'a> Builder<'a> {
    pub fn new(folder: &Path, options: &'a Options) -> Result<Self, Error> {
        let mut builder =
            Self { folder: paths::resolved(folder), options, has_sanitizers: false, gcov: None };
        if let Err(output) = builder.try_out(&options.compiler, &[])? {
            return Err(Error::BrokenCompiler { compiler: builder.name(), output });
        }
        builder.has_sanitizers = builder.try_out(&options.compiler, &[SANITIZERS])?.is_ok();
        if builder.try_out(&options.compiler, &["--coverage"])?.is_ok() {
            builder.gcov = builder.find_gcov()?;
        }
        Ok(builder)
    }

    pub fn name(&self) -> String {
        format!("`{}`", self.options.compiler.join(OsStr::new(" ")).to_string_lossy())
    }

    pub fn compiler(&self) -> &[OsString] {
        &self.options.compiler
    }

    /// Whether the compiler builds a program with these flags, and the program runs.
    pub fn try_out(&self, compiler: &[OsString], flags: &[&str]) -> Result<Result<(), String>, Error> {
        let program = Program::new()?;
        let source = program.scratch.path().join("trial.c");
        std::fs::write(&source, "int main(void) { return 0; }\n").map_err(Error::Scratch)?;
        let mut command = command(compiler);
        command.args(flags).arg(source).arg("-o").arg(program.path()).current_dir(program.scratch.path());
        if let Err(output) = self.compile(&mut command)? {
            return Ok(Err(output));
        }
        let run = self.run(&program, &[])?;
        Ok(if run.end.is_success() { Ok(()) } else { Err(run.stderr) })
    }

    /// The coverage format changes with the compiler's version, so the reader must be its own.
    fn find_gcov(&self) -> Result<Option<Vec<OsString>>, Error> {
        let ask = |flag: &str| -> Result<String, Error> {
            let finished = casesmith_process::run(command(self.compiler()).arg(flag), b"", &self.limits())?;
            Ok(String::from_utf8_lossy(&finished.stdout).trim().to_owned())
        };
        let version = ask("-dumpversion")?;
        let major = version.split('.').next().unwrap_or_default();
        let is_clang = ask("--version")?.contains("clang");
        let tool = if is_clang { "llvm-cov" } else { "gcov" };
        let found =
            [format!("{tool}-{major}"), tool.to_owned()].into_iter().find_map(|name| which::which(name).ok());
        Ok(found
            .map(|path| [path.into_os_string()].into_iter().chain(is_clang.then(|| "gcov".into())).collect()))
    }

    pub fn directory(&self, entry: &Entry) -> PathBuf {
        Some(self.folder.join(&entry.directory))
            .filter(|directory| directory.is_dir())
            .unwrap_or(self.folder.clone())
    }

    pub fn build_tests(&self, entry: &Entry, instrumentation: &[&str]) -> Result<Built, Error> {
        let files: Vec<PathBuf> = entry.test_files.iter().map(|file| self.folder.join(file)).collect();
        let mut extra: Vec<OsString> = Vec::new();
        match entry.framework {
            Framework::Plain => {}
            Framework::Unity => {
                let unity = self.options.unity.as_deref().map(paths::resolved).ok_or(Error::NoUnity)?;
                let unity =
                    [unity.join("src"), unity].into_iter().find(|folder| folder.join("unity.c").is_file());
                let unity = unity.ok_or(Error::NoUnity)?;
                extra.extend([
                    "-DUNITY_INCLUDE_DOUBLE".into(),
                    "-I".into(),
                    unity.clone().into(),
                    unity.join("unity.c").into(),
                ]);
            }
            Framework::GoogleTest => {
                extra.extend(["-lgtest_main", "-lgtest", "-pthread"].map(OsString::from));
            }
        }
        let built = self.build(self.compiler(), entry, &files, instrumentation, &extra)?;
        let signs = ["gtest/gtest.h: No such file", "'gtest/gtest.h' file not found", "cannot find -lgtest"];
        let lacks_google_test = |output: &String| signs.iter().any(|sign| output.contains(sign));
        if built.as_ref().is_err_and(lacks_google_test) {
            return Err(Error::NoGoogleTest { compiler: self.name() });
        }
        Ok(built)
    }

    /// `framework` holds its options, which every step gets, and then its sources and libraries.
    pub fn build(
        &self,
        compiler: &[OsString],
        entry: &Entry,
        files: &[PathBuf],
        instrumentation: &[&str],
        framework: &[OsString],
    ) -> Result<Built, Error> {
        let mut program = Program::new()?;
        let flags = [entry.flags.as_slice(), &self.options.flags].concat();
        let is_input =
            |argument: &&OsString| argument.to_string_lossy().starts_with("-l") || is_c(Path::new(argument));
        let (inputs, options): (Vec<_>, Vec<_>) = framework.iter().partition(is_input);
        let start = |is_cpp: bool| {
            let mut command = if is_cpp { command(&cpp_compiler(compiler)) } else { command(compiler) };
            command.current_dir(self.directory(entry)).args(&options).args(instrumentation);
            command
        };
        for (index, file) in files.iter().enumerate() {
            let object = program.scratch.path().join(format!("{index}.o"));
            // gcov loses the leading slash of an absolute path whose `..` climb to the root.
            let relative = Path::new(".").join(paths::relative(&self.directory(entry), file));
            let mut command = start(!is_c(file));
            command
                .args(for_language(&flags, file))
                .args(["-O0", "-g", "-w", "-ffp-contract=off", "-I"])
                .arg(&self.folder);
            if let Err(output) = self.compile(command.arg("-c").arg(relative).arg("-o").arg(&object))? {
                return Ok(Err(output));
            }
            program.objects.push(object);
        }
        let mut command = start(!files.iter().all(|file| is_c(file)));
        let for_linker = |flag: &&String| {
            ["-l", "-L", "-Wl,", "-m", "-pthread", "-fsanitize"].iter().any(|start| flag.starts_with(start))
        };
        command
            .args(&program.objects)
            .args(inputs)
            .args(flags.iter().filter(for_linker))
            .args(["-lm", "-o"])
            .arg(program.path());
        Ok(self.compile(&mut command)?.map(|()| program))
    }

    /// For the compiler and its tools.
    pub fn limits(&self) -> Limits {
        Limits::time(self.options.time.saturating_mul(10))
    }

    /// The inner error is the compiler's verdict on the code.
    fn compile(&self, command: &mut Command) -> Result<Result<(), String>, Error> {
        let Finished { end, stderr, .. } = casesmith_process::run(command, b"", &self.limits())?;
        let output = verdicts::excerpt(&format!("the compiler {end}\n{stderr}"));
        match end {
            End::Exited(0) => Ok(Ok(())),
            End::Exited(_) if !BREAKDOWNS.iter().any(|sign| stderr.contains(sign)) => Ok(Err(output)),
            _ => Err(Error::CompilerFailed {
                compiler: format!("`{}`", command.get_program().display()),
                output,
            }),
        }
    }

    /// Runs it in its own folder, under a tool such as Valgrind if one is given.
    pub fn run(&self, program: &Program, tool: &[&str]) -> Result<Finished, Error> {
        let words: Vec<OsString> = tool.iter().map(OsString::from).chain([program.path().into()]).collect();
        let mut command = command(&words);
        command
            .current_dir(program.scratch.path())
            .env_remove("GCOV_PREFIX")
            .env_remove("GTEST_FILTER")
            .env("GTEST_COLOR", "no");
        command
            .env("ASAN_OPTIONS", "detect_stack_use_after_return=1:allocator_may_return_null=1:color=never");
        let limits = Limits { output_bytes: 64 << 20, ..Limits::time(self.options.time) };
        Ok(casesmith_process::run(&mut command, b"", &limits)?)
    }
}

pub fn command(words: &[OsString]) -> Command {
    let mut command = Command::new(words.first().map_or(OsStr::new("cc"), OsString::as_os_str));
    command.args(words.iter().skip(1)).env("LC_ALL", "C");
    command
}

/// `g++` for `gcc`, `clang++-19` for `clang-19`, and so on.
fn cpp_compiler(compiler: &[OsString]) -> Vec<OsString> {
    let mut words = compiler.to_vec();
    for word in &mut words {
        let path = PathBuf::from(&word);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let known = [("clang", "clang++"), ("gcc", "g++"), ("cc", "c++")]
            .into_iter()
            .find(|pair| name.contains(pair.0));
        if let Some((c, cpp)) = known.filter(|_| !name.starts_with('-') && name != "ccache") {
            *word = path.with_file_name(name.replacen(c, cpp, 1)).into();
            break;
        }
    }
    words
}
