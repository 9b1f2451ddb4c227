"""Readable inputs are readable, and take the same paths as the solver's raw ones."""

import ctypes
import random
import re
import subprocess
from pathlib import Path

import pytest

LEVELS = ["none", "basic", "bigram", "words"]
TRACER = """
unsigned long trace;
__attribute__((no_sanitize_coverage)) void __sanitizer_cov_trace_pc(void) {
    trace = trace * 1000003 + (unsigned long)__builtin_return_address(0);
}
"""
SORT = """
static void sort_range(int *items, int low, int high) {
    if (low >= high) return;
    int pivot = items[high], end = low;
    for (int i = low; i < high; i++)
        if (items[i] < pivot) { int held = items[i]; items[i] = items[end]; items[end++] = held; }
    items[high] = items[end];
    items[end] = pivot;
    sort_range(items, low, end - 1);
    sort_range(items, end + 1, high);
}
void quicksort(int *items, int count) { sort_range(items, 0, count - 1); }
"""


def random_function(name, draw):
    """Decisions on two strings and two numbers, each against a constant or against each other."""

    def condition():
        a, b = (f"{text}[{draw.randrange(3)}]" for text in "ab")
        character = draw.choice(["'a'", "'m'", "'Z'", "'0'", "' '", "'='", "0", "10", "-3"])
        pairs = [
            (a, b),
            (a, character),
            (b, character),
            (a, "a[1]"),
            ("x", "y"),
            ("x", draw.randint(-300, 300)),
        ]
        left, right = draw.choice([*pairs, (f"({a} & 6)", 2), ("(y & 15)", 5), (f"{a} + 1", b)])
        return f"{left} {draw.choice(['==', '!=', '<', '>='])} {right}"

    body = "".join(f"    if ({condition()}) seen += {1 << step};\n" for step in range(4))
    head = f"int {name}(const char *a, const char *b, int x, int y)"
    return f"{head} {{\n    int seen = 0;\n{body}    return seen;\n}}\n"


def test_a_readable_input_takes_the_same_path_as_the_raw_one(casesmith, tmp_path, need):
    draw = random.Random(1)
    (tmp_path / "f.c").write_text("".join(random_function(f"f{index}", draw) for index in range(25)))
    (tmp_path / "tracer.c").write_text(TRACER)
    build = [
        need("gcc"),
        "-w",
        "-shared",
        "-fPIC",
        "-fsanitize-coverage=trace-pc",
        "f.c",
        "tracer.c",
        "-o",
        "f.so",
    ]
    subprocess.run(build, cwd=tmp_path, check=True)
    library = ctypes.CDLL(str(tmp_path / "f.so"))
    trace = ctypes.c_ulong.in_dll(library, "trace")

    def native_path(name, test):
        a, b, x, y = test["inputs"].values()
        trace.value = 0
        result = library[name](
            *(ctypes.create_string_buffer(text.encode("latin-1"), 4) for text in (a, b)), x, y
        )
        assert result == test["returns"], (name, test)
        return name, trace.value

    paths, inputs = {}, {}
    for level in LEVELS:
        options = ["--args", "[4],[4],?,?", "--all-paths", "--readability", level, "--format", "json"]
        functions = casesmith("c", "gen", "f.c", *options).json["functions"]
        tests = [(function["name"], test) for function in functions for test in function["tests"]]
        paths[level] = [native_path(name, test) for name, test in tests]
        inputs[level] = [test["inputs"] for _, test in tests]
    assert len(set(paths["none"])) == len(paths["none"]) > 200
    for level in LEVELS[1:]:
        assert paths[level] == paths["none"]
        assert inputs[level] != inputs["none"]


@pytest.mark.parametrize("level", LEVELS[1:])
def test_quicksort_of_four_has_24_tests_of_small_numbers(casesmith, tmp_path, level):
    (tmp_path / "sort.c").write_text(SORT)
    options = ["--function", "quicksort", "--args", "[4],4", "--all-paths", "--readability", level]
    tests = casesmith("c", "gen", "sort.c", *options, "--format", "json").json["functions"][0]["tests"]
    assert len(tests) == 24
    for test in tests:
        items = test["inputs"]["items"]
        assert all(-10 < item < 10 for item in items)
        assert test["changed"].get("items", items) == sorted(items)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_strings_that_share_a_start_are_both_words(casesmith, tmp_path, encoding):
    (tmp_path / "my wörds.txt").write_bytes("harbor\r\nhatch hazel haré\r\nharvest".encode(encoding))
    source = Path(__file__).parent.parent / "examples/text.c"
    options = ["--function", "common_prefix", "--args", "[8],[8]", "--all-paths", "--format", "json"]
    tests = casesmith("c", "gen", source, *options, "--words", "my wörds.txt").json["functions"][0]["tests"]
    pairs = {frozenset(test["inputs"].values()) for test in tests if test["returns"] == 3}
    assert frozenset(["harbor", "harvest"]) in pairs


def test_bytes_after_a_nul_are_kept_only_where_they_matter(casesmith, tmp_path):
    (tmp_path / "past.c").write_text(
        "int past(const char *s) { if (s[1]) return 0; if (s[3] == 'x') return 1; return 2; }"
    )
    tests = casesmith("c", "gen", "past.c", "--args", "[6]", "--format", "json").json["functions"][0]["tests"]
    by_result = {test["returns"]: test["inputs"]["s"] for test in tests}
    assert by_result[1][1::2] == "\0x"
    assert by_result[0].isalpha()


def test_a_struct_by_value_and_a_buffer_that_the_library_fills_get_values(casesmith, tmp_path):
    (tmp_path / "two.c").write_text(
        "#include <stdio.h>\n"
        "struct pair { int x, y; };\n"
        "struct pair swap(struct pair pair) { return (struct pair){pair.y, pair.x}; }\n"
        'int show(char *out, size_t size, unsigned char byte) { return snprintf(out, size, "%d", byte); }\n'
    )
    swap, show = casesmith("c", "gen", "two.c", "--format", "json").json["functions"]
    assert len({0, *swap["tests"][0]["returns"].values()}) == 3
    assert any(test["changed"].get("out", "").isdigit() for test in show["tests"])


def test_a_word_list_that_cannot_serve_is_refused(project):
    project.source("int one(void) { return 1; }")
    project.write("numbers.txt", "1 2 3")
    assert "holds no word" in project.refusal("lib.c", "--words", "numbers.txt")
    assert "cannot use the words of absent.txt" in project.refusal("lib.c", "--words", "absent.txt")


def test_inputs_that_catch_slips_are_words_too_and_outgrow_only_inferred_sizes(project):
    english = set(
        (Path(__file__).parents[1] / "crates/casesmith-readable/data/english.txt").read_text().split()
    )
    project.source("""
        const char *value_of(const char *line) {
            while (*line && *line != '=') line++;
            return *line && line[1] ? line + 1 : NULL;
        }
    """)
    lines = [test["inputs"]["line"] for test in project.functions()["value_of"]["tests"]]
    assert set(re.findall("[a-z]{2,}", " ".join(lines))) <= english
    assert any(re.fullmatch("[a-z]{3,}=[a-z]{3,}", line) for line in lines), lines
    assert all(
        len(test["inputs"]["line"]) < 6 for test in project.functions("--args", "[6]")["value_of"]["tests"]
    )
