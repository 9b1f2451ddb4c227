//! A path and a model become a concrete case: values for the report, and C for the test.

#![expect(clippy::similar_names, reason = "a pointer has a pointee")]

mod calls;
mod constants;
mod fields;
mod findings;
mod hardware;
mod inputs;
mod observations;
mod place;
pub mod probe;
mod release;
mod scene;
mod set_up;
mod stubs;
pub mod syntax;
mod values;
mod visible;

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cemit::case::{Case, Check, Expected, Fault, Frame, Named, Script, Value};
use casesmith_cmodel::{literal, tokens};
use casesmith_llvm::{CType, GlobalId, Location};
use casesmith_symex::{Callee, End, ErrorKind, Input, InputId, Memory, ObjectId, ObjectKind, Role};

pub use self::findings::Finding;
use self::findings::Walk;
use self::inputs::{Declarations, Variable};
pub use self::observations::Sight;
pub use self::scene::{Context, Scene};
use self::set_up::Statement;
use self::values::Shown;

/// How much of one buffer, one array and one chain of pointers a test asserts.
const MOST_BYTES: u64 = 4096;
const MOST_ELEMENTS: u64 = 256;
const MOST_DEPTH: usize = 32;

pub fn globals_among(memory: &Memory, objects: &[ObjectId]) -> impl Iterator<Item = GlobalId> {
    objects.iter().filter_map(|&id| match memory.object(id)?.kind {
        ObjectKind::Global(global) => Some(global),
        _ => None,
    })
}

/// What a test's statements depend on, beside its path.
#[derive(Default)]
pub struct Emphasis {
    /// What to assert although the call leaves it as it was.
    pub unchanged: Vec<String>,
    /// No buffer has a spare byte, so that a sanitizer sees a read just past its end.
    pub exact_buffers: bool,
    /// All that a caller can see is asserted, however much that is.
    pub is_whole: bool,
}

impl Scene<'_> {
    /// All that a test could assert.
    pub fn findings(&self) -> Vec<Finding> {
        match &self.path.end {
            End::Returned => Walk::of(self).findings,
            End::Exited(status) => {
                let status = Expected::Signed((status.eval(self.model) & 0xff).to_string());
                vec![Finding { check: Check::new("exit_status", status), is_new: true }]
            }
            End::Error(_) | End::Cut(_) => Vec::new(),
        }
    }

    /// The same with the private fields, which stand for what getters will show once a test is chosen.
    pub fn effects(&self) -> Vec<Finding> {
        if matches!(self.path.end, End::Returned) { Walk::prying(self).findings } else { self.findings() }
    }

    /// The calls of stubs that a test asserts.
    pub fn stub_calls(&self) -> Vec<(casesmith_symex::Stub, Vec<Option<Expected>>)> {
        let calls = self.path.stub_calls.iter().filter(|call| call.step <= self.test);
        calls.map(|call| (call.stub, self.stub_arguments(call))).collect()
    }

    /// The case, still without a name.
    pub fn case(&self, emphasis: &Emphasis) -> Case {
        let path = self.path;
        let mut case = Case { inputs: self.arguments(false), ..Case::default() };
        case.failed_allocations.extend(path.failed_allocation);
        let global = |id: GlobalId, memory| {
            Some(self.value(self.declared(memory, path.global(id))?, &mut Shown::default()))
        };
        let arguments = case.inputs.len();
        for id in self.given_globals() {
            case.inputs
                .extend(global(id, &path.before).map(|value| Named::new(&self.module[id].name, value)));
        }
        case.inputs.extend(self.scratch_files());
        case.globals = arguments..case.inputs.len();
        match &path.end {
            End::Returned => {
                case.returns = self.returned();
                let is_changed = |now: &Named| {
                    case.inputs.iter().any(|then| then.name == now.name && !is_same(&then.value, &now.value))
                };
                case.changed = self.arguments(true).into_iter().filter(is_changed).collect();
                for (id, name) in self.globals(&path.after.changed_since(&path.before)) {
                    let now = global(id, &path.after)
                        .filter(|now| global(id, &path.before).is_some_and(|then| !is_same(&then, now)));
                    case.changed.extend(now.map(|value| Named::new(name, value)));
                }
            }
            End::Exited(status) => case.exits = Some(status.sext(128).eval(self.model) as i32),
            End::Error(fault) => case.error = Some(self.fault(fault)),
            End::Cut(_) => {}
        }
        self.add_script(&mut case, emphasis);
        case
    }

    #[expect(clippy::too_many_lines, reason = "one step for each part of a script")]
    fn add_script(&self, case: &mut Case, emphasis: &Emphasis) {
        let path = self.path;
        let has_returned = path.results.len() > self.test && !matches!(path.end, End::Exited(_));
        let walk = has_returned.then(|| Walk::of(self));
        let findings = walk.iter().flat_map(|walk| &walk.findings).filter(|_| case.error.is_none());
        let mut checks: Vec<Check> = findings
            .filter(|finding| {
                finding.is_new || emphasis.is_whole || emphasis.unchanged.contains(&finding.check.actual)
            })
            .map(|finding| finding.check.clone())
            .collect();
        // No test goes on after its set-up has given null, so to check for that shows nothing.
        let is_of_set_up = |name: &str| (0..self.test).any(|step| self.result_name(step) == Some(name));
        checks.retain(|check| check.expected != Expected::NotNull || !is_of_set_up(&check.actual));
        if self.context.api.is_behind_headers(self.plan.function) && !emphasis.is_whole {
            findings::shorten(&mut checks);
        }
        for check in &mut checks {
            self.name_expectation(check);
        }
        let is_asserted =
            |input: &&Variable| checks.iter().any(|check| tokens::mentions(&check.actual, &input.name));
        let mut named: Vec<InputId> = self.inputs.iter().filter(is_asserted).map(|input| input.id).collect();
        named.extend(walk.iter().flat_map(|walk| &walk.pointed_at));
        named.extend(self.inputs_passed_to_stubs());

        let mut declarations =
            Declarations::new(self, &named, emphasis.exact_buffers || case.error.is_some());
        let mut set_up = self.steps(Role::SetUp, false, &mut declarations);
        let call =
            if path.step >= self.test { self.call(self.test, &mut declarations) } else { String::new() };
        let mut after = |are_observations| {
            self.steps(Role::TearDown, are_observations, &mut declarations)
                .iter()
                .map(Statement::text)
                .collect::<Vec<_>>()
        };
        let (observations, mut clean_up) = (after(true), after(false));
        let replies = self.replies(&mut declarations);
        let mut inputs = [declarations.statements(), replies.statements].concat();
        inputs.extend(checks.iter().any(|check| check.actual == "errno").then(|| "errno = 0;".to_owned()));
        let is_leak = matches!(&path.end, End::Error(fault) if fault.kind == ErrorKind::Leak);
        let mut leaks = false;
        if let Some(walk) = walk.as_ref().filter(|_| case.error.is_none() || is_leak) {
            let release = self.release(&walk.reached, &replies.blocks);
            clean_up.extend(release.statements);
            leaks = release.loses_memory && self.context.allows_leaks;
            let comment = "/* The call loses memory, which the settings allow. */";
            clean_up.extend(leaks.then(|| format!("{} {comment}", Script::LEAK_CHECK_OFF)));
        }
        let mut symbolic: Vec<String> = Vec::new();
        for object in &path.symbolics {
            let wish = Some(literal::identifier(&object.name)).filter(|name| tokens::is_identifier(name));
            let name = self.context.unused(
                &self.unused(wish.as_deref().unwrap_or("value")),
                &symbolic.iter().map(String::as_str).collect::<Vec<_>>(),
            );
            let (value, declaration) = self.symbolic(object, &name);
            case.inputs.push(Named::new(&name, value));
            inputs.push(declaration);
            symbolic.push(name);
        }
        let result = &self.results[self.test];
        let uses_result = checks
            .iter()
            .map(|check| &check.actual)
            .chain(&observations)
            .chain(&clean_up)
            .any(|text| tokens::mentions(text, result));
        // A compiler deletes the call of a pure function whose result goes nowhere, and the error with it.
        let is_void = matches!(self.types.bare(self.plan.steps[self.test].returns), CType::Void);
        let keeps_result = !uses_result && !is_void && case.error.is_some() && !is_leak;
        clean_up.extend(keeps_result.then(|| format!("(void){result};")));
        let (hardware, given, written) = self.hardware();
        case.stubs = [replies.values, given].concat();
        case.changed.extend(written.into_iter().filter(|_| has_returned));
        let later = checks
            .iter()
            .flat_map(Check::expressions)
            .chain(observations.iter().chain(&clean_up).map(String::as_str));
        let later = later.collect::<Vec<_>>().join(" ");
        // The allocation that fails is counted from the start of the call's statement.
        let may_nest = path.failed_allocation.is_none() && case.exits.is_none() && case.error.is_none();
        set_up.push(Statement { variable: None, call });
        let mut set_up = set_up::nested(set_up, &later, may_nest);
        let call = set_up.pop().map(|last| last.call).unwrap_or_default();
        let set_up = set_up::folded(&set_up, |name| self.unused(name));
        case.script = Script {
            inputs,
            replies: replies.of_stubs,
            call_order: replies.order,
            hardware,
            symbolic,
            set_up,
            call,
            result: (uses_result || keeps_result).then(|| self.result_declaration(self.test)),
            observations,
            checks,
            clean_up,
            constants: Vec::new(),
            headers: if case.error.is_some() && self.is_as_a_caller() {
                self.context.api.header_names()
            } else {
                Vec::new()
            },
            units: self.units(),
            leaves_state: leaks || self.leaves_state(),
        };
        case.script.constants = self.constants_in(&case.script);
        self.renumber(case);
        let Script { set_up, call, observations, clean_up, .. } = &case.script;
        let calls = set_up
            .iter()
            .filter(|it| !it.starts_with("static "))
            .chain([call])
            .chain(observations)
            .chain(clean_up);
        let calls = calls.filter(|call| call.ends_with([')', ';']) && !call.contains("KEEP_REACHABLE"));
        case.steps = calls.map(|call| call.trim_end_matches(';').replace("\n   ", "")).collect();
    }

    /// Variables that went into their calls leave gaps, and `key_7` may be the only `key` left.
    fn renumber(&self, case: &mut Case) {
        let script = &case.script;
        let texts = script.statements().chain(script.checks.iter().flat_map(Check::expressions));
        let used: BTreeSet<&str> = texts.flat_map(tokens::split).collect();
        let own: Vec<&str> =
            self.inputs.iter().map(|it| &it.name).chain(&self.results).map(String::as_str).collect();
        let mut names = BTreeMap::<String, String>::new();
        for &name in own.iter().filter(|name| used.contains(*name) && !name.starts_with("result")) {
            let Some((stem, _)) = name
                .rsplit_once('_')
                .filter(|(stem, number)| own.contains(stem) && number.parse::<u32>().is_ok())
            else {
                continue;
            };
            let is_taken = |it: &str| {
                it != name
                    && (used.contains(it) && !names.contains_key(it) || names.values().any(|new| new == it))
            };
            names.insert(name.to_owned(), tokens::unused(stem, is_taken));
        }
        for input in &mut case.inputs {
            if let Value::Reference(name) = &mut input.value {
                *name = tokens::rename(name, &names);
            }
        }
        case.script.rename(&names);
    }

    /// The contents of the files that the set-up writes, for the call to open by name.
    fn scratch_files(&self) -> impl Iterator<Item = Named> {
        let steps = self.plan.harness.steps.iter().enumerate().take(self.test);
        let opens =
            steps.filter(|(_, step)| matches!(&step.callee, Callee::Library(name) if name == "fopen"));
        opens.filter_map(|(step, _)| {
            let text = self.text_of_stream(step)?;
            let place = self.declared(&self.path.before, self.path.input(text))?;
            Some(Named::new(&self.variable(text)?.name, self.value(place, &mut Shown::default())))
        })
    }

    fn inputs_passed_to_stubs(&self) -> impl Iterator<Item = InputId> {
        let pointers =
            self.stub_calls().into_iter().flat_map(|call| call.1).filter_map(|argument| match argument {
                Some(Expected::Pointer(pointer)) => Some(pointer),
                _ => None,
            });
        let pointers: Vec<String> = pointers.collect();
        self.inputs
            .iter()
            .filter(move |input| pointers.iter().any(|pointer| tokens::mentions(pointer, &input.name)))
            .map(|input| input.id)
    }

    /// Whether the test names nothing that the public headers lack.
    fn is_as_a_caller(&self) -> bool {
        let api = self.context.api;
        let mut calls = self.plan.harness.steps.iter().filter(|step| step.role != Role::Precondition);
        api.is_behind_headers(self.plan.function)
            && self.plan.forged.is_empty()
            && self.plan.harness.globals.is_empty()
            && calls.all(|step| !matches!(step.callee, Callee::Function(id) if !api.is_public(id)))
    }

    fn units(&self) -> Vec<usize> {
        let functions =
            self.plan.harness.steps.iter().filter(|step| step.role != Role::Precondition).filter_map(
                |step| match step.callee {
                    Callee::Function(id) => Some(self.module[id].unit),
                    Callee::Library(_) => None,
                },
            );
        let arguments = self.plan.harness.steps.iter().flat_map(|step| &step.arguments);
        let fields =
            self.plan.harness.objects.iter().flat_map(|object| &object.contents).map(|(_, value)| value);
        let passed = arguments.chain(fields).filter_map(|value| match *value {
            Input::Function(id) if self.module[id].source.is_some() && self.module[id].body().is_some() => {
                Some(self.module[id].unit)
            }
            _ => None,
        });
        let mut units: Vec<usize> = functions
            .chain(passed)
            .chain(self.given_globals().into_iter().map(|id| self.module[id].unit))
            .collect();
        units.sort_unstable();
        units.dedup();
        units
    }

    fn leaves_state(&self) -> bool {
        let is_static = |id: ObjectId| {
            self.path
                .last
                .object(id)
                .is_some_and(|object| matches!(object.kind, ObjectKind::Global(_) | ObjectKind::Library(_)))
        };
        !self.plan.harness.globals.is_empty()
            || self.path.last.changed_since(&self.path.initial).into_iter().any(is_static)
    }

    fn fault(&self, fault: &casesmith_symex::Fault) -> Fault {
        let place = |location: Option<Location>| {
            location.map_or((String::new(), 0), |at| {
                (self.module.files[at.file.index()].to_string_lossy().into_owned(), at.line)
            })
        };
        let frame = |frame: &casesmith_symex::StackFrame| {
            let (file, line) = place(frame.location);
            Frame { function: self.function_name(frame.function).to_owned(), file, line }
        };
        let (file, line) = place(fault.location());
        let (kind, message) = (fault.kind.name().to_owned(), fault.message.render(self.model));
        Fault { kind, file, line, message, stack: fault.stack.iter().map(frame).collect() }
    }
}

/// A NaN that stays one has not changed.
fn is_same(left: &Value, right: &Value) -> bool {
    left == right || format!("{left:?}") == format!("{right:?}")
}
