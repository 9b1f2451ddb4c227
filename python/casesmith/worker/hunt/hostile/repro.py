"""The repro.py of a hostile program, which starts fresh interpreters and needs nothing else."""

from __future__ import annotations

import sys
from typing import Any

from ..standalone import HEADER, literal_of
from . import forks

BODY = '''
import re
import subprocess

SOURCE = {source}
ENVIRONMENT = {environment!r}


def run(source, before="pass", **variables):
    """The exit status of a fresh interpreter, and all that it prints."""
    start = f"import sys; {{before}}; exec(compile(sys.stdin.buffer.read(), 'case.py', 'exec'))"
    done = subprocess.run(
        [sys.executable, "-B", "-W", "ignore", "-X", "faulthandler", "-c", start],
        input=source,
        env={{**os.environ, **ENVIRONMENT, **variables}},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=60,
    )
    return done.returncode, done.stdout.decode(errors="replace")


status, output = run(b"".join(re.findall(rb"(?m)^import .*\\n", SOURCE)))
if status:
    print(output + "Cannot try: the interpreter fails on the imports alone.", file=sys.stderr)
    sys.stderr.flush()
    os._exit(125)
'''
DIES = """\
for attempt in range({attempts}):
    status, output = run(SOURCE)
    if {test}:
        print(f"{{output}}The exit status was {{status}}.", file=sys.stderr, flush=True)
        os._exit(1)
os._exit(0)
"""
DIFFERS = """\
one, other = (re.sub({varying!r}, "", output) for _, output in (run(SOURCE), run(SOURCE, {other})))
if one != other:
    print(f"It prints\\n{{one}}and {without}\\n{{other}}", file=sys.stderr, flush=True)
os._exit(int(one != other))
"""
DEATH = r'status < 0 or re.search("Fatal Python error|ERROR: \\w+Sanitizer|: runtime error: ", output)'
COLD = (
    "sys.monitoring.use_tool_id(5, 'cold'); sys.monitoring.set_events(5, sys.monitoring.events.INSTRUCTION)",
    "sys.setprofile(lambda *_: None)",
)
# Addresses, and the wording of errors, which a fast path may choose for itself.
VARYING = r"""0x[0-9a-f]{6,}|(?<=Error)\((?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)"""


def script(source: bytes, failure: dict[str, Any], attempts: int) -> str:
    if failure["property"] == "jit":
        ending = DIFFERS.format(varying=VARYING, other='PYTHON_JIT="0"', without="without the JIT")
    elif failure["property"] == "specialisation":
        cold = repr(COLD[sys.version_info < (3, 12)])
        ending = DIFFERS.format(varying=VARYING, other=cold, without="when nothing is specialised")
    else:
        test = DEATH if failure["property"] == "crash" else 'status < 0 or "SystemError" in output'
        ending = DIES.format(attempts=attempts, test=test)
    body = BODY.format(source=literal_of(source), environment=forks.environment_of(forks.Mode()))
    return HEADER.format(title=f"The interpreter {failure['summary']}") + body + ending
