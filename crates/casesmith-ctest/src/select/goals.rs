//! The reasons for which a test earns its place in a suite.

use casesmith_cplan::Scenario;
use casesmith_llvm::{CType, Encoding, FunctionId, IntPredicate, Location};
use casesmith_symex::term::{FloatCmp, Model, Term};
use casesmith_symex::{
    Address, Comparison, EdgeId, End, ErrorKind, ObjectKind, Path, Predicate, Program, Site,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Goal {
    Result(Kind),
    Edge(EdgeId),
    Boundary(Site, Side),
    /// The mutant with this number at this site fails the test.
    Slip(Site, u32),
    Error(ErrorKind, Option<Location>),
    /// One ordinary call, which shows a reader what the function is for.
    Typical,
}

impl Goal {
    /// The function whose code it is about. `None` stands for the function under test.
    pub fn function(self, program: &Program) -> Option<FunctionId> {
        match self {
            Self::Edge(edge) => Some(program.edges()[edge.index()].function),
            Self::Boundary(site, _) | Self::Slip(site, _) => Some(site.function),
            Self::Result(_) | Self::Error(..) | Self::Typical => None,
        }
    }
}

/// A kind of result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Zero, a truth value, an enumerator or an error code.
    Exactly(i64),
    Negative,
    Positive,
    Null,
    /// A pointer to the start of the input with this index, or further in.
    Input {
        index: usize,
        is_start: bool,
    },
    Static(u32),
    Exit(u8),
    AllocationFailed,
    /// The start of the input with this index gets a new value.
    Fills(usize),
    Other,
}

/// How the two operands of a comparison stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Equal,
    /// The nearest that they come with the outcome that equality does not have.
    JustBelow,
    JustAbove,
    Unequal,
}

/// The two sides of a comparison's boundary, each with the condition for being there.
pub fn sides(Comparison { predicate, left, right, .. }: &Comparison) -> [(Side, Term); 2] {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let Predicate::Int(predicate) = predicate else {
        let equal = Term::float_compare(FloatCmp::Oeq, left, right);
        return [(Side::Equal, equal.clone()), (Side::Unequal, equal.not())];
    };
    let next_to = |low: &Term, high: &Term| {
        let is_below = if matches!(predicate, Slt | Sle | Sgt | Sge) { low.slt(high) } else { low.ult(high) };
        is_below.and(&low.add(&low.like(1)).equals(high))
    };
    let other = match predicate {
        Eq | Ne => (Side::Unequal, left.equals(right).not()),
        Slt | Ult | Sge | Uge => (Side::JustBelow, next_to(left, right)),
        Sgt | Ugt | Sle | Ule => (Side::JustAbove, next_to(right, left)),
    };
    [(Side::Equal, left.equals(right)), other]
}

/// How many of a comparison's first runs on a path are considered, beside its last.
pub const RUNS_OF_A_COMPARISON: usize = 4;

/// What a path reaches, in order.
pub fn of_path(path: &Path) -> Vec<Goal> {
    if let End::Error(fault) = &path.end {
        return vec![Goal::Error(fault.kind, fault.location())];
    }
    // The C library decides whether `snprintf` writes anything, so no edge tells such paths apart.
    let filled = |id| {
        let (then, now) = (path.before.object(id)?, path.after.object(id)?);
        let ObjectKind::Input(input) = now.kind else { return None };
        let [then, now] = [then, now].map(|object| path.constraints.eval(&object.term(0, 1)));
        (then != now).then_some(Goal::Result(Kind::Fills(input.0)))
    };
    let mut goals: Vec<Goal> =
        path.after.changed_since(&path.before).into_iter().filter_map(filled).collect();
    goals.extend(path.test_edges().into_iter().map(Goal::Edge));
    goals
}

/// What it reaches for these inputs.
pub fn of_inputs(program: &Program, plan: &Scenario, path: &Path, model: &Model) -> Vec<Goal> {
    let mut goals = of_path(path);
    if !matches!(path.end, End::Error(_)) {
        goals.push(Goal::Result(kind(program, plan, path, &|term| term.eval(model))));
        for comparison in path.comparisons(RUNS_OF_A_COMPARISON) {
            let met = sides(comparison).into_iter().filter(|(_, condition)| condition.eval(model) == 1);
            goals.extend(met.map(|(side, _)| Goal::Boundary(comparison.site, side)));
        }
    }
    goals.sort_unstable();
    goals.dedup();
    goals
}

/// The result of the call under test, if it is an integer or a pointer.
fn result<'a>(program: &'a Program, plan: &Scenario, path: &Path) -> Option<(Term, &'a CType)> {
    let (step, types) = (plan.harness.test_step()?, &program.module().c_types);
    let ty = plan.steps[step].returns;
    let is_scalar = match types.bare(ty) {
        CType::Basic { encoding, size, .. } => {
            *size <= 8 && !matches!(encoding, Encoding::Float | Encoding::Complex | Encoding::Other)
        }
        other => matches!(other, CType::Enum(_) | CType::Pointer(_)),
    };
    let object = path.results.get(step)?.as_ref().filter(|_| is_scalar)?;
    let term = match types.bare(ty) {
        CType::Basic { encoding: Encoding::Bool, .. } => object.term(0, 1).trunc(1),
        CType::Pointer(_) => object.address(0, types.size_of(ty) as u32),
        _ => object.term(0, types.size_of(ty) as u32),
    };
    Some((term, types.bare(ty)))
}

fn is_signed(ty: &CType) -> bool {
    matches!(ty, CType::Basic { encoding: Encoding::Signed | Encoding::SignedChar, .. })
        || matches!(ty, CType::Enum(enumeration) if enumeration.signed)
}

pub fn kind(program: &Program, plan: &Scenario, path: &Path, value_of: &dyn Fn(&Term) -> u128) -> Kind {
    if let End::Exited(status) = &path.end {
        return Kind::Exit(value_of(status) as u8);
    }
    if path.failed_allocation.is_some() {
        return Kind::AllocationFailed;
    }
    let Some((term, ty)) = result(program, plan, path) else { return Kind::Other };
    let number = if is_signed(ty) { value_of(&term.sext(128)) } else { value_of(&term) } as i128;
    match ty {
        CType::Pointer(_) => match Address::decode(number as u64) {
            Address::Null => Kind::Null,
            Address::Wild => Kind::Negative,
            Address::In { object, offset } => match path.after.object(object).map(|object| object.kind) {
                Some(ObjectKind::Input(input)) => Kind::Input { index: input.0, is_start: offset == 0 },
                Some(ObjectKind::Global(global)) => Kind::Static(global.0),
                _ => Kind::Other,
            },
        },
        CType::Enum(enumeration) if enumeration.enumerators.iter().any(|known| known.1 == number) => {
            Kind::Exactly(number as i64)
        }
        _ if number == 0 || term.width() == 1 => Kind::Exactly(number as i64),
        _ if number < 0 => Kind::Negative,
        _ => Kind::Positive,
    }
}

/// The kinds that a symbolic result might be of, each with its condition.
pub fn possible_kinds(program: &Program, plan: &Scenario, path: &Path) -> Vec<(Kind, Term)> {
    // Beyond this it is most likely a hash, whose zero is hard to find and means nothing.
    const MOST_VARIABLES: usize = 4;
    let symbolic =
        result(program, plan, path).filter(|(term, _)| (1..=MOST_VARIABLES).contains(&term.vars().len()));
    let Some((term, ty)) = symbolic.filter(|_| path.failed_allocation.is_none()) else { return Vec::new() };
    let exactly =
        |number: i128| (Kind::Exactly(number as i64), term.equals(&Term::signed(term.width(), number)));
    let zero = term.like(0);
    match ty {
        CType::Pointer(_) => Vec::new(),
        CType::Enum(enumeration) => {
            enumeration.enumerators.iter().take(32).map(|known| exactly(known.1)).collect()
        }
        _ if term.width() == 1 => vec![exactly(0), exactly(1)],
        _ if is_signed(ty) => {
            vec![exactly(0), (Kind::Negative, term.slt(&zero)), (Kind::Positive, zero.slt(&term))]
        }
        _ if term.bounds().1 < 1 << 16 => vec![exactly(0), (Kind::Positive, zero.ult(&term))],
        _ => vec![(Kind::Positive, zero.ult(&term))],
    }
}
