//! The text of a test file or a reproducer, as far as it is the same in every framework.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use casesmith_cmodel::compile::flags;
use casesmith_cmodel::{literal, text_file, tokens};
use rayon::prelude::*;

use crate::case::{Case, Check, Fault};
use crate::entry::{Linkage, LinkedSource};
use crate::helpers::Helpers;
use crate::inclusion::Inclusion;
use crate::links::Links;
use crate::renames::Renames;
use crate::stand_ins::StandIns;
use crate::stubs::Stubs;
use crate::warnings::{self, Warnings};
use crate::{Error, Sources, body, libc, paths, portable, support};

/// How the name of a marked part of a file starts.
pub const MARK: &str = "casesmith ";

/// What follows the source's name in the first line of a test file.
const SIGNATURE: &str = ", written by casesmith.";

/// Whether casesmith wrote this file of tests.
pub fn is_test_file(path: &Path) -> bool {
    let text = if path.is_file() { text_file::read(path).unwrap_or_default() } else { String::new() };
    text.lines().next().is_some_and(|line| line.starts_with("/* Tests of ") && line.contains(SIGNATURE))
}

/// One source's tests, with all that they need around them.
pub struct TestFile<'a> {
    /// The name of the source under test.
    pub source: String,
    pub tests: Vec<Test<'a>>,
    pub links: Links,
    /// Those of the other sources in its program.
    pub linked_paths: Vec<PathBuf>,
    pub inclusion: Inclusion,
    pub warnings: Warnings,
    helpers: Helpers,
    stubs: Stubs,
    stand_ins: StandIns,
    renames: Renames,
}

#[derive(Clone, Copy)]
pub struct Test<'a> {
    pub function: &'a str,
    pub case: &'a Case,
}

/// What surrounds the source in a file.
#[derive(Default)]
pub struct Layout<'a> {
    pub comment: String,
    pub before_sources: Vec<String>,
    pub after_sources: Vec<String>,
    /// Of helpers, as [`support::needed_by`] takes them.
    pub libraries: &'a [&'a str],
    pub code: Vec<String>,
    pub is_cpp: bool,
    /// A compiler's errors name the declaration or the stub that they are in.
    pub is_marked: bool,
}

impl<'a> Layout<'a> {
    pub fn c(comment: String, libraries: &'a [&'a str], code: Vec<String>) -> Self {
        Self { comment, libraries, code, ..Self::default() }
    }

    /// In C++ it has those of the C library's headers that GoogleTest would bring in.
    pub fn without_framework(code: Vec<String>, is_cpp: bool) -> Self {
        const GOOGLE_TESTS_HEADERS: &str = "ctype errno float limits math pthread regex stdint stdio stdlib string \
            strings sys/stat sys/wait time unistd wchar";
        let headers = GOOGLE_TESTS_HEADERS.split(' ').filter(|_| is_cpp);
        let before_sources = headers.map(|header| format!("#include <{header}.h>")).collect();
        Self { before_sources, code, is_cpp, ..Self::default() }
    }
}

/// The line after which a compiler's messages give this label in place of the file's name.
pub fn mark(label: &str) -> String {
    format!("#line 1 \"{MARK}{label}\"")
}

/// Uses the value and asserts nothing: enough to learn what a compiler thinks of the rest of the file.
fn no_assertion(check: &Check) -> Vec<String> {
    vec![format!("(void)({});", check.actual)]
}

impl<'a> TestFile<'a> {
    /// For a file in `folder` that tests the functions of `unit`.
    pub fn new(sources: &Sources, unit: usize, tests: Vec<Test<'a>>, folder: &Path) -> Result<Self, Error> {
        let scripts = || tests.iter().map(|test| &test.case.script);
        let texts = scripts()
            .flat_map(|script| script.statements().chain(script.checks.iter().flat_map(Check::expressions)));
        let mentioned: BTreeSet<&str> =
            texts.flat_map(tokens::split).filter(|token| tokens::is_identifier(token)).collect();
        let mut stubs = Stubs::of(tests.iter().map(|test| test.case));
        let links = Links::new(sources, unit, scripts().flat_map(|script| &script.units).copied());
        stubs.wraps_allocators = stubs.fails_allocations
            && libc::ALLOCATORS
                .iter()
                .any(|allocator| links.units.iter().any(|&unit| sources.undefines(unit, allocator.0)));
        let stand_ins = StandIns::new(sources, &links, &stubs, &mentioned);
        let renames = Renames::new(sources, &links, &stubs, &stand_ins);
        let mut inclusion = Inclusion::new(sources, &links, &renames, folder)?;
        inclusion.declare_missing(sources, &stand_ins.missing_in_own);
        inclusion.define_inline_functions(sources, &links);
        inclusion.declare_linked(sources, &links, &mentioned);
        let source = sources.files[unit].path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Self {
            source,
            tests,
            linked_paths: links.others().map(|unit| sources.files[unit].path.clone()).collect(),
            links,
            inclusion,
            warnings: Warnings::default(),
            helpers: Helpers::default(),
            stubs,
            stand_ins,
            renames,
        })
    }

    pub fn share_set_ups(&mut self) {
        let cases = self.tests.iter().map(|test| test.case).filter(|case| self.may_share(case));
        self.helpers = Helpers::of(cases, |name| self.inclusion.taken.contains(name));
    }

    /// Where two callbacks have one name, the same statement means something else in each one's tests.
    fn may_share(&self, case: &Case) -> bool {
        case.script.set_up.iter().all(|statement| self.stubs.with_own_names(case, statement) == *statement)
    }

    /// What the file is linked with. The paths start from `folder`.
    pub fn linkage(&self, sources: &Sources, folder: &Path) -> Linkage {
        let linked = self.links.others().map(|unit| {
            let source = &sources.files[unit];
            let path = casesmith_files::relative(folder, &source.path);
            // A compiler goes by the extension, and would take a header for one to precompile.
            let language = (!paths::is_c(&path)).then(|| "-xc".to_owned());
            let flags =
                portable::flags(source, folder).into_iter().chain(self.renames.defines(sources, unit));
            LinkedSource { source: path, flags: flags.chain(language).collect() }
        });
        let libraries: BTreeSet<&str> =
            self.links.undefined.keys().filter_map(|name| libc::link_flag(name)).collect();
        let wrapped = libc::ALLOCATORS
            .iter()
            .filter(|allocator| self.stubs.wraps_allocators && self.links.lacks(allocator.0));
        let wrapped = wrapped.map(|allocator| format!("-Wl,--wrap={}", allocator.0));
        // A 32-bit program that can lie anywhere is put among the addresses of peripherals.
        let stays_low = flags::is_32_bit(&sources.files[self.links.own].flags).then_some("-no-pie");
        Linkage {
            linked: linked.collect(),
            libraries: wrapped.chain(libraries.into_iter().chain(stays_low).map(str::to_owned)).collect(),
        }
    }

    /// The same program as a caller would write it, with these headers in place of the source. `None` if it is of
    /// one source, which `cc` should build alone, or needs something that only the source's own text gives.
    pub fn apart(mut self, sources: &Sources, headers: &[String], folder: &Path) -> Option<Self> {
        let is_wanted = |path: &&std::path::PathBuf| headers.iter().any(|name| path.ends_with(name));
        let found = sources.preprocessed[self.links.own].headers.iter().filter(is_wanted);
        let own: Vec<_> = found
            .map(|path| Some(format!("#include \"{}\"", paths::for_include(folder, path).ok()?)))
            .collect::<Option<_>>()?;
        let is_simple = self.renames.namesakes.is_empty()
            && !flags::is_adapted(&sources.files[self.links.own].flags)
            && self.renames.private.is_empty()
            && self.stand_ins.missing_in_own.is_empty()
            && self.inclusion.declarations.is_empty();
        if own.is_empty() || !is_simple || self.links.others().next().is_none() {
            return None;
        }
        self.inclusion.includes = ["#include <stddef.h>".to_owned()].into_iter().chain(own).collect();
        self.inclusion.prototypes.clear();
        self.links.is_apart = true;
        Some(self)
    }

    /// The name of the C function that holds a test.
    pub fn c_name(&self, test: &Test) -> String {
        tokens::unused(&format!("test_{}", test.case.name), |name| self.inclusion.taken.contains(name))
    }

    pub fn is_isolated(&self) -> bool {
        // A stray `exit(0)` must not end the whole run as if all were well.
        let mut passing = self.tests.iter().map(|test| test.case).filter(|case| case.error.is_none());
        self.links.lacks("exit") || passing.any(body::needs_isolation)
    }

    /// `assert` gets each check with its number.
    pub fn body(&self, test: &Test, assert: impl Fn(usize, &Check) -> Vec<String>) -> String {
        let with_helpers = |index, check: &Check| {
            let rename = |line: String| match line.split_once('(') {
                Some((helper, rest)) => {
                    format!("{}({rest}", tokens::rename(helper, &self.inclusion.helper_names))
                }
                None => line,
            };
            assert(index, check).into_iter().map(rename).collect()
        };
        let shorter = self.helpers.shorten(test.case).filter(|_| self.may_share(test.case));
        tokens::rename(
            &body::test(shorter.as_ref().unwrap_or(test.case), &self.stubs, with_helpers),
            &self.inclusion.users_names,
        )
    }

    /// Of very many tests, one of each form and a sample of the rest. Compiling them all to learn of warnings
    /// would take several times as long as finding them did.
    fn representatives(&self) -> Vec<Test<'a>> {
        const MOST_TAKEN_WHOLE: usize = 1000;
        const SAMPLE: usize = 200;
        if self.tests.len() <= MOST_TAKEN_WHOLE {
            return self.tests.clone();
        }
        let forms: Vec<String> = self
            .tests
            .par_iter()
            .map(|test| tokens::without_literals(&self.body(test, |_, check| no_assertion(check))))
            .collect();
        let (mut seen, step) = (BTreeSet::new(), self.tests.len() / SAMPLE);
        let tests = self.tests.iter().zip(&forms).enumerate();
        tests
            .filter(|(index, (_, form))| seen.insert(*form) || index % step == 0)
            .map(|(_, (test, _))| *test)
            .collect()
    }

    pub fn c_tests(&self, assert: fn(&Check) -> Vec<String>) -> Vec<String> {
        self.c_functions(&self.tests, assert)
    }

    fn c_functions(&self, tests: &[Test], assert: fn(&Check) -> Vec<String>) -> Vec<String> {
        let function = |test: &Test| {
            format!(
                "static void {}(void)\n{{\n{}}}\n",
                self.c_name(test),
                self.body(test, |_, check| assert(check))
            )
        };
        tests.iter().map(function).collect()
    }

    /// One line for each test, and a gap between two functions' tests.
    pub fn runs(&self, run: &str) -> String {
        let run = tokens::rename(run, &self.inclusion.helper_names);
        let line = |test: &Test| format!("    {run}({});\n", self.c_name(test));
        let groups = self.tests.chunk_by(|left, right| left.function == right.function);
        groups.map(|group| group.iter().map(line).collect::<String>()).collect::<Vec<_>>().join("\n")
    }

    pub fn heading(&self, how_to_build: &str) -> String {
        let (source, how_to_build) = (literal::comment(&self.source), literal::comment(how_to_build));
        format!(
            "/* Tests of {source}{SIGNATURE} They record what the code does today.\n *\n * {how_to_build}\n */\n"
        )
    }

    /// The tests without a framework, for a compiler to judge.
    pub fn trial(&self, is_cpp: bool) -> String {
        let tests = self.representatives();
        let mut code = self.c_functions(&tests, no_assertion);
        let uses: Vec<String> =
            tests.iter().map(|test| format!("    (void){};\n", self.c_name(test))).collect();
        code.push(format!("int main(void)\n{{\n{}}}\n", uses.concat()));
        self.assemble(Layout::without_framework(code, is_cpp))
    }

    pub fn reproducer_body(&self, case: &Case) -> String {
        tokens::rename(&body::reproducer(case, &self.stubs), &self.inclusion.users_names)
    }

    pub fn reproducer(&self, case: &Case, fault: &Fault, how_to_build: &str) -> String {
        let file_name = |file: &str| file.rsplit('/').next().unwrap_or(file).to_owned();
        let mut lines = vec![
            format!("{} at {}:{}", fault.kind, file_name(&fault.file), fault.line),
            fault.message.clone(),
        ];
        let frames = fault.stack.iter().take(12);
        lines.extend(
            frames.map(|frame| {
                format!("    in {} at {}:{}", frame.function, file_name(&frame.file), frame.line)
            }),
        );
        lines.extend([String::new(), how_to_build.to_owned()]);
        let lines: Vec<String> =
            lines.iter().map(|line| format!(" {}", literal::comment(line)).trim_end().to_owned()).collect();
        let statements = self.reproducer_body(case);
        let code = vec![format!("int main(void)\n{{\n{statements}}}\n")];
        self.assemble(Layout::c(format!("/*{}\n */\n", lines.join("\n *")), &[], code))
    }

    pub fn assemble(&self, layout: Layout) -> String {
        let Layout { comment, before_sources, after_sources, libraries, code, is_cpp, is_marked } = layout;
        let inclusion = &self.inclusion;
        let set_ups = self.helpers.definitions().map(|text| tokens::rename(&text, &inclusion.users_names));
        let code: Vec<_> = set_ups.chain(code).collect();
        let rename = |text: &String| tokens::rename(text, &inclusion.helper_names);
        let marked = |(name, text): &(String, String)| {
            if is_marked { format!("{}\n{text}", mark(&format!("name {name}"))) } else { text.clone() }
        };
        let mut stubs = self.stubs.definitions(&|name| self.links.lacks(name));
        // A linked source is C, and may call a stub that the included one doesn't declare.
        for (_, text) in stubs.iter_mut().filter(|_| is_cpp && self.links.others().next().is_some()) {
            *text = format!("extern \"C\" {{\n{text}}}\n");
        }
        let stubs = self.stand_ins.definitions().into_iter().chain(stubs.iter().map(marked));
        let stubs: Vec<String> = stubs.map(|text| rename(&text)).collect();
        let c89 = if inclusion.is_c89 { support::C89 } else { "" };
        let libraries =
            [&[c89, support::COMMON, support::KLEE, support::HARDWARE], libraries, &[support::STAND_INS]]
                .concat();
        let used = [stubs.concat(), code.concat()].concat();
        let klee = self.links.undefined.keys().filter(|name| name.starts_with("klee_"));
        let wanted = klee.chain([&used]).map(String::as_str).collect::<Vec<_>>().join(" ");
        let helpers = support::needed_by(&wanted, &libraries, &inclusion.helper_names);

        // In C++ the headers come first, so no macro touches them.
        let mut declarations = if is_cpp { Vec::new() } else { inclusion.prototypes.clone() };
        let of_users = inclusion.declarations.iter().map(marked);
        declarations.extend(
            of_users.map(|text| if is_cpp { text.replace("extern ", "extern \"C\" ") } else { text }),
        );
        declarations.extend(is_marked.then(|| mark("helpers")));
        let ours = [declarations.concat(), helpers.concat(), used].concat();
        let undefs = self.macros_in_the_way(&ours, is_cpp || !after_sources.is_empty());
        let mut headers = support::headers(&ours);
        let lacks_true = headers.contains(&"stdbool.h")
            && inclusion.has_own_booleans()
            && !inclusion.taken.contains("true");
        headers.retain(|&header| header != "stdbool.h" || !(is_cpp || inclusion.has_own_booleans()));
        let headers =
            headers.iter().map(|header| format!("#include <{header}>")).chain(after_sources).collect();

        declarations.extend(
            (lacks_true && !is_cpp).then(|| "#ifndef true\nenum { false, true };\n#endif".to_owned()),
        );

        let lines = |lines: Vec<String>| lines.iter().map(|line| [line, "\n"].concat()).collect::<String>();
        let quiet = warnings::pragmas(&self.warnings.in_tests);
        let before_sources = [inclusion.first.clone(), before_sources].concat();
        let top = [before_sources, [self.sources(is_cpp), undefs].concat(), headers, quiet, declarations]
            .map(lines);
        let sections =
            top.into_iter().chain(helpers).chain(stubs).chain(code).filter(|section| !section.is_empty());
        comment + &sections.collect::<Vec<_>>().join("\n")
    }

    /// An `#undef` for each of the user's macros that would change our code, or perhaps a framework's.
    fn macros_in_the_way(&self, code: &str, has_framework: bool) -> Vec<String> {
        let is_in_the_way = |(name, takes_arguments): &(&String, &bool)| {
            let looks_like_a_variable = !**takes_arguments && name.chars().all(|next| !next.is_uppercase());
            !support::is_systems_macro(name)
                && !self.tests.iter().any(|test| test.case.script.constants.contains(name))
                && (tokens::mentions(code, name) || (has_framework && looks_like_a_variable))
        };
        self.inclusion.macros.iter().filter(is_in_the_way).map(|(name, _)| format!("#undef {name}")).collect()
    }

    fn sources(&self, is_cpp: bool) -> Vec<String> {
        let mut lines = self.inclusion.includes.clone();
        if is_cpp {
            let prototypes = self.stubs.prototypes(&|name| self.links.lacks(name));
            lines = [vec!["extern \"C\" {".to_owned()], prototypes, lines, vec!["}".to_owned()]].concat();
        }
        let own: &BTreeSet<String> = &self.warnings.in_sources;
        if own.is_empty() {
            return lines;
        }
        let push = vec!["#pragma GCC diagnostic push /* The source's own warnings. */".to_owned()];
        [push, warnings::pragmas(own), lines, vec!["#pragma GCC diagnostic pop".to_owned()]].concat()
    }
}
