"""The calls that the command makes. A worker hosts one tool, because tools patch each other's modules."""

from __future__ import annotations

import contextlib
import json
import platform
import re
import sys
import time
import traceback
import warnings
from collections import deque
from functools import lru_cache
from importlib import import_module
from typing import Any, Dict, List, Tuple

from .. import gate
from . import blame, branches, command_lines, feedback, judge, project, spare, standalone
from .checkout import CHECKOUTS
from .garbage import COLLECTOR
from .hostile.tidying import tidied
from .model import FOR_ROLES, SKETCHES_FOR_ROLES, Bound, Case, Options, Setting, Tool
from .properties import CRASH, PROPERTIES
from .watchdog import NO_PROGRAM, watchdog

Request = Dict[str, Any]
Reply = Tuple[object, List[bytes]]

# repro.py calls the tool from a shallower stack, so it must not get further than we did.
SPARE_FRAMES = 40
TRIVIAL = b"value = 1\n"
WARMING_SECONDS = 30
WARM: set[str] = set()
IGNORED: list[re.Pattern[str]] = []


@lru_cache(maxsize=None)
def tracer(modules: tuple[str, ...]) -> branches.Tracer:
    return branches.Tracer(modules)


@lru_cache(maxsize=None)
def load(adapter: str, settings: str) -> Tool:
    module = import_module(f"{__package__}.tools.{adapter}")
    given = json.loads(settings) or {}
    if "folder" in given:  # A finding may have been stored with the place of its tool.
        CHECKOUTS.append(given.pop("folder"))
    tool: Tool = getattr(module, "TOOL", None) or module.tool(**given)
    return tool


def tool_of(spec: Request) -> Tool:
    return load(spec["adapter"], json.dumps(spec["settings"]))


def defaults_of(tool: Tool) -> Options:
    return {name: values[0] for name, values in tool.options.items()}


def setting_of(spec: Request, setup: Request, is_warm: bool = True) -> Setting:
    tool, target = tool_of(spec), int(setup["target"].split(".")[1])
    options = {**defaults_of(tool), **setup["options"]}
    run = Bound((is_warm and tool.run_warm) or tool.run, options, target)
    readings = run if tool.readings is tool.run else tool.readings and Bound(tool.readings, options, target)
    then = None
    if setup.get("then"):
        then = setting_of(setup["then"], {**setup, "options": {}, "then": None})
        options["then"] = setup["then"]["name"]
    return Setting(tool, options, setup["kind"], target, run, readings, then)


def start(request: Request, _: list[bytes]) -> Reply:
    """Loads the tool and tries it on a trivial program, which also fills its caches."""
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(sys.getrecursionlimit() + len(list(traceback.walk_stack(None))) + SPARE_FRAMES)
    if request["traced"]:
        branches.prefer_source()
    CHECKOUTS[:] = request["checkouts"]
    try:
        IGNORED[:] = patterns("--ignore", request["ignore"])
        patterns("--crash", (request["spec"]["settings"] or {}).get("crash", []))
        tool = tool_of(request["spec"])
        run = Bound(tool.run_warm or tool.run, defaults_of(tool), min(sys.version_info[1], tool.newest or 99))
        run(TRIVIAL)
        started = time.monotonic()
        run(TRIVIAL + TRIVIAL)
    except ModuleNotFoundError as error:
        return {"missing": str(error)}, []
    except BaseException as error:
        said = (
            str(error)
            if type(error) is ValueError
            else traceback.format_exception_only(type(error), error)[-1]
        )
        return {"broken": said.strip()}, []
    description = {
        "trivial_seconds": time.monotonic() - started,
        "role": tool.role,
        "versions": versions_of(tool),
        "options": tool.options,
        "newest": tool.newest,
        "cost": tool.cost,
        "relies_on": tool.relies_on,
        "kinds": list((tool.kinds or FOR_ROLES[tool.role]).items()),
        "sketches": tool.sketches or SKETCHES_FOR_ROLES.get(tool.role, (0, 0)),
        "follows_imports": tool.follows_imports,
        "keeps_caches": tool.run_warm is not None,
        "share": tool.share,
        "start_cost": tool.start_cost if tool.run_batch or tool.preload else 0,
        "is_compiled": tool.is_compiled,
        "panic_ends_batch": tool.panic_ends_batch,
        "takes_batches": tool.run_batch is not None,
        "is_traceable": bool(tool.traced),
        "composes": tool.role in ("formatter", "fixer") and "composition" not in tool.waives,
    }
    COLLECTOR.start()
    return {"ready": description}, []


def patterns(flag: str, texts: list[str]) -> list[re.Pattern[str]]:
    try:
        compiled = [re.compile(text) for text in texts]
    except re.error as error:
        raise ValueError(f"{flag} {error.pattern!r} is not a regular expression: {error}") from None
    for pattern in compiled:
        if pattern.search(""):
            raise ValueError(f"{flag} {pattern.pattern!r} matches anything, even no text at all")
    return compiled


def versions_of(tool: Tool) -> dict[str, str]:
    versions = {platform.python_implementation(): platform.python_version()}
    for name in tool.distributions:
        metadata = import_module("importlib.metadata")  # It is slow to import, and a worker may start often.
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            versions[name] = "unknown"
    return {**versions, **tool.versions()}


def check(request: Request, sources: list[bytes]) -> Reply:
    setting = setting_of(request["spec"], request["setup"])
    if setting.tool.preload and request["may_die"]:
        with contextlib.suppress(OSError):  # The copy meets it too, and tells of it.
            Bound(setting.tool.preload, setting.options, setting.target)(b"\n".join(sources))
        return spare.in_a_copy(lambda: check_all(request, setting, sources)[0]), []
    return check_all(request, setting, sources)


def check_all(request: Request, setting: Setting, sources: list[bytes]) -> Reply:
    seconds, results = request["seconds"], []
    try:
        watchdog().allow_for_load()
        COLLECTOR.collect_if_due()
        if setting.tool.verdicts:
            return {"checked": list(map(unless_ignored, setting.tool.verdicts(request, sources)))}, []
        warm_up(setting, json.dumps(request["setup"]))
        is_one_call = setting.tool.run_batch and len(sources) > 1
        admitted: deque[Case | judge.Verdict] = deque()
        for index, source in enumerate(sources):
            watchdog().watch(index, seconds)
            admitted.append(judge.admit(setting, source))
        watchdog().watch(NO_PROGRAM, request["batch_seconds"] if is_one_call else 2 * seconds)
        judge.run_ahead(
            setting, [case.source for case in admitted if isinstance(case, Case)], request["last"]
        )
        if request["diagnose"]:
            feedback.diagnose(setting, [case.source for case in admitted if isinstance(case, Case)])
        for index in range(len(sources)):
            case = admitted.popleft()  # Its trees are freed while they are still in the processor's cache.
            if isinstance(case, Case):
                watchdog().watch(index, seconds)
                results.append(check_one(request, case))
            else:
                results.append({"verdict": case})
    except OSError as error:
        return {"fault": str(error)}, []
    finally:
        watchdog().rest()
    return {"checked": results}, []


def unless_ignored(result: dict[str, Any]) -> dict[str, Any]:
    has_failed = isinstance(result["verdict"], dict) and "failed" in result["verdict"]
    if has_failed and is_ignored(result["verdict"]["failed"], [])[0]:
        return {"verdict": "passed", "ignored": True}
    return result


def warm_up(setting: Setting, setup: str) -> None:
    """A tool that fills its caches for new options has not hung."""
    if setup not in WARM and setting.options != defaults_of(setting.tool) and not setting.tool.run_batch:
        WARM.add(setup)
        watchdog().watch(NO_PROGRAM, WARMING_SECONDS)
        judge.run_quietly(setting, TRIVIAL)


def check_one(request: Request, case: Case) -> dict[str, Any]:
    result: dict[str, Any] = {}
    if request["traced"]:
        with tracer(case.tool.traced).tracing() as result["branches"]:
            judge.run_quietly(case.setting, case.source)
    try:
        failure = judge.first_failure(case, request["last"])
        failure = failure and blame.narrowed(case, failure)
        if request["diagnose"]:
            result["answer"] = feedback.answer_to(case)
    except Exception as error:  # One program that we cannot judge must not end a long hunt.
        if getattr(error, "errno", None) in judge.OUR_FAULTS:
            raise
        place = traceback.extract_tb(error.__traceback__)[-1].name
        return {"verdict": {"unjudged": f"{error!a} in {place}"}}
    if failure and is_ignored(failure, [])[0]:
        failure, result["ignored"] = None, True
    result["verdict"] = {"failed": failure} if failure else "passed"
    if (
        request["measure"]
        and not failure
        and case.tree is not None
        and not project.HEADING.search(case.source)
    ):
        result["scores"] = gate.metrics(case.source, "exec", gate.compiled(case.source, "exec"))
    return result


def material(request: Request, _: list[bytes]) -> Reply:
    return feedback.material_of(tool_of(request["spec"])), []


def is_ignored(failure: Request, _: list[bytes]) -> Reply:
    return any(pattern.search(failure[part]) for pattern in IGNORED for part in ("signature", "detail")), []


def laid_out(request: Request, sources: list[bytes]) -> Reply:
    try:
        return None, [(tidied if request["is_hostile"] else project.laid_out)(sources[0])]
    except (AttributeError, RecursionError, ValueError):  # Python 3.8 cannot, and no Python can always.
        return None, sources


def account(request: Request, sources: list[bytes]) -> Reply:
    spec, setup, defaults = request["spec"], request["setup"], defaults_of(tool_of(request["spec"]))
    if setup["kind"] == "hostile":
        return {
            "commands": [import_module(f"{__package__}.tools.hostile").command_line(setup["options"])]
        }, []
    changed = {name: value for name, value in setup["options"].items() if value != defaults.get(name)}
    target, may_run = int(setup["target"].split(".")[1]), request["may_run"] and not setup.get("then")
    return command_lines.account_of(spec, changed, target, sources[0], request["property"], may_run), []


def repro(request: Request, sources: list[bytes]) -> Reply:
    setting = setting_of(request["spec"], request["setup"], is_warm=False)
    if setting.tool.own_repro:
        return setting.tool.own_repro(request, sources[0]), []
    if setting.tool.script:
        return setting.tool.script(setting, sources[0], request["seconds"]), []
    failure = request["failure"]
    broken = next((known for known in PROPERTIES if known.name == failure["property"]), CRASH)
    limits = request["hang_seconds"], request["memory_bytes"]
    return standalone.script(broken, setting, sources[0], failure, *limits), []
