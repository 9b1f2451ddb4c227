//! Fills templates, in which whatever is put stays text.

use anyhow::Result;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

const TEMPLATES: [(&str, &str); 5] = [
    ("page", include_str!("templates/page.html")),
    ("style", include_str!("templates/style.css")),
    ("hunt", include_str!("templates/hunt.html")),
    ("c", include_str!("templates/c.html")),
    ("junit", include_str!("templates/junit.xml")),
];

pub fn render(name: &str, values: impl Serialize) -> Result<String> {
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    templates.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    templates.set_trim_blocks(true);
    templates.set_lstrip_blocks(true);
    templates.set_keep_trailing_newline(true);
    templates.add_global("version", env!("CARGO_PKG_VERSION"));
    for (name, text) in TEMPLATES {
        templates.add_template(name, text)?;
    }
    let filled = templates.get_template(name)?.render(values)?;
    let mut shown = String::with_capacity(filled.len());
    for character in filled.chars() {
        if is_unsafe(character) { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    Ok(shown)
}

/// XML can't hold these at all, or they would reorder the text around them.
fn is_unsafe(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}
