//! Groups the uncovered lines into regions, each with the condition that blocks it and what would lift that.

mod advice;
mod clues;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use casesmith_cmodel::{text_file, tokens};
use casesmith_llvm::{BlockId, Body, FileId, FunctionId, Symbol, Terminator};

use self::clues::Slicer;
use super::{Condition, FileCoverage, Gap};
use crate::pipeline::Project;
use crate::pipeline::coverage::lines_of;

const MOST_CONDITION_LINES: usize = 5;

/// Gives each of the project's files its gaps. `tested` are the names of the functions that have tests.
pub fn explain(project: &Project, tested: &BTreeSet<&str>, coverage: &mut [FileCoverage]) {
    let module = project.module();
    let mut callers = BTreeMap::<_, Vec<_>>::new();
    for &id in &project.own {
        for &named in project.graph.named_by(Symbol::Function(id)) {
            let through_table =
                project.graph.named_by(named).iter().filter(|_| matches!(named, Symbol::Global(_)));
            for callee in [&named].into_iter().chain(through_table).filter(|&&it| it != Symbol::Function(id))
            {
                callers.entry(*callee).or_default().push(id);
            }
        }
    }
    let explainer = Explainer { project, tested, callers, blocks: lines_of(project, |_| true) };
    for file in coverage.iter_mut().filter(|file| !file.is_outdated()) {
        let path = casesmith_files::resolved(file.file.as_ref());
        let id = module.files.iter().position(|known| casesmith_files::resolved(known) == path);
        if let Some(id) = id.map(|id| FileId(id as u32)) {
            file.gaps = explainer.gaps(id, file);
        }
    }
}

struct Explainer<'a> {
    project: &'a Project,
    tested: &'a BTreeSet<&'a str>,
    callers: BTreeMap<Symbol, Vec<FunctionId>>,
    blocks: BTreeMap<(FileId, u32), Vec<(FunctionId, BlockId)>>,
}

impl Explainer<'_> {
    fn gaps(&self, id: FileId, file: &FileCoverage) -> Vec<Gap> {
        let (module, text) = (self.project.module(), text_file::read(file.file.as_ref()).unwrap_or_default());
        let text: Vec<_> = text.lines().collect();
        let missed: BTreeSet<_> = file.uncovered.iter().map(|line| line.line).collect();
        let (mut gaps, mut last) = (Vec::<Gap>::new(), None);
        for line in &file.uncovered {
            let Some(&(function, block)) = self.blocks.get(&(id, line.line)).and_then(|all| all.first())
            else {
                continue;
            };
            let Some(body) = module[function].body() else { continue };
            let blockers = blockers(body, block, &|file, line| file == id && missed.contains(&line));
            let at = blockers.first().and_then(|&block| decision_line(body, block));
            let is_unbroken =
                |gap: &&mut Gap| !file.covered.iter().any(|it| (gap.last_line..line.line).contains(it));
            if let Some(gap) = gaps.last_mut().filter(|_| last == Some((function, at))).filter(is_unbroken) {
                (gap.last_line, gap.lines) = (line.line, gap.lines + 1);
                continue;
            }
            last = Some((function, at));
            let is_called = self.project.place(function).is_some_and(|head| !missed.contains(&head.line));
            let advice = if is_called || self.tested.contains(line.function.as_str()) {
                let slicer = Slicer::new(self.project, function, body);
                let clues: BTreeSet<_> = blockers.iter().flat_map(|&block| slicer.clues(block)).collect();
                advice::for_region(line, at.map(|_| &clues), self.nearest_tested(function))
            } else {
                let callers = self.callers.get(&Symbol::Function(function)).into_iter().flatten();
                advice::for_function(line, &callers.map(|&id| module[id].name.as_str()).collect::<Vec<_>>())
            };
            gaps.push(Gap {
                first_line: line.line,
                last_line: line.line,
                lines: 1,
                function: line.function.clone(),
                reason: line.reason.clone(),
                condition: at.and_then(|at| condition(&text, at)),
                advice,
            });
        }
        gaps
    }

    /// The function itself if it has tests, or else the nearest of its callers that has.
    fn nearest_tested(&self, function: FunctionId) -> &str {
        let name = |id: FunctionId| self.project.module()[id].name.as_str();
        let (mut open, mut seen) = (VecDeque::from([function]), BTreeSet::new());
        while let Some(id) = open.pop_front() {
            if self.tested.contains(name(id)) {
                return name(id);
            }
            open.extend(
                self.callers.get(&Symbol::Function(id)).into_iter().flatten().filter(|&&it| seen.insert(it)),
            );
        }
        name(function)
    }
}

fn decision_line(body: &Body, block: BlockId) -> Option<u32> {
    let steps = &body.blocks[block.index()].instructions;
    let is_decision = matches!(
        body.blocks[block.index()].terminator(),
        Terminator::Branch { .. } | Terminator::Switch { .. }
    );
    steps.last().filter(|last| is_decision && !last.sanitizer)?;
    // The branch itself may be placed at the start of a long statement.
    steps
        .iter()
        .rev()
        .skip(usize::from(steps.len() > 1))
        .chain(steps.last())
        .find_map(|step| Some(step.location?.line))
}

/// The decisions that tests have made and that could have led to the block, the nearest first.
fn blockers(body: &Body, block: BlockId, is_missed: &dyn Fn(FileId, u32) -> bool) -> Vec<BlockId> {
    let has_run = |id: BlockId| {
        let places = body.blocks[id.index()]
            .instructions
            .iter()
            .filter(|step| !step.sanitizer)
            .filter_map(|step| step.location);
        !places.into_iter().any(|place| is_missed(place.file, place.line))
    };
    let (mut open, mut seen, mut found) = (VecDeque::from([block]), BTreeSet::from([block]), Vec::new());
    while let Some(next) = open.pop_front() {
        let all = (0..).map(BlockId).zip(&body.blocks);
        for (id, _) in all.filter(|(id, it)| it.terminator().successors().contains(&next) && seen.insert(*id))
        {
            if has_run(id) && decision_line(body, id).is_some() { found.push(id) } else { open.push_back(id) }
        }
    }
    found
}

/// The head of the statement that makes a decision on this line.
fn condition(text: &[&str], line: u32) -> Option<Condition> {
    let index = (line as usize).checked_sub(1).filter(|&index| index < text.len())?;
    let is_head = |token: &str| matches!(token, "if" | "while" | "for" | "switch");
    let is_earlier_statement = |line: &str| line.trim_end().ends_with([';', '{', '}']);
    let earlier = (index.saturating_sub(MOST_CONDITION_LINES)..=index).rev();
    let mut earlier = earlier.take_while(|&it| it == index || !is_earlier_statement(text[it]));
    let Some(start) = earlier.find(|&it| tokens::split(text[it]).any(is_head)) else {
        return Some(Condition { line, text: text[index].trim().to_owned() });
    };
    let joined = text[start..text.len().min(index + MOST_CONDITION_LINES)].join("\n");
    let (mut head, mut depth) = (String::new(), 0);
    for token in tokens::split(&joined).skip_while(|token| !is_head(token)) {
        head.push_str(if token.starts_with("/*") || token.starts_with("//") { " " } else { token });
        depth += i32::from(token == "(") - i32::from(token == ")");
        if token == ")" && depth == 0 {
            break;
        }
    }
    Some(Condition { line: start as u32 + 1, text: head.split_whitespace().collect::<Vec<_>>().join(" ") })
}
