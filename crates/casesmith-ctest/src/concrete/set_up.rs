//! Makes the calls of a set-up read as a person would write them: nested, and in loops.

use casesmith_cmodel::{literal, tokens};

/// So many calls that differ only in their literals become a loop.
const FEWEST_IN_A_LOOP: usize = 4;

pub struct Statement {
    /// The declaration of the variable that takes the result, and its name.
    pub variable: Option<(String, String)>,
    pub call: String,
}

impl Statement {
    pub fn text(&self) -> String {
        match &self.variable {
            Some((declaration, _)) => format!("{declaration} = {};", self.call),
            None => format!("{};", self.call),
        }
    }
}

/// Puts a call in the place of its variable, where only the next statement uses that, and once. The last of the
/// statements is the call under test, and `later` is the rest of the test.
pub fn nested(statements: Vec<Statement>, later: &str, may_enter_last: bool) -> Vec<Statement> {
    let count = |text: &str, name: &str| tokens::split(text).filter(|token| *token == name).count();
    let (mut done, mut later): (Vec<Statement>, _) = (Vec::new(), later.to_owned());
    let mut has_inner = !may_enter_last;
    for statement in statements.into_iter().rev() {
        // C may evaluate two arguments in either order, so a call gets one inner call at most.
        if let (Some((_, name)), Some(next), false) = (&statement.variable, done.last_mut(), has_inner)
            && count(&next.call, name) == 1
            && !tokens::mentions(&later, name)
            && next.call.len() + statement.call.len() < 80
        {
            next.call = tokens::rename(&next.call, &[(name.clone(), statement.call)].into());
            has_inner = true;
            continue;
        }
        if let Some(next) = done.last() {
            later.extend([" ", &next.call]);
            has_inner = false;
        }
        done.push(statement);
    }
    done.reverse();
    done
}

/// `unused` gives a free name for a local.
pub fn folded(statements: &[Statement], unused: impl Fn(&str) -> String) -> Vec<String> {
    let form = |statement: &Statement| {
        statement.variable.is_none().then(|| tokens::without_literals(&statement.call))
    };
    let runs = statements.chunk_by(|left, right| form(left).is_some() && form(left) == form(right));
    let mut tables = 0;
    let mut lines = Vec::new();
    for mut run in runs {
        while let [first, others @ ..] = run {
            let mut lengths = (FEWEST_IN_A_LOOP..=run.len()).rev();
            let name = unused(&if tables == 0 { "words".into() } else { format!("words{}", tables + 1) });
            let found =
                lengths.find_map(|length| Some((as_loop(&run[..length], &unused("i"), &name)?, length)));
            run = found.as_ref().map_or(others, |(_, length)| &run[*length..]);
            tables += found.as_ref().map_or(0, |(lines, _)| lines.len() - 1);
            lines.extend(found.map_or_else(|| vec![first.text()], |(lines, _)| lines));
        }
    }
    lines
}

/// Numbers that count up become the counter, and strings come from a table.
fn as_loop(run: &[Statement], counter: &str, table: &str) -> Option<Vec<String>> {
    let rows: Vec<Vec<&str>> = run.iter().map(|statement| tokens::split(&statement.call).collect()).collect();
    let (mut lines, mut body) = (Vec::new(), String::new());
    rows.iter().all(|row| row.len() == rows[0].len()).then_some(())?;
    for (position, &first) in rows[0].iter().enumerate() {
        let column: Vec<_> = rows.iter().map(|row| row[position].to_owned()).collect();
        let start = first.strip_suffix('f').unwrap_or(first).parse::<f64>().ok();
        let counts_up = |start: &f64| {
            let number = |text: &String| text.trim_end_matches('f').parse::<f64>().ok();
            (0..).zip(&column).all(|(index, text)| number(text) == Some(start + f64::from(index)))
        };
        if column.iter().all(|token| token == first) {
            body.push_str(first);
        } else if start.as_ref().is_some_and(counts_up) && rows[0][position - 1] != "-" {
            let value = if first == "0" { counter.into() } else { format!("{counter} + {first}") };
            body.push_str(&value);
        } else if column.iter().all(|token| token.starts_with('"')) && lines.is_empty() {
            lines.push(format!(
                "static const char *const {table}[] = {{{}}};",
                literal::wrapped(&column, "    ")
            ));
            body.extend([table, "[", counter, "]"]);
        } else {
            return None;
        }
    }
    lines.push(format!("for (int {counter} = 0; {counter} < {}; {counter}++)\n    {body};", run.len()));
    Some(lines)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statement(name: &str, call: &str) -> Statement {
        Statement {
            variable: (!name.is_empty()).then(|| (format!("box *{name}"), name.into())),
            call: call.into(),
        }
    }

    #[test]
    fn items_go_into_their_calls_and_the_calls_into_a_loop() {
        let mut all = vec![statement("list", "list_new()")];
        for (number, key) in (1..).zip(["a", "b", "c", "d"]) {
            all.push(statement(key, &format!("item({number})")));
            all.push(statement("", &format!("put(list, \"{key}\", {key})")));
        }
        all.push(statement("", "size(list)"));
        let expected = [
            "box *list = list_new();",
            r#"static const char *const words[] = {"a", "b", "c", "d"};"#,
            "for (int i = 0; i < 4; i++)\n    put(list, words[i], item(i + 1));",
            "size(list);",
        ];
        assert_eq!(folded(&nested(all, "", true), str::to_owned), expected);
    }

    #[test]
    fn a_variable_stays_if_the_test_names_it_again_or_the_order_would_be_lost() {
        let all = || vec![statement("a", "first()"), statement("b", "second()"), statement("", "f(a, b)")];
        let calls = |later| nested(all(), later, true).into_iter().map(|it| it.call).collect::<Vec<_>>();
        assert_eq!(calls(""), ["first()", "f(a, second())"]);
        assert_eq!(calls("free(b);"), ["first()", "second()", "f(a, b)"]);
    }
}
