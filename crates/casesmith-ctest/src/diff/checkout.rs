//! The files of an earlier revision, in a temporary folder. Neither the working tree nor git's index changes.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use casesmith_cmodel::compile::{Source, flags};
use casesmith_files::resolved;
use casesmith_process::{Limits, Scratch};

use super::Error;

const LONGEST_COMMAND: Duration = Duration::from_mins(10);
const MOST_OUTPUT_BYTES: usize = 256 << 20;

pub struct Checkout {
    /// The old version's, each with the flags that its successor has.
    pub sources: Vec<Source>,
    /// What stands for the repository's root in their paths.
    pub tree: PathBuf,
    _scratch: Scratch,
}

fn git(folder: &Path, arguments: &[&str], index: Option<&Path>) -> Result<Vec<u8>, Error> {
    let mut command = Command::new("git");
    // A hook's own index must not be taken for ours, and a large file's pointer is as good as the file.
    command
        .current_dir(folder)
        .args(arguments)
        .env("GIT_LFS_SKIP_SMUDGE", "1")
        .env("GIT_OPTIONAL_LOCKS", "0");
    command.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
    let limits = Limits { output_bytes: MOST_OUTPUT_BYTES, ..Limits::time(LONGEST_COMMAND) };
    let run =
        casesmith_process::run(&mut command, b"", &limits).map_err(|cause| Error::Git(cause.to_string()))?;
    if run.end.is_success() { Ok(run.stdout) } else { Err(Error::Git(run.stderr.trim().to_owned())) }
}

fn paths(listing: &[u8]) -> impl Iterator<Item = &Path> {
    listing
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| Path::new(OsStr::from_bytes(path)))
}

impl Checkout {
    pub fn new(revision: &str, new: &[Source]) -> Result<Self, Error> {
        let failed = |cause: std::io::Error| Error::Git(cause.to_string());
        let here = Path::new(".");
        let beside = new.first().map(|source| resolved(&source.path));
        let find_root = |folder: &Path| git(folder, &["rev-parse", "--show-toplevel"], None);
        let root = find_root(beside.as_deref().and_then(Path::parent).unwrap_or(here))
            .or_else(|_| find_root(here))?;
        let root = resolved(Path::new(OsStr::from_bytes(root.trim_ascii_end())));
        let wanted = format!("{revision}^{{tree}}");
        let id = git(&root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted], None)
            .map_err(|_| {
                Error::Git(format!(
                    "it knows no revision `{revision}`; a shallow clone has to fetch that first"
                ))
            })?;
        let id = String::from_utf8_lossy(id.trim_ascii()).into_owned();

        let scratch = Scratch::new().map_err(failed)?;
        let (tree, index) = (resolved(scratch.path()).join("old"), resolved(scratch.path()).join("index"));
        git(&root, &["-c", "core.splitIndex=false", "read-tree", "--no-sparse-checkout", &id], Some(&index))?;
        git(&root, &["checkout-index", "--all", &format!("--prefix={}/", tree.display())], Some(&index))?;

        let then = |path: &Path| {
            resolved(path).strip_prefix(&root).map_or(resolved(path), |inside| tree.join(inside))
        };
        let is_ignored = |path: &Path| {
            git(&root, &["check-ignore", "--quiet", "--", &resolved(path).to_string_lossy()], None).is_ok()
        };
        let mut pairs: Vec<_> = new.iter().map(|source| (then(&source.path), source)).collect();
        let in_submodule = |path: &Path| {
            resolved(path).ancestors().take_while(|it| *it != root).any(|it| it.join(".git").exists())
        };
        let added: Vec<_> = pairs
            .extract_if(.., |(old, source)| {
                !old.exists() && !is_ignored(&source.path) && !in_submodule(&source.path)
            })
            .collect();
        // A new source may have the code of one that is gone from beside it.
        let listing = git(&root, &["ls-files", "-z"], Some(&index))?;
        for gone in paths(&listing)
            .filter(|path| path.extension().is_some_and(|it| it == "c") && !root.join(path).exists())
        {
            let heir = added.iter().find(|(old, _)| {
                old.parent() == tree.join(gone).parent() || old.file_name() == gone.file_name()
            });
            pairs.extend(heir.map(|(_, source)| (tree.join(gone), *source)));
        }
        if pairs.is_empty() {
            return Err(Error::Git(format!("`{revision}` has none of the sources")));
        }

        // What a build has generated, and what a submodule holds, is taken as it is now.
        let untracked = git(&root, &["ls-files", "-z", "--others", "--directory"], None)?;
        let submodules = paths(&listing)
            .filter(|path| tree.join(path).is_dir() && std::fs::remove_dir(tree.join(path)).is_ok());
        for path in submodules.chain(paths(&untracked)) {
            let link: PathBuf = tree.join(path).components().collect();
            if link.symlink_metadata().is_err() {
                std::fs::create_dir_all(link.parent().unwrap_or(&tree)).map_err(failed)?;
                std::os::unix::fs::symlink(root.join(path), link).map_err(failed)?;
            }
        }
        let source = |(path, source): (PathBuf, &Source)| {
            let mut flags = flags::map_paths(&source.flags, here, |path| then(path).display().to_string());
            // With another `__FILE__`, each function that logs or asserts would pass for changed.
            let spelt =
                source.path.parent().filter(|it| *it != Path::new("")).map(|it| format!("{}/", it.display()));
            flags.extend(
                path.parent().map(|old| {
                    format!("-fmacro-prefix-map={}/={}", old.display(), spelt.unwrap_or_default())
                }),
            );
            Source { path, flags }
        };
        Ok(Self { sources: pairs.into_iter().map(source).collect(), tree: tree.clone(), _scratch: scratch })
    }
}
