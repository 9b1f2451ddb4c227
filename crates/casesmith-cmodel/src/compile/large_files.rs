//! With `_FILE_OFFSET_BITS=64`, glibc's headers give `open` the assembler name `open64`. A test's fake of `open` gets
//! that name too, and on a 64-bit machine the two are one function.

use super::{Source, flags};
use crate::{text_file, tokens};

const FAKED: [&str; 8] = ["open", "readdir", "lseek", "stat", "lstat", "fstat", "truncate", "ftruncate"];

/// The IR with the names that the source itself uses.
pub fn with_plain_names(mut ir: String, source: &Source) -> String {
    for name in FAKED.into_iter().filter(|_| !flags::is_32_bit(&source.flags)) {
        let (plain, large) = (format!("@{name}"), format!("@{name}64"));
        let is_written =
            || text_file::read(&source.path).is_ok_and(|text| tokens::mentions(&text, &large[1..]));
        if ir.contains(&format!("{large}(")) && !ir.contains(&format!("{plain}(")) && !is_written() {
            for end in ["(", ",", " ", ")", "\n"] {
                ir = ir.replace(&format!("{large}{end}"), &format!("{plain}{end}"));
            }
        }
    }
    ir
}
