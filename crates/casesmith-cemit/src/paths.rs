//! Relative paths, so that a suite can be committed beside its sources.

use std::path::{Path, PathBuf};

use casesmith_cmodel::tokens::unused;
use casesmith_files::relative;

use super::Error;

pub fn is_c(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "c")
}

/// The path as it stands between the quotes of an `#include`, which has no escapes.
pub fn for_include(folder: &Path, file: &Path) -> Result<String, Error> {
    let path = relative(folder, file);
    let text = path.to_str().filter(|text| !text.contains(['"', '\n', '\r']) && !text.contains("??"));
    text.map(str::to_owned).ok_or(Error::CannotInclude(file.to_owned()))
}

/// The stem of each file. Namesakes get their extension or their folder's name too.
pub fn stems(files: &[PathBuf]) -> Vec<String> {
    let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
    let mut stems: Vec<String> = Vec::new();
    for file in files {
        let namesakes: Vec<_> = files.iter().filter(|other| other.file_stem() == file.file_stem()).collect();
        let mut stem = text(file.file_stem());
        if namesakes.iter().any(|other| other.parent() != file.parent()) {
            stem = format!("{}_{stem}", text(file.parent().and_then(Path::file_name)));
        } else if namesakes.len() > 1 && file.extension().is_some_and(|extension| extension != "c") {
            stem = format!("{stem}_{}", text(file.extension()));
        }
        stems.push(unused(&stem, |name| stems.iter().any(|known| known == name)));
    }
    stems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namesakes_get_different_stems() {
        let files = ["/a/util.c", "/b/util.c", "/c/b/util.c", "/a/text.c", "/a/text.h"].map(PathBuf::from);
        assert_eq!(stems(&files), ["a_util", "b_util", "b_util_2", "text", "text_h"]);
    }

    #[test]
    fn a_path_that_would_end_the_include_is_refused() {
        let folder = Path::new("/no/such/tests");
        assert_eq!(for_include(folder, Path::new("/no/such/src/é b.c")).unwrap(), "../src/é b.c");
        assert!(for_include(folder, Path::new("/no/such/a\"b.c")).is_err());
    }
}
