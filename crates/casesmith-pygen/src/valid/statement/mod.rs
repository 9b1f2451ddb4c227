//! Statements: the table, lines and blocks.

mod compound;
mod definition;
mod import;
mod signature;
mod simple;

use casesmith_choice::Label;

use super::Generator;
use super::context::Can;
use super::decide::List;
use super::production::{Family, Production, rule};
use crate::Feature as F;

const SUITE: Label = Label::new("suite");

const BLOCK: Can = Can::COMPOUND.and(Can::BLOCK);
const ASYNC_BLOCK: Can = BLOCK.and(Can::ASYNC_STATEMENT);
const TRY: Can = Can::COMPOUND.and(Can::TRY);

#[rustfmt::skip]
pub(super) static STATEMENTS: &[Production<()>] = &[
    (rule("expr", 40, 0), |g, ()| g.expression_statement()),
    (rule("pass", 8, 0), |g, ()| g.word("pass")),
    (rule("break", 26, 0).uses(&[F::Break]).needs(Can::BREAK), |g, ()| g.word("break")),
    (rule("continue", 24, 0).uses(&[F::Continue]).needs(Can::BREAK), |g, ()| g.word("continue")),
    (rule("return", 24, 0).uses(&[F::Return]).needs(Can::RETURN), |g, ()| g.return_()),
    (rule("assign", 26, 3).uses(&[F::Assign]), |g, ()| g.assign()),
    (rule("aug", 8, 3).uses(&[F::AugmentedAssign]), |g, ()| g.augmented_assign()),
    (rule("ann", 10, 3).uses(&[F::AnnotatedAssign]), |g, ()| g.annotated_assign()),
    (rule("del", 5, 2).uses(&[F::Del]), |g, ()| g.del()),
    (rule("raise", 4, 1).uses(&[F::Raise]), |g, ()| g.raise()),
    (rule("assert", 6, 2).uses(&[F::Assert]), |g, ()| g.assert()),
    (rule("import", 4, 1).uses(&[F::Import]).early(), |g, ()| g.import()),
    (rule("from", 6, 1).uses(&[F::FromImport]).early(), |g, ()| g.import_from(false)),
    (rule("global", 4, 1).uses(&[F::Global]).needs(Can::DECLARE), |g, ()| g.global()),
    (rule("nonlocal", 45, 1).uses(&[F::Nonlocal]).needs(Can::DECLARE.and(Can::NONLOCAL)), |g, ()| g.nonlocal()),
    (rule("docstring", 3, 1).uses(&[F::Docstring, F::String]), |g, ()| g.docstring()),
    (rule("type", 6, 3).uses(&[F::TypeAlias]), |g, ()| g.type_alias()),
    (rule("lazy-import", 3, 1).uses(&[F::LazyImport, F::Import]).needs(Can::LAZY_IMPORT), |g, ()| g.lazy_import()),
    (rule("lazy-from", 3, 1).uses(&[F::LazyImport, F::FromImport]).needs(Can::LAZY_IMPORT), |g, ()| g.import_from(true)),
    (rule("name-list", 1, 4).uses(&[F::Assign, F::MagicName, F::List, F::String]), |g, ()| g.name_list()),
    (rule("", 4, 0), |g, ()| g.stub()),
    (rule("if", 14, 6).uses(&[F::If]).needs(Can::COMPOUND), |g, ()| g.if_()),
    (rule("while", 8, 6).uses(&[F::While]).needs(BLOCK), |g, ()| g.while_()),
    (rule("for", 9, 8).uses(&[F::For]).needs(BLOCK), |g, ()| g.for_(false)),
    (rule("with", 10, 6).uses(&[F::With]).needs(BLOCK), |g, ()| g.with(false)),
    (rule("try", 9, 8).uses(&[F::Try]).needs(TRY), |g, ()| g.try_(false)),
    (rule("def", 20, 6).uses(&[F::Def]).needs(Can::COMPOUND), |g, ()| g.function(false)),
    (rule("class", 12, 6).uses(&[F::Class]).needs(Can::COMPOUND), |g, ()| g.class()),
    (rule("async-def", 20, 6).uses(&[F::Def, F::Async]).needs(Can::COMPOUND), |g, ()| g.function(true)),
    (rule("async-for", 55, 2).uses(&[F::For, F::Async]).needs(ASYNC_BLOCK), |g, ()| g.for_(true)),
    (rule("async-with", 55, 2).uses(&[F::With, F::Async]).needs(ASYNC_BLOCK), |g, ()| g.with(true)),
    (rule("try*", 5, 8).uses(&[F::Try, F::ExceptStar]).needs(TRY), |g, ()| g.try_(true)),
    (rule("match", 15, 8).uses(&[F::Match]).needs(Can::COMPOUND), |g, ()| g.match_()),
];

impl Generator<'_> {
    /// A compound statement, or a line of simple ones.
    pub(super) fn statement(&mut self) {
        // A statement that is the whole program gets all the room.
        let whole = self.depth == 0;
        let room = if whole { u32::MAX } else { self.swarm.block_room };
        self.within(room, |g| {
            g.produce(Family::Statement, STATEMENTS, |g, (rule, build)| {
                g.begin_line();
                if rule.is_compound() {
                    return build(g, ());
                }
                g.within(if whole { room } else { g.swarm.line_room }, |g| build(g, ()));
                if whole && g.one_node && !g.aims_at("semicolon") {
                    g.end_line();
                } else {
                    g.rest_of_line();
                }
            });
        });
    }

    fn simple_statement(&mut self) {
        self.inside(self.cx.without(Can::COMPOUND), |g| {
            g.within(g.swarm.line_room, |g| {
                g.produce(Family::Statement, STATEMENTS, |g, (_, build)| build(g, ()));
            });
        });
    }

    /// What follows a simple statement: perhaps more, after semicolons, and the end of the line.
    fn rest_of_line(&mut self) {
        let mut others = List::new(0, 5, self.odds(F::Semicolon, 0.15)).step("semicolon");
        while self.next(&mut others) {
            self.used.insert(F::Semicolon);
            self.suffix(";");
            self.simple_statement();
        }
        if self.maybe(F::Semicolon, 0.08) {
            self.suffix(";");
        }
        self.end_line();
    }

    /// A colon and a body. `docstring` is how likely the body is to start with one.
    pub(super) fn suite(&mut self, docstring: f64) {
        self.source.open(SUITE);
        self.suffix(":");
        let rate = if self.chain.is_some() { 0.001 } else { 0.25 };
        if self.forced("one-line") || !self.forced("block") && self.maybe(F::OneLineSuite, rate) {
            self.used.insert(F::OneLineSuite);
            self.simple_statement();
            self.rest_of_line();
        } else {
            self.end_line();
            self.indented(|g| {
                let documented = docstring > 0.0 && g.leading_docstring(docstring);
                let mut body = List::new(usize::from(!documented), usize::MAX, 0.6).of(Family::Statement);
                while g.next(&mut body) {
                    g.statement();
                }
            });
        }
        self.source.close();
    }

    /// Gives `build` the room of a compound statement's first line.
    pub(super) fn heading<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        self.within(self.swarm.line_room.min(self.room() / 2), build)
    }
}
