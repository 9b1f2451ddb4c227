//! Guesses from its code what a function does with each parameter.
//!
//! C's types don't say whether a pointer is to one value or many, is read or written, or gets freed.
//! The analysis ignores the order of statements, and is only ever used to choose shapes.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::call_graph::symbol_of;
use casesmith_llvm::{
    BinaryOp, Body, CType, CTypeId, Call, FunctionId, Instruction, IntPredicate, Module, Op, Operand,
    Register, Symbol, Terminator, TypeId,
};
use rustc_hash::FxHashMap;

use super::api::null_assertions;
use super::indexing;
use super::library_use::library_use;

const LONGEST_ROUTE: usize = 4;
const MOST_PLACES: usize = 24;
const PASSES: usize = 3;
/// While a function is analysed, the routes of its local structs start with this number or a lower one.
const LOCALS: i64 = -2;

/// A parameter's index, then the offset of each load that leads from the parameter's own storage to a value.
/// For `struct node *list` alone, `[0, 0]` is `list`, and `[0, 0, 8]` may be `list->next`.
pub type Route = Vec<i64>;

/// What is done with a value, and with the memory that it points to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
pub struct Use {
    pub read: bool,
    pub written: bool,
    pub freed: bool,
    /// It goes where the analysis can't follow.
    pub escapes: bool,
    /// The function itself returns it.
    pub is_returned: bool,
    pub compared_with_zero: bool,
    /// As a pointer, it is asserted not to be null.
    pub is_asserted: bool,
    pub is_called: bool,
    /// Its characters are compared with NUL, or it goes to a function such as `strlen`.
    pub is_string: bool,
    /// It is the name that `fopen` is given.
    pub is_path: bool,
    /// As an integer, it is added to a pointer.
    pub is_index: bool,
    /// As an integer, it is compared with another.
    pub is_compared: bool,
    /// As an integer, it limits a variable that is added to a pointer.
    pub is_limit: bool,
    /// As an integer, it goes into an index of a grid or into the limit of one.
    pub is_side: bool,
    /// It is indexed by a product of two variables, as in `m[i * n + j]`.
    pub is_grid: bool,
    /// The largest constant factor in an index, as in `pixels[3 * i]`, or 0.
    pub scale: u64,
    /// The largest step of a computed index.
    pub stride: u64,
    /// One past the largest constant offset.
    pub extent: u64,
    /// As a parameter, it is given a value that does not come from its own.
    pub is_replaced: bool,
    /// The first access is a write.
    pub is_written_first: bool,
    /// How many bytes from its start are overwritten at once, before any other use.
    pub cleared: u64,
    /// The pointer type of a variable that it is assigned to.
    pub viewed_as: Option<CTypeId>,
}

impl Use {
    pub fn is_array_of(&self, size: u64) -> bool {
        self.stride >= size.max(1) || self.extent > size || self.is_string && size == 1
    }

    fn is_required(&self) -> bool {
        self.is_asserted || self.is_called && !self.compared_with_zero
    }

    /// Whether the code copes with a null pointer.
    pub fn is_optional(&self) -> bool {
        self.compared_with_zero && !self.is_asserted
    }

    pub fn join(&mut self, other: &Self) {
        if !self.read && !self.written {
            self.cleared = other.cleared;
            self.is_written_first = other.is_written_first || other.written && !other.read;
        }
        self.read |= other.read;
        self.written |= other.written;
        self.is_replaced |= other.is_replaced;
        self.freed |= other.freed;
        self.escapes |= other.escapes;
        self.compared_with_zero |= other.compared_with_zero;
        self.is_asserted |= other.is_asserted;
        self.is_called |= other.is_called;
        self.is_returned |= other.is_returned;
        self.is_string |= other.is_string;
        self.is_path |= other.is_path;
        self.is_index |= other.is_index;
        self.is_compared |= other.is_compared;
        self.is_limit |= other.is_limit;
        self.is_side |= other.is_side;
        self.is_grid |= other.is_grid;
        self.scale = self.scale.max(other.scale);
        self.stride = self.stride.max(other.stride);
        self.extent = self.extent.max(other.extent);
        self.viewed_as = self.viewed_as.or(other.viewed_as);
    }
}

#[derive(Clone, Default)]
struct Summary {
    uses: BTreeMap<Route, Use>,
    /// The route of each IR parameter that is a whole C parameter.
    parameters: Vec<Option<Route>>,
    /// The values that are subtracted or put in order, the lower route first.
    pairs: BTreeSet<(Route, Route)>,
    assigned: Assigned,
}

/// For a parameter's index and an offset in its target, whether what is stored there may be other than zero.
type Assigned = BTreeMap<(i64, i64), bool>;

pub struct Usage {
    summaries: FxHashMap<FunctionId, Summary>,
}

impl Usage {
    /// `functions` has callees first.
    pub fn of(module: &Module, functions: &[FunctionId]) -> Self {
        let mut usage = Self { summaries: FxHashMap::default() };
        // The second round is for recursion.
        for &id in functions.iter().chain(functions) {
            if let (Some(body), Some(source)) = (module[id].body(), &module[id].source) {
                let mut analysis = Analysis {
                    module,
                    usage: &usage,
                    body,
                    values: FxHashMap::default(),
                    held: FxHashMap::default(),
                    characters: BTreeSet::new(),
                    uses: BTreeMap::new(),
                    fields: BTreeMap::new(),
                    pairs: BTreeSet::new(),
                    assigned: Assigned::new(),
                    null_assertions: null_assertions(module, body),
                };
                for (index, parameter) in source.parameters.iter().enumerate() {
                    if let Some((home, _)) =
                        body.variables.iter().find(|(_, variable)| variable.name == parameter.name)
                    {
                        analysis.values.insert(*home, vec![(vec![index as i64], 0)]);
                    }
                }
                for (home, variable) in &body.variables {
                    if matches!(module.c_types.bare(variable.ty), CType::Record(_)) {
                        analysis
                            .values
                            .entry(*home)
                            .or_insert_with(|| vec![(vec![LOCALS - i64::from(home.0)], 0)]);
                    }
                }
                let summary = analysis.run(module[id].parameters.len());
                usage.summaries.insert(id, summary);
            }
        }
        usage
    }

    /// `None` if the function never gets hold of that value.
    pub fn get(&self, function: FunctionId, route: &[i64]) -> Option<Use> {
        let uses = &self.summaries.get(&function)?.uses;
        let is_lost =
            (1..route.len()).any(|length| uses.get(&route[..length]).is_some_and(|outer| outer.escapes));
        let found = uses.get(route).copied().or_else(|| is_lost.then(Use::default))?;
        Some(Use { escapes: found.escapes || is_lost, ..found })
    }

    /// All that is done with a value, and with whatever it leads to.
    pub fn within(&self, function: FunctionId, route: &[i64]) -> Use {
        let uses = self.summaries.get(&function).into_iter().flat_map(|summary| &summary.uses);
        let mut all = Use::default();
        uses.filter(|(inner, _)| inner.starts_with(route)).for_each(|(_, fact)| all.join(fact));
        all
    }

    /// The offsets of the fields that the function stores to through a parameter, each with whether it may store
    /// other than zero.
    pub fn assigned(&self, function: FunctionId, parameter: usize) -> impl Iterator<Item = (i64, bool)> {
        let all = self.summaries.get(&function).into_iter().flat_map(|summary| &summary.assigned);
        all.filter(move |(field, _)| field.0 == parameter as i64).map(|(field, is_set)| (field.1, *is_set))
    }

    pub fn sets(&self, function: FunctionId, parameter: usize, offset: i64) -> bool {
        self.assigned(function, parameter).any(|field| field == (offset, true))
    }

    /// The offsets of the pointers in a parameter's target that the function relies on, and neither tests nor sets.
    pub fn required_fields(&self, function: FunctionId, parameter: usize) -> impl Iterator<Item = i64> {
        let uses = self.summaries.get(&function).into_iter().flat_map(|summary| &summary.uses);
        uses.filter_map(move |(route, fact)| match route[..] {
            [index, 0, offset] if index == parameter as i64 && fact.is_required() => {
                (!self.sets(function, parameter, offset)).then_some(offset)
            }
            _ => None,
        })
    }

    /// Whether the function subtracts or orders the two, as C allows only of pointers into one object.
    pub fn relates(&self, function: FunctionId, left: &Route, right: &Route) -> bool {
        let pair = (left.min(right).clone(), left.max(right).clone());
        self.summaries.get(&function).is_some_and(|summary| summary.pairs.contains(&pair))
    }
}

/// The values that a register may hold, each with a constant added to it.
type Origins = Vec<(Route, i64)>;

struct Analysis<'a> {
    module: &'a Module,
    usage: &'a Usage,
    body: &'a Body,
    values: FxHashMap<Register, Origins>,
    /// What each local variable may hold.
    held: FxHashMap<Register, Origins>,
    /// The values that are loaded as single bytes.
    characters: BTreeSet<Route>,
    uses: BTreeMap<Route, Use>,
    /// What each field of a local struct may hold.
    fields: BTreeMap<Route, Origins>,
    pairs: BTreeSet<(Route, Route)>,
    assigned: Assigned,
    null_assertions: BTreeSet<Register>,
}

fn add(origins: &mut Origins, more: Origins) {
    for origin in more {
        if origins.len() < MOST_PLACES && origins.iter().all(|known| known.0 != origin.0) {
            origins.push(origin);
        }
    }
}

impl Analysis<'_> {
    fn run(mut self, parameter_count: usize) -> Summary {
        let mut parameters: Vec<_> = (0..parameter_count)
            .map(|index| Some(self.values.get(&Register(index as u32))?[0].0.clone()))
            .collect();
        for instruction in self.body.instructions() {
            match (&instruction.op, instruction.result) {
                (Op::Alloca { .. }, Some(result)) => drop(self.held.insert(result, Vec::new())),
                (Op::Store { value, pointer }, _) => {
                    if let Some(parameter) =
                        value.register().and_then(|value| parameters.get_mut(value.index()))
                    {
                        *parameter = self.origins(pointer).pop().map(|(home, _)| [home, vec![0]].concat());
                    }
                }
                _ => {}
            }
        }
        for instruction in std::iter::repeat_n(self.body, PASSES).flat_map(Body::instructions) {
            let origins = self.step(instruction);
            if let Some(result) = instruction.result.filter(|_| !origins.is_empty()) {
                add(self.values.entry(result).or_default(), origins);
            }
        }
        self.note_indexing();
        self.note_fields();
        Summary { uses: self.uses, parameters, pairs: self.pairs, assigned: self.assigned }
    }

    /// What callees do with a field of a local struct, they do with the input that was put there.
    fn note_fields(&mut self) {
        for (field, origins) in std::mem::take(&mut self.fields) {
            let escapes = self.uses.get(&field[..1]).is_some_and(|whole| whole.escapes);
            let inner = self.uses.iter().filter(|(route, _)| route.starts_with(&field));
            let inner = inner.map(|(route, fact)| (route[field.len()..].to_vec(), *fact));
            let inner: Vec<_> = inner.chain([(Vec::new(), Use { escapes, ..Use::default() })]).collect();
            for ((start, _), (rest, fact)) in
                origins.iter().flat_map(|it| inner.iter().map(move |on| (it, on)))
            {
                self.note_at([&start[..], rest].concat(), *fact);
            }
        }
        self.uses.retain(|route, _| route[0] > LOCALS);
    }

    fn note_at(&mut self, mut route: Route, fact: Use) {
        let fact = if route.len() > LONGEST_ROUTE { Use { escapes: true, ..Use::default() } } else { fact };
        route.truncate(LONGEST_ROUTE);
        self.uses.entry(route).or_default().join(&fact);
    }

    fn relate(&mut self, left: &Route, right: &Route) {
        self.pairs.extend((left != right).then(|| (left.min(right).clone(), left.max(right).clone())));
    }

    fn relate_all(&mut self, left: &Operand, right: &Operand) {
        for (left, _) in self.origins(left) {
            self.origins(right).iter().for_each(|(right, _)| self.relate(&left, right));
        }
    }

    fn note_indexing(&mut self) {
        for indexing::Indexing { base, scale, is_grid, parts, limits } in indexing::of(self.body) {
            self.note(base, Use { is_grid, scale, ..Use::default() });
            let is_input = !self.origins(base).is_empty();
            // A local's own register stands for its address.
            for register in
                parts.union(&limits).filter(|register| is_input && !self.held.contains_key(register))
            {
                let fact = Use { is_side: is_grid, is_limit: limits.contains(register), ..Use::default() };
                for (route, _) in self.values.get(register).into_iter().flatten() {
                    self.uses.entry(route.clone()).or_default().join(&fact);
                }
            }
        }
    }

    fn origins(&self, operand: &Operand) -> Origins {
        operand.register().and_then(|register| self.values.get(&register)).cloned().unwrap_or_default()
    }

    fn note(&mut self, operand: &Operand, fact: Use) {
        for (route, offset) in self.origins(operand) {
            let extent = if fact.extent == 0 { 0 } else { fact.extent.saturating_add_signed(offset) };
            let cleared = if offset == 0 { fact.cleared } else { 0 };
            // Bytes of unknown number that start inside a struct are those of one of its members.
            let stride = if fact.stride == u64::MAX && offset > 0 { 1 } else { fact.stride };
            self.uses.entry(route).or_default().join(&Use { stride, extent, cleared, ..fact });
        }
    }

    fn step(&mut self, instruction: &Instruction) -> Origins {
        let (nothing, types) = (Use::default(), &self.module.types);
        match &instruction.op {
            Op::Load { pointer } => return self.load(pointer, types.store_size_of(instruction.ty)),
            Op::Store { value, pointer } => self.store(value, pointer),
            Op::Offset { base, offset, scaled } => {
                let stride = scaled.iter().map(|index| index.1.unsigned_abs()).max().unwrap_or(0);
                let stride = if *offset < 0 { stride.max(offset.unsigned_abs()) } else { stride };
                self.note(base, Use { stride, extent: offset.saturating_add(1).max(0) as u64, ..nothing });
                for (index, _) in scaled {
                    self.note(index, Use { is_index: true, ..nothing });
                }
                return self
                    .origins(base)
                    .into_iter()
                    .map(|(route, start)| (route, start.saturating_add(*offset)))
                    .collect();
            }
            Op::Binary { op: BinaryOp::Add | BinaryOp::Sub, left, right, .. }
                if right.integer().is_some() =>
            {
                return self.origins(left);
            }
            Op::Binary { op: BinaryOp::Sub, left, right, .. } => self.relate_all(left, right),
            Op::Cast { .. } | Op::Phi(_) | Op::Select { .. } => {
                return instruction
                    .op
                    .operands()
                    .into_iter()
                    .flat_map(|operand| self.origins(operand))
                    .collect();
            }
            Op::IntCompare { left, .. }
                if instruction.result.is_some_and(|test| self.null_assertions.contains(&test)) =>
            {
                self.note(left, Use { is_asserted: true, ..nothing });
            }
            Op::IntCompare { predicate, left, right } => {
                if left.ty == TypeId::POINTER && !matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) {
                    self.relate_all(left, right);
                }
                for (value, other) in [(left, right), (right, left)] {
                    self.note(value, Use { is_compared: !instruction.sanitizer, ..nothing });
                    if other.integer() == Some(0) {
                        self.compared_with_zero(value);
                    }
                }
            }
            Op::Terminator(Terminator::Switch { value, cases, .. })
                if cases.iter().any(|case| case.0 == 0) =>
            {
                self.compared_with_zero(value);
            }
            Op::Terminator(Terminator::Return(Some(value))) => {
                self.note(value, Use { escapes: true, is_returned: true, ..nothing });
            }
            Op::AtomicUpdate { pointer, .. } | Op::CompareExchange { pointer, .. } => {
                self.note(pointer, Use { read: true, written: true, ..nothing });
            }
            Op::Call(call) => self.call(call, instruction.result.is_none()),
            _ => {}
        }
        Vec::new()
    }

    fn load(&mut self, pointer: &Operand, size: u64) -> Origins {
        self.note(pointer, Use { read: true, extent: size, ..Use::default() });
        let mut loaded =
            pointer.register().and_then(|local| self.held.get(&local)).cloned().unwrap_or_default();
        for (mut route, offset) in self.origins(pointer) {
            if route.len() < LONGEST_ROUTE {
                route.push(offset);
                loaded.extend(self.fields.get(&route).into_iter().flatten().cloned());
                self.uses.entry(route.clone()).or_default();
                if size == 1 {
                    self.characters.insert(route.clone());
                }
                loaded.push((route, 0));
            } else {
                self.uses.entry(route).or_default().escapes = true;
            }
        }
        loaded
    }

    fn store(&mut self, value: &Operand, pointer: &Operand) {
        let origins = self.origins(value);
        let local = pointer.register();
        if let [(home, 0)] = &self.origins(pointer)[..]
            && let [index] = home[..]
            && index >= 0
            && origins.iter().any(|(route, _)| route[0] != index)
        {
            self.uses.entry(vec![index, 0]).or_default().is_replaced = true;
        }
        if let Some(held) = local.and_then(|local| self.held.get_mut(&local)) {
            add(held, origins);
            let types = &self.module.c_types;
            let variable = self.body.variables.iter().find(|(home, _)| Some(*home) == local);
            let viewed_as = variable
                .map(|(_, variable)| variable.ty)
                .filter(|&ty| types.pointee(ty).is_some_and(|to| types.size_of(to) > 0));
            self.note(value, Use { viewed_as, ..Use::default() });
        } else if let [(start, offset)] = &self.origins(pointer)[..]
            && let [home @ ..=LOCALS] = start[..]
        {
            add(self.fields.entry(vec![home, *offset]).or_default(), origins);
        } else {
            self.assign(pointer, 0, value.integer() != Some(0));
            self.note(value, Use { escapes: true, ..Use::default() });
            self.note(
                pointer,
                Use { written: true, extent: self.module.types.store_size_of(value.ty), ..Use::default() },
            );
        }
    }

    fn assign(&mut self, pointer: &Operand, further: i64, is_set: bool) {
        for (route, offset) in self.origins(pointer) {
            if let [index @ (0..), 0] = route[..] {
                *self.assigned.entry((index, offset.saturating_add(further))).or_default() |= is_set;
            }
        }
    }

    fn compared_with_zero(&mut self, value: &Operand) {
        self.note(value, Use { compared_with_zero: true, ..Use::default() });
        for (route, _) in self.origins(value) {
            if self.characters.contains(&route) {
                self.uses.entry(route[..route.len() - 1].to_vec()).or_default().is_string = true;
            }
        }
    }

    fn call(&mut self, call: &Call, is_void: bool) {
        let callee = match symbol_of(&call.callee) {
            Some(Symbol::Function(id)) => Some(id),
            _ => None,
        };
        self.note(&call.callee, Use { is_called: true, ..Use::default() });
        let summary = callee.and_then(|id| self.usage.summaries.get(&id));
        for (index, argument) in call.arguments.iter().enumerate() {
            let operand = &argument.operand;
            // A callee that is given a local's address can get at what the local holds.
            for (route, _) in operand.register().and_then(|local| self.held.get(&local)).into_iter().flatten()
            {
                self.uses.entry(route.clone()).or_default().escapes = true;
            }
            if let Some((summary, Some(parameter))) =
                summary.and_then(|summary| Some((summary, summary.parameters.get(index)?)))
            {
                self.pass(operand, summary, parameter);
            } else if operand.ty == TypeId::POINTER {
                let callee = callee.map(|id| &self.module[id]);
                let fact = library_use(callee, call, index, is_void);
                let is_set = index == 0 && callee.is_some_and(|callee| callee.name.contains("memset"));
                self.note(operand, Use { cleared: if is_set { fact.extent } else { 0 }, ..fact });
            }
        }
    }

    /// Takes on what a callee does with the value at `parameter`.
    fn pass(&mut self, operand: &Operand, summary: &Summary, parameter: &Route) {
        for (route, fact) in
            summary.uses.range(parameter.clone()..).take_while(|(route, _)| route.starts_with(parameter))
        {
            let [first, rest @ ..] = &route[parameter.len()..] else {
                self.note(operand, Use { is_returned: false, ..*fact });
                continue;
            };
            for (start, offset) in self.origins(operand) {
                self.note_at([&start, &[first.saturating_add(offset)][..], rest].concat(), *fact);
            }
        }
        for (&(index, offset), &is_set) in &summary.assigned {
            if parameter[..] == [index, 0] {
                self.assign(operand, offset, is_set);
            }
        }
        for (left, right) in &summary.pairs {
            if let (Some([left]), Some([right])) =
                (left.strip_prefix(&parameter[..]), right.strip_prefix(&parameter[..]))
            {
                for (start, offset) in self.origins(operand) {
                    let field = |at: &i64| [&start[..], &[at.saturating_add(offset)]].concat();
                    self.relate(&field(left), &field(right));
                }
            }
        }
    }
}
