//! Moves a set-up that several tests share into a function of its own.

use std::collections::BTreeMap;

use casesmith_cmodel::tokens;

use crate::case::{Case, Script};

const FEWEST_LINES: usize = 3;
const FEWEST_USERS: usize = 3;

/// The first statements of a set-up, which make one object from nothing but literals.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Opening {
    statements: Vec<String>,
    /// Of the object's variable.
    declaration: String,
    name: String,
    /// The test declares it, and the statements take its address.
    is_callers: bool,
}

#[derive(Default)]
pub struct Helpers {
    /// Each with its function's name.
    all: Vec<(Opening, String)>,
}

/// What comes before the `=` of a declaration, and the name in that.
fn declared(statement: &str) -> Option<(&str, &str)> {
    let (left, _) =
        statement.split_once(" = ").filter(|(left, _)| left.contains(' ') && !left.contains('('))?;
    Some((left, tokens::split(left.split('[').next()?).filter(|it| tokens::is_identifier(it)).last()?))
}

impl Opening {
    /// The longest first.
    fn all_of(script: &Script) -> Vec<Self> {
        let inputs: Vec<_> = script.inputs.iter().filter_map(|statement| declared(statement)).collect();
        let foreign = |statement: &str| {
            inputs.iter().filter(|input| tokens::mentions(statement, input.1)).copied().collect::<Vec<_>>()
        };
        let (mut subject, mut found) = (None, Vec::new());
        for (index, statement) in script.set_up.iter().enumerate() {
            let (own, used) =
                (declared(statement).filter(|_| !statement.starts_with("static ")), foreign(statement));
            match (subject, own, &used[..]) {
                (_, None, []) => {}
                (None, Some(own), []) if own.0.contains('*') => subject = Some((own, false)),
                (None, None, [input]) if !input.0.contains(['*', '[']) => subject = Some((*input, true)),
                (Some((known, true)), None, [input]) if known == *input => {}
                _ => break,
            }
            let statements = &script.set_up[..=index];
            let lines: usize = statements.iter().map(|statement| statement.lines().count()).sum();
            let Some(((declaration, name), is_callers)) = subject else { continue };
            let by_address = |it: &String| {
                it.matches(&format!("&{name}")).count()
                    == tokens::split(it).filter(|token| *token == name).count()
            };
            if lines >= FEWEST_LINES
                && !statement.starts_with("static ")
                && (!is_callers || statements.iter().all(by_address))
            {
                let (declaration, name) = (declaration.to_owned(), name.to_owned());
                found.insert(0, Self { statements: statements.to_vec(), declaration, name, is_callers });
            }
        }
        found
    }

    /// Such as `array_after_append`.
    fn wish(&self) -> String {
        let last = self.statements.last().and_then(|statement| statement.lines().last()).unwrap_or_default();
        let callee = last.split('(').next().unwrap_or_default().trim();
        format!("{}_after_{}", self.name, callee.rsplit([' ', '*']).next().unwrap_or_default())
    }
}

impl Helpers {
    pub fn of<'a>(cases: impl Iterator<Item = &'a Case>, is_taken: impl Fn(&str) -> bool) -> Self {
        let passing = cases.filter(|case| case.error.is_none());
        let mut waiting: Vec<_> = passing.map(|case| Opening::all_of(&case.script)).collect();
        let mut helpers = Self::default();
        loop {
            let mut users = BTreeMap::<&Opening, usize>::new();
            waiting.iter().flatten().for_each(|opening| *users.entry(opening).or_default() += 1);
            let shared = users.into_iter().filter(|(_, users)| *users >= FEWEST_USERS);
            let Some(best) =
                shared.max_by_key(|(opening, _)| opening.statements.len()).map(|it| it.0.clone())
            else {
                return helpers;
            };
            waiting.retain(|openings| !openings.contains(&best));
            let name = tokens::unused(&best.wish(), |name| {
                is_taken(name) || helpers.all.iter().any(|known| known.1 == name)
            });
            helpers.all.push((best, name));
        }
    }

    /// The case with a call in place of what a helper does, if one does.
    pub fn shorten(&self, case: &Case) -> Option<Case> {
        let openings = if self.all.is_empty() { Vec::new() } else { Opening::all_of(&case.script) };
        let (opening, helper) = self.all.iter().find(|known| openings.contains(&known.0))?;
        let call = if opening.is_callers {
            format!("{helper}(&{});", opening.name)
        } else {
            format!("{} = {helper}();", opening.declaration)
        };
        let mut case = case.clone();
        case.script.set_up.splice(..opening.statements.len(), [call]);
        Some(case)
    }

    pub fn definitions(&self) -> impl Iterator<Item = String> {
        self.all.iter().map(|(Opening { statements, declaration, name, is_callers }, helper)| {
            let kind = declaration.strip_suffix(name.as_str()).unwrap_or(declaration);
            let mut body = statements.join("\n").replace('\n', "\n    ");
            if *is_callers {
                body = body.replace(&format!("&{name}"), name);
                return format!("static void {helper}({kind}*{name})\n{{\n    {body}\n}}\n");
            }
            format!("static {kind}{helper}(void)\n{{\n    {body}\n    return {name};\n}}\n")
        })
    }
}
