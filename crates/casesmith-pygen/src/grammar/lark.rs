//! Reads Lark's format. What only shapes Lark's trees is skipped: aliases, priorities, `?` and `!`.

use super::GrammarError;
use super::syntax::{Cursor, Definition, Definitions, Item, unescape};

type Read<T> = Result<T, GrammarError>;

/// Patterns for the terminals that `%import common.X` and `%import unicode.X` stand for.
const LIBRARY: &[(&str, &str)] = &[
    ("common.DIGIT", "[0-9]"),
    ("common.HEXDIGIT", "[0-9a-fA-F]"),
    ("common.INT", "[0-9]+"),
    ("common.SIGNED_INT", "[+-]?[0-9]+"),
    ("common.DECIMAL", r"[0-9]+\.[0-9]*|\.[0-9]+"),
    ("common.FLOAT", r"[0-9]+[eE][+-]?[0-9]+|(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"),
    (
        "common.SIGNED_FLOAT",
        r"[+-]?(?:[0-9]+[eE][+-]?[0-9]+|(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)",
    ),
    ("common.NUMBER", r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"),
    ("common.SIGNED_NUMBER", r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"),
    ("common.ESCAPED_STRING", r#""(?:[^"\\\n]|\\["\\nt])*""#),
    ("common.LCASE_LETTER", "[a-z]"),
    ("common.UCASE_LETTER", "[A-Z]"),
    ("common.LETTER", "[a-zA-Z]"),
    ("common.WORD", "[a-zA-Z]+"),
    ("common.CNAME", "[a-zA-Z_][a-zA-Z0-9_]*"),
    ("common.WS_INLINE", r"[ \t]+"),
    ("common.WS", r"[ \t\f\r\n]+"),
    ("common.CR", r"\r"),
    ("common.LF", r"\n"),
    ("common.NEWLINE", r"(?:\r?\n)+"),
    ("common.SH_COMMENT", "#.*"),
    ("common.CPP_COMMENT", "//.*"),
    ("common.C_COMMENT", r"(?s:/\*.*?\*/)"),
    ("common.SQL_COMMENT", "--.*"),
    ("unicode.WS_INLINE", r"[ \t\xa0]+"),
    ("unicode.WS", r"[ \t\xa0\f\r\n]+"),
];

pub(super) fn read(text: &str) -> Read<Definitions> {
    let mut cursor = Cursor::new(text);
    let mut definitions = Definitions { declared: Some(Vec::new()), ..Definitions::default() };
    loop {
        skip(&mut cursor);
        if cursor.rest.is_empty() {
            return Ok(definitions);
        }
        if cursor.eat("\n") {
            continue;
        }
        if cursor.eat("%") {
            directive(&mut cursor, &mut definitions)?;
        } else {
            let definition = definition(&mut cursor)?;
            list_for(&definition.name, &mut definitions).push(definition);
        }
        skip(&mut cursor);
        if !cursor.rest.is_empty() && !cursor.eat("\n") {
            return cursor.expected("the end of the line");
        }
    }
}

fn list_for<'a>(name: &str, definitions: &'a mut Definitions) -> &'a mut Vec<Definition> {
    let is_terminal = name.trim_start_matches('_').starts_with(char::is_uppercase);
    if is_terminal { &mut definitions.terminals } else { &mut definitions.rules }
}

/// Skips space and a comment, within the line.
fn skip(cursor: &mut Cursor<'_>) {
    loop {
        cursor.take_while(|character| character != '\n' && character.is_whitespace());
        if cursor.rest.starts_with('#') || cursor.rest.starts_with("//") {
            cursor.take_while(|character| character != '\n');
        }
        if !cursor.eat("\\\n") {
            return;
        }
    }
}

fn eat(cursor: &mut Cursor<'_>, text: &str) -> bool {
    skip(cursor);
    cursor.eat(text)
}

fn name(cursor: &mut Cursor<'_>) -> Read<String> {
    skip(cursor);
    cursor.name().map(str::to_owned)
}

/// Reads `a, b` and the bracket that closes the list.
fn list<T>(cursor: &mut Cursor<'_>, close: &str, item: fn(&mut Cursor<'_>) -> Read<T>) -> Read<Vec<T>> {
    let mut items = vec![cursor.nested(item)?];
    while eat(cursor, ",") {
        items.push(cursor.nested(item)?);
    }
    cursor.expect(close)?;
    Ok(items)
}

fn directive(cursor: &mut Cursor<'_>, definitions: &mut Definitions) -> Read<()> {
    let line = cursor.line;
    match cursor.name()? {
        "ignore" => {
            let body = alternatives(cursor)?;
            definitions.ignored.push(Definition {
                name: "%ignore".into(),
                line,
                parameters: Vec::new(),
                body,
            });
        }
        "declare" => {
            skip(cursor);
            while cursor.sees_name() {
                definitions.declared.get_or_insert_default().push(name(cursor)?);
                skip(cursor);
            }
        }
        "import" => import(cursor, definitions)?,
        word @ ("override" | "extend") => {
            let new = definition(cursor)?;
            let Some(old) = list_for(&new.name, definitions).iter_mut().find(|old| old.name == new.name)
            else {
                return Err(GrammarError::at(
                    line,
                    format!("`{}` is not defined, so there is nothing to {word}", new.name),
                ));
            };
            match (&mut old.body, word) {
                (Item::Choice(alternatives), "extend") => alternatives.push(new.body),
                _ => *old = new,
            }
        }
        other => return cursor.error(format!("unknown directive `%{other}`")),
    }
    Ok(())
}

/// `%import common.INT -> NUMBER`, `%import common (INT, WS)`
fn import(cursor: &mut Cursor<'_>, definitions: &mut Definitions) -> Read<()> {
    skip(cursor);
    let path = cursor.take_while(|character| character.is_alphanumeric() || "_.".contains(character));
    let imports = if eat(cursor, "(") {
        list(cursor, ")", name)?.into_iter().map(|name| (format!("{path}.{name}"), name)).collect()
    } else if eat(cursor, "->") {
        vec![(path.to_owned(), name(cursor)?)]
    } else {
        vec![(path.to_owned(), path.rsplit('.').next().unwrap_or(path).to_owned())]
    };
    for (path, name) in imports {
        let Some(&(_, pattern)) = LIBRARY.iter().find(|entry| entry.0 == path) else {
            return cursor.error(format!(
                "cannot import `{path}`: only the terminals of `common` and `unicode` are built in, so copy its definition here"
            ));
        };
        let body = Item::Choice(vec![Item::Regex(pattern.to_owned())]);
        definitions.terminals.push(Definition { name, line: cursor.line, parameters: Vec::new(), body });
    }
    Ok(())
}

/// `?name{parameter}.2: alternatives`
fn definition(cursor: &mut Cursor<'_>) -> Read<Definition> {
    skip(cursor);
    cursor.take_while(|character| "?!".contains(character));
    let (line, own_name) = (cursor.line, name(cursor)?);
    let parameters = if eat(cursor, "{") { list(cursor, "}", name)? } else { Vec::new() };
    if eat(cursor, ".") {
        cursor.take_while(|character| character.is_ascii_digit() || "+- ".contains(character));
    }
    cursor.expect(":")?;
    Ok(Definition { name: own_name, line, parameters, body: alternatives(cursor)? })
}

/// Moves past a `|`, which may start a later line.
fn eat_bar(cursor: &mut Cursor<'_>) -> bool {
    let (rest, line) = (cursor.rest, cursor.line);
    while eat(cursor, "\n") {}
    let found = cursor.eat("|");
    if !found {
        (cursor.rest, cursor.line) = (rest, line);
    }
    found
}

fn alternatives(cursor: &mut Cursor<'_>) -> Read<Item> {
    let mut alternatives = Vec::new();
    loop {
        let mut items = Vec::new();
        while let Some(atom) = atom(cursor)? {
            items.push(repeated(cursor, atom)?);
        }
        if cursor.eat("->") {
            name(cursor)?;
        }
        alternatives.push(Item::Sequence(items));
        if !eat_bar(cursor) {
            return Ok(Item::Choice(alternatives));
        }
    }
}

fn repeated(cursor: &mut Cursor<'_>, atom: Item) -> Read<Item> {
    let (least, most) = if eat(cursor, "?") {
        (0, 1)
    } else if cursor.eat("*") {
        (0, u32::MAX)
    } else if cursor.eat("+") {
        (1, u32::MAX)
    } else if cursor.eat("~") {
        let least = count(cursor)?;
        (least, if eat(cursor, "..") { count(cursor)? } else { least })
    } else {
        return Ok(atom);
    };
    if least > most {
        return cursor.error(format!("the range {least}..{most} is empty"));
    }
    Ok(atom.repeat(least, most))
}

fn count(cursor: &mut Cursor<'_>) -> Read<u32> {
    skip(cursor);
    match cursor.take_while(|character| character.is_ascii_digit()).parse::<u16>() {
        Ok(count) => Ok(count.into()),
        Err(_) => cursor.error(format!("expected a count from 0 to {} after `~`", u16::MAX)),
    }
}

fn argument(cursor: &mut Cursor<'_>) -> Read<Item> {
    atom(cursor)?.map_or_else(|| cursor.expected("a name or a string"), Ok)
}

fn atom(cursor: &mut Cursor<'_>) -> Read<Option<Item>> {
    for (open, close) in [("(", ")"), ("[", "]")] {
        if eat(cursor, open) {
            let inner = cursor.nested(alternatives)?;
            skip(cursor);
            cursor.expect(close)?;
            return Ok(Some(if open == "[" { inner.repeat(0, 1) } else { inner }));
        }
    }
    if cursor.sees_name() {
        let (line, name) = (cursor.line, name(cursor)?);
        let arguments = if eat(cursor, "{") { list(cursor, "}", argument)? } else { Vec::new() };
        return Ok(Some(Item::Name { name, line, arguments }));
    }
    if cursor.rest.starts_with('/') {
        let pattern = cursor.quoted("/", true)?;
        let flags = cursor.take_while(|flag| "imslux".contains(flag)).replace(['l', 'u'], "");
        let end = if flags.contains('x') { "\n" } else { "" };
        return Ok(Some(Item::Regex(format!("(?{flags}:{pattern}{end})"))));
    }
    if cursor.rest.starts_with('"') { string(cursor).map(Some) } else { Ok(None) }
}

/// `"if"`, `"select"i`, `"a".."z"`
fn string(cursor: &mut Cursor<'_>) -> Read<Item> {
    let text = unescape(cursor.quoted("\"", false)?);
    if cursor.eat("i") {
        return Ok(Item::Regex(format!("(?i:{})", regex_syntax::escape(&text))));
    }
    if !eat(cursor, "..") {
        return Ok(Item::Literal(text));
    }
    skip(cursor);
    let last = unescape(cursor.quoted("\"", false)?);
    if text.chars().count() != 1 || last.chars().count() != 1 {
        return cursor.error("each end of a range must be one character");
    }
    Ok(Item::Regex(format!("[{}-{}]", regex_syntax::escape(&text), regex_syntax::escape(&last))))
}
