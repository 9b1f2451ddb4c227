"""Whole programs, and functions that use descriptors."""

import json
import os
import re
import subprocess

import pytest
from c_project import errors, results

WRAP = r"""
    #include <getopt.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <time.h>
    #include <unistd.h>
    #include "copy.h"
    static const struct option table[] = {
        {"width", 1, 0, 'w'}, {"output", 1, 0, 'o'}, {"year", 0, 0, 'y'}, {"user", 0, 0, 'u'},
        {"reset", 0, 0, 'r'}, {"shell", 0, 0, 's'}, {0}};
    int main(int argc, char **argv) {
        int width = getenv("WIDE") ? 80 : 4, option;
        FILE *in = stdin, *out = stdout;
        while ((option = getopt_long(argc, argv, "w:", table, NULL)) != -1) {
            if (option == 'w')
                width = atoi(optarg) & 0xff;
            else if (option == 'o' && !(out = fopen(optarg, "w")))
                return 3;
            else if (option == 'y')
                printf("%ld\n", 1970 + time(NULL) / 31557600);
            else if (option == 'u')
                printf("%d\n", (int)getuid());
            else if (option == 'r')
                unlink(KEPT);
            else if (option == 's')
                return system("true");
            else if (option == '?')
                return 2;
        }
        if (optind < argc && !(in = fopen(argv[optind], "r"))) {
            perror(argv[optind]);
            return 1;
        }
        if (copy(in, out, width)) {
            fputs("cannot copy\n", stderr);
            return 4;
        }
    }
"""
COPY = r"""
    #include "copy.h"
    int copy(FILE *in, FILE *out, int width) {
        for (int c, column = 0; (c = getc(in)) != EOF;) {
            putc(c, out);
            if (++column % width == 0)
                putc('\n', out);
        }
        return ferror(in) || fflush(out);
    }
"""
COUNT = r"""
    #include <stdio.h>
    int main(void) {
        int c, lines = 0;
        while ((c = getchar()) != EOF)
            if (c == '\n')
                lines++;
        printf("%d\n", lines);
    }
"""


def body(text, holding):
    """The first test that has this text."""
    return next(test for test in re.findall(r"^static void test_.*?^}", text, re.M | re.S) if holding in test)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_program_is_linked_searched_and_written_as_safe_sessions(project, casesmith, tmp_path, need):
    kept = project.write("kept.txt", "mine")
    project.write("src/wrap.c", WRAP)
    project.write(
        "lib/copy.h", f'#include <stdio.h>\n#define KEPT "{kept}"\nint copy(FILE *, FILE *, int);\n'
    )
    project.write("lib/copy.c", COPY)
    project.write("mocks/copy.c", "int copy(void) { return 9; }\n")
    project.write("src/other.c", "int copy(void) { return 8; }\nint main(void) { return 0; }\n")
    entries = [
        {"directory": str(tmp_path), "file": name, "arguments": ["cc", "-Ilib", "-c", name]}
        for name in ("mocks/copy.c", "src/other.c", "src/wrap.c", "lib/copy.c")
    ]
    project.write("compile_commands.json", json.dumps(entries))

    report = project.report("--out", "out", files=["src/wrap.c"], status=1)
    [main] = report["functions"]
    [error] = [test["error"] for test in main["tests"] if test["error"]]
    assert (error["kind"], error["file"], error["line"]) == ("division-by-zero", "lib/copy.c", 6)
    assert {test["exits"] for test in main["tests"] if not test["error"]} == {0, 1, 2, 3, 4}
    assert {"the program names a path outside its folder", "the program starts a process or a thread"} <= {
        cut["detail"] for cut in main["cuts"]
    }
    lines = (tmp_path / "src/wrap.c").read_text().splitlines()
    missed = {lines[line["line"] - 1].strip() for file in report["coverage"] for line in file["uncovered"]}
    assert missed == {"unlink(KEPT);", 'return system("true");'}

    text = (tmp_path / "out/test_wrap_program.c").read_text()
    assert 'CHECK_OUTPUT("2001\\n' in body(text, '"--year"')
    assert "CHECK_OUTPUT" not in body(text, '"--user"')
    assert "GIVEN_VARIABLE(" in body(text, "WIDE=")
    assert "CHECK_FILE(" in text
    assert "--reset" not in text
    assert "--shell" not in text
    assert not re.search(r'RUN_PROGRAM\(.*("/|=/|\.\.[/"])', text)

    checked = casesmith("c", "check", "out", "--format", "json", status=1).json
    [suite] = checked["suites"]
    assert {test["verdict"] for test in suite["tests"]} == {"passed"}
    assert suite["clean_under_sanitizers"]
    assert [error["confirmation"] for error in checked["errors"]] == ["confirmed"]
    assert [file["file"] for file in checked["coverage"]] == ["src/wrap.c"]

    # Outside the sandbox, in other surroundings, it passes and leaves nothing behind.
    (tmp_path / "tmp").mkdir()
    other = {**os.environ, "TMPDIR": str(tmp_path / "tmp"), "TZ": "EST5", "WIDE": "1", "LC_ALL": "C.UTF-8"}
    flags = "CASESMITH_FLAGS=-O2 -Wall -Wextra -Werror"
    done = subprocess.run(
        [need("make"), "-f", "out/tests.mk", flags],
        cwd=tmp_path,
        env=other,
        capture_output=True,
        text=True,
        umask=0o77,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert " 0 failed" in done.stdout
    assert kept.read_text() == "mine"
    assert not list((tmp_path / "tmp").iterdir())


def test_a_programs_folder_keeps_its_tests_and_the_users_edits(project, casesmith, tmp_path):
    source, out = project.write("count.c", COUNT), tmp_path / "out"
    project.report("--out", "out", "--jobs", "1", files=["count.c"])
    project.report("--out", "twin", "--jobs", "3", files=["count.c"])
    first = files(out)
    assert first["test_count_program.c"] == files(tmp_path / "twin")["test_count_program.c"]
    project.report("--out", "out", files=["count.c"])
    assert files(out) == first
    casesmith("c", "merge", "twin", "out", "--out", "merged", "--fresh")
    assert files(tmp_path / "merged")["test_count_program.c"] == first["test_count_program.c"]

    file = out / "test_count_program.c"
    mine = 'static void test_mine(void)\n{\n    RUN_PROGRAM("count");\n    CHECK_STATUS(0);\n}\n\n'
    text = file.read_text().replace("#define main ", mine + "#define main ")
    file.write_text(text.replace("    RUN(test_", "    RUN(test_mine);\n    RUN(test_", 1))
    source.write_text(source.read_text().replace('"%d\\n"', '"%d lines\\n"'))
    assert "the output is " in casesmith("c", "check", "out", status=1).stdout
    [main] = project.report("--out", "out", files=["count.c"], status=1)["functions"]
    assert main["changed_results"][0]["new"] == '"1 lines\\n", exit(0)'
    assert "1 lines" not in file.read_text()
    report = project.report("--out", "out", "--accept", files=["count.c"])
    assert report["sources"][0]["own_tests"] == [{"name": "test_mine", "failure": None}]
    assert mine in file.read_text()
    assert "1 lines" in file.read_text()


@pytest.mark.parametrize("framework", ["unity", "gtest"])
def test_a_client_meets_a_scripted_peer_in_each_framework(project, casesmith, missing, framework):
    project.write(
        "client.c",
        r"""
        #include <netinet/in.h>
        #include <stdio.h>
        #include <string.h>
        #include <sys/socket.h>
        int main(void) {
            struct sockaddr_in to = {AF_INET};
            char reply[16] = "";
            int fd = socket(AF_INET, SOCK_STREAM, 0);
            if (connect(fd, (struct sockaddr *)&to, sizeof to))
                return perror("connect"), 1;
            send(fd, "PING", 4, 0);
            recv(fd, reply, sizeof reply - 1, 0);
            if (strcmp(reply, "PONG") == 0)
                puts("alive");
        }
        """,
    )
    [main] = project.report("--out", "out", "--framework", framework, files=["client.c"])["functions"]
    texts = [test["text"] for test in main["tests"]]
    assert '(client when the peer sends "PONG") => "alive\\n", sent "PING", exit(0)' in texts
    assert '(client) => error "connect: Connection refused\\n", exit(1)' in texts
    if framework == "unity" and "UNITY_DIR" not in os.environ:
        missing("UNITY_DIR does not name Unity's source")
    assert " 0 failed" in casesmith("c", "check", "out").stdout


def test_a_program_that_does_not_link_says_why_and_its_functions_are_tested(project, casesmith):
    project.source(
        "int far(int);\nint near(int x) { return x > 1; }\nint main(void) { return far(near(2)); }\n"
    )
    done = casesmith("c", "gen", "lib.c", "--format", "json")
    assert "lib.c is not tested as a program, since nothing defines `far`" in done.stderr
    assert [function["name"] for function in done.json["functions"]] == ["near"]


@pytest.mark.parametrize("flags", [[], ["-D_FILE_OFFSET_BITS=64"]])
def test_descriptors_give_scripted_bytes_and_fail_as_they_do(project, casesmith, tmp_path, flags):
    project.source(r"""
        #include <dirent.h>
        #include <errno.h>
        #include <fcntl.h>
        #include <stdio.h>
        #include <sys/stat.h>
        #include <unistd.h>
        int frame(int fd) {
            unsigned char length, body[4];
            if (read(fd, &length, 1) != 1) return -1;
            return read(fd, body, length) == length ? 0 : -2;
        }
        int save(const char *path) {
            int fd = open(path, O_WRONLY | O_CREAT, 0644);
            if (fd < 0) return -1;
            long done = write(fd, "apple", 5);
            if (done < 0) return errno == ENOSPC ? -2 : -3;
            if (done < 5) return -4;
            return close(fd);
        }
        int is_folder(const char *path) {
            struct stat status;
            if (stat(path, &status)) return -1;
            return S_ISDIR(status.st_mode) ? 1 : 0;
        }
        void tell(FILE *out, unsigned char count) { fprintf(out, "%d files\n", count); }
        int shown_folders(const char *path) {
            DIR *folder = opendir(path);
            int count = 0;
            if (!folder) return -1;
            for (struct dirent *entry; (entry = readdir(folder));)
                if (entry->d_name[0] != '.' && entry->d_type == DT_DIR) count++;
            closedir(folder);
            return count > 0;
        }
        int reading_end(void) { int ends[2]; return pipe(ends) ? -1 : ends[0]; }
    """)
    functions = project.functions("--out", "out", "--", *flags, status=1)
    assert (results(functions["shown_folders"]), results(functions["reading_end"])) == ({-1, 0, 1}, {-1, 3})
    assert (results(functions["frame"]), errors(functions["frame"])) == ({0, -1, -2}, {"out-of-bounds"})
    assert {0, -1, -2, -4} <= results(functions["save"])
    assert results(functions["is_folder"]) == {-1, 0, 1}
    text = (tmp_path / "out/test_lib.c").read_text()
    assert 'CHECK_BYTES(fake_write_stub.sent, "apple");' in text
    assert "S_IFDIR" in text
    assert re.search(r'FAKE_ENTRY\(\S+ FAKE_FOLDER, "[a-z]+"\);', text)
    assert re.search(r'"\d+ files\\n"', text)
    output = casesmith("c", "check", "out", status=1).stdout
    assert " 0 failed, clean under the sanitizers" in output
    assert ": confirmed" in output


def test_a_destructor_that_could_do_harm_keeps_a_source_from_being_a_program(project, casesmith):
    project.source("""
        #include <stdio.h>
        __attribute__((destructor)) static void end(void) { remove("notes.txt"); }
        int one(void) { return 1; }
        int main(void) { return getchar() == 'a'; }
    """)
    done = casesmith("c", "gen", "lib.c", "--format", "json")
    assert "it has a constructor or a destructor, which could call `remove`" in done.stderr
    assert "main" not in [function["name"] for function in done.json["functions"]]


def test_an_error_on_a_way_that_is_unsafe_for_root_gets_no_reproducer(project, tmp_path):
    project.source(f"""
        #include <unistd.h>
        int main(int argc, char **argv) {{
            if (argc == 2 && geteuid() == 0) unlink("{tmp_path}/kept.txt");
            return 6 / (argc - 2) == 99;
        }}
    """)
    [main] = project.report("--out", "out")["functions"]
    assert "would not be safe to run" in main["unconfirmed_errors"][0]["reason"]
    assert not (tmp_path / "out/errors").exists()


def test_a_stored_test_stays_when_it_hangs_and_goes_when_it_is_unsafe(project, casesmith, tmp_path):
    def write(statement):
        project.source(f'#include <stdio.h>\nint main(void) {{ puts("hi"); {statement} }}')

    file = tmp_path / "out/test_lib_program.c"
    write("")
    project.report("--out", "out")
    write("for (volatile int n = 1; n;) {}")
    [main] = project.report("--out", "out", status=1)["functions"]
    assert main["changed_results"][0]["new"].startswith("no end")
    assert file.exists()
    write(f'remove("{tmp_path}/kept.txt");')
    assert "no longer safe to run" in casesmith("c", "gen", "lib.c", "--out", "out", status=None).stderr
    assert not file.exists()


def test_a_source_that_undefines_open_meets_a_refusal_and_not_the_real_one(project, tmp_path):
    project.source("""
        #include <fcntl.h>
        #undef open
        int open(const char *, int, ...);
        int share(unsigned n) { open("notes.txt", O_WRONLY | O_TRUNC); return 6 / n; }
        int one(void) { return 1; }
    """)
    project.report("--out", "out", status=[0, 1])
    written = [*(tmp_path / "out").glob("**/*.c")]
    assert written
    assert all("REFUSE(open, -1)" in file.read_text() for file in written)


@pytest.mark.parametrize(
    "fetch",
    [
        "size = fread(key, 1, 8, stdin);",
        "size = read(0, key, 8);",
        "for (int c; size < 8 && (c = getchar()) != EOF;) key[size++] = c;",
        'int fd = open("key", O_RDONLY); size = read(fd, key, 8);',
        'const char *text = argc > 1 ? argv[1] : getenv("KEY"); size = text && strlen(text) > 7 ? 8 : 0;'
        " if (size) memcpy(key, text, 8);",
    ],
)
def test_the_solver_takes_a_program_past_a_checksum(project, fetch):
    project.source(f"""
        #include <fcntl.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        #include <unistd.h>
        int main(int argc, char **argv) {{
            unsigned char key[8];
            long size = 0;
            unsigned sum = 0;
            {fetch}
            if (size < 8)
                return 2;
            for (int i = 0; i < 8; i++)
                sum = sum * 7 + key[i];
            return sum == 105904843 ? 0 : 1;
        }}
    """)
    [main] = project.report()["functions"]
    assert {test["exits"] for test in main["tests"]} == {0, 1, 2}
