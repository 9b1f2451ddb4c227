//! One path under one model, with a name for each thing that its test will mention.

use std::ffi::OsStr;

use casesmith_cmodel::target::Target;
use casesmith_cmodel::tokens;
use casesmith_cplan::api::ApiModel;
use casesmith_cplan::{Form, Scenario};
use casesmith_llvm::{CType, CTypeId, CTypes, FunctionId, GlobalId, Module};
use casesmith_symex::term::Model;
use casesmith_symex::{
    CallbackId, Edge, End, ErrorKind, Input, InputId, LibcSpec, Memory, ObjectId, ObjectKind, Path, Program,
    Role,
};
use rustc_hash::FxHashSet;

use super::inputs::Variable;
use super::place::Place;

/// What the tests of one function have in common.
pub struct Context<'a> {
    pub module: &'a Module,
    pub api: &'a ApiModel,
    pub edges: &'a [Edge],
    /// The globals that some path changes. A test can then show that its own call does not.
    pub watched: Vec<GlobalId>,
    /// The settings say that a leak is no error.
    pub allows_leaks: bool,
    /// The one that the test file includes.
    pub unit: usize,
    reserved: FxHashSet<&'a str>,
    complete_tags: FxHashSet<&'a str>,
}

impl<'a> Context<'a> {
    pub fn new(program: &'a Program, api: &'a ApiModel, function: FunctionId) -> Self {
        const OURS: &str = "free calloc on_heap copy_bytes exit_status bool true false stdin stdout stderr errno \
            failed linux unix";
        let module = program.module();
        let unit = module[function].unit;
        let functions = module.functions.iter().map(|function| function.name.as_str());
        let globals = module.globals.iter().map(|global| global.name.as_str());
        Self {
            module,
            api,
            edges: program.edges(),
            watched: Vec::new(),
            allows_leaks: false,
            unit,
            complete_tags: super::visible::complete_tags(module, unit),
            reserved: functions.chain(globals).chain(OURS.split(' ')).collect(),
        }
    }

    /// A name for a local that hides nothing.
    pub fn unused(&self, name: &str, locals: &[&str]) -> String {
        tokens::unused(name, |name| self.is_taken(name, locals))
    }

    fn is_taken(&self, name: &str, locals: &[&str]) -> bool {
        self.reserved.contains(name) || locals.contains(&name)
    }

    /// Whether a test can write the global's name and mean it.
    pub fn can_name(&self, id: GlobalId) -> bool {
        let global = &self.module[id];
        let is_own = global.unit == self.unit;
        let is_hidden =
            || self.module.globals.iter().any(|other| other.name == global.name && other.unit == self.unit);
        let is_nameable = |ty| is_own || (!global.is_static && !is_hidden() && self.can_see_into(ty));
        !global.is_local && global.variable.as_ref().is_some_and(|variable| is_nameable(variable.ty))
    }

    pub fn can_call(&self, id: FunctionId) -> bool {
        !self.module[id].is_static || self.module[id].unit == self.unit
    }

    /// Whether the type is complete where the test stands, which it may not be if another source defines it.
    pub fn can_see_into(&self, ty: CTypeId) -> bool {
        match self.module.c_types.bare(ty) {
            CType::Record(record) => record.tag.as_deref().is_none_or(|tag| self.complete_tags.contains(tag)),
            _ => true,
        }
    }
}

pub struct Scene<'a> {
    pub context: &'a Context<'a>,
    pub module: &'a Module,
    pub types: &'a CTypes,
    pub machine: Target,
    pub plan: &'a Scenario,
    pub path: &'a Path,
    pub model: &'a Model,
    /// The index of the call under test.
    pub test: usize,
    /// For each input object, whether the pointers to it are null.
    pub is_absent: Vec<bool>,
    /// The objects that the calls can reach, in the order of the arguments.
    pub inputs: Vec<Variable>,
    pub callbacks: Vec<CallbackId>,
    /// For each step, the variable for its result.
    pub results: Vec<String>,
}

impl<'a> Scene<'a> {
    pub fn new(context: &'a Context<'a>, plan: &'a Scenario, path: &'a Path, model: &'a Model) -> Self {
        let harness = &plan.harness;
        let mut scene = Self {
            context,
            module: context.module,
            types: &context.module.c_types,
            machine: Target::of(context.module),
            plan,
            path,
            model,
            test: harness.test_step().unwrap_or(0),
            is_absent: vec![false; harness.objects.len()],
            inputs: Vec::new(),
            callbacks: Vec::new(),
            results: Vec::new(),
        };
        let steps = harness.steps.iter().take(path.step + 1).filter(|step| step.role != Role::Precondition);
        for input in
            steps.flat_map(|step| &step.arguments).chain(harness.globals.iter().map(|global| &global.2))
        {
            scene.follow(input);
        }
        // The plainest names go to the results that are used most, and last.
        let mut order: Vec<usize> = (0..plan.steps.len())
            .filter(|&step| step == scene.test || plan.steps[step].result_name.is_some())
            .collect();
        let uses = |step: usize, from: usize| {
            let users = harness.steps[from..].iter().filter(|user| user.role != Role::Precondition);
            users.filter(|user| user.arguments.contains(&Input::Result(step))).count()
        };
        order
            .sort_by_cached_key(|&step| (step != scene.test, uses(step, scene.test) == 0, uses(step, 0) < 2));
        scene.results = vec![String::new(); plan.steps.len()];
        for step in order {
            scene.results[step] = scene.unused(
                plan.steps[step].result_name.as_deref().filter(|_| step != scene.test).unwrap_or("result"),
            );
        }
        scene
    }

    pub fn unused(&self, name: &str) -> String {
        let locals: Vec<&str> =
            self.inputs.iter().map(|input| &input.name).chain(&self.results).map(String::as_str).collect();
        tokens::unused(name, |name| self.context.is_taken(name, &locals) || self.is_type_name(name))
    }

    /// A parameter may be named as its type is, but a local of that name would hide the type from the next.
    fn is_type_name(&self, name: &str) -> bool {
        let elements = self.plan.objects.iter().map(|object| object.element);
        let declared = elements.chain(self.plan.steps.iter().map(|step| step.returns));
        let pointees =
            declared.flat_map(|ty| std::iter::successors(Some(ty), |&ty| self.types.pointee(ty)).take(4));
        let mut layers = pointees.flat_map(|ty| self.types.layers(ty));
        layers.any(|ty| matches!(&self.types[ty], CType::Typedef { name: known, .. } if known == name))
    }

    fn follow(&mut self, input: &Input) {
        let id = match *input {
            Input::Pointer { object, null_if: Some(ref is_null), .. } if is_null.eval(self.model) == 1 => {
                self.is_absent[object.0] = true;
                return;
            }
            Input::Pointer { object, .. } | Input::ByValue(object) | Input::Stored { object, .. } => object,
            Input::Field(ref field) => return self.follow(&field.object),
            Input::Callback(callback) if !self.callbacks.contains(&callback) => {
                return self.callbacks.push(callback);
            }
            _ => return,
        };
        let is_copy = matches!(input, Input::ByValue(_));
        if let Some(known) = self.inputs.iter_mut().find(|known| known.id == id) {
            (known.uses, known.is_copy) = (known.uses + 1, known.is_copy && is_copy);
            return;
        }
        let plan = self.plan;
        let (planned, object) = (plan.object(id), &plan.harness.objects[id.0]);
        let is_pointer = planned.form == Form::Single && self.is_on_heap(id);
        self.inputs.push(Variable { id, name: self.unused(&planned.name), is_pointer, is_copy, uses: 1 });
        let size = object.size.eval(self.model) as u64;
        for (_, inner) in object.contents.iter().filter(|(offset, _)| *offset < size) {
            self.follow(inner);
        }
    }

    /// The code may free it, C has no way to declare it, or the error is an access outside it. On the stack, one far
    /// outside would land in other memory, where no sanitizer objects.
    pub fn is_on_heap(&self, id: InputId) -> bool {
        let element = self.plan.object(id).element;
        let object = &self.plan.harness.objects[id.0];
        let is_overrun = self.is_out_of_bounds()
            && matches!(&self.path.end, End::Error(fault) if fault.object == Some(self.path.input(id)))
            && object.size.eval(self.model) > 0;
        object.on_heap || is_overrun || self.is_flexible(element) || self.types.size_of(element) == 0
    }

    pub fn variable(&self, id: InputId) -> Option<&Variable> {
        self.inputs.iter().find(|input| input.id == id)
    }

    /// Whether a reader should see the value here, even if it is zero.
    pub fn is_given(&self, place: Place) -> bool {
        let ObjectKind::Input(input) = place.object.kind else { return true };
        let is_planned =
            self.plan.harness.objects[input.0].contents.iter().any(|(offset, _)| *offset == place.offset);
        is_planned && self.plan.object(input).form == Form::Single && place.offset < self.path.reach(input)
    }

    /// Whether a caller may name this member of a struct. What the test wrote itself, it may read.
    pub fn shows(&self, record: CTypeId, member: &str) -> bool {
        let api = self.context.api;
        !api.is_behind_headers(self.plan.function)
            || api.shows(self.types, record, member)
            || api.key_of_type(self.types, record).is_some_and(|key| self.plan.forged.contains(&key))
    }

    pub fn function_name(&self, id: FunctionId) -> &'a str {
        self.module[id].source.as_ref().map_or(&self.module[id].name, |source| &source.name)
    }

    pub fn result_name(&self, step: usize) -> Option<&str> {
        Some(self.results[step].as_str()).filter(|name| !name.is_empty())
    }

    /// What a step returned, with its pointers leading into `memory`.
    pub fn result(&self, step: usize, memory: &'a Memory) -> Option<Place<'a>> {
        let ty = self.plan.steps[step].returns;
        let object =
            self.path.results.get(step)?.as_ref().filter(|_| !matches!(self.types.bare(ty), CType::Void))?;
        Some(Place::whole(memory, object, None, ty))
    }

    pub fn given_globals(&self) -> Vec<GlobalId> {
        let mut globals: Vec<GlobalId> = self.plan.harness.globals.iter().map(|global| global.0).collect();
        globals.sort_unstable();
        globals.dedup();
        globals
    }

    /// The globals among the `changed` objects, those that the set-up changed, and the watched ones.
    /// A global that stays as it is may lead to a block that does not.
    pub fn globals(&self, changed: &[ObjectId]) -> Vec<(GlobalId, &'a str)> {
        let changed = [changed, &self.path.before.changed_since(&self.path.initial)].concat();
        let mut globals: Vec<GlobalId> = super::globals_among(&self.path.after, &changed)
            .filter(|&id| self.context.can_name(id))
            .filter(|&id| {
                self.module[id].variable.as_ref().is_none_or(|own| !LibcSpec::is_opaque(self.types, own.ty))
            })
            .collect();
        globals.extend(&self.context.watched);
        globals.sort_unstable();
        globals.dedup();
        globals.into_iter().map(|id| (id, self.module[id].name.as_str())).collect()
    }

    /// A pointer into one of the test's variables or a global, and whether it has the wanted type.
    pub fn address_in_variable(
        &self,
        memory: &'a Memory,
        id: ObjectId,
        offset: i64,
        wanted: CTypeId,
    ) -> Option<(String, bool)> {
        let name = match memory.object(id)?.kind {
            ObjectKind::Input(input) => self.variable(input)?.variable(),
            ObjectKind::Global(global) if self.context.can_name(global) => self.module[global].name.clone(),
            _ => return None,
        };
        Some(self.address(&name, self.declared(memory, id)?, offset, wanted))
    }

    /// Such text comes from `__FILE__`, which depends on how a build names the file.
    pub fn names_a_source(&self, text: &[u8]) -> bool {
        let mut names =
            self.module.files.iter().filter_map(|file| file.file_name()).map(OsStr::as_encoded_bytes);
        text.contains(&b'.') && names.any(|name| text.windows(name.len()).any(|part| part == name))
    }

    pub fn is_out_of_bounds(&self) -> bool {
        matches!(&self.path.end, End::Error(fault) if fault.kind == ErrorKind::OutOfBounds)
    }
}
