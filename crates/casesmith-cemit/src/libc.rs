//! The names that belong to the C library.

use std::sync::LazyLock;

use casesmith_symex::{LibcSpec, Reach};
use rustc_hash::FxHashSet;

/// The names that a test file's own headers declare.
static IN_TEST_HEADERS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
    include_str!("libc_names.txt").lines().skip(1).flat_map(str::split_whitespace).collect()
});

/// Types of POSIX whose names programs often use for their own.
const POPULAR_TYPES: [&str; 8] =
    ["div_t", "id_t", "key_t", "mode_t", "register_t", "sig_t", "stack_t", "timer_t"];

/// The allocators that a test can make fail, with their parameters.
pub const ALLOCATORS: [(&str, &str, &str); 6] = [
    ("malloc", "void *@(size_t size)", "size"),
    ("calloc", "void *@(size_t count, size_t size)", "count, size"),
    ("realloc", "void *@(void *block, size_t size)", "block, size"),
    ("aligned_alloc", "void *@(size_t alignment, size_t size)", "alignment, size"),
    ("strdup", "char *@(const char *text)", "text"),
    ("strndup", "char *@(const char *text, size_t size)", "text, size"),
];

/// What the tests themselves call, for when a source has taken the declaration in the header.
const PROTOTYPES: [(&str, &str); 6] = [
    ("printf", "int @(const char *format, ...)"),
    ("fflush", "int @(FILE *stream)"),
    ("exit", "void @(int status)"),
    ("free", "void @(void *block)"),
    ("fork", "int @(void)"),
    ("wait", "int @(int *status)"),
];

pub fn has(name: &str) -> bool {
    LibcSpec::of(name).is_some() || IN_TEST_HEADERS.contains(name)
}

pub fn is_in_test_headers(name: &str) -> bool {
    IN_TEST_HEADERS.contains(name) || is_popular_type(name)
}

pub fn is_popular_type(name: &str) -> bool {
    POPULAR_TYPES.contains(&name)
}

pub fn prototype(name: &str) -> Option<String> {
    let all = ALLOCATORS.iter().map(|allocator| (allocator.0, allocator.1)).chain(PROTOTYPES);
    all.into_iter().find(|known| known.0 == name).map(|known| known.1.replace('@', name))
}

/// What a program that calls it, or the intrinsic of this name, must be linked with.
pub fn link_flag(name: &str) -> Option<&'static str> {
    LibcSpec::of(name).or_else(|| LibcSpec::of_intrinsic(name))?.library.link_flag()
}

pub fn harms(name: &str) -> bool {
    LibcSpec::of(name).is_some_and(|spec| spec.reach == Reach::Harms)
}

pub fn reads_time_zone(name: &str) -> bool {
    LibcSpec::of(name).is_some_and(|spec| spec.reach == Reach::TimeZone)
}
