//! Inputs as a scenario and a model for the executor, and a model as inputs again.

use casesmith_cplan::sequence::Sequence;
use casesmith_cplan::{Form, Leaf, Scenario};
use casesmith_symex::term::{Model, Term, Var};
use casesmith_symex::{CallbackId, Feed, Input, InputId, Path, Replies, Stub};
use rustc_hash::FxHashSet;

use crate::driver::Source;
use crate::piece::{self, Kind};
use crate::{Catalog, Inputs};

/// The variables of one call.
struct Slots {
    numbers: Vec<Var>,
    texts: Vec<Vec<Var>>,
    /// The index of each text that is a stream, with its callback.
    streams: Vec<(usize, CallbackId)>,
}

pub struct Staged {
    pub plan: Scenario,
    pub model: Model,
    pub feed: Feed,
    /// How many calls before the last change an object or the library, and are not known to be needed.
    pub changers: usize,
    /// Of the last call: see [`casesmith_cplan::sequence::Joints::is_shunned`].
    pub is_shunned: bool,
    /// An argument is a field that the headers show, and that no caller of the project's uses.
    pub is_prying: bool,
    inputs: Inputs,
    slots: Vec<Slots>,
}

impl Staged {
    pub fn new(catalog: &Catalog, inputs: &Inputs) -> Option<Self> {
        let functions = || inputs.calls.iter().map(|call| (call, &catalog.functions[call.function]));
        let variants: Vec<_> = functions().map(|(call, it)| it.variant(call.values().size)).collect();
        let links = functions().zip(&variants).map(|((call, it), variant)| it.link(variant, &call.givers));
        let Sequence { mut plan, parts } = catalog.planner.sequence(&links.collect::<Vec<_>>()).ok()?;
        plan.harness.allocations_may_fail = inputs.failing_allocation > 0;
        let (mut model, mut feed, mut slots) = (Model::default(), Feed::default(), Vec::new());
        feed.failing_allocation = inputs.failing_allocation;
        for (call, (leaves, callbacks)) in inputs.calls.iter().zip(parts) {
            let (values, piece) = (call.values(), catalog.piece(call.function, call.values().size));
            let (numbers, texts) = piece::split(&plan.leaves[leaves]);
            let numbers: Vec<_> = numbers.into_iter().map(|number| number.0).collect();
            let bytes =
                texts.iter().zip(&values.texts).flat_map(|(variables, bytes)| variables.iter().zip(bytes));
            bytes.for_each(|(&variable, &byte)| model.set(variable, byte.into()));
            numbers
                .iter()
                .zip(&values.numbers)
                .for_each(|(&variable, &value)| model.set(variable, value.into()));
            let (mut streams, mut next) = (Vec::new(), callbacks.start);
            for (own, player) in piece.plan.harness.callbacks.iter().zip(&piece.players) {
                // A callback of the same name and type is shared with the earlier calls.
                let is_named = |&index: &usize| plan.harness.callbacks[index].name == own.name;
                let added = Some(next).filter(|next| callbacks.contains(next) && is_named(next));
                next += usize::from(added.is_some());
                let id = CallbackId(added.or_else(|| (0..next).rev().find(is_named))?);
                let Some(player) = player else { continue };
                let &[counts, odd_call, odd_result] = values.numbers[player.numbers..].first_chunk()?;
                let stream =
                    player.stream.map(|stream| values.texts[stream].clone()).unwrap_or_default().into();
                let replies =
                    Replies { stream, counts: counts == 1, odd_call, odd_result: odd_result as i64 };
                feed.callbacks.entry(id).or_insert(replies);
                streams.extend(player.stream.map(|stream| (stream, id)));
            }
            slots.push(Slots { numbers, texts: texts.into_iter().map(<[Var]>::to_vec).collect(), streams });
        }
        let last = functions().next_back()?.1;
        let mut staged = Self {
            plan,
            model,
            feed,
            is_shunned: last.joints.is_shunned,
            is_prying: inputs.is_prying(catalog),
            changers: inputs.changers(catalog),
            inputs: inputs.clone(),
            slots,
        };
        if let Some(extras) = &last.extras {
            staged.fix_format(extras.len());
        }
        Some(staged)
    }

    /// The declared arguments of a variadic call say what the others are, so nothing may change them.
    fn fix_format(&mut self, extras: usize) {
        let (harness, mut bytes) = (&mut self.plan.harness, FxHashSet::default());
        let Some(test) = harness.test_step() else { return };
        let arguments = &harness.steps[test].arguments;
        for argument in &arguments[..arguments.len() - extras] {
            match argument {
                Input::Scalar(term) => {
                    harness.assumptions.push(term.equals(&term.like(term.eval(&self.model))));
                }
                Input::Pointer { object, .. } if self.plan.objects[object.0].form == Form::Text => {
                    bytes
                        .extend(harness.objects[object.0].contents.iter().filter_map(|(_, it)| variable(it)));
                }
                _ => {}
            }
        }
        self.fix(&bytes);
    }

    pub(crate) fn variable(&self, call: usize, number: usize) -> Var {
        self.slots[call].numbers[number]
    }

    /// What a text of a call is the whole contents of.
    pub(crate) fn source(&self, call: usize, text: usize) -> Option<Source> {
        let slots = &self.slots[call];
        let Some(variables) = slots.texts.get(text) else {
            return slots
                .streams
                .iter()
                .find(|stream| stream.0 == text)
                .map(|stream| Source::Stream(stream.1));
        };
        let first = (0, Input::Scalar(Term::var(variables[0])));
        let object =
            self.plan.harness.objects.iter().position(|object| object.contents.first() == Some(&first))?;
        (self.plan.objects[object].form == Form::Text).then_some(Source::Object(InputId(object)))
    }

    /// Whether an argument is null because the code tests it for that.
    pub fn passes_null(&self) -> bool {
        let mut arguments = self.plan.harness.steps.iter().flat_map(|step| &step.arguments);
        arguments.any(|it| matches!(it, Input::Pointer { null_if: Some(is_null), .. } if is_null.eval(&self.model) == 1))
    }

    /// Leaves no text more than `most` variables, and makes constants of the rest. One that has more bytes than that
    /// keeps only `start` of them.
    pub fn fix_long_texts(&mut self, most: usize, start: usize) {
        let mut fixed = FxHashSet::default();
        for leaf in &self.plan.leaves {
            if let Leaf::Text(bytes) = leaf {
                let is_long = bytes.iter().skip(most).any(|&byte| self.model.value(byte) != 0);
                fixed.extend(bytes.iter().skip(if is_long { start } else { most }));
            }
        }
        self.fix(&fixed);
    }

    /// Makes constants of some bytes of texts.
    fn fix(&mut self, fixed: &FxHashSet<Var>) {
        for leaf in &mut self.plan.leaves {
            if let Leaf::Text(bytes) = leaf {
                bytes.retain(|byte| !fixed.contains(byte));
            }
        }
        self.plan.leaves.retain(|leaf| !matches!(leaf, Leaf::Text(bytes) if bytes.is_empty()));
        for (_, input) in self.plan.harness.objects.iter_mut().flat_map(|object| &mut object.contents) {
            if let Input::Scalar(term) = input
                && let Some(byte) = term.as_var().filter(|byte| fixed.contains(byte))
            {
                *term = Term::constant(byte.width(), self.model.value(byte));
            }
        }
    }

    /// The same calls with the values of another model. `path` is that of its own, with symbolic inputs.
    pub fn with_values(&self, catalog: &Catalog, model: &Model, path: &Path) -> Option<Inputs> {
        let mut inputs = self.inputs.clone();
        for (call, slots) in inputs.calls.iter_mut().zip(&self.slots) {
            let mut values = call.values().clone();
            let piece = catalog.piece(call.function, values.size);
            values
                .numbers
                .iter_mut()
                .zip(&slots.numbers)
                .for_each(|(value, &it)| *value = model.value(it) as u64);
            for (text, variables) in values.texts.iter_mut().zip(&slots.texts) {
                *text = variables.iter().map(|&byte| model.value(byte) as u8).collect();
            }
            for (number, &value) in piece.numbers.iter().zip(&values.numbers) {
                if let Kind::Length(text) = number.kind {
                    values.texts[text].truncate(value as usize);
                }
            }
            for &(text, callback) in &slots.streams {
                let mut read = Vec::new();
                for call in path.stub_calls.iter().filter(|call| call.stub == Stub::Callback(callback)) {
                    let count = call.result.as_ref()?.term(0, 1).eval(model) as usize;
                    let bytes = call.outputs.iter().flat_map(|output| &output.1).flat_map(|&variable| {
                        model.value(variable).to_le_bytes().into_iter().take(variable.width() as usize / 8)
                    });
                    read.extend(bytes.take(count));
                }
                read.extend(values.texts[text].iter().skip(read.len()));
                values.texts[text] = read;
            }
            call.settled = catalog.settle(call.function, values)?;
        }
        Some(inputs)
    }
}

fn variable(input: &Input) -> Option<Var> {
    if let Input::Scalar(term) = input { term.as_var() } else { None }
}
