//! Builds the arguments that come from a call, such as one of the library's makers.

use casesmith_llvm::{CType, CTypeId};
use casesmith_symex::{Input, Role};

use super::builder::{Builder, Slot, Tie};
use super::makers::{Makers, SELF, TEMPORARY_FILE};
use super::{Making, Result};
use crate::shape::{Call, Shape};

impl<'a> Builder<'a> {
    /// The makers that give this slot its value.
    pub fn makers_for(&self, slot: &Slot) -> Option<&'a Makers> {
        let makers = self.planner.makers.of(self.types, slot.ty)?;
        let own_name = &self.planner.module[slot.function].name;
        let fits =
            self.types.pointee(slot.ty).is_some() || makers.are_given || makers.calls.iter().all(has_self);
        let is_wanted = makers.are_given || !self.variant.is_by_hand() || self.is_opaque(slot.ty);
        let is_free =
            slot.is_argument && slot.is_inferred() && matches!(slot.tie, Tie::Free) && self.call_depth < 2;
        (fits && is_wanted && is_free && !makers.calls.iter().any(|call| call.function == *own_name))
            .then_some(makers)
    }

    /// Whether symbolic fields can't stand in for a maker.
    fn is_opaque(&self, ty: CTypeId) -> bool {
        self.types
            .pointee(ty)
            .is_some_and(|to| !matches!(self.types.bare(to), CType::Record(record) if record.is_complete))
    }

    /// The value of a slot that a call gives, if it is one.
    pub fn made(&mut self, slot: &Slot) -> Result<Option<(Input, Shape)>> {
        let makers = self.makers_for(slot);
        let (call, later) = match (&slot.shape, makers) {
            (Some(Shape::Call(call)), _) if call.function != "returns" && slot.is_argument => {
                (call, Vec::new())
            }
            (Some(Shape::Chain(first, others)), _) if slot.is_argument => (first, others.clone()),
            (_, Some(makers)) => {
                let call =
                    makers.choose(self.variant.making, &slot.name, &self.planner.module[slot.function].name);
                (
                    call,
                    if call.function == TEMPORARY_FILE {
                        self.stream_contents(slot)
                    } else {
                        self.additions(makers)
                    },
                )
            }
            _ => {
                let is_own = |makers: &Makers| {
                    makers.calls.iter().any(|call| call.function == self.planner.module[slot.function].name)
                };
                let has_makers =
                    self.planner.makers.of(self.types, slot.ty).is_some_and(|makers| !is_own(makers));
                self.plan.may_break_invariants |=
                    has_makers && slot.is_inferred() && matches!(slot.tie, Tie::Free);
                return Ok(None);
            }
        };
        let is_taken = self.named.contains_key(&slot.name) || self.global(&slot.name).is_ok();
        let name =
            if is_taken { format!("{}{}", slot.name, self.plan.steps.len()) } else { slot.name.clone() };
        let arguments = call
            .arguments
            .iter()
            .map(|shape| if is_self(shape) { Shape::AddressOf(name.clone()) } else { shape.clone() });
        let (step, mut described) = self.call(
            &Call { function: call.function.clone(), arguments: arguments.collect() },
            Role::SetUp,
            slot.ty,
        )?;
        for (shape, original) in
            described.arguments.iter_mut().zip(&call.arguments).filter(|(_, original)| is_self(original))
        {
            shape.clone_from(original);
        }
        let mut value = match self.named.remove(&name).filter(|_| has_self(call)) {
            Some(Input::ByValue(object)) if self.types.pointee(slot.ty).is_some() => {
                self.plan.harness.objects[object.0].on_heap =
                    self.use_of(slot).freed || self.variant.is_generous;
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
        let later = later.iter().map(|call| self.change(call, slot, &mut value)).collect::<Result<_>>()?;
        let own_name = &self.planner.module[self.plan.function].name;
        if let Some(release) = makers
            .and_then(|makers| makers.free.as_ref())
            .filter(|release| !self.use_of(slot).freed && release.function != *own_name)
        {
            self.releases.push((release.clone(), value.clone()));
        }
        Ok(Some((value, Shape::of_calls(described, later))))
    }

    fn additions(&self, makers: &Makers) -> Vec<Call> {
        let Making::Filled { adder, times } = self.variant.making else { return Vec::new() };
        let adder = makers.adders.get(adder).filter(|_| self.call_depth == 0);
        adder.map(|call| vec![call.clone(); times]).unwrap_or_default()
    }

    /// Adds a call on the value being made. If that may move the value, its result stands for it from then on.
    pub fn change(&mut self, call: &Call, slot: &Slot, value: &mut Input) -> Result<Call> {
        let outer = self.named.insert(SELF.into(), value.clone());
        let (step, described) = self.call(call, Role::SetUp, CTypeId::VOID)?;
        self.named.remove(SELF);
        self.named.extend(outer.map(|outer| (SELF.into(), outer)));
        let target = |ty| self.types.pointee(ty).map(|to| self.types.bare_id(to));
        let function = self.planner.module.function_named(&call.function);
        let fact = function.and_then(|id| self.planner.usage.get(id, &[0, 0])).unwrap_or_default();
        let is_same_type =
            target(slot.ty).is_some() && target(slot.ty) == target(self.plan.steps[step].returns);
        if is_same_type && (fact.freed || fact.is_returned || !fact.written && fact.escapes) {
            *value = self.result_of(step, &slot.name)?;
        }
        Ok(described)
    }
}

fn has_self(call: &Call) -> bool {
    call.arguments.iter().any(is_self)
}

fn is_self(shape: &Shape) -> bool {
    matches!(shape, Shape::Name(name) | Shape::AddressOf(name) if name == SELF)
}
