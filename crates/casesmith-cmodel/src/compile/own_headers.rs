//! The headers that casesmith provides, to each compiler that it runs and in a suite's folder.

use std::path::Path;
use std::{fs, io};

/// What drivers written for KLEE include.
const KLEE: &str = include_str!("klee.h");
/// What the flags for a microcontroller's code include.
pub const TARGET: &str = "casesmith_target.h";

/// Clang has one of its own, and gcc for the host has none.
pub const ARM_INTRINSICS: &str = "arm_acle.h";

/// Each name with its text.
pub const ALL: [(&str, &str); 4] = [
    ("klee.h", KLEE),
    ("klee/klee.h", KLEE),
    (TARGET, include_str!("casesmith_target.h")),
    (ARM_INTRINSICS, "/* CMSIS includes this, and gets what it needs of it from casesmith_target.h. */\n"),
];

pub fn write_all(folder: &Path) -> io::Result<()> {
    fs::create_dir(folder.join("klee"))?;
    ALL.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
}
