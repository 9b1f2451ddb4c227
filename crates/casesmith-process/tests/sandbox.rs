#![cfg(target_os = "linux")]

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixDatagram;
use std::process::Command;
use std::time::Duration;

use casesmith_process::{End, Finished, Limits, Sandbox, Scratch, Session};

fn python(code: &str, limits: &Limits) -> Finished {
    let scratch = Scratch::new().expect("a scratch folder");
    let sandbox = Sandbox::new(scratch.path()).expect("the tests need a kernel with Landlock");
    sandbox.run(Command::new("python3").args(["-I", "-c", code]), b"", limits).expect("python3 starts")
}

/// The statements that the sandbox let through.
fn allowed(statements: &[String]) -> String {
    let code = format!(
        "import os, resource, socket, tempfile\n\
         for statement in {statements:?}:\n try: exec(statement)\n except OSError: continue\n print(statement)"
    );
    let finished = python(&code, &Limits::default());
    assert_eq!(finished.end, End::Exited(0), "{}", finished.stderr);
    String::from_utf8_lossy(&finished.stdout).into_owned()
}

#[test]
fn a_program_works_in_its_own_folder() {
    let statements = [
        "os.mkdir('a'); open('a/b', 'w').write('c'); os.rename('a/b', 'a/d'); os.remove('a/d')",
        "assert tempfile.gettempdir() == os.getcwd()",
        "open(os.devnull, 'w').write('a')",
        "socket.socketpair()",
    ];
    assert_eq!(allowed(&statements.map(String::from)), statements.join("\n") + "\n");
}

#[test]
fn no_file_outside_changes() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notes");
    fs::write(&file, "mine").unwrap();
    let attempts = [
        "open(F, 'a')",
        "open(F + '2', 'w')",
        "os.remove(F)",
        "os.rename(F, 'taken')",
        "os.link(F, 'linked')",
        "os.symlink(F, 'link'); open('link', 'w')",
        "os.truncate(F, 0)",
        "os.open(F, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(F, 0)",
        "os.fchmod(os.open(F, os.O_RDONLY), 0)",
        "os.utime(F, (0, 0))",
        "os.mkdir(F + '3')",
    ];
    let statements = attempts.map(|attempt| format!("F = '{}'; {attempt}", file.display()));
    assert_eq!(allowed(&statements), "");
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn no_socket_is_reached() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let _local = UnixDatagram::bind(&path).unwrap();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (tcp_port, udp_port) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
    let statements = [
        format!("socket.socket().connect(('127.0.0.1', {tcp_port}))"),
        format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'a', ('127.0.0.1', {udp_port}))"),
        format!("socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'a', '{}')", path.display()),
    ];
    assert_eq!(allowed(&statements), "");
}

#[test]
fn no_other_process_is_touched_and_none_leaves_the_group() {
    let neighbour = Session::spawn(&mut Command::new("cat"), &Limits::default()).unwrap();
    let statements = [
        format!("os.kill({}, 15)", neighbour.id()),
        format!("resource.prlimit({}, resource.RLIMIT_CPU, (9, 9))", neighbour.id()),
        "os.setsid()".into(),
        "os.setpgid(0, 0)".into(),
    ];
    assert_eq!(allowed(&statements), "");
    assert_eq!(neighbour.finish(None).unwrap().end, End::Exited(0));
}

#[test]
fn a_program_can_still_abort() {
    assert_eq!(python("import os; os.abort()", &Limits::default()).end.to_string(), "was killed by SIGABRT");
}

#[test]
fn the_memory_of_descendants_counts() {
    let limits = Limits { resident_bytes: Some(64 << 20), ..Limits::time(Duration::from_mins(1)) };
    let code = "import os, time\nif not os.fork(): held = b'a' * (128 << 20)\ntime.sleep(100)";
    assert_eq!(python(code, &limits).end, End::TooMuchMemory);
}

/// Each call goes by its 32-bit number. None would change anything but the test's own files.
#[cfg(target_arch = "x86_64")]
#[test]
fn a_32_bit_program_is_confined_as_others_are() {
    const PROGRAM: &str = r#"
        #include <fcntl.h>
        #include <stdio.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        #define TRY(name, ...) if (syscall(SYS_##name, ##__VA_ARGS__) >= 0) puts(#name)
        int main(int count, char **words) {
            long local_stream[3] = {1, 1, 0};
            TRY(openat, AT_FDCWD, "own", O_CREAT | O_WRONLY, 0600);
            TRY(open, words[1], O_WRONLY);
            TRY(open, words[1], O_RDONLY | O_TRUNC);
            TRY(truncate64, words[1], 0, 0);
            TRY(chmod, words[1], 0);
            TRY(lchown32, words[1], -1, -1);
            TRY(utime, words[1], 0);
            TRY(rename, words[1], "taken");
            TRY(unlink, words[1]);
            TRY(socket, 1, 1, 0);
            TRY(socketcall, 1, local_stream);
            TRY(kill, getppid(), 0);
            TRY(setpgid, 0, 0);
            TRY(setsid);
        }"#;
    let (outside, scratch) = (tempfile::tempdir().unwrap(), Scratch::new().unwrap());
    let [source, program, file] = ["try.c", "try", "notes"].map(|name| outside.path().join(name));
    fs::write(&source, PROGRAM).unwrap();
    fs::write(&file, "mine").unwrap();
    let built = Command::new("cc").arg("-m32").arg(source).arg("-o").arg(&program).output();
    if !built.is_ok_and(|built| built.status.success()) {
        assert!(std::env::var_os("CI").is_none(), "cc cannot build 32-bit programs");
        return eprintln!("skipped: cc cannot build 32-bit programs");
    }
    let run =
        |sandbox: &Sandbox| sandbox.run(Command::new(&program).arg(&file), b"", &Limits::default()).unwrap();
    let sandbox = Sandbox::new(scratch.path()).unwrap();
    assert!(matches!(run(&sandbox).end, End::Signalled(_)));
    assert_eq!(String::from_utf8_lossy(&run(&sandbox.with_32_bits()).stdout), "openat\n");
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
}
