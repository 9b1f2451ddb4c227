//! Varies an invocation by the kind of each part: options, operands, variables, contents, files and failures.

use rand::Rng;
use rand::seq::IndexedRandom;
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::invocation::{TIME_ZONES, UTF_8};
use crate::runner::Note;
use crate::vocabulary::{Takes, Vocabulary, signed};
use crate::{Input, Invocation, Node, Text};

pub const WORDS: [&str; 8] = ["apple", "pie", "jam", "tea", "fig", "bread", "Milk", "EGG"];
pub const SAMPLES: [&str; 7] = [
    "apple pie\n",
    "apple\npie\n",
    "apple\napple\npie\n",
    "apple\tpie\tjam\ntea\tfig\n",
    "3 apple\n10 pie\n2 jam\n",
    "apple,pie\n\n\njam:tea",
    "1\n2\n3\n",
];
const FILE_NAMES: [&str; 3] = ["apple", "pie", "jam"];
const SEPARATORS: &[u8] = b"\n\n\n  \t\t,:;.-=/\\\"'#%*[]()\0\r\x08\x0c\x1b\x7f\x80\xff";
/// Letters of two, three and four bytes, a wide one, and a space that doesn't break.
const BEYOND_ASCII: [&str; 5] = ["é", "€", "😀", "茶", "\u{a0}"];
/// Ranges, patterns and formats, as many programs take them.
const NOTATIONS: [&str; 16] =
    ["", "a", "a-z", "A-Z", "1-", "p", ".", "a.*", "^p", r"\(.\)", "(a|p)", r"\n", "%d", "%s", "%.2f", "%g"];
const EDGES_OF_RANGES: [&str; 12] = [
    "255",
    "256",
    "1000",
    "1024",
    "65536",
    "2147483647",
    "2147483648",
    "4294967296",
    "9223372036854775807",
    "18446744073709551615",
    "18446744073709551614",
    "99999999999999999999",
];

/// What a program can be given, beyond its arguments and its input.
#[derive(Clone, Copy)]
pub struct Surroundings {
    pub files: bool,
    pub locale: bool,
    pub peer: bool,
}

pub struct Mutator<'a> {
    pub random: &'a mut Random,
    pub vocabulary: &'a Vocabulary,
    pub surroundings: Surroundings,
}

impl Mutator<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.random.random_range(0..bound.max(1))
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn one_of(&mut self, texts: &[&str]) -> Vec<u8> {
        texts[self.below(texts.len())].into()
    }

    /// `other` is an invocation to take parts from, and `hints` are what a run of `given` compared.
    pub fn vary(&mut self, given: &Invocation, other: &Invocation, hints: &[Hint]) -> Invocation {
        let mut new = given.clone();
        for _ in 0..[1, 1, 1, 2, 2, 3, 4, 6][self.below(8)] {
            match self.below(100) {
                0..17 => self.add_option(&mut new),
                17..25 => self.add_operands(&mut new),
                25..46 => self.vary_argument(&mut new),
                46..52 => self.rearrange(&mut new.arguments),
                52..61 => self.borrow(&mut new, other),
                61..81 => self.vary_contents(&mut new),
                81..87 if self.surroundings.files => self.add_file(&mut new),
                87..90 => self.vary_environment(&mut new),
                90..93 => self.vary_streams(&mut new),
                _ => match hints.choose(self.random) {
                    Some(hint) => _ = hint.apply(&mut new, self.below(64)),
                    None => self.vary_argument(&mut new),
                },
            }
        }
        new
    }

    /// The words of an option, with a value if it takes one.
    pub fn option(&mut self, (name, takes): &(Text, Takes)) -> Vec<Text> {
        let sign: &[u8] = if name.starts_with(b"--") { b"=" } else { b"" };
        match takes {
            Takes::Nothing => vec![name.clone()],
            Takes::MaybeValue if self.one_in(3) => vec![name.clone()],
            Takes::Value if sign.is_empty() || self.one_in(8) => vec![name.clone(), Text(self.value())],
            _ => vec![Text([&name[..], sign, &self.value()].concat())],
        }
    }

    fn add_option(&mut self, new: &mut Invocation) {
        let Some(option) = self.vocabulary.options.items.choose(self.random) else {
            return self.add_operands(new);
        };
        let mut words = self.option(option);
        if self.surroundings.files && words.len() == 2 && self.one_in(8) {
            words[1] = self.new_file(new);
        }
        let starts: Vec<_> =
            (0..new.arguments.len()).filter(|&at| new.arguments[at].starts_with(b"-")).collect();
        let at = match self.below(6) {
            0 => new.arguments.len(),
            1 | 2 => starts.choose(self.random).copied().unwrap_or(0),
            _ => 0,
        };
        new.arguments.splice(at..at, words);
    }

    fn add_operands(&mut self, new: &mut Invocation) {
        let count = new.arguments.len();
        let at = if self.one_in(3) { self.below(count + 1) } else { count };
        let mut words = Vec::new();
        for _ in 0..[1, 1, 2, 2, 3][self.below(5)] {
            words.push(match self.below(12) {
                0 => "-".into(),
                1 if !new.files.is_empty() => {
                    new.files.keys().nth(self.below(new.files.len())).cloned().unwrap_or_default()
                }
                2 if count > 0 => new.arguments[self.below(count)].clone(),
                3..6 => Text(self.token()),
                _ => Text(self.value()),
            });
        }
        new.arguments.splice(at..at, words);
    }

    fn vary_argument(&mut self, new: &mut Invocation) {
        if new.arguments.is_empty() {
            return self.add_operands(new);
        }
        // Most changes to an option's name only make it unknown.
        let is_bare_option = |word: &Text| self.vocabulary.options.items.iter().any(|(name, _)| name == word);
        let values: Vec<_> =
            (0..new.arguments.len()).filter(|&at| !is_bare_option(&new.arguments[at])).collect();
        let at = match values.choose(self.random) {
            Some(&at) if !self.one_in(12) => at,
            None if !self.one_in(4) => return self.add_operands(new),
            _ => self.below(new.arguments.len()),
        };
        let word = &mut new.arguments[at].0;
        let start = word
            .iter()
            .position(|&byte| byte == b'=')
            .filter(|_| !self.one_in(10))
            .map_or(0, |sign| sign + 1);
        let mut value = word.split_off(start);
        if self.one_in(3) {
            value = self.value();
        } else {
            self.edit(&mut value, &[]);
        }
        word.extend(value.into_iter().filter(|&byte| byte != 0));
    }

    fn rearrange(&mut self, words: &mut Vec<Text>) {
        if words.is_empty() {
            return;
        }
        let (at, other) = (self.below(words.len()), self.below(words.len()));
        let end = words.len().min(at + 1 + self.below(2));
        match self.below(6) {
            0 => words.swap(at, other),
            1 => _ = words.splice(end..end, words[at..end].to_vec()),
            _ => _ = words.drain(at..end),
        }
    }

    fn borrow(&mut self, new: &mut Invocation, other: &Invocation) {
        let (count, own) = (other.arguments.len(), new.arguments.len());
        let start = if self.one_in(2) { 0 } else { self.below(count) };
        let words = other.arguments[start..count.min(start + 1 + self.below(3))].to_vec();
        for (name, node) in
            other.files.iter().filter(|(name, _)| words.iter().any(|word| word.ends_with(name)))
        {
            new.files.entry(name.clone()).or_insert_with(|| node.clone());
        }
        match self.below(8) {
            0 | 1 if !other.input.is_empty() => new.input.clone_from(&other.input),
            2 if own > 0 && !words.is_empty() => new.arguments[self.below(own)].clone_from(&words[0]),
            3 if own > 0 && !words.is_empty() => new.arguments[self.below(own)].0.extend(words[0].iter()),
            4 | 5 => new.arguments.extend(words),
            _ => _ = new.arguments.splice(..0, words),
        }
    }

    fn vary_contents(&mut self, new: &mut Invocation) {
        if self.surroundings.peer && self.one_in(2) {
            new.peer.get_or_insert_default();
        }
        let (arguments, mut all) = (new.arguments.clone(), new.contents_mut());
        // Where there is a file, the input is seldom read.
        let at = if all.len() > 1 && !self.one_in(4) { 1 + self.below(all.len() - 1) } else { 0 };
        let other = all[self.below(all.len())].clone();
        let text = &mut all[at].0;
        if text.is_empty() && self.one_in(2) || self.one_in(12) {
            *text = if other.is_empty() || self.one_in(2) { self.contents() } else { other.0 };
        } else {
            self.edit(text, &arguments);
        }
    }

    fn new_file(&mut self, new: &mut Invocation) -> Text {
        let mut name = Text(self.one_of(&FILE_NAMES));
        if new.files.get(&name) == Some(&Node::Folder) && !self.one_in(3) {
            name.0.extend([&b"/"[..], &self.one_of(&FILE_NAMES)].concat());
        }
        let node = match self.below(12) {
            0 | 1 => Node::Folder,
            2 => Node::Link(Text(self.one_of(&FILE_NAMES))),
            3 => Node::File(Text(
                [self.one_of(&FILE_NAMES), vec![b"\0\n"[self.below(2)]]].concat().repeat(1 + self.below(2)),
            )),
            4..7 => Node::File(std::mem::take(&mut new.input)),
            _ => Node::File(Text(self.contents())),
        };
        new.files.entry(name.clone()).or_insert(node);
        name
    }

    fn add_file(&mut self, new: &mut Invocation) {
        let wanted = self.vocabulary.file_names.items.choose(self.random).filter(|_| self.one_in(3));
        let named = new
            .arguments
            .choose(self.random)
            .filter(|word| !word.starts_with(b"-") && self.one_in(5))
            .cloned();
        if let Some(name) = wanted.cloned().or(named) {
            for end in (0..name.len()).filter(|&end| name[end] == b'/') {
                new.files.insert(name[..end].into(), Node::Folder);
            }
            let node = if self.one_in(5) { Node::Folder } else { Node::File(Text(self.contents())) };
            new.files.insert(name, node);
            return;
        }
        let (name, count) = (self.new_file(new), new.arguments.len());
        match self.below(8) {
            0 => {}
            1 | 2 if count > 0 => {
                let word = &mut new.arguments[self.below(count)].0;
                word.truncate(word.iter().position(|&byte| byte == b'=').map_or(0, |sign| sign + 1));
                word.extend(name.0);
            }
            _ => new.arguments.push(name),
        }
    }

    fn vary_environment(&mut self, new: &mut Invocation) {
        if self.surroundings.locale && self.one_in(3) {
            new.environment.insert("LC_ALL".into(), UTF_8.into());
        } else if let Some(name) = self.vocabulary.variables.items.choose(self.random) {
            let value = if &name[..] == b"TZ" { self.one_of(&TIME_ZONES) } else { self.value() };
            new.environment.insert(name.clone(), Text(value));
        }
    }

    fn vary_streams(&mut self, new: &mut Invocation) {
        match self.below(8) {
            0 => new.full_disk = !new.full_disk,
            1 => new.input_is = Input::Unreadable,
            2 => new.input_is = Input::Closed,
            3 | 4 => new.input_is = Input::Pipe,
            5 if new.input.len() > 1 => new.input_is = Input::ShortRead(1 + self.below(new.input.len() - 1)),
            _ => (new.input_is, new.full_disk) = (Input::File, false),
        }
    }

    fn number(&mut self) -> Vec<u8> {
        let small = self.below(11);
        match self.below(20) {
            0 => self.one_of(&EDGES_OF_RANGES),
            1 => self
                .vocabulary
                .numbers
                .items
                .choose(self.random)
                .map_or(0, |known| known.wrapping_add(small as i64 % 3 - 1))
                .to_string()
                .into(),
            2 | 3 => format!("{}{small}", ["-", "-", "+", "0"][self.below(4)]).into(),
            4 => format!("{small}.{}", ["5", "25", "0", "", "001"][self.below(5)]).into(),
            5 => {
                format!("{small}{}", ["k", "K", "M", "b", "e2", "e-1", "x1f", "%", "s"][self.below(9)]).into()
            }
            6 | 7 => self.below(130).to_string().into(),
            8..14 => (1 + small % 3).to_string().into(),
            _ => small.to_string().into(),
        }
    }

    fn token(&mut self) -> Vec<u8> {
        let Vocabulary { tokens, notations, .. } = self.vocabulary;
        let pool = if self.one_in(3) { notations } else { tokens };
        // Of two, the shorter is more often syntax, and less often a message.
        let drawn = [pool.items.choose(self.random), pool.items.choose(self.random)];
        let token = drawn.into_iter().flatten().take(1 + self.below(2)).min_by_key(|token| token.len());
        let Some(token) = token else { return self.one_of(&WORDS) };
        // In a usage text, a word in capitals stands for a value.
        let mut filled = Vec::new();
        for part in token.chunk_by(|left, right| left.is_ascii_uppercase() && right.is_ascii_uppercase()) {
            match self.below(if part.len() > 1 { 3 } else { 1 }) {
                0 => filled.extend(part),
                1 => filled.push(b'a'),
                _ => filled.extend(self.number()),
            }
        }
        filled
    }

    fn character(&mut self) -> u8 {
        match self.vocabulary.characters.items.choose(self.random) {
            Some(&known) if self.one_in(2) => known,
            _ if self.one_in(3) => self.random.random_range(b'!'..=b'~'),
            _ if self.one_in(16) => self.random.random(),
            _ => SEPARATORS[self.below(SEPARATORS.len())],
        }
    }

    /// What an option or an operand might be.
    pub fn value(&mut self) -> Vec<u8> {
        let mut value = match self.below(24) {
            0..9 => self.number(),
            9..12 => self.one_of(&WORDS),
            12..17 => self.token(),
            17 | 18 => vec![self.character()],
            19 => [self.number(), self.one_of(&["-", ",", ".", ":"]), self.number()].concat(),
            20 | 21 => self.one_of(&NOTATIONS),
            _ => [self.value(), self.value()].concat(),
        };
        value.retain(|&byte| byte != 0);
        value
    }

    fn contents(&mut self) -> Vec<u8> {
        if self.one_in(2) {
            return self.one_of(&SAMPLES);
        }
        let (mut text, separator) = (Vec::new(), if self.one_in(2) { b' ' } else { self.character() });
        let columns = 1 + self.below(3);
        for cell in 1..=columns * (1 + self.below(4)) {
            text.extend(if self.one_in(2) { self.one_of(&WORDS) } else { self.value() });
            text.push(if cell % columns == 0 { b'\n' } else { separator });
        }
        text
    }

    /// `arguments` may say what the text should hold, as a delimiter or a pattern does.
    fn edit(&mut self, text: &mut Vec<u8>, arguments: &[Text]) {
        let at = match self.below(4) {
            0 => text.len(),
            1 if self.one_in(2) => 0,
            _ => self.below(text.len() + 1),
        };
        let end = text.len().min(at + 1 + self.below(4));
        let line_start = text[..at].iter().rposition(|&byte| byte == b'\n').map_or(0, |feed| feed + 1);
        let line_end =
            text[at..].iter().position(|&byte| byte == b'\n').map_or(text.len(), |feed| at + feed + 1);
        let (range, new) = match self.below(25) {
            0..5 => (at..at, vec![self.character()]),
            5..8 => (at..text.len().min(at + 1), vec![self.character()]),
            8..11 => (at..end, Vec::new()),
            11..14 => (at..at, self.token()),
            14 | 15 => (at..at, self.number()),
            16 => (at..at, self.one_of(&WORDS)),
            22 => {
                let start =
                    text[..at].iter().rposition(|byte| !byte.is_ascii_alphabetic()).map_or(0, |it| it + 1);
                (
                    start..at + text[at..].iter().take_while(|byte| byte.is_ascii_alphabetic()).count(),
                    self.token(),
                )
            }
            17 => (at..text.len(), Vec::new()),
            18 | 19 => (line_start..line_start, text[line_start..line_end].to_vec()),
            20 if self.one_in(3) => {
                let piece = if at < end { text[at..end].to_vec() } else { vec![self.character()] };
                (at..at, piece.repeat([3, 12, 40, 100, 300, 1100][self.below(6)]))
            }
            20 => (at..at, self.one_of(&BEYOND_ASCII)),
            21 => {
                let start = text.iter().position(u8::is_ascii_digit).unwrap_or(at);
                (
                    start..start + text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count(),
                    self.number(),
                )
            }
            _ => match arguments.choose(self.random) {
                Some(word) => (at..at, word.rsplit(|&byte| byte == b'=').next().unwrap_or_default().to_vec()),
                None => (at..at, vec![self.character(), self.character()]),
            },
        };
        text.splice(range, new);
    }
}

/// Something that a run had, and what the program compared it with.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hint {
    pub seen: Vec<u8>,
    wanted: Vec<u8>,
}

impl Hint {
    /// Each way in which the input may spell what a note is about.
    pub fn all_of(note: &Note) -> Vec<Self> {
        let hint = |seen: &[u8], wanted: &[u8]| Self { seen: seen.into(), wanted: wanted.into() };
        match *note {
            Note::Texts(ref left, ref right) if left != right => vec![hint(left, right), hint(right, left)],
            Note::Numbers { seen, wanted, .. } => {
                let (seen_number, wanted_number) = (signed(seen), signed(wanted));
                let near = [0, 1, -1].map(|step| wanted_number.wrapping_add(step).to_string());
                let mut all: Vec<_> =
                    near.iter().map(|it| hint(seen_number.to_string().as_bytes(), it.as_bytes())).collect();
                if (-128..256).contains(&seen_number) && (-128..256).contains(&wanted_number) {
                    // A NUL is mostly the end of a word, and -1 that of a file.
                    let byte = [seen as u8];
                    all.push(hint(if matches!(seen_number, 0 | -1) { &[] } else { &byte }, &[wanted as u8]));
                } else if let Some(width) =
                    [2, 4, 8].into_iter().find(|width| u128::from(seen | wanted) >> (8 * width) == 0)
                {
                    all.push(hint(&seen.to_le_bytes()[..width], &wanted.to_le_bytes()[..width]));
                    all.push(hint(&seen.to_be_bytes()[8 - width..], &wanted.to_be_bytes()[8 - width..]));
                }
                all
            }
            _ => Vec::new(),
        }
    }

    /// Changes one of the places that hold what was seen. Gives how many there are.
    pub fn apply(&self, given: &mut Invocation, which: usize) -> usize {
        let mut texts = given.texts_mut();
        let mut places = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            if self.seen.is_empty() {
                places.push((index, text.len()));
            } else {
                places.extend(
                    (0..text.len()).filter(|&at| text[at..].starts_with(&self.seen)).map(|at| (index, at)),
                );
            }
        }
        if let Some(&(index, at)) = places.get(which % places.len().max(1)) {
            texts[index].0.splice(at..at + self.seen.len(), self.wanted.iter().copied());
        }
        places.len()
    }
}
