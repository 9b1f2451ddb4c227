//! Finds the settings, the sources and their flags.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use casesmith_cemit::FrameworkId;
use casesmith_cmodel::compile::database::{self, Database};
use casesmith_cmodel::compile::{Source, flags};
use casesmith_cmodel::literal::visible;
use casesmith_cmodel::toolchain::Compiler;
use casesmith_cplan::settings::{self, Settings};

use super::Arguments;
use crate::streams;

pub fn settings(arguments: &Arguments) -> anyhow::Result<Settings> {
    let beside_source = arguments.files.first().map(|file| file.with_file_name(settings::FILE_NAME));
    let mut usual = [PathBuf::from(settings::FILE_NAME)].into_iter().chain(beside_source);
    let path = arguments.settings.clone().or_else(|| usual.find(|path| path.is_file()));
    Ok(path.map(|path| Settings::read(&path)).transpose()?.unwrap_or_default())
}

/// The sources, each once, and how the project builds them.
#[derive(Default)]
pub struct Found {
    pub sources: Vec<Source>,
    /// The first compiler that a compilation database names for one of them.
    pub project_compiler: Option<String>,
    /// It may list other sources that a program needs.
    pub database: Option<Database>,
    /// Those that the user has given, which such sources get too.
    pub own_flags: Vec<String>,
    seen: BTreeSet<PathBuf>,
    unlisted: Vec<String>,
    /// Test files of an earlier run, which a pattern such as `*.c` brings in.
    own_tests: Vec<String>,
    other_flags: BTreeSet<String>,
}

pub fn sources(arguments: &Arguments, settings: &Settings, clang: &Compiler) -> anyhow::Result<Found> {
    let own_flags = flags::of_user(&[&settings.flags[..], &arguments.flags].concat())?;
    let (databases, files): (Vec<_>, Vec<_>) = arguments.files.iter().partition(|file| is_database(file));
    let known = if files.is_empty() { None } else { database_for(&files, arguments, !own_flags.is_empty())? };

    let mut found = Found::default();
    for file in &arguments.files {
        if databases.contains(&file) {
            let database = Database::read(file)?;
            ensure!(database.files().next().is_some(), "{} lists no C file", file.display());
            database.files().try_for_each(|file| found.add(file, Some(&database)))?;
            found.database.get_or_insert(database);
        } else {
            found.add(file, known.as_ref())?;
        }
    }
    ensure!(!found.sources.is_empty(), "every file is a test that casesmith wrote; name the sources");
    for source in &mut found.sources {
        source.flags.extend(own_flags.iter().cloned());
        source.adapt_to_host(clang)?;
    }
    let of_width = |is_32_bit| found.sources.iter().find(|it| flags::is_32_bit(&it.flags) == is_32_bit);
    if let (Some(narrow), Some(wide)) = (of_width(true), of_width(false)) {
        let (narrow, wide) = (narrow.path.display(), wide.path.display());
        bail!(
            "{narrow} is built for a 32-bit target and {wide} is not; test them in two runs, with two folders"
        );
    }
    found.tell_what_is_left_out(clang)?;
    Ok(Found { database: known.or(found.database), own_flags, ..found })
}

pub fn check_framework(sources: &[Source], framework: Option<FrameworkId>) -> anyhow::Result<()> {
    let is_32_bit = sources.iter().any(|source| flags::is_32_bit(&source.flags));
    ensure!(
        !(is_32_bit && framework.is_some_and(|framework| framework.is_cpp())),
        "the tests for a 32-bit target can't link with this machine's GoogleTest; use `--framework unity` or `plain`"
    );
    Ok(())
}

fn is_database(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "json")
}

/// The user's own flags take the place of a database that they didn't name.
fn database_for(
    files: &[&PathBuf],
    arguments: &Arguments,
    has_flags: bool,
) -> anyhow::Result<Option<Database>> {
    if let Some(path) = &arguments.compile_commands {
        return Ok(Some(Database::read(path)?));
    }
    let usual = [".", "build"].map(|folder| Path::new(folder).join(database::FILE_NAME));
    let Some(path) = usual.into_iter().find(|path| path.is_file()) else { return Ok(None) };
    if !has_flags {
        return Ok(Some(Database::read(&path)?));
    }
    if Database::read(&path).is_ok_and(|database| files.iter().any(|file| database.lists(file))) {
        let path = path.display();
        warn(&format!("your flags replace those in {path}; to add to them, give --compile-commands {path}"))?;
    }
    Ok(None)
}

impl Found {
    fn add(&mut self, file: &Path, database: Option<&Database>) -> anyhow::Result<()> {
        if !self.seen.insert(casesmith_files::resolved(file)) {
            return Ok(());
        } else if casesmith_cemit::is_test_file(file) {
            self.own_tests.push(file.display().to_string());
            return Ok(());
        }
        if let Some(listed) = database.map(|database| database.find(file)).transpose()?.flatten() {
            if !flags::is_cross_compiler(&listed.compiler) {
                self.project_compiler.get_or_insert(listed.compiler);
            }
            self.other_flags.extend(listed.other_flags);
            self.sources.push(listed.source);
        } else {
            let is_missed = database.is_some() && file.is_file();
            self.unlisted.extend(is_missed.then(|| file.display().to_string()));
            self.sources.push(Source { path: file.to_owned(), flags: Vec::new() });
        }
        Ok(())
    }

    fn tell_what_is_left_out(&self, clang: &Compiler) -> anyhow::Result<()> {
        let unknown =
            self.sources.iter().flat_map(|source| flags::sort_for(&clang.words(), &source.flags).unknown);
        let lists: [(&str, BTreeSet<String>); 4] = [
            ("casesmith wrote these, so they get no tests", self.own_tests.iter().cloned().collect()),
            ("the compilation database has no flags for", self.unlisted.iter().cloned().collect()),
            (
                "a file that is built twice is tested as its first command builds it, without",
                self.other_flags.clone(),
            ),
            (
                "clang reads the code for the search, and doesn't know these, so only the native runs get",
                unknown.collect(),
            ),
        ];
        for (what, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
            warn(&format!("{what}: {}", Vec::from_iter(items).join(" ")))?;
        }
        Ok(())
    }
}

fn warn(text: &str) -> std::io::Result<()> {
    writeln!(streams::stderr(), "warning: {}", visible(text))
}
