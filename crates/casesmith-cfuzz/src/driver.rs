//! A scenario as a driver for libFuzzer, whose data stand for one of its texts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use casesmith_cmodel::outcome::Failure;
use casesmith_cmodel::{literal, tokens};
use casesmith_cplan::sequence::Place;
use casesmith_cplan::{Form, names};
use casesmith_llvm::{CType, CTypeId, CTypes, Encoding, FunctionId};
use casesmith_symex::term::{Term, Var};
use casesmith_symex::{Behaviour, CallbackId, Input, InputId, Role, Stub};

use crate::catalog::SIZES;
use crate::corpus::{Corpus, Entry};
use crate::native::wire::Ending;
use crate::piece::Kind;
use crate::{Catalog, Inputs, Staged};

const MOST_DRIVERS: usize = 8;
/// A text with fewer values than this in the corpus has little effect on the code.
const FEWEST_SEEDS: usize = 4;

pub struct Driver {
    /// Its last call.
    pub function: FunctionId,
    /// C without its includes. They differ in what they release, which only a run can show to be right.
    pub versions: Vec<String>,
    pub seeds: Vec<Vec<u8>>,
}

/// The entries that have a text in one place, on the way to one last call.
#[derive(Default)]
struct Family<'a> {
    /// Each with the index of the call that has the text.
    entries: Vec<(&'a Entry, usize)>,
    seeds: BTreeSet<&'a [u8]>,
    edges: BTreeSet<usize>,
}

/// Those whose seeds take the most edges together.
pub fn best(catalog: &Catalog, corpus: &Corpus) -> Vec<Driver> {
    let mut families = BTreeMap::<_, Family>::new();
    let is_public = |entry: &&Entry| {
        let mut functions = entry.inputs.calls.iter().map(|call| &catalog.functions[call.function]);
        entry.inputs.failing_allocation == 0
            && functions.all(|it| {
                catalog.planner.api.is_public(it.id) && !it.joints.cuts_strings && it.extras.is_none()
            })
    };
    for entry in corpus.entries.iter().filter(is_public) {
        let calls = &entry.inputs.calls;
        for (index, call) in calls.iter().enumerate() {
            for (slot, text) in call.values().texts.iter().enumerate() {
                let family =
                    families.entry((calls[calls.len() - 1].function, call.function, slot)).or_default();
                family.entries.push((entry, index));
                family.seeds.insert(text);
                family.edges.extend(entry.features.iter().map(|feature| feature.index()));
            }
        }
    }
    families.retain(|_, family| family.seeds.len() >= FEWEST_SEEDS);
    let (mut drivers, mut reached) = (Vec::new(), BTreeSet::new());
    while drivers.len() < MOST_DRIVERS
        && let Some((&key, _)) =
            families.iter().max_by_key(|(_, it)| it.edges.difference(&reached).count() * it.seeds.len())
        && let Some(mut family) = families.remove(&key).filter(|family| !family.edges.is_subset(&reached))
    {
        family.entries.sort_by_key(|(entry, _)| {
            (entry.ending != Ending::Succeeded, entry.inputs.calls.len(), entry.cost())
        });
        let mut printed =
            family.entries.iter().take(4).map(|&(entry, call)| versions(catalog, &entry.inputs, call, key.2));
        if let Some(versions) = printed.find_map(|versions| versions) {
            let seeds = family.seeds.into_iter().map(<[u8]>::to_vec).collect();
            drivers.push(Driver { function: catalog.functions[key.0].id, versions, seeds });
            reached.append(&mut family.edges);
            families.retain(|other, _| other.0 != key.0);
        }
    }
    drivers
}

/// `None` if the inputs hold what can't be printed here.
fn versions(catalog: &Catalog, inputs: &Inputs, call: usize, text: usize) -> Option<Vec<String>> {
    let mut inputs = inputs.clone();
    let function = inputs.calls[call].function;
    let mut values = inputs.calls[call].values().clone();
    // Outputs get their room with the text.
    values = catalog.resized(function, values.clone(), SIZES - 2).unwrap_or(values);
    let piece = catalog.piece(function, values.size);
    for (number, value) in
        piece.numbers.iter().zip(&mut values.numbers).filter(|it| it.0.kind == Kind::Capacity)
    {
        *value = number.plainest();
    }
    inputs.calls[call].settled = catalog.settle(function, values)?;
    let staged = Staged::new(catalog, &inputs)?;
    let length = piece.numbers.iter().position(|number| number.kind == Kind::Length(text));
    let source = staged.source(call, text)?;
    let mut printer = Printer {
        catalog,
        types: &catalog.planner.module.c_types,
        inputs: &inputs,
        staged: &staged,
        length: length.map(|slot| staged.variable(call, slot)),
        room: piece.texts[text].room,
        source,
        names: Vec::new(),
    };
    for object in &staged.plan.objects {
        printer.name(&object.name);
    }
    for step in &staged.plan.steps {
        printer.name(step.result_name.as_deref().unwrap_or("result"));
    }
    let choices = (0..8).map(|bits| Choice {
        frees_result: bits & 1 == 0,
        frees_spent: bits & 2 != 0,
        destructor: bits >> 2,
    });
    let mut versions = Vec::new();
    for choice in choices {
        let version = printer.print(choice)?;
        versions.extend((!versions.contains(&version)).then_some(version));
    }
    Some(versions)
}

/// Where libFuzzer's data go.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Object(InputId),
    Stream(CallbackId),
}

#[derive(Clone, Copy)]
struct Choice {
    frees_result: bool,
    /// Also what a later call may have taken over.
    frees_spent: bool,
    destructor: usize,
}

struct Printer<'a> {
    catalog: &'a Catalog<'a>,
    types: &'a CTypes,
    inputs: &'a Inputs,
    staged: &'a Staged,
    source: Source,
    length: Option<Var>,
    room: usize,
    /// Of the objects, and then of the steps' results.
    names: Vec<String>,
}

impl Printer<'_> {
    fn name(&mut self, wish: &str) {
        let module = self.catalog.planner.module;
        let is_taken = |name: &str| {
            ["data", "size"].contains(&name)
                || self.names.iter().any(|it| it == name)
                || module.function_named(name).is_some()
        };
        self.names.push(tokens::unused(&literal::identifier(wish), is_taken));
    }

    fn print(&self, choice: Choice) -> Option<String> {
        let plan = &self.staged.plan;
        let mut code: String =
            (0..plan.callbacks.len()).map(|id| self.callback(CallbackId(id))).collect::<Option<_>>()?;
        let mut lines = match self.source {
            Source::Object(_) => vec![format!("if (size > {})", self.room), "    return 0;".into()],
            Source::Stream(_) => vec!["unread = data;".into(), "unread_size = size;".into()],
        };
        // An object comes before those that it points to.
        for object in (0..plan.objects.len()).rev().map(InputId) {
            lines.extend(self.declaration(object)?);
        }
        lines.push(String::new());
        let steps = plan.harness.steps.iter().enumerate().filter(|(_, step)| step.role != Role::Precondition);
        lines.extend(self.calls(&steps.map(|(index, _)| index).collect::<Vec<_>>(), 0, choice)?);
        if let Source::Object(object) = self.source {
            lines.push(format!("free({});", self.names[object.0]));
        }
        code += "int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)\n{\n";
        for line in lines {
            let _ = writeln!(code, "{}{line}", if line.is_empty() { "" } else { "    " });
        }
        Some(code + "    return 0;\n}\n")
    }

    /// The call with this index, what follows if it succeeds, and the release of what it gave.
    fn calls(&self, steps: &[usize], index: usize, choice: Choice) -> Option<Vec<String>> {
        let Some(&at) = steps.get(index) else { return Some(Vec::new()) };
        let (plan, planner) = (&self.staged.plan, self.catalog.planner);
        let (step, typed) = (&plan.harness.steps[at], &plan.steps[at]);
        let function = &self.catalog.functions[self.inputs.calls[index].function];
        let arguments =
            step.arguments.iter().zip(&typed.parameters).map(|(input, (_, ty))| self.value(input, *ty));
        let call = format!(
            "{}({})",
            planner.module[function.id].name,
            arguments.collect::<Option<Vec<_>>>()?.join(", ")
        );
        let (result, is_pointer) =
            (&self.names[plan.objects.len() + at], self.types.pointee(typed.returns).is_some());

        let mut inner = self.calls(steps, index + 1, choice)?;
        let is_spent = !self.inputs.live(self.catalog).iter().any(|object| object.0 == index);
        let (key, object) = match function.joints.gives.as_ref().map(|given| (given.key.clone(), given.place))
        {
            Some(_) if is_spent && !choice.frees_spent => (None, None),
            Some((key, Place::Result | Place::Moved)) => (Some(key), Some(result.clone())),
            Some((key, Place::Filled(at))) => (Some(key), self.value(&step.arguments[at], CTypeId::VOID)),
            Some((key, Place::Stored(at))) => (
                Some(key),
                self.value(&step.arguments[at], CTypeId::VOID).map(|it| it.trim_start_matches('&').into()),
            ),
            None if is_pointer && choice.frees_result && index + 1 == steps.len() => {
                (planner.api.key_of_result(planner.module, function.id), Some(result.clone()))
            }
            None | Some((_, Place::View)) => (None, None),
        };
        inner.extend(object.map(|object| self.release(key.as_deref(), function.id, &object, choice)));
        let (mut lines, condition) = match planner.api.failure(function.id) {
            _ if inner.is_empty() => return Some(vec![format!("{call};")]),
            _ if is_pointer => {
                (vec![format!("{} = {call};", self.types.declare(typed.returns, result))], result.clone())
            }
            Failure::Never => return Some([vec![format!("{call};")], inner].concat()),
            Failure::Null | Failure::Zero => (Vec::new(), call),
            Failure::Negative => (Vec::new(), format!("{call} >= 0")),
            Failure::Nonzero => (Vec::new(), format!("{call} == 0")),
        };
        lines.push(format!("if ({condition}) {{"));
        lines.extend(inner.into_iter().map(|line| format!("    {line}")).chain(["}".into()]));
        Some(lines)
    }

    fn release(&self, key: Option<&str>, maker: FunctionId, object: &str, choice: Choice) -> String {
        let module = self.catalog.planner.module;
        let lifecycle = key.and_then(|key| self.catalog.planner.api.lifecycle(key));
        let mut destructors = lifecycle.map(|lifecycle| lifecycle.destructors.clone()).unwrap_or_default();
        destructors.sort_by_key(|&id| names::shared_words(&module[id].name, &module[maker].name) == 0);
        match destructors.get(choice.destructor).or(destructors.first()).map(|&id| &module[id]) {
            Some(it) => {
                format!("{}({object}{});", it.name, ", NULL".repeat(it.parameters.len().saturating_sub(1)))
            }
            None if object.starts_with('&') => format!("(void){object};"),
            None => format!("free((void *){object});"),
        }
    }

    fn declaration(&self, id: InputId) -> Option<Vec<String>> {
        let (planned, object) = (self.staged.plan.object(id), &self.staged.plan.harness.objects[id.0]);
        let (name, ty) = (&self.names[id.0], self.types.unqualified(planned.element));
        let size = object.size.eval(&self.staged.model) as u64;
        if self.source == Source::Object(id) {
            let extent = match object.size.as_const().map(|size| (size as usize).checked_sub(self.room)) {
                Some(Some(1)) => "size + 1".into(),
                None if self.length.is_some() => "size".into(),
                _ => size.to_string(),
            };
            let pointer = self.types.declare(ty, &format!("*{name}"));
            return Some(vec![
                format!("{pointer} = calloc({extent}, 1);"),
                format!("memcpy({name}, data, size);"),
            ]);
        }
        let is_blank = |input: &Input| match input {
            Input::Scalar(term) => !self.is_length(term) && term.eval(&self.staged.model) == 0,
            other => *other == Input::Null,
        };
        let contents = || object.contents.iter().filter(|(offset, input)| *offset < size && !is_blank(input));
        let count = (size / self.types.size_of(ty).max(1)).max(1);
        let declarator = if planned.form == Form::Single { name.clone() } else { format!("{name}[{count}]") };
        let value = match (planned.form, self.types.bare(ty)) {
            _ if contents().next().is_none() => "{0}".into(),
            (Form::Text, _) => {
                let mut bytes = vec![0; size as usize];
                for (offset, input) in contents() {
                    let Input::Scalar(term) = input else { return None };
                    bytes[*offset as usize] = term.eval(&self.staged.model) as u8;
                }
                literal::string(literal::without_trailing_nuls(&bytes))
            }
            (Form::Single, CType::Record(record)) => {
                let field = |(offset, input): &(u64, Input)| {
                    let member = record
                        .members
                        .iter()
                        .find(|it| it.bit_offset == 8 * offset && it.bit_width.is_none())?;
                    Some(format!(".{} = {}", member.name, self.value(input, member.ty)?))
                };
                format!("{{{}}}", contents().map(field).collect::<Option<Vec<_>>>()?.join(", "))
            }
            (Form::Single, _) => self.value(&contents().next()?.1, ty)?,
            (Form::Array, _) => return None,
        };
        Some(vec![format!("{} = {value};", self.types.declare(ty, &declarator))])
    }

    fn is_length(&self, term: &Term) -> bool {
        self.length.is_some_and(|length| term.vars() == [length])
    }

    fn value(&self, input: &Input, ty: CTypeId) -> Option<String> {
        let (plan, model) = (&self.staged.plan, &self.staged.model);
        Some(match input {
            Input::Scalar(term) if self.is_length(term) => "size".into(),
            Input::Scalar(term) => match self.types.bare(ty) {
                CType::Basic { encoding: Encoding::Float, .. } => {
                    let number = f64::from_bits(term.float_convert(64).eval(model) as u64);
                    number.is_finite().then(|| format!("{number:?}"))?
                }
                CType::Basic { .. } | CType::Enum(_) => (term.sext(128).eval(model) as i128).to_string(),
                _ => return None,
            },
            Input::Null => "NULL".into(),
            Input::Pointer { null_if: Some(is_null), .. } if is_null.eval(model) == 1 => "NULL".into(),
            &Input::Pointer { object, offset, .. } => {
                match (&self.names[object.0], plan.object(object).form, offset) {
                    (name, Form::Single, 0) => format!("&{name}"),
                    (name, _, 0) => name.clone(),
                    (name, _, _) if self.source == Source::Object(object) => {
                        (offset == self.room as u64).then(|| format!("{name} + size"))?
                    }
                    (name, _, _) => format!(
                        "{name} + {}",
                        offset / self.types.size_of(plan.object(object).element).max(1)
                    ),
                }
            }
            Input::Stored { object, .. } => self.names[object.0].clone(),
            Input::Result(step) => self.names[plan.objects.len() + step].clone(),
            Input::Function(id) => self.catalog.planner.module[*id].name.clone(),
            Input::Callback(id) => match &plan.harness.callbacks[id.0].behaviour {
                Behaviour::Library(name) => name.clone(),
                _ => self.callback_name(*id),
            },
            Input::Global(_) | Input::ByValue(_) | Input::Field(_) => return None,
        })
    }

    fn callback_name(&self, id: CallbackId) -> String {
        format!("{}_{}", literal::identifier(&self.staged.plan.harness.callbacks[id.0].name), id.0 + 1)
    }

    /// Its definition, if it needs one.
    fn callback(&self, id: CallbackId) -> Option<String> {
        let plan = &self.staged.plan;
        let Some(replies) = self.staged.feed.callbacks.get(&id) else { return Some(String::new()) };
        let ty = plan.callbacks[id.0];
        let CType::Function { returns, parameters, .. } =
            self.types.bare(self.types.pointee(ty).unwrap_or(ty))
        else {
            return None;
        };
        let buffer =
            plan.harness.contract(Stub::Callback(id))?.buffers.iter().find(|buffer| buffer.length.is_some());
        let [to, length] = [buffer.map(|it| it.pointer), buffer.and_then(|it| it.length)]
            .map(|at| format!("arg{}", at.unwrap_or(0) + 1));
        let (mut before, mut body) = ("", String::new());
        if self.source == Source::Stream(id) {
            before = "static const uint8_t *unread;\nstatic size_t unread_size;\n\n";
            body = format!(
                "    size_t count = (size_t){length} < unread_size ? (size_t){length} : unread_size;\n    \
                 memcpy({to}, unread, count);\n    unread += count;\n    unread_size -= count;\n    return count;\n"
            );
        } else if !matches!(self.types.bare(*returns), CType::Void) {
            let counts = replies.counts && buffer.is_some_and(|buffer| !buffer.is_filled);
            body = format!("    return {};\n", if counts { &length } else { "0" });
        }
        let list: Vec<_> =
            (1..).zip(parameters).map(|(at, &ty)| self.types.declare(ty, &format!("arg{at}"))).collect();
        let head = format!(
            "{}({})",
            self.callback_name(id),
            if list.is_empty() { "void".into() } else { list.join(", ") }
        );
        Some(format!("{before}static {}\n{{\n{body}}}\n\n", self.types.declare(*returns, &head)))
    }
}
