//! Sketches: a few definitions that lean on each other, and a use of them.
//!
//! What infers types or values crashes on a handful of lines in which two or three constructs meet. A realistic
//! program spends most of its lines elsewhere, and its parts fit. Here a name is mostly of the sort that its place
//! wants, and nothing else has to fit: it may be defined later, twice, or by way of itself.

mod grammar;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use casesmith_choice::Source;

use self::grammar::{Alternative, Piece, RULES, entry, names_of, words_of};
use crate::Vocabulary;

/// After this many holes, each choice in the sketch's use, or in a definition that this needs, is the simplest.
const HOLES_OF_A_USE: usize = 50;
const HOLES_OF_A_DEFINITION: usize = 25;
const MOST_NAMES: usize = 10;
/// Another use follows a sketch of fewer bytes.
const SHORT: usize = 120;
/// The chance that a rule goes a way that it has gone before. Bugs lie where a construct meets its like.
const SAME_WAY: f64 = 0.15;
const KNOWN_NAME: f64 = 0.8;
/// For a definition to refer to itself, when it could.
const RECURSIVE: f64 = 0.4;
/// The chance that a name is any that the sketch has, whatever its role. Each sketch draws one of these.
const CONFUSION: [f64; 6] = [0.01, 0.01, 0.01, 0.01, 0.05, 0.3];
const UNDEFINED: f64 = 0.015;
const DEFINED_LATER: f64 = 0.15;

/// What a sketch is mostly about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    /// Annotations, and code that makes a checker compare, narrow and solve them.
    Types,
    /// Objects of any sort, where the language and its best-known functions expect one sort.
    Values,
}

/// A module for Python 3.`minor` that nearly always compiles. It must never be run.
pub fn sketch(subject: Subject, minor: u8, vocabulary: &Vocabulary, source: &mut Source) -> String {
    let postpones = subject == Subject::Types && source.flip(0.4);
    let state = State { room: source.between(2, 4), confusion: *source.pick(&CONFUSION), ..State::default() };
    let (mut sketcher, mut code) = (Sketcher { source, minor, state }, String::new());
    loop {
        code += &sketcher.use_with_definitions(if subject == Subject::Types { "types" } else { "values" });
        if code.len() >= SHORT || !sketcher.source.flip(0.9) {
            break;
        }
    }
    let future = postpones.then(|| "from __future__ import annotations".to_owned());
    let lines = code.lines().filter(|line| !line.trim().is_empty()).map(str::to_owned);
    future.into_iter().chain(imports(&code, vocabulary)).chain(lines).map(|line| line + "\n").collect()
}

#[derive(Default)]
struct State {
    /// Each with its role.
    names: Vec<(&'static str, &'static str)>,
    /// Those that are used and have yet to be defined.
    promised: VecDeque<(&'static str, &'static str)>,
    /// How many more may be promised, of the roles that have a stand-in.
    room: usize,
    confusion: f64,
    /// For each rule, the alternatives that it has taken, with what they gave.
    past: BTreeMap<&'static str, Vec<(usize, String)>>,
    open_rules: Vec<&'static str>,
    holes_left: usize,
}

/// One statement of the module, as it is written.
#[derive(Default)]
struct Unit {
    text: String,
    it: &'static str,
    /// Each with the indentation of the line that bound it.
    locals: Vec<(&'static str, usize)>,
    bound_on_this_line: Vec<&'static str>,
}

impl Unit {
    fn margin(&self) -> usize {
        let line = self.text.rsplit('\n').next().unwrap_or("");
        line.len() - line.trim_start_matches(' ').len()
    }

    fn write(&mut self, text: &str, margin: usize) {
        for (number, line) in text.split(['¶', '\n']).enumerate() {
            if number > 0 {
                let is_header = self.text.ends_with(':');
                let depth = self.margin() + usize::from(is_header);
                self.locals.extend(self.bound_on_this_line.drain(..).map(|name| (name, depth)));
                self.text.push('\n');
                self.text.extend(std::iter::repeat_n(' ', margin));
            }
            self.text.push_str(line);
        }
    }
}

struct Sketcher<'s> {
    source: &'s mut Source,
    minor: u8,
    state: State,
}

impl Sketcher<'_> {
    fn is_full(&self) -> bool {
        self.state.holes_left == 0
    }

    fn use_with_definitions(&mut self, rule: &'static str) -> String {
        let mut code = self.statement(rule, "value", HOLES_OF_A_USE);
        while let Some((name, role)) = self.state.promised.pop_front() {
            let definition = self.statement(role, name, HOLES_OF_A_DEFINITION);
            code.insert_str(if self.source.flip(DEFINED_LATER) { code.len() } else { 0 }, &definition);
        }
        code
    }

    fn statement(&mut self, rule: &'static str, it: &'static str, holes: usize) -> String {
        self.state.holes_left = holes;
        let mut unit = Unit { it, ..Unit::default() };
        self.expand(rule, &mut unit);
        unit.text + "\n"
    }

    fn expand(&mut self, rule: &'static str, unit: &mut Unit) {
        let (alternatives, start) = (&RULES[rule], unit.text.len());
        let nesting = self.state.open_rules.iter().filter(|open| **open == rule).count() as u32;
        let may_repeat = nesting == 0 && !self.is_full();
        let way = match self.state.past.get(rule) {
            Some(past) if may_repeat && self.source.flip(SAME_WAY) => self.source.pick(past).0,
            _ => self.choose(alternatives, nesting),
        };
        self.state.holes_left = self.state.holes_left.saturating_sub(1);
        self.state.open_rules.push(rule);
        self.write(&alternatives[way].pieces, unit.margin(), unit);
        self.state.open_rules.pop();
        self.state.past.entry(rule).or_default().push((way, unit.text[start..].to_owned()));
    }

    /// The deeper a rule is inside itself, the likelier is its simplest.
    fn choose(&mut self, alternatives: &[Alternative], nesting: u32) -> usize {
        if self.is_full() {
            return 0;
        }
        let weight = |one: &Alternative| if one.since <= self.minor { one.weight } else { 0 };
        let mut weights: Vec<u32> = alternatives.iter().map(weight).collect();
        weights[0] *= (1 + nesting).pow(2);
        self.source.weighted(&weights)
    }

    fn write(&mut self, pieces: &'static [Piece], margin: usize, unit: &mut Unit) {
        for piece in pieces {
            match *piece {
                Piece::Text(text) => unit.write(text, margin),
                Piece::Choice(ref alternatives) => {
                    let way = self.choose(alternatives, 0);
                    self.write(&alternatives[way].pieces, margin, unit);
                }
                Piece::Rule(rule) => self.expand(rule, unit),
                Piece::Last(rule) | Piece::Earlier(rule) => match self.state.past.get(rule) {
                    Some(past) if matches!(piece, Piece::Last(_)) => unit.text += &past[past.len() - 1].1,
                    Some(past) => unit.text += &self.source.pick(past).1,
                    None => self.expand(rule, unit),
                },
                Piece::It => unit.text += unit.it,
                Piece::Reference(role) | Piece::Foundation(role) => {
                    unit.text += self.reference(role, unit.it, matches!(piece, Piece::Foundation(_)));
                }
                Piece::Definition(role) | Piece::Redefinition(role) => {
                    let is_again = !self.state.names.is_empty()
                        && (matches!(piece, Piece::Redefinition(_))
                            || self.source.flip(self.state.confusion));
                    let name =
                        if is_again { self.source.pick(&self.state.names).0 } else { self.fresh(role) };
                    let outer = std::mem::replace(&mut unit.it, name);
                    self.expand(role, unit);
                    unit.it = outer;
                }
                Piece::Binding(role) => {
                    let is_free = |name: &&str| {
                        !unit.bound_on_this_line.contains(name)
                            && unit.locals.iter().all(|(local, _)| local != name)
                    };
                    let name = names_of(role).find(is_free).or_else(|| names_of(role).last()).unwrap_or("_");
                    unit.bound_on_this_line.push(name);
                    unit.text += name;
                }
                Piece::Local => {
                    let name = self.local(unit);
                    unit.text += name;
                }
            }
            if matches!(piece, Piece::Text(text) if text.contains('¶')) {
                let margin = unit.margin();
                unit.locals.retain(|&(_, depth)| depth <= margin);
            }
        }
    }

    fn local(&mut self, unit: &Unit) -> &'static str {
        if unit.locals.is_empty() || self.source.flip(0.1) {
            return self.reference("Variable", unit.it, false);
        }
        // The newest is the likeliest, so that one line feeds the next.
        let places = [(); 2].map(|()| self.source.below(unit.locals.len()));
        unit.locals[places[0].max(places[1])].0
    }

    fn reference(&mut self, role: &'static str, it: &'static str, is_foundation: bool) -> &'static str {
        let names = &self.state.names;
        if !names.is_empty() && !is_foundation && self.source.flip(self.state.confusion) {
            return self.source.pick(names).0;
        }
        if self.source.flip(UNDEFINED) {
            return names_of("Undefined").next().unwrap_or("_");
        }
        // A name leans on those that came after it, so these cannot close a cycle.
        let first = names.iter().position(|known| is_foundation && known.0 == it).map_or(0, |own| own + 1);
        let may_recur = self.source.flip(RECURSIVE);
        let known = names[first..].iter().filter(|known| known.1 == role && (may_recur || known.0 != it));
        let known: Vec<&str> = known.map(|known| known.0).collect();
        let stand_in = entry("stand-ins", role);
        let has_room = !self.is_full() && (self.state.room > 0 || stand_in.is_none());
        if !known.is_empty() && (!has_room || !self.source.flip(1.0 - KNOWN_NAME)) {
            return self.source.pick::<&str>(&known);
        }
        match stand_in {
            Some(stand_in) if self.state.room == 0 => return stand_in,
            Some(_) => self.state.room -= 1,
            None if names.len() > MOST_NAMES => return it,
            None => {}
        }
        let name = self.fresh(role);
        self.state.promised.push_back((name, role));
        name
    }

    /// It is known from here on, so a definition may refer to itself.
    fn fresh(&mut self, role: &'static str) -> &'static str {
        let is_free = |name: &&str| self.state.names.iter().all(|(known, _)| known != name);
        let name = names_of(role).find(is_free).or_else(|| names_of(role).next()).unwrap_or("_");
        self.state.names.push((name, role));
        name
    }
}

/// The imports of the modules and the well-known names that the code has, in its strings too.
fn imports(code: &str, vocabulary: &Vocabulary) -> Vec<String> {
    let (mut modules, mut members) = (BTreeSet::new(), BTreeMap::<&str, BTreeSet<&str>>::new());
    for path in code.split(|letter: char| !letter.is_alphanumeric() && !"_.".contains(letter)) {
        let first = path.split('.').next().unwrap_or(path);
        let listed = || words_of("imports").find_map(|known| known.strip_suffix(first)?.strip_suffix('.'));
        if first != path
            && (vocabulary.modules.contains(first) || words_of("imports").any(|known| known == first))
        {
            modules.insert(first);
        } else if let Some(module) = vocabulary.typing.contains(first).then_some("typing").or_else(listed) {
            members.entry(module).or_default().insert(first);
        }
    }
    let from = |(module, names)| format!("from {module} import {}", Vec::from_iter(names).join(", "));
    modules.iter().map(|module| format!("import {module}")).chain(members.into_iter().map(from)).collect()
}
