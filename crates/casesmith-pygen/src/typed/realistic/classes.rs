//! The program's own classes: their headers, their bases and what they inherit.

use super::Builder;
use super::filling::{Filling, Goal};
use super::names::capitalized;
use super::scope::{Frame, Variable, can};
use crate::typed::library::{LIBRARY, Openness};
use crate::typed::signature::{Class, Member, Role, Signature, Versions};
use crate::typed::types::Type;
use crate::{Feature, FeatureSet};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Plain,
    Data,
    Protocol,
    Abstract,
    Exception,
    Enum,
    NamedTuple,
    TypedDict,
    Descriptor,
    /// A subclass of one of the library's classes.
    Library,
    Meta,
    NewType,
    Alias,
    /// Nothing but its idiom uses it.
    Other,
}

impl Form {
    pub(super) fn named(name: &str) -> Option<Self> {
        Some(match name {
            "plain" => Self::Plain,
            "data" => Self::Data,
            "protocol" => Self::Protocol,
            "abstract" => Self::Abstract,
            "exception" => Self::Exception,
            "enum" => Self::Enum,
            "named-tuple" => Self::NamedTuple,
            "typed-dict" => Self::TypedDict,
            "descriptor" => Self::Descriptor,
            "library" => Self::Library,
            "meta" => Self::Meta,
            "new-type" => Self::NewType,
            "other" => Self::Other,
            _ => return None,
        })
    }

    pub(super) fn features(self) -> FeatureSet {
        FeatureSet::of(match self {
            Self::Data => &[Feature::Dataclass],
            Self::Protocol => &[Feature::Protocol],
            Self::Enum => &[Feature::Enum],
            Self::NamedTuple => &[Feature::NamedTuple],
            Self::TypedDict => &[Feature::TypedDict],
            Self::Descriptor => &[Feature::Descriptor],
            _ => &[],
        })
    }

    pub(super) fn has_instances(self) -> bool {
        !matches!(self, Self::Protocol | Self::Abstract | Self::Meta | Self::Alias | Self::Other)
    }

    /// Whether a class of this form may derive from one of `parent`.
    fn extends(self, parent: Self) -> bool {
        match self {
            Self::Plain | Self::Data => {
                matches!(parent, Self::Plain | Self::Data | Self::Abstract | Self::Protocol)
            }
            Self::Abstract => matches!(parent, Self::Abstract | Self::Protocol),
            Self::Protocol | Self::TypedDict | Self::Exception => parent == self,
            _ => false,
        }
    }

    /// The key of its list of names.
    fn key(self) -> &'static str {
        match self {
            Self::Protocol => "protocol",
            Self::Enum => "enum",
            Self::Data | Self::NamedTuple | Self::TypedDict => "record",
            Self::Exception => "exception",
            Self::Descriptor => "descriptor",
            Self::Meta => "meta",
            Self::NewType | Self::Alias => "alias",
            Self::Other => "test",
            _ => "",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    /// An annotation has named it, and its definition is still to come.
    Planned,
    /// Its body is being written.
    Open,
    Defined,
    /// It is out of scope.
    Gone,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Own<'a> {
    pub(super) class: Class<'a>,
    /// The type of `self` in its methods.
    pub(super) inside: &'a Type<'a>,
    /// What an alias stands for.
    pub(super) meaning: Option<Type<'a>>,
    pub(super) form: Form,
    pub(super) status: Status,
    pub(super) module: &'a str,
    pub(super) is_local: bool,
    /// A call has made it, and stored it in an attribute.
    pub(super) is_nameless: bool,
}

impl Own<'_> {
    pub(super) fn leave_scope(&mut self) {
        if self.is_local {
            self.status = Status::Gone;
        }
    }

    pub(super) fn finish_call(&mut self) {
        self.status = if self.is_nameless { Status::Gone } else { Status::Defined };
    }
}

impl<'a> Builder<'a> {
    pub(super) fn own(&self, name: &str) -> Option<Own<'a>> {
        self.state.class_indices.get(name).map(|&index| self.state.classes[index])
    }

    /// Adds a class that is open and empty. Its `parameters` are rigid.
    pub(super) fn new_class(&mut self, form: Form, parameters: &[Type<'a>]) -> usize {
        let mut stem = self.word_for("class", form.key()).to_owned();
        if self.slips(2.0) {
            stem = stem.to_lowercase();
        } else if self.source.flip(0.15) && form != Form::Other {
            stem.insert_str(
                0,
                &if self.source.flip(0.3) { "_".to_owned() } else { capitalized(self.word("noun")) },
            );
        }
        let (name, arena, index) = (self.fresh_global(&stem), self.state.arena, self.state.classes.len());
        let general = arena.alloc_slice_fill_iter(parameters.iter().map(|&kind| self.generalised(kind, &[])));
        self.state.class_indices.insert(name, index);
        self.state.classes.push(Own {
            class: Class { name, parameters: general, bases: &[], members: &[] },
            inside: arena.alloc(Type::named(arena, name, parameters)),
            meaning: None,
            form,
            status: Status::Open,
            module: self.state.module,
            is_local: self.indent > 0,
            is_nameless: false,
        });
        index
    }

    /// A class that this module or a later one will define.
    pub(super) fn planned_class(&mut self) -> Type<'a> {
        let index = self.new_class(Form::Plain, &[]);
        let later = self.state.later_modules.clone();
        let module =
            self.source.flip(0.6).then(|| self.one_of(&later)).flatten().unwrap_or(self.state.module);
        let own = &mut self.state.classes[index];
        (own.status, own.is_local, own.module) = (Status::Planned, false, module);
        *own.inside
    }

    pub(super) fn due_class(&self) -> Option<usize> {
        self.state
            .classes
            .iter()
            .position(|own| own.status == Status::Planned && own.module == self.state.module)
    }

    /// The target of a call that makes a class.
    pub(super) fn made_class(
        &mut self,
        letter: &'a str,
        form: Form,
        filling: &mut Filling<'a>,
    ) -> (String, &'a str) {
        let index = self.new_class(form, &[]);
        let is_nameless = self.can(can::METHOD) && self.source.flip(0.6);
        let own = &mut self.state.classes[index];
        own.is_nameless = is_nameless;
        filling.bindings.push((letter, *own.inside));
        filling.class = Some(index);
        let name = own.class.name;
        (if is_nameless { format!("self.{name}") } else { name.to_owned() }, name)
    }

    pub(super) fn class_header(
        &mut self,
        letter: &'a str,
        form: Form,
        given: &[Type<'a>],
        filling: &mut Filling<'a>,
    ) -> (String, &'a str) {
        let due = self
            .due_class()
            .filter(|_| self.indent == 0 && given.is_empty() && matches!(form, Form::Plain | Form::Data));
        let mut bases: Vec<Type<'a>> =
            given.iter().map(|&base| self.closed(base, &mut filling.bindings)).collect();
        let may_be_generic = match form {
            Form::NamedTuple | Form::TypedDict => self.target.at_least(11),
            _ => matches!(form, Form::Plain | Form::Data | Form::Protocol | Form::Abstract),
        };
        let parameters =
            match bases.iter().position(|base| base.head() == "Generic").map(|index| bases.remove(index)) {
                Some(Type::Named(_, parameters)) => parameters.to_vec(),
                _ if may_be_generic && due.is_none() && self.source.flip(self.state.style.generics) => {
                    self.draw_type_parameters()
                }
                _ => Vec::new(),
            };
        let index = due.unwrap_or_else(|| self.new_class(form, &parameters));
        (self.state.classes[index].form, self.state.classes[index].status) = (form, Status::Open);
        let list = self.open_type_parameters(&parameters, self.state.style.lists_parameters);
        let listed = if list.is_empty() { &parameters[..] } else { &[] };
        if bases.is_empty() {
            self.draw_bases(form, index, &mut bases);
        }
        let keywords = self.complete_bases(form, listed, &mut bases);
        self.confuse_bases(index, &mut bases);
        let mut texts: Vec<String> = bases.iter().map(|&base| self.spell_base(base)).collect();
        texts.extend(keywords);
        let general =
            self.state.arena.alloc_slice_fill_iter(bases.iter().map(|&base| self.generalised(base, &[])));
        let own = &mut self.state.classes[index];
        own.class.bases = general;
        let name = own.class.name;
        filling.bindings.push((letter, *own.inside));
        filling.class = Some(index);
        let level = self.state.frame.level;
        self.state.frame = Frame {
            can: can::CLASS,
            level,
            indent: self.indent + 1,
            name,
            owner: Some(index),
            ..Frame::MODULE
        };
        let has_parentheses = !texts.is_empty() || self.state.style.habit("class parentheses", 20) == 19;
        (
            if has_parentheses {
                format!("class {name}{list}({})", texts.join(", "))
            } else {
                format!("class {name}{list}")
            },
            name,
        )
    }

    /// Parents that a class of `form` can have together.
    fn draw_bases(&mut self, form: Form, index: usize, bases: &mut Vec<Type<'a>>) {
        for chance in [self.state.style.inheritance, self.state.style.inheritance / 4.0] {
            let parent =
                self.source.flip(chance).then(|| self.parent(index, |parent| form.extends(parent))).flatten();
            let is_unrelated = |parent: &Type<'a>| {
                bases.iter().all(|base| {
                    !self.descends(base.head(), parent.head(), 0)
                        && !self.descends(parent.head(), base.head(), 0)
                })
            };
            bases.extend(parent.filter(|parent| self.is_usable(*parent) && is_unrelated(parent)));
        }
        let usual = match form {
            Form::Library if self.source.flip(0.4) => {
                let topic = *self.source.pick(&self.state.style.topics);
                let entry =
                    self.library_entry(topic, "").filter(|entry| entry.member.role == Role::Constructor);
                let returns = entry.map(|entry| entry.member.signature.returns);
                let is_open = |kind: &Type<'a>| {
                    LIBRARY.classes.get(kind.head()).is_some_and(|it| it.openness == Openness::Open)
                };
                Some(
                    returns
                        .filter(is_open)
                        .map_or_else(|| Err("base"), |base| Ok(self.closed(base, &mut Vec::new()))),
                )
            }
            Form::Library => Some(Err("base")),
            Form::Exception if bases.is_empty() => Some(Err("error")),
            _ => None,
        };
        bases.extend(usual.map(|base| base.unwrap_or_else(|list| self.shape(list))));
    }

    /// An earlier class whose form `fits`. The class at `index` is not its own parent.
    fn parent(&mut self, index: usize, fits: impl Fn(Form) -> bool) -> Option<Type<'a>> {
        let recent = self.state.classes.iter().enumerate().rev().take(8);
        let candidates: Vec<usize> = recent
            .filter(|&(other, own)| other != index && own.status != Status::Gone && fits(own.form))
            .map(|it| it.0)
            .collect();
        let chosen = self.choose(&[6, 2, 1, 1, 1, 1, 1, 1][..candidates.len()])?;
        Some(self.instantiate(candidates[chosen]))
    }

    /// Adds the bases that `form` and type parameters need. Returns the keyword, if there is one.
    fn complete_bases(
        &mut self,
        form: Form,
        listed: &[Type<'a>],
        bases: &mut Vec<Type<'a>>,
    ) -> Option<String> {
        let arena = self.state.arena;
        let mut keyword = None;
        match form {
            Form::Protocol => bases.push(Type::named(arena, "Protocol", listed)),
            Form::NamedTuple => bases.push(Type::Named("typing.NamedTuple", &[])),
            Form::TypedDict => {
                bases.extend(bases.is_empty().then_some(Type::Named("TypedDict", &[])));
                keyword = self.source.flip(0.2).then(|| "total=False".to_owned());
            }
            Form::Abstract if self.source.flip(0.2) => {
                keyword = Some(format!("metaclass={}", self.reference("abc.ABCMeta")));
            }
            Form::Abstract => bases.push(Type::Named("abc.ABC", &[])),
            Form::Plain
                if bases.is_empty() && listed.is_empty() && self.state.style.habit("object", 10) == 9 =>
            {
                bases.push(Type::Named("object", &[]));
            }
            Form::Plain if self.source.flip(0.3) => {
                let meta = self.own_type(|form| form == Form::Meta).filter(|&meta| self.is_usable(meta));
                keyword = meta.map(|meta| format!("metaclass={}", self.runtime_class(meta)));
            }
            _ => {}
        }
        if form != Form::Protocol && !listed.is_empty() {
            bases.push(Type::named(arena, "Generic", listed));
        }
        keyword
    }

    /// Now and then a base that a parent has already, or by mistake one that conflicts.
    fn confuse_bases(&mut self, index: usize, bases: &mut Vec<Type<'a>>) {
        if let Some((parent, bindings)) = bases.first().and_then(|&first| self.view(first))
            && self.is_awkward(8.0)
            && let Some(repeated) = self.one_of(parent.bases)
        {
            bases.retain(|base| {
                base.head() != repeated.head() && (repeated.head(), base.head()) != ("Protocol", "Generic")
            });
            bases.push(repeated.substituted(self.state.arena, &bindings));
        }
        if self.slips(10.0) {
            let extra = match self.source.below(4) {
                0 => self.one_of(bases),
                1 => Some(self.shape("base")),
                2 => self.parent(index, |_| true),
                _ => return bases.reverse(),
            };
            let place = self.source.below(bases.len() + 1);
            bases.splice(place..place, extra);
        }
    }

    fn spell_base(&mut self, base: Type<'a>) -> String {
        match base {
            Type::Named(name, arguments) if arguments.is_empty() || (name == "type") => {
                self.class_name(name, false).to_owned()
            }
            _ if self.is_usable(base) => self.spell_now(base),
            _ => self.spell_lazily(base),
        }
    }

    /// The class that is being written: by its statement, or by a call.
    pub(super) fn open_class(&self) -> Option<usize> {
        let classes = &self.state.classes;
        classes
            .iter()
            .rposition(|own| own.status == Status::Open)
            .filter(|&index| !self.can(can::CLASS) || Some(index) >= self.state.frame.owner)
    }

    pub(super) fn add_member(&mut self, name: &'a str, role: Role, signature: Signature<'a>) {
        if let Some(index) = self.state.frame.owner {
            self.add_member_to(index, name, role, signature);
        }
    }

    pub(super) fn add_member_to(
        &mut self,
        index: usize,
        name: &'a str,
        role: Role,
        signature: Signature<'a>,
    ) {
        let arena = self.state.arena;
        let signature = signature.map(arena, |kind| self.generalised(kind, &[]));
        let implied = match (name, signature.returns) {
            ("__iter__", Type::Named("Iterator", item)) => Some(Type::Named("Iterable", item)),
            ("__next__", item) => Some(Type::named(arena, "Iterator", &[item])),
            ("__enter__", entered) => Some(Type::named(arena, "ContextManager", &[entered])),
            ("__aenter__", Type::Named(_, &[_, _, entered])) => {
                Some(Type::named(arena, "AsyncContextManager", &[entered]))
            }
            ("__len__", _) => Some(Type::Named("Sized", &[])),
            _ => None,
        };
        let own = &mut self.state.classes[index];
        if !role.is_called() && own.class.members.iter().any(|member| member.name == name) {
            return;
        }
        let role = if role == Role::Method && own.form == Form::Protocol { Role::Required } else { role };
        let member = Member { name, role, signature, weight: 60, versions: Versions::ALL };
        own.class.members = arena.alloc_slice_copy(&[own.class.members, &[member]].concat());
        own.class.bases = arena.alloc_slice_copy(&[own.class.bases, implied.as_slice()].concat());
    }

    /// Whether an attribute of the current class can have this type.
    pub(super) fn suits_class(&self, kind: Type<'a>) -> bool {
        let inside = self.context()[2].1;
        !kind.any(&mut |part| match part {
            Type::Rigid(_) => !inside.any(&mut |parameter| parameter == part),
            Type::Named(name, []) => name != inside.head() && !self.is_portable(part),
            _ => false,
        })
    }

    pub(super) fn has_member(&self, name: &str) -> bool {
        self.members(self.context()[2].1).iter().any(|(member, _)| member.name == name)
    }

    /// Brings `self` and its latest attributes into scope.
    pub(super) fn declare_self(&mut self) {
        let [.., (_, inside), (_, this)] = self.context();
        self.state.variables.push(Variable { is_used: true, ..self.variable_here("self", this) });
        if self.state.frame.name == "__init__" {
            return;
        }
        let fields = self
            .members(inside)
            .into_iter()
            .filter(|(member, owner)| member.role == Role::Field && self.own(owner.head()).is_some());
        for field in fields.take(6).collect::<Vec<_>>() {
            let kind = self.closed(self.signature_on(this, field).returns, &mut Vec::new());
            self.declare(self.keep(&format!("self.{}", field.0.name)), kind);
        }
    }

    /// The members of the current class's bases, as it sees them.
    pub(super) fn inherited(&self) -> Vec<Member<'a>> {
        let [.., (_, inside), (_, this)] = self.context();
        let Some((class, bindings)) = self.view(inside) else { return Vec::new() };
        let members =
            class.bases.iter().flat_map(|base| self.members(base.substituted(self.state.arena, &bindings)));
        members.map(|member| Member { signature: self.signature_on(this, member), ..*member.0 }).collect()
    }

    /// A method that the current class could override.
    pub(super) fn inherited_method(&mut self) -> Option<Member<'a>> {
        let mut methods = self.inherited();
        methods.retain(|it| {
            matches!(it.role, Role::Method | Role::Required) && !self.state.names.is_taken(it.name)
        });
        self.one_of(&methods)
    }

    /// Defines the fields and methods that the bases leave to their subclasses.
    pub(super) fn implement(&mut self) {
        let inside = self.context()[2].1;
        let is_plain = self.own(inside.head()).is_some_and(|own| own.form == Form::Plain);
        for field in self.members(inside) {
            if is_plain
                && field.0.role == Role::Field
                && self.own(field.1.head()).is_some_and(|own| own.form == Form::Protocol)
            {
                let kind = self.closed(self.signature_on(inside, field).returns, &mut Vec::new());
                let value =
                    self.inline(|builder| builder.hinted(field.0.name, |builder| builder.literal(kind)));
                self.assign(field.0.name, kind, &value);
                self.add_member(field.0.name, Role::Field, Signature::giving(kind));
            }
        }
        for method in self.inherited().into_iter().filter(|method| method.role == Role::Required).take(6) {
            if !self.state.names.is_taken(method.name) && !self.slips(5.0) {
                self.state.overriding = Some(method);
                self.statement_from("override", Goal::Free);
            }
        }
    }
}
