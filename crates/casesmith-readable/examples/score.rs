//! Prints two readability scores for each line of input: N as published, and N as the paper's tool computed it.
//! The scores of the hundred commonest words come first.

use std::io::{self, Write};

use casesmith_readable::{COMMONEST_WORDS, Language};

fn main() -> io::Result<()> {
    let english = Language::english();
    for line in [Ok(COMMONEST_WORDS.to_owned())].into_iter().chain(io::stdin().lines()) {
        let line = line?;
        let scores = [english.score([&line]), english.paper_tool_score([&line])];
        let [published, tool] = scores.map(|score| score.unwrap_or(f64::NAN));
        writeln!(io::stdout(), "{published} {tool}")?;
    }
    Ok(())
}
