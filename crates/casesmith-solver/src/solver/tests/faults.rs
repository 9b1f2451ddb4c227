//! An SMT solver that is missing, dies, hangs or lies.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use super::*;

/// Multiplication commutes, which only the SMT solver can show.
fn hard_condition() -> Term {
    let (x, y) = (variable(0, 32), variable(1, 32));
    x.mul(&y).equals(&y.mul(&x)).not()
}

fn with_script(script: &str) -> (Solver, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("solver");
    // A child writes the script: a file that this process had open could be busy in another thread's fork.
    let writing = std::process::Command::new("sh")
        .args(["-c", "printf '#!/bin/sh\n%s\n' \"$1\" > \"$0\""])
        .arg(&program)
        .arg(script)
        .status();
    assert!(writing.unwrap().success());
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    (Solver::new(SolverConfig { program, ..config() }), folder)
}

fn reason(solver: &mut Solver) -> String {
    match solver.check(&Constraints::default(), &hard_condition()) {
        Verdict::Unknown(reason) => reason.to_string(),
        verdict => panic!("{verdict:?}"),
    }
}

#[test]
fn a_missing_solver_is_named() {
    let mut solver = Solver::new(SolverConfig { program: "/no/such/solver".into(), ..config() });
    assert!(reason(&mut solver).contains("/no/such/solver"));
}

#[test]
fn a_solver_that_dies_is_quoted_and_started_again() {
    let script = r#"if [ -e "$0.ran" ]; then exec z3 "$@"; fi; touch "$0.ran"; echo no memory >&2; exit 3"#;
    let (mut solver, _folder) = with_script(script);
    assert!(reason(&mut solver).contains("no memory"));
    let (x, y) = (variable(2, 32), variable(3, 32));
    assert_eq!(solver.check(&Constraints::default(), &x.mul(&y).ult(&y.mul(&x))), Verdict::Unsat);
}

#[test]
fn a_solver_that_hangs_is_ended() {
    let (_, folder) = with_script("exec sleep 600");
    let program = folder.path().join("solver");
    let mut solver = Solver::new(SolverConfig { program, query_time: Duration::from_millis(1), ..config() });
    assert_eq!(reason(&mut solver), GaveUp::TimeLimit.to_string());
}

#[test]
fn a_stop_ends_a_query_that_has_begun() {
    let (_, folder) = with_script("touch \"$0.asked\"; exec sleep 600");
    let config = SolverConfig { program: folder.path().join("solver"), ..config() };
    let mut solver = Solver::new(config.clone());
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !folder.path().join("solver.asked").exists() {
                std::thread::sleep(Duration::from_millis(5));
            }
            config.stop.store(true, std::sync::atomic::Ordering::Relaxed);
        });
        assert_eq!(reason(&mut solver), GaveUp::Deadline.to_string());
    });
}

#[test]
fn work_is_counted_alike_with_and_without_the_cache() {
    let mut solver = Solver::new(config());
    let totals = [(); 2].map(|()| {
        solver.check(&Constraints::default(), &hard_condition());
        solver.statistics()
    });
    assert_eq!((totals[1].by_smt, totals[1].work), (1, 2 * totals[0].work));
}

#[test]
fn a_wrong_model_is_not_believed() {
    let (mut solver, _folder) = with_script("echo sat; echo '((v0 #x1) (v1 #x2))'; exec cat > /dev/null");
    assert!(reason(&mut solver).contains("breaks the constraints"));
}

#[test]
fn a_passed_deadline_is_forgotten_with_the_deadline() {
    let mut solver = Solver::new(config());
    solver.set_deadline(Some(Instant::now()));
    assert_eq!(reason(&mut solver), GaveUp::Deadline.to_string());
    solver.set_deadline(None);
    assert_eq!(solver.check(&Constraints::default(), &hard_condition()), Verdict::Unsat);
}

#[test]
fn a_quick_question_is_put_off_even_after_it_was_answered() {
    let (mut solver, mut constraints) = (Solver::new(config()), Constraints::default());
    assert_eq!(solver.check(&constraints, &hard_condition()), Verdict::Unsat);
    assert!(solver.try_branch(&mut constraints, &hard_condition()).is_none());
    assert_eq!(constraints.terms(), []);
    assert!(solver.try_branch(&mut constraints, &variable(0, 32).ult(&variable(1, 32))).is_some());
}

#[test]
fn cvc5_is_spoken_to_as_well() {
    let Some(program) = casesmith_testkit::optional("cvc5") else { return };
    let mut smt = Smt::new(Arc::new(SolverConfig { program, ..config() }));
    let x = variable(0, 32);
    let half = Term::float_binary(crate::term::FloatOp::Add, &x, &x).equals(&Term::float(32, 1.0));
    for _ in 0..2 {
        assert_eq!(ask(&mut smt, &[hard_condition()]), Ok(Answer::Unsat));
        assert_eq!(ask(&mut smt, &[x.mul(&x.like(3)).equals(&x.like(21))]), Ok(Answer::Sat(vec![7])));
        assert_eq!(
            ask(&mut smt, std::slice::from_ref(&half)),
            Ok(Answer::Sat(vec![0.5_f32.to_bits().into()]))
        );
    }
}
