//! The intrinsics of SSE to AVX2, and of x86's other extensions, that clang doesn't write as plain IR.

use crate::Value;
use crate::program::Leaf;
use crate::term::{BinOp, FloatCmp, Rounding, Term, mask};

/// The lanes of each operand. A scalar has one.
type Operands<'a> = &'a [&'a [Value]];

/// Most instructions on 256 bits work on each half alone.
const HALF_BITS: u32 = 128;

/// `name` follows `llvm.x86.`, as `sse2.packuswb.128` does. `None` means that the intrinsic is not known.
pub(super) fn compute(name: &str, operands: Operands<'_>, results: &[Leaf]) -> Option<Vec<Value>> {
    const EXTENSIONS: [&str; 9] = ["sse", "sse2", "sse3", "ssse3", "sse41", "sse42", "avx", "avx2", "bmi"];
    let mut parts = name.split('.').filter(|part| !EXTENSIONS.contains(part));
    let (stem, variant) = (parts.next()?, parts.next().unwrap_or_default());
    if matches!(
        (stem, variant),
        ("pause" | "lfence" | "sfence" | "mfence" | "vzeroupper" | "vzeroall" | "clflush", _)
            | ("mmx", "emms")
    ) {
        return Some(Vec::new());
    }
    let (Some(first), Some(result)) = (operands.first(), results.first()) else { return None };
    let call = Call {
        a: first,
        b: operands.get(1).unwrap_or(first),
        c: operands.get(2).unwrap_or(first),
        width: result.width,
        count: results.len(),
    };
    call.integers(stem, variant)
        .or_else(|| call.rearranged(stem, variant))
        .or_else(|| call.floats(stem, variant))
        .or_else(|| call.scalars(stem))
}

struct Call<'a> {
    a: &'a [Value],
    b: &'a [Value],
    c: &'a [Value],
    /// Of the result's lanes.
    width: u32,
    count: usize,
}

/// A signed number, clamped to fit `width` bits.
fn saturate(number: &Term, width: u32, signed: bool) -> Term {
    let most = number.like(mask(width - u32::from(signed)));
    let least = if signed { most.not() } else { number.like(0) };
    Term::ite(&number.slt(&least), &least, &Term::ite(&most.slt(number), &most, number)).trunc(width)
}

fn joined(lanes: &[Value]) -> Value {
    lanes[1..].iter().fold(lanes[0].clone(), |low, high| high.concat(&low))
}

fn sign(lane: &Value) -> Value {
    lane.extract(lane.width() - 1, 1)
}

/// One of the lanes, by an index whose low bits count.
fn chosen(lanes: &[Value], index: &Value) -> Value {
    let index = index.extract(0, lanes.len().ilog2());
    let pick = |earlier: Value, (position, lane): (u128, &Value)| {
        Value::derived(index.term.equals(&index.term.like(position)), [&index]).select(lane, &earlier)
    };
    (1..).zip(&lanes[1..]).fold(lanes[0].clone(), pick)
}

impl Call<'_> {
    #[expect(clippy::unnecessary_wraps, reason = "it ends an arm that may also find nothing")]
    fn each(&self, lane: impl Fn(usize) -> Value) -> Option<Vec<Value>> {
        Some((0..self.count).map(lane).collect())
    }

    /// Each lane of the result from the matching run of lanes of the two operands.
    fn runs(&self, lane: impl Fn(&[Value], &[Value]) -> Term) -> Option<Vec<Value>> {
        let length = self.a.len() / self.count;
        self.each(|index| {
            let [a, b] = [self.a, self.b].map(|operand| &operand[index * length..][..length]);
            Value::derived(lane(a, b), a.iter().chain(b))
        })
    }

    fn pairs(&self, lane: impl Fn(&Term, &Term) -> Term) -> Option<Vec<Value>> {
        self.runs(|a, b| lane(&a[0].term, &b[0].term))
    }

    /// Each half of the result from the lanes of that half of the first operand, and then of the second.
    #[expect(clippy::unnecessary_wraps, reason = "it ends an arm that may also find nothing")]
    fn across(&self, lane: impl Fn(&[Value]) -> Term) -> Option<Vec<Value>> {
        let half = (HALF_BITS / self.a[0].width()) as usize;
        let lanes: Vec<_> =
            self.a.chunks(half).zip(self.b.chunks(half)).flat_map(|(a, b)| [a, b].concat()).collect();
        Some(lanes.chunks(lanes.len() / self.count).map(|run| Value::derived(lane(run), run)).collect())
    }

    fn integers(&self, stem: &str, variant: &str) -> Option<Vec<Value>> {
        let width = self.width;
        let sum = |terms: &mut dyn Iterator<Item = Term>| {
            terms.reduce(|a, b| a.add(&b)).unwrap_or(Term::bool(false))
        };
        match (stem, variant) {
            ("packsswb" | "packssdw", _) => self.across(|run| saturate(&run[0].term, width, true)),
            ("packuswb" | "packusdw", _) => self.across(|run| saturate(&run[0].term, width, false)),
            ("phadd" | "phsub", _) => self.across(|run| {
                let op = if stem == "phadd" { BinOp::Add } else { BinOp::Sub };
                let exact = Term::binary(op, &run[0].term.sext(2 * width), &run[1].term.sext(2 * width));
                if variant == "sw" { saturate(&exact, width, true) } else { exact.trunc(width) }
            }),
            ("pmadd", "wd") => self
                .runs(|a, b| sum(&mut a.iter().zip(b).map(|(a, b)| a.term.sext(32).mul(&b.term.sext(32))))),
            ("pmadd", "ub") => self.runs(|a, b| {
                saturate(
                    &sum(&mut a.iter().zip(b).map(|(a, b)| a.term.zext(32).mul(&b.term.sext(32)))),
                    16,
                    true,
                )
            }),
            ("psad", _) => self.runs(|a, b| {
                let distance = |(a, b): (&Value, &Value)| {
                    Term::ite(&a.term.ult(&b.term), &b.term.sub(&a.term), &a.term.sub(&b.term)).zext(16)
                };
                sum(&mut a.iter().zip(b).map(distance)).zext(width)
            }),
            ("pmulh", _) => self.pairs(|a, b| a.sext(32).mul(&b.sext(32)).extract(16, 16)),
            ("pmulhu", _) => self.pairs(|a, b| a.zext(32).mul(&b.zext(32)).extract(16, 16)),
            ("pmul", "hr") => self
                .pairs(|a, b| a.sext(32).mul(&b.sext(32)).add(&Term::constant(32, 1 << 14)).extract(15, 16)),
            ("pavg", _) => {
                self.pairs(|a, b| a.zext(32).add(&b.zext(32)).add(&Term::constant(32, 1)).extract(1, width))
            }
            ("psign", _) => {
                self.pairs(|a, b| Term::ite(&b.slt(&b.like(0)), &a.neg(), &Term::ite(&b.is_zero(), b, a)))
            }
            _ => self.shifted(stem),
        }
    }

    /// The amount is a number, the low 64 bits of a vector, or one for each lane. A large one shifts all bits out.
    fn shifted(&self, stem: &str) -> Option<Vec<Value>> {
        let (op, form) = [("psll", BinOp::Shl), ("psrl", BinOp::LShr), ("psra", BinOp::AShr)]
            .into_iter()
            .find_map(|(start, op)| Some((op, stem.strip_prefix(start)?)))?;
        self.each(|index| {
            let amount = match form {
                "v" => self.b[index].clone(),
                "i" => self.b[0].clone(),
                _ => joined(&self.b[..(64 / self.b[0].width()) as usize]),
            };
            let (lane, last) = (&self.a[index], amount.term.like((self.width - 1).into()));
            let is_small = Value::derived(amount.term.ule(&last), [&amount]);
            let all_out = if op == BinOp::AShr {
                lane.binary(op, &Value::new(last.zext(self.width)))
            } else {
                Value::int(self.width, 0)
            };
            is_small.select(&lane.binary(op, &amount.resize(self.width)), &all_out)
        })
    }

    fn rearranged(&self, stem: &str, variant: &str) -> Option<Vec<Value>> {
        let is_zero = |negate: bool| {
            let both = |(a, b): (&Value, &Value)| {
                if negate { a.term.not() } else { a.term.clone() }.and(&b.term).is_zero()
            };
            self.a.iter().zip(self.b).map(both).fold(Term::bool(true), |all, one| all.and(&one))
        };
        let flag = |holds: Term| Some(vec![Value::derived(holds.zext(32), self.a.iter().chain(self.b))]);
        match (stem, variant) {
            ("pmovmskb" | "movmsk", _) => {
                Some(vec![joined(&self.a.iter().map(sign).collect::<Vec<_>>()).resize(32)])
            }
            ("pshuf", "b") => self.each(|index| {
                sign(&self.b[index])
                    .select(&Value::int(8, 0), &chosen(&self.a[index / 16 * 16..][..16], &self.b[index]))
            }),
            ("permd" | "permps", _) => self.each(|index| chosen(self.a, &self.b[index])),
            ("pblendvb" | "blendvps" | "blendvpd" | "blendv", _) => {
                self.each(|index| sign(&self.c[index]).select(&self.b[index], &self.a[index]))
            }
            ("ptestz", _) => flag(is_zero(false)),
            ("ptestc", _) => flag(is_zero(true)),
            ("ptestnzc", _) => flag(is_zero(false).or(&is_zero(true)).not()),
            ("pclmulqdq", "") => {
                let which = self.c[0].term.as_const()? as usize;
                let (a, b) = (&self.a[which & 1], &self.b[which >> 4 & 1]);
                let wide = b.term.zext(128);
                let row = |bit: u32| {
                    Term::ite(
                        &a.term.extract(bit, 1),
                        &Term::binary(BinOp::Shl, &wide, &wide.like(bit.into())),
                        &wide.like(0),
                    )
                };
                let product = (1..64).fold(row(0), |sum, bit| sum.xor(&row(bit)));
                self.each(|index| Value::derived(product.extract(64 * index as u32, 64), [a, b]))
            }
            _ => None,
        }
    }

    /// Each lane, or for `ss` and `sd` the first, with the others as in the first operand.
    fn float_lanes(&self, variant: &str, lane: impl Fn(&Term, &Term) -> Term) -> Option<Vec<Value>> {
        self.each(|index| {
            let (a, b) = (&self.a[index], &self.b[index.min(self.b.len() - 1)]);
            if index > 0 && variant.starts_with('s') {
                a.clone()
            } else {
                Value::derived(lane(&a.term, &b.term), [a, b])
            }
        })
    }

    fn floats(&self, stem: &str, variant: &str) -> Option<Vec<Value>> {
        use FloatCmp::{False, Oeq, Oge, Ogt, Ole, Olt, One, Ord, True, Ueq, Uge, Ugt, Ule, Ult, Une, Uno};
        const PREDICATES: [FloatCmp; 16] =
            [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True];
        const ROUNDINGS: [Rounding; 4] =
            [Rounding::NearestEven, Rounding::Down, Rounding::Up, Rounding::TowardZero];
        let keep =
            |order| self.float_lanes(variant, |a, b| Term::ite(&Term::float_compare(order, a, b), a, b));
        let sums = |op| self.across(|run| Term::float_binary(op, &run[0].term, &run[1].term));
        match stem {
            "min" => keep(Olt),
            "max" => keep(Ogt),
            "hadd" => sums(crate::term::FloatOp::Add),
            "hsub" => sums(crate::term::FloatOp::Sub),
            "cmp" => {
                let predicate = PREDICATES[self.c[0].term.as_const()? as usize % 16];
                self.float_lanes(variant, |a, b| Term::float_compare(predicate, a, b).sext(self.width))
            }
            "round" => {
                let is_scalar = variant.starts_with('s');
                let mode = if is_scalar { self.c } else { self.b }[0].term.as_const()? as usize;
                let rounding = ROUNDINGS[if mode & 4 == 0 { mode % 4 } else { 0 }];
                self.float_lanes(variant, |a, b| if is_scalar { b } else { a }.float_round(rounding))
            }
            _ if stem.starts_with("cvt") => self.converted(&[stem, variant].concat()),
            _ => {
                let test = stem.trim_start_matches('u').strip_prefix("comi")?;
                let names = [("eq", Oeq), ("lt", Olt), ("le", Ole), ("gt", Ogt), ("ge", Oge), ("neq", Une)];
                let (predicate, (a, b)) =
                    (names.iter().find(|name| name.0 == test)?.1, (&self.a[0], &self.b[0]));
                Some(vec![Value::derived(Term::float_compare(predicate, &a.term, &b.term).zext(32), [a, b])])
            }
        }
    }

    /// `name` is such as `cvttps2dq`. Lanes that the operand doesn't fill are zero.
    fn converted(&self, name: &str) -> Option<Vec<Value>> {
        let rounding = if name.starts_with("cvtt") { Rounding::TowardZero } else { Rounding::NearestEven };
        let convert = |lane: &Value| match name.split_once('2')?.1.get(..2)? {
            "dq" | "si" => {
                Some(Value::derived(lane.term.float_round(rounding).float_to_int(true, self.width), [lane]))
            }
            "ps" | "ss" if name.contains("d2") => {
                Some(Value::derived(lane.term.float_convert(self.width), [lane]))
            }
            _ => None,
        };
        let lane = |index: usize| match self.a.get(index) {
            Some(kept) if name == "cvtsd2ss" => {
                if index == 0 {
                    convert(&self.b[0])
                } else {
                    Some(kept.clone())
                }
            }
            Some(lane) => convert(lane),
            None => Some(Value::int(self.width, 0)),
        };
        (0..self.count).map(lane).collect()
    }

    fn scalars(&self, stem: &str) -> Option<Vec<Value>> {
        let (a, b, c) = (&self.a[0].term, &self.b[0].term, &self.c[0].term);
        let result = |term| Value::derived(term, [&self.a[0], &self.b[0], &self.c[0]]);
        let shift = |op, value: &Term, amount: &Term| Term::binary(op, value, &amount.zext(value.width()));
        let low_bits = |value: &Term, count: &Term| {
            let kept = shift(BinOp::Shl, &value.like(1), count).sub(&value.like(1));
            Term::ite(&count.ult(&count.like(value.width().into())), &value.and(&kept), value)
        };
        Some(vec![result(match stem {
            "crc32" => {
                const CASTAGNOLI: u128 = 0x82f6_3b78;
                let divide = |crc: Term, bit| {
                    let odd = crc.extract(0, 1).xor(&b.extract(bit, 1));
                    crc.extract(1, 31).zext(32).xor(&odd.sext(32).and(&crc.like(CASTAGNOLI)))
                };
                (0..b.width()).fold(a.trunc(32), divide).zext(self.width)
            }
            "bzhi" => low_bits(a, &b.byte(0)),
            "bextr" => {
                let is_inside = b.byte(0).ult(&Term::constant(8, a.width().into()));
                Term::ite(&is_inside, &low_bits(&shift(BinOp::LShr, a, &b.byte(0)), &b.byte(1)), &a.like(0))
            }
            "pext" | "pdep" => {
                let (mut gathered, mut count) = (a.like(0), a.like(0));
                for bit in 0..a.width() {
                    let (is_chosen, place) = (b.extract(bit, 1).zext(a.width()), a.like(bit.into()));
                    let (from, to) = if stem == "pext" { (&place, &count) } else { (&count, &place) };
                    gathered =
                        gathered.or(&shift(BinOp::Shl, &shift(BinOp::LShr, a, from).and(&is_chosen), to));
                    count = count.add(&is_chosen);
                }
                gathered
            }
            "addcarry" | "subborrow" => {
                let (op, width) = (if stem == "addcarry" { BinOp::Add } else { BinOp::Sub }, b.width());
                let wide = |term: &Term| term.zext(width + 1);
                let exact =
                    Term::binary(op, &Term::binary(op, &wide(b), &wide(c)), &wide(&a.is_zero().not()));
                return Some(vec![result(exact.extract(width, 1).zext(8)), result(exact.trunc(width))]);
            }
            _ => return None,
        })])
    }
}
