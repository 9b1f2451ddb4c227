"""Finds the rule whose fix broke a property, so that one faulty fix is one finding."""

from __future__ import annotations

import dataclasses

from . import judge, shapes
from .model import Bound, Case, Setting, parameters_of
from .source import compile_error, tree_or_none
from .watchdog import watchdog

MOST_SUSPECTS = 40


def narrowed(case: Case, failure: judge.Failure) -> judge.Failure:
    """The failure under only the rules that it needs, named after them."""
    if "only" not in parameters_of(case.tool.run) or failure["exact"]:
        return failure
    if "program" in failure:
        rest = {name: value for name, value in failure.items() if name != "program"}
        on_output = narrowed(Case(case.setting, case.output, case.output_tree), rest)
        return {"program": failure["program"], **on_output}
    said = case.setting.run.diagnostics.get(case.source, ())
    suspects = sorted({one.rule for one in said if one.fixable and not one.line})
    if only := case.setting.options.get("only"):
        rules = only.split(",")
    elif 0 < len(suspects) <= MOST_SUSPECTS and (found := culprits(case, failure["property"], suspects)):
        rules, failure = found
        if len(rules) > 1 and (alone := after_the_others(case, failure["property"], rules)):
            return alone
    else:
        return failure
    oddities = shapes.causes(case.source, failure["family"])
    return {
        **failure,
        "signature": f"{failure['property']}: by the fix of {' with '.join(rules)}",
        # An oddity of layout that it turns out to need is the better name, as it breaks many rules.
        "exact": not oddities,
        "causes": oddities,
        "options": {"only": ",".join(rules)},
    }


def culprits(case: Case, broken: str, suspects: list[str]) -> tuple[list[str], judge.Failure] | None:
    for rule in suspects:
        if failure := failure_under(case, broken, [rule]):
            return [rule], failure
    failure = failure_under(case, broken, suspects) if len(suspects) > 1 else None
    for rule in suspects if failure else ():
        fewer = [other for other in suspects if other != rule]
        if len(fewer) > 1 and (smaller := failure_under(case, broken, fewer)):
            suspects, failure = fewer, smaller
    return (suspects, failure) if failure else None


def after_the_others(case: Case, broken: str, rules: list[str]) -> judge.Failure | None:
    """Mostly one rule is at fault, and the others only write the code that it fails on."""
    for rule in rules:
        others = under(case, [other for other in rules if other != rule])
        judge.run_quietly(others, case.source)
        prepared = others.run.results.get(case.source, case.source)
        if prepared != case.source and compile_error(prepared) is None:
            second = Case(under(case, [rule]), prepared, tree_or_none(prepared))
            if failure := failure_under(second, broken, [rule]):
                return {**narrowed(second, failure), "program": list(prepared)}
    return None


def failure_under(case: Case, broken: str, rules: list[str]) -> judge.Failure | None:
    failure = judge.first_failure(Case(under(case, rules), case.source, case.tree), broken)
    return failure if failure and failure["property"] == broken and "program" not in failure else None


def under(case: Case, rules: list[str]) -> Setting:
    """The case's setting with only these rules, and a fresh time limit."""
    watchdog().watch(watchdog().index, watchdog().seconds)
    options = {**case.setting.options, "only": ",".join(rules)}
    return dataclasses.replace(
        case.setting, options=options, run=Bound(case.tool.run, options, case.setting.target)
    )
