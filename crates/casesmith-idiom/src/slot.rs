//! Where an expression stands, and what may stand there without parentheses.
//!
//! A fix that moves an expression goes wrong when that had none, so none is written that is not needed.

use crate::tree::{Node, Tree};

pub const LITERALS: &[&str] = &["integer", "float", "string", "concatenated_string", "true", "false", "none"];
pub const DISPLAYS: &[&str] = &["list", "tuple", "set", "dictionary"];
pub const COMPREHENSIONS: &[&str] =
    &["list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression"];
const OTHER_PRIMARIES: &[&str] =
    &["identifier", "attribute", "subscript", "call", "parenthesized_expression", "ellipsis"];

/// From the tightest to the loosest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    /// Any primary but a whole number, which a dot cannot follow.
    Object,
    Primary,
    Arithmetic,
    Negation,
    Disjunction,
    Conditional,
    Lambda,
    Walrus,
    Tuple,
    Yield,
}

impl Binding {
    /// `None` if it is no expression.
    pub fn of_node(node: Node) -> Option<Self> {
        Some(match node.kind() {
            _ if !node.is_named() => return None,
            "integer" => Self::Primary,
            "binary_operator" | "unary_operator" | "await" => Self::Arithmetic,
            "comparison_operator" | "not_operator" => Self::Negation,
            "boolean_operator" => Self::Disjunction,
            "conditional_expression" => Self::Conditional,
            "lambda" => Self::Lambda,
            "named_expression" => Self::Walrus,
            "expression_list" => Self::Tuple,
            "yield" => Self::Yield,
            _ if [LITERALS, DISPLAYS, COMPREHENSIONS, OTHER_PRIMARIES].iter().any(|kinds| node.is(kinds)) => {
                Self::Object
            }
            _ => return None,
        })
    }

    fn of_text(text: &str) -> Self {
        if text.starts_with(char::is_alphabetic) && text.chars().all(char::is_alphanumeric) && text != "yield"
        {
            return Self::Object;
        }
        let tree = Tree::parse(format!("({text})"));
        let whole = tree.nodes().find(|node| node.is(&["parenthesized_expression", "tuple"]));
        let inner = whole.filter(|whole| whole.kind() != "tuple").and_then(|whole| whole.parts().next());
        inner.and_then(Self::of_node).unwrap_or(Self::Tuple)
    }

    /// `text`, in parentheses if it binds more loosely than this.
    pub fn fit(self, text: &str) -> String {
        let own = Self::of_text(text);
        let fits = own <= self && (own != Self::Walrus || self == Self::Walrus);
        if fits { text.to_owned() } else { format!("({text})") }
    }

    /// The loosest that may take the place of `node`.
    pub fn allowed_at(node: Node) -> Self {
        let parent = node.parent();
        match (parent.kind(), node.field()) {
            (
                "expression_statement" | "assignment" | "augmented_assignment" | "parenthesized_expression",
                _,
            ) => Self::Yield,
            ("return_statement" | "for_statement", _) | ("subscript", "subscript") => Self::Tuple,
            (
                "if_statement" | "elif_clause" | "while_statement" | "match_statement" | "argument_list"
                | "list" | "set" | "tuple" | "decorator",
                _,
            )
            | ("list_comprehension" | "set_comprehension" | "generator_expression", "body") => Self::Walrus,
            ("conditional_expression", _) if node.end() == parent.end() => Self::Lambda,
            ("conditional_expression" | "for_in_clause" | "if_clause", _) => Self::Disjunction,
            ("interpolation" | "format_expression", _) => Self::Conditional,
            ("boolean_operator" | "not_operator", _) => Self::Negation,
            ("comparison_operator" | "list_splat" | "dictionary_splat", _) => Self::Arithmetic,
            ("binary_operator" | "unary_operator" | "await", _) => Self::Primary,
            ("attribute" | "call" | "subscript", _) => Self::Object,
            _ => Self::Lambda,
        }
    }
}

/// Whether it is assigned to or deleted.
pub fn is_target(mut node: Node) -> bool {
    const GROUPS: &[&str] = &["pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"];
    const GROUPS_AS_VALUES: &[&str] = &["tuple", "list", "expression_list", "parenthesized_expression"];
    while node.parent().is(GROUPS) || node.parent().is(GROUPS_AS_VALUES) {
        node = node.parent();
    }
    matches!(
        (node.parent().kind(), node.field()),
        ("assignment" | "augmented_assignment" | "for_statement" | "for_in_clause", "left")
            | ("named_expression", "name")
            | ("except_clause", "alias")
            | ("as_pattern_target" | "delete_statement", _)
    )
}

/// Whether an identifier declares a parameter.
pub fn is_parameter(node: Node) -> bool {
    let holder =
        node.ancestors().find(|holder| !holder.is(&["list_splat_pattern", "dictionary_splat_pattern"]));
    holder.is_some_and(|holder| {
        holder.is(&["parameters", "lambda_parameters", "typed_parameter"])
            || (node.field() == "name" && holder.is(&["default_parameter", "typed_default_parameter"]))
    })
}

/// Whether it is an expression whose value is taken, so that any other could stand there.
pub fn is_hole(node: Node) -> bool {
    const NOT_VALUES: &[&str] =
        &["dotted_name", "aliased_import", "global_statement", "nonlocal_statement", "concatenated_string"];
    Binding::of_node(node).is_some()
        && !matches!(node.field(), "name" | "attribute" | "arguments")
        && !node.parent().is(NOT_VALUES)
        && !is_target(node)
        && !is_parameter(node)
        && node.inside(&["case_pattern"]).is_none()
}

pub fn is_annotation(node: Node) -> bool {
    node.inside(&["type"]).is_some()
}

pub fn is_callee(node: Node) -> bool {
    node.is_the("function", "call")
}
