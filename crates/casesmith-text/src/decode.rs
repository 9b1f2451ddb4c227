//! Turns a user's file into text.

/// UTF-8, UTF-16 with a byte-order mark, or else Latin-1. Every line of the result ends in `\n` alone.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |units: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&units.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes) {
        [0xff, 0xfe, units @ ..] => utf16(units, u16::from_le_bytes),
        [0xfe, 0xff, units @ ..] => utf16(units, u16::from_be_bytes),
        bytes => str::from_utf8(bytes)
            .map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_reads_alike_however_it_was_saved() {
        for bytes in [
            &b"\xc3\xa9\n"[..],
            b"\xef\xbb\xbf\xc3\xa9\r\n",
            b"\xe9\r",
            b"\xff\xfe\xe9\0\n\0",
            b"\xfe\xff\0\xe9\0\n",
        ] {
            assert_eq!(super::decode(bytes), "é\n", "{bytes:?}");
        }
    }
}
