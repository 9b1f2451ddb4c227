//! The optimiser against a small exact solver of byte sets, comparisons and ranges.

use casesmith_readable::{
    ByteSet, Cell, Constraint, Input, Language, Level, Options, Order, Probe, Relation, Variable, optimise,
};

const ENGLISH: &str = include_str!("../data/english.txt");

/// Bounds and sets narrow to a fixpoint, and a search for the lowest values settles the rest.
#[derive(Clone, Default)]
struct Path {
    /// Each variable is a byte. An integer is a signed one.
    sets: Vec<ByteSet>,
    constrained: Vec<Variable>,
    relations: Vec<Relation>,
    history: Vec<Vec<ByteSet>>,
    inputs: Vec<Input>,
    gives_hints: bool,
}

fn narrowed(mut sets: Vec<ByteSet>, relations: &[Relation]) -> Option<Vec<ByteSet>> {
    loop {
        let before = sets.clone();
        for relation in relations {
            let (left, right) = (relation.left as usize, relation.right as usize);
            let (lowest, highest) = (sets[left].first()?, sets[right].last()?);
            let other_than = |set: ByteSet| if set.single().is_some() { !set } else { ByteSet::ALL };
            let (for_left, for_right) = match relation.order {
                Order::Equal => (sets[right], sets[left]),
                Order::Unequal => (other_than(sets[right]), other_than(sets[left])),
                Order::Less => (!ByteSet::range(highest, 255), !ByteSet::range(0, lowest)),
                Order::AtMost => (ByteSet::range(0, highest), ByteSet::range(lowest, 255)),
            };
            (sets[left], sets[right]) = (sets[left] & for_left, sets[right] & for_right);
        }
        if sets == before {
            return (!sets.iter().any(|set| set.is_empty())).then_some(sets);
        }
    }
}

fn model(sets: Vec<ByteSet>, relations: &[Relation]) -> Option<Vec<u8>> {
    let sets = narrowed(sets, relations)?;
    let mut related = relations.iter().flat_map(|it| [it.left as usize, it.right as usize]);
    let Some(open) = related.find(|&it| sets[it].single().is_none()) else {
        return sets.iter().map(|set| set.first()).collect();
    };
    (0..=255).filter(|&byte| sets[open].contains(byte)).find_map(|byte| {
        let mut tried = sets.clone();
        tried[open] = ByteSet::only(byte);
        model(tried, relations)
    })
}

impl Probe for Path {
    fn probe(&mut self, constraints: &[Constraint]) -> bool {
        let mut sets = self.sets.clone();
        for constraint in constraints {
            let (variable, set) = match *constraint {
                Constraint::Equals(variable, bits) => {
                    (variable, ByteSet::only(bits.try_into().expect("a byte")))
                }
                Constraint::ByteIn(variable, set) => (variable, set),
                Constraint::Between { variable, low, high, .. } => {
                    (variable, (low..=high).map(|it| it as u8).collect())
                }
            };
            sets[variable as usize] = sets[variable as usize] & set;
        }
        let satisfiable = model(sets.clone(), &self.relations).is_some();
        if satisfiable {
            self.history.push(std::mem::replace(&mut self.sets, sets));
        }
        satisfiable
    }

    fn value(&mut self, variable: Variable) -> u128 {
        model(self.sets.clone(), &self.relations).expect("satisfiable")[variable as usize].into()
    }

    fn mark(&mut self) -> usize {
        self.history.len()
    }

    fn roll_back(&mut self, mark: usize) {
        if let Some(sets) = self.history.drain(mark..).next() {
            self.sets = sets;
        }
    }

    fn byte_values(&mut self, variable: Variable) -> ByteSet {
        if self.gives_hints { self.sets[variable as usize] } else { ByteSet::ALL }
    }

    fn relations(&mut self) -> Vec<Relation> {
        if self.gives_hints { self.relations.clone() } else { Vec::new() }
    }

    fn matters(&mut self, variable: Variable) -> bool {
        self.constrained.contains(&variable)
    }
}

impl Path {
    /// In a pattern, `?` is any byte but NUL, `_` is never read, `$` is NUL, `#` is a digit and `^` a capital.
    fn strings(patterns: &[&str]) -> Self {
        let mut path = Self { gives_hints: true, ..Self::default() };
        for pattern in patterns {
            let cells = pattern.bytes().map(|byte| {
                Cell::Symbolic(path.variable(match byte {
                    b'?' => !ByteSet::only(0),
                    b'_' => ByteSet::ALL,
                    b'$' => ByteSet::only(0),
                    b'#' => ByteSet::range(b'0', b'9'),
                    b'^' => ByteSet::range(b'A', b'Z'),
                    _ => ByteSet::only(byte),
                }))
            });
            let cells = cells.chain([Cell::Concrete(0)]).collect();
            path.inputs.push(Input::Text { cells, length: None });
        }
        path
    }

    fn variable(&mut self, set: ByteSet) -> Variable {
        let variable = self.sets.len() as Variable;
        self.sets.push(set);
        self.constrained.extend((set != ByteSet::ALL).then_some(variable));
        variable
    }

    fn integer(&mut self, values: impl IntoIterator<Item = i8>) -> Variable {
        let variable = self.variable(values.into_iter().map(|value| value as u8).collect());
        self.inputs.push(Input::Integer { variable, bits: 8, signed: true });
        variable
    }

    fn with(mut self, relations: impl IntoIterator<Item = (Variable, Order, Variable)>) -> Self {
        for (left, order, right) in relations {
            self.relations.push(Relation { left, order, right });
            self.constrained.extend([left, right]);
        }
        self
    }

    fn solved(&self, options: &Options<'_>, seed: u64) -> Vec<String> {
        let mut path = self.clone();
        optimise(&mut path, &self.inputs, options, seed);
        let model = model(path.sets, &path.relations).expect("satisfiable");
        let shown = self.inputs.iter().map(|input| match input {
            Input::Text { cells, .. } => {
                let character = |cell: &Cell| match *cell {
                    Cell::Concrete(byte) => char::from(byte),
                    Cell::Symbolic(variable) => char::from(model[variable as usize]),
                };
                cells.iter().map(character).collect::<String>().trim_end_matches('\0').to_owned()
            }
            Input::Integer { variable, .. } => (model[*variable as usize] as i8).to_string(),
            _ => unreachable!("these paths have only strings and integers"),
        });
        shown.collect()
    }

    fn words(&self) -> impl Iterator<Item = Vec<String>> {
        (0..12).map(|seed| self.solved(&Options::default(), seed))
    }
}

#[track_caller]
fn assert_english(texts: &[String]) {
    for word in texts.iter().flat_map(|text| text.split(|it: char| !it.is_ascii_alphabetic())) {
        let known = ENGLISH.split_ascii_whitespace().any(|known| known.eq_ignore_ascii_case(word));
        assert!(known || word.len() < 2, "{word:?} in {texts:?}");
    }
}

fn equal(
    first: Variable,
    second: Variable,
    count: Variable,
) -> impl Iterator<Item = (Variable, Order, Variable)> {
    (0..count).map(move |at| (first + at, Order::Equal, second + at))
}

#[test]
fn arguments_get_different_words_and_spare_bytes_are_zero() {
    for texts in Path::strings(&["_______", "???$___", "???$___", "$__"]).words() {
        assert_english(&texts);
        assert!(
            texts[..3].iter().all(|text| text.len() > 2 && text.bytes().all(|it| it.is_ascii_lowercase()))
        );
        assert!(texts[0] != texts[1] && texts[1] != texts[2] && texts[0] != texts[2] && texts[3].is_empty());
    }
}

#[test]
fn a_shared_prefix_gives_two_real_words() {
    for shared in 0..5 {
        let pattern = format!("{:_<5}", "?".repeat(shared));
        let shared = shared as Variable;
        let path = Path::strings(&[&pattern, &pattern]).with(equal(0, 5, shared)).with([(
            shared,
            Order::Less,
            5 + shared,
        )]);
        for texts in path.words() {
            assert_english(&texts);
            assert!(
                texts.iter().all(|text| text.len() > 1 && text.bytes().all(|it| it.is_ascii_lowercase())),
                "{texts:?}"
            );
        }
    }
}

#[test]
fn a_substring_is_a_word_inside_a_word() {
    for offset in 0..4 {
        for texts in Path::strings(&["?????", "??"]).with(equal(offset, 5, 2)).words() {
            assert_english(&texts);
            assert!(texts.concat().bytes().all(|it| it.is_ascii_lowercase()), "{texts:?}");
        }
    }
}

#[test]
fn forced_characters_stay_and_words_fill_the_gaps_with_or_without_hints() {
    for gives_hints in [true, false] {
        let path = Path { gives_hints, ..Path::strings(&["???=?????;###", "^^^^", "NaN___", "tr?___"]) };
        for texts in path.words().take(3) {
            assert_english(&[&texts[..2], &texts[3..]].concat());
            assert!(texts[0].ends_with(";123") && texts[2] == "NaN", "{texts:?}");
        }
    }
}

#[test]
fn long_strings_become_phrases_even_when_tied() {
    for length in [9, 10, 11, 30, 70] {
        let pattern = "?".repeat(length as usize) + "____";
        let path = Path::strings(&[&pattern, &pattern]).with(equal(0, length + 4, length));
        for texts in path.with([(length, Order::Unequal, 2 * length + 4)]).words() {
            assert_english(&texts);
            assert!(texts.iter().all(|text| text.bytes().all(|it| it == b' ' || it.is_ascii_lowercase())));
            assert!(!texts.iter().any(|text| text.ends_with(' ') || text.contains("  ")), "{texts:?}");
        }
    }
}

#[test]
fn words_run_together_where_no_mark_may_part_them() {
    for texts in Path::strings(&[&"^".repeat(40)]).words() {
        let found = casesmith_readable::plain_words().filter(|word| texts[0].contains(&word.to_uppercase()));
        assert!(texts[0].len() == 40 && found.count() >= 5, "{texts:?}");
    }
}

#[test]
fn letters_that_spell_no_word_fall_back_to_bigrams() {
    for texts in Path::strings(&["?qx?z"]).words() {
        assert!(texts[0].len() == 5 && texts[0].bytes().all(|it| it.is_ascii_lowercase()), "{texts:?}");
    }
}

#[test]
fn a_byte_after_the_terminator_is_kept_when_the_path_needs_it() {
    for texts in Path::strings(&["??$???$_"]).words() {
        assert_english(&texts);
        assert_eq!(texts[0].split('\0').map(str::len).collect::<Vec<_>>(), [2, 3]);
    }
}

#[test]
fn an_unread_byte_after_the_terminator_is_zero() {
    assert_eq!(Path::strings(&["a$_x_"]).solved(&Options::default(), 0), ["a\0\0x"]);
}

#[test]
fn a_counted_buffer_is_filled_to_its_length() {
    let mut path = Path::strings(&["________"]);
    let count = path.integer(5..=8);
    let Input::Text { length, .. } = &mut path.inputs[0] else { unreachable!() };
    *length = Some(count);
    for texts in path.words() {
        assert_english(&texts[..1]);
        assert_eq!((texts[0].len(), texts[1].as_str()), (5, "5"));
    }
}

#[test]
fn integers_are_small_and_different_or_round() {
    let mut path = Path::strings(&[]);
    for _ in 0..4 {
        path.integer(0..=127);
    }
    let sorted = path.clone().with([(2, Order::AtMost, 0), (0, Order::Less, 3), (3, Order::AtMost, 1)]);
    assert_eq!(sorted.solved(&Options::default(), 0), ["4", "7", "3", "5"]);
    path.integer(33..=127);
    path.integer(-128..0);
    path.integer([0]);
    path.integer(-128..=127);
    assert_eq!(path.solved(&Options::default(), 0), ["3", "5", "7", "4", "50", "-3", "0", "0"]);
}

#[test]
fn each_level_of_the_paper_reads_better_than_the_one_before() {
    let path = Path::strings(&["?????$__", "??=??"]);
    let at = |level| {
        (0..30)
            .flat_map(|seed| path.solved(&Options { level, ..Options::default() }, seed))
            .collect::<Vec<_>>()
    };
    let (none, basic, bigram) = (at(Level::None), at(Level::Basic), at(Level::Bigram));
    assert_eq!(none[..2], ["\x01\x01\x01\x01\x01", "\x01\x01=\x01\x01"]);
    assert_eq!(basic[..2], ["AAAAA", "AA=AA"]);
    let english = Language::english();
    assert!(english.score(&bigram).unwrap() > 2.0 * english.score(&basic).unwrap());
}

#[test]
fn without_its_two_random_steps_the_bigram_level_repeats_itself() {
    let path = Path::strings(&["??????"]);
    let variety = |random_first_letter, roulette| {
        let options = Options { level: Level::Bigram, random_first_letter, roulette, ..Options::default() };
        let texts: std::collections::BTreeSet<_> =
            (0..60).flat_map(|seed| path.solved(&options, seed)).collect();
        (texts.iter().all(|text| text.starts_with('A')), texts.len())
    };
    assert_eq!(variety(false, false), (true, 1));
    assert!(matches!(variety(true, false), (false, 10..=26)));
    assert!(matches!(variety(false, true), (true, 40..)));
}

#[test]
fn a_users_words_come_first() {
    let language = Language::from_text("kernel\nsyscall\npid\n").unwrap();
    let options = Options { language: &language, ..Options::default() };
    let texts = Path::strings(&["??????", "???$", "????"]).solved(&options, 0);
    assert_eq!(texts[..2], ["kernel", "pid"]);
    assert_english(&texts[2..]);
}
