//! The files of `--fuzz-targets`. As with tests, none is written that has not run clean.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use casesmith_cfuzz::Driver;
use casesmith_cmodel::compile::{Source, flags, own_headers};
use casesmith_cmodel::literal;
use casesmith_cnative::{Bench, Built, Error, Instrument, Recipe, Unit, Watch, excerpt};
use casesmith_process::Scratch;
use rayon::prelude::*;

use super::{Fuzzed, Project};

const MOST_SEEDS_RUN: usize = 200;
const TIME_OF_SEEDS: Duration = Duration::from_secs(30);

/// Stands for libFuzzer, and runs the files that it is given.
const MAIN: &str = "#include <stdio.h>
int LLVMFuzzerTestOneInput(const unsigned char *, size_t);
int main(int count, char **paths)
{
    static unsigned char data[1 << 16];
    while (--count) {
        FILE *file = fopen(paths[count], \"rb\");
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}
";

const SCRIPT_HEAD: &str = "#!/bin/sh
# Builds the fuzz targets into $OUT, as OSS-Fuzz's build.sh does. Run it from the folder that casesmith ran in.
set -eu
here=$(dirname \"$0\")
: \"${CC:=clang}\" \"${CFLAGS:=-g -O1 -fsanitize=address,fuzzer-no-link}\" \"${CXX:=$CC}\" \"${CXXFLAGS:=$CFLAGS}\"
: \"${LIB_FUZZING_ENGINE:=-fsanitize=fuzzer}\" \"${OUT:=.}\" \"${WORK:=$(mktemp -d)}\"
compile() { $CC $CFLAGS -idirafter \"$here/..\" \"$@\"; }
";

#[derive(Default)]
pub struct FuzzTargets {
    /// Each with its path in the folder.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    pub count: usize,
    pub warnings: Vec<String>,
}

/// A driver with what builds it.
struct Target<'a> {
    name: String,
    driver: &'a Driver,
    includes: String,
    flags: Vec<String>,
    /// The indexes of the sources that it is linked with.
    units: Vec<usize>,
}

impl FuzzTargets {
    pub fn of(project: &Project, bench: &Bench, fuzzed: &Fuzzed) -> Result<Self, Error> {
        let targets: Vec<_> = fuzzed.drivers.iter().map(|driver| Target::new(project, driver)).collect();
        let provided = Scratch::new()?;
        own_headers::write_all(provided.path())?;
        let clean = |target: &Target| target.clean_version(project, bench, provided.path());
        let codes: Vec<_> = targets.par_iter().map(clean).collect::<Result<_, _>>()?;
        let (mut all, mut written) = (Self::default(), Vec::new());
        for (target, code) in targets.iter().zip(codes) {
            let name = &target.name;
            let code = match code {
                Ok(code) => code,
                Err(why) => {
                    all.warnings.push(format!("`{name}` is not written, since {why}"));
                    continue;
                }
            };
            all.files.push((format!("{name}.c").into(), code.into_bytes()));
            let seeds = target.driver.seeds.iter().map(|seed| (casesmith_files::fnv(seed), seed.clone()));
            all.files
                .extend(seeds.map(|(hash, seed)| (format!("{name}_seed_corpus/{hash:016x}").into(), seed)));
            written.push(target);
        }
        all.count = written.len();
        if all.count > 0 {
            all.files.push(("build.sh".into(), script(project, &written).into_bytes()));
            all.files.push(("words.dict".into(), dictionary(&fuzzed.words).into_bytes()));
        }
        Ok(all)
    }
}

impl<'a> Target<'a> {
    fn new(project: &Project, driver: &'a Driver) -> Self {
        let (module, headers) = (project.module(), project.api.header_names());
        let function = &module[driver.function];
        let Source { path, flags } = &project.sources[function.unit];

        let files: Vec<_> =
            if headers.is_empty() { vec![path.as_path()] } else { project.api.headers().collect() };
        let folders = files.iter().map(|file| project.shorten(file.parent().unwrap_or(Path::new(""))));
        let folders: BTreeSet<_> =
            folders.map(|it| format!("-I{}", if it.is_empty() { "." } else { &it })).collect();
        let own =
            path.file_name().map(|name| name.to_string_lossy().into_owned()).filter(|_| headers.is_empty());
        let mut includes = "#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n\n".to_owned();
        for name in headers.iter().chain(&own) {
            let _ = writeln!(includes, "#include \"{name}\"");
        }
        let has_main =
            |unit| project.own.iter().any(|&id| module[id].name == "main" && module[id].unit == unit);
        let is_included = |unit| unit == function.unit && own.is_some();
        if has_main(function.unit) && own.is_some() {
            includes.insert_str(0, "#define main program_main\n");
        }
        Self {
            name: format!("fuzz_{}", literal::identifier(&function.name)),
            driver,
            includes,
            flags: flags.iter().cloned().chain(folders).collect(),
            units: (0..project.sources.len()).filter(|&unit| !has_main(unit) && !is_included(unit)).collect(),
        }
    }

    /// The first whose seeds run with no report from the sanitizers, and so with no leak. Or else what is wrong.
    fn clean_version(
        &self,
        project: &Project,
        bench: &Bench,
        provided: &Path,
    ) -> Result<Built<String>, Error> {
        let with_headers =
            |flags: &[String]| [flags, &[format!("-idirafter{}", provided.display())]].concat();
        let checked = bench.own(Instrument::Sanitizers);
        let build = if bench.offers(checked)? { checked } else { bench.own(Instrument::Plain) };
        let mut seeds = Vec::new();
        for seed in self.driver.seeds.iter().step_by(self.driver.seeds.len().div_ceil(MOST_SEEDS_RUN)) {
            let path = bench.write_as("seed", "")?;
            std::fs::write(&path, seed)?;
            seeds.push(path.to_string_lossy().into_owned());
        }
        let mut fault = None;
        for version in &self.driver.versions {
            let code = format!("{}\n{version}", self.includes);
            let sources = self.units.iter().map(|&unit| &project.sources[unit]);
            let units = sources
                .map(|it| Unit { path: casesmith_files::resolved(&it.path), flags: with_headers(&it.flags) });
            let own = Unit { path: bench.write(&code)?, flags: with_headers(&self.flags) };
            let (directory, units) = (std::env::current_dir()?, units.chain([own]).collect());
            let recipe = Recipe {
                directory,
                units,
                helpers: vec![MAIN],
                link_flags: flags::data_model(&self.flags),
                ..Recipe::default()
            };
            let why = match bench.build(build, &recipe)? {
                Ok(program) => match bench.run(&program, &seeds, Watch::Quickly, TIME_OF_SEEDS)? {
                    run if run.end.is_success() => return Ok(Ok(code)),
                    run => format!("its seeds don't run clean: it {}\n{}", run.end, excerpt(&run.stderr)),
                },
                Err(output) => format!("it does not build: {}", excerpt(&output)),
            };
            fault.get_or_insert(why);
        }
        Ok(Err(fault.unwrap_or_default()))
    }
}

fn script(project: &Project, targets: &[&Target]) -> String {
    let quoted = |word: &String| format!(" {}", shlex::try_quote(word).unwrap_or_default());
    let words = |words: &[String]| words.iter().map(quoted).collect::<String>();
    let mut script = SCRIPT_HEAD.to_owned() + "\n";
    for &unit in targets.iter().flat_map(|target| &target.units).collect::<BTreeSet<_>>() {
        let Source { path, flags } = &project.sources[unit];
        let path = Path::new(".").join(project.shorten(path)).to_string_lossy().into_owned();
        let _ = writeln!(script, "compile{} -c{} -o \"$WORK/{unit}.o\"", words(flags), quoted(&path));
    }
    for Target { name, flags, units, .. } in targets {
        let objects: Vec<_> = units.iter().map(|unit| format!(" \"$WORK/{unit}.o\"")).collect();
        let _ = write!(
            script,
            "\ncompile{} -c \"$here/{name}.c\" -o \"$WORK/{name}.o\"\n\
             $CXX $CXXFLAGS{} \"$WORK/{name}.o\"{} $LIB_FUZZING_ENGINE -lm -o \"$OUT/{name}\"\n\
             cp \"$here/words.dict\" \"$OUT/{name}.dict\"\n\
             python3 -m zipfile -c \"$OUT/{name}_seed_corpus.zip\" \"$here/{name}_seed_corpus\"\n",
            words(flags),
            words(&flags::data_model(flags)),
            objects.concat()
        );
    }
    script
}

/// libFuzzer knows only hexadecimal escapes.
fn dictionary(words: &[Vec<u8>]) -> String {
    let mut text = String::new();
    for word in words {
        let is_plain = |byte: u8| literal::is_printable(byte) && !b"\"\\".contains(&byte);
        let spelt =
            word.iter().map(|&it| if is_plain(it) { char::from(it).into() } else { format!("\\x{it:02x}") });
        let _ = writeln!(text, "\"{}\"", spelt.collect::<String>());
    }
    text
}
