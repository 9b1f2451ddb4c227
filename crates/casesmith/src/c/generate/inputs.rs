//! Finds the settings, the sources and their flags.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use casesmith_cmodel::compile::{Source, database};
use casesmith_cplan::settings::{self, Settings};

use super::Arguments;

pub fn settings(arguments: &Arguments) -> anyhow::Result<Settings> {
    let beside_source = arguments.files.first().map(|file| file.with_file_name(settings::FILE_NAME));
    let mut usual = [PathBuf::from(settings::FILE_NAME)].into_iter().chain(beside_source);
    let path = arguments.settings.clone().or_else(|| usual.find(|path| path.is_file()));
    Ok(path.map(|path| Settings::read(&path)).transpose()?.unwrap_or_default())
}

pub fn sources(arguments: &Arguments, settings: &Settings) -> anyhow::Result<Vec<Source>> {
    let flags = [&settings.flags[..], &arguments.flags].concat();
    let usual = || {
        [".", "build"]
            .iter()
            .map(|folder| Path::new(folder).join(database::FILE_NAME))
            .find(|path| path.is_file())
    };
    let known = arguments.compile_commands.clone().or_else(|| flags.is_empty().then(usual).flatten());
    let known = known.map(|path| database::read(&path)).transpose()?.unwrap_or_default();

    let mut sources = Vec::new();
    for file in &arguments.files {
        if file.extension().is_some_and(|extension| extension == "json") {
            let listed = database::read(file)?;
            ensure!(!listed.is_empty(), "{} lists no C file", file.display());
            sources.extend(listed);
        } else {
            let real = file.canonicalize().ok();
            let entry = known.iter().find(|source| Some(&source.path) == real.as_ref());
            sources.push(Source {
                path: file.clone(),
                flags: entry.map(|entry| entry.flags.clone()).unwrap_or_default(),
            });
        }
    }
    let mut seen = std::collections::BTreeSet::new();
    sources.retain(|source| seen.insert(source.path.canonicalize().unwrap_or_else(|_| source.path.clone())));
    for source in &mut sources {
        source.flags.extend(flags.iter().cloned());
    }
    Ok(sources)
}
