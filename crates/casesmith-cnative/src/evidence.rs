//! Decides from a tool's reports whether a run met a certain kind of error at a certain place.

use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_files::resolved;

use crate::{Bench, Build, Error, Instrument, Program, Watch};

/// An error that a run should show.
#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub kind: &'a str,
    pub file: &'a Path,
    /// `None` if the file has changed, so that any line will do.
    pub line: Option<u32>,
    /// The file with the program's own statements, whose frames say nothing of the place.
    pub program: &'a Path,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// In the tool's own words.
    Confirmed(String),
    /// What it reported, or how the program failed, in its place.
    SomethingElse(String),
    Nothing,
}

/// One report of a tool.
#[derive(Debug, Default, PartialEq, Eq)]
struct Sighting {
    message: String,
    /// Innermost first.
    frames: Vec<(PathBuf, u32)>,
    /// Its innermost frame has no place.
    is_in_library: bool,
}

/// What the tools print for each kind.
fn signs(kind: &str) -> &'static [&'static str] {
    match kind {
        "out-of-bounds" => &[
            "buffer-overflow",
            "buffer-underflow",
            "out of bounds",
            "insufficient space",
            "negative-size-param",
            "unknown-crash",
            "use-after-scope",
            "use-after-poison",
            "param-overlap",
            "variable length array bound",
            "Invalid read",
            "Invalid write",
            "SEGV",
            "BUS",
        ],
        "null-dereference" => &["null pointer", NEAR_NULL, "Invalid read", "Invalid write"],
        "use-after-free" => &["use-after-", "Invalid read", "Invalid write"],
        "invalid-free" => &["double-free", "attempting free", "bad-free", "Invalid free"],
        "division-by-zero" => &["division by zero", "FPE"],
        "signed-overflow" => &["cannot be represented", "outside the range of representable"],
        "invalid-shift" => &["shift exponent", "left shift of"],
        "uninitialized-read" => &["use-of-uninitialized-value", "uninitialised"],
        "assertion" => &["Assertion", "ABRT"],
        "abort" => &["ABRT", "ILL", "TRAP", "unreachable program point"],
        "leak" => &[" leak of ", "definitely lost"],
        _ => &[],
    }
}

const NEAR_NULL: &str = "a fault near address 0";

/// The builds here that can show a kind of error, in the order in which to try them.
pub fn builds<'a>(bench: &'a Bench, kind: &str) -> impl Iterator<Item = Result<Build<'a>, Error>> + use<'a> {
    let instruments: &[Instrument] = match kind {
        "uninitialized-read" => &[Instrument::MemorySanitizer, Instrument::Valgrind],
        "signed-overflow" | "invalid-shift" | "division-by-zero" => {
            &[Instrument::Sanitizers, Instrument::UndefinedBehaviour]
        }
        "assertion" => &[Instrument::Sanitizers, Instrument::Plain],
        "abort" => &[Instrument::Sanitizers, Instrument::UndefinedBehaviour],
        _ => &[Instrument::Sanitizers, Instrument::Valgrind, Instrument::UndefinedBehaviour],
    };
    let is_leak = kind == "leak";
    // gcc folds some arithmetic away before its sanitizer sees it, so the other compiler gets a turn.
    let candidates = instruments.iter().flat_map(move |&instrument| {
        let other = bench
            .other(instrument)
            .filter(|_| matches!(instrument, Instrument::Sanitizers | Instrument::MemorySanitizer));
        [bench.own(instrument)].into_iter().chain(other)
    });
    let mut has_sanitizers = false;
    candidates.filter_map(move |build| {
        let is_fallback = build.instrument != Instrument::Sanitizers && has_sanitizers;
        let is_impossible = build.instrument == Instrument::MemorySanitizer && !build.compiler.is_clang;
        let is_offered = if is_fallback || is_impossible { Ok(false) } else { bench.offers(build) };
        let sees_leaks = build.instrument == Instrument::Valgrind
            || (build.instrument == Instrument::Sanitizers && bench.checks_leaks());
        let is_offered = is_offered.map(|is_offered| is_offered && (sees_leaks || !is_leak));
        has_sanitizers |= build.instrument == Instrument::Sanitizers && matches!(is_offered, Ok(true));
        is_offered.map(|is_offered| is_offered.then_some(build)).transpose()
    })
}

/// Why nothing here can confirm a kind of error.
pub fn lack_of_tools(kind: &str) -> String {
    let wanted = match kind {
        "uninitialized-read" => "Valgrind, or a clang with MemorySanitizer",
        _ if is_about_memory(kind) => "a compiler with AddressSanitizer",
        _ => "a compiler with sanitizers",
    };
    format!("confirming it takes {wanted}")
}

/// Says so if the tool that is made for a kind of error is not here, so that a lesser one had to look.
pub fn lack_of_address_sanitizer(bench: &Bench, kind: &str) -> Result<Option<String>, Error> {
    if !is_about_memory(kind) {
        return Ok(None);
    }
    let own = bench.own(Instrument::Sanitizers);
    for build in [own].into_iter().chain(bench.other(Instrument::Sanitizers)) {
        if bench.offers(build)? {
            return Ok(None);
        }
    }
    Ok(Some(format!("{} has no AddressSanitizer, so install gcc or clang with theirs", own.compiler)))
}

fn is_about_memory(kind: &str) -> bool {
    matches!(kind, "out-of-bounds" | "null-dereference" | "use-after-free" | "invalid-free" | "leak")
}

/// Runs the program, and compares what it meets with the claim.
pub fn look(
    bench: &Bench,
    program: &Program,
    arguments: &[String],
    claim: Claim,
    time: Duration,
) -> Result<Outcome, Error> {
    let mut outcome = Outcome::Nothing;
    for watch in [Watch::FirstError, Watch::AllErrors] {
        let run = bench.run(program, arguments, watch, time)?;
        let mut sightings = sightings(&run.stderr);
        // A program that is about another error frees nothing, since it expects to end there.
        sightings.retain(|sighting| claim.kind == "leak" || !sighting.is_of("leak"));
        if let Some(found) = sightings.iter().find(|sighting| claim.is_shown_by(sighting, &program.directory))
        {
            return Ok(Outcome::Confirmed(found.message.clone()));
        }
        if outcome == Outcome::Nothing
            && (!sightings.is_empty() || !matches!(run.end, casesmith_process::End::Exited(_)))
        {
            let first = sightings.first().map(|first| first.describe(&program.directory, claim.program));
            outcome = Outcome::SomethingElse(first.unwrap_or_else(|| format!("the program {}", run.end)));
        }
        if !run.stderr.contains("runtime error: ") {
            break;
        }
    }
    Ok(outcome)
}

/// The first report of a run under [`Watch::FirstError`], in one line that is the same in every run.
pub fn first_report(stderr: &str, program: &Program, own_file: &Path) -> Option<String> {
    Some(sightings(stderr).first()?.describe(&program.directory, own_file))
}

/// An error that nobody has predicted.
pub struct Seen {
    /// `None` if it is none of ours.
    pub kind: Option<&'static str>,
    pub message: String,
    /// The innermost in the user's code.
    pub place: Option<(PathBuf, u32)>,
}

/// The first error of a run under [`Watch::FirstError`].
pub fn first_error(stderr: &str, program: &Program, own_file: &Path) -> Option<Seen> {
    // Some share a sign, which then stands for the first.
    const KINDS: [&str; 8] = [
        "null-dereference",
        "out-of-bounds",
        "use-after-free",
        "invalid-free",
        "division-by-zero",
        "signed-overflow",
        "invalid-shift",
        "abort",
    ];
    let first = sightings(stderr).into_iter().next()?;
    let is_assertion = first.message.starts_with("Assertion");
    let kind =
        if is_assertion { Some("assertion") } else { KINDS.into_iter().find(|kind| first.is_of(kind)) };
    let frame = first.frames.iter().find(|frame| is_users(frame, &program.directory, own_file));
    let place = frame.map(|(file, line)| (resolved(&program.directory.join(file)), *line));
    Some(Seen { kind, message: first.message, place })
}

impl Claim<'_> {
    fn is_shown_by(&self, sighting: &Sighting, directory: &Path) -> bool {
        let is_here = |(file, line): &(PathBuf, u32)| {
            let is_same_file = file.file_name() == self.file.file_name()
                || resolved(&directory.join(file)) == resolved(self.file);
            is_same_file && self.line.is_none_or(|claimed| is_one_statement(self.file, claimed, *line))
        };
        // A leak's place is that of an allocation, which the user's own wrapper may have made.
        let inner = sighting
            .frames
            .iter()
            .position(|frame| self.kind != "leak" && is_users(frame, directory, self.program));
        let frames = &sighting.frames[..inner.map_or(sighting.frames.len(), |inner| inner + 1)];
        // `free` itself may crash on an address that no block ever had.
        let crashes_free =
            self.kind == "invalid-free" && sighting.message.contains("SEGV") && sighting.is_in_library;
        (sighting.is_of(self.kind) || crashes_free) && frames.iter().any(is_here)
    }
}

impl Sighting {
    fn is_of(&self, kind: &str) -> bool {
        signs(kind).iter().any(|sign| self.message.contains(sign))
    }

    fn describe(&self, directory: &Path, own_file: &Path) -> String {
        match self.frames.iter().find(|frame| is_users(frame, directory, own_file)) {
            Some((file, line)) => {
                format!("{} at {}:{line}", self.message, file.file_name().unwrap_or_default().display())
            }
            None => self.message.clone(),
        }
    }
}

/// The sources of the C library and of the sanitizers are not on this machine, though their headers are.
fn is_users((file, _): &(PathBuf, u32), directory: &Path, own_file: &Path) -> bool {
    let file = resolved(&directory.join(file));
    file.is_file() && !file.starts_with("/usr/include") && file != resolved(own_file)
}

/// Compilers differ in which line of a long statement they give to its parts.
fn is_one_statement(file: &Path, one: u32, other: u32) -> bool {
    let between = one.abs_diff(other) as usize;
    between == 0
        || std::fs::read(file).is_ok_and(|text| {
            let lines = text.split(|&byte| byte == b'\n').skip((one.min(other) as usize).saturating_sub(1));
            let ends_nothing = |line: &&[u8]| !line.iter().any(|byte| b";{}".contains(byte));
            lines.take(between).filter(ends_nothing).count() == between
        })
}

fn sightings(stderr: &str) -> Vec<Sighting> {
    let (mut all, mut takes_frames) = (Vec::<Sighting>::new(), false);
    for line in stderr.lines() {
        // Valgrind and the sanitizers start some lines with `==PID==`.
        let tagged = line.strip_prefix("==").and_then(|rest| rest.split_once("==")).map(|(_, text)| text);
        if let Some(frame) = frame(tagged.unwrap_or(line)) {
            if let Some(last) = all.last_mut().filter(|_| takes_frames) {
                last.is_in_library |= last.frames.is_empty() && frame.is_none();
                last.frames.extend(frame);
            }
        } else if let Some(sighting) = heading(line, tagged) {
            takes_frames = sighting.frames.is_empty();
            all.push(sighting);
        } else if let Some(last) = all.last_mut() {
            if line.contains("address points to the zero page") {
                NEAR_NULL.clone_into(&mut last.message);
            }
            // Later stacks say where a block was made or freed.
            takes_frames &= last.frames.is_empty() && !last.is_in_library;
        }
    }
    all
}

/// `@LINE@FILE` from a sanitizer, `FILE:LINE:COLUMN: ADDRESS in FUNCTION` from zig's, or
/// `at ADDRESS: FUNCTION (FILE:LINE)` from Valgrind. A frame may have no place.
#[expect(clippy::option_option, reason = "a line may be no frame, and a frame may have no place")]
fn frame(line: &str) -> Option<Option<(PathBuf, u32)>> {
    if let Some((number, file)) = line.strip_prefix('@').and_then(|rest| rest.split_once('@')) {
        return Some(number.parse().ok().map(|number| (file.into(), number)));
    }
    if let Some((start, rest)) = line.split_once(": 0x")
        && rest.contains(" in ")
        && let Some(found) = start.rsplit_once(':').and_then(|(start, _)| place(start))
    {
        return Some(Some(found));
    }
    let rest = ["at 0x", "by 0x"].iter().find_map(|start| line.trim_start().strip_prefix(start))?;
    Some(rest.split_once(" (").and_then(|(_, text)| place(text.strip_suffix(')')?)))
}

fn place(text: &str) -> Option<(PathBuf, u32)> {
    let (file, line) = text.rsplit_once(':')?;
    Some((file.into(), line.parse().ok()?))
}

fn heading(line: &str, tagged: Option<&str>) -> Option<Sighting> {
    let sighting = |message, place: Option<_>| Sighting {
        message: stable(message),
        frames: Vec::from_iter(place),
        is_in_library: false,
    };
    if let Some((start, message)) = line.split_once(": runtime error: ") {
        let with_column = start.rsplit_once(':').and_then(|(start, _)| place(start));
        return Some(sighting(message, with_column.or_else(|| place(start))));
    }
    // The wheel's compiler has a sanitizer's runtime of its own.
    if let Some((_, message)) = line.strip_prefix("thread ").and_then(|rest| rest.split_once(" panic: ")) {
        return Some(sighting(message, None));
    }
    // `PROGRAM: FILE:LINE: FUNCTION: Assertion ...`
    if let Some(start) = line.find(": Assertion ") {
        return Some(sighting(&line[start + 2..], line[..start].split(": ").find_map(place)));
    }
    if line.starts_with("Direct leak of ") || line.starts_with("Indirect leak of ") {
        return Some(sighting(line.trim_end_matches(" allocated from:"), None));
    }
    let text = tagged?;
    let of_sanitizer = text.strip_prefix("ERROR: ").or_else(|| text.strip_prefix("WARNING: "));
    let of_valgrind = text.strip_prefix(' ').filter(|text| !text.is_empty() && !text.starts_with(' '));
    let message = of_sanitizer.filter(|text| text.contains("Sanitizer: ") && !text.starts_with("Leak"));
    message.or(of_valgrind).map(|message| sighting(message, None))
}

/// Without the addresses, which would make each run's report differ.
fn stable(message: &str) -> String {
    let marks = [
        " on address",
        " on unknown address",
        " on 0x",
        " at pc",
        ": 0x",
        " in loss record",
        ": memory ranges",
    ];
    let end = marks.iter().filter_map(|mark| message.find(mark)).min().unwrap_or(message.len());
    let is_address = |word: &&str| word.starts_with("0x") && word.len() > 10;
    message[..end].split_whitespace().filter(|word| !is_address(word)).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_confirms_only_its_own_kind_at_its_own_place() {
        let report = "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000000 (pc 0x1 T0)\n\
            ==7==Hint: address points to the zero page.\n@12@lib.c\n@30@main.c\n\n@5@other.c\n";
        let [sighting] = &sightings(report)[..] else { panic!() };
        let is_shown = |kind, file: &str, line| {
            let claim = Claim { kind, file: Path::new(file), line: Some(line), program: Path::new("main.c") };
            claim.is_shown_by(sighting, Path::new("/no/such"))
        };
        assert!(is_shown("null-dereference", "lib.c", 12));
        assert!(!is_shown("null-dereference", "lib.c", 13));
        assert!(!is_shown("null-dereference", "other.c", 5));
        assert!(!is_shown("out-of-bounds", "lib.c", 12));
        assert!(!is_shown("invalid-free", "lib.c", 12));
    }
}
