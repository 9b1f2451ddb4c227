//! Writes one program from a grammar.
//!
//! Each node gets a budget of tokens and picks among the alternatives that fit it. A grammar accepts more
//! than the compiler does, so each production is judged as soon as it is written, in the smallest program
//! that holds it: what came before it, and the shortest way to finish what is still open. If that is refused
//! although the production's shortest form is accepted, the production is at fault, and only it is redrawn.

use std::collections::VecDeque;

use casesmith_choice::{Label, Source};

use super::analysis::Cost;
use super::lower::{Id, Node};
use super::tokens::{Piece, PythonToken, render};
use super::{Check, Grammar};
use crate::{Start, Verdict};

const ITEM: Label = Label::item("repeated item");
const TERMINAL: Label = Label::new("terminal");

const MAX_DEPTH: u32 = 500;
const ATTEMPTS: u32 = 4;
/// The most tokens in one item of a repeat, which for a module's statements keeps the checks small.
const MAX_ITEM: u32 = 120;
/// A production is judged once it holds this many tokens that no check has seen, or ends a line.
const UNSEEN: usize = 5;
/// About how many of the tokens before a production its check sees.
const CONTEXT: usize = 150;
/// The same for whole lines, which can clash with far earlier ones, as `global a` does with a use of `a`.
const LINE_CONTEXT: usize = 1000;
const REMEMBERED: usize = 16;

/// Nearly certain, so that the budget gets used; but a draw, so that shrinking can end the program there.
fn chance_on_spine(budget: u32) -> f64 {
    1.0 - 0.5 / f64::from(budget + 1)
}

/// A lookahead that the next token has to satisfy.
#[derive(Clone, Copy)]
struct Expectation {
    item: Id,
    positive: bool,
    /// The value of `Derivation::steps` when it was met.
    step: u64,
}

pub(super) struct Derivation<'a> {
    grammar: &'a Grammar,
    costs: &'a [Cost],
    source: &'a mut Source,
    start: Start,
    check: Option<&'a Check>,
    /// Whether to put what the grammar ignores between tokens.
    scatters: bool,
    pub(super) pieces: Vec<Piece<'a>>,
    /// What the open sequences and repeats still have to write, and how often; the last comes first.
    pending: Vec<(Id, u32)>,
    /// Where the module's statements start.
    statements: Vec<usize>,
    /// How many of `pieces` were in the last program that was accepted.
    accepted: usize,
    /// The latest checks. The productions that enclose one another often ask the same.
    verdicts: VecDeque<(String, bool)>,
    expectations: Vec<Expectation>,
    /// The step of the earliest lookahead that was not satisfied.
    violation: Option<u64>,
    steps: u64,
    depth: u32,
    /// The steps after which only shortest forms are written. It bounds the work of redrawing.
    max_steps: u64,
    /// A program that crashed the interpreter. It is handed on, so that the gate reports it.
    pub(super) crash: Option<String>,
}

impl<'a> Derivation<'a> {
    pub(super) fn new(
        grammar: &'a Grammar,
        costs: &'a [Cost],
        source: &'a mut Source,
        start: Start,
        scatters: bool,
    ) -> Self {
        Self {
            grammar,
            costs,
            source,
            start,
            check: grammar.check.as_deref(),
            scatters,
            pieces: Vec::new(),
            pending: Vec::new(),
            statements: Vec::new(),
            accepted: 0,
            verdicts: VecDeque::new(),
            expectations: Vec::new(),
            violation: None,
            steps: 0,
            depth: 0,
            max_steps: 0,
            crash: None,
        }
    }

    pub(super) fn run(&mut self, rule: usize, tokens: u32) {
        self.max_steps = 20_000 + u64::from(tokens) * 300;
        self.rule(rule, tokens, self.start == Start::File);
    }

    /// `is_spine` holds down to the first unbounded repeat, which is to use up the whole budget.
    fn node(&mut self, id: Id, budget: u32, is_spine: bool) {
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > self.max_steps {
            return self.shortest(id);
        }
        self.depth += 1;
        let budget = budget.max(self.costs[id].tokens);
        match &self.grammar.lowered.nodes[id] {
            Node::Literal(text) => self.emit(Piece { token: None, text: text.into() }),
            Node::Pattern(index) => self.terminal(*index),
            Node::Token(token) => {
                let piece = self.source.span(TERMINAL, |source| token.draw(source, self.pieces.last()));
                self.emit(piece);
            }
            Node::Rule(rule) => self.rule(*rule, budget, is_spine),
            Node::Sequence(items) => self.sequence(items, budget, is_spine),
            Node::Choice(items) => self.choice(items, budget, is_spine),
            &Node::Repeat { item, least, most } => self.repeat(item, least, most, budget, is_spine),
            &Node::Lookahead { item, positive } => {
                self.expectations.push(Expectation { item, positive, step: self.steps });
            }
        }
        self.depth -= 1;
    }

    fn choice(&mut self, items: &[Id], budget: u32, is_spine: bool) {
        // The order is that of the whole grammar, so that an index means the same in every swarm.
        let mut items = items.to_vec();
        items.sort_by_key(|&item| self.grammar.analysis.costs[item]);
        let mut weights = self.grammar.analysis.weights(&items);
        for (weight, &item) in weights.iter_mut().zip(&items) {
            *weight *= u32::from(self.costs[item].tokens <= budget);
        }
        let item = items[self.source.weighted(&weights)];
        self.node(item, budget, is_spine);
    }

    /// Whether an optional item would stand where a lookahead demands something else.
    fn must_stop(&self) -> bool {
        self.expectations.iter().any(|expectation| expectation.positive)
    }

    fn sequence(&mut self, items: &[Id], budget: u32, is_spine: bool) {
        let Grammar { lowered, analysis, .. } = self.grammar;
        let chance =
            if is_spine { chance_on_spine(budget) } else { analysis.chance_of_option(lowered, items) };
        let mut spare = budget.saturating_sub(items.iter().map(|&item| self.costs[item].tokens).sum());
        // The options are settled first, so that the budget is shared among the items that are there.
        let mut present = Vec::with_capacity(items.len());
        for &id in items {
            match lowered.nodes[id] {
                Node::Repeat { item, least: 0, most } => {
                    if most > 0 && self.costs[item].tokens <= spare && self.source.flip(chance) {
                        spare -= self.costs[item].tokens;
                        present.push((item, Some(most)));
                    }
                }
                _ => present.push((id, None)),
            }
        }
        self.pending.extend(present.iter().rev().map(|&(id, _)| (id, 1)));
        let mut deep_items = present.iter().filter(|&&(id, _)| analysis.deep[id]).count() as u32;
        for (id, most) in present {
            self.pending.pop();
            let portion = match deep_items {
                0 => spare,
                _ if analysis.deep[id] => spare / deep_items,
                _ => (spare / 4).min(4),
            };
            deep_items -= u32::from(analysis.deep[id]);
            let (start, least) = (self.pieces.len(), self.costs[id].tokens);
            match most {
                None => self.node(id, least + portion, is_spine),
                Some(_) if self.must_stop() => {}
                Some(most) => self.repeat(id, 1, most, least + portion, is_spine),
            }
            spare = (spare + least).saturating_sub((self.pieces.len() - start) as u32);
        }
    }

    fn repeat(&mut self, item: Id, least: u32, most: u32, budget: u32, is_spine: bool) {
        let (start, cost) = (self.pieces.len(), self.costs[item].tokens);
        let more = if is_spine { chance_on_spine(budget) } else { 0.45 };
        self.source.open(Label::LIST);
        for count in 0..most.min(least + budget) {
            let left = budget.saturating_sub((self.pieces.len() - start) as u32);
            let is_out_of_steps = self.steps > self.max_steps;
            let chance = match count < least {
                true if is_out_of_steps && cost == 0 => 0.0,
                true => 1.0,
                false if cost > left || is_out_of_steps || self.must_stop() => 0.0,
                false => more,
            };
            if !self.source.open_item(ITEM, chance) {
                break;
            }
            if is_spine && most > 1 && self.pieces.last().is_some_and(Piece::ends_line) {
                self.statements.push(self.pieces.len());
            }
            // The simplest share is the largest, which lets a subtree move up a level while it shrinks.
            let share = if most == 1 { left } else { left.min(MAX_ITEM) / *self.source.pick(&[1, 2, 3, 6]) };
            self.pending.push((item, least.saturating_sub(count + 1)));
            self.node(item, share, is_spine && most == 1);
            self.pending.pop();
            self.source.close();
        }
        self.source.close();
    }

    fn rule(&mut self, index: usize, budget: u32, is_spine: bool) {
        let rule = &self.grammar.lowered.rules[index];
        let (start, step, accepted) = (self.pieces.len(), self.steps, self.accepted);
        let (expectations, violation) = (self.expectations.clone(), self.violation);
        for attempt in 1..=ATTEMPTS {
            self.source.open(Label::new(&rule.name));
            self.node(rule.body, budget, is_spine);
            self.source.close();
            let breaks_own_lookahead = self.violation.is_some_and(|at| at > step);
            if self.steps > self.max_steps || (!breaks_own_lookahead && !self.is_at_fault(rule.body, start)) {
                return;
            }
            self.pieces.truncate(start);
            self.statements.retain(|&statement| statement <= start);
            (self.expectations, self.violation, self.accepted) =
                (expectations.clone(), violation, accepted.min(start));
            if attempt == ATTEMPTS {
                self.shortest(rule.body);
            }
        }
    }

    /// Whether the production that was just written from `start` on spoils the program.
    fn is_at_fault(&mut self, body: Id, start: usize) -> bool {
        let unseen = self.pieces.len().saturating_sub(start.max(self.accepted));
        let ends_line = self.pieces.last().is_some_and(Piece::ends_line);
        if self.check.is_none() || self.violation.is_some() || unseen < if ends_line { 1 } else { UNSEEN } {
            return false;
        }
        if self.is_accepted(self.pieces.len(), None) {
            self.accepted = self.pieces.len();
            return false;
        }
        self.is_accepted(start, Some(body))
    }

    /// Judges the first `length` pieces, then the shortest form of `instead`, then the shortest ending.
    fn is_accepted(&mut self, length: usize, instead: Option<Id>) -> bool {
        let Some(check) = self.check else { return true };
        let mut ending = Vec::new();
        for (id, count) in instead.map(|id| (id, 1)).into_iter().chain(self.pending.iter().rev().copied()) {
            for _ in 0..if self.grammar.analysis.costs[id].tokens == 0 { 0 } else { count } {
                self.grammar.shortest(id, length, &mut ending);
            }
        }
        let context = if self.pieces.last().is_some_and(Piece::ends_line) { LINE_CONTEXT } else { CONTEXT };
        let earlier = self.statements.partition_point(|&statement| statement + context <= length);
        let from = earlier.checked_sub(1).map_or(0, |index| self.statements[index]);
        let text = render(&self.grammar.lowered, self.pieces[from..length].iter().chain(&ending));
        if let Some(&(_, verdict)) = self.verdicts.iter().find(|(judged, _)| *judged == text) {
            return verdict;
        }
        match check(text.as_bytes(), self.start) {
            Ok(verdict @ (Verdict::Accepted | Verdict::Refused(_))) => {
                self.verdicts.truncate(REMEMBERED);
                self.verdicts.push_front((text, verdict == Verdict::Accepted));
                return verdict == Verdict::Accepted;
            }
            Ok(Verdict::Crashed(_)) => self.crash = Some(text),
            // The gate meets the same error, and reports it.
            Err(_) => {}
        }
        self.check = None;
        true
    }

    fn shortest(&mut self, id: Id) {
        let mut pieces = Vec::new();
        self.grammar.shortest(id, self.pieces.len(), &mut pieces);
        for piece in pieces {
            self.emit(piece);
        }
    }

    fn terminal(&mut self, index: usize) {
        let lowered = &self.grammar.lowered;
        let pattern = &lowered.patterns[index];
        let proposals =
            (0..ATTEMPTS).filter_map(|_| self.source.span(TERMINAL, |source| pattern.propose(source)));
        let text = { proposals }.find(|text| !lowered.is_reserved(text));
        self.emit(Piece { token: None, text: text.map_or(pattern.example.as_str().into(), Into::into) });
    }

    fn emit(&mut self, mut piece: Piece<'a>) {
        for expectation in std::mem::take(&mut self.expectations) {
            if self.grammar.is_one_token(expectation.item, &piece, 0) == Some(!expectation.positive) {
                self.violation =
                    Some(self.violation.map_or(expectation.step, |earlier| earlier.min(expectation.step)));
            }
        }
        let ignored = &self.grammar.lowered.ignored;
        if self.scatters && !ignored.is_empty() && self.source.flip(0.1) {
            let pattern = self.source.pick(ignored);
            // A comment that runs to the end of the line would swallow the token.
            let ends_itself =
                |gap: &String| pattern.match_length(&[gap, &*piece.text].concat()) == Some(gap.len());
            if let Some(gap) =
                self.source.span(TERMINAL, |source| pattern.propose(source)).filter(ends_itself)
            {
                piece.text = (gap + &piece.text).into();
            }
        }
        self.pieces.push(piece);
    }
}

impl Grammar {
    /// Adds the shortest text of a node. Its names are numbered from `position`, so that no two clash.
    fn shortest<'a>(&'a self, id: Id, position: usize, pieces: &mut Vec<Piece<'a>>) {
        let costs = &self.analysis.costs;
        if costs[id].tokens == 0 {
            return;
        }
        match &self.lowered.nodes[id] {
            Node::Literal(text) => pieces.push(Piece { token: None, text: text.into() }),
            Node::Pattern(index) => pieces
                .push(Piece { token: None, text: self.lowered.patterns[*index].example.as_str().into() }),
            Node::Token(PythonToken::Name) if pieces.last().is_none_or(|piece| piece.text != "!") => {
                let text = format!("v{}", position + pieces.len()).into();
                pieces.push(Piece { token: Some(PythonToken::Name), text });
            }
            Node::Token(token) => pieces.push(token.draw(&mut Source::bytes([]), pieces.last())),
            Node::Rule(rule) => self.shortest(self.lowered.rules[*rule].body, position, pieces),
            Node::Sequence(items) => items.iter().for_each(|&item| self.shortest(item, position, pieces)),
            Node::Repeat { item, least, .. } => {
                (0..*least).for_each(|_| self.shortest(*item, position, pieces));
            }
            Node::Choice(items) => {
                if let Some(&item) = items.iter().min_by_key(|&&item| costs[item]) {
                    self.shortest(item, position, pieces);
                }
            }
            Node::Lookahead { .. } => {}
        }
    }

    /// Whether `piece` is the one token that a node stands for. `None` if the node is more than a set of tokens.
    fn is_one_token(&self, id: Id, piece: &Piece<'_>, depth: u32) -> Option<bool> {
        match &self.lowered.nodes[id] {
            Node::Literal(text) => Some(piece.text == *text),
            Node::Token(token) => Some(piece.token == Some(*token)),
            Node::Rule(rule) if depth == 0 => self.is_one_token(self.lowered.rules[*rule].body, piece, 1),
            Node::Choice(items) => items
                .iter()
                .try_fold(false, |found, &item| Some(found | self.is_one_token(item, piece, depth)?)),
            _ => None,
        }
    }
}
