//! Docstrings, comments, and the comments that tools act on.

use super::Builder;
use super::finish::BREAK;
use super::names::capitalized;
use super::scope::can;
use super::style::Convention;
use crate::Feature;
use crate::typed::types::Type;

/// A section of a docstring: its title, its Sphinx field, and its entries.
type Section<'a> = (&'static str, &'static str, Vec<(&'a str, String)>);

impl<'a> Builder<'a> {
    /// Now and then, a comment above the next line or at its end.
    pub(super) fn comment(&mut self) {
        if !self.maybe(Feature::Comment, self.state.style.comments) {
            return;
        }
        let (is_pragma, is_trailing) = (self.maybe(Feature::Pragma, 0.5), self.source.flip(0.5));
        let group = match (is_pragma, is_trailing) {
            (true, true) => "pragma",
            (true, false) => "directive",
            _ => "comment",
        };
        let mut text = self.word(group).to_owned();
        if !is_pragma && self.source.flip(0.3) {
            text =
                format!("{}{} {text}", self.word("tag"), self.source.pick(&[":", "", "(maintainers):", ""]));
        }
        let lead = if self.slips(8.0) { *self.source.pick(&["#", "## "]) } else { "# " };
        if is_trailing {
            self.state.remark = Some(format!("  {lead}{text}"));
        } else {
            self.write_line(&format!("{lead}{text}"));
        }
    }

    /// Perhaps the docstring of the current function, class or module.
    pub(super) fn docstring(&mut self) {
        if !self.maybe(Feature::Docstring, self.state.style.docstrings) {
            return;
        }
        let lines = self.element("docstring", |builder| {
            let mut lines = vec![builder.summary()];
            if builder.source.flip(0.2) {
                lines.extend([String::new(), builder.word("description").to_owned()]);
            }
            for section in builder.sections() {
                builder.write_section(&section, &mut lines);
            }
            if lines.len() > 1 {
                lines.push(String::new());
            }
            while lines.len() < 40 && builder.maybe(Feature::Mistake, 0.25) {
                builder.blemish(&mut lines);
            }
            lines
        });
        let (last, indent) = (lines.len() - 1, "    ".repeat(self.indent));
        let indented = |(index, line): (usize, &String)| {
            if index == 0 || (line.is_empty() && index < last) {
                line.clone()
            } else {
                format!("{indent}{line}")
            }
        };
        let body = lines.iter().enumerate().map(indented).collect::<Vec<_>>().join(BREAK);
        let quotes = if self.state.style.single_quotes && self.state.style.habit("docstring quotes", 2) == 1 {
            "'''"
        } else {
            "\"\"\""
        };
        self.line(&format!("{quotes}{body}{quotes}"));
        if self.can(can::CLASS) != self.source.flip(0.05) && self.has(Feature::BlankLine) {
            self.text.push('\n');
        }
    }

    fn summary(&mut self) -> String {
        let name = self.state.frame.name.trim_matches('_');
        let (verb, object) = name.split_once('_').unwrap_or_else(|| (name, self.word("noun")));
        let key = if self.can(can::FUNCTION) { "function" } else { "" };
        let pattern = self.word_for("summary", key);
        capitalized(
            &pattern
                .replace("{verb}", verb)
                .replace("{object}", &object.replace('_', " "))
                .replace("{name}", self.state.frame.name),
        )
    }

    fn sections(&mut self) -> Vec<Section<'a>> {
        let frame = self.state.frame;
        if self.state.style.convention == Convention::Summary
            || !self.can(can::FUNCTION)
            || self.source.flip(0.2)
        {
            return Vec::new();
        }
        let described = |name: &'a str| (name, format!("The {}.", name.replace('_', " ")));
        let names = frame
            .signature
            .parameters
            .iter()
            .map(|it| it.name)
            .filter(|name| !matches!(*name, "self" | "cls"));
        let mut parameters: Vec<_> = names.map(described).collect();
        if self.slips(10.0) {
            parameters.push(described(self.word("noun")));
        }
        let result = |kind: Type<'a>| {
            vec![(
                Some(kind.head()).filter(|it| !it.is_empty()).unwrap_or("object"),
                "The result.".to_owned(),
            )]
        };
        let title = if self.state.style.convention == Convention::Numpy { "Parameters" } else { "Args" };
        let mut sections = vec![(title, "param", parameters)];
        if self.can(can::VALUE) != self.slips(10.0) {
            sections.push(("Returns", "returns", result(frame.returns)));
        }
        if self.can(can::GENERATOR) != self.slips(5.0) {
            sections.push(("Yields", "yields", result(frame.yields)));
        }
        if self.source.flip(0.2) {
            sections.push(("Raises", "raises", vec![(self.word("exception"), "If it fails.".to_owned())]));
        }
        if self.slips(10.0) {
            sections.reverse();
        }
        sections.retain(|section| !section.2.is_empty());
        sections
    }

    fn write_section(&self, (title, field, entries): &Section<'a>, lines: &mut Vec<String>) {
        let convention = self.state.style.convention;
        if convention != Convention::Sphinx || lines.last().is_some_and(|last| !last.starts_with(':')) {
            lines.push(String::new());
        }
        match convention {
            Convention::Google => lines.push(format!("{title}:")),
            Convention::Numpy => lines.extend([(*title).to_owned(), "-".repeat(title.len())]),
            _ => {}
        }
        for (name, text) in entries {
            match convention {
                Convention::Google => lines.push(format!("    {name}: {text}")),
                Convention::Numpy => lines.extend([(*name).to_owned(), format!("    {text}")]),
                _ => lines.push(format!(":{field} {name}: {text}")),
            }
        }
    }

    /// One of the small edits by which docstrings come to break their convention.
    fn blemish(&mut self, lines: &mut Vec<String>) {
        let index = self.source.below(lines.len());
        match self.source.below(9) {
            0 => drop(lines[index].pop()),
            1 => lines[index].make_ascii_lowercase(),
            2 => lines.insert(index, String::new()),
            3 => lines.push(String::new()),
            4 => lines[index].insert_str(0, ["  ", "    "][self.source.below(2)]),
            5 => lines[index] = lines[index].trim_start().to_owned(),
            6 => lines[index].clear(),
            7 if lines.len() > 1 => drop(lines.remove(index)),
            _ => lines.truncate(index + 1),
        }
    }
}
