//! Shrinks a folder. Its files are joined into one text, so that the search for a file serves for it too, and
//! the largest saving goes first whichever file it is in.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::edit::{Edit, halving_runs};
use super::search::{Pass, Search, in_parallel};
use super::{Settings, imports, lexical, names, nesting, syntax};

/// Starts a heading, which is a comment: then come the file's number, its form and its path.
const MARK: &[u8] = b"\n#\x01\x02";
/// A larger file that is not Python is data, and is only kept or dropped.
const LARGEST_SETTINGS_FILE: usize = 64 << 10;
/// With more modules than this, trying each pair costs more than it can save.
const MOST_MERGED: usize = 4;

macro_rules! in_each_module {
    ($pass:path) => {
        |text| in_each(text, &[Form::Python], $pass)
    };
}

const STAGES: &[&[Pass]] = &[
    &[drop_files, in_each_module!(syntax::delete_statements), in_each_module!(nesting::halve)],
    &[imports::inline, in_each_module!(syntax::hoist_statements), delete_lines],
    &[merge_modules, in_each_module!(syntax::simplify_nodes)],
    &[in_each_module!(lexical::simplify_layout), names::shorten],
    &[
        in_each_module!(lexical::delete_tokens),
        in_each_module!(lexical::delete_pairs),
        in_each_module!(lexical::delete_characters),
        in_each_module!(lexical::simplify_characters),
    ],
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Inside the folder.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

impl File {
    pub fn is_python(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "py" || extension == "pyi")
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReducedFolder {
    pub files: Vec<File>,
    pub tests: usize,
    /// False if a limit ended the search.
    pub complete: bool,
}

/// Shrinks `files`, which are taken to be interesting, with `jobs` tests at once. No folder is tested twice.
pub fn reduce_folder<E: Send>(
    files: &[File],
    settings: Settings,
    jobs: usize,
    is_interesting: impl Fn(&[File]) -> Result<bool, E> + Sync,
    mut on_progress: impl FnMut(Vec<File>, usize) -> Result<(), E>,
) -> Result<ReducedFolder, E> {
    let mut test = in_parallel(|text: &[u8]| is_interesting(&split(text, files)));
    let mut on_progress = |text: &[u8], tests| on_progress(split(text, files), tests);
    let search = Search::new(&joined(files), settings, jobs.max(1), &mut test, &mut on_progress);
    let reduced = search.with_stages(STAGES).run()?;
    Ok(ReducedFolder {
        files: split(&reduced.source, files),
        tests: reduced.tests,
        complete: reduced.complete,
    })
}

/// How a file stands in the joined text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Python,
    /// With `#` before each line, so that no pass takes it for code.
    Text,
    /// By its heading alone.
    Data,
}

const FORMS: [Form; 3] = [Form::Python, Form::Text, Form::Data];

pub(super) struct Section<'a> {
    number: usize,
    pub form: Form,
    pub path: &'a Path,
    /// With the heading.
    pub whole: Range<usize>,
    pub body: Range<usize>,
}

fn joined(files: &[File]) -> Vec<u8> {
    let mut text = Vec::new();
    for (number, file) in files.iter().enumerate() {
        let is_settings = || file.bytes.len() <= LARGEST_SETTINGS_FILE && str::from_utf8(&file.bytes).is_ok();
        let form = match () {
            () if file.bytes.windows(2).any(|pair| MARK.ends_with(pair)) => Form::Data,
            () if file.is_python() => Form::Python,
            () if is_settings() => Form::Text,
            () => Form::Data,
        };
        let path = file.path.to_string_lossy().replace(char::is_control, "?");
        text.extend([MARK, format!("{number} {} {path}\n", form as usize).as_bytes()].concat());
        match form {
            Form::Python => text.extend(&file.bytes),
            Form::Text => {
                let lines = lexical::lines(&file.bytes).into_iter();
                text.extend(lines.flat_map(|line| [b"#", &file.bytes[line]].concat()));
            }
            Form::Data => {}
        }
    }
    text
}

pub(super) fn sections(text: &[u8]) -> Vec<Section<'_>> {
    let heading_at = |start: usize| {
        let line = text[start..].strip_prefix(MARK)?.split_inclusive(|&byte| byte == b'\n').next()?;
        let mut words = str::from_utf8(line).ok()?.strip_suffix('\n')?.splitn(3, ' ');
        let number = words.next()?.parse().ok()?;
        let form = *FORMS.get(words.next()?.parse::<usize>().ok()?)?;
        let (path, end) = (Path::new(words.next()?), text.len());
        Some(Section { number, form, path, whole: start..end, body: start + MARK.len() + line.len()..end })
    };
    let mut sections: Vec<Section> = Vec::new();
    for section in (0..text.len()).filter(|&start| text[start] == b'\n').filter_map(heading_at) {
        if let Some(last) = sections.last_mut() {
            (last.whole.end, last.body.end) = (section.whole.start, section.whole.start.max(last.body.start));
        }
        sections.push(section);
    }
    sections
}

fn split(text: &[u8], originals: &[File]) -> Vec<File> {
    let file = |section: Section| {
        let (original, body) = (originals.get(section.number)?, &text[section.body]);
        let uncommented = |line: Range<usize>| body[line].iter().skip(1).copied();
        let bytes = match section.form {
            Form::Python => body.to_vec(),
            Form::Text => lexical::lines(body).into_iter().flat_map(uncommented).collect(),
            Form::Data => original.bytes.clone(),
        };
        Some(File { path: original.path.clone(), bytes })
    };
    sections(text).into_iter().filter_map(file).collect()
}

fn in_each<'a>(text: &'a [u8], forms: &[Form], pass: Pass) -> Vec<Edit<'a>> {
    let bodies = sections(text).into_iter().filter(|section| forms.contains(&section.form));
    let edits = bodies.map(|section| (section.body.start, pass(&text[section.body])));
    edits.flat_map(|(start, edits)| edits.into_iter().map(move |edit| edit.moved_by(start))).collect()
}

fn delete_lines(text: &[u8]) -> Vec<Edit<'_>> {
    in_each(text, &[Form::Python, Form::Text], lexical::delete_lines)
}

/// Drops runs of files. A package's `__init__.py` is needed far more often than its neighbours, so it is only
/// emptied with them, and dropped alone or with its whole folder.
fn drop_files(text: &[u8]) -> Vec<Edit<'_>> {
    let sections = sections(text);
    let without = |run: Range<usize>| {
        let is_alone = |section: &Section| {
            let folder = section.path.parent().unwrap_or(section.path);
            let mut others = sections[..run.start].iter().chain(&sections[run.end..]);
            !others.any(|other| other.path.starts_with(folder))
        };
        sections[run.clone()].iter().fold(Edit::default(), |edit, section| {
            let stays = section.path.ends_with("__init__.py") && run.len() > 1 && !is_alone(section);
            edit.and(if stays { section.body.clone() } else { section.whole.clone() }, b"")
        })
    };
    halving_runs(sections.len()).map(without).collect()
}

/// Moves one module to the start or the end of another.
fn merge_modules(text: &[u8]) -> Vec<Edit<'_>> {
    let mut modules = sections(text);
    modules.retain(|section| section.form == Form::Python && !section.body.is_empty());
    let mut edits = Vec::new();
    for moved in modules.iter().filter(|_| modules.len() <= MOST_MERGED) {
        let code = text[moved.body.clone()].trim_ascii_end();
        for host in modules.iter().filter(|host| host.number != moved.number) {
            let (start, end) = (host.body.start, host.body.end);
            for (place, code) in [(start, [code, b"\n"].concat()), (end, [b"\n", code].concat())] {
                edits.push(Edit::of(vec![(moved.whole.clone(), Vec::new()), (place..place, code)]));
            }
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::sync::Mutex;

    use super::*;
    use crate::reduce::Names;

    fn folder(files: &[(&str, &[u8])]) -> Vec<File> {
        files.iter().map(|&(path, bytes)| File { path: path.into(), bytes: bytes.to_vec() }).collect()
    }

    fn has(file: &File, text: &str) -> bool {
        String::from_utf8_lossy(&file.bytes).contains(text)
    }

    #[test]
    fn any_files_survive_being_joined() {
        let files = folder(&[
            ("a.py", b""),
            ("b c.py", b"x\n#\x01\x020 0 a.py\n"),
            ("c.toml", b"#one\r\ntwo\r\r\n\nthree"),
            ("d\n.bin", b"\xff\0"),
            ("e.pyi", b"\n\nno_line_end"),
            ("f.txt", b""),
        ]);
        assert_eq!(split(&joined(&files), &files), files);
    }

    #[test]
    fn each_form_of_import_is_inlined() {
        for (main, inlined) in [
            ("from lib.parts import f as g\ng()", "def f():\n 1\ng = f\ng()"),
            ("import top.lib.parts\ntop.lib.parts.f()", "def f():\n 1\nf()"),
            ("if a:\n  from .lib import parts as p\n  p.f()", "if a:\n  def f():\n   1\n  f()"),
            ("from .lib.parts import *", "def f():\n 1"),
        ] {
            let files = folder(&[("lib/parts.py", b"def f():\n 1\n"), ("main.py", main.as_bytes())]);
            let text = joined(&files);
            let results: Vec<_> =
                imports::inline(&text).iter().map(|edit| split(&edit.apply(&text), &files)).collect();
            assert_eq!(results, [folder(&[("main.py", inlined.as_bytes())])], "{main}");
        }
    }

    #[test]
    fn settings_lose_lines_and_no_folder_is_tested_twice_for_any_jobs() {
        let files = folder(&[
            ("README", b"Words\n"),
            ("lib/__init__.py", b"import os\n"),
            ("lib/one.py", b"def f():\n    return 1\nbug = 2\n"),
            ("lib/two.py", b"other = 3\n"),
            ("setup.cfg", b"[tool]\nloose = 1\nstrict = 1\n"),
        ]);
        for jobs in [1, 4] {
            let asked = Mutex::new(Vec::new());
            let test = |files: &[File]| {
                let mut asked = asked.lock().unwrap();
                assert!(!asked.contains(&files.to_vec()), "{files:?}");
                asked.push(files.to_vec());
                let holds = |end, text| files.iter().any(|file| file.path.ends_with(end) && has(file, text));
                Ok::<_, Infallible>(holds("one.py", "bug") && holds("setup.cfg", "strict"))
            };
            let settings = Settings { names: Names::Letters, ..Settings::default() };
            let reduced = reduce_folder(&files, settings, jobs, test, |_, _| Ok(())).unwrap();
            assert_eq!(reduced.files, folder(&[("lib/one.py", b"bug"), ("setup.cfg", b"strict = 1\n")]));
        }
    }
}
