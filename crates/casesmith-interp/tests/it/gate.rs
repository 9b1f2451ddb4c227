use casesmith_interp::{Gate, Interpreter, Metrics};
use casesmith_pygen::{Judge, Start, Verdict};

use crate::{python, script};

fn outcomes(gate: &mut Gate, programs: &[&[u8]]) -> String {
    let letter = |verdict| match verdict {
        Verdict::Accepted => 'a',
        Verdict::Refused(_) => 'r',
        Verdict::Crashed(_) => 'c',
    };
    gate.check(programs, Start::File)
        .expect("a gate")
        .into_iter()
        .map(|checked| letter(checked.verdict))
        .collect()
}

#[test]
fn programs_are_compiled_and_never_run() {
    let mut gate = Gate::new(&python());
    let deep = "(".repeat(5000);
    let programs: [&[u8]; 7] =
        [b"import os; os.abort()", b"return", b"'\\d' is 1", b"\0", b"'\xff'", b"", deep.as_bytes()];
    assert_eq!(outcomes(&mut gate, &programs), "ararrar");
    assert!(
        matches!(gate.judge(b"x = 1", Start::Eval), Ok(Verdict::Refused(why)) if why.starts_with("SyntaxError"))
    );
}

#[test]
fn metrics_agree_with_dis_and_ast() {
    let source = "x.y = f(1) + 2";
    let count = "import dis, sys; print(len(list(dis.Bytecode(compile(sys.argv[1], '', 'exec')))))";
    let output = python().command().args(["-c", count, source]).output().unwrap();
    let instructions = String::from_utf8(output.stdout).unwrap().trim().parse().unwrap();
    let checked = Gate::new(&python()).measure(&[source.as_bytes()], Start::File).unwrap();
    assert_eq!(checked[0].metrics, Some(Metrics { instructions, nodes: 13, node_types: 10 }));
}

/// A real interpreter whose `compile()` has three bugs.
const FAULTY: &str = r#"
import builtins, os, sys
def faulty(source, *rest, real=compile, **options):
    if source == b"abort" or source == b"once" and not os.path.exists(sys.argv[2]):
        open(sys.argv[2], "w").close()
        os.abort()
    if source == b"internal":
        raise SystemError("bad stack")
    return real(source, *rest, **options)
builtins.compile = faulty
exec(sys.argv[1])
"#;

#[test]
fn a_crash_is_blamed_on_its_program_and_never_lost() {
    let folder = tempfile::tempdir().unwrap();
    let real = python().path;
    let body = format!("exec {} -S -c '{FAULTY}' \"$3\" \"$0.crashed\"", real.display());
    let mut gate = Gate::new(&Interpreter::open(script(folder.path(), &body)).unwrap());
    assert_eq!(outcomes(&mut gate, &[b"x", b"once"]), "aa");
    assert!(gate.take_stray_crashes()[0].contains("SIGABRT"));
    assert_eq!(outcomes(&mut gate, &[b"x", b"abort", b"(", b"internal", b"y"]), "acrca");
    assert!(gate.take_stray_crashes().is_empty());
}
