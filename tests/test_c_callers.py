"""Tests that are written as a caller would: by public calls, with fakes that carry data."""

import re

import pytest
from c_project import errors, results

MAP_HEADER = """
    #include <stddef.h>
    #define MAP_FULL (-2)
    #define MAP_REPLACE 0x4
    typedef struct { size_t used; struct entry *entries; } map;
    typedef struct item item;
    item *item_new(int number);
    int item_number(const item *it);
    void item_free(item *it);
    map *map_new(void);
    void map_freeze(map *m);
    int map_put(map *m, const char *key, item *value, unsigned flags);
    item *map_get(const map *m, const char *key);
    size_t map_size(const map *m);
    void map_free(map *m);
"""
MAP = """
    #include "lib.h"
    struct item { int secret; };
    struct entry { char initial; item *value; };
    item *item_new(int number) { item *it = malloc(sizeof *it); if (it) it->secret = number; return it; }
    int item_number(const item *it) { return it->secret; }
    void item_free(item *it) { free(it); }
    map *map_new(void) {
        map *m = calloc(1, sizeof *m);
        if (m && !(m->entries = calloc(6, sizeof *m->entries))) { free(m); return NULL; }
        return m;
    }
    void map_freeze(map *m) { (void)m; }
    struct entry *find_entry(const map *m, const char *key) {
        for (size_t i = 0; i < m->used; i++) if (m->entries[i].initial == *key) return &m->entries[i];
        return NULL;
    }
    int map_put(map *m, const char *key, item *value, unsigned flags) {
        struct entry *known = find_entry(m, key);
        if (known && (flags & MAP_REPLACE)) { item_free(known->value); known->value = value; return 1; }
        if (known) return -1;
        if (m->used == 6) return MAP_FULL;
        m->entries[m->used++] = (struct entry){*key, value};
        return 0;
    }
    item *map_get(const map *m, const char *key) {
        struct entry *known = key ? find_entry(m, key) : NULL;
        return known ? known->value : NULL;
    }
    size_t map_size(const map *m) { return m->used; }
    void map_free(map *m) {
        for (size_t i = 0; i < m->used; i++) item_free(m->entries[i].value);
        free(m->entries);
        free(m);
    }
"""


def suite(project):
    return (project.folder / "out" / "test_lib.c").read_text()


def claims(function):
    return {fact["claim"]: fact["evidence"] for fact in function["facts"]}


def passes_after(project, old, new):
    """Whether the suite, which must still build, passes with this edit of the library."""
    paths = [path for path in (project.folder / "lib.c", project.folder / "lib.h") if path.exists()]
    texts = [path.read_text() for path in paths]
    assert any(old in text for text in texts)
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text.replace(old, new))
    (checked,) = project.casesmith("c", "check", "out", "--format", "json", status=(0, 1)).json["suites"]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    assert not checked["build_error"]
    return all(test["verdict"] == "passed" for test in checked["tests"])


def test_a_container_is_made_filled_read_and_freed_by_its_public_functions(project):
    project.write("lib.h", MAP_HEADER)
    project.source(MAP)
    report = project.report("--out", "out")
    functions = {function["name"]: function for function in report["functions"]}
    assert "find_entry" not in functions
    assert [file["uncovered"] for file in report["coverage"]] == [[]]
    assert results(functions["map_put"]) == {-2, -1, 0, 1}
    assert claims(functions["map_put"])["fails by returning a negative number"] == "behaviour"
    assert "frees `map`" in claims(functions["map_free"])
    assert not any(claim.startswith("frees") for claim in claims(functions["map_freeze"]))

    text = suite(project)
    assert not re.search(r"used|secret|initial\b|entries|KEEP_REACHABLE", re.sub(r"test_\w+", "", text))
    for wanted in ("words[i], item_new(i + 1), 0);", "MAP_FULL);", "MAP_REPLACE)", "allocation_to_fail = 2;"):
        assert wanted in text
    assert "item_number(map_get(m, key))" in text
    assert passes_after(project, "used", "filled")
    assert not passes_after(project, "known->value = value;", "known->value = item_new(77); free(value);")


def test_the_settings_correct_what_was_learnt(project):
    project.write("lib.h", MAP_HEADER)
    project.source(MAP)
    settings = """
        [defaults]
        malloc-may-fail = false
        [types.map]
        fields = "used"
        [functions.map_size]
        role = "none"
        [functions.map_freeze]
        fails = "never"
        public = false
    """
    project.write("casesmith.toml", settings)
    made = project.functions("-f", "map_new", "--out", "out")["map_new"]
    assert claims(made)["lets callers read these fields of `map`: `used`"] == "setting"
    assert "result->used" in suite(project)
    assert not re.search(r"map_size\(|allocation_to_fail", suite(project))


def test_the_projects_own_programs_show_which_fields_are_public(project):
    project.write("lib.h", "struct pen { int width, ink; char *name; };\nvoid pen_init(struct pen *p);")
    project.source(
        '#include "lib.h"\nvoid pen_init(struct pen *p) { p->width = 2; p->ink = 9; p->name = 0; }'
    )
    example = '#include "lib.h"\nint main(void) { struct pen p; pen_init(&p); return p.width; }'
    project.write("examples/draw.c", example)
    made = project.functions("--out", "out")["pen_init"]
    assert claims(made)["lets callers read these fields of `struct pen`: `width`"] == "callers"
    assert "p.width" in suite(project)
    assert "p.ink" not in suite(project)


def test_calls_come_in_the_order_that_a_branch_needs_and_none_after_a_failure(project):
    project.write(
        "lib.h",
        """
        typedef struct door door;
        int door_open(door **out, int version);
        int door_unlock(door *d, int code);
        int door_turn(door *d);
        int door_enter(door *d);
        void door_close(door *d);
        void power_on(void);
        int lamp(void);
        """,
    )
    project.source(
        """
        #include "lib.h"
        struct door { int stage; };
        int door_open(door **out, int version) {
            if (version != 7) return 1;
            if (!(*out = calloc(1, sizeof **out))) return 2;
            return 0;
        }
        int door_unlock(door *d, int code) { if (code != 1234) return -1; d->stage = 1; return 0; }
        int door_turn(door *d) { if (d->stage != 1) return -1; d->stage = 2; return 0; }
        int door_enter(door *d) { if (d->stage != 2) return -1; return 0; }
        void door_close(door *d) { free(d); }
        static const char *mains;
        void power_on(void) { mains = "on"; }
        int lamp(void) { if (!mains) return 0; return 1; }
        """
    )
    functions = project.functions("--out", "out")
    (entered,) = [test["steps"] for test in functions["door_enter"]["tests"] if test["returns"] == 0]
    calls = ["door_open(&d, 7)", "door_unlock(d, 1234)", "door_turn(d)", "door_enter(d)", "door_close(d)"]
    assert entered == calls
    assert not any(function["doubtful_errors"] for function in functions.values())
    assert [test["steps"] for test in functions["lamp"]["tests"] if test["returns"]] == [
        ["power_on()", "lamp()"]
    ]


def test_errno_streams_and_round_trips_are_asserted(project):
    project.source(
        """
        #include <errno.h>
        #include <stdio.h>
        int halve(int n) { if (n < 0) { errno = EDOM; return -1; } return n / 2; }
        void greet(FILE *out, bool is_loud) { fputs(is_loud ? "HI" : "hi", out); }
        size_t flip_encode(const char *text, size_t length, char *out) {
            for (size_t i = 0; i < length; i++) out[i] = text[i] ^ 1;
            return length;
        }
        size_t flip_decode(const char *code, size_t n, char *out) { return flip_encode(code, n, out); }
        """
    )
    project.report("--out", "out")
    text = suite(project)
    assert "CHECK_INT(errno, EDOM);" in text
    assert 'CHECK_STR(written, "HI");' in text
    assert re.search(r"flip_decode\(out, result, back\)", text)
    project.check()


def test_fakes_fill_buffers_and_show_what_they_were_sent_and_in_what_order(project):
    project.source(
        """
        enum status { READY = 1, BUSY = 4 };
        enum status bus_status(void);
        uint32_t millis(void);
        void bus_select(int on);
        void bus_send(const uint8_t *frame, size_t count);
        void bus_receive(uint8_t *frame, size_t count);
        int ping(void) {
            uint8_t reply = 0, frame[2] = {0x9f, 1};
            bus_select(1); bus_send(frame, 2);
            bus_receive(&reply, 1);
            return reply == 0x42 ? 1 : 0;
        }
        int is_known(void) { enum status s = bus_status(); return s == READY || s == BUSY ? 1 : 0; }
        int is_forward(void) { uint32_t first = millis(); return millis() >= first ? 1 : 0; }
        """
    )
    functions = project.functions("--out", "out")
    assert [results(function) for function in functions.values()] == [{0, 1}, {1}, {1}]
    assert "void bus_send(const uint8_t *frame, size_t count)" in suite(project)
    assert not passes_after(project, "0x9f", "0x9e")
    assert not passes_after(
        project, "bus_select(1); bus_send(frame, 2);", "bus_send(frame, 2); bus_select(1);"
    )


def test_a_reader_and_a_writer_are_streams_whatever_their_pieces(project):
    project.source(
        """
        int is_image(size_t (*read)(void *buffer, size_t size)) {
            char head[4];
            if (read(head, 2) != 2 || read(head + 2, 2) != 2) return -1;
            return memcmp(head, "IMG1", 4) ? 0 : 1;
        }
        int stamp(size_t (*write)(const void *bytes, size_t size)) {
            return write("IM", 2) == 2 && write("G1", 2) == 2 ? 0 : -1;
        }
        """
    )
    functions = project.functions("--out", "out")
    assert (results(functions["is_image"]), results(functions["stamp"])) == ({-1, 0, 1}, {-1, 0})
    assert '_stub.input, "IMG1");' in suite(project)
    assert '_stub.sent, "IMG1");' in suite(project)
    assert passes_after(project, "read(head, 2) != 2 || read(head + 2, 2) != 2", "read(head, 4) != 4")


def test_a_fake_of_the_users_own_is_linked(project):
    project.source(
        "int sensor(void);\nint is_hot(int (*scale)(int)) { return scale(sensor()) > 80 ? 1 : 0; }"
    )
    project.write("fakes.c", "int sensor(void) { return 50; }")
    project.write("more.c", "int twice(int n) { return 2 * n; }")
    chosen = project.functions(
        "-f", "is_hot", "--args", "twice", "--out", "out", files=("lib.c", "fakes.c", "more.c")
    )
    assert results(chosen["is_hot"]) == {1}
    project.check()


def test_only_an_assertion_after_other_work_is_an_error(project):
    project.source(
        """
        #include <assert.h>
        int share(unsigned total, unsigned people) { assert(people != 0); return total / people > 4; }
        int halves(unsigned total, unsigned people) { return share(total, people); }
        int next(unsigned char n) { int doubled = n * 2; assert(doubled != 14); return doubled; }
        """
    )
    functions = project.functions(status=1)
    assert [errors(function) for function in functions.values()] == [set(), set(), {"assertion"}]
    assert any(claim.startswith("requires what lib.c:") for claim in claims(functions["share"]))


def test_a_length_or_an_end_bounds_its_buffer_wherever_the_code_takes_it(project):
    project.source(
        """
        struct reader { const char *text; size_t length, at; };
        static int peek(const struct reader *r) { return r->text[r->at]; }
        int ends_in_dot(const char *text, size_t length) {
            struct reader r = {text, length, length};
            return length && peek(&r) == '.';
        }
        int after_digits(const char *first, const char *end) {
            if (!end) end = first + strlen(first);
            while (first < end && *first == '0') first++;
            return *first == '.';
        }
        struct span { int *low, *high; };
        long width(const struct span *s) { return s->high - s->low; }
        __attribute__((access(read_only, 2, 1))) int last(int several, const int *values);
        int last(int several, const int *values) { return several > 0 && values[several - 1] == 7; }
        """
    )
    functions = project.functions(status=1)
    assert [errors(function) for function in functions.values()] == [{"out-of-bounds"}] * 2 + [set()] * 2
    assert claims(functions["width"])["takes `s->high` to point into `s->low`"] == "behaviour"
    assert claims(functions["last"])["takes `several` as the length of `values`"] == "attribute"


def test_only_the_error_handling_that_is_there_is_tried_by_default(project):
    project.source(
        """
        #undef malloc
        int careful(const int *p) {
            if (!p) return -1;
            int *copy = malloc(sizeof *copy);
            if (!copy) return -2;
            free(copy);
            return 0;
        }
        int careless(const int *p) { int *copy = malloc(sizeof *copy); *copy = *p; free(copy); return 0; }
        """
    )
    functions = project.functions("--out", "out")
    assert (results(functions["careful"]), functions["careless"]["doubtful_errors"]) == ({-2, -1, 0}, [])
    project.check()


def test_errors_are_ranked_reproduced_through_the_header_and_stay_dismissed(project, casesmith):
    project.write("lib.h", "int negate(int n);\nint pick(unsigned char n);")
    project.source(
        """
        #include "lib.h"
        int slot(int n);
        int negate(int n) { return -n; }
        int pick(unsigned char n) { return slot(n); }
        """
    )
    project.write("table.c", "int slot(int n) { static int table[4]; return n <= 4 ? table[n] : 0; }")
    command = ("c", "gen", "lib.c", "table.c", "--out", "out")
    listed = re.findall(r"^\w+\.c:\d+: ([a-z-]+):", casesmith(*command, status=1).stdout, re.M)
    assert listed == ["out-of-bounds", "signed-overflow"]
    for reproducer in (project.folder / "out" / "errors").iterdir():
        assert re.findall(r'#include "(.*)"', reproducer.read_text()) == ["../../lib.h"]
    checked = casesmith("c", "check", "out", "--format", "json", status=1).json
    assert [error["confirmation"] for error in checked["errors"]] == ["confirmed"] * 2

    project.write("casesmith.toml", 'dismiss = ["signed-overflow", "out-of-bounds in slot"]')
    casesmith(*command)
    assert not list(project.folder.glob("out/errors/*.c"))


def test_a_static_function_that_only_a_table_names_is_tested(project):
    project.source(
        """
        static int twice(int x) { return x > 100 ? 200 : 0; }
        static int (*const table[])(int) = {twice};
        void enrol(int (*const *list)(int));
        void start(void) { enrol(table); }
        """
    )
    assert results(project.functions()["twice"]) == {0, 200}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('dismiss = "overflow"', "the kinds of error are use-after-free, "),
        ('dismiss = "leak at f"', "expected `KIND` or `KIND in FUNCTION`"),
        ("[functions.f]\nlengths = { text = 'cont' }", "no parameter `cont`; did you mean `count`?"),
        ("[functions.f]\nfails = 'sometimes'", "unknown variant `sometimes`"),
    ],
)
def test_a_mistake_in_a_correction_names_its_cause(project, settings, message):
    project.source("int f(const char *text, int count) { return count > 0 && *text; }")
    project.write("casesmith.toml", settings)
    assert message in project.refusal("lib.c", "-f", "f")
