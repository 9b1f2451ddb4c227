//! Finds Python interpreters, runs workers in them, and gates programs through the compiler.
