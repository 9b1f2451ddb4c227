//! What a test says of the chip: the values that registers give, and the writes and instructions that must follow.

use casesmith_cemit::case::{Expected, Named, Value};
use casesmith_cmodel::registers::{RegisterMap, plain_type};
use casesmith_llvm::CTypeId;
use casesmith_symex::solver::{Constraints, Solver};
use casesmith_symex::term::{Term, Var};
use casesmith_symex::{Hardware, Path, Stub, StubCall};

use super::Scene;

const FIRST_PERIPHERAL: u128 = 0x4000_0000;

/// One access or instruction, under the test's inputs.
struct Event {
    kind: Hardware,
    /// The register as C, or the instruction's text.
    subject: String,
    /// `None` for an address of the test's own memory, which differs from run to run.
    value: Option<u64>,
    times: u64,
}

impl Scene<'_> {
    fn register_map(&self) -> Option<&RegisterMap> {
        self.context.api.registers.of_unit(self.context.unit)
    }

    /// What the headers call the peripheral that a value of this type points to, or is the base of.
    pub fn peripheral(&self, ty: CTypeId, address: u64) -> Option<String> {
        let pointee = self.types.pointee(ty);
        self.register_map()?.peripheral(self.types, pointee, address).map(str::to_owned)
    }

    /// The same for an integer, if the path uses a register at that base.
    pub fn base_in_use(&self, number: u128) -> Option<String> {
        let mut accesses = self.path.stub_calls.iter().filter(|call| matches!(call.stub, Stub::Hardware(_)));
        let is_near =
            |address: &casesmith_symex::Value| address.term.eval(self.model).wrapping_sub(number) < 0x1000;
        accesses
            .any(|call| call.arguments.first().is_some_and(is_near))
            .then(|| self.peripheral(CTypeId::INT, number as u64))?
    }

    pub fn is_chips_macro(&self, name: &str) -> bool {
        name.starts_with(char::is_uppercase) && self.register_map().is_some_and(|map| map.has(name))
    }

    /// All that a test asserts of one access, in numbers.
    pub fn hardware_arguments(&self, call: &StubCall) -> Vec<Option<Expected>> {
        let number = |value: &casesmith_symex::Value| {
            value.is_number().then(|| Expected::Unsigned(value.term.eval(self.model).to_string()))
        };
        call.arguments.iter().map(number).collect()
    }

    fn events(&self) -> Vec<Event> {
        let event = |call: &StubCall| {
            let Stub::Hardware(kind) = call.stub else { return None };
            let argument = |index: usize| call.arguments[index].term.eval(self.model) as u64;
            let size = call.result.as_ref().map(|result| self.object_size(result));
            let read =
                |offset, bytes| Some(call.result.as_ref()?.read(offset, bytes, self.model).bits as u64);
            let (bytes, value, times) = match kind {
                Hardware::Read => (size?, read(0, size? as u32), argument(1)),
                Hardware::Write => {
                    let value = &call.arguments[1];
                    (value.width().div_ceil(8).into(), value.is_number().then(|| argument(1)), 1)
                }
                Hardware::Instruction => {
                    let text = (0..size?).filter_map(|offset| Some(char::from(read(offset, 1)? as u8)));
                    return Some(Event { kind, subject: text.collect(), value: None, times: 1 });
                }
            };
            let name = self.register_map().and_then(|map| map.register(self.types, argument(0), bytes));
            let subject = name.unwrap_or_else(|| format!("*({} *){:#x}", plain_type(bytes), argument(0)));
            Some(Event { kind, subject, value, times })
        };
        let mut events: Vec<Event> =
            self.path.stub_calls.iter().filter(|call| call.step <= self.test).filter_map(event).collect();
        events.dedup_by(|later, earlier| {
            let is_same = [later.kind, earlier.kind] == [Hardware::Read; 2]
                && (&later.subject, later.value) == (&earlier.subject, earlier.value);
            earlier.times += if is_same { later.times } else { 0 };
            is_same
        });
        events
    }

    fn register_value(&self, register: &str, value: u64) -> String {
        let flags = self.register_map().and_then(|map| map.flags(register, value));
        flags.unwrap_or_else(|| if value < 10 { value.to_string() } else { format!("{value:#x}") })
    }

    /// The statements for the test. For the report, what each register gives and what it is written.
    pub fn hardware(&self) -> (Vec<String>, Vec<Named>, Vec<Named>) {
        let (mut statements, mut given, mut written) = (Vec::new(), Vec::<Named>::new(), Vec::new());
        for Event { kind, subject, value, times } in self.events() {
            let text = value.map(|value| self.register_value(&subject, value));
            statements.push(match (kind, &text, times) {
                (Hardware::Instruction, ..) => {
                    format!("EXPECT_INSTRUCTION({});", casesmith_cmodel::literal::string(subject.as_bytes()))
                }
                (_, None, _) => format!("EXPECT_ANY_WRITE({subject});"),
                (Hardware::Write, Some(text), _) => format!("EXPECT_WRITE({subject}, {text});"),
                (Hardware::Read, Some(text), 1) => format!("EXPECT_READ({subject}, {text});"),
                (Hardware::Read, Some(text), _) => format!("EXPECT_READS({subject}, {text}, {times});"),
            });
            if kind == Hardware::Instruction {
                continue;
            }
            let value = value.map_or(Value::Unspecified, |value| Value::Unsigned(value.into()));
            let list = if kind == Hardware::Read { &mut given } else { &mut written };
            match list.iter_mut().find(|known| known.name == subject) {
                Some(Named { value: Value::Array(values), .. }) => values.push(value),
                _ => list.push(Named::new(subject, Value::Array(vec![value]))),
            }
        }
        for register in &mut written {
            if let Value::Array(values) = &register.value
                && let [only] = &values[..]
            {
                register.value = only.clone();
            }
        }
        (statements, given, written)
    }
}

/// Takes the first peripheral that the path allows. A register that is read and written back gets a value which shows
/// the change: all ones where bits are cleared, and zero where they are set. A status has only the bits that it needs.
pub fn prefer_telling_values(path: &Path, solver: &mut Solver, constraints: &mut Constraints) {
    let of_kind = |kind| path.stub_calls.iter().filter(move |call| call.stub == Stub::Hardware(kind));
    let addresses =
        of_kind(Hardware::Read).chain(of_kind(Hardware::Write)).map(|call| &call.arguments[0].term);
    let mut choices: Vec<_> = addresses.flat_map(Term::vars).collect();
    choices.dedup();
    let tested: Vec<Var> = constraints.vars().collect();
    let mut wish =
        |constraints: &mut Constraints, condition: Term| solver.assume(constraints, &condition).is_sat();
    for choice in choices {
        let choice = Term::var(choice);
        if choice.width() == 8 {
            wish(constraints, choice.is_zero());
        } else if choice.width() >= 32 && !wish(constraints, choice.ult(&choice.like(256))) {
            // It is no index, but a base that nothing names.
            wish(constraints, choice.equals(&choice.like(FIRST_PERIPHERAL)));
        }
    }
    for read in of_kind(Hardware::Read).filter_map(|call| call.result.as_ref()) {
        let value = read.term(0, read.size.as_const().unwrap_or(1) as u32);
        let Some(variable) = value.as_var() else { continue };
        let is_of_it =
            |written: &&Term| written.width() == value.width() && written.vars().contains(&variable);
        let written = of_kind(Hardware::Write).map(|call| &call.arguments[1].term).find(is_of_it);
        let is_shown = written.map(|written| written.equals(&value).not()).is_some_and(|changes| {
            wish(constraints, value.not().is_zero().and(&changes))
                || wish(constraints, value.is_zero().and(&changes))
        });
        if is_shown || !tested.contains(&variable) || wish(constraints, value.is_zero()) {
            continue;
        }
        let mut bits = constraints.value(variable);
        wish(constraints, value.and(&value.like(bits).not()).is_zero());
        for bit in (0..value.width()).rev().map(|index| 1 << index) {
            if bits & bit != 0 && wish(constraints, value.and(&value.like(bit)).is_zero()) {
                bits = constraints.value(variable);
            }
        }
    }
}
