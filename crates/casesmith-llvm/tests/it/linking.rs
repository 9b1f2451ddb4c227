use casesmith_llvm::{Constant, Module, Op, Symbol, Value};

fn returning(header: &str, value: i32) -> String {
    format!("define {header}() {{\n  ret i32 {value}\n}}\n")
}

/// The unit of each function that `caller` calls.
fn callees(module: &Module, caller: &str) -> Vec<usize> {
    let body = module[module.function_named(caller).unwrap()].body().unwrap();
    let unit = |op: &Op| match op {
        Op::Call(call) => match call.callee.value {
            Value::Constant(Constant::Address { symbol: Symbol::Function(id), .. }) => Some(module[id].unit),
            _ => None,
        },
        _ => None,
    };
    body.instructions().filter_map(|step| unit(&step.op)).collect()
}

#[test]
fn names_bind_as_a_linker_binds_them() {
    let first = [
        returning("internal i32 @private", 1),
        returning("weak i32 @replaced", 1),
        "declare i32 @shared()\n".into(),
        "define void @caller() {\n  call i32 @private()\n  call i32 @replaced()\n  call i32 @shared()\n  ret void\n}\n".into(),
    ];
    let second = ["i32 @private", "i32 @replaced", "i32 @shared"].map(|header| returning(header, 2));
    let module = casesmith_llvm::link(&[&first.concat(), &second.concat()]).unwrap();
    assert_eq!(callees(&module, "caller"), [0, 1, 1]);
    assert_eq!(module.functions.len(), 5);
}

#[test]
fn an_error_names_its_text() {
    let failure = casesmith_llvm::link(&["", "\nint main(void);"]).unwrap_err();
    assert_eq!(
        (failure.unit, failure.to_string()),
        (1, "line 2, column 1 of the IR: this is not textual LLVM IR".into())
    );
}

#[test]
fn other_targets_are_refused() {
    for (layout, cause) in [("E-m:e", "big-endian"), ("e-m:e-p:16:16", "16-bit pointers")] {
        let error = casesmith_llvm::read(&format!("target datalayout = \"{layout}\"\n")).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
}
