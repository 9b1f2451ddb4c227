"""Test inputs that find bugs and that a person can read.

Never run a generated program unless its kind is "runnable": it could do anything.
"""

from __future__ import annotations

from importlib import import_module

from casesmith._native import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from casesmith._functions import features, from_bytes, generate, reduce
    from casesmith._libcst import register_libcst
    from casesmith._strategies import from_grammar, from_node, programs

__all__ = [
    "__version__",
    "features",
    "from_bytes",
    "from_grammar",
    "from_node",
    "generate",
    "programs",
    "reduce",
    "register_libcst",
]

# The command imports this package too, and must not wait for Hypothesis.
_HOMES = {
    "features": "_functions",
    "from_bytes": "_functions",
    "from_grammar": "_strategies",
    "from_node": "_strategies",
    "generate": "_functions",
    "programs": "_strategies",
    "reduce": "_functions",
    "register_libcst": "_libcst",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
