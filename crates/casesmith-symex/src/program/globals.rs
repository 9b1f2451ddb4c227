//! Gives each symbol its object, and makes the memory that a program starts with.
//!
//! The user's globals come first, then their functions, then the C library's own objects.

use std::sync::Arc;

use casesmith_llvm::{Constant, Global, GlobalId, Module, POINTER_BITS, TypeId};

use super::constants::{constant_of, scalar};
use super::{Binding, Unit, function_object, global_object};
use crate::libc::{Handling, LibcSpec};
use crate::value::MAX_OBJECT_BYTES;
use crate::{Fill, Memory, Object, ObjectId, ObjectKind, Value};

const STREAMS: [&str; 3] = ["stdin", "stdout", "stderr"];
/// The environment that the process starts with. It is known only to have a first entry.
pub(crate) const INHERITED: ObjectKind = ObjectKind::Library("environment");

/// The C library's row for a global that the sources only declare.
fn spec_of(global: &Global) -> Option<&'static LibcSpec> {
    let is_declared = global.initializer.is_none() && global.unreadable.is_none();
    let name = match global.name.as_str() {
        "__environ" | "_environ" => "environ",
        name => name,
    };
    LibcSpec::of(name).filter(|spec| is_declared && spec.is_variable)
}

pub(super) fn needs_library(module: &Module) -> bool {
    module.globals.iter().filter_map(spec_of).any(|spec| matches!(spec.handling, Handling::InC))
}

pub(super) fn user_unit(module: Arc<Module>, bindings: &[Binding]) -> Unit {
    let global = |(id, global): (u32, &Global)| {
        if global.is_weak && spec_of(global).is_none() { ObjectId::NONE } else { global_object(GlobalId(id)) }
    };
    let function = |(id, binding): (_, &Binding)| {
        if matches!(binding, Binding::Absent) { ObjectId::NONE } else { function_object(&module, id) }
    };
    let globals = (0..).zip(&module.globals).map(global).collect();
    let functions = module.function_ids().zip(bindings).map(function).collect();
    Unit { module, first_function: 0, globals, functions, is_library: false }
}

/// A public variable of the library's is the object of the user's declaration, if there is one.
pub(super) fn library_unit(module: Arc<Module>, user: &Module) -> Unit {
    let declared: Vec<_> =
        (0..).zip(&user.globals).filter_map(|(id, global)| Some((id, spec_of(global)?))).collect();
    let global = |(own, global): (u32, &Global)| {
        let shared = declared.iter().find(|(_, spec)| !global.is_static && spec.name == global.name);
        shared.map_or(ObjectId(own), |&(id, _)| global_object(GlobalId(id)))
    };
    let globals = (stream(user, STREAMS.len()).0..).zip(&module.globals).map(global).collect();
    let functions = vec![ObjectId::NONE; module.functions.len()];
    Unit { first_function: user.functions.len() as u32, globals, functions, is_library: true, module }
}

fn stream(user: &Module, index: usize) -> ObjectId {
    ObjectId((1 + user.globals.len() + user.functions.len() + index) as u32)
}

pub(super) fn lay_out(user: &Unit, library: Option<&Unit>) -> Memory {
    let module = &*user.module;
    let unknown = |kind| Object::sized(kind, 0, Fill::Zero);
    let users = (0..).map(GlobalId).zip(&module.globals).map(|(id, declared)| match spec_of(declared) {
        Some(spec) if !STREAMS.contains(&spec.name.as_str()) => unknown(ObjectKind::Library(&spec.name)),
        _ => global(user, module, declared, ObjectKind::Global(id)),
    });
    let functions = module.function_ids().map(|function| unknown(ObjectKind::Function(function)));
    let mut objects: Vec<_> =
        users.chain(functions).chain(STREAMS.map(|name| unknown(ObjectKind::Library(name)))).collect();
    if let Some(library) = library {
        let first_entry = ObjectId(1 + (objects.len() + library.globals.len()) as u32);
        objects.resize(first_entry.0 as usize, unknown(INHERITED));
        for (defined, id) in library.module.globals.iter().zip(&library.globals) {
            let name = LibcSpec::of(&defined.name)
                .filter(|_| !defined.is_static)
                .map_or("own data", |spec| &spec.name);
            let mut object = global(library, module, defined, ObjectKind::Library(name));
            if defined.name == "__casesmith_inherited" {
                object = Object::sized(INHERITED, module.types.pointer_bytes(), Fill::Zero);
                object.put(0, &Value::pointer(first_entry, 0).stored(module.types.pointer_bytes()));
            }
            objects[id.0 as usize - 1] = object;
        }
    }
    Memory::with_statics(objects)
}

/// A global whose contents are unknown gets no bytes, so that a use of it is reported as unsupported.
fn global(unit: &Unit, user: &Module, global: &Global, kind: ObjectKind) -> Object {
    let size = unit.module.types.size_of(global.ty);
    let mut object = Object::sized(kind, size, Fill::Zero);
    object.read_only = global.is_constant;
    let is_known = match &global.initializer {
        _ if size > MAX_OBJECT_BYTES || global.unreadable.is_some() => false,
        Some(initializer) => write(unit, &mut object, 0, global.ty, initializer).is_ok(),
        None => {
            if let Some(index) = STREAMS.iter().position(|&name| name == global.name) {
                object.put(0, &Value::pointer(stream(user, index), 0).stored(user.types.pointer_bytes()));
            }
            true
        }
    };
    if is_known { object } else { Object::sized(kind, 0, Fill::Zero) }
}

fn write(
    unit: &Unit,
    object: &mut Object,
    offset: u64,
    ty: TypeId,
    constant: &Constant,
) -> Result<(), String> {
    let types = &unit.module.types;
    match constant {
        // The loader zeroes padding too.
        Constant::Zero | Constant::Undefined => {}
        Constant::Bytes(bytes) => object.put_bytes(offset, bytes),
        Constant::Aggregate(parts) => {
            for (index, part) in (0..).zip(parts) {
                let (_, start) = types.part_of(ty, index).ok_or("has too many parts")?;
                write(unit, object, offset + start, part.ty, constant_of(part)?)?;
            }
        }
        _ if ty == TypeId::POINTER => {
            object.put(offset, &scalar(unit, POINTER_BITS, constant)?.stored(types.pointer_bytes()));
        }
        _ => object.put(offset, &scalar(unit, types.bits_of(ty).ok_or("is no scalar")?, constant)?),
    }
    Ok(())
}
