//! Reads textual LLVM IR and its debug types.
