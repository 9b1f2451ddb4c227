"""Runs `c gen` on C that a test writes."""

import textwrap

HEADERS = "".join(f"#include <{name}.h>\n" for name in ("stdbool", "stdint", "stdlib", "string"))


class Project:
    def __init__(self, casesmith, folder):
        self.casesmith, self.folder = casesmith, folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def source(self, code):
        self.write("lib.c", HEADERS + textwrap.dedent(code))

    def report(self, *arguments, status=0, files=("lib.c",)):
        return self.casesmith("c", "gen", *files, "--format", "json", *arguments, status=status).json

    def functions(self, *arguments, **options):
        return {function["name"]: function for function in self.report(*arguments, **options)["functions"]}

    def refusal(self, *arguments):
        """The message of a call that must fail with status 2."""
        result = self.casesmith("c", "gen", *arguments, status=2)
        assert result.stdout == ""
        return result.stderr

    def check(self, folder="out"):
        """Builds the suite natively, which must pass."""
        assert " 0 failed" in self.casesmith("c", "check", folder).stdout


def results(function):
    return {test["returns"] for test in function["tests"] if not test["error"]}


def errors(function):
    return {test["error"]["kind"] for test in function["tests"] if test["error"]}
