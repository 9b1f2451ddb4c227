//! The messages to and from `server.c`. Numbers have 32 bits, and bytes follow their count.

use crate::invocation::Tree;
use crate::{Input, Invocation, Node, Outcome, Text};

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub given: &'a Invocation,
    /// Stands for a user, a machine and a day.
    pub world: u32,
    /// Whether the run should give its notes.
    pub is_logging: bool,
}

/// Why a run can't become a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    LeavesFolder,
    StartsProcess,
    /// With its number.
    OtherCall(u32),
    NeedsPermission,
    TooLong,
    TooMuchOutput,
    TooMuchMemory,
}

impl Refusal {
    pub fn is_about_safety(self) -> bool {
        !matches!(self, Self::TooLong | Self::TooMuchOutput | Self::TooMuchMemory)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Exited,
    /// With the signal, and the last block that it reached.
    Killed(u32, u32),
    Refused(Refusal),
}

/// `from` is the last block that ran at the same depth of the stack, which may be another function's.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub count: u32,
}

/// What a program has shown of the inputs that it knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    Numbers {
        place: u32,
        seen: u64,
        wanted: u64,
    },
    Texts(Text, Text),
    /// As `getopt` takes them.
    Letters(Text),
    /// With `has_arg` of its `struct option`.
    LongOption(Text, u8),
    Variable(Text),
    MissingFile(Text),
}

#[derive(Clone, Debug)]
pub struct Run {
    pub stop: Stop,
    pub outcome: Outcome,
    /// In the order in which they were first taken.
    pub edges: Vec<Edge>,
    pub notes: Vec<Note>,
}

impl Run {
    pub fn refused(why: Refusal) -> Self {
        Self { stop: Stop::Refused(why), outcome: Outcome::default(), edges: Vec::new(), notes: Vec::new() }
    }
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: impl TryInto<u32>) {
        self.0.extend(number.try_into().unwrap_or(u32::MAX).to_ne_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend_from_slice(bytes);
        self.0.push(0);
    }
}

pub fn encode(program: &str, requests: &[Request]) -> Vec<u8> {
    let mut out = Writer(vec![0; 4]);
    for Request { given, world, is_logging } in requests {
        let input = match given.input_is {
            Input::File => 0,
            Input::Pipe | Input::ShortRead(_) => 1,
            Input::Unreadable => 2,
            Input::Closed => 3,
        };
        for number in
            [u32::from(*is_logging), *world, input, given.full_disk.into(), given.peer.is_some().into()]
        {
            out.number(number);
        }
        let (first, second) = given.pieces();
        for bytes in [first, second, given.peer.as_deref().unwrap_or_default()] {
            out.bytes(bytes);
        }
        out.number(given.arguments.len() + 1);
        out.bytes(program.as_bytes());
        given.arguments.iter().for_each(|word| out.bytes(word));
        out.number(given.environment.len());
        given.environment.iter().for_each(|(name, value)| out.bytes(&[&name[..], b"=", value].concat()));
        out.number(given.files.len());
        for (name, node) in &given.files {
            let (kind, contents): (u8, &[u8]) = match node {
                Node::File(contents) => (b'f', contents),
                Node::Folder => (b'd', &[]),
                Node::Link(target) => (b'l', target),
            };
            out.number(kind);
            out.bytes(name);
            out.bytes(contents);
        }
    }
    let size = (out.0.len() - 4) as u32;
    out.0[..4].copy_from_slice(&size.to_ne_bytes());
    out.0
}

pub fn length(unread: &[u8]) -> Option<usize> {
    Some(Reader(unread).number()? as usize + 4)
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn number(&mut self) -> Option<u32> {
        Some(u32::from_ne_bytes(self.take(4)?.try_into().ok()?))
    }

    fn wide(&mut self) -> Option<u64> {
        Some(u64::from_ne_bytes(self.take(8)?.try_into().ok()?))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let count = self.number()?;
        self.take(count as usize)
    }

    fn text(&mut self) -> Option<Text> {
        self.bytes().map(Text::from)
    }

    fn run(&mut self) -> Option<Run> {
        let (output, errors, sent, mut files) = (self.text()?, self.text()?, self.text()?, Tree::new());
        while let kind @ 1.. = self.number()? as u8 {
            let (name, contents) = (self.text()?, self.text()?);
            let node = match kind {
                b'd' => Node::Folder,
                b'l' => Node::Link(contents),
                _ => Node::File(contents),
            };
            files.insert(name, node);
        }
        let (refusal, call, signal) = (self.number()?, self.number()?, self.number()?);
        let (status, place) = (self.number()? as u8, self.number()?);
        let stop = match refusal {
            0 if signal == 0 => Stop::Exited,
            0 => Stop::Killed(signal, place),
            1 => Stop::Refused(Refusal::LeavesFolder),
            2 => Stop::Refused(Refusal::StartsProcess),
            4 => Stop::Refused(Refusal::NeedsPermission),
            5 => Stop::Refused(Refusal::TooLong),
            6 => Stop::Refused(Refusal::TooMuchOutput),
            7 => Stop::Refused(Refusal::TooMuchMemory),
            _ => Stop::Refused(Refusal::OtherCall(call)),
        };
        let word = |bytes: &[u8], at: usize| {
            u32::from_ne_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]])
        };
        let edge = |bytes: &[u8]| Edge { from: word(bytes, 0), to: word(bytes, 4), count: word(bytes, 8) };
        let (edges, mut log) = (self.bytes()?.chunks_exact(12).map(edge).collect(), Reader(self.bytes()?));
        let outcome = Outcome {
            status,
            output: Some(output),
            errors: Some(errors),
            sent: Some(sent),
            files: Some(files),
        };
        Some(Run { stop, outcome, edges, notes: std::iter::from_fn(|| log.note()).collect() })
    }

    fn note(&mut self) -> Option<Note> {
        let &[kind, left, right] = self.take(3)? else { return None };
        let (left, right) = (self.take(left.into())?, self.take(right.into())?);
        Some(match kind {
            b'n' => {
                let mut pair = Reader(right);
                Note::Numbers { place: Reader(left).number()?, seen: pair.wide()?, wanted: pair.wide()? }
            }
            b's' => Note::Texts(left.into(), right.into()),
            b'o' => Note::Letters(left.into()),
            b'l' => Note::LongOption(left.into(), right.first()?.wrapping_sub(b'0')),
            b'e' => Note::Variable(left.into()),
            b'f' => Note::MissingFile(left.into()),
            _ => return None,
        })
    }
}

pub fn decode(answer: &[u8], count: usize) -> Option<Vec<Run>> {
    let mut reader = Reader(answer.get(4..)?);
    (0..count).map(|_| reader.run()).collect()
}
