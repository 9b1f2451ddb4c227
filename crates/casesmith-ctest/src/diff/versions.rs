//! The old and the new program side by side: which of their parts belong together, and which have changed.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cemit::case::{Case, Expected};
use casesmith_cmodel::tokens;
use casesmith_llvm::{BlockId, FunctionId, GlobalId, Location, Module};
use casesmith_symex::EdgeId;

use crate::concrete::syntax;
use crate::pipeline::Project;
use crate::write::Code;

/// The indexes of whatever comes in pairs.
pub const OLD: usize = 0;
pub const NEW: usize = 1;

pub type Block = (FunctionId, BlockId);

pub struct Version<'a> {
    pub project: &'a Project,
    code: Code<'a>,
    /// The functions that differ from their counterparts or have none.
    pub changed: BTreeSet<FunctionId>,
    /// The blocks in those that the counterpart has not got, each with its first line.
    pub new_blocks: BTreeMap<Block, Location>,
}

pub struct Versions<'a>(pub [Version<'a>; 2]);

impl Version<'_> {
    pub fn module(&self) -> &Module {
        self.project.module()
    }

    pub fn entered(&self, edge: EdgeId) -> Block {
        let edge = &self.project.program.edges()[edge.index()];
        (edge.function, edge.to)
    }

    pub fn reach(&self, function: FunctionId) -> BTreeSet<FunctionId> {
        self.project.graph.reach([function]).functions.into_iter().collect()
    }

    /// The edges that neither lead to a change nor follow from one.
    pub fn far_from_changes(&self) -> Vec<EdgeId> {
        let mut near = self.below_changes();
        near.extend(self.project.own.iter().filter(|&&id| !self.reach(id).is_disjoint(&self.changed)));
        self.edges_in(|function| !near.is_empty() && !near.contains(&function)).collect()
    }

    /// The edges of the changed functions, and of all that they call.
    pub fn near_changes(&self) -> BTreeSet<EdgeId> {
        let near = self.below_changes();
        self.edges_in(|function| near.contains(&function)).collect()
    }

    fn below_changes(&self) -> BTreeSet<FunctionId> {
        self.changed.iter().flat_map(|&id| self.reach(id)).collect()
    }

    fn edges_in(&self, is_chosen: impl Fn(FunctionId) -> bool) -> impl Iterator<Item = EdgeId> {
        let edges = (0..).map(EdgeId).zip(self.project.program.edges());
        edges.filter(move |(_, edge)| is_chosen(edge.function)).map(|(id, _)| id)
    }
}

impl<'a> Versions<'a> {
    pub fn new(projects: [&'a Project; 2]) -> Self {
        let version = |project| Version {
            project,
            code: Code::new(project),
            changed: BTreeSet::new(),
            new_blocks: BTreeMap::new(),
        };
        let mut versions = Self(projects.map(version));
        for side in [OLD, NEW] {
            for &id in &projects[side].own {
                versions.note_changes(side, id);
            }
        }
        versions
    }

    fn note_changes(&mut self, side: usize, id: FunctionId) {
        let (own, other, twin) = (&self.0[side], &self.0[1 - side], self.function(side, id));
        let (ours, theirs) =
            (own.code.blocks(id), twin.map(|twin| other.code.blocks(twin)).unwrap_or_default());
        if ours == theirs && twin.is_some_and(|twin| own.code.body(id) == other.code.body(twin)) {
            return;
        }
        let blocks =
            own.module()[id].body().into_iter().flat_map(|body| (0..).map(BlockId).zip(&body.blocks));
        let count = |all: &[String], text: &String| all.iter().filter(|it| *it == text).count();
        let new = blocks.zip(&ours).filter(|(_, text)| count(&ours, text) > count(&theirs, text));
        let new = new.filter_map(|((block, contents), _)| {
            let mut steps = contents.instructions.iter().filter(|step| !step.sanitizer);
            Some(((id, block), steps.find_map(|step| step.location)?))
        });
        let new: Vec<_> = new.collect();
        self.0[side].new_blocks.extend(new);
        self.0[side].changed.insert(id);
    }

    /// Whether all that the two can run is the same code.
    pub fn is_unchanged(&self, ids: [FunctionId; 2]) -> bool {
        let print = |side: usize| self.0[side].code.reached_by(ids[side], std::iter::empty());
        print(OLD) == print(NEW)
    }

    /// The other version's source whose path ends most like this one's.
    fn unit(&self, side: usize, unit: usize) -> Option<usize> {
        let path = &self.0[side].project.sources.get(unit)?.path;
        let others = &self.0[1 - side].project.sources;
        let shared = |&other: &usize| {
            path.iter().rev().zip(others[other].path.iter().rev()).take_while(|(a, b)| a == b).count()
        };
        (0..others.len()).max_by_key(shared).filter(|best| shared(best) > 0 || others.len() == 1)
    }

    pub fn function(&self, side: usize, id: FunctionId) -> Option<FunctionId> {
        let (own, other) = (&self.0[side].module()[id], self.0[1 - side].module());
        let unit = self.unit(side, own.unit);
        let namesakes = other.function_ids().filter(|&it| other[it].name == own.name);
        namesakes.min_by_key(|&it| (other[it].is_static != own.is_static, Some(other[it].unit) != unit))
    }

    pub fn global(&self, side: usize, id: GlobalId) -> Option<GlobalId> {
        let (own, other) = (&self.0[side].module()[id], self.0[1 - side].module());
        let unit = self.unit(side, own.unit);
        let namesakes =
            (0..other.globals.len() as u32).map(GlobalId).filter(|&it| other[it].name == own.name);
        namesakes.min_by_key(|&it| Some(other[it].unit) != unit)
    }

    /// Writes as numbers the macros that the other version defines otherwise, so that a case means the same in both.
    pub fn spell_out(&self, side: usize, ids: [FunctionId; 2], case: &mut Case) {
        let value = |side: usize, name: &str| {
            self.0[side].project.api.constants.value(self.0[side].module()[ids[side]].unit, name)
        };
        let changed = case.script.constants.extract_if(.., |name| value(OLD, name) != value(NEW, name));
        let numbers: BTreeMap<_, _> =
            changed.filter_map(|name| Some((name.clone(), syntax::signed(value(side, &name)?)))).collect();
        case.script.rename(&numbers);
        for check in &mut case.script.checks {
            if let Expected::Signed(text) | Expected::Unsigned(text) = &mut check.expected {
                *text = tokens::rename(text, &numbers);
            }
        }
    }

    /// One side's case, for the other's sources. `None` if it fakes a function that those define.
    pub fn port_case(&self, side: usize, case: &Case) -> Option<Case> {
        let other = &self.0[1 - side];
        let mut fakes = case.script.replies.iter().filter(|reply| !reply.stub.is_callback);
        if fakes.any(|reply| other.code.named(&reply.stub.name).next().is_some()) {
            return None;
        }
        // A function may have moved to another source.
        let checks = case.script.checks.iter().map(|check| check.actual.as_str());
        let named = case
            .script
            .statements()
            .chain(checks)
            .flat_map(tokens::split)
            .flat_map(|word| other.code.named(word));
        let called = named.map(|id| &other.module()[id]).filter(|it| !it.is_static).map(|it| it.unit);
        let units: BTreeSet<_> =
            case.script.units.iter().filter_map(|&unit| self.unit(side, unit)).chain(called).collect();
        let mut case = case.clone();
        (case.script.units, case.edges) = (units.into_iter().collect(), Vec::new());
        Some(case)
    }
}
