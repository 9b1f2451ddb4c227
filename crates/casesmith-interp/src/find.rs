//! Looks for an interpreter of one version.

use std::env;
use std::path::PathBuf;

use casesmith_pygen::Version;

use crate::{Error, Interpreter};

impl Interpreter {
    /// The first CPython of this version that starts: on `PATH`, in pyenv, then in uv.
    pub fn find(version: Version) -> Result<Self, Error> {
        let name = format!("python{version}");
        let on_path = which::which_all(&name).into_iter().flatten();
        let installed = install_folders().flat_map(newest_first).map(|home| home.join("bin").join(&name));
        // A pyenv shim is on PATH for every installed version, but starts only the selected ones.
        on_path
            .chain(installed)
            .filter_map(|path| Self::open(path).ok())
            .find(|found| found.version == version && found.is_cpython())
            .ok_or(Error::NoneOfVersion(version))
    }

    /// This interpreter if it is of `version`, else one that is.
    pub fn or_find(self, version: Version) -> Result<Self, Error> {
        if self.version == version { Ok(self) } else { Self::find(version) }
    }
}

/// The folders in which pyenv and uv keep one installation per subfolder.
fn install_folders() -> impl Iterator<Item = PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_home = |path| env::home_dir().map(|home| home.join(path));
    let pyenv = variable("PYENV_ROOT").or_else(|| in_home(".pyenv")).map(|root| root.join("versions"));
    let data = variable("XDG_DATA_HOME").or_else(|| in_home(".local/share"));
    let uv = variable("UV_PYTHON_INSTALL_DIR").or_else(|| data.map(|data| data.join("uv/python")));
    pyenv.into_iter().chain(uv)
}

fn newest_first(folder: PathBuf) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut homes: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    homes.sort_by_cached_key(|home| {
        let name = home.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let numbers: Vec<u32> = name
            .split(|letter: char| !letter.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok())
            .collect();
        (std::cmp::Reverse(numbers), name)
    });
    homes
}
