//! Scenarios that are put together call by call, as a fuzzer finds them.
//!
//! They keep to the rules of the planner's own: an object comes from a maker, only changers lead on from it, and
//! one that was handed over is not used again.

use std::ops::Range;

use casesmith_llvm::{CType, CTypeId, FunctionId};
use casesmith_symex::term::Term;
use casesmith_symex::{Callee, Input, Role};

use super::api::{SELF, record_of};
use super::builder::{Builder, Slot, Tie};
pub use super::loans::Loan;
use super::parameters::slot;
use super::relations::LENGTH;
use super::variadic::Extra;
use super::{Error, Leaf, Made, Planner, Result, Scenario, Variant, names};
use crate::settings::FunctionSettings;
use crate::shape::{self, Call, Shape};

/// The most that a maker is asked to make room for.
const LARGEST_CAPACITY: i128 = 64;

/// What a function does with the objects that the library makes.
#[derive(Clone, Debug)]
pub struct Joints {
    pub takes: Vec<Taken>,
    pub gives: Option<Given>,
    /// A caller may go on after it has succeeded.
    pub leads_on: bool,
    /// It is public, and yet not one to call for another's sake, as when it is deprecated.
    pub is_shunned: bool,
    /// A string that has a length beside it ends there, with no NUL.
    pub cuts_strings: bool,
    pub loans: Vec<Loan>,
    /// What a variadic function gets beyond its parameters.
    pub extras: Vec<Extra>,
    /// The optional parameters that are always null.
    pub nulls: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Taken {
    /// If the call gets only fields of the object, the first parameter that is one.
    pub parameter: usize,
    pub ty: CTypeId,
    /// Of its type.
    pub key: String,
    /// The call may free it or take it over.
    pub is_spent: bool,
}

#[derive(Clone, Debug)]
pub struct Given {
    pub key: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Result,
    /// The result is a part of an object that the call took, and lasts until that changes.
    View,
    /// The result stands for the first object that the call took, which may have moved.
    Moved,
    /// The struct that this parameter points to.
    Filled(usize),
    /// The pointer that this parameter points to.
    Stored(usize),
}

/// Each number is an index among some functions.
#[derive(Clone, Default)]
pub struct Terms {
    /// One of each list must have made or changed the object.
    pub needs: Vec<Vec<usize>>,
    /// None of these may have.
    pub barred: Vec<usize>,
}

/// One call of a sequence.
pub struct Link<'a> {
    pub function: FunctionId,
    pub joints: &'a Joints,
    pub settings: &'a FunctionSettings,
    pub variant: &'a Variant,
    /// For each object that it takes, the index of the link that gave it. With none, those arguments are null.
    pub givers: &'a [usize],
}

pub struct Sequence {
    /// The last call is the one under test.
    pub plan: Scenario,
    /// For each link, the indexes of its leaves and of the callbacks that it added.
    pub parts: Vec<(Range<usize>, Range<usize>)>,
}

impl Planner<'_> {
    /// `None` if the function takes an object that no sequence can give it.
    pub fn joints(&self, function: FunctionId) -> Option<Joints> {
        let (api, types, name) = (self.api, &self.module.c_types, &self.module[function].name);
        let source = self.module[function].source.as_ref()?;
        (!self.module[function].variadic || !self.readings(function).is_empty()).then_some(())?;
        let (mut takes, mut gives, mut is_destructor) = (Vec::new(), None, false);
        for (parameter, declared) in source.parameters.iter().enumerate() {
            let target = types.pointee(declared.ty);
            if api.fills(name, parameter) {
                let handle = target.filter(|&to| types.pointee(to).is_some());
                let place =
                    if handle.is_some() { Place::Stored(parameter) } else { Place::Filled(parameter) };
                let key = api.key_of_type(types, handle.unwrap_or(declared.ty));
                gives = gives.or(key.map(|key| Given { key, place }));
                continue;
            }
            let key = api.key_of_parameter(self.module, function, parameter);
            let Some(lifecycle) = key.and_then(|key| api.lifecycle(&key)).filter(|it| !it.makers.is_empty())
            else {
                continue;
            };
            let is_read_only = types.is_const(target.filter(|_| !lifecycle.are_given)?);
            let fact = api.usage.get(function, &[parameter as i64, 0]).unwrap_or_default();
            is_destructor |= lifecycle.destructors.iter().any(|&id| self.module[id].name == *name);
            let is_spent = !is_read_only && (fact.freed || !takes.is_empty());
            takes.push(Taken { parameter, ty: declared.ty, key: lifecycle.key.clone(), is_spent });
        }
        let reach = self.graph.reach([function]);
        let returns_pointer = types.pointee(source.returns).is_some();
        if let Some(key) = api.key_of_result(self.module, function).filter(|_| returns_pointer) {
            let makes = api.lifecycle(&key).is_some_and(|it| it.makers.iter().any(|it| it.function == *name));
            let allocates = reach.functions.iter().any(|&id| names::is_allocator(&self.module[id].name));
            let own = api.usage.get(function, &[0, 0]).unwrap_or_default();
            let hands_over = if api.changes(name) {
                names::is_detacher(name)
            } else {
                allocates && names::is_copier(name)
            };
            let first = takes.first_mut().filter(|first| first.key == key && first.parameter == 0);
            if let Some(first) = first.filter(|_| api.changes(name) && (own.freed || own.is_returned)) {
                (first.is_spent, gives) = (true, Some(Given { key, place: Place::Moved }));
            } else if makes && (allocates || takes.is_empty()) || hands_over && api.is_made(&key) {
                gives = Some(Given { key, place: Place::Result });
            } else if makes {
                gives = Some(Given { key, place: Place::View });
            }
        }
        let mut members =
            takes.first().and_then(|first| record_of(types, first.ty)).into_iter().flat_map(|it| &it.members);
        let gives_a_part = members.any(|member| types.spell(member.ty) == types.spell(source.returns))
            && api.key_of_result(self.module, function).is_some_and(|key| !api.is_made(&key));
        // Nothing would release what a changer returns, unless that went into its container.
        let changes = api.changes(name) && (!returns_pointer || names::is_adder(name) || gives_a_part);
        let opens = takes.is_empty()
            && !returns_pointer
            && reach
                .globals
                .iter()
                .any(|&id| !self.module[id].is_constant && self.module[id].initializer.is_some());
        let leads_on = api.may_set_up(name) && !is_destructor && (gives.is_some() || changes || opens);
        Some(Joints {
            takes,
            gives: gives.filter(|_| leads_on),
            leads_on,
            is_shunned: api.is_public(function) && !api.may_set_up(name),
            cuts_strings: false,
            loans: Vec::new(),
            extras: Vec::new(),
            nulls: Vec::new(),
        })
    }

    /// Those of a variadic function, with these arguments after its parameters.
    pub fn with_extras(&self, function: FunctionId, joints: &Joints, extras: Vec<Extra>) -> Joints {
        let declared = self.module[function].source.as_ref().map_or(0, |source| source.parameters.len());
        let taken = |(parameter, extra): (usize, &Extra)| {
            let key =
                self.api.key_of_type(&self.module.c_types, extra.ty).filter(|it| self.api.is_made(it))?;
            Some(Taken { parameter, ty: extra.ty, key, is_spent: true })
        };
        let own = joints.takes.iter().filter(|it| it.parameter < declared).cloned();
        let takes = own.chain((declared..).zip(&extras).filter_map(taken)).collect();
        Joints { takes, extras, ..joints.clone() }
    }

    /// The parameters that the code tests for null, and that are no objects of the library's.
    pub fn optional_parameters(&self, function: FunctionId, joints: &Joints) -> Vec<usize> {
        let parameters = self.module[function].source.iter().flat_map(|source| &source.parameters);
        let pointers = parameters.enumerate().filter(|(_, it)| self.module.c_types.pointee(it.ty).is_some());
        let is_optional = |&index: &usize| {
            joints.takes.iter().all(|taken| taken.parameter != index)
                && self.api.usage.get(function, &[index as i64, 0]).is_some_and(|fact| fact.is_optional())
        };
        pointers.map(|(index, _)| index).filter(is_optional).collect()
    }

    /// What the function asks of the earlier calls on the object that it takes with this index.
    pub fn terms(&self, function: FunctionId, joints: &Joints, index: usize, others: &[FunctionId]) -> Terms {
        let (name, taken) = (&self.module[function].name, &joints.takes[index]);
        let calls: Vec<_> = others.iter().map(|&other| Call::new(&self.module[other].name, [])).collect();
        let those = |test: &dyn Fn(&Call) -> bool| (0..calls.len()).filter(|&it| test(&calls[it])).collect();
        let needs = self.api.needs(function, taken.parameter).iter();
        let is_barred = |other: &Call| {
            let is_foreign = self.api.lifecycle(&taken.key).is_some_and(|it| {
                let is_maker = it.makers.iter().any(|maker| maker.function == other.function);
                it.is_foreign(name, &other.function)
                    || index == 0 && is_maker && it.modes.differ(name, &other.function)
            });
            is_foreign || self.api.are_rivals(name, &other.function)
        };
        Terms {
            needs: needs
                .map(|need| those(&|it| need.unmet_by(it, std::slice::from_ref(it)).is_none()))
                .collect(),
            barred: those(&is_barred),
        }
    }

    pub fn sequence(&self, links: &[Link]) -> Result<Sequence> {
        let last = links.last().ok_or_else(|| Error::Impossible("there is no call".into()))?;
        let mut builder = Builder::new(self, last.function, last.settings, last.variant);
        builder.add_contracts_of_stubs();
        let (mut made, mut parts) = (Vec::new(), Vec::new());
        for (index, link) in links.iter().enumerate() {
            let (leaves, callbacks) = (builder.plan.leaves.len(), builder.plan.callbacks.len());
            // The rules for a call's arguments are the same wherever it stands.
            (builder.variant, builder.settings, builder.plan.function) =
                (link.variant, link.settings, link.function);
            let given = builder.link(link, &mut made, &links[index + 1..])?;
            made.push(given);
            parts.push((leaves..builder.plan.leaves.len(), callbacks..builder.plan.callbacks.len()));
        }
        builder.plan.made.extend(made.into_iter().flatten());
        builder.plan.facts.clear();
        builder.plan.pairing = builder.pairing();
        Ok(Sequence { plan: builder.plan, parts })
    }
}

impl Builder<'_> {
    /// Adds the call, and gives what it makes. `made` is what each earlier one made.
    fn link(&mut self, link: &Link, made: &mut [Option<Made>], later: &[Link]) -> Result<Option<Made>> {
        let Link { function, joints, givers, .. } = *link;
        let taken = |index: usize| made.get(*givers.get(index)?)?.as_ref();
        let mut slots = self.slots(function, None)?;
        slots.extend(joints.extras.iter().map(|extra| self.slot_of_extra(function, extra)));
        for &parameter in &joints.nulls {
            slots[parameter].shape = Some(Shape::Name("null".into()));
        }
        for (index, parameter) in joints.takes.iter().map(|it| it.parameter).enumerate() {
            let name = format!("#{index}");
            self.named.insert(name.clone(), taken(index).map_or(Input::Null, |made| made.value.clone()));
            slots[parameter].shape = Some(Shape::Name(name));
        }
        for loan in &joints.loans {
            let mut inputs = loan.inputs(&taken(loan.from).map_or(Input::Null, |made| made.value.clone()));
            let pointers = inputs.len() - usize::from(loan.is_address);
            for pointer in inputs.iter().take(pointers).filter(|_| taken(loan.from).is_some()) {
                self.require_set(CTypeId::STRING, pointer.clone());
            }
            let name = format!("#{}.{}", loan.from, loan.parameter);
            self.named.extend(inputs.pop().map(|input| (name.clone(), input)));
            slots[loan.parameter].shape = Some(Shape::Name(name));
        }
        let (arguments, mut shapes): (Vec<_>, Vec<_>) =
            self.tame_values(&mut slots, joints)?.into_iter().unzip();
        for (index, parameter) in joints.takes.iter().map(|it| it.parameter).enumerate() {
            shapes[parameter] = taken(index).map_or(Shape::Any, |made| made.recipe.clone());
        }
        for loan in &joints.loans {
            shapes[loan.parameter] = Shape::Any;
        }
        if let Some(Place::Filled(parameter)) = joints.gives.as_ref().map(|given| given.place)
            && let Input::Pointer { object, .. } = arguments[parameter]
        {
            self.lend_buffers(object, &slots[parameter])?;
        }
        let role = if later.is_empty() { Role::Test } else { Role::SetUp };
        let returns = self.source(function)?.returns;
        let step = self.add_step(role, Callee::Function(function), &slots, arguments.clone(), returns);
        if later.is_empty() {
            self.plan.shapes = shape::join(&shapes);
            return Ok(None);
        }
        self.require_success(function, step);

        let name = &self.planner.module[function].name;
        let call_on = |parameter: usize| {
            let mut call = Call::new(name, shapes.clone());
            call.arguments[parameter] = Shape::Name(SELF.into());
            call
        };
        let changed =
            givers.first().and_then(|&giver| made.get_mut(giver)?.as_mut()).zip(joints.takes.first());
        let mut moved = None;
        if let Some((changed, first)) = changed
            && let Some((maker, others)) = changed.recipe.calls()
        {
            changed.recipe = Shape::Chain(maker.clone(), [others, &[call_on(first.parameter)]].concat());
            moved = Some(changed.recipe.clone());
        }
        let Some(Given { key, place }) = &joints.gives else {
            self.plan.opening.extend(joints.takes.is_empty().then(|| Call::new(name, shapes.clone())));
            return Ok(None);
        };
        let variable = self.name_in(later, made.len());
        let (value, recipe) = match *place {
            Place::Result | Place::View | Place::Moved => {
                let own = Shape::Call(Call::new(name, shapes.clone()));
                (self.result_of(step, &variable)?, moved.filter(|_| *place == Place::Moved).unwrap_or(own))
            }
            Place::Filled(parameter) => (arguments[parameter].clone(), Shape::Call(call_on(parameter))),
            Place::Stored(parameter) => {
                let Input::Pointer { object, .. } = arguments[parameter] else {
                    return Err(self.misfit(&slots[parameter], ""));
                };
                let value = Input::Stored { object, offset: 0 };
                self.require_set(self.plan.object(object).element, value.clone());
                (value, Shape::Call(call_on(parameter)))
            }
        };
        Ok(Some(Made { key: key.clone(), value, recipe, needed_by: None }))
    }

    /// Nothing is known of its use, so a pointer that is no string and not to `const` is taken for an output.
    fn slot_of_extra(&self, function: FunctionId, extra: &Extra) -> Slot {
        let is_output = self.types.pointee(extra.ty).is_some_and(|to| {
            !self.types.is_const(to) && !self.types.is_character(to) && self.types.size_of(to) > 0
        });
        let tie = if is_output { Tie::Blank } else { Tie::Free };
        Slot { tie, ..slot(extra.name.clone(), extra.ty, None, function, vec![-1]) }
    }

    /// That of the last parameter that gets what the link with this index gives.
    fn name_in(&self, later: &[Link], giver: usize) -> String {
        let name = |link: &Link| {
            let taken = link.joints.takes.get(link.givers.iter().position(|&it| it == giver)?)?;
            let parameter = self.source(link.function).ok()?.parameters.get(taken.parameter)?;
            link.joints.loans.iter().all(|it| it.parameter != taken.parameter).then(|| parameter.name.clone())
        };
        later.iter().rev().find_map(name).filter(|name| !name.is_empty()).unwrap_or_else(|| "made".into())
    }

    /// Whether the code tests an argument for null. A buffer is never null beside a length that says otherwise.
    fn is_optional(&self, slot: &Slot) -> bool {
        let has_end =
            matches!(&slot.tie, Tie::Buffer { count: Some(count), .. } if count.as_const().is_some());
        self.settings.null_pointers != Some(false)
            && slot.is_inferred()
            && (matches!(slot.tie, Tie::Free) || has_end)
            && (self.use_of(slot).is_optional() || slot.route == [-1])
    }

    /// As [`Self::values`], with what suits a set-up too: no user data, and a modest capacity for a maker.
    fn tame_values(&mut self, slots: &mut [Slot], joints: &Joints) -> Result<Vec<(Input, Shape)>> {
        for index in 0..slots.len() {
            if self.is_user_data(slots, index) {
                slots[index].shape = Some(Shape::Name("null".into()));
            }
        }
        self.relate(slots);
        for index in (1..slots.len()).filter(|_| joints.cuts_strings) {
            if let [.., buffer, Slot { tie: Tie::Length(length), .. }] = &mut slots[..=index]
                && let Tie::Buffer { count: count @ None, is_sure: true, .. } = &mut buffer.tie
                && self
                    .types
                    .pointee(buffer.ty)
                    .is_some_and(|to| self.types.is_const(to) && self.types.is_character(to))
            {
                *count = Some(length.clone());
            }
        }
        let mut values: Vec<(Input, Shape)> = Vec::new();
        for slot in slots {
            let is_number = matches!(self.types.bare(slot.ty), CType::Basic { .. }) && self.is_count(slot.ty);
            if joints.gives.is_some()
                && is_number
                && matches!(slot.tie, Tie::Free)
                && names::is_length(&slot.name)
            {
                slot.tie = Tie::Length(self.ranged(1, LARGEST_CAPACITY, LENGTH));
            }
            let end = self.end_pointer(slot, |sibling| Some(&values.get(sibling)?.0));
            let is_optional = end.is_none() && self.is_optional(slot);
            let mut value = end.map_or_else(|| self.value(slot), |end| Ok((end, Shape::Any)))?;
            if let (Input::Pointer { null_if: null_if @ None, .. }, true) = (&mut value.0, is_optional) {
                let variable = self.plan.harness.variable(1);
                self.plan.leaves.push(Leaf::IsNull(variable));
                *null_if = Some(Term::var(variable));
            }
            values.push(value);
        }
        Ok(values)
    }
}
