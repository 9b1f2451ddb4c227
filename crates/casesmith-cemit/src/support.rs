//! The helper code of a test file. A file gets only the pieces that its tests use.

use std::collections::BTreeMap;

use casesmith_cmodel::tokens;

/// Each piece follows a line `//@ NAME`, where `NAME` is the identifier that calls for it.
pub const COMMON: &str = include_str!("c/common.c");
pub const C89: &str = include_str!("c/c89.c");
pub const KLEE: &str = include_str!("c/klee.c");
pub const HARDWARE: &str = include_str!("c/hardware.c");
pub const STAND_INS: &str = include_str!("c/stand_ins.c");

/// The file-scope names of the helpers, which give way to the user's.
pub const NAMES: &str = "failed FAIL CHECK_INT check_int CHECK_UINT check_uint CHECK_BOOL check_bool CHECK_INTS \
    check_item CHECK_FLOAT CHECK_DOUBLE check_near CHECK_PTR check_ptr REQUIRE is_null CHECK_CHAR check_char \
    CHECK_STR CHECK_BYTES check_bytes RUN RUN_ISOLATED run passes failures PASSED copy_bytes copy_text copy_sent take_bytes note_call on_heap \
    REPEAT repeat_bytes EXIT_STATUS child_status bytes_of isolated allocation_to_fail allocation_fails symbolic_values \
    ignores_leaks keep_reachable REFUSE is_scratch_file real_fopen real_remove real_setenv set_time_zone \
    EXPECT_READ EXPECT_READS EXPECT_WRITE EXPECT_ANY_WRITE EXPECT_INSTRUCTION";

/// The pieces of the libraries that the code needs, directly or through one another, in their own order.
/// The helpers in `renamed` go by their new names, in the code and in the result.
pub fn needed_by(code: &str, libraries: &[&str], renamed: &BTreeMap<String, String>) -> Vec<String> {
    let pieces =
        libraries.iter().flat_map(|library| library.split("//@ ").filter_map(|piece| piece.split_once('\n')));
    let pieces: Vec<_> =
        pieces.map(|(name, text)| (tokens::rename(name, renamed), tokens::rename(text, renamed))).collect();
    let mut needed = vec![false; pieces.len()];
    let mut pending = vec![code];
    while let Some(user) = pending.pop() {
        for (is_needed, (name, text)) in needed.iter_mut().zip(&pieces) {
            if !*is_needed && tokens::mentions(user, name) {
                *is_needed = true;
                pending.push(text);
            }
        }
    }
    let mut sections: Vec<String> = Vec::new();
    let mut joins_next = false;
    for (_, text) in pieces.iter().zip(needed).filter_map(|(piece, is_needed)| is_needed.then_some(piece)) {
        match sections.last_mut() {
            Some(last) if joins_next => last.push_str(text),
            _ => sections.push(text.clone()),
        }
        // A lone line belongs with the function after it.
        joins_next = text.lines().count() == 1 && !text.contains("FAIL(...)");
    }
    sections
}

/// Whether the helpers and the tests need this macro of the C library, which a source may have a fallback for.
pub fn is_systems_macro(name: &str) -> bool {
    const NAMES: &str = "DBL_MAX FLT_MAX INT_MIN INT_MAX UINT_MAX LLONG_MIN LLONG_MAX ULLONG_MAX INFINITY NAN NULL \
        bool true false stdin stdout stderr WIFEXITED WEXITSTATUS WIFSIGNALED WTERMSIG";
    name.starts_with('_') || NAMES.split_whitespace().any(|known| known == name)
}

/// The headers that the code needs, beside the framework's.
pub fn headers(code: &str) -> Vec<&'static str> {
    const HEADERS: [(&str, &[&str]); 9] = [
        ("errno.h", &["errno"]),
        ("float.h", &["DBL_MAX", "FLT_MAX"]),
        ("limits.h", &["INT_MIN", "INT_MAX", "UINT_MAX", "LLONG_MIN", "LLONG_MAX", "ULLONG_MAX"]),
        ("math.h", &["INFINITY", "NAN"]),
        ("stdbool.h", &["bool", "true", "false"]),
        ("stdio.h", &["printf", "fflush", "stdin", "stdout", "stderr", "NULL", "size_t"]),
        ("stdlib.h", &["exit", "abort", "malloc", "calloc", "realloc", "free"]),
        ("sys/wait.h", &["WIFEXITED"]),
        ("unistd.h", &["WIFEXITED"]),
    ];
    let used = |names: &[&str]| names.iter().any(|name| tokens::mentions(code, name));
    HEADERS.iter().filter(|(_, names)| used(names)).map(|(header, _)| *header).collect()
}
