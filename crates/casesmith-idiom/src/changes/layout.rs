//! The same code with parentheses, comments and line breaks where people put them.

use super::Edits;
use crate::draft::Draft;
use crate::edit::Edit;
use crate::slot;
use crate::tree::Node;

fn is_code(node: Node) -> bool {
    node.inside(&["string"]).is_none()
}

/// Parentheses, which may hold line breaks and a comment; or none where there were some.
pub fn parenthesize(draft: &mut Draft) -> Edits {
    let may_have =
        |node: Node| (slot::is_hole(node) || (node.is_named() && slot::is_target(node))) && is_code(node);
    let node = draft.pick(may_have)?;
    if node.is(&["tuple", "parenthesized_expression"]) && draft.source.flip(0.6) {
        return Some(vec![Edit::replace(node, node.text().get(1..node.text().len() - 1)?)]);
    }
    let mut text = node.dedented();
    // Once in parentheses, it may break before any of its own operators or dots.
    if let Some(part) = draft.choose(node.children().skip(1)).filter(|_| !node.is(&["string"]))
        && draft.source.flip(0.4)
    {
        let (head, tail) = node.text().split_at(part.start() - node.start());
        text = format!("{}{}{tail}", head.trim_end(), draft.source.pick(&["\n", "  # note\n"]));
    }
    Some(vec![Edit::restate(node, &draft.phrase("parentheses", &text))])
}

/// A line break between two tokens: in brackets with or without a comment, and elsewhere after a backslash.
pub fn break_line(draft: &mut Draft) -> Edits {
    let is_piece =
        |node: &Node| (node.is_token() || node.is(&["string"])) && is_code(*node) && node.kind() != "comment";
    let brackets_before = |token: Node| {
        let earlier = token.statement().descendants().filter(is_piece).take_while(|other| *other != token);
        earlier
            .map(|other| i32::from("([{".contains(other.kind())) - i32::from(")]}".contains(other.kind())))
            .sum::<i32>()
    };
    let inside_a_line = |node: Node| is_piece(&node) && !node.begins_its_line();
    let mut token = draft.pick(inside_a_line)?;
    // Few people write a backslash.
    if brackets_before(token) <= 0 {
        token = draft.pick(inside_a_line)?;
    }
    let ending = if brackets_before(token) > 0 {
        *draft.source.pick(&["\n", "  # note\n", "\n    # note\n"])
    } else {
        " \\\n"
    };
    let start = draft.tree.text()[..token.start()].trim_end_matches(' ').len();
    Some(vec![Edit::new(start..token.start(), format!("{ending}{}    ", token.margin()))])
}

pub fn comment(draft: &mut Draft) -> Edits {
    let node = draft
        .pick(|node| (node.is_statement() || node.kind().ends_with("_clause")) && node.begins_its_line())?;
    let comment = draft.word("comments");
    let line_end = |from: usize| draft.tree.text()[from..].find('\n').map(|length| from + length);
    Some(vec![match draft.source.weighted(&[3, 3, 1, 1]) {
        0 => Edit::insert(line_end(node.start())?, format!("  {comment}")),
        1 => Edit::before(node, comment),
        2 => Edit::insert(line_end(node.end())?, format!("\n{}{comment}", node.margin())),
        _ => Edit::insert(0, format!("{comment}\n")),
    }])
}

/// A body on the line of its header, or two statements with a semicolon between them.
pub fn join(draft: &mut Draft) -> Edits {
    let statement = draft.pick_statement(|statement| !statement.is_compound())?;
    let (block, text) = (statement.parent(), draft.tree.text());
    if block.is(&["block"]) && !block.parts().any(Node::is_compound) && draft.source.flip(0.6) {
        let colon = text[..block.start()].trim_end().len();
        let statements: Vec<&str> = block.parts().map(Node::text).collect();
        return Some(vec![Edit::new(colon..block.end(), format!(" {}", statements.join("; ")))]);
    }
    let next =
        block.parts().find(|other| other.start() > statement.start()).filter(|next| !next.is_compound());
    Some(vec![match (draft.source.weighted(&[3, 2, 2, 1]), next) {
        (0, Some(next)) => Edit::new(statement.end()..next.start(), "; "),
        (1, _) => Edit::insert(statement.start(), draft.fill("$s; ", "")),
        (3, _) => Edit::insert(statement.end(), ";"),
        _ => Edit::insert(statement.end(), draft.fill("; $s", "")),
    }])
}

/// No space beside a keyword, as in `return(a)` and `"a"if b`, or some where none is usual.
pub fn squeeze(draft: &mut Draft) -> Edits {
    let text = draft.tree.text();
    if draft.source.flip(0.25) {
        let token = draft.pick(|node| node.is_token() && is_code(node) && !node.begins_its_line())?;
        return Some(vec![Edit::insert(token.start(), *draft.source.pick(&[" ", "  "]))]);
    }
    let word_before = |node: Node| {
        text[..node.start()].strip_suffix(' ').is_some_and(|before| before.ends_with(char::is_alphabetic))
    };
    let word_after = |node: Node| {
        text[node.end()..].strip_prefix(' ').is_some_and(|after| after.starts_with(char::is_alphabetic))
    };
    let node = draft.pick(|node| slot::is_hole(node) && (word_before(node) || word_after(node)))?;
    let (start, end) =
        (node.start() - usize::from(word_before(node)), node.end() + usize::from(word_after(node)));
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let would_merge = (word_before(node) && node.text().starts_with(is_word))
        || (word_after(node) && node.text().ends_with(is_word));
    Some(vec![Edit::new(
        start..end,
        if would_merge { format!("({})", node.text()) } else { node.text().to_owned() },
    )])
}

/// What an editor or another system does to a file.
pub fn oddity(draft: &mut Draft) -> Edits {
    let text = Some(draft.tree.text()).filter(|_| draft.setting.odd_layout)?;
    let token = draft.pick(|node| node.is_token() && is_code(node))?;
    let whole = |new: String| Edit::new(0..text.len(), new);
    Some(vec![match draft.source.below(9) {
        0 => whole(text.trim_end().to_owned()),
        1 => whole(format!("{text}\n\n")),
        2 => whole(text.replace("    ", "\t")),
        3 => whole(text.replace('\n', "\r\n")),
        4 => whole(text.replace('\n', "  \n")),
        5 => Edit::insert(token.end(), "\t"),
        6 => Edit::insert(token.start(), "\t"),
        7 => Edit::insert(token.start(), "\x0c"),
        _ => {
            let unseen = *draft.source.pick(&["\x08", "\x1a", "\x1b", "\u{200b}", "\u{202e}", "\u{a0}"]);
            Edit::insert(draft.pick_kind(&["string_content"])?.end(), unseen)
        }
    }])
}
