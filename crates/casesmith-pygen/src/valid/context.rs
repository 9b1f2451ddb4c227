//! What is legal at the place where the generator stands.

use std::ops::{BitOr, Sub};

use super::Generator;

/// A set of permissions and facts about a place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Can(u32);

impl Can {
    pub const ALWAYS: Self = Self(0);
    pub const YIELD: Self = Self(1);
    pub const YIELD_FROM: Self = Self(1 << 1);
    pub const AWAIT: Self = Self(1 << 2);
    /// A list, set or dict comprehension may be asynchronous.
    pub const ASYNC_COMPREHENSION: Self = Self(1 << 3);
    pub const WALRUS: Self = Self(1 << 4);
    /// A comprehension that starts here may hold a walrus.
    pub const COMPREHENSION_WALRUS: Self = Self(1 << 5);
    /// A lambda that starts here may hold a walrus.
    pub const LAMBDA_WALRUS: Self = Self(1 << 6);
    /// A lambda or a comprehension may start here.
    pub const NESTED_SCOPE: Self = Self(1 << 7);
    pub const COMPREHENSION: Self = Self(1 << 8);
    /// Some kind of quote is still free.
    pub const STRING: Self = Self(1 << 9);
    /// A string may hold a lone surrogate.
    pub const SURROGATE: Self = Self(1 << 10);
    pub const RETURN: Self = Self(1 << 11);
    pub const BREAK: Self = Self(1 << 12);
    pub const ASYNC_STATEMENT: Self = Self(1 << 13);
    pub const STAR_IMPORT: Self = Self(1 << 14);
    pub const LAZY_IMPORT: Self = Self(1 << 15);
    /// A compound statement may start here.
    pub const COMPOUND: Self = Self(1 << 16);
    /// The compiler's stack of blocks has room for a loop or a `with`.
    pub const BLOCK: Self = Self(1 << 17);
    /// It has room for a `try`.
    pub const TRY: Self = Self(1 << 18);
    /// `global` or `nonlocal` may stand here.
    pub const DECLARE: Self = Self(1 << 19);
    /// There is a name that `nonlocal` may declare.
    pub const NONLOCAL: Self = Self(1 << 20);
    /// A name bound here is bound in the innermost module, class or `def`, and a `yield` belongs to it.
    pub const OWN_SCOPE: Self = Self(1 << 21);
    /// This is in the target of a comprehension, where every name counts as an iteration variable.
    pub const ITERATION_TARGET: Self = Self(1 << 22);
    pub const CAPTURE: Self = Self(1 << 23);
    pub const IRREFUTABLE: Self = Self(1 << 24);
    /// A target may be a tuple or a list.
    pub const UNPACK: Self = Self(1 << 25);

    /// A name may be written without a look at which ones to avoid.
    pub const KNOWN_NAME: Self = Self(1 << 26);
    /// A well-known module, or a member of one, has been imported.
    pub const IMPORTED: Self = Self(1 << 27);

    /// What only a function can do.
    pub const SUSPEND: Self =
        Self::YIELD.and(Self::YIELD_FROM).and(Self::AWAIT).and(Self::ASYNC_COMPREHENSION);
    pub const ANY_WALRUS: Self = Self::WALRUS.and(Self::COMPREHENSION_WALRUS).and(Self::LAMBDA_WALRUS);
    /// What the body of any module, class or function starts with.
    pub const BODY: Self = Self::WALRUS
        .and(Self::LAMBDA_WALRUS)
        .and(Self::NESTED_SCOPE)
        .and(Self::SURROGATE)
        .and(Self::COMPOUND)
        .and(Self::DECLARE)
        .and(Self::OWN_SCOPE);

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn bits(self) -> u32 {
        self.0
    }

    /// This set if `condition` holds, else the empty one.
    pub const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::ALWAYS }
    }
}

impl BitOr for Can {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.and(other)
    }
}

impl Sub for Can {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// CPython takes 20 nested blocks in one code object. A generator and an `await` each use one without showing it.
pub(super) const MAX_BLOCKS: usize = 18;
/// The most blocks that one clause of a `try` uses, in any version.
pub(super) const TRY_BLOCKS: usize = 4;

/// The limits on a replacement field before Python 3.12, when the tokenizer read an f-string as a plain string.
/// The field holds no backslash and no `#`.
#[derive(Clone, Copy)]
pub(super) struct FieldLimits {
    /// One bit for each kind of quote that would end an enclosing string.
    pub banned_quotes: u8,
    /// Every enclosing string has triple quotes.
    pub multiline: bool,
}

impl FieldLimits {
    pub const ALL_QUOTES: u8 = 0b1111;
}

/// Everything that is inherited on the way down and restored on the way up.
#[derive(Clone, Copy)]
pub(super) struct Context {
    pub can: Can,
    /// How many of the compiler's blocks are open.
    pub blocks: usize,
    pub field: Option<FieldLimits>,
    /// The depth of brackets at which a colon would start a format spec.
    pub field_brackets: Option<u32>,
}

impl Context {
    pub const MODULE: Self =
        Self::body(Can::COMPREHENSION_WALRUS.and(Can::STAR_IMPORT).and(Can::LAZY_IMPORT));

    pub const fn body(can: Can) -> Self {
        Self { can: can.and(Can::BODY), blocks: 0, field: None, field_brackets: None }
    }

    pub fn with(self, can: Can) -> Self {
        Self { can: self.can | can, ..self }
    }

    pub fn without(self, can: Can) -> Self {
        Self { can: self.can - can, ..self }
    }

    pub fn in_blocks(self, count: usize) -> Self {
        Self { blocks: self.blocks + count, ..self }
    }
}

impl Generator<'_> {
    /// The context's permissions, and those that follow from what is written so far.
    pub(super) fn can(&self) -> Can {
        let Context { can, blocks, field, .. } = self.cx;
        let would_be_async_generator_with_result =
            can.has(Can::OWN_SCOPE) && self.scope.returns_from_coroutine;
        (can - Can::YIELD.when(would_be_async_generator_with_result))
            | Can::STRING.when(field.is_none_or(|field| field.banned_quotes != FieldLimits::ALL_QUOTES))
            | Can::BLOCK.when(blocks < MAX_BLOCKS)
            | Can::TRY.when(blocks + TRY_BLOCKS <= MAX_BLOCKS)
            // From 3.12 a comprehension is inlined, and takes a block.
            | Can::COMPREHENSION.when(can.has(Can::NESTED_SCOPE) && (blocks + self.comprehension.async_clauses + 2 < MAX_BLOCKS || !self.since(12)))
            | Can::KNOWN_NAME.when(!can.has(Can::ITERATION_TARGET) && !self.super_breaks_compiler())
            | Can::IMPORTED.when(!self.imported.is_empty())
            | Can::NONLOCAL.when(!self.scope.nonlocal_candidates().is_empty())
    }

    /// Early releases of 3.12 and 3.13 raise `SystemError` on `super` or `__class__` in a comprehension in a class.
    pub(super) fn super_breaks_compiler(&self) -> bool {
        matches!(self.version.minor(), 12 | 13) && self.comprehension.depth > 0 && self.scope.is_class()
    }

    pub(super) fn inside<T>(&mut self, cx: Context, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.cx, cx);
        let result = build(self);
        self.cx = outer;
        result
    }

    /// The context of a type parameter's bound, a type alias's value, or the signature of a generic definition.
    pub(super) fn type_scope(&self) -> Context {
        let no_nested_scope = self.version.minor() == 12 && self.scope.is_class();
        self.lazy_scope().without(Can::NESTED_SCOPE.when(no_nested_scope))
    }

    /// The context of an annotation that no type parameter is in scope of.
    pub(super) fn annotation_scope(&self) -> Context {
        if self.since(14) || self.futures.annotations { self.lazy_scope() } else { self.cx }
    }

    fn lazy_scope(&self) -> Context {
        self.cx.without(Can::SUSPEND | Can::WALRUS | Can::COMPREHENSION_WALRUS | Can::OWN_SCOPE)
    }
}
