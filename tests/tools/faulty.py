"""Tools with one deliberate fault each, and correct ones. `python faulty.py NAME FILE` runs one on a file."""

import ast
import os
import pathlib
import re
import signal
import sys
import time


def has(source, *kinds):
    return any(isinstance(node, kinds) for node in ast.walk(ast.parse(source)))


def tidy(source):
    """A correct formatter."""
    return source if source.endswith(("\n", "\r")) else source + "\n"


def echo(source):
    """A correct parser."""
    return source


def quiet(source):
    """A correct linter."""
    return [node.lineno for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Global)]


def crashes(source):
    if has(source, ast.Lambda):
        raise KeyError("\x1b[2J ``` <script>")
    return source


def crashes_twice(source):
    return {}["assert"] if has(source, ast.Assert) else crashes(source)


def crashes_on_a_form_feed(source):
    return {}["form feed"] if "\f" in source else source


def refuses(source):
    if has(source, ast.Lambda):
        raise SyntaxError("no lambdas here")
    return source


def hangs(source):
    while has(source, ast.Lambda):
        pass
    return source


def sleeps(source):
    time.sleep(1000 if has(source, ast.Lambda) else 0)
    return source


def dies(source):
    if has(source, ast.Lambda):
        os.kill(os.getpid(), signal.SIGSEGV)
    return source


def hangs_on_its_output(source):
    while "#seen" in source:
        pass
    return f"{source}\n#seen\n" if has(source, ast.Lambda) else source


def dies_on_its_output(source):
    if "#seen" in source:
        os.kill(os.getpid(), signal.SIGSEGV)
    return hangs_on_its_output(source)


def trips_on_a_lone_cr(source):
    """One mistake, which breaks another property after a colon."""
    if re.search(r":\r(?!\n)", source):
        raise SyntaxError("no block")
    return source + "\n" if re.search(r"\r(?!\n)", source) else source


def takes_300_megabytes(source):
    return len(bytes(300 << 20)) if has(source, ast.Lambda) else 0


def hoards(source):
    return bytearray(1 << 40) if has(source, ast.Lambda) else source


def breaks_the_code(source):
    return source + "\n(" if has(source, ast.Lambda) else source


def changes_the_meaning(source):
    return source + "\npass\n" if has(source, ast.Lambda) else source


def drops_comments(source):
    return re.sub(r"\A#.*", "#", source)


def adds_lint(source):
    return source + "\nimport unused\n" if has(source, ast.Lambda) else source


def adds_blanks(source):
    return source + "\n \n" if has(source, ast.Lambda) and not source.endswith(" \n") else source


def grows(source):
    return source + "\n" if has(source, ast.Lambda) else source


def wants_left_last(source):
    return with_last_line(source, "#left")


def wants_right_last(source):
    return with_last_line(source, "#right")


def with_last_line(source, comment):
    return source if source.endswith(f"{comment}\n") else f"{source}\n{comment}\n"


CALLS = []


def crashes_when_tired(source):
    """It never fails in a fresh process."""
    CALLS.append(source)
    return {}["tired"] if len(CALLS) > 5 and has(source, ast.Lambda) else source


def litters(source):
    for folder in (".", "~", os.environ.get("TMPDIR", ".")):
        pathlib.Path(folder, "litter").expanduser().touch()
    print("noise on standard output")
    return source


def wanders(source):
    os.chdir(os.path.dirname(__file__))
    return source


def fills_the_disk(source):
    if has(source, ast.Lambda):
        with open("/dev/full", "w") as full:
            full.write(source)
    return source


if __name__ == "__main__":
    path = pathlib.Path(sys.argv[2]) if sys.argv[2:] else None
    text = (path.read_bytes() if path else sys.stdin.buffer.read()).decode()
    result = globals()[sys.argv[1]](text).encode()
    path.write_bytes(result) if path else sys.stdout.buffer.write(result)
