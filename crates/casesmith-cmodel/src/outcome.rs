//! How a result tells that a call failed, and the helpers with which a harness excludes such calls.

use std::fmt::Write;

use casesmith_llvm::{FunctionId, Module};
use serde::Deserialize;

const WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Failure {
    Never,
    Null,
    Negative,
    Zero,
    Nonzero,
}

impl Failure {
    /// `result` is sign-extended.
    pub fn is(self, result: i128) -> bool {
        match self {
            Self::Never => false,
            Self::Null | Self::Zero => result == 0,
            Self::Negative => result < 0,
            Self::Nonzero => result != 0,
        }
    }

    /// A function of one result of that many bits, which says whether the call succeeded.
    pub fn guard(self, module: &Module, bits: u32) -> Option<FunctionId> {
        let ty = if self == Self::Null { "ptr".into() } else { format!("i{bits}") };
        let predicate = match self {
            Self::Never => return None,
            Self::Null | Self::Zero => "ne",
            Self::Negative => "sge",
            Self::Nonzero => "eq",
        };
        module.function_named(&format!("casesmith_{predicate}_{ty}"))
    }
}

/// The IR of every guard.
pub(crate) fn guards() -> String {
    let integers =
        WIDTHS.iter().flat_map(|bits| ["ne", "sge", "eq"].map(|test| (test, format!("i{bits}"), "0")));
    integers.chain([("ne", "ptr".into(), "null")]).fold(String::new(), |mut text, (test, ty, zero)| {
        let _ = write!(
            text,
            "define i32 @casesmith_{test}_{ty}({ty} %0) {{\n  %2 = icmp {test} {ty} %0, {zero}\n  \
             %3 = zext i1 %2 to i32\n  ret i32 %3\n}}\n"
        );
        text
    })
}
