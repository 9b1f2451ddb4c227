//! The macros by which the code itself calls its results, flags and states.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use casesmith_cmodel::call_graph::CallGraph;
use casesmith_cmodel::declarations::DeclaredInUnit;
use casesmith_cmodel::{text_file, tokens};
use casesmith_llvm::{FunctionId, Module};

/// Stands for a function's result among the names of variables.
const RESULT: &str = "return";

#[derive(Default)]
pub struct Constants {
    /// For each unit, the macros that a test of it can name.
    values: Vec<BTreeMap<String, i128>>,
    /// For each variable's name, where it meets which macro.
    uses: BTreeMap<String, Vec<Meeting>>,
    /// The functions whose results each one passes on.
    relays: BTreeMap<FunctionId, Vec<FunctionId>>,
    reach: BTreeMap<FunctionId, BTreeSet<FunctionId>>,
}

struct Meeting {
    function: FunctionId,
    name: String,
    is_mask: bool,
}

impl Constants {
    /// If there are public `headers`, only their macros count.
    pub fn of(
        module: &Module,
        graph: &CallGraph,
        own: &[FunctionId],
        units: &[DeclaredInUnit],
        headers: &BTreeSet<PathBuf>,
    ) -> Self {
        let visible = |unit: &DeclaredInUnit| {
            let files = unit.files.iter().filter(|(path, _)| headers.is_empty() || headers.contains(*path));
            let all = files.flat_map(|(_, file)| file.constants.clone());
            // One in lower case could be the name of a test's variable too.
            all.filter(|(name, _)| name.starts_with(char::is_uppercase)).collect()
        };
        let mut constants = Self { values: units.iter().map(visible).collect(), ..Self::default() };
        let mut texts = BTreeMap::new();
        for &id in own {
            let (Some(source), Some(body)) = (&module[id].source, module[id].body()) else { continue };
            if constants.values.get(module[id].unit).is_none_or(BTreeMap::is_empty) {
                continue;
            }
            let (file, first) = (source.location.file, source.location.line as usize);
            let lines: &Vec<String> = texts.entry(file).or_insert_with(|| {
                let text = text_file::read(&module.files[file.index()]).unwrap_or_default();
                text.lines().map(str::to_owned).collect()
            });
            let places = body.instructions().filter_map(|it| it.location).filter(|it| it.file == file);
            let last = places.map(|place| place.line as usize).max().unwrap_or(first);
            let text = lines.get(first.saturating_sub(1)..last).unwrap_or_default().join("\n");
            let reach: BTreeSet<_> = graph.reach([id]).functions.into_iter().collect();
            constants.read(module, id, &text, &reach);
            constants.reach.insert(id, reach);
        }
        constants
    }

    fn read(&mut self, module: &Module, function: FunctionId, text: &str, reach: &BTreeSet<FunctionId>) {
        let is_code = |it: &&str| !(it.trim().is_empty() || it.starts_with("/*") || it.starts_with("//"));
        let all: Vec<&str> = tokens::split(text).filter(is_code).collect();
        let returned: Vec<_> =
            all.windows(3).filter(|it| it[0] == RESULT && it[2] == ";").map(|it| it[1]).collect();
        let (mut switched, mut is_returning) = ("", false);
        for (index, &token) in all.iter().enumerate() {
            let (before, after) = (&all[..index], all.get(index + 1).copied().unwrap_or_default());
            is_returning = token == RESULT || is_returning && token != ";";
            if token == "switch" {
                let head = all[index..].iter().take_while(|&&it| it != "{");
                switched = head.filter(|it| tokens::is_identifier(it)).last().unwrap_or(&"");
            }
            let (variable, is_mask) = match before {
                [.., "case"] => (switched, false),
                [.., name, "&"] | [.., name, "|", "="] | [.., name, "&", "=", "~"] => (*name, true),
                [.., name, "=" | "!", "="] => (*name, false),
                [.., name, "="] if returned.contains(name) => (RESULT, false),
                [.., name, "="] => (*name, false),
                [.., RESULT | "?" | ":"] | [.., RESULT, "("] if is_returning => (RESULT, false),
                _ => continue,
            };
            if variable == RESULT && after == "(" {
                let callees = reach.iter().filter(|&&id| module[id].name == token);
                self.relays.entry(function).or_default().extend(callees);
            } else if self.values[module[function].unit].contains_key(token)
                && [";", ")", ":", ",", "&", "|", "?"].contains(&after)
            {
                let meeting = Meeting { function, name: token.into(), is_mask };
                self.uses.entry(variable.into()).or_default().push(meeting);
            }
        }
    }

    pub fn has(&self, unit: usize, name: &str) -> bool {
        self.values.get(unit).is_some_and(|values| values.contains_key(name))
    }

    pub fn value(&self, unit: usize, name: &str) -> Option<i128> {
        self.values.get(unit)?.get(name).copied()
    }

    /// How a test of `unit` would write this result of the function.
    pub fn result(&self, unit: usize, function: FunctionId, value: i128) -> Option<String> {
        let mut functions = vec![function];
        let mut next = 0;
        while let Some(&known) = functions.get(next) {
            let relays = self.relays.get(&known).into_iter().flatten();
            functions.extend(relays.filter(|id| !functions.contains(id)).collect::<Vec<_>>());
            next += 1;
        }
        let meetings = self.uses.get(RESULT)?;
        let of = |id| self.only(unit, meetings.iter().filter(|it| it.function == id), value);
        functions.into_iter().find_map(of)
    }

    /// The same for a parameter or a field: by what the function may run, or else by all the code.
    pub fn variable(&self, unit: usize, function: FunctionId, variable: &str, value: i128) -> Option<String> {
        let (all, reach) = (self.uses.get(variable)?, self.reach.get(&function)?);
        let near: Vec<_> = all.iter().filter(|it| reach.contains(&it.function)).collect();
        let meetings = if near.is_empty() { all.iter().collect() } else { near };
        let flags = || {
            let bits = (0..64).map(|bit| 1 << bit).filter(|bit| value & bit != 0);
            let names =
                bits.map(|bit| self.only(unit, meetings.iter().copied().filter(|it| it.is_mask), bit));
            Some(names.collect::<Option<Vec<_>>>().filter(|_| value > 0)?.join(" | "))
        };
        self.only(unit, meetings.iter().copied(), value).or_else(flags)
    }

    /// The bits that a variable of this name is tested for: under the function, or else anywhere.
    pub fn masks(&self, unit: usize, function: FunctionId, variable: &str) -> BTreeSet<i128> {
        let is_near = |it: &&Meeting| self.reach.get(&function).is_some_and(|all| all.contains(&it.function));
        let all = || self.uses.get(variable).into_iter().flatten().filter(|it| it.is_mask);
        // Options that a maker only stores are tested by other functions.
        let has_near = all().any(|it| is_near(&it));
        let masks = all().filter(|it| !has_near || is_near(it));
        masks.filter_map(|it| self.values.get(unit)?.get(&it.name).copied()).collect()
    }

    /// The one macro among them that has the value.
    fn only<'a>(
        &self,
        unit: usize,
        meetings: impl Iterator<Item = &'a Meeting>,
        value: i128,
    ) -> Option<String> {
        let values = self.values.get(unit)?;
        let mut names = meetings.map(|it| &it.name).filter(|name| values.get(*name) == Some(&value));
        let first = names.next()?;
        names.all(|name| name == first).then(|| first.clone())
    }
}
