//! The calls of a test.

use casesmith_cemit::case::{Named, Value};
use casesmith_cmodel::literal;
use casesmith_cplan::Leaf;
use casesmith_cplan::api::record_of;
use casesmith_cplan::states::Footprints;
use casesmith_llvm::{CType, CTypeId};
use casesmith_symex::{Callee, Input, InputId, Role};

use super::inputs::Declarations;
use super::place::{Place, Shape, Target};
use super::set_up::Statement;
use super::values::Shown;
use super::{Scene, syntax};

impl<'a> Scene<'a> {
    pub fn call(&self, step: usize, declarations: &mut Declarations<'_, 'a>) -> String {
        let call = &self.plan.harness.steps[step];
        let (name, declared) = match &call.callee {
            Callee::Library(name) => (name.as_str(), usize::MAX),
            &Callee::Function(id) => (
                self.function_name(id),
                self.module[id].source.as_ref().map_or(0, |source| source.parameters.len()),
            ),
        };
        let arguments = call.arguments.iter().zip(&self.plan.steps[step].parameters).enumerate();
        let arguments = arguments.map(|(position, (argument, (parameter, ty)))| {
            let named = match argument {
                Input::Scalar(term) => {
                    self.scalar(*ty, term.eval(self.model), None).and_then(|value| match value {
                        Value::Signed(_) | Value::Unsigned(_) => {
                            self.named_argument(step, parameter, value.as_integer()?)
                        }
                        _ => None,
                    })
                }
                _ => None,
            };
            let (ty, text) = (*ty, named.unwrap_or_else(|| self.argument(argument, *ty, declarations)));
            let spelled = self.types.spell(self.types.unqualified(ty));
            // Nothing converts a variadic argument.
            let needs_cast = position >= declared
                && !matches!(spelled.as_str(), "int" | "double")
                && matches!(argument, Input::Scalar(_) | Input::Null);
            if needs_cast { format!("({spelled}){text}") } else { text }
        });
        format!("{name}({})", arguments.collect::<Vec<_>>().join(", "))
    }

    fn argument(&self, argument: &Input, ty: CTypeId, declarations: &mut Declarations<'_, 'a>) -> String {
        let initial = &self.path.initial;
        match argument {
            Input::Scalar(term) if self.types.pointee(ty).is_none() => {
                let value = self.scalar(ty, term.eval(self.model), None).unwrap_or(Value::Signed(0));
                let is_character = matches!(term.vars()[..], [variable] if self.plan.leaves.contains(&Leaf::Character(variable)));
                match value.as_integer() {
                    Some(code @ 0..=127) if is_character => literal::character(code as u8),
                    _ => self.number(&value, ty),
                }
            }
            Input::Function(function) => self.function_name(*function).to_owned(),
            Input::Callback(callback) => self.callback_name(*callback),
            Input::ByValue(object) => {
                self.variable(*object).map(super::Variable::variable).unwrap_or_default()
            }
            Input::Result(step) if self.plan.steps[*step].is_observation => self.observation(*step),
            Input::Result(step) => self.results[*step].clone(),
            Input::Stored { object, offset } => {
                let address = self.address_in_variable(initial, self.path.input(*object), *offset as i64, ty);
                address
                    .map(|(address, _)| {
                        address.strip_prefix('&').map_or_else(|| syntax::target_of(&address), str::to_owned)
                    })
                    .unwrap_or_default()
            }
            Input::Field(field) => {
                let object = self.argument(&field.object, self.type_of_object(&field.object), declarations);
                let record =
                    object.strip_prefix('&').map_or_else(|| syntax::target_of(&object), str::to_owned);
                let names: Vec<_> = field.members.iter().map(|member| member.1.as_str()).collect();
                format!(
                    "{}{}",
                    if field.is_address { "&" } else { "" },
                    syntax::member(&record, &names.join("->"))
                )
            }
            _ => declarations.pointer(initial, self.target_of_input(argument), ty),
        }
    }

    /// That of the parameter through which its maker filled it in, if one did.
    fn type_of_object(&self, object: &Input) -> CTypeId {
        if let Input::Stored { object, .. } = object {
            return self.plan.object(*object).element;
        }
        let steps = self.plan.harness.steps.iter().zip(&self.plan.steps);
        let mut passed = steps.flat_map(|(step, typed)| step.arguments.iter().zip(&typed.parameters));
        passed.find(|(argument, _)| *argument == object).map_or(CTypeId::VOID, |(_, parameter)| parameter.1)
    }

    pub fn target_of_input(&self, input: &Input) -> Target {
        match *input {
            Input::Pointer { object, offset, .. } if !self.is_absent[object.0] => {
                Target::In(self.path.input(object), offset as i64)
            }
            Input::Global(global) => Target::In(self.path.global(global), 0),
            Input::Scalar(ref term) if term.eval(self.model) != 0 => {
                Target::Number(term.eval(self.model) as i64)
            }
            _ => Target::Null,
        }
    }

    /// The arguments of the call under test, as they were before or after it.
    pub fn arguments(&self, is_after: bool) -> Vec<Named> {
        let memory = if is_after { &self.path.after } else { &self.path.before };
        let value = |argument: &Input, ty: CTypeId| {
            let shown = &mut Shown::default();
            let place = match *argument {
                Input::Scalar(ref term) if self.types.pointee(ty).is_none() => {
                    let bits = term.eval(self.model);
                    return self
                        .base_in_use(bits)
                        .map(Value::Reference)
                        .or_else(|| self.scalar(ty, bits, None));
                }
                Input::Function(function) => {
                    return Some(Value::Reference(self.function_name(function).to_owned()));
                }
                Input::Callback(callback) => return Some(Value::Reference(self.callback_name(callback))),
                Input::Field(_) => {
                    return Some(Value::Reference(self.argument(
                        argument,
                        ty,
                        &mut Declarations::empty(self),
                    )));
                }
                Input::ByValue(object) => self.declared(memory, self.path.input(object))?,
                Input::Result(step) => match self.text_of_stream(step) {
                    Some(text) => self.declared(memory, self.path.input(text))?,
                    None => self.result(step, memory)?,
                },
                Input::Stored { object, offset } => {
                    let object = self.path.before.object(self.path.input(object))?;
                    Place { offset, ..Place::whole(memory, object, None, ty) }
                }
                _ => return Some(self.value_of_target(memory, self.target_of_input(argument), ty, shown)),
            };
            Some(self.value(place, shown))
        };
        let arguments =
            self.plan.harness.steps[self.test].arguments.iter().zip(&self.plan.steps[self.test].parameters);
        let named = (1..).zip(arguments).map(|(number, (argument, (name, ty)))| {
            let name = if name.is_empty() { format!("arg{number}") } else { name.clone() };
            let value = self.private_value(argument, *ty, is_after).or_else(|| value(argument, *ty));
            Named::new(name, value.unwrap_or(Value::Undefined))
        });
        named.collect()
    }

    /// What the set-up wrote into a `FILE` that a step opened, which is all that a reader wants to know of it.
    pub fn text_of_stream(&self, step: usize) -> Option<InputId> {
        let mut set_up = self.plan.harness.steps.iter().take(self.test);
        set_up.find_map(|call| match (&call.callee, &call.arguments[..]) {
            (Callee::Library(name), [Input::Pointer { object, .. }, .., Input::Result(stream)])
                if *stream == step && matches!(name.as_str(), "fputs" | "fwrite") =>
            {
                Some(*object)
            }
            _ => None,
        })
    }

    /// The declaration of the variable that takes a step's result.
    pub fn result_declaration(&self, step: usize) -> String {
        let returns = self.plan.steps[step].returns;
        match &self.plan.harness.steps[step].callee {
            // The sources need not know the type.
            Callee::Library(_) if matches!(self.types.bare(returns), CType::Void) => {
                format!("void *{}", self.results[step])
            }
            _ => self.types.declare(self.types.unqualified(returns), &self.results[step]),
        }
    }

    /// The statements of the steps with a role, as far as the path ran. Of the observations, only those that
    /// need a variable or give nothing are statements.
    pub fn steps(
        &self,
        role: Role,
        are_observations: bool,
        declarations: &mut Declarations<'_, 'a>,
    ) -> Vec<Statement> {
        let is_wanted = |&step: &usize| {
            self.plan.harness.steps[step].role == role
                && self.plan.steps[step].is_observation == are_observations
                && (!are_observations
                    || self.result_name(step).is_some()
                    || self.plan.steps[step].returns == CTypeId::VOID)
        };
        let statement = |step| Statement {
            call: self.call(step, declarations),
            variable: self.result_name(step).map(|name| (self.result_declaration(step), name.to_owned())),
        };
        (0..self.plan.steps.len().min(self.path.step + 1)).filter(is_wanted).map(statement).collect()
    }

    /// An object whose insides are private goes by the name of its variable.
    fn private_value(&self, argument: &Input, ty: CTypeId, is_after: bool) -> Option<Value> {
        let api = self.context.api;
        let is_made = self.plan.made.iter().any(|made| made.value == *argument);
        let is_untyped = self.types.pointee(ty).is_some_and(|to| self.types.size_of(to) == 0);
        let is_private = api.is_private(self.types, ty) && self.plan.forged.is_empty();
        if !api.is_behind_headers(self.plan.function)
            || !(is_private || is_made && (is_untyped || record_of(self.types, ty).is_some()))
        {
            return None;
        }
        let (prints, path) = (Footprints { path: self.path, model: self.model }, self.path);
        let id = prints.target(&path.before, argument)?;
        let changed = || {
            let changed = path.after.changed_since(&path.before);
            prints.reach(&path.before, [id]).iter().any(|id| changed.contains(id))
        };
        Some(Value::Reference(match is_after {
            true if prints.target(&path.after, argument).is_none() => "<freed>".into(),
            true if changed() => "<changed>".into(),
            _ => self.argument(argument, ty, &mut Declarations::empty(self)),
        }))
    }

    /// The result of the call under test, as the report shows it.
    pub fn returned(&self) -> Option<Value> {
        let place = self.result(self.test, &self.path.after)?;
        let value = self.value(place, &mut Shown::default());
        Some(if matches!(self.shape(place), Shape::Pointer(_)) { value.as_string() } else { value })
    }
}
