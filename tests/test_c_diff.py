"""`c diff`: a difference is confirmed natively, and `same` is said only of what was compared."""

import json
import subprocess

import pytest
from c_folder import bodies, contents

HEAD = "".join(f"#include <{name}.h>\n" for name in ("ctype", "stdio", "stdlib", "string"))
HEAD += "void send_byte(int byte);\n"
SKIP = "const char *skip(const char *s) {{ while ({}) s++; return s; }}"
# Each function's verdict, its text with a gap, and what the old and the new version have there.
CASES = {
    "skip": ("differs", SKIP, "*s == ' ' || *s == '\\t'", "isspace((unsigned char)*s)"),
    # One path on each side, and one input in four billion.
    "rare": ("differs", "unsigned rare(unsigned n) {{ return n + {}; }}", "0", "(n * 7 == 123456789)"),
    "fill": ("differs", "void fill(int *out, int n) {{ if (n > 3) {}; }}", "(void)out", "*out = n"),
    "tell": ("differs", "void tell(unsigned char n) {{ send_byte({}); }}", "n", "n & 127"),
    "share": ("differs", "int share(unsigned char n) {{ return {}100 / n; }}", "", "!n ? 0 : "),
    "say": ("differs", 'void say(void) {{ puts("{}"); }}', "hello", "hullo"),
    "keep": (
        "differs",
        "int keep(const char *s) {{ char to[{}]; strncpy(to, s, sizeof to); return to[sizeof to - 1]; }}",
        "10",
        "11",
    ),
    "twice": ("same", "unsigned twice(unsigned n) {{ return {}; }}", "n * 2", "n + n"),
    "is_blank": ("same", "int is_blank(const char *s) {{ return {}; }}", "strlen(s) == 0", "*s ? 0 : 1"),
    "boxed": (
        "same",
        "int *boxed(int n) {{ int *box = {}; *box = n; return box; }}",
        "malloc(4)",
        "calloc(1, 4)",
    ),
    "first": ("same", "int first(FILE *file) {{ return {}; }}", "fgetc(file) == 'a'", "!(fgetc(file) - 'a')"),
    "led": ("differs", "void led(void) {{ *(volatile int *)0x40000000 = {}; }}", "1", "2"),
    "still": ("same", "int still(void) {{ return 1{}; }}", "", " /* One. */"),
    "quiet": ("unknown", 'void quiet(int n) {{ printf("%d", {}); }}', "n & 1", "(int)((unsigned)n % 2)"),
    "slow": (
        "unknown",
        "int slow(void) {{ unsigned n = 0; for (int i = 0; i < 99999; i++) n += {}; return n > 0; }}",
        "2",
        "3",
    ),
}


def test_each_kind_of_difference_is_found_and_only_what_is_proved_is_the_same(
    casesmith, project, need_compiler
):
    need_compiler("cc", "-fsanitize=address,undefined")
    for name, side in [("old.c", 2), ("new.c", 3)]:
        project.write(name, HEAD + "\n".join(case[1].format(case[side]) for case in CASES.values()))
    project.write("casesmith.toml", "[functions.slow]\nsteps = 10000\n")
    result = casesmith("c", "diff", "old.c", "new.c", "--format", "json", "--time", "5m", status=1).json
    found = {function["name"]: function for function in result["functions"]}
    assert {name: it["verdict"] for name, it in found.items()} == {name: it[0] for name, it in CASES.items()}

    def sides(name):
        return tuple(found[name]["difference"][part] for part in ("call", "old", "new"))

    assert sides("skip")[0].startswith(('("\\n', '("\\r', '("\\v', '("\\f'))
    assert int(sides("rare")[0].strip("()")) * 7 % 2**32 == 123456789
    old, new = (int(side.split("calls send_byte(")[1].rstrip(")")) for side in sides("tell")[1:])
    assert old == new + 128
    assert (sides("share")[1].startswith("division-by-zero at old.c:"), sides("share")[2]) == (True, "0")
    assert sides("say")[1:] == ('prints "hello\\n" to stdout', 'prints "hullo\\n" to stdout')
    assert "([6])" in found["is_blank"]["text"]
    assert "steps" in found["slow"]["text"]


def test_the_fuzzer_finds_what_only_a_long_input_shows(casesmith, project, need_compiler):
    need_compiler("cc", "-fsanitize=address,undefined")
    # No branch tells the two apart, and no string that the solver tries is long enough to.
    code = "int commas(const char *s) {{ int n = 0; while (*s == ',') s++, n++; return n % {}; }}"
    project.write("old.c", code.format(128))
    project.write("new.c", code.format(1024))
    result = casesmith("c", "diff", "old.c", "new.c", "--format", "json", "--time", "5m", status=1).json
    difference = result["functions"][0]["difference"]
    assert int(difference["new"]) >= 128
    assert int(difference["old"]) == int(difference["new"]) % 128


@pytest.fixture
def git(need, tmp_path):
    def run(*arguments):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *settings, *arguments], cwd=tmp_path, check=True, capture_output=True)

    need("git")
    run("init")
    return run


def test_since_compares_what_reaches_a_change_and_saves_the_difference(casesmith, project, git, tmp_path):
    project.write(".gitignore", "config.h\n")
    project.write("src/config.h", "#define LOW 0\n")
    project.write("include/limit.h", "#define HIGH 9\n")
    clamp = """\
#include "config.h"
#include <limit.h>
static int below(int n) {
    return n > HIGH ? HIGH : n;
}
int clamp(int n) { return n < LOW ? LOW : below(n); }
const char *where(void) { return __FILE__; }
"""
    project.write("src/clamp.c", clamp)
    git("add", ".")
    git("commit", "-m", "First")
    command = ["c", "diff", "--since", "HEAD", "src/clamp.c"]
    assert "No public function reaches a change" in casesmith(*command, "--", "-Iinclude").stdout
    assert (
        "no revision `nowhere`"
        in casesmith(*command[:3], "nowhere", "src/clamp.c", "--", "-Iinclude", status=2).stderr
    )

    project.write("include/limit.h", "#define HIGH 8\n")
    before = contents(tmp_path)
    said = casesmith(*command, "--out", "t", "--sarif", "diff.sarif", "--", "-Iinclude", status=1).stdout
    assert said.startswith(
        "clamp differs, by the change at src/clamp.c:4\n  clamp(9)\n    old => 9\n    new => 8\n"
    )
    assert "where" not in said
    assert before.items() < contents(tmp_path).items()
    assert [body.strip() for body in bodies(tmp_path / "t").values()] == ["CHECK_INT(clamp(9), 8);"]
    (alert,) = json.loads((tmp_path / "diff.sarif").read_text())["runs"][0]["results"]
    assert alert["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/clamp.c"
