//! The order in which a reader would rather see characters that aren't letters.

use crate::ByteSet;

const DIGITS: &[u8] = b"1234567890";
const MARKS: &[u8] = b" .,-_:/!?+=*#;@()&%$<>[]{}|~^'\"`\\\n\t\0\r";
/// The first bytes of é, € and 😀 in UTF-8, and then bytes that go on a character.
const HIGH_BYTES: &[u8] = b"\xc3\xe2\xf0\xa9\x80\xff";
const CHARACTERS: [&[u8]; 3] = ["é".as_bytes(), "€".as_bytes(), "😀".as_bytes()];

/// The bytes of `allowed`, most familiar first, to follow `previous`.
pub fn in_order(allowed: ByteSet, previous: Option<u8>) -> impl Iterator<Item = u8> {
    let mut pairs = CHARACTERS.into_iter().flat_map(|character| character.windows(2));
    let continuation = pairs.find(|pair| Some(pair[0]) == previous).map(|pair| pair[1]);
    // Counting up gives 123, which shows a swapped or dropped digit where 111 would not.
    let next_digit = previous.filter(|digit| (b'1'..b'9').contains(digit)).map(|digit| digit + 1);
    let listed = [DIGITS, MARKS, HIGH_BYTES].into_iter().flatten().copied();
    let mut left = allowed;
    continuation.into_iter().chain(next_digit).chain(listed).chain(0..=u8::MAX).filter(move |&byte| {
        let new = left.contains(byte);
        left = left & !ByteSet::only(byte);
        new
    })
}

/// The most familiar mark to put between two words.
pub fn separator(allowed: ByteSet) -> Option<u8> {
    MARKS.iter().chain(DIGITS).copied().find(|&byte| byte != 0 && allowed.contains(byte))
}
