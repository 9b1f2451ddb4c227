//! Whole modules, and packages of them.

use super::classes::Status;
use super::filling::Goal;
use super::scope::{Frame, is_plain};
use super::{Builder, finish, stub};
use crate::{Feature, project};

/// The sections that a module's statements come from, in the order of `Style::balance`.
const SECTIONS: [&str; 4] = ["statement", "function", "class", "typing"];

/// A file's path and its text.
pub(super) type File = (String, String);

impl<'a> Builder<'a> {
    /// The program's files, the main module first.
    pub(super) fn files(&mut self) -> Vec<File> {
        if self.state.style.is_package {
            return self.package();
        }
        let lines = self.module(self.wanted, true);
        vec![(project::MAIN.to_owned(), self.finished(&lines))]
    }

    fn finished(&self, lines: &str) -> String {
        finish::finished(lines, &self.state.style, self.enabled)
    }

    fn package(&mut self) -> Vec<File> {
        self.uses(Feature::Package);
        let (package, total) = (self.word("package"), self.wanted);
        let inner = self.source.flip(0.3).then(|| self.word("subpackage"));
        let mut modules: Vec<&'a str> = Vec::new();
        for _ in 0..self.source.between(1, 3) {
            let folder =
                inner.filter(|_| self.source.flip(0.6)).map(|inner| format!(".{inner}")).unwrap_or_default();
            let name = format!("{package}{folder}.{}", self.word("module"));
            modules.extend(Some(self.keep(&name)).filter(|name| !modules.contains(name)));
        }
        let path = |module: &str, extension| format!("{}.{extension}", module.replace('.', "/"));
        let (mut files, share) = (Vec::new(), total / (modules.len() as u32 + 1));
        for (index, &module) in modules.iter().enumerate() {
            (self.state.module, self.state.later_modules) = (module, modules[index + 1..].to_vec());
            let lines = self.element("module", |builder| builder.module(share * (index as u32 + 1), false));
            let has_stub = self.maybe(Feature::Stub, 0.35);
            if has_stub {
                let stub = stub::stub_of(&lines, &mut || self.maybe(Feature::Mistake, 0.05));
                files.push((path(module, "pyi"), self.finished(&stub)));
            }
            if !has_stub || self.source.flip(0.5) {
                files.push((path(module, "py"), self.finished(&lines)));
            }
        }
        let folders = [Some(package.to_owned()), inner.map(|inner| format!("{package}.{inner}"))];
        for folder in folders.into_iter().flatten() {
            let inside: Vec<&str> =
                modules.iter().copied().filter(|module| module.starts_with(&format!("{folder}."))).collect();
            self.state.module = self.keep(&format!("{folder}.__init__"));
            let lines = self.element("module", |builder| builder.reexports(&inside));
            files.push((path(self.state.module, "py"), self.finished(&lines)));
        }
        self.state.module = "";
        let lines = self.element("module", |builder| builder.module(total, true));
        // A checker that is given only the main module reaches every file.
        let mut main = self.finished(&lines);
        main.extend(
            modules
                .iter()
                .filter(|module| !lines.contains(**module))
                .map(|module| format!("import {module}\n")),
        );
        files.insert(0, (project::MAIN.to_owned(), main));
        files
    }

    /// What `module` defines for others.
    fn public_names(&self, module: &str) -> Vec<&'a str> {
        let classes =
            self.state.classes.iter().filter(|own| own.module == module && own.status == Status::Defined);
        let variables = self
            .state
            .globals
            .iter()
            .chain(&self.state.variables)
            .filter(|variable| variable.module == module);
        let mut names: Vec<&str> =
            classes.map(|own| own.class.name).chain(variables.map(|variable| variable.name)).collect();
        names.retain(|name| !name.starts_with('_') && is_plain(name));
        names.dedup();
        names.truncate(8);
        names
    }

    /// The text of an `__init__.py`.
    fn reexports(&mut self, modules: &[&'a str]) -> String {
        let (mut lines, mut exported) = (String::new(), Vec::new());
        for &module in modules {
            let (from, names) = (self.relative(module), self.public_names(module));
            let (parent, last) = module.rsplit_once('.').unwrap_or_default();
            let line = match self.source.below(5) {
                1 if self.maybe(Feature::StarImport, 1.0) => format!("from {from} import *\n"),
                2 => format!("from {} import {last}\n", self.relative(parent)),
                3 if !names.is_empty() => format!("from {from} import {0} as {0}\n", names[0]),
                4 if !names.is_empty() => {
                    exported.extend(&names);
                    format!("from {from} import ({})\n", names.join(", "))
                }
                _ => continue,
            };
            lines += &line;
        }
        if self.source.flip(0.2) {
            lines += "__version__ = \"1.0\"\n";
        }
        if exported.is_empty() { lines } else { lines + "\n" + &self.all_line(exported) }
    }

    /// `__all__ = [...]`
    fn all_line(&mut self, mut names: Vec<&'a str>) -> String {
        if self.source.flip(0.5) {
            names.sort_unstable();
        }
        let mut items: Vec<String> = names.iter().map(|name| format!("\"{name}\"")).collect();
        if self.slips(15.0) {
            let repeated = self.one_of(&names).unwrap_or("main");
            items.push(
                self.source
                    .pick(&[format!("\"{repeated}\""), "\"missing\"".to_owned(), repeated.to_owned()])
                    .clone(),
            );
        }
        let (first, rest) =
            (items.first().map_or("\"main\"", String::as_str), items.get(1..).unwrap_or_default().join(", "));
        match self.source.weighted(&[8, 3, 1, 1, u32::from(self.state.style.mistakes > 0.0)]) {
            0 => format!("__all__ = [{}]\n", items.join(", ")),
            1 => format!("__all__ = ({}{})\n", items.join(", "), if items.len() == 1 { "," } else { "" }),
            2 => format!("__all__ = [{rest}]\n__all__ += [{first}]\n"),
            3 => format!("__all__ = [{rest}]\n__all__.append({first})\n"),
            _ => format!("__all__ = {first}\n"),
        }
    }

    /// The logical lines of a module that takes the program up to `wanted` nodes.
    fn module(&mut self, wanted: u32, is_main: bool) -> String {
        (self.wanted, self.state.frame) = (wanted, Frame::MODULE);
        self.state.anchor = 0;
        self.docstring();
        let docstring = std::mem::take(&mut self.text);
        let is_test = is_main
            && self.maybe(
                Feature::TestCase,
                if self.state.style.pinned.contains(Feature::TestCase) { 0.8 } else { 0.08 },
            );
        self.element("block", |builder| {
            loop {
                let more = builder.below(wanted, 1.0 - 1.0 / f64::from(wanted + 1));
                let write = |builder: &mut Self| {
                    let section = SECTIONS[builder.source.weighted(&builder.state.style.balance)];
                    let section = if is_test && builder.source.flip(0.7) { "test-module" } else { section };
                    let section = if section == "statement" && builder.state.variables.len() < 2 {
                        "constant"
                    } else {
                        section
                    };
                    builder.top_statement(|builder| builder.statement(section));
                    if !matches!(section, "statement" | "constant") && builder.source.flip(0.4) {
                        builder.top_statement(|builder| builder.statement("use"));
                    }
                };
                if builder.is_full() || !builder.another("line", more, write) {
                    break;
                }
            }
        });
        self.element("debts", Self::pay_debts);
        let header = self.element("header", |builder| builder.header(docstring));
        self.state.globals.extend(self.state.variables.drain(..).filter(|variable| is_plain(variable.name)));
        header + &std::mem::take(&mut self.text)
    }

    fn top_statement(&mut self, write: impl FnOnce(&mut Self)) {
        self.state.anchor = self.text.len();
        write(self);
    }

    /// Defines the classes and the variables that have been used ahead of their definitions.
    fn pay_debts(&mut self) {
        let rate = std::mem::take(&mut self.state.style.forward_references);
        for _ in 0..self.state.classes.len() {
            if self.due_class().is_some() {
                self.top_statement(|builder| _ = builder.statement_from("planned", Goal::Free));
            }
        }
        for variable in std::mem::take(&mut self.state.late) {
            self.top_statement(|builder| {
                let value = builder.hinted(variable.name, |builder| builder.expression(variable.kind));
                builder.assign(variable.name, variable.kind, &value);
            });
        }
        self.state.style.forward_references = rate;
    }

    /// What stands before a module's statements.
    fn header(&mut self, docstring: String) -> String {
        let mut parts = Vec::new();
        if self.maybe(Feature::Comment, self.state.style.comments * 2.0) {
            let group = if self.maybe(Feature::Pragma, 0.6) { "file-directive" } else { "banner" };
            parts.push(format!("# {}\n", self.word(group)));
        }
        parts.push(docstring);
        if self.state.style.postpones {
            self.uses(Feature::FutureImport);
            let older = if self.source.flip(0.05) { ", division" } else { "" };
            parts.push(format!("from __future__ import annotations{older}\n"));
        }
        parts.push(self.import_lines().iter().flat_map(|line| [line, "\n"]).collect());
        let names = self.public_names(self.state.module);
        if !names.is_empty() && self.source.flip(if self.state.module.is_empty() { 0.05 } else { 0.3 }) {
            parts.push(self.all_line(names));
        }
        let gap = if self.has(Feature::BlankLine) && !self.text.is_empty() { "\n" } else { "" };
        parts.iter().filter(|part| !part.is_empty()).flat_map(|part| [part, gap]).collect()
    }
}
