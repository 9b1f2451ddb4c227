"""The inputs that `c gen` infers with no driver, and those that `--args` gives."""

from c_project import errors, results


def test_buffers_stay_consistent_with_their_lengths(project):
    project.source(
        """
        int last(const uint8_t *data, size_t size) { return size && data[size - 1] == 9; }
        int dot(const int *a, const int *b, int n) {
            for (int i = 0; i < n; i++) if (a[i] == b[i]) return 1;
            return 0;
        }
        int spaces(const char *begin, const char *end) {
            for (; begin != end; begin++) if (*begin == ' ') return 1;
            return 0;
        }
        int option(int argc, char **argv) { return argc > 1 && argv[argc - 1][0] == '-'; }
        int fill(char *out, size_t *out_len) { memset(out, 'x', *out_len); return *out_len > 2; }
        int sorted(int *a, int lo, int hi) { return a[lo] <= a[hi]; }
        int corner(const int *m, int rows, int cols) { return rows && cols && m[rows * cols - 1] == 1; }
        int empty(char *text, size_t n) { if (n) text[0] = 0; return n > 0; }
        struct ring { char items[8]; int head; };
        int peek(const struct ring *ring) { return ring->items[ring->head] == 'a'; }
        struct vector { int *items; size_t count, capacity; };
        int push(struct vector *v) {
            if (v->count == v->capacity) return 0;
            v->items[v->count++] = 1;
            return 1;
        }
        """
    )
    for name, function in project.functions("--out", "out").items():
        assert (results(function), function["doubtful_errors"]) == ({0, 1}, []), name
    project.check()


def test_reading_one_past_the_length_is_an_error(project):
    project.source("int find(const int *a, int n) { while (n >= 0) if (a[n--] == 7) return 1; return 0; }")
    assert errors(project.functions(status=1)["find"]) == {"out-of-bounds"}


def test_an_overflow_of_a_guessed_size_is_no_error_unless_any_size_overflows(project):
    project.source(
        """
        int zero(const int *block) { int any = 0; for (int i = 0; i < 16; i++) any |= block[i]; return !any; }
        void clear(int *a, unsigned char unchecked) { a[unchecked * 1000] = 0; }
        """
    )
    functions = project.functions(status=1)
    assert not errors(functions["zero"])
    assert 1 in results(functions["zero"])
    assert errors(functions["clear"]) == {"out-of-bounds"}


def test_enums_booleans_structs_and_out_parameters(project):
    project.source(
        """
        enum colour { RED = 2, BLUE = 40 };
        int paint(enum colour c, bool dark) { return c == RED ? 1 : dark ? 2 : 3; }
        struct box { struct { short x, y; } corner; unsigned open : 1; int level : 5; double weight; };
        int weigh(struct box b) { return b.corner.y == 3 && b.open && b.level == -2 ? 1 : 0; }
        void split(unsigned n, unsigned *tens, unsigned *ones) { *tens = n / 10; *ones = n % 10; }
        int wide(unsigned __int128 n) { return n >> 100 == 1 ? 1 : 0; }
        """
    )
    functions = project.functions("--all-paths", "--out", "out")
    assert {test["inputs"]["c"] for test in functions["paint"]["tests"]} == {2, 40}
    assert results(functions["weigh"]) == results(functions["wide"]) == {0, 1}
    assert max(test["inputs"]["n"] for test in functions["wide"]["tests"]) >> 100 == 1
    (split,) = functions["split"]["tests"]
    final = {**split["inputs"], **split["changed"]}
    assert (final["tens"], final["ones"]) == divmod(final["n"], 10)
    project.check()


def test_linked_structures_have_a_bounded_depth_and_true_back_links(project):
    project.source(
        """
        struct node { int value; struct node *next, *prev; };
        int length(const struct node *n) {
            int count = 0;
            for (; n; n = n->next) if (count++, n->next && n->next->prev != n) return 99;
            return count;
        }
        void release(struct node *n) { while (n) { struct node *next = n->next; free(n); n = next; } }
        """
    )
    functions = project.functions("--all-paths", "--out", "out")
    assert results(functions["length"]) == {1, 2, 3}
    assert len(functions["release"]["tests"]) == 3
    project.check()


def test_callbacks_return_what_each_path_needs(project):
    project.source(
        "int both(int (*test)(void *, int), void *user) { return test(user, 1) && test(user, 2); }"
    )
    assert results(project.functions("--out", "out")["both"]) == {0, 1}
    project.check()
    assert results(project.functions("--args", "returns(1),null")["both"]) == {1}


def test_objects_come_from_the_librarys_own_makers(project):
    project.source(
        """
        typedef char *text;
        text text_new(const char *s) {
            char *block = malloc(strlen(s) + 2);
            block[0] = strlen(s);
            return strcpy(block + 1, s);
        }
        int text_is_long(text t) { return t[-1] > 2; }
        struct scanner { const char *names[2]; int state; };
        void scanner_init(struct scanner *s) { s->names[0] = "a"; s->names[1] = "b"; s->state = 0; }
        int scanner_name(struct scanner *s) { return s->state ? s->names[s->state][0] : 'a'; }
        """
    )
    functions = project.functions("--out", "out")
    assert functions["text_is_long"]["shapes"] == ["text_new([6])"]
    assert results(functions["text_is_long"]) == {0, 1}
    assert functions["scanner_name"]["shapes"][0] == "scanner_init(self)"
    assert functions["scanner_name"]["doubtful_errors"]
    project.check()


def test_strings_grow_while_code_is_uncovered(project):
    project.source('int known(const char *s) { if (!strcmp(s, "content-length")) return 1; return 0; }')
    known = project.functions()["known"]
    assert (results(known), known["shapes"]) == ({0, 1}, ["[6]", "[24]"])


def test_each_form_of_the_notation(project):
    project.source(
        """
        enum mode { SLOW, FAST };
        struct point { int x, y; };
        static int twice(int x) { return 2 * x; }
        int all(char c, double d, enum mode m, const int *a, struct point *p, char *s, int (*f)(int), int n) {
            return c + (int)d + m + a[1] + p->y + strlen(strcat(s, "!")) + f(1) + (n < 3 || n > 4 ? 900 : 0);
        }
        """
    )
    shapes = "'a', 2.5, FAST, {1, 2}, {?, 3}, \"hi\"[4], twice, 3..4"
    function = project.functions("-f", "all", "--args", shapes)["all"]
    assert results(function) == {97 + 2 + 1 + 2 + 3 + 3 + 2}


def test_long_inputs_overflow_a_fixed_buffer(project):
    project.source(
        """
        int greet(const char *name) { char line[16]; strcpy(line, name); return line[0]; }
        int label(const char *s) { char tag[100]; int n = 0; do tag[n] = s[n]; while (s[n++]); return *tag; }
        """
    )
    assert [errors(function) for function in project.functions(status=1).values()] == [{"out-of-bounds"}] * 2


def test_an_allocators_hook_is_the_librarys_function(project):
    project.source("int is_plain(void *(*allocate)(size_t)) { return allocate == malloc; }")
    assert results(project.functions()["is_plain"]) == {1}


def test_matrices_stay_consistent_with_their_sides(project):
    project.source(
        """
        int diagonal(const int *m, int n) {
            for (int i = 0; i < n; i++) if (m[i * n + i] == 7) return 1;
            return 0;
        }
        int flip(const short *in, short *out, int r, int c) {
            for (int i = 0; i < r; i++) for (int j = 0; j < c; j++) out[j * r + i] = in[i * c + j];
            return r > c ? 1 : 0;
        }
        struct matrix { size_t rows, cols; float *data; };
        int is_one(const struct matrix *m, size_t r, size_t c) { return m->data[r * m->cols + c] == 1; }
        int has_red(const uint8_t *rgb, size_t n) {
            for (size_t i = 0; i < n; i++) if (rgb[3 * i] > rgb[3 * i + 2]) return 1;
            return 0;
        }
        int holds(const unsigned *v, int items) {
            for (int i = 0; i < items; i++) if (v[i] == 7) return 1;
            return 0;
        }
        """
    )
    for name, function in project.functions("--out", "out").items():
        assert (results(function), function["doubtful_errors"]) == ({0, 1}, []), name
    project.check()


def test_a_product_that_the_code_checks_can_still_overflow(project):
    project.source(
        """
        int left(const int *heap, size_t n, unsigned char at) {
            size_t child = 2 * at + 1;
            return child <= n ? heap[child] : 0;
        }
        """
    )
    assert errors(project.functions(status=1)["left"]) == {"out-of-bounds"}


def test_a_parameter_has_the_size_that_it_declares(project):
    project.source(
        """
        #define KEY_BYTES (1 << 4)
        int is_weak(const uint8_t key[static KEY_BYTES]) { return key[0] == key[KEY_BYTES - 1]; }
        int is_even(const int m[3][2]) { return m[0][0] == m[2][1]; }
        int corner(int n, int m[n][n]) { return m[n - 1][n - 1] == 7; }
        int past(const uint8_t key[8]) { int n = 0; for (int i = 0; i <= 8; i++) n += key[i]; return n; }
        """
    )
    functions = project.functions("--out", "out", status=1)
    assert errors(functions.pop("past")) == {"out-of-bounds"}
    assert (functions["is_weak"]["shapes"], functions["is_even"]["shapes"]) == (["[16]"], ["[3]"])
    assert [(results(function), errors(function)) for function in functions.values()] == [({0, 1}, set())] * 3


def test_a_guard_on_a_field_is_covered(project):
    project.source(
        """
        struct ring { int items[4]; unsigned head, used; };
        int check(struct ring *r) { return r->head >= 4 ? 1 : r->used > 4 ? 2 : r->items[r->head] & 0; }
        """
    )
    assert results(project.functions()["check"]) == {0, 1, 2}


def test_a_container_is_filled_by_its_own_functions(project):
    project.source(
        """
        typedef struct { int *items; size_t count, capacity; } vec;
        vec *vec_new(void) { return calloc(1, sizeof(vec)); }
        void vec_push(vec *v, int item) {
            if (v->count == v->capacity) v->items = realloc(v->items, (v->capacity += 4) * sizeof item);
            v->items[v->count++] = item;
        }
        void vec_shift(vec *v) { for (size_t i = 0; i < v->count; i++) v->items[i] = v->items[i + 1]; }
        """
    )
    shift = project.functions("-f", "vec_shift", "--out", "out", status=1)["vec_shift"]
    assert "vec_new(); vec_push(self, ?); vec_push(self, ?)" in shift["shapes"]
    assert errors(shift) == {"out-of-bounds"}
    given = project.functions("-f", "vec_shift", "--args", "vec_new(); vec_push(self, 5)", status=(0, 1))
    assert given["vec_shift"]["tests"][0]["inputs"]["v"]["count"] == 1


def test_a_stream_is_a_temporary_file(project):
    project.source(
        """
        #include <stdio.h>
        int is_comment(FILE *in) { char line[4]; return fgets(line, sizeof line, in) && line[0] == '#'; }
        int is_image(FILE *in) { char head[2]; return fread(head, 1, 2, in) == 2 && !memcmp(head, "P6", 2); }
        int is_short(FILE *out, unsigned char n) { return fprintf(out, "%d", n) < 3 ? 1 : 0; }
        """
    )
    for name, function in project.functions("--out", "out").items():
        assert (results(function), function["complete"]) == ({0, 1}, True), name
    project.check()


def test_cursors_and_ends_point_into_one_buffer(project):
    project.source(
        """
        int skip(const uint8_t **at, const uint8_t *end) {
            while (*at < end) if (*(*at)++ == 7) return 1;
            return 0;
        }
        int page(unsigned char n, int *first, int *last) { *first = n; *last = n + 9; return n ? 1 : 0; }
        struct reader { const uint8_t *start, *cursor, *end; };
        int find(struct reader *r) {
            while (r->cursor < r->end) if (*r->cursor++ == 7) return r->cursor - r->start < 9;
            return 0;
        }
        """
    )
    for name, function in project.functions("--out", "out").items():
        assert (results(function), function["doubtful_errors"]) == ({0, 1}, []), name
    project.check()


def test_arrays_end_at_their_sentinels_and_enums_before_their_tallies(project):
    project.source(
        """
        int has_seven(const wchar_t *s) { for (; *s; s++) if (*s == 7) return 1; return 0; }
        int has_flag(char **words) { for (; *words; words++) if (**words == '-') return 1; return 0; }
        enum state { IDLE, BUSY, STATE_COUNT };
        int next(enum state state) { static const int table[STATE_COUNT] = {1, 0}; return table[state]; }
        enum side { LEFT, RIGHT, NUMBER_OF_SIDES };
        int other(enum side side) { static const int table[NUMBER_OF_SIDES] = {1, 0}; return table[side]; }
        """
    )
    for name, function in project.functions().items():
        assert (results(function), function["doubtful_errors"]) == ({0, 1}, []), name


def test_names_and_macros_that_mislead_give_no_false_error(project):
    project.source(
        """
        struct entry { char *key_ptr, *value_ptr; };
        int drop(struct entry *e) { free(e->key_ptr); free(e->value_ptr); return 1; }
        #define N 8
        int last(const int a[N]) { return a[7] > 0; }
        #undef N
        #define N 4
        enum aggregate { AGG_SUM, AGG_MIN, AGG_MAX };
        int rank(enum aggregate kind) { switch (kind) { case AGG_MAX: return 1; default: return 0; } }
        enum access { READ, WRITE, NO_ACCESS };
        int is_barred(enum access access) { if (access > WRITE) return 1; return 0; }
        enum type { TYPE_NULL, TYPE_TEXT, TYPE_NUMBER };
        int is_numeric(enum type type) { if (type > TYPE_TEXT) return 1; return 0; }
        """
    )
    chosen = ["-f", "rank", "-f", "is_barred", "-f", "is_numeric"]
    for name, function in project.functions("--all-paths", *chosen).items():
        assert results(function) == {0, 1}, name
    functions = project.functions()
    assert (results(functions["drop"]), results(functions["last"])) == ({1}, {0, 1})


def test_a_name_that_is_opened_is_that_of_a_scratch_file(project):
    project.source(
        """
        #include <stdio.h>
        int is_script(const char *path) {
            FILE *file = fopen(path, "r");
            if (!file) return -1;
            int first = getc(file);
            fclose(file);
            return first == '#' ? 1 : 0;
        }
        int save(void) { return fopen("notes.txt", "w") != NULL; }
        """
    )
    functions = project.functions("--out", "out")
    assert (results(functions["is_script"]), functions["is_script"]["shapes"][0]) == ({-1, 0, 1}, "file([6])")
    assert (functions["save"]["tests"], functions["save"]["cuts"][0]["reason"]) == ([], "unsupported")
    project.check()
    assert results(project.functions("-f", "is_script", "--args", 'file("#!")')["is_script"]) == {1}
