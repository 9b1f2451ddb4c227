//! How to build the programs of a stored suite.

use std::path::{Path, PathBuf};

use casesmith_cemit::entry::{Entry, Linkage, for_language};
use casesmith_cemit::portable;
use casesmith_cmodel::compile::Source;
use casesmith_cmodel::compile::flags::data_model;
use casesmith_cnative::{Recipe, Unit};
use casesmith_files::resolved;

use super::Error;

/// What the user adds to the stored flags.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub unity: Option<&'a Path>,
    pub flags: &'a [String],
}

pub fn of_tests(folder: &Path, entry: &Entry, options: Given) -> Result<Recipe, Error> {
    let mut recipe = of_program(folder, entry, &entry.test_files, &entry.linkage, options);
    let needs = entry.framework.needs();
    recipe.link_flags.extend(needs.libraries.iter().map(|&library| library.to_owned()));
    if needs.unity {
        let unity = unity(options).ok_or(Error::NoUnity)?;
        let flags = vec!["-DUNITY_INCLUDE_DOUBLE".to_owned(), format!("-I{}", unity.display())];
        recipe.units[0].flags.extend(flags.iter().cloned());
        let given = from_directory(options, &recipe.directory, folder.join(&entry.source));
        recipe.framework.push(Unit {
            path: unity.join("unity.c"),
            flags: [flags, data_model(&entry.flags), given].concat(),
        });
    }
    Ok(recipe)
}

fn unity(options: Given) -> Option<PathBuf> {
    let named = resolved(options.unity?);
    [named.join("src"), named].into_iter().find(|folder| folder.join("unity.c").is_file())
}

pub fn of_program(
    folder: &Path,
    entry: &Entry,
    files: &[String],
    linkage: &Linkage,
    options: Given,
) -> Recipe {
    let directory =
        Some(folder.join(&entry.directory)).filter(|path| path.is_dir()).unwrap_or(folder.to_owned());
    let mut extra = from_directory(options, &directory, folder.join(&entry.source));
    // KLEE's header may be in the folder.
    extra.push(format!("-idirafter{}", folder.display()));
    let unit = |path: PathBuf, own: &[String]| {
        let flags = for_language(&[own, &extra].concat(), &path).cloned().collect();
        Unit { path, flags }
    };
    let own = files.iter().map(|file| unit(folder.join(file), &entry.flags));
    let linked = linkage.linked.iter().map(|linked| unit(folder.join(&linked.source), &linked.flags));
    let link_flags = linkage.link_flags(&[&entry.flags[..], &extra].concat());
    Recipe { units: own.chain(linked).collect(), link_flags, directory, ..Recipe::default() }
}

/// The flags of the command line, whose paths start from the current folder.
fn from_directory(options: Given, directory: &Path, path: PathBuf) -> Vec<String> {
    portable::flags(&Source { path, flags: options.flags.to_vec() }, directory)
}
