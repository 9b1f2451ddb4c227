//! Has a test release its objects with the library's own function, where there is one.

use std::sync::Arc;

use casesmith_cplan::{Scenario, StepPlan};
use casesmith_llvm::{CTypeId, CTypes, FunctionId, Module};
use casesmith_symex::{End, Input, Role};

use super::sample::{Sample, Workshop};

/// A function that takes one pointer and is named for releasing it, with that pointer's type.
pub type Destructor = (FunctionId, CTypeId);

pub fn of_module(module: &Module) -> Vec<Destructor> {
    const VERBS: [&str; 8] = ["free", "delete", "destroy", "release", "dispose", "cleanup", "close", "unref"];
    let destructor = |id: FunctionId| {
        let source = module[id].source.as_ref().filter(|_| module[id].body().is_some())?;
        let [parameter] = &source.parameters[..] else { return None };
        let is_named_so = VERBS.iter().any(|verb| source.name.to_lowercase().contains(verb));
        (is_named_so && module.c_types.pointee(parameter.ty).is_some()).then_some((id, parameter.ty))
    };
    let mut all: Vec<_> = module.function_ids().filter_map(destructor).collect();
    all.sort_by_key(|&(id, _)| module[id].is_static);
    all
}

/// Adds each call of a destructor that a concrete run shows to be safe and to free something.
pub fn add(workshop: &Workshop, destructors: &[Destructor], sample: &mut Sample) {
    let module = workshop.program.module();
    if !matches!(sample.path.end, End::Returned)
        || sample.plan.harness.steps.iter().any(|step| step.role == Role::TearDown)
    {
        return;
    }
    for (handle, ty) in handles(&module.c_types, &sample.plan) {
        let left = sample.path.last.live_heap().len();
        let is_visible =
            |id: FunctionId| !module[id].is_static || module[id].unit == module[sample.plan.function].unit;
        let fitting = destructors
            .iter()
            .filter(|&&(id, taken)| left > 0 && is_visible(id) && is_same(&module.c_types, taken, ty));
        let with_call = |&(id, taken): &Destructor| {
            let mut plan = Scenario::clone(&sample.plan);
            plan.harness.add_step(Role::TearDown, id, vec![handle.clone()]);
            plan.steps.push(StepPlan {
                parameters: vec![(String::new(), taken)],
                returns: module[id].source.as_ref()?.returns,
                result_name: None,
            });
            let path = workshop.replay(workshop.program, &plan, &sample.model, sample.path.steps)?;
            (matches!(path.end, End::Returned) && path.last.live_heap().len() < left).then_some((plan, path))
        };
        if let Some((plan, path)) = fitting.into_iter().find_map(with_call) {
            (sample.plan, sample.path) = (Arc::new(plan), Arc::new(path));
        }
    }
}

/// The pointers that a test holds, earliest first: results, arguments, and what out-parameters receive.
fn handles(types: &CTypes, plan: &Scenario) -> Vec<(Input, CTypeId)> {
    let mut handles = Vec::new();
    for (index, (step, typed)) in plan
        .harness
        .steps
        .iter()
        .zip(&plan.steps)
        .enumerate()
        .filter(|(_, (step, _))| step.role != Role::Precondition)
    {
        for (argument, &(_, ty)) in step.arguments.iter().zip(&typed.parameters) {
            if let &Input::Pointer { object, offset: 0, .. } = argument {
                handles.extend([
                    (argument.clone(), ty),
                    (Input::Stored { object, offset: 0 }, plan.object(object).element),
                ]);
            }
        }
        if step.role == Role::Test || typed.result_name.is_some() {
            handles.push((Input::Result(index), typed.returns));
        }
    }
    handles.retain(|&(_, ty)| types.pointee(ty).is_some_and(|pointee| !types.is_const(pointee)));
    handles
}

/// By name, so that a function for `sds` is not given any `char *`.
fn is_same(types: &CTypes, left: CTypeId, right: CTypeId) -> bool {
    let spell = |ty| types.spell(types.unqualified(ty));
    let tag = |ty| {
        types
            .pointee(ty)
            .map(|pointee| types.spell(types.bare_id(pointee)))
            .filter(|name| name.starts_with("struct "))
    };
    spell(left) == spell(right) || (tag(left).is_some() && tag(left) == tag(right))
}
