import subprocess
import sys


def parts(result):
    return {part["name"]: part for section in result.json["sections"] for part in section["parts"]}


def test_doctor_names_what_it_finds(casesmith):
    import black

    found = parts(casesmith("doctor", "--python", sys.executable, "--format", "json"))
    assert found["black"] == {"name": "black", "found": True, "detail": black.__version__}
    assert sys.executable in found["interpreter"]["detail"]
    assert "clang version" in found["compiler"]["detail"]
    assert found["solver"]["found"]


def test_doctor_says_how_to_get_what_is_missing(casesmith, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    python = tmp_path / "bare/bin/python"
    nothing = {"PATH": str(tmp_path), "HOME": str(tmp_path), "PYENV_ROOT": "", "CASESMITH_CLANG": "no-clang"}
    found = parts(casesmith("doctor", "--python", python, "--format", "json", env=nothing))
    assert found["black"] == {"name": "black", "found": False, "detail": f"{python} -m pip install black"}
    assert "uv python install 3.8" in found["python3.8"]["detail"]
    assert "CASESMITH_CLANG" in found["compiler"]["detail"]
    assert [name for name in ("compiler", "cc", "gcov", "valgrind") if found[name]["found"]] == []


def test_doctor_refuses_an_interpreter_that_is_not_there(casesmith):
    assert "no-python" in casesmith("doctor", "--python", "no-python", status=2).stderr
