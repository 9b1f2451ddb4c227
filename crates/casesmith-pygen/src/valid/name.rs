//! Identifiers: a small pool that gets reused, and each name's other spellings.

use std::fmt::Write;
use std::ops::{BitOr, BitOrAssign, Range, Sub};

use casesmith_choice::Label;
use unicode_normalization::UnicodeNormalization;

use super::Generator;
use super::context::Can;
use super::decide::alt;
use super::layout::Last;
use super::vocabulary::{LONG, MAGIC, NAMES, PLAIN, SOFT};
use crate::Feature;
use crate::charset::{self, Encoding};

const NAME: Label = Label::new("name");
/// The numbers after the fixed names belong to the Unicode names that a program invents.
const INVENTED: Range<usize> = NAMES.len()..u128::BITS as usize;
const _: () = assert!(INVENTED.end - INVENTED.start >= 6);

/// Where `a` and `A` lie in alphabets that NFKC folds to ASCII: full-width, bold, monospace and sans-serif italic.
const ALPHABETS: [(u32, u32); 4] =
    [(0xFF41, 0xFF21), (0x1_D41A, 0x1_D400), (0x1_D68A, 0x1_D670), (0x1_D622, 0x1_D608)];

/// A name as the compiler sees it, and one way to spell it.
#[derive(Clone, Copy, Default)]
pub(super) struct Name {
    /// An index into the fixed and invented names. Any higher number is a name that is used only once.
    number: usize,
    /// 0 is the normal form.
    spelling: usize,
}

impl Name {
    const fn numbered(number: usize) -> Self {
        Self { number, spelling: 0 }
    }

    pub const fn set(self) -> NameSet {
        NameSet(if self.number < INVENTED.end { 1 << self.number } else { 0 })
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct NameSet(u128);

impl NameSet {
    pub const EMPTY: Self = Self(0);
    pub const CLASS_CELL: Self = Self::of("__class__");
    pub const PRIVATE: Self = Self::of("__a");
    pub const SELF: Self = Self::of("self");
    pub const SUPER: Self = Self::of("super");
    pub const WILDCARD: Self = Self::of("_");
    /// Nothing can bind it, not even as an attribute or a keyword argument.
    pub const DEBUG: Self = Self::of("__debug__");

    /// The set of the fixed name `text`, or the empty set if the pool lacks it.
    pub const fn of(text: &str) -> Self {
        let mut number = 0;
        while number < NAMES.len() {
            let (known, text, mut same) = (NAMES[number].as_bytes(), text.as_bytes(), 0);
            while same < known.len() && same < text.len() && known[same] == text[same] {
                same += 1;
            }
            if same == known.len() && same == text.len() {
                return Name::numbered(number).set();
            }
            number += 1;
        }
        Self::EMPTY
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn iter(self) -> impl Iterator<Item = Name> {
        (0..INVENTED.end).map(Name::numbered).filter(move |name| self.meets(name.set()))
    }
}

impl BitOr for NameSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for NameSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Sub for NameSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

#[derive(Default)]
pub(super) struct Names {
    /// The normal form of each invented name, and the form in which it was drawn.
    invented: Vec<[String; 2]>,
    recent: [Name; 4],
    written: usize,
    single_use: usize,
}

#[derive(Clone, Copy)]
enum Pool {
    Plain,
    Recent,
    Magic,
    Soft,
    Long,
    Unicode,
    Respelled,
}

impl Generator<'_> {
    /// A name that is read.
    pub(super) fn load_name(&mut self, avoid: NameSet) -> Name {
        let in_target = self.cx.can.has(Can::ITERATION_TARGET);
        let mut avoid = if in_target { avoid | self.comprehension.walrus } else { avoid };
        if self.super_breaks_compiler() {
            avoid |= NameSet::SUPER | NameSet::CLASS_CELL;
        }
        let name = self.name(avoid);
        self.see(name.set());
        name
    }

    /// A name that is bound or deleted.
    pub(super) fn bind_name(&mut self, avoid: NameSet) -> Name {
        let name = self.load_name(avoid | NameSet::DEBUG);
        if self.cx.can.has(Can::OWN_SCOPE) {
            self.scope.bound |= name.set();
        }
        name
    }

    /// A name that is no variable of the current scope: an attribute, a keyword or a parameter.
    pub(super) fn label(&mut self, avoid: NameSet) -> Name {
        self.name(avoid | NameSet::DEBUG)
    }

    /// Writes a well-known dotted name, whose first part is read.
    pub(super) fn known_name(&mut self, dotted: &str) {
        for (index, part) in dotted.split('.').enumerate() {
            if index == 0 {
                self.see(NameSet::of(part));
            } else {
                self.tight(".");
            }
            self.word(part);
            self.nodes += 2;
        }
    }

    pub(super) fn see(&mut self, names: NameSet) {
        self.scope.seen |= names;
        if names.meets(NameSet::SUPER) {
            self.scope.seen |= NameSet::CLASS_CELL;
        }
        if self.cx.can.has(Can::ITERATION_TARGET) {
            self.comprehension.iteration |= names;
        }
    }

    /// Writes a name that is not in `avoid`.
    fn name(&mut self, avoid: NameSet) -> Name {
        self.source.open(NAME);
        let mut name = self.draw_name();
        self.source.close();
        if avoid.meets(name.set()) {
            name = PLAIN.map(Name::numbered).find(|name| !avoid.meets(name.set())).unwrap_or_else(|| {
                self.names.single_use += 1;
                Name::numbered(INVENTED.end + self.names.single_use)
            });
        } else {
            self.names.recent[self.names.written % 4] = name;
            self.names.written += 1;
        }
        self.write_name(name);
        name
    }

    fn draw_name(&mut self) -> Name {
        let letters = match self.out.encoding {
            Encoding::Other(codec) => Some(codec.letters),
            Encoding::Utf8 | Encoding::Utf8WithBom => None,
        };
        let pool = self.choose([
            alt(Pool::Plain, 50),
            alt(Pool::Recent, 25),
            alt(Pool::Magic, 18).needs(Feature::MagicName),
            alt(Pool::Soft, 5).needs(Feature::SoftKeywordName),
            alt(Pool::Long, self.swarm.long_name_weight).needs(Feature::LongLine),
            alt(Pool::Unicode, 6).needs(Feature::UnicodeName).when(letters.is_none_or(|all| !all.is_empty())),
            alt(Pool::Respelled, 4).needs(Feature::NfkcName).when(letters.is_none()),
        ]);
        let mut within = |range: Range<usize>| Name::numbered(range.start + self.source.below(range.len()));
        match pool {
            Pool::Plain => within(PLAIN),
            Pool::Magic => within(MAGIC),
            Pool::Soft => within(SOFT),
            Pool::Long => within(LONG),
            Pool::Recent => *self.source.pick(&self.names.recent),
            Pool::Unicode => self.invent_name(letters),
            Pool::Respelled => {
                self.used.insert(Feature::UnicodeName);
                let number = self.source.pick(&self.names.recent).number;
                Name { number, spelling: self.source.between(1, 16) }
            }
        }
    }

    fn invent_name(&mut self, letters: Option<&[char]>) -> Name {
        let mut drawn = String::new();
        for index in 0..self.source.between(1, 3) {
            drawn.push(match letters {
                Some(letters) => *self.source.pick(letters),
                None => charset::identifier_character(self.source, self.version, index == 0),
            });
        }
        // This keeps it from folding into a keyword or a name of the pool.
        if drawn.nfkc().all(|character| character.is_ascii()) {
            drawn.push('é');
        }
        let normal: String = drawn.nfkc().collect();
        let spelling = usize::from(normal != drawn && self.maybe(Feature::NfkcName, 0.8));
        let invented = &mut self.names.invented;
        let index = invented.iter().position(|known| known[0] == normal).unwrap_or_else(|| {
            if invented.len() < INVENTED.len() {
                invented.push([normal, drawn]);
            }
            invented.len() - 1
        });
        Name { number: INVENTED.start + index, spelling }
    }

    pub(super) fn write_name(&mut self, name: Name) {
        self.gap("a", true);
        let text = &mut self.out.text;
        match NAMES.get(name.number) {
            Some(fixed) if name.spelling == 0 => text.push_str(fixed),
            Some(fixed) => text.extend(respell(fixed, name.spelling)),
            None if name.number < INVENTED.end => {
                text.push_str(&self.names.invented[name.number - INVENTED.start][name.spelling.min(1)]);
            }
            None => _ = write!(text, "v{}", name.number - INVENTED.end),
        }
        self.out.ended(Last::Word, true);
    }
}

/// `name` with some or all of its letters from another alphabet.
fn respell(name: &str, spelling: usize) -> impl Iterator<Item = char> {
    let (lower, upper) = ALPHABETS[spelling % ALPHABETS.len()];
    let stride = spelling / ALPHABETS.len() + 1;
    name.chars().enumerate().map(move |(index, character)| {
        let code = match character {
            _ if index % stride != 0 => return character,
            'a'..='z' => lower + (character as u32 - 'a' as u32),
            'A'..='Z' => upper + (character as u32 - 'A' as u32),
            _ => return character,
        };
        char::from_u32(code).unwrap_or(character)
    })
}
