"""Runs the manual's examples as they are printed, in a project that has the files they name."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Of two equal flags the later counts, so the shell's `casesmith` can shorten a search. A cluster has its own
# tests: here its command is only parsed. Any status but 2 is a result, and a fixer has one only once it has
# changed a program.
SHELL = """
set -e
casesmith() {
    case " $* " in
        *" --cluster "*) set -- "$@" --help;;
        " py hunt "*" --count "*) ;;
        " py hunt ruff-fix "*) set -- "$@" --count 45 --time 5m --seed 1;;
        " py hunt "*) set -- "$@" --count 4 --time 5m --seed 1;;
        " py gen "*" --time "*) set -- "$@" --count 5;;
    esac
    "$CASESMITH" "$@" || [ $? = 1 ]
}
"""
# Examples of one page that need an earlier run.
BEFORE = {
    "reports.md": "casesmith py hunt scripts/check.py:lint --role linter",
    "c-covered.md": "casesmith c gen src/clamp.c -f up --out own; casesmith c check own --lcov lcov.info",
}


@dataclass
class Block:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{self.page.name}:{self.line}"


def blocks(*languages, holding=""):
    found = [
        Block(page, text.count("\n", 0, fence.start()) + 1, *fence.groups())
        for page in PAGES
        for text in [page.read_text()]
        for fence in FENCE.finditer(text)
        if fence[1] in languages and re.search(holding, fence[2], re.MULTILINE)
    ]
    assert found, f"no example in {languages} holds {holding!r}"
    return pytest.mark.parametrize("block", found, ids=str)


@pytest.fixture
def home(tmp_path):
    shutil.copytree(ROOT / "tests/readers_project", tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(tmp_path / "src/order.py", tmp_path / "big.py")
    with (tmp_path / "big.py").open("a") as big:
        big.write("pass\n \x0cg\n")  # Black refuses this, unless it follows a block.
    (tmp_path / "Grammar").mkdir()
    shutil.copy(ROOT / "examples/subset.gram", tmp_path / "Grammar/python.gram")
    (tmp_path / "python").symlink_to(sys.executable)
    (tmp_path / "known.txt").touch()
    return tmp_path


@pytest.fixture
def shell(casesmith_path, home, need):
    def run(script):
        others = [Path(need(name)).parent for name in re.findall(r"--python (py\w+[\d.]*)\b", script)]
        path = [home / "bin", Path(sys.executable).parent, *others, os.environ["PATH"]]
        env = {**os.environ, "CASESMITH": casesmith_path, "PATH": os.pathsep.join(map(str, path))}
        done = subprocess.run(["bash", "-c", SHELL + script], cwd=home, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode(errors="replace")

    return run


@blocks("sh", holding=r"\bcasesmith (py|c|report|doctor|completions)\b")
def test_commands_run(block, shell):
    shell(f"{BEFORE.get(block.page.name, '')}\n{block.text}")


@blocks("console", holding=r"^\$ casesmith")
def test_a_transcript_shows_what_is_printed(block, shell):
    command, *shown = block.text.removeprefix("$ ").splitlines()
    printed = shell(command)
    if "--time" in command:
        return  # The shell cut it short, and no two such runs print the same.
    for line in filter(None, (line.strip(" …") for line in shown)):
        # Which case a hunt ends with depends on the version of Python.
        assert " ".join(line.split(": '")[0].split()) in " ".join(printed.split())


@blocks("yaml", holding="casesmith py hunt")
def test_the_nightly_job_runs(block, shell, home):
    command = " ".join(re.search(r"casesmith py hunt.*?(?=\n *- |\Z)", block.text, re.DOTALL)[0].split())
    shell(re.sub(r"\$\{\{.*?\}\}", "1", command))
    assert (home / "shard-1/report.html").exists()


@blocks("toml", holding=r"^\[functions\.")
def test_settings_are_accepted_whole(block, casesmith, home):
    (home / "casesmith.toml").write_text(block.text)
    assert "warning" not in casesmith("c", "gen", "parser.c").stderr


@blocks("c", holding="^static void test_")
def test_a_shown_c_test_is_one_that_is_written(block, casesmith, home):
    signs = {"queue": "queue_new", "wrap": "RUN_PROGRAM", "uart": "EXPECT_READ"}
    name = next((name for name, sign in signs.items() if sign in block.text), "text")
    target = ["--", "--target=thumbv7em-none-eabi"] if name == "uart" else []
    casesmith("c", "gen", f"examples/{name}.c", "--out", "tests", *target)
    assert block.text in next(home.glob(f"tests/test_{name}*.c")).read_text()


@blocks("python", holding="^def test_")
def test_pytest_recipes_pass(block, home):
    own = (
        "\n\ndef my_format(source):\n    return source\n\n\ndef my_parser_accepts(source):\n    return True\n"
    )
    (home / "test_recipe.py").write_text(block.text + own)
    subprocess.run([sys.executable, "-m", "pytest", "-q", "test_recipe.py"], cwd=home, check=True)


@blocks("python", holding="^import atheris")
def test_the_atheris_recipe_fuzzes(block, home, missing):
    folder = os.environ.get("ATHERIS_DIR") or missing("ATHERIS_DIR names no folder that holds Atheris")
    (home / "fuzz.py").write_text(f"import sys; sys.path.append({folder!r})\n{block.text}")
    command = [sys.executable, "fuzz.py", "-len_control=0", "-seed=1", "-atheris_runs=300"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Done 300" in done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_manual_names_every_flag(casesmith):
    def flags(*command):
        text = casesmith(*command, "--help").stdout
        listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL)
        for name in re.findall(r"^  (?!help)(\w+)", listed[1] if listed else "", re.MULTILINE):
            yield from flags(*command, name)
        yield from re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", text, re.MULTILINE)

    named = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    known = set(flags()) - {"--help", "--version"}
    assert "--all-paths" in known
    assert known - named == set()
