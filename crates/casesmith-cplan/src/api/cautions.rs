//! The functions whose comments in a header warn callers of terms.

use casesmith_cmodel::tokens;

const DUTIES: [&str; 4] = [" must ", " have to ", " has to ", " needs to "];

/// Those with a paragraph that is marked as a warning and lays down a duty, or that speaks of undefined behaviour.
pub fn functions_in(header: &str) -> Vec<String> {
    let (mut found, mut comment, mut name) = (Vec::new(), String::new(), None);
    for token in tokens::split(header).filter(|token| !token.trim().is_empty()) {
        match token {
            _ if token.starts_with("/*") => token.clone_into(&mut comment),
            _ if token.starts_with("//") => comment.extend(["\n", token]),
            ";" | "{" | "}" | "#" => comment.clear(),
            "(" if lays_down_terms(&comment) => found.extend(name.map(str::to_owned)),
            _ => {}
        }
        name = Some(token).filter(|token| tokens::is_identifier(token));
    }
    found
}

fn lays_down_terms(comment: &str) -> bool {
    let lines: Vec<_> = comment.lines().map(|line| line.trim_matches(['/', '*', '!', ' ', '\t'])).collect();
    lines.split(|line| line.is_empty()).any(|paragraph| {
        let text = paragraph.join(" ").to_lowercase();
        let warning = ["@warning", "\\warning", "warning:"].iter().find_map(|mark| text.split_once(mark));
        warning.is_some_and(|(_, rest)| DUTIES.iter().any(|duty| rest.contains(duty)))
            || ["undefined behavio", "behavior is undefined", "behaviour is undefined"]
                .iter()
                .any(|words| text.contains(words))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caution_holds_only_for_the_declaration_after_it() {
        let header = "/** Sorts.\n *\n * @warning The items have\n * to be valid. */\nint sort(int *);\n\
            int next(void);\n/* `out` must be set. Warning: it is slow. */ int slow(int *out);\n\
            // Any other index is\n// undefined behaviour.\nint at(int);";
        assert_eq!(functions_in(header), ["sort", "at"]);
    }
}
