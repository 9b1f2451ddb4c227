//! Shows a program on a terminal, which would act on its control characters.

/// Replaces each control character but the line feed and the tab by its picture, such as `␌`.
pub fn visible(source: &[u8]) -> String {
    const PICTURES: u32 = 0x2400;
    let show = |character: char| match character {
        '\n' | '\t' => character,
        '\0'..='\x1f' => char::from_u32(PICTURES + u32::from(character)).unwrap_or(character),
        '\x7f' => '␡',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    String::from_utf8_lossy(source).chars().map(show).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_control_character_reaches_the_terminal() {
        assert_eq!(super::visible(b"a\x0c\x1b[2J\r\n\t\x7f\xc2\x9b\xff"), "a␌␛[2J␍\n\t␡��");
    }
}
