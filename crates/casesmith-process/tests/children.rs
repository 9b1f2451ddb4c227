use std::process::Command;
use std::time::{Duration, Instant};

use casesmith_process::{End, Fault, Limits, Session, run};

fn shell(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

fn is_gone(process: &str) -> bool {
    // A killed orphan may stay a zombie where nothing reaps it.
    let state = std::fs::read_to_string(format!("/proc/{}/status", process.trim()));
    state.ok().is_none_or(|state| state.contains("State:\tZ"))
}

fn assert_ends(process: &str) {
    let ended = (0..3000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        is_gone(process)
    });
    assert!(ended, "process {process} is still running");
}

#[test]
fn input_larger_than_a_pipe_comes_back_whole() {
    let input: Vec<u8> = (0..3_000_000_u32).map(|at| (at % 251) as u8).collect();
    let finished = run(&mut shell("cat; echo oh >&2; exit 3"), &input, &Limits::default()).unwrap();
    assert_eq!((finished.end, finished.stderr.as_str()), (End::Exited(3), "oh\n"));
    assert!(finished.stdout == input);
}

#[test]
fn a_child_may_ignore_its_input() {
    let finished = run(&mut shell("echo done"), &vec![0; 1 << 20], &Limits::default()).unwrap();
    assert_eq!((finished.end, finished.stdout), (End::Exited(0), b"done\n".to_vec()));
}

#[test]
fn a_missing_program_is_named() {
    let error = run(&mut Command::new("no-such-program"), b"", &Limits::default()).unwrap_err();
    assert!(error.to_string().starts_with("cannot run `no-such-program`: No such file"), "{error}");
}

#[test]
fn a_signal_is_named() {
    let finished = run(&mut shell("kill -s SEGV $$"), b"", &Limits::default()).unwrap();
    assert_eq!(finished.end.to_string(), "was killed by SIGSEGV");
}

#[test]
fn silent_chatty_and_closed_children_all_time_out() {
    for script in ["sleep 600", "yes >&2", "exec >&- 2>&-; sleep 600"] {
        let finished = run(&mut shell(script), b"", &Limits::time(Duration::from_millis(100))).unwrap();
        assert_eq!(finished.end, End::TimedOut, "{script}");
    }
}

#[test]
fn endless_output_is_cut_off() {
    let limits = Limits { output_bytes: 1 << 16, ..Limits::default() };
    assert_eq!(run(&mut shell("yes"), b"", &limits).unwrap().end, End::TooMuchOutput);
}

#[test]
fn long_standard_error_keeps_both_ends() {
    let script = "{ echo first; head -c 2000000 /dev/zero; echo last; } >&2";
    let stderr = run(&mut shell(script), b"", &Limits::default()).unwrap().stderr;
    assert!(stderr.starts_with("first\n") && stderr.ends_with("last\n"));
    assert!(stderr.contains("[1475723 bytes left out]"));
}

#[test]
#[cfg(target_os = "linux")]
fn limits_reach_the_child() {
    let limits = Limits {
        memory_bytes: Some(64 << 20),
        cpu_time: Some(Duration::from_millis(6500)),
        ..Limits::default()
    };
    let finished = run(&mut shell("read go; ulimit -d; ulimit -t"), b"\n", &limits).unwrap();
    assert_eq!(finished.stdout, b"65536\n7\n");
}

#[test]
fn a_descendant_ends_with_the_child_and_is_not_waited_for() {
    let finished = run(&mut shell("sleep 600 & echo $!"), b"", &Limits::default()).unwrap();
    assert_eq!(finished.end, End::Exited(0));
    assert_ends(&String::from_utf8(finished.stdout).unwrap());
}

#[test]
fn a_session_survives_a_late_answer_and_reports_a_death() {
    let mut session =
        Session::spawn(&mut shell("read a; echo $a$a; read b; echo bye >&2; exit 4"), &Limits::default())
            .unwrap();
    assert!(matches!(session.read_line(Some(Instant::now())), Err(Fault::Late)));
    session.send(b"ab\n");
    assert_eq!(session.read_exact(3, None).unwrap(), b"aba");
    assert_eq!(session.read_line(None).unwrap(), b"b\n");
    session.send(b"\n");
    assert!(matches!(session.read_line(None), Err(Fault::Ended(End::Exited(4)))));
    assert_eq!(session.stderr(), "bye\n");
}

/// The test runs itself again as the parent that gets killed.
#[test]
fn children_end_when_their_parent_is_killed() {
    const ROLE: &str = "CASESMITH_TEST_PARENT";
    if std::env::var_os(ROLE).is_some() {
        let mut sessions: Vec<_> =
            (0..3).map(|_| Session::spawn(&mut shell("sleep 600"), &Limits::default()).unwrap()).collect();
        sessions.remove(1);
        println!("\nchildren {} {}", sessions[0].id(), sessions[1].id());
        let _ = shell(&format!("kill -s KILL {}", std::process::id())).status();
    }
    let parent = Command::new(std::env::current_exe().unwrap())
        .args(["children_end_when_their_parent_is_killed", "--nocapture"])
        .env(ROLE, "1")
        .output()
        .unwrap();
    assert_eq!(End::from(parent.status).signal_name().as_deref(), Some("SIGKILL"));
    let printed = String::from_utf8(parent.stdout).unwrap();
    let children = printed.lines().find_map(|line| line.strip_prefix("children ")).unwrap();
    children.split(' ').for_each(assert_ends);
}
