//! Decides which stored tests stay, and which of those on offer join them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use casesmith_cemit::case::Stub;
use casesmith_cnative::coverage::Gcov;
use casesmith_cnative::{Bench, Instrument};
use casesmith_llvm::FunctionId;
use casesmith_symex::EdgeId;

use super::changes::Change;
use super::code::Code;
use super::coverage::Lines;
use super::held::{Held, linked_units};
use super::own::printed_name;
use super::record::{FunctionRecord, Record, Test};
use super::replay::Replay;
use super::{Error, Offer, Policy, places};
use crate::covered::Taken;
use crate::judge::{self, Verdict};
use crate::report::ChangedResult;

const MOST_NAMES_SHOWN: usize = 12;

/// What became of the folder's tests.
#[derive(Default)]
pub struct News {
    pub added: usize,
    pub removed: usize,
    pub accepted: Vec<(String, ChangedResult)>,
    /// From the name of each rewritten test to its new one, as an edited file compares them.
    pub renames: BTreeMap<String, String>,
    pub warnings: Vec<String>,
    /// By the place and the name of a function, the warning that its failing tests stay. A later pass may withdraw it.
    pub kept: BTreeMap<(String, String), String>,
}

impl News {
    fn remove(&mut self, tests: &[Test], why: &str) {
        let ours: Vec<_> = tests.iter().filter(|test| !test.is_users).collect();
        if !ours.is_empty() {
            self.removed += ours.len();
            self.warnings.push(format!("removed, since {why}: {}", names(ours.into_iter())));
        }
    }
}

fn names<'a>(tests: impl ExactSizeIterator<Item = &'a Test>) -> String {
    let more = tests.len().saturating_sub(MOST_NAMES_SHOWN);
    let shown: Vec<_> = tests.take(MOST_NAMES_SHOWN).map(|test| test.report.name.as_str()).collect();
    if more > 0 { format!("{} and {more} more", shown.join(", ")) } else { shown.join(", ") }
}

/// A function's stored tests, and what has happened to its code since.
#[expect(clippy::struct_excessive_bools, reason = "the changes are independent")]
struct Old {
    held: Held,
    is_same_code: bool,
    /// Its tests take all the edges that it holds.
    has_true_edges: bool,
    /// A source or a header declares something else, if only by a name, so that a test may no longer build.
    is_touched: bool,
    /// Its tests were in C, and will be in C++.
    turns_to_cpp: bool,
}

pub struct Renewal<'a> {
    pub code: &'a Code<'a>,
    pub lines: &'a Lines<'a>,
    /// The record's name for each unit.
    pub files: &'a [String],
    pub policy: Policy,
    pub bench: &'a Bench,
    /// The sources whose tests will be written in C++.
    pub cpp_units: &'a BTreeSet<usize>,
    pub news: &'a mut News,
}

impl Renewal<'_> {
    /// Takes the tested sources' functions out of `record`, and those of sources that are gone. Gives all that the
    /// tested sources are to have.
    pub fn run(
        &mut self,
        record: &mut Record,
        offer: &mut Offer,
    ) -> Result<BTreeMap<FunctionId, Held>, Error> {
        let mut stored = self.take_stored(record);
        stored.retain(|id, old| {
            let why = self.why_void(*id, &old.held.record, offer);
            why.inspect(|why| self.news.remove(&old.held.record.tests, why));
            self.news
                .kept
                .remove(&(old.held.record.report.file.clone(), old.held.record.report.name.clone()));
            why.is_none()
        });
        for old in stored.values_mut() {
            let is_dismissed = |test: &mut Test| {
                test.error().is_some_and(|fault| {
                    offer
                        .settings
                        .dismisses(&fault.kind, fault.stack.iter().map(|frame| frame.function.as_str()))
                })
            };
            let dismissed: Vec<_> = old.held.record.tests.extract_if(.., is_dismissed).collect();
            self.news.remove(&dismissed, "the settings dismiss their error");
        }
        use_present_stubs(&mut stored, offer);
        let mut verdicts = self.verdicts(&mut stored, offer)?;
        let mut covered = self.covered_by_others(record);
        for (&id, old) in &mut stored {
            let found = offer.functions.get(&id).filter(|_| !offer.is_interrupted);
            self.review(old, verdicts.remove(&id).unwrap_or_default(), found);
        }
        let mut measured = self.measure(&stored)?;
        for (id, old) in &mut stored {
            // What is left are edges in code that has not changed, which the tests still take.
            if let Some(taken) = measured.get(id) {
                old.held.edges.retain(|edge| taken.possibly.contains(edge));
                old.has_true_edges = true;
            }
            covered.extend(old.held.edges.iter().filter(|_| old.has_true_edges));
        }

        let mut all = BTreeMap::new();
        for (id, new) in std::mem::take(&mut offer.functions) {
            let held = match stored.remove(&id) {
                Some(old) if !old.held.record.tests.is_empty() => {
                    let has_changed = !old.is_same_code;
                    let held = self.join(id, old, new, &covered, offer.is_wanted_whole);
                    // One function's new tests are enough for a helper that many call.
                    covered.extend(held.edges.iter().filter(|_| has_changed));
                    held
                }
                _ => {
                    self.news.added += new.record.tests.len();
                    new
                }
            };
            all.insert(id, held);
        }
        let others =
            stored.into_iter().filter(|(_, old)| old.is_same_code || !old.held.record.tests.is_empty());
        all.extend(others.map(|(id, old)| (id, old.held)));
        for (&id, held) in &mut all {
            held.record.code = Some(held.fingerprint(self.code, id));
            held.edges.extend(measured.remove(&id).into_iter().flat_map(|taken| taken.surely));
        }
        Ok(all)
    }

    fn take_stored(&mut self, record: &mut Record) -> BTreeMap<FunctionId, Old> {
        let (project, mut stored, mut strays) = (self.code.project, BTreeMap::new(), Vec::new());
        let tested = &self.files[..project.tested_units];
        for source in &mut record.sources {
            let unit = tested.iter().position(|file| *file == source.file);
            if unit.is_none() && Path::new(&source.file).exists() {
                continue;
            }
            let is_touched = !unit.is_some_and(|unit| source.has_same_outline(&project.sources[unit].flags));
            let linked = linked_units(source, self.files);
            for function in std::mem::take(&mut source.functions) {
                let id = self
                    .code
                    .named(&function.report.name)
                    .find(|&id| Some(project.module()[id].unit) == unit);
                let Some(id) = id else {
                    strays.push((function, linked.clone(), source.file.clone()));
                    continue;
                };
                let mut old = self.old(id, function, &linked, is_touched);
                old.turns_to_cpp =
                    !source.framework.is_cpp() && unit.is_some_and(|unit| self.cpp_units.contains(&unit));
                if old.held.record.code.is_none() && !is_touched {
                    old.held.edges = self.lines.edges_behind(id, &record.coverage);
                }
                stored.insert(id, old);
            }
        }
        for (function, linked, file) in strays {
            let is_free =
                |id: &FunctionId| project.module()[*id].unit < tested.len() && !stored.contains_key(id);
            let home = self.code.named(&function.report.name).find(is_free);
            if let Some(id) = home {
                stored.insert(id, self.old(id, function, &linked, true));
            } else {
                let why = format!("`{}` is gone from {}", function.report.name, places::short(file.as_ref()));
                self.news.remove(&function.tests, &why);
            }
        }
        stored
    }

    fn old(
        &self,
        id: FunctionId,
        function: FunctionRecord,
        linked: &[Option<usize>],
        is_touched: bool,
    ) -> Old {
        let held = Held::load(self.code, id, function, linked);
        let is_same =
            held.record.code.as_ref().map_or(!is_touched, |then| *then == held.fingerprint(self.code, id));
        let is_same_code = is_same && !held.record.is_outdated;
        Old { is_same_code, has_true_edges: is_same_code, held, is_touched, turns_to_cpp: false }
    }

    /// Why the user no longer wants any of a function's stored tests.
    fn why_void(&self, id: FunctionId, stored: &FunctionRecord, offer: &Offer) -> Option<&'static str> {
        if offer.excluded.contains(&id) {
            return Some("the settings skip their function");
        }
        let new =
            offer.functions.get(&id).filter(|new| !offer.is_interrupted && !new.record.tests.is_empty())?;
        let contract = &new.record.contract;
        if self.policy.starts_afresh {
            Some("--fresh replaces them")
        } else if contract.is_some() && *contract != stored.contract && stored.code.is_some() {
            Some("the settings of their function have changed")
        } else {
            None
        }
    }

    /// For the stored tests that there is any doubt about.
    fn verdicts(
        &self,
        stored: &mut BTreeMap<FunctionId, Old>,
        offer: &Offer,
    ) -> Result<BTreeMap<FunctionId, Vec<Verdict>>, Error> {
        let is_doubtful = |old: &Old| {
            old.is_touched || old.turns_to_cpp || !old.is_same_code || old.held.record.code.is_none()
        };
        let doubtful = stored.iter_mut().filter(|(_, old)| is_doubtful(old));
        let mut tests: Vec<_> = doubtful.map(|(&id, old)| (id, &mut old.held.record.tests)).collect();
        let verdicts = Replay { code: self.code, bench: self.bench, offer, cpp_units: self.cpp_units }
            .verdicts(&mut tests)?;
        Ok(tests.iter().map(|(id, _)| *id).zip(verdicts).collect())
    }

    /// What the passing tests of each changed function take in a native run, if the compiler can tell.
    fn measure(&self, stored: &BTreeMap<FunctionId, Old>) -> Result<BTreeMap<FunctionId, Taken>, Error> {
        let project = self.code.project;
        let changed = stored.iter().filter(|(_, old)| !old.is_same_code);
        let tests = changed.flat_map(|(&id, old)| old.held.record.tests.iter().map(move |test| (id, test)));
        let passing = tests.filter(|(_, test)| test.error().is_none() && !test.is_users);
        let cases: Vec<_> = passing.filter_map(|(id, test)| Some((id, test.case.as_ref()?))).collect();
        let mut all = BTreeMap::<_, Taken>::new();
        let Some(gcov) = (!cases.is_empty()).then(|| Gcov::find(self.bench)).transpose()?.flatten() else {
            return Ok(all);
        };
        let files = project.module().files.iter().map(|file| casesmith_files::resolved(file)).collect();
        for runnable in judge::programs(project, self.bench, &cases, Instrument::Coverage)? {
            let mut start = 0;
            for own in runnable.cases.chunk_by(|&left, &right| cases[left].0 == cases[right].0) {
                runnable.run(self.bench, "apart", start..start + own.len())?;
                start += own.len();
                if let Ok(counts) = gcov.take(self.bench, &runnable.program, &files) {
                    let (taken, sum) = (Taken::of(project, &counts), all.entry(cases[own[0]].0).or_default());
                    sum.possibly.extend(taken.possibly);
                    sum.surely.extend(taken.surely);
                }
            }
        }
        Ok(all)
    }

    /// Deals with the tests that no longer hold. `found` is what a whole search of the function has just given.
    ///
    /// A failing test is news for the user, and stays until they accept the change. Only one that would keep the others
    /// from building goes unasked.
    fn review(&mut self, old: &mut Old, verdicts: Vec<Verdict>, found: Option<&Held>) {
        let record = &mut old.held.record;
        let (name, is_renewed) =
            (record.report.name.clone(), found.is_some_and(|new| new.record.report.paths > 0));
        let (mut removed, mut failing, mut rewritten) =
            (BTreeMap::<_, Vec<_>>::new(), Vec::new(), Vec::new());
        let accepted_before = self.news.accepted.len();
        record.is_outdated = false;
        record.changed_results.clear();
        let verdicts = verdicts.into_iter().chain(std::iter::repeat(Verdict::Holds));
        for (mut test, verdict) in std::mem::take(&mut record.tests).into_iter().zip(verdicts) {
            let is_error = test.error().is_some();
            let is_wrong = match &verdict {
                Verdict::Holds => false,
                Verdict::Amended(alone, amendments) if amendments.is_empty() => {
                    test.case
                        .iter_mut()
                        .for_each(|case| case.script.leaves_state = alone.script.leaves_state);
                    false
                }
                // It is judged as it stands in its file.
                _ if test.is_users => false,
                Verdict::NotRun(_) => !old.is_same_code,
                // The tool that showed an error may be missing here.
                _ => !(old.is_same_code && is_error),
            };
            let why = match &verdict {
                _ if test.case.is_none() && !is_error => {
                    Some("they cannot be read back from their file".into())
                }
                Verdict::DoesNotBuild(error) => Some(format!("they no longer build ({error})")),
                _ if !(is_wrong && is_renewed) => None,
                _ if old.is_same_code && old.turns_to_cpp => Some("they don't pass in C++".into()),
                Verdict::NotRun(why) => Some(format!("`{name}` has changed, and they were not run ({why})")),
                _ if is_error => Some(format!("`{name}` no longer has the error")),
                _ => None,
            };
            if let Some(why) = why {
                removed.entry(why).or_default().push(test);
                continue;
            }
            if is_wrong && !matches!(verdict, Verdict::NotRun(_)) {
                let change = (!is_error).then(|| Change::new(&test, &verdict, found));
                match change {
                    Some(change) if self.policy.accepts_changes && found.is_some() => {
                        self.news.removed += usize::from(change.rewritten.is_none());
                        self.news.renames.extend(
                            change.rewritten.iter().map(|new| (printed_name(&test), printed_name(new))),
                        );
                        self.news.accepted.push((name.clone(), change.shown));
                        rewritten.extend(
                            change.rewritten.map(|test| (record.tests.len() + rewritten.len(), test)),
                        );
                        continue;
                    }
                    change => record.changed_results.extend(change.map(|change| change.shown)),
                }
                failing.push(record.tests.len());
            }
            record.is_outdated |= is_wrong;
            record.tests.push(test);
        }
        for (why, tests) in &removed {
            self.news.remove(tests, why);
        }
        if !failing.is_empty() && found.is_none() {
            let names = names(failing.iter().map(|&index| &record.tests[index]));
            let warning = format!("kept until `{name}` is tested again, though they no longer hold: {names}");
            self.news.kept.insert((record.report.file.clone(), name), warning);
        }
        if !removed.is_empty() || self.news.accepted.len() > accepted_before {
            (old.is_same_code, old.has_true_edges) = (false, false);
        }
        if !old.is_same_code || record.is_outdated {
            record.searches.clear();
            record.is_hurried |= found.is_none() || record.is_outdated;
        }
        for (place, test) in rewritten {
            old.held.insert(place, test);
        }
    }

    fn join(
        &mut self,
        id: FunctionId,
        old: Old,
        mut new: Held,
        covered: &BTreeSet<EdgeId>,
        is_wanted: bool,
    ) -> Held {
        let Old { mut held, is_same_code, has_true_edges, .. } = old;
        let (is_outdated, was_hurried) = (held.record.is_outdated, held.record.is_hurried);
        if !is_same_code && !is_outdated && new.record.report.paths > 0 {
            // What was known of the search is about other code.
            held.record.report = new.record.report.clone();
            held.record.is_hurried |= new.record.is_hurried;
            held.edges.retain(|_| has_true_edges);
        }
        let is_better = is_same_code && was_hurried && !new.record.is_hurried;
        let takes_all = is_wanted || !has_true_edges || is_better || new.record.is_requested;
        // A function's tests should cover its own body, whatever those of its callers do.
        let is_new = |edge: EdgeId| {
            let known = if self.code.function_of(edge) == id { &held.edges } else { covered };
            self.code.is_users(edge) && !known.contains(&edge)
        };
        let gains: BTreeSet<_> = new.edges.iter().copied().filter(|&edge| is_new(edge)).collect();
        let adds_something = |test: &Test| match test.case.as_ref().map(|case| &case.edges[..]) {
            Some([]) | None => !gains.is_empty(),
            Some(edges) => edges.iter().any(|&edge| gains.contains(&EdgeId(edge))),
        };
        if held.record.code.is_none() {
            held.record.contract.clone_from(&new.record.contract);
        }
        if is_outdated {
            new.record.searches.clear();
        }
        // Tests of new results wait for `--accept`, unless they are just what was asked for.
        let may_add = !is_outdated || new.record.is_requested;
        self.news.added += held.add(new, |test| may_add && (takes_all || adds_something(test)));
        held
    }

    /// By the tests of the sources that this run doesn't test.
    pub fn covered_by_others(&self, record: &Record) -> BTreeSet<EdgeId> {
        let mut covered = BTreeSet::new();
        for source in &record.sources {
            let own = self.files.iter().position(|file| *file == source.file);
            let units: BTreeSet<_> =
                linked_units(source, self.files).into_iter().chain([own]).flatten().collect();
            let own = [&source.own_covers].into_iter().filter(|covers| !covers.is_empty());
            for covers in
                source.functions.iter().map(|it| &it.covers).chain(own).filter(|_| !units.is_empty())
            {
                covered.extend(self.code.edges(covers, &units));
            }
        }
        covered
    }
}

/// A file defines a stub once, so the stored tests must spell it as the new ones do.
fn use_present_stubs(stored: &mut BTreeMap<FunctionId, Old>, offer: &Offer) {
    let cases =
        offer.functions.values().flat_map(|new| &new.record.tests).filter_map(|test| test.case.as_ref());
    let stubs = cases.flat_map(|case| &case.script.replies).map(|reply| &reply.stub);
    let present: HashMap<_, &Stub> =
        stubs.map(|stub| ((&stub.name, stub.is_callback.then_some(&stub.head)), stub)).collect();
    let cases = stored.values_mut().flat_map(|old| old.held.record.cases());
    for stub in cases.flat_map(|case| &mut case.script.replies).map(|reply| &mut reply.stub) {
        let key = (&stub.name, stub.is_callback.then_some(&stub.head));
        if let Some(same) = present.get(&key).map(|&same| same.clone()) {
            *stub = same;
        }
    }
}
