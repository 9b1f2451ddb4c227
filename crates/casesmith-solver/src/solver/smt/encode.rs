//! Writes a problem in standard SMT-LIB 2.
//!
//! Terms have one sort and SMT-LIB has three, so each step is bound in the sort that is natural to it and
//! converted where it is used. Only a float's way back to its bits needs a further unknown.

use crate::solver::independence::Problem;
use crate::term::{BinOp, FloatFormat, FloatOp, Op, Rounding, Step, Tape, Term, default_nan, mask, sign_bit};

pub(super) struct Query {
    /// Declarations and one assertion.
    pub text: String,
    /// The problem's variables, in order.
    pub names: String,
    pub has_floats: bool,
    /// False if the result of some function was left unknown.
    pub is_exact: bool,
}

impl Query {
    pub fn has_floats(tape: &Tape<'_>) -> bool {
        tape.steps().iter().any(|step| step.op.reads_floats() || step.op.gives_float())
    }

    pub fn new(problem: &Problem<'_>) -> Self {
        let domains: Vec<Term> =
            problem.vars.iter().zip(&problem.domains).map(|(&var, domain)| domain.condition(var)).collect();
        let tape = Tape::new(domains.iter().chain(problem.terms));
        let mut encoder = Encoder {
            steps: tape.steps(),
            unknowns: Vec::new(),
            facts: Vec::new(),
            has_bits: vec![false; tape.steps().len()],
        };
        let names: Vec<String> =
            problem.vars.iter().map(|var| encoder.declare(format!("v{}", var.id()), var.width())).collect();
        let compound = (0..tape.steps().len()).filter(|&position| tape.steps()[position].arity > 0);
        let bindings: Vec<String> =
            compound.map(|position| format!("(let ((t{position} {}))\n", encoder.define(position))).collect();
        let roots: Vec<String> = tape.roots().iter().map(|&root| encoder.bool(root)).collect();
        let text = format!(
            "{}(assert\n{}(and true true {} {}){})",
            encoder.unknowns.concat(),
            bindings.concat(),
            roots.join(" "),
            encoder.facts.join(" "),
            ")".repeat(bindings.len())
        );
        let is_exact = !tape.steps().iter().any(|step| is_opaque(step.op));
        Self { text, names: names.join(" "), has_floats: Self::has_floats(&tape), is_exact }
    }
}

fn is_opaque(op: &Op) -> bool {
    matches!(op, Op::Apply(_) | Op::Float(FloatOp::Rem))
}

fn constant(width: u32, bits: u128) -> String {
    format!("(_ bv{bits} {width})")
}

fn to_fp(width: u32) -> String {
    let format = FloatFormat::of(width);
    format!("(_ to_fp {} {})", format.exponent_bits, format.precision)
}

fn float_from_bits(width: u32, bits: &str) -> String {
    if width == 80 {
        format!("({} (concat ((_ extract 79 64) {bits}) ((_ extract 62 0) {bits})))", to_fp(width))
    } else {
        format!("({} {bits})", to_fp(width))
    }
}

#[derive(PartialEq)]
enum Sort {
    Bool,
    Bits,
    Float,
}

struct Encoder<'a> {
    steps: &'a [Step<'a>],
    unknowns: Vec<String>,
    /// What ties the further unknowns to the terms.
    facts: Vec<String>,
    /// Which floats have had an unknown declared for their bits.
    has_bits: Vec<bool>,
}

impl Encoder<'_> {
    fn declare(&mut self, name: String, width: u32) -> String {
        self.unknowns.push(format!("(declare-const {name} (_ BitVec {width}))\n"));
        name
    }

    fn sort(&self, position: usize) -> Sort {
        let step = &self.steps[position];
        match step.op {
            Op::Eq
            | Op::Less { .. }
            | Op::Overflows { .. }
            | Op::FloatEq
            | Op::FloatLess { .. }
            | Op::FloatIsNan => Sort::Bool,
            Op::Not | Op::Ite | Op::Binary(BinOp::And | BinOp::Or | BinOp::Xor) if step.width == 1 => {
                Sort::Bool
            }
            op if op.gives_float() && !is_opaque(op) => Sort::Float,
            _ => Sort::Bits,
        }
    }

    fn bool(&mut self, position: usize) -> String {
        if self.sort(position) == Sort::Bool {
            format!("t{position}")
        } else {
            format!("(= {} #b1)", self.bits(position))
        }
    }

    fn float(&mut self, position: usize) -> String {
        if self.sort(position) == Sort::Float {
            format!("t{position}")
        } else {
            float_from_bits(self.steps[position].width, &self.bits(position))
        }
    }

    fn bits(&mut self, position: usize) -> String {
        let step = &self.steps[position];
        match (step.term.as_const(), step.term.as_var(), self.sort(position)) {
            (Some(bits), ..) => constant(step.width, bits),
            (_, Some(var), _) => format!("v{}", var.id()),
            (.., Sort::Bits) => format!("t{position}"),
            (.., Sort::Bool) => format!("(ite t{position} #b1 #b0)"),
            (.., Sort::Float) => self.bits_of_float(position),
        }
    }

    fn bits_of_float(&mut self, position: usize) -> String {
        let (step, name) = (&self.steps[position], format!("b{position}"));
        let width = step.width;
        match step.op {
            Op::FloatNeg => {
                return format!("(bvxor {} {})", self.bits(step.args[0]), constant(width, sign_bit(width)));
            }
            Op::FloatAbs => {
                return format!("(bvand {} {})", self.bits(step.args[0]), constant(width, mask(width) >> 1));
            }
            _ if std::mem::replace(&mut self.has_bits[position], true) => return name,
            _ => {}
        }
        let nan = constant(width, default_nan(width));
        self.facts.push(format!("(= {} t{position})", float_from_bits(width, &name)));
        self.facts.push(format!("(=> (fp.isNaN t{position}) (= {name} {nan}))"));
        if width == 80 {
            self.facts.push(format!(
                "(= (= ((_ extract 63 63) {name}) #b0) (= ((_ extract 78 64) {name}) (_ bv0 15)))"
            ));
        }
        self.declare(name, width)
    }

    fn call(&mut self, name: &str, operands: &[usize], view: fn(&mut Self, usize) -> String) -> String {
        let operands: Vec<String> = operands.iter().map(|&operand| view(self, operand)).collect();
        format!("({name} {})", operands.join(" "))
    }

    fn define(&mut self, position: usize) -> String {
        let step = &self.steps[position];
        let (operands, width, from) = (step.operands(), step.width, step.operand_width);
        let logical = self.sort(position) == Sort::Bool;
        let name = match step.op {
            op if is_opaque(op) => return self.opaque(position),
            op if op.reads_floats() => return self.define_float(step),
            Op::Binary(op @ (BinOp::And | BinOp::Or | BinOp::Xor)) if logical => {
                return self.call(&binary_name(*op)[2..], operands, Self::bool);
            }
            Op::Not if logical => return self.call("not", operands, Self::bool),
            Op::Ite if logical => return self.call("ite", operands, Self::bool),
            Op::Overflows { op, signed } => return self.overflows(step, *op, *signed),
            Op::Lookup(table) => {
                let (index, reachable) = (self.bits(operands[0]), table.len().min(1 << from.min(32)));
                let found = lookup(&table[..reachable], 0, step, &index);
                if reachable as u128 > mask(from) {
                    return found;
                }
                return format!(
                    "(ite (bvult {index} {}) {found} {})",
                    constant(from, reachable as u128),
                    constant(width, 0)
                );
            }
            Op::Ite => {
                let name = format!("ite {}", self.bool(operands[0]));
                return self.call(&name, &operands[1..], Self::bits);
            }
            Op::Binary(op) => binary_name(*op).into(),
            Op::Eq => "=".into(),
            Op::Less { signed: true } => "bvslt".into(),
            Op::Less { signed: false } => "bvult".into(),
            Op::ZExt => format!("(_ zero_extend {})", width - from),
            Op::SExt => format!("(_ sign_extend {})", width - from),
            Op::Extract { low } => format!("(_ extract {} {low})", u32::from(*low) + width - 1),
            Op::Concat => "concat".into(),
            Op::IntToFloat { signed: true } => format!("{} RNE", to_fp(width)),
            Op::IntToFloat { signed: false } => {
                format!("{} RNE", to_fp(width).replace("to_fp", "to_fp_unsigned"))
            }
            _ => "bvnot".into(),
        };
        self.call(&name, operands, Self::bits)
    }

    /// An unknown, within the bounds that are known of the result.
    fn opaque(&mut self, position: usize) -> String {
        let step = &self.steps[position];
        let (name, (low, high)) = (self.declare(format!("u{position}"), step.width), step.term.bounds());
        let (low, high) = (constant(step.width, low), constant(step.width, high));
        self.facts.push(format!("(bvule {low} {name}) (bvule {name} {high})"));
        name
    }

    fn overflows(&mut self, step: &Step<'_>, op: BinOp, signed: bool) -> String {
        let extra = if op == BinOp::Mul { step.operand_width } else { 1 };
        let widen =
            |bits: &str| format!("((_ {}_extend {extra}) {bits})", if signed { "sign" } else { "zero" });
        let (name, a, b) = (binary_name(op), self.bits(step.args[0]), self.bits(step.args[1]));
        format!("(distinct ({name} {} {}) {})", widen(&a), widen(&b), widen(&format!("({name} {a} {b})")))
    }

    fn define_float(&mut self, step: &Step<'_>) -> String {
        let name = match step.op {
            Op::Float(FloatOp::Add) => "fp.add RNE",
            Op::Float(FloatOp::Sub) => "fp.sub RNE",
            Op::Float(FloatOp::Mul) => "fp.mul RNE",
            Op::Float(_) => "fp.div RNE",
            Op::FloatEq => "fp.eq",
            Op::FloatIsNan => "fp.isNaN",
            Op::FloatLess { or_equal: true } => "fp.leq",
            Op::FloatLess { or_equal: false } => "fp.lt",
            Op::FloatNeg => "fp.neg",
            Op::FloatAbs => "fp.abs",
            Op::FloatSqrt => "fp.sqrt RNE",
            Op::FloatRound(Rounding::NearestEven) => "fp.roundToIntegral RNE",
            Op::FloatRound(Rounding::NearestAway) => "fp.roundToIntegral RNA",
            Op::FloatRound(Rounding::Up) => "fp.roundToIntegral RTP",
            Op::FloatRound(Rounding::Down) => "fp.roundToIntegral RTN",
            Op::FloatRound(Rounding::TowardZero) => "fp.roundToIntegral RTZ",
            Op::FloatToInt { signed } => return self.float_to_int(step, *signed),
            _ => &format!("{} RNE", to_fp(step.width)),
        };
        self.call(name, step.operands(), Self::float)
    }

    /// SMT-LIB leaves the result open out of range, where a term has a fixed one.
    fn float_to_int(&mut self, step: &Step<'_>, signed: bool) -> String {
        let (value, width, from) = (self.float(step.args[0]), step.width, step.operand_width);
        let power =
            |value: f64| float_from_bits(from, &constant(from, crate::term::float_from_f64(from, value)));
        let limit = 2_f64.powi(width as i32 - i32::from(signed));
        let (low, high) = (power(if signed { -limit } else { 0.0 }), power(limit));
        // Just below the least signed value the result is that value, in range or not.
        let above = if signed {
            format!("(fp.lt {low} {value})")
        } else {
            format!("(fp.lt {} {value})", power(-1.0))
        };
        let convert = format!("((_ fp.to_{}bv {width}) RTZ {value})", if signed { 's' } else { 'u' });
        format!("(ite (and {above} (fp.lt {value} {high})) {convert} {})", constant(width, sign_bit(width)))
    }
}

fn binary_name(op: BinOp) -> &'static str {
    match op {
        BinOp::Add => "bvadd",
        BinOp::Sub => "bvsub",
        BinOp::Mul => "bvmul",
        BinOp::UDiv => "bvudiv",
        BinOp::SDiv => "bvsdiv",
        BinOp::URem => "bvurem",
        BinOp::SRem => "bvsrem",
        BinOp::And => "bvand",
        BinOp::Or => "bvor",
        BinOp::Xor => "bvxor",
        BinOp::Shl => "bvshl",
        BinOp::LShr => "bvlshr",
        BinOp::AShr => "bvashr",
    }
}

/// A binary search of the entries from position `start`, in which a run of equal ones is a leaf.
fn lookup(entries: &[u128], start: u128, step: &Step<'_>, index: &str) -> String {
    if entries.iter().all(|entry| *entry == entries[0]) {
        return constant(step.width, entries.first().copied().unwrap_or(0));
    }
    let (low, high) = entries.split_at(entries.len() / 2);
    let middle = start + low.len() as u128;
    let (low, high) = (lookup(low, start, step, index), lookup(high, middle, step, index));
    format!("(ite (bvult {index} {}) {low} {high})", constant(step.operand_width, middle))
}
