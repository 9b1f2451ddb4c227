//! A harness together with the C types and names that turn its paths into tests.

use std::collections::BTreeSet;

use casesmith_llvm::{CTypeId, FunctionId, Module};
use casesmith_symex::term::{Term, Var};
use casesmith_symex::{Callee, Harness, Input, InputId, InputObject, Role, Step};

use crate::api::Fact;
use crate::shape::{Call, Shape};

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
    pub pairing: Pairing,
    /// Where a union holds a number, and its bytes could also be read as a pointer: the object and the offset.
    pub punned: Vec<(InputId, u64)>,
    /// The calls that set the library's own variables, before all others.
    pub opening: Vec<Call>,
    /// The values that the library's makers give, each after those that went into it.
    pub made: Vec<Made>,
    /// The keys of the private types whose fields the test sets itself, and so may read too.
    pub forged: BTreeSet<String>,
    /// The arguments that are sets of flags, each with the bits that the code tests.
    pub flags: Vec<(Var, BTreeSet<i128>)>,
    /// What was taken to hold among the arguments.
    pub facts: Vec<Fact>,
}

/// Whether the makers of the arguments are meant for the function under test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pairing {
    Sound,
    /// The type is made for several uses, and the function is named for none.
    Unknown,
    Mismatched,
}

#[derive(Clone, Debug)]
pub struct Made {
    /// Of its type.
    pub key: String,
    pub value: Input,
    /// The calls that make it, with `?` for what stays symbolic.
    pub recipe: Shape,
    /// The key of the value that was being made when this one was needed.
    pub(crate) needed_by: Option<String>,
}

/// An input object is an array, perhaps of one element.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent")]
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
    /// The code replaces a length of 0 with one of its own, so 0 does not say that the buffer is empty.
    pub has_default_length: bool,
    /// It is no string, and the function is not told its size, so only the manual can say what it must be.
    pub has_no_length: bool,
    /// It stands for memory that the library itself points a caller's struct at.
    pub is_imitation: bool,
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
    /// It follows the call under test, and the test asserts its result.
    pub is_observation: bool,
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
    /// Why no error in it says anything of the library, whatever its inputs are.
    pub fn doubt(&self) -> Option<&'static str> {
        if self.may_break_invariants {
            Some("the inputs were made up, and may be ones that the library never makes")
        } else if self.pairing == Pairing::Mismatched {
            Some("an argument comes from a maker that seems meant for other functions")
        } else {
            None
        }
    }

    /// Equal for two plans of one function that have the same inputs.
    pub fn identity(&self) -> String {
        let objects: Vec<_> = self
            .objects
            .iter()
            .zip(&self.harness.objects)
            .map(|(planned, object)| (planned.count, object.on_heap, object.size.as_const()))
            .collect();
        let assumptions: Vec<_> = self.harness.assumptions.iter().map(Term::fingerprint).collect();
        let (shapes, variables, fails) =
            (&self.shapes, &self.harness.variables, self.harness.allocations_may_fail);
        format!("{:?} {shapes} {variables:?} {objects:?} {assumptions:?} {fails}", self.opening)
    }

    /// Puts in a call after the one under test, as the step with this index.
    pub fn insert(&mut self, module: &Module, index: usize, function: FunctionId, arguments: Vec<Input>) {
        let source = module[function].source.as_ref();
        let parameters =
            source.iter().flat_map(|source| &source.parameters).map(|it| (it.name.clone(), it.ty));
        let returns = source.map_or(CTypeId::VOID, |source| source.returns);
        self.insert_step(index, Callee::Function(function), arguments, parameters.collect(), returns);
    }

    /// The same for a function of the C library, which has no types of its own here.
    pub fn insert_library(
        &mut self,
        index: usize,
        name: &str,
        arguments: Vec<(Input, CTypeId)>,
        returns: CTypeId,
    ) {
        let (arguments, parameters) =
            arguments.into_iter().map(|(value, ty)| (value, (String::new(), ty))).unzip();
        self.insert_step(index, Callee::Library(name.into()), arguments, parameters, returns);
    }

    fn insert_step(
        &mut self,
        index: usize,
        callee: Callee,
        arguments: Vec<Input>,
        parameters: Vec<(String, CTypeId)>,
        returns: CTypeId,
    ) {
        for argument in self.harness.steps[index..].iter_mut().flat_map(|step| &mut step.arguments) {
            if let Input::Result(step) = argument {
                *step += usize::from(*step >= index);
            }
        }
        self.steps.insert(index, StepPlan { parameters, returns, result_name: None, is_observation: false });
        self.harness.steps.insert(index, Step { role: Role::TearDown, callee, arguments });
    }

    /// Adds a buffer of zeros for an observation to fill.
    pub fn add_output(&mut self, name: &str, element: CTypeId, count: u64) -> InputId {
        let (form, is_output, size_is_guessed) = (Form::Text, true, false);
        self.objects.push(ObjectPlan {
            name: name.into(),
            element,
            count,
            form,
            is_output,
            size_is_guessed,
            has_default_length: false,
            has_no_length: false,
            is_imitation: false,
        });
        self.harness.add_object(InputObject::new(name, count))
    }

    /// The made values that the call under test is given, in its order.
    pub fn made_arguments(&self) -> impl Iterator<Item = &Made> {
        let arguments = self.harness.test_step().map_or(&[][..], |test| &self.harness.steps[test].arguments);
        arguments.iter().filter_map(|argument| self.made.iter().find(|made| made.value == *argument))
    }

    /// The index that the next observation gets.
    pub fn next_observation(&self) -> usize {
        self.harness.test_step().unwrap_or(0)
            + 1
            + self.steps.iter().filter(|step| step.is_observation).count()
    }

    pub fn object(&self, id: InputId) -> &ObjectPlan {
        &self.objects[id.0]
    }
}
