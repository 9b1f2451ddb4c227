//! The features that swarm testing turns on and off, and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};
use std::str::FromStr;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize, Serializer};

use crate::{Kind, OptionsError, Version};

/// The part of the language that a feature belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    Statement,
    Signature,
    Expression,
    Pattern,
    Literal,
    Name,
    /// Everything that `--layout plain` turns off.
    Layout,
    Shape,
    /// What only the realistic kind writes.
    Realistic,
    /// What only the hostile kind writes.
    Hostile,
    /// What the valid kind writes only when it is asked to.
    OnRequest,
}

impl Group {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Statement => "statement",
            Self::Signature => "signature",
            Self::Expression => "expression",
            Self::Pattern => "pattern",
            Self::Literal => "literal",
            Self::Name => "name",
            Self::Layout => "layout",
            Self::Shape => "shape",
            Self::Realistic => "realistic",
            Self::Hostile => "hostile",
            Self::OnRequest => "on-request",
        }
    }
}

struct Entry {
    name: &'static str,
    group: Group,
    since: u8,
    needs: FeatureSet,
    description: &'static str,
}

macro_rules! features {
    ($($group:ident { $($variant:ident $name:literal $since:literal [$($need:ident),*] $text:literal;)* })*) => {
        /// Something that a program may or may not hold. It is written, parsed and stored by its name.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
        #[serde(try_from = "String")]
        #[repr(u16)]
        pub enum Feature { $($(#[doc = $text] $variant,)*)* }

        impl Feature {
            /// Every feature. Each comes after those that it needs.
            pub const ALL: &[Self] = &[$($(Self::$variant,)*)*];
        }

        const ENTRIES: &[Entry] = &[$($(Entry {
            name: $name,
            group: Group::$group,
            since: $since,
            needs: FeatureSet::of(&[$(Feature::$need),*]),
            description: $text,
        },)*)*];
    };
}

// Variant, name, first minor version, features of which one is needed, description.
features! {
    Statement {
        Assign "assign" 8 [] "`a = b = c`";
        AugmentedAssign "augmented-assign" 8 [] "`a += b`";
        AnnotatedAssign "annotated-assign" 8 [] "`a: b = c`";
        Del "del" 8 [] "`del a`";
        Raise "raise" 8 [] "`raise a from b`";
        Assert "assert" 8 [] "`assert a, b`";
        Import "import" 8 [] "`import a.b as c`";
        FromImport "from-import" 8 [] "`from .a import b as c`";
        StarImport "star-import" 8 [FromImport] "`from a import *`";
        FutureImport "future-import" 8 [FromImport] "`from __future__ import annotations`";
        LazyImport "lazy-import" 15 [Import, FromImport] "`lazy import a`";
        If "if" 8 [] "`if`, `elif` and `else`";
        While "while" 8 [] "`while` and its `else`";
        For "for" 8 [] "`for` and its `else`";
        Break "break" 8 [While, For] "`break`";
        Continue "continue" 8 [While, For] "`continue`";
        Try "try" 8 [] "`try`, `except`, `else` and `finally`";
        ExceptStar "except-star" 11 [Try] "`except* A`";
        BareExceptTuple "bare-except-tuple" 14 [Try] "`except A, B`";
        With "with" 8 [] "`with a as b, c`";
        ParenthesizedWith "parenthesized-with" 9 [With] "`with (a as b, c)`";
        Match "match" 10 [] "`match` and `case`";
        Def "def" 8 [] "function definitions";
        Class "class" 8 [] "class definitions";
        Async "async" 8 [Def] "`async def`, `async for`, `async with` and asynchronous comprehensions";
        Return "return" 8 [Def] "`return a`";
        Global "global" 8 [] "`global a`";
        Nonlocal "nonlocal" 8 [Def, Class] "`nonlocal a`";
        Decorator "decorator" 8 [Def, Class] "`@a`";
        TypeAlias "type-alias" 12 [] "`type A = b`";
    }
    Expression {
        BooleanOperator "boolean-operator" 8 [] "`a and b`, `a or b`";
        BinaryOperator "binary-operator" 8 [] "`a + b` and the like";
        UnaryOperator "unary-operator" 8 [] "`-a`, `+a`, `~a`, `not a`";
        Comparison "comparison" 8 [] "`a < b is not c`";
        Conditional "conditional" 8 [] "`a if b else c`";
        Lambda "lambda" 8 [] "`lambda a: b`";
        Walrus "walrus" 8 [] "`a := b`";
        Await "await" 8 [Async] "`await a`";
        Yield "yield" 8 [Def, Lambda] "`yield a`, `yield from a`";
        Call "call" 8 [] "`a(b)`";
        KeywordArgument "keyword-argument" 8 [Call, Class] "`a(b=c)`";
        Attribute "attribute" 8 [] "`a.b`";
        Subscript "subscript" 8 [] "`a[b]`";
        Slice "slice" 8 [Subscript] "`a[b:c:d]`";
        Tuple "tuple" 8 [] "`a, b`";
        List "list" 8 [] "`[a, b]`";
        Set "set" 8 [] "`{a, b}`";
        Dict "dict" 8 [] "`{a: b}`";
        Comprehension "comprehension" 8 [] "list, set and dict comprehensions";
        Generator "generator" 8 [] "`(a for b in c)`";
        Starred "starred" 8 [] "`*a` and `**a` in displays, calls and targets";
        ComprehensionUnpacking "comprehension-unpacking" 15 [Comprehension, Generator] "`[*a for a in b]`";
        FString "f-string" 8 [] "`f'{a}'`";
        TString "t-string" 14 [] "`t'{a}'`";
        FormatSpec "format-spec" 8 [FString, TString] "`f'{a!r:>{b}}'`";
        DebugField "debug-field" 8 [FString, TString] "`f'{a = }'`";
        FreeField "free-field" 12 [FString, TString] "the string's own quotes, backslashes and comments in a field";
    }
    Signature {
        Annotation "annotation" 8 [Def] "`def a(b: c) -> d`";
        Default "default" 8 [Def, Lambda] "`def a(b=c)`";
        PositionalOnly "positional-only" 8 [Def, Lambda] "`def a(b, /)`";
        KeywordOnly "keyword-only" 8 [Def, Lambda] "`def a(*, b)`";
        Variadic "variadic" 8 [Def, Lambda] "`def a(*b, **c)`";
        TypeParameter "type-parameter" 12 [Def, Class, TypeAlias] "`def a[T: b, *U, **V]()`";
        TypeParameterDefault "type-parameter-default" 13 [TypeParameter] "`def a[T = b]()`";
    }
    Pattern {
        SequencePattern "sequence-pattern" 10 [Match] "`case [a, *b]`";
        MappingPattern "mapping-pattern" 10 [Match] "`case {1: a, **b}`";
        ClassPattern "class-pattern" 10 [Match] "`case A(b, c=d)`";
        OrPattern "or-pattern" 10 [Match] "`case 1 | 2`";
        AsPattern "as-pattern" 10 [Match] "`case 1 as a`";
        Guard "guard" 10 [Match] "`case a if b`";
    }
    Literal {
        Float "float" 8 [] "`1.5`, `.5e-3`";
        Imaginary "imaginary" 8 [] "`1j`";
        NumberBase "number-base" 8 [] "`0x1f`, `0O7`, `0b1`";
        NumberUnderscore "number-underscore" 8 [] "`1_000`";
        BoundaryNumber "boundary-number" 8 [] "numbers at the limits of machine types, and very long ones";
        HugeInteger "huge-integer" 8 [BoundaryNumber] "hexadecimal integers that are too large for `repr`";
        String "string" 8 [] "`'a'`";
        Docstring "docstring" 8 [String] "docstrings, in and out of place";
        Bytes "bytes" 8 [] "`b'a'`";
        StringPrefix "string-prefix" 8 [String, Bytes, FString, TString] "`r`, `u`, and prefixes in capitals";
        TripleQuote "triple-quote" 8 [String, Bytes, FString, TString] "`'''a'''`, with line breaks inside";
        Escape "escape" 8 [String, Bytes, FString, TString] "backslash escapes";
        NamedEscape "named-escape" 8 [Escape] "`'\\N{BULLET}'`";
        DeprecatedEscape "deprecated-escape" 8 [Escape] "`'\\d'` and `'\\777'`, which draw a warning";
        Concatenation "concatenation" 8 [String, Bytes, FString, TString] "`'a' 'b'`";
        UnicodeText "unicode-text" 8 [] "characters beyond ASCII in strings and comments";
        ControlCharacter "control-character" 8 [] "raw control characters and Unicode line separators in strings and comments";
    }
    Name {
        MagicName "magic-name" 8 [] "`self`, `super`, `__class__`, `__all__`, builtins and well-known modules";
        SoftKeywordName "soft-keyword-name" 8 [] "`match`, `case`, `type`, `lazy` and `_` as names";
        UnicodeName "unicode-name" 8 [] "names from the target's Unicode identifier classes";
        NfkcName "nfkc-name" 8 [UnicodeName] "other spellings of a name, which NFKC folds together";
    }
    Layout {
        Comment "comment" 8 [] "comments, on their own lines and between any two tokens";
        Pragma "pragma" 8 [Comment] "comments that tools act on: `fmt: off`, `noqa`, `type:`";
        Shebang "shebang" 8 [Comment] "`#!` on the first line";
        CodingLine "coding-line" 8 [Comment] "a coding line, with the bytes to match";
        Bom "bom" 8 [] "a byte-order mark";
        BracketNewline "bracket-newline" 8 [] "line breaks between any two tokens in brackets";
        Backslash "backslash" 8 [] "a backslash continuation between any two tokens";
        BackslashLine "backslash-line" 8 [Backslash] "a backslash before a line's first token or after its last";
        OddSpacing "odd-spacing" 8 [] "spaces added between tokens, or left out";
        TouchingKeyword "touching-keyword" 8 [OddSpacing] "`1if a else b`";
        OddIndent "odd-indent" 8 [] "each block's indent drawn on its own";
        Tab "tab" 8 [] "tabs in indents and between tokens";
        FormFeed "form-feed" 8 [] "form feeds in indents and between tokens";
        Crlf "crlf" 8 [] "lines that end in CR LF";
        Cr "cr" 8 [] "lines that end in a lone CR";
        MixedNewlines "mixed-newlines" 8 [Crlf, Cr] "several line endings in one file";
        NoFinalNewline "no-final-newline" 8 [] "a last line with no line ending";
        TrailingWhitespace "trailing-whitespace" 8 [] "white space at the end of a line, or alone on it";
        BlankLine "blank-line" 8 [] "blank lines anywhere";
        Semicolon "semicolon" 8 [] "`a; b;`";
        OneLineSuite "one-line-suite" 8 [] "`if a: b`";
        TrailingComma "trailing-comma" 8 [] "`a(b,)`";
        RedundantParentheses "redundant-parentheses" 8 [] "`((a)) = (b)`, `class A():`";
        OmittedParentheses "omitted-parentheses" 8 [] "`a, = b,`, `a(b for b in c)`";
        LongLine "long-line" 8 [] "very long names, strings, comments and runs of spaces";
    }
    Shape {
        DeepNesting "deep-nesting" 8 [] "one construct nested up to 25 deep";
    }
    Realistic {
        Mistake "mistake" 8 [] "a wrong type, a missing argument, a redefinition, a conflicting base";
        AwkwardPart "awkward-part" 8 [] "a `yield`, a walrus, a starred item or an attribute where a name is usual";
        Generic "generic" 8 [] "functions, classes and aliases with type variables";
        ParamSpec "param-spec" 8 [Generic] "`Callable[P, T]`, `Concatenate[A, P]`";
        TypeVarTuple "type-var-tuple" 8 [Generic] "`tuple[*Ts]`, `*args: Unpack[Ts]`";
        Overload "overload" 8 [Decorator] "`@overload`";
        Protocol "protocol" 8 [Class] "`class A(Protocol)`";
        Dataclass "dataclass" 8 [] "`@dataclass`, `make_dataclass`";
        Enum "enum" 8 [] "`class A(Enum)`, `A = Enum('A', 'b c')`";
        NamedTuple "named-tuple" 8 [] "`class A(NamedTuple)`, `A = namedtuple('A', 'b c')`";
        TypedDict "typed-dict" 8 [] "`class A(TypedDict)`, `A = TypedDict('A', {'b': int})`";
        Descriptor "descriptor" 8 [Class] "classes with `__get__` and `__set__`";
        TestCase "test-case" 8 [] "tests for unittest and pytest";
        Package "package" 8 [] "several files, with relative imports and cycles, where packages are asked for";
        Stub "stub" 8 [Package] "`.pyi` files in a package";
    }
    Hostile {
        HotLoop "hot-loop" 8 [] "code that is specialised, and then meets other types, classes and globals";
        Callback "callback" 8 [] "special methods and functions that change or re-enter what called them";
        Finalizer "finalizer" 8 [] "`__del__`, callbacks of weak references, and collections at odd times";
        Trace "trace" 8 [] "trace, profile and monitoring functions that jump or change locals";
        Replacement "replacement" 8 [] "`__class__`, `__dict__`, `__bases__`, `__code__` and defaults replaced in flight";
        Frame "frame" 8 [] "generators, coroutines and frames resumed, closed and cleared at odd times";
        Subclass "subclass" 8 [] "subclasses of C types";
        Uninitialised "uninitialised" 8 [] "objects whose `__init__` never ran";
        Thread "thread" 8 [] "threads that share a container";
    }
    OnRequest {
        CompilerLimit "compiler-limit" 8 [] "a module that counts up to a limit on blocks, arguments, constants or jumps";
    }
}

impl Feature {
    const fn entry(self) -> &'static Entry {
        &ENTRIES[self as usize]
    }

    /// The name that `--with` and `--without` take.
    pub const fn name(self) -> &'static str {
        self.entry().name
    }

    pub const fn group(self) -> Group {
        self.entry().group
    }

    /// An example, or a few words.
    pub const fn description(self) -> &'static str {
        self.entry().description
    }

    /// The first version that has this feature.
    pub fn since(self) -> Version {
        Version::new(self.entry().since).unwrap_or(Version::OLDEST)
    }

    /// The features of which at least one must be on for this one to appear. Empty if it stands alone.
    pub const fn needs(self) -> FeatureSet {
        self.entry().needs
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Feature {
    type Err = OptionsError;

    fn from_str(text: &str) -> Result<Self, OptionsError> {
        let wanted = text.replace('_', "-");
        Self::ALL.iter().copied().find(|feature| feature.name() == wanted).ok_or_else(|| {
            let hint = crate::error::hint(&wanted, Self::ALL.iter().map(|feature| feature.name()));
            OptionsError::Feature { name: text.to_owned(), hint }
        })
    }
}

impl TryFrom<String> for Feature {
    type Error = OptionsError;

    fn try_from(text: String) -> Result<Self, OptionsError> {
        text.parse()
    }
}

impl Serialize for Feature {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A set of features. It is stored as a list of names.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Feature>", into = "Vec<Feature>")]
pub struct FeatureSet([u128; WORDS]);

const BITS: usize = u128::BITS as usize;
const WORDS: usize = Feature::ALL.len().div_ceil(BITS);

impl FeatureSet {
    pub const EMPTY: Self = Self([0; WORDS]);
    pub const ALL: Self = Self::of(Feature::ALL);
    pub(crate) const LAYOUT: Self = Self::in_group(Group::Layout);
    pub(crate) const REALISTIC: Self = Self::in_group(Group::Realistic);
    pub(crate) const HOSTILE: Self = Self::in_group(Group::Hostile);
    pub(crate) const ON_REQUEST: Self = Self::in_group(Group::OnRequest);
    /// Those of syntax and layout, which come before the others.
    pub(crate) const SYNTAX: Self = Self::available(Version::NEWEST);

    pub const fn of(features: &[Feature]) -> Self {
        let (mut set, mut index) = (Self::EMPTY, 0);
        while index < features.len() {
            set.insert(features[index]);
            index += 1;
        }
        set
    }

    /// The features of syntax and layout whose bits are set in the words that `next` gives.
    pub(crate) fn from_bits(mut next: impl FnMut() -> u128) -> Self {
        const DRAWN: usize = FeatureSet::SYNTAX.len().div_ceil(BITS);
        Self(std::array::from_fn(|word| if word < DRAWN { next() } else { 0 })) & Self::SYNTAX
    }

    /// The features of syntax and layout that `version` has.
    pub const fn available(version: Version) -> Self {
        let (mut set, mut index) = (Self::EMPTY, 0);
        while index < ENTRIES.len() {
            if version.at_least(ENTRIES[index].since) && (ENTRIES[index].group as u8) < Group::Realistic as u8
            {
                set.insert(Feature::ALL[index]);
            }
            index += 1;
        }
        set
    }

    /// The features that programs of `kind` can be asked for.
    pub fn of_kind(kind: Kind, version: Version) -> Self {
        match kind {
            Kind::Valid => Self::available(version) | Self::ON_REQUEST,
            Kind::Runnable | Kind::Invalid => Self::available(version),
            Kind::Realistic => Self::available(version) | Self::REALISTIC,
            Kind::Hostile => Self::HOSTILE,
        }
    }

    pub const fn in_group(group: Group) -> Self {
        let (mut set, mut index) = (Self::EMPTY, 0);
        while index < ENTRIES.len() {
            if ENTRIES[index].group as u8 == group as u8 {
                set.insert(Feature::ALL[index]);
            }
            index += 1;
        }
        set
    }

    pub const fn contains(self, feature: Feature) -> bool {
        self.0[feature as usize / BITS] >> (feature as usize % BITS) & 1 == 1
    }

    pub const fn insert(&mut self, feature: Feature) {
        self.0[feature as usize / BITS] |= 1 << (feature as usize % BITS);
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub const fn len(self) -> usize {
        let (mut count, mut word) = (0, 0);
        while word < WORDS {
            count += self.0[word].count_ones() as usize;
            word += 1;
        }
        count
    }

    #[inline]
    fn combined(mut self, other: Self, combine: impl Fn(u128, u128) -> u128) -> Self {
        for word in 0..WORDS {
            self.0[word] = combine(self.0[word], other.0[word]);
        }
        self
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |&feature| self.contains(feature))
    }

    /// This set without the features that cannot appear, because nothing that they need is in it.
    pub fn pruned(mut self) -> Self {
        static DEPENDENT: LazyLock<Vec<(FeatureSet, FeatureSet)>> = LazyLock::new(|| {
            let dependent = Feature::ALL.iter().filter(|feature| !feature.needs().is_empty());
            dependent.map(|&feature| (FeatureSet::of(&[feature]), feature.needs())).collect()
        });
        for &(feature, needs) in &*DEPENDENT {
            self = self - if (self & needs).is_empty() { feature } else { Self::EMPTY };
        }
        self
    }

    /// This set and, from `allowed`, what its features need.
    pub fn with_needs(mut self, allowed: Self) -> Self {
        for &feature in Feature::ALL.iter().rev() {
            if self.contains(feature)
                && (self & feature.needs()).is_empty()
                && let Some(need) = (feature.needs() & allowed).iter().next()
            {
                self.insert(need);
            }
        }
        self
    }
}

impl BitOr for FeatureSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combined(other, |left, right| left | right)
    }
}

impl BitOrAssign for FeatureSet {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAnd for FeatureSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combined(other, |left, right| left & right)
    }
}

impl Sub for FeatureSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combined(other, |left, right| left & !right)
    }
}

impl FromIterator<Feature> for FeatureSet {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        features.into_iter().fold(Self::EMPTY, |set, feature| set | Self::of(&[feature]))
    }
}

impl From<Vec<Feature>> for FeatureSet {
    fn from(features: Vec<Feature>) -> Self {
        Self::of(&features)
    }
}

impl From<FeatureSet> for Vec<Feature> {
    fn from(set: FeatureSet) -> Self {
        set.iter().collect()
    }
}

impl fmt::Debug for FeatureSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(Feature::name)).finish()
    }
}
