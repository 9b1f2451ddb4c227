use casesmith_interp::Interpreter;
use casesmith_pygen::Version;

use crate::script;

#[test]
fn a_version_is_found_by_its_number() {
    if casesmith_testkit::python(8).is_none() {
        return;
    }
    let found = Interpreter::find(Version::OLDEST).unwrap();
    assert!(found.with_flags(&["-S"]).to_string().starts_with("CPython 3.8."));
}

#[test]
fn what_is_not_a_supported_python_is_named_as_such() {
    let cases = [
        ("echo hello", "is not a working Python: it exited with status 0 without giving its version"),
        ("echo 'no such version' >&2; exit 127", "status 127 and said: no such version"),
        ("echo casesmith cpython 2 7 18 0 0", "is Python 2.7, but casesmith supports 3.8 to"),
        ("echo casesmith cpython 3 7 1 0 0", "is Python 3.7, but"),
    ];
    for (body, expected) in cases {
        let folder = tempfile::tempdir().unwrap();
        let message = Interpreter::open(script(folder.path(), body)).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(Interpreter::open("/no/such/python").unwrap_err().to_string().starts_with("cannot find"));
}
