//! Has a test read back what the call wrote: from a stream, or through the function that undoes it.

use std::sync::Arc;

use casesmith_cplan::api::function_in;
use casesmith_cplan::{Form, Scenario, names};
use casesmith_llvm::{CTypeId, FunctionId};
use casesmith_symex::term::Term;
use casesmith_symex::{Callee, End, Input, InputId, Path};

use super::sample::{Sample, Workshop};
use crate::concrete::Scene;

const STREAM_BYTES: u64 = 256;
/// Beyond the original, as a decoder may want.
const SPARE_BYTES: u64 = 16;
const MOST_INVERSES: usize = 6;

fn number(value: u64) -> Input {
    Input::Scalar(Term::constant(64, value.into()))
}

fn run(workshop: &Workshop, sample: &Sample, plan: &Scenario) -> Option<Path> {
    let path = workshop.replay(workshop.program, plan, &sample.model, sample.path.steps + 10_000)?;
    (matches!(path.end, End::Returned) && path.stub_calls.len() == sample.path.stub_calls.len())
        .then_some(path)
}

/// For each temporary file that the call gets empty.
pub fn streams(workshop: &Workshop, sample: &mut Sample, test: usize) {
    let given = Arc::clone(&sample.plan);
    for (stream, &(_, ty)) in given.harness.steps[test].arguments.iter().zip(&given.steps[test].parameters) {
        let &Input::Result(step) = stream else { continue };
        if given.harness.steps[step].callee != Callee::Library("tmpfile".into())
            || workshop.scene(sample).text_of_stream(step).is_some()
        {
            continue;
        }
        let (mut plan, next) = (Scenario::clone(&sample.plan), sample.plan.next_observation());
        let written = Input::pointer_to(plan.add_output("written", CTypeId::CHAR, STREAM_BYTES));
        let sizes = [1, STREAM_BYTES - 1].map(|size| (number(size), CTypeId::LONG));
        let arguments = [(written, CTypeId::STRING)].into_iter().chain(sizes).chain([(stream.clone(), ty)]);
        plan.insert_library(next, "fread", arguments.collect(), CTypeId::LONG);
        plan.insert_library(next, "rewind", vec![(stream.clone(), ty)], CTypeId::VOID);
        plan.steps[next..=next + 1].iter_mut().for_each(|step| step.is_observation = true);
        let has_text = |path: &Path| {
            Scene::new(&workshop.context, &plan, path, &sample.model)
                .sight(next + 1)
                .is_some_and(|sight| !sight.is_blank)
        };
        if let Some(path) = run(workshop, sample, &plan).filter(has_text) {
            (sample.plan, sample.path) = (Arc::new(plan), Arc::new(path));
        }
    }
}

/// Adds the first of the function's inverses that gives the input back.
pub fn round_trip(workshop: &Workshop, sample: &mut Sample, test: usize) {
    let module = workshop.program.module();
    let tested = &module[sample.plan.function];
    let inverses =
        workshop.context.api.inverses(&tested.name).filter_map(|name| function_in(module, name, tested.unit));
    let mut inverses: Vec<_> = inverses.filter(|&id| workshop.context.can_call(id)).collect();
    inverses.sort_by_key(|&id| module[id].parameters.len());
    let trip = |&inverse: &FunctionId| Trip { workshop, sample, test }.through(inverse);
    if let Some((plan, path)) = inverses.iter().take(MOST_INVERSES).find_map(trip) {
        (sample.plan, sample.path) = (Arc::new(plan), Arc::new(path));
    }
}

struct Trip<'a, 'w> {
    workshop: &'a Workshop<'w>,
    sample: &'a Sample,
    test: usize,
}

impl Trip<'_, '_> {
    /// The first buffer that the call writes, or the first that it doesn't.
    fn buffer(&self, is_written: bool) -> Option<InputId> {
        let plan = &self.sample.plan;
        plan.harness.steps[self.test].arguments.iter().find_map(|argument| match *argument {
            Input::Pointer { object, offset: 0, .. } => {
                let planned = plan.object(object);
                (planned.form == Form::Text && self.is_written(object) == is_written).then_some(object)
            }
            _ => None,
        })
    }

    fn is_written(&self, object: InputId) -> bool {
        let path = &self.sample.path;
        path.after.changed_since(&path.before).contains(&path.input(object))
    }

    fn through(&self, inverse: FunctionId) -> Option<(Scenario, Path)> {
        let (module, sample) = (self.workshop.program.module(), self.sample);
        let (types, source) = (&module.c_types, module[inverse].source.as_ref()?);
        let (mut plan, next) = (Scenario::clone(&sample.plan), sample.plan.next_observation());
        let scene = self.workshop.scene(sample);
        let (result, returns) = (Input::Result(self.test), plan.steps[self.test].returns);
        let gives_number = types.pointee(returns).is_none() && types.size_of(returns) > 0;
        let original = self.buffer(false).and_then(|object| scene.text_of_input(object));
        let room = original.as_ref().map_or(0, Vec::len) as u64 + SPARE_BYTES;

        let (mut back, mut has_length, mut arguments) = (None, false, Vec::new());
        for parameter in &source.parameters {
            arguments.push(match types.pointee(parameter.ty) {
                Some(to) if types.size_of(to) > 1 => return None,
                Some(to) if types.is_const(to) => {
                    self.buffer(true).map_or_else(|| result.clone(), Input::pointer_to)
                }
                Some(to) if back.is_none() => {
                    let element = if types.is_character(to) { to } else { CTypeId::CHAR };
                    Input::pointer_to(*back.insert(plan.add_output("back", element, room)))
                }
                Some(_) => return None,
                None if gives_number
                    && !has_length
                    && !names::is_capacity(&parameter.name)
                    && !names::is_output(&parameter.name) =>
                {
                    has_length = true;
                    result.clone()
                }
                None => number(room),
            });
        }
        let takes_result = arguments.contains(&result);
        plan.insert(module, next, inverse, arguments);
        plan.steps[next].is_observation = true;
        plan.steps[next].result_name =
            (back.is_none() && types.pointee(source.returns).is_some()).then(|| "back".into());
        let path = run(self.workshop, sample, &plan)?;

        let after = Scene::new(&self.workshop.context, &plan, &path, &sample.model);
        let is_back = match (original, back, &plan.harness.steps[self.test].arguments[..]) {
            (Some(original), Some(back), _) => {
                !original.is_empty() && after.last_text_of_input(back).is_some_and(|text| text == original)
            }
            (Some(original), None, _) => {
                after.sight(next)?.expected == Some(casesmith_cemit::case::Expected::String(original))
            }
            (None, None, [Input::Scalar(given)]) if takes_result => {
                let bytes = given.width() / 8;
                types.size_of(source.returns) == u64::from(bytes)
                    && path.results.get(next)?.as_ref()?.read(0, bytes, &sample.model).bits
                        == given.eval(&sample.model)
            }
            _ => false,
        };
        is_back.then_some((plan, path))
    }
}
