//! All that a folder knows of its tests. Its test files and its report are made from this.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use casesmith_cemit::FrameworkId;
use casesmith_cemit::case::{Case, Fault, Stored};
use casesmith_cemit::entry::fingerprint;
use casesmith_cmodel::compile::{Source, flags};
use serde::ser::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::code::{Anchor, Covers};
use super::places;
use super::search::Search;
use super::wording::Wording;
use crate::report::{
    self, ChangedResult, FileCoverage, FunctionReport, OwnTest, Report, Skipped, SourceReport, TestReport,
};

/// In memory its paths are absolute, and those in flags hold from the current folder.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// From the folder to where the stored paths start.
    pub directory: PathBuf,
    /// What a report says of the run as a whole, from the last run that changed the tests.
    pub summary: Report,
    /// Each number and count, while shards alone have filled the folder.
    pub shards: BTreeSet<(usize, usize)>,
    pub sources: Vec<SourceRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<super::ProgramRecord>,
    #[serde(serialize_with = "one_on_each_line")]
    pub coverage: Vec<FileCoverage>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SourceRecord {
    pub file: String,
    pub flags: Vec<String>,
    /// What its files are named after, once it has any.
    pub stem: Option<String>,
    /// The `source` of its entry in the manifest, which still names it after the folder has been moved.
    pub entry: Option<PathBuf>,
    pub framework: FrameworkId,
    /// The same for the sources that were last tested together.
    pub program: String,
    /// The other sources that its tests need. In a stored script, unit 0 is this source and the rest are these.
    pub linked: Vec<String>,
    /// The fingerprint of each source and header, when the tests were last written.
    pub texts: BTreeMap<String, String>,
    /// That of the same files and of its flags.
    #[serde(default, serialize_with = "on_one_line")]
    pub wording: Option<Wording>,
    pub functions: Vec<FunctionRecord>,
    pub skipped: Vec<Skipped>,
    /// The tests that the user has edited or added, and what the file that has them covers.
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_on_each_line")]
    pub own_tests: Vec<OwnTest>,
    #[serde(default, skip_serializing_if = "Covers::is_empty", serialize_with = "on_one_line")]
    pub own_covers: Covers,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FunctionRecord {
    /// Without its tests.
    #[serde(serialize_with = "on_one_line")]
    pub report: FunctionReport,
    /// The fingerprint of all the code that the tests can run. Format 1 had none.
    pub code: Option<String>,
    /// The code has changed, and some tests may no longer pass.
    pub is_outdated: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty", serialize_with = "one_on_each_line")]
    pub changed_results: Vec<ChangedResult>,
    /// The fingerprint of the settings that say which calls are valid, if there are any.
    pub contract: Option<String>,
    /// The tests were not properly chosen for this code: the time ran out, or they are older than it.
    pub is_hurried: bool,
    /// The user gave the shapes, or asked for every path.
    pub is_requested: bool,
    #[serde(default, serialize_with = "on_one_line")]
    pub searches: Vec<Search>,
    #[serde(serialize_with = "on_one_line")]
    pub covers: Covers,
    #[serde(serialize_with = "on_one_line")]
    pub anchors: Vec<Anchor>,
    #[serde(serialize_with = "one_on_each_line")]
    pub tests: Vec<Test>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub report: TestReport,
    /// `None` if format 1 kept no code for it: an error that another test's reproducer shows.
    #[serde(serialize_with = "store_case", deserialize_with = "load_case")]
    pub case: Option<Case>,
    /// The user has edited or deleted it. It stays here so that its fakes do, and so that no search adds it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_users: bool,
}

/// Is shown a file, and a line in it.
pub type Visitor<'a> = dyn FnMut(&mut String, &mut u32) + 'a;

impl Record {
    /// For a record whose paths start from `base`.
    pub fn make_absolute(&mut self, base: &Path) {
        self.map_paths(|path| places::absolute(base, path));
        self.programs.iter_mut().for_each(|program| program.suite.map_flags(base, places::short));
        for source in &mut self.sources {
            source.flags = flags::map_paths(&source.flags, base, places::short);
        }
    }

    pub fn make_portable(&mut self, folder: &Path) {
        self.directory = casesmith_files::relative(folder, Path::new("."));
        self.map_paths(places::portable);
        self.programs.iter_mut().for_each(|it| it.suite.map_flags(Path::new("."), places::portable));
        for source in &mut self.sources {
            source.flags = flags::map_paths(&source.flags, Path::new("."), places::portable);
        }
    }

    /// The one of `bases` from which the most stored sources are found.
    pub fn base_among(&self, bases: [PathBuf; 2]) -> PathBuf {
        let found =
            |base: &Path| self.sources.iter().filter(|source| base.join(&source.file).exists()).count();
        let [first, second] = bases;
        if found(&second) > found(&first) { second } else { first }
    }

    fn map_paths(&mut self, change: impl Fn(&Path) -> String) {
        let mut change = remembering(change);
        for source in &mut self.sources {
            let skipped = source.skipped.iter_mut().map(|skipped| &mut skipped.file);
            [&mut source.file].into_iter().chain(&mut source.linked).chain(skipped).for_each(&mut change);
            let texts = std::mem::take(&mut source.texts).into_iter().map(|(mut file, text)| {
                change(&mut file);
                (file, text)
            });
            source.texts = texts.collect();
            for function in &mut source.functions {
                function.visit_places(&mut |file, _| change(file));
                function.anchors.iter_mut().for_each(|anchor| change(&mut anchor.file));
            }
        }
        self.coverage.iter_mut().for_each(|coverage| change(&mut coverage.file));
        self.programs.iter_mut().for_each(|program| program.map_paths(&mut change));
    }

    pub fn source(&self, file: impl AsRef<Path>) -> Option<&SourceRecord> {
        self.position(file).map(|index| &self.sources[index])
    }

    pub fn position(&self, file: impl AsRef<Path>) -> Option<usize> {
        let exact = self.sources.iter().position(|source| Path::new(&source.file) == file.as_ref());
        exact.or_else(|| self.sources.iter().position(|source| places::is_same_file(&source.file, &file)))
    }

    /// The fingerprint of all but the numbers of lines. `None` if a source has no [`Wording`] to go by.
    pub fn essence(&self) -> Option<String> {
        let mut text = format!("{:?}", (&self.shards, &self.directory));
        text.extend(self.programs.iter().map(super::ProgramRecord::essence));
        for source in &self.sources {
            let wording = source.entry.as_ref().map_or(Some(None), |_| source.wording.as_ref().map(Some))?;
            let skipped: Vec<_> = source.skipped.iter().map(|skipped| &skipped.name).collect();
            let (place, own) =
                ((&source.file, &source.entry, &source.linked), (&source.own_tests, &source.own_covers));
            let _ = write!(
                text,
                "{:?}",
                (place, &source.flags, &source.program, source.framework, wording, own, skipped)
            );
            for function in &source.functions {
                let tests: Vec<_> =
                    function.tests.iter().map(|test| (&test.report.name, test.is_users)).collect();
                let state = (
                    function.is_outdated,
                    function.is_hurried,
                    &function.contract,
                    &function.changed_results,
                );
                let _ = write!(
                    text,
                    "{:?}",
                    (&function.code, &function.searches, &function.covers, state, tests)
                );
            }
        }
        Some(fingerprint(text.as_bytes()))
    }

    /// The report of the whole folder. `given` are the sources as the user has just spelt them.
    pub fn report(&self, given: &[SourceReport]) -> Report {
        let mut shorten = remembering(places::short);
        let mut report = Report { format_version: report::FORMAT_VERSION, ..self.summary.clone() };
        let spellings: BTreeMap<_, _> =
            given.iter().filter_map(|source| Some((self.position(&source.file)?, source))).collect();
        for (index, source) in self.sources.iter().enumerate() {
            let stored = || SourceReport::new(places::short(source.file.as_ref()), &source.flags);
            let spelt = spellings.get(&index).map_or_else(stored, |&given| given.clone());
            report.sources.push(SourceReport { own_tests: source.own_tests.clone(), ..spelt });
            report.skipped.extend(source.skipped.iter().cloned());
            for function in &source.functions {
                let tests = function
                    .tests
                    .iter()
                    .filter(|test| !test.is_users)
                    .map(|test| Test::new(test.report.clone(), None));
                let (facts, tests) = (function.report.clone(), tests.collect());
                let mut copy = FunctionRecord { report: facts, tests, ..FunctionRecord::default() };
                copy.visit_places(&mut |file, _| shorten(file));
                let tests = copy.tests.into_iter().map(|test| test.report).collect();
                report.functions.push(FunctionReport {
                    tests,
                    changed_results: function.changed_results.clone(),
                    ..copy.report
                });
            }
        }
        report.coverage.clone_from(&self.coverage);
        report.coverage.iter_mut().for_each(|coverage| shorten(&mut coverage.file));
        report.coverage.sort_by(|left, right| left.file.cmp(&right.file));
        report.skipped.iter_mut().for_each(|skipped| shorten(&mut skipped.file));
        self.programs.iter().for_each(|program| program.add_to(&mut report));
        report
    }
}

/// Changes a path in place, and asks the file system once for each. An unknown file has an empty one.
fn remembering(change: impl Fn(&Path) -> String) -> impl FnMut(&mut String) {
    let mut known = BTreeMap::from([(String::new(), String::new())]);
    move |path| path.clone_from(known.entry(path.clone()).or_insert_with(|| change(path.as_ref())))
}

impl SourceRecord {
    pub fn to_source(&self) -> Source {
        Source { path: places::short(self.file.as_ref()).into(), flags: self.flags.clone() }
    }

    pub fn wording_now(&self, flags: &[String]) -> Option<Wording> {
        Wording::of(self.texts.keys(), &flags::map_paths(flags, Path::new("."), places::short))
    }

    /// Whether the sources and their headers are as they were when the tests were written, but for comments and layout.
    pub fn is_untouched(&self) -> bool {
        !self.texts.is_empty() && self.texts.iter().all(|(file, then)| text_of(file).as_ref() == Some(then))
            || self.wording.is_some() && self.wording == self.wording_now(&self.flags)
    }

    /// Whether a test that built then still does, with these flags.
    pub fn has_same_outline(&self, flags: &[String]) -> bool {
        match &self.wording {
            Some(then) => self.wording_now(flags).is_some_and(|now| now.outline == then.outline),
            None => self.is_untouched(),
        }
    }
}

pub fn text_of(file: impl AsRef<Path>) -> Option<String> {
    std::fs::read(file).ok().map(|bytes| fingerprint(&bytes))
}

impl FunctionRecord {
    /// `cases` are in the order of the report's tests.
    pub fn new(mut report: FunctionReport, cases: impl IntoIterator<Item = Option<Case>>) -> Self {
        let tests = std::mem::take(&mut report.tests).into_iter().zip(cases);
        Self {
            tests: tests.map(|(report, case)| Test::new(report, case)).collect(),
            report,
            ..Self::default()
        }
    }

    pub fn cases(&mut self) -> impl Iterator<Item = &mut Case> {
        self.tests.iter_mut().filter_map(|test| test.case.as_mut())
    }

    /// Every place in the source that the report and the errors name.
    pub fn visit_places(&mut self, visit: &mut Visitor) {
        if let Ok(mut json) = serde_json::to_value(&self.report) {
            visit_json(&mut json, visit);
            if let Ok(report) = serde_json::from_value(json) {
                self.report = report;
            }
        }
        self.tests.iter_mut().for_each(|test| test.visit_places(visit));
    }
}

fn visit_json(json: &mut Value, visit: &mut Visitor) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| visit_json(item, visit)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| visit_json(field, visit));
            if let (Some(Value::String(file)), Some(line)) = (fields.get("file"), fields.get("line")) {
                let (mut file, mut number) = (file.clone(), line.as_u64().unwrap_or(0) as u32);
                let has_line = line.is_number();
                visit(&mut file, &mut number);
                fields.insert("file".into(), file.into());
                fields.extend(has_line.then(|| ("line".into(), number.into())));
            }
        }
        _ => {}
    }
}

impl Test {
    pub fn new(report: TestReport, case: Option<Case>) -> Self {
        Self { report, case, is_users: false }
    }

    /// One of the report's JSON.
    pub fn field<T: serde::de::DeserializeOwned>(&self, name: &str) -> Option<T> {
        let fields: BTreeMap<&str, &RawValue> = serde_json::from_str(self.report.json.get()).ok()?;
        serde_json::from_str(fields.get(name)?.get()).ok()
    }

    pub fn error(&self) -> Option<&Fault> {
        self.report.error.as_ref()
    }

    pub fn rename(&mut self, name: &str) {
        self.set("name", &name);
        self.case.iter_mut().for_each(|case| name.clone_into(&mut case.name));
    }

    fn visit_places(&mut self, visit: &mut Visitor) {
        let Some(mut error) = self.error().cloned() else { return };
        visit(&mut error.file, &mut error.line);
        error.stack.iter_mut().for_each(|frame| visit(&mut frame.file, &mut frame.line));
        self.set_error(error);
    }

    pub fn set_error(&mut self, error: Fault) {
        if let Some(before) = self.error().filter(|before| **before != error) {
            let text = self.report.text.strip_suffix(&format!("{}:{}", before.file, before.line));
            if let Some(text) = text.map(|start| format!("{start}{}:{}", error.file, error.line)) {
                self.set("text", &text);
            }
            self.set("error", &error);
        }
        if let Some(case) = &mut self.case {
            case.error = Some(error);
        }
    }

    /// Changes one field of the report's JSON. The rest stays as text, which keeps 128-bit numbers whole.
    pub fn set(&mut self, field: &str, value: &impl Serialize) {
        let json = self.report.json.get();
        let changed = || {
            let old = serde_json::from_str::<BTreeMap<&str, &RawValue>>(json).ok()?.remove(field)?.get();
            let start = old.as_ptr().addr() - json.as_ptr().addr();
            let new = [&json[..start], &serde_json::to_string(value).ok()?, &json[start + old.len()..]];
            serde_json::from_str(&new.concat()).ok()
        };
        if let Some(report) = changed() {
            self.report = report;
        }
    }
}

// A line for each test keeps the file small, and its diffs readable.
pub(super) fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    to_raw_value(value).map_err(S::Error::custom)?.serialize(serializer)
}

fn one_on_each_line<S: Serializer>(items: &[impl Serialize], serializer: S) -> Result<S::Ok, S::Error> {
    items
        .iter()
        .map(to_raw_value)
        .collect::<Result<Vec<_>, _>>()
        .map_err(S::Error::custom)?
        .serialize(serializer)
}

#[expect(clippy::ref_option, reason = "serde passes the field")]
fn store_case<S: Serializer>(case: &Option<Case>, serializer: S) -> Result<S::Ok, S::Error> {
    case.as_ref().map(Stored::from).serialize(serializer)
}

fn load_case<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Case>, D::Error> {
    Ok(Option::<Stored>::deserialize(deserializer)?.map(Case::from))
}
