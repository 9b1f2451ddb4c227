//! What is known of each function of the C library, and how a call of it is run.

use std::ops::Range;
use std::sync::LazyLock;

use casesmith_llvm::{CType, CTypeId, CTypes, Function, TypeId};
use rustc_hash::FxHashMap;

use super::row::{others, rows};
use crate::machine::{Fake, LibraryFunction};

/// One function or variable of the C library.
pub struct LibcSpec {
    /// Without what glibc's headers add to it, such as `64` or `__isoc99_`.
    pub name: String,
    pub reach: Reach,
    pub library: Library,
    pub(crate) handling: Handling,
    pub(crate) is_variable: bool,
    /// `None` if they are not known.
    pub(crate) parameters: Option<Vec<Parameter>>,
    /// What the variable arguments are.
    pub(crate) rest: Option<Parameter>,
    pub(crate) outcome: Outcome,
    pub(crate) refuses_null: bool,
    pub(crate) examples: &'static [&'static str],
}

/// How far the real function's effects and sources go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// It keeps to the process, its standard output and its temporary files.
    Process,
    /// It depends on the time zone, which the executor takes to be UTC.
    TimeZone,
    /// It reads or waits for something outside the process, and changes nothing there.
    Observes,
    /// It can change files, the network, other processes or the machine.
    Harms,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Library {
    C,
    Math,
    Atomic,
}

impl Library {
    /// What a program that calls into it must be linked with.
    pub fn link_flag(self) -> Option<&'static str> {
        match self {
            Self::C => None,
            Self::Math => Some("-lm"),
            Self::Atomic => Some("-latomic"),
        }
    }
}

/// A test of the names that the sources declare.
pub(super) type Condition = fn(&dyn Fn(&str) -> bool) -> bool;

#[derive(Clone, Copy)]
pub(crate) enum Handling {
    Modelled(LibraryFunction),
    /// Defined by a file in `c/`.
    InC,
    /// The test defines it too. If `is_real` holds for what the sources declare, it is [`Self::InC`] instead.
    Faked {
        fake: Fake,
        is_real: Condition,
    },
    /// A call ends its path.
    Cut,
}

/// What a function takes in one position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// `number`: an integer.
    Number,
    /// `size`: how many bytes each `bytes` and `buffer` has.
    Size,
    /// `float`: of any width.
    Float,
    /// `complex`
    Complex,
    /// `text`: a string that is read.
    Text,
    /// `edited`: a string that is read and written.
    Edited,
    /// `path`: the name of a file that is opened.
    Path,
    /// `wide`: wide characters that are read.
    Wide,
    /// `bytes`: memory that is read.
    Bytes,
    /// `buffer`: memory that is written.
    Buffer,
    /// `array`: memory that is read and written.
    Array,
    /// `out`: one object that is written.
    Out,
    /// `in8`, `in16` and so on: one object, of at most so many bytes, that is read.
    In(u32),
    /// `tm`: a `struct tm` that is read, and may be written.
    Calendar,
    /// `new-tm`: one that is only written.
    NewCalendar,
    /// `freed`
    Freed,
    /// `moved`: read and then freed.
    Moved,
    /// `sink`: a stream that is written.
    Sink,
    /// `handle`: a pointer that is neither followed nor kept.
    Handle,
    /// `callback`
    Callback,
    /// `pointer`: any other.
    Pointer,
}

impl Parameter {
    pub(crate) fn is_pointer(self) -> bool {
        !matches!(self, Self::Number | Self::Size | Self::Float | Self::Complex)
    }
}

/// What a function that is run natively returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// An integer or nothing. It needs no word.
    Number,
    /// `float`: real or complex.
    Float,
    /// `pointer`: null, into an argument, or to a string of the library's.
    Pointer,
}

static SPECS: LazyLock<FxHashMap<String, LibcSpec>> = LazyLock::new(|| {
    let specs = others().chain(rows()).filter_map(|(row, library)| row.specs(library)).flatten();
    specs.map(|spec| (spec.name.clone(), spec)).collect()
});

impl LibcSpec {
    /// By the name that the linker sees. It is `None` only if glibc has no such function or variable.
    pub fn of(name: &str) -> Option<&'static Self> {
        if let Some(spec) = SPECS.get(name) {
            return Some(spec);
        }
        let reserved = ["__isoc99_", "__isoc23_", "_IO_"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let checked = ["_chk", "_2", "_finite", "_internal"].iter().find_map(|end| name.strip_suffix(end));
        if let Some(plain) = reserved.or_else(|| checked?.strip_prefix("__")) {
            return Self::of(plain);
        }
        let variant = ["64", "_unlocked", "_l"].iter().find_map(|end| name.strip_suffix(end))?;
        // Only what the headers rename is a variant: `rand64` or `log_l` is the user's.
        SPECS.get(variant).filter(|_| VARIANTS.contains(&name))
    }

    /// The function that an intrinsic such as `llvm.floor.f32` or `llvm.memcpy.p0.p0.i64` stands for.
    pub fn of_intrinsic(name: &str) -> Option<&'static Self> {
        let mut parts = name.strip_prefix("llvm.")?.split('.');
        let stem = match parts.next()? {
            "minnum" => "fmin",
            "maxnum" => "fmax",
            stem => stem,
        };
        let suffix = parts.find_map(|part| match part.rsplit_once('f')?.1 {
            "32" => Some("f"),
            "64" => Some(""),
            "80" | "128" => Some("l"),
            _ => None,
        });
        match suffix {
            Some(suffix) => SPECS.get(&format!("{stem}{suffix}")),
            None => SPECS.get(stem).filter(|_| stem.starts_with("mem")),
        }
    }

    /// The row of a function that no source defines, unless its type shows that it only shares the name, as
    /// firmware's `void send(char)` does.
    pub fn of_declaration(function: &Function) -> Option<&'static Self> {
        let spec = Self::of(&function.name).filter(|spec| !spec.is_variable)?;
        let is_old_style = function.variadic && function.parameters.is_empty();
        let fits = |expected: &Vec<Parameter>| {
            let agrees = |(expected, declared): (&Parameter, &casesmith_llvm::Parameter)| {
                expected.is_pointer() == (declared.ty == TypeId::POINTER)
            };
            expected.contains(&Parameter::Complex)
                || expected.len() == function.parameters.len()
                    && expected.iter().zip(&function.parameters).all(agrees)
        };
        (is_old_style || spec.name != function.name || spec.parameters.as_ref().is_none_or(fits))
            .then_some(spec)
    }

    /// What the function takes at this index of a call of `name`, which is any of its names.
    pub fn parameter(&self, name: &str, index: usize) -> Option<Parameter> {
        let added = self.added_arguments(name);
        let index =
            if index < added.start { index } else { index.checked_sub(added.len())?.max(added.start) };
        self.parameters.as_ref()?.get(index).copied().or(self.rest)
    }

    /// Whether only the library may look into a value of this type. Zeros are then its one value that can be made up.
    pub fn is_opaque(types: &CTypes, ty: CTypeId) -> bool {
        const NAMES: &str = "pthread_mutex_t pthread_cond_t pthread_rwlock_t pthread_once_t pthread_attr_t sem_t mtx_t \
            cnd_t once_flag jmp_buf sigjmp_buf mbstate_t regex_t";
        types.layers(ty).any(|layer| matches!(&types[layer], CType::Typedef { name, .. } if NAMES.split(' ').any(|known| known == name)))
    }

    /// Whether a test can call a function, or pass it as a callback, though the sources don't declare it.
    pub fn is_callable(name: &str) -> bool {
        Self::of(name).is_some_and(Self::is_modelled)
    }

    /// Whether the executor can't follow a call of it to its success.
    pub fn ends_paths(&self) -> bool {
        matches!(self.handling, Handling::Cut)
    }

    /// Whether it is faked since it opens a descriptor, works on one, or looks at a file.
    pub fn is_on_descriptors(&self) -> bool {
        super::descriptors::NAMES.split(' ').any(|name| name == self.name)
    }

    pub(crate) fn is_modelled(&self) -> bool {
        matches!(self.handling, Handling::Modelled(_))
    }

    /// The arguments that a `_chk` variant has among the plain function's. Those at the end do no harm.
    pub(crate) fn added_arguments(&self, name: &str) -> Range<usize> {
        if !name.ends_with("_chk") {
            return 0..0;
        }
        match self.name.strip_prefix('v').unwrap_or(&self.name) {
            "printf" | "wprintf" => 0..1,
            "fprintf" | "fwprintf" | "dprintf" | "asprintf" | "syslog" | "fgets" | "fread" => 1..2,
            "sprintf" => 1..3,
            "snprintf" | "swprintf" => 2..4,
            _ => 0..0,
        }
    }

    pub(crate) fn calls_back(&self) -> bool {
        self.parameters.iter().flatten().any(|&parameter| parameter == Parameter::Callback)
    }
}

/// The names for large files, without locking and with a locale, each of which does what its stem does.
static VARIANTS: LazyLock<rustc_hash::FxHashSet<&str>> =
    LazyLock::new(|| include_str!("variants.txt").lines().skip(1).flat_map(str::split_whitespace).collect());
