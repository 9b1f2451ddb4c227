//! What the tests share.

use std::io::{Seek, Write};
use std::process::Command;
use std::sync::LazyLock;

use casesmith_idiom::Vocabulary;

/// Prints what `outcome` gives for each program on its input.
pub const FOR_EACH: &str = "
import sys, warnings
warnings.simplefilter('ignore')
for program in sys.stdin.buffer.read().split(b'\\0'):
    try:
        outcome(program)
        print('ok')
    except Exception as error:
        print(type(error).__name__)
";

pub static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let words = |code: &str| python(code, "").split_whitespace().map(str::to_owned).collect();
    Vocabulary {
        builtins: words("print(*dir(__builtins__))"),
        modules: words("import sys; print(*sys.stdlib_module_names)"),
        typing: words("import typing; print(*typing.__all__)"),
    }
});

pub fn python(code: &str, input: &str) -> String {
    let mut file = tempfile::tempfile().expect("Python runs, and prints text");
    file.write_all(input.as_bytes()).and_then(|()| file.rewind()).expect("Python runs, and prints text");
    let run = Command::new(casesmith_testkit::required("python3"))
        .args(["-c", code])
        .stdin(file)
        .output()
        .expect("Python runs, and prints text");
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    String::from_utf8(run.stdout).expect("Python runs, and prints text")
}
