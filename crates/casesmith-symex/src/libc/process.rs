//! Ways to end the program, `errno`, and what the functions in `c/` need of the executor.

use std::sync::Arc;

use casesmith_llvm::POINTER_BYTES;

use super::row::{Row, modelled};
use super::{errno, int, returns, size};
use crate::machine::{Machine, Return, Step};
use crate::term::Term;
use crate::{ErrorKind, Value};

/// As many as C promises.
const MOST_HANDLERS: u64 = 32;

pub(super) const ROWS: &[Row] = &[
    modelled("abort ()", |m, _| Err(m.fault(ErrorKind::Abort, "abort() is called"))),
    modelled("__assert_fail __assert", |m, a| failed_assertion(m, &a[0])),
    modelled("__assert_rtn", |m, a| failed_assertion(m, &a[3])),
    modelled("__assert_perror_fail", |m, _| Err(m.fault(ErrorKind::Assertion, "`assert_perror` fails"))),
    modelled("exit (number)", |m, a| exit(m, a[0].term.zext(32))),
    modelled("_exit _Exit quick_exit (number)", |m, a| Err(m.exit(a[0].term.zext(32)))),
    modelled("atexit (callback)", |m, a| {
        let (list, count) = handlers(m)?;
        if count == MOST_HANDLERS {
            return Err(m.unsupported(format!("is given more than {MOST_HANDLERS} functions")));
        }
        m.store(&list, Value::new(size(count + 1)))?;
        m.store(&list.plus((count + 1) * u64::from(POINTER_BYTES)), a[0].clone()).map(|()| returns(int(0)))
    }),
    modelled("__errno_location __error ()", |m, _| Ok(Return::Value(errno(m)))),
    modelled("__cpu_indicator_init sched_yield thrd_yield tzset ()", |_, _| Ok(returns(int(0)))),
    modelled("__casesmith_cut (text)", |m, a| {
        let why = m.text(&a[0])?;
        Err(m.unsupported(String::from_utf8_lossy(&why)))
    }),
    modelled("__casesmith_pin (number text)", |m, a| {
        let why = m.text(&a[1])?;
        Ok(returns(a[0].term.like(m.pin(&a[0].term, &String::from_utf8_lossy(&why))?)))
    }),
    modelled("__casesmith_forget (buffer size)", |m, a| m.forget(&a[0], &a[1].term).map(|()| Return::Void)),
];

fn failed_assertion(m: &mut Machine<'_>, expression: &Value) -> Step<Return> {
    let expression = m.text(expression)?;
    Err(m.fault(
        ErrorKind::Assertion,
        format!("the assertion `{}` fails", String::from_utf8_lossy(&expression)),
    ))
}

/// The object that holds their number and then the functions, and that number.
fn handlers(m: &mut Machine<'_>) -> Step<(Value, u64)> {
    let room = (MOST_HANDLERS as usize + 1) * POINTER_BYTES as usize;
    let list = m.library_object("atexit's list", true, || vec![0; room]);
    let count = m.load(&list, POINTER_BYTES)?;
    Ok((list, m.concretize(&count)? as u64))
}

fn exit(m: &mut Machine<'_>, status: Term) -> Step<Return> {
    let (list, count) = handlers(m)?;
    if count == 0 {
        return Err(m.exit(status));
    }
    m.store(&list, Value::new(size(count - 1)))?;
    let callee = m.load_pointer(&list.plus(count * u64::from(POINTER_BYTES)))?;
    Ok(Return::Call { callee, arguments: Vec::new(), then: Arc::new(move |m, _| exit(m, status.clone())) })
}
