"""Fixtures for testing the installed command as a user runs it."""

import functools
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from c_project import Project


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session")
def casesmith_path():
    """The command beside this interpreter, unless CASESMITH names another."""
    return os.environ.get("CASESMITH") or str(Path(sys.executable).with_name("casesmith"))


@pytest.fixture
def casesmith(casesmith_path, tmp_path, need_compiler):
    """Runs the command in the test's own folder, and checks its status: one, several, or None for any."""

    def run(*arguments, status=0, cwd=tmp_path, env=None):
        # Only a sanitizer makes an error in C count.
        if arguments[:2] == ("c", "gen") and status == 1 and "--cc" not in arguments:
            need_compiler("cc", "-fsanitize=address,undefined")
        command = [casesmith_path, *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, timeout=600)
        stdout, stderr = (text.decode(errors="backslashreplace") for text in (done.stdout, done.stderr))
        assert "This is a bug in casesmith" not in stderr, stderr
        if status is not None:
            expected = [status] if isinstance(status, int) else status
            assert done.returncode in expected, (
                f"status {done.returncode}\n{stdout[-2000:]}\n{stderr[-2000:]}"
            )
        return Result(done.returncode, stdout, stderr)

    return run


@pytest.fixture(scope="session")
def missing():
    """Ends a test that lacks something which only CI installs: it is skipped, or in CI fails."""
    return pytest.fail if "CI" in os.environ else pytest.skip


@pytest.fixture(scope="session")
def need(missing):
    """Gives the path of a program that only CI installs."""

    def find(name):
        in_pyenv = sorted(Path.home().glob(f".pyenv/versions/*/bin/{name}"))
        on_path = (shutil.which(name, path=folder) for folder in os.get_exec_path())
        # A pyenv shim exists for every installed version but starts only the selected ones.
        found = [*(path for path in on_path if path and "/shims/" not in path), *in_pyenv]
        if not found:
            missing(f"`{name}` is not installed")
        return str(found[0])

    return find


@pytest.fixture(scope="session")
def need_compiler(need, missing, tmp_path_factory):
    """Gives the path of a compiler that links with these flags. Their libraries are packaged apart."""

    @functools.cache
    def find(name, *flags):
        folder = tmp_path_factory.mktemp("probe")
        (folder / "empty.c").write_text("int main(void) { return 0; }\n")
        if subprocess.run([need(name), "empty.c", *flags], cwd=folder, capture_output=True).returncode:
            missing(f"`{name}` cannot link with {' '.join(flags)}")
        return need(name)

    return find


@pytest.fixture(scope="session")
def hunt_sample():
    """A findings folder as format 1 stored it."""
    return Path(__file__).parent.parent / "crates/casesmith-hunt/tests/format-1"


@pytest.fixture
def project(casesmith, tmp_path):
    return Project(casesmith, tmp_path)
