//! Slips of the mind: a statement that breaks a rule of context, or whose syntax is too new for the target.

use std::sync::LazyLock;

use casesmith_choice::Source;

use super::slips::{Edit, Place};
use crate::Version;
use crate::text::{Token, TokenKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Wrong {
    Anywhere,
    InModule,
    Before(Version),
}

#[derive(Debug)]
pub(super) struct Statement {
    template: &'static str,
    wrong: Wrong,
}

static STATEMENTS: LazyLock<Vec<Statement>> = LazyLock::new(|| {
    let (mut statements, mut wrong) = (Vec::new(), Wrong::Anywhere);
    for line in
        include_str!("statements.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        match line.strip_prefix("% ") {
            Some("module") => wrong = Wrong::InModule,
            Some(heading) => wrong = heading.parse().map_or(Wrong::Anywhere, Wrong::Before),
            None => statements.push(Statement { template: line, wrong }),
        }
    }
    statements
});

pub(super) fn draw(source: &mut Source, target: Version) -> &'static Statement {
    let weight = |statement: &Statement| match statement.wrong {
        Wrong::Anywhere => 1,
        Wrong::InModule => 2,
        Wrong::Before(since) => 2 * u32::from(target < since),
    };
    &STATEMENTS[source.weighted(&STATEMENTS.iter().map(weight).collect::<Vec<_>>())]
}

impl Statement {
    fn text(&self, [first, second]: [&str; 2], indent: &str) -> String {
        let text = self.template.replace("$1", first).replace("$2", second);
        text.split("\\n").flat_map(|line| [indent, line, "\n"]).collect()
    }

    /// Puts the statement before a line of `text` where a statement could stand, with names from `text`.
    pub(super) fn insert(&self, source: &mut Source, text: &str, tokens: &[Token]) -> Edit {
        let (mut places, mut names, mut after_decorator) = (Vec::new(), Vec::new(), false);
        for at in (0..tokens.len()).map(|index| Place { text, tokens, index }) {
            let word = at.word(0);
            if at.is(0, TokenKind::Indent) {
                let continues = matches!(at.word(1), "elif" | "else" | "except" | "finally" | "case");
                let fits = word.is_empty() || (self.wrong != Wrong::InModule && !word.contains('\\'));
                if fits && !continues && !after_decorator {
                    places.push((tokens[at.index].range.start, word));
                }
                after_decorator = at.word(1) == "@";
            } else if at.is(0, TokenKind::Name)
                && word.is_ascii()
                && !word.starts_with('_')
                && names.len() < 2
                && !names.contains(&word)
            {
                names.push(word);
            }
        }
        names.extend(["a", "b"].into_iter().filter(|name| !text.contains(name)).chain(["first_", "second_"]));
        let statement = |indent| self.text([names[0], names[1]], indent);
        if places.is_empty() {
            let lead = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            return (text.len()..text.len(), lead.to_owned() + &statement(""));
        }
        let &(start, indent) = source.pick(&places);
        (start..start, statement(indent))
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    const ACCEPTED: &str = "
import sys
for index, code in enumerate(sys.argv[1:]):
    try:
        compile(code, 'slip', 'exec')
        print(index)
    except SyntaxError:
        pass
";

    #[test]
    fn each_statement_is_refused_exactly_where_its_heading_says() {
        let codes: Vec<String> = STATEMENTS.iter().map(|statement| statement.text(["a", "b"], "")).collect();
        for version in Version::all() {
            let Some(python) = casesmith_testkit::python(version.minor()) else { continue };
            let output = Command::new(python).args(["-c", ACCEPTED]).args(&codes).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let accepted = String::from_utf8(output.stdout).unwrap();
            let accepted: Vec<_> =
                accepted.lines().map(|index| STATEMENTS[index.parse::<usize>().unwrap()].template).collect();
            let old_enough = STATEMENTS
                .iter()
                .filter(|entry| matches!(entry.wrong, Wrong::Before(since) if since <= version));
            assert_eq!(accepted, old_enough.map(|entry| entry.template).collect::<Vec<_>>(), "on {version}");
        }
    }
}
