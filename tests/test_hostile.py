"""Hostile hunts, in an extension module whose bugs are known. Only casesmith runs an unreduced program."""

import contextlib
import json
import platform
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from casesmith.worker.hunt.hostile import repro
from hunting import hunt, repro_status

SOURCE = Path(__file__).parent / "tools/brittle.c"
HOSTILE = ["cpython", "--kind", "hostile", "--python", sys.executable]
BRITTLE = [*HOSTILE, "--module", "brittle"]


def printed_by(python, code):
    return subprocess.check_output([python, "-c", code], text=True).strip()


@pytest.fixture
def build(tmp_path, missing):
    def build(*flags, python=sys.executable):
        headers = printed_by(python, "import sysconfig; print(sysconfig.get_path('include'))")
        if not Path(headers, "Python.h").exists():
            missing("the interpreter's headers are not installed")
        outside = f'-DOUTSIDE="{tmp_path}/outside"'
        command = [
            "cc",
            "-shared",
            "-fPIC",
            "-w",
            f"-I{headers}",
            outside,
            *flags,
            SOURCE,
            "-o",
            "brittle.so",
        ]
        subprocess.run(command, cwd=tmp_path, check=True)

    return build


def folders_in(tmp_path):
    records = (tmp_path / "findings").glob("cpython/*/finding.json")
    return {json.loads(record.read_text())["signature"]: record.parent for record in records}


def replayed(casesmith, status, python=sys.executable):
    flags = ["--python", python, "--format", "json"]
    return casesmith("py", "replay", "findings", *flags, status=status).json["findings"]


def test_each_bug_of_a_module_is_one_short_finding_until_it_is_fixed(casesmith, build, tmp_path, missing):
    if platform.machine() != "x86_64":
        missing("the C stack is read only on x86-64")
    build()
    hunt(casesmith, *BRITTLE, count=250)
    folders = folders_in(tmp_path)
    mute = next(signature for signature in folders if "mute> returned NULL without setting" in signature)
    needs = {
        "crash: dies in box_peek": ".peek(",
        "crash: dies in brittle_total": "def __index__",
        "crash: an assertion fails in brittle_sure": "brittle.sure(",
        mute: "brittle.mute(",
    }
    assert folders.keys() == needs.keys()
    for signature, folder in folders.items():
        case = (folder / "case.py").read_text()
        assert needs[signature] in case
        assert case.count("\n") <= 20, case
        assert repro_status(folder / "repro.py", cwd=tmp_path) == 1
    assert "box_peek+0x" in (folders["crash: dies in box_peek"] / "report.md").read_text()
    build("-DFIXED")
    assert [repro_status(folder / "repro.py", cwd=tmp_path) for folder in folders.values()] == [0] * 4
    assert [finding["status"] for finding in replayed(casesmith, 0)] == ["fixed"] * 4
    (tmp_path / "brittle.so").unlink()
    assert repro_status(folders[mute] / "repro.py", cwd=tmp_path) == 125
    assert [finding["status"] for finding in replayed(casesmith, 2)] == ["unchecked"] * 4


def test_a_sound_module_has_no_finding(casesmith, build):
    build("-DFIXED")
    assert hunt(casesmith, *BRITTLE, count=100, status=0).json["findings"] == []


def test_a_program_leaves_no_file_and_no_process(casesmith, build, tmp_path):
    build("-DSTRAY")
    assert len(hunt(casesmith, *BRITTLE, count=2).json["findings"]) == 1
    assert not (tmp_path / "outside").exists()
    for command in Path("/proc").glob("*/cmdline"):
        with contextlib.suppress(OSError):
            assert not command.read_bytes().startswith(bytes(tmp_path / "outside"))


def test_a_sanitizers_report_is_a_finding(casesmith, build, need_compiler, tmp_path):
    need_compiler("cc", "-fsanitize=address")
    build("-DSTALE", "-fsanitize=address")
    library = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
    python = tmp_path / "sanitized"
    variables = f"LD_PRELOAD={shlex.quote(library)} ASAN_OPTIONS=detect_leaks=0"
    python.write_text(f'#!/bin/sh\n{variables} exec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    hunt(casesmith, "cpython", "--kind", "hostile", "--module", "brittle", "--python", python, count=2)
    [(signature, folder)] = folders_in(tmp_path).items()
    assert signature == "crash: dies in brittle_stale"
    assert "heap-use-after-free" in (folder / "report.md").read_text()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="older versions specialise nothing")
def test_a_result_that_changes_once_code_is_warm_is_a_finding(casesmith, build, tmp_path):
    build("-DSTRAY")
    hunt(casesmith, *BRITTLE, count=2)
    [folder] = folders_in(tmp_path).values()
    # It stands in for a wrong specialisation, by looking at its own instructions.
    peeks = (
        "import dis\ndef add(a):\n    return a + a\nfor turn in range(99):\n    add(turn)\n"
        "print('BINARY_OP_ADD_INT' in dis.Bytecode(add, adaptive=True).dis())\n"
    )
    (folder / "case.py").write_text(peeks)
    # A case that passes in a fork is not fixed while its repro.py fails.
    assert [finding["status"] for finding in replayed(casesmith, 1)] == ["failing"]
    build("-DFIXED")
    assert [finding["status"] for finding in replayed(casesmith, 0)] == ["fixed"]
    (folder / "case.py").write_text("# Prints the same on every run.\n" + peeks)
    assert "specialisation: the output differs" in json.dumps(replayed(casesmith, 1))
    for source, status in [(peeks, 1), ("print(object())\n", 0)]:
        script = repro.script(source.encode(), {"property": "specialisation", "summary": "differs"}, 1)
        (tmp_path / "repro.py").write_text(script)
        assert repro_status(tmp_path / "repro.py") == status


def test_a_result_that_only_the_jit_gives_is_blamed_on_it(casesmith, build, need, missing, tmp_path):
    python = need("python3.15")
    if printed_by(python, "import sys; print(sys._jit.is_available())") != "True":
        missing("python3.15 has no JIT")
    build("-DSTRAY", python=python)
    hunt(casesmith, "cpython", "--kind", "hostile", "--module", "brittle", "--python", python, count=2)
    [folder] = folders_in(tmp_path).values()
    # It stands in for wrong machine code, by asking whether it is some.
    peeks = (
        "# Prints the same on every run.\nimport sys\ndef turn():\n    seen = False\n"
        "    for _ in range(20000):\n        seen |= sys._jit.is_active()\n    return seen\nprint(turn())\n"
    )
    (folder / "case.py").write_text(peeks)
    assert "jit: the output differs" in json.dumps(replayed(casesmith, 1, python))
    # A script that is written here, where there is no JIT, doesn't turn one on.
    command = ["env", "PYTHON_JIT=1", python, tmp_path / "repro.py"]
    for source, status in [(peeks, 1), ("print(1)\n", 0)]:
        script = repro.script(source.encode(), {"property": "jit", "summary": "differs"}, 1)
        (tmp_path / "repro.py").write_text(script)
        assert subprocess.run(command, capture_output=True).returncode == status


@pytest.mark.skipif(sys.version_info < (3, 11), reason="older versions specialise nothing")
def test_a_hunt_says_which_specialised_instructions_it_reached(casesmith):
    only_loops = ["--with", "hot-loop", "--without", "callback,uninitialised,frame,trace,thread,finalizer"]
    flags = ["--count", 30, "--seed", 1, "--jobs", 1]
    printed = casesmith("py", "hunt", *HOSTILE, *only_loops, *flags, status=[0, 1]).stdout
    assert "specialised instructions were reached" in printed
    assert "CALL_PY_EXACT_ARGS" in printed


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["hunt", "ast.unparse", "--kind", "hostile"], "for `cpython` alone"),
        (["hunt", "--cmd", "python3 {}", "--kind", "hostile"], "for `cpython` alone"),
        (["hunt", "interpreters", "--kind", "hostile"], "`cpython` alone"),
        (["hunt", *HOSTILE, "--examples", "example.py"], "takes no --examples"),
        (["hunt", "cpython", "--module", "array"], "--module needs --kind hostile"),
        (["hunt", *HOSTILE, "--module", "absent"], "No module named 'absent'"),
        (["hunt", *HOSTILE, "--module", "example"], "no function or type that is written in C"),
        (["hunt", *HOSTILE, "--module", "ctypes"], "documented as able to crash"),
        (["hunt", *HOSTILE, "--module", "build/a.so"], "as `import` takes it"),
        (["gen", "--kind", "hostile", "--without", "lambda"], "not one of the hostile kind's"),
        (["gen", "--with", "hot-loop"], "needs the kind `hostile`"),
    ],
)
def test_a_wrong_call_is_refused(casesmith, tmp_path, arguments, complaint):
    (tmp_path / "example.py").write_text("from os import system\n")
    assert complaint in casesmith("py", *arguments, status=2).stderr


def test_nothing_runs_without_the_sandbox(casesmith, tmp_path):
    (tmp_path / "eager.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    for more in ([], ["--module", "eager"]):
        refused = casesmith("py", "hunt", *HOSTILE, *more, status=2, env={"CASESMITH_SANDBOX": "off"})
        assert "offers no sandbox" in refused.stderr
    assert not (tmp_path / "ran").exists()
