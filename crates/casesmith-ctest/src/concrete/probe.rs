//! Shows a path to the readability optimiser, and takes a model from what it leaves.

use casesmith_cplan::{Leaf, Scenario};
use casesmith_llvm::{CType, CTypeId, Encoding, FunctionId, Module};
use casesmith_readable::{self as readable, ByteSet, Cell, Constraint, Level, Probe, Relation, Variable};
use casesmith_symex::solver::{Constraints, Restriction, Solver};
use casesmith_symex::term::{Model, Term, Var};
use casesmith_symex::{Address, Input, InputId, Object, ObjectKind, Path, Stub};
use rustc_hash::{FxHashMap, FxHashSet};

/// Inputs for a path, under `constraints` that imply the path's own.
pub fn readable_model(
    subject: &Subject,
    constraints: Constraints,
    solver: &mut Solver,
    options: &readable::Options,
    seed: u64,
) -> Model {
    if options.level == Level::None {
        return constraints.model();
    }
    let leaves = subject.leaves();
    let variables = leaves.iter().flat_map(variables_of).map(|&variable| (variable.id(), variable)).collect();
    let mut probe = PathProbe {
        solver,
        matter: subject.variables_that_matter(&constraints),
        constraints,
        marks: Vec::new(),
        variables,
    };
    // Sanitizers give only the sign of a `strcmp`, so a result that is one should be -1, 0 or 1.
    for result in subject.path.results.iter().flatten().filter(|result| result.size.as_const() == Some(4)) {
        if let Some(wish) = casesmith_symex::portable_comparison(&result.term(0, 4)) {
            let _ = probe.solver.assume(&mut probe.constraints, &wish);
        }
    }
    for leaf in &leaves {
        // A null pointer makes the test shorter, unless it is an argument that nothing looks at.
        if let &Leaf::IsNull(variable) = leaf {
            probe.probe(&[Constraint::Equals(variable.id(), (!subject.is_in_arguments(variable)).into())]);
        }
    }
    // A fake takes or gives all that it is asked to, unless the path is about its falling short.
    for call in &subject.path.stub_calls {
        let contract = subject.plan.harness.contract(call.stub).filter(|contract| contract.gives_count);
        let length = contract
            .and_then(|contract| call.arguments.get(contract.buffers.iter().find_map(|it| it.length)?));
        if let (Some(length), Some(result)) = (length, &call.result) {
            let _ = probe
                .solver
                .assume(&mut probe.constraints, &result.term(0, 2).equals(&length.term.zext(64).trunc(16)));
        }
    }
    super::hardware::prefer_telling_values(subject.path, probe.solver, &mut probe.constraints);
    // Only the flags that the path needs are set.
    for (variable, masks) in &subject.plan.flags {
        let (flags, known) = (Term::var(*variable), masks.iter().fold(0, |all, mask| all | mask));
        let mut clear = |bits: i128| {
            probe
                .solver
                .assume(&mut probe.constraints, &flags.and(&Term::signed(flags.width(), bits)).is_zero())
                .is_sat()
        };
        if !clear(-1) {
            clear(!known);
            clear(-1 << 32);
            (0..flags.width().min(32)).rev().for_each(|bit| _ = clear(1 << bit));
        }
    }
    let inputs: Vec<_> = leaves.iter().filter_map(|leaf| subject.input(leaf, &probe)).collect();
    readable::optimise(&mut probe, &inputs, options, seed ^ subject.path.route);
    probe.constraints.model()
}

pub fn variables_of(leaf: &Leaf) -> &[Var] {
    match leaf {
        Leaf::Text(variables) => variables,
        Leaf::Character(variable)
        | Leaf::Integer { variable, .. }
        | Leaf::Float(variable)
        | Leaf::Choice(variable)
        | Leaf::IsNull(variable) => std::slice::from_ref(variable),
    }
}

pub struct Subject<'a> {
    pub module: &'a Module,
    pub plan: &'a Scenario,
    pub path: &'a Path,
}

impl Subject<'_> {
    /// The plan's, and those that the path made on its way: stubs' results and a driver's objects.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = self.plan.leaves.clone();
        for call in &self.path.stub_calls {
            let ty = match call.stub {
                Stub::Undefined(function) => {
                    self.module[function].source.as_ref().map(|source| source.returns)
                }
                Stub::Callback(id) => match self.module.c_types.bare(self.plan.callbacks[id.0]) {
                    CType::Function { returns, .. } => Some(*returns),
                    _ => None,
                },
                Stub::Hardware(_) => Some(CTypeId::UNSIGNED_CHAR),
            };
            let variables: Vec<Var> =
                call.result.iter().flat_map(|result| terms_in(result)).flat_map(|term| term.vars()).collect();
            let mut fresh: Vec<Var> = variables
                .into_iter()
                .filter(|variable| variable.id() as usize >= self.plan.harness.variables.len())
                .collect();
            fresh.dedup();
            leaves.extend(self.leaves_of(&fresh, ty));
            for (index, variables) in &call.outputs {
                let types = &self.module.c_types;
                let element = self.parameter_type(call.stub, *index).and_then(|ty| types.pointee(ty));
                // Raw bytes are read as numbers, in which letters would make large ones.
                if element.is_some_and(|ty| {
                    matches!(types.bare(ty), CType::Basic { encoding: Encoding::UnsignedChar, .. })
                }) {
                    leaves
                        .extend(variables.iter().map(|&variable| Leaf::Integer { variable, signed: false }));
                } else {
                    leaves.extend(self.leaves_of(variables, None));
                }
            }
        }
        leaves.extend(
            self.path.symbolics.iter().flat_map(|symbolic| self.leaves_of(&symbolic.variables, symbolic.ty)),
        );
        leaves
    }

    fn parameter_type(&self, stub: Stub, index: usize) -> Option<CTypeId> {
        match stub {
            Stub::Undefined(function) => {
                Some(self.module[function].source.as_ref()?.parameters.get(index)?.ty)
            }
            Stub::Callback(id) => match self.module.c_types.bare(self.plan.callbacks[id.0]) {
                CType::Function { parameters, .. } => parameters.get(index).copied(),
                _ => None,
            },
            Stub::Hardware(_) => None,
        }
    }

    /// An undefined function that the path calls and whose C type is unknown, so that no test can define it.
    pub fn stub_without_type(&self) -> Option<FunctionId> {
        self.path.stub_calls.iter().find_map(|call| match call.stub {
            Stub::Undefined(function) if self.module[function].source.is_none() => Some(function),
            _ => None,
        })
    }

    fn leaves_of(&self, variables: &[Var], ty: Option<CTypeId>) -> Vec<Leaf> {
        let types = &self.module.c_types;
        let element = |ty: &CTypeId| match types.bare(*ty) {
            CType::Array { element, .. } => Some(*element),
            _ => None,
        };
        let (name, encoding) = match std::iter::successors(ty, element).last().map(|ty| types.bare(ty)) {
            Some(CType::Basic { name, encoding, .. }) => (name.as_str(), *encoding),
            Some(CType::Record(_)) => ("", Encoding::Unsigned),
            Some(_) => ("", Encoding::Signed),
            None => ("char", Encoding::Signed),
        };
        if name.ends_with("char")
            && variables.len() > 1
            && variables.iter().all(|variable| variable.width() == 8)
        {
            return vec![Leaf::Text(variables.to_vec())];
        }
        let leaf = |&variable: &Var| match (variable.width(), encoding) {
            (1, _) | (_, Encoding::Bool) => Leaf::Choice(variable),
            (32 | 64, Encoding::Float) => Leaf::Float(variable),
            (8, _) if name == "char" => Leaf::Character(variable),
            (_, encoding) => Leaf::Integer {
                variable,
                signed: matches!(encoding, Encoding::Signed | Encoding::SignedChar),
            },
        };
        variables.iter().map(leaf).collect()
    }

    fn arguments(&self) -> impl Iterator<Item = &Input> {
        self.plan.harness.steps.iter().flat_map(|step| &step.arguments)
    }

    fn is_in_arguments(&self, variable: Var) -> bool {
        self.arguments().any(|argument| match argument {
            Input::Scalar(term) | Input::Pointer { null_if: Some(term), .. } => {
                term.vars().contains(&variable)
            }
            _ => false,
        })
    }

    /// Those in the constraints, in what the call produces, in what it overwrites, and in the arguments.
    fn variables_that_matter(&self, constraints: &Constraints) -> FxHashSet<Variable> {
        let path = self.path;
        let mut terms: Vec<Term> =
            path.results.iter().flatten().flat_map(|result| terms_in(result)).collect();
        terms.extend(
            path.stub_calls.iter().flat_map(|call| &call.arguments).map(|argument| argument.term.clone()),
        );
        terms.extend(self.arguments().filter_map(|argument| {
            if let Input::Scalar(term) = argument { Some(term.clone()) } else { None }
        }));
        for id in path.after.changed_since(&path.initial) {
            let is_lasting = |object: &&Object| {
                !object.freed && !matches!(object.kind, ObjectKind::Local | ObjectKind::Temporary)
            };
            let Some(now) = path.after.object(id).filter(is_lasting) else { continue };
            let then = path.initial.object(id).map(terms_in).unwrap_or_default();
            // An old value shows that it was overwritten, but those of a whole struct are only clutter.
            let is_record = matches!(now.kind, ObjectKind::Input(input)
                if matches!(self.module.c_types.bare(self.plan.object(input).element), CType::Record(_)));
            for (index, term) in terms_in(now).into_iter().enumerate() {
                if then.get(index) != Some(&term) {
                    terms.extend([term].into_iter().chain(then.get(index).filter(|_| !is_record).cloned()));
                }
            }
        }
        terms.extend(self.returned_text(constraints).into_iter().flatten());
        let mut matter: FxHashSet<Variable> =
            terms.iter().flat_map(Term::vars).chain(constraints.vars()).map(Var::id).collect();
        // The plan's assumptions mention these, but the code never looks.
        for (index, object) in self.plan.harness.objects.iter().enumerate() {
            for (_, input) in
                object.contents.iter().filter(|(offset, _)| *offset >= self.reach(InputId(index)))
            {
                if let Input::Scalar(term) = input
                    && let Some(variable) = term.as_var().filter(|variable| variable.width() > 8)
                {
                    matter.remove(&variable.id());
                }
            }
        }
        matter
    }

    /// The first characters at a returned pointer into an input, so that `"key="` becomes `"key=value"`.
    fn returned_text(&self, constraints: &Constraints) -> Option<[Term; 2]> {
        let step = self.plan.harness.test_step()?;
        self.module
            .c_types
            .pointee(self.plan.steps[step].returns)
            .filter(|&pointee| self.module.c_types.is_character(pointee))?;
        let address = constraints
            .eval(&self.path.results.get(step)?.as_ref()?.address(0, self.path.pointer_bytes as u32));
        let Address::In { object, offset: offset @ 1.. } = Address::decode(address as u64) else {
            return None;
        };
        let text = self.path.initial.object(object)?;
        Some([0, 1].map(|step| text.term(offset as u64 + step, 1)))
    }

    /// How much of an input the code may have seen. Of one that is passed by value it gets all.
    pub fn reach(&self, id: InputId) -> u64 {
        if self.arguments().any(|argument| *argument == Input::ByValue(id)) {
            u64::MAX
        } else {
            self.path.reach(id)
        }
    }

    /// The object that holds a variable, and where.
    pub fn home_of(&self, variable: Var) -> Option<(InputId, u64)> {
        let holds = |(_, input): &&(u64, Input)| matches!(input, Input::Scalar(term) if term.as_var() == Some(variable));
        let mut objects = self.plan.harness.objects.iter().enumerate();
        objects.find_map(|(index, object)| Some((InputId(index), object.contents.iter().find(holds)?.0)))
    }

    fn input(&self, leaf: &Leaf, probe: &PathProbe) -> Option<readable::Input> {
        let matters = variables_of(leaf).iter().any(|variable| probe.matter.contains(&variable.id()));
        match *leaf {
            Leaf::Text(ref variables) => self.text(variables, matters, probe),
            Leaf::Character(variable) => matters.then_some(readable::Input::Character(variable.id())),
            Leaf::Integer { variable, signed } => {
                Some(readable::Input::Integer { variable: variable.id(), bits: variable.width(), signed })
            }
            Leaf::Float(variable) => matches!(variable.width(), 32 | 64)
                .then_some(readable::Input::Float { variable: variable.id(), bits: variable.width() }),
            Leaf::Choice(_) | Leaf::IsNull(_) => None,
        }
    }

    fn text(&self, variables: &[Var], matters: bool, probe: &PathProbe) -> Option<readable::Input> {
        let mut cells: Vec<Cell> = variables.iter().map(|variable| Cell::Symbolic(variable.id())).collect();
        let Some((id, start)) = self.home_of(*variables.first()?) else {
            return Some(readable::Input::Text { cells, length: None }).filter(|_| matters);
        };
        let (planned, object) = (self.plan.object(id), &self.plan.harness.objects[id.0]);
        let is_argument = self
            .arguments()
            .any(|argument| matches!(argument, Input::Pointer { object, .. } if *object == id));
        let is_string = self.module.c_types.size_of(planned.element) == 1;
        if !matters && (!is_string || (!is_argument && self.path.reach(id) == 0)) {
            return None;
        }
        let end = start + variables.len() as u64;
        let has_room = end < planned.count * self.module.c_types.size_of(planned.element).max(1);
        let is_given = |(offset, input): &(u64, Input)| {
            *offset == end && !matches!(input, Input::Scalar(term) if term.as_const() == Some(0))
        };
        cells.extend((has_room && !object.contents.iter().any(is_given)).then_some(Cell::Concrete(0)));
        let length = match object.size.vars()[..] {
            [length] if is_string && probe.variables.contains_key(&length.id()) => Some(length.id()),
            _ => None,
        };
        Some(readable::Input::Text { cells, length })
    }
}

/// The bytes at the start of an object.
fn terms_in(object: &Object) -> Vec<Term> {
    const MOST: u128 = 512;
    (0..object.size.bounds().1.min(MOST) as u64).map(|offset| object.term(offset, 1)).collect()
}

struct PathProbe<'a> {
    solver: &'a mut Solver,
    constraints: Constraints,
    marks: Vec<Constraints>,
    variables: FxHashMap<Variable, Var>,
    matter: FxHashSet<Variable>,
}

impl Probe for PathProbe<'_> {
    fn probe(&mut self, constraints: &[Constraint]) -> bool {
        let restriction = |constraint: &Constraint| match *constraint {
            Constraint::Equals(variable, bits) => Restriction::Range(self.variables[&variable], bits, bits),
            Constraint::ByteIn(variable, set) => Restriction::Bytes(self.variables[&variable], set),
            Constraint::Between { variable, low, high, .. } => {
                Restriction::Range(self.variables[&variable], low as u128, high as u128)
            }
        };
        self.solver.restrict(&mut self.constraints, constraints.iter().map(restriction)).is_sat()
    }

    fn value(&mut self, variable: Variable) -> u128 {
        self.constraints.value(self.variables[&variable])
    }

    fn mark(&mut self) -> usize {
        self.marks.push(self.constraints.clone());
        self.marks.len() - 1
    }

    fn roll_back(&mut self, mark: usize) {
        self.marks.truncate(mark + 1);
        self.constraints = self.marks[mark].clone();
    }

    fn byte_values(&mut self, variable: Variable) -> ByteSet {
        self.constraints.byte_values(self.variables[&variable])
    }

    fn relations(&mut self) -> Vec<Relation> {
        self.constraints.relations()
    }

    fn matters(&mut self, variable: Variable) -> bool {
        self.matter.contains(&variable)
    }
}
