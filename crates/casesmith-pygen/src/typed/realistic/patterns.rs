//! The patterns of `match`, which follow the type of its subject.

use super::Builder;
use super::classes::Form;
use crate::Feature;
use crate::typed::signature::Role;
use crate::typed::types::Type;

const MAX_DEPTH: u32 = 3;

impl<'a> Builder<'a> {
    /// A pattern that can fail, so that another `case` may follow.
    pub(super) fn case_pattern(&mut self, kind: Type<'a>) -> String {
        let mut pattern = self.refutable(kind, 0, true);
        if self.maybe(Feature::AsPattern, 0.1) {
            pattern = format!("{pattern} as {}", self.capture(kind));
        }
        pattern
    }

    fn capture(&mut self, kind: Type<'a>) -> &'a str {
        let name = self.fresh_for(kind);
        self.declare(name, kind);
        name
    }

    fn part(&mut self, kind: Type<'a>, depth: u32, may_bind: bool) -> String {
        match self.source.weighted(&[1, 4 * u32::from(may_bind), 2 * u32::from(depth < MAX_DEPTH)]) {
            0 => "_".to_owned(),
            1 => self.capture(kind).to_owned(),
            _ => self.refutable(kind, depth + 1, may_bind),
        }
    }

    fn refutable(&mut self, subject: Type<'a>, depth: u32, may_bind: bool) -> String {
        self.nodes += 2;
        if depth < MAX_DEPTH && self.maybe(Feature::OrPattern, 0.12) {
            return format!(
                "{} | {}",
                self.refutable(subject, MAX_DEPTH, false),
                self.refutable(subject, MAX_DEPTH, false)
            );
        }
        let is_open = matches!(subject.meaning(), Type::Any | Type::Named("object", _) | Type::Rigid(_))
            || self.slips(5.0);
        let subject = if is_open { self.draw_type() } else { subject };
        match self.concrete(subject).meaning() {
            #[expect(clippy::match_same_arms, reason = "the last arm is only a fallback")]
            Type::None => "None".to_owned(),
            Type::Literal(text) => text.replace('\'', "\""),
            Type::Named(class @ ("int" | "str" | "bool" | "bytes" | "float"), _)
                if !self.maybe(Feature::ClassPattern, 0.3) =>
            {
                self.word_for("case", class).to_owned()
            }
            Type::Named("list", &[item]) | Type::Named("tuple", &[item, Type::Ellipsis])
                if self.maybe(Feature::SequencePattern, 1.0) =>
            {
                let mut parts: Vec<String> =
                    (0..self.source.below(3)).map(|_| self.part(item, depth, may_bind)).collect();
                if self.source.flip(0.5) {
                    let rest = if may_bind {
                        self.capture(Type::named(self.state.arena, "list", &[item]))
                    } else {
                        "_"
                    };
                    parts.insert(self.source.below(parts.len() + 1), format!("*{rest}"));
                }
                format!("[{}]", parts.join(", "))
            }
            Type::Named("tuple", items) if self.maybe(Feature::SequencePattern, 1.0) => {
                let part = |builder: &mut Self, item| {
                    if let Type::Unpack(_) = item {
                        "_".to_owned()
                    } else {
                        builder.part(item, depth, may_bind)
                    }
                };
                let parts: Vec<String> = items.iter().map(|&item| part(self, item)).collect();
                format!("({}{})", parts.join(", "), if parts.len() == 1 { "," } else { "" })
            }
            whole @ Type::Named("dict", &[key, value]) if self.maybe(Feature::MappingPattern, 1.0) => {
                let item =
                    format!("{}: {}", self.word_for("case", key.head()), self.part(value, depth, may_bind));
                if may_bind && self.source.flip(0.3) {
                    format!("{{{item}, **{}}}", self.capture(whole))
                } else {
                    format!("{{{item}}}")
                }
            }
            kind @ Type::Named(..) => {
                self.instance_pattern(kind, depth, may_bind).unwrap_or_else(|| "None".to_owned())
            }
            _ => "None".to_owned(),
        }
    }

    fn instance_pattern(&mut self, kind: Type<'a>, depth: u32, may_bind: bool) -> Option<String> {
        let (form, members) = (self.own(kind.head()).map(|own| own.form), self.members(kind));
        let class = self.runtime_class(kind);
        if form == Some(Form::Enum) && self.is_usable(kind) {
            let constants: Vec<_> =
                members.iter().filter(|(member, _)| member.role == Role::Constant).collect();
            return Some(format!("{class}.{}", self.one_of(&constants)?.0.name));
        }
        let is_mapping = form == Some(Form::TypedDict);
        self.maybe(if is_mapping { Feature::MappingPattern } else { Feature::ClassPattern }, 1.0)
            .then_some(())?;
        if matches!(kind.head(), "int" | "str" | "bool" | "bytes" | "float")
            && may_bind
            && self.source.flip(0.5)
        {
            return Some(format!("{class}({})", self.capture(kind)));
        }
        let mut fields: Vec<_> = members
            .into_iter()
            .filter(|(it, _)| form.is_some() && matches!(it.role, Role::Field | Role::Property | Role::Key))
            .collect();
        fields.truncate(self.source.below(3));
        fields.dedup_by_key(|field| field.0.name);
        let is_positional = matches!(form, Some(Form::Data | Form::NamedTuple)) && self.source.flip(0.5);
        let mut parts = Vec::new();
        for field in fields {
            let inner = self.closed(self.signature_on(kind, field).returns, &mut Vec::new());
            let (name, part) = (field.0.name, self.part(inner, depth, may_bind));
            parts.push(match (is_mapping, is_positional) {
                (true, _) => format!("\"{name}\": {part}"),
                (_, true) => part,
                _ => format!("{name}={part}"),
            });
        }
        Some(if is_mapping {
            format!("{{{}}}", parts.join(", "))
        } else {
            format!("{class}({})", parts.join(", "))
        })
    }
}
