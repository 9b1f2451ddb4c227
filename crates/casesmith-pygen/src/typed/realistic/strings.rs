//! Messages with values in them, in each of the ways that Python has.

use super::Builder;
use super::filling::atom;
use crate::Feature;
use crate::precedence::Precedence;
use crate::typed::code::Code;
use crate::typed::types::{FLOAT, INT, STR, Type};

/// A text around each value, and the values.
struct Message<'a> {
    texts: Vec<&'static str>,
    values: Vec<(Code, Type<'a>)>,
}

impl Message<'_> {
    /// The texts, with what `field` gives for each value between them.
    fn around(&self, mut field: impl FnMut(usize) -> String) -> String {
        let mut result = self.texts[0].to_owned();
        for (index, text) in self.texts[1..].iter().enumerate() {
            result += &field(index);
            result += text;
        }
        result
    }

    fn listed(&self) -> String {
        self.values.iter().map(|(code, _)| code.text.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl<'a> Builder<'a> {
    fn message(&mut self) -> Message<'a> {
        let hint = self.state.hint;
        let texts: Vec<_> = self.word_for("format", hint).split("{}").collect();
        self.depth += 1;
        let values =
            (1..texts.len()).map(|_| self.hinted("", |builder| builder.any_expression(""))).collect();
        self.depth -= 1;
        Message { texts, values }
    }

    pub(super) fn formatted(&mut self) -> Code {
        let message = self.message();
        let usual = [0, 0, 0, 0, 1, 2][self.state.style.habit("formatting", 6) as usize];
        let mut weights = [3 * u32::from(self.has(Feature::FString)), 1, 1, 1];
        weights[usual] *= 8;
        match self.source.weighted(&weights) {
            0 => self.f_string(&message).unwrap_or_else(|| self.format_call(message)),
            1 => self.format_call(message),
            2 => self.percent(message),
            _ => Self::concatenation(&message),
        }
    }

    /// The arguments of a call that logs.
    pub(super) fn log_arguments(&mut self) -> Code {
        if self.source.flip(0.35) {
            return self.formatted();
        }
        let mut message = self.message();
        let text = message.around(|index| self.percent_field(message.values[index].1).to_owned());
        self.miscount(&mut message);
        atom(format!("\"{text}\"{}{}", if message.values.is_empty() { "" } else { ", " }, message.listed()))
    }

    /// By mistake, a value too few or too many.
    fn miscount(&mut self, message: &mut Message<'a>) {
        if self.slips(8.0) {
            if self.source.flip(0.5) {
                message.values.push(self.any_expression(""));
            } else {
                drop(message.values.pop());
            }
        }
    }

    fn specification(&mut self, kind: Type<'a>) -> &'static str {
        if self.maybe(Feature::FormatSpec, if kind.head() == "bytes" { 1.0 } else { 0.25 }) {
            self.word_for("specification", kind.head())
        } else {
            ""
        }
    }

    /// `None` if the target's f-strings cannot hold the values.
    fn f_string(&mut self, message: &Message<'a>) -> Option<Code> {
        let mut fields = Vec::new();
        for (code, kind) in &message.values {
            let mut text = code.at(Precedence::Or);
            let is_free = text.contains(['\\', '#']) || (text.contains('"') && text.contains('\''));
            if is_free || (text.contains('"') && self.source.flip(0.2)) {
                self.maybe(Feature::FreeField, 1.0).then_some(())?;
            } else {
                text = text.replace('"', "'");
            }
            if self.is_awkward(1.0) {
                text = format!("{}({text})", self.source.pick(&["str", "repr", "ascii"]));
            }
            let debug =
                if self.maybe(Feature::DebugField, 0.04) && !text.contains(['\\', '#']) { "=" } else { "" };
            let gap = if text.starts_with('{') { " " } else { "" };
            fields.push(format!("{{{gap}{text}{debug}{}}}", self.specification(*kind)));
        }
        let body = message.around(|index| std::mem::take(&mut fields[index]));
        if !body.contains(['"', '\\']) && self.slips(5.0) {
            return Some(atom(format!("\"{body}\"")));
        }
        self.uses(Feature::FString);
        Some(atom(if self.maybe(Feature::TString, 0.03) {
            format!("str(t\"{body}\")")
        } else {
            format!("f\"{body}\"")
        }))
    }

    fn format_call(&mut self, mut message: Message<'a>) -> Code {
        const NAMES: [&str; 4] = ["name", "value", "extra", "more"];
        let way = self.source.weighted(&[4, 1, 2]);
        let text = message.around(|index| {
            let way = if self.slips(4.0) { self.source.below(4) } else { way };
            let mut key = ["", &index.to_string(), NAMES[index], "{"][way].to_owned();
            if self.is_awkward(2.0) {
                key += [".real", "[0]", "[key]", ".name.upper"][self.source.below(4)];
            }
            format!("{{{key}{}}}", self.specification(message.values[index].1))
        });
        self.miscount(&mut message);
        for ((code, _), name) in message.values.iter_mut().zip(NAMES).filter(|_| way == 2) {
            code.text = format!("{name}={}", code.text);
        }
        atom(format!("\"{text}\".format({})", message.listed()))
    }

    fn percent_field(&mut self, kind: Type<'a>) -> &'static str {
        let key = if self.slips(6.0) { "wrong" } else { kind.head() };
        self.word_for("percent", key)
    }

    fn percent(&mut self, mut message: Message<'a>) -> Code {
        const KEYS: [&str; 4] = ["name", "value", "extra", "more"];
        let is_keyed = self.source.flip(0.2);
        let text = message.around(|index| {
            let field = self.percent_field(message.values[index].1);
            if is_keyed == self.slips(4.0) {
                field.to_owned()
            } else {
                format!("%({}){}", KEYS[index], &field[1..])
            }
        });
        self.miscount(&mut message);
        let values = match &message.values[..] {
            values if is_keyed != self.slips(4.0) => {
                let items =
                    values.iter().zip(KEYS).map(|((code, _), key)| format!("\"{key}\": {}", code.text));
                format!("{{{}}}", items.collect::<Vec<_>>().join(", "))
            }
            [(code, INT | FLOAT | STR)] => code.at(Precedence::Unary),
            [(code, _)] => format!("({},)", code.text),
            _ => format!("({})", message.listed()),
        };
        Code::new(format!("\"{text}\" % {values}"), Precedence::Term, 0)
    }

    fn concatenation(message: &Message<'a>) -> Code {
        let mut parts = Vec::new();
        for (index, text) in message.texts.iter().enumerate() {
            if !text.is_empty() {
                parts.push(format!("\"{text}\""));
            }
            parts.extend(message.values.get(index).map(|(code, kind)| {
                if *kind == STR { code.at(Precedence::Term) } else { format!("str({})", code.text) }
            }));
        }
        Code::new(parts.join(" + "), Precedence::Sum, 0)
    }
}
