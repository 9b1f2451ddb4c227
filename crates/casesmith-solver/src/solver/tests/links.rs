//! Every shortcut against the SMT solver. A model is checked by evaluation, and "unsatisfiable" by z3.

use rand::Rng;

use super::random::Generator;
use super::*;
use crate::solver::bytes::BytePairs;
use crate::solver::chain::Link;
use crate::solver::funnel::Funnels;
use crate::solver::guess::Guesser;
use crate::solver::order::Differences;
use crate::solver::split::Splitter;
use crate::term::{BinOp, Cmp, FloatCmp, FloatOp, Function, Tape};

type Family = fn(&mut Generator) -> Term;

fn any_comparison(generator: &mut Generator, a: &Term, b: &Term) -> Term {
    Term::compare(generator.pick(&[Cmp::Eq, Cmp::Ne, Cmp::Ult, Cmp::Ule, Cmp::Slt, Cmp::Sle, Cmp::Sgt]), a, b)
}

fn strings(generator: &mut Generator) -> Term {
    let mut side = || {
        let byte = variable(generator.random.random_range(0..4), 8);
        let lower = Term::ite(&byte.within(65, 90), &byte.or(&byte.like(32)), &byte);
        let constant = byte.like(generator.pick(&[0, 65, 66, 97, 98, 127, 128]));
        generator.pick(&[&byte, &byte, &lower, &constant]).clone()
    };
    let (a, b) = (side(), side());
    any_comparison(generator, &a, &b)
}

fn orders(generator: &mut Generator) -> Term {
    let [x, y, z] = [(); 3].map(|()| variable(generator.random.random_range(0..4), 12));
    let (small, any) = (x.like(generator.random.random_range(0..4)), x.like(generator.value(12)));
    match generator.random.random_range(0..12) {
        0 => any_comparison(generator, &x, &any),
        1 | 2 => x.within(any.neg().as_const().unwrap() % 8, 20),
        3 => any_comparison(generator, &x.add(&small), &y),
        4 => any_comparison(generator, &x.sub(&y), &small),
        5 => Term::overflows(BinOp::Sub, true, &x, &y).xor(&Term::bool(generator.random.random_ratio(3, 4))),
        6 => any_comparison(generator, &x.sext(16).add(&any.sext(16)), &z.zext(16)),
        7 => any_comparison(generator, &x, &y),
        _ => Term::compare(generator.pick(&[Cmp::Slt, Cmp::Sle, Cmp::Ne]), &x, &y),
    }
}

fn anything(generator: &mut Generator) -> Term {
    generator.integer(1, 3).simple
}

fn floats(generator: &mut Generator) -> Term {
    let x = variable(generator.random.random_range(0..2), 16);
    let [a, b] = [(); 2].map(|()| x.like(generator.float_value(16)));
    let op = generator.pick(&[FloatOp::Add, FloatOp::Sub, FloatOp::Mul]);
    let left = generator.pick(&[x.clone(), x.float_abs(), Term::float_binary(op, &x, &a)]);
    let right = generator.pick(&[b.clone(), b, variable(1, 16)]);
    any_float_comparison(generator, &left, &right)
}

fn any_float_comparison(generator: &mut Generator, a: &Term, b: &Term) -> Term {
    use FloatCmp::{Oeq, Oge, Olt, Uge, Ugt, Une};
    Term::float_compare(generator.pick(&[Olt, Oge, Oeq, Uge, Ugt, Une]), a, b)
}

fn float_orders(generator: &mut Generator) -> Term {
    let [x, y] = [(); 2].map(|()| variable(generator.random.random_range(0..3), 16));
    let constant = x.like(generator.float_value(16));
    let other = generator.pick(&[&y, &y, &constant]);
    any_float_comparison(generator, &x, other)
}

fn tests_of_one_value(generator: &mut Generator) -> Term {
    let (core, constant) =
        (variable(0, 16).xor(&variable(1, 16)), Term::constant(16, generator.float_value(16)));
    let value = generator.pick(&[core.float_abs(), core.add(&constant), core.float_neg(), core]);
    if generator.random.random() {
        any_float_comparison(generator, &value, &constant)
    } else {
        any_comparison(generator, &value, &constant)
    }
}

/// Follows random paths, and returns the statistics and how many conditions were refuted.
fn follow_paths(family: Family, paths: u64) -> (Statistics, u32) {
    let (mut solver, mut smt, mut refuted) = (Solver::new(config()), z3(), 0);
    for seed in 0..rounds(paths) {
        let mut generator = Generator::new(seed, &[1, 4, 8, 10]);
        let (mut constraints, mut path) = (Constraints::default(), Vec::new());
        for _ in 0..8 {
            let condition = family(&mut generator);
            let branch = solver.branch(&mut constraints, &condition);
            path.push(condition.xor(&Term::bool(branch.taken)));
            match branch.other {
                Other::Feasible(other) if generator.random.random() => constraints = other,
                Other::Unknown(reason) => panic!("seed {seed}: {reason}"),
                other => {
                    if let Other::Feasible(other) = other {
                        assert!(path.iter().all(|term| other.eval(term) == 1), "seed {seed}: {path:#?}");
                    } else if condition.as_const().is_none() {
                        assert_eq!(ask(&mut smt, &path), Ok(Answer::Unsat), "seed {seed}: {path:#?}");
                        refuted += 1;
                    }
                    *path.last_mut().unwrap() = condition.xor(&Term::bool(!branch.taken));
                }
            }
            assert!(path.iter().all(|term| constraints.eval(term) == 1), "seed {seed}: {path:#?}");
        }
        let all = |terms: &[Term]| terms.iter().fold(Term::bool(true), |all, term| all.and(term));
        let differs = all(&path).xor(&all(&constraints.terms()));
        assert_eq!(
            ask(&mut smt, &[differs]),
            Ok(Answer::Unsat),
            "seed {seed}: {path:#?} became {:#?}",
            constraints.terms()
        );
    }
    (solver.statistics(), refuted)
}

#[test]
fn the_chain_agrees_with_smt_on_strings() {
    let (statistics, refuted) = follow_paths(strings, 100);
    assert!(refuted > 50 && statistics.by_differences > 20, "{refuted} refuted, {statistics:?}");
    assert!(statistics.by_smt * 100 < statistics.by_domains, "{statistics:?}");
}

#[test]
fn the_chain_agrees_with_smt_on_orders() {
    let (statistics, refuted) = follow_paths(orders, 80);
    assert!(refuted > 30 && statistics.by_differences > 100, "{refuted} refuted, {statistics:?}");
}

#[test]
fn the_chain_agrees_with_smt_on_any_arithmetic() {
    let (statistics, refuted) = follow_paths(anything, 60);
    assert!(refuted > 30 && statistics.by_guessing > 20, "{refuted} refuted, {statistics:?}");
}

#[test]
fn the_chain_agrees_with_smt_on_floats() {
    let (statistics, refuted) = follow_paths(floats, 5);
    assert!(refuted > 3, "{refuted} refuted, {statistics:?}");
}

#[derive(PartialEq)]
enum Finds {
    Models,
    Refutations,
    Both,
}

/// Earlier links hide most problems from the later ones, so each is also asked directly.
#[test]
fn each_link_agrees_with_smt_on_its_own() {
    let links: [(Box<dyn Link>, Family, Finds); 7] = [
        (Box::new(Differences::default()), orders, Finds::Both),
        (Box::new(BytePairs::default()), strings, Finds::Both),
        (Box::new(Differences::default()), anything, Finds::Refutations),
        (Box::new(Differences::default()), float_orders, Finds::Refutations),
        (Box::new(Funnels::default()), tests_of_one_value, Finds::Refutations),
        (Box::new(Splitter { work: 20_000 }), anything, Finds::Both),
        (Box::new(Guesser { work: 5_000 }), anything, Finds::Models),
    ];
    let mut smt = z3();
    for (number, (mut link, family, finds)) in links.into_iter().enumerate() {
        let (mut sat, mut unsat) = (0, 0);
        for seed in 0..rounds(200) {
            let mut generator = Generator::new(seed, &[1, 4, 8, 10]);
            let related = |term: &Term| term.vars().len() == 2 || (number > 1 && term.as_const().is_none());
            let terms: Vec<Term> =
                std::iter::repeat_with(|| family(&mut generator)).filter(related).take(4).collect();
            let vars = Tape::new(&terms).vars();
            let holey = |var: &Var| {
                let [a, b, hole] = [(); 3].map(|()| generator.value(var.width()));
                let domain = Domain::between(var.width(), a, b);
                let without =
                    domain.intersection(&Domain::between(var.width(), hole, hole).complement(var.width()));
                if without.is_empty() { domain } else { without }
            };
            let problem = Problem { domains: vars.iter().map(holey).collect(), vars: &vars, terms: &terms };
            match link.decide(&problem) {
                Some(Answer::Sat(values)) => {
                    assert!(problem.is_solved_by(&values), "link {number}, seed {seed}");
                    sat += 1;
                }
                Some(Answer::Unsat) => {
                    assert_eq!(
                        smt.solve(&problem, &mut Statistics::default()),
                        Ok(Answer::Unsat),
                        "link {number}, seed {seed}"
                    );
                    unsat += 1;
                }
                None => {}
            }
        }
        assert!(
            (sat > 10 || finds == Finds::Refutations) && (unsat > 10 || finds == Finds::Models),
            "link {number}: {sat} sat, {unsat} unsat"
        );
    }
}

fn offline() -> Solver {
    Solver::new(SolverConfig { program: "/no/such/solver".into(), ..SolverConfig::default() })
}

fn assuming(solver: &mut Solver, conditions: &[Term]) -> Constraints {
    let mut constraints = Constraints::default();
    for condition in conditions {
        assert_eq!(solver.assume(&mut constraints, condition), Verdict::Sat, "{condition:?}");
    }
    constraints
}

#[test]
fn every_order_of_five_integers_is_found_without_smt() {
    fn orders(solver: &mut Solver, mut constraints: Constraints, pairs: &[(u32, u32)]) -> usize {
        let Some((&(a, b), rest)) = pairs.split_first() else { return 1 };
        match solver.branch(&mut constraints, &variable(a, 32).slt(&variable(b, 32))).other {
            Other::Feasible(other) => orders(solver, other, rest) + orders(solver, constraints, rest),
            Other::Infeasible => orders(solver, constraints, rest),
            Other::Unknown(reason) => panic!("{reason}"),
        }
    }
    let pairs: Vec<(u32, u32)> = (0..5).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
    assert_eq!(orders(&mut offline(), Constraints::default(), &pairs), 120);
}

#[test]
fn digits_are_bounded_and_inverted_without_smt() {
    let mut solver = offline();
    let digits: Vec<Term> = (0..7).map(|id| variable(id, 8)).collect();
    let constraints =
        assuming(&mut solver, &digits.iter().map(|digit| digit.within(48, 57)).collect::<Vec<_>>());
    let int = |value| Term::constant(32, value);
    let number =
        digits.iter().fold(int(0), |number, digit| number.mul(&int(10)).add(&digit.sext(32).sub(&int(48))));
    assert_eq!(solver.check(&constraints, &number.equals(&int(4_815_162))), Verdict::Sat);
    assert_eq!(solver.check(&constraints, &int(9_999_999).ult(&number)), Verdict::Unsat);
    let value = Term::apply(Function::Decimal, 64, &[number.zext(64), int(2)]);
    let above = |limit| Term::float_compare(FloatCmp::Ogt, &value, &Term::float(64, limit));
    assert_eq!(solver.check(&constraints, &above(999_999_800.0)), Verdict::Sat);
    assert_eq!(solver.check(&constraints, &above(999_999_900.0)), Verdict::Unsat);
}

#[test]
fn a_batch_of_restrictions_is_added_whole_or_not_at_all() {
    let mut solver = offline();
    let [a, b, c] = [0, 1, 2].map(|id| Var::new(id, 8));
    let mut constraints =
        assuming(&mut solver, &[Term::var(a).equals(&b.into()), Term::var(b).ult(&c.into())]);
    let stated: Vec<_> = constraints.relations().iter().map(|relation| relation.order).collect();
    assert_eq!(stated, [casesmith_hints::Order::Equal, casesmith_hints::Order::Less]);
    let letter = |var, letter: u8| Restriction::Bytes(var, ByteSet::only(letter));
    assert_eq!(solver.restrict(&mut constraints, [letter(a, b'z'), letter(c, b'e')]), Verdict::Unsat);
    assert_eq!(constraints.byte_values(a), ByteSet::ALL);
    assert_eq!(solver.restrict(&mut constraints, [letter(a, b'd'), letter(c, b'e')]), Verdict::Sat);
    assert_eq!([a, b, c].map(|var| constraints.model().value(var) as u8), *b"dde");
}

#[test]
fn an_smt_model_does_not_depend_on_earlier_queries() {
    let query = |seed: u128| {
        let [x, y, z] = [0, 1, 2].map(|id| variable(id, 16));
        [x.mul(&y).xor(&z.mul(&z)).equals(&x.like(12_345 + seed)), x.like(99).ult(&y), z.ult(&x)]
    };
    let (mut fresh, mut used) = (z3(), z3());
    for seed in 1..4 {
        assert!(matches!(ask(&mut used, &query(seed)), Ok(Answer::Sat(_))));
    }
    assert_eq!(ask(&mut fresh, &query(0)).unwrap(), ask(&mut used, &query(0)).unwrap());
}
