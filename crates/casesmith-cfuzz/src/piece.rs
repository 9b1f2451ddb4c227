//! One call as the planner shapes it: the slots that a fuzzer may fill, and how the runner is told of them.

use casesmith_cmodel::outcome::Failure;
use casesmith_cplan::sequence::{Joints, Place};
use casesmith_cplan::{Form, Leaf, Planner, Scenario};
use casesmith_llvm::{CType, CTypeId, Encoding, Module, Type};
use casesmith_symex::term::{Term, Var, mask};
use casesmith_symex::{Behaviour, CallbackId, Callee, Input, Stub};
use rustc_hash::FxHashMap;

use crate::catalog::Function;
use crate::inputs::Values;
use crate::native::wire::Writer;

/// These are the runner's.
const ALLOCATORS: [&str; 4] = ["malloc", "calloc", "realloc", "free"];
const MOST_INTEGERS: usize = 16;
const MOST_FLOATS: usize = 8;
const MOST_CALLBACK_PARAMETERS: usize = 6;
const MOST_OBJECTS: usize = 1024;
const NONE: u32 = 255;

const LONGEST_STREAM: usize = 2048;
/// Of a callback, the one call that fails or falls short.
const LATEST_ODD_CALL: u64 = 24;

/// How the runner gets a value.
#[derive(Clone, Copy)]
enum Tag {
    Number,
    Float,
    Object,
    Function,
    Allocator,
    Callback,
    Taken,
    Field,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer {
        signed: bool,
    },
    Character,
    Float,
    /// One of the known values.
    Choice,
    IsNull,
    /// That of the text with this index.
    Length(usize),
    /// The size of a buffer that the call fills.
    Capacity,
}

pub struct Number {
    pub kind: Kind,
    pub width: u32,
    /// If the plan limits it, the values at and next to the limits that it allows, in order.
    pub known: Vec<u64>,
    /// It is the same in the pieces of other sizes: the object and the offset, or its turn among those in none.
    pub home: (Option<usize>, u64),
}

impl Number {
    pub fn most(&self) -> Option<u64> {
        self.known.last().copied().filter(|_| self.kind != Kind::Choice)
    }

    pub fn plainest(&self) -> u64 {
        if self.kind == Kind::Capacity { self.known.last() } else { self.known.first() }.copied().unwrap_or(0)
    }
}

pub struct Text {
    /// The object and the offset. A callback's stream has none.
    pub home: Option<(usize, u64)>,
    pub room: usize,
    /// It ends at its first NUL, and no number says so.
    pub is_string: bool,
}

/// A callback that the fuzzer plays.
pub struct Player {
    /// The index of the first of three numbers: whether it counts, its odd call and that call's result.
    pub numbers: usize,
    pub stream: Option<usize>,
    /// The parameters of its buffer and of the length, and the length's bits.
    buffer: [u32; 3],
}

#[derive(Default)]
struct Image {
    constant: Vec<u8>,
    variable: Vec<(u64, Term)>,
}

pub struct Piece {
    pub plan: Scenario,
    pub numbers: Vec<Number>,
    pub texts: Vec<Text>,
    /// For each of the plan's callbacks.
    pub players: Vec<Option<Player>>,
    /// For each variable that is a number, its index among those.
    slots: Vec<usize>,
    images: Vec<Image>,
    /// Each with its object and offset.
    pointers: Vec<(usize, u64, Input)>,
    /// What the runner is told first.
    head: Vec<u32>,
    /// For each argument: how it travels, whether it is signed, and where it is if it comes from another call.
    arguments: Vec<Argument>,
}

type Argument = (Tag, bool, Option<[u32; 3]>);

/// The variables of some leaves: those that are numbers, and the runs of those that are bytes.
pub fn split(leaves: &[Leaf]) -> (Vec<(Var, Kind)>, Vec<&[Var]>) {
    let (mut numbers, mut texts) = (Vec::new(), Vec::new());
    for leaf in leaves {
        match *leaf {
            Leaf::Text(ref bytes) if bytes.iter().all(|byte| byte.width() == 8) => {
                texts.extend((!bytes.is_empty()).then_some(&bytes[..]));
            }
            Leaf::Text(ref wide) => numbers.extend(wide.iter().map(|&it| (it, Kind::Character))),
            Leaf::Character(variable) => numbers.push((variable, Kind::Character)),
            Leaf::Integer { variable, signed } => numbers.push((variable, Kind::Integer { signed })),
            Leaf::Float(variable) => numbers.push((variable, Kind::Float)),
            Leaf::Choice(variable) => numbers.push((variable, Kind::Choice)),
            Leaf::IsNull(variable) => numbers.push((variable, Kind::IsNull)),
        }
    }
    (numbers, texts)
}

impl Piece {
    /// `None` if the runner can't make the call.
    pub fn new(planner: &Planner, function: &Function, plan: Scenario) -> Option<Self> {
        let (harness, joints) = (&plan.harness, &function.joints);
        let is_simple = harness.steps.len() == 1 && harness.globals.is_empty() && !plan.may_break_invariants;
        (is_simple && harness.objects.len() <= MOST_OBJECTS && plan.punned.is_empty()).then_some(())?;
        let mut piece = Self {
            numbers: Vec::new(),
            texts: Vec::new(),
            players: Vec::new(),
            slots: vec![usize::MAX; harness.variables.len()],
            images: Vec::new(),
            pointers: Vec::new(),
            head: [&head(planner, joints, function.is_target, &plan)?[..], &extras(function)].concat(),
            arguments: arguments(planner.module, joints, &plan)?,
            plan,
        };
        piece.find_slots()?;
        piece.tie_lengths();
        piece.lay_out();
        for index in 0..piece.plan.callbacks.len() {
            let player = match &piece.plan.harness.callbacks[index].behaviour {
                Behaviour::Symbolic => Some(piece.player(planner.module, index)?),
                Behaviour::Library(_) | Behaviour::Returns(_) => None,
            };
            piece.players.push(player);
        }
        piece.wire(planner.module, &piece.plainest()).map(|_| piece)
    }

    fn find_slots(&mut self) -> Option<()> {
        let harness = &self.plan.harness;
        let mut homes = FxHashMap::default();
        for (index, object) in harness.objects.iter().enumerate() {
            for (offset, input) in &object.contents {
                if let Input::Scalar(term) = input {
                    homes.extend(term.as_var().map(|variable| (variable, (index, *offset))));
                }
            }
        }
        let mut limits = FxHashMap::<_, Vec<&Term>>::default();
        for assumption in &harness.assumptions {
            if let [only] = assumption.vars()[..] {
                limits.entry(only).or_default().push(assumption);
            }
        }
        let ((numbers, texts), mut homeless) = (split(&self.plan.leaves), 0..);
        for (variable, kind) in numbers {
            let width = Some(variable.width()).filter(|&width| width <= 64)?;
            let known = limits.get(&variable).map_or_else(Vec::new, |limits| allowed(limits, width));
            let home = homes.get(&variable).map(|&(object, offset)| (Some(object), offset));
            self.slots[variable.id() as usize] = self.numbers.len();
            self.numbers.push(Number {
                kind,
                width,
                known,
                home: home.or_else(|| Some((None, homeless.next()?)))?,
            });
        }
        for bytes in texts {
            self.texts.push(Text { home: Some(*homes.get(&bytes[0])?), room: bytes.len(), is_string: true });
        }
        Some(())
    }

    fn tie_lengths(&mut self) {
        let objects = &self.plan.harness.objects;
        let counter = |object: usize| match objects[object].size.vars()[..] {
            [only] => Some(self.slots[only.id() as usize]),
            _ => None,
        };
        for object in (0..objects.len()).filter(|&object| self.plan.objects[object].is_output) {
            if let Some(number) = counter(object).and_then(|index| self.numbers.get_mut(index)) {
                number.kind = Kind::Capacity;
            }
        }
        for (index, text) in self.texts.iter_mut().enumerate() {
            let Some((object, _)) = text.home else { continue };
            let fits = |number: &Number| {
                let is_open = matches!(number.kind, Kind::Integer { .. } | Kind::Capacity);
                is_open && number.most() == Some(text.room as u64)
            };
            let length = match counter(object) {
                Some(own) => self.numbers.get_mut(own).filter(|number| fits(number)),
                None => self.numbers.iter_mut().find(|number| number.kind != Kind::Capacity && fits(number)),
            };
            text.is_string = length.is_none() && counter(object).is_none();
            if let Some(length) = length {
                length.kind = Kind::Length(index);
            }
        }
    }

    fn lay_out(&mut self) {
        for (index, object) in self.plan.harness.objects.iter().enumerate() {
            let mut image = Image::default();
            for (offset, input) in &object.contents {
                match input {
                    Input::Scalar(term) => match (term.as_const(), term.as_var()) {
                        (Some(bits), _) => store(&mut image.constant, *offset, bits, term.width()),
                        (_, Some(byte)) if self.slots[byte.id() as usize] == usize::MAX => {}
                        _ => image.variable.push((*offset, term.clone())),
                    },
                    Input::Null => {}
                    pointer => self.pointers.push((index, *offset, pointer.clone())),
                }
            }
            self.images.push(image);
        }
    }

    /// It can play one that fills at most a buffer of bytes, and returns at most an integer.
    fn player(&mut self, module: &Module, index: usize) -> Option<Player> {
        let (types, ty) = (&module.c_types, self.plan.callbacks[index]);
        let CType::Function { returns, parameters, .. } = types.bare(types.pointee(ty).unwrap_or(ty)) else {
            return None;
        };
        let is_word = |ty: &CTypeId| is_integer(module, *ty) || types.pointee(*ty).is_some();
        let has_result = is_integer(module, *returns);
        let fits = parameters.len() <= MOST_CALLBACK_PARAMETERS && parameters.iter().all(is_word);
        (fits && (has_result || matches!(types.bare(*returns), CType::Void))).then_some(())?;
        let contract = self.plan.harness.contract(Stub::Callback(CallbackId(index)))?;
        let counted = contract.buffers.iter().find(|buffer| buffer.length.is_some());
        let is_filled =
            counted.is_some_and(|it| it.is_filled && it.element_bytes == 1 && contract.gives_count);
        (contract.buffers.iter().filter(|it| it.is_filled).count() == usize::from(is_filled)).then_some(())?;
        let buffer = counted.and_then(|it| {
            Some([it.pointer, it.length?, 8 * types.size_of(parameters[it.length?]) as usize])
        });
        let player = Player {
            numbers: self.numbers.len(),
            stream: is_filled.then_some(self.texts.len()),
            buffer: buffer.map_or([NONE; 3], |buffer| buffer.map(|word| word as u32)),
        };
        self.texts.extend(is_filled.then_some(Text { home: None, room: LONGEST_STREAM, is_string: false }));
        let counts = if is_filled {
            vec![1]
        } else if contract.gives_count {
            vec![1, 0]
        } else {
            vec![0]
        };
        let calls = if has_result { (0..=LATEST_ODD_CALL).collect() } else { vec![0] };
        let results = match &contract.choices[..] {
            [] if contract.gives_count => vec![0, u64::MAX],
            [] => vec![1, u64::MAX, 2],
            choices => choices.iter().map(|&choice| choice as u64).collect(),
        };
        for (turn, known) in (0..).zip([counts, calls, results]) {
            let home = (Some(usize::MAX - index), turn);
            self.numbers.push(Number { kind: Kind::Choice, width: 64, known, home });
        }
        Some(player)
    }

    pub fn plainest(&self) -> Values {
        let numbers = self.numbers.iter().map(Number::plainest).collect();
        Values { size: 0, numbers, texts: vec![Vec::new(); self.texts.len()] }
    }

    fn eval(&self, term: &Term, values: &Values) -> u128 {
        let number = |variable: Var| values.numbers.get(self.slots[variable.id() as usize]).copied();
        term.eval(&|variable| number(variable).unwrap_or(0).into())
    }

    pub fn allows(&self, values: &Values) -> bool {
        self.plan.harness.assumptions.iter().all(|assumption| self.eval(assumption, values) == 1)
    }

    /// The call as the runner reads it.
    pub fn wire(&self, module: &Module, values: &Values) -> Option<Writer> {
        let (harness, mut out) = (&self.plan.harness, Writer(Vec::with_capacity(256)));
        out.words(self.head.iter().copied().chain([harness.objects.len() as u32]));
        let (mut sizes, mut bytes) = (Vec::with_capacity(self.images.len()), Vec::new());
        for (index, image) in self.images.iter().enumerate() {
            bytes.clone_from(&image.constant);
            for (offset, term) in &image.variable {
                store(&mut bytes, *offset, self.eval(term, values), term.width());
            }
            for (text, contents) in self.texts.iter().zip(&values.texts) {
                if let Some((_, offset)) = text.home.filter(|home| home.0 == index) {
                    place(&mut bytes, offset, contents);
                }
            }
            let (size, planned) =
                (self.eval(&harness.objects[index].size, values), &self.plan.objects[index]);
            bytes.truncate(size as usize);
            sizes.push(size as u64);
            out.words([u32::try_from(size).ok()?, (planned.form == Form::Text).into()]);
            out.text(&bytes);
        }
        out.words([self.players.iter().flatten().count() as u32]);
        for player in self.players.iter().flatten() {
            let numbers = values.numbers[player.numbers..][..3].iter().map(|&number| number as u32);
            out.words(player.buffer.into_iter().chain([player.stream.is_some().into()]).chain(numbers));
            out.text(player.stream.map_or(&[], |stream| &values.texts[stream]));
        }
        let pointers = || {
            self.pointers
                .iter()
                .filter(|(object, offset, _)| offset + module.types.pointer_bytes() <= sizes[*object])
        };
        out.words([pointers().count() as u32]);
        for (object, offset, pointer) in pointers() {
            out.words(
                [*object as u32, *offset as u32].into_iter().chain(self.pointer(module, pointer, values)?),
            );
        }
        out.words([self.arguments.len() as u32]);
        for (argument, &(tag, is_signed, taken)) in harness.steps[0].arguments.iter().zip(&self.arguments) {
            out.words(match (argument, taken) {
                (_, Some(words)) => words,
                (Input::Scalar(term), _) => {
                    let spare = if is_signed { 64 - term.width().min(64) } else { 0 };
                    let bits = (self.eval(term, values) as i64) << spare >> spare;
                    [tag as u32, bits as u32, (bits >> 32) as u32]
                }
                _ => self.pointer(module, argument, values)?,
            });
        }
        Some(out)
    }

    fn pointer(&self, module: &Module, pointer: &Input, values: &Values) -> Option<[u32; 3]> {
        let allocator = |name: &str| Some((Tag::Allocator, ALLOCATORS.iter().position(|it| *it == name)?, 0));
        let (tag, index, offset) = match pointer {
            Input::Null => (Tag::Number, 0, 0),
            Input::Pointer { null_if: Some(is_null), .. } if self.eval(is_null, values) == 1 => {
                (Tag::Number, 0, 0)
            }
            Input::Pointer { object, offset, .. } => (Tag::Object, object.0, *offset),
            Input::Function(id) if module[*id].body().is_some() => (Tag::Function, id.index(), 0),
            Input::Function(id) => allocator(&module[*id].name)?,
            Input::Callback(id) => match &self.plan.harness.callbacks[id.0].behaviour {
                Behaviour::Symbolic => (Tag::Callback, self.players[..id.0].iter().flatten().count(), 0),
                Behaviour::Library(name) => allocator(name)?,
                Behaviour::Returns(_) => return None,
            },
            _ => return None,
        };
        Some([tag as u32, index as u32, offset as u32])
    }
}

fn head(planner: &Planner, joints: &Joints, is_target: bool, plan: &Scenario) -> Option<[u32; 7]> {
    let (module, step) = (planner.module, &plan.harness.steps[0]);
    let Callee::Function(function) = step.callee else { return None };
    let (returns, types) = (module[function].returns, &module.c_types);
    let bits = match module.types[returns] {
        Type::Int(bits @ ..=64) => bits,
        Type::Pointer => 64,
        Type::Float(kind) if kind.bits() > 64 => return None,
        _ => 0,
    };
    let failure = match planner.api.failure(function) {
        _ if bits == 0 => 0,
        Failure::Never => 0,
        Failure::Null | Failure::Zero => 1,
        Failure::Negative => 2,
        Failure::Nonzero => 3,
    };
    let object = |parameter: usize| match step.arguments[parameter] {
        Input::Pointer { object, null_if: None, .. } => Some(object.0 as u32),
        _ => None,
    };
    let (giving, object) = match joints.gives.as_ref().map(|given| given.place) {
        None => (0, 0),
        Some(Place::Result | Place::View | Place::Moved) => (1, 0),
        Some(Place::Filled(parameter)) => (2, object(parameter)?),
        Some(Place::Stored(parameter)) => (3, object(parameter)?),
    };
    let returns_text = types.pointee(plan.steps[0].returns).is_some_and(|to| types.is_character(to));
    Some([function.0, is_target.into(), returns_text.into(), failure, bits.max(1), giving, object])
}

/// `None` unless each argument is one word, in a register or on the stack.
fn arguments(module: &Module, joints: &Joints, plan: &Scenario) -> Option<Vec<Argument>> {
    let (passed, declared) = (&module[plan.function].parameters, &plan.steps[0].parameters);
    let mut arguments = Vec::new();
    for (index, (parameter, &(_, ty))) in passed.iter().zip(declared).enumerate() {
        let size = module.c_types.size_of(ty);
        let tag = match module.types[parameter.ty] {
            _ if parameter.by_value.is_some() || parameter.struct_return.is_some() => return None,
            Type::Int(..=64) | Type::Pointer => Tag::Number,
            Type::Float(kind) if matches!(size, 4 | 8) && u64::from(kind.bits()) == 8 * size => Tag::Float,
            _ => return None,
        };
        let is_signed = match module.c_types.bare(ty) {
            CType::Basic { encoding, .. } => matches!(encoding, Encoding::Signed | Encoding::SignedChar),
            _ => false,
        };
        arguments.push((tag, is_signed, origin(joints, index)));
    }
    for (index, extra) in (passed.len()..).zip(&joints.extras) {
        let tag = if extra.ty == CTypeId::DOUBLE { Tag::Float } else { Tag::Number };
        arguments.push((tag, extra.ty == CTypeId::INT, origin(joints, index)));
    }
    let floats = arguments.iter().filter(|argument| matches!(argument.0, Tag::Float)).count();
    let fits = floats <= MOST_FLOATS && arguments.len() - floats <= MOST_INTEGERS;
    (fits && passed.len() + joints.extras.len() == declared.len()).then_some(arguments)
}

/// Of an argument that is another call's object, or a field of one.
fn origin(joints: &Joints, parameter: usize) -> Option<[u32; 3]> {
    if let Some(loan) = joints.loans.iter().find(|loan| loan.parameter == parameter) {
        let offsets = loan.members.iter().rev().fold(0, |all, member| all << 16 | member.0 as u32);
        let way = loan.from | loan.members.len() << 8 | usize::from(loan.is_address) << 16;
        return Some([Tag::Field as u32, way as u32, offsets]);
    }
    let index = joints.takes.iter().position(|taken| taken.parameter == parameter)?;
    Some([Tag::Taken as u32, index as u32, 0])
}

/// The number of a variadic function's further arguments, and their kinds.
fn extras(function: &Function) -> Vec<u32> {
    let Some(kinds) = &function.extras else { return vec![NONE] };
    [kinds.len()].iter().chain(kinds).map(|&word| word as u32).collect()
}

fn is_integer(module: &Module, ty: CTypeId) -> bool {
    match module.c_types.bare(ty) {
        CType::Basic { encoding, size, .. } => {
            *size <= 8 && !matches!(encoding, Encoding::Float | Encoding::Complex | Encoding::Other)
        }
        other => matches!(other, CType::Enum(_)),
    }
}

/// The constants in the limits of one variable, and their neighbours, as far as they meet all the limits.
fn allowed(limits: &[&Term], width: u32) -> Vec<u64> {
    let (mut constants, mut waiting) = (vec![0], limits.to_vec());
    while let Some(term) = waiting.pop() {
        constants.extend(term.as_const());
        waiting.extend(term.parts().1);
    }
    let near = constants.into_iter().flat_map(|it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
    let meets = |value: &u128| limits.iter().all(|limit| limit.eval(&|_| *value) == 1);
    let mut values: Vec<_> = near.map(|it| it & mask(width)).filter(meets).map(|it| it as u64).collect();
    values.sort_unstable();
    values.dedup();
    values
}

fn store(image: &mut Vec<u8>, offset: u64, bits: u128, width: u32) {
    if bits != 0 {
        place(image, offset, &bits.to_le_bytes()[..width.div_ceil(8) as usize]);
    }
}

fn place(image: &mut Vec<u8>, offset: u64, bytes: &[u8]) {
    let end = offset as usize + bytes.len();
    image.resize(image.len().max(end), 0);
    image[offset as usize..end].copy_from_slice(bytes);
}
