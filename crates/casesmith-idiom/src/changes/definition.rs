//! Other parameters, decorators, bases and annotations.

use super::{Edits, add_item, drop_item};
use crate::draft::Draft;
use crate::edit::Edit;
use crate::slot;
use crate::tree::Node;

pub fn parameter(draft: &mut Draft) -> Edits {
    let function = draft.pick_kind(&["function_definition", "lambda"])?;
    let Some(list) = function.child("parameters") else {
        return Some(vec![Edit::insert(function.start() + "lambda".len(), draft.fill(" $f=$e", ""))]);
    };
    let is_first = draft.source.flip(0.3);
    let is_annotated = function.is(&["function_definition"]) && draft.source.flip(0.4);
    Some(vec![match (draft.source.weighted(&[5, 2, 2, 1]), list.parts().last()) {
        (1, Some(tail)) if tail.is(&["identifier", "typed_parameter"]) => {
            Edit::insert(tail.end(), draft.fill("=$v", ""))
        }
        (2, Some(_)) if list.is(&["parameters"]) => drop_item(draft.choose(list.parts())?),
        (3, Some(_)) => Edit::insert(draft.choose(list.parts())?.start(), *draft.source.pick(&["*, ", "*"])),
        _ if is_first => add_item(list, &draft.phrase("first parameters", ""), true),
        _ => add_item(
            list,
            &draft.phrase(if is_annotated { "annotated parameters" } else { "parameters" }, ""),
            false,
        ),
    }])
}

pub fn decorator(draft: &mut Draft) -> Edits {
    let definition = draft.pick_kind(&["function_definition", "class_definition"])?;
    let section = if definition.is(&["class_definition"]) { "class decorators" } else { "decorators" };
    let decorator = draft.phrase(section, "");
    Some(vec![Edit::before(definition, &format!("@{decorator}"))])
}

/// Another base, or a subclass.
pub fn base(draft: &mut Draft) -> Edits {
    let class = draft.pick_kind(&["class_definition"])?;
    let (name, bases) = (class.child("name")?, class.child("superclasses"));
    if draft.source.flip(0.35) {
        let inherited = bases.and_then(|bases| draft.choose(bases.parts())).map_or("object", Node::text);
        let header = &draft.tree.text()[class.statement().start()..class.start()];
        let listed = draft.phrase("bases of a subclass", name.text()).replace("BASE", inherited);
        let body =
            class.child("body").filter(|_| draft.source.flip(0.5)).map_or("pass".into(), Node::dedented);
        let subclass = draft.fill(&format!("class Sub{}(BASES):\n    $b", name.text()), &body);
        let header = header.replace(&format!("\n{}", class.margin()), "\n");
        return Some(vec![Edit::after(
            class.statement(),
            &(header + &subclass.replacen("BASES", &listed, 1)),
        )]);
    }
    let base = draft.phrase("bases", name.text());
    Some(vec![match bases {
        Some(bases) => add_item(bases, &base, !base.contains('=') && draft.source.flip(0.5)),
        None => Edit::insert(class.child("type_parameters").unwrap_or(name).end(), format!("({base})")),
    }])
}

/// Another type, or one where there was none.
pub fn annotation(draft: &mut Draft) -> Edits {
    let is_bare = |node: Node| match node.kind() {
        "identifier" if node.is_the("left", "assignment") => node.parent().child("type").is_none(),
        "identifier" => node.parent().is(&["parameters"]) && slot::is_parameter(node),
        "parameters" => node.parent().child("return_type").is_none(),
        _ => false,
    };
    let node = draft.pick_by(|node| if node.is(&["type"]) { 4 } else { is_bare(node).into() })?;
    if node.is(&["type"]) {
        let section = if draft.source.flip(0.7) { "types around a type" } else { "types" };
        return Some(vec![Edit::replace(node, draft.phrase(section, node.text()))]);
    }
    let phrase = if node.is(&["parameters"]) { " -> $t" } else { ": $t" };
    Some(vec![Edit::insert(node.end(), draft.fill(phrase, ""))])
}
