//! Reads the many ways in which GCC and clang let one flag be written.

use std::path::Path;

use super::Error;
use crate::text_file;

const MOST_RESPONSE_FILES: usize = 100;

/// Flags whose value is attached or is the next word. A name stands before those that it starts with.
const WITH_VALUE: [&str; 24] = [
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-B",
    "-o",
    "-x",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include-pch",
    "-include",
    "-imacros",
    "-isystem-after",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-iprefix",
    "-iwithprefixbefore",
    "-iwithprefix",
    "-imultilib",
];

/// Flags whose value is the next word, or follows `=`.
const WITH_WORD: [&str; 16] = [
    "--sysroot",
    "--param",
    "--serialize-diagnostics",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-mllvm",
    "-arch",
    "-aux-info",
    "-dumpbase",
    "-dumpbase-ext",
    "-dumpdir",
    "-resource-dir",
    "-T",
    "-u",
    "-z",
];

/// Other names of flags that have a value. One that becomes a name with `=` takes its value attached.
const ALIASES: [(&str, &str); 12] = [
    ("--include", "-include"),
    ("--imacros", "-imacros"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--library-directory", "-L"),
    ("--output", "-o"),
    ("--language", "-x"),
    ("--std", "-std="),
    ("--target", "--target="),
    ("-target", "--target="),
];

/// A flag with its value, or an operand.
#[derive(Clone, Debug)]
pub struct Flag {
    pub name: String,
    pub value: Option<String>,
}

pub fn read(words: &[String], directory: &Path) -> Result<Vec<Flag>, Error> {
    let mut expanded = Vec::new();
    expand(words, directory, &mut 0, &mut expanded)?;
    pair(unwrap(expanded))
}

/// Puts the words of each `@file` in its place.
fn expand(
    words: &[String],
    directory: &Path,
    files: &mut usize,
    into: &mut Vec<String>,
) -> Result<(), Error> {
    for word in words {
        let Some(name) = word.strip_prefix('@') else {
            into.push(word.clone());
            continue;
        };
        let path = directory.join(name);
        let failure = |cause: String| Error::ResponseFile { path: path.clone(), cause };
        *files += 1;
        if *files > MOST_RESPONSE_FILES {
            return Err(failure(format!("response files nest, or number, more than {MOST_RESPONSE_FILES}")));
        }
        let text = text_file::read(&path).map_err(|cause| failure(cause.to_string()))?;
        let words = shlex::split(&text).ok_or_else(|| failure("a quote is not closed".into()))?;
        expand(&words, directory, files, into)?;
    }
    Ok(())
}

/// Takes out the flags that were addressed to the preprocessor, since the driver knows them too.
fn unwrap(words: Vec<String>) -> Vec<String> {
    let (mut plain, mut words) = (Vec::new(), words.into_iter().peekable());
    while let Some(word) = words.next() {
        if let Some(list) = word.strip_prefix("-Wp,") {
            // The preprocessor's `-MD` takes a file, and the driver's doesn't.
            let rename = |word: &str| if matches!(word, "-MD" | "-MMD") { "-MF" } else { word }.to_owned();
            plain.extend(list.split(',').map(rename));
        } else if let Some(flag) =
            words.next_if(|next| word == "-Xclang" && WITH_VALUE.contains(&next.as_str()))
        {
            plain.push(flag);
            words.next_if_eq("-Xclang");
        } else if word != "-Xpreprocessor" {
            plain.push(word);
        }
    }
    plain
}

pub fn pair(words: Vec<String>) -> Result<Vec<Flag>, Error> {
    let (mut flags, mut words) = (Vec::new(), words.into_iter());
    while let Some(word) = words.next() {
        let Some((name, attached)) = split(&word) else {
            flags.push(Flag { name: word, value: None });
            continue;
        };
        let value = attached.map(str::to_owned).or_else(|| words.next());
        let value = value.ok_or_else(|| Error::NoValue(word.clone()))?;
        flags.push(if name.ends_with('=') {
            Flag { name: format!("{name}{value}"), value: None }
        } else {
            Flag { name: name.to_owned(), value: Some(value) }
        });
    }
    Ok(flags)
}

/// The name of a flag that has a value, and the value if the word holds it.
fn split(word: &str) -> Option<(&'static str, Option<&str>)> {
    let (head, tail) = word.split_once('=').map_or((word, None), |(head, tail)| (head, Some(tail)));
    let long = ALIASES.into_iter().chain(WITH_WORD.map(|name| (name, name))).find(|(name, _)| *name == head);
    let short = || {
        let (name, rest) = WITH_VALUE.into_iter().find_map(|name| Some((name, word.strip_prefix(name)?)))?;
        Some((name, Some(rest).filter(|rest| !rest.is_empty())))
    };
    long.map(|(_, name)| (name, tail)).or_else(short)
}
