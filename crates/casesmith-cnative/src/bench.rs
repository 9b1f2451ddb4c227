//! Builds and runs programs in one temporary folder. Each source is compiled apart, and only once.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use casesmith_cmodel::compile::flags;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_process::{End, Finished, Limits, NoSandbox, Sandbox, Scratch, Session};
use object::{Object, ObjectSymbol};
use rayon::prelude::*;

use crate::compiler::{command, for_cpp};
use crate::{Build, Error, Instrument, NativeCompiler, Watch, excerpt, frames};

const PROGRAM_BYTES: u64 = 1 << 30;
const OUTPUT_BYTES: usize = 64 << 20;
const IN_SANDBOX: &str = include_str!("in_sandbox.c");

/// These follow a source's own flags. The last four let old C through, as it was let through when it was read.
const FLAGS: [&str; 6] = [
    "-O0",
    "-ffp-contract=off",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=int-conversion",
    "-Wno-error=incompatible-pointer-types",
];
/// Spells each `__FILE__` in another way, so that a result which depends on the build's folder varies between runs.
const OTHER_FILE_NAMES: &str = "-fmacro-prefix-map=.=./.";
/// All errors, each on one line.
const CLANG_FLAGS: [&str; 3] = ["-ferror-limit=0", "-fno-caret-diagnostics", "-fno-color-diagnostics"];
const GCC_FLAGS: [&str; 3] = ["-fmax-errors=0", "-fno-diagnostics-show-caret", "-fno-diagnostics-color"];

/// The shadow's address is a variable, so that the runtime needs to know nothing of the platform.
const IR_FLAGS: [&str; 9] = [
    "-O0",
    "-w",
    "-fPIE",
    "-Qunused-arguments",
    "-fsanitize=address",
    "-fsanitize-address-use-after-return=never",
    "-fno-sanitize-link-runtime",
    "-mllvm",
    "-asan-force-dynamic-shadow",
];
/// A fortified `longjmp` would refuse to leave the stack of a signal's handler.
const RUNTIME_FLAGS: [&str; 5] = ["-O1", "-w", "-fPIE", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE"];

/// What a compiler says when the trouble is its own or the machine's.
const BREAKDOWNS: [&str; 6] = [
    "No space left on device",
    "Disk quota exceeded",
    "internal compiler error",
    "signal terminated program",
    "failed due to signal",
    "out of memory",
];

/// A file to compile.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    pub path: PathBuf,
    pub flags: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Recipe {
    /// Where the compiler runs, and the paths in the flags start.
    pub directory: PathBuf,
    /// The user's code, and the tests. A path's contents must not change while the bench lasts.
    pub units: Vec<Unit>,
    /// A test framework's sources.
    pub framework: Vec<Unit>,
    /// The text of each helper of ours, which is never instrumented.
    pub helpers: Vec<&'static str>,
    pub link_flags: Vec<String>,
}

pub struct Program {
    path: PathBuf,
    instrument: Instrument,
    is_32_bit: bool,
    pub(crate) directory: PathBuf,
    /// Those of the recipe's units.
    pub(crate) objects: Vec<PathBuf>,
}

/// What was made, or all that the compiler said against it.
pub type Built<Made = Program> = Result<Made, String>;

type ObjectKey = (NativeCompiler, Instrument, PathBuf, Unit);

pub struct Bench {
    compiler: NativeCompiler,
    counterpart: Option<NativeCompiler>,
    /// The longest that one build step may take.
    build_time: Duration,
    scratch: Scratch,
    sandbox: Result<Sandbox, NoSandbox>,
    files_made: AtomicUsize,
    objects: Memo<ObjectKey, Built<PathBuf>>,
    /// Each with whether it is for a 32-bit program.
    helpers: Memo<(&'static str, bool), Built<PathBuf>>,
    trials: Memo<(NativeCompiler, Instrument), Built<()>>,
    /// Its trials are of 32-bit programs, for which there are fewer tools.
    is_32_bit: bool,
    /// The leak check needs `ptrace`, which some containers forbid.
    checks_leaks: AtomicBool,
}

impl Bench {
    pub fn new(
        compiler: NativeCompiler,
        counterpart: Option<NativeCompiler>,
        build_time: Duration,
    ) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        let bench = Self {
            compiler,
            counterpart,
            build_time,
            sandbox: Sandbox::new(scratch.path()),
            scratch,
            files_made: AtomicUsize::new(0),
            objects: Memo::default(),
            helpers: Memo::default(),
            trials: Memo::default(),
            is_32_bit: false,
            checks_leaks: AtomicBool::new(true),
        };
        match bench.trial(bench.own(Instrument::Plain))? {
            Ok(()) => Ok(bench),
            Err(output) => {
                Err(Error::BrokenCompiler { compiler: bench.compiler.to_string(), output: excerpt(&output) })
            }
        }
    }

    /// Makes sure that it can build and run sources with each of these lists of flags.
    pub fn for_flags<'a>(mut self, mut lists: impl Iterator<Item = &'a [String]>) -> Result<Self, Error> {
        if lists.any(flags::is_32_bit) {
            (self.is_32_bit, self.trials) = (true, Memo::default());
            if let Err(output) = self.trial(self.own(Instrument::Plain))? {
                return Err(Error::No32Bits {
                    compiler: self.compiler.to_string(),
                    output: excerpt(&output),
                });
            }
        }
        Ok(self)
    }

    /// With the project's compiler.
    pub fn own(&self, instrument: Instrument) -> Build<'_> {
        Build { compiler: &self.compiler, instrument }
    }

    /// With the compiler of the other family, if there is one.
    pub fn other(&self, instrument: Instrument) -> Option<Build<'_>> {
        self.counterpart.as_ref().map(|compiler| Build { compiler, instrument })
    }

    /// Why programs run unconfined here, if they do.
    pub fn lack_of_sandbox(&self) -> Option<&NoSandbox> {
        self.sandbox.as_ref().err()
    }

    /// Whether the project's compiler has one for C++ beside it.
    pub fn has_cpp(&self) -> bool {
        let words = for_cpp(&self.compiler.words);
        words != self.compiler.words && which::which(&words[0]).is_ok()
    }

    pub fn checks_leaks(&self) -> bool {
        self.checks_leaks.load(Ordering::Relaxed)
    }

    pub fn folder(&self) -> &Path {
        self.scratch.path()
    }

    /// Writes a file with a new name into the bench's folder.
    pub fn write(&self, text: &str) -> Result<PathBuf, Error> {
        self.write_as("c", text)
    }

    pub fn write_as(&self, extension: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.new_path(extension);
        fs::write(&path, text)?;
        Ok(path)
    }

    fn new_path(&self, extension: &str) -> PathBuf {
        self.folder()
            .join(format!("casesmith-{}.{extension}", self.files_made.fetch_add(1, Ordering::Relaxed)))
    }

    /// Whether a program can be built in this way, and then runs.
    pub fn offers(&self, build: Build) -> Result<bool, Error> {
        let has_runner = build.instrument.runner().first().is_none_or(|runner| which::which(runner).is_ok());
        Ok(has_runner && self.trial(build)?.is_ok())
    }

    fn trial(&self, build: Build) -> Result<Built<()>, Error> {
        self.trials.get((build.compiler.clone(), build.instrument), || {
            let (source, path) = (self.write(build.instrument.trial())?, self.new_path("out"));
            let mut command = command(&build.compiler.linker);
            command
                .args(build.instrument.flags())
                .args(self.is_32_bit.then_some("-m32"))
                .arg(source)
                .arg("-o")
                .arg(&path)
                .current_dir(self.folder());
            if let Err(output) = self.step(&mut command)? {
                return Ok(Err(output));
            }
            let program = Program {
                path,
                instrument: build.instrument,
                is_32_bit: self.is_32_bit,
                directory: PathBuf::new(),
                objects: Vec::new(),
            };
            let run = || self.run(&program, &[], Watch::Quickly, Duration::from_mins(1));
            let mut finished = match run() {
                // A kernel may lack support for 32-bit programs.
                Err(error) if self.is_32_bit => return Ok(Err(error.to_string())),
                finished => finished?,
            };
            if finished.stderr.contains("LeakSanitizer") {
                self.checks_leaks.store(false, Ordering::Relaxed);
                finished = run()?;
            }
            Ok(if finished.end.is_success() { Ok(()) } else { Err(finished.stderr) })
        })
    }

    /// It compiles on the current rayon pool.
    pub fn build(&self, build: Build, recipe: &Recipe) -> Result<Built, Error> {
        let units = recipe.units.par_iter().chain(&recipe.framework).with_max_len(1);
        let objects: Vec<_> =
            units.map(|unit| self.object(build, &recipe.directory, unit)).collect::<Result<_, _>>()?;
        let mut objects: Vec<PathBuf> = match objects.into_iter().collect() {
            Ok(objects) => objects,
            Err(output) => return Ok(Err(output)),
        };
        let own = objects[..recipe.units.len()].to_vec();
        let program = Program {
            path: self.new_path("out"),
            instrument: build.instrument,
            is_32_bit: flags::is_32_bit(&recipe.link_flags),
            directory: recipe.directory.clone(),
            objects: own,
        };
        let makes_temporary_files =
            program.imports().is_none_or(|names| names.iter().any(|name| name.starts_with("tmpfile")));
        for text in recipe.helpers.iter().copied().chain(makes_temporary_files.then_some(IN_SANDBOX)) {
            match self.helper(text, program.is_32_bit)? {
                Ok(object) => objects.push(object),
                Err(output) => return Ok(Err(output)),
            }
        }
        let is_cpp = recipe.units.iter().any(Unit::is_cpp);
        let mut command =
            command(&if is_cpp { for_cpp(&build.compiler.linker) } else { build.compiler.linker.clone() });
        command.current_dir(&recipe.directory).args(build.instrument.flags()).args(&objects);
        command.args(&recipe.link_flags).args(["-lm", "-o"]).arg(&program.path);
        Ok(self.step(&mut command)?.map(|()| program))
    }

    /// Compiles a unit only so that the time which that takes is known. Whatever is wrong shows in a real build.
    pub fn rehearse(&self, unit: &Unit) {
        drop(self.object(self.own(Instrument::Plain), self.folder(), unit));
    }

    /// A program of units in LLVM IR, with AddressSanitizer's checks, and of the C that stands for its runtime.
    pub fn build_from_ir(
        &self,
        clang: &Compiler,
        units: &[String],
        runtime: &str,
        libraries: &BTreeSet<&str>,
    ) -> Result<Built, Error> {
        let width = self.is_32_bit.then_some("-m32");
        let compile = |(words, flags, extension, text): (Vec<OsString>, &[&str], &str, &str)| {
            let (source, object) = (self.write_as(extension, text)?, self.new_path("o"));
            let built = self.step(
                command(&words).args(flags).args(width).arg("-c").arg(&source).arg("-o").arg(&object),
            )?;
            fs::remove_file(source)?;
            Ok(built.map(|()| object))
        };
        let mut jobs: Vec<_> =
            units.iter().map(|ir| (clang.words(), &IR_FLAGS[..], "ll", ir.as_str())).collect();
        jobs.push((self.compiler.words.clone(), &RUNTIME_FLAGS, "c", runtime));
        let objects: Vec<_> =
            jobs.into_par_iter().with_max_len(1).map(compile).collect::<Result<_, Error>>()?;
        let objects: Vec<PathBuf> = match objects.into_iter().collect() {
            Ok(objects) => objects,
            Err(output) => return Ok(Err(output)),
        };
        let (path, mut link) = (self.new_path("out"), command(&self.compiler.linker));
        link.args(width)
            .args(&objects)
            .args(libraries)
            .args(["-Wl,-z,muldefs", "-pthread", "-lm", "-o"])
            .arg(&path);
        let (instrument, directory) = (Instrument::Plain, self.folder().to_owned());
        Ok(self.step(&mut link)?.map(|()| Program {
            path,
            instrument,
            is_32_bit: self.is_32_bit,
            directory,
            objects,
        }))
    }

    /// Starts a program that answers requests, in the sandbox.
    pub fn start(&self, program: &Program) -> Result<Session, Error> {
        let limits =
            Limits { output_bytes: OUTPUT_BYTES, resident_bytes: Some(PROGRAM_BYTES), ..Limits::default() };
        let sandbox = self.sandbox.as_ref().map_err(Clone::clone)?;
        let sandbox = &if program.is_32_bit { sandbox.with_32_bits() } else { sandbox.clone() };
        Ok(sandbox.spawn(&mut command(&[program.path.clone().into()]), &limits)?)
    }

    fn helper(&self, text: &'static str, is_32_bit: bool) -> Result<Built<PathBuf>, Error> {
        self.helpers.get((text, is_32_bit), || {
            let flags = ["-fPIC"].into_iter().chain(is_32_bit.then_some("-m32")).map(str::to_owned).collect();
            let unit = Unit { path: self.write(text)?, flags };
            self.object(self.own(Instrument::Plain), self.folder(), &unit)
        })
    }

    /// Compiles one unit, in `directory`.
    pub fn object(&self, build: Build, directory: &Path, unit: &Unit) -> Result<Built<PathBuf>, Error> {
        let Build { compiler, instrument } = build;
        self.objects.get((compiler.clone(), instrument, directory.to_owned(), unit.clone()), || {
            let words = if unit.is_cpp() { for_cpp(&compiler.words) } else { compiler.words.clone() };
            let is_first = instrument == Instrument::Plain && *compiler == self.compiler;
            let given = unit.flags.iter().cloned().chain((!is_first).then(|| OTHER_FILE_NAMES.to_owned()));
            let mut known = flags::sort_for(&words, &given.collect::<Vec<_>>()).known;
            // A warning is no reason to refuse a test, and ours must stay errors.
            known.retain(|flag| {
                flag.starts_with("-Wa,")
                    || !(flag.starts_with("-W") || flag.starts_with("-pedantic") || flag == "-w")
            });
            let object = self.new_path("o");
            let mut command = command(&words);
            command
                .current_dir(directory)
                .args(known)
                .args(&FLAGS[..if unit.is_cpp() { 2 } else { FLAGS.len() }]);
            command.args(if compiler.is_clang { CLANG_FLAGS } else { GCC_FLAGS }).args(instrument.flags());
            // gcov loses the leading slash of an absolute path whose `..` climb to the root.
            let source = Path::new(".").join(casesmith_files::relative(directory, &unit.path));
            command.arg("-c").arg(source).arg("-o").arg(&object);
            Ok(self.step(&mut command)?.map(|()| object))
        })
    }

    /// Runs a compiler or one of its tools. Their own temporary files go when the bench does.
    pub(crate) fn tool(&self, command: &mut Command) -> Result<Finished, Error> {
        Ok(casesmith_process::run(command.env("TMPDIR", self.folder()), b"", &Limits::time(self.build_time))?)
    }

    fn step(&self, command: &mut Command) -> Result<Built<()>, Error> {
        let Finished { end, stderr, .. } = self.tool(command)?;
        let output = format!("the compiler {end}\n{stderr}");
        match end {
            End::Exited(0) => Ok(Ok(())),
            End::Exited(_) if !BREAKDOWNS.iter().any(|sign| stderr.contains(sign)) => Ok(Err(output)),
            _ => Err(Error::CompilerFailed {
                compiler: format!("`{}`", command.get_program().display()),
                output: excerpt(&output),
            }),
        }
    }

    /// Runs it in an empty folder, and in the sandbox if there is one.
    pub fn run(
        &self,
        program: &Program,
        arguments: &[String],
        watch: Watch,
        time: Duration,
    ) -> Result<Finished, Error> {
        let runner = program.instrument.runner().iter().map(OsString::from);
        let mut command = command(&runner.chain([program.path.clone().into()]).collect::<Vec<_>>());
        let folder = self.new_path("run");
        fs::create_dir(&folder)?;
        command.args(arguments).current_dir(&folder).env("TMPDIR", &folder);
        watch.apply(&mut command, self.checks_leaks());
        let limits =
            Limits { output_bytes: OUTPUT_BYTES, resident_bytes: Some(PROGRAM_BYTES), ..Limits::time(time) };
        let mut finished = match &self.sandbox {
            Ok(sandbox) if program.is_32_bit => sandbox.with_32_bits().run(&mut command, b"", &limits)?,
            Ok(sandbox) => sandbox.run(&mut command, b"", &limits)?,
            Err(_) => casesmith_process::run(&mut command, b"", &limits)?,
        };
        if matches!(watch, Watch::FirstError | Watch::AllErrors) {
            finished.stderr = frames::with_places(self, &program.path, finished.stderr)?;
        }
        Ok(finished)
    }
}

impl Unit {
    fn is_cpp(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "cc")
    }
}

impl Program {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names that its units use and don't define. `None` if an object can't be read.
    pub fn imports(&self) -> Option<BTreeSet<String>> {
        let (mut used, mut defined) = (BTreeSet::new(), BTreeSet::new());
        for path in &self.objects {
            let bytes = fs::read(path).ok()?;
            for symbol in object::File::parse(&*bytes).ok()?.symbols().filter(ObjectSymbol::is_global) {
                if symbol.is_undefined() { &mut used } else { &mut defined }
                    .insert(symbol.name().ok()?.to_owned());
            }
        }
        Some(&used - &defined)
    }
}

/// Work that is done once for each key, by the first thread that asks. That work must not use rayon, whose waiting
/// threads take on other jobs, and so could ask for the key that they hold.
struct Memo<Key, Value>(Mutex<HashMap<Key, Arc<Mutex<Option<Value>>>>>);

impl<Key, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<Key: Eq + Hash, Value: Clone> Memo<Key, Value> {
    fn get(&self, key: Key, work: impl FnOnce() -> Result<Value, Error>) -> Result<Value, Error> {
        let slot = Arc::clone(self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(value) => Ok(value.clone()),
            None => Ok(slot.insert(work()?).clone()),
        }
    }
}
