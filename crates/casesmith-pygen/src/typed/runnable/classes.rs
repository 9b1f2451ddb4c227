//! Classes with fields, inheritance and special methods, and the use of their instances.

use super::builder::{Access, Builder};
use super::functions::Function;
use super::signatures::Passing;
use super::types::Type;
use crate::Feature;
use crate::precedence::{Infix, Precedence};
use crate::typed::code::Code;

/// How a method is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Call,
    Property,
    /// `item + 1`
    Operator(&'static str),
    /// A special method, by a template in which `$` is the instance.
    Special(&'static str, Precedence),
}

/// The name, whether it takes an `int`, the type that it must return, and the syntax.
const SPECIAL_METHODS: &[(&str, bool, Option<Type>, Syntax)] = &[
    ("__add__", true, None, Syntax::Operator("+")),
    ("__matmul__", true, None, Syntax::Operator("@")),
    ("__matmul__", true, Some(Type::Int), Syntax::Operator("@")),
    ("__lshift__", true, None, Syntax::Operator("<<")),
    ("__lt__", true, Some(Type::Bool), Syntax::Operator("<")),
    ("__rsub__", true, None, Syntax::Special("`int` - $", Precedence::Sum)),
    ("__neg__", false, None, Syntax::Special("-$", Precedence::Unary)),
    ("__getitem__", true, None, Syntax::Special("$[`int`]", Precedence::Primary)),
    ("__call__", true, None, Syntax::Special("$(`int`)", Precedence::Primary)),
    ("__contains__", true, Some(Type::Bool), Syntax::Special("`int` in $", Precedence::Comparison)),
    ("__int__", false, Some(Type::Int), Syntax::Special("int($)", Precedence::Primary)),
    ("__str__", false, Some(Type::Str), Syntax::Special("str($)", Precedence::Primary)),
];

#[derive(Debug, Clone)]
struct Method {
    /// Its cost covers every override, so a call may reach any of them.
    function: Function,
    syntax: Syntax,
    /// The cost of the version that this class has.
    own_cost: u64,
}

#[derive(Debug, Clone)]
pub(super) struct Class {
    pub(super) name: String,
    /// The indices of the class and of all its bases. The root comes first.
    pub(super) lineage: Vec<usize>,
    /// Every class of a hierarchy has the same fields and the same constructor.
    pub(super) fields: Vec<(String, Type)>,
    methods: Vec<Method>,
}

impl Builder<'_> {
    /// Defines a class, and makes an instance of it.
    pub(super) fn class(&mut self) -> Option<()> {
        let index = self.state.classes.len();
        let name = self.fresh("Shape");
        self.state.open_class = Some(index);
        if index > 0 && self.source.flip(0.55) {
            let parent = index - 1 - self.source.below(index.min(3));
            self.derived_class(name, parent);
        } else {
            self.root_class(name);
        }
        self.state.open_class = None;
        let instance = self.construct_exactly(index, Self::value);
        let declared = *self.source.pick(&self.state.classes[index].lineage);
        let variable = self.declare_as(Type::Object(declared), &instance.text, Access::Assignable);
        for method in self.state.classes[declared].methods.clone() {
            if self.affords(method.function.cost + super::statements::PRINT_COST) {
                let instance = Code::primary(&variable, 0);
                let call = self.element("first call", |builder| builder.invoke(&instance, &method));
                self.print(&method.function.name, &call, method.function.returns);
            }
        }
        Some(())
    }

    fn root_class(&mut self, name: String) {
        let index = self.state.classes.len();
        let fields: Vec<(String, Type)> = (0..self.source.between(1, 3))
            .map(|_| {
                let kind =
                    self.any_type(|kind| kind.is_scalar() || matches!(kind, Type::List(_) | Type::Pair(_)));
                (self.fresh(kind.stem()), kind)
            })
            .collect();
        let is_dataclass = self.maybe(Feature::Decorator, 0.25);
        if is_dataclass {
            self.line("@dataclasses.dataclass");
        }
        let header = format!("class {name}{}", self.source.pick(&["", "(object)"]));
        self.state.classes.push(Class {
            name,
            lineage: vec![index],
            fields: fields.clone(),
            methods: Vec::new(),
        });
        self.suite(&header, |builder| {
            builder.docstring();
            if is_dataclass {
                for (field, kind) in &fields {
                    builder.line(&format!("{field}: {}", builder.annotation(*kind)));
                }
            } else {
                builder.plain_members(&fields);
            }
            while builder.state.classes[index].methods.len() < 4
                && builder.another("method", 0.75, |builder| builder.new_method(index))
            {}
        });
    }

    /// What `dataclass` would have written.
    fn plain_members(&mut self, fields: &[(String, Type)]) {
        let list = |item: &dyn Fn(&str, Type) -> String| {
            fields.iter().map(|(name, kind)| item(name, *kind)).collect::<Vec<_>>().join(", ")
        };
        if self.source.flip(0.3) {
            self.line(&format!("__slots__ = ({},)", list(&|name, _| format!("'{name}'"))));
        }
        if self.has(Feature::ClassPattern) {
            self.line(&format!("__match_args__ = ({},)", list(&|name, _| format!("'{name}'"))));
        }
        let parameters = list(&|name, kind| format!("{name}: {}", self.annotation(kind)));
        self.suite(&format!("def __init__(self, {parameters}) -> None"), |builder| {
            for (name, _) in fields {
                builder.line(&format!("self.{name} = {name}"));
            }
        });
        let values = list(&|name, _| format!("self.{name}"));
        self.suite("def __repr__(self) -> str", |builder| {
            builder.line(&format!("return type(self).__name__ + repr([{values}])"));
        });
    }

    fn derived_class(&mut self, name: String, parent: usize) {
        let index = self.state.classes.len();
        let mut class = Class { name, ..self.state.classes[parent].clone() };
        let is_sibling = |other: &usize| {
            let lineage = &self.state.classes[*other].lineage;
            *other != parent
                && class.lineage.len() == 2
                && lineage.len() == 2
                && lineage[0] == class.lineage[0]
        };
        let sibling = (0..index).rev().take(4).find(is_sibling).filter(|_| self.source.flip(0.7));
        let bases = [Some(parent), sibling].into_iter().flatten();
        let bases: Vec<&str> = bases.map(|base| self.state.classes[base].name.as_str()).collect();
        let header = format!("class {}({})", class.name, bases.join(", "));
        class.lineage.extend(sibling.into_iter().chain([index]));
        self.state.classes.push(class);
        // A diamond overrides nothing: `super()` in its first base already leads to its second.
        let overridable = if sibling.is_some() { 0 } else { self.state.classes[index].methods.len() };
        self.suite(&header, |builder| {
            for method in 0..overridable {
                builder.element("override", |builder| {
                    if builder.source.flip(0.6) {
                        builder.override_method(index, method);
                    }
                });
            }
        });
    }

    fn new_method(&mut self, class: usize) {
        let returns = self.any_type(|kind| kind != Type::Callable);
        let &(special, takes_int, fixed, special_syntax) = self.source.pick(SPECIAL_METHODS);
        let is_new = self.state.classes[class].methods.iter().all(|method| method.function.name != special);
        let (mut function, syntax) = if is_new && self.source.flip(0.5) {
            let parameters =
                takes_int.then(|| self.parameter(Type::Int, Passing::Either)).into_iter().collect();
            let returns = fixed.unwrap_or(if returns.is_scalar() { returns } else { Type::Int });
            (Function::new(special.to_owned(), parameters, returns), special_syntax)
        } else if self.maybe(Feature::Decorator, 0.25) {
            self.line("@property");
            (Function::new(self.fresh("aspect"), Vec::new(), returns), Syntax::Property)
        } else {
            (Function::new(self.fresh("method"), self.parameters(), returns), Syntax::Call)
        };
        let budget = *self.source.pick(&[40, 200, 1500]);
        self.define(&mut function, Some(class), budget, |_, _| {});
        let own_cost = function.cost;
        function.cost = own_cost * 2 + 20;
        self.state.classes[class].methods.push(Method { function, syntax, own_cost });
    }

    fn override_method(&mut self, class: usize, index: usize) {
        let Method { mut function, syntax, own_cost } = self.state.classes[class].methods[index].clone();
        if syntax == Syntax::Property {
            self.line("@property");
        }
        let budget = function.cost;
        self.define(&mut function, Some(class), budget, |builder, function| {
            if builder.affords(own_cost) && builder.source.flip(0.7) {
                builder.spend(own_cost);
                let name = &builder.state.classes[class].name;
                let base =
                    if builder.source.flip(0.3) { format!("super({name}, self)") } else { "super()".into() };
                let call = match syntax {
                    Syntax::Property => format!("{base}.{}", function.name),
                    _ => format!("{base}.{}({})", function.name, builder.arguments(&function.parameters)),
                };
                builder.declare_as(function.returns, &call, Access::ReadOnly);
            }
        });
        self.state.classes[class].methods[index].own_cost = function.cost;
    }

    /// `class`, or one of its latest subclasses.
    pub(super) fn subclass(&mut self, class: usize) -> usize {
        let derived = (class + 1..self.state.classes.len()).rev().take(8);
        let derived = derived.filter(|&other| self.state.classes[other].lineage.contains(&class));
        let classes: Vec<usize> = [class].into_iter().chain(derived).collect();
        *self.source.pick(&classes)
    }

    /// A new instance of `class` or of a subclass, whose fields `argument` writes.
    pub(super) fn construct(&mut self, class: usize, argument: fn(&mut Self, Type) -> Code) -> Code {
        let class = self.subclass(class);
        self.construct_exactly(class, argument)
    }

    fn construct_exactly(&mut self, class: usize, argument: fn(&mut Self, Type) -> Code) -> Code {
        self.spend(10);
        let Class { name, fields, .. } = self.state.classes[class].clone();
        let arguments: Vec<String> = fields.iter().map(|field| argument(self, field.1).text).collect();
        Code::primary(format!("{name}({})", arguments.join(", ")), 0)
    }

    /// A field, or the result of a method, that gives `kind`.
    pub(super) fn member(&mut self, kind: Type) -> Option<Code> {
        let mut members = Vec::new();
        for (index, class) in self.state.classes.iter().enumerate().rev().take(4) {
            let fields = class.fields.iter().filter(|field| field.1 == kind);
            members.extend(fields.map(|field| (index, Err(field.0.clone()))));
            let usable =
                |method: &&Method| method.function.returns == kind && self.can_call(&method.function);
            members.extend(class.methods.iter().filter(usable).map(|method| (index, Ok(method.clone()))));
        }
        let (class, member) = self.one_of(&members)?;
        // The method is paid for first, so that the instance cannot use up what it needs.
        let receiver = |builder: &mut Self| builder.value(Type::Object(class));
        Some(match member {
            Err(field) => Code::primary(format!("{}.{field}", receiver(self).receiver()), kind.limit()),
            Ok(method) => {
                self.spend(method.function.cost);
                let instance = receiver(self);
                self.paid_call(&instance, &method)
            }
        })
    }

    fn invoke(&mut self, instance: &Code, method: &Method) -> Code {
        self.spend(method.function.cost);
        self.paid_call(instance, method)
    }

    fn paid_call(&mut self, instance: &Code, method: &Method) -> Code {
        let (instance, Function { name, parameters, returns, .. }) = (instance.receiver(), &method.function);
        let size = returns.limit();
        match method.syntax {
            Syntax::Call => Code::primary(format!("{instance}.{name}({})", self.arguments(parameters)), size),
            Syntax::Property => Code::primary(format!("{instance}.{name}"), size),
            Syntax::Operator(symbol) => {
                let precedence = Infix::of(symbol).map_or(Precedence::Comparison, |infix| infix.own);
                Code::new(instance + &self.fill(&format!(" {symbol} `int`")).text, precedence, size)
            }
            // No literal holds a `$`.
            Syntax::Special(template, precedence) => {
                Code::new(self.fill(template).text.replace('$', &instance), precedence, size)
            }
        }
    }

    /// `item.field = value`
    pub(super) fn set_field(&mut self) -> Option<()> {
        let variable = self.variable(|_, variable| matches!(variable.kind, Type::Object(_)))?;
        let Type::Object(class) = variable.kind else { return None };
        let (field, kind) = self.source.pick(&self.state.classes[class].fields).clone();
        let value = self.value(kind);
        self.line(&format!("{}.{field} = {}", variable.name, value.text));
        Some(())
    }
}
