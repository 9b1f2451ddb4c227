"""Reads what a folder of C tests holds, from its files and from its report."""

import json
import re
import signal
import subprocess

TEST = re.compile(
    r"^(?:static )?void (test_\w+)\(void\)\n\{\n(.*?)^\}\n|^TEST\((.*?)\)\n\{\n(.*?)^\}\n", re.M | re.S
)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def bodies(folder):
    """The text of each test, by its file and its name."""
    return {
        (file.name, match[1] or match[3]): match[2] or match[4]
        for file in folder.glob("test_*")
        if not file.is_symlink()
        for match in TEST.finditer(file.read_text())
    }


def report(folder):
    return json.loads((folder / "report.json").read_text())


def reported(folder):
    """The file, the function and the name of each test, or for an error its kind."""
    return {
        (function["file"], function["name"], test["error"]["kind"] if test["error"] else test["name"])
        for function in report(folder)["functions"]
        for test in function["tests"]
    }


def reproducers(folder):
    return sorted(path.name for path in folder.glob("errors/*.c"))


def start(command, folder, **options):
    # A test run in the background of a shell would hand on its own deafness to Ctrl-C.
    def listen():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "errors": "replace"}
    return subprocess.Popen(command, cwd=folder, preexec_fn=listen, **pipes, **options)
