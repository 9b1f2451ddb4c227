//! The words and numbers that the code itself has.

use std::collections::BTreeSet;

use casesmith_cmodel::literal;
use casesmith_llvm::{BinaryOp, Body, Constant, Op, Operand, Terminator};

use crate::Catalog;

const LONGEST_WORD: usize = 40;

pub struct Dictionary {
    pub words: Vec<Vec<u8>>,
    pub numbers: Vec<u64>,
    pub characters: Vec<u8>,
}

impl Dictionary {
    /// Of what the catalog's functions can run.
    pub fn of(catalog: &Catalog) -> Self {
        let module = catalog.planner.module;
        let reach = catalog.planner.graph.reach(catalog.functions.iter().map(|function| function.id));
        let (mut words, mut numbers) = (BTreeSet::new(), BTreeSet::from([0, 1, u64::MAX]));
        let globals =
            reach.globals.iter().map(|&id| &module[id]).filter(|global| !global.name.starts_with("__"));
        for global in globals {
            if let Some(Constant::Bytes(bytes)) = &global.initializer {
                let word = literal::without_trailing_nuls(bytes);
                // With more spaces it is a message.
                let is_word =
                    (1..=LONGEST_WORD).contains(&word.len()) && word.split(|&it| it == b' ').count() <= 2;
                words.extend(is_word.then(|| word.to_vec()));
            }
        }
        let signed = |operand: &Operand| {
            let spare = 64 - module.types.bits_of(operand.ty)?.min(64);
            Some(((operand.integer()? as i64) << spare >> spare) as u64)
        };
        let bodies = reach.functions.iter().filter_map(|&id| module[id].body());
        for instruction in bodies.flat_map(Body::instructions).filter(|instruction| !instruction.sanitizer) {
            match &instruction.op {
                Op::IntCompare { left, right, .. } | Op::Binary { op: BinaryOp::And, left, right, .. } => {
                    numbers.extend([left, right].into_iter().filter_map(signed));
                }
                Op::Terminator(Terminator::Switch { cases, .. }) => {
                    numbers.extend(cases.iter().map(|case| case.0 as u64));
                }
                _ => {}
            }
        }
        let characters = numbers.iter().filter_map(|&number| u8::try_from(number).ok());
        let characters = characters.filter(|&byte| literal::is_printable(byte) || byte.is_ascii_whitespace());
        Self {
            characters: characters.chain(*b"ae1 ").collect(),
            words: words
                .into_iter()
                .chain([&b"true"[..], b"-1", b"0.5", "é€😀".as_bytes()].map(Vec::from))
                .collect(),
            numbers: numbers.into_iter().collect(),
        }
    }
}
