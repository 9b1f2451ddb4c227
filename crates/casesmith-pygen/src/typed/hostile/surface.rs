//! What C modules and their types offer, as `survey.py` reads it from an interpreter.
//!
//! A row is a role, a dotted name, the minor versions if not all, and the members. A member is `name` for an
//! attribute, `name(a,b=)` for a callable, or `name(?)` if it does not tell its parameters. `@9-12` may follow.

use std::sync::LazyLock;

use casesmith_choice::Source;

use super::rules::RULES;
use crate::Version;
use crate::typed::library::{LIBRARY, Lottery};
use crate::typed::signature::Versions;

pub(super) static STANDARD: LazyLock<Surface> = LazyLock::new(|| {
    Surface::parse(include_str!("surface.tsv")).expect("the table of the surface is checked by the tests")
});

/// These may give items without end, so nothing is asked for all of them.
const ENDLESS: [&str; 4] = ["itertools.count", "itertools.cycle", "itertools.repeat", "range"];
/// These take time by the size of a number.
const COSTLY: [&str; 5] = ["collections.deque", "decimal", "decimal.Context", "range", "itertools.product"];

/// These hold no memory that a callback could move, so they get fewer turns.
const UNCHANGING: [&str; 12] = [
    "str",
    "bytes",
    "int",
    "float",
    "complex",
    "range",
    "math",
    "cmath",
    "operator",
    "unicodedata",
    "decimal.Decimal",
    "decimal.Context",
];

/// The functions and types that hostile programs use.
#[derive(Debug)]
pub struct Surface {
    /// Never empty.
    pub(super) holders: Vec<Holder>,
    /// One for each version, the oldest first.
    lotteries: Vec<Lottery<usize>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Module,
    Class,
    /// A class that no module exports, such as that of an iterator.
    Hidden,
}

/// A module or a class.
#[derive(Debug)]
pub(super) struct Holder {
    pub(super) role: Role,
    /// A builtin class has a bare name.
    pub(super) name: String,
    versions: Versions,
    /// Never empty.
    pub(super) members: Vec<Member>,
}

#[derive(Debug)]
pub(super) struct Member {
    pub(super) name: String,
    pub(super) usage: Usage,
    pub(super) versions: Versions,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Usage {
    Attribute,
    /// Each parameter is a name, with `=` after it if it has a default and `*` before it if it is a keyword.
    Call(Vec<String>),
    UnknownCall,
}

impl Surface {
    /// `None` if the table is malformed, or has no row.
    pub fn parse(table: &str) -> Option<Self> {
        let rows = table.lines().filter(|line| !line.starts_with('#'));
        let holders: Vec<Holder> = rows.map(Holder::read).collect::<Option<_>>()?;
        let lottery = |version| {
            let present = holders.iter().zip(0..).filter(|(holder, _)| holder.versions.contains(version));
            Lottery::new(present.map(|(holder, place)| (holder.weight(), place)).collect())
        };
        let lotteries = Version::all().map(lottery).collect();
        (!holders.is_empty()).then_some(Self { holders, lotteries })
    }

    pub(super) fn draw(&self, source: &mut Source, version: Version) -> &Holder {
        let lottery = &self.lotteries[usize::from(version.minor() - Version::OLDEST.minor())];
        &self.holders[lottery.draw(source).unwrap_or(0)]
    }

    pub(super) fn class(&self, name: &str) -> Option<&Holder> {
        self.holders.iter().find(|holder| holder.role != Role::Module && holder.name == name)
    }

    pub(super) fn has_module(&self, name: &str) -> bool {
        !name.is_empty() && self.holders.iter().any(|holder| holder.module() == name)
    }
}

impl Holder {
    fn read(line: &str) -> Option<Self> {
        let [role, name, versions, members] = line.split('\t').collect::<Vec<_>>()[..] else { return None };
        let role = match role {
            "module" => Role::Module,
            "class" => Role::Class,
            "hidden" => Role::Hidden,
            _ => return None,
        };
        let members = members.split(' ').map(Member::read).collect::<Option<_>>()?;
        Some(Self { role, name: name.into(), versions: versions_in(versions)?, members })
    }

    pub(super) fn module(&self) -> &str {
        match self.role {
            Role::Module => &self.name,
            Role::Class | Role::Hidden => self.name.rsplit_once('.').map_or("", |(module, _)| module),
        }
    }

    pub(super) fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub(super) fn is_endless(&self) -> bool {
        ENDLESS.contains(&self.name.as_str())
    }

    pub(super) fn is_costly(&self) -> bool {
        COSTLY.contains(&self.name.as_str())
    }

    /// More members mean more code. What has a recipe or known types gets further, and builtins are used most.
    fn weight(&self) -> u64 {
        let name = self.name.as_str();
        let has_recipe = if self.role == Role::Module {
            LIBRARY.versions.contains_key(name)
        } else {
            RULES.contains_key(name)
        };
        let is_core = matches!(self.module(), "" | "builtins" | "collections" | "array" | "io");
        let weight =
            (8 + self.members.len() as u64) * (1 + 2 * u64::from(has_recipe)) * (1 + u64::from(is_core));
        if UNCHANGING.contains(&name) { weight / 4 } else { weight }
    }
}

impl Member {
    fn read(word: &str) -> Option<Self> {
        let (word, versions) = word.split_once('@').unwrap_or((word, ""));
        let (name, usage) = match word.split_once('(') {
            None => (word, Usage::Attribute),
            Some((name, "?)")) => (name, Usage::UnknownCall),
            Some((name, rest)) => {
                (name, Usage::Call(rest.strip_suffix(')')?.split_terminator(',').map(Into::into).collect()))
            }
        };
        (!name.is_empty()).then_some(Self { name: name.into(), usage, versions: versions_in(versions)? })
    }
}

fn versions_in(text: &str) -> Option<Versions> {
    match text.split_once('-') {
        Some((first, last)) => Some(Versions(first.parse().ok()?, last.parse().ok()?)),
        None => text.is_empty().then_some(Versions::ALL),
    }
}
