//! What is known at one place of a program: what is in scope, and what may be written there.

use bumpalo::Bump;
use rustc_hash::FxHashMap;

use super::Builder;
use super::classes::Own;
use super::generics::TypeVariable;
use super::imports::Imports;
use super::names::Names;
use super::style::Style;
use crate::typed::signature::{Member, Signature};
use crate::typed::types::Type;

/// How many of the latest variables can be referred to. It keeps the work linear.
const REACH: usize = 24;

/// The bits of a set of permissions.
pub(super) mod can {
    /// Directly in a module.
    pub const MODULE: u32 = 1;
    pub const CLASS: u32 = 1 << 1;
    pub const FUNCTION: u32 = 1 << 2;
    /// `self` is there.
    pub const METHOD: u32 = 1 << 3;
    pub const RETURN: u32 = 1 << 4;
    /// The function returns a value, or it does not.
    pub const VALUE: u32 = 1 << 5;
    pub const VOID: u32 = 1 << 6;
    pub const LOOP: u32 = 1 << 7;
    pub const AWAIT: u32 = 1 << 8;
    /// The function is meant to be a generator.
    pub const GENERATOR: u32 = 1 << 9;
    /// A `yield` would compile.
    pub const YIELD: u32 = 1 << 10;
    /// The function is not `async`.
    pub const SYNC: u32 = 1 << 11;
    pub const WALRUS: u32 = 1 << 12;
    pub const HANDLER: u32 = 1 << 13;
    /// There is room for another block, or for another definition.
    pub const NEST: u32 = 1 << 14;
    pub const DEFINE: u32 = 1 << 15;
    /// This idiom may be wrong, or awkward.
    pub const MISTAKE: u32 = 1 << 16;
    pub const AWKWARD: u32 = 1 << 17;
    /// The value is for something whose type is declared, so it need not show its own.
    pub const DECLARED: u32 = 1 << 18;
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Variable<'a> {
    /// A name, or an attribute such as `self.size`.
    pub(super) name: &'a str,
    pub(super) kind: Type<'a>,
    /// For what `def` has bound.
    pub(super) signature: Option<Signature<'a>>,
    /// How many functions enclose its declaration.
    pub(super) level: u32,
    pub(super) module: &'a str,
    pub(super) is_decorator: bool,
    /// It is assigned further down, so only functions can use it.
    pub(super) is_late: bool,
    pub(super) is_used: bool,
}

/// Whether `name` is one word, and no attribute or item.
pub(super) fn is_plain(name: &str) -> bool {
    !name.contains(['.', '['])
}

/// The context in the body of one function, class or module.
#[derive(Debug, Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) can: u32,
    pub(super) level: u32,
    /// The indent of the body.
    pub(super) indent: usize,
    pub(super) name: &'a str,
    pub(super) signature: Signature<'a>,
    pub(super) returns: Type<'a>,
    pub(super) yields: Type<'a>,
    /// The index of the class that this is the body of, or a method of.
    pub(super) owner: Option<usize>,
    /// The outer variables that are declared `global` or `nonlocal`.
    pub(super) shared: &'a [&'a str],
}

impl Frame<'_> {
    pub(super) const MODULE: Frame<'static> = Frame {
        can: can::MODULE | can::WALRUS,
        level: 0,
        indent: 0,
        name: "",
        signature: Signature::giving(Type::None),
        returns: Type::None,
        yields: Type::None,
        owner: None,
        shared: &[],
    };
}

pub(super) struct State<'a> {
    pub(super) arena: &'a Bump,
    pub(super) style: Style,
    pub(super) frame: Frame<'a>,
    pub(super) variables: Vec<Variable<'a>>,
    /// Those that no block's end forgets: other modules' variables, and those defined out of turn.
    pub(super) globals: Vec<Variable<'a>>,
    /// The variables that functions have used and the module has yet to assign.
    pub(super) late: Vec<Variable<'a>>,
    pub(super) classes: Vec<Own<'a>>,
    pub(super) class_indices: FxHashMap<&'a str, usize>,
    pub(super) type_variables: Vec<TypeVariable<'a>>,
    /// The type variables in scope, and whether each stands in a list of type parameters.
    pub(super) rigid: Vec<(&'a str, bool)>,
    pub(super) names: Names<'a>,
    pub(super) imports: Imports<'a>,
    /// The dotted name of the module that is being written, and of those that are still to come.
    pub(super) module: &'a str,
    pub(super) later_modules: Vec<&'a str>,
    /// Where the text of the module's current statement starts.
    pub(super) anchor: usize,
    pub(super) lines: usize,
    /// The variable that the current line has used last.
    pub(super) latest: &'a str,
    /// A comment for the end of the next line.
    pub(super) remark: Option<String>,
    /// The name of what the current expression is for.
    pub(super) hint: &'a str,
    /// The library's module whose function is being called.
    pub(super) callee_module: &'static str,
    pub(super) type_depth: u32,
    /// The classes whose arguments are being written. One may need an instance of itself.
    pub(super) constructing: Vec<&'a str>,
    /// The inherited method that the next `override` hole has to define.
    pub(super) overriding: Option<Member<'a>>,
}

impl<'a> State<'a> {
    pub(super) fn new(arena: &'a Bump, style: Style) -> Self {
        Self {
            arena,
            style,
            frame: Frame::MODULE,
            variables: Vec::new(),
            globals: Vec::new(),
            late: Vec::new(),
            classes: Vec::new(),
            class_indices: FxHashMap::default(),
            type_variables: Vec::new(),
            rigid: Vec::new(),
            names: Names::default(),
            imports: Imports::default(),
            module: "",
            later_modules: Vec::new(),
            anchor: 0,
            lines: 0,
            latest: "",
            remark: None,
            hint: "",
            callee_module: "",
            type_depth: 0,
            constructing: Vec::new(),
            overriding: None,
        }
    }
}

/// What to go back to at the end of a block.
pub(super) struct Mark<'a> {
    frame: Frame<'a>,
    variables: usize,
    classes: usize,
    rigid: usize,
    names: usize,
}

impl<'a> Builder<'a> {
    pub(super) fn can(&self, bits: u32) -> bool {
        self.state.frame.can & bits == bits
    }

    pub(super) fn keep(&self, text: &str) -> &'a str {
        self.state.arena.alloc_str(text)
    }

    pub(super) fn mark(&self) -> Mark<'a> {
        let State { frame, variables, classes, rigid, names, .. } = &self.state;
        Mark {
            frame: *frame,
            variables: variables.len(),
            classes: classes.len(),
            rigid: rigid.len(),
            names: names.count(),
        }
    }

    pub(super) fn restore(&mut self, mark: &Mark<'a>) {
        // A name stays taken to the end of its function or class, where it must keep its type.
        if (self.state.frame.level, self.state.frame.indent) != (mark.frame.level, mark.frame.indent) {
            self.state.names.release(mark.names);
        }
        self.state.frame = mark.frame;
        self.state.variables.truncate(mark.variables);
        self.state.rigid.truncate(mark.rigid);
        self.state.classes[mark.classes..].iter_mut().for_each(Own::leave_scope);
    }

    /// Writes the inside of a lambda, a comprehension or a default value.
    pub(super) fn inline<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, names) = (self.mark(), self.state.names.count());
        self.state.frame.can &= !(can::WALRUS | can::YIELD | can::AWAIT);
        let result = write(self);
        self.restore(&mark);
        self.state.names.release(names);
        result
    }

    pub(super) fn variable_here(&self, name: &'a str, kind: Type<'a>) -> Variable<'a> {
        let State { frame, module, .. } = self.state;
        Variable {
            name,
            kind,
            signature: None,
            level: frame.level,
            module,
            is_decorator: false,
            is_late: false,
            is_used: false,
        }
    }

    pub(super) fn declare(&mut self, name: &'a str, kind: Type<'a>) {
        self.state.variables.push(self.variable_here(name, kind));
    }

    /// One of the variables in scope that `fits`, by the name that it has here. The latest is the simplest,
    /// and one that nothing has used yet the likeliest.
    pub(super) fn variable(&mut self, fits: impl Fn(&Self, &Variable<'a>) -> bool) -> Option<Variable<'a>> {
        let State { variables, globals, .. } = &self.state;
        let near = variables.len().min(REACH);
        let candidates = variables.iter().rev().take(near).chain(globals.iter().rev().take(REACH / 2));
        let mut weights = [0; REACH + REACH / 2];
        for ((rank, variable), weight) in (0..).zip(candidates).zip(&mut weights) {
            // Nobody writes `a = a` or `a < a`.
            let is_repeat = variable.name == self.state.latest && variable.signature.is_none();
            if (!variable.is_late || self.can(can::FUNCTION)) && !is_repeat && fits(self, variable) {
                *weight = (2 + 60 / (rank + 3)) * if variable.is_used { 1 } else { 5 };
            }
        }
        let rank = self.choose(&weights)?;
        let (list, rank) = if rank < near {
            (&mut self.state.variables, rank)
        } else {
            (&mut self.state.globals, rank - near)
        };
        let variable = list.iter_mut().nth_back(rank)?;
        variable.is_used = true;
        let variable = *variable;
        self.state.latest = variable.name;
        Some(Variable { name: self.own_name(variable.module, variable.name), ..variable })
    }

    pub(super) fn can_assign(&self, variable: &Variable<'a>) -> bool {
        let frame = &self.state.frame;
        let is_ours =
            variable.level == frame.level && variable.module == self.state.module && !variable.is_late;
        variable.signature.is_none()
            && !matches!(variable.name, "self" | "cls")
            && (is_ours || !is_plain(variable.name) || frame.shared.contains(&variable.name))
    }

    pub(super) fn line(&mut self, line: &str) {
        self.write_line(line);
        if let Some(remark) = self.state.remark.take() {
            self.text.pop();
            self.text.extend([super::finish::REMARK, &remark, "\n"]);
        }
        (self.state.lines, self.state.latest) = (self.state.lines + 1, "");
        self.nodes += 1;
    }

    /// Puts lines before the module's current statement.
    pub(super) fn hoist(&mut self, lines: &str) {
        self.text.insert_str(self.state.anchor, lines);
        self.state.anchor += lines.len();
        self.nodes += 4;
    }
}
