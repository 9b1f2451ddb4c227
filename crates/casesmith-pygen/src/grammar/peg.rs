//! Reads CPython's `.gram` format.
//!
//! Actions, types and cuts say nothing about what is accepted, so they are skipped. Alternatives that exist
//! only to report an error are dropped.

use super::GrammarError;
use super::syntax::{Cursor, Definition, Definitions, Item, unescape};

type Read<T> = Result<T, GrammarError>;

pub(super) fn read(text: &str) -> Read<Definitions> {
    let (mut cursor, mut definitions) = (Cursor::new(text), Definitions::default());
    loop {
        skip(&mut cursor);
        if cursor.eat("\n") {
            continue;
        }
        if cursor.rest.is_empty() {
            return Ok(definitions);
        }
        if cursor.eat("@") {
            meta(&mut cursor)?;
        } else {
            definitions.rules.push(rule(&mut cursor)?);
        }
    }
}

/// Skips space and comments, up to the line break before the next rule.
fn skip(cursor: &mut Cursor<'_>) {
    loop {
        cursor.take_while(|character| character != '\n' && character.is_whitespace());
        if cursor.rest.starts_with('#') {
            cursor.take_while(|character| character != '\n');
        }
        let Some(next_line) = cursor.rest.strip_prefix('\n') else { return };
        if next_line.starts_with(|first: char| first.is_alphabetic() || "_@".contains(first))
            && !cursor.is_nested()
        {
            return;
        }
        cursor.take(1);
    }
}

fn string<'a>(cursor: &mut Cursor<'a>) -> Read<Option<&'a str>> {
    let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| cursor.rest.starts_with(quote));
    quote.map(|quote| cursor.quoted(quote, quote.len() == 3)).transpose()
}

/// `@trailer '''...'''`
fn meta(cursor: &mut Cursor<'_>) -> Read<()> {
    cursor.name()?;
    cursor.take_while(|character| character == ' ' || character == '\t');
    if string(cursor)?.is_none() {
        cursor.take_while(|character| character != '\n');
    }
    Ok(())
}

/// Skips an action or a type, and returns its text.
fn enclosed<'a>(cursor: &mut Cursor<'a>, open: char, close: char) -> Read<&'a str> {
    let (start, line, mut depth) = (cursor.rest, cursor.line, 0_usize);
    while let Some(character) = cursor.rest.chars().next() {
        if string(cursor)?.is_some() {
            continue;
        }
        cursor.take(character.len_utf8());
        if character == '#' {
            cursor.take_while(|character| character != '\n');
        }
        depth = depth + usize::from(character == open) - usize::from(character == close);
        if depth == 0 {
            return Ok(&start[1..start.len() - cursor.rest.len()]);
        }
    }
    Err(GrammarError::at(line, format!("this `{open}` is never closed")))
}

/// `name[type] (memo): alternatives`
fn rule(cursor: &mut Cursor<'_>) -> Read<Definition> {
    let (line, name) = (cursor.line, cursor.name()?.to_owned());
    for (open, close) in [('[', ']'), ('(', ')')] {
        skip(cursor);
        if cursor.rest.starts_with(open) {
            enclosed(cursor, open, close)?;
        }
    }
    skip(cursor);
    cursor.expect(":")?;
    let body = alternatives(cursor)?;
    if !cursor.rest.is_empty() && !cursor.rest.starts_with('\n') {
        return cursor.expected("an item, `|` or the next rule");
    }
    let body = if name.starts_with("invalid_") { Item::NEVER } else { body };
    Ok(Definition { name, line, parameters: Vec::new(), body })
}

fn alternatives(cursor: &mut Cursor<'_>) -> Read<Item> {
    let mut alternatives = Vec::new();
    skip(cursor);
    cursor.eat("|");
    loop {
        let mut items = Vec::new();
        while let Some(item) = item(cursor)? {
            items.push(item);
        }
        if items.is_empty() {
            return cursor.expected("an item");
        }
        let action = if cursor.rest.starts_with('{') { enclosed(cursor, '{', '}')?.trim_start() } else { "" };
        if !action.starts_with("RAISE_") && !action.starts_with("self.raise_") {
            alternatives.push(Item::Sequence(items));
        }
        skip(cursor);
        if !cursor.eat("|") {
            return Ok(Item::Choice(alternatives));
        }
    }
}

/// Skips the `a=` or `a[type]=` that names an item for the action.
fn skip_label(cursor: &mut Cursor<'_>) {
    let is_name = |character: char| character.is_alphanumeric() || character == '_';
    let rest = cursor.rest.trim_start_matches(is_name);
    let typed = rest
        .strip_prefix('[')
        .map(|rest| rest.trim_start_matches(|character| is_name(character) || "*. ".contains(character)));
    let rest = typed.and_then(|rest| rest.strip_prefix(']')).unwrap_or(rest);
    if let Some(rest) = rest.trim_start_matches(' ').strip_prefix('=').filter(|_| cursor.sees_name()) {
        cursor.take(cursor.rest.len() - rest.len());
        skip(cursor);
    }
}

fn item(cursor: &mut Cursor<'_>) -> Read<Option<Item>> {
    skip(cursor);
    skip_label(cursor);
    if cursor.eat("~") {
        return Ok(Some(Item::Sequence(Vec::new())));
    }
    if cursor.eat("&&") {
        return required_atom(cursor).map(Some);
    }
    for (sign, positive) in [("&", true), ("!", false)] {
        if cursor.eat(sign) {
            return Ok(Some(Item::Lookahead { item: Box::new(required_atom(cursor)?), positive }));
        }
    }
    let Some(atom) = atom(cursor)? else { return Ok(None) };
    skip(cursor);
    Ok(Some(if cursor.eat("?") {
        atom.repeat(0, 1)
    } else if cursor.eat("*") {
        atom.repeat(0, u32::MAX)
    } else if cursor.eat("+") {
        atom.repeat(1, u32::MAX)
    } else if cursor.eat(".") {
        let item = Box::new(required_atom(cursor)?);
        skip(cursor);
        cursor.expect("+")?;
        Item::Gather { item, separator: Box::new(atom) }
    } else {
        atom
    }))
}

fn required_atom(cursor: &mut Cursor<'_>) -> Read<Item> {
    skip(cursor);
    atom(cursor)?.map_or_else(|| cursor.expected("a name, a string or `(`"), Ok)
}

fn atom(cursor: &mut Cursor<'_>) -> Read<Option<Item>> {
    let line = cursor.line;
    for (open, close) in [("(", ")"), ("[", "]")] {
        if cursor.eat(open) {
            let inner = cursor.nested(alternatives)?;
            if !cursor.eat(close) {
                return Err(GrammarError::at(line, format!("this `{open}` is never closed")));
            }
            return Ok(Some(if open == "[" { inner.repeat(0, 1) } else { inner }));
        }
    }
    let name = if cursor.eat("$") {
        "ENDMARKER"
    } else if cursor.sees_name() {
        cursor.name()?
    } else {
        return Ok(string(cursor)?.map(|literal| Item::Literal(unescape(literal))));
    };
    Ok(Some(if name.starts_with("invalid_") {
        Item::NEVER
    } else {
        Item::Name { name: name.to_owned(), line, arguments: Vec::new() }
    }))
}
