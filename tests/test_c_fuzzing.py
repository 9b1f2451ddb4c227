"""What the fuzzer adds to the solver's search, and that it ends as tests which a person can read."""

import json
import re
import subprocess

import pytest
from c_project import errors, results

# The solver's longest buffer has 383 bytes.
READER = """
    typedef struct reader reader;
    reader *reader_new(void);
    void reader_free(reader *r);
    int reader_feed(reader *r, const char *data, size_t size);
    int reader_total(const reader *r);
"""
READER_CODE = """
    struct reader { int total; };
    reader *reader_new(void) { return calloc(1, sizeof(reader)); }
    void reader_free(reader *r) { free(r); }
    int reader_total(const reader *r) { return r->total; }
    int reader_feed(reader *r, const char *data, size_t size) {
        if (size < 4 || memcmp(data, "LIST", 4)) return -1;
        for (size_t i = 4; i < size; i++) {
            if (data[i] == ',') r->total++;
            else if (data[i] != ' ' && (data[i] < 'a' || data[i] > 'z')) return -2;
        }
        if (size > 700) return 2;
        return 0;
    }
"""


@pytest.fixture
def reader(project):
    project.write("lib.h", "#include <stddef.h>\n" + READER)
    project.source('#include "lib.h"\n' + READER_CODE)
    return project


def written(project, pattern):
    return "".join(path.read_text() for path in sorted(project.folder.glob(pattern)))


def test_an_input_grows_past_a_length_and_is_written_as_its_pieces(reader):
    assert 2 not in results(reader.functions("--no-fuzz")["reader_feed"])
    alone = reader.functions("--out", "out", "--jobs", "1")
    assert results(alone["reader_feed"]) == {-2, -1, 0, 2}
    suite = written(reader, "out/test_*.c")
    assert re.search(r'\[701\] = "LIST.{0,3}";\s+REPEAT\(data \+ \d, "a", 69\d\);', suite)
    reader.check()
    assert reader.functions("--jobs", "3") == alone


def test_an_overflow_that_takes_one_piece_a_hundred_times_is_found(project):
    project.source("""
        int depth(const char *text) {
            char open[120];
            int count = 0;
            for (; *text; text++) {
                if (text[0] == '<' && text[1] == 'b' && text[2] == '>') open[count++] = 'b', text += 2;
                else if (*text == '/' && count && open[count - 1] == 'b') count--;
                else if (*text != ' ' && *text != '.' && (*text < '0' || *text > '9')) return -1;
            }
            return count;
        }
    """)
    function = project.functions("--out", "out", status=1)["depth"]
    assert errors(function) == {"out-of-bounds"}
    assert 'REPEAT(text, "<b>", 121);' in written(project, "out/errors/*.c")


def test_the_solver_passes_a_checksum_where_the_fuzzer_is_stuck(project):
    project.source("""
        static size_t skip(const unsigned char *bytes, size_t size) {
            size_t at = 0;
            while (at < size && bytes[at] == '#') at++;
            return at;
        }
        int check(const unsigned char *bytes, size_t size, unsigned key) {
            if (size < 500) return -1;
            if (key * 2654435761u + 12345 == 0xfeedbeef) return 1;
            return skip(bytes, size) == 2 ? 2 : 0;
        }
    """)
    assert results(project.functions()["check"]) == {-1, 0, 1, 2}


def test_calls_are_strung_together_and_no_error_comes_of_their_order(project):
    project.write(
        "lib.h",
        """
        typedef struct lock lock;
        lock *lock_new(void);
        void lock_free(lock *l);
        void lock_turn(lock *l, int digit);
        int lock_is_open(const lock *l);
        """,
    )
    project.source("""
        #include <assert.h>
        #include "lib.h"
        struct lock { int right; };
        lock *lock_new(void) { return calloc(1, sizeof(lock)); }
        void lock_free(lock *l) { free(l); }
        #define PIN(n, wanted) case n: if (digit == wanted) l->right++; else l->right = 0; break;
        void lock_turn(lock *l, int digit) {
            switch (l->right) {
            PIN(0, 3) PIN(1, 1) PIN(2, 4) PIN(3, 1) PIN(4, 5)
            PIN(5, 9) PIN(6, 2) PIN(7, 6) PIN(8, 5) PIN(9, 3)
            default: l->right++; assert(l->right < 12);
            }
        }
        int lock_is_open(const lock *l) { if (l->right == 10) return 1; return 0; }
    """)
    functions = project.functions("--out", "out")
    assert results(functions["lock_is_open"]) == {0, 1}
    assert ["order of calls" in it["doubt"] for it in functions["lock_turn"]["doubtful_errors"]] == [True]
    project.check()


def test_a_string_with_a_length_need_not_end_in_a_nul(project):
    project.source("""
        int items(const char *text, size_t length) {
            int count = 0;
            if (length > 600) return -2;
            for (size_t at = 0; at < length && text[at] != 0; at++)
                if (text[at] == ',' && count++ == 2 && text[at + 1] == ' ') return -1;
            return count;
        }
        size_t copy(char *to, const char *from, size_t size) {
            size_t length = strlen(from);
            if (size > 600) return 0;
            if (size) memcpy(to, from, length < size ? length : size);
            return length;
        }
    """)
    functions = project.functions(status=1)
    assert (errors(functions["items"]), errors(functions["copy"])) == ({"out-of-bounds"}, set())


def test_samples_are_started_from_and_the_corpus_outlasts_a_merge(project):
    project.source("""
        int is_signed(const char *text) {
            unsigned long long hash = 5381;
            for (; *text; text++) hash = (hash ^ hash >> 29) * 1099511628211ull + (unsigned char)*text;
            switch (hash) { case SIGNATURE: return 1; }
            return 0;
        }
    """)
    sample, signature = b"to whom it may concern, " * 20, 5381
    for byte in sample:
        signature = ((signature ^ signature >> 29) * 1099511628211 + byte) % 2**64
    project.write("casesmith.toml", f'flags = ["-DSIGNATURE={signature}ull"]')
    project.write("samples/deep/letter.txt", sample.decode())
    budget = ("--solver-time", "50ms")
    assert 1 in results(project.functions("--samples", "samples", "--out", "first", *budget)["is_signed"])
    assert (project.folder / "first/.corpus/.gitignore").read_text() == "*\n"
    project.casesmith("c", "merge", "first", "--out", "merged")
    lines = (project.folder / "merged/.corpus/inputs.jsonl").read_text().splitlines()
    assert [sample.decode()] in [json.loads(line)["calls"][0]["texts"] for line in lines]

    (project.folder / "later").mkdir()
    (project.folder / "merged/.corpus").rename(project.folder / "later/.corpus")
    assert 1 in results(project.functions("--out", "later", *budget)["is_signed"])
    assert "cannot read the sample missing" in project.refusal("lib.c", "--samples", "missing")


def test_a_fuzz_target_builds_with_libfuzzer_and_runs_its_seeds(reader, need_compiler):
    clang = need_compiler("clang-19", "-fsanitize=address,fuzzer-no-link")
    reader.functions("--out", "out", "--fuzz-targets")
    driver = reader.folder / "out/fuzz/fuzz_reader_feed.c"
    assert re.search(r"reader_feed\(r, \w+, size\);\s+reader_free\(r\);", driver.read_text())
    subprocess.run(["env", f"CC={clang}", "sh", "out/fuzz/build.sh"], cwd=reader.folder, check=True)
    command = [
        "./fuzz_reader_feed",
        "-runs=2000",
        "-dict=fuzz_reader_feed.dict",
        "out/fuzz/fuzz_reader_feed_seed_corpus",
    ]
    subprocess.run(command, cwd=reader.folder, check=True)
    assert (reader.folder / "fuzz_reader_feed_seed_corpus.zip").exists()

    driver.write_text("/* mine */")
    again = reader.casesmith("c", "gen", "lib.c", "--out", "out", "--fuzz-targets")
    assert driver.read_text() == "/* mine */"
    assert "--force would replace it" in again.stderr


def test_without_a_sandbox_nothing_is_fuzzed_and_a_warning_says_so(reader):
    result = reader.casesmith("c", "gen", "lib.c", env={"CASESMITH_SANDBOX": "off"})
    assert "nothing was fuzzed, since this system offers no sandbox" in result.stderr


def test_a_variadic_call_gets_what_its_format_asks_for_and_no_descriptor_is_the_runners(project):
    project.source("""
        #include <stdarg.h>
        #include <unistd.h>
        int weigh(const char *format, ...) {
            va_list list;
            int seen = 0;
            va_start(list, format);
            for (; *format && seen >= 0; format++) {
                if (*format == 'f') {
                    double real = va_arg(list, double);
                    if (real > 50) seen = 1;
                } else if (*format == 's' && seen == 1) {
                    const char *word = va_arg(list, const char *);
                    if (word[0] == 'q') seen = 2;
                } else if (*format == '>' && seen == 2) {
                    long *total = va_arg(list, long *);
                    *total = 7;
                    seen = 3;
                } else {
                    seen = -1;
                }
            }
            va_end(list);
            if (seen == 3) return 1;
            return 0;
        }
        int greet(int descriptor) { return write(descriptor, "\\x7f\\x7f\\x7f\\x01", 4) == 4; }
    """)
    functions = project.functions("--out", "out")
    assert (results(functions["weigh"]), errors(functions["weigh"])) == ({0, 1}, set())
    suite = written(project, "out/test_*.c")
    assert "CHECK_INT(total, 7);" in suite
    project.check()


def test_fields_and_views_of_objects_are_passed_to_later_calls(project):
    project.write(
        "lib.h",
        """
        typedef struct { int note_count; char *notes; } page;
        typedef struct { char *title; page *pages; int colour; } book;
        book *book_new(void);
        void book_free(book *b);
        int book_name(book *b, const char *title);
        page *book_start_page(book *b);
        int add_note(int *note_count, char **notes, char mark);
        int book_second_note(const book *b);
        typedef struct cover cover;
        cover *book_cover(book *b);
        int cover_print(cover *c, const char *text);
        """,
    )
    project.write(
        "example.c",
        '#include "lib.h"\nint main(void) { book *b = book_new(); return b->title || b->pages; }\n',
    )
    project.source("""
        #include "lib.h"
        book *book_new(void) { return calloc(1, sizeof(book)); }
        void book_free(book *b) {
            if (b->pages) free(b->pages->notes);
            free(b->pages); free(b->title); free(b);
        }
        int book_name(book *b, const char *title) {
            free(b->title);
            b->title = strdup(title);
            return 0;
        }
        page *book_start_page(book *b) { return b->pages ? b->pages : (b->pages = calloc(1, sizeof(page))); }
        int add_note(int *note_count, char **notes, char mark) {
            *notes = realloc(*notes, *note_count + 1);
            (*notes)[(*note_count)++] = mark;
            return 0;
        }
        struct cover { int colour; };
        cover *book_cover(book *b) { return (cover *)&b->colour; }
        int cover_print(cover *c, const char *text) {
            if (strlen(text) > 500) return c->colour = 1;
            return 0;
        }
        int book_second_note(const book *b) {
            if (b->pages && b->pages->note_count > 0) return b->pages->notes[1];
            return 0;
        }
    """)
    functions = project.functions("--out", "out", status=1)
    assert "use-after-free" in errors(functions["book_name"])
    assert errors(functions["book_second_note"]) == {"out-of-bounds"}
    assert results(functions["cover_print"]) == {0, 1}
    reproducers = written(project, "out/errors/*.c")
    assert "book_name(b, b->title)" in reproducers
    assert "add_note(&b->pages->note_count, &b->pages->notes, " in reproducers


def test_a_binary_input_is_written_field_by_field(project):
    project.source("""
        static unsigned word(const uint8_t *at) {
            unsigned low = at[0];
            return low | at[1] << 8;
        }
        int of_buffer(const uint8_t *data, size_t size) {
            if (size != 5 || data[0] != 'P') return 0;
            if (word(data + 1) != 0x0102) return 0;
            if (word(data + 3) != 0x0304) return 0;
            return 1;
        }
        typedef int reader(uint8_t *into, int size);
        int head(reader *read) { uint8_t tag[2]; return read(tag, 2) == 2 && !memcmp(tag, "PK", 2); }
        int of_stream(reader *read) {
            uint8_t part[2];
            if (!head(read) || read(part, 2) != 2 || word(part) != 0x0102) return 0;
            return read(part, 1) == 1 && part[0] == 9;
        }
    """)
    project.report("--out", "out")
    text = " ".join((project.folder / "out/test_lib.c").read_text().split())
    assert r'"P" "\x02\x01" "\x04\x03"' in text
    assert r'/* head */ "PK" /* of_stream */ "\x02\x01" "\x09");' in text
    project.check()
