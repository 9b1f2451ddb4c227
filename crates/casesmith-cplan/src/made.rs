//! Builds the arguments that come from a call, such as one of the library's makers.

use casesmith_llvm::{CType, CTypeId, Member};
use casesmith_symex::{Input, InputId, Role};

use super::api::{Lifecycle, SELF, TEMPORARY_FILE, record_of};
use super::builder::{Builder, Slot, Tie};
use super::{Made, Making, Pairing, Result, names};
use crate::shape::{Call, Shape};

/// How many makers deep an argument is still made.
const DEEPEST: usize = 3;

impl<'a> Builder<'a> {
    /// That of the slot's type, if the library has makers for it.
    fn lifecycle(&self, slot: &Slot) -> Option<&'a Lifecycle> {
        let api = self.planner.api;
        let of_parameter = || {
            let index = usize::try_from(*slot.route.first()?).ok().filter(|_| slot.is_argument)?;
            api.key_of_parameter(self.planner.module, slot.function, index)
        };
        let key = api.key_of_type(self.types, slot.ty).or_else(of_parameter)?;
        api.lifecycle(&key).filter(|lifecycle| !lifecycle.makers.is_empty())
    }

    /// The makers that give this slot its value.
    pub fn makers_for(&self, slot: &Slot) -> Option<&'a Lifecycle> {
        let lifecycle = self.lifecycle(slot)?;
        let fits = self.types.pointee(slot.ty).is_some()
            || lifecycle.are_given
            || lifecycle.makers.iter().all(has_self);
        let is_wanted = lifecycle.are_given
            || !self.variant.is_by_hand()
            || self.is_opaque(slot.ty)
            || self.planner.api.is_behind_headers(self.plan.function);
        let is_free = slot.is_argument && slot.is_inferred() && matches!(slot.tie, Tie::Free);
        let is_deep = self.call_depth >= DEEPEST;
        (fits && is_wanted && is_free && !is_deep && !self.is_own_maker(lifecycle, slot)).then_some(lifecycle)
    }

    fn is_own_maker(&self, lifecycle: &Lifecycle, slot: &Slot) -> bool {
        lifecycle.makers.iter().any(|call| call.function == self.planner.module[slot.function].name)
    }

    /// Whether symbolic fields can't stand in for a maker.
    fn is_opaque(&self, ty: CTypeId) -> bool {
        self.types
            .pointee(ty)
            .is_some_and(|to| !matches!(self.types.bare(to), CType::Record(record) if record.is_complete))
    }

    /// Whether it points to something that only the library can make.
    pub fn must_be_made(&self, slot: &Slot) -> bool {
        let api = self.planner.api;
        api.is_behind_headers(self.plan.function)
            && self.lifecycle(slot).is_some()
            && api.is_private(self.types, slot.ty)
    }

    /// The string that the set-up last passed under this parameter's name.
    pub fn echo(&self, slot: &Slot) -> Option<Input> {
        let is_string =
            |ty| self.types.pointee(ty).is_some_and(|to| self.is_plain_char(to) && self.types.is_const(to));
        let is_open =
            slot.is_argument && slot.is_inferred() && matches!(slot.tie, Tie::Free) && self.call_depth == 0;
        let steps = self.plan.harness.steps.iter().zip(&self.plan.steps);
        let mut passed = steps.flat_map(|(step, typed)| step.arguments.iter().zip(&typed.parameters));
        if !(self.variant.echoes && is_open && is_string(slot.ty)) {
            return None;
        }
        let is_whole = |input: &Input| matches!(input, Input::Pointer { object, .. } if self.plan.harness.objects[object.0].size.as_const().is_some());
        passed
            .rfind(|(input, (name, ty))| *name == slot.name && is_string(*ty) && is_whole(input))
            .map(|it| it.0.clone())
    }

    /// A caller passes the same table of callbacks to each of its calls.
    pub fn same_callbacks(&self, slot: &Slot) -> Option<Input> {
        let types = self.types;
        let is_callback = |member: &Member| {
            types.pointee(member.ty).is_some_and(|to| matches!(types.bare(to), CType::Function { .. }))
        };
        let is_table = types.pointee(slot.ty).is_some_and(|to| types.is_const(to))
            && record_of(types, slot.ty).is_some_and(|record| record.members.iter().any(is_callback));
        if !(is_table && slot.is_argument && slot.is_inferred() && self.lifecycle(slot).is_none()) {
            return None;
        }
        let steps = self.plan.harness.steps.iter().zip(&self.plan.steps);
        let mut passed = steps.flat_map(|(step, typed)| step.arguments.iter().zip(&typed.parameters));
        let is_same =
            |(name, ty): &(String, CTypeId)| *name == slot.name && types.spell(*ty) == types.spell(slot.ty);
        passed.find(|(input, parameter)| **input != Input::Null && is_same(parameter)).map(|it| it.0.clone())
    }

    /// The value of a slot that a call gives, if it is one.
    pub fn made(&mut self, slot: &Slot) -> Result<Option<(Input, Shape)>> {
        if let Some(shared) = self.shared(slot) {
            return Ok(Some((shared.value.clone(), Shape::Name(slot.name.clone()))));
        }
        let inferred = self.makers_for(slot);
        let recipe = match (&slot.shape, inferred) {
            (Some(Shape::Call(call)), _) if call.function == "returns" => return Ok(None),
            (Some(given @ (Shape::Call(_) | Shape::Chain(..))), _) if slot.is_argument => given.clone(),
            (_, Some(lifecycle)) => self.prepared(slot, lifecycle),
            _ => {
                let (api, name) = (self.planner.api, &self.planner.module[slot.function].name);
                let is_wired =
                    api.key_of_type(self.types, slot.ty).is_some_and(|key| api.is_wired_by_callers(&key));
                let has_makers = self.lifecycle(slot).is_some_and(|it| !self.is_own_maker(it, slot))
                    || is_wired && (!names::is_initialiser(name) || names::is_destructor(name));
                self.plan.may_break_invariants |=
                    has_makers && slot.is_inferred() && matches!(slot.tie, Tie::Free);
                return Ok(None);
            }
        };
        let Some((first, later)) = recipe.calls() else { return Ok(None) };
        let key = self.lifecycle(slot).filter(|lifecycle| !lifecycle.are_given).map(|it| it.key.clone());
        let (was_inferring, needed_by) = (self.is_inferring, self.making.last().cloned());
        self.is_inferring |= inferred.is_some_and(|lifecycle| !lifecycle.are_given);
        self.making.push(key.clone().unwrap_or_default());
        let (mut value, start) = self.start(first, slot)?;
        let later: Vec<_> =
            later.iter().map(|call| self.change(call, slot, &mut value)).collect::<Result<_>>()?;
        self.making.pop();
        self.is_inferring = was_inferring;

        let own_name = &self.planner.module[self.plan.function].name;
        let release = inferred.and_then(|lifecycle| lifecycle.free.as_ref());
        if let Some(release) =
            release.filter(|release| !self.use_of(slot).freed && release.function != *own_name)
        {
            self.releases.push((release.clone(), value.clone()));
        }
        let (described, recipes) = later.into_iter().map(|added| (added.described, added.recipe)).unzip();
        let recipe = Shape::of_calls(start.recipe, recipes);
        self.plan.made.extend(key.map(|key| Made { key, value: value.clone(), recipe, needed_by }));
        Ok(Some((value, Shape::of_calls(start.described, described))))
    }

    /// A cursor goes with the list that it was made from: both are given the one list.
    fn shared(&self, slot: &Slot) -> Option<&Made> {
        let key = &self.lifecycle(slot).filter(|_| slot.is_argument)?.key;
        let outer = self.making.last();
        let is_ours = if outer.is_some() { self.is_inferring } else { self.makers_for(slot).is_some() };
        let is_context = |made: &&Made| {
            let is_an_item = |needed_by: &String| needed_by == key || self.fills_only(needed_by, key);
            made.key == *key
                && made.needed_by.is_some() != outer.is_some()
                && !made.needed_by.as_ref().or(outer).is_some_and(is_an_item)
        };
        self.plan.made.iter().find(is_context).filter(|_| is_ours)
    }

    /// Whether no maker of the one type takes the other, which then only goes into it afterwards.
    fn fills_only(&self, made: &str, taken: &str) -> bool {
        let (api, module) = (self.planner.api, self.planner.module);
        let takes = |call: &Call| {
            let keys = |id| {
                (0..call.arguments.len()).filter_map(move |index| api.key_of_parameter(module, id, index))
            };
            module.function_named(&call.function).is_some_and(|id| keys(id).any(|key| key == taken))
        };
        !api.lifecycle(made).is_some_and(|lifecycle| lifecycle.makers.iter().all(takes))
    }

    /// The calls that the variant asks for.
    fn recipe(&self, slot: &Slot, lifecycle: &Lifecycle) -> Shape {
        let is_inside = self.making.contains(&lifecycle.key);
        let is_peer =
            |made: &&Made| made.key == lifecycle.key && made.needed_by.as_ref() == self.making.last();
        let earlier = self.plan.made.iter().find(is_peer);
        let is_short = |made: &&Made| made.recipe.calls().is_some_and(|(_, later)| later.len() <= 2);
        if let Some(earlier) = earlier.filter(is_short).filter(|_| self.variant.is_alike && !is_inside) {
            return earlier.recipe.clone();
        }
        let suiting = lifecycle.suiting(&slot.name);
        if is_inside || earlier.is_some() {
            return Shape::Call(
                suiting.map_or_else(|| lifecycle.item(), |index| &lifecycle.simple()[index]).clone(),
            );
        }
        let state = self.variant.state.as_ref().and_then(|state| state.made.as_ref());
        if let Some((_, recipe)) = state.filter(|(key, _)| *key == lifecycle.key) {
            return recipe.clone();
        }
        let function = &self.planner.module[slot.function].name;
        let first =
            suiting.or_else(|| lifecycle.suiting(function)).unwrap_or_else(|| lifecycle.nearest(function));
        let simple = |index: usize| &lifecycle.simple()[(first + index) % lifecycle.simple().len()];
        let (maker, later) = match self.variant.making {
            Making::General | Making::ByHand => (lifecycle.general(), Vec::new()),
            Making::Simple(index) => (simple(index), Vec::new()),
            Making::Filled { adder, times } => (
                simple(0),
                lifecycle.adders.get(adder).map(|call| vec![call.clone(); times]).unwrap_or_default(),
            ),
        };
        let maker = if lifecycle.is_unfit(maker, function) { simple(0) } else { maker };
        Shape::of_calls(
            maker.clone(),
            if maker.function == TEMPORARY_FILE { self.stream_contents(slot) } else { later },
        )
    }

    /// The recipe, and then the calls that the slot's function can't do without.
    fn prepared(&mut self, slot: &Slot, lifecycle: &Lifecycle) -> Shape {
        let recipe = self.recipe(slot, lifecycle);
        let parameter = slot.route.first().and_then(|&index| usize::try_from(index).ok());
        let (Some((maker, later)), Some(parameter), false) = (recipe.calls(), parameter, lifecycle.are_given)
        else {
            return recipe;
        };
        let mut later = later.to_vec();
        for need in self.planner.api.needs(slot.function, parameter) {
            match need.unmet_by(maker, &later) {
                // The code may check the order of calls, and only a wrong one covers that check.
                Some(_) if need.is_habit() && self.variant.is_by_hand() => {
                    self.plan.may_break_invariants = true;
                }
                call => later.extend(call.cloned()),
            }
        }
        Shape::of_calls(maker.clone(), later)
    }

    /// Only the first object must be made for the function's own use: an item in a list may be any.
    pub fn pairing(&self) -> Pairing {
        let function = &self.planner.module[self.plan.function].name;
        let of = |(index, made): (usize, &Made)| {
            let (lifecycle, maker) = (self.planner.api.lifecycle(&made.key)?, made.recipe.calls()?.0);
            let modes = Some(&lifecycle.modes).filter(|modes| index == 0 && modes.are_several());
            if lifecycle.is_foreign(function, &maker.function)
                || modes.is_some_and(|modes| modes.differ(function, &maker.function))
            {
                return Some(Pairing::Mismatched);
            }
            (has_self(maker) && modes?.of_function(function).is_none()).then_some(Pairing::Unknown)
        };
        self.plan.made_arguments().enumerate().filter_map(of).max().unwrap_or(Pairing::Sound)
    }

    /// Adds the call that makes the value.
    fn start(&mut self, call: &Call, slot: &Slot) -> Result<(Input, Added)> {
        let is_taken = self.named.contains_key(&slot.name) || self.global(&slot.name).is_ok();
        let name =
            if is_taken { format!("{}{}", slot.name, self.plan.steps.len()) } else { slot.name.clone() };
        let arguments = call
            .arguments
            .iter()
            .map(|shape| if is_self(shape) { Shape::AddressOf(name.clone()) } else { shape.clone() });
        let (step, mut described) = self.call(&Call::new(&call.function, arguments), Role::SetUp, slot.ty)?;
        for (shape, original) in
            described.arguments.iter_mut().zip(&call.arguments).filter(|it| is_self(it.1))
        {
            shape.clone_from(original);
        }
        let value = match has_self(call).then(|| self.named.remove(&name)).flatten() {
            Some(Input::ByValue(object)) if self.types.pointee(slot.ty).is_some() => {
                self.plan.harness.objects[object.0].on_heap =
                    self.use_of(slot).freed || self.variant.is_generous;
                self.lend_buffers(object, slot)?;
                Input::pointer_to(object)
            }
            Some(value) => value,
            None if self.types.pointee(self.plan.steps[step].returns).is_some()
                != self.types.pointee(slot.ty).is_some() =>
            {
                return Err(self.misfit(&Slot { shape: Some(Shape::Call(described)), ..slot.clone() }, ""));
            }
            None => self.result_of(step, &slot.name)?,
        };
        Ok((value, Added { described, recipe: self.with_recipes(call, step) }))
    }

    /// Sets the public buffers, with their lengths, that no maker does: a stream's `next_in` and `avail_in`.
    pub fn lend_buffers(&mut self, object: InputId, slot: &Slot) -> Result<()> {
        let (api, types) = (self.planner.api, self.types);
        let (Some(lifecycle), Some(record)) = (self.lifecycle(slot), record_of(types, slot.ty)) else {
            return Ok(());
        };
        let is_callers = |member: &&Member| {
            !lifecycle.are_given
                && member.bit_width.is_none()
                && api.shows(types, slot.ty, &member.name)
                && !api.is_set_by_maker(self.planner.module, lifecycle, member.bit_offset / 8)
        };
        let members: Vec<_> = record.members.iter().filter(is_callers).collect();
        let is_bytes = |member: &&&Member| types.pointee(member.ty).is_some_and(|to| types.is_character(to));
        for &buffer in members.iter().filter(is_bytes) {
            let is_length =
                |it: &&&Member| self.is_count(it.ty) && names::is_length_of(&it.name, &buffer.name);
            let Some(&length) = members.iter().find(is_length) else { continue };
            let field = |member: &Member| Slot {
                name: member.name.clone(),
                route: vec![-1],
                ..slot.part(format!("{}->{}", slot.path, member.name), member.ty, None)
            };
            let mut slots = [buffer, length].map(field);
            self.relate(&mut slots);
            for (member, slot) in [buffer, length].into_iter().zip(&slots) {
                self.store(object, member.bit_offset / 8, slot)?;
            }
            self.plan.objects[object.0].is_output = false;
        }
        Ok(())
    }

    /// Adds a call on the value being made. If that may move the value, its result stands for it from then on.
    pub fn change(&mut self, call: &Call, slot: &Slot, value: &mut Input) -> Result<Added> {
        let outer = self.named.insert(SELF.into(), value.clone());
        let (step, described) = self.call(call, Role::SetUp, CTypeId::VOID)?;
        self.named.remove(SELF);
        self.named.extend(outer.map(|outer| (SELF.into(), outer)));
        let target = |ty| self.types.pointee(ty).map(|to| self.types.bare_id(to));
        let function = self.planner.module.function_named(&call.function);
        let fact = function.and_then(|id| self.planner.api.usage.get(id, &[0, 0])).unwrap_or_default();
        let is_same_type =
            target(slot.ty).is_some() && target(slot.ty) == target(self.plan.steps[step].returns);
        if is_same_type && (fact.freed || fact.is_returned || !fact.written && fact.escapes) {
            *value = self.result_of(step, &slot.name)?;
        }
        Ok(Added { described, recipe: self.with_recipes(call, step) })
    }

    /// The call, with the calls that made its arguments in their place.
    fn with_recipes(&self, call: &Call, step: usize) -> Call {
        let arguments = call.arguments.iter().zip(&self.plan.harness.steps[step].arguments);
        let resolved = arguments.map(|(shape, input)| {
            let made = self.plan.made.iter().find(|made| made.value == *input && !is_self(shape));
            made.map_or(shape, |made| &made.recipe).clone()
        });
        Call::new(&call.function, resolved)
    }
}

/// A call of the set-up.
pub struct Added {
    /// With the sizes that were inferred, for the report.
    described: Call,
    recipe: Call,
}

fn has_self(call: &Call) -> bool {
    call.arguments.iter().any(is_self)
}

fn is_self(shape: &Shape) -> bool {
    matches!(shape, Shape::Name(name) | Shape::AddressOf(name) if name == SELF)
}
