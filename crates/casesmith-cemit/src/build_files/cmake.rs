//! The file for CMake.

use casesmith_cmodel::compile::flags::data_model;

use super::{Graph, Object, Program};
use crate::portable;

const FOLDER: &str = "${CMAKE_CURRENT_LIST_DIR}";

const HEAD: &str = "\
# Adds the tests in this folder to a project, for ctest to run. Written by casesmith.
#
#     include(PATH/tests.cmake)
#
# It takes CMake 3.13. A reproducer is built only when its target is named.

enable_testing()
";

const UNITY: &str = "\
find_path(CASESMITH_UNITY unity.c HINTS ${UNITY_DIR} ENV UNITY_DIR PATH_SUFFIXES src)
if(NOT CASESMITH_UNITY)
    message(FATAL_ERROR \"Set UNITY_DIR to the folder that holds unity.c\")
endif()
";

pub fn text(graph: &Graph) -> String {
    let languages = if graph.objects.iter().all(Object::is_c) { "" } else { "enable_language(CXX)\n" };
    let mut text = [HEAD, languages, if graph.needs_unity() { UNITY } else { "" }].concat();
    text.extend(graph.objects.iter().map(library));
    text.extend(graph.programs.iter().map(|program| executable(graph, program)));
    text
}

/// For the inside of a quoted argument that is also a list and may hold generator expressions.
fn escaped(text: &str) -> String {
    let part = |next| match next {
        '\\' | '"' => format!("\\{next}"),
        '$' => "$<1:$>".to_owned(),
        ';' => "$<SEMICOLON>".to_owned(),
        _ => next.to_string(),
    };
    text.chars().map(part).collect()
}

fn flag(flag: &str) -> String {
    match portable::from_folder(flag) {
        Some((option, path)) => format!(" \"{option}{FOLDER}/{}\"", escaped(path)),
        None => format!(" \"{}\"", escaped(flag)),
    }
}

/// CMake drops a repeated option, so one such as `-Xclang` must be grouped with its value.
fn flags(list: &[String]) -> String {
    let (mut words, mut text) = (list.iter(), String::new());
    while let Some(word) = words.next() {
        let takes_next = word.starts_with("-X") || matches!(word.as_str(), "--param" | "-mllvm" | "-target");
        text += &match takes_next.then(|| words.next()).flatten() {
            Some(value) => flag(&format!("SHELL:{word} {}", crate::build_line::quoted(value))),
            None => flag(word),
        };
    }
    text
}

fn with_unity(name: &str, is_needed: bool) -> String {
    let options = "-DUNITY_INCLUDE_DOUBLE \"-I${CASESMITH_UNITY}\"";
    if is_needed { format!("target_compile_options({name} PRIVATE {options})\n") } else { String::new() }
}

fn library(Object { name, source, flags: list, needs_unity }: &Object) -> String {
    format!(
        "\nadd_library({name} OBJECT EXCLUDE_FROM_ALL \"{FOLDER}/{}\")\ntarget_compile_options({name} PRIVATE{})\n{}",
        escaped(source),
        flags(list),
        with_unity(name, *needs_unity),
    )
}

fn executable(graph: &Graph, program: &Program) -> String {
    let name = &program.name;
    let objects =
        program.objects.iter().map(|&index| format!("\n    $<TARGET_OBJECTS:{}>", graph.objects[index].name));
    let unity = program.needs_unity.then(|| "\n    \"${CASESMITH_UNITY}/unity.c\"".to_owned());
    let sources: String = objects.chain(unity).collect();
    let mut lines = vec![
        format!(
            "\nadd_executable({name}{}{sources})\n",
            if program.is_test { "" } else { " EXCLUDE_FROM_ALL" }
        ),
        with_unity(name, program.needs_unity),
    ];
    let model = flags(&data_model(&program.link_flags));
    let has_own_source = program.needs_unity && !model.is_empty();
    lines.extend(has_own_source.then(|| format!("target_compile_options({name} PRIVATE{model})\n")));
    let libraries = flags(&program.link_flags);
    lines.extend(
        (!libraries.is_empty()).then(|| format!("target_link_libraries({name} PRIVATE{libraries})\n")),
    );
    lines.extend(program.is_test.then(|| format!("add_test(NAME {name} COMMAND {name})\n")));
    lines.concat()
}
