//! Reads `casesmith.toml`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use casesmith_cmodel::outcome::Failure;
use casesmith_cmodel::text_file;
use casesmith_symex::ErrorKind;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::shape::{self, Shape, Shapes, Statement};

pub const FILE_NAME: &str = "casesmith.toml";
const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", .path.display())]
pub struct Error {
    path: PathBuf,
    message: String,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    format_version: Option<u32>,
    /// For the compiler, before those of the command line.
    pub flags: Vec<String>,
    /// The ends of their paths.
    pub public_headers: List<String>,
    pub dismiss: List<Parsed<Dismissal>>,
    defaults: FunctionSettings,
    pub functions: BTreeMap<String, FunctionSettings>,
    /// By a typedef's name, or `struct tag`.
    pub types: BTreeMap<String, TypeSettings>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FunctionSettings {
    pub skip: bool,
    pub args: Option<Parsed<Shapes>>,
    /// By parameter.
    pub shapes: BTreeMap<String, Parsed<Shape>>,
    pub globals: BTreeMap<String, Parsed<Shape>>,
    /// C expressions over the parameters.
    pub requires: List<String>,
    pub setup: List<Parsed<Statement>>,
    pub teardown: List<Parsed<Statement>>,

    pub public: Option<bool>,
    pub role: Option<Role>,
    pub fails: Option<Failure>,
    /// For a parameter that is a buffer, the one that is its length.
    pub lengths: BTreeMap<String, String>,

    pub string_size: Option<Count<{ shape::LONGEST }>>,
    pub array_size: Option<Count<{ shape::LONGEST }>>,
    pub depth: Option<Count<16>>,
    pub malloc_may_fail: Option<bool>,
    pub null_pointers: Option<bool>,
    pub leaks: Option<bool>,

    pub time: Option<Parsed<Time>>,
    pub paths: Option<Count<{ u64::MAX }>>,
    pub steps: Option<Count<{ u64::MAX }>>,
    pub call_depth: Option<Count<1_000_000>>,
}

/// What a function does for the tests of others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Maker,
    Changer,
    Observer,
    Destructor,
    None,
}

/// Errors that the user has read and accepts: `signed-overflow in scale`, or all of a kind.
#[derive(Clone, Debug)]
pub struct Dismissal {
    pub kind: ErrorKind,
    pub function: Option<String>,
}

impl FromStr for Dismissal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kind, function) = match text.split_whitespace().collect::<Vec<_>>()[..] {
            [kind] => (kind, None),
            [kind, "in", function] => (kind, Some(function.to_owned())),
            _ => return Err("expected `KIND` or `KIND in FUNCTION`".into()),
        };
        let names = ErrorKind::ALL.map(ErrorKind::name);
        let found = ErrorKind::ALL.into_iter().find(|known| known.name() == kind);
        Ok(Self {
            kind: found.ok_or_else(|| format!("the kinds of error are {}", names.join(", ")))?,
            function,
        })
    }
}

/// How to get a value of a type whose insides the tests should not make up.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TypeSettings {
    /// Calls that each give one: `list_new(?)`, `parser_init(self)` or `db_open([6], &self)`.
    pub make: Option<List<Parsed<Statement>>>,
    /// The call that releases one: `list_free(self)`.
    pub free: Option<Parsed<Statement>>,
    /// The members that tests may read.
    pub fields: Option<List<String>>,
}

impl Settings {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let failure = |message| Error { path: path.to_owned(), message };
        let text = text_file::read(path).map_err(|cause| failure(cause.to_string()))?;
        let is_garbled = |table: toml::Table| table.to_string().contains(char::REPLACEMENT_CHARACTER);
        if text.parse().is_ok_and(is_garbled) {
            return Err(failure("a setting holds bytes that are not UTF-8: save the file as UTF-8".into()));
        }
        text.parse().map_err(failure)
    }

    /// Whether the user has dismissed an error of this kind, under any of the functions on its stack.
    pub fn dismisses<'a>(&self, kind: &str, stack: impl Iterator<Item = &'a str>) -> bool {
        let stack: Vec<&str> = stack.collect();
        self.dismiss.0.iter().any(|Parsed(dismissal)| {
            let is_on_stack = |function: &String| stack.contains(&function.as_str());
            dismissal.kind.name() == kind && dismissal.function.as_ref().is_none_or(is_on_stack)
        })
    }

    /// A function's own settings, with the defaults where it has none.
    pub fn of(&self, function: &str) -> FunctionSettings {
        let (mut own, defaults) = (self.functions.get(function).cloned().unwrap_or_default(), &self.defaults);
        macro_rules! inherit {
            ($($key:ident),*) => { $(own.$key = own.$key.or(defaults.$key);)* };
        }
        inherit!(
            string_size,
            array_size,
            depth,
            malloc_may_fail,
            null_pointers,
            leaks,
            time,
            paths,
            steps,
            call_depth
        );
        own.setup.0.splice(..0, defaults.setup.0.iter().cloned());
        own.teardown.0.extend(defaults.teardown.0.iter().cloned());
        own.globals = defaults.globals.clone().into_iter().chain(own.globals).collect();
        own
    }
}

impl FromStr for Settings {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let settings: Self = toml::from_str(text).map_err(|error| explain(&error, text))?;
        let defaults = &settings.defaults;
        if let Some(version) = settings.format_version.filter(|&version| version > FORMAT_VERSION) {
            Err(format!("format version {version} needs a newer casesmith"))
        } else if defaults.skip
            || defaults.args.is_some()
            || !defaults.shapes.is_empty()
            || !defaults.requires.0.is_empty()
        {
            Err("`skip`, `args`, `shapes` and `requires` belong under [functions.NAME], not [defaults]"
                .into())
        } else if defaults.public.is_some()
            || defaults.role.is_some()
            || defaults.fails.is_some()
            || !defaults.lengths.is_empty()
        {
            Err("`public`, `role`, `fails` and `lengths` belong under [functions.NAME], not [defaults]"
                .into())
        } else {
            Ok(settings)
        }
    }
}

fn explain(error: &toml::de::Error, text: &str) -> String {
    let start = error.span().map_or(0, |span| span.start.min(text.len()));
    let line = text.as_bytes()[..start].split(|&byte| byte == b'\n').count();
    // Serde quotes the unknown key, and then each known one.
    let mut keys = error.message().split('`').skip(1).step_by(2);
    let Some(unknown) = keys.next().filter(|_| error.message().starts_with("unknown field")) else {
        return format!("line {line}: {}", error.message());
    };
    let known: Vec<_> = keys.collect();
    let hint = casesmith_text::did_you_mean(unknown, known.iter().copied());
    let hint = if hint.is_empty() { format!("; the keys here are {}", known.join(", ")) } else { hint };
    format!("line {line}: unknown key `{unknown}`{hint}")
}

/// A value that is written as a string in its own notation. A bare number or boolean stands for its text.
#[derive(Clone, Copy, Debug)]
pub struct Parsed<T>(pub T);

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            other @ (toml::Value::Array(_) | toml::Value::Table(_)) => {
                return Err(D::Error::custom(format!("put `{other}` in quotes")));
            }
            other => other.to_string(),
        };
        text.parse().map(Self).map_err(|cause| D::Error::custom(format!("in `{text}`, {cause}")))
    }
}

/// An array, or its only item alone.
#[derive(Clone, Debug)]
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = match toml::Value::deserialize(deserializer)? {
            toml::Value::Array(items) => items,
            item => vec![item],
        };
        let items = items
            .into_iter()
            .map(|item| T::deserialize(item).map_err(|cause| D::Error::custom(cause.message())));
        items.collect::<Result<_, _>>().map(Self)
    }
}

/// A number from 1 to `MOST`.
#[derive(Clone, Copy, Debug)]
pub struct Count<const MOST: u64>(pub u64);

impl<'de, const MOST: u64> Deserialize<'de> for Count<MOST> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let count = u64::deserialize(deserializer)?;
        if (1..=MOST).contains(&count) {
            Ok(Self(count))
        } else {
            Err(D::Error::custom(format!("give a number from 1 to {MOST}")))
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Time(pub Duration);

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let time = seconds.or_else(|| humantime::parse_duration(text).ok());
        let sensible = Duration::from_millis(1)..=Duration::from_hours(24 * 365);
        time.filter(|time| sensible.contains(time)).map(Self).ok_or("expected a time, such as 90s or 10m")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_inherits_the_defaults() {
        let text = "[defaults]\ndepth = 2\npaths = 9\nsetup = 'reset()'\n[functions.f]\npaths = 5\ntime = '2s'\nsetup = ['x = g()']";
        let own = text.parse::<Settings>().unwrap().of("f");
        assert_eq!((own.depth.unwrap().0, own.paths.unwrap().0, own.time.unwrap().0.0.as_secs()), (2, 5, 2));
        assert_eq!(own.setup.0.iter().map(|call| &call.0.call.function).collect::<Vec<_>>(), ["reset", "g"]);
    }

    #[test]
    fn mistakes_give_their_line_and_a_way_out() {
        for (text, message) in [
            ("[functions.f]\n\nrequire = []", "line 3: unknown key `require`; did you mean `requires`?"),
            ("[function.f]", "line 1: unknown key `function`; did you mean `functions`?"),
            ("[types.t]\nbuild = 'f()'", "line 2: unknown key `build`; the keys here are make, free, fields"),
            ("[functions.f]\nargs = '[6'", "line 2: in `[6`, at character 3: expected `]`"),
            ("[functions.f]\nshapes = { s = [6] }", "line 2: put `[6]` in quotes"),
            ("[defaults]\ndepth = 99", "line 2: give a number from 1 to 16"),
            ("[defaults]\ntime = 'soon'", "line 2: in `soon`, expected a time, such as 90s or 10m"),
            ("format-version = 2", "format version 2 needs a newer casesmith"),
        ] {
            assert_eq!(text.parse::<Settings>().unwrap_err(), message);
        }
    }
}
