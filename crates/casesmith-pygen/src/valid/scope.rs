//! What each module, class and function has done with its names so far.

use super::Generator;
use super::context::Context;
use super::name::{Name, NameSet};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum ScopeKind {
    #[default]
    Module,
    Class,
    Function,
    Coroutine,
}

#[derive(Default)]
pub(super) struct Scope {
    pub kind: ScopeKind,
    /// Names that may have been used or bound here, and so can no longer be declared.
    pub seen: NameSet,
    /// Names that are certainly bound here.
    pub bound: NameSet,
    pub globals: NameSet,
    pub nonlocals: NameSet,
    /// Names that an enclosing function certainly binds.
    visible: NameSet,
    type_parameters: NameSet,
    /// An asynchronous generator cannot return a value, so whichever of these two comes first rules out the other.
    pub yields: bool,
    pub returns_from_coroutine: bool,
}

impl Scope {
    pub fn is_class(&self) -> bool {
        self.kind == ScopeKind::Class
    }

    pub fn nonlocal_candidates(&self) -> NameSet {
        self.visible - self.seen - self.globals
    }

    fn visible_in(&self, child: ScopeKind) -> NameSet {
        let own = match self.kind {
            ScopeKind::Class if child != ScopeKind::Class => NameSet::CLASS_CELL - self.type_parameters,
            ScopeKind::Module | ScopeKind::Class => NameSet::EMPTY,
            // A private name is another name inside a class.
            ScopeKind::Function | ScopeKind::Coroutine => self.bound - NameSet::PRIVATE,
        };
        (self.visible | own) - self.globals
    }
}

/// What is shared within an outermost comprehension.
#[derive(Default)]
pub(super) struct ComprehensionState {
    pub depth: u32,
    /// These two sets must stay apart.
    pub iteration: NameSet,
    pub walrus: NameSet,
    /// Each `async for` puts one of the compiler's blocks around an element that is already written. So they are
    /// all counted as if they stood around the deepest part.
    pub async_clauses: usize,
    pub most_blocks: usize,
}

/// The names that a definition's header brings into its body.
#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    pub parameters: NameSet,
    pub type_parameters: NameSet,
}

impl Generator<'_> {
    pub(super) fn in_scope(
        &mut self,
        kind: ScopeKind,
        header: Header,
        cx: Context,
        body: impl FnOnce(&mut Self),
    ) {
        let scope = Scope {
            kind,
            seen: header.parameters,
            bound: header.parameters,
            // `nonlocal` cannot name a type parameter.
            visible: self.scope.visible_in(kind) - header.type_parameters,
            type_parameters: header.type_parameters,
            ..Scope::default()
        };
        self.enclosing.push(std::mem::replace(&mut self.scope, scope));
        self.inside(cx, body);
        self.scope = self.enclosing.pop().unwrap_or_default();
    }

    pub(super) fn declare_nonlocal(&mut self, name: Name) {
        self.scope.nonlocals |= name.set();
        // A later `global` in a function between here and the binding would hide the binding.
        for scope in &mut self.enclosing {
            scope.seen |= name.set();
        }
    }
}
