"""casesmith.toml."""

import pytest
from c_project import errors, results

STACK = """
    struct stack { int *items; int used; };
    static bool ready;
    int limit = 2;
    void start(void) { ready = true; }
    int acquire(int room, struct stack **out) {
        *out = calloc(1, sizeof **out);
        (*out)->items = calloc(room, sizeof(int));
        return 0;
    }
    void release(struct stack *s) { free(s->items); free(s); }
    void push(struct stack *s, int x) { s->items[s->used++] = x; }
    int top(struct stack *s) { return ready ? s->items[s->used - 1] == 5 : -1; }
    int share(int total, int people) { return total / people > limit; }
    int count(const char *s) { int n = 0; while (*s++) n++; return n; }
"""


@pytest.fixture
def configured(project):
    def run(name, settings, *arguments, status=0):
        project.source(STACK)
        project.write("casesmith.toml", settings)
        return project.functions("-f", name, *arguments, status=status)[name]

    return run


def test_preconditions_exclude_inputs(configured):
    assert errors(configured("share", "", status=1)) == {"division-by-zero", "signed-overflow"}
    share = configured("share", "[functions.share]\nrequires = ['people > 0', 'total < INT8_MAX']")
    assert all(test["inputs"]["people"] > 0 and test["inputs"]["total"] < 127 for test in share["tests"])


def test_a_type_is_made_set_up_and_released_by_the_named_calls(configured, project):
    settings = """
        [types."struct stack"]
        make = "acquire(2, &self)"
        free = "release(self)"
        [functions.top]
        setup = ["start()", "push(s, ?)"]
    """
    assert results(configured("top", settings, "--leaks", "--out", "out")) == {0, 1}
    assert "release(s);" in (project.folder / "out" / "test_lib.c").read_text()
    project.check()


def test_a_set_up_call_can_give_a_parameter(configured):
    settings = "[functions.top]\nsetup = ['acquire(1, &s)', 'push(s, 5)', 'start()']\nteardown = 'release(s)'"
    assert results(configured("top", settings)) == {1}


def test_shapes_globals_and_budgets(configured):
    assert results(configured("count", "[functions.count]\nshapes.s = '[3]'", "--all-paths")) == {0, 1, 2}
    assert results(configured("count", "[defaults]\nstring-size = 2", "--all-paths")) == {0, 1}
    assert results(configured("share", "[functions.share]\nargs = '9, 1'\nglobals.limit = 9")) == {0}
    count = configured("count", "[functions.count]\npaths = 2", "--all-paths")
    assert (len(count["tests"]), count["complete"], count["cuts"][0]["reason"]) == (2, False, "paths")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("[functions.share]\nrequire = 'x'", "line 2: unknown key `require`; did you mean `requires`?"),
        (
            "[functions.share]\nrequires = 'peple > 0'",
            "functions.share.requires:1:1: error: use of undeclared",
        ),
        ("[functions.share]\nshapes.totl = 1", "no parameter `totl`; did you mean `total`?"),
        ("[functions.share]\nsetup = 'strat()'", "no function `strat`; did you mean `start`?"),
        ("[functions.share]\nglobals.limt = 1", "nothing is named `limt`; did you mean `limit`?"),
        ("[functions.share]\nsetup = 'total = start()'", "returns nothing"),
        ("[functions.share", "casesmith.toml: line 1"),
    ],
)
def test_a_mistake_names_its_cause(project, settings, message):
    project.source(STACK)
    project.write("casesmith.toml", settings)
    assert message in project.refusal("lib.c", "-f", "share")


def test_a_misspelt_function_draws_a_warning(project, casesmith):
    project.source(STACK)
    project.write("casesmith.toml", "[functions.cuont]\nskip = true\n[functions.elsewhere]\nskip = true")
    stderr = casesmith("c", "gen", "lib.c", "-f", "count").stderr
    assert stderr == "warning: [functions.cuont] in casesmith.toml matches nothing; did you mean `count`?\n"
