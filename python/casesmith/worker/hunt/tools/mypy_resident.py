"""mypy's own build, kept in memory: each module of the library is analysed once, and not read for each case.

It leans on mypy's internals. Where they differ the adapter runs mypy's command, as repro.py always does.
"""

from __future__ import annotations

import contextlib
import functools
import io
import re
import sys
from typing import Any

import mypy.build
import mypy.errors
import mypy.main
import mypy.typestate

from ..project import modules_of, save_project
from ..watchdog import untimed

# As in mypy's `main`.
RECURSION_LIMIT = 2**14
SAMPLE = b"import keyword\nvalue: str = keyword.kwlist\n"
IMPORT = re.compile(rb"(?m)^ *(?:from (\w+(?:\.\w+)*) import (\w*)|import (\w+(?:\.\w+)*))")
BUILD: Any = mypy.build


@functools.lru_cache(maxsize=1)
def resident(settings: tuple[str, ...]) -> Resident | None:
    with untimed(), contextlib.suppress(Exception):
        started = Resident(settings)
        if all("[assignment]" in started.check(SAMPLE, ())[0] for _ in range(2)):
            return started
    return None


class OutOfStep(Exception):
    """mypy failed on its own library, which its command does not do."""


class Resident:
    def __init__(self, settings: tuple[str, ...]) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))
        self.settings, self.folder = settings, save_project(b"")
        self.options: dict[tuple[str, ...], Any] = {}
        self.said: list[str] = []
        built = BUILD.build(self.sources(b""), self.options_for(()), None, self.hear, stderr=io.StringIO())
        self.manager, self.graph = built.manager, built.graph
        self.has_packages = False
        self.looked_for: set[str] = set()
        # It still serialises each module, which is where some crashes lie, and writes none.
        self.manager.metastore.cache_dir_prefix = None
        self.forget("case")

    def hear(self, *arguments: Any) -> None:
        self.said += arguments[-2]

    def options_for(self, flags: tuple[str, ...]) -> Any:
        if flags not in self.options:
            words = [*self.settings, *flags, "--no-incremental", str(self.folder / "case.py")]
            options: Any = mypy.main.process_options(words)[1]
            if hasattr(options, "process_error_codes"):
                options.process_error_codes(error_callback=print)
            options.sqlite_cache, options.skip_cache_mtime_checks = False, True
            self.options[flags] = options
        return self.options[flags]

    def sources(self, source: bytes) -> list[Any]:
        modules = modules_of(source).items()
        return [
            BUILD.BuildSource(str(self.folder / path), name, None, str(self.folder)) for name, path in modules
        ]

    def load_imports(self, source: bytes) -> None:
        paths = (b".".join(filter(None, parts)).decode() for parts in IMPORT.findall(source))
        names = {name for path in paths for name in (path, path.rpartition(".")[0])} - self.looked_for - {""}
        self.looked_for |= names
        find = self.manager.find_module_cache.find_module
        with contextlib.suppress(Exception):  # The program that has the import meets it again.
            if found := [name for name in names - self.graph.keys() if isinstance(find(name), str)]:
                self.check("".join(f"import {name}\n" for name in sorted(found)).encode(), ())

    def check(self, source: bytes, flags: tuple[str, ...]) -> tuple[str, bool]:
        """Its messages, and whether one of them stopped it."""
        manager, sources = self.manager, self.sources(source)
        save_project(source)
        # To list the library's folders again would take a fifth of the time.
        if self.has_packages or len(sources) > 1:
            manager.find_module_cache.clear()
        self.has_packages = len(sources) > 1
        manager.options, manager.source_set = self.options_for(flags), BUILD.BuildSourceSet(sources)
        unfinished: list[Any] = []
        self.said, is_library = [], False
        try:
            BUILD.load_graph(sources, manager, self.graph, unfinished)
            if hasattr(manager, "import_map"):
                manager.import_map.update({state.id: state.dependencies_set for state in unfinished})
            for cycle in self.cycles({state.id for state in unfinished}):
                is_library = not any(self.is_the_cases(self.graph[name]) for name in cycle)
                with untimed() if is_library else contextlib.nullcontext():
                    self.analyse(cycle)
                if is_library:
                    unfinished = [state for state in unfinished if state.id not in cycle]
        except mypy.errors.CompileError as error:
            return "\n".join([*self.said, *error.messages]), True
        except Exception as error:
            if is_library:
                raise OutOfStep from error
            raise
        finally:
            self.forget(*(state.id for state in unfinished), *(source.module for source in sources))
        return "\n".join(self.said), False

    def is_the_cases(self, state: Any) -> bool:
        return str(state.abspath).startswith(str(self.folder))

    def cycles(self, names: set[str]) -> list[set[str]]:
        """Each group of modules that import each other, after those that it needs."""
        if hasattr(BUILD, "sorted_components_inner"):
            return list(BUILD.sorted_components_inner(self.graph, names, BUILD.PRI_INDIRECT))
        return list(BUILD.sorted_components(self.graph, names))

    def analyse(self, cycle: set[str]) -> None:
        if not hasattr(BUILD, "SCC"):
            BUILD.process_stale_scc(self.graph, BUILD.order_ascc(self.graph, cycle), self.manager)
            return
        group = BUILD.SCC(set(cycle))
        self.manager.scc_by_id[group.id] = group
        self.manager.scc_by_mod_id.update(dict.fromkeys(cycle, group))
        BUILD.process_stale_scc(self.graph, group, self.manager)

    def forget(self, *names: str) -> None:
        manager = self.manager
        for name in names:
            for table in (self.graph, manager.modules, manager.ast_cache):
                table.pop(name, None)
        manager.errors.reset()
        manager.fscache.flush()
        manager.missing_modules.clear()
        manager.all_types.clear()
        mypy.typestate.type_state.reset_all_subtype_caches()
        # A crash leaves these in the middle of their work.
        old = manager.semantic_analyzer
        manager.semantic_analyzer = type(old)(
            manager.modules,
            manager.missing_modules,
            manager.incomplete_namespaces,
            manager.errors,
            manager.plugin,
            *([manager.import_map] if hasattr(manager, "import_map") else []),
        )
        manager.incomplete_namespaces.clear()
        for stack in ("_assuming", "_assuming_proper", "inferring"):
            getattr(mypy.typestate.type_state, stack).clear()
