//! Tables of productions, and how one is picked.

use std::sync::LazyLock;

use casesmith_choice::Label;

use super::context::Can;
use super::swarm::Swarm;
use super::{Generator, expression, pattern, statement};
use crate::{Feature, FeatureSet};

/// Nesting beyond this depth is the feature `deep-nesting`.
const SHALLOW_DEPTH: u32 = 14;
/// These keep well inside the stack of Python 3.8's parser, which overflows at about 90 brackets.
const MAX_DEPTH: u32 = 56;
const MAX_BRACKETS: u32 = 54;
const MAX_PRODUCTIONS: usize = 40;

/// Nodes that can stand in for one another. Each family has one table and one span label.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Statement,
    Expression,
    Pattern,
    Target,
}

impl Family {
    const fn label(self) -> Label {
        const LABELS: [Label; 4] =
            [Label::new("statement"), Label::new("expression"), Label::new("pattern"), Label::new("target")];
        LABELS[self as usize]
    }
}

/// When a production is legal and how often it is picked.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// What a node's recipe calls it.
    step: &'static str,
    weight: u32,
    /// It is rare with room for fewer nodes than this. 0 marks a leaf, which is legal at any depth.
    room: u32,
    features: FeatureSet,
    needs: Can,
    opens_module: bool,
}

pub(super) const fn rule(step: &'static str, weight: u32, room: u32) -> Rule {
    Rule { step, weight, room, features: FeatureSet::EMPTY, needs: Can::ALWAYS, opens_module: false }
}

impl Rule {
    pub const fn uses(self, features: &[Feature]) -> Self {
        Self { features: FeatureSet::of(features), ..self }
    }

    pub const fn needs(self, needs: Can) -> Self {
        Self { needs, ..self }
    }

    /// Makes it likelier at the top of a module, where the rest can use what it binds.
    pub const fn early(self) -> Self {
        Self { opens_module: true, ..self }
    }

    pub const fn is_compound(&self) -> bool {
        self.needs.has(Can::COMPOUND)
    }
}

/// A rule and the function that writes its node, given where the node stands.
pub(super) type Production<Slot, Outcome = ()> = (Rule, fn(&mut Generator<'_>, Slot) -> Outcome);

/// What decides which of a family's productions fit a place, in columns that one vectorised loop can read.
struct Columns {
    rules: Vec<Rule>,
    needs: [u32; MAX_PRODUCTIONS],
    room: [u32; MAX_PRODUCTIONS],
}

impl Columns {
    fn of<S, O>(table: &[Production<S, O>]) -> Self {
        assert!(table.len() <= MAX_PRODUCTIONS, "raise MAX_PRODUCTIONS");
        let column =
            |cell: fn(&Rule) -> u32| std::array::from_fn(|row| table.get(row).map_or(0, |row| cell(&row.0)));
        Self {
            rules: table.iter().map(|production| production.0).collect(),
            needs: column(|rule| rule.needs.bits()),
            room: column(|rule| rule.room),
        }
    }
}

/// In the order of [`Family`].
static COLUMNS: LazyLock<[Columns; 4]> = LazyLock::new(|| {
    [
        Columns::of(statement::STATEMENTS),
        Columns::of(expression::EXPRESSIONS),
        Columns::of(pattern::PATTERNS),
        Columns::of(expression::TARGETS),
    ]
});

/// Each production's weight in this program, by family.
pub(super) struct Weights([[u32; MAX_PRODUCTIONS]; 4]);

impl Weights {
    pub fn new(swarm: &mut Swarm) -> Self {
        let mut weights = [[0; MAX_PRODUCTIONS]; 4];
        for (weights, columns) in weights.iter_mut().zip(&*COLUMNS) {
            for (weight, rule) in weights.iter_mut().zip(&columns.rules) {
                *weight = swarm.weight(rule.weight, rule.features);
            }
        }
        Self(weights)
    }
}

/// One production that is being nested in itself. It only sways weights, so the result shrinks like any tree.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub family: Family,
    production: usize,
    remaining: u32,
    skip: u32,
    skipped: u32,
}

impl Generator<'_> {
    /// Picks a production from `table` and runs `build` on it, all in one span.
    pub(super) fn produce<S, O, T>(
        &mut self,
        family: Family,
        table: &'static [Production<S, O>],
        build: impl FnOnce(&mut Self, &'static Production<S, O>) -> T,
    ) -> T {
        self.source.open(family.label());
        let index = self.pick(family);
        let production = &table[index];
        self.used |= production.0.features;
        self.nodes += 1;
        self.depth += 1;
        if self.depth > SHALLOW_DEPTH + 1 && self.allows(Feature::DeepNesting) {
            self.used.insert(Feature::DeepNesting);
        }
        let starts_chain = self.start_chain(family, index, &production.0);
        let result = build(self, production);
        if starts_chain {
            self.chain = None;
        }
        self.depth -= 1;
        self.source.close();
        result
    }

    fn pick(&mut self, family: Family) -> usize {
        let (can, room) = (self.can(), self.room());
        let max_depth = if self.allows(Feature::DeepNesting) { MAX_DEPTH } else { SHALLOW_DEPTH };
        let may_nest =
            self.depth < max_depth && self.out.brackets < MAX_BRACKETS && self.nodes <= self.ceiling;
        let leaf_scale = match room {
            0..=5 => 64,
            6..=15 => 32,
            16..=80 => 16,
            _ => 1,
        };
        let (roomy_scale, cramped_scale) = if may_nest { (64, 1) } else { (0, 0) };
        let Columns { rules, needs, room: wanted } = &COLUMNS[family as usize];
        let mut weights = self.weights.0[family as usize];
        for ((weight, &needs), &wanted) in weights.iter_mut().zip(needs).zip(wanted) {
            let scale = if wanted <= room { roomy_scale } else { cramped_scale };
            let scale = if wanted == 0 { leaf_scale } else { scale };
            *weight *= if needs & !can.bits() == 0 { scale } else { 0 };
        }
        let weights = &mut weights[..rules.len()];
        if self.nodes < 5 && room > 20 {
            for (weight, rule) in weights.iter_mut().zip(rules) {
                *weight *= if rule.opens_module { 8 } else { 1 };
            }
        }
        if !self.goal.is_empty() && !self.narrow_to_goal(weights, &|index| rules[index].step) {
            return weights.iter().position(|&weight| weight > 0).unwrap_or(0);
        }
        self.follow_chain(family, weights);
        self.source.weighted(weights)
    }

    fn start_chain(&mut self, family: Family, production: usize, rule: &Rule) -> bool {
        let nests = rule.room > 0 && (family != Family::Statement || rule.is_compound());
        let (nodes, free) = (self.nodes, self.goal.is_empty());
        let Some(plan) =
            self.swarm.nesting.take_if(|plan| nests && free && plan.family == family && nodes > plan.after)
        else {
            return false;
        };
        self.chain =
            Some(Chain { family, production, remaining: plan.depth - 1, skip: plan.skip, skipped: 0 });
        true
    }

    fn follow_chain(&mut self, family: Family, weights: &mut [u32]) {
        let Some(chain) = self.chain.as_mut().filter(|chain| chain.family == family) else { return };
        if chain.skipped < chain.skip {
            chain.skipped += 1;
            return;
        }
        (chain.skipped, chain.remaining) = (0, chain.remaining - 1);
        let weight = &mut weights[chain.production];
        if *weight == 0 || chain.remaining == 0 {
            self.chain = None;
        }
        if *weight > 0 {
            *weight = 1 << 26;
        }
    }
}
