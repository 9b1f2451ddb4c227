//! The state shared by the parts that build one plan.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_cmodel::target::Target;
use casesmith_llvm::{CType, CTypeId, CTypes, FunctionId};
use casesmith_symex::term::Term;
use casesmith_symex::{Harness, Input, InputId, InputObject};

use super::declared::Dimension;
use super::usage::{Route, Use};
use super::{Error, Form, ObjectPlan, Pairing, Planner, Result, Scenario, Variant};
use crate::settings::FunctionSettings;
use crate::shape::{Call, Shape};

pub struct Builder<'a> {
    pub planner: &'a Planner<'a>,
    pub types: &'a CTypes,
    pub target: Target,
    pub settings: &'a FunctionSettings,
    pub variant: &'a Variant,
    pub plan: Scenario,
    /// The values that set-up and tear-down calls can name.
    pub named: BTreeMap<String, Input>,
    /// The calls that release what makers made, each with its `self`.
    pub releases: Vec<(Call, Input)>,
    /// The records that enclose or lead to the value being built, outermost first.
    pub ancestors: Vec<Ancestor>,
    /// How many set-up calls enclose the value being built.
    pub call_depth: usize,
    /// The keys of the values whose makers and changers enclose it.
    pub making: Vec<String>,
    /// The set-up calls being added are ours, and not the user's.
    pub is_inferring: bool,
}

pub struct Ancestor {
    pub record: CTypeId,
    /// The field or parameter that leads to it.
    pub name: String,
    pub pointer: Input,
    pub route: Route,
}

/// A parameter, field, element or global that needs a value.
#[derive(Clone)]
pub struct Slot {
    pub name: String,
    /// As a message would name it: `list->next`.
    pub path: String,
    pub ty: CTypeId,
    /// `None` leaves more to inference than `?` does: only then is a length tied to a buffer of a given size.
    pub shape: Option<Shape>,
    pub function: FunctionId,
    /// How `function` gets to this value.
    pub route: Route,
    pub is_argument: bool,
    pub bit_width: Option<u32>,
    /// Of a parameter that is declared as an array.
    pub dimensions: Vec<Dimension>,
    pub has_default_length: bool,
    /// What the values beside it imply.
    pub tie: Tie,
}

#[derive(Clone, Debug, Default)]
pub enum Tie {
    #[default]
    Free,
    /// An integer, or a pointer to one, with this value.
    Length(Term),
    /// A buffer of at most `most` elements. `count` is how many it has, unless it always has them all.
    /// `is_sure` says that the length is plainly this buffer's.
    Buffer { most: u64, count: Option<Term>, is_sure: bool },
    /// A pointer to the pointer that has this tie.
    Behind(Box<Tie>),
    /// A pointer into the sibling with this index, so many bytes on.
    EndOf(usize, u64),
    /// The end of the buffer that the sibling with this index, a pointer to a pointer, moves through.
    EndBehind(usize),
    /// A record that a set-up call fills in.
    Blank,
}

impl Slot {
    pub fn is_inferred(&self) -> bool {
        matches!(self.shape, None | Some(Shape::Any))
    }

    /// A part of what this slot holds or points to.
    pub fn part(&self, path: String, ty: CTypeId, shape: Option<Shape>) -> Self {
        Self {
            path,
            ty,
            shape,
            is_argument: false,
            bit_width: None,
            dimensions: Vec::new(),
            has_default_length: false,
            tie: Tie::Free,
            ..self.clone()
        }
    }

    /// The value that is `offset` bytes further into the same object.
    pub fn shifted(mut self, offset: u64) -> Self {
        if let Some(last) = self.route.last_mut() {
            *last = last.saturating_add_unsigned(offset);
        }
        self
    }
}

impl<'a> Builder<'a> {
    pub fn new(
        planner: &'a Planner<'a>,
        function: FunctionId,
        settings: &'a FunctionSettings,
        variant: &'a Variant,
    ) -> Self {
        let plan = Scenario {
            function,
            harness: Harness { allocations_may_fail: variant.allocations_fail, ..Harness::default() },
            objects: Vec::new(),
            steps: Vec::new(),
            callbacks: Vec::new(),
            leaves: Vec::new(),
            shapes: String::new(),
            may_break_invariants: false,
            pairing: Pairing::Sound,
            punned: Vec::new(),
            opening: Vec::new(),
            made: Vec::new(),
            forged: BTreeSet::new(),
            flags: Vec::new(),
            facts: Vec::new(),
        };
        let types = &planner.module.c_types;
        Self {
            planner,
            types,
            target: Target::of(planner.module),
            settings,
            variant,
            plan,
            named: BTreeMap::new(),
            releases: Vec::new(),
            ancestors: Vec::new(),
            call_depth: 0,
            making: Vec::new(),
            is_inferring: false,
        }
    }

    pub fn use_of(&self, slot: &Slot) -> Use {
        self.planner.api.usage.get(slot.function, &slot.route).unwrap_or_default()
    }

    pub fn misfit(&self, slot: &Slot, hint: &str) -> Error {
        let shape = slot.shape.as_ref().unwrap_or(&Shape::Any);
        Error::Misfit(format!("`{shape}` does not fit `{}`{hint}", self.types.declare(slot.ty, &slot.path)))
    }

    /// A count of bytes or elements, as wide as the executor's sizes.
    pub fn size(count: u64) -> Term {
        Term::constant(casesmith_llvm::POINTER_BITS, count.into())
    }

    /// Adds an object of zeros.
    pub fn object(&mut self, slot: &Slot, element: CTypeId, count: u64, form: Form) -> InputId {
        let size = self.types.size_of(element).saturating_mul(count);
        self.plan.objects.push(ObjectPlan {
            name: slot.name.clone(),
            element,
            count,
            form,
            is_output: false,
            size_is_guessed: false,
            has_default_length: slot.has_default_length,
            has_no_length: false,
            is_imitation: false,
        });
        self.plan.harness.add_object(InputObject::new(slot.path.clone(), size))
    }

    pub fn put(&mut self, object: InputId, offset: u64, value: Input) {
        self.plan.harness.objects[object.0].contents.push((offset, value));
    }

    /// The value of an argument or a global, and its shape with what was inferred filled in.
    pub fn value(&mut self, slot: &Slot) -> Result<(Input, Shape)> {
        if let Some(Shape::Name(name)) = &slot.shape
            && let Some(value) = self
                .named
                .get(name)
                .filter(|value| slot.is_argument || matches!(value, Input::Scalar(_) | Input::Pointer { .. }))
        {
            return Ok((value.clone(), Shape::Name(name.clone())));
        }
        if let Some(address) = self.peripheral(slot) {
            return Ok((Input::Scalar(address), Shape::Any));
        }
        if let Some(value) = self.echo(slot).or_else(|| self.same_callbacks(slot)) {
            return Ok((value, Shape::Name(slot.name.clone())));
        }
        if let Some(made) = self.file_name(slot)?.map_or_else(|| self.made(slot), |name| Ok(Some(name)))? {
            return Ok(made);
        }
        // The ABI may split an `__int128`, but a `long long` is one parameter on any target.
        let is_wide = self.types.size_of(slot.ty) > 8 && self.integer_type(slot.ty).is_some();
        match self.types.bare(slot.ty) {
            CType::Pointer(pointee) => self.pointer(slot, *pointee),
            _ if self.is_scalar(slot.ty) && !(is_wide && slot.is_argument) => {
                self.scalar(slot).map(|(term, shape)| (Input::Scalar(term), shape))
            }
            _ => {
                self.check_size(slot, slot.ty)?;
                let object = self.object(slot, slot.ty, 1, Form::Single);
                if !matches!(slot.tie, Tie::Blank) {
                    self.store(object, 0, &Slot { is_argument: false, ..slot.clone() })?;
                }
                Ok((Input::ByValue(object), slot.shape.clone().unwrap_or(Shape::Any)))
            }
        }
    }

    /// The values of parameters or fields that stand together.
    pub fn values(&mut self, slots: &mut [Slot]) -> Result<Vec<(Input, Shape)>> {
        self.relate(slots);
        let mut values: Vec<(Input, Shape)> = Vec::new();
        for slot in &*slots {
            let value =
                self.end_pointer(slot, |sibling| Some(&values.get(sibling)?.0)).map(|end| (end, Shape::Any));
            let value = value.map_or_else(|| self.value(slot), Ok)?;
            values.push(value);
        }
        Ok(values)
    }
}
