//! Relative paths, so that what we write works in any checkout.

use std::path::{Path, PathBuf};

/// Absolute and without links, as far as the path exists.
pub fn resolved(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let existing = path.ancestors().find_map(|start| {
        let mut real = start.canonicalize().ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    });
    existing.unwrap_or(path)
}

/// The way from a folder to a file. A file that is itself a link keeps its own name and place, which is
/// where a compiler looks for its headers.
pub fn relative(folder: &Path, file: &Path) -> PathBuf {
    let file = match (std::path::absolute(file).ok().as_deref().and_then(Path::parent), file.file_name()) {
        (Some(parent), Some(name)) if !file.is_dir() => resolved(parent).join(name),
        _ => resolved(file),
    };
    let way = pathdiff::diff_paths(&file, resolved(folder)).unwrap_or(file);
    if way.as_os_str().is_empty() { ".".into() } else { way }
}
