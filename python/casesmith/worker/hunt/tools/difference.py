"""Two installs of a tool, or two tools, whose answers are compared. Each side has a worker of its own."""

from __future__ import annotations

import contextlib
import inspect
import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any, Dict, Iterator
from weakref import WeakKeyDictionary

from ... import serve
from .. import judge, shapes
from ..checkout import CHECKOUTS, INSTALLS_FIRST
from ..differences import FAILURES, Answer, Difference, differences_of, side_by_side
from ..model import Bound, Case, Diagnostic, Options, Outcome, Property, Setting, Symptom, Tool, always
from ..watchdog import untimed, watchdog

Spec = Dict[str, Any]
# A comment that tells a formatter what to leave alone.
DIRECTIVE = re.compile(rb"#.*\b(fmt|yapf|isort|autopep8): ?(off|on|skip|disable|enable)")
# While a hang is reduced, most of the time goes to waiting for it.
SHARE_FOR_A_KNOWN_HANG = 0.1
# Options under which a tool has another style, with changes of its own. Each matches a name or a flag.
MODES = {"preview": "in preview", "stub|pyi": "in a stub"}


class Ended(Exception):
    """A side's worker died."""


class Side:
    def __init__(self, python: str, spec: Spec, leads_the_path: bool) -> None:
        self.python, self.spec, self.leads_the_path = python, spec, leads_the_path
        self.folder = tempfile.mkdtemp()
        self.process: subprocess.Popen[bytes] | None = None
        self.description = self.start()

    def start(self) -> dict[str, Any]:
        variables = {**os.environ, "TMPDIR": self.folder}
        if os.environ.get("CASESMITH_OTHER_PYTHON"):
            variables[INSTALLS_FIRST] = "1"
        if self.leads_the_path:
            variables["PATH"] = os.pathsep.join([os.path.dirname(self.python), *os.get_exec_path()])
        command, pipe = [self.python, "-c", inspect.getsource(serve)], subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=self.folder, env=variables)
        modules = vars(serve)["__loader__"].sources
        self.send([name.partition(".")[2] for name in modules], list(modules.values()))
        greeting = b""
        while not greeting.endswith(serve.READY):
            greeting += self.read(1)
        request = {"spec": self.spec, "traced": False, "checkouts": CHECKOUTS, "ignore": []}
        ((state, said),) = self.call("service.start", request, [])[0].items()
        if state != "ready":
            problem = "is not installed" if state == "missing" else "does not work"
            raise ValueError(f"`{self.spec['name']}` {problem} in {self.python}: {said}")
        return dict(said)

    def send(self, header: object, blobs: list[bytes]) -> None:
        assert self.process
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # Reading tells how it ended.
            self.process.stdin.write(serve.frame(header, blobs))
            self.process.stdin.flush()

    def read(self, length: int) -> bytes:
        assert self.process
        assert self.process.stdout
        received = self.process.stdout.read(length)
        if len(received) < length:
            status, self.process = self.process.wait(), None
            raise Ended(
                f"killed by {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"
            )
        return received

    def call(self, function: str, argument: object, blobs: list[bytes]) -> tuple[Any, list[bytes]]:
        if self.process is None:
            self.start()
        self.send({"function": f"hunt.{function}", "argument": argument}, blobs)
        prefix = self.read(4)
        reply, blobs = serve.read_frame(io.BytesIO(prefix + self.read(int.from_bytes(prefix, "little"))))
        if "raised" in reply:
            raise RuntimeError(reply["raised"])
        return reply["value"], blobs

    def request(self, options: Options, target: int) -> dict[str, Any]:
        return {"spec": self.spec, "setup": {"kind": "valid", "target": f"3.{target}", "options": options}}

    def answers(
        self, sources: list[bytes], options: Options, target: int, seconds: float
    ) -> list[Answer | None]:
        request = {**self.request(options, target), "seconds": seconds}
        try:
            told, outputs = self.call("side.answers", request, sources)
        except Ended as end:
            if len(sources) > 1:
                halves = sources[: len(sources) // 2], sources[len(sources) // 2 :]
                return [answer for half in halves for answer in self.answers(half, options, target, seconds)]
            if re.search("SIGPROF|SIGALRM", str(end)):
                return [Answer(failure=("hang", "", "(no answer in time)"), seconds=seconds)]
            return [Answer(failure=("crash", str(end), str(end)))]
        return [
            one
            and Answer(
                output, [Diagnostic(*said) for said in one["diagnostics"]], one["failure"], one["seconds"]
            )
            for one, output in zip(told, outputs)
        ]


class Compared(bytes):
    """The new side's output, with the answers of both."""

    old: Answer | None
    new: Answer | None


class Pair:
    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new, self.role = old, new, new.description["role"]
        ours, theirs = new.description["options"], old.description["options"]
        self.options = {
            name: values for name, values in ours.items() if values[1:] and theirs.get(name) == values
        }
        self.labels = labels_of(old, new)
        # For a batch that is being checked, its outcomes with one mode turned off.
        self.without_a_mode: WeakKeyDictionary[Bound, dict[str, dict[bytes, Any]]] = WeakKeyDictionary()

    def run_batch(self, sources: list[bytes], options: Options, target: int) -> list[Outcome]:
        seconds = watchdog().seconds * (SHARE_FOR_A_KNOWN_HANG if "hangs" in options.get("change", "") else 1)
        drawn = {name: value for name, value in options.items() if name in self.options}
        with untimed():
            answers = [side.answers(sources, drawn, target, seconds) for side in (self.old, self.new)]
        outcomes = []
        for source, old, new in zip(sources, *answers):
            compared = Compared(new.output if new and not new.failure and self.role != "linter" else source)
            compared.old, compared.new = old, new
            outcomes.append(Outcome(compared, new.diagnostics if new else ()))
        return outcomes

    def difference_in(self, case: Case) -> Difference | None:
        """The one that is being followed, or else any, so that a common one hides no other."""
        old, new = case.output.old, case.output.new
        found = differences_of(old, new, self.role) if old and new else []
        followed = [one for one in found if one.name == case.setting.options.get("change")]
        return (followed or [found[zlib.crc32(case.source) % len(found)]])[0] if found else None

    def modes_needed(self, difference: Difference, case: Case) -> str:
        """So that a change to the preview style hides no change of that name to the usual one."""
        if difference.about.endswith("fails"):
            return ""
        setting, needed = case.setting, ""
        for mode, options in without_each_mode(setting.options, self.options):
            outcomes = self.without_a_mode.setdefault(setting.run, {}).setdefault(mode, {})
            if case.source not in outcomes:
                sources = list(setting.run.results) if setting.tool.run_batch else [case.source]
                outcomes.update(zip(sources, self.run_batch(sources, options, setting.target)))
            old, new = outcomes[case.source].output.old, outcomes[case.source].output.new
            if not (old and new and difference in differences_of(old, new, self.role)):
                needed += f", {mode}"
        return needed

    def failure_on(self, case: Case) -> judge.Failure | None:
        difference = self.difference_in(case)
        if difference is None:
            return None
        modes, kind = self.modes_needed(difference, case), difference.name.partition(":")[0]
        # A refusal's words vary with the code around its cause, so its variants meet in one smallest case.
        name, is_refusal = difference.name + modes, kind.endswith(FAILURES["refusal"])
        causes = [*by_oddities(difference, case), *difference.causes]
        causes = [f"difference: {cause}{modes}" for cause in causes]
        detail = side_by_side(difference, (case.output.old, case.output.new), self.labels)
        summary, family = f"shows that {self.labels[1]} {name}", kind if is_refusal else name
        broken = Property("difference", summary, 1, always, always, lambda _: Symptom("", ""), family=family)
        failure = judge.failure(broken, Symptom(name, detail, not (causes or is_refusal), causes), case)
        if self.role == "formatter":
            failure["unbound"] = []  # It never looks at what a name is bound to, so the case need bind none.
        return {**failure, "options": {"change": difference.name}}

    def script(self, setting: Setting, source: bytes, seconds: float) -> str:
        watchdog().seconds = seconds
        case = Case(setting, source, None)
        difference, old = self.difference_in(case), case.output.old
        if difference is None:
            return "raise SystemExit(125)\n"
        drawn = {name: value for name, value in setting.options.items() if name in self.options}
        request = {
            **self.new.request(drawn, setting.target),
            **difference._asdict(),
            "title": f"unlike {self.labels[0]}, the tool {difference.name}",
            "old_diagnostics": [one for one in old.diagnostics if one.rule == difference.rule],
            "hangs": "hangs" in difference.name,
            "seconds": seconds / 2,
            "leads_the_path": self.new.leads_the_path,
        }
        return str(self.new.call("side.script", request, [source, old.output])[0])

    def versions(self) -> dict[str, str]:
        old, new = (side.description["versions"] for side in (self.old, self.new))
        return {
            **new,
            **{f"{name} (old)": version for name, version in old.items() if new.get(name) != version},
        }

    def material(self) -> Any:
        return self.new.call("service.material", {"spec": self.new.spec}, [])[0]


def without_each_mode(options: Options, values: dict[str, list[Any]]) -> Iterator[tuple[str, Options]]:
    for sign, mode in MODES.items():
        for name, (default, *_) in values.items():
            chosen = options[name]
            if re.search(sign, name) and chosen != default:
                yield mode, {**options, name: default}
            elif isinstance(chosen, list) and re.search(sign, " ".join(chosen)):
                yield mode, {**options, name: [flag for flag in chosen if not re.search(sign, flag)]}


def by_oddities(difference: Difference, case: Case) -> list[str]:
    """Its names if it needs an oddity, which can change any part of the layout. A crash has its place."""
    kind = difference.name.partition(":")[0]
    if case.tree is None or difference.about == "diagnostics" or kind.endswith(("crashes", "hangs")):
        return []
    oddities = [cause.partition("needs ")[2] for cause in shapes.causes(case.source, "")]
    oddities += ["a comment that turns formatting off"] * bool(DIRECTIVE.search(case.source))
    return [
        f"{'writes other output' if difference.about == 'output' else kind}, given {one}" for one in oddities
    ]


def labels_of(old: Side, new: Side) -> list[str]:
    def label(side: Side, other: Side) -> str:
        own = list(side.description["versions"].items())
        differing = [
            pair for pair in own[1:] + own[:1] if other.description["versions"].get(pair[0]) != pair[1]
        ]
        name, version = (differing or own[1:] or [("", "")])[0]
        is_own = side.spec["name"].startswith(name.lower())
        return " ".join(filter(None, [side.spec["name"], "" if is_own else f"with {name}", version]))

    labels = [label(old, new), label(new, old)]
    return labels if labels[0] != labels[1] else [f"the old {labels[0]}", f"the new {labels[1]}"]


def taking(names: list[str], function: Any) -> Any:
    """An adapter gets the options that its signature names."""
    parameters = (inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names)
    function.__signature__ = inspect.Signature(list(parameters))
    return function


def tool(old: Spec, new: Spec) -> Tool:
    old_python = os.environ.get("CASESMITH_OTHER_PYTHON")
    leads_the_path = bool(old_python) and json.dumps(old) == json.dumps(new) and new["adapter"] == "command"
    pair = Pair(
        Side(old_python or sys.executable, old, leads_the_path), Side(sys.executable, new, leads_the_path)
    )
    both, names = [side.description for side in (pair.old, pair.new)], [*pair.options, "change", "target"]
    if (both[0]["role"] == "linter") != (both[1]["role"] == "linter"):
        roles = [f"`{spec['name']}` is a {side['role']}" for spec, side in zip((old, new), both)]
        raise ValueError(f"{' and '.join(roles)}, so their answers cannot be compared")
    run = taking(names, lambda source, target, **options: pair.run_batch([source], options, target)[0])
    run_batch = taking(names, lambda sources, target, **options: pair.run_batch(sources, options, target))
    return Tool(
        pair.role,
        run,
        options=pair.options,
        newest=min((side["newest"] for side in both if side["newest"]), default=None),
        cost=sum(side["cost"] for side in both),
        start_cost=sum(side["start_cost"] for side in both),
        run_batch=run_batch if all(side["takes_batches"] for side in both) else None,
        waives=("composition",),
        kinds=dict(both[1]["kinds"]),
        follows_imports=all(side["follows_imports"] for side in both),
        rules=lambda: pair.material()["rules"],
        examples=lambda: [*(material := pair.material())["pages"], *map(Path, material["files"])],
        versions=pair.versions,
        judge=pair.failure_on,
        script=pair.script,
    )
