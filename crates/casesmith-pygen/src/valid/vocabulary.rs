//! The words that programs are made of. Many mean something to the interpreter or to a tool.

use std::ops::Range;

/// The parts of [`NAMES`].
pub(super) const PLAIN: Range<usize> = 0..14;
pub(super) const LONG: Range<usize> = 14..20;
pub(super) const SOFT: Range<usize> = 20..25;
pub(super) const MAGIC: Range<usize> = 25..NAMES.len();

#[rustfmt::skip]
pub(super) const NAMES: &[&str] = &[
    // `f`, `rb`, `j` and `e1` look like parts of literals.
    "a", "b", "c", "d", "x", "A", "B", "T", "f", "_a", "__a", "rb", "j", "e1",

    "first_argument", "SomeLongClassName", "a_rather_long_variable_name", "A_CONSTANT_WITH_A_VERY_LONG_NAME_INDEED",
    "a_name_that_is_long_enough_to_fill_most_of_a_line_all_by_itself_and_more",
    "a_name_that_is_longer_than_any_line_that_a_formatter_allows_so_that_no_way_of_splitting_the_line_can_make_it_fit_in_the_limit",

    "_", "match", "case", "type", "lazy",

    "self", "cls", "super", "print", "exec", "object", "int", "str", "bytes", "bool", "float", "list", "dict", "set",
    "tuple", "len", "range", "isinstance", "getattr", "setattr", "open", "locals", "sorted", "zip", "map", "any",
    "next", "slice", "property", "staticmethod", "classmethod", "Exception", "ValueError", "NotImplemented",
    "__class__", "__all__", "__slots__", "__name__", "__doc__", "__debug__", "__init__", "__new__", "__call__",
    "__eq__", "__getattr__", "__getitem__", "__enter__", "__iter__", "__dict__", "__annotations__", "__module__",
    "__qualname__", "__match_args__", "__file__", "__path__", "__builtins__", "__bases__", "metaclass", "args",
    "kwargs", "key", "name", "format", "join", "append", "items", "copy", "os", "sys", "re", "typing", "enum",
    "collections", "dataclasses", "functools", "TYPE_CHECKING", "Any", "Optional", "Union", "Literal", "Annotated",
    "Generic", "Protocol", "TypeVar", "NamedTuple", "TypedDict", "cast", "overload", "Enum", "namedtuple",
    "dataclass", "partial", "l",
];

/// Modules, and members of theirs that tools treat specially.
#[rustfmt::skip]
pub(super) const MODULES: &[(&str, &[&str])] = &[
    ("typing", &["TYPE_CHECKING", "Any", "Optional", "Union", "Literal", "Annotated", "Generic", "Protocol",
        "TypeVar", "NamedTuple", "TypedDict", "cast", "overload", "List", "Final", "ClassVar", "NewType"]),
    ("collections", &["namedtuple", "OrderedDict", "defaultdict"]),
    ("dataclasses", &["dataclass", "field", "InitVar"]),
    ("enum", &["Enum", "IntFlag", "auto"]),
    ("functools", &["partial", "wraps", "lru_cache", "cached_property"]),
    ("os", &["path", "environ"]),
    ("sys", &["version_info", "platform", "exit"]),
    ("re", &["compile", "sub"]),
    ("abc", &["ABC", "abstractmethod"]),
    ("contextlib", &["contextmanager", "suppress"]),
];

#[rustfmt::skip]
pub(super) const BUILTINS: &[&str] = &[
    "len", "super", "print", "isinstance", "issubclass", "dict", "list", "set", "tuple", "frozenset", "int", "str",
    "bool", "range", "slice", "getattr", "hasattr", "setattr", "callable", "property", "sorted", "zip", "enumerate",
    "min", "open", "locals", "Exception",
];

pub(super) const STRING_METHODS: &[&str] = &["format", "format", "format", "join", "split", "encode"];

/// Methods of containers and files, whose calls linters rewrite and inference engines follow.
#[rustfmt::skip]
pub(super) const METHODS: &[&str] = &[
    "append", "items", "keys", "get", "copy", "pop", "update", "extend", "format", "strip", "startswith", "read",
    "__init__",
];

pub(super) const DECORATORS: &[&str] =
    &["property", "staticmethod", "classmethod", "overload", "dataclass", "a.setter", "functools.wraps"];

/// Module and class attributes that hold a sequence of names.
pub(super) const NAME_LISTS: &[&str] = &["__all__", "__slots__", "__match_args__"];

#[rustfmt::skip]
pub(super) const FUTURES: &[&str] = &[
    "annotations", "division", "print_function", "unicode_literals", "absolute_import", "with_statement",
    "generator_stop", "generators", "nested_scopes", "barry_as_FLUFL",
];

/// Text for strings and comments. None holds a quote, a backslash or `#`.
#[rustfmt::skip]
pub(super) const WORDS: &[&str] = &[
    "a", " ", "b", "A", "0", "a b", "a, b", "  ", ".", ":", "=", "!", "(", "]", "%", "%s", "%(a)s", "%-5.2f", "%*d",
    "{}", "{0}", "{a}", "{a.b[0]!r:>{c}}", "{", "}", "int", "A[b]", "a | None", "list[", "*a", "__main__", "utf-8",
    "r", "^(a|[b-", "https://example.org/a", "TODO", "lambda: 0",
];

/// Lines that tools look for in docstrings.
#[rustfmt::skip]
pub(super) const DOCSTRING_LINES: &[&str] = &[
    "Summary.", ">>> a = ( 1 )", "... b", ">>> if a:", "Args:", "Returns", "-------", ":param a: b", "a (int): b",
    "```python", "```", ".. code-block:: python", "Example::", "a  =  [1,2]", "- item",
];

/// Comments that tools act on, by the kind of tool. Those of one kind act together, as `off` and `on` do.
#[rustfmt::skip]
pub(super) const PRAGMAS: [&[&str]; 5] = [
    &[" fmt: off", " fmt: on", " fmt: skip", " fmt: off", " fmt: on", " fmt: skip", "fmt:off", "fmt:on", "fmt:skip",
        " noqa # fmt: skip", " fmt: skip; noqa", " yapf: disable", " yapf: enable", " autopep8: off", " autopep8: on"],
    &[" noqa", " noqa: E501, F401", " NOQA:", " pylint: disable=all", " pylint: enable=C0103", " ruff: noqa: F401",
        " pragma: no cover", " nosec"],
    &[" type: ignore", " type: ignore[misc]", " type: int", " type: (...) -> None", " type: (int, *str) -> A[b]",
        " type:", " pyright: ignore", " mypy: strict"],
    &[" isort: skip", " isort: off", " isort: on", " isort: split"],
    &[" %%", ": a", "!a", "# a", " /// script", " ///"],
];

/// Characters that are wide, combining, invisible, reordering, space-like or at the edge of a plane.
#[rustfmt::skip]
pub(super) const UNICODE: &[char] = &[
    'é', 'ß', 'İ', 'λ', '中', '\u{1f40d}', '\u{301}', '\u{a0}', '\u{ad}', '\u{200b}', '\u{200d}', '\u{202e}', '\u{3000}',
    '\u{feff}', '\u{fffd}', '\u{ffff}', '\u{2019}', '\u{fb01}', '\u{10ffff}',
];

/// Most of these end a line for `str.splitlines`, and none does for the tokenizer. The last three are not ASCII.
pub(super) const CONTROLS: &[char] = &[
    '\x0b', '\x1c', '\x1d', '\x1e', '\x01', '\x08', '\x1a', '\x1b', '\x7f', '\x0c', '\t', '\u{85}',
    '\u{2028}', '\u{2029}',
];
