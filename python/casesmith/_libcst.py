"""Lets `st.from_type` build LibCST nodes."""

from __future__ import annotations

from collections import deque
from functools import partial
from typing import TYPE_CHECKING, cast

from hypothesis import strategies as st

from casesmith import _native
from casesmith._strategies import programs

if TYPE_CHECKING:
    from libcst import CSTNode


def register_libcst() -> None:
    """Makes `st.from_type(libcst.X)` give nodes parsed from generated programs, for each node class X."""
    try:
        import libcst
    except ImportError as error:
        raise ImportError("register_libcst() needs LibCST: pip install libcst") from error
    for name in _native.node_names():
        library, _, class_name = name.partition(".")
        node_class = getattr(libcst, class_name, None) if library == "libcst" else None
        if node_class is not None:
            # Built when it is asked for, so that a class too new for this interpreter is an error only then.
            st.register_type_strategy(node_class, _nodes)


def _nodes(node_class: type[CSTNode]) -> st.SearchStrategy[CSTNode]:
    sources = programs(node=node_class, auto_target=False)
    nodes = sources.map(partial(_outermost, node_class)).filter(lambda node: node is not None)
    return cast("st.SearchStrategy[CSTNode]", nodes)


def _outermost(node_class: type[CSTNode], source: str) -> CSTNode | None:
    """None where LibCST refuses valid code or crashes on it. Finding such bugs is a job for `from_node`."""
    import libcst

    try:
        waiting: deque[CSTNode] = deque([libcst.parse_module(source)])
    except BaseException as error:
        # A panic of its native parser is not an Exception.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            return None
        raise
    while waiting:
        node = waiting.popleft()
        if isinstance(node, node_class):
            return node
        waiting.extend(node.children)
    return None
