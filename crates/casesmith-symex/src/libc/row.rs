//! How the files of the model write down a [`LibcSpec`].
//!
//! A row starts with a signature such as `strcpy stpcpy (buffer text)`: the names, a word from [`Parameter`] for
//! each parameter, of which `text...` is any number, and for a function that is run natively `-> float` or another word from [`Outcome`].

use super::spec::{Condition, Handling, LibcSpec, Library, Outcome, Parameter, Reach};
use super::{FAMILIES, written};
use crate::machine::{Fake, LibraryFunction};

/// Some functions that are alike, as a family's file lists them.
#[derive(Clone, Copy)]
pub(super) struct Row {
    signature: &'static str,
    handling: Handling,
    reach: Reach,
    in_each_width: bool,
    is_variable: bool,
    refuses_null: bool,
    examples: &'static [&'static str],
}

const fn row(signature: &'static str, handling: Handling, reach: Reach) -> Row {
    Row {
        signature,
        handling,
        reach,
        in_each_width: false,
        is_variable: false,
        refuses_null: false,
        examples: &[],
    }
}

pub(super) const fn modelled(signature: &'static str, model: LibraryFunction) -> Row {
    row(signature, Handling::Modelled(model), Reach::Process)
}

/// This machine's own function is called. It must keep no state from call to call.
pub(super) const fn native(signature: &'static str) -> Row {
    modelled(signature, super::native::call)
}

pub(super) const fn faked(signature: &'static str, fake: Fake) -> Row {
    row(signature, Handling::Faked { fake, is_real: |_| false }, Reach::Observes)
}

/// A system call that ends its path.
pub(super) const fn cut(signature: &'static str, reach: Reach) -> Row {
    row(signature, Handling::Cut, reach)
}

impl Row {
    pub const fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    /// The row is also for the names with `f` and `l`, and for those of `_Float32` and its like.
    pub const fn in_each_width(self) -> Self {
        Self { in_each_width: true, ..self }
    }

    /// A null pointer is an error even if no byte is touched.
    pub const fn refusing_null(self) -> Self {
        Self { refuses_null: true, ..self }
    }

    /// Strings to try for a symbolic one, in a call that is run natively.
    pub const fn trying(self, examples: &'static [&'static str]) -> Self {
        Self { examples, ..self }
    }

    pub const fn real_if(mut self, condition: Condition) -> Self {
        if let Handling::Faked { is_real, .. } = &mut self.handling {
            *is_real = condition;
        }
        self
    }

    /// `None` if the signature has a word that means nothing.
    pub fn specs(self, library: Library) -> Option<Vec<LibcSpec>> {
        let (head, outcome) = match self.signature.split_once("->").map(|(head, word)| (head, word.trim())) {
            None => (self.signature, Outcome::Number),
            Some((head, "float")) => (head, Outcome::Float),
            Some((head, "pointer")) => (head, Outcome::Pointer),
            Some(_) => return None,
        };
        let (names, mut parameters, mut rest) = (head.split('(').next()?, None, None);
        if let Some((_, list)) = head.split_once('(') {
            let mut words: Vec<_> = list.trim().strip_suffix(')')?.split_whitespace().collect();
            if let Some(word) = words.pop_if(|word| word.ends_with("...")) {
                rest = Some(Parameter::named(word.trim_end_matches('.'))?);
            }
            parameters = Some(words.into_iter().map(Parameter::named).collect::<Option<Vec<_>>>()?);
        }
        let suffixes = if self.in_each_width { &WIDTHS[..] } else { &WIDTHS[..1] };
        let names =
            names.split_whitespace().flat_map(|name| suffixes.iter().map(move |end| [name, end].concat()));
        let Self { reach, handling, refuses_null, examples, .. } = self;
        let is_variable = self.is_variable || matches!(handling, Handling::InC) && parameters.is_none();
        let spec = |name| {
            let parameters = parameters.clone();
            LibcSpec {
                name,
                reach,
                library,
                handling,
                is_variable,
                parameters,
                rest,
                outcome,
                refuses_null,
                examples,
            }
        };
        Some(names.map(spec).collect())
    }
}

const WIDTHS: [&str; 8] = ["", "f", "l", "f32", "f64", "f32x", "f64x", "f128"];

/// The rows of the families, then those in the files of C.
pub(super) fn rows() -> impl Iterator<Item = (Row, Library)> {
    let families = FAMILIES.iter().flat_map(|&(rows, library)| rows.iter().map(move |&row| (row, library)));
    let in_c =
        written::signatures().map(|(signature, reach)| (row(signature, Handling::InC, reach), Library::C));
    families.chain(in_c)
}

/// The names that have no row of their own.
pub(super) fn others() -> impl Iterator<Item = (Row, Library)> {
    let sections =
        include_str!("names.txt").split("\n[").skip(1).filter_map(|section| section.split_once(']'));
    sections.map(|(title, names)| match title {
        "math" => (cut(names, Reach::Process).in_each_width(), Library::Math),
        "variables" => (Row { is_variable: true, ..cut(names, Reach::Process) }, Library::C),
        "process" => (cut(names, Reach::Process), Library::C),
        "observes" => (cut(names, Reach::Observes), Library::C),
        _ => (cut(names, Reach::Harms), Library::C),
    })
}

impl Parameter {
    fn named(word: &str) -> Option<Self> {
        Some(match word {
            "number" => Self::Number,
            "size" => Self::Size,
            "float" => Self::Float,
            "complex" => Self::Complex,
            "text" => Self::Text,
            "edited" => Self::Edited,
            "path" => Self::Path,
            "wide" => Self::Wide,
            "bytes" => Self::Bytes,
            "buffer" => Self::Buffer,
            "array" => Self::Array,
            "out" => Self::Out,
            "tm" => Self::Calendar,
            "new-tm" => Self::NewCalendar,
            "freed" => Self::Freed,
            "moved" => Self::Moved,
            "sink" => Self::Sink,
            "handle" => Self::Handle,
            "callback" => Self::Callback,
            "pointer" => Self::Pointer,
            _ => Self::In(word.strip_prefix("in")?.parse().ok()?),
        })
    }
}
