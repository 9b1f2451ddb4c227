//! Turns a call that succeeded into the set-up of later ones.

use std::collections::BTreeSet;

use casesmith_cmodel::literal;
use casesmith_llvm::{CType, CTypeId, Encoding, GlobalId};
use casesmith_symex::term::{Model, Term, Var};
use casesmith_symex::{End, Input, Memory, ObjectKind, Path};

use super::api::SELF;
pub use super::footprint::Footprints;
use super::{Form, Planner, Scenario, names};
use crate::shape::{Call, Shape};

/// The most calls in a row that are tried for filling a container.
const MOST_REPEATS: usize = 70;
const LETTERS: usize = 26;

/// Calls that lead somewhere.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// Those that set the library's own variables.
    pub(crate) opening: Vec<Call>,
    pub(crate) globals: Vec<GlobalId>,
    /// The key of a type, and those that give a value of it.
    pub(crate) made: Option<(String, Shape)>,
    pub aftermath: Aftermath,
}

/// What the last call has left of its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aftermath {
    Ordinary,
    /// It points to a block that has been freed, which may take no new branch to go wrong.
    Dangling,
    /// The call failed, so a caller only asks why and frees the object.
    Failed,
}

impl State {
    pub fn key(&self) -> Option<&str> {
        self.made.as_ref().map(|made| made.0.as_str())
    }

    /// The function that the value starts from.
    pub fn maker(&self) -> Option<&str> {
        Some(&self.made.as_ref()?.1.calls()?.0.function)
    }
}

/// What the call under test made or changed on one path.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Effect {
    /// Of the value's type. `None` stands for the library's own variables.
    pub key: Option<String>,
    /// Equal for values that are alike.
    pub digest: u64,
    pub aftermath: Aftermath,
    subject: Subject,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Subject {
    Result,
    /// The argument with this index.
    Filled(usize),
    Changed(usize),
    Globals,
}

impl Effect {
    /// Whether the same call could be made again, on what it left.
    pub fn is_repeatable(&self) -> bool {
        self.aftermath != Aftermath::Failed && matches!(self.subject, Subject::Changed(_) | Subject::Globals)
    }
}

impl Planner<'_> {
    /// None unless a caller would go on from here.
    pub fn effects(&self, plan: &Scenario, path: &Path) -> Vec<Effect> {
        let (function, model) = (&self.module[plan.function], path.constraints.model());
        let prints = Footprints { path, model: &model };
        let is_sound = matches!(path.end, End::Returned)
            && self.api.may_set_up(&function.name)
            && plan.doubt().is_none()
            && path.failed_allocation.is_none();
        let Some(test) = plan.harness.test_step().filter(|_| is_sound) else { return Vec::new() };
        let has_failed = self.has_failed(plan, prints, test);
        // A state that is built from two others is long, and as a rule nothing new.
        let is_chain = |argument: &&Input| {
            plan.made.iter().any(|it| it.value == **argument && matches!(it.recipe, Shape::Chain(..)))
        };
        let (before, after, arguments) = (&path.before, &path.after, &plan.harness.steps[test].arguments);
        if arguments.iter().filter(is_chain).count() > 1 {
            return Vec::new();
        }
        let effect = |key: &str, id, subject| Effect {
            key: Some(key.into()),
            digest: prints.digest(after, [id]),
            aftermath: match has_failed {
                true => Aftermath::Failed,
                false if prints.dangles(after, id) => Aftermath::Dangling,
                false => Aftermath::Ordinary,
            },
            subject,
        };
        let is_open =
            |key: &String| self.api.lifecycle(key).is_some_and(|it| !it.makers.is_empty() && !it.are_given);
        let held =
            prints.reach(after, arguments.iter().filter_map(|argument| prints.target(after, argument)));
        let is_block = |id: &_| after.object(*id).is_some_and(|object| object.kind == ObjectKind::Heap);
        let returns_pointer = self.module.c_types.pointee(plan.steps[test].returns).is_some();
        let fresh = prints
            .target(after, &Input::Result(test))
            .filter(|id| returns_pointer && is_block(id) && !held.contains(id));

        let is_copy = |key: &String| {
            plan.made.iter().any(|made| made.key == *key)
                && fresh.is_some_and(|id| before.object(id).is_none())
        };
        let result = self
            .api
            .key_of_result(self.module, plan.function)
            .filter(|key| is_open(key) && !is_copy(key))
            .zip(fresh);
        let mut effects = Vec::from_iter(result.map(|(key, id)| effect(&key, id, Subject::Result)));
        for (index, argument) in
            arguments.iter().enumerate().filter(|(index, _)| self.api.fills(&function.name, *index))
        {
            let (types, ty) = (&self.module.c_types, plan.steps[test].parameters[index].1);
            let (ty, value) = match (types.pointee(ty).filter(|&to| types.pointee(to).is_some()), argument) {
                (Some(handle), &Input::Pointer { object, .. }) => {
                    (handle, Input::Stored { object, offset: 0 })
                }
                _ => (ty, argument.clone()),
            };
            let filled = self.api.key_of_type(types, ty).filter(is_open).zip(prints.target(after, &value));
            effects.extend(filled.map(|(key, id)| effect(&key, id, Subject::Filled(index))));
        }
        let made = |(index, argument): (usize, &Input)| {
            Some((index, plan.made.iter().find(|it| it.value == *argument)?))
        };
        let first = arguments.iter().enumerate().find_map(made);
        if let Some((index, made)) = first.filter(|_| fresh.is_none() && !self.frees(plan.function))
            && let Some(id) = prints.target(after, &made.value)
        {
            let changed = effect(&made.key, id, Subject::Changed(index));
            effects.extend((changed.digest != prints.digest(before, [id])).then_some(changed));
        }
        let globals = changed_globals(path, before);
        if first.is_none() && effects.is_empty() && fresh.is_none() && !globals.is_empty() {
            let all = changed_globals(path, &path.initial);
            let digest =
                all.iter().fold(prints.digest(after, all.iter().map(|&id| path.global(id))), |sum, id| {
                    sum.rotate_left(7) ^ u64::from(id.0)
                });
            effects.push(Effect {
                key: None,
                digest,
                aftermath: Aftermath::Ordinary,
                subject: Subject::Globals,
            });
        }
        effects.retain(|effect| !has_failed || matches!(effect.subject, Subject::Changed(_)));
        effects
    }

    fn frees(&self, function: casesmith_llvm::FunctionId) -> bool {
        let lifecycle =
            self.api.key_of_parameter(self.module, function, 0).and_then(|key| self.api.lifecycle(&key));
        lifecycle.is_some_and(|it| {
            it.destructors.iter().any(|&id| self.module[id].name == self.module[function].name)
        })
    }

    fn has_failed(&self, plan: &Scenario, prints: Footprints, test: usize) -> bool {
        let Footprints { path, model } = prints;
        let bits = self.module.types.bits_of(self.module[plan.function].returns).filter(|&bits| bits <= 64);
        let result = path.results.get(test).and_then(Option::as_ref).zip(bits);
        let number =
            result.map(|(result, bits)| result.term(0, bits.div_ceil(8)).trunc(bits).sext(128).eval(model));
        let recorded = |memory| prints.errors(&self.module.c_types, plan, memory);
        recorded(&path.after) > recorded(&path.before)
            || number.is_some_and(|number| self.api.failure(plan.function).is(number as i128))
    }

    /// Whether the call is one that every function is tried with anyway.
    pub fn is_plain(&self, plan: &Scenario, effect: &Effect) -> bool {
        let makers =
            effect.key.as_ref().and_then(|key| self.api.lifecycle(key)).map_or(&[][..], |it| it.simple());
        let is_maker = makers.iter().any(|maker| maker.function == self.module[plan.function].name);
        is_maker
            && plan.opening.is_empty()
            && plan.made.iter().all(|made| matches!(made.recipe, Shape::Call(_)))
    }

    /// The plan's set-up, and then its call. What the path depends on has the model's values, and the rest stays
    /// symbolic for later calls to decide.
    pub fn state(&self, plan: &Scenario, path: &Path, model: &Model, effect: &Effect) -> Option<State> {
        let test = plan.harness.test_step()?;
        let (inputs, parameters) = (&plan.harness.steps[test].arguments, &plan.steps[test].parameters);
        let pins = Pins {
            planner: self,
            plan,
            path,
            model,
            decided: path.constraints.vars().collect(),
            tied: plan.harness.assumptions.iter().flat_map(Term::vars).collect(),
        };
        let has_pinned_buffer = inputs.iter().any(|input| pins.is_decided_buffer(input));
        let mut arguments: Vec<_> = inputs
            .iter()
            .zip(parameters)
            .map(|(input, (_, ty))| pins.shape(input, *ty, has_pinned_buffer))
            .collect();
        let call = |arguments| Call { function: self.module[plan.function].name.clone(), arguments };
        let mut state = State {
            opening: plan.opening.clone(),
            globals: Vec::new(),
            made: None,
            aftermath: effect.aftermath,
        };
        let recipe = match effect.subject {
            Subject::Result => Shape::Call(call(arguments)),
            Subject::Filled(index) => {
                arguments[index] = Shape::Name(SELF.into());
                Shape::Call(call(arguments))
            }
            Subject::Changed(index) => {
                let earlier = std::mem::replace(&mut arguments[index], Shape::Name(SELF.into()));
                let (first, later) = earlier.calls()?;
                Shape::Chain(first.clone(), [later, &[call(arguments)]].concat())
            }
            Subject::Globals => {
                state.opening.push(call(arguments));
                return Some(State { globals: changed_globals(path, &path.initial), ..state });
            }
        };
        Some(State { made: Some((effect.key.clone()?, recipe)), ..state })
    }

    /// How often the state's last call can be repeated with different values.
    pub fn most_repeats(&self, state: &State) -> usize {
        let has_text = self.repeated(state, 1).is_some_and(|mut once| {
            last_calls(&mut once)
                .is_some_and(|calls| calls.last().is_some_and(|call| call.to_string().contains('"')))
        });
        if has_text { LETTERS } else { MOST_REPEATS }
    }

    /// The state with its last call made so many times, on the numbers from 1 and the letters from `a`.
    pub fn repeated(&self, state: &State, times: usize) -> Option<State> {
        let mut state = state.clone();
        let calls = last_calls(&mut state)?;
        let last = calls.pop()?;
        calls.extend((0..times).map(|index| self.numbered(&last, index)));
        Some(state)
    }

    fn numbered(&self, call: &Call, index: usize) -> Call {
        let types = &self.module.c_types;
        let source =
            self.module.function_named(&call.function).and_then(|id| self.module[id].source.as_ref());
        let parameters = source.map_or(&[][..], |source| &source.parameters);
        let is_text = |ty| types.pointee(ty).is_some_and(|to| types.is_const(to) && types.is_character(to));
        let has_text = parameters.iter().any(|parameter| is_text(parameter.ty));
        let arguments = call.arguments.iter().zip(parameters).map(|(shape, parameter)| {
            let is_integer = matches!(types.bare(parameter.ty), CType::Basic { encoding, .. } if !matches!(encoding, Encoding::Bool | Encoding::Complex | Encoding::Other));
            match shape {
                Shape::Call(inner) => Shape::Call(self.numbered(inner, index)),
                Shape::Any | Shape::Text { .. } if is_text(parameter.ty) => {
                    // Fast code may read a whole word of a string.
                    Shape::Text { bytes: vec![b'a' + (index % LETTERS) as u8], room: Some(8) }
                }
                Shape::Any | Shape::Integer(_) if is_integer && names::is_length(&parameter.name) => {
                    if has_text { Shape::Integer(1) } else { shape.clone() }
                }
                Shape::Any if is_integer && names::is_setting(&parameter.name) => Shape::Integer(0),
                Shape::Any if is_integer => Shape::Integer(index as i128 + 1),
                other => other.clone(),
            }
        });
        Call::new(&call.function, arguments)
    }
}

fn last_calls(state: &mut State) -> Option<&mut Vec<Call>> {
    match &mut state.made {
        Some((_, Shape::Chain(_, later))) => Some(later),
        Some(_) => None,
        None => Some(&mut state.opening),
    }
}

fn changed_globals(path: &Path, since: &Memory) -> Vec<GlobalId> {
    let global = |id| match path.after.object(id)?.kind {
        ObjectKind::Global(global) => Some(global),
        _ => None,
    };
    path.after.changed_since(since).into_iter().filter_map(global).collect()
}

/// Writes a call's arguments as shapes.
struct Pins<'a> {
    planner: &'a Planner<'a>,
    plan: &'a Scenario,
    path: &'a Path,
    model: &'a Model,
    /// The variables in the path's conditions.
    decided: BTreeSet<Var>,
    /// Those in the plan's own, such as lengths.
    tied: BTreeSet<Var>,
}

impl Pins<'_> {
    fn is_decided(&self, input: &Input) -> bool {
        matches!(input, Input::Scalar(term) if term.vars().iter().any(|variable| self.decided.contains(variable)))
    }

    fn is_decided_buffer(&self, input: &Input) -> bool {
        let Input::Pointer { object, offset: 0, .. } = *input else { return false };
        self.plan.object(object).form == Form::Text
            && self.plan.harness.objects[object.0].contents.iter().any(|(_, byte)| self.is_decided(byte))
    }

    fn shape(&self, input: &Input, ty: CTypeId, has_pinned_buffer: bool) -> Shape {
        let types = &self.planner.module.c_types;
        if let Some(made) = self.plan.made.iter().find(|made| made.value == *input) {
            return made.recipe.clone();
        }
        match input {
            Input::Null => Shape::Name("null".into()),
            &Input::Pointer { object: id, .. } if self.is_decided_buffer(input) => {
                let object = &self.plan.harness.objects[id.0];
                let mut bytes = vec![0; object.size.eval(self.model) as usize];
                for (offset, value) in &object.contents {
                    if let (Some(byte), Input::Scalar(term)) = (bytes.get_mut(*offset as usize), value) {
                        *byte = term.eval(self.model) as u8;
                    }
                }
                let is_read_only = types.pointee(ty).is_some_and(|to| types.is_const(to));
                let text = literal::without_trailing_nuls(&bytes).to_vec();
                let used =
                    if object.size.as_const().is_some() { self.path.reach(id) as usize } else { bytes.len() };
                let needs_room = !is_read_only || used > text.len() + 1;
                Shape::Text { bytes: text, room: needs_room.then_some(bytes.len().max(1) as u64) }
            }
            Input::Scalar(term) => {
                let is_tied = term.vars().iter().any(|variable| self.tied.contains(variable));
                let is_length = is_tied
                    && !matches!(
                        types.bare(ty),
                        CType::Enum(_) | CType::Basic { encoding: Encoding::Bool, .. }
                    );
                let has_buffer = self.plan.objects.iter().any(|object| object.form != Form::Single);
                let is_pinned =
                    if is_length && has_buffer { has_pinned_buffer } else { self.is_decided(input) };
                match types.bare(ty) {
                    _ if !is_pinned => Shape::Any,
                    CType::Basic { encoding: Encoding::Float, .. } => {
                        Shape::Float(f64::from_bits(term.float_convert(64).eval(self.model) as u64))
                    }
                    CType::Basic { encoding: Encoding::Signed | Encoding::SignedChar, .. } => {
                        Shape::Integer(term.sext(128).eval(self.model) as i128)
                    }
                    _ => Shape::Integer(term.eval(self.model) as i128),
                }
            }
            _ => Shape::Any,
        }
    }
}
