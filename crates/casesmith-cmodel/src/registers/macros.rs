//! Expands the macros of a chip's headers, and works out the numbers and addresses that they stand for.

use std::collections::BTreeMap;

use crate::tokens;

const MOST_TOKENS: usize = 600;
const DEEPEST: usize = 24;
/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 6] = [&["|"], &["^"], &["&"], &["<", ">"], &["+", "-"], &["*", "/", "%"]];

pub struct Macros<'a>(BTreeMap<&'a str, Macro<'a>>);

struct Macro<'a> {
    parameters: Option<Vec<&'a str>>,
    body: Vec<&'a str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Number(u64),
    /// An address, and the last word of the type that it points to.
    Pointer(u64, String),
    /// What such a pointer points to.
    Place(u64, String),
}

impl<'a> Macros<'a> {
    pub fn new(definitions: &'a BTreeMap<String, String>) -> Self {
        let words = |text| tokens::split(text).filter(|token| !token.trim().is_empty());
        let parse = |(name, rest): (&'a String, &'a String)| {
            let split = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
            let parameters = split.map(|(list, _)| words(list).filter(|&word| word != ",").collect());
            (name.as_str(), Macro { parameters, body: words(split.map_or(rest, |it| it.1)).collect() })
        };
        Self(definitions.iter().map(parse).collect())
    }

    /// Each name, with the number of its parameters if it takes any.
    pub fn names(&self) -> impl Iterator<Item = (&'a str, Option<usize>)> {
        self.0.iter().map(|(&name, it)| (name, it.parameters.as_ref().map(Vec::len)))
    }

    /// The one name that a macro stands for.
    pub fn alias(&self, name: &str) -> Option<&'a str> {
        let mut words = self.0.get(name)?.body.iter().filter(|word| !matches!(**word, "(" | ")"));
        words.next().copied().filter(|_| words.next().is_none())
    }

    pub fn meaning(&self, name: &str, arguments: &[u64]) -> Option<Meaning> {
        let list: Vec<_> = arguments.iter().map(u64::to_string).collect();
        let call = if list.is_empty() { name.to_owned() } else { format!("{name}({})", list.join(",")) };
        let mut expanded = Vec::new();
        self.expand(&tokens::split(&call).collect::<Vec<_>>(), 0, &mut expanded)?;
        let mut rest = &expanded[..];
        binary(&mut rest, 0).filter(|_| rest.is_empty())
    }

    fn expand<'b>(&'b self, mut words: &[&'b str], depth: usize, into: &mut Vec<&'b str>) -> Option<()> {
        while let Some(&word) = words.split_off_first() {
            (depth < DEEPEST && into.len() < MOST_TOKENS).then_some(())?;
            match self.0.get(word) {
                Some(Macro { parameters: None, body }) => self.expand(body, depth + 1, into)?,
                Some(Macro { parameters: Some(parameters), body }) if words.first() == Some(&"(") => {
                    let arguments = arguments(&mut words)?;
                    let replaced = body.iter().flat_map(|word| {
                        let given =
                            parameters.iter().position(|it| it == word).and_then(|it| arguments.get(it));
                        given.copied().unwrap_or(std::slice::from_ref(word))
                    });
                    let replaced: Vec<_> = replaced.copied().take(MOST_TOKENS + 1).collect();
                    self.expand(&replaced, depth + 1, into)?;
                }
                _ => into.push(word),
            }
        }
        Some(())
    }
}

/// Takes a list in parentheses.
fn arguments<'a, 'b>(words: &mut &'a [&'b str]) -> Option<Vec<&'a [&'b str]>> {
    let (all, mut list, mut start, mut depth) = (*words, Vec::new(), 1, 0);
    for (index, &word) in all.iter().enumerate() {
        depth += i32::from(word == "(") - i32::from(word == ")");
        if depth == 0 || depth == 1 && word == "," {
            list.push(&all[start..index]);
            start = index + 1;
        }
        if depth == 0 {
            *words = &all[start..];
            return Some(list);
        }
    }
    None
}

fn binary(words: &mut &[&str], level: usize) -> Option<Meaning> {
    let Some(operators) = OPERATORS.get(level) else { return unary(words) };
    let mut left = binary(words, level + 1)?;
    while let Some(&operator) = words.first().filter(|word| operators.contains(word)) {
        words.split_off_first();
        if matches!(operator, "<" | ">") && words.split_off_first() != Some(&operator) {
            return None;
        }
        let (Meaning::Number(a), Meaning::Number(b)) = (left, binary(words, level + 1)?) else { return None };
        left = Meaning::Number(match operator {
            "|" => a | b,
            "^" => a ^ b,
            "&" => a & b,
            "<" => a.checked_shl(b.try_into().ok()?)?,
            ">" => a.checked_shr(b.try_into().ok()?)?,
            "+" => a.wrapping_add(b),
            "-" => a.wrapping_sub(b),
            "*" => a.wrapping_mul(b),
            "/" => a.checked_div(b)?,
            _ => a.checked_rem(b)?,
        });
    }
    Some(left)
}

fn unary(words: &mut &[&str]) -> Option<Meaning> {
    match *words.split_off_first()? {
        "*" => match unary(words)? {
            Meaning::Pointer(address, ty) => Some(Meaning::Place(address, ty)),
            _ => None,
        },
        "(" => {
            let length = words.iter().take_while(|&&word| word == "*" || tokens::is_identifier(word)).count();
            let Some(name) = type_name(&words[..length]).filter(|_| words.get(length) == Some(&")")) else {
                return binary(words, 0).filter(|_| words.split_off_first() == Some(&")"));
            };
            let is_pointer = words[..length].contains(&"*");
            *words = &words[length + 1..];
            let (Meaning::Number(number) | Meaning::Pointer(number, _)) = unary(words)? else { return None };
            Some(if is_pointer { Meaning::Pointer(number, name) } else { Meaning::Number(number) })
        }
        word => {
            let digits = word.trim_end_matches(['u', 'U', 'l', 'L']);
            let number = match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
                Some(hex) => u64::from_str_radix(hex, 16),
                None => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
            };
            number.ok().map(Meaning::Number)
        }
    }
}

fn type_name(words: &[&str]) -> Option<String> {
    words.iter().rfind(|word| !matches!(**word, "*" | "const" | "volatile")).map(|&word| word.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_forms_of_a_register_have_their_addresses() {
        let definitions = [
            ("BUS", " (0x40000000UL + 0x10000)"),
            ("UART_BASE", " (BUS + (1U << 12))"),
            ("UART", " ((volatile struct uart *) UART_BASE)"),
            ("WORD", "(address) (*(volatile uint32_t *)(address))"),
            ("CHANNEL", "(port, n) WORD((port) + 0x08 + 20 * ((n) - 1))"),
            ("LOOP", " (LOOP + 1)"),
            ("LESS", " (1 < 2)"),
        ];
        let definitions = definitions.map(|(name, rest)| (name.to_owned(), rest.to_owned())).into();
        let macros = Macros::new(&definitions);
        assert_eq!(macros.meaning("UART", &[]), Some(Meaning::Pointer(0x4001_1000, "uart".into())));
        assert_eq!(macros.meaning("CHANNEL", &[0x100, 2]), Some(Meaning::Place(0x11c, "uint32_t".into())));
        for unknown in ["LOOP", "LESS", "WORD", "MISSING"] {
            assert_eq!(macros.meaning(unknown, &[]), None, "{unknown}");
        }
    }
}
