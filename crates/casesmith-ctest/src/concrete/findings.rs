//! Walks all that a test can see after the call, and says what each part must be.

use casesmith_cemit::case::{Check, Expected, Value};
use casesmith_cmodel::literal;
use casesmith_llvm::{CType, CTypeId, Definition, GlobalId};
use casesmith_symex::{Input, InputId, Memory, ObjectId, ObjectKind};

use super::place::{Place, Shape, Target};
use super::{MOST_BYTES, MOST_DEPTH, MOST_ELEMENTS, Scene, Sight, syntax};

/// An assertion that holds after the call.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub check: Check,
    /// The call produced it. Otherwise it held before, too.
    pub is_new: bool,
}

/// A block that the test reaches through a pointer, and not by a variable of its own.
pub struct Reached<'a> {
    pub id: ObjectId,
    pub pointer: String,
    /// Where in the block the pointer points.
    pub offset: i64,
    pub ty: CTypeId,
    /// The blocks that `pointer` reads through.
    pub through: Vec<ObjectId>,
    place: Option<Place<'a>>,
}

pub struct Walk<'s, 'a> {
    scene: &'s Scene<'a>,
    pub findings: Vec<Finding>,
    /// Each comes after those that lead to it.
    pub reached: Vec<Reached<'a>>,
    /// The inputs that some assertion names by address.
    pub pointed_at: Vec<InputId>,
    through: Vec<ObjectId>,
    /// The inputs that only observations fill.
    observed: Vec<InputId>,
    /// It goes where no caller may.
    is_prying: bool,
}

impl<'s, 'a> Walk<'s, 'a> {
    /// Of the result, then the set-up calls' results, the inputs and the globals.
    pub fn of(scene: &'s Scene<'a>) -> Self {
        Self::new(scene, false)
    }

    /// The same, with the private fields too.
    pub fn prying(scene: &'s Scene<'a>) -> Self {
        Self::new(scene, true)
    }

    fn new(scene: &'s Scene<'a>, is_prying: bool) -> Self {
        let mut walk = Self {
            scene,
            findings: Vec::new(),
            reached: Vec::new(),
            pointed_at: Vec::new(),
            through: Vec::new(),
            observed: Vec::new(),
            is_prying,
        };
        let after = &scene.path.after;
        let earlier =
            (0..scene.test).filter_map(|step| Some((scene.result_name(step)?, scene.result(step, after)?)));
        // A set-up call's object keeps its name, even if the call under test returns it too.
        for (name, place) in earlier {
            walk.visit(name, place, false);
        }
        let of_set_up = std::mem::take(&mut walk.findings);
        if let Some(result) = scene.result(scene.test, after) {
            walk.visit(&scene.results[scene.test], result, true);
        }
        if let Some(code) = scene.errno() {
            walk.note("errno", Expected::Signed(code.into()), true);
        }
        walk.observe();
        walk.findings.extend(of_set_up);
        let changed = after.changed_since(&scene.path.before);
        let observed = std::mem::take(&mut walk.observed);
        for input in scene.inputs.iter().filter(|input| !input.is_copy && !observed.contains(&input.id)) {
            let id = scene.path.input(input.id);
            let is_read_only =
                scene.types.is_const(scene.plan.object(input.id).element) && !changed.contains(&id);
            if let Some(place) =
                scene.declared(after, id).filter(|place| !is_read_only && !place.object.freed)
            {
                walk.through = vec![id];
                walk.visit(&input.variable(), place, false);
            }
        }
        walk.through.clear();
        // Where there are headers, a variable that they lack is looked at only if nothing else shows what the call did.
        let is_shown = scene.context.api.is_behind_headers(scene.plan.function)
            && walk.findings.iter().any(|it| it.is_new);
        let is_hidden = |id: GlobalId| {
            is_shown
                && !is_prying
                && !scene.context.api.shows_variable(&scene.module[id].name)
                && !scene.given_globals().contains(&id)
        };
        for (global, name) in scene.globals(&changed).into_iter().filter(|global| !is_hidden(global.0)) {
            scene
                .declared(after, scene.path.global(global))
                .into_iter()
                .for_each(|place| walk.visit(name, place, false));
        }
        walk
    }

    /// What the getters and printers give. One whose result only goes into another is not asserted itself.
    fn observe(&mut self) {
        let scene = self.scene;
        for step in (0..scene.plan.steps.len()).filter(|&step| scene.plan.steps[step].is_observation) {
            self.observe_result(step);
            // What it writes into a buffer of its own is part of what it gives.
            let earlier = |input: &Input| {
                scene.plan.harness.steps[..step].iter().any(|it| it.arguments.contains(input))
            };
            for argument in scene.plan.harness.steps[step].arguments.iter().filter(|input| !earlier(input)) {
                if let &Input::Pointer { object, .. } = argument
                    && let (Some(input), Some(place)) =
                        (scene.variable(object), scene.declared(&scene.path.last, scene.path.input(object)))
                {
                    self.visit(&input.variable(), place, true);
                    self.observed.push(object);
                }
            }
        }
    }

    fn observe_result(&mut self, step: usize) {
        let scene = self.scene;
        if let Some(Sight { expected: Some(expected), block, .. }) = scene.sight(step) {
            let (actual, ty) = (scene.observation(step), scene.plan.steps[step].returns);
            let pointer = actual.clone();
            self.reached.extend(block.map(|id| Reached {
                id,
                pointer,
                offset: 0,
                ty,
                through: Vec::new(),
                place: None,
            }));
            let pointee = scene.types.pointee(ty).filter(|_| matches!(expected, Expected::String(_)));
            self.note(
                pointee.map_or_else(|| actual.clone(), |to| self.as_chars(&actual, to)),
                expected,
                true,
            );
        }
    }

    fn note(&mut self, actual: impl Into<String>, expected: Expected, is_new: bool) {
        if matches!(&expected, Expected::String(text) | Expected::Bytes(text) if self.scene.names_a_source(text))
        {
            return;
        }
        self.findings.push(Finding { check: Check::new(actual, expected), is_new });
    }

    fn visit(&mut self, name: &str, place: Place<'a>, is_result: bool) {
        let scene = self.scene;
        let is_new = || is_result || scene.has_changed(place);
        match scene.shape(place) {
            Shape::Scalar(_)
                if scene.size(place) == scene.machine.pointer_bytes && scene.holds_address(place) => {}
            Shape::Scalar(value) => match scene.expectation(&value, place.ty) {
                Some(expected) => self.note(name, expected, is_new()),
                None => self.note(
                    format!("{name} == {}", scene.number(&value, place.ty)),
                    Expected::Bool(true),
                    is_new(),
                ),
            },
            Shape::Pointer(Target::Null) => self.note(name, Expected::Null, is_new()),
            Shape::Pointer(Target::Number(number)) => {
                let address =
                    scene.peripheral(place.ty, number as u64).unwrap_or_else(|| format!("(void *){number}"));
                self.note(name, Expected::Pointer(address), is_new());
            }
            Shape::Pointer(Target::In(id, offset)) => self.visit_pointer(name, place, (id, offset), is_new()),
            Shape::Array { first, count } if scene.is_text(first, count) => {
                self.visit_text(name, first, count, is_result);
            }
            Shape::Array { first, count } => self.visit_array(name, first, count, is_result),
            Shape::Record(members) => {
                let is_prying = self.is_prying;
                for (member, part) in
                    members.into_iter().filter(|it| is_prying || scene.shows(place.ty, it.0))
                {
                    self.visit(&syntax::member(name, member), part, is_result);
                }
            }
            Shape::Unknown => {}
        }
    }

    fn visit_pointer(&mut self, name: &str, pointer: Place<'a>, (id, offset): (ObjectId, i64), is_new: bool) {
        let scene = self.scene;
        let Some(object) = pointer.memory.object(id).filter(|object| !object.freed) else { return };
        let pointee = scene.types.pointee(pointer.ty).unwrap_or(CTypeId::VOID);
        let function = match object.kind {
            ObjectKind::Function(function)
                if matches!(scene.module[function].definition, Definition::External)
                    || !scene.context.can_call(function) =>
            {
                return;
            }
            ObjectKind::Function(function) => Some(scene.function_name(function).to_owned()),
            ObjectKind::Callback(callback) if scene.callback_stub(callback).is_some() => {
                Some(scene.callback_name(callback))
            }
            ObjectKind::Callback(_) => return,
            _ => None,
        };
        if let Some(function) = function {
            return self.note(format!("{name} == {function}"), Expected::Bool(true), is_new);
        }
        if let Some(text) = self.another_string_in_block(pointer.memory, id, offset, pointee) {
            return self.note(name, Expected::String(text), is_new);
        }
        if let Some(target) = self.known_address(pointer.memory, id, offset, pointee) {
            return self.note(name, Expected::Pointer(target), is_new);
        }
        let place = scene.pointed_at(pointer.memory, id, offset, pointee);
        let is_lasting = matches!(object.kind, ObjectKind::Global(_) | ObjectKind::Library(_));
        let is_string = place.is_some_and(|place| scene.types.is_character(place.ty));
        if let (true, Some(text)) =
            (is_lasting, place.filter(|_| is_string).and_then(|place| scene.string_at(place)))
        {
            let is_new = is_new || place.is_some_and(|place| scene.has_changed(place));
            return self.note(self.as_chars(name, pointee), Expected::String(text), is_new);
        }
        self.reached.push(Reached {
            id,
            pointer: name.to_owned(),
            offset,
            ty: pointer.ty,
            through: self.through.clone(),
            place,
        });
        let first_inner = self.findings.len();
        if let Some(place) = place
            .filter(|_| self.through.len() < MOST_DEPTH && !matches!(object.kind, ObjectKind::Library(_)))
        {
            self.through.push(id);
            self.visit(
                &if place.count.is_some() { name.to_owned() } else { syntax::target_of(name) },
                place,
                is_new,
            );
            if is_string && (self.is_prying || !scene.context.api.is_behind_headers(scene.plan.function)) {
                self.visit_header(name, place, is_new);
            }
            self.through.pop();
        }
        // A check of a string fails by itself on a null pointer.
        if !matches!(
            self.findings.get(first_inner),
            Some(Finding { check: Check { expected: Expected::String(_), .. }, .. })
        ) {
            self.findings.insert(first_inner, Finding { check: Check::new(name, Expected::NotNull), is_new });
        }
    }

    /// Some libraries keep a string's length in the bytes before it.
    fn visit_header(&mut self, name: &str, text: Place<'a>, is_result: bool) {
        let header = Place { offset: 0, count: Some(text.offset), ..text };
        let bytes: Option<Vec<u8>> = self.scene.bytes(header, text.offset.min(33)).collect();
        if let Some(bytes) =
            bytes.filter(|bytes| (1..=32).contains(&bytes.len()) && !self.scene.holds_address(header))
        {
            let is_new = is_result || self.scene.has_changed(header);
            self.note(syntax::plus(name, -(text.offset as i64)), Expected::Bytes(bytes), is_new);
        }
    }

    /// Where the call has cut a block of its own into strings, those are the result, and the layout is private.
    fn another_string_in_block(
        &mut self,
        memory: &'a Memory,
        id: ObjectId,
        offset: i64,
        pointee: CTypeId,
    ) -> Option<Vec<u8>> {
        let scene = self.scene;
        let is_made = memory.object(id)?.kind == ObjectKind::Heap && scene.path.before.object(id).is_none();
        let first = self
            .reached
            .iter()
            .find(|earlier| earlier.id == id)
            .filter(|_| is_made && scene.is_plain_char(pointee))?;
        let text = scene.string_at(scene.pointed_at(memory, id, offset, pointee)?)?;
        let whole = self
            .findings
            .iter_mut()
            .map(|finding| &mut finding.check)
            .filter(|check| check.actual == first.pointer);
        for check in whole.filter(|_| first.place.is_some_and(|place| scene.is_plain_char(place.ty))) {
            if let Expected::Bytes(bytes) = &check.expected
                && bytes.contains(&0)
            {
                check.expected = Expected::String(literal::until_nul(bytes).to_vec());
            }
        }
        Some(text)
    }

    /// The address by way of a variable, or of a pointer that an earlier assertion has examined.
    fn known_address(
        &mut self,
        memory: &'a Memory,
        id: ObjectId,
        offset: i64,
        pointee: CTypeId,
    ) -> Option<String> {
        let scene = self.scene;
        if let ObjectKind::Input(input) = memory.object(id)?.kind {
            self.pointed_at.push(input);
        }
        if let Some((address, _)) = scene.address_in_variable(memory, id, offset, pointee) {
            return Some(address);
        }
        let earlier = self.reached.iter().find(|earlier| earlier.id == id)?;
        let distance = offset - earlier.offset;
        Some(match earlier.place {
            _ if distance == 0 => earlier.pointer.clone(),
            Some(place) if place.count.is_some() => {
                scene.address(&earlier.pointer, place, distance, pointee).0
            }
            Some(place) => scene.address(&syntax::target_of(&earlier.pointer), place, distance, pointee).0,
            None => syntax::plus(&format!("(char *){}", earlier.pointer), distance),
        })
    }

    fn as_chars(&self, name: &str, element: CTypeId) -> String {
        if self.scene.is_plain_char(element) { name.to_owned() } else { format!("(const char *){name}") }
    }

    /// As a string if the call changed nothing past the NUL, and otherwise as bytes.
    fn visit_text(&mut self, name: &str, first: Place<'a>, count: u64, is_result: bool) {
        let scene = self.scene;
        let count = count.min(MOST_BYTES);
        let is_address = |index: &u64| scene.holds_address(scene.element(first, *index));
        let count =
            (0..count).step_by(scene.machine.pointer_bytes as usize).find(is_address).unwrap_or(count);
        let bytes: Vec<u8> = scene.bytes(first, count).map_while(|byte| byte).collect();
        let earlier = first.in_memory(&scene.path.before).filter(|_| !is_result);
        let old: Vec<_> = earlier
            .map_or_else(|| vec![Some(0); bytes.len()], |earlier| scene.bytes(earlier, count).collect());
        let changed_end =
            bytes.iter().zip(old).rposition(|(&new, old)| old != Some(new)).map_or(0, |last| last + 1);
        let is_new = earlier.is_none() || changed_end > 0 || scene.is_written_output(first);
        let text = literal::until_nul(&bytes);
        if text.len() < bytes.len() && changed_end <= text.len() + 1 {
            self.note(self.as_chars(name, first.ty), Expected::String(text.to_vec()), is_new);
        } else if let Some(last) = lone_byte(&bytes, text.len()) {
            self.note(self.as_chars(name, first.ty), Expected::String(text.to_vec()), is_new);
            self.note(syntax::index(name, last as u64), Expected::Signed(bytes[last].to_string()), is_new);
        } else if !bytes.is_empty() {
            let end = (literal::without_trailing_nuls(&bytes).len() + 1).max(changed_end).min(bytes.len());
            self.note(name, Expected::Bytes(bytes[..end].to_vec()), is_new);
        }
    }

    fn visit_array(&mut self, name: &str, first: Place<'a>, count: u64, is_result: bool) {
        const SHOWN_WHOLE: u64 = 16;
        let scene = self.scene;
        let element = |index| scene.element(first, index);
        let is_new = |index: &u64| is_result || scene.has_changed(element(*index));
        let changed: Vec<u64> =
            (0..count.min(MOST_BYTES)).filter(is_new).take(MOST_ELEMENTS as usize).collect();
        let end = if count <= SHOWN_WHOLE { count } else { changed.last().map_or(0, |last| last + 1) };
        let integer = |index| match scene.shape(element(index)) {
            Shape::Scalar(value @ (Value::Signed(_) | Value::Unsigned(_) | Value::Enum { .. })) => {
                let fits = value.as_integer().is_some_and(|number| i64::try_from(number).is_ok());
                (fits && !scene.holds_address(element(index))).then(|| scene.number(&value, first.ty))
            }
            _ => None,
        };
        let is_dense = end <= SHOWN_WHOLE || end <= 4 * changed.len() as u64;
        let values: Vec<String> = (0..if is_dense { end } else { 0 }).map_while(integer).collect();
        let done = if values.len() > 1 { values.len() as u64 } else { 0 };
        if done > 0 {
            let element = scene.types.spell(scene.types.unqualified(first.ty));
            self.note(
                name,
                Expected::Integers { element, values },
                changed.first().is_some_and(|&index| index < done),
            );
        }
        let has_links =
            matches!(scene.types.bare(first.ty), CType::Pointer(_) | CType::Record(_) | CType::Array { .. });
        let shown = if has_links { MOST_ELEMENTS } else { SHOWN_WHOLE };
        let rest = (0..count.min(shown)).chain(changed.into_iter().filter(|&index| index >= shown));
        for index in rest.filter(|&index| index >= done) {
            self.visit(&syntax::index(name, index), element(index), is_result);
        }
    }
}

/// The index of the one byte that is set far behind a string's end, as a code beside a message may be.
fn lone_byte(bytes: &[u8], length: usize) -> Option<usize> {
    const LEAST_GAP: usize = 16;
    let set: Vec<_> = (length..bytes.len()).filter(|&index| bytes[index] != 0).collect();
    if let [only] = set[..] {
        (only >= length + LEAST_GAP && bytes[only].is_ascii()).then_some(only)
    } else {
        None
    }
}

/// Of a long list, leaves out checks on fields: first those of zeros and of places in a block, and then those that
/// lie deepest, with strings last.
pub fn shorten(checks: &mut Vec<Check>) {
    const FEW: usize = 5;
    const MOST: usize = 10;
    type Kind = fn(&Expected) -> bool;
    let depth = |check: &Check| check.actual.matches("->").count() + check.actual.matches(['.', '[']).count();
    let is_blank: Kind = |expected| match expected {
        Expected::Signed(value) | Expected::Unsigned(value) => value == "0",
        other => matches!(other, Expected::Null | Expected::Bool(false)),
    };
    let is_place: Kind = |expected| matches!(expected, Expected::Pointer(to) if to.contains(['.', '>']));
    let is_no_text: Kind = |expected| !matches!(expected, Expected::String(_));
    let rounds = [
        (FEW, 2, is_place),
        (FEW, 2, is_blank),
        (FEW, 1, is_blank),
        (MOST, 3, is_no_text),
        (MOST, 2, |_| true),
    ];
    for (most, least_depth, is_of_kind) in rounds {
        // A pointer's check goes only after those that follow the pointer.
        let is_spare = |checks: &[Check], index: usize| {
            let check = &checks[index];
            let is_guard = check.expected == Expected::NotNull
                && checks[index + 1..].iter().any(|it| it.actual.contains(&check.actual));
            depth(check) >= least_depth
                && !check.actual.ends_with(')')
                && !is_guard
                && is_of_kind(&check.expected)
        };
        for index in (0..checks.len()).rev() {
            if checks.len() > most && is_spare(checks, index) {
                checks.remove(index);
            }
        }
    }
}

impl<'a> Scene<'a> {
    /// Whether the call under test made the object, or changed this part of it.
    fn has_changed(&self, place: Place<'a>) -> bool {
        let Some(earlier) = place.in_memory(&self.path.before) else { return place.id.is_some() };
        if place.field.is_some() {
            return self.bits(place) != self.bits(earlier);
        }
        // Memories share the objects that nothing has written to.
        let size =
            if std::ptr::eq(place.object, earlier.object) { 0 } else { self.size(place).min(MOST_BYTES) };
        self.is_written_output(place) || !self.bytes(place, size).eq(self.bytes(earlier, size))
    }

    fn is_filled_by_set_up(&self, input: InputId) -> bool {
        self.plan.harness.steps[..self.test]
            .iter()
            .any(|step| step.arguments.contains(&Input::pointer_to(input)))
    }

    /// An out-parameter that was given the zero it started with is still a result.
    fn is_written_output(&self, place: Place) -> bool {
        matches!(place.object.kind, ObjectKind::Input(input) if self.plan.object(input).is_output && place.offset < self.path.reach(input) && !self.is_filled_by_set_up(input))
    }
}
