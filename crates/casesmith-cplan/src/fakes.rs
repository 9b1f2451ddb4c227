//! What the functions that a test defines for the code may do: which buffers they fill, and what they return.

use casesmith_llvm::{CType, CTypeId, Definition};
use casesmith_symex::{Contract, FakeBuffer, LibcSpec, Stub};

use super::builder::{Builder, Slot};
use super::names;

/// A fake, as its declaration shows it.
struct Signature<'a> {
    stub: Stub,
    /// Its own, and that of its type.
    names: Vec<String>,
    returns: CTypeId,
    parameters: &'a [CTypeId],
}

impl Builder<'_> {
    /// Adds one for each function of the user's that the sources only declare.
    pub fn add_contracts_of_stubs(&mut self) {
        let module = self.planner.module;
        for id in module.function_ids().filter(|&id| matches!(module[id].definition, Definition::External)) {
            let spec = LibcSpec::of_declaration(&module[id]).filter(|spec| spec.name == module[id].name);
            let count = module[id].parameters.len();
            self.plan
                .harness
                .contracts
                .extend(spec.and_then(|it| super::descriptors::contract(id, it, count)));
            if let Some(source) =
                module[id].source.as_ref().filter(|_| LibcSpec::of_declaration(&module[id]).is_none())
            {
                let parameters: Vec<_> = source.parameters.iter().map(|parameter| parameter.ty).collect();
                let (stub, names) = (Stub::Undefined(id), vec![source.name.clone()]);
                self.add_contract(&Signature {
                    stub,
                    names,
                    returns: source.returns,
                    parameters: &parameters,
                });
            }
        }
    }

    pub fn add_contract_of_callback(
        &mut self,
        stub: Stub,
        slot: &Slot,
        returns: CTypeId,
        parameters: &[CTypeId],
    ) {
        let layers = self.types.layers(slot.ty).chain(self.types.pointee(slot.ty));
        let typedefs = layers.filter_map(|layer| match &self.types[layer] {
            CType::Typedef { name, .. } => Some(name.clone()),
            _ => None,
        });
        self.add_contract(&Signature {
            stub,
            names: typedefs.chain([slot.name.clone()]).collect(),
            returns,
            parameters,
        });
    }

    fn add_contract(&mut self, fake: &Signature) {
        let (types, count) = (self.types, fake.parameters.len());
        let given = fake.names.iter().find_map(|name| self.planner.api.parameter_names(name, count));
        let parameters = given.unwrap_or_else(|| vec![String::new(); count]);
        // The ABI splits and merges structs, after which the positions no longer match.
        let is_simple = |&ty: &CTypeId| !matches!(types.bare(ty), CType::Record(_)) && types.size_of(ty) <= 8;
        let positions =
            0..if fake.parameters.iter().chain([&fake.returns]).all(is_simple) { count } else { 0 };
        let buffers: Vec<_> =
            positions.filter_map(|index| self.fake_buffer(fake, &parameters, index)).collect();
        let is_count = self.is_size_type(fake.returns)
            || matches!(fake.stub, Stub::Callback(_)) && self.is_count(fake.returns);
        let choices = match types.bare(fake.returns) {
            CType::Enum(enumeration) => {
                enumeration.enumerators.iter().map(|enumerator| enumerator.1).collect()
            }
            _ => Vec::new(),
        };
        self.plan.harness.contracts.push(Contract {
            stub: fake.stub,
            parameters,
            gives_count: is_count && buffers.iter().any(|buffer| buffer.length.is_some()),
            is_clock: count == 0
                && self.is_count(fake.returns)
                && fake.names.iter().any(|name| names::is_clock(name)),
            choices,
            buffers,
        });
    }

    fn fake_buffer(&self, fake: &Signature, parameters: &[String], pointer: usize) -> Option<FakeBuffer> {
        let types = self.types;
        let element = types.pointee(fake.parameters[pointer])?;
        let (is_untyped, is_text) = (matches!(types.bare(element), CType::Void), self.is_plain_char(element));
        let is_length = |&index: &usize| {
            let is_unnamed =
                parameters[index].is_empty() && index > pointer && types.is_character(element) && !is_text;
            let is_sized =
                self.is_size_type(fake.parameters[index]) && !names::is_position(&parameters[index]);
            self.is_count(fake.parameters[index])
                && (names::is_length(&parameters[index]) || is_unnamed || is_sized && index > pointer)
        };
        // In `transfer(out, in, count)` the one length is for both.
        let later = (pointer + 1..parameters.len()).find(|&index| {
            fake.parameters[index] != fake.parameters[pointer]
                && types.pointee(fake.parameters[index]).is_none()
        });
        let later = later.filter(|&index| index == pointer + 1 || !is_untyped && !is_text).filter(is_length);
        let length = later.or_else(|| pointer.checked_sub(1).filter(|_| !is_untyped).filter(is_length));
        if !(is_untyped || self.is_scalar(element))
            || length.is_none() && (is_untyped || is_text || types.is_const(element))
        {
            return None;
        }
        let is_named = |test: fn(&str) -> bool| fake.names.iter().any(|name| test(name));
        let is_receiver = is_named(names::is_receiver);
        let is_listener = matches!(fake.stub, Stub::Callback(_))
            && matches!(types.bare(fake.returns), CType::Void)
            && length.is_some();
        let is_sent = types.is_const(element)
            || !is_receiver && length.is_some() && (is_named(names::is_sender) || is_listener);
        Some(FakeBuffer {
            pointer,
            length,
            element_bytes: types.size_of(element).max(1),
            is_filled: !is_sent,
            is_read: length.is_some() && (is_sent || !is_receiver),
        })
    }
}
