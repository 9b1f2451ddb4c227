//! The tracefiles of lcov, which `gcovr` and `llvm-cov export` write too.

use std::collections::BTreeMap;
use std::fmt::Write;

use casesmith_cnative::coverage::{Counts, Line};

/// All that a tracefile says of one source.
#[derive(Debug, Default)]
pub struct Section {
    pub lines: BTreeMap<u32, Line>,
    /// The line on which each function starts.
    pub functions: BTreeMap<String, u32>,
}

/// By the name of each source. The records of one source add up. The error names the line at fault.
pub fn read(text: &str) -> Result<BTreeMap<String, Section>, String> {
    let (mut all, mut file) = (BTreeMap::<String, Section>::new(), None);
    // Of the present record: how many branches each line has had, and where each numbered function starts.
    let (mut branches, mut starts) = (BTreeMap::<u32, usize>::new(), BTreeMap::new());
    for (number, row) in (1..).zip(text.lines().map(str::trim)) {
        let (tag, rest) = row.split_once(':').unwrap_or((row, ""));
        let fields: Vec<_> = rest.split(',').map(str::trim).collect();
        let malformed =
            || format!("line {number} is not lcov's: {}", row.chars().take(60).collect::<String>());
        let place = |field: &str| field.parse::<u32>().map_err(|_| malformed());
        // Threads that race can leave a negative count, and some tools write a large one as a float.
        let count = |field: &str| match field.parse::<f64>() {
            _ if field == "-" => Ok(0),
            Ok(count) => Ok(count.abs() as u64),
            Err(_) => Err(malformed()),
        };
        match (tag, &fields[..], file.and_then(|file| all.get_mut(file))) {
            ("SF" | "KF", ..) => {
                all.entry(rest.trim().to_owned()).or_default();
                (file, branches) = (Some(rest.trim()), BTreeMap::new());
            }
            ("end_of_record", ..) => file = None,
            ("DA", [line, times, ..], Some(section)) => {
                let sum = &mut section.lines.entry(place(line)?).or_default().count;
                *sum = sum.saturating_add(count(times)?);
            }
            ("BRDA", [line, _, _, ..], Some(section)) if fields.len() > 3 => {
                let (line, times) = (place(line)?, count(fields[fields.len() - 1])?);
                let index = *branches.entry(line).and_modify(|index| *index += 1).or_default();
                let sums = &mut section.lines.entry(line).or_default().branches;
                sums.resize(sums.len().max(index + 1), 0);
                sums[index] = sums[index].saturating_add(times);
            }
            ("FN", [line, .., name], Some(section)) => {
                // `llvm-cov` puts the file before the name of a `static` function.
                section.functions.insert(name.rsplit([':', ';']).next().unwrap_or(name).into(), place(line)?);
            }
            ("FNL", [index, line, ..], _) => _ = starts.insert(*index, place(line)?),
            ("FNA", [index, _, name], Some(section)) => {
                section.functions.extend(starts.get(index).map(|&line| ((*name).to_owned(), line)));
            }
            ("DA" | "BRDA" | "FN", ..) => return Err(malformed()),
            _ if row.is_empty() || row.starts_with('#') => {}
            _ if row.contains(':') && tag.bytes().all(|letter| letter.is_ascii_uppercase()) => {}
            _ => return Err(malformed()),
        }
    }
    match file {
        Some(file) => Err(format!("it breaks off in the record of {file}")),
        None if all.is_empty() => Err("it has no `SF:` line, so it is empty or not lcov's".into()),
        None => Ok(all),
    }
}

/// The paths are from the current folder, if they lie inside that.
pub fn write(counts: &Counts) -> String {
    let mut text = String::new();
    for (file, lines) in &counts.0 {
        let _ = writeln!(text, "TN:\nSF:{}", casesmith_cnative::shown(file).display());
        let mut functions = BTreeMap::new();
        for (number, line) in lines.iter().filter(|(_, line)| !line.function.is_empty()) {
            functions.entry(&line.function).or_insert((number, line.count));
        }
        let mut rows = |rows: Vec<(String, u64)>, total: &str| {
            let hit = rows.iter().filter(|(_, count)| *count > 0).count();
            text.extend(rows.iter().flat_map(|(row, _)| [row, "\n"]));
            let _ = writeln!(text, "{total}F:{}\n{total}H:{hit}", rows.len());
        };
        let function =
            |(name, (line, count)): (_, (_, u64))| (format!("FN:{line},{name}\nFNDA:{count},{name}"), count);
        rows(functions.into_iter().map(function).collect(), "FN");
        let branches = lines.iter().flat_map(|(number, line)| {
            line.branches.iter().enumerate().map(move |(index, &count)| {
                let taken = if line.count == 0 && count == 0 { "-".into() } else { count.to_string() };
                (format!("BRDA:{number},0,{index},{taken}"), count)
            })
        });
        rows(branches.collect(), "BR");
        rows(
            lines.iter().map(|(number, line)| (format!("DA:{number},{}", line.count), line.count)).collect(),
            "L",
        );
        text.push_str("end_of_record\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_records_of_one_source_add_up_in_each_tools_spelling() {
        let text = "TN:a\nSF:a.c\nFN:3,9,a.c:f\nDA:4,0,checksum\nBRDA:4,0,0,-\nBRDA:4,0,1,-\nend_of_record\n\
            # comment\nSF:a.c\nVER:1\nFNL:0,12,14\nFNA:0,1,g\nDA:4,1.5e3\nBRDA:4,0,f(a, b),0\nBRDA:4,e0,1,2\nend_of_record";
        let all = read(text).unwrap();
        let line = &all["a.c"].lines[&4];
        assert_eq!((line.count, &line.branches[..]), (1500, &[0, 2][..]));
        assert_eq!(all["a.c"].functions, [("f".into(), 3), ("g".into(), 12)].into());
        assert!(read("SF:a.c\nDA:4,0\n").unwrap_err().contains("breaks off"));
        assert!(read("<?xml version=\"1.0\"?>").unwrap_err().contains("line 1 is not lcov's"));
    }
}
