//! Gives `yield`, `await`, `return` and `break` the function or loop that they need.

use crate::edit::{Edit, apply, indented};
use crate::tree::{FUNCTIONS, IMPORTS, Node, SCOPES, Tree};

/// A loop, a function, and its `async`.
const MOST_MENDS: usize = 3;

pub fn mended(mut tree: Tree) -> Tree {
    for _ in 0..MOST_MENDS {
        let Some(edit) = tree.nodes().find_map(|node| mend(&tree, node)) else { break };
        tree = Tree::parse(apply(tree.text(), vec![edit], &(0..0)).0);
    }
    tree
}

fn mend(tree: &Tree, node: Node) -> Option<Edit> {
    let is_async = node.kind() == "await" || (node.kind() == "async" && !node.parent().is(FUNCTIONS));
    if is_async || node.is(&["yield", "return_statement"]) {
        return match node.inside(FUNCTIONS) {
            None => enclose_all(tree, "def main():"),
            Some(function) if is_async && function.text().starts_with("def") => {
                Some(Edit::insert(function.start(), "async "))
            }
            Some(_) => None,
        };
    }
    let is_loop = |outer: Node| outer.is(&["for_statement", "while_statement"]);
    let is_stray = node.is(&["break_statement", "continue_statement"])
        && !node.ancestors().any(is_loop)
        && node.inside(SCOPES).is_none();
    is_stray.then(|| enclose_all(tree, "for _ in range(2):"))?
}

/// Puts all that follows the imports under a header.
fn enclose_all(tree: &Tree, header: &str) -> Option<Edit> {
    let first = tree.root().parts().find(|statement| !statement.is(IMPORTS))?;
    let body = tree.text()[first.start()..].trim_end();
    let block = indented(&format!("{header}\n{body}"), "    ");
    Some(Edit::new(first.start()..tree.text().len(), block + "\n"))
}
