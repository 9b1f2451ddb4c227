"""`py reduce` on a folder."""

import shlex
import sys

import pytest

FILLER = "".join(f"def helper_{number}(value):\n    return value + {number}\n\n\n" for number in range(4))


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def read(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def shop(tmp_path):
    files = {f"{name}.py": FILLER for name in ("__init__", "cart", "sub/__init__", "sub/tax", "sub/zone")}
    write(
        tmp_path / "shop", {**files, "data.bin": "\0", "__pycache__/old.pyc": "", "needed.txt": "one\ntwo\n"}
    )
    write(tmp_path / "shop", {"cart.py": f"{FILLER}ORDER\n", "sub/tax.py": f"RATE\n{FILLER}"})
    return tmp_path / "shop"


@pytest.mark.parametrize("jobs", [1, 4])
def test_only_what_the_test_needs_is_left_and_nothing_is_asked_twice(casesmith, shop, tmp_path, jobs):
    before, log = read(shop), tmp_path / "asked"
    test = f"tail -v -n +1 /dev/null $(find . -type f | sort) | cksum >> {log}"
    test += "; grep -q ORDER cart.py && grep -q RATE sub/tax.py && grep -q two needed.txt"
    done = casesmith(
        "py", "reduce", "shop", "--test", test, "--out", "small", "--jobs", jobs, "--format", "json"
    )
    assert read(tmp_path / "small") == {"cart.py": "ORDER", "sub/tax.py": "RATE", "needed.txt": "two\n"}
    assert (done.json["lines"], done.json["complete"]) == (3, True)
    assert read(shop) == before
    asked = log.read_text().splitlines()
    assert len(set(asked)) == len(asked) > 20


def test_an_import_is_inlined(casesmith, tmp_path):
    write(tmp_path / "app", {"main.py": "from lib.parts import a\n1/a\n", "lib/parts.py": "a=0\n"})
    test = f"{shlex.quote(sys.executable)} -SB {{}}/main.py 2>&1 | grep -q ^ZeroDivisionError"
    done = casesmith("py", "reduce", "app", "--test", test, "--names", "letters")
    assert done.stdout.startswith("# ---- file: main.py ----\n")
    assert "import" not in done.stdout
    assert "in 1 file" in done.stderr


def test_modules_are_merged_if_the_bug_allows(casesmith, shop):
    test = "grep -rq ORDER {} && grep -rq RATE {}"
    (only,) = casesmith("py", "reduce", "shop", "--test", test, "--format", "json").json["files"]
    assert only["source"] in ("ORDERATE", "RATEORDER")


def test_the_original_supplies_nothing_and_its_neighbours_are_found(casesmith, shop, tmp_path):
    (tmp_path / "words").write_text("RATE\n")
    test = f"echo >> log; grep -rhsf ../{tmp_path.name}/words {{}} shop | grep -q ."
    (only,) = casesmith("py", "reduce", "shop", "--test", test, "--format", "json").json["files"]
    assert only == {"path": "sub/tax.py", "source": "RATE"}
    assert (tmp_path / "log").exists()


def test_nothing_of_the_users_is_written_over(casesmith, shop, tmp_path):
    write(tmp_path / "mine", {"notes.txt": "mine"})
    for out, said in [
        ("mine", "not an empty folder"),
        ("shop/small", "never changed"),
        (".", "not an empty"),
    ]:
        assert said in casesmith("py", "reduce", "shop", "--test", "true", "--out", out, status=2).stderr
    assert read(tmp_path / "mine") == {"notes.txt": "mine"}
    assert "not interesting" in casesmith("py", "reduce", "shop", "--test", "false", status=2).stderr
    assert "one file at a time" in casesmith("py", "reduce", "shop", "--tool", "mccabe", status=2).stderr
