//! Splits a binary input where the code that reads it goes on to the next field.

use casesmith_cmodel::fields::{self, Field};
use casesmith_llvm::{Body, FunctionId, Op, Terminator};
use casesmith_symex::{Advance, InputId};

use super::Scene;

impl Scene<'_> {
    /// `None` if one string does as well. The bytes start where the input does.
    pub fn in_fields(&self, input: InputId, bytes: &[u8]) -> Option<String> {
        // A function such as `read_le32` reads one field in several statements.
        let statement = |advance: &Advance| {
            let [inner, outer] = advance.frames;
            let frame = inner.filter(|it| outer.is_none() || self.decides(it.function)).or(outer)?;
            frame.location.map(|place| (place.file, place.line))
        };
        let own: Vec<_> = self.path.advances().filter(|advance| advance.input == input).collect();
        let reads = own.chunk_by(|one, other| statement(one) == statement(other));
        let ends = reads.filter_map(|all| Some(all.last()?.end as usize)).filter(|&end| end < bytes.len());
        let mut start = 0;
        let field = |end| Field { bytes: &bytes[std::mem::replace(&mut start, end)..end], reader: None };
        fields::literals(&ends.chain([bytes.len()]).map(field).collect::<Vec<_>>())
    }

    fn decides(&self, function: FunctionId) -> bool {
        let mut own = self.module[function].body().into_iter().flat_map(Body::instructions);
        own.any(|it| {
            !it.sanitizer
                && matches!(it.op, Op::Terminator(Terminator::Branch { .. } | Terminator::Switch { .. }))
        })
    }
}
