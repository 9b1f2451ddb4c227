//! Reads what an SMT solver answers.

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reply {
    Sat,
    Unsat,
    Unknown,
    /// The answer to `get-value`, in the order asked.
    Values(Vec<u128>),
}

/// The length of the first whole reply: a line that ends outside all brackets and strings.
pub(super) fn length(output: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string, mut started) = (0_usize, false, false);
    for (position, &byte) in output.iter().enumerate() {
        match byte {
            b'"' => in_string = !in_string,
            b'(' if !in_string => depth += 1,
            b')' if !in_string => depth = depth.saturating_sub(1),
            b'\n' if started && depth == 0 && !in_string => return Some(position + 1),
            _ => {}
        }
        started |= !byte.is_ascii_whitespace();
    }
    None
}

/// An error quotes the start of the reply.
pub(super) fn parse(message: &[u8]) -> Result<Reply, String> {
    let text = String::from_utf8_lossy(message);
    match text.trim() {
        "sat" => Ok(Reply::Sat),
        "unsat" => Ok(Reply::Unsat),
        "unknown" | "timeout" => Ok(Reply::Unknown),
        text => values(text).map(Reply::Values).ok_or_else(|| {
            format!("it said `{}`", text.chars().take(200).collect::<String>().escape_debug())
        }),
    }
}

/// `((a #x01) (b #b1) (c (_ bv5 32)))`
fn values(text: &str) -> Option<Vec<u128>> {
    let spaced = text.replace('(', " ( ").replace(')', " ) ");
    let tokens: Vec<&str> = spaced.split_ascii_whitespace().collect();
    let mut rest = tokens.strip_prefix(&["("])?.strip_suffix(&[")"])?;
    let mut values = Vec::new();
    while !rest.is_empty() {
        let (digits, radix, after) = match rest {
            ["(", _, "(", "_", number, _, ")", ")", after @ ..] => (number.strip_prefix("bv")?, 10, after),
            ["(", _, number, ")", after @ ..] if number.starts_with("#x") => (&number[2..], 16, after),
            ["(", _, number, ")", after @ ..] => (number.strip_prefix("#b")?, 2, after),
            _ => return None,
        };
        values.push(u128::from_str_radix(digits, radix).ok()?);
        rest = after;
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use casesmith_testkit::fuzz::Fuzzer;

    use super::*;

    const MODEL: &str = "((v0 #x2a)\n (v1 #b101)\n (v2 (_ bv7 32)))\n";

    #[test]
    fn values_come_in_three_notations() {
        assert_eq!(parse(MODEL.as_bytes()), Ok(Reply::Values(vec![42, 5, 7])));
    }

    #[test]
    fn a_reply_is_whole_only_at_its_last_newline() {
        for reply in [MODEL, "\nsat\n", "(error \"line 1: )\n\"\" ( expected\")\n"] {
            assert!((0..reply.len()).all(|cut| length(&reply.as_bytes()[..cut]).is_none()), "{reply}");
            assert_eq!(length(format!("{reply}unsat\n").as_bytes()), Some(reply.len()));
        }
    }

    #[test]
    fn an_error_is_quoted() {
        assert!(parse(b"(error \"out of memory\")\n").unwrap_err().contains("out of memory"));
    }

    #[test]
    fn fuzzed_replies_are_read_or_refused() {
        let samples = &[MODEL.as_bytes(), b"sat\n", b"(error \"line 1: \"\" (\")\n"];
        Fuzzer { samples, scraps: &["(", ")", "#x", "#b", "_ ", " bv", "f", "1"], cases: 20_000 }.run(
            |input| {
                let message = &input.bytes[..length(&input.bytes).unwrap_or(input.bytes.len())];
                let reply = parse(message).inspect_err(|error| assert!(error.len() < 3000, "{error}"))?;
                let count = if let Reply::Values(values) = reply { values.len() } else { 0 };
                assert!(count * 6 <= message.len(), "values out of nothing");
                Ok("a".repeat(count))
            },
        );
    }
}
