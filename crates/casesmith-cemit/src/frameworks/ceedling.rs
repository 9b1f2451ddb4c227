//! What a Unity suite needs in a Ceedling project, which writes a runner of its own for each test file.

use std::path::{Path, PathBuf};

use casesmith_cmodel::{literal, text_file};

use crate::build_line::quoted;
use crate::entry::Entry;
use crate::portable;

const PROJECT_FILE: &str = "project.yml";
const MIXIN_FILE: &str = "casesmith.yml";
/// The runner calls each test itself, so only these two can give it a process of its own.
pub const ISOLATING_SET_UP: &str = include_str!("ceedling.c");

/// The way to a suite's folder from the Ceedling project that it lies in.
pub fn way_from_project(folder: &Path) -> Option<PathBuf> {
    let is_project = |root: &&Path| {
        let path = root.join(PROJECT_FILE);
        let has_section = |text: String| text.lines().any(|line| line.starts_with(":project:"));
        path.is_file() && text_file::read(&path).is_ok_and(has_section)
    };
    let folder = casesmith_files::resolved(folder);
    Some(folder.strip_prefix(folder.ancestors().skip(1).take(3).find(is_project)?).ok()?.to_owned())
}

/// The lines that have Ceedling link these sources.
pub fn source_directives(paths: &[PathBuf]) -> Option<String> {
    let line = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        format!("TEST_SOURCE_FILE({});\n", literal::string(name))
    };
    let lines: String = paths.iter().map(line).collect();
    (!lines.is_empty()).then(|| format!("#ifdef TEST_SOURCE_FILE\n{lines}#endif\n"))
}

/// The name and the text of a file with each test program's flags. Ceedling gives all of a program's sources the same.
pub fn mixin(entries: &[Entry]) -> Option<(String, String)> {
    let way = entries.iter().find_map(|entry| entry.in_ceedling.as_ref())?;
    let text =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
    // Ceedling hands each item to a shell.
    let item = |flag: &String| match portable::from_folder(flag) {
        Some((option, path)) => text(&quoted(&format!("{option}{}", way.join(path).display()))),
        None => text(&quoted(flag)),
    };
    let (mut compile, mut link) = (String::new(), String::new());
    for entry in entries.iter().filter(|entry| entry.in_ceedling.is_some()) {
        let Some(name) = entry.test_files.first() else { continue };
        let row = |flags: &[String]| {
            let items: Vec<_> = flags.iter().map(item).collect();
            format!("      {}: [{}]\n", text(&format!("/{name}")), items.join(", "))
        };
        let mut flags =
            ["-DUNITY_INCLUDE_DOUBLE", "-ffp-contract=off", "-idirafter."].map(str::to_owned).to_vec();
        for flag in entry.flags.iter().chain(entry.linkage.linked.iter().flat_map(|linked| &linked.flags)) {
            flags.extend((!flags.contains(flag)).then(|| flag.clone()));
        }
        compile += &row(&flags);
        // Its link flags come before the objects.
        link +=
            &row(&[vec!["-Wl,--no-as-needed".to_owned()], entry.linkage.link_flags(&entry.flags)].concat());
    }
    let path = literal::visible(&way.join(MIXIN_FILE).display().to_string());
    let head = format!(
        "# The flags of the tests in this folder. Written by casesmith.\n#\n#     ceedling test:all --mixin {path}\n"
    );
    let text = format!("{head}\n:flags:\n  :test:\n    :compile:\n{compile}    :link:\n{link}");
    (!compile.is_empty()).then(|| (MIXIN_FILE.to_owned(), text))
}
