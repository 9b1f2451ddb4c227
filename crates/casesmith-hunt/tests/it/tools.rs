//! The adapters, on the locked releases of the real tools.

use casesmith_hunt::{Error, ToolCheck, ToolSpec};
use casesmith_interp::Interpreter;

fn open(tool: &str) -> Result<ToolCheck, Error> {
    ToolCheck::open(&Interpreter::open(casesmith_testkit::required("python3"))?, tool)
}

/// It has what tools are meant to change: spacing, a docstring's margin, a `u` prefix, imports and a lambda.
const ORDINARY: &[u8] = b"'''  Summary.\n\n   More.  '''\nimport sys, os\n\n# note\ndef f( a,b=u'c' ):\n    \
    del (a, b)  #gone\n    g = lambda: not sys in os\n    return g\n";

#[test]
fn no_tool_is_blamed_for_ordinary_code_under_any_option() {
    for spec in ToolSpec::built_in() {
        match open(&spec.name) {
            Ok(tool) => assert_eq!(tool.first_failure(ORDINARY).unwrap(), None),
            // It left the standard library in 3.13.
            Err(Error::NotInstalled { .. }) if spec.name == "lib2to3" => {}
            Err(error) => panic!("{error}"),
        }
    }
}

/// When a new release fixes one of these, replace it with a finding of a hunt in that release.
#[test]
fn live_bugs_are_recognised() {
    for (tool, cases) in [
        ("black", &[(" \x0cg", "refusal"), ("a\\\n;#fmt:skip", "crash")][..]),
        ("isort", &[("import a,a as b", "meaning")]),
        ("libcst", &[("A\n\n ", "round-trip"), ("(n):0", "refusal")]),
        ("autopep8", &[("class a(a#\n=a):a", "invalid-output")]),
        ("yapf", &[("#\x1d0", "meaning"), ("def A():\\\np", "stability")]),
        ("parso", &[("lambda:(yield)", "refusal")]),
    ] {
        let check = open(tool).unwrap();
        for (case, property) in cases {
            let failure =
                check.first_failure(case.as_bytes()).unwrap().unwrap_or_else(|| panic!("{tool} {case:?}"));
            assert_eq!(failure.property, *property, "{tool} {case:?}");
            assert!(check.still_fails(&failure, case.as_bytes()).unwrap());
            assert!(!check.fails_alike(&failure, b"a = 1\n").unwrap());
        }
    }
}

#[test]
fn no_tool_is_blamed_for_invalid_code() {
    assert!(matches!(open("mccabe").unwrap().first_failure(b"return"), Err(Error::InvalidProgram(_))));
}

#[test]
fn what_a_tool_intends_is_no_finding() {
    for (tool, program) in [
        ("parso", "from __future__ import barry_as_FLUFL"),
        ("pyupgrade", "{a for a in b}"),
        ("pyupgrade", "'' % (a,)"),
        ("vulture", "#type:\n"),
        ("vulture", "a = 1 #type: (\n"),
    ] {
        assert_eq!(open(tool).unwrap().first_failure(program.as_bytes()).unwrap(), None);
    }
}
