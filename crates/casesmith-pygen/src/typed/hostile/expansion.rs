//! Turns a rule into text.

use casesmith_choice::Label;

use super::rules::{Alternative, Condition, Form, RULES};
use super::surface::Role;
use super::{Builder, Variable};

/// Past this depth of rules, each takes its first alternative.
const MOST_DEPTH: u32 = 14;
/// A definition may need one more, which may need none.
const MOST_NESTING: u32 = 2;
const LONGEST_PREAMBLE: usize = 1200;
const MOST_REPEATS: usize = 4;
const PINNED_FAVOUR: u32 = 8;

/// The names that one alternative has taken.
#[derive(Default)]
struct Locals {
    by_stem: Vec<(&'static str, String)>,
    /// They join the scene when their line ends, since it cannot use them itself.
    declared: Vec<Variable>,
}

impl Builder<'_> {
    /// The text of a rule or of a special hole, with no line ending.
    pub(super) fn expand(&mut self, name: &str) -> String {
        self.source.open(Label::new(name));
        self.depth += 1;
        let text = match RULES.get(name) {
            Some(rule) => {
                let weights: Vec<u32> = rule.alternatives.iter().map(|one| self.weight_of(one)).collect();
                let drawn = if self.depth > MOST_DEPTH { 0 } else { self.source.weighted(&weights) };
                self.write(rule.form, &rule.alternatives[drawn])
            }
            None => self.special(name),
        };
        self.depth -= 1;
        self.source.close();
        text
    }

    pub(super) fn may_define(&self) -> bool {
        let state = &self.state;
        !state.is_steady && state.nesting < MOST_NESTING && state.preamble.len() < LONGEST_PREAMBLE
    }

    fn weight_of(&self, alternative: &Alternative) -> u32 {
        let topic = &self.state.topic;
        let holds = |condition: &Condition| match condition {
            Condition::Wild => self.may_define(),
            Condition::Huge => !topic.is_tame,
            Condition::Whole => !topic.holder.is_endless(),
            Condition::Module => topic.holder.role == Role::Module,
            Condition::Class => topic.holder.role != Role::Module,
            Condition::Named => topic.holder.role == Role::Class,
        };
        let is_legal = self.target.at_least(alternative.since)
            && self.has_all(alternative.features)
            && alternative.conditions.iter().all(holds);
        let favour = if (alternative.features & self.state.pinned).is_empty() { 1 } else { PINNED_FAVOUR };
        alternative.weight * favour * u32::from(is_legal)
    }

    fn write(&mut self, form: Form, alternative: &'static Alternative) -> String {
        self.used |= alternative.features;
        let kept_before = self.state.kept.len();
        let text = match (form, &alternative.lines[..]) {
            (Form::Expression, [definitions @ .., last]) => {
                let mut locals = Locals::default();
                if !definitions.is_empty() {
                    self.state.nesting += 1;
                    let definitions = self.block(definitions, &mut locals);
                    self.state.nesting -= 1;
                    self.state.preamble.extend([&definitions, "\n"]);
                }
                self.fill(last, &mut locals)
            }
            (Form::Step, lines) => {
                let own = self.block(lines, &mut Locals::default());
                let body = indented(&(std::mem::take(&mut self.state.preamble) + &own), "    ");
                format!("try:\n{body}\nexcept BaseException as error:\n    print(repr(error))")
            }
            (_, lines) => self.block(lines, &mut Locals::default()),
        };
        let ended = self.state.kept.split_off(kept_before);
        self.state.kept.extend(ended.into_iter().filter(|(hole, _)| hole.ends_with("#0")));
        text
    }

    fn block(&mut self, lines: &[&'static str], locals: &mut Locals) -> String {
        // A statement that is kept comes first, so that the lines above it know its variables.
        for hole in lines.iter().filter_map(|line| line.strip_prefix('$')) {
            if hole.contains('#') && length_of_hole(hole) == hole.len() {
                self.hole(hole);
            }
        }
        let mut written = Vec::new();
        for line in lines {
            let code = line.trim_start();
            let indent = &line[..line.len() - code.len()];
            let repeated =
                code.strip_prefix('$').and_then(|hole| hole.split_at_checked(length_of_hole(hole)));
            let mut write =
                |text: String| written.extend((!text.is_empty()).then(|| indented(&text, indent)));
            match repeated {
                Some((hole, mark @ ("?" | "*" | "+"))) => {
                    if mark == "+" {
                        write(self.hole(hole));
                    }
                    for _ in 0..if mark == "?" { 1 } else { MOST_REPEATS } {
                        if !self.another(hole, 0.5, |builder| write(builder.hole(hole))) {
                            break;
                        }
                    }
                }
                _ => write(self.fill(code, locals)),
            }
            self.state.scene.append(&mut locals.declared);
        }
        written.join("\n")
    }

    fn fill(&mut self, mut rest: &'static str, locals: &mut Locals) -> String {
        let mut text = String::new();
        while let Some(at) = rest.find(['$', '`']) {
            text += &rest[..at];
            let (sigil, after) = rest[at..].split_at(1);
            if sigil == "`" {
                let (name, after) = self.local(after, locals);
                text += &name;
                rest = after;
            } else if let Some((choices, after)) =
                after.strip_prefix('<').and_then(|list| list.split_once('>'))
            {
                let choice = *self.source.pick(&choices.split('|').collect::<Vec<_>>());
                text += &self.fill(choice, locals);
                rest = after;
            } else {
                let (hole, after) = after.split_at(length_of_hole(after));
                text += &self.hole(hole);
                rest = after;
            }
        }
        text + rest
    }

    fn hole(&mut self, hole: &'static str) -> String {
        let Some((name, _)) = hole.split_once('#') else { return self.expand(hole) };
        if let Some((_, text)) = self.state.kept.iter().rfind(|(known, _)| *known == hole) {
            return text.clone();
        }
        let text = self.expand(name);
        self.state.kept.push((hole, text.clone()));
        text
    }

    /// The name for the stem that `text` starts with, and the text after the stem and its class.
    fn local(&mut self, text: &'static str, locals: &mut Locals) -> (String, &'static str) {
        let (stem, mut rest) = text.split_at(length_of_word(text, "_"));
        let name = locals.by_stem.iter().find(|(known, _)| *known == stem).map(|(_, name)| name.clone());
        let name = name.unwrap_or_else(|| self.fresh(stem));
        locals.by_stem.push((stem, name.clone()));
        if let Some(after) = rest.strip_prefix(':').filter(|after| after.starts_with(char::is_alphabetic)) {
            let class;
            (class, rest) = after.split_at(length_of_word(after, "_."));
            locals.declared.push(Variable { name: name.clone(), class: class.into() });
        }
        (name, rest)
    }

    pub(super) fn fresh(&mut self, stem: &'static str) -> String {
        self.state.names.push(stem);
        match self.state.names.iter().filter(|&&taken| taken == stem).count() {
            1 => stem.into(),
            count => format!("{stem}{count}"),
        }
    }
}

fn length_of_word(text: &str, marks: &str) -> usize {
    text.find(|letter: char| !letter.is_alphanumeric() && !marks.contains(letter)).unwrap_or(text.len())
}

fn length_of_hole(text: &str) -> usize {
    length_of_word(text, "_#")
}

fn indented(text: &str, indent: &str) -> String {
    [indent, &text.replace('\n', &["\n", indent].concat())].concat()
}
