//! Names for code that outlast a comment, a reformatting and a change elsewhere: fingerprints of the IR.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;

use casesmith_cemit::case::Case;
use casesmith_cemit::entry::fingerprint;
use casesmith_cmodel::call_graph::symbol_of;
use casesmith_cmodel::tokens;
use casesmith_llvm::{
    Block, Body, Definition, FunctionId, GlobalId, Instruction, Module, Op, Operand, Symbol, TypeId,
};
use casesmith_symex::EdgeId;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::record::{FunctionRecord, text_of};
use crate::pipeline::Project;

/// The edges that tests take: for the fingerprint of each function's own body, a mask in hexadecimal.
pub type Covers = BTreeMap<String, String>;

/// Finds a line again after others have been added above it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    pub file: String,
    line: u32,
    function: String,
    body: String,
    /// The first instruction on the line, unless that is the function's head.
    step: Option<usize>,
    /// From the function's head: the best guess once its body has changed.
    offset: u32,
}

pub struct Code<'a> {
    pub project: &'a Project,
    /// Of each of the user's functions: the fingerprint of its own body, and its edges.
    bodies: BTreeMap<FunctionId, (String, Vec<EdgeId>)>,
    by_name: BTreeMap<&'a str, Vec<FunctionId>>,
    lines: BTreeMap<(&'a Path, u32), (FunctionId, Option<usize>)>,
}

impl<'a> Code<'a> {
    pub fn new(project: &'a Project) -> Self {
        let module = project.module();
        let mut bodies: BTreeMap<_, _> =
            project.own.par_iter().map(|&id| (id, (body_of(module, id), Vec::new()))).collect();
        for (id, edge) in (0..).map(EdgeId).zip(project.program.edges()) {
            bodies.entry(edge.function).and_modify(|(_, edges)| edges.push(id));
        }
        let (mut by_name, mut lines) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
        for &id in &project.own {
            let names = module[id].source.iter().map(|source| &source.name).chain([&module[id].name]);
            for name in names.collect::<BTreeSet<_>>() {
                by_name.entry(name.as_str()).or_default().push(id);
            }
            let steps = module[id].body().into_iter().flat_map(|body| body.instructions().enumerate());
            let places = steps.filter_map(|(step, instruction)| Some((Some(step), instruction.location?)));
            for (step, place) in project.place(id).map(|head| (None, head)).into_iter().chain(places) {
                lines.entry((module.files[place.file.index()].as_path(), place.line)).or_insert((id, step));
            }
        }
        Self { project, bodies, by_name, lines }
    }

    /// The user's functions of this name.
    pub fn named(&self, name: &str) -> impl Iterator<Item = FunctionId> + use<'_> {
        self.by_name.get(name).into_iter().flatten().copied()
    }

    /// The fingerprint of a function, of those that its tests call around it, and of all that they reach.
    pub fn reached_by<'c>(&self, function: FunctionId, cases: impl Iterator<Item = &'c Case>) -> String {
        let module = self.project.module();
        let mut roots = BTreeSet::from([function]);
        for script in cases.map(|case| &case.script) {
            for statement in script.statements() {
                let named = tokens::split(statement).flat_map(|word| self.named(word));
                roots.extend(
                    named.filter(|&id| !module[id].is_static || module[id].unit == module[function].unit),
                );
            }
        }
        let reach = self.project.graph.reach(roots);
        let functions =
            reach.functions.iter().map(|id| self.bodies.get(id).map_or(&module[*id].name, |body| &body.0));
        let variables =
            reach.globals.iter().filter(|&&id| module[id].variable.is_some() && !is_literal(module, id));
        let mut parts: Vec<_> = variables
            .map(|&id| module[id].name.clone() + &contents(module, id, 0))
            .chain(functions.cloned())
            .collect();
        parts.sort();
        fingerprint(parts.join("\n").as_bytes())
    }

    /// The fingerprint of the function's own body.
    pub fn body(&self, function: FunctionId) -> Option<&String> {
        self.bodies.get(&function).map(|body| &body.0)
    }

    /// For each block, a text that is the same wherever the block stands. It has the contents of the globals it names.
    pub fn blocks(&self, function: FunctionId) -> Vec<String> {
        let module = self.project.module();
        let step = |step: &Instruction| {
            let named = step.op.operands().into_iter().flat_map(Operand::symbols);
            let tables = named.filter_map(|it| if let Symbol::Global(id) = it { Some(id) } else { None });
            let tables = tables.filter(|&id| module[id].variable.is_some() && !is_literal(module, id));
            let text = text_of_step(module, step);
            let words = text.split_inclusive(|next: char| !next.is_ascii_alphanumeric());
            let after_word = [""].into_iter().chain(words.clone()).zip(words);
            let own = after_word
                .filter(|(before, _)| !matches!(*before, "Register(" | "Block "))
                .map(|it| it.1.to_owned());
            own.chain(tables.map(|id| contents(module, id, 0))).collect::<String>()
        };
        let blocks = module[function].body().into_iter().flat_map(|body| &body.blocks);
        let code = |block: &Block| {
            block.instructions.iter().filter(|it| !it.sanitizer).map(step).collect::<String>()
        };
        blocks.map(|block| fingerprint(code(block).as_bytes())).collect()
    }

    pub fn covers(&self, edges: &BTreeSet<EdgeId>) -> Covers {
        let functions: BTreeSet<_> = edges.iter().map(|&edge| self.function_of(edge)).collect();
        // Each source has its own copy of a header's function.
        let mut masks = BTreeMap::<_, Vec<u32>>::new();
        for (body, all) in functions.iter().filter_map(|function| self.bodies.get(function)) {
            let mask = masks.entry(body.clone()).or_default();
            mask.resize(mask.len().max(all.len().div_ceil(4)), 0);
            all.iter()
                .enumerate()
                .for_each(|(bit, edge)| mask[bit / 4] |= u32::from(edges.contains(edge)) << (bit % 4));
        }
        let digits =
            |mask: Vec<u32>| mask.into_iter().filter_map(|digit| char::from_digit(digit, 16)).collect();
        masks.into_iter().map(|(body, mask)| (body, digits(mask))).collect()
    }

    /// Those edges that lie in `units`, in functions that have not changed.
    pub fn edges(&self, covers: &Covers, units: &BTreeSet<usize>) -> BTreeSet<EdgeId> {
        let mut edges = BTreeSet::new();
        for (&id, (body, all)) in &self.bodies {
            let Some(mask) = covers.get(body).filter(|_| units.contains(&self.project.module()[id].unit))
            else {
                continue;
            };
            let bits = mask
                .chars()
                .flat_map(|digit| (0..4).map(move |bit| digit.to_digit(16).unwrap_or(0) >> bit & 1));
            edges.extend(all.iter().zip(bits).filter(|&(_, bit)| bit == 1).map(|(&edge, _)| edge));
        }
        edges
    }

    /// For each source, the others that it needs in order to link.
    pub fn needs(&self) -> Vec<BTreeSet<usize>> {
        let (module, count) = (self.project.module(), self.project.sources.len());
        let unit_of = |symbol: Symbol| match symbol {
            Symbol::Function(id) if matches!(module[id].definition, Definition::External) => None,
            Symbol::Function(id) => Some(module[id].unit),
            Symbol::Global(id) => module[id].initializer.as_ref().map(|_| module[id].unit),
        };
        let mut needs = vec![BTreeSet::new(); count];
        let globals = (0..module.globals.len() as u32).map(GlobalId).map(Symbol::Global);
        for symbol in module.function_ids().map(Symbol::Function).chain(globals) {
            let Some(own) = unit_of(symbol).and_then(|unit| needs.get_mut(unit)) else { continue };
            if matches!(symbol, Symbol::Function(id) if module[id].body().is_none()) {
                // Code that can't be read could refer to anything.
                own.extend(0..count);
            }
            let named = self.project.graph.named_by(symbol).iter();
            own.extend(named.filter_map(|&other| unit_of(other)).filter(|&unit| unit < count));
        }
        needs
    }

    pub fn function_of(&self, edge: EdgeId) -> FunctionId {
        self.project.program.edges()[edge.index()].function
    }

    pub fn is_users(&self, edge: EdgeId) -> bool {
        self.bodies.contains_key(&self.function_of(edge))
    }

    pub fn edges_in(&self, function: FunctionId) -> &[EdgeId] {
        self.bodies.get(&function).map_or(&[], |body| &body.1)
    }

    /// Notes where each place of the record lies in the code.
    pub fn anchor(&self, record: &mut FunctionRecord) {
        let mut places = BTreeSet::new();
        record.visit_places(&mut |file, line| _ = places.insert((file.clone(), *line)));
        let anchor = |(file, line): (String, u32)| {
            let &(id, step) = self.lines.get(&(Path::new(&file), line))?;
            let (function, body) = (self.project.module()[id].name.clone(), self.bodies[&id].0.clone());
            let offset = line.saturating_sub(self.project.place(id)?.line);
            Some(Anchor { file, line, function, body, step, offset })
        };
        record.anchors = places.into_iter().filter_map(anchor).collect();
    }

    /// Moves each place of the record to where its code is now.
    pub fn relocate(&self, record: &mut FunctionRecord) {
        let module = self.project.module();
        let file_of = |place: casesmith_llvm::Location| module.files[place.file.index()].to_string_lossy();
        let find = |anchor: &Anchor| {
            let is_same = |id: FunctionId| self.bodies[&id].0 == anchor.body;
            let is_in_file = |id| self.project.place(id).is_some_and(|head| file_of(head) == anchor.file);
            let id = self.named(&anchor.function).max_by_key(|&id| (is_in_file(id), is_same(id)))?;
            let head = self.project.place(id)?;
            let step = anchor.step.filter(|_| is_same(id));
            let exact = step.and_then(|step| module[id].body()?.instructions().nth(step)?.location);
            let line = exact.map_or(head.line.saturating_add(anchor.offset), |place| place.line);
            Some((file_of(exact.unwrap_or(head)).into_owned(), line))
        };
        let anchors = std::mem::take(&mut record.anchors);
        record.visit_places(&mut |file, line| {
            if let Some(place) =
                anchors.iter().find(|old| (&old.file, old.line) == (file, *line)).and_then(find)
            {
                (*file, *line) = place;
            }
        });
    }
}

fn body_of(module: &Module, id: FunctionId) -> String {
    let function = &module[id];
    let mut text = format!("{} {}", function.name, function.is_static);
    if let Some(source) = &function.source {
        let types = source.parameters.iter().map(|parameter| parameter.ty).chain([source.returns]);
        text.extend(types.map(|ty| module.c_types.spell(ty) + ";"));
    }
    if let (Definition::Unreadable(_), Some(source)) = (&function.definition, &function.source) {
        text.extend(text_of(&module.files[source.location.file.index()]));
    }
    text.extend(
        function.body().into_iter().flat_map(Body::instructions).map(|step| text_of_step(module, step)),
    );
    fingerprint(text.as_bytes())
}

fn text_of_step(module: &Module, step: &Instruction) -> String {
    match &step.op {
        // Its arguments are the file and the line.
        Op::Call(call) if matches!(symbol_of(&call.callee), Some(Symbol::Function(id)) if module[id].name.starts_with("__assert")) => {
            "assert".into()
        }
        op => without_ids(module, &format!("{:?} {op:?}", step.ty), 0),
    }
}

/// What the compiler made and numbered, such as a string.
fn is_literal(module: &Module, id: GlobalId) -> bool {
    module[id].variable.as_ref().is_none_or(|variable| variable.name.is_empty()) && module[id].is_static
}

fn contents(module: &Module, id: GlobalId, depth: usize) -> String {
    without_ids(module, &format!("{:?} {:?}", module[id].ty, module[id].initializer), depth + 1)
}

/// Puts what an id stands for in place of its number, which any change elsewhere in the module would shift.
fn without_ids(module: &Module, text: &str, depth: usize) -> String {
    const DEEPEST_LITERAL: usize = 4;
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("Id(") {
        let (number, after) = after.split_once(')').unwrap_or((after, ""));
        result.push_str(before);
        rest = after;
        let _ = match number.parse() {
            Ok(id) if before.ends_with("Function") && (id as usize) < module.functions.len() => {
                write!(result, " {}", module[FunctionId(id)].name)
            }
            Ok(id) if before.ends_with("Global") && (id as usize) < module.globals.len() => {
                match GlobalId(id) {
                    id if !is_literal(module, id) => write!(result, " {}", module[id].name),
                    id if depth < DEEPEST_LITERAL => write!(result, " {}", contents(module, id, depth)),
                    _ => Ok(()),
                }
            }
            Ok(id) if before.ends_with(" Type") || before == "Type" || before.ends_with("(Type") => {
                write!(result, " {} {:?}", module.types.size_of(TypeId(id)), module.types.bits_of(TypeId(id)))
            }
            _ => write!(result, " {number}"),
        };
    }
    result + rest
}
