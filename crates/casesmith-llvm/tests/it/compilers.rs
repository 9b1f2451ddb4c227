use std::process::Command;

use casesmith_llvm::{CType, Constant, Definition, Function, Global, Module, Op, Symbol, Terminator};

use crate::{SAMPLE, sample_ir};

#[test]
fn reads_the_newest_clang() {
    check(casesmith_testkit::zig_cc());
}

#[test]
fn reads_clang_15_and_19() {
    for name in ["clang-15", "clang-19"] {
        if let Some(clang) = casesmith_testkit::optional(name) {
            check(Command::new(clang));
        }
    }
}

fn check(compiler: Command) {
    let module = casesmith_llvm::read(&sample_ir(compiler)).unwrap();
    for function in &module.functions {
        assert!(!matches!(function.definition, Definition::Unreadable(_)), "{function:?}");
    }
    check_globals(&module);
    check_c_types(&module);
    check_code(&module);
}

fn function<'a>(module: &'a Module, name: &str) -> &'a Function {
    &module[module.function_named(name).unwrap()]
}

fn global<'a>(module: &'a Module, name: &str) -> &'a Global {
    module.globals.iter().find(|global| global.name == name).unwrap()
}

fn check_globals(module: &Module) {
    let value = |name| global(module, name).initializer.clone();
    assert_eq!(value("outside"), None);
    assert_eq!(value("escapes"), Some(Constant::Bytes(b"a\"\\\n\xff\0".to_vec())));
    assert_eq!(value("tenth"), Some(Constant::Float(0.1_f32.to_bits().into())));
    assert_eq!(value("half"), Some(Constant::Float((-0.5_f64).to_bits().into())));
    assert_eq!(value("minus_one"), Some(Constant::Int(u128::MAX)));
    assert!(
        matches!(value("second"), Some(Constant::Address { symbol: Symbol::Global(id), offset: 4 }) if module[id].name == "table")
    );
    assert!(matches!(value("address"), Some(Constant::Expression(_))));
    assert_eq!(module.types.size_of(global(module, "packed").ty), 5);
    assert!(global(module, "walk.calls").is_local && !global(module, "table").is_local);
    let constructors: Vec<_> = module.constructors.iter().map(|&id| &module[id].name).collect();
    assert_eq!(constructors, ["sooner", "later"]);
}

fn check_c_types(module: &Module) {
    let types = &module.c_types;
    let parameters = |name| &function(module, name).source.as_ref().unwrap().parameters;
    let declared = |name| parameters(name).iter().map(|p| types.declare(p.ty, &p.name)).collect::<Vec<_>>();
    assert_eq!(declared("by_value"), ["struct point p", "struct wide w", "_Bool up", "enum colour colour"]);
    assert_eq!(declared("cell"), ["struct wide (*rows)[4]", "long i"]);
    assert_eq!(declared("walk"), ["const node *list", "int count"]);

    let CType::Enum(colour) = types.bare(parameters("by_value")[3].ty) else { panic!("not an enum") };
    assert_eq!(colour.enumerators, [("UNKNOWN".into(), -1), ("RED".into(), 0), ("GREEN".into(), 7)]);
    let node = types.bare_id(types.pointee(parameters("walk")[0].ty).unwrap());
    let CType::Record(record) = &types[node] else { panic!("not a record") };
    let members: Vec<_> =
        record.members.iter().map(|m| (types.declare(m.ty, &m.name), m.bit_offset, m.bit_width)).collect();
    let expected = [
        ("int small", 0, Some(3)),
        ("unsigned int flag", 3, Some(1)),
        ("union", 32, None),
        ("struct node *next", 128, None),
        ("int (*const compare)(const void *, const char *__restrict *)", 192, None),
        ("char rest[]", 256, None),
    ];
    assert_eq!(members, expected.map(|(text, offset, width)| (text.to_owned(), offset, width)));
    assert_eq!(types.pointee(record.members[3].ty), Some(node));
}

fn check_code(module: &Module) {
    let code = |name| function(module, name).body().unwrap().instructions();
    assert!(function(module, "stop").no_return && function(module, "walk").variadic);
    assert!(function(module, "by_value").parameters[0].struct_return.is_some());

    let product =
        code("twice").find(|step| matches!(step.op, Op::Binary { no_signed_wrap: true, .. })).unwrap();
    let place = product.location.unwrap();
    let source = std::fs::read_to_string(&module.files[place.file.index()]).unwrap();
    assert_eq!(source, std::fs::read_to_string(SAMPLE).unwrap());
    assert!(
        source.lines().nth(place.line as usize - 1).unwrap()[place.column as usize - 1..].starts_with("* x")
    );

    let steps = code("cell").filter_map(|step| match &step.op {
        Op::Offset { offset, scaled, .. } => Some((*offset, scaled.first().map(|index| index.1))),
        _ => None,
    });
    assert_eq!(steps.collect::<Vec<_>>(), [(0, Some(96)), (48, None), (16, None)]);

    let cases = code("walk").find_map(|step| match &step.op {
        Op::Terminator(Terminator::Switch { cases, .. }) => {
            Some(cases.iter().map(|case| case.0).collect::<Vec<_>>())
        }
        _ => None,
    });
    assert_eq!(cases, Some(vec![0xffff_ffff, 2]));
    let trap = code("walk").find(|step| step.sanitizer && matches!(step.op, Op::Call(_))).unwrap();
    assert!(source.lines().nth(trap.location.unwrap().line as usize - 1).unwrap().contains("<< count"));
    assert!(
        function(module, "walk")
            .body()
            .unwrap()
            .variables
            .iter()
            .any(|(_, variable)| variable.name == "room")
    );
}
