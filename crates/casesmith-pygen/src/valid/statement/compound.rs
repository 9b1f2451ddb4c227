//! `if`, loops, `with` and `try`.

use crate::Feature;
use crate::valid::Generator;
use crate::valid::context::{Can, MAX_BLOCKS, TRY_BLOCKS};
use crate::valid::decide::List;
use crate::valid::expression::{Slot, Target};
use crate::valid::name::NameSet;

impl Generator<'_> {
    pub(super) fn if_(&mut self) {
        let mut branches = List::new(1, 30, 0.25);
        while self.next(&mut branches) {
            if branches.count > 1 {
                self.nodes += 1;
                self.begin_line();
            }
            self.word(if branches.count == 1 { "if" } else { "elif" });
            self.heading(Self::condition);
            self.suite(0.0);
        }
        self.else_clause(0.45);
    }

    fn else_clause(&mut self, probability: f64) {
        if self.part("else", probability) {
            self.clause("else");
        }
    }

    fn clause(&mut self, keyword: &str) {
        self.begin_line();
        self.word(keyword);
        self.suite(0.0);
    }

    pub(super) fn while_(&mut self) {
        self.word("while");
        self.heading(|g| g.inside(g.cx.in_blocks(1), |g| g.expression(Slot::NAMED)));
        self.loop_body();
    }

    pub(super) fn for_(&mut self, asynchronous: bool) {
        if asynchronous {
            self.word("async");
        }
        self.word("for");
        self.heading(|g| g.share(2, |g| g.target(Target::LIST)));
        self.word("in");
        self.heading(|g| g.expression(Slot::LIST.starred_if(g.since(9))));
        self.loop_body();
    }

    fn loop_body(&mut self) {
        let cx = self.cx.with(Can::BREAK).in_blocks(1);
        self.within(self.room() * 2 / 3, |g| g.inside(cx, |g| g.suite(0.0)));
        self.else_clause(0.35);
    }

    pub(super) fn with(&mut self, asynchronous: bool) {
        if asynchronous {
            self.word("async");
        }
        self.word("with");
        let outer = self.cx;
        let wrapped = self.maybe(Feature::ParenthesizedWith, 0.3);
        self.heading(|g| {
            g.parenthesized(wrapped, |g| {
                let mut items = List::new(1, 6, 0.35);
                while g.next_after_comma(&mut items) {
                    g.with_item();
                    if g.cx.blocks >= MAX_BLOCKS {
                        items.stop();
                    }
                }
                if wrapped {
                    g.trailing_comma(items.count);
                }
            });
        });
        self.suite(0.0);
        self.cx = outer;
    }

    /// Leaves the context inside the item's block.
    fn with_item(&mut self) {
        self.nodes += 1;
        let mut named = self.source.flip(0.55);
        self.last_tuple_length = 0;
        self.within(self.room() * 3 / 4 + 1, |g| g.expression(Slot::PLAIN));
        // From 3.9, `with (a, b):` has two items and so two blocks, where `with (a, b) as c:` has one.
        let as_items = self.last_tuple_length.max(1);
        named |= self.cx.blocks + as_items > MAX_BLOCKS;
        self.cx.blocks += if named { 1 } else { as_items };
        if named {
            self.word("as");
            self.target(Target::ITEM);
        }
    }

    pub(super) fn try_(&mut self, star: bool) {
        let outer = self.cx.without(Can::LAZY_IMPORT);
        self.word("try");
        self.share(3, |g| g.inside(outer.in_blocks(2), |g| g.suite(0.0)));
        let handled = star || self.forced("except") || !self.aims_at("finally") && !self.source.flip(0.2);
        if handled {
            let has_else = self.part("", 0.35);
            // Before 3.13 the compiler reads `else` ahead of the handlers, so a name that it uses would come
            // before its declaration in one of them.
            let ruled_out = Can::DECLARE.when(has_else) | (Can::BREAK | Can::RETURN).when(star);
            self.share(2, |g| g.inside(outer.without(ruled_out).in_blocks(TRY_BLOCKS), |g| g.handlers(star)));
            if has_else {
                self.inside(outer.in_blocks(2), |g| g.clause("else"));
            }
        }
        if self.part("finally", 0.35) || !handled {
            self.inside(outer.in_blocks(TRY_BLOCKS), |g| g.clause("finally"));
        }
    }

    fn handlers(&mut self, star: bool) {
        let mut handlers = List::new(1, 6, 0.3);
        while self.next(&mut handlers) {
            self.nodes += 1;
            self.begin_line();
            self.word("except");
            if star {
                self.suffix("*");
            }
            if star || self.source.flip(0.8) {
                self.within(self.swarm.line_room, Self::handler_type);
            } else {
                // A bare `except` comes last.
                handlers.stop();
            }
            self.suite(0.0);
        }
    }

    fn handler_type(&mut self) {
        if self.allows(Feature::Tuple) && self.maybe(Feature::BareExceptTuple, 0.25) {
            self.used.insert(Feature::Tuple);
            self.nodes += 2;
            let mut types = List::new(1, 6, 0.6).weightless();
            while self.next_after_comma(&mut types) {
                self.expression(Slot::PLAIN);
            }
            return self.tuple_comma(types.count);
        }
        self.expression(Slot::PLAIN);
        if self.source.flip(0.4) {
            self.word("as");
            self.bind_name(NameSet::EMPTY);
        }
    }
}
