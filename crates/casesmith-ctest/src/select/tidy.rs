//! Last touches to a chosen test. Each is kept only if a concrete run shows that the test still does the same.

use std::mem::discriminant;
use std::sync::Arc;

use casesmith_cplan::Scenario;
use casesmith_symex::{End, Input, Path};

use super::sample::{Sample, Workshop};
use crate::concrete::Scene;

pub fn tidy(workshop: &Workshop, sample: &mut Sample) {
    // A symbolic path knows only which bytes it may touch, and a concrete one which it does.
    let Some(path) = same_run(workshop, sample, &sample.plan) else { return };
    sample.path = Arc::new(path);
    if let Some(plan) = without_idle_pointers(sample)
        && let Some(path) = same_run(workshop, sample, &plan)
    {
        let results = |scene: Scene| {
            let findings = scene.findings().into_iter().filter(|finding| finding.is_new);
            (findings.collect::<Vec<_>>(), scene.stub_calls())
        };
        if results(Scene::new(&workshop.context, &plan, &path, &sample.model))
            == results(workshop.scene(sample))
        {
            (sample.plan, sample.path) = (Arc::new(plan), Arc::new(path));
        }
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

/// The plan with null in each field whose target nothing touches.
fn without_idle_pointers(sample: &Sample) -> Option<Scenario> {
    let is_idle = |input: &Input| matches!(input, Input::Pointer { object, null_if: None, .. } if sample.path.reach(*object) == 0);
    sample
        .plan
        .harness
        .objects
        .iter()
        .flat_map(|object| &object.contents)
        .find(|(_, input)| is_idle(input))?;
    let mut plan = Scenario::clone(&sample.plan);
    for (_, input) in plan.harness.objects.iter_mut().flat_map(|object| &mut object.contents) {
        if is_idle(input) {
            *input = Input::Null;
        }
    }
    Some(plan)
}
