"""`c gen` builds the code as the project does, or says what it left out."""

import json
import subprocess

import pytest
from c_project import results

NUMBER = "#ifndef N\n#define N 0\n#endif\nint number(void) { return N; }\n"


@pytest.fixture
def built_by(project):
    """Writes a compilation database with these commands for lib.c."""

    def write(*commands):
        entries = [{"directory": str(project.folder), "file": "lib.c", "command": line} for line in commands]
        project.write("compile_commands.json", "\ufeff" + json.dumps(entries))

    return write


@pytest.mark.parametrize(
    ("flags", "source"),
    [
        ("@flags.rsp", NUMBER),
        ("-Wp,-DN=7", NUMBER),
        ("--include=seven.h", NUMBER),
        ("-march=x86-64-v2", "#ifdef __SSE4_2__\n#define N 7\n#endif\n" + NUMBER),
        ("-funsigned-char -fno-unsigned-char", "int number(void) { char c = -7; return -c; }\n"),
        ("-fpack-struct", "int number(void) { return sizeof(struct { char c; short s; int i; }); }\n"),
    ],
    ids=lambda text: text.split()[0],
)
def test_a_flag_reaches_the_search_and_the_suite(project, built_by, flags, source):
    project.write("flags.rsp", "-DN=7\n")
    project.write("seven.h", "#define N 7\n")
    project.write("lib.c", source)
    built_by(f"ccache cc -O2 -Werror {flags} -c lib.c -o lib.o")
    assert results(project.functions("--out", "out")["number"]) == {7}
    project.check()


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("cc -mx32", "-mx32"),
        ("clang -target powerpc-none-eabi", "--target=powerpc-none-eabi"),
        ("cc -mmcu=atmega328p", "-mmcu=atmega328p"),
        ("/opt/ti/bin/msp430-elf-gcc", "--target=msp430-elf"),
    ],
)
def test_a_build_for_a_target_with_other_types_is_refused(project, built_by, command, named):
    project.write("lib.c", NUMBER)
    built_by(f"{command} -c lib.c")
    assert f"another target, by `{named}`" in project.refusal("lib.c")
    assert "another target" in project.refusal("lib.c", "--", named)


def test_nothing_is_left_out_in_silence(project, built_by, casesmith, need):
    project.write("lib.c", NUMBER)
    project.write("other.c", "int other(void) { return 1; }\n")
    built_by(
        f"{need('gcc')} -fconserve-stack --param inline-unit-growth=5 -DN=7 -c lib.c", "cc -DPIC -c lib.c"
    )
    run = casesmith("c", "gen", "lib.c", "other.c", "--out", "out")
    assert "=> 7" in run.stdout
    assert all(left_out in run.stderr for left_out in ("-fconserve-stack", "PIC", "no flags for: other.c"))
    project.check()
    assert "your flags replace" in casesmith("c", "gen", "lib.c", "--", "-DN=1").stderr


def test_a_linked_source_finds_the_headers_beside_the_link(project, built_by):
    project.write("elsewhere/real.c", '#include "seven.h"\n' + NUMBER)
    project.write("seven.h", "#define N 7\n")
    (project.folder / "lib.c").symlink_to("elsewhere/real.c")
    built_by("cc -c lib.c")
    for file in ("lib.c", "compile_commands.json"):
        assert results(project.functions("--out", "out", files=[file])["number"]) == {7}
        project.check()


def test_a_header_that_gcc_precompiled_is_read_as_text(project, built_by, need):
    project.write("seven.h", "#define N 7\n")
    project.write("lib.c", NUMBER)
    subprocess.run([need("gcc"), "seven.h", "-o", "seven.h.gch"], cwd=project.folder, check=True)
    built_by("cc -include seven.h -c lib.c")
    assert results(project.functions("--out", "out")["number"]) == {7}
    project.check()


@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_cmakes_precompiled_headers_are_included(project, need, compiler):
    project.write("seven.h", "#define N 7\n")
    project.write("lib.c", 'int number(void) { return N + strlen(""); }\n')
    project.write(
        "CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.16)
        project(seven C)
        add_library(seven lib.c)
        target_precompile_headers(seven PRIVATE seven.h <string.h>)
        """,
    )
    options = ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", f"-DCMAKE_C_COMPILER={need(compiler)}"]
    for words in (["-B", "build", *options], ["--build", "build"]):
        subprocess.run([need("cmake"), *words], cwd=project.folder, check=True, capture_output=True)
    report = project.report("--out", "out", files=["build/compile_commands.json"])
    assert [source["file"] for source in report["sources"]] == ["lib.c"]
    assert results(report["functions"][0]) == {7}
    assert str(project.folder) not in (project.folder / "out/suite.json").read_text()
    project.check()


def test_settings_in_latin_1_work_or_are_refused(project):
    project.write("lib.c", NUMBER)
    (project.folder / "casesmith.toml").write_bytes(b'# caf\xe9\r\nflags = ["-DN=7"]\r\n')
    assert results(project.functions()["number"]) == {7}
    (project.folder / "casesmith.toml").write_bytes(b'flags = ["-Icaf\xe9"]\n')
    assert "not UTF-8" in project.refusal("lib.c")
