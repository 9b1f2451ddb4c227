//! The names that belong to the C library.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// For each name, whether a test file's own headers declare it.
static NAMES: LazyLock<FxHashMap<&str, bool>> = LazyLock::new(|| {
    let (_comment, names) = include_str!("libc_names.txt").split_once('\n').unwrap_or_default();
    let (in_our_headers, others) = names.split_once("\n\n").unwrap_or_default();
    let marked = |names: &'static str, mark| names.split_whitespace().map(move |name| (name, mark));
    marked(in_our_headers, true).chain(marked(others, false)).collect()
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
    ("fork", "pid_t @(void)"),
    ("wait", "pid_t @(int *status)"),
];

pub fn has(name: &str) -> bool {
    NAMES.contains_key(name)
}

pub fn is_in_test_headers(name: &str) -> bool {
    NAMES.get(name) == Some(&true) || is_popular_type(name)
}

pub fn is_popular_type(name: &str) -> bool {
    POPULAR_TYPES.contains(&name)
}

pub fn prototype(name: &str) -> Option<String> {
    let all = ALLOCATORS.iter().map(|allocator| (allocator.0, allocator.1)).chain(PROTOTYPES);
    all.into_iter().find(|known| known.0 == name).map(|known| known.1.replace('@', name))
}

/// Whether linking a call of it may need `-lm`.
pub fn is_math(name: &str) -> bool {
    const STEMS: &str = "acos asin atan atan2 cbrt ceil cos cosh exp exp2 expm1 floor fmax fmin fmod hypot log \
        log10 log1p log2 lrint lround nearbyint pow remainder rint round sin sinh sqrt tan tanh trunc";
    let name = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()).unwrap_or(name);
    STEMS.split(' ').any(|stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l")))
}

pub fn link_flag(name: &str) -> Option<&'static str> {
    if name.starts_with("__atomic_") { Some("-latomic") } else { is_math(name).then_some("-lm") }
}

pub fn harms(name: &str) -> bool {
    ["fopen", "fopen64", "remove", "unlink", "system", "open"].contains(&name)
}
