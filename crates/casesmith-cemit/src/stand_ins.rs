//! What keeps a program apart from its surroundings: definitions for the functions that could do harm and for those
//! that nothing defines, and a fixed time zone.
//!
//! Each has its symbol as an assembler name, so it needs none of the types in the function's own declaration.

use std::collections::{BTreeMap, BTreeSet};

use casesmith_llvm::{Symbol, Type};

use crate::links::{self, Links};
use crate::stubs::Stubs;
use crate::{Sources, libc};

/// The helpers of a test file call these, and alone they change nothing outside the program.
const NEEDED_BY_HELPERS: [&str; 2] = ["fork", "wait"];

/// Whether a call of the C library's function could change something outside the program.
pub fn does_harm(name: &str) -> bool {
    libc::harms(name) && !NEEDED_BY_HELPERS.contains(&name)
}

pub struct StandIns {
    /// The functions that could change something outside the program, each with the symbol of its stand-in
    /// and how that answers.
    refused: BTreeMap<String, (String, Refusal)>,
    /// What only linked sources refer to. For the included source, a weak declaration is enough.
    missing_functions: Vec<String>,
    /// Each with its size in bytes, and its storage class.
    missing_variables: Vec<(String, u64, &'static str)>,
    /// What is left for the test file to declare.
    pub missing_in_own: Vec<Symbol>,
    reads_time_zone: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Refusal {
    MinusOne,
    Null,
    /// The tests call it themselves, on their scratch files.
    OpensScratchFiles,
    RemovesScratchFiles,
}

impl StandIns {
    /// `mentioned` are the identifiers in the tests.
    pub fn new(sources: &Sources, links: &Links, stubs: &Stubs, mentioned: &BTreeSet<&str>) -> Self {
        let module = sources.module;
        let (refused, missing_functions, missing_variables, missing_in_own) = Default::default();
        let reads_time_zone = links.undefined.keys().any(|name| libc::reads_time_zone(name));
        let mut this =
            Self { refused, missing_functions, missing_variables, missing_in_own, reads_time_zone };
        for (name, &symbol) in &links.undefined {
            let is_used_by = |unit: usize| sources.referenced[unit].contains(&symbol);
            match symbol {
                // A source that undefines the name gets round its fake, and must then meet a refusal.
                _ if stubs.replaced().any(|stub| stub.0 == name)
                    && !(does_harm(name) && stand_in(sources, links, name) == *name) => {}
                Symbol::Function(id) if does_harm(name) => {
                    let stand_in = stand_in(sources, links, name);
                    // One that has the real function's symbol can't call that function.
                    let passes_on = |real: &str| mentioned.contains(real) && stand_in != real;
                    let refusal = match name.trim_end_matches("64") {
                        "fopen" if passes_on("fopen") => Refusal::OpensScratchFiles,
                        "remove" if passes_on("remove") => Refusal::RemovesScratchFiles,
                        "mmap" | "sbrk" | "shmat" => Refusal::MinusOne,
                        _ if matches!(module.types[module[id].returns], Type::Pointer) => Refusal::Null,
                        _ => Refusal::MinusOne,
                    };
                    this.refused.insert(name.clone(), (stand_in, refusal));
                }
                _ if is_provided(sources, links, name) || links::is_weak(module, symbol) => {}
                Symbol::Function(_) if links.others().any(is_used_by) => {
                    this.missing_functions.push(name.clone());
                }
                Symbol::Global(id) if !is_used_by(links.own) => {
                    let size = module.types.size_of(module[id].ty);
                    this.missing_variables.push((name.clone(), size, links::storage(&module[id])));
                }
                _ => this.missing_in_own.push(symbol),
            }
        }
        this
    }

    pub fn renames(&self) -> BTreeMap<String, String> {
        let renames = self.refused.iter().map(|(name, (symbol, _))| (name.clone(), symbol.clone()));
        renames.filter(|(from, to)| from != to).collect()
    }

    pub fn definitions(&self) -> Vec<String> {
        let refuse = |(symbol, refusal): &(String, Refusal)| match refusal {
            Refusal::MinusOne => format!("REFUSE({symbol}, -1)\n"),
            Refusal::Null => format!("REFUSE({symbol}, 0)\n"),
            Refusal::OpensScratchFiles => format!("OPEN_ONLY_SCRATCH_FILES({symbol})\n"),
            Refusal::RemovesScratchFiles => format!("REMOVE_ONLY_SCRATCH_FILES({symbol})\n"),
        };
        let functions = self.missing_functions.iter().map(|name| format!("MISSING_FUNCTION({name})\n"));
        let variables = self.missing_variables.iter();
        let variables =
            variables.map(|(name, size, storage)| format!("{storage}MISSING_VARIABLE({name}, {size})\n"));
        let zone = if self.reads_time_zone { "SET_TIME_ZONE(\"UTC0\")\n" } else { "" };
        vec![
            self.refused.values().map(refuse).collect(),
            functions.chain(variables).collect(),
            zone.to_owned(),
        ]
    }
}

/// The symbol of a refusal. It is the real function's where no macro can change the calls: the headers give `open`
/// the assembler name `open64`, and a source may `#undef` it.
fn stand_in(sources: &Sources, links: &Links, name: &str) -> String {
    let has_own_macro = links.units.iter().any(|&unit| sources.preprocessed[unit].own_macros.contains(name));
    if name.ends_with("64") || has_own_macro { name.to_owned() } else { format!("refused_{name}") }
}

/// By the system, the compiler, or the test file's own helpers.
fn is_provided(sources: &Sources, links: &Links, name: &str) -> bool {
    // A reserved name that the code itself spells is its own, as firmware's `__disable_irq` is.
    let is_compilers =
        name.starts_with("__") && !links.units.iter().any(|&unit| sources.mentions(unit, name));
    libc::has(name)
        || is_compilers
        || ["__start_", "__stop_", "__dso_handle", "llvm.", "klee_"]
            .iter()
            .any(|start| name.starts_with(start))
        || matches!(name, "stdin" | "stdout" | "stderr" | "environ")
}
