//! Last touches to a chosen test. Each is kept only if a concrete run shows that the test still does the same.

use std::mem::discriminant;
use std::sync::Arc;

use casesmith_cplan::Scenario;
use casesmith_symex::{End, Input, Path, Stub, StubCall};

use super::sample::{Sample, Workshop};
use crate::concrete::{Finding, Scene};

const FEW_CALLBACKS: usize = 3;

pub fn tidy(workshop: &Workshop, sample: &mut Sample) {
    silence_fakes(workshop, sample);
    // A symbolic path knows only which bytes it may touch, and a concrete one which it does.
    let Some(path) = same_run(workshop, sample, &sample.plan) else { return };
    sample.path = Arc::new(path);
    try_without(workshop, sample, is_idle_pointer);
    try_without(workshop, sample, is_idle_callback);
}

/// Puts null in each field of this kind.
fn try_without(workshop: &Workshop, sample: &mut Sample, is_idle: fn(&Sample, &Input) -> bool) {
    if let Some(plan) = without(sample, is_idle)
        && let Some(path) = same_run(workshop, sample, &plan)
    {
        let results = |scene: Scene| (news(&scene), scene.stub_calls());
        if results(Scene::new(&workshop.context, &plan, &path, &sample.model))
            == results(workshop.scene(sample))
        {
            (sample.plan, sample.path) = (Arc::new(plan), Arc::new(path));
        }
    }
}

fn news(scene: &Scene) -> Vec<Finding> {
    scene.findings().into_iter().filter(|finding| finding.is_new).collect()
}

/// What the clock or another fake told the set-up seldom matters, and a zero takes no line of the test.
fn silence_fakes(workshop: &Workshop, sample: &mut Sample) {
    let (test, mut model) = (sample.plan.harness.test_step(), sample.model.clone());
    let is_early = |call: &&StubCall| Some(call.step) < test && matches!(call.stub, Stub::Undefined(_));
    let mut is_changed = false;
    for call in sample.path.stub_calls.iter().filter(is_early) {
        let result = call.result.iter().flat_map(|result| result.term(0, 1).vars());
        for variable in call.outputs.iter().flat_map(|output| output.1.iter().copied()).chain(result) {
            is_changed |= model.value(variable) != 0;
            model.set(variable, 0);
        }
    }
    if is_changed
        && matches!(sample.path.end, End::Returned)
        && let Some(path) = workshop.replay(workshop.program, &sample.plan, &model, sample.path.steps)
        && matches!(path.end, End::Returned)
        && path.test_trace().eq(sample.path.test_trace())
        && news(&Scene::new(&workshop.context, &sample.plan, &path, &model)) == news(&workshop.scene(sample))
    {
        (sample.model, sample.path) = (model, Arc::new(path));
    }
}

fn same_run(workshop: &Workshop, sample: &Sample, plan: &Scenario) -> Option<Path> {
    let path = workshop.replay(workshop.program, plan, &sample.model, sample.path.steps)?;
    let is_same_end = match (&path.end, &sample.path.end) {
        (End::Error(now), End::Error(then)) => (now.kind, now.location()) == (then.kind, then.location()),
        (now, then) => discriminant(now) == discriminant(then),
    };
    (is_same_end && path.trace().eq(sample.path.trace())).then_some(path)
}

/// Nothing touches its target, and no length beside it says that it has one.
fn is_idle_pointer(sample: &Sample, input: &Input) -> bool {
    let Input::Pointer { object, null_if: None, .. } = *input else { return false };
    let size = &sample.plan.harness.objects[object.0].size;
    sample.path.reach(object) == 0 && (size.as_const().is_some() || size.eval(&sample.model) == 0)
}

/// That one of a few is not called is worth a check, but a whole table of such checks is not.
fn is_idle_callback(sample: &Sample, input: &Input) -> bool {
    let Input::Callback(id) = *input else { return false };
    sample.plan.callbacks.len() > FEW_CALLBACKS
        && sample.path.stub_calls.iter().all(|call| call.stub != Stub::Callback(id))
}

fn without(sample: &Sample, is_idle: fn(&Sample, &Input) -> bool) -> Option<Scenario> {
    let mut fields = sample.plan.harness.objects.iter().flat_map(|object| &object.contents);
    fields.find(|(_, input)| is_idle(sample, input))?;
    let mut plan = Scenario::clone(&sample.plan);
    for (_, input) in plan.harness.objects.iter_mut().flat_map(|object| &mut object.contents) {
        if is_idle(sample, input) {
            *input = Input::Null;
        }
    }
    Some(plan)
}
