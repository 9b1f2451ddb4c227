//! Drawing types, and the type variables that a program declares.

use super::Builder;
use super::classes::{Form, Status};
use super::relations::Domain;
use super::scope::can;
use crate::Feature;
use crate::typed::library::{LIBRARY, Openness};
use crate::typed::types::{BYTES, Bindings, FLOAT, INT, Reader, STR, Type, lookup};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Arity {
    One,
    /// A `TypeVarTuple`.
    Tuple,
    /// A `ParamSpec`.
    Parameters,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct TypeVariable<'a> {
    /// With `~` before it, which keeps it apart from the variables of idioms and of the library.
    pub(super) name: &'a str,
    pub(super) arity: Arity,
    pub(super) bound: Option<Type<'a>>,
    pub(super) constraints: &'a [Type<'a>],
    /// The latest module that has declared it by a call.
    declared_in: Option<&'a str>,
}

impl TypeVariable<'_> {
    pub(super) fn is_limited(&self) -> bool {
        self.bound.is_some() || !self.constraints.is_empty()
    }
}

/// What an idiom asks of a new type variable.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    Any,
    Function,
    Of(Arity),
}

impl<'a> Builder<'a> {
    pub(super) fn type_variable(&self, name: &str) -> TypeVariable<'a> {
        let found = self.state.type_variables.iter().find(|variable| variable.name == name).copied();
        found.unwrap_or(TypeVariable {
            name: "~T",
            arity: Arity::One,
            bound: None,
            constraints: &[],
            declared_in: None,
        })
    }

    /// A type variable that is neither in scope nor one of `others`.
    pub(super) fn new_rigid(&mut self, wish: Wish, others: &[Type<'a>]) -> Type<'a> {
        const FUNCTION: Type<'_> = Type::Callable(&[Type::Ellipsis], &Type::Any);
        let arity = if let Wish::Of(arity) = wish { arity } else { Arity::One };
        self.uses([Feature::Generic, Feature::TypeVarTuple, Feature::ParamSpec][arity as usize]);
        let is_limited = wish == Wish::Any && self.source.flip(0.25);
        let reusable = self.state.type_variables.iter().find(|variable| {
            let is_busy = |part| part == Type::Rigid(variable.name);
            variable.arity == arity
                && (variable.bound == Some(FUNCTION)) == (wish == Wish::Function)
                && (wish == Wish::Function || variable.is_limited() == is_limited)
                && self.state.rigid.iter().all(|busy| busy.0 != variable.name)
                && !others.iter().any(|other| other.any(&mut { is_busy }))
        });
        if let Some(variable) = reusable {
            return Type::Rigid(variable.name);
        }
        let (key, bound, constraints): (_, _, &[Type<'a>]) = match (wish, arity) {
            (Wish::Function, _) => ("function", Some(FUNCTION), &[]),
            (_, Arity::Tuple) => ("tuple", None, &[]),
            (_, Arity::Parameters) => ("parameters", None, &[]),
            _ if !is_limited => ("", None, &[]),
            _ if self.source.flip(0.35) => {
                ("limited", None, *self.source.pick(&[&[INT, STR] as &[_], &[STR, BYTES], &[INT, FLOAT]]))
            }
            _ => {
                let bound = self.own_type(|_| true).unwrap_or_else(|| self.draw_type());
                ("limited", Some(if self.is_portable(bound) { bound } else { STR }), &[])
            }
        };
        let stem = self.word_for("variable", key);
        let name = format!("~{}", self.fresh_global(stem));
        let name = self.keep(&name);
        self.state.type_variables.push(TypeVariable { name, arity, bound, constraints, declared_in: None });
        Type::Rigid(name)
    }

    /// The type parameters of a new class or alias. Only the last may be a pack.
    pub(super) fn draw_type_parameters(&mut self) -> Vec<Type<'a>> {
        let mut parameters = vec![self.new_rigid(Wish::Any, &[])];
        let weights = [
            12,
            4,
            2 * u32::from(self.has(Feature::TypeVarTuple)),
            2 * u32::from(self.has(Feature::ParamSpec)),
        ];
        match self.source.weighted(&weights) {
            0 => {}
            1 => parameters.push(self.new_rigid(Wish::Any, &parameters)),
            choice => {
                let pack =
                    self.new_rigid(Wish::Of(if choice == 2 { Arity::Tuple } else { Arity::Parameters }), &[]);
                parameters.truncate(self.source.below(2));
                parameters.push(Type::Unpack(self.state.arena.alloc(pack)));
            }
        }
        parameters
    }

    /// Brings the type variables of `kinds` that are not in scope into it. Returns the list of type parameters that
    /// a header then needs, such as `[T: int, *Ts]`.
    pub(super) fn open_type_parameters(&mut self, kinds: &[Type<'a>], is_listed: bool) -> String {
        let first = self.state.rigid.len();
        for kind in kinds {
            kind.any(&mut |part| {
                if let Type::Rigid(name) = part
                    && self.state.rigid.iter().all(|known| known.0 != name)
                {
                    self.state.rigid.push((name, is_listed));
                }
                false
            });
        }
        if !is_listed || self.state.rigid.len() == first {
            return String::new();
        }
        self.uses(Feature::TypeParameter);
        let mut items = Vec::new();
        for index in first..self.state.rigid.len() {
            let variable = self.type_variable(self.state.rigid[index].0);
            let limit = match (variable.bound, variable.constraints) {
                (Some(bound), _) => format!(": {}", self.annotation(bound)),
                (_, []) => String::new(),
                (_, constraints) => format!(": ({})", self.spell_all(constraints)),
            };
            let is_last = index + 1 == self.state.rigid.len();
            let default = (is_last && self.maybe(Feature::TypeParameterDefault, 0.15))
                .then(|| self.default_of(variable));
            let default = default.map(|default| format!(" = {default}")).unwrap_or_default();
            items.push(format!(
                "{}{}{limit}{default}",
                ["", "*", "**"][variable.arity as usize],
                &variable.name[1..]
            ));
        }
        format!("[{}]", items.join(", "))
    }

    fn default_of(&mut self, variable: TypeVariable<'a>) -> String {
        let earlier = self.state.type_variables.iter().take_while(|other| other.name != variable.name);
        let earlier = earlier.filter(|other| other.arity == variable.arity).last().map(|other| other.name);
        if let Some(earlier) = earlier.filter(|_| !variable.is_limited() && self.source.flip(0.3)) {
            return self.spell_rigid(earlier).to_owned();
        }
        let kind = match variable.arity {
            Arity::One => variable.bound.or(variable.constraints.first().copied()).unwrap_or(INT),
            Arity::Tuple => Type::Named("Unpack", &[Type::Named("tuple", &[INT, STR])]),
            Arity::Parameters => return (*self.source.pick(&["...", "[int, str]"])).to_owned(),
        };
        self.spell_now(kind)
    }

    /// The name of a type variable, which is declared by a call unless a header lists it.
    pub(super) fn spell_rigid(&mut self, name: &'a str) -> &'a str {
        let (variable, module) = (self.type_variable(name), Some(self.state.module));
        let bare = &name[1..];
        if self.state.rigid.contains(&(name, true)) || variable.declared_in == module {
            return bare;
        }
        self.state
            .type_variables
            .iter_mut()
            .filter(|it| it.name == name)
            .for_each(|it| it.declared_in = module);
        let was_in_annotation = std::mem::replace(&mut self.state.imports.in_annotation, false);
        let mut arguments = vec![format!("\"{}\"", if self.slips(2.0) { "U" } else { bare })];
        arguments.extend(variable.constraints.iter().map(|&kind| self.spell_now(kind)));
        arguments.extend(variable.bound.map(|bound| format!("bound={}", self.spell_now(bound))));
        for (suffix, keyword) in [("_co", "covariant=True"), ("_contra", "contravariant=True")] {
            if bare.ends_with(suffix) != self.slips(3.0) {
                arguments.push(keyword.to_owned());
            }
        }
        if self.maybe(Feature::TypeParameterDefault, 0.08) {
            arguments.push(format!("default={}", self.default_of(variable)));
        }
        let class = self.typing(["TypeVar", "TypeVarTuple", "ParamSpec"][variable.arity as usize]);
        self.state.imports.in_annotation = was_in_annotation;
        self.hoist(&format!("{bare} = {class}({})\n", arguments.join(", ")));
        bare
    }

    /// `kind` as the callers of its function or the users of its class see it.
    pub(super) fn generalised(&self, kind: Type<'a>, kept: &[(&'a str, bool)]) -> Type<'a> {
        kind.replaced(self.state.arena, &mut |part| match part {
            Type::Rigid(name) if kept.iter().all(|outer| outer.0 != name) => Some(Type::Variable(name)),
            Type::Alias(Type::Named("Self", _), _) if self.can(can::CLASS) => Some(Type::Variable("Self")),
            _ => None,
        })
    }

    /// Whether `kind` can be named at the top of the module.
    pub(super) fn is_portable(&self, kind: Type<'a>) -> bool {
        !kind.any(&mut |part| match part {
            Type::Named(name, _) => name == "Self" || self.own(name).is_some_and(|own| own.is_local),
            _ => matches!(part, Type::Rigid(_)),
        })
    }

    /// `pattern` with a type drawn for each variable that has none.
    pub(super) fn closed(&mut self, pattern: Type<'a>, bindings: &mut Bindings<'a>) -> Type<'a> {
        let mut open = Vec::new();
        pattern.any(&mut |part| {
            match part {
                Type::Unpack(&Type::Variable(name)) => open.push((name, true)),
                Type::Variable(name) => open.push((name, false)),
                _ => {}
            }
            false
        });
        self.state.type_depth += u32::from(!matches!(pattern, Type::Variable(_)));
        for (name, is_pack) in open {
            if lookup(bindings, name).is_none() {
                bindings.push((name, if is_pack { self.draw_pack(name) } else { self.draw_for(name) }));
            }
        }
        self.state.type_depth -= u32::from(!matches!(pattern, Type::Variable(_)));
        pattern.substituted(self.state.arena, bindings)
    }

    fn draw_pack(&mut self, name: &str) -> Type<'a> {
        let arity = self.type_variable(name).arity;
        let outer = self
            .state
            .rigid
            .iter()
            .map(|it| it.0)
            .rfind(|it| arity != Arity::One && self.type_variable(it).arity == arity);
        let items: Vec<_> = match outer {
            Some(outer) if self.source.flip(0.6) => {
                vec![Type::Unpack(self.state.arena.alloc(Type::Rigid(outer)))]
            }
            _ => (0..self.source.weighted(&[1, 3, 3])).map(|_| self.draw_type()).collect(),
        };
        Type::named(self.state.arena, "tuple", &items)
    }

    /// A type that `variable` admits.
    pub(super) fn draw_for(&mut self, variable: &str) -> Type<'a> {
        match Domain::of(variable) {
            Domain::Number => *self.source.pick(&[INT, INT, FLOAT]),
            Domain::Ordered => *self.source.pick(&[INT, STR, INT, FLOAT]),
            Domain::Text => *self.source.pick(&[STR, STR, STR, STR, BYTES]),
            Domain::Hashable => *self.source.pick(&[STR, INT, STR]),
            Domain::Exception => {
                let own =
                    self.source.flip(0.5).then(|| self.own_type(|form| form == Form::Exception)).flatten();
                own.unwrap_or_else(|| Type::Named(self.word("exception"), &[]))
            }
            Domain::Instance => {
                let own = self
                    .own_type(|form| matches!(form, Form::Plain | Form::Data | Form::Abstract | Form::Enum));
                own.filter(|_| self.source.flip(0.7)).unwrap_or_else(|| *self.source.pick(&[INT, STR, FLOAT]))
            }
            Domain::Result if !self.source.flip(0.65) => Type::None,
            Domain::Unknown => Type::Any,
            Domain::Declared if self.type_variable(variable).is_limited() => {
                let declared = self.type_variable(variable);
                declared.bound.unwrap_or_else(|| *self.source.pick(declared.constraints))
            }
            _ => self.draw_type(),
        }
    }

    pub(super) fn draw_type(&mut self) -> Type<'a> {
        let depth = self.state.type_depth;
        let rigid: Vec<&str> = self.state.rigid.iter().map(|it| it.0).collect();
        let (shallow, forward) = (u32::from(depth < 2), (self.state.style.forward_references * 60.0) as u32);
        let weights = [
            30,
            [24, 5].get(depth as usize).copied().unwrap_or(0),
            14 * shallow * u32::from(!self.state.classes.is_empty()),
            // An expression may find no value of a type variable.
            30 * u32::from(!rigid.is_empty() && self.depth == 0),
            3 * shallow,
            2 * shallow,
            forward * shallow * u32::from(self.has(Feature::Class)),
        ];
        let drawn = match self.source.weighted(&weights) {
            0 => None,
            1 => Some(self.shape("shape")),
            2 => self.own_type(|form| {
                !matches!(form, Form::Exception | Form::Other | Form::Meta | Form::Descriptor)
            }),
            3 => {
                let name = *self.source.pick(&rigid);
                let pack = &*self
                    .state
                    .arena
                    .alloc_slice_copy(&[Type::Unpack(self.state.arena.alloc(Type::Rigid(name)))]);
                Some(match self.type_variable(name).arity {
                    Arity::One => Type::Rigid(name),
                    Arity::Tuple if self.source.flip(0.7) => Type::Named("tuple", pack),
                    _ => Type::Callable(pack, self.source.pick(&[Type::None, INT, STR])),
                })
            }
            4 => Some(self.shape("common")),
            5 => self.topical_type(),
            _ => Some(self.planned_class()),
        };
        drawn.unwrap_or_else(|| self.shape("scalar"))
    }

    /// One of the types that `words.txt` lists under `key`.
    pub(super) fn shape(&mut self, key: &str) -> Type<'a> {
        let pattern = Reader::whole(self.state.arena, self.word_for("type", key)).unwrap_or(Type::Any);
        match self.closed(pattern, &mut Vec::new()) {
            Type::Named("Annotated", parts @ [meaning, ..]) => {
                Type::Alias(self.state.arena.alloc(Type::Named("Annotated", parts)), meaning)
            }
            other => other,
        }
    }

    /// What something in one of the program's topics gives.
    fn topical_type(&mut self) -> Option<Type<'a>> {
        let topic = *self.source.pick(&self.state.style.topics);
        let returns = self.library_entry(topic, "")?.member.signature.returns;
        let known = LIBRARY.classes.get(returns.head())?;
        (known.openness != Openness::Hidden && known.module == topic)
            .then(|| self.closed(returns, &mut Vec::new()))
    }

    /// An instance of one of the latest classes in scope whose form `fits`.
    pub(super) fn own_type(&mut self, fits: impl Fn(Form) -> bool) -> Option<Type<'a>> {
        let recent = self.state.classes.iter().rev().take(8);
        let weights: Vec<u32> = (0..)
            .zip(recent)
            .map(|(rank, own)| {
                u32::from(own.status != Status::Gone && !own.is_nameless && fits(own.form)) * 12 / (rank + 1)
            })
            .collect();
        let index = self.state.classes.len().checked_sub(1 + self.choose(&weights)?)?;
        Some(self.instantiate(index))
    }

    pub(super) fn instantiate(&mut self, index: usize) -> Type<'a> {
        let own = self.state.classes[index];
        let arena = self.state.arena;
        let pattern = own.meaning.map_or(own.class.instance(), |meaning| {
            Type::Alias(arena.alloc(own.class.instance()), arena.alloc(meaning))
        });
        self.closed(pattern, &mut Vec::new())
    }
}
