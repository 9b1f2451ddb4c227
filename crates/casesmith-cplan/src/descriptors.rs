//! What the fakes of the calls on descriptors are known to do with their arguments.

use casesmith_llvm::FunctionId;
use casesmith_symex::{Contract, FakeBuffer, LibcSpec, Parameter, Stub};

/// A test gives the bytes of all reads in one piece, and asserts those of all writes so.
pub fn contract(function: FunctionId, spec: &LibcSpec, count: usize) -> Option<Contract> {
    let names: &[&str] = match spec.name.as_str() {
        "read" | "recv" | "write" | "send" => &["fd", "bytes", "count", "flags"],
        "open" => &["path", "flags"],
        "stat" | "lstat" => &["path", "status"],
        "fstat" => &["fd", "status"],
        "lseek" => &["fd", "offset", "whence"],
        "socket" => &["domain", "type", "protocol"],
        "pipe" => &["ends"],
        "opendir" => &["path"],
        "readdir" | "closedir" => &["folder"],
        "listen" => &["fd", "backlog"],
        "close" | "connect" | "bind" | "accept" => &["fd", "address", "address_size"],
        _ => return None,
    };
    let kind =
        spec.parameter(&spec.name, 1).filter(|kind| matches!(kind, Parameter::Buffer | Parameter::Bytes));
    let buffer = kind.map(|kind| {
        let is_filled = kind == Parameter::Buffer;
        FakeBuffer { pointer: 1, length: Some(2), element_bytes: 1, is_filled, is_read: !is_filled }
    });
    Some(Contract {
        stub: Stub::Undefined(function),
        parameters: names.iter().take(count).map(|&name| name.to_owned()).collect(),
        gives_count: buffer.is_some(),
        buffers: Vec::from_iter(buffer),
        is_clock: false,
        choices: Vec::new(),
    })
}
