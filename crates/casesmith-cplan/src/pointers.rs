//! Builds what a pointer points to: a string, an array, one value, or a function.

use casesmith_llvm::debug::Record;
use casesmith_llvm::{CType, CTypeId, GlobalId};
use casesmith_symex::term::Term;
use casesmith_symex::{Behaviour, Callback, CallbackId, Input, InputId, Stub};

use super::builder::{Ancestor, Builder, Slot, Tie};
use super::usage::Use;
use super::{Error, Form, Leaf, Result, names};
use crate::shape::{LONGEST, Shape};

/// Pointers in a linked structure are null once it has this many objects.
const MOST_OBJECTS: usize = 300;
const MOST_VARIABLES: usize = 4 << 20;
/// The size of a block whose type we can't see.
const OPAQUE_BYTES: u64 = 64;
/// The least room in a text buffer that is written and has no length.
const OUTPUT_BYTES: u64 = 64;
/// Beyond this many, the elements of a parameter with a declared size are zero.
const MOST_DECLARED_SYMBOLIC: u64 = 256;
/// In bytes: the largest input that is inferred, and the size beyond which an array is cut down.
const LARGEST_INFERRED: u64 = 1 << 20;
const SHRUNK_BYTES: u64 = 64 << 10;
const GENEROUS_FACTOR: u64 = 32;

/// What to put in a new object.
struct Layout {
    count: u64,
    /// How many of the first elements get a value. The rest are zero.
    filled: u64,
    form: Form,
    is_guessed: bool,
}

impl Builder<'_> {
    pub fn pointer(&mut self, slot: &Slot, pointee: CTypeId) -> Result<(Input, Shape)> {
        let shape = slot.shape.clone().unwrap_or(Shape::Any);
        match (&shape, self.types.bare(pointee)) {
            (Shape::Integer(0), _) => return Ok((Input::Null, shape)),
            (Shape::Name(name), _) if name.eq_ignore_ascii_case("null") => return Ok((Input::Null, shape)),
            (_, CType::Function { .. }) => return Ok((self.function_pointer(slot, pointee)?, shape)),
            (Shape::Name(name) | Shape::AddressOf(name), _) => {
                return Ok((Input::Global(self.global(name)?), shape));
            }
            (_, CType::Record(Record { tag: Some(tag), .. })) if tag == "__va_list_tag" => {
                return Err(Error::Impossible(
                    "it takes a va_list, so it is tested through its variadic callers".into(),
                ));
            }
            _ => {}
        }
        let element = self.element_type(slot, pointee);
        if let Some(link) = self.settled_link(slot, element) {
            return Ok((link, shape));
        }
        let null_if = self.may_be_null(slot, element).then(|| {
            let variable = self.plan.harness.variable(1);
            self.plan.leaves.push(Leaf::IsNull(variable));
            Term::var(variable)
        });
        // No caller leaves null a field that the code never tests, or one whose length says that it holds something.
        self.plan.may_break_invariants |= null_if.is_some()
            && !slot.is_argument
            && !self.is_linked(element)
            && (!self.use_of(slot).is_optional() || matches!(slot.tie, Tie::Buffer { .. }));
        let layout = self.layout(slot, element, pointee)?;
        let layout = if slot.is_inferred() { self.within_limit(slot, element, layout)? } else { layout };
        let object = self.object(slot, element, layout.count, layout.form);
        let address = Input::Pointer { object, offset: 0, null_if };

        // Every node of a linked structure is taken to be used as the first one is.
        let first = self.ancestors.iter().find(|ancestor| ancestor.record == self.types.bare_id(element));
        let route = first.map_or_else(|| slot.route.clone(), |first| first.route.clone());
        let is_freed = self.use_of(slot).freed
            || self.planner.api.usage.get(slot.function, &route).is_some_and(|fact| fact.freed);
        let inner = Slot { route: [&route[..], &[0]].concat(), ..slot.clone() };
        self.ancestors.push(Ancestor {
            record: self.types.bare_id(element),
            name: slot.name.clone(),
            pointer: address.clone(),
            route,
        });
        let filled = self.fill(object, &inner, element, &layout);
        self.ancestors.pop();
        filled?;

        let stride = Self::size(self.types.size_of(element));
        let input = &mut self.plan.harness.objects[object.0];
        input.on_heap =
            is_freed && !self.types.is_const(pointee) || self.variant.is_generous && slot.is_inferred();
        if let (Tie::Buffer { count: Some(count), .. }, true) = (&slot.tie, slot.is_inferred()) {
            input.size = count.mul(&stride);
        }
        let is_untyped = self.types.size_of(pointee) == 0;
        let is_unbounded = is_untyped || layout.form != Form::Single && !self.use_of(slot).is_string;
        let planned = &mut self.plan.objects[object.0];
        planned.has_no_length = layout.is_guessed && is_unbounded && matches!(slot.tie, Tie::Free);
        (planned.is_output, planned.size_is_guessed) =
            (layout.filled == 0 && slot.is_inferred(), layout.is_guessed);
        Ok((
            address,
            if slot.is_inferred() && layout.form != Form::Single {
                Shape::Buffer(layout.count.max(1))
            } else {
                shape
            },
        ))
    }

    /// What a `void *` or an opaque pointer is taken to point to.
    pub fn element_type(&self, slot: &Slot, pointee: CTypeId) -> CTypeId {
        if let CType::Array { element, .. } = *self.types.bare(pointee)
            && self.types.size_of(pointee) == 0
        {
            return self.element_type(slot, element);
        }
        let fact = self.use_of(slot);
        // As in a comparator's `*(const int *)a`.
        let is_one_int = fact.extent == 4 && fact.stride == 0 && !fact.is_string;
        let viewed = fact.viewed_as.and_then(|view| self.types.pointee(view));
        let viewed = viewed.or(is_one_int.then_some(CTypeId::INT)).filter(|_| slot.is_inferred());
        if self.types.size_of(pointee) > 0 { pointee } else { viewed.unwrap_or(CTypeId::UNSIGNED_CHAR) }
    }

    pub fn is_array(&self, slot: &Slot, element: CTypeId) -> bool {
        let fact = self.use_of(slot);
        let is_one_result = fact.written && !fact.read && !fact.escapes;
        let has_flexible_member = self.flexible_bytes(element) > 0;
        fact.is_array_of(self.types.size_of(element)) && !has_flexible_member
            || self.is_plain_char(element) && !is_one_result
    }

    fn is_linked(&self, element: CTypeId) -> bool {
        let record = self.types.bare_id(element);
        let CType::Record(Record { members, .. }) = &self.types[record] else { return false };
        let links_to_itself = members
            .iter()
            .any(|member| self.types.pointee(member.ty).is_some_and(|to| self.types.bare_id(to) == record));
        links_to_itself || self.ancestors.iter().any(|ancestor| ancestor.record == record)
    }

    /// The value of a link that leads back, or that would make the structure too deep.
    fn settled_link(&mut self, slot: &Slot, element: CTypeId) -> Option<Input> {
        if slot.is_argument || !slot.is_inferred() {
            return None;
        }
        if self.must_be_made(slot) {
            self.plan.may_break_invariants = true;
            return Some(Input::Null);
        }
        let record = self.types.bare_id(element);
        let is_record = |ancestor: &&Ancestor| matches!(self.types[ancestor.record], CType::Record(_));
        let depth = self.ancestors.iter().filter(is_record).count() as u64;
        let same_depth = self.ancestors.iter().filter(|ancestor| ancestor.record == record).count() as u64;
        if self.is_linked(element) {
            let earlier =
                |index: usize| self.ancestors[..index].last().filter(|ancestor| ancestor.record == record);
            let link_to = |ancestor: Option<&Ancestor>| {
                Some(ancestor.map_or(Input::Null, |ancestor| ancestor.pointer.clone()))
            };
            let is_sibling = |index: &usize| names::is_next(&self.ancestors[*index].name);
            if same_depth > 0 && names::is_previous(&slot.name) {
                return link_to(self.ancestors.len().checked_sub(1).filter(is_sibling).and_then(earlier));
            } else if same_depth > 0 && names::is_parent(&slot.name) {
                return link_to(
                    (0..self.ancestors.len()).rev().find(|index| !is_sibling(index)).and_then(earlier),
                );
            }
            // Which node is the last is not known until a path has walked the list.
            self.plan.may_break_invariants |= names::is_tail(&slot.name);
        }
        let is_too_deep = same_depth >= self.variant.depth || depth >= self.variant.depth + 2;
        let is_cut = self.plan.objects.len() >= MOST_OBJECTS
            || is_too_deep && matches!(self.types[record], CType::Record(_));
        self.plan.may_break_invariants |= is_cut && !self.is_linked(element);
        let in_array = self.ancestors.last().is_some_and(|outer| matches!(outer.pointer, Input::Pointer { object, .. } if self.plan.object(object).form == Form::Array));
        let is_never_read = in_array
            && !self.variant.is_by_hand()
            && self.call_depth == 0
            && self.settings.requires.0.is_empty()
            && self.planner.api.usage.get(slot.function, &slot.route).is_none();
        (is_cut || is_never_read).then_some(Input::Null)
    }

    fn may_be_null(&self, slot: &Slot, element: CTypeId) -> bool {
        if slot.is_argument {
            let is_concrete =
                matches!(slot.shape, Some(Shape::Text { .. })) || matches!(slot.tie, Tie::Blank);
            return self.settings.null_pointers == Some(true) && self.call_depth == 0 && !is_concrete;
        }
        let is_checked = self.use_of(slot).is_optional() && matches!(slot.tie, Tie::Free);
        slot.is_inferred() && (self.is_linked(element) || is_checked || self.variant.is_by_hand())
    }

    fn layout(&self, slot: &Slot, element: CTypeId, pointee: CTypeId) -> Result<Layout> {
        let is_bytes = self.types.is_character(element);
        let form = if is_bytes { Form::Text } else { Form::Array };
        let given = |count, filled, form| Ok(Layout { count, filled, form, is_guessed: false });
        let fact = self.use_of(slot);
        match &slot.shape {
            Some(Shape::Any) | None => Ok(self.inferred_layout(slot, element, pointee, fact)),
            &Some(Shape::Buffer(count)) => {
                let is_string = self.is_plain_char(element)
                    || is_bytes
                        && fact.is_string
                        && self.types.spell(self.types.unqualified(element)) != "uint8_t";
                given(count, count - u64::from(is_string), form)
            }
            Some(Shape::Text { bytes, room }) if is_bytes => {
                given(room.unwrap_or(bytes.len() as u64 + 1), 0, form)
            }
            Some(Shape::List(items))
                if matches!(self.types.bare(element), CType::Record(_))
                    && !matches!(items.first(), Some(Shape::List(_))) =>
            {
                given(1, 1, Form::Single)
            }
            Some(Shape::List(items)) => given(items.len() as u64, items.len() as u64, Form::Array),
            Some(_) if is_bytes => {
                Err(self.misfit(slot, "; give `[N]`, a string in double quotes, `?` or `null`"))
            }
            Some(_) => Err(self.misfit(slot, "; give `[N]`, a list in braces, `?` or `null`")),
        }
    }

    /// C passes only a pointer to the first element, so of a huge array the first few can stand for all.
    fn within_limit(&self, slot: &Slot, element: CTypeId, layout: Layout) -> Result<Layout> {
        let size = self.types.size_of(element).max(1);
        if size.saturating_mul(layout.count) <= SHRUNK_BYTES {
            return Ok(layout);
        }
        self.check_size(slot, element)?;
        if layout.count <= 1 {
            return Ok(layout);
        }
        let seen = self.use_of(slot).extent.div_ceil(size);
        let count = (SHRUNK_BYTES / size).max(seen).max(2).min(LARGEST_INFERRED / size).min(layout.count);
        Ok(Layout { count, filled: layout.filled.min(count), is_guessed: true, ..layout })
    }

    pub fn check_size(&self, slot: &Slot, ty: CTypeId) -> Result<()> {
        if self.types.size_of(ty) <= LARGEST_INFERRED {
            return Ok(());
        }
        let (name, megabytes) = (&slot.path, LARGEST_INFERRED >> 20);
        Err(Error::Impossible(format!("`{name}` needs an input of more than the limit of {megabytes} MB")))
    }

    fn inferred_layout(&self, slot: &Slot, element: CTypeId, pointee: CTypeId, fact: Use) -> Layout {
        let is_bytes = self.types.is_character(element);
        let is_const = self.types.is_const(pointee);
        let is_output = fact.written
            && !fact.read
            && !fact.escapes
            && self.call_depth == 0
            && self.settings.requires.0.is_empty();
        let factor = if self.variant.is_generous { GENEROUS_FACTOR } else { 1 };
        let form = if is_bytes { Form::Text } else { Form::Array };
        let layout = |count: u64, filled, form, is_guessed| Layout {
            count: count.min(LONGEST),
            filled: if is_output { 0 } else { filled },
            form,
            is_guessed,
        };
        let is_spread = fact.is_grid || fact.scale > 0;
        let seen = fact.extent.div_ceil(self.types.size_of(element).max(1)).min(4096);
        if let Some(count) = self.declared_count(slot, pointee).filter(|_| !matches!(slot.tie, Tie::Blank)) {
            let text = (count - 1).min(self.variant.string_size - 1);
            let is_string = is_bytes && fact.is_string && self.is_plain_char(element);
            return layout(
                count,
                if is_string { text } else { count.min(MOST_DECLARED_SYMBOLIC) },
                form,
                false,
            );
        }
        match slot.tie {
            Tie::Blank => layout(1, 0, Form::Single, false),
            Tie::Behind(_) => layout(1, 1, Form::Single, false),
            Tie::Buffer { most, count: Some(_), is_sure } => {
                layout(most, most, form, fact.escapes && !is_sure || is_spread)
            }
            Tie::Buffer { most, count: None, .. } => layout(
                (most + u64::from(is_bytes)) * factor,
                most,
                form,
                fact.written || !fact.is_string || is_spread,
            ),
            _ if element == CTypeId::UNSIGNED_CHAR && !fact.is_array_of(1) => {
                layout(OPAQUE_BYTES * factor, seen, Form::Array, true)
            }
            _ if !self.is_array(slot, element) && (factor == 1 || !self.is_scalar(element)) => {
                layout(1, 1, Form::Single, true)
            }
            _ if !is_bytes => {
                // A wide string or a list of pointers ends at a zero.
                let item = self.planner.api.usage.get(slot.function, &[&slot.route[..], &[0]].concat());
                let is_record = matches!(self.types.bare(element), CType::Record(_));
                let end = u64::from(
                    item.is_some_and(|item| item.compared_with_zero) && !is_record && !fact.is_grid,
                );
                let count = self.variant.array_size.max(seen + end);
                let filled = if self.is_scalar(element) { count * factor } else { count };
                layout(count * factor, filled - end, form, true)
            }
            _ => {
                let is_string = fact.is_string || self.is_plain_char(element);
                let filled = (self.variant.string_size - 1).max(seen.saturating_sub(fact.is_string.into()));
                let may_grow = !is_const && fact.written && (is_output || self.has_other_inputs(slot));
                let count =
                    if may_grow { OUTPUT_BYTES.max(4 * filled) } else { filled + u64::from(is_string) };
                layout(
                    count * factor,
                    filled,
                    form,
                    !fact.is_string || is_spread || !is_const && (fact.written || fact.escapes),
                )
            }
        }
    }

    fn has_other_inputs(&self, slot: &Slot) -> bool {
        self.planner.module[slot.function].source.as_ref().is_some_and(|source| source.parameters.len() > 1)
    }

    fn fill(&mut self, object: InputId, slot: &Slot, element: CTypeId, layout: &Layout) -> Result<()> {
        if self.plan.harness.variables.len() > MOST_VARIABLES {
            return Err(Error::Misfit(format!(
                "the inputs have more than the limit of {MOST_VARIABLES} symbolic values"
            )));
        }
        if layout.form != Form::Single {
            return self.store_elements(object, 0, slot, element, layout.filled);
        }
        let size = self.types.size_of(element) + self.flexible_bytes(element);
        self.plan.harness.objects[object.0].size = Self::size(size);
        let is_record = matches!(self.types.bare(element), CType::Record(_));
        let mut target = slot.part(
            if is_record { format!("{}->", slot.path) } else { format!("*{}", slot.path) },
            element,
            slot.shape.clone(),
        );
        match &slot.tie {
            Tie::Length(_) => target.tie = slot.tie.clone(),
            Tie::Behind(inner) => target.tie = Tie::clone(inner),
            _ => {}
        }
        if layout.filled == 0 { Ok(()) } else { self.store(object, 0, &target) }
    }

    pub fn global(&self, name: &str) -> Result<GlobalId> {
        let globals = &self.planner.module.globals;
        let found = globals.iter().position(|global| global.name == name && global.variable.is_some());
        let known = globals
            .iter()
            .filter(|global| global.variable.is_some())
            .map(|global| &global.name)
            .chain(self.named.keys());
        let unknown = || {
            Error::Misfit(format!(
                "nothing is named `{name}`{}",
                casesmith_text::did_you_mean(name, known.map(String::as_str))
            ))
        };
        found.map(|index| GlobalId(index as u32)).ok_or_else(unknown)
    }

    fn function_pointer(&mut self, slot: &Slot, function: CTypeId) -> Result<Input> {
        let CType::Function { returns, parameters, .. } = self.types.bare(function) else {
            return Err(self.misfit(slot, ""));
        };
        let behaviour = match &slot.shape {
            Some(Shape::Any) | None => self
                .allocator(&slot.name, *returns, parameters)
                .map_or(Behaviour::Symbolic, |name| Behaviour::Library(name.into())),
            Some(Shape::Call(call)) if call.function == "returns" && call.arguments.len() == 1 => {
                let result = slot.part(format!("{}()", slot.path), *returns, call.arguments.first().cloned());
                Behaviour::Returns(self.value(&result)?.0)
            }
            Some(Shape::Name(name) | Shape::AddressOf(name)) => {
                match self.planner.module.function_named(name) {
                    Some(id) => return Ok(Input::Function(id)),
                    None if casesmith_symex::LibcSpec::is_callable(name) => Behaviour::Library(name.clone()),
                    None => return Err(self.unknown_function(name)),
                }
            }
            Some(_) => {
                return Err(self.misfit(slot, "; give `?`, a function's name, `returns(VALUE)` or `null`"));
            }
        };
        // The code may compare a hook with `malloc`, so the two must be one function.
        if let Behaviour::Library(name) = &behaviour
            && let Some(id) = self.planner.module.function_named(name)
        {
            return Ok(Input::Function(id));
        }
        // A caller passes the same callback to each of its calls.
        let is_same = |(known, ty): (&Callback, &CTypeId)| {
            (&known.name, &known.behaviour) == (&slot.name, &behaviour)
                && self.types.spell(*ty) == self.types.spell(function)
        };
        let earlier = self.plan.harness.callbacks.iter().zip(&self.plan.callbacks).position(is_same);
        if let Some(index) = earlier.filter(|_| slot.is_argument) {
            return Ok(Input::Callback(CallbackId(index)));
        }
        self.plan.callbacks.push(function);
        let id = self.plan.harness.add_callback(Callback { name: slot.name.clone(), behaviour });
        self.add_contract_of_callback(Stub::Callback(id), slot, *returns, parameters);
        Ok(Input::Callback(id))
    }

    /// The library function that a hook of this name and type stands for.
    fn allocator(&self, name: &str, returns: CTypeId, parameters: &[CTypeId]) -> Option<&'static str> {
        let is_pointer = |ty: &CTypeId| self.types.pointee(*ty).is_some();
        match (is_pointer(&returns), &parameters.iter().map(is_pointer).collect::<Vec<_>>()[..]) {
            (false, [true]) if names::is_release(name) && returns == CTypeId::VOID => Some("free"),
            (true, [false]) if names::is_allocation(name) => Some("malloc"),
            (true, [false, false]) if names::is_allocation(name) => Some("calloc"),
            (true, [true, false]) if name.to_lowercase().contains("realloc") => Some("realloc"),
            _ => None,
        }
    }
}
