//! What can be assigned to or deleted.

use crate::Feature as F;
use crate::valid::Generator;
use crate::valid::context::Can;
use crate::valid::decide::{List, alt};
use crate::valid::name::NameSet;
use crate::valid::production::{Family, Production, rule};
use crate::valid::scope::ScopeKind;

/// What a position takes as a target.
#[derive(Clone, Copy)]
pub(in crate::valid) struct Target {
    unpacks: bool,
    stars: bool,
    bare_tuple: bool,
}

impl Target {
    /// Before `=`, or after `for`.
    pub const LIST: Self = Self { unpacks: true, stars: true, bare_tuple: true };
    /// After `as`.
    pub const ITEM: Self = Self { bare_tuple: false, ..Self::LIST };
    pub const DELETED: Self = Self { stars: false, ..Self::ITEM };
    /// Before `+=`.
    pub const SINGLE: Self = Self { unpacks: false, ..Self::DELETED };

    const fn nested(self) -> Self {
        Self { bare_tuple: false, ..self }
    }
}

#[rustfmt::skip]
pub(in crate::valid) static TARGETS: &[Production<Target>] = &[
    (rule("", 60, 0), |g, _| g.name_target()),
    (rule("", 8, 2).uses(&[F::Attribute]), |g, _| g.attribute()),
    (rule("", 7, 2).uses(&[F::Subscript]), |g, _| g.subscript()),
    (rule("", 12, 2).uses(&[F::Tuple]).needs(Can::UNPACK), |g, target| g.unpacking(target, true)),
    (rule("", 5, 2).uses(&[F::List]).needs(Can::UNPACK), |g, target| g.unpacking(target, false)),
    (rule("", 5, 1).uses(&[F::RedundantParentheses]), |g, target| g.grouped_target(target)),
    (rule("", 4, 2).uses(&[F::MagicName, F::Attribute]).needs(Can::KNOWN_NAME), |g, _| g.own_attribute()),
];

#[derive(Clone, Copy)]
enum Trailer {
    None,
    Attribute,
    Subscript,
    Call,
}

impl Generator<'_> {
    pub(in crate::valid) fn target(&mut self, target: Target) {
        let cx = self.cx.without(Can::UNPACK).with(Can::UNPACK.when(target.unpacks));
        self.inside(cx, |g| g.produce(Family::Target, TARGETS, |g, (_, build)| build(g, target)));
    }

    fn name_target(&mut self) {
        self.nodes += 1;
        self.bind_name(NameSet::EMPTY);
    }

    fn grouped_target(&mut self, target: Target) {
        self.nodes -= 1;
        self.parenthesized(true, |g| g.target(target.nested()));
    }

    fn unpacking(&mut self, target: Target, tuple: bool) {
        self.nodes += 1;
        let omit = self.maybe(F::OmittedParentheses, 0.7);
        // The compiler takes at most 255 targets before a starred one.
        let mut elements = List::new(0, 200, 0.65).of(Family::Target).weightless();
        let mut more = self.next(&mut elements);
        let bare = tuple && omit && more && target.bare_tuple;
        if !bare {
            self.open(if tuple { "(" } else { "[" });
        }
        let mut may_star = target.stars;
        while more {
            if may_star && self.maybe(F::Starred, 0.2) {
                may_star = false;
                self.nodes += 2;
                self.prefix("*");
            }
            self.target(target.nested());
            more = self.next_after_comma(&mut elements);
        }
        if tuple {
            self.tuple_comma(elements.count);
        } else {
            self.trailing_comma(elements.count);
        }
        if !bare {
            self.close(if tuple { ")" } else { "]" });
        }
    }

    /// The target of an annotated assignment. From 3.9 the parser refuses `(a).b: c`, so unless all of it is
    /// in parentheses, it starts with a name.
    pub(in crate::valid) fn annotated_target(&mut self) {
        if self.maybe(F::RedundantParentheses, 0.15) {
            // `(a): b` does not bind `a`.
            let bound = self.scope.bound;
            self.parenthesized(true, |g| g.target(Target::SINGLE));
            self.scope.bound = bound;
            return;
        }
        self.nodes += 2;
        let trailers = [
            alt(Trailer::None, 12),
            alt(Trailer::Attribute, 3).needs(F::Attribute),
            alt(Trailer::Subscript, 2).needs(F::Subscript),
            alt(Trailer::Call, 1).needs(F::Call).when(self.allows(F::Attribute)),
        ];
        let trailer = self.choose(trailers);
        if matches!(trailer, Trailer::None) {
            let declared = self.scope.globals | self.scope.nonlocals;
            self.bind_name(if self.scope.kind == ScopeKind::Module { NameSet::EMPTY } else { declared });
            return;
        }
        self.nodes += 1;
        self.load_name(NameSet::EMPTY);
        match trailer {
            Trailer::Subscript => self.subscript_trailer(),
            Trailer::Call => {
                self.used.insert(F::Attribute);
                self.call_trailer();
                self.attribute_trailer();
            }
            Trailer::None | Trailer::Attribute => self.attribute_trailer(),
        }
    }
}
