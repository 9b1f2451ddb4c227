//! Tells an error in the user's code from one that our choice of inputs brought about.

use casesmith_cmodel::target::Target;
use casesmith_cplan::settings::Settings;
use casesmith_cplan::{Scenario, Variant};
use casesmith_llvm::Module;
use casesmith_symex::{Address, ErrorKind, Fault, InputId, Object, Path, Value};

use super::Project;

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

/// Why an error on this path says nothing of the function, if it doesn't.
pub fn doubt(project: &Project, plan: &Scenario, path: &Path, fault: &Fault) -> Option<&'static str> {
    let is_address = |value: &Value| {
        matches!(Address::decode(path.constraints.eval(&value.term) as u64), Address::In { .. })
    };
    let mut idle_stubs = path.stub_calls.iter().filter(|call| call.outputs.is_empty());
    if Some(path.step) < plan.harness.test_step() {
        Some("it happens in a set-up call")
    } else if plan.may_break_invariants {
        Some("the inputs were made up, and may be ones that the library never makes")
    } else if plan
        .made_arguments()
        .any(|made| project.api.is_mismatch(&project.module()[plan.function].name, made))
    {
        Some("an argument comes from a maker that seems meant for other functions")
    } else if input_at_fault(plan, path, fault).is_some_and(|input| {
        plan.object(input).has_default_length
            && path.constraints.eval(&plan.harness.objects[input.0].size) == 0
    }) {
        Some("a length of 0 seems to stand for a default")
    } else if fault.kind == ErrorKind::UninitializedRead
        && idle_stubs.any(|call| call.arguments.iter().any(is_address))
    {
        Some("a stub or callback was given a pointer, and wrote nothing through it")
    } else {
        None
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
