//! What has to be known about a grammar to write programs of a given size from it, evenly.

use casesmith_choice::Source;

use super::GrammarError;
use super::lower::{Id, Lowered, Node};

/// The most tokens in a rule's shortest text, and the deepest that its derivation may go.
const MAX_SHORTEST: u32 = 100_000;
const MAX_HEIGHT: u32 = 500;

/// The shortest derivation of a node: its tokens, then its height. The height makes the order well-founded,
/// so always taking the cheapest alternative comes to an end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cost {
    pub(super) tokens: u32,
    height: u32,
}

impl Cost {
    const FREE: Self = Self { tokens: 0, height: 0 };
    const IMPOSSIBLE: Self = Self { tokens: u32::MAX, height: u32::MAX };

    pub(super) fn is_possible(self) -> bool {
        self != Self::IMPOSSIBLE
    }

    fn above(tokens: u32, height: u32) -> Self {
        if height >= MAX_HEIGHT {
            Self::IMPOSSIBLE
        } else {
            Self { tokens: tokens.min(MAX_SHORTEST + 1), height: height + 1 }
        }
    }
}

#[derive(Debug)]
pub(super) struct Analysis {
    pub(super) costs: Vec<Cost>,
    /// The nodes, lowest derivation first, in which order costs settle in a few passes.
    order: Vec<Id>,
    /// Whether a node can hold a recursive rule, and so can make use of any number of tokens.
    pub(super) deep: Vec<bool>,
    /// How many different productions a node can be at its top, looking through those that only name another.
    widths: Vec<u32>,
}

impl Analysis {
    pub(super) fn new(grammar: &Lowered) -> Result<Self, GrammarError> {
        let mut order: Vec<Id> = (0..grammar.nodes.len()).collect();
        // A rule that holds only error productions cannot be written either, but is no mistake.
        let generous = costs(grammar, &order, |id| {
            matches!(&grammar.nodes[id], Node::Choice(none) if none.is_empty()).then_some(Cost::FREE)
        });
        if let Some(rule) = endless_rule(grammar, &generous) {
            let rule = &grammar.rules[rule];
            let message = format!(
                "`{}` is endless: give it an alternative that ends within {MAX_HEIGHT} levels",
                rule.name
            );
            return Err(GrammarError::at(rule.line, message));
        }
        order.sort_by_key(|&id| generous[id].height);
        let costs = costs(grammar, &order, |_| None);
        let is_huge = |cost: Cost| cost.is_possible() && cost.tokens > MAX_SHORTEST;
        if let Some(rule) = grammar.rules.iter().rfind(|rule| is_huge(costs[rule.body])) {
            return Err(GrammarError::at(
                rule.line,
                format!("the shortest `{}` has over {MAX_SHORTEST} tokens", rule.name),
            ));
        }
        let deep = settle(&order, true, |deep, id| children(grammar, id).iter().any(|&child| deep[child]));
        let mut analysis = Self { costs, order, deep, widths: Vec::new() };
        analysis.widths = settle(&analysis.order, 1, |widths, id| analysis.width(grammar, widths, id));
        Ok(analysis)
    }

    fn width(&self, grammar: &Lowered, widths: &[u32], id: Id) -> u32 {
        let width = match &grammar.nodes[id] {
            Node::Choice(items) => {
                items.iter().filter(|&&item| self.costs[item].is_possible()).map(|&item| widths[item]).sum()
            }
            Node::Sequence(items) => self.only_core(grammar, items).map_or(1, |core| widths[core]),
            Node::Rule(_) | Node::Repeat { .. } => widths[children(grammar, id)[0]],
            _ => 1,
        };
        width.clamp(1, 100)
    }

    /// The one item of a sequence that is neither optional nor layout, if there is just one.
    fn only_core(&self, grammar: &Lowered, items: &[Id]) -> Option<Id> {
        let is_layout = |item: Id| matches!(grammar.nodes[item], Node::Token(token) if token.is_layout());
        let mut cores = items.iter().copied().filter(|&item| self.costs[item].tokens > 0 && !is_layout(item));
        cores.next().filter(|_| cores.next().is_none())
    }

    /// The weight of each of a choice's alternatives.
    ///
    /// In a chain of precedence levels, `sum: sum '+' term | term`, the way down weighs as much as all that
    /// lies below, or an atom would hardly ever be reached. Among several wide alternatives that is damped.
    pub(super) fn weights(&self, alternatives: &[Id]) -> Vec<u32> {
        let is_chain =
            alternatives.iter().filter(|&&item| self.widths[item] > 2).count() == 1 && alternatives.len() < 8;
        let weight = |width: u32| if is_chain { width * 2 } else { (width * 4).isqrt() };
        alternatives.iter().map(|&item| weight(self.widths[item])).collect()
    }

    /// The chance that an optional item of a sequence is there. In `term ('+' term)*` it is low, as above.
    pub(super) fn chance_of_option(&self, grammar: &Lowered, items: &[Id]) -> f64 {
        if self.only_core(grammar, items).is_some_and(|core| self.widths[core] >= 8) { 0.2 } else { 0.5 }
    }

    /// The costs in a swarm: some keywords, operators and productions are off, and so is all that needs them.
    pub(super) fn swarm(&self, grammar: &Lowered, start: Id, seed: u64) -> Option<Vec<Cost>> {
        let mut random = Source::random(seed);
        let rate = *random.pick(&[0.05, 0.15, 0.3]);
        // Commas and brackets, which many productions use, stay on.
        let words = grammar.reserved.chunk_by(String::eq).filter(|uses| uses.len() <= 6 && random.flip(rate));
        let words: Vec<&String> = words.map(|uses| &uses[0]).collect();
        let mut off: Vec<bool> = grammar
            .nodes
            .iter()
            .map(|node| matches!(node, Node::Literal(word) if words.binary_search(&word).is_ok()))
            .collect();
        for node in &grammar.nodes {
            if let Node::Choice(items) = node {
                let cheapest = items.iter().copied().min_by_key(|&item| self.costs[item]);
                for &item in items.iter().filter(|&&item| Some(item) != cheapest && self.widths[item] == 1) {
                    off[item] |= random.flip(rate);
                }
            }
        }
        let costs = costs(grammar, &self.order, |id| off[id].then_some(Cost::IMPOSSIBLE));
        let living =
            |costs: &[Cost]| grammar.rules.iter().filter(|rule| costs[rule.body].is_possible()).count();
        let is_small = costs[start].tokens <= MAX_SHORTEST;
        (is_small && living(&costs) * 3 > living(&self.costs)).then_some(costs)
    }
}

/// The nodes that a node's text is made of.
fn children(grammar: &Lowered, id: Id) -> &[Id] {
    match &grammar.nodes[id] {
        Node::Sequence(items) | Node::Choice(items) => items,
        Node::Repeat { item, .. } => std::slice::from_ref(item),
        Node::Rule(rule) => std::slice::from_ref(&grammar.rules[*rule].body),
        Node::Literal(_) | Node::Pattern(_) | Node::Token(_) | Node::Lookahead { .. } => &[],
    }
}

/// Works out a value for each node from those of the others, again and again, until none changes.
fn settle<T: Copy + PartialEq>(order: &[Id], first: T, value: impl Fn(&[T], Id) -> T) -> Vec<T> {
    let mut values = vec![first; order.len()];
    for _ in 0..=MAX_HEIGHT {
        let mut changed = false;
        for &id in order {
            let new = value(&values, id);
            changed |= std::mem::replace(&mut values[id], new) != new;
        }
        if !changed {
            break;
        }
    }
    values
}

fn costs(grammar: &Lowered, order: &[Id], fixed: impl Fn(Id) -> Option<Cost>) -> Vec<Cost> {
    settle(order, Cost::IMPOSSIBLE, |costs, id| {
        let parts = children(grammar, id).iter().map(|&child| costs[child]);
        fixed(id).unwrap_or_else(|| match grammar.nodes[id] {
            Node::Literal(_) | Node::Pattern(_) | Node::Token(_) => Cost { tokens: 1, height: 0 },
            Node::Lookahead { .. } | Node::Repeat { least: 0, .. } => Cost::FREE,
            Node::Repeat { item, least, .. } => {
                Cost::above(costs[item].tokens.saturating_mul(least), costs[item].height)
            }
            Node::Choice(_) | Node::Rule(_) => {
                parts.min().map_or(Cost::IMPOSSIBLE, |cost| Cost::above(cost.tokens, cost.height))
            }
            Node::Sequence(_) => {
                let sum = |(tokens, height): (u32, u32), part: Cost| {
                    (tokens.saturating_add(part.tokens), height.max(part.height))
                };
                let (tokens, height) = parts.fold((0, 0), sum);
                Cost::above(tokens, height)
            }
        })
    })
}

/// A rule that cannot end through its own fault, rather than one that only uses such a rule.
fn endless_rule(grammar: &Lowered, costs: &[Cost]) -> Option<usize> {
    let mut rule = grammar.rules.iter().position(|rule| !costs[rule.body].is_possible())?;
    let (mut seen, mut id) = (vec![false; grammar.rules.len()], grammar.rules[rule].body);
    seen[rule] = true;
    loop {
        if let Node::Rule(next) = grammar.nodes[id] {
            rule = next;
            if std::mem::replace(&mut seen[rule], true) {
                return Some(rule);
            }
        }
        match children(grammar, id).iter().find(|&&child| !costs[child].is_possible()) {
            Some(&child) => id = child,
            None => return Some(rule),
        }
    }
}
