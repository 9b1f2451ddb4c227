//! The calls that must come between an object's maker and a function, such as the one that gives a parser its input.

use casesmith_cmodel::call_graph::{CallGraph, symbol_of};
use casesmith_llvm::{Body, CType, FunctionId, Module, Op, Symbol, TypeId};

use super::callers::Callers;
use super::roles::Candidate;
use super::{ApiModel, Evidence, Fact};
use crate::names;
use crate::shape::Call;

/// Any one of the calls will do. The most suitable is first.
#[derive(Clone)]
pub struct Need {
    /// The makers after which none is needed.
    spared: Vec<String>,
    calls: Vec<Call>,
    evidence: Evidence,
}

impl Need {
    /// Whether only the project's own callers show it, so that the code may well cope without.
    pub fn is_habit(&self) -> bool {
        self.evidence == Evidence::Callers
    }

    /// The call to add to these, unless they have met the need.
    pub fn unmet_by(&self, maker: &Call, later: &[Call]) -> Option<&Call> {
        let is_met = self.spared.contains(&maker.function)
            || later.iter().any(|made| self.calls.iter().any(|call| call.function == made.function));
        self.calls.first().filter(|_| !is_met)
    }
}

impl ApiModel {
    pub(crate) fn needs(&self, function: FunctionId, parameter: usize) -> &[Need] {
        self.needs.get(&(function, parameter)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn find_needs(
        &mut self,
        module: &Module,
        graph: &CallGraph,
        callers: &Callers,
        candidates: &[Candidate],
    ) {
        for function in candidates {
            for (index, parameter) in function.source.parameters.iter().enumerate() {
                let key = self.key_of_parameter(module, function.id, index);
                let Some(lifecycle) = key.and_then(|key| self.lifecycle(&key)) else { continue };
                let makers = lifecycle.makers.iter().filter_map(|it| module.function_named(&it.function));
                let makers: Vec<_> = makers.collect();
                let is_changer = |other: &&Candidate| {
                    self.changes(&other.source.name)
                        && self.key_of_parameter(module, other.id, 0).as_ref() == Some(&lifecycle.key)
                };
                if self.fills(&function.source.name, index) || lifecycle.destructors.contains(&function.id) {
                    continue;
                }
                let changers: Vec<_> = candidates.iter().filter(is_changer).collect();
                let start = self.need_of_start(module, graph, function.id, &makers, &changers);
                let fields = self.usage.required_fields(function.id, index);
                let setters =
                    fields.filter_map(|offset| self.need_of_field(module, graph, offset, &makers, &changers));
                let mut needs: Vec<_> = start.into_iter().chain(setters).collect();
                let habit = need_of_habit(callers, function, &changers).filter(|_| index == 0);
                let is_new = |new: &Need| needs.iter().all(|known| !known.calls.contains(&new.calls[0]));
                needs.extend(habit.filter(is_new));
                for need in &needs {
                    let calls: Vec<_> =
                        need.calls.iter().map(|call| format!("`{}`", call.function)).collect();
                    let claim = format!("needs {} first, on `{}`", calls.join(" or "), parameter.name);
                    self.facts.entry(function.id).or_default().push(Fact::new(claim, need.evidence));
                }
                self.needs.insert((function.id, index), needs);
            }
        }
    }

    /// Whether a caller must choose between the two, as between a parser's tokens and its events.
    pub fn are_rivals(&self, left: &str, right: &str) -> bool {
        self.rivals.contains(&(left.into(), right.into()))
    }

    /// Each fills in something else from one object, and though callers use each, none uses both.
    pub(super) fn find_rivals(&mut self, module: &Module, callers: &Callers, candidates: &[Candidate]) {
        let reader = |it: &Candidate| {
            let name = &it.source.name;
            let filled =
                (1..it.source.parameters.len()).find(|&at| self.changes(name) && self.fills(name, at))?;
            let [from, into] = [0, filled].map(|index| self.key_of_parameter(module, it.id, index));
            Some((it.id, name.clone(), from, into))
        };
        let readers: Vec<_> = candidates.iter().filter_map(reader).collect();
        for (id, name, from, into) in &readers {
            for (_, other, ..) in readers.iter().filter(|it| it.2 == *from && it.3 != *into) {
                if callers.keep_apart(name, other) {
                    let claim = format!("is not for an object that `{other}` has read from");
                    self.facts.entry(*id).or_default().push(Fact::new(claim, Evidence::Callers));
                    self.rivals.insert((name.clone(), other.clone()));
                }
            }
        }
    }

    /// A maker that only allocates leaves it to a function such as `reset` to write the object.
    fn need_of_start(
        &self,
        module: &Module,
        graph: &CallGraph,
        function: FunctionId,
        makers: &[FunctionId],
        changers: &[&Candidate],
    ) -> Option<Need> {
        let is_starter = |it: &&&Candidate| {
            names::is_starter(&it.source.name)
                && self.usage.get(it.id, &[0, 0]).is_some_and(|fact| fact.is_written_first)
        };
        let starters: Vec<_> = changers.iter().filter(is_starter).collect();
        if starters.is_empty() || starters.iter().any(|it| it.id == function) {
            return None;
        }
        let spared = makers.iter().filter(|&&id| !only_allocates(module, graph, id));
        let spared: Vec<_> = spared.map(|&id| module[id].name.clone()).collect();
        let calls = starters.iter().map(|it| it.call(Some(0))).collect();
        (spared.len() < makers.len()).then_some(Need { spared, calls, evidence: Evidence::Behaviour })
    }

    /// For a pointer that the function asserts to be set, or calls with no test.
    fn need_of_field(
        &self,
        module: &Module,
        graph: &CallGraph,
        offset: i64,
        makers: &[FunctionId],
        changers: &[&Candidate],
    ) -> Option<Need> {
        let sets_it = |id: FunctionId| {
            let filled = (0..module[id].parameters.len()).find(|&index| self.fills(&module[id].name, index));
            filled.map_or_else(
                || may_set(module, graph, id, offset),
                |index| self.usage.sets(id, index, offset),
            )
        };
        let spared = makers.iter().filter(|&&id| sets_it(id));
        let spared: Vec<_> = spared.map(|&id| module[id].name.clone()).collect();
        let mut setters: Vec<_> = changers.iter().filter(|it| self.usage.sets(it.id, 0, offset)).collect();
        // Text in memory is the plainest input, and a fake keeps any amount of output.
        let types = &module.c_types;
        setters.sort_by_key(|it| {
            let targets = || it.source.parameters.iter().filter_map(|parameter| types.pointee(parameter.ty));
            (
                !targets().any(|to| types.is_const(to) && types.is_character(to)),
                !targets().any(|to| matches!(types.bare(to), CType::Function { .. })),
            )
        });
        let calls: Vec<_> = setters.iter().map(|it| it.call(Some(0))).collect();
        (!calls.is_empty() && spared.len() < makers.len()).then_some(Need {
            spared,
            calls,
            evidence: Evidence::Behaviour,
        })
    }
}

/// A call such as `begin` or `open` that all of the function's callers make before it.
fn need_of_habit(callers: &Callers, function: &Candidate, changers: &[&Candidate]) -> Option<Need> {
    let is_opener = |it: &Candidate| names::has_word(&it.source.name, &["begin", "start", "open"]);
    let is_usual =
        |it: &&&Candidate| is_opener(it) && callers.always_precedes(&it.source.name, &function.source.name);
    let is_user = !is_opener(function) && changers.iter().any(|it| it.id == function.id);
    let usual = changers.iter().find(is_usual).filter(|_| is_user)?;
    let others =
        changers.iter().filter(|it| it.id != usual.id && it.source.name.starts_with(&usual.source.name));
    let calls = [usual].into_iter().chain(others).map(|it| it.call(Some(0))).collect();
    Some(Need { spared: Vec::new(), calls, evidence: Evidence::Callers })
}

/// Whether it calls only `malloc`, and writes only its own variables.
fn only_allocates(module: &Module, graph: &CallGraph, maker: FunctionId) -> bool {
    let is_bare = |body: &Body| {
        let is_local = |register| {
            body.instructions().any(|it| it.result == register && matches!(it.op, Op::Alloca { .. }))
        };
        body.instructions().all(|instruction| match &instruction.op {
            Op::Store { pointer, .. } => is_local(pointer.register()),
            Op::Call(call) => matches!(symbol_of(&call.callee), Some(Symbol::Function(_))),
            _ => true,
        })
    };
    graph.reach([maker]).functions.into_iter().all(|id| {
        let name = &module[id].name;
        module[id]
            .body()
            .map_or_else(|| name == "malloc" || name.starts_with("llvm.") && !name.contains("mem"), is_bare)
    })
}

/// Whether it stores a pointer at this offset of any struct. The block that a maker returns is not followed.
fn may_set(module: &Module, graph: &CallGraph, maker: FunctionId, offset: i64) -> bool {
    let bodies = graph.reach([maker]).functions.into_iter().filter_map(|id| module[id].body());
    bodies.into_iter().any(|body| {
        let is_field = |register| {
            let mut definitions = body.instructions().filter(|it| it.result == register);
            definitions.any(|it| matches!(it.op, Op::Offset { offset: at, .. } if at == offset))
        };
        body.instructions().any(|instruction| {
            matches!(&instruction.op, Op::Store { value, pointer }
                if value.ty == TypeId::POINTER && value.integer() != Some(0) && is_field(pointer.register()))
        })
    })
}
