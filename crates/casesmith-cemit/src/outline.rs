//! The names that a source and its own headers define, and that its IR no longer shows.

use std::collections::{BTreeMap, BTreeSet};

use tree_sitter::{Node, Parser};

#[derive(Debug, Default)]
pub struct Outline {
    /// Those still defined at its end, each with whether it takes arguments.
    pub macros: BTreeMap<String, bool>,
    /// Typedef names, tags and enumerators at file scope.
    pub types: BTreeSet<String>,
    /// The functions that are only ever declared `inline`, for which C emits no code.
    pub inline_functions: BTreeSet<String>,
    /// The functions that it declares so that, if it has an `inline` definition of one, it emits the code.
    pub external_functions: BTreeSet<String>,
    /// The functions and variables that its code declares or uses.
    pub identifiers: BTreeSet<String>,
}

impl Outline {
    /// From what `clang -E -dD` prints. What comes from the system's headers is left out.
    pub fn of(preprocessed: &str) -> Self {
        let (mut outline, mut code, mut is_users) = (Self::default(), String::new(), false);
        for line in preprocessed.lines() {
            if let Some((start, flags)) = line.strip_prefix("# ").and_then(|marker| marker.rsplit_once('"')) {
                is_users = !flags.contains('3') && !start.contains(" \"<");
            } else if let Some(name) = line.strip_prefix("#undef ") {
                outline.macros.remove(name.trim());
            } else if let Some(definition) = line.strip_prefix("#define ").filter(|_| is_users) {
                let (name, rest) =
                    definition.split_at(definition.find([' ', '(']).unwrap_or(definition.len()));
                outline.macros.insert(name.to_owned(), rest.starts_with('('));
            } else if is_users && !line.starts_with('#') {
                code.extend([line, "\n"]);
            }
        }
        let mut parser = Parser::new();
        if parser.set_language(&tree_sitter_c::LANGUAGE.into()).is_ok()
            && let Some(tree) = parser.parse(&code, None)
        {
            let mut pending = vec![(tree.root_node(), false)];
            while let Some((node, is_in_function)) = pending.pop() {
                outline.note(node, is_in_function, &code);
                let is_inside = is_in_function || node.kind() == "compound_statement";
                pending.extend(node.named_children(&mut node.walk()).map(|child| (child, is_inside)));
            }
        }
        outline.inline_functions.retain(|name| !outline.external_functions.contains(name));
        outline
    }

    fn note(&mut self, node: Node, is_in_function: bool, code: &str) {
        let text = |node: Node| code[node.byte_range()].to_owned();
        let declared = || {
            node.children_by_field_name("declarator", &mut node.walk())
                .map(name_in)
                .map(text)
                .collect::<Vec<_>>()
        };
        let has = |words: &[&str]| {
            node.children(&mut node.walk()).any(|child| words.contains(&&code[child.byte_range()]))
        };
        match node.kind() {
            "identifier" => _ = self.identifiers.insert(text(node)),
            _ if is_in_function => {}
            "type_definition" => self.types.extend(declared()),
            "enumerator" => self.types.extend(node.child_by_field_name("name").map(text)),
            "struct_specifier" | "union_specifier" | "enum_specifier"
                if node.child_by_field_name("body").is_some() =>
            {
                self.types.extend(node.child_by_field_name("name").map(text));
            }
            "function_definition" | "declaration" if !has(&["static"]) => {
                let is_inline = has(&["inline", "__inline", "__inline__"]) && !has(&["extern"]);
                if is_inline { &mut self.inline_functions } else { &mut self.external_functions }
                    .extend(declared());
            }
            _ => {}
        }
    }
}

/// The name at the heart of a declarator.
fn name_in(declarator: Node) -> Node {
    let inner = |node: &Node<'_>| node.kind().ends_with("declarator");
    let mut node = declarator;
    while inner(&node)
        && let Some(next) = node.child_by_field_name("declarator").or_else(|| node.named_child(0))
    {
        node = next;
    }
    node
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_what_the_user_defines_at_file_scope() {
        let outline = Outline::of(
            "# 1 \"<built-in>\" 1\n#define linux 1\n# 1 \"/usr/include/a.h\" 1 3\ntypedef int theirs;\n# 2 \"a.c\" 2\n\
             #define SUM(a,b) a + b\n#define ONE (1)\n#define GONE\n#undef GONE\n\
             typedef struct node { int x; } node_t; enum { RED = 1, GREEN };
             typedef int (*compare)(int a); typedef char line[8], bool;
             inline int *twice(int n) { struct local { int y; }; return 0; }
             inline int asked(void) { return 1; } extern int asked(void);
             static inline int thrice(int n) { return 3 * n; }",
        );
        assert_eq!(outline.macros, [("ONE".to_owned(), false), ("SUM".to_owned(), true)].into());
        assert_eq!(
            Vec::from_iter(outline.types),
            ["GREEN", "RED", "bool", "compare", "line", "node", "node_t"]
        );
        assert_eq!(Vec::from_iter(outline.inline_functions), ["twice"]);
    }
}
