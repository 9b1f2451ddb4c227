//! A harness together with the C types and names that turn its paths into tests.

use casesmith_llvm::{CTypeId, FunctionId};
use casesmith_symex::term::{Term, Var};
use casesmith_symex::{Harness, InputId};

/// A sequence of calls around the one under test, whose results can feed later ones, with the inputs of all of them.
/// One call is the shortest. A function may have several scenarios, and its suite draws on all of them.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// It has a [`casesmith_llvm::Function::source`], as has every function that a set-up or tear-down calls.
    pub function: FunctionId,
    pub harness: Harness,
    /// One for each of the harness's objects.
    pub objects: Vec<ObjectPlan>,
    /// One for each of the harness's steps. A test leaves out those that are preconditions.
    pub steps: Vec<StepPlan>,
    /// The function type of each of the harness's callbacks.
    pub callbacks: Vec<CTypeId>,
    /// Every variable of the harness, in the order of the parameters.
    pub leaves: Vec<Leaf>,
    /// The arguments in the notation of `--args`, for the report.
    pub shapes: String,
    /// The inputs may break rules that the library's own functions keep, so an error on them proves nothing.
    pub may_break_invariants: bool,
    /// Where a union holds a number, and its bytes could also be read as a pointer: the object and the offset.
    pub punned: Vec<(InputId, u64)>,
}

/// An input object is an array, perhaps of one element.
#[derive(Clone, Debug)]
pub struct ObjectPlan {
    /// A C identifier after the parameter or field that points to it. Two objects may share one.
    pub name: String,
    /// As declared, so perhaps `const`. It is `unsigned char` for the target of a `void *`.
    pub element: CTypeId,
    /// The most elements. Where the object's size is symbolic, a path may have fewer, or none.
    /// A flexible array member makes the object larger than its one element.
    pub count: u64,
    pub form: Form,
    /// It only receives results, and starts as zeros.
    pub is_output: bool,
    /// Nothing in the code or the settings gave the size, so an overflow may be our fault.
    pub size_is_guessed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `T name`, passed as `&name` or by value.
    Single,
    /// `T name[count]`.
    Array,
    /// An array of characters, best written as a string.
    Text,
}

#[derive(Clone, Debug)]
pub struct StepPlan {
    /// The name and type of each argument, variadic ones too.
    pub parameters: Vec<(String, CTypeId)>,
    pub returns: CTypeId,
    /// The variable that takes a set-up call's result, where a later step uses it.
    pub result_name: Option<String>,
}

/// A symbolic part of the inputs, and what it means to a reader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Leaf {
    /// The symbolic characters of one string or buffer, in order.
    Text(Vec<Var>),
    /// A parameter or field of type `char`.
    Character(Var),
    /// The variable may be narrower than its C type: a length takes 8 or 16 bits.
    Integer {
        variable: Var,
        signed: bool,
    },
    Float(Var),
    /// A `bool`, or an enum that the assumptions keep among its enumerators.
    Choice(Var),
    /// One bit that is set if a pointer is null. Where the path allows, a set bit makes the test shorter.
    IsNull(Var),
}

impl Scenario {
    /// Equal for two plans of one function that have the same inputs.
    pub fn identity(&self) -> String {
        let objects: Vec<_> = self
            .objects
            .iter()
            .zip(&self.harness.objects)
            .map(|(planned, object)| (planned.count, object.on_heap, object.size.as_const()))
            .collect();
        let assumptions: Vec<_> = self.harness.assumptions.iter().map(Term::fingerprint).collect();
        format!("{} {:?} {objects:?} {assumptions:?}", self.shapes, self.harness.variables)
    }

    pub fn object(&self, id: InputId) -> &ObjectPlan {
        &self.objects[id.0]
    }
}
