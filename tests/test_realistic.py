"""Realistic programs, as mypy and ruff judge them. They are never run."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
RIGHT = ("--without", "mistake,awkward-part,test-case", "--layout", "plain")


@pytest.fixture
def generate(casesmith, tmp_path):
    def run(count, *options):
        folder = tmp_path / "programs"
        casesmith(
            "py", "gen", "--kind", "realistic", "--seed", 1, "--count", count, "--out", folder, *options
        )
        return folder

    return run


def tool(*command, cwd):
    return subprocess.run([sys.executable, "-m", *command], cwd=cwd, capture_output=True, text=True).stdout


def ruff(folder, *options):
    check = ("ruff", "check", "--isolated", "--no-cache", "--preview", "--target-version=py313")
    return json.loads(tool(*check, "--output-format=json", *options, ".", cwd=folder))


def test_mypy_finds_few_lines_wrong_without_mistakes(generate):
    folder = generate(30, *RIGHT)
    errors = [
        line for line in tool("mypy", "--config-file=", ".", cwd=folder).splitlines() if ": error: " in line
    ]
    lines = sum(bool(line) for path in folder.glob("*.py") for line in path.read_text().splitlines())
    assert not [error for error in errors if "[syntax]" in error]
    assert 0 < len(errors) < lines / 25, errors


def test_names_resolve_without_mistakes(generate):
    folder = generate(200, *RIGHT, "--packages", "--target", "3.13", "--no-verify")
    undefined = {Path(row["filename"]).relative_to(folder).parts[0] for row in ruff(folder, "--select=F821")}
    assert len(undefined) <= 6


def test_they_set_off_most_of_a_linters_rules(generate):
    folder = generate(800, "--packages", "--target", "3.13", "--no-verify")
    assert len(ruff(folder, "--select=ALL", "--statistics")) > 550


def test_a_package_imports_only_files_that_it_has(generate):
    kinds = set()
    for project in generate(150, "--with", "package", "--no-verify", *RIGHT).iterdir():
        for path in project.rglob("*.py*"):
            kinds.add(path.suffix)
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ImportFrom) and node.level:
                    kinds.add(node.level)
                    target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                    assert target.is_dir() or any(target.parent.glob(f"{target.name}.py*")), path
    assert kinds >= {".py", ".pyi", 1, 2}


def test_the_python_api_writes_what_the_command_does(generate):
    import casesmith

    assert casesmith.generate(1, kind="realistic") == next(generate(1).iterdir()).read_text()


def test_the_table_of_the_library_follows_from_typeshed():
    def rows(text):
        # The counts of uses depend on the interpreter that ran the script.
        return [(*row[:2], *row[3:]) for row in (line.split("\t") for line in text.splitlines()[1:])]

    script = subprocess.run(
        [sys.executable, ROOT / "scripts/typeshed_library.py"], capture_output=True, text=True, check=True
    )
    stored = (ROOT / "crates/casesmith-pygen/src/typed/library.tsv").read_text()
    assert rows(script.stdout) == rows(stored), "run the script again"
