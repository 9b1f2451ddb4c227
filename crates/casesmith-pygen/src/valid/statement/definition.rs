//! Functions, classes and their decorators.

use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::{Can, Context};
use crate::valid::decide::List;
use crate::valid::expression::Slot;
use crate::valid::name::NameSet;
use crate::valid::production::Family;
use crate::valid::scope::{Header, ScopeKind};
use crate::valid::vocabulary::DECORATORS;

impl Generator<'_> {
    pub(super) fn function(&mut self, asynchronous: bool) {
        self.decorators();
        if asynchronous {
            self.word("async");
        }
        self.word("def");
        self.bind_name(NameSet::EMPTY);
        let type_parameters = self.heading(|g| g.type_parameters(0.2));
        let annotations = if type_parameters.is_some() { self.type_scope() } else { self.annotation_scope() };
        self.open_trailer("(");
        let parameters = self.within(self.room() / 2, |g| g.parameters(Some(annotations)));
        self.close(")");
        if self.feature_part("", Feature::Annotation, 0.3) {
            self.infix("->");
            self.heading(|g| g.inside(annotations, |g| g.expression(Slot::PLAIN)));
        }
        let (kind, can) = if asynchronous {
            (ScopeKind::Coroutine, Can::AWAIT | Can::ASYNC_COMPREHENSION | Can::ASYNC_STATEMENT)
        } else {
            (ScopeKind::Function, Can::YIELD_FROM)
        };
        let cx = Context::body(can | Can::YIELD | Can::RETURN | Can::COMPREHENSION_WALRUS);
        let header = Header { parameters, type_parameters: type_parameters.unwrap_or_default() };
        self.in_scope(kind, header, cx, |g| g.suite(0.2));
    }

    pub(super) fn class(&mut self) {
        self.decorators();
        self.word("class");
        self.bind_name(NameSet::EMPTY);
        let type_parameters = self.heading(|g| g.type_parameters(0.2));
        let cx = if type_parameters.is_some() { self.type_scope() } else { self.cx };
        self.heading(|g| g.inside(cx, Self::bases));
        let header = Header { type_parameters: type_parameters.unwrap_or_default(), ..Header::default() };
        self.in_scope(ScopeKind::Class, header, Context::body(Can::ALWAYS), |g| g.suite(0.2));
    }

    fn bases(&mut self) {
        let empty_parentheses = self.maybe(Feature::RedundantParentheses, 0.2);
        let most = if self.part("", 0.7) { 8 } else { 0 };
        let mut bases = List::new(0, most, 0.45).of(Family::Expression);
        let any = self.next(&mut bases);
        if any || empty_parentheses {
            self.open_trailer("(");
            self.arguments(&mut bases, any);
            self.close(")");
        }
    }

    /// Writes whole lines, and begins the one after them.
    fn decorators(&mut self) {
        let mut decorators = List::new(0, 4, self.odds(Feature::Decorator, 0.25)).step("decorator");
        while self.next(&mut decorators) {
            self.used.insert(Feature::Decorator);
            self.prefix("@");
            self.heading(Self::decorator);
            self.end_line();
            self.begin_line();
        }
    }

    fn decorator(&mut self) {
        if self.allows(Feature::Attribute) && self.maybe(Feature::MagicName, 0.25) {
            let name = *self.source.pick(DECORATORS);
            if name.contains('.') {
                self.used.insert(Feature::Attribute);
            }
            self.known_name(name);
        } else if self.since(9) {
            self.expression(Slot::NAMED);
        } else {
            // Python 3.8 takes only a dotted name and a call of one.
            self.dotted_name(0, NameSet::EMPTY);
            if self.maybe(Feature::Call, 0.4) {
                self.nodes += 1;
                self.call_trailer();
            }
        }
    }

    /// A name that is not in `avoid`, and at least `attributes` attributes of it.
    pub(in crate::valid) fn dotted_name(&mut self, attributes: usize, avoid: NameSet) {
        self.nodes += 2;
        self.load_name(avoid);
        let mut parts = List::new(attributes, 4, self.odds(Feature::Attribute, 0.25));
        while self.next(&mut parts) {
            self.used.insert(Feature::Attribute);
            self.nodes += 1;
            self.attribute_trailer();
        }
    }
}
