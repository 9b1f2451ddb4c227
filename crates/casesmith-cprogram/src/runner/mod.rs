//! Runs invocations through fork servers, which are the program with a `main` of ours around its own.

mod wire;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use casesmith_cemit::entry::Linkage;
use casesmith_cnative::{Bench, Instrument, Program, Recipe, Unit, excerpt};
use casesmith_process::Session;
use object::{Object, ObjectSymbol, SymbolKind};

pub use self::wire::{Edge, Note, Refusal, Request, Run, Stop};
use crate::link::{for_search, here};
use crate::{Error, Invocation, Linked, Result, Suite};

macro_rules! runtime {
    ($($more:literal)?) => {
        concat!(
            include_str!("../print/headers.c"),
            include_str!("../print/fakes.c"),
            include_str!("shared.c"),
            include_str!("audit.c"),
            include_str!("server.c"),
            $(include_str!($more))?
        )
    };
}

pub const NO_FEEDBACK: &str = include_str!("no_feedback.c");
/// It is linked between the sources under test and the others.
const BOUNDARY: &str = "casesmith_end_of_tested_code";
const WATCHED: [&str; 13] = [
    "strcmp",
    "strcasecmp",
    "strstr",
    "strncmp",
    "strncasecmp",
    "memcmp",
    "getenv",
    "getopt",
    "__posix_getopt",
    "rpl_getopt",
    "getopt_long",
    "getopt_long_only",
    "rpl_getopt_long",
];
/// Each run ends itself long before this.
const LONGEST_ANSWER: Duration = Duration::from_secs(15);

pub struct Runner<'a> {
    bench: &'a Bench,
    program: Program,
    name: String,
    idle: Mutex<Vec<Session>>,
}

/// The flags of the sources that concern the linker, and those that put the tests' fakes in place.
pub fn link_flags(suite: &Suite) -> Vec<String> {
    let linkage = Linkage { linked: Vec::new(), libraries: crate::print::libraries(suite) };
    linkage.link_flags(&suite.sources.iter().flat_map(|(_, flags)| flags.clone()).collect::<Vec<_>>())
}

fn recipe(suite: &Suite, units: Vec<Unit>, runtime: &'static str) -> Recipe {
    // Each fork would otherwise look the library's functions up again.
    let mut link_flags = [link_flags(suite), vec!["-Wl,-z,now".into()]].concat();
    link_flags.retain(|flag| flag != "-Wl,--wrap=_exit");
    Recipe { directory: here(), units, helpers: vec![runtime], link_flags, ..Recipe::default() }
}

fn unlinked(output: &str) -> Error {
    let mut names: Vec<_> = output
        .lines()
        .filter_map(|line| {
            line.split_once("undefined reference to `").or(line.split_once("undefined symbol: "))
        })
        .map(|(_, name)| format!("`{}`", name.trim_end_matches('\'')))
        .collect();
    names.sort();
    names.dedup();
    let more = if names.len() > 4 { " and more" } else { "" };
    Error::Untestable(match &names[..names.len().min(4)] {
        [] => format!("it does not link: {}", excerpt(output)),
        names => format!(
            "nothing defines {}{more}; name the sources or a compilation database, or a library as `-- -lNAME`",
            names.join(", ")
        ),
    })
}

pub fn build(bench: &Bench, linked: &Linked) -> Result<Program> {
    let suite = &linked.suite;
    let mut units: Vec<_> = (0..suite.sources.len()).map(|index| for_search(&suite.source(index))).collect();
    units.insert(
        suite.tested,
        Unit { path: bench.write(&format!("void {BOUNDARY}(void) {{}}\n"))?, flags: Vec::new() },
    );
    let mut recipe = recipe(suite, units, runtime!("feedback.c"));
    recipe.link_flags.extend(WATCHED.map(|name| format!("-Wl,--wrap={name}")));
    bench.build(bench.own(Instrument::Plain), &recipe)?.map_err(|output| unlinked(&output))
}

impl<'a> Runner<'a> {
    /// It reports the edges that a run takes, and what it compares.
    pub fn with_feedback(bench: &'a Bench, linked: &Linked) -> Result<Self> {
        Ok(Self {
            bench,
            program: build(bench, linked)?,
            name: linked.suite.name.clone(),
            idle: Mutex::default(),
        })
    }

    /// `None` if the compiler has no sanitizers.
    pub fn with_sanitizers(bench: &'a Bench, suite: &Suite) -> Result<Option<Self>> {
        let build = bench.own(Instrument::Sanitizers);
        if !bench.offers(build)? {
            return Ok(None);
        }
        let program = bench.build(build, &recipe(suite, plain_units(suite), runtime!()))?;
        let program = program.map_err(|output| unlinked(&output))?;
        Ok(Some(Self { bench, program, name: suite.name.clone(), idle: Mutex::default() }))
    }

    pub fn layout(&self) -> Result<Layout> {
        let read = || {
            let bytes = std::fs::read(self.program.path()).ok()?;
            let file = object::File::parse(&*bytes).ok()?;
            let base = file.symbol_by_name("__executable_start")?.address();
            let functions =
                file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
            let mut starts: Vec<_> =
                functions.map(|symbol| symbol.address().wrapping_sub(base) as u32).collect();
            starts.sort_unstable();
            Some(Layout { starts, end_of_tested: (file.symbol_by_name(BOUNDARY)?.address() - base) as u32 })
        };
        read().ok_or_else(|| Error::Untestable("its linker leaves no table of symbols".into()))
    }

    pub fn run(&self, given: &Invocation, world: u32) -> Result<Run> {
        Ok(self.run_all(&[Request { given, world, is_logging: false }])?.swap_remove(0))
    }

    /// No run depends on an earlier one, so any server can take any batch.
    pub fn run_all(&self, requests: &[Request]) -> Result<Vec<Run>> {
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        match (self.ask(requests)?, requests) {
            (Ok(runs), _) => Ok(runs),
            // A server that can't even start is no fault of this input.
            (Err(why), [request]) if *request.given == Invocation::default() => Err(Error::Untestable(why)),
            (Err(_), [_]) => Ok(vec![Run::refused(Refusal::TooMuchMemory)]),
            (Err(_), _) => {
                let singly = requests.chunks(1).map(|one| self.run_all(one));
                Ok(singly.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
        }
    }

    fn ask(&self, requests: &[Request]) -> Result<std::result::Result<Vec<Run>, String>> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut session = idle.map_or_else(|| self.bench.start(&self.program), Ok)?;
        session.send(&wire::encode(&self.name, requests));
        let deadline = Instant::now() + LONGEST_ANSWER * requests.len() as u32;
        let answer = session.read_message(Some(deadline), wire::length).ok();
        let Some(runs) = answer.and_then(|answer| wire::decode(&answer, requests.len())) else {
            return Ok(Err(format!("it ends before its `main` starts: {}", excerpt(&session.stderr()))));
        };
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(session);
        Ok(Ok(runs))
    }
}

pub fn plain_units(suite: &Suite) -> Vec<Unit> {
    suite.sources.iter().map(|(path, flags)| Unit { path: path.into(), flags: flags.clone() }).collect()
}

/// Where the functions of the build with feedback lie.
pub struct Layout {
    starts: Vec<u32>,
    end_of_tested: u32,
}

impl Layout {
    pub fn is_tested(&self, place: u32) -> bool {
        place < self.end_of_tested
    }

    pub fn function(&self, place: u32) -> usize {
        self.starts.partition_point(|&start| start <= place)
    }
}
