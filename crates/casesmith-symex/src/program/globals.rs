//! The memory that a program starts with.

use casesmith_llvm::{Constant, GlobalId, Module, TypeId};

use super::constants::{constant_of, scalar};
use crate::value::MAX_OBJECT_BYTES;
use crate::{Fill, Memory, Object, ObjectId, ObjectKind, Value};

const STREAMS: [&str; 3] = ["stdin", "stdout", "stderr"];

/// Globals come first, then functions, then the standard streams.
pub(super) fn lay_out(module: &Module) -> Memory {
    let globals = (0..module.globals.len() as u32).map(|index| global(module, GlobalId(index)));
    let functions =
        module.function_ids().map(|function| Object::sized(ObjectKind::Function(function), 0, Fill::Zero));
    let streams = STREAMS.map(|name| Object::sized(ObjectKind::Library(name), 0, Fill::Zero));
    Memory::with_statics(globals.chain(functions).chain(streams))
}

/// A global whose contents are unknown gets no bytes, so that a use of it is reported as unsupported.
fn global(module: &Module, id: GlobalId) -> Object {
    let (global, kind) = (&module[id], ObjectKind::Global(id));
    let size = module.types.size_of(global.ty);
    let mut object = Object::sized(kind, size, Fill::Zero);
    object.read_only = global.is_constant;
    let is_known = match &global.initializer {
        _ if size > MAX_OBJECT_BYTES || global.unreadable.is_some() => false,
        Some(initializer) => write(module, &mut object, 0, global.ty, initializer).is_ok(),
        None => {
            if let Some(stream) = STREAMS.iter().position(|&name| name == global.name) {
                let stream = ObjectId((1 + module.globals.len() + module.functions.len() + stream) as u32);
                object.put(0, &Value::pointer(stream, 0));
            }
            true
        }
    };
    if is_known { object } else { Object::sized(kind, 0, Fill::Zero) }
}

fn write(
    module: &Module,
    object: &mut Object,
    offset: u64,
    ty: TypeId,
    constant: &Constant,
) -> Result<(), String> {
    match constant {
        // The loader zeroes padding too.
        Constant::Zero | Constant::Undefined => {}
        Constant::Bytes(bytes) => object.put_bytes(offset, bytes),
        Constant::Aggregate(parts) => {
            for (index, part) in (0..).zip(parts) {
                let (_, start) = module.types.part_of(ty, index).ok_or("has too many parts")?;
                write(module, object, offset + start, part.ty, constant_of(part)?)?;
            }
        }
        _ => object.put(offset, &scalar(module, module.types.bits_of(ty).ok_or("is no scalar")?, constant)?),
    }
    Ok(())
}
