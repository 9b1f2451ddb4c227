//! `match` statements, with patterns that suit the subject's type.

use casesmith_choice::Label;

use super::builder::{Access, Builder};
use super::types::Type;
use crate::Feature;

const CASE: Label = Label::new("runnable case");

impl Builder<'_> {
    pub(super) fn match_statement(&mut self) -> Option<()> {
        let kind =
            self.any_type(|kind| !matches!(kind, Type::Set(_) | Type::Callable | Type::Float | Type::Bytes));
        let mut subject = self.value(kind).text;
        // Under `exec`, CPython 3.10 makes no `__annotations__` for a module whose only ones are inside a `match`.
        if self.state.frame.level == 0 {
            subject = self.declare_as(kind, &subject, Access::ReadOnly);
        }
        self.suite(&format!("match {subject}"), |builder| {
            for more in [0.97, 0.6, 0.4] {
                if !builder.source.flip(more) {
                    break;
                }
                builder.spend(10);
                builder.source.open(CASE);
                builder.scoped(|builder| {
                    // A pattern that always matches may only come last, unless it has a guard.
                    let (pattern, guarded) = match builder.refutable_pattern(kind) {
                        Some(pattern) => (pattern, builder.maybe(Feature::Guard, 0.25)),
                        None if builder.maybe(Feature::Guard, 1.0) => (builder.bind(kind), true),
                        None => return,
                    };
                    let guard = if guarded { builder.fill(" if `bool`").text } else { String::new() };
                    builder.suite(&format!("case {pattern}{guard}"), Self::block);
                });
                builder.source.close();
            }
            builder.scoped(|builder| {
                let pattern = if builder.source.flip(0.3) { builder.bind(kind) } else { "_".to_owned() };
                builder.suite(&format!("case {pattern}"), Self::block);
            });
        });
        Some(())
    }

    fn pattern(&mut self, kind: Type) -> String {
        match self.source.weighted(&[1, 3, 2]) {
            0 => None,
            1 => Some(self.bind(kind)),
            _ => self.refutable_pattern(kind),
        }
        .unwrap_or_else(|| "_".to_owned())
    }

    fn refutable_pattern(&mut self, kind: Type) -> Option<String> {
        self.nodes += 2;
        let pattern = match kind {
            Type::Int | Type::Str if self.maybe(Feature::ClassPattern, 0.1) => {
                format!("{}({})", kind.name(), self.bind(kind))
            }
            Type::Int | Type::Str if self.maybe(Feature::OrPattern, 0.4) => {
                format!("{} | {}", self.literal(kind).text, self.literal(kind).text)
            }
            Type::Bool | Type::Int | Type::Str => self.literal(kind).text,
            Type::Optional(&inner) if self.source.flip(0.5) => return self.refutable_pattern(inner),
            Type::Optional(_) => return Some("None".to_owned()),
            Type::List(&item) if self.maybe(Feature::SequencePattern, 1.0) => self.sequence_pattern(item),
            Type::Pair(&second) if self.maybe(Feature::SequencePattern, 1.0) => {
                format!("({}, {})", self.pattern(Type::Int), self.pattern(second))
            }
            Type::Dict(&key, &value) if self.maybe(Feature::MappingPattern, 1.0) => {
                let item = format!("{}: {}", self.literal(key).text, self.pattern(value));
                if self.source.flip(0.4) {
                    format!("{{{item}, **{}}}", self.bind(kind))
                } else {
                    format!("{{{item}}}")
                }
            }
            Type::Object(class) if self.maybe(Feature::ClassPattern, 1.0) => self.class_pattern(class),
            _ => return None,
        };
        Some(if self.maybe(Feature::AsPattern, 0.15) {
            format!("({pattern} as {})", self.bind(kind))
        } else {
            pattern
        })
    }

    fn sequence_pattern(&mut self, item: Type) -> String {
        let mut items: Vec<String> = (0..self.source.below(3)).map(|_| self.pattern(item)).collect();
        if self.source.flip(0.6) {
            let rest = if self.source.flip(0.7) { self.bind(item.list()) } else { "_".to_owned() };
            items.insert(self.source.below(items.len() + 1), format!("*{rest}"));
        }
        format!("[{}]", items.join(", "))
    }

    fn class_pattern(&mut self, class: usize) -> String {
        let class = self.subclass(class);
        let class = self.state.classes[class].clone();
        let positional = self.source.below(class.fields.len() + 1);
        let mut arguments = Vec::new();
        for (index, (name, kind)) in class.fields.iter().enumerate() {
            if index < positional {
                arguments.push(self.pattern(*kind));
            } else if self.source.flip(0.5) {
                arguments.push(format!("{name}={}", self.pattern(*kind)));
            }
        }
        format!("{}({})", class.name, arguments.join(", "))
    }
}
