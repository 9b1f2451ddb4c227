//! Has a test look at its objects through the library's own getters and printers.

use std::sync::Arc;

use casesmith_cemit::case::Expected;
use casesmith_cplan::api::function_in;
use casesmith_cplan::states::Footprints;
use casesmith_cplan::{Scenario, names};
use casesmith_llvm::{FunctionId, SourceFunction};
use casesmith_symex::term::Term;
use casesmith_symex::{End, Input, ObjectKind, Path, Role};

use super::read_back;
use super::sample::{Sample, Workshop};
use crate::concrete::{Scene, Sight};

const MOST_GETTERS: usize = 4;
/// So many may be only a tag and a count of references.
const FEW_FIELDS: usize = 2;
const MOST_ITEMS: u128 = 3;

pub fn add(workshop: &Workshop, sample: &mut Sample) {
    let Some(test) = sample.plan.harness.test_step().filter(|_| matches!(sample.path.end, End::Returned))
    else {
        return;
    };
    for (value, key) in subjects(workshop, sample, test) {
        let next = sample.plan.next_observation();
        let mut looker = Looker { workshop, sample, next };
        looker.look_at(&value, &key);
    }
    read_back::streams(workshop, sample, test);
    read_back::round_trip(workshop, sample, test);
}

/// What the call gave or may have changed, each with the key of its type.
fn subjects(workshop: &Workshop, sample: &Sample, test: usize) -> Vec<(Input, String)> {
    let (module, api, plan) = (workshop.program.module(), workshop.context.api, &sample.plan);
    let (types, prints) = (&module.c_types, Footprints { path: &sample.path, model: &sample.model });
    let (before, after) = (&sample.path.before, &sample.path.after);
    let changed = after.changed_since(before);
    // Those that have changed are asserted as they are.
    let has_fields = |index| {
        let fields = api
            .key_of_parameter(module, plan.function, index)
            .and_then(|key| api.lifecycle(&key)?.fields.as_ref());
        fields.is_some_and(|fields| fields.len() > FEW_FIELDS)
    };
    let mut found = Vec::new();
    for (index, (argument, (_, ty))) in
        plan.harness.steps[test].arguments.iter().zip(&plan.steps[test].parameters).enumerate()
    {
        let Some(target) = types.pointee(*ty) else { continue };
        let has_changed =
            prints.reach(before, prints.target(before, argument)).iter().any(|id| changed.contains(id));
        let is_made = plan.made.iter().any(|made| made.value == *argument);
        match *argument {
            Input::Pointer { object, .. } if types.pointee(target).is_some() && has_changed && !is_made => {
                found.extend(
                    api.key_of_type(types, target).map(|key| (Input::Stored { object, offset: 0 }, key)),
                );
            }
            _ if is_made && (index > 0 && !found.is_empty() || has_fields(index)) => {}
            // A call that refuses to change its object should be seen to leave it alone.
            _ if has_changed && (is_made || api.fills(&module[plan.function].name, index))
                || is_made && index == 0 && api.changes(&module[plan.function].name) =>
            {
                found.extend(
                    api.key_of_parameter(module, plan.function, index).map(|key| (argument.clone(), key)),
                );
            }
            _ => {}
        }
    }
    let returns_pointer = types.pointee(plan.steps[test].returns).is_some();
    let result = api.key_of_result(module, plan.function).filter(|_| returns_pointer);
    found.extend(result.map(|key| (Input::Result(test), key)));
    let mut seen = Vec::new();
    found.retain(|(value, _)| {
        let target = prints.target(after, value).filter(|id| !seen.contains(id));
        seen.extend(target);
        target.is_some()
    });
    found
}

struct Looker<'a, 'w> {
    workshop: &'a Workshop<'w>,
    sample: &'a mut Sample,
    /// The index that the next observation gets.
    next: usize,
}

/// The test with one more observation.
struct Glance {
    plan: Scenario,
    path: Path,
    sight: Sight,
}

impl<'w> Looker<'_, 'w> {
    /// Those that the test can call, the nearest in name to the function under test first.
    fn observers(&self, key: &str) -> Vec<(FunctionId, &'w SourceFunction)> {
        let (module, context) = (self.workshop.program.module(), &self.workshop.context);
        let tested = &module[self.sample.plan.function];
        let all = context.api.lifecycle(key).into_iter().flat_map(|lifecycle| &lifecycle.observers);
        let is_foreign = |id: FunctionId| {
            context.api.lifecycle(key).is_some_and(|it| it.is_foreign(&module[id].name, &tested.name))
        };
        let own = all
            .filter(|&&id| !is_foreign(id))
            .filter_map(|&id| function_in(module, &module[id].name, tested.unit))
            .filter(|&id| context.can_call(id));
        let mut observers: Vec<_> = own.filter_map(|id| Some((id, module[id].source.as_ref()?))).collect();
        observers
            .sort_by_key(|(_, source)| std::cmp::Reverse(names::shared_words(&source.name, &tested.name)));
        observers
    }

    fn look_at(&mut self, value: &Input, key: &str) {
        let observers = self.observers(key);
        if observers.iter().any(|&(id, source)| self.print(id, source, value)) {
            return;
        }
        let (shown, count) = self.read(value, key, MOST_GETTERS);
        let mut has_items = false;
        for &(id, source) in observers.iter().filter(|(_, source)| source.parameters.len() == 2) {
            let selectors = if has_items { Vec::new() } else { self.selectors(source, count) };
            for selector in selectors {
                has_items |= self.read_item(id, vec![value.clone(), selector]);
            }
        }
        // That it is empty, or as long as it was, is worth knowing too.
        if shown == 0 && (!has_items || count.is_some()) {
            let mut getters: Vec<_> =
                observers.iter().filter(|(_, source)| source.parameters.len() == 1).collect();
            getters.sort_by_key(|(_, source)| !names::is_length(&source.name));
            let glances = getters.iter().filter_map(|&&(id, _)| self.glance(id, vec![value.clone()]));
            let plain = glances.filter(|it| it.sight.expected.is_some() && !it.sight.is_new_text);
            let best = plain.take(MOST_GETTERS).min_by_key(|it| it.sight.is_blank && count.is_some());
            if let Some(glance) = best {
                self.keep(glance);
            }
        }
    }

    /// A text that the library writes for the whole value says all. The second parameter is taken for flags.
    fn print(&mut self, id: FunctionId, source: &SourceFunction, value: &Input) -> bool {
        let (module, api) = (self.workshop.program.module(), self.workshop.context.api);
        let types = &module.c_types;
        if !types.pointee(source.returns).is_some_and(|to| types.is_character(to) && !types.is_const(to)) {
            return false;
        }
        let flags = source
            .parameters
            .get(1)
            .map(|flags| api.constants.masks(module[self.sample.plan.function].unit, id, &flags.name));
        let numbers = [0].into_iter().chain(flags.iter().flatten().copied());
        let mut glances = numbers.filter_map(|number| {
            let flags = flags.as_ref().map(|_| Input::Scalar(Term::signed(64, number)));
            self.glance(id, [value.clone()].into_iter().chain(flags).collect())
        });
        let Some(mut glance) = glances.find(|glance| glance.sight.is_new_text) else { return false };
        glance.plan.steps[self.next].result_name = Some("text".into());
        self.keep(glance);
        true
    }

    /// Keeps the getters that tell something new, and gives how many they are, and the number of items if one tells that.
    fn read(&mut self, value: &Input, key: &str, most: usize) -> (usize, Option<u128>) {
        let (mut seen, mut count) = (Vec::new(), None);
        for (id, source) in self.observers(key).into_iter().filter(|(_, source)| source.parameters.len() == 1)
        {
            let Some(glance) = (seen.len() < most).then(|| self.glance(id, vec![value.clone()])).flatten()
            else {
                continue;
            };
            let Sight { expected: Some(expected), number, is_blank, is_new_text: false, .. } =
                glance.sight.clone()
            else {
                continue;
            };
            let is_count = names::is_length(&source.name) && !names::is_capacity(&source.name);
            count = count.or(number.filter(|_| is_count && !is_blank).map(|number| number as u128));
            // A library may have one getter for integers, and another for any number.
            let is_repeat =
                matches!(expected, Expected::Double(_) | Expected::Float(_)) && seen.contains(&number);
            if self.earlier(id, value).map_or(!is_blank, |earlier| earlier != expected) && !is_repeat {
                seen.push(number);
                self.keep(glance);
            }
        }
        (seen.len(), count)
    }

    /// What a getter would have given in place of the call under test, if the set-up made the value.
    fn earlier(&self, id: FunctionId, value: &Input) -> Option<Expected> {
        let (workshop, sample) = (self.workshop, &*self.sample);
        let test = sample
            .plan
            .harness
            .test_step()
            .filter(|_| sample.plan.made.iter().any(|it| it.value == *value))?;
        let mut plan = Scenario::clone(&sample.plan);
        plan.insert(workshop.program.module(), test, id, vec![value.clone()]);
        plan.harness.steps.truncate(test + 1);
        plan.steps.truncate(test + 1);
        plan.harness.steps[test].role = Role::Test;
        Scene::new(&workshop.context, &plan, &self.run(&plan)?, &sample.model).sight(test)?.expected
    }

    fn run(&self, plan: &Scenario) -> Option<Path> {
        let path = self.workshop.replay(
            self.workshop.program,
            plan,
            &self.sample.model,
            self.sample.path.steps + 10_000,
        )?;
        matches!(path.end, End::Returned).then_some(path)
    }

    /// The indexes of the first items and the last, or the keys that the test has passed.
    fn selectors(&self, source: &SourceFunction, count: Option<u128>) -> Vec<Input> {
        let (plan, types, wanted) =
            (&self.sample.plan, &self.workshop.program.module().c_types, &source.parameters[1]);
        if types.pointee(wanted.ty).is_none() {
            let count = count
                .filter(|_| names::is_index(&wanted.name) || names::is_position(&wanted.name))
                .unwrap_or(0);
            let indexes = (0..count.min(MOST_ITEMS - 1))
                .chain(count.checked_sub(1).filter(|&last| last >= MOST_ITEMS - 1));
            return indexes.map(|index| Input::Scalar(Term::constant(64, index))).collect();
        }
        let passed = plan
            .harness
            .steps
            .iter()
            .zip(&plan.steps)
            .flat_map(|(step, typed)| step.arguments.iter().zip(&typed.parameters));
        let mut keys = Vec::new();
        for (key, _) in
            passed.rev().filter(|(it, (name, _))| *name == wanted.name && matches!(it, Input::Pointer { .. }))
        {
            if !keys.contains(key) && keys.len() < 2 {
                keys.push(key.clone());
            }
        }
        keys
    }

    /// An item that is itself an object is looked at in its turn.
    fn read_item(&mut self, id: FunctionId, arguments: Vec<Input>) -> bool {
        let Some(glance) = self.glance(id, arguments).filter(|glance| !glance.sight.is_new_text) else {
            return false;
        };
        let key = self.workshop.context.api.key_of_result(self.workshop.program.module(), id);
        let earlier = (Arc::clone(&self.sample.plan), Arc::clone(&self.sample.path), self.next);
        let is_value = glance.sight.expected.is_some();
        self.keep(glance);
        let is_told = is_value || key.is_some_and(|key| self.read(&Input::Result(earlier.2), &key, 1).0 > 0);
        if !is_told {
            (self.sample.plan, self.sample.path, self.next) = earlier;
        }
        is_told
    }

    /// `None` if the call fails, changes anything, or only repeats the one under test.
    fn glance(&self, id: FunctionId, arguments: Vec<Input>) -> Option<Glance> {
        let (workshop, sample) = (self.workshop, &*self.sample);
        let mut plan = Scenario::clone(&sample.plan);
        plan.insert(workshop.program.module(), self.next, id, arguments);
        plan.steps[self.next].is_observation = true;
        let mut alone = plan.clone();
        alone.harness.steps.truncate(self.next + 1);
        let short = self.run(&alone)?;
        let is_lasting =
            |id| short.after.object(id).is_some_and(|it| !matches!(it.kind, ObjectKind::Library(_)));
        let is_pure = !short.last.changed_since(&short.after).into_iter().any(is_lasting)
            && short.stub_calls.iter().all(|call| call.step < self.next);
        let path = (is_pure && id != plan.function).then(|| self.run(&plan))??;
        let sight = Scene::new(&workshop.context, &plan, &path, &sample.model).sight(self.next)?;
        Some(Glance { plan, path, sight })
    }

    fn keep(&mut self, glance: Glance) {
        (self.sample.plan, self.sample.path) = (Arc::new(glance.plan), Arc::new(glance.path));
        self.next += 1;
    }
}
