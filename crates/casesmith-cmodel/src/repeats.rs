//! Finds the pieces that a long text repeats.

const SHORTEST_TEXT: usize = 100;
const LONGEST_PIECE: usize = 16;
/// In bytes. A shorter stretch reads better as it is.
const SHORTEST_RUN: usize = 32;
const MOST_PARTS: usize = 7;

/// The text as pieces, each with how often it stands there. `None` unless that is much shorter to read.
pub fn of(text: &[u8]) -> Option<Vec<(&[u8], usize)>> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while at < text.len() && text.len() >= SHORTEST_TEXT && parts.len() <= MOST_PARTS {
        let rest = &text[at..];
        let run =
            |size: usize| Some((size, rest.chunks_exact(size).take_while(|it| *it == &rest[..size]).count()));
        let runs = (1..=LONGEST_PIECE.min(rest.len())).rev().filter_map(run);
        match runs
            .max_by_key(|(size, times)| size * times)
            .filter(|(size, times)| size * times >= SHORTEST_RUN)
        {
            Some((size, times)) => {
                parts.extend((start < at).then(|| (&text[start..at], 1)));
                parts.push((&rest[..size], times));
                at += size * times;
                start = at;
            }
            None => at += 1,
        }
    }
    parts.extend((start < text.len()).then(|| (&text[start..], 1)));
    let written: usize = parts.iter().map(|part| part.0.len()).sum();
    (parts.len() <= MOST_PARTS && 2 * written < text.len()).then_some(parts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_is_its_shortest_pieces() {
        let text = [&b"x="[..], &b"[1,".repeat(50), &[b']'; 50], b";"].concat();
        assert_eq!(of(&text).unwrap(), [(&b"x="[..], 1), (b"[1,", 50), (b"]", 50), (b";", 1)]);
        assert_eq!(of(&[b'a'; 99]), None);
        assert_eq!(of(&(0..=255).collect::<Vec<_>>()), None);
    }
}
