//! A package's releases, through pip as the user has configured it, each in a virtual environment of its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use casesmith_files::fnv;
use casesmith_interp::Interpreter;
use casesmith_process::Limits;
use pep440_rs::Version;

use crate::error::cannot;
use crate::text::file_name;
use crate::{Error, Result};

/// An old release may have to be built from its source.
const PIP_TIME: Duration = Duration::from_mins(5);
/// Is there once an environment is whole.
const FINISHED: &str = "casesmith-finished";
/// Puts the release's commands first on the path, and its modules before the checkout's (see `checkout.py`).
/// Lets the host's packages stand behind its own: plugins,
/// the user's own code, and pyflakes, without which a `lint` finding would pass for fixed.
const LINK_TO_THE_HOST: &str = r#"
import json, os, site, sys, sysconfig
home = sys.argv[1]
folders = site.getsitepackages() + [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
lines = ["import site; site.addsitedir(%a)" % folder for folder in folders]
lines.append("import os; os.environ['PATH'] = %a + os.environ.get('PATH', '')" % (home + "/bin:"))
lines.append("import os; os.environ['CASESMITH_INSTALLS_FIRST'] = '1'")
library = next(os.path.join(home, "lib", name, "site-packages") for name in os.listdir(home + "/lib"))
with open(os.path.join(library, "~casesmith.pth"), "w") as file:
    file.write("\n".join(lines) + "\n")
"#;

pub(super) struct Index<'a> {
    host: &'a Interpreter,
    /// Has a pip that can install into another interpreter.
    installer: PathBuf,
    cache: PathBuf,
}

impl<'a> Index<'a> {
    pub fn open(host: &'a Interpreter, cache: &Path) -> Result<Self> {
        let name = format!(
            "{}{}-{:08x}",
            host.implementation,
            host.version,
            fnv(host.path.as_os_str().as_encoded_bytes()) >> 32
        );
        let cache = std::path::absolute(cache.join(name)).map_err(cannot("use", cache))?;
        let mut index = Self { host, installer: host.path.clone(), cache };
        let version = run(index.pip().arg("--version")).ok();
        let version = version.and_then(|said| said.split(' ').nth(1)?.parse::<Version>().ok());
        if version.is_none_or(|version| version < Version::new([22, 3])) {
            let make = |home: &Path| run(host.command().args(["-m", "venv"]).arg(home)).map(drop);
            index.installer = index.environment("pip", make)?.map_err(|reason| {
                Error::WrongCall(format!("{} needs pip 22.3 or later: {reason}", host.path.display()))
            })?;
        }
        Ok(index)
    }

    /// The oldest first. Pre-releases, yanked ones and those for other versions of Python are left out.
    pub fn releases(&self, package: &str) -> Result<Vec<Version>> {
        let listing = run(self.pip().args(["index", "versions", "--", package]));
        let listing = listing
            .map_err(|reason| Error::WrongCall(format!("pip lists no release of {package}: {reason}")))?;
        let listed = listing.lines().filter_map(|line| line.strip_prefix("Available versions:"));
        let mut releases: Vec<Version> =
            listed.flat_map(|line| line.split(',')).filter_map(|word| word.trim().parse().ok()).collect();
        releases.sort();
        releases.dedup();
        Ok(releases)
    }

    /// An interpreter that has these requirements, or why pip could not install them.
    pub fn install(&self, requirements: &[String]) -> Result<std::result::Result<Interpreter, String>> {
        let make = |home: &Path| {
            run(self.host.command().args(["-m", "venv", "--without-pip"]).arg(home))?;
            // pip reads the settings of the environment that it installs into, and the host's are meant.
            let settings = self.host.path.parent().map(|scripts| scripts.with_file_name("pip.conf"));
            if let Some(settings) = settings.filter(|settings| settings.exists()) {
                std::os::unix::fs::symlink(settings, home.join("pip.conf"))
                    .map_err(|error| error.to_string())?;
            }
            let mut pip = self.pip();
            pip.arg("--python").arg(home.join("bin/python"));
            run(pip
                .args(["install", "--quiet", "--no-compile", "--prefer-binary", "--"])
                .args(requirements))?;
            run(self.host.command().args(["-c", LINK_TO_THE_HOST]).arg(home).current_dir(home)).map(drop)
        };
        let python = self.environment(&file_name(&requirements.join("-").replace("==", "-")), make)?;
        Ok(python.map(|path| Interpreter { path, ..self.host.clone() }))
    }

    /// Its scripts hold its path, so it is made in place, and counts only once it is finished.
    fn environment(
        &self,
        name: &str,
        make: impl FnOnce(&Path) -> std::result::Result<(), String>,
    ) -> Result<std::result::Result<PathBuf, String>> {
        let (home, lock) = (self.cache.join(name), self.cache.join(format!("{name}.lock")));
        let held = fs::create_dir_all(&self.cache).and_then(|()| File::create(&lock));
        let _held = held.and_then(|file| file.lock().map(|()| file)).map_err(cannot("write", &lock))?;
        let python = home.join("bin/python");
        if !home.join(FINISHED).exists() || !python.exists() {
            let clear = || if home.exists() { fs::remove_dir_all(&home) } else { Ok(()) };
            clear().map_err(cannot("remove", &home))?;
            if let Err(reason) = make(&home) {
                return clear().map_err(cannot("remove", &home)).map(|()| Err(reason));
            }
            fs::write(home.join(FINISHED), "").map_err(cannot("write", &home))?;
        }
        Ok(Ok(python))
    }

    fn pip(&self) -> Command {
        let mut pip = Command::new(&self.installer);
        // With -m, a file in the user's folder could stand in for a module.
        let start = "import runpy, sys; sys.path = [p for p in sys.path if p]; runpy.run_module('pip', run_name='__main__', alter_sys=True)";
        pip.args(["-c", start]).env("PIP_DISABLE_PIP_VERSION_CHECK", "1").env("PIP_NO_INPUT", "1");
        // It would take what is on this path for installed.
        pip.env_remove("PYTHONPATH");
        pip
    }
}

/// What the command printed, or its last words.
fn run(command: &mut Command) -> std::result::Result<String, String> {
    let done =
        casesmith_process::run(command, b"", &Limits::time(PIP_TIME)).map_err(|error| error.to_string())?;
    let printed = String::from_utf8_lossy(&done.stdout).into_owned();
    if done.end.is_success() {
        return Ok(printed);
    }
    let mut lines = done.stderr.lines().chain(printed.lines()).map(str::trim).filter(|line| !line.is_empty());
    let error = lines.clone().find(|line| line.to_lowercase().starts_with("error"));
    Err(error
        .or(lines.next_back())
        .map_or_else(|| format!("it {}", done.end), |line| line.chars().take(200).collect()))
}
