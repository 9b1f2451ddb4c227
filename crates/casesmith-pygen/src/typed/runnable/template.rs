//! The holes of runnable templates, such as ``"`str`.center(`int:positive`)"``.

use super::builder::Builder;
use super::types::{MAX_ITEMS, Type};
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;
use crate::typed::template::{self, Piece};

/// The part of a type that an operand must lie in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Domain {
    Any,
    /// 0 to 5.
    Small,
    /// -3 to 3.
    Index,
    /// 1 to 9.
    Positive,
    /// The code of a printable ASCII character.
    Code,
    Natural,
    /// Not zero, or not empty.
    Truthy,
    /// At least 1.0.
    Divisor,
    /// Any iterable of the list's items.
    Lazy,
    /// Any value, as an item of a new container.
    Item,
    /// A sort key for the type.
    Key,
}

/// Reads what stands between two backticks.
pub(super) fn hole(spec: &str) -> Option<(Type, Domain)> {
    let (name, domain) = spec.split_once(':').unwrap_or((spec, ""));
    let domain = match domain {
        "" => Domain::Any,
        "small" => Domain::Small,
        "index" => Domain::Index,
        "positive" => Domain::Positive,
        "code" => Domain::Code,
        "natural" => Domain::Natural,
        "nonzero" | "nonempty" => Domain::Truthy,
        "divisor" => Domain::Divisor,
        "lazy" => Domain::Lazy,
        "item" => Domain::Item,
        "key" => Domain::Key,
        _ => return None,
    };
    Some((Type::named(name)?, domain))
}

impl Builder<'_> {
    /// Fills `template` with operands that are within their types' limits.
    pub(super) fn fill(&mut self, template: &str) -> Code {
        self.fill_loosely(template, |_| false).0
    }

    /// Fills `template`. Operands of the types that are `loose` may exceed their limits; their sizes are returned.
    pub(super) fn fill_loosely(&mut self, template: &str, loose: impl Fn(Type) -> bool) -> (Code, Vec<u32>) {
        let pieces = template::read(template, &mut hole).expect("every template is checked by the tests");
        let pieces: Vec<_> = pieces.iter().collect();
        let text =
            |index: usize| if let Some(Piece::Text(text)) = pieces.get(index) { text.text } else { "" };
        let mut code = Code::new("", template::precedence(&pieces), 0);
        let mut sizes = Vec::new();
        for (index, piece) in pieces.iter().enumerate() {
            let &&Piece::Hole((kind, domain)) = piece else {
                code.text += text(index);
                continue;
            };
            let operand = match domain {
                Domain::Any if loose(kind) => self.expression(kind),
                _ => self.operand(kind, domain),
            };
            if loose(kind) {
                sizes.push(operand.size);
            }
            if pieces.len() == 1 {
                code.precedence = operand.precedence;
            }
            let alone = text(index.wrapping_sub(1)).ends_with('(') && text(index + 1).starts_with(')');
            match operand.text.strip_prefix('(').and_then(|text| text.strip_suffix(')')) {
                // `sum((a for a in b))` needs only one pair of parentheses.
                Some(inner) if alone && domain == Domain::Lazy && operand.precedence == Precedence::Await => {
                    code.text += inner;
                }
                _ => code.text += &operand.at(template::needed(&pieces, index)),
            }
        }
        (code, sizes)
    }

    /// A value of `kind` that lies in `domain` and within the type's limit.
    pub(super) fn operand(&mut self, kind: Type, domain: Domain) -> Code {
        let limit = kind.limit();
        match (domain, kind) {
            (Domain::Small, _) => self.in_range(0, 6),
            (Domain::Index, _) => self.in_range(-3, 7),
            (Domain::Positive, _) => self.in_range(1, 9),
            (Domain::Code, _) => self.in_range(32, 95),
            (Domain::Natural, _) => Code { size: limit, ..self.fill(&format!("abs(`{}`)", kind.name())) },
            (Domain::Divisor, _) => Code { size: limit, ..self.fill("abs(`float`) + 1.0") },
            (Domain::Truthy, _) if self.has(Feature::BooleanOperator) && self.source.flip(0.7) => {
                self.uses(Feature::BooleanOperator);
                let (value, fallback) = (self.value(kind), self.truthy_literal(kind));
                let text = format!("{} or {}", value.at(Precedence::Or), fallback.text);
                Code::new(text, Precedence::Or, value.size.max(fallback.size))
            }
            (Domain::Truthy, _) => self.truthy_literal(kind),
            (Domain::Lazy, Type::List(&item)) => self.lazy_iterable(item),
            (Domain::Item, _) => self.item(kind),
            (Domain::Key, _) => self.repeating(MAX_ITEMS, |builder| builder.lambda(kind)),
            (Domain::Any | Domain::Lazy, _) => self.value(kind),
        }
    }

    /// One of the `count` integers from `first` on.
    fn in_range(&mut self, first: i32, count: usize) -> Code {
        let mut code = if self.source.flip(0.3) {
            self.fill(&match first {
                0 => format!("`int` % {count}"),
                ..0 => format!("`int` % {count} - {}", -first),
                _ => format!("`int` % {count} + {first}"),
            })
        } else {
            // The simplest choice is the number nearest to zero.
            let offset = (self.source.below(count) as i32 - first.min(0)) % count as i32;
            Code::new((first + offset).to_string(), Precedence::Unary, 0)
        };
        // Enough for the value, and for the bits that a shift by a small number adds.
        code.size = 7;
        code
    }
}
