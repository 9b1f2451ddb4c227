"""What every command does alike."""

import os
import pty
import subprocess

import pytest


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completions_know_the_flags(casesmith, shell):
    script = casesmith("completions", shell).stdout
    assert "all-paths" in script
    assert "cluster" in script


@pytest.mark.parametrize(
    ("word", "meant"), [("hunt", "'py hunt'"), ("check", "'c check'"), ("gen", "'c gen'")]
)
def test_a_command_without_its_half_is_pointed_to(casesmith, word, meant):
    assert meant in casesmith(word, "x", status=2).stderr


@pytest.mark.parametrize(
    "command",
    ["", "py gen", "py hunt", "py reduce", "py replay", "py merge", "c gen", "c check", "c merge", "report"],
)
def test_help_has_examples(casesmith, command):
    assert f"  casesmith {command}" in casesmith(*command.split(), "--help").stdout.split("\nExample")[1]


@pytest.mark.parametrize(("setting", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_it_is_refused(casesmith_path, setting, is_coloured):
    ours, theirs = pty.openpty()
    subprocess.run([casesmith_path, "nonsense"], stderr=theirs, env={"TERM": "xterm", **setting})
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"error" in shown
    assert (b"\x1b[" in shown) == is_coloured


@pytest.mark.parametrize(
    "command", ["completions bash", "py features", "py gen --count 500 --seed 1", "--help"]
)
def test_a_closed_pipe_is_no_error(casesmith_path, command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([casesmith_path, *command.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_message_that_cannot_be_written_does_not_cost_the_result(casesmith_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [casesmith_path, "py", "gen", "--format", "json"], stdout=subprocess.PIPE, stderr=full
        )
    assert (done.returncode, done.stdout[:1]) == (0, b"{")
