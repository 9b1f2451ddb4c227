//! What the stubs and callbacks of a test return and must be given, and the values of a KLEE driver.

use casesmith_cemit::case::{Expected, Named, Reply, Stream, Stub, StubCall, Value};
use casesmith_cmodel::literal;
use casesmith_llvm::{CType, CTypeId};
use casesmith_symex::term::{Term, Var};
use casesmith_symex::{
    Behaviour, CallbackId, FakeBuffer, LibcSpec, Object, ObjectId, ObjectKind, STUB_BLOCK_BYTES, Symbolic,
};

use super::Scene;
use super::inputs::Declarations;
use super::place::{Place, Shape, Target};
use super::values::Shown;

const MOST_SENT_BYTES: u64 = 64;
const MOST_CALLS_IN_ORDER: usize = 16;

type Called = casesmith_symex::Stub;

/// The result and the parameters.
type Signature = (CTypeId, Vec<CTypeId>);

#[derive(Default)]
pub struct Replies {
    pub of_stubs: Vec<Reply>,
    /// For the report.
    pub values: Vec<Named>,
    /// The blocks that stubs return, each with an expression for it.
    pub blocks: Vec<(ObjectId, String)>,
    /// The declarations of those blocks.
    pub statements: Vec<String>,
    /// For each call up to the checks, the index of its stub. It is empty if only one stub is called.
    pub order: Vec<usize>,
}

impl<'a> Scene<'a> {
    pub fn callback_name(&self, id: CallbackId) -> String {
        let callback = &self.plan.harness.callbacks[id.0];
        if let Behaviour::Library(name) = &callback.behaviour {
            return name.clone();
        }
        let name = literal::identifier(&callback.name);
        // The fake of the C library's `read` has the plain name.
        let is_faked =
            self.module.function_named(&name).and_then(|id| LibcSpec::of_declaration(&self.module[id]));
        let name = if is_faked.is_some_and(LibcSpec::is_on_descriptors) { name + "_callback" } else { name };
        let earlier = &self.plan.harness.callbacks[..id.0];
        let name = match earlier.iter().filter(|other| other.name == callback.name).count() {
            0 => format!("fake_{name}"),
            namesakes => format!("fake_{name}_{}", namesakes + 1),
        };
        self.context.unused(&name, &[])
    }

    pub fn signature(&self, called: Called) -> Option<(Signature, bool)> {
        match called {
            Called::Undefined(function) => {
                let source = self.module[function].source.as_ref()?;
                Some((
                    (source.returns, source.parameters.iter().map(|parameter| parameter.ty).collect()),
                    self.module[function].variadic,
                ))
            }
            Called::Callback(id) => {
                let ty = self.plan.callbacks[id.0];
                let CType::Function { returns, parameters, variadic } =
                    self.types.bare(self.types.pointee(ty).unwrap_or(ty))
                else {
                    return None;
                };
                Some(((*returns, parameters.clone()), *variadic))
            }
            Called::Hardware(_) => None,
        }
    }

    pub fn callback_stub(&self, id: CallbackId) -> Option<Stub> {
        let is_ours = !matches!(self.plan.harness.callbacks[id.0].behaviour, Behaviour::Library(_));
        self.stub(Called::Callback(id)).filter(|_| is_ours)
    }

    fn stub(&self, called: Called) -> Option<Stub> {
        let ((returns, parameters), variadic) = self.signature(called)?;
        let contract = self.plan.harness.contract(called);
        let name = |index: usize| {
            let given = contract.and_then(|contract| contract.parameters.get(index));
            let is_free = |name: &&String| {
                !Stub::OWN_NAMES.contains(&name.as_str()) && self.context.unused(name, &[]) == **name
            };
            given
                .filter(|name| !name.is_empty())
                .filter(is_free)
                .cloned()
                .unwrap_or_else(|| format!("arg{}", index + 1))
        };
        let names: Vec<_> = (0..parameters.len()).map(name).collect();
        let buffers = contract.iter().flat_map(|contract| &contract.buffers).filter(|buffer| buffer.is_read);
        let lengths = buffers.filter_map(|it| Some((it.pointer, (it.length?, it.element_bytes)))).collect();
        let mut list: Vec<String> =
            names.iter().zip(&parameters).map(|(name, &ty)| self.types.declare(ty, name)).collect();
        list.extend(match (list.is_empty(), variadic) {
            (true, _) => Some("void".to_owned()),
            (false, variadic) => variadic.then(|| "...".to_owned()),
        });
        let is_stream =
            !matches!(called, Called::Undefined(id) if LibcSpec::of_declaration(&self.module[id]).is_none());
        let slot = |ty| self.types.declare(self.types.unqualified(ty), "@");
        Some(Stub {
            name: match called {
                Called::Undefined(function) => self.function_name(function).to_owned(),
                Called::Callback(id) => self.callback_name(id),
                Called::Hardware(_) => return None,
            },
            is_callback: matches!(called, Called::Callback(_)),
            head: self.types.declare(returns, &format!("@({})", list.join(", "))),
            result: (!matches!(self.types.bare(returns), CType::Void)).then(|| slot(returns)),
            parameters: parameters.into_iter().map(slot).collect(),
            names,
            lengths,
            stream: contract.filter(|it| it.gives_count && is_stream).and_then(|it| match it.buffers[..] {
                [FakeBuffer { pointer, length: Some(length), element_bytes: 1, is_filled, .. }] => {
                    Some(Stream { pointer, length, is_input: is_filled })
                }
                _ => None,
            }),
        })
    }

    /// What each call was given, as far as a test can assert it.
    pub fn stub_arguments(&self, call: &casesmith_symex::StubCall) -> Vec<Option<Expected>> {
        if matches!(call.stub, Called::Hardware(_)) {
            return self.hardware_arguments(call);
        }
        let Some(((returns, parameters), _)) = self.signature(call.stub) else { return Vec::new() };
        // The ABI splits and merges structs, after which the positions no longer match.
        let is_simple =
            |ty: &CTypeId| !matches!(self.types.bare(*ty), CType::Record(_)) && self.types.size_of(*ty) <= 8;
        if !parameters.iter().all(is_simple)
            || call.arguments.len() < parameters.len()
            || call
                .result
                .as_ref()
                .is_some_and(|result| self.object_size(result) > 2 * self.machine.pointer_bytes)
            || self.machine.pointer_bytes < 8 && matches!(self.types.bare(returns), CType::Record(_))
        {
            return Vec::new();
        }
        let expected = |(index, (&ty, argument)): (usize, (&CTypeId, &casesmith_symex::Value))| {
            let bits = argument.is_initialized().then(|| argument.term.eval(self.model))?;
            let memory = &self.path.after;
            let Some(pointee) = self.types.pointee(ty) else {
                if let Some(base) = self.base_in_use(bits) {
                    return Some(Expected::Unsigned(base));
                }
                return self.expectation(
                    &self.scalar(ty, bits, None).filter(|_| {
                        !self.is_address(memory, bits)
                            && (argument.is_number() || self.machine.pointer_bytes == 8)
                    })?,
                    ty,
                );
            };
            let buffers =
                self.plan.harness.contract(call.stub).into_iter().flat_map(|contract| &contract.buffers);
            if let Some(buffer) =
                buffers.into_iter().find(|it| it.pointer == index && it.length.is_some() && bits != 0)
            {
                return self.sent_bytes(call, buffer).filter(|_| buffer.is_read).map(Expected::Bytes);
            }
            match (
                self.target(memory, bits),
                self.text_argument(call, index).filter(|text| !self.names_a_source(text)),
            ) {
                (Target::Null, _) => Some(Expected::Null),
                (Target::Number(address), _) => self.peripheral(ty, address as u64).map(Expected::Pointer),
                (_, Some(text)) if self.is_plain_char(pointee) && self.types.is_const(pointee) => {
                    Some(Expected::String(text))
                }
                (Target::In(id, offset), _)
                    if !self.types.is_character(pointee) && !memory.object(id)?.freed =>
                {
                    Some(Expected::Pointer(self.address_in_variable(memory, id, offset, pointee)?.0))
                }
                _ => None,
            }
        };
        parameters.iter().zip(&call.arguments).enumerate().map(expected).collect()
    }

    /// What a buffer held at the time of the call, up to any byte that is not set or is part of an address.
    fn sent_bytes(&self, call: &casesmith_symex::StubCall, buffer: &FakeBuffer) -> Option<Vec<u8>> {
        let argument = |index: usize| Some(call.arguments.get(index)?.term.eval(self.model));
        let Target::In(id, offset) = self.target(&call.memory, argument(buffer.pointer)?) else {
            return None;
        };
        let object = call.memory.object(id).filter(|object| !object.freed)?;
        let start = Place {
            offset: u64::try_from(offset).ok()?,
            ..Place::whole(&call.memory, object, Some(id), CTypeId::VOID)
        };
        let size = u64::try_from(argument(buffer.length?)?).ok()?.checked_mul(buffer.element_bytes)?;
        (start.offset.checked_add(size)? <= self.object_size(object)).then_some(())?;
        let size = size.min(MOST_SENT_BYTES);
        let address = (0..size)
            .step_by(self.machine.pointer_bytes as usize)
            .find(|at| self.holds_address(Place { offset: start.offset + at, ..start }));
        let bytes: Vec<u8> = self.bytes(start, address.unwrap_or(size)).map_while(|byte| byte).collect();
        Some(if self.names_a_source(&bytes) { Vec::new() } else { bytes })
    }

    /// The string that an argument pointed to at the time of the call.
    fn text_argument(&self, call: &casesmith_symex::StubCall, index: usize) -> Option<Vec<u8>> {
        let Target::In(id, offset) =
            self.target(&call.memory, call.arguments.get(index)?.term.eval(self.model))
        else {
            return None;
        };
        let object = call.memory.object(id).filter(|object| !object.freed)?;
        self.string_at(Place {
            offset: u64::try_from(offset).ok()?,
            ..Place::whole(&call.memory, object, Some(id), CTypeId::VOID)
        })
    }

    pub fn replies(&self, declarations: &mut Declarations<'_, 'a>) -> Replies {
        let mut all = Replies::default();
        let passed = self
            .callbacks
            .iter()
            .map(|&id| Called::Callback(id))
            .filter(|called| matches!(called, Called::Callback(id) if self.callback_stub(*id).is_some()));
        let mut stubs: Vec<Called> = Vec::new();
        for called in passed.chain(self.path.stub_calls.iter().map(|call| call.stub)) {
            if !stubs.contains(&called) {
                stubs.push(called);
            }
        }
        let mut replying = Vec::new();
        for called in stubs {
            let (Some(stub), Some(((returns, _), _))) = (self.stub(called), self.signature(called)) else {
                continue;
            };
            let (mut calls, mut values) = (Vec::new(), Vec::new());
            for call in self.path.stub_calls.iter().filter(|call| call.stub == called) {
                let place = call
                    .result
                    .as_ref()
                    .filter(|_| stub.result.is_some())
                    .map(|result| Place::whole(&self.path.last, result, None, returns));
                values.extend(place.map(|place| self.value(place, &mut Shown::default())));
                calls.push(StubCall {
                    result: place.and_then(|place| self.stub_result(place, declarations, &mut all)),
                    arguments: self.stub_arguments(call),
                    outputs: call
                        .outputs
                        .iter()
                        .map(|(index, variables)| (*index, self.bytes_of(variables)))
                        .collect(),
                    errno: call.errno.map(str::to_owned),
                    counts: stub.stream.as_ref().and_then(|stream| {
                        let signed = |term: Term| term.sext(128).eval(self.model) as i64;
                        let result = call.result.as_ref()?.term(0, self.types.size_of(returns) as u32);
                        Some((signed(call.arguments.get(stream.length)?.term.clone()), signed(result)))
                    }),
                    reader: (call.caller.filter(|_| stub.stream.is_some_and(|stream| stream.is_input)))
                        .map(|id| self.function_name(id).to_owned()),
                    in_set_up: call.step < self.test,
                    in_tear_down: call.step > self.test,
                });
            }
            all.values
                .extend((!values.is_empty()).then(|| Named::new(stub.name.clone(), Value::Array(values))));
            all.of_stubs.push(Reply { stub, calls });
            replying.push(called);
        }
        let calls = self.path.stub_calls.iter().filter(|call| call.step <= self.test);
        let order: Vec<_> =
            calls.filter_map(|call| replying.iter().position(|&stub| stub == call.stub)).collect();
        let is_own = self.path.stub_calls.iter().any(|call| call.step == self.test);
        if is_own && order.len() <= MOST_CALLS_IN_ORDER && order.iter().any(|&stub| stub != order[0]) {
            all.order = order;
        }
        all
    }

    fn stub_result(
        &self,
        place: Place<'a>,
        declarations: &mut Declarations<'_, 'a>,
        all: &mut Replies,
    ) -> Option<String> {
        match self.shape(place) {
            Shape::Scalar(value) => Some(self.number(&value, place.ty)),
            Shape::Pointer(Target::In(id, _))
                if let Some((_, name)) = all.blocks.iter().find(|it| it.0 == id) =>
            {
                Some(format!("({}){name}", self.types.spell(self.types.unqualified(place.ty))))
            }
            Shape::Pointer(Target::In(id, _))
                if place.memory.object(id).is_some_and(|object| object.kind == ObjectKind::Heap) =>
            {
                let name = self.context.unused(&format!("block{}", all.blocks.len() + 1), &[]);
                all.statements.push(format!(
                    "{} = calloc(1, {STUB_BLOCK_BYTES});",
                    self.types.declare(self.types.unqualified(place.ty), &name)
                ));
                all.blocks.push((id, name.clone()));
                Some(name)
            }
            Shape::Pointer(target) => Some(declarations.pointer(place.memory, target, place.ty)),
            _ => Some(format!(
                "({}){}",
                self.types.spell(self.types.unqualified(place.ty)),
                declarations.initializer("", place)?
            )),
        }
    }

    fn bytes_of(&self, variables: &[Var]) -> Vec<u8> {
        let bytes = |variable: &Var| {
            self.model.value(*variable).to_le_bytes().into_iter().take(variable.width().div_ceil(8) as usize)
        };
        variables.iter().flat_map(bytes).collect()
    }

    /// The value of one of a driver's symbolic objects, and the declaration of a variable that holds it.
    pub fn symbolic(&self, symbolic: &Symbolic, name: &str) -> (Value, String) {
        let bytes = self.bytes_of(&symbolic.variables);
        let object = Object::holding(&bytes);
        let typed = symbolic
            .ty
            .map(|ty| Place::whole(&self.path.initial, &object, None, ty))
            .filter(|place| !self.has_pointers(place.ty));
        if let Some(place) = typed {
            let mut own = Declarations::empty(self);
            let value = own.initializer(name, place).unwrap_or_else(|| own.zero(place));
            return (
                self.value(place, &mut Shown::default()),
                format!("{} = {value};", self.types.declare(place.ty, name)),
            );
        }
        if let (&[variable], size @ (2 | 4 | 8)) = (&symbolic.variables[..], bytes.len()) {
            let number = Term::var(variable).sext(128).eval(self.model) as i128;
            let ty = ["short", "int", "long long"][size / 4];
            return (Value::Signed(number), format!("{ty} {name} = {};", super::syntax::signed(number)));
        }
        let text = literal::string(literal::without_trailing_nuls(&bytes));
        (Value::Text(bytes.clone()), format!("char {name}[{}] = {text};", bytes.len() + 1))
    }

    pub fn has_pointers(&self, ty: CTypeId) -> bool {
        match self.types.bare(ty) {
            CType::Pointer(_) => true,
            CType::Array { element, .. } => self.has_pointers(*element),
            CType::Record(record) => record.members.iter().any(|member| self.has_pointers(member.ty)),
            _ => false,
        }
    }
}
