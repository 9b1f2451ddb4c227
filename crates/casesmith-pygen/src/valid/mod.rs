//! The generator of valid programs.

use casesmith_choice::{Label, Source};

use crate::{FeatureSet, Options, Program, Start};

/// A valid program.
pub fn generate(source: &mut Source, options: &Options) -> Program {
    let mut text = options.node.map_or("", |node| &node.steps()[..0]).to_owned();
    if options.start != Start::File {
        expression(source, &mut text, 0);
    }
    while options.start == Start::File && source.flip(0.85) {
        source.span(Label::new("statement"), |source| {
            text += *source.pick(&["", "a = ", "assert ", "if a: ", "(b): ", " \x0c"]);
            expression(source, &mut text, 0);
            text += *source.pick(&["\n", "  # a\n", "\r\n", ";\n", "\n\n \n"]);
        });
    }
    let mut program = Program::from_text(text);
    (program.start, program.features) = (options.start, FeatureSet::from_bits(0));
    program
}

fn expression(source: &mut Source, text: &mut String, depth: u32) {
    source.span(Label::new("expression"), |source| {
        if depth < 5 && source.flip(0.45) {
            text.push('(');
            expression(source, text, depth + 1);
            *text += *source.pick(&[" + ", ",", " and # b\n", " \\\n< "]);
            expression(source, text, depth + 1);
            text.push(')');
        } else {
            *text += *source.pick(&["a", "b", "0", "'a'", "f'{ {1}}'"]);
        }
    });
}
