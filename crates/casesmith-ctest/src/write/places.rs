//! The three forms of a path: absolute in memory, relative in `suite.json`, and short in a report.

use std::path::{Path, PathBuf};

use casesmith_files::{relative, resolved};

/// Absolute, for a path that starts from `base`. A file that is a link keeps its own name.
pub fn absolute(base: &Path, path: impl AsRef<Path>) -> String {
    let path = base.join(path);
    let whole = match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => resolved(&Path::new(".").join(parent)).join(name),
        _ => resolved(&path),
    };
    whole.to_string_lossy().into_owned()
}

/// From the current folder, unless the two have only the root in common, as with a system header.
pub fn portable(path: &Path) -> String {
    let path = PathBuf::from(absolute(Path::new("."), path));
    let is_near = path.components().nth(1) == here().components().nth(1);
    let way = if is_near { relative(Path::new("."), &path) } else { path };
    way.to_string_lossy().into_owned()
}

/// From the current folder if it lies inside that, and otherwise absolute.
pub fn short(path: &Path) -> String {
    let path = absolute(Path::new("."), path);
    match Path::new(&path).strip_prefix(here()) {
        Ok(inside) if inside.as_os_str().is_empty() => ".".into(),
        Ok(inside) => inside.to_string_lossy().into_owned(),
        Err(_) => path,
    }
}

pub fn is_same_file(left: impl AsRef<Path>, right: impl AsRef<Path>) -> bool {
    let (left, right) = (left.as_ref(), right.as_ref());
    left == right || resolved(left) == resolved(right)
}

fn here() -> PathBuf {
    resolved(Path::new("."))
}
