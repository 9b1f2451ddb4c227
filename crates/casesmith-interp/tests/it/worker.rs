use std::time::Duration;

use casesmith_interp::{Error, Interpreter, Worker, WorkerOptions};

use crate::{python, script};

const RUN: &str = "
from ..words import GREETING
def run(code, blobs):
    names = {'value': GREETING}
    exec(code, names)
    return names['value'], blobs[::-1]
";

fn options() -> WorkerOptions {
    let modules = vec![("tools.run", RUN), ("words", "GREETING = 'hello'")];
    WorkerOptions { modules, memory_bytes: Some(300 << 20), ..WorkerOptions::default() }
}

fn run(worker: &mut Worker, code: &str) -> Result<String, Error> {
    worker.call("tools.run.run", &code, &[], Duration::from_secs(30)).map(|(value, _)| value)
}

#[test]
fn embedded_modules_answer_on_the_oldest_python() {
    let Some(path) = casesmith_testkit::python(8) else { return };
    let mut worker = Worker::new(Interpreter::open(path).unwrap(), options());
    let large = vec![0xff; 3 << 20];
    let reply = worker.call("tools.run.run", &"", &[b"", &large], Duration::from_secs(30)).unwrap();
    assert!(reply == ("hello".to_owned(), vec![large, Vec::new()]));
}

#[test]
fn printing_and_reading_do_not_disturb_the_frames() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("json.py"), "raise SystemExit('shadowed')").unwrap();
    let noisy = script(folder.path(), &format!("echo banner; exec {} \"$@\"", python().path.display()));
    let options = WorkerOptions { folder: Some(folder.path().to_owned()), ..options() };
    let mut worker = Worker::new(Interpreter::open(noisy).unwrap(), options);
    let code =
        "import os, sys; print('x' * 999999); os.write(1, b'\\0' * 9); value = sys.stdin.read() + '\\ud800'";
    assert_eq!(run(&mut worker, code).unwrap(), "?");
    assert_eq!(run(&mut worker, "").unwrap(), "hello");
}

#[test]
fn an_exception_comes_back_with_its_source_lines() {
    let mut worker = Worker::new(python(), options());
    for (code, expected) in [("raise SystemExit(3)", "SystemExit: 3"), ("bytearray(1 << 30)", "MemoryError")]
    {
        let Err(Error::Raised { traceback, .. }) = run(&mut worker, code) else { panic!("{code}") };
        assert!(traceback.contains(expected) && traceback.contains("exec(code, names)"), "{traceback}");
        assert!(worker.is_running());
    }
}

#[test]
fn a_worker_that_dies_or_hangs_is_replaced() {
    let mut worker = Worker::new(python(), options());
    let death = run(&mut worker, "import os; os.abort()").unwrap_err().to_string();
    assert!(death.contains("killed by SIGABRT") && death.contains("tools/run.py"), "{death}");
    for hang in ["while True: pass", "import time; time.sleep(99)"] {
        let called = worker.call::<String>("tools.run.run", &hang, &[], Duration::from_millis(100));
        assert!(matches!(called, Err(Error::TimedOut(_))));
        assert_eq!(run(&mut worker, "").unwrap(), "hello");
    }
}
