//! What to run: the input memory graph, the assumptions on it, and the calls that a test makes.

use std::collections::BTreeMap;

use casesmith_llvm::{FunctionId, GlobalId, POINTER_BITS};

use crate::Stub;
use crate::term::{Term, Var};
use crate::value::MAX_OBJECT_BYTES;

/// Each path's start and each test walk all the parts of the inputs, and no clock is read meanwhile.
pub const MOST_PARTS: usize = 1 << 20;

/// An index into [`Harness::objects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InputId(pub usize);

/// An index into [`Harness::callbacks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CallbackId(pub usize);

/// The symbolic counterpart of a hand-written test driver.
#[derive(Clone, Debug, Default)]
pub struct Harness {
    /// Every variable that the fields below use, in order of id. [`Self::variable`] makes them.
    pub variables: Vec<Var>,
    pub objects: Vec<InputObject>,
    pub callbacks: Vec<Callback>,
    pub contracts: Vec<Contract>,
    /// Values stored at byte offsets in globals before the first step.
    pub globals: Vec<(GlobalId, u64, Input)>,
    /// Conditions of width 1 that every input meets.
    pub assumptions: Vec<Term>,
    /// Run in order, after the module's constructors. Exactly one has the role [`Role::Test`].
    pub steps: Vec<Step>,
    /// In the call under test, one allocation of each path may fail, whatever the options say.
    pub allocations_may_fail: bool,
    /// If the call under test is a whole program's `main`.
    pub surroundings: Option<Surroundings>,
}

/// What a program reads from outside. Each object has the contents, and for a variable a NUL.
#[derive(Clone, Debug)]
pub struct Surroundings {
    pub input: InputId,
    /// By their names.
    pub files: BTreeMap<Vec<u8>, InputId>,
    pub variables: BTreeMap<Vec<u8>, InputId>,
}

impl Harness {
    pub fn variable(&mut self, width: u32) -> Var {
        let variable = Var::new(self.variables.len() as u32, width);
        self.variables.push(variable);
        variable
    }

    pub fn add_object(&mut self, object: InputObject) -> InputId {
        self.objects.push(object);
        InputId(self.objects.len() - 1)
    }

    pub fn add_callback(&mut self, callback: Callback) -> CallbackId {
        self.callbacks.push(callback);
        CallbackId(self.callbacks.len() - 1)
    }

    /// Appends a step, and gives its index for [`Input::Result`].
    pub fn add_step(&mut self, role: Role, function: FunctionId, arguments: Vec<Input>) -> usize {
        self.steps.push(Step { role, callee: Callee::Function(function), arguments });
        self.steps.len() - 1
    }

    pub fn contract(&self, stub: Stub) -> Option<&Contract> {
        self.contracts.iter().find(|contract| contract.stub == stub)
    }

    /// The index of the call under test.
    pub fn test_step(&self) -> Option<usize> {
        self.steps.iter().position(|step| step.role == Role::Test)
    }
}

/// A harness that can't be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HarnessError {
    #[error("a harness needs exactly one call under test, and this has {0}")]
    TestSteps(usize),
    #[error("step {step} uses the result of step {result}, which does not come before it")]
    LaterResult { step: usize, result: usize },
    #[error("the harness names an object or a callback that it does not define")]
    UnknownInput,
    #[error("the input `{0}` holds a value that can only be an argument")]
    ArgumentInMemory(String),
    #[error("its inputs have more than the limit of {MOST_PARTS} parts")]
    TooManyParts,
    #[error("the input `{0}` has more than the limit of {MAX_OBJECT_BYTES} bytes")]
    TooLarge(String),
}

impl Harness {
    pub(crate) fn check(&self) -> Result<(), HarnessError> {
        let tests = self.steps.iter().filter(|step| step.role == Role::Test).count();
        if tests != 1 {
            return Err(HarnessError::TestSteps(tests));
        }
        let parts =
            self.objects.iter().map(|object| object.contents.len()).sum::<usize>() + self.globals.len();
        if parts.max(self.variables.len()).max(self.objects.len()) > MOST_PARTS {
            return Err(HarnessError::TooManyParts);
        }
        for object in &self.objects {
            if object.size.as_const().is_some_and(|size| size > MAX_OBJECT_BYTES.into()) {
                return Err(HarnessError::TooLarge(object.name.clone()));
            }
            for (_, input) in &object.contents {
                if matches!(
                    input,
                    Input::ByValue(_) | Input::Result(_) | Input::Stored { .. } | Input::Field(_)
                ) {
                    return Err(HarnessError::ArgumentInMemory(object.name.clone()));
                }
                self.check_input(input, 0)?;
            }
        }
        for (index, step) in self.steps.iter().enumerate() {
            step.arguments.iter().try_for_each(|input| self.check_input(input, index))?;
        }
        self.globals.iter().try_for_each(|(_, _, input)| self.check_input(input, 0))
    }

    fn check_input(&self, input: &Input, step: usize) -> Result<(), HarnessError> {
        match *input {
            Input::Result(result) if result >= step => Err(HarnessError::LaterResult { step, result }),
            Input::Field(ref field) => self.check_input(&field.object, step),
            Input::Callback(callback) if callback.0 >= self.callbacks.len() => {
                Err(HarnessError::UnknownInput)
            }
            Input::Pointer { object, .. } | Input::ByValue(object) | Input::Stored { object, .. }
                if object.0 >= self.objects.len() =>
            {
                Err(HarnessError::UnknownInput)
            }
            _ => Ok(()),
        }
    }
}

/// A block of memory that exists before the first step.
#[derive(Clone, Debug)]
pub struct InputObject {
    /// What error messages call it, such as `dest` or `list->next`.
    pub name: String,
    /// In bytes, and as wide as a pointer. A symbolic size ties a buffer to its length: `contents` then describes the
    /// largest buffer, and whatever lies beyond the size is out of bounds.
    pub size: Term,
    /// Values at byte offsets. A scalar's width is rounded up to whole bytes.
    pub contents: Vec<(u64, Input)>,
    /// What the other bytes hold.
    pub fill: Fill,
    /// The test gets it from `malloc`, so the code may free it.
    pub on_heap: bool,
}

impl InputObject {
    /// An object that is not on the heap and holds zeros.
    pub fn new(name: impl Into<String>, size: u64) -> Self {
        let size = Term::constant(POINTER_BITS, size.into());
        Self { name: name.into(), size, contents: Vec::new(), fill: Fill::Zero, on_heap: false }
    }
}

/// What memory holds until it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Uninitialized,
}

/// An argument, or a value in an input object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// An integer, or the bits of a float. An argument is cut or zero-extended to its parameter's width.
    Scalar(Term),
    Null,
    /// While `null_if` holds, the pointer is null instead. A path forks on that only once it loads the pointer,
    /// so a deep linked structure costs nothing until it is walked.
    Pointer {
        object: InputId,
        offset: u64,
        null_if: Option<Term>,
    },
    Global(GlobalId),
    Function(FunctionId),
    Callback(CallbackId),
    /// Arguments only: the object's bytes as one C argument, such as a struct or an `__int128`, however many
    /// parameters the ABI makes of it.
    ByValue(InputId),
    /// Arguments only: what the earlier step with this index returned.
    Result(usize),
    /// Arguments only: what the object holds at this offset when the step starts, as after `open(&handle)`.
    Stored {
        object: InputId,
        offset: u64,
    },
    /// Arguments only.
    Field(Box<Field>),
}

/// A pointer in an object when the step starts, as `item->key` is, or the address of any member.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// A pointer to the object.
    pub object: Input,
    /// The offset and the name of each member on the way. All but the last point to the next one's struct.
    pub members: Vec<(u64, String)>,
    pub is_address: bool,
}

impl Input {
    /// A pointer to the start of the object that is never null.
    pub fn pointer_to(object: InputId) -> Self {
        Self::Pointer { object, offset: 0, null_if: None }
    }
}

/// A function that the test passes in. Its calls are recorded in [`crate::Path::stub_calls`].
#[derive(Clone, Debug)]
pub struct Callback {
    pub name: String,
    pub behaviour: Behaviour,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// As a stub: a new symbolic value on each call, or for a pointer a new block of zeros.
    Symbolic,
    /// The same value on each call.
    Returns(Input),
    /// Is the C library's function of this name, such as `malloc`. Its calls are not recorded.
    Library(String),
}

/// What a stub or a callback does, beyond giving any value of its type.
#[derive(Clone, Debug)]
pub struct Contract {
    pub stub: Stub,
    /// Their names. One that has none is empty.
    pub parameters: Vec<String>,
    pub buffers: Vec<FakeBuffer>,
    /// It returns how many elements it has handled, or a negative number.
    pub gives_count: bool,
    /// No result is lower than the one before.
    pub is_clock: bool,
    /// If there are any, the result is one of these.
    pub choices: Vec<i128>,
}

#[derive(Clone, Copy, Debug)]
pub struct FakeBuffer {
    /// The indexes of two parameters. With no length it is one element, or a local array of bytes.
    pub pointer: usize,
    pub length: Option<usize>,
    pub element_bytes: u64,
    pub is_filled: bool,
    /// What it holds is meant for the fake, so a test asserts that.
    pub is_read: bool,
}

/// One call of the test.
#[derive(Clone, Debug)]
pub struct Step {
    pub role: Role,
    pub callee: Callee,
    /// One for each parameter in C. Room for a returned struct is passed without being asked for.
    pub arguments: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(FunctionId),
    /// The C library's function of this name, which the sources need not declare.
    Library(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    SetUp,
    /// Inputs for which it returns 0 or meets an error are excluded. Its branches are no part of any path.
    Precondition,
    Test,
    TearDown,
}
