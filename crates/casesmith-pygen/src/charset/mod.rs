//! Which characters a program can hold: the target's identifier classes, and the encodings of coding lines.

mod codecs;
mod identifiers;

use casesmith_choice::Source;
pub(crate) use codecs::CODECS;

use crate::Version;

/// A sample of an encoding other than UTF-8. All of them keep ASCII as it is.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Codec {
    /// Spellings for the coding line.
    pub names: &'static [&'static str],
    /// Those of `characters` that can start a name and that NFKC leaves alone.
    pub letters: &'static [char],
    pub characters: &'static [(char, &'static [u8])],
}

/// How text becomes the bytes of a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Utf8,
    Utf8WithBom,
    Other(&'static Codec),
}

impl Encoding {
    /// The file's bytes, or `None` if they are those of `text`. A character beyond the codec's sample becomes `?`.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Utf8WithBom => Some([b"\xef\xbb\xbf", text.as_bytes()].concat()),
            Self::Other(codec) if !text.is_ascii() => {
                let mut bytes = Vec::with_capacity(text.len());
                for character in text.chars() {
                    if character.is_ascii() {
                        bytes.push(character as u8);
                    } else {
                        let known = codec.characters.iter().find(|known| known.0 == character);
                        bytes.extend_from_slice(known.map_or(b"?", |known| known.1));
                    }
                }
                Some(bytes)
            }
            Self::Utf8 | Self::Other(_) => None,
        }
    }
}

/// A character beyond ASCII that `version` takes in a name, at its start if `first`.
///
/// It picks a range and then a character, so that the tens of thousands of ideographs do not crowd out the rest.
pub(crate) fn identifier_character(source: &mut Source, version: Version, first: bool) -> char {
    let ranges = identifiers::RANGES;
    let (before, after) = ranges.split_at(source.below(ranges.len()));
    after
        .iter()
        .chain(before)
        .find(|&&(_, _, starts, continues)| version.at_least(if first { starts } else { continues }))
        .and_then(|&(low, high, ..)| char::from_u32(source.between(low as usize, high as usize) as u32))
        .unwrap_or('é')
}

/// Whether `version` takes `character` in a name, at its start if `first`.
pub fn is_identifier_character(character: char, version: Version, first: bool) -> bool {
    if character.is_ascii() {
        return character == '_' || character.is_ascii_alphabetic() || !first && character.is_ascii_digit();
    }
    let code = u32::from(character);
    let ranges = identifiers::RANGES;
    ranges.get(ranges.partition_point(|range| range.1 < code)).is_some_and(|&(low, _, starts, continues)| {
        low <= code && version.at_least(if first { starts } else { continues })
    })
}
