//! `primaryLocationLineHash`, by which GitHub knows an alert again after lines have moved.

/// How many characters count, from the start of the line. Blanks don't.
const WINDOW: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = 0xffff;

/// The value that GitHub's uploader computes for a line, counted from 1. It warns of any other.
pub fn of_line(source: &str, line: u32) -> Option<String> {
    let text = source.replace("\r\n", "\n").replace('\r', "\n").replace([' ', '\t'], "");
    let units: Vec<u16> = text.encode_utf16().chain([END_OF_FILE]).collect();
    let starts = (0..units.len()).filter(|&at| at == 0 || units[at - 1] == u16::from(b'\n'));
    let hash = |start: usize| {
        let window = units[start..].iter().chain(std::iter::repeat(&0)).take(WINDOW);
        window.fold(0, |hash: u64, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()))
    };
    let hashes: Vec<u64> = starts.take(line as usize).map(hash).collect();
    let own = hashes.get((line as usize).checked_sub(1)?)?;
    Some(format!("{own:x}:{}", hashes.iter().filter(|&hash| hash == own).count()))
}

/// For a problem that is known by its name, whatever its file holds.
pub fn of_name(identity: &str) -> String {
    format!("{:x}:1", casesmith_files::fnv(identity.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::of_line;

    #[test]
    fn a_line_keeps_its_hash_when_it_moves_or_is_indented() {
        assert_eq!(of_line("a;\nb;\n", 2), of_line("/* new */\r\na;\r\n\tb ;\r\n", 3));
        assert_ne!(of_line("a;\nb;\n", 1), of_line("a;\nb;\n", 2));
        assert_eq!(of_line("a;", 2), None);
    }

    #[test]
    fn an_empty_file_has_githubs_value() {
        assert_eq!(of_line("", 1).unwrap(), "c129715d7a2bc9a3:1");
    }

    #[test]
    fn lines_that_are_alike_are_numbered() {
        assert!(of_line(&"again();\n".repeat(30), 3).unwrap().ends_with(":3"));
    }
}
