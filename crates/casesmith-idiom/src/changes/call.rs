//! More keywords, other ways to pass an argument, and a like function.

use super::{Edits, add_item, drop_item};
use crate::draft::Draft;
use crate::edit::Edit;
use crate::phrases;
use crate::slot::Binding;
use crate::tree::Node;

/// The parameters of the builtin or method that takes these arguments. Each may have `=` and values.
fn parameters(arguments: Node) -> Vec<&'static str> {
    let callee =
        arguments.parent().child("function").map(|callee| callee.child("attribute").unwrap_or(callee));
    let known = callee.and_then(|callee| phrases::entry("signatures", callee.text()));
    known.map(|known| known.split(' ').collect()).unwrap_or_default()
}

fn is_call(node: Node) -> bool {
    node.is_the("arguments", "call")
}

/// `print` is mostly there to show a result, and is seldom the idiom.
fn pick_call<'t>(draft: &mut Draft<'t, '_>) -> Option<Node<'t>> {
    draft.pick_by(|node| {
        if !is_call(node) {
            0
        } else if node.parent().text().starts_with("print(") {
            1
        } else {
            6
        }
    })
}

fn add_argument(arguments: Node, argument: &str, is_first: bool) -> Edit {
    if arguments.is(&["generator_expression"]) {
        return Edit::replace(arguments, format!("({}, {argument})", arguments.text()));
    }
    add_item(arguments, argument, is_first)
}

pub fn keyword(draft: &mut Draft) -> Edits {
    let arguments = pick_call(draft)?;
    let given = arguments.parts().filter(|part| !part.is(&["keyword_argument"])).count();
    let given = if arguments.is(&["argument_list"]) { given } else { 1 };
    let optional = parameters(arguments).into_iter().skip(given).filter_map(|known| known.split_once('='));
    let known = draft.choose(optional.filter(|(name, _)| !arguments.text().contains(&format!("{name}="))));
    let argument = match known.filter(|_| draft.source.flip(0.85)) {
        Some((name, values)) => {
            let value = draft.choose(values.split('|'))?;
            let value = match draft.source.weighted(&[6, 1, 2]) {
                0 => draft.fill(value, ""),
                1 => draft.expression(),
                _ => {
                    let variable = draft.variable();
                    draft.phrase("other expressions", variable)
                }
            };
            let value = Binding::Lambda.fit(&value);
            if draft.source.flip(0.2) { value } else { format!("{name}={value}") }
        }
        None => draft.phrase("keywords", ""),
    };
    Some(vec![add_argument(arguments, &argument, false)])
}

pub fn argument(draft: &mut Draft) -> Edits {
    let arguments = pick_call(draft)?;
    let some = draft.choose(arguments.parts().enumerate()).filter(|_| arguments.is(&["argument_list"]));
    let named = some.and_then(|(_, argument)| argument.child("name").zip(argument.child("value")));
    let named = named.filter(|_| some.is_some_and(|(_, argument)| argument.is(&["keyword_argument"])));
    let edit = match (draft.source.weighted(&[3, 3, 4, 2, 1, 1]), some, named) {
        (1, Some((_, argument)), Some((name, value))) => {
            Edit::replace(argument, format!("**{{\"{}\": {}}}", name.text(), value.text()))
        }
        (1, Some((_, argument)), None) => Edit::replace(argument, draft.phrase("starred", argument.text())),
        (2, Some((_, argument)), Some((_, value))) => Edit::replace(argument, value.text()),
        (2, Some((place, _)), None) => return by_name(draft, arguments, place),
        (3, Some((_, argument)), _) => drop_item(argument),
        (4, Some(_), _) => Edit::insert(arguments.parts().last()?.end(), ","),
        (5, Some((_, one)), _) => {
            let other = draft.choose(arguments.parts())?;
            return Some(vec![Edit::replace(one, other.text()), Edit::replace(other, one.text())]);
        }
        _ => {
            let is_first = arguments.text().contains('=') || draft.source.flip(0.3);
            add_argument(arguments, &draft.phrase("items", ""), is_first)
        }
    };
    Some(vec![edit])
}

/// Passes the arguments from `first` on by name, now and then in the reverse order.
fn by_name(draft: &mut Draft, arguments: Node, first: usize) -> Edits {
    let known = parameters(arguments);
    let names = known.iter().filter_map(|known| known.split('=').next()).chain(["value", "other", "default"]);
    let spell = |(argument, name): (Node, &str)| {
        let is_plain = !argument.is(&["keyword_argument", "list_splat", "dictionary_splat"]);
        if is_plain { format!("{name}={}", argument.text()) } else { argument.text().to_owned() }
    };
    let mut spelled: Vec<String> = arguments.parts().zip(names).skip(first).map(spell).collect();
    if draft.source.flip(0.3) {
        spelled.reverse();
    }
    let range = arguments.parts().nth(first)?.start()..arguments.parts().last()?.end();
    Some(vec![Edit::new(range, spelled.join(", "))])
}

/// A function, method or type that is used in the same way.
pub fn kin(draft: &mut Draft) -> Edits {
    let old =
        draft.pick(|node| node.is(&["identifier"]) && phrases::group_of("kin", node.text()).is_some())?;
    let new = draft.choose(phrases::group_of("kin", old.text())?)?;
    let is_everywhere = draft.source.flip(0.5);
    let is_twin = |node: &Node| is_everywhere && node.is(&["identifier"]) && node.text() == old.text();
    Some(
        draft
            .tree
            .nodes()
            .filter(|node| *node == old || is_twin(node))
            .map(|node| Edit::replace(node, new))
            .collect(),
    )
}
