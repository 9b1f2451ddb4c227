//! One Python interpreter.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use casesmith_process::Limits;
use casesmith_pygen::Version;

use crate::Error;

/// It must run on Python 2 as well, so that we can say what is wrong with one.
const PROBE: &str = "import os, sys; \
    sizes = '/proc/self/statm'; \
    is_sanitized = os.path.exists(sizes) and int(open(sizes).read().split()[0]) >= 1 << 28; \
    facts = (is_sanitized, 't' in getattr(sys, 'abiflags', '')); \
    name = getattr(getattr(sys, 'implementation', None), 'name', 'cpython'); \
    sys.stdout.write('\\ncasesmith %s %d %d %d %d %d\\n' % ((name,) + tuple(sys.version_info[:3]) + facts))";
const PROBE_TIME: Duration = Duration::from_secs(30);

/// An interpreter that has been seen to start, of a supported version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Interpreter {
    /// Absolute, but with its links kept: a virtual environment is a link.
    pub path: PathBuf,
    /// Options such as `-X oldparser`.
    pub flags: Vec<String>,
    /// `sys.implementation.name`, such as `cpython` or `pypy`.
    pub implementation: String,
    pub version: Version,
    pub micro: u8,
    /// It has reserved terabytes, as a sanitizer does, and so cannot start under a limit on memory.
    pub is_sanitized: bool,
    pub is_free_threaded: bool,
}

impl Interpreter {
    /// Starts `program`, a path or a name on `PATH`, to ask what it is.
    pub fn open(program: impl AsRef<Path>) -> Result<Self, Error> {
        let program = program.as_ref();
        let path = which::which(program).ok().and_then(|path| std::path::absolute(path).ok());
        let path = path.ok_or_else(|| Error::NotFound(program.to_owned()))?;
        let limits = Limits { output_bytes: 1 << 20, ..Limits::time(PROBE_TIME) };
        let run = casesmith_process::run(Command::new(&path).args(["-S", "-c", PROBE]), b"", &limits)?;
        let output = String::from_utf8_lossy(&run.stdout);
        let Some((implementation, [major, minor, micro, sanitized, free])) =
            output.lines().find_map(parse_probe)
        else {
            let reason = match run.stderr.lines().find(|line| !line.trim().is_empty()) {
                Some(line) => format!("it {} and said: {line}", run.end),
                None => format!("it {} without giving its version", run.end),
            };
            return Err(Error::NotPython { path, reason });
        };
        let Some(version) = Version::new(minor).filter(|_| major == 3) else {
            return Err(Error::Unsupported { path, version: format!("{major}.{minor}") });
        };
        Ok(Self {
            path,
            flags: Vec::new(),
            implementation: implementation.to_owned(),
            version,
            micro,
            is_sanitized: sanitized == 1,
            is_free_threaded: free == 1,
        })
    }

    /// The one that the user named, else the one that casesmith is installed in, else `python3`.
    pub fn chosen(named: Option<&Path>, host: Option<&Path>) -> Result<Self, Error> {
        Self::open(named.or(host).unwrap_or(Path::new("python3")))
    }

    pub fn with_flags(mut self, flags: &[&str]) -> Self {
        self.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        self
    }

    pub fn is_cpython(&self) -> bool {
        self.implementation == "cpython"
    }

    /// Limits that hold its memory to `bytes`.
    pub fn limited_to(&self, bytes: Option<u64>) -> Limits {
        let (memory_bytes, resident_bytes) = if self.is_sanitized { (None, bytes) } else { (bytes, None) };
        Limits { memory_bytes, resident_bytes, ..Limits::default() }
    }

    /// A command that starts it with its flags.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.flags);
        command
    }
}

fn parse_probe(line: &str) -> Option<(&str, [u8; 5])> {
    let (name, numbers) = line.strip_prefix("casesmith ")?.split_once(' ')?;
    let numbers: Vec<u8> = numbers.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    Some((name, numbers.try_into().ok()?))
}

/// `CPython 3.9.18 -X oldparser`
impl fmt::Display for Interpreter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.implementation.as_str() {
            "cpython" => "CPython",
            "pypy" => "PyPy",
            other => other,
        };
        write!(out, "{name} {}.{}", self.version, self.micro)?;
        self.flags.iter().try_for_each(|flag| write!(out, " {flag}"))
    }
}
