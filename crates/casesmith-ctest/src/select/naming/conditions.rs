//! Puts a decision of the user's code into words, from the source text at its place.

use casesmith_cmodel::tokens;
use casesmith_llvm::{FileId, Instruction, IntPredicate, Location, Module, Op, Operand, Terminator, Value};
use casesmith_symex::{Edge, Site};
use rustc_hash::FxHashMap;

use crate::select::goals::Side;

const OPERATORS: [(&str, [&str; 2]); 6] = [
    ("==", ["is", "is_not"]),
    ("!=", ["is_not", "is"]),
    ("<=", ["is_at_most", "is_above"]),
    (">=", ["is_at_least", "is_below"]),
    ("<", ["is_below", "is_at_least"]),
    (">", ["is_above", "is_at_most"]),
];

pub struct Describer<'a> {
    module: &'a Module,
    files: FxHashMap<FileId, Vec<Vec<u8>>>,
}

/// The smallest condition around a place: `count < limit`, or just `node`.
#[derive(Debug, PartialEq)]
struct Atom {
    left: String,
    /// The words for when it holds and when it does not, and the right operand.
    comparison: Option<([&'static str; 2], String)>,
    /// The source has the constant first, as in `0 < count`.
    is_mirrored: bool,
    /// It is written as a call, which may be a macro's.
    is_call: bool,
}

impl<'a> Describer<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, files: FxHashMap::default() }
    }

    fn line(&mut self, file: FileId, number: u32) -> Option<&[u8]> {
        let read = || {
            std::fs::read(&self.module.files[file.index()])
                .unwrap_or_default()
                .split(|&byte| byte == b'\n')
                .map(<[u8]>::to_vec)
                .collect()
        };
        self.files.entry(file).or_insert_with(read).get(number.checked_sub(1)? as usize).map(Vec::as_slice)
    }

    fn atom(&mut self, place: Location) -> Option<Atom> {
        let line: String = self
            .line(place.file, place.line)?
            .iter()
            .map(|&byte| if byte.is_ascii() { byte.into() } else { ' ' })
            .collect();
        atom_at(&line, place.column.checked_sub(1)? as usize)
    }

    fn instruction(&self, site: Site) -> Option<&'a Instruction> {
        self.module[site.function].body()?.blocks[site.block.index()].instructions.get(site.index as usize)
    }

    fn definition(&self, site: Site, operand: &Operand) -> Option<&'a Instruction> {
        let Value::Register(register) = operand.value else { return None };
        self.module[site.function]
            .body()?
            .instructions()
            .find(|instruction| instruction.result == Some(register))
    }

    /// Such as `count_is_just_below_limit`.
    pub fn boundary(&mut self, site: Site, side: Side) -> Option<String> {
        let Atom { left, comparison: Some((_, right)), is_mirrored, .. } =
            self.atom(self.instruction(site)?.location?)?
        else {
            return None;
        };
        let relation = match (side, is_mirrored) {
            (Side::Equal, _) => "is",
            (Side::JustBelow, false) | (Side::JustAbove, true) => "is_just_below",
            (Side::JustAbove, false) | (Side::JustBelow, true) => "is_just_above",
            (Side::Unequal, _) => "is_not",
        };
        Some(format!("{left}_{relation}_{right}"))
    }

    /// Such as `count_is_below_limit`, `node_is_null` or `not_isdigit_c`.
    pub fn decision(&mut self, edge: &Edge) -> Option<String> {
        let site = edge.from.filter(|_| edge.is_decision)?;
        match &self.instruction(site)?.op {
            Op::Terminator(Terminator::Branch { condition, .. }) | Op::Select { condition, .. } => {
                self.condition(site, condition, edge.outcome == 0)
            }
            Op::Terminator(Terminator::Switch { value, default, .. }) => {
                let subject = self.atom(self.definition(site, value)?.location?)?.left;
                let label =
                    if edge.to == *default { Some("other".to_owned()) } else { self.case_label(edge) };
                Some(format!("{subject}_is_{}", label?))
            }
            _ => None,
        }
    }

    fn case_label(&mut self, edge: &Edge) -> Option<String> {
        let block = &self.module[edge.function].body()?.blocks[edge.to.index()];
        let start = block.instructions.iter().find_map(|instruction| instruction.location)?;
        (start.line.saturating_sub(2)..=start.line).rev().find_map(|number| {
            let line = String::from_utf8_lossy(self.line(start.file, number)?).into_owned();
            let after: Vec<&str> = tokens::split(&line)
                .skip_while(|&token| token != "case")
                .skip(1)
                .take_while(|&token| token != ":")
                .collect();
            Some(words(&after)).filter(|label| !label.is_empty())
        })
    }

    fn condition(&mut self, site: Site, condition: &Operand, holds: bool) -> Option<String> {
        let instruction = self.definition(site, condition)?;
        let (subject, is_true) = match &instruction.op {
            // The last operand of `&&` or `||` in a loop's condition, and a `!` in one.
            Op::Phi(choices) => {
                return self
                    .condition(site, &choices.last()?.1, holds)
                    .filter(|_| choices.iter().any(|choice| is_constant(&choice.1, (!holds).into())));
            }
            Op::Binary { left, right, .. } if is_constant(right, 1) => {
                return self.condition(site, left, !holds);
            }
            Op::IntCompare { left, .. } | Op::FloatCompare { left, .. } => {
                if let Some(Atom { left, comparison: Some((relations, right)), .. }) =
                    instruction.location.and_then(|place| self.atom(place))
                {
                    return Some(format!("{left}_{}_{right}", relations[usize::from(!holds)]));
                }
                let is_equality =
                    matches!(instruction.op, Op::IntCompare { predicate: IntPredicate::Eq, .. });
                (self.definition(site, left)?, holds != is_equality)
            }
            _ => (instruction, holds),
        };
        let atom = self.atom(subject.location?).filter(|atom| atom.comparison.is_none())?;
        let is_pointer = subject.ty == casesmith_llvm::TypeId::POINTER;
        let is_variable = matches!(subject.op, Op::Load { .. } | Op::Cast { .. });
        // This is one test among those inside a macro, which has no words in the source.
        if atom.is_call && is_variable {
            return None;
        }
        let gives_a_code = matches!(subject.op, Op::Call(_)) && !is_question(&atom.left);
        let is_number = (is_variable || gives_a_code) && subject.ty != casesmith_llvm::TypeId::I1;
        Some(match (is_true, is_pointer, is_number) {
            (true, true, _) => format!("{}_is_set", atom.left),
            (false, true, _) => format!("{}_is_null", atom.left),
            (true, _, true) => format!("{}_is_not_0", atom.left),
            (false, _, true) => format!("{}_is_0", atom.left),
            (true, ..) => atom.left,
            (false, ..) => format!("not_{}", atom.left),
        })
    }
}

/// Whether a call in these words reads as yes or no, as `isdigit_c` does and `dump` does not.
fn is_question(call: &str) -> bool {
    let starts =
        ["is", "has", "can", "contains", "equal", "match", "valid", "exist", "empty", "full", "ready"];
    call.split('_').any(|word| starts.iter().any(|start| word.starts_with(start)))
}

fn is_constant(operand: &Operand, bits: u128) -> bool {
    operand.value == Value::Constant(casesmith_llvm::Constant::Int(bits))
}

/// The tokens of a line with their columns, operators whole and without blanks.
fn lex(line: &str) -> Vec<(usize, &str)> {
    const PAIRS: [&str; 17] = [
        "==", "!=", "<=", ">=", "&&", "||", "->", "<<", ">>", "++", "--", "+=", "-=", "*=", "|=", "&=", "^=",
    ];
    let (mut all, mut column) = (Vec::<(usize, &str)>::new(), 0);
    for token in tokens::split(line) {
        match all.last_mut() {
            Some(last)
                if last.0 + 1 == column
                    && line.get(last.0..column + token.len()).is_some_and(|pair| PAIRS.contains(&pair)) =>
            {
                last.1 = &line[last.0..=column];
            }
            _ if token.trim().is_empty() || token.starts_with("/*") || token.starts_with("//") => {}
            _ => all.push((column, token)),
        }
        column += token.len();
    }
    all
}

fn atom_at(line: &str, column: usize) -> Option<Atom> {
    let all = lex(line);
    let middle = all.iter().position(|token| token.0 == column)?;
    let ends = |token: &str| {
        matches!(
            token,
            "&&" | "||"
                | "?"
                | ":"
                | ","
                | ";"
                | "{"
                | "}"
                | "="
                | "+="
                | "-="
                | "return"
                | "if"
                | "while"
                | "for"
                | "switch"
                | "do"
        )
    };
    let depth_change =
        |token: &str| i32::from(matches!(token, "(" | "[")) - i32::from(matches!(token, ")" | "]"));
    let reach = |tokens: &mut dyn Iterator<Item = &(usize, &str)>, sign: i32| {
        let mut depth = 0;
        let inside = |token: &&(usize, &str)| {
            depth += sign * depth_change(token.1);
            depth > 0 || (depth == 0 && !ends(token.1))
        };
        tokens.take_while(inside).count()
    };
    let (start, end) =
        (middle - reach(&mut all[..middle].iter().rev(), -1), middle + reach(&mut all[middle..].iter(), 1));
    let atom: Vec<&str> = all[start..end].iter().map(|token| token.1).collect();
    let operator = OPERATORS.iter().find(|operator| atom.get(middle - start) == Some(&operator.0));
    let Some(&(operator, _)) = operator else {
        let is_plain = atom.iter().all(|token| OPERATORS.iter().all(|operator| operator.0 != *token));
        let is_call = matches!(atom[..], [.., ")"])
            && atom.get(middle - start + 1) == Some(&"(")
            && tokens::is_identifier(all[middle].1);
        return Some(Atom { left: words(&atom), comparison: None, is_mirrored: false, is_call })
            .filter(|atom| is_plain && !atom.left.is_empty());
    };
    let (left, right) = (&atom[..middle - start], &atom[middle - start + 1..]);
    let is_constant = |token: &str| token.len() > 1 && !token.contains(char::is_lowercase);
    let is_literal =
        |side: &[&str]| matches!(side, [token] if is_constant(token) || !tokens::is_identifier(token));
    let is_mirrored = is_literal(left) && !is_literal(right);
    let (left, right, operator) = if is_mirrored {
        let mirrored =
            if operator.contains('<') { operator.replace('<', ">") } else { operator.replace('>', "<") };
        (words(right), words(left), mirrored)
    } else {
        (words(left), words(right), operator.to_owned())
    };
    let &(_, relations) = OPERATORS.iter().find(|known| known.0 == operator)?;
    (!left.is_empty() && !right.is_empty()).then_some(Atom {
        left,
        comparison: Some((relations, right)),
        is_mirrored,
        is_call: false,
    })
}

/// A call with several arguments goes by its function, unless a string among them tells more.
fn without_arguments<'e>(expression: &'e [&'e str]) -> &'e [&'e str] {
    match expression {
        [name, "(", inside @ .., ")"]
            if tokens::is_identifier(name)
                && inside.contains(&",")
                && !inside.iter().any(|it| it.starts_with('"')) =>
        {
            &expression[..1]
        }
        _ => expression,
    }
}

/// The gist of an expression: its names and numbers, without casts and computed subscripts.
fn words(expression: &[&str]) -> String {
    const TYPES: &str = "char const double float int long short signed size_t sizeof struct unsigned void";
    let (expression, mut parts) = (without_arguments(expression), Vec::<String>::new());
    let mut subscripts = 0;
    for (index, &token) in expression.iter().enumerate() {
        subscripts += i32::from(token == "[") - i32::from(token == "]");
        let next = expression.get(index + 1).copied().unwrap_or_default();
        let is_number = |token: &str| token.starts_with(|first: char| first.is_ascii_digit());
        let ends_operand =
            |token: &str| matches!(token, ")" | "]") || is_number(token) || tokens::is_identifier(token);
        let is_binary = !parts.is_empty() && next != ")" && ends_operand(expression[index - 1]);
        match token {
            _ if subscripts == 1 && is_number(token) && expression[index - 1] == "[" && next == "]" => {
                parts.push(token.to_owned());
            }
            _ if subscripts > 0 || TYPES.split(' ').any(|name| name == token) || token.ends_with("_t") => {}
            // An assignment inside a condition is known by its variable.
            "=" => break,
            "-" => parts.push("minus".to_owned()),
            "+" => parts.push("plus".to_owned()),
            "<<" | ">>" => parts.push("shifted_by".to_owned()),
            "%" => parts.push("mod".to_owned()),
            "*" if is_binary => parts.push("times".to_owned()),
            "&" if is_binary => parts.push("and".to_owned()),
            _ if token.starts_with('\'') => {
                parts.push(character_name(token.trim_start_matches('\'').strip_suffix('\'').unwrap_or("'")));
            }
            _ if token.starts_with('"') => {
                parts.extend(
                    Some(casesmith_cmodel::literal::identifier(token)).filter(|text| !text.is_empty()),
                );
            }
            _ if is_number(token) => parts.push(token.trim_end_matches(['u', 'U', 'l', 'L']).to_lowercase()),
            _ if tokens::is_identifier(token) && !matches!(next, "->" | ".") => {
                parts.push(super::snake_case(token));
            }
            _ => {}
        }
    }
    parts.join("_")
}

/// For the text between the quotes of a character constant.
pub fn character_name(text: &str) -> String {
    const NAMES: [(&str, &str); 38] = [
        (" ", "space"),
        ("!", "bang"),
        ("\"", "quote"),
        ("\\\"", "quote"),
        ("#", "hash"),
        ("$", "dollar"),
        ("%", "percent"),
        ("&", "ampersand"),
        ("\\'", "apostrophe"),
        ("(", "open_paren"),
        (")", "close_paren"),
        ("*", "star"),
        ("+", "plus"),
        (",", "comma"),
        ("-", "dash"),
        (".", "dot"),
        ("/", "slash"),
        (":", "colon"),
        (";", "semicolon"),
        ("<", "less_than"),
        ("=", "equals"),
        (">", "greater_than"),
        ("?", "question_mark"),
        ("@", "at_sign"),
        ("[", "open_bracket"),
        ("\\\\", "backslash"),
        ("]", "close_bracket"),
        ("^", "caret"),
        ("_", "underscore"),
        ("`", "backtick"),
        ("{", "open_brace"),
        ("|", "bar"),
        ("}", "close_brace"),
        ("~", "tilde"),
        ("\\0", "nul"),
        ("\\n", "newline"),
        ("\\t", "tab"),
        ("\\r", "return"),
    ];
    match NAMES.iter().find(|known| known.0 == text) {
        Some((_, name)) => (*name).to_owned(),
        None if text.starts_with(char::is_uppercase) => format!("capital_{}", text.to_lowercase()),
        None if text.starts_with(char::is_numeric) => format!("digit_{text}"),
        None if text.starts_with('\\') => format!("escape_{}", casesmith_cmodel::literal::identifier(text)),
        None => casesmith_cmodel::literal::identifier(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gist(line: &str, at: &str) -> Option<String> {
        let Atom { left, comparison, .. } = atom_at(line, line.find(at).unwrap())?;
        Some(comparison.map_or(left.clone(), |(relations, right)| format!("{left} {} {right}", relations[0])))
    }

    #[test]
    fn the_condition_around_a_column_is_found_and_shortened() {
        let line = "if (!list->head || (size_t)list->count >= MAX_ITEMS - 1 && text[i + 1] != ';') /* x */";
        assert_eq!(gist(line, "head").unwrap(), "head");
        assert_eq!(gist(line, ">= ").unwrap(), "count is_at_least max_items_minus_1");
        assert_eq!(gist(line, "!=").unwrap(), "text is_not semicolon");
        assert_eq!(gist("while ((c = *s++) == 'A')", "==").unwrap(), "c is capital_a");
        assert_eq!(gist("x = isDigit(*p) ? 1 : 0;", "isD").unwrap(), "is_digit_p");
        assert_eq!(gist("if (0x80 != (0xc0 & *at))", "!=").unwrap(), "0xc0_and_at is_not 0x80");
        assert_eq!(gist("if (0 < rows * *width)", "<").unwrap(), "rows_times_width is_above 0");
        assert_eq!(gist("if (RET_OK == ret)", "==").unwrap(), "ret is ret_ok");
        assert_eq!(gist("if (Read(file, buf, 3) != 3)", "!=").unwrap(), "read is_not 3");
        assert_eq!(gist("while (a)", "while"), None);
    }
}
