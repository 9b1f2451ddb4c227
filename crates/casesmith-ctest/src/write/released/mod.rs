//! Carries a folder of format 1 over. It stored its tests only as C, and a report of its last run alone.

mod assertions;
mod stubs;
mod test_file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use casesmith_cemit::FrameworkId;
use casesmith_cemit::case::{Case, Expected, Fault, Frame, Stored};
use casesmith_cemit::entry::{Entry, Reproducer};
use casesmith_cmodel::compile::flags;
use casesmith_cmodel::literal;
use serde::Deserialize;
use serde_json::json;

use self::test_file::TestFile;
use super::manifest::Manifest;
use super::places;
use super::record::{FunctionRecord, Record, SourceRecord, Test, text_of};
use crate::report::{FunctionReport, Report, TestReport};

pub const SHARD_FILE: &str = "shard.json";

/// What a shard stored beside its report.
#[derive(Deserialize)]
struct Shard {
    number: usize,
    count: usize,
    framework: FrameworkId,
    /// Of each source.
    fingerprints: Vec<String>,
    /// For each function of the report, its source's index and its cases.
    functions: Vec<(usize, Vec<Stored>)>,
}

/// The record of a shard's folder, whose paths start from the current one.
pub fn shard(json: &[u8], mut report: Report) -> Result<Record, String> {
    let shard: Shard =
        serde_json::from_slice(json).map_err(|cause| format!("its {SHARD_FILE} is damaged: {cause}"))?;
    let files: Vec<_> = report.sources.iter().map(|source| source.file.clone()).collect();
    let mut sources = Vec::new();
    for (source, text) in std::mem::take(&mut report.sources).into_iter().zip(shard.fingerprints) {
        sources.push(SourceRecord {
            texts: [(source.file.clone(), text)].into(),
            file: source.file,
            flags: source.flags,
            framework: shard.framework,
            program: files.join("\n"),
            linked: files.clone(),
            ..SourceRecord::default()
        });
    }
    let mismatch = || format!("its {SHARD_FILE} and its report are of different runs");
    if shard.functions.len() != report.functions.len() {
        return Err(mismatch());
    }
    for (function, (unit, cases)) in std::mem::take(&mut report.functions).into_iter().zip(shard.functions) {
        let source =
            sources.get_mut(unit).filter(|_| cases.len() == function.tests.len()).ok_or_else(mismatch)?;
        let mut function = FunctionRecord::new(function, cases.into_iter().map(|case| Some(case.into())));
        function
            .cases()
            .flat_map(|case| &mut case.script.units)
            .for_each(|unit| *unit = unit.saturating_add(1));
        source.functions.push(function);
    }
    let mut record = with_rest_of(report, sources);
    record.shards.insert((shard.number, shard.count));
    record.make_absolute(Path::new("."));
    Ok(record)
}

/// Gives what the report says beside its functions a place.
fn with_rest_of(mut report: Report, mut sources: Vec<SourceRecord>) -> Record {
    for skipped in std::mem::take(&mut report.skipped) {
        let owner = sources.iter().position(|source| source.file == skipped.file).unwrap_or(0);
        sources.get_mut(owner).into_iter().for_each(|source| source.skipped.push(skipped.clone()));
    }
    Record { coverage: std::mem::take(&mut report.coverage), summary: report, sources, ..Record::default() }
}

pub fn suite(folder: &Path, manifest: &Manifest) -> Record {
    let mut report = Report::load(folder).unwrap_or_default();
    let base = where_it_ran(folder, manifest, &report);
    let source = |source: crate::report::SourceReport| SourceRecord {
        file: source.file,
        flags: source.flags,
        ..SourceRecord::default()
    };
    let mut sources: Vec<_> = std::mem::take(&mut report.sources).into_iter().map(source).collect();
    let functions = std::mem::take(&mut report.functions).into_iter();
    let functions = functions.map(|function| FunctionRecord::new(function, std::iter::repeat(None)));
    // Which source a function belongs to is for the entries to say.
    sources.push(SourceRecord { functions: functions.collect(), ..SourceRecord::default() });
    let mut record = with_rest_of(report, sources);
    record.make_absolute(&base);
    let shard =
        std::fs::read(folder.join(SHARD_FILE)).ok().and_then(|json| serde_json::from_slice(&json).ok());
    record.shards.extend(shard.map(|Shard { number, count, .. }| (number, count)));
    let mut reported = record.sources.pop().unwrap_or_default().functions;

    for entry in &manifest.suites {
        let mut source = source_of(folder, entry, &mut reported);
        if let Some(index) = record.position(&source.file) {
            let known = &mut record.sources[index];
            (source.flags, source.skipped) = (known.flags.clone(), known.skipped.clone());
            *known = source;
        } else {
            record.sources.push(source);
        }
    }
    // The sources that only an earlier run named had their flags added to those of the source under test.
    for (file, flags) in record.sources.iter().flat_map(linked_with_flags).collect::<Vec<_>>() {
        if record.position(&file).is_none() {
            record.sources.push(SourceRecord { file, flags, ..SourceRecord::default() });
        }
    }
    for source in record.sources.iter_mut().filter(|source| source.texts.is_empty()) {
        source.texts.extend(text_of(&source.file).map(|text| (source.file.clone(), text)));
    }
    record
}

fn linked_with_flags(source: &SourceRecord) -> impl Iterator<Item = (String, Vec<String>)> {
    source.linked.iter().map(|file| (file.clone(), source.flags.clone()))
}

/// The report's paths start there, and nothing stored it.
fn where_it_ran(folder: &Path, manifest: &Manifest, report: &Report) -> PathBuf {
    let known: Vec<_> = manifest.suites.iter().map(|entry| places::absolute(folder, &entry.source)).collect();
    let fits = |base: &&Path| {
        let named = report.sources.iter().filter(|source| Path::new(&source.file).is_relative());
        named
            .into_iter()
            .any(|source| known.iter().any(|file| places::is_same_file(base.join(&source.file), file)))
    };
    let own = casesmith_files::resolved(folder);
    let others = known.iter().flat_map(|file| Path::new(file).ancestors().skip(1)).chain(own.ancestors());
    [Path::new(".")].into_iter().chain(others).find(fits).unwrap_or(Path::new(".")).to_owned()
}

fn read(path: &Path) -> TestFile {
    TestFile::new(&String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()))
}

fn source_of(folder: &Path, entry: &Entry, reported: &mut Vec<FunctionRecord>) -> SourceRecord {
    let stem = |name: &String| Some(name.strip_prefix("test_")?.rsplit_once('.')?.0.to_owned());
    let mut source = SourceRecord {
        file: places::absolute(folder, &entry.source),
        flags: flags::map_paths(&entry.flags, &folder.join(&entry.directory), places::short),
        stem: entry.test_files.first().and_then(stem),
        entry: Some(entry.source.clone()),
        framework: entry.framework,
        texts: entry
            .included
            .iter()
            .map(|(file, text)| (places::absolute(folder, file), text.clone()))
            .collect(),
        ..SourceRecord::default()
    };
    source.program.clone_from(&source.file);
    let is_named = |name: &str| {
        let reproduced = entry.reproducers.iter().map(|reproducer| &reproducer.function);
        entry.tests.iter().map(|test| &test.function).chain(reproduced).any(|known| known == name)
    };
    let is_its = |function: &mut FunctionRecord| {
        let FunctionReport { file, name, .. } = &function.report;
        let is_header = Path::new(file).extension().is_some_and(|extension| extension != "c");
        *file == source.file || source.texts.contains_key(file) && is_header && is_named(name)
    };
    source.functions = reported.extract_if(.., is_its).collect();

    let files: Vec<_> = entry.test_files.iter().map(|name| read(&folder.join(name))).collect();
    if let (Some(first), Some(file)) = (files.first(), files.last()) {
        link(&mut source, file, folder);
        let (registered, bodies) = (first.registered(), file.bodies());
        for tests in entry.tests.chunk_by(|left, right| left.function == right.function) {
            let function = &tests[0].function;
            let cases = tests.iter().map(|test| {
                let name = registered.get(&test.name).unwrap_or(&test.name);
                (case_name(function, name), bodies.get(name).and_then(|body| file.test(function, body)))
            });
            add_tests(function_of(&mut source, function), cases.collect());
        }
    }
    for reproducer in &entry.reproducers {
        add_reproducer(&mut source, folder, reproducer);
    }
    let units: Vec<_> = (0..=source.linked.len()).collect();
    for case in source.functions.iter_mut().flat_map(FunctionRecord::cases) {
        case.script.units.clone_from(&units);
    }
    source
}

fn link(source: &mut SourceRecord, file: &TestFile, folder: &Path) {
    for included in file.sources().map(|name| places::absolute(folder, name)) {
        if included != source.file && !source.linked.contains(&included) {
            source.linked.push(included);
        }
    }
}

fn function_of<'a>(source: &'a mut SourceRecord, name: &str) -> &'a mut FunctionRecord {
    let index =
        source.functions.iter().position(|function| function.report.name == name).unwrap_or_else(|| {
            let report =
                FunctionReport { name: name.into(), file: source.file.clone(), ..FunctionReport::default() };
            source.functions.push(FunctionRecord { report, ..FunctionRecord::default() });
            source.functions.len() - 1
        });
    &mut source.functions[index]
}

/// The name from which a framework made `printed`.
fn case_name(function: &str, printed: &str) -> String {
    let Some((_, camel)) = printed.split_once('.') else {
        return printed.strip_prefix("test_").unwrap_or(printed).to_owned();
    };
    let mut name = format!("{function}_");
    for next in camel.chars() {
        let follows_letter = name.ends_with(char::is_alphabetic);
        if !name.ends_with('_') && (next.is_uppercase() || next.is_ascii_digit() && follows_letter) {
            name.push('_');
        }
        name.push(next.to_ascii_lowercase());
    }
    name
}

fn add_tests(function: &mut FunctionRecord, cases: Vec<(String, Option<Case>)>) {
    let passing = function.tests.iter().filter(|test| test.error().is_none()).count();
    if passing == cases.len() {
        for (test, (_, case)) in function.tests.iter_mut().filter(|test| test.error().is_none()).zip(cases) {
            test.case = case.map(|case| Case { name: test.report.name.clone(), ..case });
        }
    } else {
        function.tests.retain(|test| test.error().is_some());
        function.tests.splice(..0, cases.into_iter().filter_map(|(name, case)| unreported(name, case, None)));
    }
}

fn add_reproducer(source: &mut SourceRecord, folder: &Path, reproducer: &Reproducer) {
    let path = folder.join(&reproducer.path);
    let file = read(&path);
    link(source, &file, path.parent().unwrap_or(folder));
    let (case, fault) = (file.reproducer(&reproducer.function), fault_of(source, folder, reproducer));
    let function = function_of(source, &reproducer.function);
    let is_it =
        |error: &Fault| (&error.kind, &error.file, error.line) == (&fault.kind, &fault.file, fault.line);
    let same = function.tests.iter_mut().filter(|test| test.error().is_some_and(is_it));
    if let Some(test) = same.min_by_key(|test| test.error().map(|error| error.stack.len())) {
        test.case =
            case.map(|case| Case { name: test.report.name.clone(), error: test.error().cloned(), ..case });
    } else {
        let name =
            format!("{}_hits_{}_{}", reproducer.function, literal::identifier(&fault.kind), fault.line);
        function.tests.extend(unreported(name, case, Some(fault)));
    }
}

/// The error as the reproducer's first comment tells it.
fn fault_of(source: &SourceRecord, folder: &Path, reproducer: &Reproducer) -> Fault {
    let text = std::fs::read_to_string(folder.join(&reproducer.path)).unwrap_or_default();
    let mut lines = text.lines().skip(1).map_while(|line| line.strip_prefix(" * "));
    let message = lines.next().unwrap_or_default().to_owned();
    let by_name: BTreeMap<_, _> =
        source.texts.keys().chain([&source.file]).map(|file| (file.rsplit('/').next(), file)).collect();
    let frame = |line: &str| {
        let (function, place) = line.trim().strip_prefix("in ")?.split_once(" at ")?;
        let (name, line) = place.rsplit_once(':')?;
        let file = by_name.get(&Some(name)).map(|&file| file.clone()).unwrap_or_default();
        Some(Frame { function: function.into(), file, line: line.parse().ok()? })
    };
    let (kind, file) = (reproducer.kind.clone(), places::absolute(folder, &reproducer.file));
    Fault { kind, file, line: reproducer.line, message, stack: lines.map_while(frame).collect() }
}

/// A test of an earlier run than the report's. Its C is all that is left of its values.
fn unreported(name: String, case: Option<Case>, error: Option<Fault>) -> Option<Test> {
    let script = case.as_ref().map(|case| &case.script);
    let arguments = script.and_then(|script| script.call.find('(').map(|start| &script.call[start..]));
    let result = script.and_then(|script| script.checks.iter().find(|check| check.actual == "result"));
    let outcome = match (&error, result.map(|check| &check.expected)) {
        (Some(error), _) => format!("{} at {}:{}", error.kind, error.file, error.line),
        (_, Some(Expected::Signed(value) | Expected::Unsigned(value))) => value.clone(),
        _ => "as its file asserts".into(),
    };
    let text = format!("{} => {outcome}", arguments.unwrap_or("(...)"));
    let json = json!({"name": name, "inputs": {}, "error": error, "text": text});
    let report: TestReport = serde_json::from_str(&json.to_string()).ok()?;
    Some(Test::new(report, case.map(|case| Case { name, error, ..case })))
}
