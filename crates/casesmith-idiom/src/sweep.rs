//! Each hole of an idiom with each awkward form in turn. Chance would take five times as many tries to do that.

use casesmith_choice::Source;

use crate::draft::{Draft, put};
use crate::tree::{Node, Tree};
use crate::{Change, Idiom, Part, Setting, Variation, edit, mend, phrases, slot, stage};

const MOST_HOLES: usize = 10;

/// The variation at this step, or `None` once all have been made.
pub fn sweep(idiom: Idiom, step: usize, setting: Setting, source: &mut Source) -> Option<Variation> {
    let tree = Tree::parse(idiom.text.to_owned());
    let focus = tree.statement_at(idiom.line);
    let is_open = |node: &Node| {
        focus.contains(&node.start())
            && slot::is_hole(*node)
            && !slot::is_callee(*node)
            && !node.parent().is(&["expression_statement"])
    };
    let mut holes: Vec<Node> = Vec::new();
    for hole in tree.nodes().filter(is_open) {
        if holes.len() < MOST_HOLES && holes.iter().all(|known| known.text() != hole.text()) {
            holes.push(hole);
        }
    }
    let form = phrases::section("forms to sweep").get(step.checked_div(holes.len())?)?;
    let old = holes[step % holes.len()].text();
    let new = Draft::new(&tree, focus.clone(), "", setting, source).fill(form, old);
    // Many idioms say a thing twice.
    let edits = tree.nodes().filter(|node| is_open(node) && node.text() == old).map(|node| put(node, &new));
    let changed = Tree::parse(edit::apply(tree.text(), edits.collect(), &focus).0);
    let change = Change { name: "loose expression", part: Some(Part { way: "hole", text: old.into() }) };
    Some(Variation { text: stage::complete(mend::mended(changed), setting, source), changes: vec![change] })
}
