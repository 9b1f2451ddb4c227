//! Tells an error in the user's code from one that our choice of inputs brought about.

use casesmith_cmodel::target::Target;
use casesmith_cplan::Scenario;
use casesmith_symex::{Address, ErrorKind, Fault, InputId, Object, Path, Value};

pub const GUESSED: &str = "the size or the storage of an input was guessed";

/// Why an error on this path says nothing of the function, if it doesn't.
pub fn doubt(plan: &Scenario, path: &Path, fault: &Fault) -> Option<&'static str> {
    let is_address = |value: &Value| {
        matches!(Address::decode(path.constraints.eval(&value.term) as u64), Address::In { .. })
    };
    let mut idle_stubs = path.stub_calls.iter().filter(|call| call.outputs.is_empty());
    if Some(path.step) < plan.harness.test_step() {
        Some("it happens in a set-up call")
    } else if plan.may_break_invariants {
        Some("the inputs were made up, and may be ones that the library never makes")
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

/// Whether a larger input, or one on the heap, might not provoke the error.
pub fn may_be_due_to_a_guess(plan: &Scenario, path: &Path, fault: &Fault) -> bool {
    let input = (0..plan.objects.len()).map(InputId).find(|&input| Some(path.input(input)) == fault.object);
    input.is_some_and(|input| match fault.kind {
        ErrorKind::OutOfBounds => plan.object(input).size_is_guessed,
        ErrorKind::InvalidFree => !plan.harness.objects[input.0].on_heap,
        _ => false,
    })
}
