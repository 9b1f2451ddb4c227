//! A source's flags as they hold from the suite's folder, in any checkout.

use std::path::{Path, PathBuf};

use casesmith_cmodel::compile::Source;
use casesmith_files::{relative, resolved};

/// Each takes a path, in the same word or the next.
const PATH_OPTIONS: [&str; 9] =
    ["-I", "-L", "-iquote", "-isystem", "-idirafter", "-isysroot", "-include", "-imacros", "--sysroot="];
/// Joined with their values, these stay whole wherever a build system sorts flags or drops repeats.
const OTHER_OPTIONS: [&str; 3] = ["-D", "-U", "-l"];

/// Each path in the checkout becomes relative to `folder`, and starts with a dot.
pub fn flags(source: &Source, folder: &Path) -> Vec<String> {
    let (mut words, mut flags) = (source.flags.iter(), Vec::new());
    while let Some(word) = words.next() {
        let word = &if word == "--sysroot" { format!("{word}=") } else { word.clone() };
        let takes_next = PATH_OPTIONS.iter().chain(&OTHER_OPTIONS).any(|option| option == word);
        let flag =
            [word].into_iter().chain(takes_next.then(|| words.next()).flatten()).cloned().collect::<String>();
        let moved = split(&flag).and_then(|(option, path)| {
            let path = Path::new(path);
            // The compiler also looks for such a file in the folders of headers.
            let is_searched = matches!(option, "-include" | "-imacros") && !path.exists();
            let is_no_path = path == "-" || path.as_os_str().as_encoded_bytes().starts_with(b"=");
            let is_ours = is_in_checkout(path, source);
            let way = relative(folder, path);
            let start = if way.starts_with("..") || way.starts_with(".") { "" } else { "./" };
            (is_ours && !is_searched && !is_no_path).then(|| format!("{option}{start}{}", way.display()))
        });
        flags.push(moved.unwrap_or(flag));
    }
    flags
}

/// The source without its `-include` flags, and the headers that they name. A file that includes the source must
/// include those itself, since the compiler would read them before the file's macros.
pub fn without_forced_headers(source: &Source) -> (Source, Vec<&str>) {
    let (mut words, mut flags, mut headers) = (source.flags.iter(), Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        match word.strip_prefix("-include") {
            Some("") => headers.extend(words.next().map(String::as_str)),
            Some(header) => headers.push(header),
            None => flags.push(word.clone()),
        }
    }
    (Source { path: source.path.clone(), flags }, headers)
}

fn split(flag: &str) -> Option<(&str, &str)> {
    PATH_OPTIONS.iter().find_map(|option| Some((*option, flag.strip_prefix(option)?)))
}

/// The option and the path of a flag whose path starts from the suite's folder.
pub fn from_folder(flag: &str) -> Option<(&str, &str)> {
    split(flag).filter(|(_, path)| matches!(path.split('/').next(), Some("." | "..")))
}

pub fn is_in_checkout(path: &Path, source: &Source) -> bool {
    path.is_relative() || checkout(&source.path).iter().any(|root| resolved(path).starts_with(root))
}

/// The folders that move with the source: the current one, and the source's repository. Outside a repository, all
/// that lies in the same folder two levels below the root or one below the user's home.
fn checkout(source: &Path) -> Vec<PathBuf> {
    let source = resolved(source);
    let home = std::env::home_dir().map(|home| resolved(&home));
    let is_shared = |folder: &Path| {
        folder.components().count() <= 2 || home.as_ref().is_some_and(|home| home.starts_with(folder))
    };
    let repository = source.ancestors().find(|folder| folder.join(".git").exists());
    let root =
        repository.or_else(|| source.ancestors().skip(1).take_while(|folder| !is_shared(folder)).last());
    let current = Some(resolved(Path::new("."))).filter(|folder| folder.parent().is_some());
    root.map(Path::to_owned).into_iter().chain(current).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_in_the_checkout_move_with_it_and_others_stay() {
        let given = [
            "-I",
            "/no/such/include",
            "-isystem/no/such/tests/own",
            "-I/opt/sdk",
            "-D",
            "N=1",
            "-includefound.h",
        ];
        let source = Source { path: "/no/such/src/a.c".into(), flags: given.map(String::from).into() };
        let moved = flags(&source, Path::new("/no/such/tests"));
        assert_eq!(moved, ["-I../include", "-isystem./own", "-I/opt/sdk", "-DN=1", "-includefound.h"]);
        assert_eq!(moved.iter().filter_map(|flag| from_folder(flag)).count(), 2);
    }
}
