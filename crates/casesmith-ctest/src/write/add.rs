//! Brings an offer into a folder: its record, its coverage, and the files of the offer's sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use casesmith_cemit::entry::{Entry, fingerprint};
use casesmith_cemit::{Names, Output};
use casesmith_cnative::Bench;
use casesmith_llvm::FunctionId;
use casesmith_symex::EdgeId;

use super::code::Code;
use super::coverage::Lines;
use super::held::Held;
use super::own::Edits;
use super::record::{SourceRecord, text_of};
use super::renew::Renewal;
use super::{Error, Folder, Offer, places, render};
use crate::pipeline::Project;
use crate::report::{Report, Skipped, explain};

impl Folder {
    /// Takes what it lacks of an offer. Nothing reaches the disk before [`Self::commit`].
    pub fn add(&mut self, project: &Project, bench: &Bench, offer: Offer) -> Result<(), Error> {
        self.add_for(&Code::new(project), bench, offer)
    }

    pub(super) fn add_for(&mut self, code: &Code, bench: &Bench, mut offer: Offer) -> Result<(), Error> {
        let (project, lines) = (code.project, Lines::new(code));
        self.check_flags(project)?;
        let files = self.files_of(project);
        let tested = &files[..project.tested_units];
        let (was_empty, changes_before) =
            (self.record.sources.is_empty(), self.news.added + self.news.removed);
        let trusted = self.unchanged_files(tested);
        let stems = render::stems(&self.record, tested);

        let edits = self.read_edits(project, bench, tested, &mut offer)?;
        let cpp_units = &self.cpp_units(project, offer.framework);
        let mut renewal = Renewal {
            cpp_units,
            code,
            lines: &lines,
            files: &files,
            policy: self.policy,
            bench,
            news: &mut self.news,
        };
        let mut all = renewal.run(&mut self.record, &mut offer)?;
        let mut edges = renewal.covered_by_others(&self.record);
        let mut functions: Vec<_> = project.own.iter().filter_map(|id| all.remove_entry(id)).collect();
        let mut by_unit = BTreeMap::<_, BTreeSet<EdgeId>>::new();
        for (id, held) in &mut functions {
            let unit = project.module()[*id].unit;
            Edits::mark(edits.get(&unit), &mut held.record);
            by_unit.entry(unit).or_default().extend(&held.edges);
        }

        self.replace_sources(project, &files, &offer);
        self.note_skipped(code, &files, &functions, std::mem::take(&mut offer.report.skipped));
        let sources = tested.iter().filter_map(|file| self.record.source(file));
        let frameworks: Vec<_> = sources.map(|source| source.framework).collect();
        let taken = self.entries.iter().flat_map(Entry::files).cloned().collect();
        let names = Names { stems: stems.iter().cloned().enumerate().collect(), taken };
        let outputs = render::render(project, &mut functions, &frameworks, names, &self.path)?;
        self.store(code, &files, functions);
        for (unit, output) in outputs {
            self.take_output(&files[unit], &stems[unit], output);
        }
        for (&unit, edits) in &edits {
            // Which edges its edited and deleted tests took is not known, so the native run speaks for the whole file.
            if let Some(taken) = self.keep_edits(project, bench, &files[unit], edits)?
                && let Some(index) = self.record.position(&files[unit])
            {
                self.record.sources[index].own_covers = code.covers(&taken.possibly);
                by_unit.insert(unit, taken.possibly);
            }
        }
        edges.extend(by_unit.values().flatten());
        lines.update(&mut self.record.coverage, &offer.report.coverage, &edges, &trusted);
        self.record.coverage.retain(|coverage| Path::new(&coverage.file).exists());
        let stored = self.record.sources.iter().flat_map(|source| &source.functions);
        explain(
            project,
            &stored.map(|function| function.report.name.as_str()).collect(),
            &mut self.record.coverage,
        );

        self.given.append(&mut offer.report.sources);
        if was_empty || changes_before != self.news.added + self.news.removed {
            self.record.summary = Report { coverage: Vec::new(), ..offer.report };
        }
        if offer.shards.is_empty() {
            self.record.shards.clear();
        } else if was_empty || !self.record.shards.is_empty() {
            self.record.shards.extend(offer.shards);
        }
        Ok(())
    }

    /// By unit. The offer loses each test that takes only what the user's own tests take.
    fn read_edits(
        &mut self,
        project: &Project,
        bench: &Bench,
        tested: &[String],
        offer: &mut Offer,
    ) -> Result<BTreeMap<usize, Edits>, Error> {
        let (mut all, mut covered) = (BTreeMap::new(), BTreeSet::new());
        for (unit, file) in tested.iter().enumerate() {
            let Some(index) = self.record.position(file) else { continue };
            let edits = self.edits_of(&self.record.sources[index])?;
            let source = &mut self.record.sources[index];
            source.functions.iter_mut().for_each(|function| Edits::mark(edits.as_ref(), function));
            (source.own_tests, source.own_covers) = Default::default();
            all.extend(edits.map(|edits| (unit, edits)));
        }
        for edits in all.values().filter(|_| !offer.functions.is_empty()) {
            covered.extend(self.covered_by_user(project, bench, edits)?);
        }
        for new in offer.functions.values_mut().filter(|new| !new.record.is_requested && !covered.is_empty())
        {
            new.record.tests.retain(|test| {
                let edges = test.case.as_ref().map_or(&[][..], |case| &case.edges);
                test.error().is_some()
                    || edges.is_empty()
                    || edges.iter().any(|&edge| !covered.contains(&EdgeId(edge)))
            });
        }
        Ok(all)
    }

    /// The headers and the sources outside this run that are as all the stored tests knew them.
    fn unchanged_files(&self, tested: &[String]) -> BTreeSet<String> {
        let mut texts = BTreeMap::<_, BTreeSet<_>>::new();
        for source in self.record.sources.iter().filter(|source| !tested.contains(&source.file)) {
            source.texts.iter().for_each(|(file, text)| _ = texts.entry(file).or_default().insert(text));
        }
        texts.retain(|file, known| {
            !tested.contains(file) && text_of(file).is_some_and(|now| known.contains(&now))
        });
        texts.into_keys().cloned().collect()
    }

    /// Forgets the files of the tested sources and all of those that are gone, and notes how each source is built.
    fn replace_sources(&mut self, project: &Project, files: &[String], offer: &Offer) {
        let tested = &files[..project.tested_units];
        let is_gone = |source: &SourceRecord| !Path::new(&source.file).exists();
        for source in &mut self.record.sources {
            if is_gone(source) || tested.contains(&source.file) {
                let entry = source.entry.take();
                for entry in self.entries.extract_if(.., |known| known.tests_functions_of(entry.as_deref())) {
                    entry.files().for_each(|name| _ = self.texts.remove(name));
                }
            }
        }
        self.record.sources.retain(|source| !is_gone(source));
        let names: Vec<_> = tested.iter().map(|file| places::portable(file.as_ref())).collect();
        let program = fingerprint(names.join("\n").as_bytes());
        for (unit, (file, given)) in files.iter().zip(&project.sources).enumerate() {
            let index = match self.record.position(file) {
                Some(_) if unit >= tested.len() => continue,
                Some(index) => index,
                None => {
                    self.record.sources.push(SourceRecord { file: file.clone(), ..SourceRecord::default() });
                    self.record.sources.len() - 1
                }
            };
            let source = &mut self.record.sources[index];
            source.flags.clone_from(&given.flags);
            source.framework = offer.framework.unwrap_or(source.framework);
            source.program.clone_from(&program);
            source.wording = None;
            source.texts = text_of(file).map(|text| (file.clone(), text)).into_iter().collect();
        }
    }

    fn note_skipped(
        &mut self,
        code: &Code,
        files: &[String],
        functions: &[(FunctionId, Held)],
        new: Vec<Skipped>,
    ) {
        let project = code.project;
        let tested = &files[..project.tested_units];
        let mut all = new;
        for source in self.record.sources.iter_mut().filter(|source| tested.contains(&source.file)) {
            all.append(&mut source.skipped);
        }
        let mut by_function = BTreeMap::new();
        for skipped in all {
            let place =
                |id| project.place(id).map(|head| (&project.module().files[head.file.index()], head.line));
            let is_it = |id| place(id).is_some_and(|(file, _)| places::is_same_file(file, &skipped.file));
            if let Some(id) = code.named(&skipped.name).find(|&id| is_it(id))
                && functions.iter().all(|(tested, _)| *tested != id)
                && let Some((_, line)) = place(id)
            {
                let unit = project.module()[id].unit;
                by_function
                    .entry((unit, skipped.file.clone(), line, id))
                    .or_insert(Skipped { line, ..skipped });
            }
        }
        for ((unit, ..), skipped) in by_function {
            if let Some(index) = tested.get(unit).and_then(|file| self.record.position(file)) {
                self.record.sources[index].skipped.push(skipped);
            }
        }
    }

    fn store(&mut self, code: &Code, files: &[String], functions: Vec<(FunctionId, Held)>) {
        let needs = code.needs();
        let mut by_unit = BTreeMap::<_, Vec<_>>::new();
        for (id, held) in functions {
            by_unit.entry(code.project.module()[id].unit).or_default().push(held);
        }
        for (own, file) in files.iter().enumerate().take(code.project.tested_units) {
            let mut functions = by_unit.remove(&own).unwrap_or_default();
            let cases = functions.iter_mut().flat_map(|held| held.record.cases());
            let mut open: BTreeSet<_> =
                cases.flat_map(|case| case.script.units.clone()).chain([own]).collect();
            let mut linked = BTreeSet::new();
            while let Some(unit) = open.pop_first() {
                if unit < files.len() && linked.insert(unit) {
                    open.extend(&needs[unit]);
                }
            }
            let mut others: Vec<_> = linked.into_iter().filter(|&unit| unit != own).collect();
            others.sort_by_key(|&unit| &files[unit]);
            let Some(index) = self.record.position(file) else { continue };
            let source = &mut self.record.sources[index];
            source.linked = others.iter().map(|&unit| files[unit].clone()).collect();
            others.insert(0, own);
            source.functions = functions.into_iter().map(|held| held.store(code, &others)).collect();
        }
    }

    fn take_output(&mut self, file: &str, stem: &str, Output { files, entry, warnings }: Output) {
        if let Some(index) = self.record.position(file) {
            let source = &mut self.record.sources[index];
            (source.stem, source.entry) = (Some(stem.to_owned()), Some(entry.source.clone()));
            let included = entry.included.iter();
            source.texts =
                included.map(|(file, text)| (places::absolute(&self.path, file), text.clone())).collect();
            source.wording = source.wording_now(&source.flags);
        }
        self.texts.extend(files);
        self.entries.push(entry);
        self.news.warnings.extend(warnings);
    }
}
