"""The page, JUnit XML and SARIF of both jobs, made from text that would break out of each if it could."""

import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

HOSTILE = "</pre><script>document.title='broken'</script>]]> {0} [a](b) \x1b[2J"
C_SOURCE = b"""/* caf\xe9 </td><script>document.title='broken'</script> */\r
int share(int total, int parts) {\r
    if (parts > 5 && parts < 3)\r
        return -1;\r
    return (unsigned)total / parts;\r
}\r
"""


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def hunt_folder(casesmith, tmp_path):
    tool = f"def check(source):\n    if 'if' in source:\n        raise KeyError({HOSTILE!r})\n"
    (tmp_path / "picky.py").write_text(tool)
    arguments = ["picky.py:check", "--role", "linter", "--python", sys.executable, "--count", 20, "--seed", 1]
    casesmith("py", "hunt", *arguments, "--out", "found", status=1)
    return tmp_path / "found"


@pytest.fixture
def c_folder(casesmith, tmp_path):
    (tmp_path / "my café.c").write_bytes(C_SOURCE)
    casesmith("c", "gen", "my café.c", "--out", "tests", status=1)
    return tmp_path / "tests"


@pytest.fixture
def in_browser(need, tmp_path):
    def load(folder):
        command = [need("chromium"), "--headless", "--disable-gpu", "--no-first-run", "--disable-quic"]
        command += ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        command += [
            f"--user-data-dir={tmp_path / 'profile'}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
        ]
        command += ["--dump-dom", (folder / "report.html").as_uri()]
        page = Page(subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout)
        anchors = {f"#{attributes['id']}" for _, attributes in page.tags if "id" in attributes}
        for tag, attributes in page.tags:
            assert tag not in ("script", "link", "img", "iframe")
            assert "href" not in attributes or attributes["href"] in anchors
        assert "<script>document.title='broken'</script>" in page.text
        return page

    return load


def test_a_hunts_page_shows_each_finding_and_the_plot(hunt_folder, in_browser):
    page = in_browser(hunt_folder)
    findings = list(hunt_folder.glob("*/*/case.py"))
    assert sum(tag == "circle" for tag, _ in page.tags) == len(findings) > 0
    assert "KeyError" in page.text
    assert "\x1b" not in page.text


def test_the_c_page_shows_coverage_errors_and_reasons(c_folder, in_browser):
    page = in_browser(c_folder)
    rows = {attributes.get("id"): attributes.get("class") for tag, attributes in page.tags if tag == "tr"}
    assert [rows[f"line-0-{line}"] for line in (1, 3, 4, 5)] == [None, "covered", "missed", "covered"]
    assert "caf\ufffd </td>" in page.text
    assert "division-by-zero:" in page.text
    assert "What blocks the rest" in page.text
    assert "Blocked by " in page.text
    assert "`" not in page.text
    [suite] = c_folder.glob("test_*.c")
    assert f"{suite.read_text().count('static void test_')} tests" in page.text


def exported(casesmith, folder):
    casesmith("report", folder.name, "--junit", "junit.xml", "--sarif", "log.sarif", status=1)
    [run] = json.loads((folder.parent / "log.sarif").read_text())["runs"]
    assert {result["ruleId"] for result in run["results"]} == {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
    for rule in run["tool"]["driver"]["rules"]:
        assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    assert all(result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"])
    return ElementTree.parse(folder.parent / "junit.xml"), run["results"]


def test_each_finding_is_a_failure_and_a_result(casesmith, hunt_folder):
    junit, results = exported(casesmith, hunt_folder)
    failures = junit.findall("testsuite/testcase/failure")
    assert len(failures) == len(results) == int(junit.find("testsuite").get("failures")) > 0
    assert "</script>]]> {0}" in failures[0].text
    assert "{{0}}" in results[0]["message"]["text"]
    assert "[a](b)" not in results[0]["message"]["text"]


def test_a_c_error_is_reported_at_its_line(casesmith, c_folder):
    junit, [result] = exported(casesmith, c_folder)
    assert {failure.get("type") for failure in junit.iter("failure")} == {"division-by-zero"}
    assert any(len(test) == 0 for test in junit.iter("testcase"))
    place = result["locations"][0]["physicalLocation"]
    assert place == {"artifactLocation": {"uri": "my%20caf%C3%A9.c"}, "region": {"startLine": 5}}


def test_a_c_error_has_its_calls_and_keeps_its_fingerprint_when_it_moves(casesmith, tmp_path):
    source = "static int part(unsigned n) { return 9 / n; }\nint whole(unsigned n) { return part(n); }\n"
    hashes = set()
    for above in ("", "/* A new line. */\n"):
        (tmp_path / "deep.c").write_text(above + source)
        casesmith("c", "gen", "deep.c", "--out", "tests", status=1)
        _, [result] = exported(casesmith, tmp_path / "tests")
        hashes.add(result["partialFingerprints"]["primaryLocationLineHash"])
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in steps] == ["whole", "part"]
    assert len(hashes) == 1


def test_a_folder_of_both_jobs_reports_both(casesmith, c_folder, hunt_sample):
    shutil.copytree(hunt_sample, c_folder, dirs_exist_ok=True)
    _, results = exported(casesmith, c_folder)
    assert {result["ruleId"] for result in results} == {"division-by-zero", "libcst/round-trip"}
    casesmith("report", c_folder, status=1)
    assert [tag for tag, _ in Page((c_folder / "report.html").read_text()).tags].count("h1") == 2


def test_a_page_of_the_users_own_is_not_replaced(casesmith, tmp_path, hunt_sample):
    shutil.copytree(hunt_sample, tmp_path / "found")
    (tmp_path / "found/report.html").write_text("mine")
    assert "not a page that casesmith wrote" in casesmith("report", "found", status=2).stderr
    assert (tmp_path / "found/report.html").read_text() == "mine"


def test_what_was_left_undone_is_skipped_and_not_passed(casesmith, tmp_path, hunt_sample):
    (tmp_path / "odd.c").write_text('int odd(int n) { if (n) __asm__("syscall"); return 1; }\n')
    casesmith("c", "gen", "odd.c", "--out", "tests")
    casesmith("report", "tests", "--junit", "c.xml")
    assert "assembly" in ElementTree.parse(tmp_path / "c.xml").find(".//skipped").get("message")
    casesmith("report", hunt_sample, "--junit", "hunt.xml", status=1)
    assert "wait" in ElementTree.parse(tmp_path / "hunt.xml").find(".//skipped").get("message")


def test_a_closed_pipe_changes_neither_the_status_nor_the_files(casesmith_path, c_folder):
    reader, writer = os.pipe()
    os.close(reader)
    for words in (["c", "gen", "my café.c"], ["report", "tests", "--junit", "a", "--sarif", "b"]):
        done = subprocess.run([casesmith_path, *words], cwd=c_folder.parent, stdout=writer, stderr=writer)
        assert done.returncode == 1
    os.close(writer)
    assert (c_folder.parent / "b").exists()


def test_a_page_without_its_source_says_so(casesmith, c_folder):
    (c_folder.parent / "my café.c").unlink()
    casesmith("report", c_folder, status=1)
    assert "The source cannot be shown" in (c_folder / "report.html").read_text()


def test_a_folder_without_results_is_refused(casesmith):
    assert "holds no results" in casesmith("report", ".", status=2).stderr
    assert "cannot read the folder nowhere" in casesmith("report", "nowhere", status=2).stderr
