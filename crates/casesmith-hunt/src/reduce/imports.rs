//! Puts a module's code in the place of its import, in a folder that is joined into one text.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tree_sitter::Node;

use super::edit::Edit;
use super::folder::{Form, Section, sections};
use super::syntax::walk;

/// One module that a statement may import.
struct Import {
    statement: Range<usize>,
    /// With the dots that make it relative.
    module: String,
    /// What the importer writes before the module's names, if it imported the module itself.
    qualifier: Option<String>,
    /// Assignments that stand for the statement's `as` clauses.
    aliases: String,
}

pub(super) fn inline(text: &[u8]) -> Vec<Edit<'_>> {
    let mut modules = sections(text);
    modules.retain(|section| section.form == Form::Python);
    let mut edits = Vec::new();
    for importer in &modules {
        let (code, offset) = (&text[importer.body.clone()], importer.body.start);
        for import in imports_in(code) {
            let others = modules.iter().filter(|other| other.whole != importer.whole);
            for imported in others.filter(|other| import.leads(importer.path, other.path)) {
                let moved = |(range, new): (Range<usize>, _)| (range.start + offset..range.end + offset, new);
                let mut changes: Vec<_> = inlined(code, &import, text, imported).map(moved).collect();
                changes.push((imported.whole.clone(), Vec::new()));
                edits.push(Edit::of(changes));
            }
        }
    }
    edits
}

/// The changes to the importer's code.
fn inlined(
    code: &[u8],
    import: &Import,
    text: &[u8],
    imported: &Section,
) -> impl Iterator<Item = (Range<usize>, Vec<u8>)> {
    let line_start =
        code[..import.statement.start].iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
    let indent: Vec<u8> = code[line_start..].iter().copied().take_while(u8::is_ascii_whitespace).collect();
    let body = [text[imported.body.clone()].trim_ascii(), import.aliases.as_bytes()].concat();
    let lines: Vec<&[u8]> = body.split(|&byte| byte == b'\n').collect();
    let mut changes = vec![(import.statement.clone(), lines.join(&[b"\n", &indent[..]].concat()[..]))];
    walk(code, |node| {
        let parts = node.child_by_field_name("object").zip(node.child_by_field_name("attribute"));
        if let Some((object, name)) = parts
            && import.qualifier.as_ref().is_some_and(|known| *known == text_of(code, object))
        {
            changes.push((object.start_byte()..name.start_byte(), Vec::new()));
        }
    });
    changes.into_iter()
}

impl Import {
    /// Whether it may be that of `file`. The folder may be a package itself, or lie above the import path.
    fn leads(&self, importer: &Path, file: &Path) -> bool {
        let name = self.module.trim_start_matches('.');
        let (levels, way) = (self.module.len() - name.len(), PathBuf::from(name.replace('.', "/")));
        let mut module = file.with_extension("");
        if module.ends_with("__init__") {
            module.pop();
        }
        match levels {
            0 => module.ends_with(&way) || way.iter().skip(1).eq(&module),
            _ => importer.ancestors().nth(levels).is_some_and(|package| package.join(way) == module),
        }
    }
}

fn imports_in(code: &[u8]) -> Vec<Import> {
    let mut imports = Vec::new();
    walk(code, |node| {
        if !matches!(node.kind(), "import_statement" | "import_from_statement") {
            return;
        }
        let from = node.child_by_field_name("module_name").map(|module| text_of(code, module));
        let (statement, mut aliases) = (node.byte_range(), String::new());
        for clause in node.children_by_field_name("name", &mut node.walk()) {
            let name = text_of(code, clause.child_by_field_name("name").unwrap_or(clause));
            let alias = clause.child_by_field_name("alias").map(|alias| text_of(code, alias));
            aliases.extend(alias.iter().map(|alias| format!("\n{alias} = {name}")));
            let module = match &from {
                Some(from) if from.ends_with('.') => format!("{from}{name}"),
                Some(from) => format!("{from}.{name}"),
                None => name.clone(),
            };
            let (statement, qualifier) = (statement.clone(), alias.or(Some(name)));
            imports.push(Import { statement, module, qualifier, aliases: String::new() });
        }
        imports.extend(from.map(|module| Import { statement, module, qualifier: None, aliases }));
    });
    imports
}

fn text_of(code: &[u8], node: Node<'_>) -> String {
    String::from_utf8_lossy(&code[node.byte_range()]).into_owned()
}
