//! Has a test release its objects with the library's own functions.
//!
//! Who owns what after a call is found by trying: of the handles that the test holds, it releases those that
//! leave the least memory behind, with no error on the way.

use std::sync::Arc;

use casesmith_cplan::api::function_in;
use casesmith_cplan::states::Footprints;
use casesmith_cplan::{Scenario, names};
use casesmith_llvm::{CTypeId, FunctionId};
use casesmith_symex::{Callee, End, Input, Path, Role};

use super::sample::{Sample, Workshop};

/// A pointer that a test holds, with the functions that might release it.
struct Handle {
    value: Input,
    destructors: Vec<FunctionId>,
}

type Run = (Arc<Scenario>, Arc<Path>);

fn left((_, path): &Run) -> usize {
    path.last.live_heap().len()
}

pub fn add(workshop: &Workshop, sample: &mut Sample) {
    let start = (Arc::clone(&sample.plan), Arc::clone(&sample.path));
    if !matches!(sample.path.end, End::Returned) || left(&start) == 0 {
        return;
    }
    let handles = handles(workshop, sample);
    // A container goes before the items that it may have taken over, and a context after what was made from it.
    let mut best = release(workshop, sample, handles.iter(), start.clone());
    if left(&best) > 0 && handles.len() > 1 {
        best = std::cmp::min_by_key(best, release(workshop, sample, handles.iter().rev(), start), left);
    }
    (sample.plan, sample.path) = best;
}

fn release<'h>(
    workshop: &Workshop,
    sample: &Sample,
    handles: impl Iterator<Item = &'h Handle>,
    start: Run,
) -> Run {
    let module = workshop.program.module();
    let (mut best, mut latest) = (start.clone(), start);
    for handle in handles {
        let memory = &latest.1.last;
        let prints = Footprints { path: &latest.1, model: &sample.model };
        if left(&best) == 0 || prints.target(memory, &handle.value).is_none() {
            continue;
        }
        let with_call = |(plan, path): &Run, id: FunctionId| {
            let (mut plan, memory) = (Scenario::clone(plan), &path.last);
            // Any further parameters are for reporting an error.
            let others = module[id].source.as_ref()?.parameters.iter().skip(1).map(|_| Input::Null);
            plan.insert(
                module,
                plan.steps.len(),
                id,
                [handle.value.clone()].into_iter().chain(others).collect(),
            );
            let path = workshop.replay(workshop.program, &plan, &sample.model, sample.path.steps)?;
            // One that frees nothing may still have dropped a reference.
            let has_effect = path.last.changed_since(memory).iter().any(|&id| memory.object(id).is_some());
            (matches!(path.end, End::Returned) && has_effect).then(|| (Arc::new(plan), Arc::new(path)))
        };
        let once: Vec<_> = handle.destructors.iter().filter_map(|&id| with_call(&latest, id)).collect();
        // One may free a part that another leaves behind.
        let is_alive = |run: &&Run| {
            Footprints { path: &run.1, model: &sample.model }.target(&run.1.last, &handle.value).is_some()
        };
        let partial = once
            .iter()
            .filter(is_alive)
            .filter(|run| left(run) < left(&latest) && once.iter().all(|it| left(it) > 0));
        let twice: Vec<_> =
            partial.flat_map(|run| handle.destructors.iter().filter_map(|&id| with_call(run, id))).collect();
        if let Some(run) = once.into_iter().chain(twice).min_by_key(left) {
            latest = run;
            best = std::cmp::min_by_key(best, latest.clone(), left);
        }
    }
    best
}

/// Earliest first: arguments, what out-parameters receive, and results.
fn handles(workshop: &Workshop, sample: &Sample) -> Vec<Handle> {
    let (module, api, plan) = (workshop.program.module(), workshop.context.api, &sample.plan);
    let types = &module.c_types;
    let mut handles: Vec<Handle> = Vec::new();
    let steps = plan.harness.steps.iter().zip(&plan.steps).enumerate();
    for (index, (step, typed)) in steps.filter(|(_, (step, _))| matches!(step.role, Role::SetUp | Role::Test))
    {
        let Callee::Function(origin) = step.callee else { continue };
        let mut hold = |value: Input, ty: CTypeId, key: Option<String>| {
            let key = key.unwrap_or_else(|| types.spell(types.unqualified(ty)));
            let all = api.lifecycle(&key).into_iter().flat_map(|lifecycle| &lifecycle.destructors);
            let own = all.filter_map(|&id| function_in(module, &module[id].name, module[plan.function].unit));
            let mut destructors: Vec<_> = own.filter(|&id| workshop.context.can_call(id)).collect();
            // `writer_close` goes with `writer_open`, though `reader_close` takes the same type.
            destructors.sort_by_key(|&id| names::shared_words(&module[id].name, &module[origin].name) == 0);
            if types.pointee(ty).is_some_and(|to| !types.is_const(to))
                && handles.iter().all(|it| it.value != value)
            {
                handles.push(Handle { value, destructors });
            }
        };
        for (argument, &(_, ty)) in step.arguments.iter().zip(&typed.parameters) {
            if let &Input::Pointer { object, offset: 0, .. } = argument {
                let element = plan.object(object).element;
                hold(argument.clone(), ty, api.key_of_type(types, ty));
                hold(Input::Stored { object, offset: 0 }, element, api.key_of_type(types, element));
            }
        }
        if step.role == Role::Test || typed.result_name.is_some() {
            hold(Input::Result(index), typed.returns, api.key_of_result(module, origin));
        }
    }
    handles.retain(|handle| !handle.destructors.is_empty());
    handles
}
