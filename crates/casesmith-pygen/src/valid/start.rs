//! The start symbols: a module, an expression, or one interactive statement.

use super::Generator;
use super::decide::{List, NEXT_TO_ALWAYS};
use super::expression::Slot;
use super::production::Family;
use crate::{Feature, Shape, Start};

/// A search that adds a statement to a finished module is to get more than a name for it.
const ROOM_PAST_THE_SIZE: u32 = 25;

impl Generator<'_> {
    /// `shape` is that of the node that was asked for, if any.
    pub(super) fn program(&mut self, start: Start, shape: Option<Shape>) {
        self.choose_line_ending();
        match (start, shape) {
            (Start::File, None | Some(Shape::Module)) => self.module(),
            (Start::Eval, None) => {
                self.expression(Slot::EVAL);
                if self.source.flip(0.3) {
                    self.end_line();
                }
            }
            (_, Some(Shape::Expression)) => {
                let cx = self.statement_expression_context();
                self.inside(cx, |g| g.expression(Slot::EVAL));
            }
            _ => self.statement(),
        }
    }

    fn module(&mut self) {
        self.file_header();
        if self.forced("comment-line") {
            self.comment();
            self.line_ending();
        }
        self.prologue();
        let mut statements = List::new(0, usize::MAX, NEXT_TO_ALWAYS).of(Family::Statement);
        // Even a size of 1 has room for one statement, and so for one token.
        if self.end > 0 {
            self.end = self.end.max(self.nodes + 1);
        }
        self.depth += 1;
        while self.next(&mut statements) {
            if self.room() == 0 {
                self.end = self.nodes + ROOM_PAST_THE_SIZE;
            }
            self.statement();
        }
        self.file_footer();
    }

    fn prologue(&mut self) {
        self.leading_docstring(0.1);
        let rate = if self.room() > 8 { 0.08 } else { 0.002 };
        let mut futures = List::new(0, 2, self.odds(Feature::FutureImport, rate)).weightless();
        while self.next(&mut futures) {
            self.begin_line();
            self.future_import();
            self.end_line();
        }
    }
}
