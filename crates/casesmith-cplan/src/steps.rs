//! Builds the calls of a test: set-up, preconditions, the call itself, and tear-down.

use casesmith_cmodel::outcome::Failure;
use casesmith_llvm::{CType, CTypeId, FunctionId};
use casesmith_symex::{Callee, Input, Role, Step};

use super::api::{self, SELF};
use super::builder::{Builder, Slot, Tie};
use super::parameters::{slot, variadic_type};
use super::{Error, Form, Result, Scenario, StepPlan};
use crate::shape::{self, Call, Shape, Statement};
use crate::states::Aftermath;

/// Names the result of the call under test in a tear-down call.
const RESULT: &str = "result";

impl Builder<'_> {
    pub fn build(mut self) -> Result<Scenario> {
        let (function, settings) = (self.plan.function, self.settings);
        let mut slots = self.parameter_slots()?;
        self.set_globals()?;
        self.add_contracts_of_stubs();

        // Calls such as `library_init()` come before those that make the arguments.
        let is_parameter = |name: &str| slots.iter().any(|slot| slot.name == name);
        let setup: Vec<_> = settings.setup.0.iter().map(|statement| &statement.0).collect();
        let early = setup.iter().take_while(|statement| !mentioned(statement).any(is_parameter)).count();
        setup[..early].iter().try_for_each(|statement| self.statement(statement, Role::SetUp))?;
        self.open()?;
        let set_by_calls = self.leave_to_setup(&mut slots, &setup[early..]);
        let values = self.values(&mut slots)?;
        for (slot, (value, _)) in
            slots.iter().zip(&values).filter(|(slot, _)| !set_by_calls.contains(&slot.name))
        {
            self.named.insert(slot.name.clone(), value.clone());
        }
        setup[early..].iter().try_for_each(|statement| self.statement(statement, Role::SetUp))?;

        let mut arguments = Vec::new();
        let mut shapes = Vec::new();
        for (slot, (value, shape)) in slots.iter().zip(values) {
            let set = self.named.get(&slot.name).filter(|_| set_by_calls.contains(&slot.name)).cloned();
            shapes.push(if set.is_some() { Shape::Name(slot.name.clone()) } else { shape });
            arguments.push(set.unwrap_or(value));
        }
        self.plan.shapes = shape::join(&shapes);
        let source = self.source(function)?;
        if let Some(&precondition) = self.planner.preconditions.get(&function) {
            let fixed = source.parameters.len();
            self.add_step(
                Role::Precondition,
                Callee::Function(precondition),
                &slots[..fixed],
                arguments[..fixed].to_vec(),
                CTypeId::INT,
            );
        }
        let test = self.add_step(Role::Test, Callee::Function(function), &slots, arguments, source.returns);
        self.plan.pairing = self.pairing();

        self.named.insert(RESULT.into(), Input::Result(test));
        settings.teardown.0.iter().try_for_each(|statement| self.statement(&statement.0, Role::TearDown))?;
        while let Some((release, made)) = self.releases.pop() {
            self.named.insert(SELF.into(), made);
            self.call(&release, Role::TearDown, CTypeId::VOID)?;
        }
        Ok(self.plan)
    }

    /// Brings the library's own variables into the variant's state.
    fn open(&mut self) -> Result<()> {
        self.plan.opening =
            self.variant.state.as_ref().map(|state| state.opening.clone()).unwrap_or_default();
        self.is_inferring = true;
        for call in self.plan.opening.clone() {
            self.call(&call, Role::SetUp, CTypeId::VOID)?;
        }
        self.is_inferring = false;
        Ok(())
    }

    /// Keeps inference away from the parameters that set-up calls fill in, and names those that they assign.
    fn leave_to_setup(&self, slots: &mut [Slot], setup: &[&Statement]) -> Vec<String> {
        let mut assigned = Vec::new();
        for slot in slots {
            let passed =
                |shape: Shape| setup.iter().any(|statement| statement.call.arguments.contains(&shape));
            let is_record = |ty| matches!(self.types.bare(ty), CType::Record(_));
            if setup.iter().any(|statement| statement.target.as_ref() == Some(&slot.name))
                || passed(Shape::AddressOf(slot.name.clone()))
            {
                slot.shape =
                    Some(if is_record(slot.ty) { Shape::List(Vec::new()) } else { Shape::Integer(0) });
                assigned.push(slot.name.clone());
            } else if slot.shape.is_none() && self.types.pointee(slot.ty).is_some_and(is_record) {
                // Unless one of the calls is a maker, they change a struct that a maker has made.
                let is_called =
                    |maker: &Call| setup.iter().any(|statement| statement.call.function == maker.function);
                let is_filled =
                    self.makers_for(slot).is_none_or(|makers| makers.makers.iter().any(is_called));
                if passed(Shape::Name(slot.name.clone())) && is_filled {
                    slot.tie = Tie::Blank;
                }
            }
        }
        assigned
    }

    fn statement(&mut self, statement: &Statement, role: Role) -> Result<()> {
        let (step, _) = self.call(&statement.call, role, CTypeId::VOID)?;
        if let Some(target) = &statement.target {
            let result = self.result_of(step, target)?;
            self.named.insert(target.clone(), result);
        }
        Ok(())
    }

    pub fn result_of(&mut self, step: usize, name: &str) -> Result<Input> {
        let returns = self.plan.steps[step].returns;
        if matches!(self.types.bare(returns), CType::Void) {
            return Err(Error::Misfit(format!("the call that should give `{name}` returns nothing")));
        }
        self.plan.steps[step].result_name = Some(name.into());
        self.require_set(returns, Input::Result(step));
        Ok(Input::Result(step))
    }

    /// A maker that gives null has made nothing to test with.
    pub fn require_set(&mut self, ty: CTypeId, value: Input) {
        if self.types.pointee(ty).is_some() {
            self.exclude(Failure::Null, 0, value);
        }
    }

    /// No caller goes on after a step of the set-up has failed.
    pub fn require_success(&mut self, function: FunctionId, step: usize) {
        let module = self.planner.module;
        let failed = self.variant.state.as_ref().filter(|state| state.aftermath == Aftermath::Failed);
        let failing = failed.and_then(|state| state.made.as_ref()?.1.calls()?.1.last());
        let is_meant_to_fail = failing.is_some_and(|call| call.function == module[function].name);
        if !(is_meant_to_fail || self.variant.is_probe && function == self.plan.function) {
            let bits = module.types.bits_of(module[function].returns).unwrap_or(0);
            self.exclude(self.planner.api.failure(function), bits, Input::Result(step));
        }
    }

    fn exclude(&mut self, failure: Failure, bits: u32, value: Input) {
        if let Some(guard) = failure.guard(self.planner.module, bits) {
            self.add_step(Role::Precondition, Callee::Function(guard), &[], vec![value], CTypeId::INT);
        }
    }

    pub fn unknown_function(&self, name: &str) -> Error {
        let known = self.planner.module.functions.iter().filter(|function| function.source.is_some());
        Error::Misfit(format!(
            "there is no function `{name}`{}",
            casesmith_text::did_you_mean(name, known.map(|function| function.name.as_str()))
        ))
    }

    /// Adds a set-up or tear-down call. The C library's functions have no types here, so one returns `wanted`.
    pub fn call(&mut self, call: &Call, role: Role, wanted: CTypeId) -> Result<(usize, Call)> {
        let module = self.planner.module;
        let known = api::function_in(module, &call.function, module[self.plan.function].unit);
        let known = known.filter(|&id| module[id].source.is_some());
        let (callee, mut slots, returns) = match known {
            Some(id) => {
                (Callee::Function(id), self.slots(id, Some(&call.arguments))?, self.source(id)?.returns)
            }
            None if casesmith_symex::LibcSpec::is_callable(&call.function) => {
                let untyped = |(index, shape): (usize, &Shape)| {
                    let name = match (call.function.as_str(), index) {
                        ("fopen", 1) => "mode".into(),
                        ("fputs" | "fwrite", 0) => "contents".into(),
                        _ => format!("arg{}", index + 1),
                    };
                    slot(name, variadic_type(Some(shape)), Some(shape.clone()), self.plan.function, vec![-1])
                };
                (
                    Callee::Library(call.function.clone()),
                    call.arguments.iter().enumerate().map(untyped).collect(),
                    wanted,
                )
            }
            None => return Err(self.unknown_function(&call.function)),
        };
        // `&name` makes a new variable for the call to fill in.
        let mut filled = Vec::new();
        for slot in &mut slots {
            match slot.shape.clone() {
                Some(Shape::AddressOf(name))
                    if self.global(&name).is_err()
                        && role == Role::SetUp
                        && !self.named.contains_key(&name) =>
                {
                    let target = self
                        .types
                        .pointee(slot.ty)
                        .filter(|&to| self.types.size_of(to) > 0)
                        .ok_or_else(|| self.misfit(slot, ""))?;
                    let object = self.object(
                        &Slot { name: name.clone(), path: name.clone(), ..slot.clone() },
                        target,
                        1,
                        Form::Single,
                    );
                    self.plan.objects[object.0].is_output = true;
                    self.named.insert(format!("&{name}"), Input::pointer_to(object));
                    slot.shape = Some(Shape::Name(format!("&{name}")));
                    filled.push((name, object, target));
                }
                Some(Shape::AddressOf(name)) if self.named.contains_key(&format!("&{name}")) => {
                    slot.shape = Some(Shape::Name(format!("&{name}")));
                }
                _ => {}
            }
        }
        self.call_depth += 1;
        let values = self.values(&mut slots);
        self.call_depth -= 1;
        let (arguments, shapes) = values?.into_iter().unzip();
        let step = self.add_step(role, callee, &slots, arguments, returns);
        if let Some(id) =
            known.filter(|&id| role == Role::SetUp && self.is_inferring && module[id].body().is_some())
        {
            self.require_success(id, step);
        }
        for (name, object, target) in filled {
            let is_record = matches!(self.types.bare(target), CType::Record(_));
            let value = if is_record { Input::ByValue(object) } else { Input::Stored { object, offset: 0 } };
            self.require_set(target, value.clone());
            self.named.insert(name, value);
        }
        Ok((step, Call { function: call.function.clone(), arguments: shapes }))
    }

    pub fn add_step(
        &mut self,
        role: Role,
        callee: Callee,
        slots: &[Slot],
        arguments: Vec<Input>,
        returns: CTypeId,
    ) -> usize {
        let parameters = slots.iter().map(|slot| (slot.name.clone(), slot.ty)).collect();
        self.plan.steps.push(StepPlan { parameters, returns, result_name: None, is_observation: false });
        self.plan.harness.steps.push(Step { role, callee, arguments });
        self.plan.steps.len() - 1
    }
}

/// The names that a statement sets or passes.
fn mentioned(statement: &Statement) -> impl Iterator<Item = &str> {
    let passed = statement.call.arguments.iter().filter_map(|shape| match shape {
        Shape::Name(name) | Shape::AddressOf(name) => Some(name.as_str()),
        _ => None,
    });
    passed.chain(statement.target.as_deref())
}
