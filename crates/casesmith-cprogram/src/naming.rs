//! Names a test after its command line and its end.

use std::collections::BTreeSet;

use casesmith_cmodel::literal;

use crate::{Ending, Input, Invocation};

const LONGEST_WORDS: usize = 40;
const SIGNS: [(&str, &str); 17] = [
    ("", "empty"),
    ("-", "dash"),
    ("--", "dashes"),
    ("+", "plus"),
    ("*", "star"),
    ("/", "slash"),
    ("%", "percent"),
    ("=", "equals"),
    ("<", "less"),
    (">", "greater"),
    ("|", "or"),
    ("&", "and"),
    (":", "colon"),
    (",", "comma"),
    (".", "dot"),
    ("(", "open"),
    (")", "close"),
];

/// Names that no framework can confuse, although some ignore case and underscores.
#[derive(Default)]
pub struct Names(BTreeSet<String>);

impl Names {
    /// `false` if it is taken.
    pub fn take(&mut self, name: &str) -> bool {
        self.0.insert(name.replace('_', "").to_ascii_lowercase())
    }

    pub fn new_name(&mut self, program: &str, given: &Invocation, ending: &Ending) -> String {
        let wish = wish(program, given, ending);
        let numbered = (2..usize::MAX).map(|number| format!("{wish}_case_{number}"));
        [wish.clone()].into_iter().chain(numbered).find(|name| self.take(name)).unwrap_or_default()
    }
}

fn wish(program: &str, given: &Invocation, ending: &Ending) -> String {
    let (mut parts, mut room) = (vec![program.to_owned()], LONGEST_WORDS);
    for word in &given.arguments {
        let word = String::from_utf8_lossy(word);
        let sign = SIGNS.iter().find(|(sign, _)| *sign == word);
        let part = sign.map_or_else(|| literal::identifier(&word), |(_, name)| (*name).to_owned());
        if (1..=room).contains(&part.len()) {
            room -= part.len();
            parts.push(part);
        }
    }
    let source = match given.input_is {
        Input::Unreadable => "on_unreadable_input",
        Input::Closed => "on_closed_input",
        Input::ShortRead(_) => "on_short_read",
        Input::Pipe => "on_pipe",
        Input::File if parts.len() > 1 => "",
        Input::File if given.input.is_empty() => "without_input",
        Input::File => "on_input",
    };
    let variables =
        given.environment.keys().take(1).map(|name| literal::identifier(&String::from_utf8_lossy(name)));
    parts.push(source.into());
    parts.extend(variables.map(|name| format!("with_{name}")));
    parts.extend(given.full_disk.then(|| "to_full_disk".into()));
    parts.extend(given.peer.is_some().then(|| "with_peer".into()));
    parts.push(match ending {
        Ending::Error(fault) => fault.kind.clone(),
        Ending::Outcome(outcome) if outcome.status == 0 => String::new(),
        Ending::Outcome(outcome) if outcome.errors.as_ref().is_some_and(|text| !text.is_empty()) => {
            "fails".into()
        }
        Ending::Outcome(outcome) => format!("exits_{}", outcome.status),
    });
    literal::identifier(&parts.join("_"))
}
