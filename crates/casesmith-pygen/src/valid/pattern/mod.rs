//! `match` statements and their patterns.

mod container;
mod literal;

use super::Generator;
use super::context::Can;
use super::decide::List;
use super::expression::Slot;
use super::name::NameSet;
use super::production::{Family, Production, rule};
use crate::Feature as F;

/// What a position takes without parentheses, from the most to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// Directly after `case`, where a sequence needs no brackets.
    Top,
    Any,
    /// Before `as`.
    Or,
    /// Beside `|`.
    Closed,
}

/// Whether a pattern matches everything, so that nothing may be tried after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Matches {
    Some,
    All,
}

#[rustfmt::skip]
pub(super) static PATTERNS: &[Production<Place, Matches>] = &[
    (rule("value", 20, 0), |g, _| g.value_pattern()),
    (rule("wildcard", 4, 0).needs(Can::IRREFUTABLE), |g, _| { g.word("_"); Matches::All }),
    (rule("capture", 10, 0).needs(Can::IRREFUTABLE.and(Can::CAPTURE)), |g, _| { g.capture(); Matches::All }),
    (rule("singleton", 6, 0), |g, _| { g.singleton(); Matches::Some }),
    (rule("sequence", 15, 1).uses(&[F::SequencePattern]), |g, place| g.sequence_pattern(place)),
    (rule("mapping", 8, 1).uses(&[F::MappingPattern]), |g, _| g.mapping_pattern()),
    (rule("class-pattern", 9, 2).uses(&[F::ClassPattern]), |g, _| g.class_pattern()),
    (rule("or-pattern", 9, 2).uses(&[F::OrPattern]), |g, place| g.or_pattern(place)),
    (rule("as-pattern", 6, 1).uses(&[F::AsPattern]).needs(Can::CAPTURE), |g, place| g.as_pattern(place)),
    (rule("", 5, 1).uses(&[F::RedundantParentheses]), |g, _| g.grouped_pattern()),
];

impl Generator<'_> {
    pub(super) fn match_(&mut self) {
        self.word("match");
        self.heading(|g| g.expression(Slot::SUBJECT));
        self.suffix(":");
        self.end_line();
        self.indented(|g| {
            let mut cases = List::new(1, 1000, 0.55);
            while g.next(&mut cases) {
                if g.case() == Matches::All {
                    cases.stop();
                }
            }
        });
    }

    fn case(&mut self) -> Matches {
        self.nodes += 1;
        self.begin_line();
        self.word("case");
        self.captured.clear();
        let cx = self.cx.with(Can::CAPTURE | Can::IRREFUTABLE);
        let mut matches = self.within(self.swarm.line_room, |g| g.inside(cx, |g| g.pattern(Place::Top)));
        if self.maybe(F::Guard, 0.25) {
            matches = Matches::Some;
            self.word("if");
            self.within(self.swarm.line_room, |g| g.expression(Slot::NAMED));
        }
        self.suite(0.0);
        matches
    }

    fn pattern(&mut self, place: Place) -> Matches {
        self.produce(Family::Pattern, PATTERNS, |g, (_, build)| build(g, place))
    }

    /// A pattern inside a container, which may match everything wherever the container stands.
    fn subpattern(&mut self) {
        self.inside(self.cx.with(Can::IRREFUTABLE), |g| g.pattern(Place::Any));
    }

    fn capture(&mut self) {
        let taken = self.captured.iter().fold(NameSet::WILDCARD, |set, name| set | name.set());
        let name = self.bind_name(taken);
        self.captured.push(name);
    }

    fn grouped_pattern(&mut self) -> Matches {
        self.nodes -= 1;
        self.parenthesized(true, |g| g.pattern(Place::Any))
    }

    fn as_pattern(&mut self, place: Place) -> Matches {
        self.parenthesized(place > Place::Any, |g| {
            let matches = g.pattern(Place::Or);
            g.word("as");
            g.capture();
            matches
        })
    }

    /// Every alternative binds the same names, and only the last may match everything.
    fn or_pattern(&mut self, place: Place) -> Matches {
        self.parenthesized(place > Place::Or, |g| {
            let first_name = g.captured.len();
            // The later alternatives need a sequence or a class to hold the names.
            let holders = g.allows(F::SequencePattern) || g.allows(F::ClassPattern);
            let first = g.cx.without(Can::IRREFUTABLE | Can::CAPTURE.when(!holders));
            g.inside(first, |g| g.share(2, |g| g.pattern(Place::Closed)));
            let mut matches = Matches::Some;
            let mut others = List::new(1, 10, 0.35);
            while g.next(&mut others) {
                g.infix("|");
                matches = g.inside(g.cx.without(Can::CAPTURE), |g| g.alternative(first_name));
                if matches == Matches::All {
                    others.stop();
                }
            }
            matches
        })
    }

    /// A later alternative, which binds the captured names from `first_name` on, in any order.
    fn alternative(&mut self, first_name: usize) -> Matches {
        let count = self.captured.len() - first_name;
        if count == 0 {
            return self.pattern(Place::Closed);
        }
        if count == 1 && self.cx.can.has(Can::IRREFUTABLE) && self.source.flip(0.2) {
            self.nodes += 1;
            self.write_name(self.captured[first_name]);
            return Matches::All;
        }
        let turn = self.source.below(count);
        self.captured[first_name..].rotate_left(turn);
        let class = !self.allows(F::SequencePattern) || self.maybe(F::ClassPattern, 0.3);
        self.nodes += 1;
        self.used.insert(if class { F::ClassPattern } else { F::SequencePattern });
        if class {
            self.dotted_name(0, NameSet::WILDCARD);
            self.open_trailer("(");
        } else {
            self.open("[");
        }
        for index in first_name..first_name + count {
            if index > first_name {
                self.suffix(",");
            }
            self.rebind(index, !class && index == first_name);
        }
        self.close(if class { ")" } else { "]" });
        Matches::Some
    }

    fn rebind(&mut self, index: usize, may_star: bool) {
        self.nodes += 1;
        if may_star && self.source.flip(0.2) {
            self.prefix("*");
        } else if self.feature_part("", F::AsPattern, 0.3) {
            self.inside(self.cx.with(Can::IRREFUTABLE), |g| g.pattern(Place::Or));
            self.word("as");
        }
        self.write_name(self.captured[index]);
    }
}
