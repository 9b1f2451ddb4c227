//! Parameters and type parameters.

use crate::Feature;
use crate::precedence::Precedence;
use crate::valid::Generator;
use crate::valid::context::Context;
use crate::valid::decide::{List, alt};
use crate::valid::expression::Slot;
use crate::valid::name::NameSet;

/// The parameters written so far.
struct Signature {
    /// The context of annotations. A lambda has none.
    annotations: Option<Context>,
    names: NameSet,
    /// Parameters and markers.
    items: usize,
}

impl Generator<'_> {
    /// The parameters of a function, or of a lambda if there is no context for `annotations`. Returns their names.
    pub(in crate::valid) fn parameters(&mut self, annotations: Option<Context>) -> NameSet {
        self.nodes += 1;
        let signature = &mut Signature { annotations, names: NameSet::EMPTY, items: 0 };
        let (mut defaulted, mut slashed) = (false, false);
        let mut positional = List::new(0, 40, self.swarm.width).step("parameter");
        while self.next(&mut positional) {
            let annotated = self.parameter(signature, "");
            // Every positional parameter after a default has one.
            defaulted = self.default(annotated, defaulted);
            if !slashed && (self.forced("slash") || self.maybe(Feature::PositionalOnly, 0.15)) {
                slashed = true;
                self.used.insert(Feature::PositionalOnly);
                self.marker(signature, "/");
            }
        }
        let variadic = self.variadic(signature, "*");
        let rate = self.odds(Feature::KeywordOnly, 0.3);
        let mut keyword_only = List::new(0, 8, if self.room() > 0 { rate } else { rate / 3.0 })
            .step("keyword-only")
            .weightless();
        while self.next(&mut keyword_only) {
            self.used.insert(Feature::KeywordOnly);
            if keyword_only.count == 1 && !variadic {
                self.marker(signature, "*");
            }
            let annotated = self.parameter(signature, "");
            self.default(annotated, false);
        }
        self.variadic(signature, "**");
        self.trailing_comma(signature.items);
        signature.names
    }

    fn variadic(&mut self, signature: &mut Signature, stars: &str) -> bool {
        let present = self.maybe(Feature::Variadic, if self.room() > 0 { 0.25 } else { 0.08 });
        if present {
            self.parameter(signature, stars);
        }
        present
    }

    fn separate(&mut self, signature: &mut Signature) {
        if signature.items > 0 {
            self.suffix(",");
        }
        signature.items += 1;
    }

    fn marker(&mut self, signature: &mut Signature, text: &str) {
        self.separate(signature);
        self.infix(text);
    }

    /// Returns whether it has an annotation.
    fn parameter(&mut self, signature: &mut Signature, stars: &str) -> bool {
        self.nodes += 1;
        self.separate(signature);
        if !stars.is_empty() {
            self.prefix(stars);
        }
        // The parameter of a host is there for a `nonlocal`, which cannot name a private one.
        let private = if self.goal.is_empty() { NameSet::EMPTY } else { NameSet::PRIVATE };
        let may_be_self = signature.items == 1 && signature.annotations.is_some() && self.scope.is_class();
        signature.names |= if may_be_self && self.maybe(Feature::MagicName, 0.6) {
            self.word("self");
            NameSet::SELF
        } else {
            self.label(signature.names | private).set()
        };
        let Some(cx) = signature.annotations else { return false };
        let annotated = self.feature_part("", Feature::Annotation, 0.35);
        if annotated {
            self.suffix(":");
            self.inside(cx, |g| g.type_expression(stars == "*" && g.since(11)));
        }
        annotated
    }

    fn type_expression(&mut self, may_star: bool) {
        self.within(self.swarm.line_room, |g| {
            if may_star && g.maybe(Feature::Starred, 0.4) {
                g.starred();
            } else {
                g.operand(Precedence::Conditional, 1);
            }
        });
    }

    /// Returns whether there is one.
    fn default(&mut self, annotated: bool, required: bool) -> bool {
        let present = required || self.feature_part("", Feature::Default, 0.4);
        if present {
            if annotated {
                self.infix("=");
            } else {
                self.tight("=");
            }
            self.within(self.swarm.line_room, |g| g.expression(Slot::PLAIN));
        }
        present
    }

    /// Perhaps writes a list of type parameters, and returns their names.
    pub(super) fn type_parameters(&mut self, probability: f64) -> Option<NameSet> {
        if !self.feature_part("type-parameters", Feature::TypeParameter, probability) {
            return None;
        }
        self.open_trailer("[");
        let (mut names, mut defaulted) = (NameSet::EMPTY, false);
        let mut parameters = List::new(1, 8, 0.4);
        while self.next_after_comma(&mut parameters) {
            self.nodes += 1;
            let stars = self.choose([alt("", 3).step("T"), alt("*", 1).step("*T"), alt("**", 1).step("**T")]);
            if !stars.is_empty() {
                self.prefix(stars);
            }
            names |= self.label(names).set();
            self.inside(self.type_scope(), |g| {
                if stars.is_empty() && g.part("", 0.45) {
                    g.suffix(":");
                    g.type_expression(false);
                }
                defaulted = defaulted || g.feature_part("", Feature::TypeParameterDefault, 0.45);
                if defaulted {
                    g.infix("=");
                    g.type_expression(stars == "*");
                }
            });
        }
        self.trailing_comma(parameters.count);
        self.close("]");
        Some(names)
    }
}
