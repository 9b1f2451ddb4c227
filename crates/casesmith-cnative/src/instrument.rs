//! The ways to build a program, and to watch it run.

use std::process::Command;

use crate::NativeCompiler;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instrument {
    Plain,
    Coverage,
    /// AddressSanitizer, with its leak check, and `UndefinedBehaviorSanitizer`.
    Sanitizers,
    /// The second of those alone, which is all that the wheel's compiler has.
    UndefinedBehaviour,
    MemorySanitizer,
    Valgrind,
}

/// A compiler, and what it builds into a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Build<'a> {
    pub compiler: &'a NativeCompiler,
    pub instrument: Instrument,
}

/// What a run is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// The first report ends it, and is for a person to read.
    Tests,
    /// The same, but nobody reads the report, so it goes without the slow names of its frames.
    Quickly,
    /// The first report ends it, and [`crate::evidence`] reads it.
    FirstError,
    /// It goes on after a report of undefined behaviour.
    AllErrors,
}

impl Instrument {
    pub(crate) fn flags(self) -> &'static [&'static str] {
        // A builtin may be folded away with its error. Older tools can't read DWARF 5.
        match self {
            Self::Plain => &[],
            Self::Coverage => &["--coverage"],
            Self::Sanitizers => {
                &["-fsanitize=address,undefined,float-cast-overflow", "-fno-builtin", "-gdwarf-4"]
            }
            Self::UndefinedBehaviour => {
                &["-fsanitize=undefined,float-cast-overflow", "-fno-builtin", "-gdwarf-4"]
            }
            Self::MemorySanitizer => &["-fsanitize=memory", "-fno-builtin", "-gdwarf-4"],
            Self::Valgrind => &["-fno-builtin", "-gdwarf-4"],
        }
    }

    /// A program that builds and succeeds only if the instrument is there.
    pub(crate) fn trial(self) -> &'static str {
        match self {
            // The wheel's compiler takes `-fsanitize=address`, and ignores it.
            Self::Sanitizers => {
                "int __asan_address_is_poisoned(const volatile void *);\n\
                 int main(void) { static char byte; return __asan_address_is_poisoned(&byte); }\n"
            }
            _ => "int main(void) { return 0; }\n",
        }
    }

    /// The words before the program's name.
    pub(crate) fn runner(self) -> &'static [&'static str] {
        match self {
            Self::Valgrind => &["valgrind", "-q", "--leak-check=full", "--fullpath-after=", "--vgdb=no"],
            _ => &[],
        }
    }
}

impl Watch {
    pub(crate) fn apply(self, command: &mut Command, checks_leaks: bool) {
        let reports = match self {
            Self::Tests => String::new(),
            Self::Quickly => ":symbolize=0".to_owned(),
            Self::FirstError | Self::AllErrors => {
                format!(":{}:handle_abort=1:handle_sigill=1:handle_sigtrap=1", crate::frames::OPTIONS)
            }
        };
        let common = format!("color=never:allocator_may_return_null=1{reports}");
        let (leaks, halts) = (u8::from(checks_leaks), u8::from(self != Self::AllErrors));
        command
            .env("ASAN_OPTIONS", format!("{common}:detect_stack_use_after_return=1:detect_leaks={leaks}"))
            .env("UBSAN_OPTIONS", format!("{common}:halt_on_error={halts}"))
            .env("MSAN_OPTIONS", common)
            .env("GTEST_COLOR", "no");
        // A stale pointer on the stack would hide a leak by chance. But a test may end by `exit`, with live ones.
        let is_about_errors = matches!(self, Self::FirstError | Self::AllErrors);
        command.env("LSAN_OPTIONS", if is_about_errors { "use_stacks=0:use_registers=0" } else { "" });
        // A symbolizer must not look for debug information on the network.
        for name in ["GCOV_PREFIX", "GTEST_FILTER", "DEBUGINFOD_URLS"] {
            command.env_remove(name);
        }
    }
}
