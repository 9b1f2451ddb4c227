//! What the C library does with the pointers that it is given.

use casesmith_llvm::{Call, Function};
use casesmith_symex::{LibcSpec, Parameter};

use super::usage::Use;

/// What a function that has no body here, or is called through a pointer, does with a pointer argument.
pub fn library_use(callee: Option<&Function>, call: &Call, index: usize, is_void: bool) -> Use {
    let nothing = Use::default();
    let Some(callee) = callee else {
        // It has the type of `free`, as an allocator's hook has.
        return Use { escapes: true, freed: is_void && call.arguments.len() == 1, ..nothing };
    };
    let spec = LibcSpec::of_intrinsic(&callee.name).or_else(|| LibcSpec::of_declaration(callee));
    let parameter = |index| spec?.parameter(&callee.name, index);
    let size = (0..call.arguments.len()).find(|&index| parameter(index) == Some(Parameter::Size));
    let size = size.and_then(|index| call.arguments[index].operand.integer());
    let sized =
        size.map_or(Use { stride: u64::MAX, ..nothing }, |size| Use { extent: size as u64, ..nothing });
    let text = Use { read: true, is_string: true, ..nothing };
    match parameter(index) {
        Some(Parameter::Text) => text,
        Some(Parameter::Edited) => Use { written: true, ..text },
        Some(Parameter::Path) => Use { is_path: true, ..text },
        Some(Parameter::Wide) => Use { read: true, ..sized },
        // So many bytes may be a struct, with pointers in it.
        Some(Parameter::Bytes) => Use { read: true, escapes: size.is_some(), ..sized },
        Some(Parameter::Buffer) => Use { written: true, ..sized },
        Some(Parameter::Array) => Use { read: true, written: true, escapes: true, ..sized },
        Some(Parameter::Out | Parameter::NewCalendar) => Use { written: true, escapes: true, ..nothing },
        Some(Parameter::Freed) => Use { freed: true, ..nothing },
        Some(Parameter::Moved) => Use { freed: true, read: true, ..nothing },
        Some(Parameter::Sink) => Use { written: true, ..nothing },
        Some(Parameter::Handle) => nothing,
        _ => Use { escapes: true, ..nothing },
    }
}
