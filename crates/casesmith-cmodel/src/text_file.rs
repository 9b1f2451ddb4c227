//! Reads the text files that users write.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

const LARGEST: u64 = 256 << 20;

/// UTF-8, unless a byte-order mark says otherwise. A stray byte becomes U+FFFD, and every line ends in `\n`.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > LARGEST {
        return Err(io::Error::other(format!("it is larger than the limit of {} MB", LARGEST >> 20)));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}
