"""What a library may ask of its callers: misuse is no error, and the bug beside it still is one."""

import re

from c_project import errors, results
from test_c_callers import claims, passes_after, suite


def library(project, header, code, *arguments, status=0):
    project.write("lib.h", "#include <stddef.h>\n" + header)
    project.source('#include <assert.h>\n#include "lib.h"\n' + code)
    return project.functions("--out", "out", *arguments, status=status)


def doubts(function):
    return " ".join(error["doubt"] for error in function["doubtful_errors"])


def test_an_object_gets_the_calls_that_a_function_cannot_do_without(project):
    example = "int main(void) { reader r; reader_init(&r); reader_begin(&r); return reader_skip(&r); }"
    project.write("examples/read.c", '#include "lib.h"\n' + example)
    functions = library(
        project,
        """
        typedef struct { const char *text; int *state, is_open; } reader;
        void reader_init(reader *r);
        void reader_set_text(reader *r, const char *text);
        int reader_open(reader *r);
        void reader_begin(reader *r);
        int reader_skip(reader *r);
        typedef struct sum sum;
        sum *sum_new(void);
        void sum_reset(sum *s);
        int sum_is_zero(const sum *s);
        void sum_free(sum *s);
        """,
        """
        static int peek(reader *r) { assert(r->text); return *r->text; }
        void reader_init(reader *r) { memset(r, 0, sizeof *r); }
        void reader_set_text(reader *r, const char *text) { r->text = text; }
        int reader_open(reader *r) { if (r->is_open) return -1; r->is_open = 1; return peek(r) == '#'; }
        void reader_begin(reader *r) { static int state; r->state = &state; }
        int reader_skip(reader *r) { r->is_open = 2; return *r->state; }
        struct sum { int total; };
        sum *sum_new(void) { return malloc(sizeof(sum)); }
        void sum_reset(sum *s) { s->total = 0; }
        int sum_is_zero(const sum *s) { if (s->total) return 0; return 1; }
        void sum_free(sum *s) { free(s); }
        """,
    )
    assert claims(functions["reader_open"])["needs `reader_set_text` first, on `r`"] == "behaviour"
    assert claims(functions["reader_skip"])["needs `reader_begin` first, on `r`"] == "callers"
    assert claims(functions["sum_is_zero"])["needs `sum_reset` first, on `s`"] == "behaviour"
    assert (results(functions["reader_open"]), results(functions["sum_is_zero"])) == ({-1, 0, 1}, {1})


def test_a_field_that_the_maker_forgets_is_still_an_error(project):
    functions = library(
        project,
        "typedef struct sum sum; sum *sum_new(void); void sum_reset(sum *); int sum_is_zero(const sum *);",
        """
        struct sum { int count, total; };
        sum *sum_new(void) { sum *s = malloc(sizeof *s); if (s) s->count = 0; return s; }
        void sum_reset(sum *s) { s->total = s->count = 0; }
        int sum_is_zero(const sum *s) { if (s->total) return 0; return 1; }
        """,
        "-f",
        "sum_is_zero",
        status=(0, 1),
    )
    # Only some machines have a tool that can confirm it.
    unconfirmed = {error["kind"] for error in functions["sum_is_zero"]["unconfirmed_errors"]}
    assert errors(functions["sum_is_zero"]) | unconfirmed == {"uninitialized-read"}


def test_what_only_a_manual_can_bound_is_doubtful_and_a_wrong_check_is_an_error(project):
    functions = library(
        project,
        """
        typedef struct row row;
        row *row_new(void);
        void row_free(row *r);
        int row_at(const row *r, size_t index);
        int row_get(const row *r, size_t index);
        int row_skip(row *r, int count);
        void prepare(void *state);
        #define ROW_DEPRECATED(why)
        ROW_DEPRECATED("unsafe; do not use") int before(const char *text, size_t length);
        int squeeze(const char *from, char *into, int size, int limit_size);
        int with_hook(void *(*allocate)(void *context, size_t size));
        """,
        """
        struct row { int *items, place; };
        row *row_new(void) { row *r = calloc(1, sizeof *r); if (r) r->items = calloc(4, 4); return r; }
        void row_free(row *r) { free(r->items); free(r); }
        int row_at(const row *r, size_t index) { return r->items[index]; }
        int row_get(const row *r, size_t index) { return index > 4 ? -1 : r->items[index]; }
        int row_skip(row *r, int count) { r->place = 8 - count; return 0; }
        int before(const char *text, size_t length) { return length ? text[-1] : 0; }
        void prepare(void *state) { memset(state, 1, 100000); }
        int squeeze(const char *from, char *into, int size, int limit_size) {
            if (size > limit_size) return -1;
            memcpy(into, from, size);
            return 0;
        }
        int with_hook(void *(*allocate)(void *context, size_t size)) {
            char *block = allocate(NULL, 1000);
            return block ? block[999] = 1 : 0;
        }
        """,
        status=1,
    )
    assert {name: errors(it) for name, it in functions.items() if errors(it)} == {
        "row_get": {"out-of-bounds"}
    }
    assert "never compares with a limit" in doubts(functions["row_at"])
    assert "deprecated" in doubts(functions["before"])
    assert "negative count" in doubts(functions["row_skip"])
    assert "not told the size" in doubts(functions["prepare"])
    assert "callback gave the block" in doubts(functions["with_hook"])
    assert "takes `size` as the length of `from`" in claims(functions["squeeze"])


def test_each_use_of_a_type_has_its_maker_and_callers_lend_the_buffers(project):
    example = (
        'int main(void) { zip z; z.next_in = "x"; z.avail_in = 1; return zipPackInit(&z) + zipPack(&z); }'
    )
    project.write("examples/pack.c", '#include "lib.h"\n' + example)
    functions = library(
        project,
        """
        typedef struct { const char *next_in; unsigned avail_in; void *state; } zip;
        int zipPackInit(zip *z);
        int zipPack(zip *z);
        int zipUnpackInit(zip *z);
        int zipUnpack(zip *z);
        typedef struct { unsigned char *head; long head_len; } page;
        void zipPage(zip *z, page *p);
        int page_kind(const page *p);
        """,
        """
        static char small[1];
        static unsigned char large[40];
        int zipPackInit(zip *z) { z->state = small; return 0; }
        int zipUnpackInit(zip *z) { z->state = large; return 0; }
        int zipPack(zip *z) { if (!z->avail_in) return -1; z->avail_in--; return *z->next_in == 'x'; }
        int zipUnpack(zip *z) { return ((char *)z->state)[30] ? 1 : 0; }
        void zipPage(zip *z, page *p) { (void)z; p->head = large; p->head_len = sizeof large; }
        int page_kind(const page *p) { return p->head[30]; }
        """,
    )
    assert results(functions["zipPack"]) == {-1, 0, 1}
    assert (functions["zipUnpack"]["shapes"], doubts(functions["zipUnpack"])) == (["zipUnpackInit(self)"], "")
    assert "fills in such structs itself" in doubts(functions["page_kind"])
    project.check()


def test_no_call_follows_one_that_recorded_an_error_and_no_asserted_field_is_null(project):
    functions = library(
        project,
        """
        typedef struct { int error, count; } lexer;
        typedef struct { int (*on_word)(int), (*on_a)(void), (*on_b)(void), (*on_c)(void); } hooks;
        struct tag { const char *name; };
        void lexer_init(lexer *l);
        void lexer_feed(lexer *l, const hooks *h, char c);
        void lexer_pause(lexer *l);
        void hooks_init(hooks *h);
        int has_name(const struct tag *t, int is_wanted);
        """,
        """
        void lexer_init(lexer *l) { l->error = l->count = 0; }
        void lexer_feed(lexer *l, const hooks *h, char c) {
            if (c == '!') l->error = 1;
            else if (h->on_word) h->on_word(c);
        }
        void lexer_pause(lexer *l) { l->count = 1; assert(!l->error); }
        void hooks_init(hooks *h) { memset(h, 0, sizeof *h); }
        int has_name(const struct tag *t, int is_wanted) {
            if (!is_wanted) return 0;
            assert(t->name);
            return t->name && *t->name;
        }
        """,
    )
    assert not any("'!'" in step for test in functions["lexer_pause"]["tests"] for step in test["steps"])
    assert "hooks h = {.on_word = fake_on_word};" in suite(project)


def test_no_object_comes_from_a_maker_that_takes_a_va_list(project):
    header = """
        #include <stdarg.h>
        typedef struct value value;
        value *value_vformat(va_list arguments);
        value *value_new(int a, int b);
        int value_kind(const value *v);
    """
    code = """
        struct value { int kind; };
        value *value_vformat(va_list arguments) { (void)arguments; return calloc(1, sizeof(value)); }
        value *value_new(int a, int b) { (void)a, (void)b; return calloc(1, sizeof(value)); }
        int value_kind(const value *v) { return v->kind; }
    """
    assert library(project, header, code, "-f", "value_kind")["value_kind"]["shapes"] == ["value_new(?, ?)"]


def test_headers_that_export_nothing_are_private_and_so_are_those_built_on_them(project):
    guard = '#ifdef __cplusplus\nextern "C" {\n#endif\n'
    project.write("util.h", guard + "int clamp(int n);")
    project.write("node.h", guard + '#include "util.h"\nLIB_EXPORT int check(int n);')
    code = """
        #include "node.h"
        int clamp(int n) { return n > 9 ? 9 : n; }
        int check(int n) { return clamp(n); }
        int digit(int n) { return check(n); }
    """
    header = guard + "#define LIB_EXPORT\nLIB_EXPORT int digit(int n);"
    assert list(library(project, header, code)) == ["digit"]


def test_a_test_shows_the_member_that_a_tag_names_and_is_named_for_a_message(project):
    library(
        project,
        """
        typedef struct { enum { TOKEN_NUMBER = 1, TOKEN_SIGN } type; union { int number, sign; } as; } token;
        typedef struct { int line; char text[64]; } report;
        void token_read(token *t, char c);
        int check(int n, report *error);
        """,
        """
        void token_read(token *t, char c) {
            if (c == '-') t->type = TOKEN_SIGN, t->as.sign = -1;
            else t->type = TOKEN_NUMBER, t->as.number = 7;
        }
        int check(int n, report *error) {
            if (n != 4) return 0;
            strcpy(error->text, "four is unlucky");
            error->text[63] = 9;
            return -1;
        }
        """,
    )
    text = suite(project)
    for wanted in ("CHECK_INT(t.as.sign, -1);", "CHECK_INT(error.text[63], 9);", "_with_four_is_unlucky("):
        assert wanted in text


def test_a_set_up_that_tests_share_is_one_function_even_with_a_callback(project):
    library(
        project,
        """
        typedef struct box box;
        box *box_new(void (*on_close)(int));
        int box_unlock(box *b, int code);
        int box_lift(box *b);
        int box_take(box *b, int slot);
        void box_free(box *b);
        """,
        """
        #include <sys/time.h>
        struct box { int stage; long made_at; void (*on_close)(int); };
        box *box_new(void (*on_close)(int)) {
            box *b = calloc(1, sizeof *b);
            struct timeval now;
            gettimeofday(&now, NULL);
            if (b) b->on_close = on_close, b->made_at = now.tv_sec;
            return b;
        }
        int box_unlock(box *b, int code) { if (code != 42) return -1; b->stage = 1; return 0; }
        int box_lift(box *b) { if (b->stage != 1) return -1; b->stage = 2; return 0; }
        int box_take(box *b, int slot) {
            if (b->stage != 2) return -1;
            switch (slot) { case 1: return 10; case 2: return 20; case 3: b->on_close(3); return 30; }
            return 0;
        }
        void box_free(box *b) { free(b); }
        """,
    )
    text = suite(project)
    assert len(re.findall(r"box \*b = b_after_box_lift\(\);", text)) >= 3
    assert "FAKE_WRITES" not in text[text.index("static void test_box_take") :]
    assert not passes_after(project, "return 20", "return 21")
    project.check()


def test_the_librarys_habit_tells_failure_and_its_callers_tell_rival_readers(project):
    for name in ("word", "line"):
        example = f"int main(void) {{ scan s; {name} it; scan_init(&s); return scan_{name}(&s, &it); }}"
        project.write(f"examples/{name}.c", '#include "lib.h"\n' + example)
    guarded = "".join(
        f"int scan_{name}(scan *s, int n) {{ if (!s) return 0; if (n) return 0; s->at = 1; return 1; }}\n"
        for name in "abc"
    )
    functions = library(
        project,
        """
        typedef struct { int at; } scan;
        typedef struct { char *text; } word;
        typedef struct { char *text; } line;
        void scan_init(scan *s);
        int scan_a(scan *s, int n); int scan_b(scan *s, int n); int scan_c(scan *s, int n);
        int scan_word(scan *s, word *w);
        int scan_line(scan *s, line *l);
        """,
        guarded
        + """
        void scan_init(scan *s) { s->at = 0; }
        int scan_word(scan *s, word *w) { memset(w, 0, sizeof *w); s->at = 7; return 1; }
        int scan_line(scan *s, line *l) {
            memset(l, 0, sizeof *l);
            if (s->at == 1) return 1;
            if (s->at == 2) return 1;
            if (s->at == 3) goto error;
            assert(s->at != 7);
            s->at = 2;
            return 1;
        error:
            return 0;
        }
        """,
        *("-f", "scan_word", "-f", "scan_line"),
    )
    assert "fails by returning 0" in claims(functions["scan_line"])
    assert claims(functions["scan_line"])["is not for an object that `scan_word` has read from"] == "callers"


def test_a_leak_by_repeating_the_makers_own_step_is_doubtful_and_a_setters_is_an_error(project):
    functions = library(
        project,
        """
        typedef struct image image;
        image *image_new(void);
        void image_read_head(image *i);
        void image_set_size(image *i, unsigned char size);
        void image_free(image *i);
        """,
        """
        struct image { char *head, *pixels; };
        void image_read_head(image *i) { i->head = calloc(1, 4); }
        void image_set_size(image *i, unsigned char size) { i->pixels = calloc(1, size + 1); }
        image *image_new(void) {
            image *i = calloc(1, sizeof *i);
            if (i) image_read_head(i), image_set_size(i, 1);
            return i;
        }
        void image_free(image *i) { free(i->head); free(i->pixels); free(i); }
        """,
        status=1,
    )
    assert [name for name, function in functions.items() if errors(function)] == ["image_set_size"]
    assert "made this call already" in doubts(functions["image_read_head"])


def test_bugs_that_show_only_in_a_later_call_or_for_want_of_a_check_are_errors(project):
    functions = library(
        project,
        """
        typedef struct list list;
        list *list_new(void);
        int list_push(list *l, char c);
        void list_clear(list *l);
        int list_get(const list *l, size_t index);
        const char *list_message(const list *l);
        void list_free(list *l);
        """,
        """
        struct list { int error; char *items; };
        static const char *const messages[2] = {"ok", "bad"};
        list *list_new(void) { return calloc(1, sizeof(list)); }
        int list_push(list *l, char c) {
            if (c == '!') { l->error = 2; return -1; }
            if (!l->items) l->items = calloc(1, 2);
            return 0;
        }
        void list_clear(list *l) { free(l->items); }
        int list_get(const list *l, size_t index) { if (!l->items) return -1; return l->items[index]; }
        const char *list_message(const list *l) { return messages[l->error]; }
        void list_free(list *l) { free(l->items); free(l); }
        """,
        status=1,
    )
    assert "out-of-bounds" in errors(functions["list_get"]) & errors(functions["list_message"])
    assert errors(functions["list_free"]) & {"invalid-free", "use-after-free"}


def test_terms_that_an_option_or_a_warning_sets_are_doubtful_and_the_same_slip_without_them_is_an_error(
    project,
):
    functions = library(
        project,
        """
        #define UP_TO_DOT 1
        int count(const unsigned char *data, size_t size, int options);
        int count_one_too_many(const unsigned char *data, size_t size, int options);
        /* Warning: `kind` must be a kind. */
        int weight(const unsigned char kind[2]);
        /* It must be quick. */
        int price(const unsigned char kind[2]);
        """,
        """
        static const int table[4] = {1, 2, 3, 4};
        int count(const unsigned char *data, size_t size, int options) {
            size_t at = 0;
            while (options & UP_TO_DOT ? data[at] != '.' : at < size && data[at] != ' ') at++;
            return at > 0;
        }
        int count_one_too_many(const unsigned char *data, size_t size, int options) {
            size_t at = 0;
            while (at < size + (options & 1) && data[at] != ' ') at++;
            return at > 0;
        }
        int weight(const unsigned char kind[2]) { return table[kind[1]]; }
        int price(const unsigned char kind[2]) { return table[kind[1]]; }
        """,
        status=1,
    )
    assert [name for name, it in functions.items() if errors(it)] == ["count_one_too_many", "price"]
    assert "ignore the buffer's length" in doubts(functions["count"])
    assert "warns of terms" in doubts(functions["weight"])


def test_a_destructor_that_wipes_its_struct_makes_none(project):
    functions = library(
        project,
        """
        typedef struct { char *store; } port;
        void port_init(port *p, char store[4]);
        void port_destroy(port *p);
        void port_put(port *p, char c);
        """,
        """
        void port_init(port *p, char store[4]) { memset(p, 0, sizeof *p); p->store = store; }
        void port_destroy(port *p) { memset(p, 0, sizeof *p); }
        void port_put(port *p, char c) { p->store[0] = c; }
        """,
    )
    assert [name for name, it in functions.items() if "makes `port`" in claims(it)] == ["port_init"]


def test_a_typedef_of_an_array_gives_its_size_whatever_length_stands_beside_it(project):
    functions = library(
        project,
        """
        #define BYTES unsigned char *
        typedef unsigned char bits[20];
        void clear(bits out, unsigned count);
        void clear_one_too_many(BYTES out, unsigned count);
        """,
        """
        void clear(bits out, unsigned count) { memset(out, count > 0, sizeof(bits)); }
        void clear_one_too_many(BYTES out, unsigned count) { out[count] = 0; }
        """,
        status=1,
    )
    assert [name for name, it in functions.items() if errors(it)] == ["clear_one_too_many"]
    assert not doubts(functions["clear"])


def test_a_quantity_is_the_length_of_an_array_and_not_of_a_text(project):
    project.source("""
        int is_bulk(const char *code, int quantity) { return code[0] == 'A' && quantity > 20; }
        void swap(unsigned read_quantity, short *got, unsigned write_quantity, const short *sent) {
            for (unsigned i = 0; i < read_quantity; i++) got[i] = 1;
            for (unsigned i = 0; i < write_quantity && sent[i]; i++) {}
        }
    """)
    functions = project.functions()
    assert results(functions["is_bulk"]) == {0, 1}
    assert "takes `read_quantity` as the length of `got`" in claims(functions["swap"])
