//! The holes that stand for the library: objects of its classes, uses of their members, and arguments.

use super::rules::RULES;
use super::surface::{Holder, Member, Role, STANDARD, Usage};
use super::{Builder, Topic, Variable};
use crate::typed::library::LIBRARY;
use crate::typed::signature::{self, Parameter, Passing, Signature};
use crate::typed::types::Type;

const WRONG_ARGUMENT: f64 = 0.1;
const OPTIONAL_ARGUMENT: f64 = 0.55;
/// Names of the members that are likeliest to free or move what an object holds.
const DESTRUCTIVE: [&str; 14] = [
    "clear",
    "close",
    "release",
    "detach",
    "resize",
    "truncate",
    "reset",
    "pop",
    "popitem",
    "flush",
    "__init__",
    "__setstate__",
    "__next__",
    "__exit__",
];
/// Parts of the names of what takes time by the size of a number.
const COSTLY: [&str; 7] = ["pow", "shift", "round", "factorial", "comb", "perm", "range"];
/// The classes whose methods the interpreter has fast paths for.
const EVERYDAY: [&str; 10] =
    ["list", "dict", "str", "set", "bytearray", "tuple", "int", "bytes", "float", "collections.deque"];
/// The classes that threads may share.
const SHARED: [&str; 10] = [
    "list",
    "dict",
    "set",
    "bytearray",
    "collections.deque",
    "collections.OrderedDict",
    "collections.defaultdict",
    "array.array",
    "io.BytesIO",
    "io.StringIO",
];

impl<'a> Builder<'a> {
    pub(super) fn special(&mut self, name: &str) -> String {
        let Topic { holder, receiver, member, item, .. } = self.state.topic.clone();
        match name {
            "self" => receiver,
            "class" if holder.role == Role::Class => holder.name.clone(),
            "class" => format!("type({receiver})"),
            "made" => self.made(holder),
            "parts" => parts_of(&self.made(holder), &holder.name).to_owned(),
            "use" => self.use_of_a_member(|_| true),
            "harm" => self.harm(),
            "member" => self.draw_member(|member| member.usage != Usage::Attribute),
            "method" => self.draw_member(|member| member.usage != Usage::Attribute && !is_special(member)),
            "attribute" => member.map_or("__doc__", |member| &member.name).to_owned(),
            "arguments" => member.map(|member| self.arguments(holder, member)).unwrap_or_default(),
            "function" => {
                let name = self.draw_member(|_| true);
                let module =
                    if holder.name == "builtins" { String::new() } else { format!("{}.", holder.name) };
                format!("{module}{name}({})", self.special("arguments"))
            }
            "item" => self.value(item),
            "variable" => {
                let is_finite =
                    |variable: &&Variable| !self.class(&variable.class).is_some_and(Holder::is_endless);
                let names: Vec<_> =
                    self.state.scene.iter().filter(is_finite).map(|one| one.name.clone()).collect();
                self.one_of(&names).unwrap_or_else(|| "None".into())
            }
            // The rest write nothing, and set the scene or the topic of the rest of the scenario.
            "victim" => {
                self.state.scene.push(Variable { name: receiver, class: holder.name.clone() });
                String::new()
            }
            "tame" => {
                self.state.topic.is_tame = true;
                String::new()
            }
            "shared" | "everyday" => {
                let class = *self.source.pick(if name == "shared" { &SHARED } else { &EVERYDAY });
                self.state.topic = Topic::of(STANDARD.class(class).unwrap_or(holder));
                String::new()
            }
            _ => unreachable!("the tests check that `${name}` has a rule"),
        }
    }

    fn class(&self, name: &str) -> Option<&'a Holder> {
        self.state.surface.class(name).or_else(|| STANDARD.class(name))
    }

    fn about(&mut self, topic: Topic<'a>, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = std::mem::replace(&mut self.state.topic, topic);
        let text = write(self);
        self.state.topic = outer;
        text
    }

    /// An object of a class, from its recipe or else from its constructor.
    fn made(&mut self, holder: &'a Holder) -> String {
        let has_recipe = RULES.contains_key(holder.name.as_str());
        let constructor = holder.member("__init__").or_else(|| holder.member("__new__"));
        let is_free = holder.role == Role::Class && !self.state.topic.is_tame && self.depth < 8;
        match constructor.filter(|_| !has_recipe || (is_free && self.source.flip(0.1))) {
            Some(constructor) => format!("{}({})", holder.name, self.arguments(holder, constructor)),
            None if has_recipe => self.expand(&holder.name),
            None => self.expand("made_somehow"),
        }
    }

    /// Makes one that fits the member of the topic, and gives its name. If none fits, the first will do.
    fn draw_member(&mut self, fits: impl Fn(&Member) -> bool) -> String {
        let holder = self.state.topic.holder;
        let is_offered = |member: &&Member| {
            let never_ends =
                holder.is_endless() && ["__contains__", "index", "count"].contains(&&*member.name);
            member.versions.contains(self.target) && fits(member) && !never_ends
        };
        let offered: Vec<&Member> = holder.members.iter().filter(is_offered).collect();
        // What takes arguments can call back.
        let weight = |member: &&Member| match &member.usage {
            Usage::Attribute => 2,
            Usage::Call(parameters) if parameters.is_empty() => 3,
            _ if member.name.starts_with("__r") || member.name == "__new__" => 2,
            _ => 6,
        };
        let drawn = self.choose(&offered.iter().map(weight).collect::<Vec<_>>());
        let member = drawn.map_or(&holder.members[0], |place| offered[place]);
        self.state.topic.member = Some(member);
        member.name.clone()
    }

    /// A statement that uses a member of the topic's receiver.
    fn use_of_a_member(&mut self, fits: impl Fn(&Member) -> bool) -> String {
        self.about(self.state.topic.clone(), |builder| {
            let name = builder.draw_member(fits);
            let topic = &mut builder.state.topic;
            topic.is_tame |= is_costly(&name);
            if topic.member.is_some_and(|member| member.usage == Usage::Attribute) {
                builder.expand("use_of_an_attribute")
            } else if RULES.contains_key(name.as_str()) && name.starts_with("__") {
                builder.expand(&name)
            } else {
                builder.expand("use_of_a_method")
            }
        })
    }

    /// A statement that changes one of the scenario's variables, the newer the likelier.
    fn harm(&mut self) -> String {
        let weight = |(variable, age): (&Variable, u32)| match variable.class.as_str() {
            _ if variable.name == "victim" => 16,
            "type" => 1,
            _ => 24 / (2 + age),
        };
        let weights: Vec<u32> = self.state.scene.iter().rev().zip(0..).map(weight).collect();
        let Some(place) = self.choose(&weights) else { return "pass".into() };
        let Variable { name, class } = self.state.scene[weights.len() - 1 - place].clone();
        let Some(holder) = self.class(&class) else { return format!("{name}.clear()") };
        let is_tame = self.state.topic.is_tame || holder.is_costly();
        // What the harm needs would be in the scene for nothing.
        self.state.nesting += 1;
        let text = self.about(Topic { receiver: name, is_tame, ..Topic::of(holder) }, |builder| {
            let own = format!("harm_to.{class}");
            let is_destructive = |member: &Member| DESTRUCTIVE.contains(&member.name.as_str());
            if RULES.contains_key(own.as_str()) && (class == "type" || !builder.source.flip(0.2)) {
                builder.expand(&own)
            } else if holder.members.iter().any(is_destructive) && !builder.source.flip(0.35) {
                builder.use_of_a_member(is_destructive)
            } else {
                builder.use_of_a_member(|_| true)
            }
        });
        self.state.nesting -= 1;
        text
    }

    fn arguments(&mut self, holder: &'a Holder, member: &'a Member) -> String {
        let is_tame = self.state.topic.is_tame || is_costly(&member.name);
        self.about(Topic { is_tame, ..self.state.topic.clone() }, |builder| {
            let own = format!("{}.{}()", holder.name, member.name);
            if RULES.contains_key(own.as_str()) {
                return builder.expand(&own);
            }
            let (mut written, mut has_gap) = (Vec::new(), false);
            for parameter in builder.parameters(holder, member) {
                let count = match parameter.passing {
                    Passing::Star => builder.source.weighted(&[1, 3, 3, 1]),
                    Passing::DoubleStar => 0,
                    Passing::Positional if has_gap => 0,
                    _ => usize::from(!parameter.is_optional || builder.source.flip(OPTIONAL_ARGUMENT)),
                };
                has_gap |= count == 0;
                for _ in 0..count {
                    let value = builder.element("argument", |builder| builder.argument(holder, &parameter));
                    match parameter.passing {
                        Passing::Keyword => written.push(format!("{}={value}", parameter.name)),
                        Passing::Either if has_gap => written.push(format!("{}={value}", parameter.name)),
                        Passing::Star if has_gap => {}
                        _ => written.push(value),
                    }
                }
            }
            written.join(", ")
        })
    }

    /// From typeshed if it knows the member, else from what the member told of itself, else a guess.
    fn parameters(&mut self, holder: &Holder, member: &'a Member) -> Vec<Parameter<'a>> {
        let name = if member.name == "__new__" { "__init__" } else { &member.name };
        // Typeshed lists what `_struct` has under `struct`.
        let public = holder.name.trim_start_matches('_');
        let known = match holder.role {
            Role::Module => LIBRARY.members_of(public).filter(|known| known.name == name).collect(),
            Role::Class | Role::Hidden => inherited(public, name),
        };
        let is_current =
            |known: &&signature::Member| known.role.is_called() && known.versions.contains(self.target);
        let overloads: Vec<Signature> =
            known.iter().filter(is_current).map(|known| known.signature).collect();
        if let Some(signature) = self.one_of(&overloads) {
            return signature.parameters.to_vec();
        }
        let told = |word: &'a String| Parameter {
            name: word.trim_matches(['*', '=']),
            kind: Type::Ellipsis,
            passing: if word.starts_with('*') { Passing::Keyword } else { Passing::Positional },
            is_optional: word.ends_with('='),
        };
        match &member.usage {
            Usage::Call(words) => words.iter().map(told).collect(),
            _ => {
                vec![Parameter { name: "", kind: Type::Ellipsis, passing: Passing::Star, is_optional: true }]
            }
        }
    }

    fn argument(&mut self, holder: &Holder, parameter: &Parameter<'a>) -> String {
        if self.source.flip(WRONG_ARGUMENT) {
            return self.expand("any");
        }
        let by_name = [
            format!("{}({})", holder.module().trim_start_matches('_'), parameter.name),
            format!("({})", parameter.name),
        ];
        let suits = |rule: &&String| RULES.contains_key(rule.as_str());
        match by_name.iter().find(suits).filter(|_| !self.source.flip(0.15)) {
            Some(rule) => self.expand(rule),
            None => self.value(parameter.kind),
        }
    }

    fn value(&mut self, kind: Type<'a>) -> String {
        let kind = *self.source.pick(kind.meaning().members());
        let (class, item) = match kind.meaning() {
            Type::None => return "None".into(),
            Type::Literal(text) => return text.into(),
            Type::Ellipsis => return self.expand("any"),
            Type::Callable(..) => return self.expand("callable"),
            Type::Named(class, arguments) => (class, arguments.first().copied().unwrap_or(Type::Any)),
            _ => return self.expand("element"),
        };
        self.about(Topic { item, ..self.state.topic.clone() }, |builder| {
            let own = format!("given.{class}");
            match builder.class(class).filter(|holder| !holder.is_endless()) {
                _ if RULES.contains_key(own.as_str()) => builder.expand(&own),
                Some(holder) if builder.may_define() && RULES.contains_key(class) => builder.held(holder),
                _ => builder.expand("element"),
            }
        })
    }

    /// The name of a new variable that holds an object of the class.
    fn held(&mut self, holder: &'a Holder) -> String {
        self.state.nesting += 1;
        let value = self.about(Topic { holder, ..self.state.topic.clone() }, |builder| builder.made(holder));
        self.state.nesting -= 1;
        let name = self.fresh("other");
        self.state.preamble.extend([&name, " = ", &value, "\n"]);
        self.state.scene.push(Variable { name: name.clone(), class: holder.name.clone() });
        name
    }
}

/// The overloads in typeshed's class, or in the first of its bases that has any.
fn inherited(class: &str, name: &str) -> Vec<signature::Member<'static>> {
    let Some(known) = LIBRARY.classes.get(class) else { return Vec::new() };
    let own: Vec<_> = known.class.members.iter().filter(|member| member.name == name).copied().collect();
    let of_bases = known.class.bases.iter().map(|base| inherited(base.head(), name));
    std::iter::once(own).chain(of_bases).find(|found| !found.is_empty()).unwrap_or_default()
}

fn is_special(member: &Member) -> bool {
    member.name.starts_with("__")
}

fn is_costly(name: &str) -> bool {
    COSTLY.iter().any(|part| name.contains(part))
}

/// The arguments, if `made` is one call of `class`. Any other object is itself what a subclass is given.
fn parts_of<'t>(made: &'t str, class: &str) -> &'t str {
    let inside = made.strip_prefix(class).and_then(|rest| rest.strip_prefix('(')?.strip_suffix(')'));
    let closes_early = |inside: &&str| {
        let mut depth = 0;
        inside.bytes().any(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth < 0
        })
    };
    inside.filter(|inside| !closes_early(inside)).unwrap_or(made)
}
