"""What an adapter declares, and what a property is given."""

from __future__ import annotations

import ast
import inspect
import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Callable, Dict, Iterable, NamedTuple, Sequence

from .source import tree_or_none

Options = Dict[str, Any]
Run = Callable[[bytes], Any]
Meaning = Callable[[bytes], ast.AST]


def never(*_: object) -> bool:
    return False


def always(*_: object) -> bool:
    return True


class Diagnostic(NamedTuple):
    rule: str
    message: str = ""
    # From 1, or 0 if the tool does not say.
    line: int = 0
    fixable: bool = False


class Outcome(NamedTuple):
    output: Any = None
    diagnostics: Sequence[Diagnostic] = ()


# Bugs of layout lie in what reads and writes text, and need odd syntax. The others need names that resolve.
FOR_ROLES = {
    "parser": {"valid": 1},
    "formatter": {"valid": 3, "realistic": 1},
    "fixer": {"valid": 1, "realistic": 2},
    "linter": {"valid": 1, "realistic": 2},
}
FOR_TYPE_CHECKERS = {"valid": 1, "realistic": 12}
SKETCHES_FOR_ROLES = {"fixer": (1, 2), "linter": (2, 4)}
SKETCHES_FOR_TYPE_CHECKERS = (30, 6)


@dataclass(frozen=True)
class Tool:
    """One tool, and what it promises."""

    # formatter (changes layout), fixer (changes code), linter or parser.
    role: str
    # (source, **options) -> the new source, the source printed back by a parser, or None. It reports a
    # refusal as SyntaxError, and a crash that the tool caught or had in another process as RuntimeError.
    # A parameter `target` gets the minor version of the program's Python. To tell which rules fired, it is
    # annotated to return an Outcome. A parameter `only` gets the rules to apply, when one is to be blamed.
    run: Callable[..., Any]
    # Whose versions go in a report. None means that the tool comes with the interpreter.
    distributions: tuple[str, ...] = ()
    # The values that a hunt draws for each option. The first is the tool's default.
    options: dict[str, list[Any]] = field(default_factory=dict)
    # The newest Python 3 whose syntax it claims to read.
    newest: int | None = None
    # Roughly how many milliseconds a small program takes.
    cost: float = 5
    # Its own exceptions for "this is not Python".
    refusals: tuple[type[BaseException], ...] = ()
    # (source) -> whether it documents that it does not handle this program.
    unsupported: Callable[[bytes], bool] = never
    # Exceptions that it documents for valid programs.
    documented: tuple[type[BaseException], ...] = ()
    # (source) -> the tree without what the tool is meant to change.
    meaning: Meaning = ast.parse
    # (tree, options) -> whether it is meant to change this program in ways that `meaning` cannot allow for.
    rewrites: Callable[[ast.AST, Options], bool] = never
    # The properties of its role that it does not promise.
    waives: tuple[str, ...] = ()
    # The pyflakes messages that it is meant to leave for another tool to clean up.
    leaves: tuple[str, ...] = ()
    # (source, **options) -> its reading of the program and CPython's, as two lists of strings.
    readings: Callable[..., tuple[list[str], list[str]]] | None = None
    # (sources, **options) -> what `run` would return or raise for each, or UNKNOWN. None means "try fewer".
    run_batch: Callable[..., Sequence[Any] | None] | None = None
    # The tools that it calls. Their bugs are theirs.
    relies_on: tuple[str, ...] = ()
    # The modules whose branches count as coverage.
    traced: tuple[str, ...] = ()
    # Whether it promises to refuse all that CPython's grammar does.
    is_strict: bool = False
    # Whether its options `one` and `other` are two interpreters that run programs.
    executes: bool = False
    # (options) -> the properties that it does not promise with these options.
    waives_under: Callable[[Options], tuple[str, ...]] = lambda _: ()
    # (sources, **options) -> the diagnostics of each, for a tool that needs a run of its own to tell them.
    diagnose: Callable[..., Sequence[Sequence[Diagnostic]]] | None = None
    # () -> the names of all its rules.
    rules: Callable[[], Iterable[str]] = tuple
    # () -> code that sets it off: Markdown with fenced snippets, and the paths of Python files.
    examples: Callable[[], Iterable[str | Path]] = tuple
    # The kinds of program that suit it, with their weights. None means those of its role.
    kinds: dict[str, int] | None = None
    # The usual shares of sketches about types and about values, where generated programs have 5.
    sketches: tuple[float, float] | None = None
    # Whether it reads the modules that a program imports, and so takes a project of several files.
    follows_imports: bool = False
    # Its share of a hunt's time. A tool that does more with a program has more room for bugs.
    share: float = 1
    # Milliseconds to start a tool that has `run_batch`, or to warm a copy of one that has `preload`.
    start_cost: float = 10
    # Whether one panic leaves a whole batch without results.
    panic_ends_batch: bool = False
    # What a worker calls in place of `run`: the same answers, from what it has kept in memory.
    run_warm: Callable[..., Any] | None = None
    # (source, **options) loads what `run_warm` will need. Programs are then checked in a copy of the worker.
    preload: Callable[..., None] | None = None
    # Whether its own functions leave no frames, so that the stack of a death shows only bystanders.
    is_compiled: bool = False
    # Matches the files that have to catch its own exceptions. One that escapes is named after them.
    catchers: str = ""
    # Matches the comments and names that ask it to rewrite code.
    directives: bytes | None = None
    # () -> more versions for a report, by name.
    versions: Callable[[], dict[str, str]] = dict
    # For a pair that is compared, in place of the properties: (case) -> a failure or None, and
    # (setting, source, seconds) -> its repro.py.
    judge: Callable[[Case], dict[str, Any] | None] | None = None
    script: Callable[[Setting, bytes, float], str] | None = None
    # For a tool that needs no tree and has no property in common with others. (request, sources) -> each
    # program's whole entry in the reply, and (request, source) -> its repro.py.
    verdicts: Callable[[dict[str, Any], list[bytes]], list[dict[str, Any]]] | None = None
    own_repro: Callable[[dict[str, Any], bytes], str] | None = None


UNKNOWN: Any = object()


class Bound:
    """A function of an adapter with its options filled in. It remembers its results."""

    def __init__(self, function: Callable[..., Any], options: Options, target: int) -> None:
        accepted = parameters_of(function)
        self.function = function
        self.options = {
            name: value for name, value in {**options, "target": target}.items() if name in accepted
        }
        self.results: dict[bytes, Any] = {}
        self.errors: dict[bytes, Exception] = {}
        self.diagnostics: dict[bytes, Sequence[Diagnostic]] = {}

    def remember(self, source: bytes, result: Any) -> None:
        """`result` is what the function returned or raised. An exception may have `diagnostics` too."""
        if isinstance(result, Exception):
            self.errors[source] = result
            self.diagnostics[source] = getattr(result, "diagnostics", ())
        elif isinstance(result, Outcome):
            self.results[source], self.diagnostics[source] = result
        else:
            self.results[source] = result

    def __call__(self, source: bytes) -> Any:
        if source in self.errors:
            raise self.errors[source]
        if source not in self.results:
            try:
                self.remember(source, self.function(source, **self.options))
            except Exception as error:
                self.remember(source, error)
                raise
        return self.results[source]


@lru_cache(maxsize=None)
def parameters_of(function: Callable[..., Any]) -> frozenset[str]:
    return frozenset(inspect.signature(function).parameters)


@dataclass
class Setting:
    """What the programs of one batch share."""

    tool: Tool
    options: Options
    # valid, runnable or invalid.
    kind: str
    target: int
    run: Bound
    readings: Bound | None
    # The formatter that runs after this one, when two are composed.
    then: Setting | None


class Case:
    """One program under one tool."""

    def __init__(self, setting: Setting, source: bytes, tree: ast.AST | None) -> None:
        self.setting, self.tool, self.source, self.tree = setting, setting.tool, source, tree
        # Whether it was run, before and after the tool changed it.
        self.was_compared = False

    @property
    def output(self) -> Any:
        return self.setting.run(self.source)

    @cached_property
    def output_tree(self) -> ast.AST | None:
        return tree_or_none(self.output)

    @cached_property
    def edited(self) -> bool:
        return self.tool.role in ("formatter", "fixer") and self.output != self.source

    @cached_property
    def tree_changed(self) -> bool:
        return self.edited and not same_tree(self.tree, self.output_tree)

    @cached_property
    def may_be_rewritten(self) -> bool:
        if self.tool.directives and re.search(self.tool.directives, self.source):
            return True
        return self.tree is not None and self.tool.rewrites(self.tree, self.setting.options)


def same_tree(one: Any, other: Any) -> bool:
    pairs = [(one, other)]
    for left, right in pairs:
        if type(left) is not type(right):
            return False
        if isinstance(left, ast.AST):
            for name in left._fields:
                # Most fields hold None, an operator or a name, and then both trees have the one object.
                if (mine := getattr(left, name, None)) is not (theirs := getattr(right, name, None)):
                    pairs.append((mine, theirs))
        elif type(left) is list and len(left) == len(right):
            pairs += zip(left, right)
        elif left != right:
            return False
    return True


class Symptom(NamedTuple):
    """How a property failed."""

    # The same for every program that fails in the same way.
    shape: str
    # The diff or the traceback.
    detail: str
    # Whether the shape names one bug, as a place in the tool's code does. Other shapes vary with the program.
    exact: bool = False
    # The signatures that it would get if the program were minimal. None leaves that to the program's layout.
    causes: list[str] | None = None


class Property(NamedTuple):
    """Something that should be true of a tool on every program."""

    name: str
    # Completes "black ...".
    summary: str
    # 0 is the most serious.
    rank: int
    # Whether it is promised here, and not already plain that it holds.
    applies: Callable[[Case], bool]
    # (*arguments, source) -> bool. This function goes into repro.py.
    holds: Callable[..., bool]
    explain: Callable[[Case], Symptom]
    # Functions and plain data, for `holds`.
    arguments: Callable[[Setting], tuple[Any, ...]] = lambda setting: (setting.run,)
    # One bug can break any property of a family.
    family: str = ""
    kinds: tuple[str, ...] = ("valid", "realistic", "runnable")
