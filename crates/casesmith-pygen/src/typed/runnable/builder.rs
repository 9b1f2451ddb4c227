//! The state of a program while it is written: what is in scope, and what it may still do.

use casesmith_choice::Source;

use super::classes::Class;
use super::functions::{Flavour, Function};
use super::types::{Faults, TYPES, Type};
use crate::{Feature, FeatureSet, Version};

/// How many of the latest variables, and of the latest functions, can be referred to. It keeps the work linear.
pub(super) const REACH: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    ReadOnly,
    Assignable,
    /// A container that only its owner's statements change. No container changes while an expression is
    /// evaluated, because versions differ on when `[*a, b()]` reads `a`.
    Mutable,
}

#[derive(Debug, Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) kind: Type,
    pub(super) access: Access,
    /// How many functions enclose its declaration.
    pub(super) level: u32,
}

/// Where `yield` may stand.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Cleanup {
    #[default]
    None,
    /// A `finally` or an `__exit__` is still to run.
    Pending,
    /// Inside a `finally` or an `except*`, which nothing may jump out of.
    Running,
}

/// The context inside one function body, or the module's.
#[derive(Debug, Clone, Default)]
pub(super) struct Frame {
    pub(super) level: u32,
    pub(super) flavour: Flavour,
    pub(super) returns: Option<Type>,
    /// The steps that one run of the body may take, and those that it takes at most so far.
    pub(super) budget: u64,
    pub(super) spent: u64,
    /// How often the current place is reached in one run of the body, at most.
    pub(super) repeats: u64,
    pub(super) caught: Faults,
    pub(super) in_loop: bool,
    /// Inside a lambda or a comprehension, where `:=` and `await` are restricted.
    pub(super) inline: bool,
    pub(super) cleanup: Cleanup,
    pub(super) yields: u64,
    /// Whether dropping the generator half-way would run code, at a time that depends on the collector.
    pub(super) needs_closing: bool,
    /// The outer variables that are declared `global` or `nonlocal`.
    pub(super) shared: Vec<String>,
}

/// What the runnable profile knows of its program.
#[derive(Default)]
pub(super) struct State {
    /// Whether annotations are spelt `List[int]` and `Optional[int]`.
    old_annotations: bool,
    /// Whether values that are not printed go into a checksum.
    pub(super) keeps_digest: bool,
    names: u32,
    pub(super) variables: Vec<Variable>,
    pub(super) functions: Vec<Function>,
    pub(super) classes: Vec<Class>,
    /// The class whose body is being written, and whose name is not yet bound.
    pub(super) open_class: Option<usize>,
    pub(super) frame: Frame,
}

impl State {
    pub(super) fn draw(source: &mut Source, target: Version, enabled: FeatureSet) -> Self {
        Self {
            old_annotations: !target.at_least(10) || source.flip(0.25),
            keeps_digest: enabled.contains(Feature::Def) && source.flip(0.9),
            frame: Frame { repeats: 1, ..Frame::default() },
            ..Self::default()
        }
    }
}

pub(super) type Builder<'a> = crate::typed::builder::Builder<'a, State>;

impl Builder<'_> {
    /// Whether `cost` steps here stay below the budget. A call is only made if it does, so each callee is
    /// cheaper than its caller and no chain of calls is endless.
    pub(super) fn affords(&self, cost: u64) -> bool {
        self.state.frame.spent + cost * self.state.frame.repeats < self.state.frame.budget
    }

    pub(super) fn spend(&mut self, cost: u64) {
        self.state.frame.spent += cost * self.state.frame.repeats;
    }

    /// Writes code that runs up to `count` times.
    pub(super) fn repeating<T>(&mut self, count: u32, write: impl FnOnce(&mut Self) -> T) -> T {
        let repeats = self.state.frame.repeats;
        self.state.frame.repeats *= u64::from(count.max(1));
        let result = write(self);
        self.state.frame.repeats = repeats;
        result
    }

    /// Writes code for which `faults` are handled as well.
    pub(super) fn catching<T>(&mut self, faults: Faults, write: impl FnOnce(&mut Self) -> T) -> T {
        let caught = self.state.frame.caught;
        self.state.frame.caught = caught | faults;
        let result = write(self);
        self.state.frame.caught = caught;
        result
    }

    /// Writes code whose variables and functions are forgotten after it, since it might not have run.
    pub(super) fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (variables, functions) = (self.state.variables.len(), self.state.functions.len());
        let result = write(self);
        self.state.variables.truncate(variables);
        self.state.functions.truncate(functions);
        result
    }

    /// Writes `header:`, and under it what `write` writes.
    pub(super) fn suite<T>(&mut self, header: &str, write: impl FnOnce(&mut Self) -> T) -> T {
        self.line(&format!("{header}:"));
        self.indent += 1;
        let start = self.text.len();
        let result = self.scoped(write);
        if self.text.len() == start {
            self.line("pass");
        }
        self.indent -= 1;
        result
    }

    pub(super) fn line(&mut self, line: &str) {
        self.write_line(line);
        self.nodes += 5;
        self.spend(1);
    }

    /// A name that the program has not used.
    pub(super) fn fresh(&mut self, stem: &str) -> String {
        self.state.names += 1;
        format!("{stem}{}", self.state.names)
    }

    pub(super) fn declare(&mut self, name: &str, kind: Type, access: Access) {
        self.state.variables.push(Variable {
            name: name.to_owned(),
            kind,
            access,
            level: self.state.frame.level,
        });
    }

    /// Declares a read-only variable with a fresh name.
    pub(super) fn bind(&mut self, kind: Type) -> String {
        let name = self.fresh(kind.stem());
        self.declare(&name, kind, Access::ReadOnly);
        name
    }

    /// One of the variables in scope that `fits`. The latest is the simplest.
    pub(super) fn variable(&mut self, fits: impl Fn(&Self, &Variable) -> bool) -> Option<Variable> {
        let recent = self.state.variables.iter().rev().take(REACH);
        let found: Vec<&Variable> = recent.filter(|variable| fits(self, variable)).collect();
        (!found.is_empty()).then(|| (*self.source.pick(&found)).clone())
    }

    pub(super) fn can_assign(&self, variable: &Variable) -> bool {
        variable.access != Access::ReadOnly
            && (variable.level == self.state.frame.level || self.state.frame.shared.contains(&variable.name))
    }

    /// Whether a value of `kind` can stand where `wanted` is declared.
    pub(super) fn conforms(&self, kind: Type, wanted: Type) -> bool {
        match (kind, wanted) {
            (Type::Object(class), Type::Object(base)) => self.state.classes[class].lineage.contains(&base),
            _ => kind == wanted,
        }
    }

    /// The types that can be drawn here, with their weights.
    fn types(&self) -> impl Iterator<Item = (Type, u32)> + use<> {
        let classes = (0..self.state.classes.len()).rev().take(3).map(|class| (Type::Object(class), 5));
        TYPES.iter().map(|entry| (entry.0, entry.2)).chain(classes)
    }

    /// Records the choice with which [`Self::any_type`] would give `kind`.
    pub(super) fn note_type(&mut self, kind: Type) {
        let index = self.types().position(|(other, _)| other == kind).unwrap_or(0);
        self.source.note(index, self.types().count());
    }

    /// A type that `fits`, or `int`.
    pub(super) fn any_type(&mut self, fits: impl Fn(Type) -> bool) -> Type {
        let (kinds, weights): (Vec<Type>, Vec<u32>) = self
            .types()
            .map(|(kind, weight)| {
                let possible = fits(kind) && (kind != Type::Callable || self.has(Feature::Lambda));
                (kind, weight * u32::from(possible))
            })
            .unzip();
        kinds[self.source.weighted(&weights)]
    }

    pub(super) fn annotation(&self, kind: Type) -> String {
        match kind {
            Type::Object(class) if self.state.open_class == Some(class) => {
                format!("'{}'", self.state.classes[class].name)
            }
            Type::Object(class) => self.state.classes[class].name.clone(),
            Type::Optional(inner) if self.state.old_annotations => format!("Optional[{}]", inner.name()),
            _ if self.state.old_annotations => {
                [("list", "List"), ("set", "Set"), ("dict", "Dict"), ("tuple", "Tuple")]
                    .iter()
                    .fold(kind.name().to_owned(), |text, (new, old)| text.replace(new, old))
            }
            _ => kind.name().to_owned(),
        }
    }
}
