"""`casesmith py gen` and `casesmith py features`."""

import ast
import resource
import signal
import statistics
import subprocess
import sys

import pytest

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

RUNNING = "{}.{}".format(*sys.version_info)


@pytest.fixture
def gen(casesmith):
    def run(*arguments, **keywords):
        return casesmith("py", "gen", "--python", sys.executable, *arguments, **keywords)

    return run


@pytest.fixture
def sources(gen):
    def run(*arguments):
        return [
            entry["source"] for entry in gen("--seed", 1, "--format", "json", *arguments).json["programs"]
        ]

    return run


def read_all(folder):
    return [path.read_bytes() for path in sorted(folder.glob("*.py"))]


def wrap_python(tmp_path, condition, action):
    """A real interpreter whose compile() does `action` on the programs that meet `condition`."""
    script = tmp_path / "faulty-python"
    script.write_text(
        f"#!{sys.executable}\n"
        "import builtins, os, sys\n"
        "def faulty(source, name, *rest, real=compile, **options):\n"
        f"    if name == '<program>' and {condition}: {action}\n"
        "    return real(source, name, *rest, **options)\n"
        "builtins.compile = faulty\n"
        "exec(sys.argv[-1])\n"
    )
    script.chmod(0o755)
    return script


def test_files_are_numbered_and_compile(gen, tmp_path):
    result = gen("--count", 150, "--seed", 1, "--out", "deep/out")
    paths = sorted((tmp_path / "deep/out").iterdir())
    assert [path.name for path in paths] == [f"{index:06}.py" for index in range(150)]
    shapes = {tuple(map(type, ast.walk(ast.parse(path.read_bytes())))) for path in paths}
    assert len(shapes) > 120
    assert result.stdout.startswith(f"wrote 150 programs to deep/out, for Python {RUNNING}, checked by")


def test_one_printed_program_is_its_file_byte_for_byte(gen, casesmith_path, tmp_path):
    arguments = ["--seed", "4", "--with", "crlf,bom,no-final-newline", "--target", RUNNING, "--no-verify"]
    gen(*arguments, "--out", "out")
    printed = subprocess.run([casesmith_path, "py", "gen", *arguments], capture_output=True, check=True)
    assert [printed.stdout] == read_all(tmp_path / "out")


@pytest.mark.parametrize("mode", [[], ["--no-verify"], ["--auto-target"]])
def test_jobs_do_not_change_the_output(sources, mode):
    assert sources("--count", 140, "--jobs", 1, *mode) == sources("--count", 140, "--jobs", 3, *mode)


def test_a_program_depends_on_its_seed_and_index_alone(sources):
    assert sources("--count", 70)[:5] == sources("--count", 5)


def test_a_drawn_seed_is_printed_and_repeats_the_run(gen):
    first = gen("--count", 3)
    assert gen("--count", 3, "--seed", first.stderr.removeprefix("seed ").strip()).stdout == first.stdout


def test_time_ends_a_run_with_no_gap_in_the_numbers(gen, tmp_path):
    report = gen("--time", "200ms", "--out", "out", "--jobs", 3, "--format", "json").json
    files = [entry["file"] for entry in report["programs"]]
    assert files
    assert files == sorted(f"out/{path.name}" for path in (tmp_path / "out").iterdir())


def test_targeting_raises_the_metrics(gen):
    def median_metrics(flag):
        programs = gen("--count", 256, "--seed", 1, "--format", "json", flag).json["programs"]
        return [
            statistics.median(entry["metrics"][name] for entry in programs) for name in programs[0]["metrics"]
        ]

    pairs = zip(median_metrics("--metrics"), median_metrics("--auto-target"), strict=True)
    assert all(targeted > plain for plain, targeted in pairs)


def test_options_reach_the_generator(sources):
    trees = [
        ast.parse(text, mode="eval") for text in sources("-n", 20, "--start", "eval", "--node", "Lambda")
    ]
    assert {type(tree.body) for tree in trees} == {ast.Lambda}
    assert not any(
        "\f" in text for text in sources("-n", 200, "--layout", "plain", "--without", "control-character")
    )
    sizes = [len(list(ast.walk(ast.parse(text)))) for text in sources("-n", 5, "--size", 2000)]
    assert 1000 < statistics.mean(sizes) < 4000


def test_another_target_is_judged_by_its_own_interpreter(gen, need):
    need("python3.8")
    assert gen("--target", "3.8", "--format", "json").json["verified_by"].startswith("CPython 3.8.")


def test_a_target_with_no_interpreter_offers_no_verify(gen, tmp_path):
    nowhere = dict.fromkeys(["PATH", "PYENV_ROOT", "UV_PYTHON_INSTALL_DIR"], str(tmp_path))
    assert "--no-verify" in gen("--target", "3.8", env=nowhere, status=2).stderr
    assert gen("--target", "3.8", "--no-verify", "--format", "json", env=nowhere).json["verified_by"] is None


def test_a_refused_program_is_drawn_again(casesmith, tmp_path):
    python = wrap_python(tmp_path, "len(source) % 2", "raise SyntaxError")
    report = casesmith("py", "gen", "--python", python, "-n", 30, "--out", "out", "--format", "json").json
    assert [len(program) % 2 for program in read_all(tmp_path / "out")] == [0] * 30
    assert report["candidates"] > 30


def test_a_gate_that_passes_nothing_is_an_error(casesmith, tmp_path):
    python = wrap_python(tmp_path, "True", "raise SyntaxError('never')")
    assert "SyntaxError: never" in casesmith("py", "gen", "--python", python, status=2).stderr


def test_a_crash_of_the_compiler_is_reported_and_its_program_kept(casesmith, tmp_path):
    python = wrap_python(tmp_path, "len(source) % 4 == 0", "os.abort()")
    arguments = ["--python", python, "--count", 12, "--seed", 1, "--out", "out", "--format", "json"]
    result = casesmith("py", "gen", *arguments, status=1)
    assert "SIGABRT" in result.stderr
    assert {len((tmp_path / crash["file"]).read_bytes()) % 4 for crash in result.json["crashes"]} == {0}
    assert len(read_all(tmp_path / "out")) == 12


def test_an_interpreter_that_exits_at_every_program_is_an_error(casesmith, tmp_path):
    python = wrap_python(tmp_path, "True", "os._exit(3)")
    assert "status 3" in casesmith("py", "gen", "--python", python, status=2).stderr


def test_a_hang_of_the_compiler_is_reported_and_its_program_kept(casesmith, tmp_path):
    python = wrap_python(tmp_path, "not os.path.exists('hung')", "os.mkdir('hung'); os.read(os.pipe()[0], 1)")
    result = casesmith("py", "gen", "--python", python, "--seed", 1, "--out", "out", status=1)
    assert "out/000000.crash0: the interpreter did not answer within" in result.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["000000.crash0", "000000.py"]


UNCHECKED = ("py", "gen", "--target", "3.12", "--no-verify", "--seed", "1")


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_closed_pipe_is_no_error(casesmith_path, form):
    command = [casesmith_path, *UNCHECKED, "--count", "1000000", "--format", form]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(10)
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


needs_full_device = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")


@needs_full_device
def test_a_full_disk_under_standard_output_is_named(casesmith_path):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([casesmith_path, *UNCHECKED], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("error: cannot write to standard output: No space left")


@needs_full_device
def test_a_full_disk_leaves_only_whole_programs(casesmith_path, tmp_path):
    def allow_only_tiny_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    command = [casesmith_path, *UNCHECKED, "--count", "5", "--size", "50", "--seed", "1", "--out", "out"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=allow_only_tiny_files
    )
    assert (done.returncode, "cannot write out/000000.py: File too large" in done.stderr) == (2, True)
    assert not list((tmp_path / "out").iterdir())


def test_a_file_that_cannot_be_written_is_named(casesmith, tmp_path):
    (tmp_path / "dépôt à/000000.py").mkdir(parents=True)
    assert "cannot write dépôt à/000000.py" in casesmith(*UNCHECKED, "--out", "dépôt à", status=2).stderr


def test_a_second_run_on_one_folder_is_refused(casesmith, casesmith_path, tmp_path):
    # The first run stops once it has filled the pipe, and holds the folder until that is closed.
    command = [casesmith_path, *UNCHECKED, "--count", "5000", "--format", "json", "--out", tmp_path / "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as first:
        assert first.stdout.read(10)
        assert "another run is writing to out" in casesmith(*UNCHECKED, "--out", "out", status=2).stderr
    casesmith(*UNCHECKED, "--out", "out")


def test_files_left_from_a_longer_run_draw_a_warning(gen):
    gen("--count", 3, "--out", "out")
    assert "000002.py and on are left" in gen("--count", 2, "--out", "out").stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "2.7"], "3.8 to 3.15"),
        (["--with", "lamda"], "did you mean `lambda`"),
        (["--with", "match", "--target", "3.8"], "needs Python 3.10"),
        (["--node", "If", "--start", "eval"], "cannot be the whole"),
        (["--size", "0"], "out of range"),
        (["--size", "100001"], "give 1 to 100000 nodes"),
        (["--size", "99999999999"], "give 1 to 100000 nodes"),
        (["--node", "Lamda"], "did you mean `Lambda`"),
        (["--auto-target", "--no-verify"], "cannot be used with"),
        (["--kind", "invalid", "--metrics"], "no metrics"),
        (["--out", "/dev/null/out"], "cannot make the folder"),
        (["--python", "no-such-python"], "cannot find the interpreter"),
    ],
)
def test_a_wrong_call_names_its_cause(casesmith, arguments, cause):
    assert cause in casesmith("py", "gen", *arguments, status=2).stderr


def test_what_is_listed_for_a_target_is_accepted_for_it(casesmith, gen):
    listed = casesmith("py", "features", "--target", "3.9", "--format", "json").json["features"]
    names = [feature["name"] for feature in listed]
    assert "walrus" in names
    assert "match" not in names
    gen("--target", "3.9", "--no-verify", "--with", ",".join(names))
    assert "  match " in casesmith("py", "features").stdout
    assert "libcst.ImportFrom" in casesmith("py", "features", "--nodes").stdout.split()
