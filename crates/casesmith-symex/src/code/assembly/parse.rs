//! Reads the template of inline assembly, as LLVM writes it, in AT&T's syntax.

use super::{Condition, Operation, Test};
use crate::code::lower::Lowered;
use crate::term::BinOp;

/// Hints and barriers of x86, Arm and RISC-V, which mean nothing to one thread.
const IDLE: [&str; 20] = [
    "nop",
    "pause",
    "rep",
    "lock",
    "mfence",
    "lfence",
    "sfence",
    "cld",
    "endbr64",
    "vzeroupper",
    "emms",
    "yield",
    "dmb",
    "dsb",
    "isb",
    "fence",
    ".align",
    ".p2align",
    ".balign",
    ".symver",
];

pub(super) struct Written {
    pub name: String,
    pub operation: Operation,
    /// From a suffix such as `l`.
    pub width: Option<u32>,
    pub operands: Vec<Token>,
}

pub(super) enum Token {
    Number(i128),
    /// With its lowest bit and its width.
    Register(&'static str, u32, u32),
    /// With the lowest bit and the width that a modifier asks for, as in `${0:w}`.
    Operand(usize, Option<(u32, u32)>),
    Memory(i64, Box<Token>),
}

/// The statements that do something.
pub(super) fn statements(template: &str, is_x86: bool) -> Lowered<Vec<Written>> {
    let (template, mut written) = (first_dialect(template), Vec::new());
    let lines = template.lines().map(|line| {
        ["#", "//", "/*"].iter().fold(line, |line, mark| line.split(mark).next().unwrap_or(line))
    });
    for text in
        lines.flat_map(|line| line.split(';')).map(|text| text.trim().trim_start_matches("lock ").trim())
    {
        let (name, operands) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        let is_label = name.ends_with(':') && operands.is_empty();
        let is_hint = IDLE.contains(&name) && (name != "rep" || matches!(operands.trim(), "" | "nop"));
        // Adding zero to the top of the stack is a fence.
        let is_fence = ["add", "or"].iter().any(|op| name.starts_with(op))
            && operands.trim().starts_with("$$0,")
            && operands.ends_with("sp)");
        // These guard code for an operand that is not in some register, and here none is unless it asks to be.
        let is_guard = matches!(name, ".ifnc" | ".endif");
        if name.is_empty() || is_guard || is_label || is_hint || is_fence || name.starts_with("prefetch") {
            continue;
        }
        let statement = is_x86.then(|| statement(name, operands)).flatten();
        written.push(statement.ok_or_else(|| format!("uses the instruction `{name}` in inline assembly"))?);
    }
    Ok(written)
}

/// Keeps the first of each `$(a$|b$)`.
fn first_dialect(template: &str) -> String {
    let mut pieces = template.split("$(");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (choices, rest) = piece.split_once("$)").unwrap_or((piece, ""));
        text.extend([choices.split("$|").next().unwrap_or(choices), rest]);
    }
    text
}

fn statement(name: &str, operands: &str) -> Option<Written> {
    let operands = operands.split(',').map(str::trim).filter(|operand| !operand.is_empty());
    let mut operands: Vec<_> = operands.map(token).collect::<Option<_>>()?;
    let count = operands.len();
    let sized = || {
        let (stem, suffix) = name.split_at_checked(name.len() - 1)?;
        Some((operation(stem, count)?, Some(suffix_width(suffix)?)))
    };
    let (operation, mut width) = operation(name, count).map(|operation| (operation, None)).or_else(sized)?;
    match operation {
        Operation::Shift(_) | Operation::Rotate { .. } if count == 1 => operands.insert(0, Token::Number(1)),
        Operation::SetIf(_) => width = Some(8),
        _ => {}
    }
    Some(Written { name: name.into(), operation, width, operands })
}

fn suffix_width(suffix: &str) -> Option<u32> {
    Some(8 << ["b", "w", "l", "q"].iter().position(|&known| known == suffix)?)
}

fn operation(name: &str, operands: usize) -> Option<Operation> {
    let arithmetic = |op, with_carry, keeps_result| Operation::Arithmetic { op, with_carry, keeps_result };
    Some(match (name, operands) {
        ("mov", 2) => Operation::Move,
        ("movzb" | "movzw" | "movsb" | "movsw" | "movsl", 2) => {
            Operation::Extend { from: suffix_width(&name[4..])?, signed: name.starts_with("movs") }
        }
        ("xchg", 2) => Operation::Exchange,
        ("xadd", 2) => Operation::ExchangeAndAdd,
        ("add" | "adc", 2) => arithmetic(BinOp::Add, name == "adc", true),
        ("sub" | "sbb" | "cmp", 2) => arithmetic(BinOp::Sub, name == "sbb", name != "cmp"),
        ("and" | "test", 2) => arithmetic(BinOp::And, false, name == "and"),
        ("or", 2) => arithmetic(BinOp::Or, false, true),
        ("xor", 2) => arithmetic(BinOp::Xor, false, true),
        ("shl" | "sal", 1 | 2) => Operation::Shift(BinOp::Shl),
        ("shr", 1 | 2) => Operation::Shift(BinOp::LShr),
        ("sar", 1 | 2) => Operation::Shift(BinOp::AShr),
        ("rol" | "ror", 1 | 2) => Operation::Rotate { leftwards: name == "rol" },
        ("not", 1) => Operation::Not,
        ("neg", 1) => Operation::Negate,
        ("inc", 1) => Operation::Step(1),
        ("dec", 1) => Operation::Step(-1),
        ("bswap", 1) => Operation::SwapBytes,
        ("imul", 2) => Operation::Multiply,
        ("mul", 1) => Operation::MultiplyWide,
        ("bsf" | "tzcnt", 2) => Operation::LowestBit { counts: name == "tzcnt" },
        ("bsr", 2) => Operation::HighestBit,
        ("lzcnt", 2) => Operation::LeadingZeros,
        ("popcnt", 2) => Operation::CountBits,
        ("cpuid", 0) => Operation::Cpuid,
        (_, 2) => Operation::MoveIf(condition(name.strip_prefix("cmov")?)?),
        (_, 1) => Operation::SetIf(condition(name.strip_prefix("set")?)?),
        _ => return None,
    })
}

fn condition(code: &str) -> Option<Condition> {
    let (test, holds) = match code.strip_prefix('n').unwrap_or(code) {
        "c" | "b" => (Test::Carry, true),
        "ae" => (Test::Carry, false),
        "e" | "z" => (Test::Zero, true),
        "s" => (Test::Sign, true),
        "o" => (Test::Overflow, true),
        "be" => (Test::BelowOrEqual, true),
        "a" => (Test::BelowOrEqual, false),
        "l" => (Test::Less, true),
        "ge" => (Test::Less, false),
        "le" => (Test::LessOrEqual, true),
        "g" => (Test::LessOrEqual, false),
        _ => return None,
    };
    Some(Condition { test, holds: holds != code.starts_with('n') })
}

/// The registers that an operation uses without naming them.
pub(super) fn implied(operation: Operation) -> &'static [&'static str] {
    match operation {
        Operation::MultiplyWide => &["ax", "dx"],
        Operation::Cpuid => &["ax", "bx", "cx", "dx"],
        _ => &[],
    }
}

/// Whether the flags are known after an operation. `None` if it needs them and they were not.
pub(super) fn flags_after(operation: Operation, before: bool) -> Option<bool> {
    match operation {
        Operation::MoveIf(_) | Operation::SetIf(_) | Operation::Arithmetic { with_carry: true, .. } => {
            before.then_some(true)
        }
        Operation::Arithmetic { .. } | Operation::Negate | Operation::ExchangeAndAdd => Some(true),
        Operation::Move
        | Operation::Extend { .. }
        | Operation::Exchange
        | Operation::Not
        | Operation::SwapBytes
        | Operation::Cpuid
        | Operation::Step(_) => Some(before),
        _ => Some(false),
    }
}

fn number(text: &str) -> Option<i128> {
    if let Some(positive) = text.strip_prefix('-') {
        return number(positive).map(|number| -number);
    }
    text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
}

fn token(text: &str) -> Option<Token> {
    if let Some((offset, base)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) {
        let offset = if offset.is_empty() { 0 } else { number(offset)? as i64 };
        return Some(Token::Memory(offset, Box::new(token(base)?)));
    } else if let Some(digits) = text.strip_prefix("$$") {
        return number(digits).map(Token::Number);
    } else if let Some(name) = text.strip_prefix('%') {
        return register(name).map(|(name, low, width)| Token::Register(name, low, width));
    }
    let inside = text.strip_prefix('$')?.trim_matches(['{', '}']);
    let (index, modifier) = inside.split_once(':').unwrap_or((inside, ""));
    let part = match modifier {
        "" => None,
        "h" => Some((8, 8)),
        "k" => Some((0, 32)),
        _ => Some((0, suffix_width(modifier)?)),
    };
    Some(Token::Operand(index.parse().ok()?, part))
}

/// The whole register that a name is part of, with that part's lowest bit and width.
pub(super) fn register(name: &str) -> Option<(&'static str, u32, u32)> {
    const CLASSIC: [&str; 6] = ["ax", "bx", "cx", "dx", "si", "di"];
    const NUMBERED: [&str; 8] = ["r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"];
    let classic = CLASSIC.into_iter().find_map(|whole| {
        let stem = whole.trim_end_matches('x');
        Some(match (name.strip_suffix(whole), name.strip_prefix(stem)) {
            (Some("r"), _) => (whole, 0, 64),
            (Some("e"), _) => (whole, 0, 32),
            (Some(""), _) => (whole, 0, 16),
            (_, Some("l")) => (whole, 0, 8),
            (_, Some("h")) => (whole, 8, 8),
            _ => return None,
        })
    });
    classic.or_else(|| {
        NUMBERED.into_iter().find_map(|whole| match name.strip_prefix(whole)? {
            "" => Some((whole, 0, 64)),
            "d" => Some((whole, 0, 32)),
            suffix => Some((whole, 0, suffix_width(suffix)?)),
        })
    })
}
