#!/usr/bin/env python3
"""How much of nine real C libraries the emitted tests cover, by gcov, and whether their errors are real.

Usage: c_libraries.py FOLDER [calls|whole] [LIBRARY...] [-- FLAGS OF c gen]   (CASESMITH names the program)

FOLDER holds a checkout of each repository in LIBRARIES, under the repository's name. `calls` explores the one
call that KLEE was given, for 60 s on one core. `whole` gives no option but one job. `casesmith c check` then
runs the tests and the reproducers natively. CPU time is that of `c gen` with clang and the solver, and memory
is the peak of the largest of the three.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

CASESMITH = os.environ.get("CASESMITH", "casesmith")
LIBRARIES = {
    "DaveGamble/cJSON": "cJSON.c",
    "zserge/jsmn": "jsmn.h",
    "benhoyt/inih": "ini.c",
    "kokke/tiny-regex-c": "re.c",
    "h2o/picohttpparser": "picohttpparser.c",
    "h2non/semver.c": "semver.c",
    "sheredom/utf8.h": "utf8.h",
    "antirez/sds": "sds.c",
    "zhicheng/base64": "base64.c",
}
# The function, and its settings.
CALLS = {
    "jsmn": ("jsmn_parse", 'args = "jsmn_init(self), [8], 7, [4], 4"'),
    "cJSON": ("cJSON_Parse", 'args = "[8]"\nteardown = "cJSON_Delete(result)"'),
    "inih": ("ini_parse_string", 'args = "[8], returns(1), null"'),
    "tiny-regex-c": ("re_match", 'args = "[6], [6], ?"'),
}


def measure(source: Path, flags: list[str], scratch: Path) -> str:
    command = [CASESMITH, "c", "gen", str(source), "--jobs", "1", "--out", str(scratch), *flags]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"c gen failed on {source}")
    functions = json.loads((scratch / "report.json").read_text())["functions"]
    cuts = (cut for function in functions for cut in function["cuts"])
    unsupported = sorted({cut["detail"] for cut in cuts if cut["reason"] == "unsupported"})

    command = [CASESMITH, "c", "check", str(scratch), "--jobs", "1", "--format", "json"]
    check = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    verdicts = [test["verdict"] for suite in check["suites"] for test in suite["tests"]]
    confirmed = [error["confirmation"] == "confirmed" for error in check["errors"]]
    own = [file for file in check["coverage"] if Path(file["file"]).name == source.name]
    shares = [
        f"{file[kind]['covered'] / file[kind]['total']:.1%} of {kind}"
        for file in own
        for kind in ("lines", "branches")
    ]
    figures = [
        *(shares or ["no coverage"]),
        f"{sum(function['paths'] for function in functions)} paths",
        f"{verdicts.count('passed')} of {len(verdicts)} tests pass",
        f"{sum(confirmed)} of {len(confirmed)} reproducers confirmed",
        f"{usage.ru_utime + usage.ru_stime:.0f} CPU s",
        f"{usage.ru_maxrss >> 10} MB",
        *(f"unsupported: {detail}" for detail in unsupported),
    ]
    return ", ".join(figures)


def main(words: list[str], flags: list[str]) -> None:
    modes = [mode for mode in ("calls", "whole") if mode in words] or ["calls", "whole"]
    wanted = set(words[1:]) - set(modes)
    for mode in modes:
        for repository, file in LIBRARIES.items():
            name = repository.split("/")[1]
            if (wanted and name not in wanted) or (mode == "calls" and name not in CALLS):
                continue
            with tempfile.TemporaryDirectory() as scratch:
                options = []
                if mode == "calls":
                    function, table = CALLS[name]
                    settings = Path(scratch, "casesmith.toml")
                    settings.write_text(f"[functions.{function}]\n{table}\n")
                    options = ["--function", function, "--settings", str(settings), "--time", "60s"]
                figures = measure(Path(words[0], name, file), options + flags, Path(scratch, "out"))
            print(f"{mode} {name}: {figures}", flush=True)


if __name__ == "__main__":
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    if split:
        main(arguments[:split], arguments[split + 1 :])
    else:
        print(f"Not measured: this needs a folder with checkouts of {', '.join(LIBRARIES)}.")
