//! Ends paths, and words their errors.

use casesmith_llvm::{BlockId, FunctionId, Location};

use super::state::Frame;
use super::{Context, Halt, Machine, State, Step, Stop};
use crate::solver::Constraints;
use crate::term::Term;
use crate::value::{Origin, OriginKind};
use crate::{
    Cut, CutReason, End, ErrorKind, Fault, Message, Object, ObjectId, ObjectKind, Path, Role, StackFrame,
    Value,
};

/// Enough of an object to name it after it is gone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Name {
    kind: ObjectKind,
    variable: Origin,
    allocated_at: Option<Location>,
}

impl From<&Object> for Name {
    fn from(object: &Object) -> Self {
        let allocated_at = object.allocated_at.and_then(|frame| frame.location);
        Self { kind: object.kind, variable: object.variable, allocated_at }
    }
}

impl Context<'_> {
    /// The blocks that a path is in, and the first of each call that the harness has yet to make.
    pub(crate) fn future(&self, state: &State) -> Vec<(FunctionId, BlockId)> {
        let block = |frame: &Frame| {
            (frame.function, self.program.code(frame.function).places[frame.pc as usize].block)
        };
        let next_step = state.progress.step + usize::from(state.frames().next().is_some());
        let later = self
            .functions_from(next_step)
            .filter(|&function| self.program.module()[function].body().is_some());
        state
            .frames()
            .filter(|frame| !self.program.is_library(frame.function))
            .map(block)
            .chain(later.map(|function| (function, BlockId(0))))
            .collect()
    }
}

impl Machine<'_> {
    /// Ends the path in an error. The message is a clause without a subject, such as `divides by zero`.
    pub fn fault(&self, kind: ErrorKind, message: impl Into<Message>) -> Stop {
        self.fault_in(kind, message.into(), None)
    }

    /// Ends the path because the executor or the library model can't follow it.
    pub fn unsupported(&self, detail: impl Into<String>) -> Stop {
        self.cut(CutReason::Unsupported, detail.into())
    }

    pub fn exit(&self, status: Term) -> Stop {
        if self.role == Role::Precondition { Halt::Excluded } else { Halt::End(End::Exited(status)) }.into()
    }

    pub(super) fn fault_in(&self, kind: ErrorKind, message: Message, object: Option<ObjectId>) -> Stop {
        Halt::End(End::Error(Box::new(self.describe_fault(kind, message, object)))).into()
    }

    pub(super) fn describe_fault(
        &self,
        kind: ErrorKind,
        message: Message,
        object: Option<ObjectId>,
    ) -> Fault {
        let message = match self.subject() {
            Some(name) if !matches!(kind, ErrorKind::Assertion | ErrorKind::Abort) => {
                message.with_subject(name)
            }
            _ => message,
        };
        Fault { kind, message, object, stack: self.stack().collect() }
    }

    pub(super) fn cut(&self, reason: CutReason, detail: String) -> Stop {
        Halt::End(End::Cut(self.describe_cut(reason, detail))).into()
    }

    pub fn note(&mut self, reason: CutReason, detail: String) {
        let cut = self.describe_cut(reason, detail);
        self.harvest.cuts.push((cut, self.context.future(&self.state)));
    }

    fn describe_cut(&self, reason: CutReason, detail: String) -> Cut {
        let detail = match self.subject() {
            Some(name) => format!("calls `{name}`, which {detail}"),
            None => detail,
        };
        Cut { reason, detail, location: self.location() }
    }

    pub(super) fn stack(&self) -> impl Iterator<Item = StackFrame> {
        let program = self.context.program;
        self.state.frames().filter(|frame| !program.is_library(frame.function)).map(|frame| {
            let declared = || program.module()[frame.function].source.as_ref().map(|source| source.location);
            let location = program.code(frame.function).places[frame.pc as usize].location.or_else(declared);
            StackFrame { function: frame.function, location }
        })
    }

    pub(super) fn location(&self) -> Option<Location> {
        self.stack().find_map(|frame| frame.location)
    }

    /// `action` completes "... a value that was never initialized", as `branches on` does.
    #[inline]
    pub(super) fn check_initialized(&self, value: &Value, action: &str) -> Step<()> {
        if value.is_initialized() { Ok(()) } else { Err(self.uninitialized(value, action)) }
    }

    #[cold]
    fn uninitialized(&self, value: &Value, action: &str) -> Stop {
        let source = match value.origin.kind() {
            OriginKind::Unknown => None,
            OriginKind::Variable(..) => self.variable_name(value.origin),
            OriginKind::Load(index) => {
                let load = self.state.world.notes.uninitialized_loads.iter().nth(index);
                load.map(|&(name, offset)| format!("offset {offset} of {}", self.name(name)))
            }
        };
        let source = source.map(|source| format!(" from {source}")).unwrap_or_default();
        self.fault(ErrorKind::UninitializedRead, format!("{action} an uninitialized value{source}"))
    }

    /// Marks the uninitialized bits of a value as coming from this place.
    #[cold]
    pub(super) fn with_origin(&mut self, mut value: Value, object: ObjectId, offset: &Term) -> Value {
        const MOST_LOADS: usize = 4096;
        let Some(object) = self.state.world.memory.object(object) else { return value };
        let load = (Name::from(object), self.state.constraints.eval(offset) as u64);
        let count = self.state.world.notes.uninitialized_loads.len();
        if count < MOST_LOADS {
            let loads = &mut self.state.notes().uninitialized_loads;
            loads.push(load);
            loads.share();
            value.origin = Origin::load(count);
        }
        value
    }

    fn variable_name(&self, origin: Origin) -> Option<String> {
        self.variable(origin).map(|variable| format!("`{}`", variable.name))
    }

    pub(super) fn variable(&self, origin: Origin) -> Option<&casesmith_llvm::Variable> {
        let OriginKind::Variable(function, index) = origin.kind() else { return None };
        Some(&self.context.program.module().functions.get(function)?.body()?.variables.get(index)?.1)
    }

    pub(super) fn name(&self, name: impl Into<Name>) -> String {
        let (name, module, harness) = (name.into(), self.context.program.module(), self.context.harness);
        match name.kind {
            ObjectKind::Input(input) => format!("`{}`", harness.objects[input.0].name),
            ObjectKind::Global(global) => match &module[global].variable {
                Some(variable) if !variable.name.is_empty() => format!("`{}`", variable.name),
                _ if module[global].name.starts_with(".str") => "a string literal".into(),
                _ => format!("`{}`", module[global].name),
            },
            ObjectKind::Function(function) => format!("the function `{}`", module[function].name),
            ObjectKind::Callback(callback) => {
                format!("the function `{}`", harness.callbacks[callback.0].name)
            }
            ObjectKind::Heap => match name.allocated_at {
                Some(location) => format!("the block allocated at {}", self.line(location)),
                None => "a heap block".into(),
            },
            ObjectKind::Local => {
                self.variable_name(name.variable).unwrap_or_else(|| "a temporary on the stack".into())
            }
            ObjectKind::Library(name) => format!("the C library's `{name}`"),
            ObjectKind::Temporary => "the arguments of a variadic call".into(),
        }
    }

    pub(super) fn line(&self, location: Location) -> String {
        let file = self.context.program.module().files[location.file.index()].file_name().unwrap_or_default();
        format!("{}:{}", file.to_string_lossy(), location.line)
    }

    /// Records a path that ends here under these constraints. The machine's own state may go on.
    pub(super) fn finish(&mut self, end: End, constraints: Constraints) {
        let mut ending = rustc_hash::FxHasher::default();
        match &end {
            End::Error(_) if self.role == Role::Precondition => return,
            End::Error(fault) => std::hash::Hash::hash(&(fault.kind, fault.location()), &mut ending),
            End::Cut(cut) => self.harvest.cuts.push((cut.clone(), self.context.future(&self.state))),
            End::Returned | End::Exited(_) => {}
        }
        let constructors = self.context.program.module().constructors.len();
        let state = &mut *self.state;
        let (progress, notes, last) = (&state.progress, &state.world.notes, &state.world.memory);
        self.harvest.paths.push(Path {
            end,
            step: progress.step.saturating_sub(constructors).min(self.context.harness.steps.len() - 1),
            route: state.route ^ std::hash::Hasher::finish(&ending),
            is_repeat: false,
            constraints,
            initial: progress.initial.clone(),
            before: progress.before.as_ref().unwrap_or(last).clone(),
            after: progress.after.as_ref().unwrap_or(last).clone(),
            last: last.clone(),
            results: progress.results.clone(),
            stub_calls: notes.chip.with_repeats(notes.stub_calls.iter().cloned().collect()),
            pointer_bytes: self.context.program.pointer_bytes(),
            symbolics: notes.symbolics.clone(),
            failed_allocation: notes.failed_allocation,
            steps: state.steps,
            first_input: self.context.input_object(0).0,
            reach: state.reach.clone(),
            advances: notes.advances.clone(),
            test_edges: progress.test_edges.clone(),
            edges: state.edges.share(),
            comparisons: state.comparisons.share(),
        });
    }
}
