//! The flags of `casesmith c gen`.

use std::path::PathBuf;
use std::time::Duration;

use casesmith_cemit::{FrameworkId, frameworks};
use casesmith_cplan::shape::Shapes;
use casesmith_readable::Level;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};

use crate::options::{Format, Jobs, parse_shard, parse_time};

const INPUTS: &str = "Inputs";
const READABILITY: &str = "Readability";
const BUDGETS: &str = "Budgets";
const OUTPUT: &str = "Output";

#[derive(Args, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the switches are independent")]
#[command(after_help = "\
Examples:
  casesmith c gen cJSON.c --out tests
  casesmith c gen string.c --function strcpy --args '[6],[6]' --all-paths
  casesmith c gen src/*.c --time 5m --malloc-may-fail --null-pointers -- -Iinclude -DNDEBUG
  casesmith c gen build/compile_commands.json --shard 2/4 --out shard-2

Shapes, one for each parameter:
  ?          symbolic by its type           [6]        5 symbolic characters and a NUL, or 6 elements
  5, 'a'     a number                       \"abc\"      a string
  0..9       a number in this range         {1, ?}     elements, or a struct's members
  null       a null pointer                 make([6])  what that call returns

The status is 1 if an error was found or a stored test fails, 0 if not, and 2 if the call is wrong or nothing was tested.")]
pub struct Arguments {
    /// C sources, headers that hold code, or a compilation database
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Test this function; repeat for more [default: all, with `main` as a program and `static` ones through their callers]
    #[arg(long = "function", short, value_name = "NAME", value_delimiter = ',')]
    pub functions: Vec<String>,
    /// Also call each `static` function directly
    #[arg(long, conflicts_with = "functions")]
    pub statics: bool,
    /// One test for each path, instead of a small suite that keeps the coverage
    #[arg(long)]
    pub all_paths: bool,
    /// Write tests only for the lines and branches that this lcov tracefile of your own tests misses
    #[arg(long, value_name = "TRACEFILE", conflicts_with = "all_paths")]
    pub covered: Option<PathBuf>,
    /// Shapes, preconditions and budgets [default: casesmith.toml here, or beside the first FILE]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Take each FILE's flags from this database [default: one here or in build/, if no flags are given]
    #[arg(long, value_name = "PATH")]
    pub compile_commands: Option<PathBuf>,

    /// The shape of each argument [default: inferred from the types and the code]
    #[arg(long, value_name = "SHAPES", allow_hyphen_values = true, help_heading = INPUTS)]
    pub args: Option<Shapes>,
    /// Let one allocation of each test fail
    #[arg(long, help_heading = INPUTS)]
    pub malloc_may_fail: bool,
    /// Let pointer parameters, and the pointers that stubs return, be null
    #[arg(long, help_heading = INPUTS)]
    pub null_pointers: bool,
    /// Report memory that a call loses, as by default, even where the settings say `leaks = false`
    #[arg(long, help_heading = INPUTS)]
    pub leaks: bool,
    /// Files that the code reads or parses, or a folder of them, for the fuzzer to start from; repeat for more
    #[arg(long, value_name = "DIR", conflicts_with_all = ["no_fuzz", "all_paths", "args", "paths"], help_heading = INPUTS)]
    pub samples: Vec<PathBuf>,
    /// Seeds the search and the choice of words
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = INPUTS)]
    pub seed: u64,

    /// How far to go in making inputs readable
    #[arg(long, value_enum, default_value = "words", help_heading = READABILITY)]
    pub readability: Readability,
    /// Draw words and letters from this list or text before English
    #[arg(long, value_name = "FILE", help_heading = READABILITY)]
    pub words: Option<PathBuf>,
    /// With `bigram`, leave each string's first letter to the solver
    #[arg(long, help_heading = READABILITY)]
    pub no_random_first_letter: bool,
    /// With `bigram`, take the likeliest next letter instead of drawing one
    #[arg(long, help_heading = READABILITY)]
    pub no_roulette: bool,

    /// Search for this long, over all functions [default: until nothing new is found, at most 4m]
    #[arg(long, value_name = "T", value_parser = parse_time, help_heading = BUDGETS)]
    pub time: Option<Duration>,
    /// The limit on one query of the SMT solver [default: 5s]
    #[arg(long, value_name = "T", value_parser = parse_time, help_heading = BUDGETS)]
    pub solver_time: Option<Duration>,
    /// Megabytes for the paths that wait their turn [default: 200]
    #[arg(long, value_name = "MB", value_parser = value_parser!(u64).range(1..1 << 24), help_heading = BUDGETS)]
    pub memory: Option<u64>,
    /// Instructions on one path [default: 20000000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = BUDGETS)]
    pub steps: Option<u64>,
    /// Paths for each list of shapes [default: no limit]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..), help_heading = BUDGETS)]
    pub paths: Option<u64>,
    /// Leave the search to the solver, and run no code before the tests are chosen
    #[arg(long, help_heading = BUDGETS)]
    pub no_fuzz: bool,
    /// Test only every Nth function, from the Ith on; `c merge` joins the folders
    #[arg(long, value_name = "I/N", value_parser = parse_shard, help_heading = BUDGETS)]
    pub shard: Option<(u32, u32)>,
    #[command(flatten)]
    pub jobs: Jobs,

    /// The compiler that builds the tests [default: $CC, else the compilation database's, else cc]
    #[arg(long, value_name = "COMMAND", help_heading = OUTPUT)]
    pub cc: Option<String>,
    /// Write the tests, a reproducer for each error, and report.json into this folder
    #[arg(long, short, value_name = "DIR", help_heading = OUTPUT)]
    pub out: Option<PathBuf>,
    /// The test framework to write for [default: that of the source's tests in DIR, or else plain]
    #[arg(long, value_parser = framework_parser(), requires = "out", help_heading = OUTPUT)]
    pub framework: Option<FrameworkId>,
    /// Also write libFuzzer drivers for the best scenarios, with seeds and a build script, into DIR/fuzz
    #[arg(long, requires = "out", conflicts_with_all = ["no_fuzz", "all_paths", "args", "paths"], help_heading = OUTPUT)]
    pub fuzz_targets: bool,
    /// Replace the tests that DIR has of these functions, instead of adding to them
    #[arg(long, requires = "out", help_heading = OUTPUT)]
    pub fresh: bool,
    /// Rewrite the tests in DIR whose results have changed
    #[arg(long, requires = "out", help_heading = OUTPUT)]
    pub accept: bool,
    /// Overwrite files in DIR that have been edited
    #[arg(long, requires = "out", help_heading = OUTPUT)]
    pub force: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t, help_heading = OUTPUT)]
    pub format: Format,

    /// Flags for the compiler, such as -I and -D
    #[arg(last = true, value_name = "FLAGS")]
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Readability {
    /// The solver's raw values
    None,
    /// Letters or printable characters, and small numbers
    Basic,
    /// Letters drawn from a bigram model of English
    Bigram,
    /// Real words
    #[default]
    Words,
}

impl From<Readability> for Level {
    fn from(readability: Readability) -> Self {
        match readability {
            Readability::None => Self::None,
            Readability::Basic => Self::Basic,
            Readability::Bigram => Self::Bigram,
            Readability::Words => Self::Words,
        }
    }
}

fn framework_parser() -> impl TypedValueParser<Value = FrameworkId> {
    let names = frameworks::ALL.map(|framework| framework.name());
    PossibleValuesParser::new(names).map(|name| FrameworkId::named(&name).unwrap_or_default())
}
