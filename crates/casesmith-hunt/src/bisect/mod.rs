//! Since which release of its package a tool has had a bug, and in which it lost it.

mod index;
mod search;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use casesmith_interp::Interpreter;
use pep440_rs::Version;
use serde::{Deserialize, Serialize};

use self::index::Index;
use self::search::{Edge, Verdict, edge};
use crate::replay::{attempt, attempt_case, is_interpreter};
use crate::tools::{Tool, Wishes, Workshop};
use crate::{Error, Failure, Finding, Limits, Result, Setup, Status, ToolSpec};

/// What a bisection found. Each release that is named was tried.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Releases {
    pub package: String,
    /// `None` if no older release could be shown to be free of the bug.
    pub last_good: Option<String>,
    /// `None` if no release has it, as for a bug of a checkout.
    pub first_bad: Option<String>,
    /// The first later release without it.
    pub fixed_in: Option<String>,
    /// Those just before `first_bad` that could not be tried, and so may have it too.
    pub untried: Vec<String>,
}

impl fmt::Display for Releases {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let package = &self.package;
        match (&self.last_good, &self.first_bad) {
            (Some(good), Some(bad)) if self.untried.is_empty() => {
                write!(out, "It is new in {package} {bad}: {good} does not have it.")
            }
            (Some(good), Some(bad)) => write!(out, "{package} {bad} has it, and {good} does not."),
            (None, Some(bad)) => {
                write!(out, "{package} has had it since {bad}, the oldest release that could be tried.")
            }
            (Some(good), None) => write!(out, "It is in no release yet: {package} {good} does not have it."),
            (None, None) => write!(out, "No release of {package} could be tried."),
        }?;
        if self.last_good.is_some() && !self.untried.is_empty() {
            write!(out, " Between them, {} could not be tried.", self.untried.join(", "))?;
        }
        self.fixed_in.iter().try_for_each(|fixed| write!(out, " It is gone in {fixed}."))
    }
}

/// A failure to look for in other releases.
pub struct Bug<'a> {
    spec: ToolSpec,
    setup: &'a Setup,
    case: &'a [u8],
    property: &'a str,
    signature: &'a str,
    versions: BTreeMap<String, String>,
    finding: Option<&'a Finding>,
}

impl<'a> Bug<'a> {
    pub fn of_finding(finding: &'a Finding) -> Self {
        let Finding { spec, setup, case, property, signature, versions, .. } = finding;
        Self {
            spec: spec.in_scripts(),
            setup,
            case,
            property,
            signature,
            versions: versions.clone(),
            finding: Some(finding),
        }
    }

    pub(crate) fn new(
        spec: ToolSpec,
        versions: BTreeMap<String, String>,
        failure: &'a Failure,
        case: &'a [u8],
    ) -> Self {
        let Failure { setup, property, signature, .. } = failure;
        Self { spec, setup, case, property, signature, versions, finding: None }
    }

    /// The package that the tool is named after. The name of a user's own tool may be a stranger's on the index.
    fn package(&self) -> Option<&str> {
        let own: Vec<&String> =
            self.versions.keys().filter(|name| !is_interpreter(name) && !name.contains(' ')).collect();
        let tool = &self.spec.name;
        let named =
            own.iter().filter(|name| normal(tool).starts_with(&normal(name))).max_by_key(|name| name.len());
        named.filter(|_| !self.spec.is_users()).map(|name| name.as_str())
    }

    /// Code moves between releases, so a crash is known by its exception, and anything else by its property.
    fn is_like(&self, failure: &Failure) -> bool {
        let exception = |signature: &'_ str| signature.split(" in ").next().map(str::to_owned);
        let is_placed = self.property == "crash" && self.signature.contains(" in ");
        failure.property == self.property
            && (!is_placed || exception(&failure.signature) == exception(self.signature))
    }
}

#[derive(Clone, Debug)]
pub struct Bisection {
    pub host: Interpreter,
    /// Where the releases are kept.
    pub cache: PathBuf,
    /// In place of the tool's own.
    pub package: Option<String>,
    pub limits: Limits,
}

impl Bisection {
    /// `on_release` gets each release that was tried, and what came of it.
    pub fn run(&self, bug: &Bug, on_release: &mut dyn FnMut(&str, &str)) -> Result<Releases> {
        let tool = &bug.spec.name;
        let package = self.package.as_deref().or(bug.package()).ok_or_else(|| {
            Error::WrongCall(if bug.spec.is_users() {
                format!("`{tool}` is your own tool: name the package whose releases to try with --package")
            } else {
                format!("`{tool}` comes with Python, and has no releases of its own: try `py replay --python` on others")
            })
        })?;
        if !package.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte)) {
            return Err(Error::WrongCall(format!("{package:?} is not the name of a package")));
        }
        let index = Index::open(&self.host, &self.cache)?;
        let all = index.releases(package)?;
        let found_in = version_of(package, &bug.versions);
        let mut judged = BTreeMap::new();
        let mut judge = |release: &Version| -> Result<Verdict> {
            if !judged.contains_key(release) {
                let (verdict, words) = self.try_release(&index, bug, package, release)?;
                on_release(&format!("{package} {release}"), &words);
                judged.insert(release.clone(), verdict);
            }
            Ok(judged[release])
        };
        let (older, newer) = all
            .split_at(all.partition_point(|release| found_in.as_ref().is_none_or(|found| release <= found)));
        let older: Vec<&Version> = older.iter().rev().collect();
        let Edge { last_bad, first_good } = edge(older.len(), |place| judge(older[place - 1]))?;
        if first_good.is_some_and(|place| Some(older[place - 1]) == found_in.as_ref()) {
            return Err(Error::WrongCall(format!(
                "the case passes on a fresh install of {package} {}, in which it was found: the bug needs \
                 another Python, another package's release, or a checkout",
                older[0]
            )));
        }
        if last_bad == 0 && first_good.is_none() {
            return Err(Error::WrongCall(format!("no release of {package} could be tried")));
        }
        // The finding itself speaks for its release, even one that pip cannot install.
        let last_bad = last_bad.max((older.first().copied() == found_in.as_ref()).into());
        let is_fixed = last_bad > 0
            && newer.last().map(&mut judge).transpose()?.is_some_and(|last| last != Verdict::Bad);
        let fixed =
            if is_fixed { edge(newer.len(), |place| judge(&newer[place - 1]))?.first_good } else { None };
        if first_good.is_none() && fixed.is_none() && found_in.is_none() && !bug.spec.is_users() {
            return Err(Error::WrongCall(format!(
                "`{tool}` has the bug with every release of {package}, so nothing shows that package to be the cause"
            )));
        }
        let untried = &older[last_bad..first_good.map_or(older.len(), |place| place - 1)];
        Ok(Releases {
            package: package.to_owned(),
            last_good: first_good.map(|place| older[place - 1].to_string()),
            first_bad: last_bad.checked_sub(1).map(|at| older[at].to_string()),
            fixed_in: fixed.map(|place| newer[place - 1].to_string()),
            untried: untried.iter().rev().map(ToString::to_string).collect(),
        })
    }

    fn try_release(
        &self,
        index: &Index,
        bug: &Bug,
        package: &str,
        release: &Version,
    ) -> Result<(Verdict, String)> {
        let skipped = |reason: &str| {
            (Verdict::Skipped, format!("skipped: {}", reason.lines().next().unwrap_or_default()))
        };
        // pip picks the release of the tool that goes with this one of a package under it.
        let tool = bug.package().filter(|own| normal(own) != normal(package));
        let requirements: Vec<String> =
            [format!("{package}=={release}")].into_iter().chain(tool.map(str::to_owned)).collect();
        let python = match index.install(&requirements)? {
            Ok(python) => python,
            Err(reason) => return Ok(skipped(&format!("pip cannot install it: {reason}"))),
        };
        let wishes = Wishes {
            limits: self.limits,
            ignore: Vec::new(),
            findings: bug.finding.map(|finding| finding.folder.clone()),
        };
        let workshop = Workshop::new(&python, &[], wishes, Arc::default())?;
        let trial = Tool::open(&workshop, bug.spec.clone(), 1).and_then(|tool| {
            match (version_of(package, &tool.description.versions), bug.finding) {
                (Some(used), _) if used != *release => {
                    Ok(Status::Unchecked(format!("the tool uses {package} {used} all the same")))
                }
                (_, Some(finding)) => attempt(&tool, finding, Some(bug.property)),
                (_, None) => attempt_case(&tool, bug.setup, bug.case, bug.property, Some(bug.property)),
            }
        });
        Ok(match trial {
            Ok(Status::Fixed | Status::Absent(_)) => (Verdict::Good, "good".into()),
            Ok(Status::Changed(other)) if !bug.is_like(&other) => {
                skipped(&format!("it fails in another way, as {}", other.signature))
            }
            Ok(Status::StillFails | Status::Changed(_)) => (Verdict::Bad, "bad".into()),
            Ok(Status::Unchecked(reason)) => skipped(&reason),
            Err(Error::Unusable { reason, .. } | Error::NotInstalled { reason, .. }) => {
                skipped(&format!("it does not run: {reason}"))
            }
            Err(error @ (Error::File { .. } | Error::Scratch { .. })) => return Err(error),
            Err(error) => skipped(&error.to_string()),
        })
    }
}

/// Where releases are kept unless the user names a folder.
pub fn usual_cache() -> Option<PathBuf> {
    let caches = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(caches.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join(Path::new("casesmith/releases")))
}

fn version_of(package: &str, versions: &BTreeMap<String, String>) -> Option<Version> {
    versions.iter().find(|(name, _)| normal(name) == normal(package))?.1.parse().ok()
}

/// As the index compares names.
fn normal(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
