#!/usr/bin/env python3
"""Derive the hostile kind's table of C functions and types from interpreters, one of each version.

Usage: python3 scripts/hostile_surface.py python3.8 ... python3.15 \\
    > crates/casesmith-pygen/src/typed/hostile/surface.tsv

Only what stays inside the process and returns by itself is listed.
"""

from __future__ import annotations

import json
import re
import runpy
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

SURVEY = Path(__file__).parent.parent / "python/casesmith/worker/hunt/hostile/survey.py"
MODULES = """
builtins array ast binascii bisect bz2 cmath codecs collections compression.zstd contextvars csv datetime
decimal functools heapq io itertools lzma marshal math mmap operator pickle pyexpat queue re sqlite3
string.templatelib struct sys time types typing unicodedata weakref xml.etree.ElementTree zlib _abc _asyncio
_json _lsprof _random _statistics _string _thread _warnings
""".split()  # noqa: SIM905
# It reaches outside the process, waits, takes much memory or time, or belongs to another row.
WITHHELD = re.compile(
    r"""(?x)
    builtins\.(open|input|print|breakpoint|id|globals|locals|vars|object\b|bool\b)
    | builtins\.(?!(BaseE|(OS|Syntax|Import|Attribute|Name|Unicode\w+)Error|StopIter))
      \w*(Error|Warning|Exception|Exit|Interrupt|Iteration)\b
    | io\.(open|FileIO|\w*Base\b) | mmap\.mmap\.(__new__|__init__|madvise|set_name) | ast\.(?!AST\b)
    | sqlite3\.(connect|enable_)
    | sqlite3\.Connection\.(__init__|__new__|\w*load_extension|backup|deserialize)
    | queue\.SimpleQueue\.get$ | _thread\.(?!_local\b) | _asyncio\.(?!Future\b)
    | sys\.(?!(getsizeof|intern)$) | time\.(?!(strftime|asctime|mktime|gmtime|ctime|struct_time)\b)
    | lzma\.LZMACompressor | compression\.zstd\.(ZstdCompressor|ZstdFile) | codecs\.(un)?register$
    | types\.(Frame|Coroutine|AsyncGenerator|Traceback|Builtin|Capsule|None|Ellipsis|NotImplemented|Lambda)
    | types\.(ClassMethod|Member|Wrapper|MethodWrapper) | weakref\.(CallableProxyType|WeakMethod)
    | builtins\.__lazy | collections\.User | decimal\.DecimalTuple | re\.RegexFlag
    | compression\.zstd\.(\w+Parameter|Strategy|FrameInfo) | mmap\.error | io\.BlockingIOError
    | sqlite3\.(Binary|Date|Time|Optimized) | weakref\.(KeyedRef|finalize)
    | _asyncio\.Future\.__(init|new)__ | _lsprof\.profiler_
    | typing\.(NewType|Text|_|Forward|Protocol|Supports)
    | (?!builtins\.(type|super)\.|types\.|weakref\.|_thread\.).*\.__(getattribute|setattr|delattr)__
    """
)
# Classes that no module exports, by the name of their recipe.
HIDDEN = {
    "iterator": "iter([])",
    "dict_items": "{}.items()",
    "csv_reader": "load('csv').reader([])",
    "csv_writer": "load('csv').writer(load('io').StringIO())",
    "hash_object": "load('hashlib').shake_128()",
    "json_encoder": "load('_json').make_encoder(None, str, str, None, '', '', 0, 0, 0)",
    "json_scanner": "load('json').JSONDecoder().scan_once",
    "key_wrapper": "load('functools').cmp_to_key(max)",
    "lru_cache": "load('functools').lru_cache(1)(max)",
    "multibyte_decoder": "load('codecs').getincrementaldecoder('hz')()",
    "multibyte_encoder": "load('codecs').getincrementalencoder('hz')()",
    "multibyte_reader": "load('codecs').getreader('hz')(None)",
    "multibyte_writer": "load('codecs').getwriter('hz')(None)",
    "signal_flags": "load('decimal').Context().flags",
    "zlib_compressor": "load('zlib').compressobj()",
    "zlib_decompressor": "load('zlib').decompressobj()",
}
OLDEST, NEWEST = 8, 15


def holders() -> Iterator[tuple[str, str, dict[str, str]]]:
    """Those of the interpreter that runs this."""
    survey = runpy.run_path(str(SURVEY))
    for module in MODULES:
        try:
            found = list(survey["holders_in"](module))
        except ImportError:
            continue
        for role, name, members in found:
            own = survey["safe_members"](name, members)
            if role == "module":
                own = {key: own[key] for key in own if module == "builtins" or not is_foreign(module, key)}
            elif is_foreign(module, name.rpartition(".")[2]):
                continue
            yield role, name, {key: own[key] for key in own if not WITHHELD.match(f"{name}.{key}")}
    for name, example in HIDDEN.items():
        members = survey["members_of"](type(eval(example, {"load": import_module})))
        yield "hidden", name, {key: usage for key, usage in members.items() if key != "__new__"}


def is_foreign(module: str, name: str) -> bool:
    """Whether the module has it only for its own use."""
    imported = import_module(module)
    is_exported = name in getattr(imported, "__all__", [name])
    return not is_exported or (name.startswith("_") and not module.startswith("_"))


def span(versions: list[int]) -> str:
    return "" if (versions[0], versions[-1]) == (OLDEST, NEWEST) else f"{versions[0]}-{versions[-1]}"


def main(interpreters: list[str]) -> None:
    answers = sorted(json.loads(subprocess.check_output([python, __file__])) for python in interpreters)
    table: dict[tuple[str, str], dict[str, dict[int, str]]] = {}
    for minor, found in answers:
        for role, name, members in found:
            for member, usage in members.items():
                table.setdefault((name, role), {}).setdefault(member, {})[minor] = usage
    print("# Written by scripts/hostile_surface.py. surface.rs describes the rows.")
    for (name, role), rows in sorted(table.items()):
        whole = span(sorted({minor for usages in rows.values() for minor in usages}))
        words = []
        for member, usages in sorted(rows.items()):
            own = span(list(usages))
            words.append(member + usages[max(usages)] + (f"@{own}" if own != whole else ""))
        print(role, re.sub(r"^builtins\.", "", name), whole, " ".join(words), sep="\t")


if __name__ == "__main__":
    if sys.argv[1:]:
        main(sys.argv[1:])
    else:
        json.dump([sys.version_info[1], list(holders())], sys.stdout)
