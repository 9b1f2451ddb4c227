//! Reads the text files that users write.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const LARGEST: u64 = 256 << 20;

/// UTF-8, UTF-16 with a byte-order mark, or else Latin-1.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST {
        return Err(io::Error::other(format!("it is larger than the limit of {} MB", LARGEST >> 20)));
    }
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    Ok(match bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes) {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        rest => str::from_utf8(rest)
            .map_or_else(|_| rest.iter().copied().map(char::from).collect(), str::to_owned),
    })
}
