//! The reader. It outlines each text, binds names across the texts, and then reads each item alone,
//! so that an item it can't read spoils nothing else.

mod body;
mod c_types;
mod constants;
mod cursor;
mod items;
mod metadata;
mod operations;
mod outline;
mod symbols;
mod types;

use rustc_hash::FxHashMap;

use self::metadata::Metadata;
use self::outline::Outline;
use crate::{CTypes, Module, ReadError, Symbol, TypeId, Types};

type Result<T> = std::result::Result<T, ReadError>;

/// How deeply types and constants may nest. Clang itself stops at 256 brackets.
const DEEPEST: usize = 300;

/// One of several texts is no IR at all, or is for a target that we don't support.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{error}")]
pub struct LinkError {
    pub unit: usize,
    pub error: ReadError,
}

/// Reads the IR of one source file.
pub fn read(text: &str) -> Result<Module> {
    link(&[text]).map_err(|failure| failure.error)
}

/// Reads the IR of several source files as one program.
///
/// Where two texts define the same public name, each keeps its own and the others use the first.
pub fn link(texts: &[&str]) -> std::result::Result<Module, LinkError> {
    let outlines = texts
        .iter()
        .enumerate()
        .map(|(unit, text)| Outline::of(text).map_err(|error| LinkError { unit, error }));
    let outlines = outlines.collect::<std::result::Result<Vec<_>, _>>()?;
    let mut module = Module::default();
    if let Some(first) = outlines.first() {
        first.triple.clone_into(&mut module.triple);
        (module.types, module.c_types) = (Types::new(first.layout), CTypes::new(first.layout));
    }
    let bindings = symbols::bind(&outlines, &mut module);
    let mut readers: Vec<_> =
        outlines.iter().zip(&bindings).map(|(outline, bound)| Unit::new(outline, &bound.names)).collect();
    // Globals come first, so that a function can tell when it names an unreadable one.
    for functions in [false, true] {
        for (unit, bound) in readers.iter_mut().zip(&bindings) {
            let mut reader = Reader { module: &mut module, unit };
            for &(symbol, item) in &bound.owned {
                match symbol {
                    Symbol::Global(id) if !functions => reader.global(id, item),
                    Symbol::Function(id) if functions => reader.function(id, item),
                    _ => {}
                }
            }
        }
    }
    for unit in &mut readers {
        Reader { module: &mut module, unit }.types_of_casts();
    }
    items::find_constructors(&mut module);
    Ok(module)
}

/// What is known of one text.
struct Unit<'a> {
    outline: &'a Outline<'a>,
    symbols: &'a FxHashMap<&'a str, Symbol>,
    named_types: FxHashMap<&'a str, TypeId>,
    metadata: Metadata<'a>,
}

impl<'a> Unit<'a> {
    fn new(outline: &'a Outline<'a>, symbols: &'a FxHashMap<&'a str, Symbol>) -> Self {
        Self { outline, symbols, named_types: FxHashMap::default(), metadata: Metadata::default() }
    }
}

struct Reader<'a, 'm> {
    module: &'m mut Module,
    unit: &'m mut Unit<'a>,
}
