//! One function's tests in the terms of the program at hand, and how new ones join them.

use std::collections::{BTreeSet, HashMap, HashSet};

use casesmith_cemit::case::{Case, Reply};
use casesmith_llvm::FunctionId;
use casesmith_symex::EdgeId;

use super::code::Code;
use super::record::{FunctionRecord, SourceRecord, Test};

#[derive(Default)]
pub struct Held {
    /// Its scripts number the units as the project does.
    pub record: FunctionRecord,
    /// Those that the passing tests take.
    pub edges: BTreeSet<EdgeId>,
}

impl Held {
    /// For a stored function that is now `id`. `linked` has the present unit of each of its source's `linked`.
    pub fn load(code: &Code, id: FunctionId, mut record: FunctionRecord, linked: &[Option<usize>]) -> Self {
        let project = code.project;
        let own = project.module()[id].unit;
        for case in record.cases() {
            let unit =
                |&stored: &usize| stored.checked_sub(1).map_or(Some(own), |index| *linked.get(index)?);
            case.script.units =
                Vec::from_iter(case.script.units.iter().filter_map(unit).collect::<BTreeSet<_>>());
        }
        code.relocate(&mut record);
        if let Some(head) = project.place(id) {
            if record.code.is_none() && record.report.line > 0 {
                // Format 1 has no anchors, so the best guess is that the whole file has moved as the function has.
                let (own, shift) =
                    (record.report.file.clone(), head.line.wrapping_sub(record.report.line) as i32);
                record.visit_places(&mut |file, line| {
                    *line = line.saturating_add_signed(if *file == own { shift } else { 0 });
                });
            }
            record.report.file = project.module().files[head.file.index()].to_string_lossy().into_owned();
            record.report.line = head.line;
        }
        let edges = code.edges(&record.covers, &linked.iter().flatten().copied().chain([own]).collect());
        Self { record, edges }
    }

    /// `units` are those of its source and of that one's `linked`, in order.
    pub fn store(mut self, code: &Code, units: &[usize]) -> FunctionRecord {
        for case in self.record.cases() {
            let position = |unit: &usize| units.iter().position(|known| known == unit);
            case.script.units = case.script.units.iter().filter_map(position).collect();
        }
        self.record.covers = code.covers(&self.edges);
        code.anchor(&mut self.record);
        self.record
    }

    pub fn fingerprint(&self, code: &Code, id: FunctionId) -> String {
        code.reached_by(id, self.record.tests.iter().filter_map(|test| test.case.as_ref()))
    }

    pub fn insert(&mut self, place: usize, mut test: Test) {
        name_apart(
            &mut test,
            &mut self.record.tests.iter().map(|test| likeness(&test.report.name)).collect(),
        );
        self.record.tests.insert(place, test);
    }

    /// Adds the errors of `new` that it lacks, and the other calls that it lacks and that are `wanted`.
    /// Gives their number.
    pub fn add(&mut self, new: Self, wanted: impl Fn(&Test) -> bool) -> usize {
        let (record, mut new_record) = (&mut self.record, new.record);
        let calls: HashSet<_> =
            record.tests.iter().filter(|test| test.error().is_none()).filter_map(call_of).collect();
        let errors: HashMap<_, _> = record
            .tests
            .iter()
            .enumerate()
            .filter_map(|(index, test)| Some((error_of(test)?, index)))
            .collect();
        let mut names: HashSet<_> = record.tests.iter().map(|test| likeness(&test.report.name)).collect();
        let (before, mut has_all) = (record.tests.len(), true);
        for mut test in std::mem::take(&mut new_record.tests) {
            if let Some(error) = error_of(&test) {
                if let Some(known) = errors.get(&error).map(|&index| &mut record.tests[index]) {
                    // The message may name lines that have moved.
                    if known.case.is_none() || call_of(known) == call_of(&test) {
                        test.rename(&known.report.name);
                        *known = test;
                    }
                    continue;
                }
            } else {
                let is_known = call_of(&test).is_some_and(|call| calls.contains(&call));
                if !is_known && !wanted(&test) {
                    has_all = false;
                    continue;
                }
                self.edges.extend(test.case.iter().flat_map(|case| &case.edges).copied().map(EdgeId));
                if is_known {
                    continue;
                }
            }
            name_apart(&mut test, &mut names);
            record.tests.push(test);
        }
        let added = record.tests.len() - before;
        if added > 0 {
            record.tests.sort_by_key(|test| test.error().is_some());
        }
        for search in std::mem::take(&mut new_record.searches) {
            // One with other budgets that added nothing is not worth a changed file. New settings are there to stay.
            let is_news = added > 0
                || !record.searches.iter().any(|old| search.is_like(old))
                || record.searches.iter().any(|old| search.answers(old));
            if is_news && !record.searches.iter().any(|old| old.answers(&search)) {
                record.searches.retain(|old| !search.answers(old));
                record.searches.push(search);
            }
        }
        if has_all {
            self.edges.extend(new.edges);
            record.is_hurried &= new_record.is_hurried;
            record.is_requested |= new_record.is_requested;
        }
        self.take_facts(new_record, added > 0);
        added
    }

    /// Keeps the account of the search that went further, and every shape that a test comes from.
    fn take_facts(&mut self, new: FunctionRecord, has_added: bool) {
        let (old, mut new) = (&mut self.record.report, new.report);
        if (new.complete, new.paths) > (old.complete, old.paths) && (has_added || new.shapes == old.shapes)
            || old.shapes.is_empty()
        {
            std::mem::swap(old, &mut new);
        } else if !has_added {
            return;
        }
        new.shapes.retain(|shape| !old.shapes.contains(shape));
        if !new.shapes.is_empty() {
            old.complete &= new.complete;
            old.paths += new.paths;
            old.cuts.extend(new.cuts.into_iter().filter(|cut| !old.cuts.contains(cut)).collect::<Vec<_>>());
            old.shapes.extend(new.shapes);
        }
    }
}

/// The present unit of each source that `source` links.
pub fn linked_units(source: &SourceRecord, files: &[String]) -> Vec<Option<usize>> {
    source.linked.iter().map(|linked| files.iter().position(|file| file == linked)).collect()
}

/// Gives the test a name whose likeness is not `taken`, and takes that.
fn name_apart(test: &mut Test, taken: &mut HashSet<String>) {
    let own = test.report.name.clone();
    let mut numbered = (2..usize::MAX).map(|number| format!("{own}_case_{number}"));
    if !taken.insert(likeness(&own)) {
        test.rename(&numbered.find(|name| taken.insert(likeness(name))).unwrap_or_default());
    }
}

fn error_of(test: &Test) -> Option<(String, String, u32)> {
    test.error().map(|error| (error.kind.clone(), error.file.clone(), error.line))
}

/// All that a test does up to the end of its call, whatever it then asserts.
pub fn call_of(test: &Test) -> Option<String> {
    let Case { script, failed_allocations, .. } = test.case.as_ref()?;
    let mut words: Vec<String> =
        script.inputs.iter().chain(&script.set_up).chain([&script.call]).cloned().collect();
    for Reply { stub, calls } in &script.replies {
        let answers = calls.iter().map(|call| (&call.result, &call.outputs, &call.errno)).enumerate();
        let given = answers.filter(|(_, answer)| *answer != (&None, &Vec::new(), &None));
        words.extend(given.map(|answer| format!("{} {answer:?}", stub.name)));
    }
    Some(format!("{failed_allocations:?}{}", words.concat()))
}

/// GoogleTest's names keep neither underscores nor case.
fn likeness(name: &str) -> String {
    name.replace('_', "").to_ascii_lowercase()
}
