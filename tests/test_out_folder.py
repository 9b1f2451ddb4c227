"""Random sequences of commands, some interrupted, on one `--out` folder that also holds a user's files.

No file of theirs changes, and no test, error or finding disappears unless the code that it was about did.
"""

import json
import os
import random
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from c_folder import bodies, reported, start

# Each function, in each of its versions. `None` is its absence.
SOURCES = {
    "a/util.c": {"parse": ["return 10 / n;", "return 11 / n;", "return n;"], "up": ["return n > 4;", None]},
    "b/util.c": {"parse": ["return 20 / n;", "return 20 % n;"]},
    "m.c": {
        "low": ["return n < 3 ? 3 : n;", "return n < 5 ? 5 : n;"],
        "twice": ["return 2 * low(n);", "return 9 / (low(n) - 7);", None],
    },
}
CALLERS = {("m.c", "low"): [("m.c", "twice")]}
TOOL = ["faulty:crashes_twice", "--role", "linter", "--layout", "plain", "--with", "lambda,assert"]
OWN_FILES = [
    "notes.txt",
    "CMakeLists.txt",
    "Makefile",
    "errors/mine.c",
    "test_mine.c",
    ".stage/x",
    "mine/case.py",
]
# Names that a command would like to use, if the user hasn't.
COVETED = {
    "c": ["test_m.c", "test_b_util.c", "report.json", "report.html", "suite.json", "tests.cmake"],
    "py": ["000001.py", "report.html", "baseline.txt"],
}


class World:
    def __init__(self, command, folder, seed, halves):
        self.command, self.folder, self.out = command, folder, folder / "out"
        self.random, self.halves, self.log = random.Random(seed), halves, []
        self.versions = {(file, name): 0 for file, functions in SOURCES.items() for name in functions}
        self.comments = dict.fromkeys(SOURCES, 0)
        # What the folder held after the last command, each with the code that it is about.
        self.held = {}
        # The code that has changed since a whole run last looked at it.
        self.changed = set()
        self.own, self.in_the_way, self.seconds = {}, [], 0.3
        for file in SOURCES:
            self.write_source(file)
        shutil.copy(Path(__file__).parent / "tools/faulty.py", folder)
        for name in OWN_FILES:
            self.plant(name, is_link=False)
        self.plant("link", is_link=True)

    def write_source(self, file):
        versions = {name: codes[self.versions[file, name]] for name, codes in SOURCES[file].items()}
        code = [
            f"int {name}(unsigned char n) {{\n    {body}\n}}\n" for name, body in versions.items() if body
        ]
        (self.folder / file).parent.mkdir(exist_ok=True)
        (self.folder / file).write_text("/* A comment. */\n" * self.comments[file] + "".join(code))

    def plant(self, name, is_link):
        path = self.out / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if is_link:
            path.symlink_to(self.folder / f"target-of-{name}")
        path.write_text(f"the user's {name}")
        self.own[name] = is_link

    def run(self, *words, may_refuse=False, may_be_interrupted=True):
        """Gives whether the command ran to its end and wrote what it had to."""
        sign = self.random.choice([signal.SIGINT, signal.SIGKILL, None, None, None])
        sign, moment = sign if may_be_interrupted else None, self.random.random()
        self.log.append(f"{' '.join(words)} ({sign!r} at {moment:.2f})")
        started, before = time.monotonic(), self.listing()
        with start([self.command, *words], self.folder) as process:
            if sign:
                # Half the signals come just as the folder starts to change.
                while process.poll() is None and (
                    time.monotonic() - started < 2 * moment * self.seconds
                    if moment < 0.5
                    else self.listing() == before
                ):
                    time.sleep(0.0002)
                process.send_signal(sign)
            said = process.communicate(timeout=300)[1]
        self.log.append(f"status {process.returncode}\n{said}")
        assert "bug in casesmith" not in said
        if not sign:
            is_blocked = any(name in said for name in self.in_the_way) or "not finished writing" in said
            assert process.returncode in (0, 1) or (process.returncode == 2 and (may_refuse or is_blocked))
            self.seconds = time.monotonic() - started if words[1] in ("gen", "hunt") else self.seconds
        self.verify()
        return not sign and process.returncode != 2

    def listing(self):
        return sorted(os.listdir(self.out))

    def verify(self):
        for name, is_link in self.own.items():
            assert ((self.out / name).read_text(), (self.out / name).is_symlink()) == (
                f"the user's {name}",
                is_link,
            )
        now = self.holdings()
        lost = {thing for thing, code in self.held.items() if thing not in now and code not in self.changed}
        assert not lost
        self.held = now

    def holdings(self):
        """Each test and error, in the files and in the report, and each finding."""
        held = {}
        for (file, name), body in bodies(self.out).items():
            source = re.search(r'#include "\.\./(.*\.c)"', (self.out / file).read_text())[1]
            held[source, name, body] = (source, name.split("_")[1])
        for file in set(self.out.glob("errors/*.c")) - {self.out / "errors/mine.c"}:
            found = re.search(
                r'/\* (\S+) at.*?in (\w+) at.*?#include "(?:\.\./)+(.*?\.c)"', file.read_text(), re.S
            )
            held[found.groups()] = (found[3], found[2])
        if (self.out / "report.json").exists() and "report.json" not in self.own:
            held |= {("report", *test): test[:2] for test in reported(self.out)}
        for file in self.out.glob("[!.]*/*/finding.json"):
            is_fixable = b"assert" in file.with_name("case.py").read_bytes()
            held["finding", json.loads(file.read_text())["signature"]] = "assert" if is_fixable else "lambda"
        return held

    def present(self, file):
        return [name for name, codes in SOURCES[file].items() if codes[self.versions[file, name]]]

    def c_gen(self):
        files = self.random.choice([[file] for file in SOURCES] + [["a/util.c", "m.c"]])
        options = self.random.choice([[], [], ["--shard", "1/2"], ["--paths", "1"], ["--time", "1ms"]])
        if self.random.random() < 0.3:
            options = ["--function", self.random.choice(self.present(files[0]))]
        seed = str(self.random.randrange(3))
        words = ["c", "gen", *files, *options, "--seed", seed, "--jobs", "1", "--out", "out"]
        if self.run(*words, may_refuse="--time" in options) and not options:
            self.changed -= {(file, name) for file in files for name in SOURCES[file]}

    def c_merge(self):
        file = self.random.choice(list(SOURCES))
        shutil.rmtree(self.folder / "part", ignore_errors=True)
        self.run("c", "gen", file, "--seed", "7", "--jobs", "1", "--out", "part", may_be_interrupted=False)
        own = (
            ["out"]
            if self.random.random() < 0.5 and any(code[0] in SOURCES for code in self.held.values())
            else []
        )
        self.run("c", "merge", *own, "part", "--out", "out")

    def c_check(self):
        self.run("c", "check", "out", "--jobs", "1", may_refuse=not bodies(self.out))

    def c_edit(self):
        file, name = self.random.choice(list(self.versions))
        if self.random.random() < 0.4:
            self.comments[file] += 1
        else:
            self.versions[file, name] = (self.versions[file, name] + 1) % len(SOURCES[file][name])
            self.changed |= {(file, name), *CALLERS.get((file, name), [])}
        self.log.append(f"edit {name} in {file}")
        self.write_source(file)

    def py_gen(self):
        # It may refuse to put other programs in the place of its earlier ones.
        self.run(
            "py",
            "gen",
            "--count",
            "3",
            "--seed",
            str(self.random.randrange(2)),
            "--out",
            "out",
            may_refuse=True,
        )

    def py_hunt(self, out="out", **options):
        count, seed = self.random.choice(["5", "100"]), str(self.random.randrange(3))
        self.run(
            "py", "hunt", *TOOL, "--count", count, "--seed", seed, "--jobs", "1", "--out", out, **options
        )

    def py_merge(self):
        self.py_hunt("found", may_be_interrupted=False)
        own = ["out"] if self.random.random() < 0.5 and "lambda" in self.held.values() else []
        self.run("py", "merge", *own, "found", "--out", "out")

    def py_replay(self):
        self.run("py", "replay", "out", "--jobs", "1", may_refuse="lambda" not in self.held.values())

    def py_edit(self):
        with (self.folder / "faulty.py").open("a") as tool:
            tool.write("\ncrashes_twice = crashes\n")
        self.changed.add("assert")
        self.log.append("fix the tool's crash on `assert`")

    def report(self):
        form = self.random.choice([[], ["--sarif", "out.sarif"]])
        self.run("report", "out", *form, may_refuse=not self.held)

    def get_in_the_way(self):
        if self.in_the_way:
            name = self.in_the_way.pop()
            (self.out / name).unlink()
            del self.own[name]
            return
        free = [
            name for half in self.halves for name in COVETED[half] if not os.path.lexists(self.out / name)
        ]
        for name in self.random.sample(free, min(len(free), 1)):
            self.log.append(f"the user writes {name}")
            self.plant(name, is_link=self.random.random() < 0.5)
            self.in_the_way.append(name)

    def step(self):
        steps = [self.report, self.get_in_the_way, *[self.get_in_the_way] * 6 * len(self.in_the_way)]
        if "c" in self.halves:
            steps += [*[self.c_gen] * 7, *[self.c_edit] * 3, self.c_merge, self.c_check]
        if "py" in self.halves:
            steps += [*[self.py_hunt] * 4, self.py_gen, self.py_merge, self.py_replay, self.py_edit]
        self.random.choice(steps)()


@pytest.mark.parametrize("seed", range(int(os.environ.get("CASESMITH_SEQUENCES", "1"))))
def test_nothing_is_lost(casesmith, casesmith_path, tmp_path, seed):
    # A contributor's build may have only one half.
    halves = [half for half in ("c", "py") if casesmith(half, "--help", status=None).status == 0]
    world = World(casesmith_path, tmp_path, seed, halves)
    try:
        for _ in range(20):
            world.step()
    finally:
        print("\n".join(world.log))
    assert world.held
