//! Arguments that are fields of one of the library's objects: `item->key`, or `&page->notes`.

use casesmith_llvm::{CTypeId, FunctionId, Member, Variable};
use casesmith_symex::{Field, Input};

use super::api::record_of;
use super::sequence::{Joints, Taken};
use super::{Planner, names};

/// Of one kind, for one function.
const MOST_WAYS: usize = 4;

#[derive(Clone, Debug)]
pub struct Loan {
    pub parameter: usize,
    /// The index of the object among those that the call takes.
    pub from: usize,
    /// As in [`Field`].
    pub members: Vec<(u64, String)>,
    pub is_address: bool,
    /// Callers are known to use the field, so a passing test may name it.
    pub is_shown: bool,
}

impl Loan {
    /// The argument, and before it each pointer on the way to it. None of them may be null.
    pub(crate) fn inputs(&self, object: &Input) -> Vec<Input> {
        let input = |count: usize| {
            let is_address = self.is_address && count == self.members.len();
            let members = self.members[..count].to_vec();
            Input::Field(Box::new(Field { object: object.clone(), members, is_address }))
        };
        (1..=self.members.len()).map(input).collect()
    }

    /// Whether it needs a pointer that the object's maker may have left null.
    pub fn needs_a_pointer(&self) -> bool {
        self.members.len() > usize::from(self.is_address)
    }
}

impl Planner<'_> {
    /// The other ways to call a function. `objects` has one of each type that some call takes.
    pub fn with_loans(&self, function: FunctionId, joints: &Joints, objects: &[Taken]) -> Vec<Joints> {
        let Some(source) = self.module[function].source.as_ref().filter(|_| !self.module[function].variadic)
        else {
            return Vec::new();
        };
        let mut ways = self.with_own_strings(&source.parameters, joints);
        if joints.takes.is_empty() {
            let lenders = objects.iter().flat_map(|it| self.with_addresses(&source.parameters, it));
            ways.extend(lenders.take(MOST_WAYS).map(|(taken, loans)| Joints {
                takes: vec![taken],
                gives: None,
                leads_on: self.api.may_set_up(&source.name),
                loans,
                ..joints.clone()
            }));
        }
        ways
    }

    /// The pointers and numbers that a caller can name in the struct that this type points to.
    fn visible_members(&self, ty: CTypeId) -> impl Iterator<Item = &Member> {
        let types = &self.module.c_types;
        let record = record_of(types, ty).filter(|it| !it.is_union && !self.api.hides(it));
        record.into_iter().flat_map(|record| &record.members).filter(|it| {
            let is_private = it.name.is_empty() || it.name.starts_with('_') || names::is_private(&it.name);
            !is_private && it.bit_width.is_none() && it.bit_offset / 8 <= u16::MAX.into()
        })
    }

    /// A string may be one that an object of the same call holds, and that the call frees before it reads it.
    fn with_own_strings(&self, parameters: &[Variable], joints: &Joints) -> Vec<Joints> {
        let types = &self.module.c_types;
        let text = |ty| types.pointee(ty).filter(|&to| types.spell(types.unqualified(to)) == "char");
        let is_string = |&index: &usize| {
            let has_length = parameters.get(index + 1).is_some_and(|next| names::is_length(&next.name));
            text(parameters[index].ty).is_some_and(|to| types.is_const(to)) && !has_length
        };
        let mut ways = Vec::new();
        for parameter in (0..parameters.len()).filter(is_string) {
            for (from, taken) in joints.takes.iter().enumerate() {
                let is_owned = |it: &&Member| text(it.ty).is_some_and(|to| !types.is_const(to));
                for member in self.visible_members(taken.ty).filter(is_owned) {
                    let loan = Loan {
                        parameter,
                        from,
                        members: vec![step(member)],
                        is_address: false,
                        is_shown: self.api.shows(types, taken.ty, &member.name),
                    };
                    ways.push(Joints { gives: None, leads_on: false, loans: vec![loan], ..joints.clone() });
                }
            }
        }
        ways.truncate(MOST_WAYS);
        ways
    }

    /// A function that is named no object may work on fields of one, or of a part of one, by their addresses.
    /// Its parameters then have their names, and one of them is a pointer.
    fn with_addresses(&self, parameters: &[Variable], object: &Taken) -> Vec<(Taken, Vec<Loan>)> {
        let types = &self.module.c_types;
        let shown = |ty| self.visible_members(ty).filter(move |it| self.api.shows(types, ty, &it.name));
        let parts = shown(object.ty).filter(|it| types.pointee(it.ty).is_some());
        let holders = [(Vec::new(), object.ty)].into_iter().chain(parts.map(|it| (vec![step(it)], it.ty)));
        let way = |(path, holder): (Vec<_>, _)| {
            let field = |(index, parameter): (usize, &Variable)| {
                let target = types.spell(types.pointee(parameter.ty)?);
                let is_it = |it: &&Member| {
                    names::are_alike(&it.name, &parameter.name) && types.spell(it.ty) == target
                };
                Some((index, shown(holder).find(is_it)?))
            };
            let fields: Vec<_> = parameters.iter().enumerate().filter_map(field).collect();
            fields.iter().find(|(_, member)| types.pointee(member.ty).is_some())?;
            let loan = |&(parameter, member): &(usize, &Member)| {
                let members = [&path[..], &[step(member)]].concat();
                Loan { parameter, from: 0, members, is_address: true, is_shown: true }
            };
            let taken = Taken { parameter: fields[0].0, is_spent: false, ..object.clone() };
            Some((taken, fields.iter().map(loan).collect()))
        };
        holders.filter_map(way).collect()
    }
}

fn step(member: &Member) -> (u64, String) {
    (member.bit_offset / 8, member.name.clone())
}
