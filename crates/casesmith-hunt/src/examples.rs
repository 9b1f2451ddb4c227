//! The user's snippets that set a tool off.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use casesmith_idiom::{is_python, snippets_in_module, snippets_in_page};
use casesmith_interp::{Decoder, Interpreter};

use crate::error::cannot;
use crate::{Error, Result};

/// A module of more bytes is also cut into its statements, and one of far more is used only in those.
const SHORT: usize = 1000;
const LONGEST_WHOLE: usize = 8000;
const MOST_BYTES: u64 = 64 << 20;
const PAGES: &[&str] = &["md", "markdown", "rst", "txt"];

#[derive(Clone, Debug, Default)]
pub struct Examples {
    pub(crate) snippets: Vec<Arc<str>>,
    /// The files that gave none, each with the reason.
    pub skipped: Vec<(PathBuf, String)>,
}

impl Examples {
    pub fn is_empty(&self) -> bool {
        self.snippets.is_empty()
    }

    /// Reads one file, or the modules and the pages of documentation below a folder.
    pub fn read(path: &Path, python: &Interpreter) -> Result<Self> {
        let (mut examples, mut decoder) = (Self::default(), Decoder::new(python));
        for file in files_at(path)? {
            let bytes = fs::read(&file).map_err(cannot("read", &file))?;
            let text = decoder.decode(&[&bytes])?.pop().unwrap_or_else(|| Ok(String::new()));
            match text.and_then(|text| snippets_in(&text, has_extension(&file, PAGES))) {
                Ok(snippets) => examples.snippets.extend(snippets.into_iter().map(Arc::from)),
                Err(reason) => examples.skipped.push((file, reason)),
            }
        }
        if examples.snippets.is_empty() {
            let reason = examples.skipped.first().map_or_else(
                || "it has no Python file and no page".to_owned(),
                |(file, reason)| format!("{}: {reason}", file.display()),
            );
            return Err(Error::WrongCall(format!(
                "--examples {} gives no snippet ({reason})",
                path.display()
            )));
        }
        Ok(examples)
    }
}

fn snippets_in(text: &str, is_page: bool) -> std::result::Result<Vec<String>, String> {
    let mut snippets = match text.len() {
        _ if is_page => snippets_in_page(text),
        length if length <= SHORT => Vec::new(),
        _ => snippets_in_module(text),
    };
    if !is_page && (text.len() <= LONGEST_WHOLE || snippets.is_empty()) {
        snippets.insert(0, in_utf8(text));
    }
    snippets.retain(|snippet| is_python(snippet));
    let reason = match text.trim() {
        "" => "it is empty",
        _ if is_page => "it has no fenced block of Python and no doctest",
        _ => "it does not parse as Python",
    };
    if snippets.is_empty() { Err(reason.into()) } else { Ok(snippets) }
}

/// A variation is saved as UTF-8, whatever the coding line of its example said.
fn in_utf8(text: &str) -> String {
    let is_coding = |line: &str| {
        line.trim_start().starts_with('#') && (line.contains("coding:") || line.contains("coding="))
    };
    let lines = text.split_inclusive('\n').enumerate();
    lines
        .map(|(number, line)| if number < 2 && is_coding(line) { "# coding: utf-8\n" } else { line })
        .collect()
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// In sorted order. Hidden folders, installed packages and links to folders are passed over.
fn files_at(path: &Path) -> Result<Vec<PathBuf>> {
    let is_folder = path.metadata().map_err(cannot("read", path))?.is_dir();
    let (mut folders, mut files) =
        if is_folder { (vec![path.to_owned()], vec![]) } else { (vec![], vec![path.to_owned()]) };
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder).map_err(cannot("read", &folder))? {
            let entry = entry.map_err(cannot("read", &folder))?;
            let (path, name) = (entry.path(), entry.file_name());
            if name.as_encoded_bytes().starts_with(b".") || name == "site-packages" {
                continue;
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if path.is_file() && (has_extension(&path, &["py", "pyi"]) || has_extension(&path, PAGES))
            {
                files.push(path);
            }
        }
    }
    if files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() > MOST_BYTES {
        let most = MOST_BYTES >> 20;
        return Err(Error::WrongCall(format!(
            "--examples {} holds over {most} MiB: give a part of it",
            path.display()
        )));
    }
    files.sort();
    Ok(files)
}
