//! The fragment for GNU make.

use std::fmt::Write;

use super::{Graph, Object, Program};
use crate::build_line::words;

const HEAD: &str = r#"# Builds and runs the tests in this folder. Written by casesmith.
#
#     include PATH/tests.mk      in a Makefile, and then: make casesmith-test
#     make -f PATH/tests.mk      without one
#
# The programs go into CASESMITH_BUILD, and every command gets CASESMITH_FLAGS.

casesmith_folder := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
casesmith_goal := $(if $(word 2,$(MAKEFILE_LIST)),$(.DEFAULT_GOAL),casesmith-test)
CASESMITH_BUILD ?= casesmith-build
casesmith_out = "$(abspath $(CASESMITH_BUILD))"
casesmith_start = mkdir -p $(casesmith_out) && cd "$(casesmith_folder)" &&
"#;

const UNITY: &str = r#"casesmith_unity = "$(dir $(abspath $(firstword $(wildcard $(UNITY_DIR)/src/unity.c $(UNITY_DIR)/unity.c) \
    $(if $(UNITY_DIR),,$(error set UNITY_DIR to the folder that holds unity.c)))))"
"#;

/// Every target is phony, so that no change to a header or a flag can leave a stale program.
pub fn text(graph: &Graph) -> String {
    let mut text = [HEAD, if graph.needs_unity() { UNITY } else { "" }].concat();
    let tests =
        || graph.programs.iter().filter(|program| program.is_test).map(|program| program.name.as_str());
    text += &rule("casesmith-test", tests());
    for test in tests() {
        let _ = writeln!(text, "\tcd $(casesmith_out) && ./{test}");
    }
    text.extend(graph.programs.iter().map(|program| link(graph, program)));
    text.extend(graph.objects.iter().map(compile));
    text + "\n.DEFAULT_GOAL := $(casesmith_goal)\n"
}

fn rule<'a>(target: &str, prerequisites: impl Iterator<Item = &'a str>) -> String {
    let prerequisites: String = prerequisites.flat_map(|name| [" ", name]).collect();
    format!("\n.PHONY: {target}\n{target}:{prerequisites}\n")
}

fn escaped(list: &[String]) -> String {
    words(list).replace('$', "$$").replace('\n', "\\\n")
}

fn start(is_c: bool, needs_unity: bool) -> String {
    let compiler = if is_c { "$(CC)" } else { "$(CXX)" };
    let unity = if needs_unity { " -DUNITY_INCLUDE_DOUBLE -I$(casesmith_unity)" } else { "" };
    format!("\t$(casesmith_start) {compiler}{unity}")
}

fn compile(object: &Object) -> String {
    let source =
        if object.source.starts_with('.') { object.source.clone() } else { format!("./{}", object.source) };
    format!(
        "{}{}{} $(CASESMITH_FLAGS) -c{} -o $(casesmith_out)/$@.o\n",
        rule(&object.name, [].into_iter()),
        start(object.is_c(), object.needs_unity),
        escaped(&object.flags),
        escaped(&[source]),
    )
}

fn link(graph: &Graph, program: &Program) -> String {
    let objects = || program.objects.iter().map(|&index| &graph.objects[index]);
    format!(
        "{}{}{} $(^:%=$(casesmith_out)/%.o){} $(CASESMITH_FLAGS) -o $(casesmith_out)/$@\n",
        rule(&program.name, objects().map(|object| object.name.as_str())),
        start(objects().all(Object::is_c), program.needs_unity),
        if program.needs_unity { " $(casesmith_unity)unity.c" } else { "" },
        escaped(&program.link_flags),
    )
}
