//! Simplification, evaluation and spans.

use rand::Rng;

use super::random::{Generator, Pair};
use super::{Answer, ask, rounds, variable, z3};
use crate::term::{BinOp, Model, Op, Span, Tape, Term, mask};

const WIDTHS: [&[u32]; 3] = [&[1, 2, 4, 8], &[8, 16, 32, 64], &[1, 33, 64, 127, 128]];
const FLOAT_WIDTHS: &[u32] = &[16, 32, 64, 80, 128];

fn random_model(generator: &mut Generator, term: &Term, floats: bool) -> Model {
    let mut model = Model::default();
    for var in term.vars() {
        model.set(
            var,
            if floats && FLOAT_WIDTHS.contains(&var.width()) {
                generator.float_value(var.width())
            } else {
                generator.value(var.width())
            },
        );
    }
    model
}

fn random_term(seed: u64, floats: bool) -> (Generator, Pair) {
    let mut generator = Generator::new(seed, if floats { FLOAT_WIDTHS } else { WIDTHS[(seed % 3) as usize] });
    let (width, depth) = (if seed.is_multiple_of(2) { 1 } else { generator.width() }, 1 + (seed % 5) as u32);
    let pair = if floats { generator.use_of_float(depth % 3) } else { generator.integer(width, depth) };
    (generator, pair)
}

fn differ(a: &Term, b: &Term) -> Term {
    Term::unsimplified(Op::Not, 1, &[Term::unsimplified(Op::Eq, 1, &[a.clone(), b.clone()])])
}

#[test]
fn simplifying_keeps_the_value() {
    for seed in 0..rounds(60_000) {
        let floats = seed % 7 == 0;
        let (mut generator, pair) = random_term(seed, floats);
        for _ in 0..6 {
            let model = random_model(&mut generator, &pair.raw, floats);
            let value = pair.raw.eval(&model);
            assert_eq!(pair.simple.eval(&model), value, "seed {seed}: {pair:#?}");
            assert!(pair.simple.span().contains(pair.raw.width(), value), "seed {seed}: {pair:#?}");
            assert!(value.trailing_zeros() >= pair.simple.trailing_zeros(), "seed {seed}: {pair:#?}");
        }
    }
}

#[test]
fn the_smt_solver_proves_simplifications() {
    let mut smt = z3();
    for batch in 0..rounds(30) {
        let pairs: Vec<Pair> = (20 * batch..20 * (batch + 1))
            .map(|seed| Generator::new(seed, &[1, 2, 3, 5]).integer(if seed % 2 == 0 { 1 } else { 5 }, 3))
            .collect();
        let any = pairs.iter().fold(Term::bool(false), |any, pair| any.or(&differ(&pair.raw, &pair.simple)));
        assert_eq!(ask(&mut smt, &[any]), Ok(Answer::Unsat), "{pairs:#?}");
    }
}

#[test]
fn evaluation_agrees_with_the_smt_solver() {
    let mut smt = z3();
    for seed in 0..rounds(500) {
        let floats = seed % 4 == 0;
        let (mut generator, pair) = random_term(seed, floats);
        let model = random_model(&mut generator, &pair.raw, floats);
        // With constants for variables, even a division of wide floats costs the solver nothing.
        let tape = Tape::new([&pair.raw]);
        let mut ground: Vec<Term> = Vec::new();
        for step in tape.steps() {
            let operands: Vec<Term> =
                step.operands().iter().map(|&operand| ground[operand].clone()).collect();
            let leaf = || step.term.like(step.term.eval(&model));
            ground.push(if step.arity == 0 {
                leaf()
            } else {
                Term::unsimplified(step.op.clone(), step.width, &operands)
            });
        }
        let ground = ground.pop().unwrap();
        let wrong = differ(&ground, &ground.like(pair.raw.eval(&model)));
        assert_eq!(ask(&mut smt, std::slice::from_ref(&wrong)), Ok(Answer::Unsat), "seed {seed}: {wrong:?}");
    }
}

#[test]
fn spans_hold_every_result() {
    for seed in 0..rounds(40_000) {
        let floats = seed % 2 == 0;
        let (mut generator, pair) = random_term(seed / 2, floats);
        let tape = Tape::new([&pair.raw]);
        let (first, last) = (
            random_model(&mut generator, &pair.raw, floats),
            random_model(&mut generator, &pair.raw, floats),
        );
        let span_of = |var: crate::term::Var| Span::between(var.width(), first.value(var), last.value(var));
        let mut spans = Vec::new();
        for step in tape.steps() {
            spans.push(step.term.as_var().map_or_else(|| step.span(&spans), span_of));
        }
        for _ in 0..4 {
            let mut inside = Model::default();
            for var in tape.vars() {
                let extent = span_of(var).extent();
                let any = generator.random.random_range(0..=extent);
                let special = generator
                    .float_value(var.width().next_power_of_two().max(16))
                    .wrapping_sub(first.value(var))
                    & mask(var.width());
                inside.set(
                    var,
                    first.value(var).wrapping_add(generator.pick(&[0, extent, any, special.min(extent)])),
                );
            }
            let mut values = Vec::new();
            tape.run(&inside, &mut values);
            for ((step, span), value) in tape.steps().iter().zip(&spans).zip(values) {
                assert!(
                    span.contains(step.width, value),
                    "seed {seed}: {:?} gave {value:#x}, outside {span:x?}",
                    step.term
                );
            }
        }
    }
}

#[test]
fn a_stored_term_is_loaded_as_it_was() {
    let (byte, int) = (variable(0, 8), variable(1, 32));
    for term in
        [int.clone(), byte.sext(32), byte.zext(64), int.sext(64), int.zext(64).add(&Term::constant(64, 9))]
    {
        let bytes: Vec<Term> = (0..term.width() / 8).map(|index| term.byte(index)).collect();
        assert_eq!(Term::from_le_bytes(&bytes), term);
    }
}

#[test]
fn what_c_does_to_characters_folds_away() {
    let (a, b) = (variable(0, 8), variable(1, 8));
    assert_eq!(a.sext(32).sub(&b.sext(32)).is_zero(), a.equals(&b));
    assert_eq!(a.zext(32).sub(&b.zext(32)).slt(&Term::constant(32, 0)), a.ult(&b));
    assert_eq!(a.sext(32).equals(&Term::constant(32, 200)), Term::bool(false));
    assert_eq!(Term::overflows(BinOp::Sub, true, &a.sext(32), &Term::constant(32, 48)), Term::bool(false));
}

#[test]
fn a_very_deep_term_is_compared_evaluated_and_dropped() {
    let work = || {
        let x = variable(0, 32);
        let deep = (0..200_000).fold(x.clone(), |term, _| term.xor(&x.like(1 << 30)).add(&x.like(1)));
        deep.equals(&x.like(200_001)).eval(&|_| 1)
    };
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    assert_eq!(small_stack.spawn(work).unwrap().join().unwrap(), 1);
}
