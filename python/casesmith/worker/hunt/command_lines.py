"""How a person calls each tool on a case, and what it prints then, for a report."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
import sys
import sysconfig
from typing import Any, Mapping, NamedTuple

from .confessions import confession_in
from .model import Options
from .project import files_of, save_project
from .source import SCRATCH

MOST_SECONDS = 20
MOST_LINES = 60
READ = 'open("case.py", "rb").read()'


class Line(NamedTuple):
    # With {target} for the minor version, and {files} where they don't come last.
    start: str
    # What each option adds when it does not have its default. A list of flags needs no entry.
    flags: Mapping[str, str] = {}
    # The same start, with the tool's own check of its output.
    checked: str = ""


def script(code: str) -> Line:
    return Line(f"python -c {shlex.quote(code)}")


LINES = {
    "black": Line(
        "black --fast",
        {
            "line_length": "--line-length={}",
            "preview": "--preview",
            "quotes": "--skip-string-normalization",
            "commas": "--skip-magic-trailing-comma",
            "stub": "--pyi",
            "pinned": "--target-version=py3{target}",
        },
        checked="black",
    ),
    "ruff_format": Line(
        "ruff format --isolated --target-version=py3{target}", {"line_length": "--line-length={}"}
    ),
    "ruff_check": Line(
        "ruff check --isolated --target-version=py3{target} --select=ALL --output-format=concise"
    ),
    "ruff_fix": Line(
        "ruff check --isolated --target-version=py3{target} --fix-only --select={rules}",
        {"unsafe": "--unsafe-fixes"},
    ),
    "yapf": Line("yapf --in-place --style='{{based_on_style: {style}, column_limit: {columns}}}'"),
    "autopep8": Line("autopep8 --in-place", {"line_length": "--max-line-length={}"}),
    "pyformat": Line("pyformat --in-place"),
    "isort": Line(
        "isort", {"profile": "--profile={}", "line_length": "--line-length={}"}, checked="isort --atomic"
    ),
    "autoflake": Line("autoflake --in-place"),
    "pyupgrade": Line("pyupgrade", {"upgrade": "--py3{target}-plus"}),
    "pyflakes": Line("pyflakes", {"doctests": "PYFLAKES_DOCTEST=1"}),
    "flake8": Line("flake8 --isolated"),
    "mccabe": Line("python -m mccabe --min=0"),
    "vulture": Line("vulture", {"by_size": "--sort-by-size"}),
    "pylint": Line("pylint --persistent=no"),
    "mypy": Line("mypy --show-traceback --python-version=3.{target}"),
    "ty": Line("ty check --python-version=3.{target}", {"strict": "--error=all"}),
    "pyrefly": Line("pyrefly check --python-version=3.{target} --preset={preset}"),
    "basedpyright": Line("basedpyright --pythonversion 3.{target}"),
    "cython": Line("cython -3", {"infer_types": "--directive=infer_types=True"}),
    "tokenize": Line("python -m tokenize"),
    "cpython": Line("python -m py_compile", {"optimize": "PYTHONOPTIMIZE={}"}),
    "ast_unparse": script(f"import ast; print(ast.unparse(ast.parse({READ})))"),
    "astroid": script(
        'import astroid; nodes = astroid.parse(open("case.py").read()).nodes_of_class(astroid.nodes.NodeNG); '
        "print([astroid.util.safe_infer(node) for node in nodes if not node.is_statement])"
    ),
    "libcst": script(f"import libcst; print(libcst.parse_module({READ}).bytes)"),
    "parso": script(
        f'import parso; g = parso.load_grammar(version="3.{{target}}"); tree = g.parse({READ}); '
        "print([error.message for error in g.iter_errors(tree)], ascii(tree.get_code()))"
    ),
}
USUAL = {"rules": "ALL", "style": "pep8", "columns": 79}


def command_line(
    spec: dict[str, Any], changed: Options, target: int, source: bytes, checked: bool = False
) -> str:
    """`changed` holds the options that differ from the defaults. Empty for a tool that has no such line."""
    settings, line = spec["settings"] or {}, LINES.get(spec["adapter"])
    if spec["adapter"] == "command" and not checked:
        command = str(settings["command"])
        named = re.sub(r"""(['"]?)\{\}\1""", "case.py", re.sub(r"""(['"]?)\{dir\}\1""", ".", command))
        return named if named != command else f"< case.py {command}"
    if line is None or (checked and not line.checked):
        return ""
    values = {
        **USUAL,
        **changed,
        "target": target,
        "preset": "strict" if changed.get("strict") else "default",
    }
    values["rules"] = changed.get("only") or values["rules"]
    flags = [
        line.flags[name].format(value, **values) for name, value in changed.items() if name in line.flags
    ]
    more = changed.get("flags", [])
    flags += map(shlex.quote, more.split() if isinstance(more, str) else more)
    variables = [flag for flag in flags if not flag.startswith(("-", "'"))]
    start = (line.checked if checked else line.start).format(**values)
    files = [] if start.startswith("python -c") else list(files_of(source))
    return " ".join([*variables, start, *(flag for flag in flags if flag not in variables), *files])


def run_line(line: str, source: bytes) -> tuple[int, str, bytes] | None:
    """The status, what was printed, and case.py afterwards. None if it could not be started, or took long."""
    folder = save_project(source, "report")
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    line = re.sub(r"^((?:\w+=\w+ )*)python ", lambda start: f"{start[1]}{shlex.quote(sys.executable)} ", line)
    with (folder.parent / "printed").open("w+b") as printed:
        try:
            done = subprocess.run(
                ["sh", "-c", f"exec env {line}"],
                cwd=folder,
                env={
                    **os.environ,
                    "PATH": path,
                    "MYPY_CACHE_DIR": os.path.join(SCRATCH.name, "report-cache"),
                },
                stdout=printed,
                stderr=printed,
                timeout=MOST_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return None
        printed.seek(0)
        said = printed.read().decode(errors="replace")
    if done.returncode in (126, 127):
        return None
    if done.returncode < 0:
        said += f"\n(killed by {signal.Signals(-done.returncode).name})"
    return done.returncode, tidied(said), (folder / "case.py").read_bytes()


def tidied(said: str) -> str:
    said = re.sub(re.escape(SCRATCH.name) + "/(report/)?", "", said)
    said = re.sub(
        r'File "[^"]*/((?:site|dist)-packages/|lib/python3[.\d]*/(?!.*-packages/)|bin/)', 'File "', said
    )
    lines = re.sub(r" at 0x[0-9a-f]+", "", said).strip("\n").split("\n")
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 4 : -3 * MOST_LINES // 4] = [f"... {len(lines) - MOST_LINES} lines ..."]
    return "\n".join(lines)


def shows(broken: str, status: int, printed: str, source: bytes) -> bool:
    """A command may do more or less than the adapter's call, and so fail for another reason or not at all."""
    if status < 0 or confession_in(printed, source) is not None:
        return True
    return broken == "refusal" and bool(
        re.search(r"(?i)syntax|pars(e|ing)|cannot format|token|indent", printed)
    )


def account_of(
    spec: dict[str, Any], changed: Options, target: int, source: bytes, broken: str, may_run: bool
) -> dict[str, Any]:
    """See `Account` in `report.rs`."""
    is_a_difference = spec["adapter"] == "difference"
    specs = [spec["settings"][side] for side in ("old", "new")] if is_a_difference else [spec]
    lines = list(filter(None, dict.fromkeys(command_line(one, changed, target, source) for one in specs)))
    account: dict[str, Any] = {"commands": lines}
    if not lines or not may_run or is_a_difference or spec["adapter"] not in LINES:
        return account
    if broken in ("crash", "refusal", "internal-error"):
        ran = run_line(lines[0], source)
        if ran and shows(broken, *ran[:2], source):
            account["printed"] = ran[1]
    elif checked := command_line(spec, changed, target, source, checked=True):
        ran = run_line(checked, source)
        if ran and ran[2] == source and ran[1] and (ran[0] or "warning" in ran[1].lower()):
            account["safety_check"] = {"command": checked, "printed": ran[1]}
    return account
