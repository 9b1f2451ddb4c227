//! Tests on a small language of nested lists and sums.

mod search;
mod shrink;
mod source;

use casesmith_choice::{Label, Sequence, Source};

const TERM: Label = Label::new("term");

fn term(source: &mut Source, depth: usize) -> String {
    let nested = if depth < 5 { 2 } else { 0 };
    source.span(TERM, |source| match source.weighted(&[3, 2, nested, nested, nested]) {
        0 => source.below(1000).to_string(),
        1 => (*source.pick(&["a", "b", "c", "d"])).to_owned(),
        2 => format!("({}+{})", term(source, depth + 1), term(source, depth + 1)),
        3 => {
            let mut items = Vec::new();
            while source.flip(0.6) {
                items.push(term(source, depth + 1));
            }
            format!("[{}]", items.join(","))
        }
        _ => {
            let items: Vec<String> = (0..source.below(4)).map(|_| term(source, depth + 1)).collect();
            format!("{{{}}}", items.join(","))
        }
    })
}

fn record(mut source: Source) -> (String, Sequence) {
    (term(&mut source, 0), source.finish())
}

fn samples() -> impl Iterator<Item = (String, Sequence)> {
    (0..).map(|seed| record(Source::random(seed).recording()))
}
