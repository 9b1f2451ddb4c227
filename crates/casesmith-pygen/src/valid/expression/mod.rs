//! Expressions: the table, and where parentheses are needed.

mod comprehension;
mod display;
mod idiom;
mod operator;
mod primary;
mod target;

pub(super) use target::{TARGETS, Target};

use self::comprehension::Comprehension;
use super::Generator;
use super::context::Can;
use super::literal::StringKind;
use super::name::NameSet;
use super::production::{Family, Production, rule};
use crate::Feature as F;
use crate::precedence::Precedence;

/// Whether a tuple can do without parentheses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BareTuple {
    No,
    Unstarred,
    Yes,
}

/// What a position takes without parentheses. Anything else is put in them.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    precedence: Precedence,
    tuple: BareTuple,
    walrus: bool,
    yields: bool,
}

impl Slot {
    /// The grammar's `expression`.
    pub const PLAIN: Self = Self::at(Precedence::Conditional);
    /// `named_expression`, as after `if`.
    pub const NAMED: Self = Self { walrus: true, ..Self::PLAIN };
    /// `expressions`.
    pub const EVAL: Self = Self { tuple: BareTuple::Unstarred, ..Self::PLAIN };
    /// `star_expressions`, as after `return`.
    pub const LIST: Self = Self { tuple: BareTuple::Yes, ..Self::PLAIN };
    /// What stands after `=`.
    pub const VALUE: Self = Self { yields: true, ..Self::LIST };
    /// What stands after `match`.
    pub const SUBJECT: Self = Self { walrus: true, ..Self::LIST };

    pub const fn at(precedence: Precedence) -> Self {
        Self { precedence, tuple: BareTuple::No, walrus: false, yields: false }
    }

    /// This slot, where a bare tuple has starred elements only if `legal`.
    pub const fn starred_if(self, legal: bool) -> Self {
        if legal { self } else { Self { tuple: BareTuple::Unstarred, ..self } }
    }

    pub const fn walrus_if(self, legal: bool) -> Self {
        Self { walrus: legal, ..self }
    }
}

#[rustfmt::skip]
pub(super) static EXPRESSIONS: &[Production<Slot>] = &[
    (rule("name", 70, 0), |g, _| g.variable()),
    (rule("integer", 18, 0), |g, _| g.integer()),
    (rule("constant", 6, 0), |g, _| g.singleton()),
    (rule("ellipsis", 2, 0), |g, _| g.infix("...")),
    (rule("string", 18, 0).uses(&[F::String]).needs(Can::STRING), |g, _| g.strings(StringKind::Text, true)),
    (rule("bytes", 3, 0).uses(&[F::Bytes]).needs(Can::STRING), |g, _| g.strings(StringKind::Bytes, false)),
    (rule("float", 4, 0).uses(&[F::Float]), |g, _| g.float()),
    (rule("imaginary", 2, 0).uses(&[F::Imaginary]), |g, _| g.imaginary()),
    (rule("tuple", 14, 2).uses(&[F::Tuple]), |g, slot| g.tuple(slot)),
    (rule("list", 8, 2).uses(&[F::List]), |g, _| g.list()),
    (rule("dict", 8, 3).uses(&[F::Dict]), |g, _| g.dict()),
    (rule("set", 5, 3).uses(&[F::Set]), |g, _| g.set()),
    (rule("group", 22, 1).uses(&[F::RedundantParentheses]), |g, _| g.group()),
    (rule("unary", 12, 3).uses(&[F::UnaryOperator]), |g, slot| g.unary(slot)),
    (rule("attribute", 12, 3).uses(&[F::Attribute]), |g, _| g.attribute()),
    (rule("call", 22, 3).uses(&[F::Call]), |g, _| g.call()),
    (rule("binary", 26, 4).uses(&[F::BinaryOperator]), |g, slot| g.binary(slot)),
    (rule("comparison", 20, 4).uses(&[F::Comparison]), |g, slot| g.comparison(slot)),
    (rule("boolean", 10, 4).uses(&[F::BooleanOperator]), |g, slot| g.boolean(slot)),
    (rule("subscript", 14, 4).uses(&[F::Subscript]), |g, _| g.subscript()),
    (rule("conditional", 8, 4).uses(&[F::Conditional]), |g, slot| g.conditional(slot)),
    (rule("lambda", 8, 3).uses(&[F::Lambda]).needs(Can::NESTED_SCOPE), |g, slot| g.lambda(slot)),
    (rule("walrus", 7, 3).uses(&[F::Walrus]).needs(Can::WALRUS), |g, slot| g.walrus(slot)),
    (rule("await", 36, 2).uses(&[F::Await]).needs(Can::AWAIT), |g, slot| g.await_(slot)),
    (rule("yield", 12, 1).uses(&[F::Yield]).needs(Can::YIELD), |g, slot| g.yield_(slot, false)),
    (rule("yield-from", 22, 2).uses(&[F::Yield]).needs(Can::YIELD_FROM), |g, slot| g.yield_(slot, true)),
    (rule("f-string", 12, 2).uses(&[F::FString]).needs(Can::STRING), |g, _| g.strings(StringKind::Formatted, true)),
    (rule("t-string", 7, 2).uses(&[F::TString]).needs(Can::STRING), |g, _| g.strings(StringKind::Template, false)),
    (rule("list-comprehension", 5, 4).uses(&[F::Comprehension]).needs(Can::COMPREHENSION), |g, _| g.comprehension(Comprehension::List)),
    (rule("set-comprehension", 4, 4).uses(&[F::Comprehension]).needs(Can::COMPREHENSION), |g, _| g.comprehension(Comprehension::Set)),
    (rule("dict-comprehension", 4, 4).uses(&[F::Comprehension]).needs(Can::COMPREHENSION), |g, _| g.comprehension(Comprehension::Dict)),
    (rule("generator", 5, 4).uses(&[F::Generator]).needs(Can::NESTED_SCOPE), |g, _| g.comprehension(Comprehension::Generator)),
    (rule("", 7, 3).uses(&[F::MagicName, F::Call]).needs(Can::KNOWN_NAME), |g, _| g.builtin_call()),
    (rule("", 40, 2).uses(&[F::MagicName]).needs(Can::KNOWN_NAME.and(Can::IMPORTED)), |g, _| g.imported_member()),
    (rule("", 3, 4).uses(&[F::MagicName, F::String, F::Attribute, F::Call]).needs(Can::STRING), |g, _| g.string_method()),
    (rule("", 2, 4).uses(&[F::String, F::BinaryOperator]).needs(Can::STRING), |g, slot| g.percent_format(slot)),
    (rule("", 4, 8).uses(&[F::Attribute, F::Call]), |g, _| g.method_chain()),
    (rule("", 5, 3).uses(&[F::MagicName, F::Attribute]).needs(Can::KNOWN_NAME), |g, _| g.own_attribute()),
];

impl Generator<'_> {
    pub(super) fn expression(&mut self, slot: Slot) {
        self.produce(Family::Expression, EXPRESSIONS, |g, (_, build)| build(g, slot));
    }

    /// An expression that binds at least as tightly as `precedence`, with one of `parts` shares of the room.
    pub(super) fn operand(&mut self, precedence: Precedence, parts: u32) {
        self.share(parts, |g| g.expression(Slot::at(precedence)));
    }

    fn variable(&mut self) {
        self.nodes += 1;
        self.load_name(NameSet::EMPTY);
    }

    pub(super) fn singleton(&mut self) {
        let word = *self.source.pick(&["None", "True", "False"]);
        self.word(word);
    }

    fn group(&mut self) {
        self.nodes -= 1;
        self.parenthesized(true, |g| {
            if g.forced("line-break") {
                g.used.insert(F::BracketNewline);
                g.break_line();
            }
            g.expression(Slot::NAMED);
        });
    }
}
