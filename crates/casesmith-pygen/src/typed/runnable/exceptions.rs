//! Exceptions and context managers. Code may raise only what an enclosing handler is known to catch.

use super::builder::{Builder, Cleanup};
use super::statements::PRINT_COST;
use super::types::{FAULTS, Fault, Faults, Type};
use crate::Feature;

impl Builder<'_> {
    pub(super) fn fault(&mut self) -> &'static Fault {
        let has_classes = self.has(Feature::Class);
        let weights: Vec<u32> =
            FAULTS.iter().map(|fault| u32::from(has_classes || fault.bit != Faults::OWN)).collect();
        &FAULTS[self.source.weighted(&weights)]
    }

    /// `raise`, under a condition.
    pub(super) fn raise(&mut self) -> Option<()> {
        let fault = self.one_of(&self.state.frame.caught.iter().collect::<Vec<_>>())?;
        let header = self.fill("if `bool`").text;
        let template = self.source.pick(&["raise $", "raise $(`int`)", "raise $(`str`) from None"]);
        let line = self.fill(&template.replace('$', fault.class)).text;
        self.suite(&header, |builder| builder.line(&line));
        Some(())
    }

    /// Writes code that may raise `faults`, inside a `try` if nothing catches them yet.
    pub(super) fn guarded(&mut self, faults: Faults, write: impl FnOnce(&mut Self)) {
        if self.state.frame.caught.covers(faults) {
            return write(self);
        }
        self.suite("try", |builder| builder.catching(faults, write));
        for fault in faults.iter() {
            self.suite(&format!("except {}", fault.class), |builder| {
                builder.note(&format!("'{}'", fault.class));
            });
        }
    }

    fn note(&mut self, what: &str) {
        if self.affords(PRINT_COST) {
            self.spend(PRINT_COST);
            self.line(&format!("print('caught', {what})"));
        }
    }

    fn with_cleanup(&mut self, cleanup: Cleanup, write: impl FnOnce(&mut Self)) {
        let outer = self.state.frame.cleanup;
        if outer != Cleanup::Running && cleanup != Cleanup::None {
            self.state.frame.cleanup = cleanup;
        }
        write(self);
        self.state.frame.cleanup = outer;
    }

    pub(super) fn try_statement(&mut self) -> Option<()> {
        let has_finally = self.source.flip(0.3);
        let faults: Vec<&Fault> =
            (0..self.source.between(usize::from(!has_finally), 2)).map(|_| self.fault()).collect();
        let handled = faults.iter().fold(Faults::NONE, |set, fault| set | fault.bit);
        self.with_cleanup(if has_finally { Cleanup::Pending } else { Cleanup::None }, |builder| {
            builder.suite("try", |builder| builder.catching(handled, |builder| builder.statements(0.6)));
            if faults.len() == 2 && builder.source.flip(0.4) {
                let classes = format!("{}, {}", faults[0].class, faults[1].base);
                if builder.maybe(Feature::BareExceptTuple, 0.5) {
                    builder.suite(&format!("except {classes}"), Self::block);
                } else {
                    builder.handler(&format!("({classes})"), Faults::NONE);
                }
            } else {
                for fault in &faults {
                    let class = if builder.source.flip(0.3) { fault.base } else { fault.class };
                    builder.handler(class, if class == fault.class { fault.bit } else { Faults::NONE });
                }
            }
            builder.else_block(if faults.is_empty() { 0.0 } else { 0.25 });
        });
        if has_finally {
            self.with_cleanup(Cleanup::Running, |builder| builder.suite("finally", Self::block));
        }
        Some(())
    }

    /// An `except` clause. `exactly` is the one fault that it catches, if there is only one.
    fn handler(&mut self, classes: &str, exactly: Faults) {
        let name = self.fresh("error");
        self.suite(&format!("except {classes} as {name}"), |builder| {
            // A message's wording differs between interpreters; the class does not.
            builder.note(&format!("type({name}).__name__"));
            builder.block();
            let outer = builder.state.frame.caught;
            if let Some(fault) = outer.iter().next()
                && builder.maybe(Feature::Raise, 0.4)
            {
                let again = exactly != Faults::NONE && outer.covers(exactly);
                let line =
                    if again { "raise".to_owned() } else { format!("raise {}() from {name}", fault.class) };
                let header = builder.fill("if `bool`").text;
                builder.suite(&header, |builder| builder.line(&line));
            }
        });
    }

    /// `except*`. Nothing else is raised inside it, since that would leave as a group that nobody catches.
    pub(super) fn exception_group(&mut self) -> Option<()> {
        if !self.affords(50) {
            return None;
        }
        self.spend(50);
        let caught = std::mem::take(&mut self.state.frame.caught);
        let (first, second) = (self.fault().class, self.fault().class);
        self.suite("try", |builder| {
            builder.block();
            let line =
                builder.fill(&format!("raise ExceptionGroup('group', [{first}(`int`), {second}()])")).text;
            let header = builder.fill("if `int` % 4 != 3").text;
            builder.suite(&header, |builder| builder.line(&line));
        });
        for class in [first, second] {
            let name = self.fresh("group");
            self.with_cleanup(Cleanup::Running, |builder| {
                builder.suite(&format!("except* {class} as {name}"), |builder| {
                    builder.note(&format!("len({name}.exceptions)"));
                    builder.block();
                });
            });
        }
        self.state.frame.caught = caught;
        Some(())
    }

    pub(super) fn with_statement(&mut self) -> Option<()> {
        if !self.affords(40) {
            return None;
        }
        self.scoped(|builder| {
            let mut swallowed = Faults::NONE;
            let items: Vec<String> =
                (0..builder.source.between(1, 2)).map(|_| builder.with_item(&mut swallowed)).collect();
            let items = items.join(", ");
            let parenthesized = builder.maybe(Feature::ParenthesizedWith, 0.3);
            let header = if parenthesized { format!("with ({items})") } else { format!("with {items}") };
            builder.with_cleanup(Cleanup::Pending, |builder| {
                builder.suite(&header, |builder| builder.catching(swallowed, Self::block));
            });
        });
        Some(())
    }

    /// One context manager. If one before it swallows a fault, its arguments still may not raise that.
    fn with_item(&mut self, swallowed: &mut Faults) -> String {
        let manager = if !self.affords(PRINT_COST * 2) {
            None
        } else if self.maybe_all(&[Feature::Class, Feature::Def], 0.4) {
            *swallowed = *swallowed | Faults::OWN;
            Some("Scope(`int`)")
        } else {
            self.maybe_all(&[Feature::Yield, Feature::Def, Feature::Decorator, Feature::Try], 0.5)
                .then_some("managed(`int`)")
        };
        let Some(template) = manager else {
            let fault = self.fault();
            *swallowed = *swallowed | fault.bit;
            self.spend(20);
            return format!("contextlib.suppress({})", fault.class);
        };
        self.spend(PRINT_COST * 2);
        let manager = self.fill(template).text;
        format!("{manager} as {}", self.bind(Type::Int))
    }

    pub(super) fn async_with(&mut self) -> Option<()> {
        (self.can_await() && self.affords(PRINT_COST + 60)).then(|| {
            self.spend(PRINT_COST + 60);
            let manager = self.fill("Gate(`int`)").text;
            self.scoped(|builder| {
                let header = format!("async with {manager} as {}", builder.bind(Type::Int));
                builder.with_cleanup(Cleanup::Pending, |builder| builder.suite(&header, Self::block));
            });
        })
    }
}
