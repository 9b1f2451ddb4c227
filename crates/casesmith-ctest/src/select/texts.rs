//! The strings among a sample's inputs, as bytes that can be edited and put back.

use std::sync::Arc;

use casesmith_cmodel::literal;
use casesmith_cplan::{Form, Leaf, Scenario};
use casesmith_symex::term::{Model, Term, Var};
use casesmith_symex::{Input, InputId, InputObject};

use super::sample::{Sample, Workshop};

/// Beyond this, more words make a string no easier to read.
const LONGEST_LENGTHENED: usize = 32;

#[derive(Clone, PartialEq)]
pub struct Text<'a> {
    /// Without the zeros at the end.
    pub bytes: Vec<u8>,
    variables: &'a [Var],
    room: Room,
}

#[derive(Clone, Copy, PartialEq)]
enum Room {
    /// Another input says how long it is.
    Exact(usize),
    /// As many bytes as it has variables.
    Buffer,
    /// It is a string with this object to itself, which can be made larger.
    Growing(InputId),
}

impl<'a> Text<'a> {
    pub fn all_of(workshop: &Workshop, sample: &'a Sample) -> Vec<Self> {
        let (plan, subject) = (&sample.plan, workshop.subject(&sample.plan, &sample.path));
        let text = |leaf: &'a Leaf| {
            let Leaf::Text(variables) = leaf else { return None };
            let (id, offset) = subject.home_of(*variables.first()?)?;
            let (planned, object) = (plan.object(id), &plan.harness.objects[id.0]);
            let size = object.size.eval(&sample.model) as usize;
            let tail: Vec<u8> = tail_of(object, variables.len()).filter(|_| offset == 0).unwrap_or_default();
            let own = variables.iter().take(size).map(|&variable| sample.model.value(variable) as u8);
            let bytes: Vec<u8> = own.chain(tail.iter().copied()).collect();
            let is_string = planned.form == Form::Text && offset == 0 && size == bytes.len() + 1;
            let bytes = literal::without_trailing_nuls(&bytes).to_vec();
            let room = if object.size.as_const().is_none() || size <= variables.len() {
                Room::Exact(bytes.len())
            } else if is_string && workshop.options.may_lengthen {
                Room::Growing(id)
            } else if tail.is_empty() {
                Room::Buffer
            } else {
                return None;
            };
            let is_bytes = variables.iter().all(|variable| variable.width() == 8);
            (is_bytes && !bytes.is_empty()).then_some(Self { bytes, variables, room })
        };
        plan.leaves.iter().filter_map(text).collect()
    }

    pub fn fits(&self) -> bool {
        match self.room {
            Room::Exact(length) => self.bytes.len() == length,
            Room::Buffer => self.bytes.len() <= self.variables.len(),
            Room::Growing(_) => self.bytes.len() <= self.variables.len().max(LONGEST_LENGTHENED),
        }
    }
}

/// The constant characters with which [`put_back`] has lengthened a string.
fn tail_of(object: &InputObject, start: usize) -> Option<Vec<u8>> {
    let byte = |(_, input): &(u64, Input)| match input {
        Input::Scalar(term) if term.width() == 8 => term.as_const().map(|byte| byte as u8),
        _ => None,
    };
    let tail: Option<Vec<u8>> =
        object.contents.iter().filter(|(offset, _)| *offset >= start as u64).map(byte).collect();
    Some(literal::without_trailing_nuls(&tail?).to_vec())
}

/// The sample's plan and model, with these texts for the ones that it had.
pub fn put_back(sample: &Sample, texts: &[Text]) -> (Arc<Scenario>, Model) {
    let (mut plan, mut model) = (Arc::clone(&sample.plan), sample.model.clone());
    for Text { bytes, variables, room } in texts {
        for (index, &variable) in variables.iter().enumerate() {
            model.set(variable, bytes.get(index).copied().unwrap_or(0).into());
        }
        let size = bytes.len().max(variables.len()) as u64 + 1;
        if let Room::Growing(id) = *room
            && (size > variables.len() as u64 + 1 || size != plan.object(id).count)
        {
            // New variables would take the numbers of those that stubs' results have, so the rest is constant.
            let plan = Arc::make_mut(&mut plan);
            let (object, start) = (&mut plan.harness.objects[id.0], variables.len() as u64);
            let rest = bytes.iter().skip(variables.len()).chain(&[0]);
            object.contents.retain(|(offset, _)| *offset < start);
            object
                .contents
                .extend((start..).zip(rest.map(|&byte| Input::Scalar(Term::constant(8, byte.into())))));
            (object.size, plan.objects[id.0].count) = (object.size.like(size.into()), size);
        }
    }
    (plan, model)
}
