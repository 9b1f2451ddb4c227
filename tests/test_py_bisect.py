"""Since when: `py bisect`, `repro.py` under `git bisect run`, and `py replay` on an older release.

The releases are wheels of a stand-in for mccabe, built here, and pip is told to look nowhere else.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile

import astroid
import parso
import pytest

GOOD = """
import ast
class McCabeChecker:
    def __init__(self, tree, name):
        self.tree = tree
    def run(self):
        return []
"""
BAD = GOOD.replace("return []", "return [{}[1] for n in ast.walk(self.tree) if isinstance(n, ast.Lambda)]")
RELEASES = {
    "1.0": GOOD,
    "1.1": GOOD,  # It needs a package that does not exist.
    "1.2": "raise OSError('a broken release')",
    "1.9": BAD.replace("def run(self):", "def run(self):\n        return self.moved()\n    def moved(self):"),
    "1.10": BAD,
    "2.0": GOOD,
}


def files_of(version):
    needs = "Requires-Dist: absent\n" * (version == "1.1")
    info = f"mccabe-{version}.dist-info"
    return {
        "mccabe.py": RELEASES[version],
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: mccabe\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/RECORD": "",
    }


@pytest.fixture(scope="module")
def index(tmp_path_factory, casesmith_path):
    """The wheels, each also unpacked, and a finding of 1.10."""
    home = tmp_path_factory.mktemp("index")
    for version in RELEASES:
        with zipfile.ZipFile(home / f"mccabe-{version}-py3-none-any.whl", "w") as wheel:
            for name, text in files_of(version).items():
                wheel.writestr(name, text)
            wheel.extractall(home / "unpacked" / version)
    hunt = [casesmith_path, "py", "hunt", "mccabe", "--kind=valid", "--with=lambda", "--seed=1", "--count=60"]
    assert subprocess.run(hunt, cwd=home, env={**os.environ, **using(home, "1.10")}).returncode == 1
    return home


def using(index, version):
    return {"PYTHONPATH": str(index / "unpacked" / version)}


@pytest.fixture
def finding(index, tmp_path):
    (found,) = shutil.copytree(index / "findings", tmp_path / "findings").glob("mccabe/crash-*")
    return found


@pytest.fixture
def bisect(casesmith, index):
    def run(*arguments, status=0, **env):
        env = {
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": str(index),
            "XDG_CACHE_HOME": str(index / "cache"),
            **env,
        }
        return casesmith("py", "bisect", *arguments, status=status, env=env)

    return run


def test_the_first_bad_release_is_found_past_those_that_cannot_be_tried(bisect, finding):
    report = finding / "report.md"
    report.write_text(report.read_text() + "\nMy own notes.\n")
    done = bisect(finding, "--format", "json")
    expected = {"last_good": "1.0", "first_bad": "1.9", "fixed_in": "2.0", "untried": ["1.1", "1.2"]}
    assert done.json == {"package": "mccabe", **expected}
    assert "mccabe 1.1: skipped: pip cannot install it" in done.stderr
    assert "mccabe 1.2: skipped: it does not run: OSError: a broken release" in done.stderr
    assert json.loads((finding / "finding.json").read_text())["releases"] == done.json

    sentence = (
        "mccabe 1.9 has it, and 1.0 does not. Between them, 1.1, 1.2 could not be tried. It is gone in 2.0."
    )
    assert sentence in bisect("findings").stdout
    assert report.read_text().count(sentence) == 1
    assert report.read_text().endswith("My own notes.\n")


def test_no_answer_comes_from_releases_that_the_tool_does_not_use(bisect, finding, index):
    done = bisect(finding, "--format", "json", **using(index, "1.10"))
    assert "the tool uses mccabe 1.10 all the same" in done.stderr
    assert done.json["last_good"] is None


def test_the_checkout_does_not_stand_in_for_the_releases(casesmith, bisect, tmp_path):
    (tmp_path / "mccabe.py").write_text(BAD)
    (tmp_path / "mine.py").write_text(
        "import ast, mccabe\ndef check(text): mccabe.McCabeChecker(ast.parse(text), '').run()\n"
    )
    (tmp_path / "case.py").write_text("lambda: 0\n")
    found = bisect("case.py", "--tool", "mine:check", "--package", "mccabe", "--format", "json").json
    assert (found["last_good"], found["first_bad"]) == ("2.0", None)


def test_a_release_that_knows_only_an_older_python_is_tried(casesmith, tmp_path):
    """parso takes the version of Python as an argument, and raises for one that it has no grammar for."""
    (tmp_path / "case.py").write_text("lambda: (yield)\n")
    casesmith("py", "hunt", "parso", "--examples=case.py", "--seed=1", "--count=4", status=1)
    old = shutil.copytree(os.path.dirname(parso.__file__), tmp_path / "old/parso")
    for grammar in (old / "python").glob("grammar31*.txt"):
        grammar.unlink()
    replayed = casesmith(
        "py", "replay", "findings", "--format", "json", env={"PYTHONPATH": str(old.parent)}, status=1
    )
    statuses = {finding["status"] for finding in replayed.json["findings"]}
    assert "failing" in statuses
    assert "changed" not in statuses


def test_a_package_that_makes_no_difference_is_not_blamed(bisect, index, tmp_path):
    # A release of parso that holds nothing, so that the host's is used.
    with zipfile.ZipFile(tmp_path / "parso-1.0-py3-none-any.whl", "w") as wheel:
        for name, text in list(files_of("1.0").items())[1:]:
            wheel.writestr(name.replace("mccabe", "parso"), text.replace("mccabe", "parso"))
    (tmp_path / "case.py").write_text("lambda: (yield)\n")
    done = bisect(
        "case.py", "--tool", "parso", "--package", "mccabe", status=2, PIP_FIND_LINKS=f"{index} {tmp_path}"
    )
    assert "nothing shows that package to be the cause" in done.stderr


def test_astroid_is_asked_for_every_value(casesmith, tmp_path):
    """This copy fails on a value that Pylint has no reason to ask for."""
    copy = shutil.copytree(os.path.dirname(astroid.__file__), tmp_path / "slipped/astroid")
    with (copy / "__init__.py").open("a") as file:
        file.write("nodes.Set.infer = lambda *_, **__: [][0]\n")
    (tmp_path / "case.py").write_text("import os\nsizes = [len(os.sep), {1}]\n")
    done = casesmith(
        "py",
        "reduce",
        "case.py",
        "--tool",
        "astroid",
        "--format",
        "json",
        env={"PYTHONPATH": str(copy.parent)},
    )
    assert done.json["failure"]["signature"].startswith("crash: IndexError")
    assert len(done.json["source"]) <= len("{air}")


def test_wrong_calls_are_explained(bisect, finding, tmp_path):
    (tmp_path / "fine.py").write_text("value = 1\n")
    assert "pip lists no release of absent" in bisect(finding, "--package", "absent", status=2).stderr
    assert "not the name of a package" in bisect(finding, "--package", "a @ b", status=2).stderr
    assert "give --tool" in bisect("fine.py", status=2).stderr
    assert "mccabe has no bug on fine.py" in bisect("fine.py", "--tool", "mccabe", status=2).stderr
    (finding / "case.py").write_text("value = 1\n")
    assert "passes on a fresh install of mccabe 1.10" in bisect(finding, status=2).stderr


def test_an_older_release_fixes_nothing(casesmith, finding, index):
    def status(version):
        replayed = casesmith("py", "replay", "findings", "--format", "json", env=using(index, version))
        return replayed.json["findings"][0]["status"]

    assert (status("1.0"), status("2.0")) == ("absent", "fixed")
    casesmith("py", "hunt", "mccabe", "--count", 5, status=1, env=using(index, "1.0"))
    assert finding.exists()


def test_repro_leads_git_bisect_to_the_commit(finding, tmp_path, need):
    def git(*words):
        command = [need("git"), "-c", "user.name=test", "-c", "user.email=test@localhost", *words]
        env = {**os.environ, "PYTHONPATH": str(checkout), "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(
            command, cwd=checkout, env=env, capture_output=True, text=True, check=True
        ).stdout

    checkout = tmp_path / "checkout"
    checkout.mkdir()
    git("init")
    # The first that git tries does not import.
    for number, text in enumerate([GOOD, GOOD, GOOD, "(", GOOD, BAD, BAD]):
        (checkout / "mccabe.py").write_text(f"{text}\n# {number}\n")
        git("add", ".")
        git("commit", "-m", f"change {number}")
    git("bisect", "start", "HEAD", "HEAD~6")
    git("bisect", "run", sys.executable, str(finding / "repro.py"))
    assert git("log", "-1", "--format=%s", "refs/bisect/bad") == "change 5\n"
    assert "git bisect skip" in git("bisect", "log")
