//! Writes numbers by the names that the code under test has for them.

use casesmith_cemit::case::{Check, Expected, Script};
use casesmith_cmodel::tokens;
use casesmith_symex::Callee;

use super::Scene;

impl Scene<'_> {
    /// The macros for a value of a step's parameter.
    pub fn named_argument(&self, step: usize, parameter: &str, value: i128) -> Option<String> {
        let Callee::Function(function) = self.plan.harness.steps[step].callee else { return None };
        let is_base = self.context.api.registers.is_base(function, parameter);
        let peripheral =
            is_base.then(|| self.peripheral(casesmith_llvm::CTypeId::INT, value as u64)).flatten();
        peripheral
            .or_else(|| self.context.api.constants.variable(self.context.unit, function, parameter, value))
    }

    pub fn name_expectation(&self, check: &mut Check) {
        let (Expected::Signed(text) | Expected::Unsigned(text)) = &mut check.expected else { return };
        let hex = || i128::from_str_radix(text.strip_prefix("0x")?, 16).ok();
        let Some(value) = text.parse().ok().or_else(hex) else { return };
        let (constants, unit, function) =
            (&self.context.api.constants, self.context.unit, self.plan.function);
        let name = if check.actual == self.results[self.test] {
            constants.result(unit, function, value)
        } else if let Some((getter, _)) = check.actual.split_once('(').filter(|_| check.actual.ends_with(')'))
        {
            self.module.function_named(getter).and_then(|getter| constants.result(unit, getter, value))
        } else {
            tokens::split(&check.actual)
                .last()
                .and_then(|last| constants.variable(unit, function, last, value))
        };
        if let Some(name) = name {
            *text = name;
        }
    }

    /// The user's macros that a script names.
    pub fn constants_in(&self, script: &Script) -> Vec<String> {
        let expected = script.checks.iter().flat_map(|check| match &check.expected {
            Expected::Signed(text) | Expected::Unsigned(text) => [&check.actual, text],
            _ => [&check.actual; 2],
        });
        let calls = script.replies.iter().flat_map(|reply| &reply.calls);
        let peripherals = calls
            .flat_map(|call| call.arguments.iter().flatten())
            .chain(script.checks.iter().map(|it| &it.expected))
            .filter_map(|it| match it {
                Expected::Unsigned(text) | Expected::Pointer(text) => Some(text),
                _ => None,
            });
        let expected = expected.chain(peripherals);
        let all = script.statements().chain(expected.map(String::as_str)).flat_map(tokens::split);
        let mut names: Vec<_> = all
            .filter(|it| self.context.api.constants.has(self.context.unit, it) || self.is_chips_macro(it))
            .map(str::to_owned)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}
