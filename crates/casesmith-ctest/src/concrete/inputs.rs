//! The declarations that give a test its inputs.

use casesmith_cemit::case::Value;
use casesmith_cmodel::{fields, literal, repeats};
use casesmith_cplan::Form;
use casesmith_llvm::{CType, CTypeId, GlobalId};
use casesmith_symex::{Input, InputId, Memory, ObjectId, ObjectKind};

use super::place::{Place, Shape, Target};
use super::{Scene, syntax};

/// A larger variable could overflow the stack.
const MOST_STACK_BYTES: u64 = 256 << 10;

/// An input object that the test has.
pub struct Variable {
    pub id: InputId,
    pub name: String,
    /// The name is a pointer to one value, and not the value or an array.
    pub is_pointer: bool,
    /// It is passed by value, so the call can't change it.
    pub is_copy: bool,
    /// How many pointers lead to it.
    pub uses: usize,
}

impl Variable {
    /// The object itself, as an expression.
    pub fn variable(&self) -> String {
        if self.is_pointer { syntax::target_of(&self.name) } else { self.name.clone() }
    }
}

pub struct Declarations<'s, 'a> {
    scene: &'s Scene<'a>,
    /// The strings that are written where they are used.
    literals: Vec<(InputId, String)>,
    started: Vec<InputId>,
    declared: Vec<InputId>,
    statements: Vec<String>,
    /// Assignments that must wait until all is declared, such as a link back to a parent.
    later: Vec<String>,
    /// No buffer may be larger than the executor's, because the test is about an access just outside.
    is_exact: bool,
}

impl<'s, 'a> Declarations<'s, 'a> {
    /// `named` are the inputs that an assertion mentions.
    pub fn new(scene: &'s Scene<'a>, named: &[InputId], is_exact: bool) -> Self {
        let mut this = Self { is_exact, ..Self::empty(scene) };
        // A sanitizer guards the bytes before a variable, and not those before a literal.
        let lone = scene
            .inputs
            .iter()
            .filter(|input| input.uses == 1 && !named.contains(&input.id) && !scene.is_out_of_bounds());
        let strings = lone.filter_map(|input| Some((input.id, this.as_string(input.id)?)));
        this.literals = strings.filter(|(_, text)| !text.contains('\n')).collect();
        for input in &scene.inputs {
            this.declare(input.id);
        }
        this.assign_globals();
        this
    }

    pub fn empty(scene: &'s Scene<'a>) -> Self {
        let (literals, started, declared, statements, later) = Default::default();
        Self { scene, literals, started, declared, statements, later, is_exact: false }
    }

    pub fn statements(&self) -> Vec<String> {
        [&self.statements[..], &self.later].concat()
    }

    /// A string literal that serves as well as the whole buffer.
    fn as_string(&self, id: InputId) -> Option<String> {
        let scene = self.scene;
        let (planned, object) = (scene.plan.object(id), &scene.plan.harness.objects[id.0]);
        let place = scene.declared(&scene.path.initial, scene.path.input(id))?;
        let is_changed = scene.path.last.changed_since(&scene.path.initial).contains(&scene.path.input(id));
        if planned.form != Form::Text
            || object.on_heap
            || is_changed
            || !scene.types.is_const(planned.element)
        {
            return None;
        }
        let bytes: Vec<u8> = scene.bytes(place, scene.size(place)).collect::<Option<_>>()?;
        let mut text = literal::without_trailing_nuls(&bytes);
        let is_terminated = text.len() < bytes.len();
        // A length beside the buffer promises that much room, whether or not this path uses it.
        let promises = |length: u128| (text.len() as u128 + 2..=bytes.len() as u128).contains(&length);
        let is_this = |input: &Input| matches!(input, Input::Pointer { object, .. } if *object == id);
        let is_length =
            |input: &Input| matches!(input, Input::Scalar(term) if promises(term.eval(scene.model)));
        let mut neighbours = scene.plan.harness.steps.iter().flat_map(|step| step.arguments.windows(2));
        let is_promised = neighbours.any(|pair| is_this(&pair[0]) && is_length(&pair[1]));
        if object.size.as_const().is_none() || is_promised || scene.path.reach(id) > text.len() as u64 + 1 {
            text = &bytes[..bytes.len() - usize::from(is_terminated)];
        }
        let is_padded = text.len() > literal::without_trailing_nuls(text).len() + 2;
        let is_too_long = self.is_exact && !is_terminated;
        let is_too_short = scene.is_out_of_bounds() && text.len() + 1 != bytes.len();
        let is_plain = !is_padded && repeats::of(literal::without_trailing_nuls(text)).is_none();
        (is_plain && !is_too_long && !is_too_short).then(|| self.text(id, text))
    }

    fn text(&self, id: InputId, bytes: &[u8]) -> String {
        self.scene.in_fields(id, bytes).unwrap_or_else(|| literal::string(bytes))
    }

    /// The fields of a binary buffer that needs a size of its own.
    fn binary(&self, id: InputId, place: Place<'a>) -> Option<String> {
        let Shape::Array { first, count } = self.scene.shape(place) else { return None };
        let bytes: Vec<u8> = self.scene.bytes(first, count).collect::<Option<_>>()?;
        let text = literal::without_trailing_nuls(&bytes);
        (self.scene.is_text(first, count) && text.len() < bytes.len())
            .then(|| self.scene.in_fields(id, text))?
    }

    /// The literal for a buffer that its text fills, leaving no room for a NUL.
    fn full_text(&self, place: Place<'a>) -> Option<Vec<u8>> {
        let Shape::Array { first, count } = self.scene.shape(place) else { return None };
        let bytes: Vec<u8> = self.scene.bytes(first, count).collect::<Option<_>>()?;
        (self.scene.is_text(first, count) && *bytes.last()? != 0).then_some(bytes)
    }

    /// The statements for a long text that is a few pieces, over and over.
    fn repeated(&self, input: &Variable, place: Place<'a>) -> Option<Vec<String>> {
        let (scene, name) = (self.scene, &input.name);
        let Shape::Array { first, count } = scene.shape(place) else { return None };
        (scene.is_text(first, count) && count <= MOST_STACK_BYTES && !scene.is_on_heap(input.id))
            .then_some(())?;
        let bytes: Vec<u8> = scene.bytes(first, count).collect::<Option<_>>()?;
        let parts = repeats::of(literal::without_trailing_nuls(&bytes))?;
        let start = Some(parts[0]).filter(|part| part.1 == 1).map_or(&[][..], |part| part.0);
        let declaration = scene.types.declare(scene.types.unqualified(place.ty), &format!("{name}[{count}]"));
        let (mut statements, mut offset) =
            (vec![format!("{declaration} = {};", literal::string(start))], start.len());
        for &(piece, times) in &parts[usize::from(!start.is_empty())..] {
            let (to, text) = (syntax::plus(name, offset as i64), literal::string(piece));
            statements.push(match times {
                1 => format!("copy_bytes({to}, {text}, {});", piece.len()),
                _ => format!("REPEAT({to}, {text}, {times});"),
            });
            offset += piece.len() * times;
        }
        Some(statements)
    }

    fn declare(&mut self, id: InputId) {
        let scene = self.scene;
        if self.started.contains(&id) || self.literals.iter().any(|literal| literal.0 == id) {
            return;
        }
        self.started.push(id);
        let (Some(input), Some(place)) =
            (scene.variable(id), scene.declared(&scene.path.initial, scene.path.input(id)))
        else {
            return;
        };
        if let Some(statements) = self.repeated(input, place) {
            self.statements.extend(statements);
            return self.declared.push(id);
        }
        let waiting = self.later.len();
        let value = self.initializer(&input.variable(), place);
        let size = scene.object_size(place.object);
        let is_final = self.later.len() == waiting && !scene.is_on_heap(id);
        let ty = if is_final { place.ty } else { scene.types.unqualified(place.ty) };
        let (name, zero) = (&input.name, self.zero(place));
        let statement = match (place.count, scene.is_on_heap(id)) {
            (_, true) => format!(
                "{} = {};",
                scene.types.declare(ty, &format!("*{name}")),
                self.on_heap(name, place, value, size)
            ),
            (Some(count), false) => {
                // A long list of characters costs a reader more than one spare byte costs the sanitizers.
                let may_end_in_nul = !self.is_exact || (count > 16 && !scene.is_out_of_bounds());
                let full = || Some(self.text(id, &self.full_text(place).filter(|_| may_end_in_nul)?));
                let (size, text) = match self.as_string(id).or_else(full) {
                    Some(text) => (String::new(), text),
                    None => (count.max(1).to_string(), self.binary(id, place).or(value).unwrap_or(zero)),
                };
                fields::after(&format!("{} =", scene.types.declare(ty, &format!("{name}[{size}]"))), &text)
                    + ";"
            }
            (None, false) if matches!(scene.shape(place), Shape::Unknown) => {
                format!("{};", scene.types.declare(ty, name))
            }
            (None, false) => format!("{} = {};", scene.types.declare(ty, name), value.unwrap_or(zero)),
        };
        let is_static = size > MOST_STACK_BYTES && !scene.is_on_heap(id) && !scene.has_pointers(place.ty);
        self.statements.push(if is_static { format!("static {statement}") } else { statement });
        self.declared.push(id);
    }

    fn on_heap(&mut self, name: &str, place: Place<'a>, value: Option<String>, size: u64) -> String {
        let scene = self.scene;
        let ty = scene.types.unqualified(place.ty);
        let Some(value) = value else {
            return match place.count {
                _ if scene.types.size_of(ty) == 0 || scene.is_flexible(ty) => format!("calloc(1, {size})"),
                count => format!("calloc({}, sizeof *{name})", count.unwrap_or(1)),
            };
        };
        if let Some(text) = self.full_text(place) {
            return format!("on_heap({}, {size})", literal::string(&text));
        }
        let braced = if value.starts_with('{') { value.clone() } else { format!("{{{value}}}") };
        match place.count {
            None if scene.is_flexible(ty) => {
                self.later.insert(0, format!("*{name} = ({}){braced};", scene.types.spell(ty)));
                format!("calloc(1, {size})")
            }
            None => format!("on_heap(&({}){braced}, sizeof *{name})", scene.types.spell(ty)),
            Some(_)
                if scene.string_at(place).is_some_and(|text| text.len() as u64 + 1 == size)
                    && value.starts_with('"') =>
            {
                format!("on_heap({value}, {size})")
            }
            Some(count) => {
                let bytes = if scene.stride(ty) == 1 {
                    size.to_string()
                } else {
                    format!("{count} * sizeof *{name}")
                };
                format!("on_heap(({}){braced}, {bytes})", scene.types.declare(ty, &format!("[{count}]")))
            }
        }
    }

    pub fn zero(&self, place: Place<'a>) -> String {
        match self.scene.shape(place) {
            Shape::Scalar(value) => self.scene.number(&value, place.ty),
            Shape::Pointer(_) => "NULL".to_owned(),
            Shape::Array { first, count } if self.scene.is_text(first, count) => "\"\"".to_owned(),
            _ => "{0}".to_owned(),
        }
    }

    /// `None` if zeros will do.
    pub fn initializer(&mut self, name: &str, place: Place<'a>) -> Option<String> {
        let scene = self.scene;
        match scene.shape(place) {
            Shape::Scalar(value @ Value::Enum { .. }) if scene.is_given(place) => {
                Some(scene.number(&value, place.ty))
            }
            Shape::Scalar(value) => (scene.bits(place) != Some(0)).then(|| scene.number(&value, place.ty)),
            Shape::Pointer(Target::Null) | Shape::Unknown => None,
            Shape::Pointer(target) => {
                let pointer = self.pointer(place.memory, target, place.ty);
                if self
                    .input_at(place.memory, target)
                    .is_some_and(|input| self.started.contains(&input) && !self.declared.contains(&input))
                {
                    self.later.push(format!("{name} = {pointer};"));
                    return None;
                }
                Some(pointer)
            }
            Shape::Array { first, count } if scene.is_text(first, count) => {
                let bytes: Vec<u8> = scene.bytes(first, count).map(Option::unwrap_or_default).collect();
                bytes.iter().any(|&byte| byte != 0).then(|| scene.text_initializer(&bytes, first.ty))
            }
            Shape::Array { first, count } => {
                let items: Vec<_> = (0..count)
                    .map(|index| self.initializer(&syntax::index(name, index), scene.element(first, index)))
                    .collect();
                // A short list of numbers reads better whole.
                let is_short = count <= 8 && matches!(scene.shape(first), Shape::Scalar(_));
                let last = items.iter().rposition(Option::is_some)?;
                let items = (0..).zip(items).take(if is_short { 8 } else { last + 1 });
                Some(braces(
                    &items
                        .map(|(index, item)| item.unwrap_or_else(|| self.zero(scene.element(first, index))))
                        .collect::<Vec<_>>(),
                ))
            }
            Shape::Record(members) => {
                let mut items = Vec::new();
                for (member, part) in members {
                    if matches!(scene.types.bare(part.ty), CType::Array { length: None | Some(0), .. }) {
                        let statements = self.assignments(&syntax::member(name, member), part, &|_| true);
                        self.later.extend(statements);
                    } else {
                        items.extend(
                            self.initializer(&syntax::member(name, member), part)
                                .map(|value| format!(".{member} = {value}")),
                        );
                    }
                }
                (!items.is_empty()).then(|| braces(&items))
            }
        }
    }

    /// For what can't be initialized: a global, or a flexible array.
    fn assignments(
        &mut self,
        name: &str,
        place: Place<'a>,
        is_wanted: &dyn Fn(Place) -> bool,
    ) -> Vec<String> {
        let scene = self.scene;
        let parts: Vec<(String, Place)> = match scene.shape(place) {
            _ if !is_wanted(place) => Vec::new(),
            Shape::Array { first, count } if scene.is_text(first, count) => {
                let bytes: Vec<u8> = scene.bytes(first, count).map(Option::unwrap_or_default).collect();
                let end = (0..bytes.len())
                    .rposition(|index| is_wanted(scene.element(first, index as u64)))
                    .map_or(0, |last| last + 1);
                let text = &bytes[..end - usize::from(bytes[..end].last() == Some(&0))];
                return vec![format!("copy_bytes({name}, {}, {end});", literal::string(text))];
            }
            Shape::Array { first, count } => {
                (0..count).map(|index| (syntax::index(name, index), scene.element(first, index))).collect()
            }
            Shape::Record(members) => {
                members.into_iter().map(|(member, part)| (syntax::member(name, member), part)).collect()
            }
            Shape::Unknown => Vec::new(),
            Shape::Scalar(_) | Shape::Pointer(_) => {
                return vec![format!(
                    "{name} = {};",
                    self.initializer(name, place).unwrap_or_else(|| self.zero(place))
                )];
            }
        };
        parts.into_iter().flat_map(|(name, part)| self.assignments(&name, part, is_wanted)).collect()
    }

    fn assign_globals(&mut self) {
        let scene = self.scene;
        let given = &scene.plan.harness.globals;
        for global in scene.given_globals() {
            let Some(place) = scene.declared(&scene.path.initial, scene.path.global(global)) else {
                continue;
            };
            let is_given = |part: Place| {
                let bytes = part.offset..part.offset + scene.size(part).max(1);
                given
                    .iter()
                    .any(|(id, offset, _): &(GlobalId, u64, Input)| *id == global && bytes.contains(offset))
            };
            let statements = self.assignments(&scene.module[global].name, place, &is_given);
            self.later.extend(statements);
        }
    }

    fn input_at(&self, memory: &Memory, target: Target) -> Option<InputId> {
        let Target::In(id, _) = target else { return None };
        let ObjectKind::Input(input) = memory.object(id)?.kind else { return None };
        self.scene.variable(input).map(|variable| variable.id)
    }

    /// An expression of the type `pointer`. It declares the target first, if that is still to do.
    pub fn pointer(&mut self, memory: &'a Memory, target: Target, pointer: CTypeId) -> String {
        let scene = self.scene;
        let pointee = scene.types.pointee(pointer).unwrap_or(CTypeId::VOID);
        let cast = |(text, fits): (String, bool)| {
            if fits {
                text
            } else {
                format!("({}){}", scene.types.spell(scene.types.unqualified(pointer)), syntax::operand(&text))
            }
        };
        let (id, offset): (ObjectId, i64) = match target {
            Target::Null => return "NULL".to_owned(),
            Target::Number(number) => {
                return scene
                    .peripheral(pointer, number as u64)
                    .unwrap_or_else(|| cast((number.to_string(), false)));
            }
            Target::In(id, offset) => (id, offset),
        };
        if let Some(input) = self.input_at(memory, target) {
            let fits = scene.types.is_const(pointee)
                && (scene.is_plain_char(pointee) || matches!(scene.types.bare(pointee), CType::Void));
            if let Some((_, text)) = self.literals.iter().find(|literal| literal.0 == input) {
                return cast((syntax::plus(text, offset), fits));
            }
            self.declare(input);
            let is_empty = memory.object(id).is_some_and(|object| scene.object_size(object) == 0);
            if is_empty && scene.is_out_of_bounds() && !scene.is_on_heap(input) {
                // C has no empty array, but nothing may be read past the end of another.
                let end = scene.stride(scene.plan.object(input).element) as i64;
                return scene
                    .address_in_variable(memory, id, end, pointee)
                    .map_or_else(|| "NULL".to_owned(), cast);
            }
        }
        match memory.object(id).map(|object| object.kind) {
            Some(ObjectKind::Function(function)) => scene.function_name(function).to_owned(),
            Some(ObjectKind::Callback(callback)) => scene.callback_name(callback),
            _ => {
                scene.address_in_variable(memory, id, offset, pointee).map_or_else(|| "NULL".to_owned(), cast)
            }
        }
    }
}

/// On one line if they fit, and otherwise one to a line.
fn braces(items: &[String]) -> String {
    let line = items.join(", ");
    if line.len() <= 64 && !line.contains('\n') {
        format!("{{{line}}}")
    } else if items.iter().all(|item| item.len() <= 12 && !item.starts_with('.')) {
        format!("{{\n    {}\n}}", literal::wrapped(items, "    "))
    } else {
        format!(
            "{{\n    {},\n}}",
            items.iter().map(|item| item.replace('\n', "\n    ")).collect::<Vec<_>>().join(",\n    ")
        )
    }
}
