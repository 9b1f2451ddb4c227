//! A project of several files as one text, so that it is generated, shrunk, sent and stored like one file.
//!
//! The main module comes first, and each further file follows its [`heading`]. The worker's `source.py`
//! reads the same format.

/// The name of the file that comes before the first heading.
pub const MAIN: &str = "case.py";

const OPENING: &str = "# ---- file: ";
const CLOSING: &str = " ----\n";

/// The line that starts a further file. `path` is that of a module or stub in a package, such as `shop/cart.py`.
pub fn heading(path: &str) -> String {
    format!("{OPENING}{path}{CLOSING}")
}

/// Each file's path and bytes, the main module first. A heading that repeats a path is only a comment.
pub fn files(project: &[u8]) -> Vec<(&str, &[u8])> {
    let (mut files, mut path, mut start, mut end) = (Vec::new(), MAIN, 0, 0);
    for line in project.split_inclusive(|&byte| byte == b'\n') {
        let is_new = |next: &&str| *next != path && files.iter().all(|(known, _)| known != next);
        if let Some(next) = path_in(line).filter(is_new) {
            files.push((path, &project[start..end]));
            (path, start) = (next, end + line.len());
        }
        end += line.len();
    }
    files.push((path, &project[start..]));
    files
}

/// The inverse of [`files`].
pub fn join<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Vec<u8> {
    let mut project = Vec::new();
    for (path, bytes) in files {
        if path != MAIN {
            if project.last().is_some_and(|&last| last != b'\n') {
                project.push(b'\n');
            }
            project.extend(heading(path).bytes());
        }
        project.extend(bytes);
    }
    project
}

/// Whether a further file may have this path. None leaves the project's folder or lies beside the main module.
pub fn is_path(path: &str) -> bool {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let module = path.strip_suffix(".py").or_else(|| path.strip_suffix(".pyi"));
    module.is_some_and(|module| module.contains('/') && module.split('/').all(is_name))
}

fn path_in(line: &[u8]) -> Option<&str> {
    let path = line.strip_prefix(OPENING.as_bytes())?.strip_suffix(CLOSING.as_bytes())?;
    str::from_utf8(path).ok().filter(|path| is_path(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_splits_into_its_files_and_joins_again() {
        let expected: [(&str, &[u8]); 3] =
            [(MAIN, b"import shop\n"), ("shop/__init__.py", b""), ("shop/cart.pyi", b"total: int")];
        assert_eq!(files(&join(expected)), expected);
    }

    #[test]
    fn a_path_outside_a_package_starts_no_file() {
        for path in ["../a.py", "/a.py", "repro.py", "a/../b.py", "a/b.txt", "a//b.py"] {
            assert_eq!(files(heading(path).as_bytes()).len(), 1, "{path}");
        }
        assert_eq!(files(heading("a/b.py").repeat(2).as_bytes()).len(), 2);
    }
}
