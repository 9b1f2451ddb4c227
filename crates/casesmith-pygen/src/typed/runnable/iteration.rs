//! What loops run over, and comprehensions. The size of an iterable is the most items that it gives.

use super::builder::Builder;
use super::functions::Flavour;
use super::types::{ITEMS, MAX_ITEMS, Type};
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;

/// Iterables other than lists: the item, the template, and the most items. None of them is a view of a
/// container, so a loop's body may change any container.
const ITERABLES: &[(Type, &str, u32)] = &[
    (Type::Int, "range(`int:small`)", 5),
    (Type::Int, "range(`int:positive`)", 9),
    (Type::Int, "range(`int:small`, `int:index`, -1)", 8),
    (Type::Int, "reversed(range(`int:small`))", 5),
    (Type::Int, "(`int`, `int`)", 2),
    (Type::Int, "`bytes`[:4]", 4),
    (Type::Str, "`str`[:4]", 4),
    (Type::Str, "(`str`, `str`, `str`)", 3),
    (Type::Pair(&Type::Str), "enumerate(`str`[:4])", 4),
    (Type::Pair(&Type::Str), "zip(range(`int:small`), `str`)", 5),
];

/// What a `for` clause needs: `target in iterable`.
pub(super) struct Iteration {
    pub(super) item: Type,
    pub(super) iterable: Code,
    pub(super) is_async: bool,
}

impl Iteration {
    pub(super) fn keyword(&self) -> &'static str {
        if self.is_async { "async for" } else { "for" }
    }
}

impl Builder<'_> {
    /// Something to loop over. It is asynchronous only if `may_await`.
    pub(super) fn iteration(&mut self, may_await: bool) -> Iteration {
        if may_await && self.affords(200) && self.source.flip(0.5) {
            let own = self.call_where(|function| matches!(function.flavour, Flavour::AsyncGenerator(_)));
            if let Some((iterable, Flavour::AsyncGenerator(item))) =
                own.map(|(code, callee)| (code, callee.flavour))
            {
                return Iteration { item, iterable, is_async: true };
            }
            self.spend(200);
            let iterable = Code { size: 5, ..self.fill("ticks(`int:small`)") };
            return Iteration { item: Type::Int, iterable, is_async: true };
        }
        let item = ITEMS[self.source.weighted(&[10, 4, 1, 1, 2])];
        Iteration { item, iterable: self.iterable(item), is_async: false }
    }

    fn iterable(&mut self, item: Type) -> Code {
        let code = match self.source.weighted(&[3, 3, 3]) {
            0 => {
                let fitting: Vec<_> = ITERABLES.iter().filter(|entry| entry.0 == item).collect();
                self.one_of(&fitting).map(|&(_, template, size)| Code { size, ..self.fill(template) })
            }
            1 => None,
            _ => self.call_where(|function| function.flavour == Flavour::Generator(item)).map(
                |(code, callee)| {
                    // The loop might stop early, and then only the collector would close the generator.
                    if callee.needs_closing {
                        Code::primary(format!("list({})", code.text), code.size)
                    } else {
                        code
                    }
                },
            ),
        };
        code.unwrap_or_else(|| self.value(item.list()))
    }

    /// An iterable of at most [`MAX_ITEMS`] items that is consumed where it stands, once.
    pub(super) fn lazy_iterable(&mut self, item: Type) -> Code {
        if self.affords(40) && self.depth < 4 && self.maybe(Feature::Generator, 0.5) {
            let (text, size) = self.clauses(false, |builder| builder.item(item).text);
            // This precedence marks a generator expression, whose parentheses can serve as a call's.
            return self.shortened(Code::new(format!("({text})"), Precedence::Await, size));
        }
        let code = self.iterable(item);
        self.shortened(code)
    }

    fn shortened(&mut self, iterable: Code) -> Code {
        if iterable.size <= MAX_ITEMS {
            return iterable;
        }
        self.spend(iterable.size.into());
        Code::primary(format!("list({})[:{MAX_ITEMS}]", iterable.text), MAX_ITEMS)
    }

    pub(super) fn comprehension(&mut self, kind: Type) -> Option<Code> {
        if !self.has(Feature::Comprehension) || !self.affords(40) {
            return None;
        }
        self.uses(Feature::Comprehension);
        let may_await = self.can_await();
        let (text, size) = self.clauses(may_await, |builder| match kind {
            Type::Dict(&key, &value) => format!("{}: {}", builder.item(key).text, builder.item(value).text),
            Type::List(&item) | Type::Set(&item) => builder.item(item).text,
            _ => builder.value(kind).text,
        });
        let text = if matches!(kind, Type::List(_)) { format!("[{text}]") } else { format!("{{{text}}}") };
        Some(Code::primary(text, size))
    }

    /// `element for a in b if c`, and the most items that it gives.
    fn clauses(&mut self, may_await: bool, element: impl FnOnce(&mut Self) -> String) -> (String, u32) {
        self.inline(|builder| {
            let repeats = builder.state.frame.repeats;
            let (mut clauses, mut size) = (String::new(), 1);
            for clause in 0..2 {
                if clause > 0 && !(builder.affords(60) && builder.source.flip(0.15)) {
                    break;
                }
                let iteration = builder.iteration(may_await);
                size *= iteration.iterable.size.max(1);
                builder.state.frame.repeats = repeats * u64::from(size);
                let target = builder.loop_target(iteration.item);
                clauses +=
                    &[" ", iteration.keyword(), " ", &target, " in ", &iteration.iterable.at(Precedence::Or)]
                        .concat();
                if builder.source.flip(0.3) {
                    clauses += " if ";
                    clauses += &builder.value(Type::Bool).at(Precedence::Or);
                }
            }
            let element = element(builder);
            builder.state.frame.repeats = repeats;
            builder.nodes += 4;
            (element + &clauses, size)
        })
    }

    /// Binds one name to an item, or two to the halves of a pair.
    pub(super) fn loop_target(&mut self, item: Type) -> String {
        match item {
            Type::Pair(&second) if self.source.flip(0.7) => {
                format!("{}, {}", self.bind(Type::Int), self.bind(second))
            }
            _ => self.bind(item),
        }
    }
}
