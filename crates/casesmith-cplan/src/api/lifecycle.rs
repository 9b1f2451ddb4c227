//! The library's own ways to make, change, observe and release a value of one of its types.

use std::collections::BTreeSet;

use casesmith_llvm::debug::Record;
use casesmith_llvm::{CType, CTypeId, CTypes, FunctionId};

use super::modes::Modes;
use crate::names;
use crate::shape::Call;

/// Stands for the value being made, in a call that fills one in.
pub const SELF: &str = "self";
/// The maker of a `FILE`.
pub const TEMPORARY_FILE: &str = "tmpfile";

/// Each list has the most suitable first.
#[derive(Clone, Default)]
pub struct Lifecycle {
    /// The innermost of the type's names.
    pub key: String,
    pub makers: Vec<Call>,
    /// The call that the settings give for releasing one.
    pub free: Option<Call>,
    /// The calls that put something into one.
    pub adders: Vec<Call>,
    /// These take it as their first parameter.
    pub destructors: Vec<FunctionId>,
    pub observers: Vec<FunctionId>,
    /// The members that are for callers. `None` stands for all.
    pub fields: Option<BTreeSet<String>>,
    /// The settings name the makers, so no other way is tried.
    pub are_given: bool,
    pub(crate) modes: Modes,
    /// The first maker has so many paths that it would drown those of the function under test.
    pub(super) starts_with_parser: bool,
}

impl Lifecycle {
    pub fn simple(&self) -> &[Call] {
        &self.makers[usize::from(self.starts_with_parser)..]
    }

    /// The one that can make the most, such as a parser.
    pub fn general(&self) -> &Call {
        if self.starts_with_parser { &self.makers[0] } else { self.item() }
    }

    /// One that makes a value that can be told from others.
    pub fn item(&self) -> &Call {
        let has_input = |call: &&Call| call.arguments.contains(&crate::shape::Shape::Any);
        self.simple().iter().find(has_input).unwrap_or(&self.simple()[0])
    }

    /// The index of the simple maker that a name asks for: `json_new_array` suits `array` and `json_array_size`.
    pub fn suiting(&self, name: &str) -> Option<usize> {
        let shared =
            self.makers.iter().map(|call| names::shared_words(&call.function, &self.makers[0].function));
        let prefix = shared.min().filter(|_| self.makers.len() > 1).unwrap_or(0);
        let suits = |call: &Call| names::is_about(&call.function, prefix, name);
        self.simple().iter().position(suits).filter(|_| !self.are_given)
    }

    /// Whether the function is for the values of other makers, as `DGifGetLine` is not for those of `EGifOpen`.
    pub fn is_foreign(&self, function: &str, maker: &str) -> bool {
        let is_kin = |maker: &str| names::shared_words(function, maker) > 0;
        !is_kin(maker)
            && self.makers.iter().any(|other| is_kin(&other.function))
            && self.makers.iter().any(|it| it.function == maker)
    }

    /// Whether the maker fills in a struct for another use than the function's. What the library allocates as a
    /// rule knows its own kind, and a test of that check is worth having.
    pub(crate) fn is_unfit(&self, maker: &Call, function: &str) -> bool {
        maker.arguments.contains(&crate::shape::Shape::Name(SELF.into()))
            && self.modes.differ(&maker.function, function)
    }

    /// The index of the first simple maker whose name starts most like the function's.
    pub fn nearest(&self, function: &str) -> usize {
        let distance = |&index: &usize| {
            let maker = &self.simple()[index].function;
            (self.modes.differ(maker, function), std::cmp::Reverse(names::shared_words(maker, function)))
        };
        (0..self.simple().len()).min_by_key(distance).filter(|_| !self.are_given).unwrap_or(0)
    }
}

/// The names of the type that this one is or points to, from the outermost typedef to `struct tag`.
/// A pointer to anything but a record counts only under a typedef, as a handle.
pub fn type_names(types: &CTypes, ty: CTypeId) -> Vec<String> {
    let pointee = types.pointee(ty);
    let record = pointee.filter(|&to| matches!(types.bare(to), CType::Record(_)));
    if !matches!(types.bare(ty), CType::Record(_) | CType::Pointer(_))
        || pointee.is_some_and(|to| matches!(types.bare(to), CType::Function { .. }))
    {
        return Vec::new();
    }
    let layers = types.layers(ty).chain(record.into_iter().flat_map(|record| types.layers(record)));
    let named = layers.filter(|&layer| {
        matches!(types[layer], CType::Typedef { .. } | CType::Record(Record { tag: Some(_), .. }))
    });
    named.map(|layer| types.spell(layer)).collect()
}

/// The struct or union that a type is or points to.
pub fn record_of(types: &CTypes, ty: CTypeId) -> Option<&Record> {
    match types.bare(types.pointee(ty).unwrap_or(ty)) {
        CType::Record(record) => Some(record),
        _ => None,
    }
}
