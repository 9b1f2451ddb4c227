//! Tells an error in the user's code from one that our choice of inputs brought about.

use casesmith_cmodel::outcome::Failure;
use casesmith_cmodel::target::Target;
use casesmith_cplan::api::ApiModel;
use casesmith_cplan::settings::Settings;
use casesmith_cplan::states::Footprints;
use casesmith_cplan::{Leaf, Made, Pairing, Scenario, Variant, names};
use casesmith_llvm::{FunctionId, Module, Symbol};
use casesmith_symex::term::{Model, Term, Var, mask};
use casesmith_symex::{
    Address, Callee, End, ErrorKind, Fault, Hardware, Harness, Input, InputId, Object, ObjectKind, Options,
    Path, Stub, Value,
};

use super::Project;
use super::entries::is_handler;

pub const GUESSED: &str = "the size or the storage of an input was guessed";

pub const DISMISSED: &str = "the settings dismiss it";

pub fn is_dismissed(settings: &Settings, module: &Module, fault: &Fault) -> bool {
    settings
        .dismisses(fault.kind.name(), fault.stack.iter().map(|frame| module[frame.function].name.as_str()))
}

/// Whether it comes of a null pointer that was tried only for the sake of the code that tests for it.
pub fn is_unasked(variant: &Variant, allows_null: bool, plan: &Scenario, path: &Path, fault: &Fault) -> bool {
    let has_null = variant.has_null_parameter() && !allows_null
        || plan.harness.allocations_may_fail && path.failed_allocation.is_some();
    has_null && matches!(fault.kind, ErrorKind::NullDereference | ErrorKind::Assertion | ErrorKind::Abort)
}

/// Why an error on this path says nothing of the function, if it doesn't. The path may be symbolic or concrete.
pub fn doubt(project: &Project, plan: &Scenario, path: &Path, fault: &Fault) -> Option<&'static str> {
    if Some(path.step) < plan.harness.test_step() {
        return Some("it happens in a set-up call");
    }
    let suspect = Suspect { project, plan, path, fault };
    // Only a library with a header has a manual, which may ask more of callers than the code shows.
    let has_manual = project.api.is_behind_headers(plan.function);
    let is_inner =
        !has_manual && project.api.headers().next().is_some() && !project.module()[plan.function].is_static;
    if is_inner && plan.made_arguments().next().is_some() {
        return Some("no public header declares the function, so its callers may keep to terms of their own");
    }
    plan.doubt().or_else(|| suspect.of_stand_ins()).or_else(|| has_manual.then(|| suspect.of_terms())?)
}

struct Suspect<'a> {
    project: &'a Project,
    plan: &'a Scenario,
    path: &'a Path,
    fault: &'a Fault,
}

impl Suspect<'_> {
    fn input(&self) -> Option<InputId> {
        input_at_fault(self.plan, self.path, self.fault)
    }

    /// What the test puts in the place of real code or data may be unlike it.
    fn of_stand_ins(&self) -> Option<&'static str> {
        let Self { plan, path, fault, .. } = *self;
        let is_address = |value: &Value| {
            matches!(Address::decode(path.constraints.eval(&value.term) as u64), Address::In { .. })
        };
        let mut idle_stubs = path.stub_calls.iter().filter(|call| call.outputs.is_empty());
        let mut blocks =
            path.stub_calls.iter().filter_map(|call| call.result.as_ref()).flat_map(|it| it.targets());
        let is_overflow = fault.kind == ErrorKind::OutOfBounds;
        if self.input().is_some_and(|input| {
            plan.object(input).has_default_length
                && path.constraints.eval(&plan.harness.objects[input.0].size) == 0
        }) {
            Some("a length of 0 seems to stand for a default")
        } else if fault.kind == ErrorKind::UninitializedRead
            && idle_stubs.any(|call| call.arguments.iter().any(is_address))
        {
            Some("a stub or callback was given a pointer, and wrote nothing through it")
        } else if is_overflow && self.input().is_none() && blocks.any(|id| Some(id) == fault.object) {
            Some("a stub or callback gave the block, and its size was guessed")
        } else if is_overflow && self.input().is_some_and(|input| plan.object(input).is_imitation) {
            Some("the struct was written by hand, and the library fills in such structs itself")
        } else if !plan.steps.iter().all(|step| step.parameters.is_empty())
            && is_handler(self.project, plan.function)
        {
            Some("it is a handler, whose arguments the library prepares")
        } else if self.comes_of_a_register() {
            Some("it takes a value of a register, which the chip may never give")
        } else {
            None
        }
    }

    /// Whether the call comes as far and returns, if only one register gives something else.
    fn comes_of_a_register(&self) -> bool {
        const MOST_READS: usize = 12;
        let reads =
            self.path.stub_calls.iter().rev().filter(|call| call.stub == Stub::Hardware(Hardware::Read));
        let mut options = Options { stubs_fill_outputs: true, ..Options::default() };
        options.budgets.steps = 8 * self.path.steps + 4000;
        // The edge into a failed check is taken only on the way to the error.
        let edges = self.project.program.edges();
        let last_decision = self
            .path
            .trace()
            .filter(|edge| edges[edge.index()].is_decision || edges[edge.index()].from.is_none())
            .last();
        let passes_there = |(variable, value): (Var, u128)| {
            let mut model = self.path.constraints.model();
            model.set(variable, value);
            casesmith_symex::replay(&self.project.program, &self.plan.harness, &options, &model).is_some_and(
                |path| {
                    matches!(path.end, End::Returned) && path.trace().any(|edge| Some(edge) == last_decision)
                },
            )
        };
        let variables = reads
            .take(MOST_READS)
            .filter_map(|call| call.result.as_ref())
            .flat_map(|it| it.term(0, 1).vars());
        variables
            .flat_map(|it| [0, 1, 0x100, mask(it.width())].map(|value| (it, value & mask(it.width()))))
            .any(passes_there)
    }

    /// The call may break terms that only the manual states.
    fn of_terms(&self) -> Option<&'static str> {
        let is_unpaired = self.plan.pairing == Pairing::Unknown;
        let (api, name) = (&self.project.api, &self.project.module()[self.plan.function].name);
        let is_deprecated = api.is_deprecated(name);
        match self.fault.kind {
            ErrorKind::OutOfBounds | ErrorKind::UninitializedRead | ErrorKind::NullDereference
                if is_unpaired =>
            {
                Some("the type is made for several uses, and nothing shows which one the function is for")
            }
            _ if follows_a_failure(self.project, self.plan, self.path) => {
                Some("a call of the set-up has failed, by its object's own record")
            }
            ErrorKind::OutOfBounds if is_deprecated && self.input().is_some() => Some(
                "the function is deprecated, as is common where it asks more of a buffer than its length says",
            ),
            ErrorKind::OutOfBounds | ErrorKind::NullDereference | ErrorKind::Assertion
                if api.has_caution(name) =>
            {
                Some("the function's comment in its header warns of terms, which the call may break")
            }
            ErrorKind::OutOfBounds if self.ignores_length_by_option() => {
                Some("an option has the function ignore the buffer's length, and look for its end itself")
            }
            ErrorKind::OutOfBounds if self.comes_of_unmeasured_input() => {
                Some("the function is not told the size of a buffer, so it must take that on trust")
            }
            ErrorKind::OutOfBounds if self.comes_of_trusted_amount() => {
                Some("it takes a count or an index that the function never compares with a limit")
            }
            ErrorKind::SignedOverflow | ErrorKind::InvalidShift if self.comes_of_negative_amount() => {
                Some("it takes a negative count")
            }
            ErrorKind::NullDereference if self.removes_a_stranger() => {
                Some("it takes an item out of a container that no call has put it in")
            }
            ErrorKind::Leak if self.repeats_the_maker() => {
                Some("the object's maker has made this call already")
            }
            ErrorKind::Leak if self.repeats_the_set_up() => {
                Some("the function makes a call of the set-up itself")
            }
            _ => None,
        }
    }

    /// The path is the same for any length beside the buffer, and with no options the call is free of the error.
    fn ignores_length_by_option(&self) -> bool {
        let (harness, model) = (&self.plan.harness, self.path.constraints.model());
        let (Some(input), Some(test)) = (self.input(), harness.test_step()) else { return false };
        let (size, arguments) = (&harness.objects[input.0].size, &harness.steps[test].arguments);
        let is_length = |argument: &Input| variable_of(argument).is_some_and(|it| size.vars() == [it]);
        let Some(length) = arguments.iter().position(is_length) else { return false };
        let goes_the_same_way = |other: u128| {
            let mut changed = harness.clone();
            if let Input::Scalar(term) = &mut changed.steps[test].arguments[length] {
                *term = term.like(other);
            }
            self.rerun(&changed, &model).is_some_and(|path| path.trace().eq(self.path.trace()))
        };
        let named = arguments.iter().zip(&self.plan.steps[test].parameters);
        let options =
            named.filter(|(_, (name, _))| names::is_setting(name)).filter_map(|it| variable_of(it.0));
        self.goes_away(options.map(|option| (option, 0))) && [0, 1, 100].into_iter().all(goes_the_same_way)
    }

    /// It overruns such a buffer, or another of the caller's as the data in such a buffer tell it to.
    fn comes_of_unmeasured_input(&self) -> bool {
        let Some(input) = self.input() else { return false };
        let is_unmeasured = |&id: &InputId| self.plan.object(id).has_no_length && !self.may_have_length(id);
        let all = (0..self.plan.objects.len()).map(InputId).filter(is_unmeasured);
        let data = all.flat_map(|id| &self.plan.harness.objects[id.0].contents);
        is_unmeasured(&input)
            || self.goes_away(data.filter_map(|(_, value)| variable_of(value)).map(|byte| (byte, 0)))
    }

    /// A number that follows the buffer, and that the code compares, may be its length under any name.
    fn may_have_length(&self, buffer: InputId) -> bool {
        let Some(test) = self.plan.harness.test_step() else { return false };
        let mut pairs = self.plan.harness.steps[test].arguments.windows(2).zip(1..);
        pairs.any(|(pair, next)| {
            matches!(pair, [Input::Pointer { object, .. }, Input::Scalar(_)] if *object == buffer)
                && !names::has_word(&self.plan.steps[test].parameters[next].0, &["bits", "nbits"])
                && !ApiModel::trusts(self.project.module(), self.plan.function, next)
        })
    }

    /// A table of the code's own has a size that no caller knows, so there a missing check is a bug. So it is in a
    /// function that has a way to refuse its arguments.
    fn comes_of_trusted_amount(&self) -> bool {
        let (module, test) = (self.project.module(), self.plan.harness.test_step());
        let block = self.fault.object.and_then(|id| self.path.before.object(id));
        let is_callers = block.is_some_and(|object| object.kind == ObjectKind::Heap)
            && self.project.api.failure(self.plan.function) == Failure::Never;
        let trusted = self.amounts().filter(|&(step, index, ..)| {
            is_callers && Some(step) == test && ApiModel::trusts(module, self.plan.function, index)
        });
        self.goes_away(trusted.map(|(_, _, variable, _)| (variable, 0)))
    }

    fn comes_of_negative_amount(&self) -> bool {
        let is_negative =
            |variable: Var| self.path.constraints.eval(&Term::var(variable)) >> (variable.width() - 1) != 0;
        let negative = self.amounts().filter(|&(_, _, variable, signed)| signed && is_negative(variable));
        self.goes_away(negative.map(|(_, _, variable, _)| (variable, 1)))
    }

    /// The counts and indexes that nothing ties down: the step, the position, the variable and whether it is signed.
    fn amounts(&self) -> impl Iterator<Item = (usize, usize, Var, bool)> {
        let steps = self.plan.harness.steps.iter().zip(&self.plan.steps).enumerate();
        let arguments = steps.flat_map(|(step, (call, typed))| {
            call.arguments.iter().zip(&typed.parameters).enumerate().map(move |it| (step, it))
        });
        arguments.filter(|(_, (_, (_, parameter)))| names::is_amount(&parameter.0)).filter_map(
            |(step, (index, (argument, _)))| {
                let variable = variable_of(argument)?;
                let is_tied = self.plan.harness.assumptions.iter().any(|it| it.vars().contains(&variable));
                let signed = self.plan.leaves.contains(&Leaf::Integer { variable, signed: true });
                (!is_tied).then_some((step, index, variable, signed))
            },
        )
    }

    /// No earlier call has had to do with both the container and the item.
    fn removes_a_stranger(&self) -> bool {
        let (name, harness) = (&self.project.module()[self.plan.function].name, &self.plan.harness);
        let [container, item, ..] = self.plan.made_arguments().collect::<Vec<_>>()[..] else { return false };
        let mut set_up = harness.steps.iter().enumerate().take(harness.test_step().unwrap_or(0));
        names::has_word(name, &["detach", "remove", "unlink", "replace", "erase"])
            && !set_up.any(|(index, step)| {
                step.arguments.contains(&container.value)
                    && (step.arguments.contains(&item.value) || item.value == Input::Result(index))
            })
    }

    /// A step is one that the maker takes itself, allocates the block, and has no argument to ask for another.
    fn repeats_the_maker(&self) -> bool {
        let reach = |id| self.project.graph.reach([id]).functions;
        let makers = self.plan.made_arguments().filter_map(|made| made.recipe.calls());
        let makers = makers.filter_map(|(maker, _)| self.project.module().function_named(&maker.function));
        let is_for_reuse = |id: FunctionId| {
            names::has_word(
                &self.project.module()[id].name,
                &["reset", "clear", "rewind", "restart", "reload"],
            )
        };
        let inner = makers.flat_map(|maker| reach(maker).into_iter().filter(move |&id| id != maker));
        let inner: Vec<_> = inner.filter(|&id| !is_for_reuse(id)).collect();
        let allocates =
            |id| self.fault.stack.first().is_some_and(|frame| reach(id).contains(&frame.function));
        self.plan.harness.steps.iter().any(|step| {
            let is_on_object = |only: &Input| self.plan.made_arguments().any(|made| made.value == *only);
            matches!((&step.callee, &step.arguments[..]),
                (&Callee::Function(id), [only]) if is_on_object(only) && inner.contains(&id) && allocates(id))
        })
    }

    /// The call that allocates the block is one that the function under test makes again, on the same object.
    fn repeats_the_set_up(&self) -> bool {
        let (harness, reach) = (&self.plan.harness, |id| self.project.graph.reach([id]).functions);
        let is_on_object = |first: &Input| self.plan.made_arguments().any(|made| made.value == *first);
        let allocates =
            |id| self.fault.stack.first().is_some_and(|frame| reach(id).contains(&frame.function));
        harness.steps.iter().take(harness.test_step().unwrap_or(0)).any(|step| {
            matches!((&step.callee, &step.arguments[..]), (&Callee::Function(id), [first, ..])
                if id != self.plan.function
                    && is_on_object(first)
                    && self.project.graph.named_by(Symbol::Function(self.plan.function)).contains(&Symbol::Function(id))
                    && allocates(id))
        })
    }

    fn rerun(&self, harness: &Harness, model: &Model) -> Option<Path> {
        let mut options = Options { stubs_fill_outputs: true, report_leaks: true, ..Options::default() };
        options.budgets.steps = 8 * self.path.steps + 4000;
        casesmith_symex::replay(&self.project.program, harness, &options, model)
    }

    /// Whether a run with these values changed is free of the error.
    fn goes_away(&self, changes: impl Iterator<Item = (Var, u128)>) -> bool {
        let (mut model, mut is_changed) = (self.path.constraints.model(), false);
        for (variable, value) in changes {
            is_changed |= model.value(variable) != value;
            model.set(variable, value);
        }
        let is_same =
            |fault: &Fault| (fault.kind, fault.location()) == (self.fault.kind, self.fault.location());
        is_changed
            && self
                .rerun(&self.plan.harness, &model)
                .is_none_or(|path| !matches!(&path.end, End::Error(fault) if is_same(fault)))
    }
}

/// Whether the set-up has left a field such as `error` set. What a fake gives it stays open, so a call that once
/// succeeded may fail on another path.
pub fn follows_a_failure(project: &Project, plan: &Scenario, path: &Path) -> bool {
    let is_changed = |made: &Made| {
        made.recipe.calls().is_some_and(|(_, later)| !later.is_empty())
            && !project.api.may_follow_failure(project.module(), plan.function, &made.key)
    };
    plan.made_arguments().any(is_changed) && {
        let prints = Footprints { path, model: &path.constraints.model() };
        prints.errors(&project.module().c_types, plan, &path.before) > 0
    }
}

fn variable_of(value: &Input) -> Option<Var> {
    match value {
        Input::Scalar(term) if let [variable] = term.vars()[..] => Some(variable),
        _ => None,
    }
}

/// Whether the solver made a number in a union into the address of some object, as no caller would.
pub fn forges_a_pointer(plan: &Scenario, path: &Path, target: Target) -> bool {
    plan.punned.iter().any(|&(input, offset)| {
        let size = |object: &Object| path.constraints.eval(&object.size) as u64;
        let holder = path
            .initial
            .object(path.input(input))
            .filter(|&object| offset + target.pointer_bytes <= size(object));
        holder.is_some_and(|holder| {
            let bits = path.constraints.eval(&holder.term(offset, target.pointer_bytes as u32));
            matches!(Address::decode(bits as u64), Address::In { object, offset }
                if path.last.object(object).is_some_and(|object| (0..=size(object) as i64).contains(&offset)))
        })
    })
}

fn input_at_fault(plan: &Scenario, path: &Path, fault: &Fault) -> Option<InputId> {
    (0..plan.objects.len()).map(InputId).find(|&input| Some(path.input(input)) == fault.object)
}

/// Whether a larger input, or one on the heap, might not provoke the error.
pub fn may_be_due_to_a_guess(plan: &Scenario, path: &Path, fault: &Fault) -> bool {
    input_at_fault(plan, path, fault).is_some_and(|input| match fault.kind {
        ErrorKind::OutOfBounds => plan.object(input).size_is_guessed,
        ErrorKind::InvalidFree => !plan.harness.objects[input.0].on_heap,
        _ => false,
    })
}
