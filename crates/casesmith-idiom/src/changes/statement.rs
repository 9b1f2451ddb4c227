//! Another scope around a statement, another clause in it, other statements beside it.

use super::Edits;
use crate::draft::Draft;
use crate::edit::Edit;
use crate::slot;
use crate::tree::{IMPORTS, Node};

pub fn target(draft: &mut Draft) -> Edits {
    let old = draft.pick(|node| node.is_named() && slot::is_target(node) && node.field() != "name")?;
    let is_assigned = old.is_the("left", "assignment") && old.parent().child("type").is_none();
    let section = if is_assigned && draft.source.flip(0.6) { "assignments" } else { "targets" };
    Some(vec![Edit::replace(old, draft.phrase(section, old.text()))])
}

/// Puts a statement, or it and all after it, or the whole module's code, in a function, a class or a block.
pub fn enclose(draft: &mut Draft) -> Edits {
    let extent = draft.source.weighted(&[3, 2, 3]);
    let first = match extent {
        0 => draft.tree.root().parts().find(|statement| !statement.is(IMPORTS))?,
        _ => draft.pick_statement(|_| true)?,
    };
    let last = if extent == 2 { first } else { first.parent().parts().last()? };
    let range = first.start()..last.end();
    let body = draft.tree.text()[range.clone()].replace(&format!("\n{}", first.margin()), "\n");
    let section =
        if draft.setting.runs || draft.source.flip(0.5) { "scopes" } else { "scopes that do not run" };
    let enclosed = draft.phrase(section, &body);
    Some(vec![Edit::new(range, crate::edit::indented(&enclosed, first.margin()))])
}

/// Puts a body in the place of its function, class or block. Parameters become variables.
pub fn hoist(draft: &mut Draft) -> Edits {
    let block = draft.pick(|node| node.is(&["block"]) && node.begins_its_line())?;
    let outer = Some(block.statement()).filter(|outer| outer.begins_its_line())?;
    let parameters = block.parent().child("parameters").into_iter().flat_map(Node::descendants);
    let mut lines = String::new();
    for name in parameters.filter(|node| node.is(&["identifier"]) && slot::is_parameter(*node)) {
        lines += &draft.fill("$r = $v\n", name.text());
    }
    // Outside its function, a result is printed.
    let leaves_a_function = block.parent().is(&["function_definition"]);
    for line in block.dedented().lines() {
        let (margin, code) = line.split_at(line.len() - line.trim_start().len());
        match code.strip_prefix("return").filter(|_| leaves_a_function) {
            Some(result) => lines.extend([margin, "print(", result.trim(), ")\n"]),
            None => lines.extend([line, "\n"]),
        }
    }
    Some(vec![Edit::restate(outer, lines.trim_end())])
}

pub fn clause(draft: &mut Draft) -> Edits {
    let section_for = |node: Node| match node.kind() {
        "for_statement" | "while_statement" if node.child("alternative").is_none() => Some("loop clauses"),
        "if_statement" => Some("if clauses"),
        "try_statement" => Some("try clauses"),
        "with_statement" => Some("with items"),
        _ => None,
    };
    let statement = draft.pick_statement(|node| section_for(node).is_some())?;
    let added = draft.phrase(section_for(statement)?, "");
    let last = statement.parts().last()?;
    Some(vec![if let Some(item) = statement.parts().find(|part| part.is(&["with_clause"])) {
        Edit::insert(item.parts().last()?.end(), format!(", {added}"))
    } else if last.is(&["else_clause", "finally_clause"]) {
        Edit::before(last, &added)
    } else {
        Edit::after(statement, &added)
    }])
}

/// One more statement, which mostly reads, changes or ends something that the idiom has.
pub fn neighbour(draft: &mut Draft) -> Edits {
    let statement = draft.pick_statement(|_| true)?;
    let section = match draft.source.weighted(&[6, 2, 1]) {
        1 if statement.inside(&["for_statement", "while_statement"]).is_some() => "statements in a loop",
        1 | 2 if statement.inside(&["function_definition"]).is_some() => "statements in a function",
        2 if !draft.setting.runs => "declarations",
        _ => "simple statements",
    };
    let added = draft.phrase(section, "");
    Some(vec![if draft.source.flip(0.35) {
        Edit::before(statement, &added)
    } else {
        Edit::after(statement, &added)
    }])
}

/// Repeats a statement, drops it, or swaps it with the next.
pub fn rearrange(draft: &mut Draft) -> Edits {
    let statement = draft.pick_statement(|_| true)?;
    let next = statement.parent().parts().find(|other| other.start() > statement.start());
    Some(match (draft.source.weighted(&[8, 6, 4, 1]), next) {
        (0, _) => vec![Edit::after(statement, &statement.dedented())],
        (1, Some(next)) => vec![Edit::new(statement.start()..next.start(), "")],
        (2, Some(next)) => vec![Edit::replace(statement, next.text()), Edit::replace(next, statement.text())],
        (3, _) if statement.text().len() < 60 => {
            let copies = (0..draft.source.between(3, 60)).map(|number| numbered(statement, number));
            vec![Edit::after(statement, &copies.collect::<Vec<_>>().join("\n"))]
        }
        _ => vec![Edit::replace(statement, *draft.source.pick(&["pass", "..."]))],
    })
}

/// A copy that binds a name of its own.
fn numbered(statement: Node, number: usize) -> String {
    let name = statement.descendants().find(|&node| crate::names::is_binding(node));
    let (head, tail) = statement.text().split_at(name.map_or(0, |name| name.end() - statement.start()));
    let suffix = name.map(|_| number.to_string()).unwrap_or_default();
    format!("{head}{suffix}{tail}").replace(&format!("\n{}", statement.margin()), "\n")
}

pub fn asynchronous(draft: &mut Draft) -> Edits {
    let kinds = ["for_statement", "with_statement", "function_definition", "for_in_clause", "except_clause"];
    let node = draft.pick_kind(&kinds)?;
    let keyword = node.children().next()?;
    Some(match keyword.kind() {
        "async" => vec![Edit::new(keyword.start()..keyword.end() + 1, "")],
        "except" => {
            let handlers = node.parent().parts().filter(|part| part.is(&["except_clause"]));
            handlers.map(|handler| Edit::insert(handler.start() + "except".len(), "*")).collect()
        }
        _ => vec![Edit::insert(node.start(), "async ")],
    })
}
