//! A valid program with one slip in it.
//!
//! Each slip is made only where it is all but certain to be refused. The gate confirms that it is.

mod slips;
mod statements;

use casesmith_choice::{Label, Source};

use crate::text::{splice, tokenize};
use crate::{Feature, Options, Program, Start};
use slips::{Place, SLIPS};

const SLIP: Label = Label::new("slip");
const PLACE: Label = Label::new("place of a slip");

pub(crate) fn generate(source: &mut Source, options: &Options) -> Program {
    // The slip is drawn first, so that it stays the same while the program shrinks.
    source.open(SLIP);
    let slip = source.pick(SLIPS);
    let statement =
        (options.start == Start::File && source.flip(0.45)).then(|| statements::draw(source, options.target));
    source.close();

    let valid = options.origin.valid_program(source, options);
    let (text, tokens) = (valid.text(), &tokenize(valid.text()));
    let is_utf8 = !valid.features.contains(Feature::CodingLine);

    source.open(PLACE);
    let edit = if let Some(statement) = statement {
        statement.insert(source, text, tokens)
    } else {
        let edits = |slip: &slips::Slip| -> Vec<_> {
            let edits = (0..tokens.len()).filter_map(|index| slip(Place { text, tokens, index }));
            edits.filter(|(_, new)| is_utf8 || new.is_ascii()).collect()
        };
        let mut possible = edits(slip);
        for _ in 0..3 {
            if possible.is_empty() {
                possible = edits(source.pick(SLIPS));
            }
        }
        if possible.is_empty() {
            (text.len()..text.len(), "\n(".to_owned())
        } else {
            source.pick(&possible).clone()
        }
    };
    source.close();
    valid.with_text(splice(text, vec![edit]))
}
