//! Parameter lists, and arguments to match them.

use super::builder::{Access, Builder};
use super::template::Domain;
use super::types::Type;
use crate::Feature;

/// How an argument reaches its parameter, in the order of a parameter list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Passing {
    PositionOnly,
    Either,
    /// `*numbers: int`, which the body sees as a list.
    Rest,
    KeywordOnly,
}

#[derive(Debug, Clone)]
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) kind: Type,
    pub(super) domain: Domain,
    pub(super) passing: Passing,
    pub(super) default: Option<String>,
}

impl Builder<'_> {
    pub(super) fn parameter(&mut self, kind: Type, passing: Passing) -> Parameter {
        Parameter { name: self.fresh(kind.stem()), kind, domain: Domain::Any, passing, default: None }
    }

    pub(super) fn parameters(&mut self) -> Vec<Parameter> {
        self.element("parameters", Self::draw_parameters)
    }

    fn draw_parameters(&mut self) -> Vec<Parameter> {
        let mut parameters: Vec<Parameter> = Vec::new();
        let mut passing =
            if self.maybe(Feature::PositionalOnly, 0.15) { Passing::PositionOnly } else { Passing::Either };
        let mut defaults = false;
        while parameters.len() < 4 && self.source.flip(if parameters.is_empty() { 0.9 } else { 0.5 }) {
            if passing == Passing::Either && !defaults && self.maybe(Feature::Variadic, 0.1) {
                parameters.push(self.parameter(Type::Int.list(), Passing::Rest));
                passing = Passing::KeywordOnly;
                if !self.maybe(Feature::KeywordOnly, 0.5) {
                    break;
                }
            } else if passing == Passing::Either && self.maybe(Feature::KeywordOnly, 0.12) {
                passing = Passing::KeywordOnly;
            }
            defaults = defaults || self.maybe(Feature::Default, 0.25);
            let kind =
                self.any_type(|kind| !defaults || kind.is_scalar() || matches!(kind, Type::Optional(_)));
            let default = defaults.then(|| self.literal(kind).text);
            parameters.push(Parameter { default, ..self.parameter(kind, passing) });
            passing = passing.max(Passing::Either);
        }
        parameters
    }

    /// The text between the parentheses of a `def`. `receiver` is `self` or `cls`, for a method.
    pub(super) fn parameter_list(&mut self, receiver: Option<&str>, parameters: &[Parameter]) -> String {
        let mut items: Vec<String> = receiver.into_iter().map(str::to_owned).collect();
        let mut previous = Passing::Either;
        for parameter in parameters {
            if parameter.passing == Passing::KeywordOnly && previous < Passing::Rest {
                items.push("*".into());
            }
            let (name, annotation) = (&parameter.name, self.annotation(parameter.kind));
            items.push(match &parameter.default {
                _ if parameter.passing == Passing::Rest => format!("*{name}_rest: int"),
                Some(default) => format!("{name}: {annotation} = {default}"),
                None => format!("{name}: {annotation}"),
            });
            if parameter.passing == Passing::PositionOnly {
                items.push("/".into());
            }
            previous = parameter.passing;
            self.nodes += 3;
        }
        items.join(", ")
    }

    pub(super) fn declare_parameters(&mut self, parameters: &[Parameter]) {
        for Parameter { name, kind, passing, domain, .. } in parameters {
            if *passing == Passing::Rest {
                self.line(&format!("{name}: {} = list({name}_rest)", self.annotation(*kind)));
            }
            let assignable = kind.is_scalar() && *domain == Domain::Any;
            self.declare(name, *kind, if assignable { Access::Assignable } else { Access::ReadOnly });
        }
    }

    /// The text between the parentheses of a call.
    pub(super) fn arguments(&mut self, parameters: &[Parameter]) -> String {
        let has_rest = parameters.iter().any(|parameter| parameter.passing == Passing::Rest);
        let (mut arguments, mut by_name) = (Vec::new(), false);
        for parameter in parameters {
            if parameter.default.is_some() && self.source.flip(0.4) {
                by_name = true;
                continue;
            }
            by_name |= match parameter.passing {
                Passing::Either => !has_rest && self.source.flip(0.15),
                passing => passing == Passing::KeywordOnly,
            };
            let (name, value) = (&parameter.name, self.operand(parameter.kind, parameter.domain));
            arguments.push(match parameter.passing {
                Passing::Rest => format!("*{}", value.receiver()),
                _ if by_name => format!("{name}={}", value.text),
                _ => value.text,
            });
        }
        arguments.join(", ")
    }
}
