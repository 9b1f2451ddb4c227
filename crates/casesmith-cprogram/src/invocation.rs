//! All that one run of a program is given, and all that it leaves.

use std::collections::BTreeMap;
use std::fmt;

use casesmith_cmodel::literal;
use serde::{Deserialize, Serialize};

pub const MOST_ARGUMENTS: usize = 12;
pub const MOST_VARIABLES: usize = 6;
pub const MOST_FILES: usize = 8;
pub const LONGEST_WORD: usize = 120;
pub const LONGEST_CONTENTS: usize = 4096;
/// Any other locale or time zone is a file that a machine may lack.
pub const UTF_8: &str = "C.UTF-8";
pub const TIME_ZONES: [&str; 2] = ["EST5", "IST-5:30"];

/// Bytes. In JSON each is the character with its number.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
pub struct Text(pub Vec<u8>);

impl From<Text> for String {
    fn from(text: Text) -> Self {
        text.0.into_iter().map(char::from).collect()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text.chars().map(|next| next as u8).collect())
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl std::ops::Deref for Text {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Text {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Bare if a shell would take it so, and otherwise as a C string.
    fn as_word(&self) -> String {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+,./:@%".contains(byte);
        if !self.is_empty() && self.iter().all(is_plain) { self.clone().into() } else { self.to_string() }
    }
}

/// As a C string, with the end of a long one left out.
impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 60;
        // The arrow parts a test's two sides.
        let start = literal::string(&self[..self.len().min(SHOWN)]).replace(" => ", r" =\076 ");
        write!(out, "{start}{}", if self.len() > SHOWN { "..." } else { "" })
    }
}

/// What standard input is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    #[default]
    File,
    Pipe,
    /// A pipe whose first read gives this many bytes.
    ShortRead(usize),
    /// A folder, so that each read fails.
    Unreadable,
    Closed,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    File(Text),
    Folder,
    Link(Text),
}

pub type Tree = BTreeMap<Text, Node>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    /// Without the program's name.
    pub arguments: Vec<Text>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<Text, Text>,
    #[serde(skip_serializing_if = "Text::is_empty")]
    pub input: Text,
    #[serde(skip_serializing_if = "is_default")]
    pub input_is: Input,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: Tree,
    /// Each write to standard output fails.
    #[serde(skip_serializing_if = "is_default")]
    pub full_disk: bool,
    /// What the other side of its sockets sends. With `None`, nobody is there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peer: Option<Text>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A part is `None` if it depends on the user, the machine, the day or the compiler.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: u8,
    pub output: Option<Text>,
    pub errors: Option<Text>,
    /// What the peer got.
    pub sent: Option<Text>,
    pub files: Option<Tree>,
}

/// Whether a name is that of something below the scratch folder.
pub fn is_local_name(name: &[u8]) -> bool {
    let is_plain = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.contains(&0);
    name.len() <= LONGEST_WORD && name.split(|&byte| byte == b'/').all(is_plain)
}

/// Whether a program could take any part of a word for a path that leads out of its folder.
fn could_leave(word: &[u8]) -> bool {
    let is_in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'.';
    let start = match word {
        [b'-', b'-', ..] => word.iter().position(|&byte| byte == b'=').map_or(word.len(), |sign| sign + 1),
        [b'-', ..] => word.len(),
        _ => 0,
    };
    let is_root = |at: usize| word[at] == b'/' && (at <= start || !is_in_name(&word[at - 1]));
    (0..word.len()).any(is_root) || word.windows(2).any(|pair| pair == b"..")
}

impl Invocation {
    /// Whether the runner and the tests' helpers can give all of it. A program that `uses_paths` gets no word that
    /// could name something outside the scratch folder, even if it doesn't look there today.
    pub fn is_allowed(&self, uses_paths: bool) -> bool {
        let is_word = |word: &Text| {
            word.len() <= LONGEST_WORD && !word.contains(&0) && !(uses_paths && could_leave(word))
        };
        let is_variable = |(name, value): (&Text, &Text)| match &name[..] {
            b"LC_ALL" => &value[..] == UTF_8.as_bytes(),
            b"TZ" => TIME_ZONES.iter().any(|zone| zone.as_bytes() == &value[..]),
            _ => !name.is_empty() && !name.contains(&b'=') && is_word(name) && is_word(value),
        };
        let is_node = |(name, node): (&Text, &Node)| {
            let parent = name.iter().rposition(|&byte| byte == b'/').map(|end| Text::from(&name[..end]));
            is_local_name(name)
                && parent.is_none_or(|parent| self.files.get(&parent) == Some(&Node::Folder))
                && match node {
                    Node::File(contents) => contents.len() <= LONGEST_CONTENTS,
                    Node::Folder => true,
                    Node::Link(target) => is_local_name(target),
                }
        };
        self.arguments.len() <= MOST_ARGUMENTS
            && self.environment.len() <= MOST_VARIABLES
            && self.files.len() <= MOST_FILES
            && self.arguments.iter().all(is_word)
            && self.environment.iter().all(is_variable)
            && self.files.iter().all(is_node)
            && [&self.input].into_iter().chain(&self.peer).all(|text| text.len() <= LONGEST_CONTENTS)
    }

    /// What standard input gives at once, and what after that has been read.
    pub fn pieces(&self) -> (&[u8], &[u8]) {
        match self.input_is {
            Input::ShortRead(first) if first > 0 => self.input.split_at(first.min(self.input.len())),
            Input::Unreadable | Input::Closed => (&[], &[]),
            _ => (&self.input, &[]),
        }
    }

    /// The texts that a program reads, as against those that it is called with.
    pub fn contents_mut(&mut self) -> Vec<&mut Text> {
        let files = self.files.values_mut().filter_map(|node| match node {
            Node::File(contents) => Some(contents),
            _ => None,
        });
        [&mut self.input].into_iter().chain(files).chain(&mut self.peer).collect()
    }

    pub fn texts_mut(&mut self) -> Vec<&mut Text> {
        let files = self.files.values_mut().filter_map(|node| match node {
            Node::File(contents) => Some(contents),
            _ => None,
        });
        let words = self.arguments.iter_mut().chain(self.environment.values_mut());
        words.chain([&mut self.input]).chain(files).chain(&mut self.peer).collect()
    }

    /// About how much a reader has to take in.
    pub fn weight(&self) -> usize {
        let text =
            |text: &Text| text.iter().map(|&byte| if byte.is_ascii_graphic() { 1 } else { 2 }).sum::<usize>();
        let node = |node: &Node| if let Node::File(contents) = node { 12 + text(contents) } else { 14 };
        self.arguments.iter().map(|word| 8 + text(word)).sum::<usize>()
            + self.environment.values().map(|value| 20 + text(value)).sum::<usize>()
            + self.files.values().map(node).sum::<usize>()
            + text(&self.input)
            + self.peer.as_ref().map_or(0, |bytes| 4 + text(bytes))
            + 30 * (usize::from(self.input_is != Input::File) + usize::from(self.full_disk))
    }

    /// Much as a shell would have it: `fold -w 3 < "apple pie\n"`.
    pub fn command_line(&self, program: &str) -> String {
        let variables =
            self.environment.iter().map(|(name, value)| format!("{}={}", name.as_word(), value.as_word()));
        let words = variables.chain([program.to_owned()]).chain(self.arguments.iter().map(Text::as_word));
        let command = words.collect::<Vec<_>>().join(" ");
        let mut line = match (self.input_is, self.pieces()) {
            (Input::File, ([], _)) => command,
            (Input::File, _) => format!("{command} < {}", self.input),
            (Input::Unreadable, _) => format!("{command} < ."),
            (Input::Closed, _) => format!("{command} <&-"),
            (_, (_, [])) => format!("{} | {command}", self.input),
            (_, (first, second)) => format!("{} then {} | {command}", Text::from(first), Text::from(second)),
        };
        line += if self.full_disk { " > /dev/full" } else { "" };
        let peer = self.peer.iter().map(|bytes| format!("the peer sends {bytes}"));
        let around: Vec<_> = self.files.iter().map(describe).chain(peer).collect();
        if around.is_empty() { line } else { format!("{line} when {}", around.join(", ")) }
    }
}

fn describe((name, node): (&Text, &Node)) -> String {
    match node {
        Node::File(contents) => format!("{} = {contents}", name.as_word()),
        Node::Folder => format!("{} is a folder", name.as_word()),
        Node::Link(target) => format!("{} links to {}", name.as_word(), target.as_word()),
    }
}

impl Outcome {
    /// Forgets each part in which another run differs. `false` if the two share too little to be one test.
    pub fn narrow(&mut self, other: &Self) -> bool {
        self.output.take_if(|own| Some(&*own) != other.output.as_ref());
        self.errors.take_if(|own| Some(&*own) != other.errors.as_ref());
        self.sent.take_if(|own| Some(&*own) != other.sent.as_ref());
        self.files.take_if(|own| Some(&*own) != other.files.as_ref());
        self.status == other.status
    }

    pub fn is_whole(&self) -> bool {
        self.output.is_some() && self.errors.is_some() && self.sent.is_some() && self.files.is_some()
    }

    /// Whether a test that expects this passes on a run.
    pub fn is_met_by(&self, run: &Self) -> bool {
        let mut common = self.clone();
        common.narrow(run) && common == *self
    }

    pub fn describe(&self, given: &Invocation) -> String {
        let stream = |name: &str, text: &Option<Text>| match text {
            Some(text) => (!text.is_empty()).then(|| format!("{name}{text}")),
            None => Some(format!("{name}unspecified")),
        };
        let mut parts: Vec<_> =
            [stream("", &self.output), stream("error ", &self.errors), stream("sent ", &self.sent)]
                .into_iter()
                .flatten()
                .collect();
        if let Some(left) = &self.files {
            parts
                .extend(left.iter().filter(|(name, node)| given.files.get(name) != Some(node)).map(describe));
            let gone = given.files.keys().filter(|name| !left.contains_key(name));
            parts.extend(gone.map(|name| format!("{} is gone", name.as_word())));
        }
        parts.push(format!("exit({})", self.status));
        parts.join(", ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_uses_paths_gets_no_word_that_could_leave_its_folder() {
        let is_allowed = |word: &str, uses_paths| {
            Invocation { arguments: vec![word.into()], ..Invocation::default() }.is_allowed(uses_paths)
        };
        for word in
            ["/", "/etc", "..", "a/../..", "-o/tmp/x", "--out=/tmp", "of=/dev/sda", "a:/b", "~/x", "a//b"]
        {
            assert!(!is_allowed(word, true) && is_allowed(word, false), "{word}");
        }
        for word in ["pie/jam", "./pie", "--out=pie/jam", "-w", "s/a/b"] {
            assert!(is_allowed(word, true), "{word}");
        }
    }

    #[test]
    fn no_file_or_link_is_made_outside_the_folder_or_through_a_link() {
        let is_allowed = |nodes: &[(&str, Node)]| {
            let files = nodes.iter().map(|(name, node)| ((*name).into(), node.clone())).collect();
            Invocation { files, ..Invocation::default() }.is_allowed(false)
        };
        assert!(is_allowed(&[("a", Node::Folder), ("a/b", Node::Link("c".into()))]));
        assert!(!is_allowed(&[("../a", Node::Folder)]) && !is_allowed(&[("/a", Node::Folder)]));
        assert!(!is_allowed(&[("a", Node::Link("/".into()))]));
        assert!(!is_allowed(&[("a", Node::Link("c".into())), ("a/b", Node::Folder)]));
    }
}
